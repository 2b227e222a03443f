/* A stored job as JSON. The stored text is passed through unparsed, between the members that come
 * from the record, so a status poll or a page of history builds no JSON tree. */
#pragma once

#include "core/base/json_writer.h"
#include "server/store/runs.h"

/* `progress` is NULL unless the job is running. Links start with `base_url`, which may be "". */
void view_job(struct buffer *out, const struct job_record *job, const struct job_progress *progress,
              const char *base_url);

/* The members "progress" and "stage". */
void view_progress(struct buffer *out, const struct job_progress *progress);

void view_run(struct buffer *out, const struct stored_run *run);

void view_waiver(struct buffer *out, const struct waiver_record *waiver);

/* The run as a tree that the arena owns, or NULL when memory is short. */
json_t *view_run_tree(struct arena *arena, const struct stored_run *run);

/* Reads JSON that we wrote. The arena owns it; NULL when memory is short. */
json_t *view_parse(struct arena *arena, struct text json);

/* A time as a JSON string. */
json_t *view_time(int64_t timestamp);

/* Adds a time to the JSON being written. 0 is written as null. */
void view_add_time(struct buffer *out, const char *key, int64_t timestamp);
