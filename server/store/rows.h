/* Steps on jobs' rows that several of this folder's files take. Private to it. */
#pragma once

#include "server/store/records.h"
#include "server/store/state.h"

#define RECORD_COLUMNS                                                                             \
    "id, status, number, change, created_at, started_at, finished_at, model, submitted_by,"        \
    " policy, policy_version, summary"

enum {
    RECORD_COLUMN_COUNT = 12
};

/* From a row that starts with RECORD_COLUMNS. A NULL row gives a record with no id. */
struct job_record record_of_row(struct db *db, struct db_rows *row);

/* Without its progress. */
struct job_record record_find(struct db *db, const char *id);

/* From a row that has the queue's `progress` at this column, and its `stage` at the next. */
const struct job_progress *progress_of_row(struct db *db, struct db_rows *row, int column);

/* Reads rows of RECORD_COLUMNS up to the limit, and the progress of the jobs that run. */
struct job_list record_read_list(struct db *db, struct db_rows *rows, size_t limit);

/* Appends " IN (...)", with the names of the statuses whose bits are set. */
void append_statuses(struct db_builder *sql, unsigned statuses);

/* Appends a query for the column `model`: each model of the scope that has a job. */
void append_models_query(struct db_builder *sql, const struct model_scope *scope);

/* Stands for the status of a job that is not stored. */
#define JOB_ABSENT JOB_STATUS_COUNT

/* Keeps job_counts true. Every statement that adds, changes or deletes a job needs this call.
 * The model's data may be NULL. */
void counts_move(struct db *db, struct text model, enum job_status from, enum job_status to);
