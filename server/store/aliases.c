#include "server/store/aliases.h"

#include "server/store/audit_rows.h"
#include "server/store/rows.h"

static bool is_same(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static const char *find_alias(struct db *db, struct alias_name name)
{
    struct db_rows *row = db_row(
        db, "SELECT id FROM aliases a JOIN jobs ON number = job WHERE a.model = ? AND alias = ?",
        WITH(db_string(name.model), db_string(name.alias)));
    return row ? db_column(db, row, 0).data : NULL;
}

bool store_find_alias(struct store *store, struct arena *arena, struct alias_name name,
                      const char **run, struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    *run = find_alias(&db, name);
    return store_end_read(store, &db);
}

/* Gives the count of checks if every one passed or was waived. */
static size_t first_open_check(struct db *db, const struct job_record *job,
                               const struct run_checks *checks)
{
    const struct waiver_list waivers = waivers_read(db, job->number);
    size_t next_waiver = 0;
    size_t check = 0;
    for (; check < checks->count; check++) {
        const bool is_waived =
            next_waiver < waivers.count && waivers.items[next_waiver].check == (int64_t)check;
        next_waiver += is_waived;
        if (!is_waived && !checks->passed[check]) {
            break;
        }
    }
    return check;
}

/* The rules for a model that a policy covers. */
static enum promotion_refusal check_rules(struct db *db, const struct promotion *promotion,
                                          const struct job_record *job,
                                          struct promotion_result *result)
{
    const struct run_checks *checks = &promotion->checks;
    if (job->status != JOB_COMPLETED) {
        return PROMOTION_NOT_COMPLETED;
    }
    if (!is_same(job->policy, result->policy.name)) {
        return PROMOTION_NOT_UNDER_POLICY;
    }
    if (job->policy_version != result->policy.number) {
        return PROMOTION_OLD_VERSION;
    }
    result->check = first_open_check(db, job, checks);
    if (result->check < checks->count || checks->count == 0) {
        return PROMOTION_CHECK_NOT_PASSED;
    }
    /* A client may repeat a promotion whose reply it lost, and that promotion moved the alias. */
    if (!checks->compared_alias || is_same(find_alias(db, promotion->name), job->id)) {
        return PROMOTION_ALLOWED;
    }
    const struct alias_name compared = {promotion->name.model, checks->compared_alias};
    return is_same(find_alias(db, compared), checks->compared_run) ? PROMOTION_ALLOWED
                                                                   : PROMOTION_CHAMPION_MOVED;
}

static bool has_held_alias(struct db *db, const struct job_record *job, const char *alias)
{
    return db_number(db, "SELECT 1 FROM promotions WHERE job = ? AND alias = ?",
                     WITH(db_integer(job->number), db_string(alias)));
}

static void set_alias(struct db *db, struct alias_name name, int64_t job, bool is_under_policy)
{
    db_run(db,
           "INSERT INTO aliases (model, alias, job) VALUES (?, ?, ?)"
           " ON CONFLICT (model, alias) DO UPDATE SET job = excluded.job",
           WITH(db_string(name.model), db_string(name.alias), db_integer(job)));
    db_run(db,
           "INSERT INTO promotions (job, model, alias, under_policy) VALUES (?, ?, ?, ?)"
           " ON CONFLICT (job, alias) DO UPDATE SET under_policy = 1"
           " WHERE excluded.under_policy = 1",
           WITH(db_integer(job), db_string(name.model), db_string(name.alias),
                db_integer(is_under_policy)));
}

struct promotion_write {
    const struct promotion *promotion;
    struct promotion_result *result;
};

static void promote(struct db *db, void *data)
{
    const struct promotion *promotion = ((struct promotion_write *)data)->promotion;
    struct promotion_result *result = ((struct promotion_write *)data)->result;
    const struct alias_name name = promotion->name;
    const struct job_record job = record_find(db, promotion->run);
    *result = (struct promotion_result){.policy = policy_covering(db, name.model)};
    if (!job.id || !is_same(job.model, name.model) ||
        (!result->policy.name && job.status != JOB_COMPLETED)) {
        result->refusal = PROMOTION_UNFIT_RUN;
        return;
    }
    result->refusal = result->policy.name ? check_rules(db, promotion, &job, result) : 0;
    const bool is_rollback =
        result->refusal && promotion->may_roll_back && has_held_alias(db, &job, name.alias);
    if (is_rollback) {
        result->refusal = PROMOTION_ALLOWED;
    }
    const char *previous = find_alias(db, name);
    if (result->refusal || promotion->is_dry_run || is_same(previous, job.id)) {
        return;
    }
    set_alias(db, name, job.number, result->policy.name != NULL);
    struct new_event event = event_begin(db, EVENT_ALIAS_SET, promotion->actor, name.model);
    json_add_string(&event.detail, "alias", name.alias);
    json_add_string(&event.detail, "run", job.id);
    json_add_string(&event.detail, "previous", previous);
    json_add_string(&event.detail, "reason", promotion->reason);
    json_add_bool(&event.detail, "rollback", is_rollback);
    event_insert(db, &event);
}

bool store_promote(struct store *store, struct arena *arena, const struct promotion *promotion,
                   struct promotion_result *result, struct error *error)
{
    return store_write(store, arena, promote, &(struct promotion_write){promotion, result}, error);
}

struct alias_removal_write {
    const struct alias_removal *removal;
    enum store_status *status;
};

static void delete_alias(struct db *db, void *data)
{
    const struct alias_removal_write *write = data;
    const struct alias_name name = write->removal->name;
    const char *previous = find_alias(db, name);
    *write->status = previous ? STORE_OK : STORE_NO_ALIAS;
    if (!previous) {
        return;
    }
    db_run(db, "DELETE FROM aliases WHERE model = ? AND alias = ?",
           WITH(db_string(name.model), db_string(name.alias)));
    struct new_event event =
        event_begin(db, EVENT_ALIAS_REMOVED, write->removal->actor, name.model);
    json_add_string(&event.detail, "alias", name.alias);
    json_add_string(&event.detail, "run", NULL);
    json_add_string(&event.detail, "previous", previous);
    json_add_string(&event.detail, "reason", write->removal->reason);
    event_insert(db, &event);
}

bool store_delete_alias(struct store *store, struct arena *arena,
                        const struct alias_removal *removal, enum store_status *status,
                        struct error *error)
{
    return store_write(store, arena, delete_alias, &(struct alias_removal_write){removal, status},
                       error);
}
