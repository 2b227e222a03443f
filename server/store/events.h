/* The audit trail. An event is written in the transaction that it describes, and is never changed
 * or expired. */
#pragma once

#include "server/store/store.h"

enum event_action {
    EVENT_POLICY_WRITTEN,
    EVENT_POLICY_DELETED,
    EVENT_ALIAS_SET,
    EVENT_ALIAS_REMOVED,
    EVENT_CHECK_WAIVED,
    EVENT_JOB_CANCELLED,
    EVENT_RUN_DELETED,
    EVENT_DATASET_DELETED,
    EVENT_ACTION_COUNT
};

/* Ends with NULL. */
extern const char *const event_action_names[EVENT_ACTION_COUNT + 1];

struct event_record {
    int64_t number; /* its sequence number */
    int64_t created_at;
    const char *actor; /* a token's name; NULL on a server without tokens */
    const char *action;
    const char *model;  /* may be NULL */
    struct text detail; /* a JSON object, with the members that depend on the action */
};

struct event_list {
    struct event_record *items;
    size_t count;
    bool has_more;
};

/* A zeroed filter passes every event. A policy's events belong to each model that it covers. */
struct event_filter {
    const struct model_scope *scope;
    const char *scope_owner; /* its own events that concern no model are in the scope too */
    const char *model;
    const char *actor;
    const char *action;
    int64_t since; /* inclusive */
    int64_t until; /* exclusive, unless it is 0 */
};

bool store_list_events(struct store *store, struct arena *arena, const struct event_filter *filter,
                       struct page page, struct event_list *list, struct error *error);
