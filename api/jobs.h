/* What the routes of jobs and runs share. */
#pragma once

#include "api/api.h"

void jobs_reply(struct api_call *call, int status, const struct job_record *job);

/* False if it has replied with an error. */
bool jobs_find(struct api_call *call, const char *id, struct job_record *job);

/* Opens a list's object and writes "items", leaving out records of deletion. */
void jobs_write_items(struct api_call *call, struct buffer *out, const struct job_list *list);

/* The same, with the "next_cursor" of a list that runs from the newest. */
void jobs_write_page(struct api_call *call, struct buffer *out, const struct job_list *list);

/* Reads ?order= into a filter that has its statuses. False if it has replied. */
bool jobs_read_order(struct api_call *call, struct job_filter *filter);
