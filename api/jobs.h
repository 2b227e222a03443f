/* What the routes of jobs and runs share. */
#pragma once

#include "api/api.h"

void jobs_reply(struct exchange *exchange, int status, const struct job_record *job);

/* Reads the job that the exchange's `job_id` names. False if it has replied with a fault. */
bool jobs_find(struct exchange *exchange, struct job_record *job);

/* Opens a list's object and writes "items", leaving out records of deletion. */
void jobs_write_items(struct exchange *exchange, struct buffer *out, const struct job_list *list);

/* The same, with the "next_cursor" of a list that runs from the newest. */
void jobs_write_page(struct exchange *exchange, struct buffer *out, const struct job_list *list);
