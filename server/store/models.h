/* Models, their aliases and their results over time. A model exists while it has a run. */
#pragma once

#include "server/store/aliases.h"

struct alias_record {
    const char *alias;
    const char *run;
};

struct model_record {
    const char *name; /* NULL: there is no such model */
    int64_t runs;
    const char *last_run;
    int64_t last_run_at;
    const char **results; /* the keys that have a history */
    size_t result_count;
    struct alias_record *aliases;
    size_t alias_count;
};

struct model_list {
    struct model_record *items;
    size_t count;
    bool has_more;
};

bool store_find_model(struct store *store, struct arena *arena, const char *name,
                      struct model_record *model, struct error *error);

/* By name, from the first that follows `after` (or NULL). */
bool store_list_models(struct store *store, struct arena *arena, const struct model_scope *scope,
                       const char *after, size_t limit, struct model_list *list,
                       struct error *error);

struct point_record {
    const char *run;
    int64_t number; /* the job's */
    int64_t created_at;
    struct text point; /* JSON */
};

struct point_list {
    struct point_record *items;
    size_t count;
};

bool store_list_points(struct store *store, struct arena *arena, const char *model,
                       const char *result, struct page page, struct point_list *list,
                       struct error *error);
