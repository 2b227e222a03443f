/* Steps on policies, waivers and events that several of this folder's files take. Private to it. */
#pragma once

#include "core/base/json_writer.h"
#include "server/store/events.h"
#include "server/store/policies.h"
#include "server/store/state.h"
#include "server/store/waivers.h"

/* Writing an event: event_begin(), then json_add_*() on `detail`, then event_insert(). */
struct new_event {
    enum event_action action;
    const char *actor; /* these two may be NULL */
    const char *model;
    struct policy_version policy; /* only for the events of a policy */
    struct buffer detail;
};

struct new_event event_begin(const struct db *db, enum event_action action, const char *actor,
                             const char *model);
void event_insert(struct db *db, struct new_event *event);

/* Writes the event of a job that was cancelled or a run that was deleted. */
void event_insert_for_job(struct db *db, enum event_action action, const char *actor,
                          const char *id, const char *model);

/* Appends a condition on the column `pattern`: that it covers the model. */
void append_pattern_covers(struct db_builder *sql, const char *model);

/* The same: that it covers any model of the scope, which is not NULL. */
void append_pattern_overlaps(struct db_builder *sql, const struct model_scope *scope);

/* The current policy that covers the model. Its name is NULL if there is none. */
struct policy_version policy_covering(struct db *db, const char *model);

/* `job` is the job's number. */
struct waiver_list waivers_read(struct db *db, int64_t job);
