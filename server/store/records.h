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

struct job_progress {
    double fraction;
    char stage[96]; /* empty: none */
};

struct job_record {
    const char *id; /* NULL: there is no such job */
    enum job_status status;
    int64_t number; /* sequence numbers: of its submission, and of its last change of status */
    int64_t change;
    int64_t created_at;
    int64_t started_at; /* these two are 0 until then */
    int64_t finished_at;
    const char *model;        /* may be NULL */
    const char *submitted_by; /* empty on a server without tokens */
    const char *policy;       /* may be NULL */
    int64_t policy_version;
    struct text summary; /* a JSON object; its data is NULL in a record of deletion */
    const struct job_progress *progress; /* at the last heartbeat; NULL unless it is running */
};

struct job_list {
    struct job_record *items;
    size_t count;
    bool has_more;
    int64_t next_cursor; /* the `before` of the next page, if there is more */
};

enum job_order {
    ORDER_SUBMITTED, /* the last submitted first */
    ORDER_ENDED,     /* ended jobs, the last to end first */
    ORDER_QUEUE      /* queued jobs, the next to run first; only the scope narrows them */
};

/* Ends with NULL. */
extern const char *const job_order_names[];

/* A zeroed filter passes every job. */
struct job_filter {
    const struct model_scope *scope;
    enum job_order order;
    bool ended_only;
    unsigned statuses; /* a bit for each; 0 for any */
    const char *model;
    int64_t since; /* submitted at or after this time */
    int64_t until; /* submitted before this time, unless it is 0 */

    /* These pass only ended jobs. */
    const char *verdict;
    const char *model_version;
    const char *submitted_by;
    const char *policy;
    const char *tags[FILTER_TAG_LIMIT]; /* KEY:VALUE */
    size_t tag_count;
};

struct job_totals {
    int64_t counts[JOB_STATUS_COUNT];
    int64_t last_change;
};

bool store_find_job(struct store *store, struct arena *arena, const char *id,
                    struct job_record *job, struct error *error);

bool store_list_jobs(struct store *store, struct arena *arena, const struct job_filter *filter,
                     struct page page, struct job_list *list, struct error *error);

/* How many jobs pass the filter. It reads an index entry for each. */
bool store_count_matches(struct store *store, struct arena *arena, const struct job_filter *filter,
                         int64_t *count, struct error *error);

struct change_filter {
    const struct model_scope *scope;
    int64_t after;
    size_t limit;
    unsigned statuses; /* as in a job_filter; deletions always pass */
};

struct change_list {
    struct job_list changed; /* jobs changed or deleted, the oldest change first */
    struct job_list running; /* every running job, with only its id and progress */
    struct job_totals totals;
};

bool store_list_changes(struct store *store, struct arena *arena, struct change_filter filter,
                        struct change_list *list, struct error *error);

bool store_count_jobs(struct store *store, struct arena *arena, const struct model_scope *scope,
                      struct job_totals *totals, struct error *error);
