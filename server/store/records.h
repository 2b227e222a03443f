/* Reading jobs: one, a page of them, or what has changed. */
#pragma once

#include "server/store/store.h"

enum job_status {
    JOB_QUEUED,
    JOB_RUNNING,
    JOB_COMPLETED,
    JOB_FAILED,
    JOB_CANCELLED,
    JOB_STATUS_COUNT
};

/* Ends with NULL. */
extern const char *const job_status_names[JOB_STATUS_COUNT + 1];

static inline bool job_has_ended(enum job_status status)
{
    return status >= JOB_COMPLETED;
}

enum {
    JOB_ID_SIZE = 37,
    FILTER_TAG_LIMIT = 16
};

struct job_record {
    const char *id; /* NULL: there is no such job */
    enum job_status status;
    int64_t created_at; /* unique, so it also serves as a cursor */
    int64_t changed_at;
    int64_t started_at; /* these two are 0 until then */
    int64_t finished_at;
    struct text summary; /* a JSON object; its data is NULL in a record of deletion */
};

struct job_list {
    struct job_record *items;
    size_t count;
    bool has_more;
};

struct job_filter {
    bool ended_only;
    unsigned statuses; /* a bit for each; 0 for any */
    const char *model; /* these three select among ended jobs */
    const char *verdict;
    const char *tags[FILTER_TAG_LIMIT]; /* KEY:VALUE */
    size_t tag_count;
    int64_t since; /* inclusive */
};

struct job_totals {
    int64_t counts[JOB_STATUS_COUNT];
    int64_t last_change;
};

bool store_find_job(struct store *store, struct arena *arena, const char *id,
                    struct job_record *job, struct error *error);

bool store_list_jobs(struct store *store, struct arena *arena, const struct job_filter *filter,
                     struct page page, struct job_list *list, struct error *error);

struct change_filter {
    int64_t after;
    size_t limit;
    unsigned statuses; /* as in a job_filter; deletions always pass */
};

/* Jobs changed or deleted, the oldest change first, and the totals at that moment. */
bool store_list_changes(struct store *store, struct arena *arena, struct change_filter filter,
                        struct job_list *list, struct job_totals *totals, struct error *error);

bool store_count_jobs(struct store *store, struct job_totals *totals, struct error *error);
