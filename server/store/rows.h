/* Rows that several of this folder's files read. Private to it. */
#pragma once

#include "server/store/records.h"
#include "server/store/state.h"

#define RECORD_COLUMNS "id, status, created_at, changed_at, started_at, finished_at, summary"

enum {
    RECORD_COLUMN_COUNT = 7
};

/* From a row that starts with RECORD_COLUMNS. A NULL row gives a record with no id. */
struct job_record record_of_row(struct db *db, sqlite3_stmt *row);

struct job_record record_find(struct db *db, const char *id);
