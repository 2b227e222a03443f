/* The routes of a model's aliases. Setting one is a promotion. */
#include <inttypes.h>

#include "api/body.h"
#include "api/models.h"
#include "api/paging.h"
#include "api/routes.h"
#include "server/jobs/run_checks.h"

static struct alias_name name_in(const struct api_call *call)
{
    return (struct alias_name){call->arguments[0], call->arguments[1]};
}

static json_t *alias_to_json(struct alias_name name, const char *run)
{
    return json_pack("{ss ss ss}", "model", name.model, "alias", name.alias, "run", run);
}

void aliases_list(struct api_call *call)
{
    struct model_record model;
    if (!models_find(call, &model)) {
        return;
    }
    json_t *items = json_array();
    for (size_t i = 0; i < model.alias_count; i++) {
        const struct alias_record *alias = &model.aliases[i];
        json_push(&items, alias_to_json((struct alias_name){model.name, alias->alias}, alias->run));
    }
    paging_reply_slice(call, items, PAGE_LIMIT);
}

void aliases_show(struct api_call *call)
{
    const char *run;
    struct error error;
    const bool ok = store_find_alias(call->api->store, call->arena, name_in(call), &run, &error);
    const enum store_status status = run ? STORE_OK : STORE_NO_ALIAS;
    if (!reply_if_failed(call, ok, &status, &error)) {
        reply_json(call, 200, alias_to_json(name_in(call), run));
    }
}

static bool read_promotion(struct api_call *call, struct promotion *promotion)
{
    if (!query_check_name(call, "an alias", promotion->name.alias) ||
        !query_flag(call, "dry_run", &promotion->is_dry_run)) {
        return false;
    }
    const json_t *body = body_parse_object(call, (const char *const[]){"run", "reason", NULL});
    promotion->run = call->job_id = json_string_at(body, "run");
    return body && body_read_reason(call, body, &promotion->reason) &&
           (promotion->run || REFUSE(call, PROBLEM_INVALID, "expected {\"run\": ID}"));
}

/* A run that has not ended gets no checks, so it cannot be promoted even if it ends meanwhile. */
static bool read_checks(struct api_call *call, struct promotion *promotion, struct error *error)
{
    struct stored_run run;
    enum store_status status;
    return store_find_run(call->api->store, call->arena, promotion->run, RUN_DOCUMENT, &run,
                          &status, error) &&
           (status || !run.record.policy ||
            run_checks_read(call->arena, run.document, &promotion->checks, error));
}

static void reply_refused(struct api_call *call, const struct promotion *promotion,
                          const struct promotion_result *result)
{
    const char *policy = result->policy.name;
    switch (result->refusal) {
    case PROMOTION_NOT_COMPLETED:
        reply_problem(call, PROBLEM_CONFLICT, "the job has not completed, so it has no checks");
        break;
    case PROMOTION_NOT_UNDER_POLICY:
        reply_problem(call, PROBLEM_CONFLICT,
                      "the policy \"%s\" covers this model, and the run was not made under it; "
                      "submit the job with \"policy\": \"%s\"",
                      policy, policy);
        break;
    case PROMOTION_OLD_VERSION:
        reply_problem(
            call, PROBLEM_CONFLICT,
            "the run was made under an earlier version of the policy \"%s\", which is now "
            "at version %" PRId64 "; submit the job again",
            policy, result->policy.number);
        break;
    case PROMOTION_CHECK_NOT_PASSED:
        reply_problem(
            call, PROBLEM_CONFLICT,
            "threshold %zu of %zu (checks[%zu] in the run) did not pass, and no approver has "
            "waived it",
            result->check + 1, promotion->checks.count, result->check);
        break;
    case PROMOTION_CHAMPION_MOVED:
        reply_problem(call, PROBLEM_CONFLICT,
                      "the alias \"%s\" has moved since the run was compared to it; submit the job "
                      "again",
                      promotion->checks.compared_alias);
        break;
    default:
        reply_problem(call, PROBLEM_INVALID, "run must be the id of a completed run of this model");
    }
}

void aliases_set(struct api_call *call)
{
    struct promotion promotion = {.name = name_in(call),
                                  .actor = call->identity->name,
                                  .may_roll_back = call->identity->role >= ROLE_APPROVER};
    struct promotion_result result;
    struct error error;
    if (!read_promotion(call, &promotion)) {
        return;
    }
    if (!read_checks(call, &promotion, &error) ||
        !store_promote(call->api->store, call->arena, &promotion, &result, &error)) {
        reply_error(call, &error);
    } else if (result.refusal) {
        reply_refused(call, &promotion, &result);
    } else {
        reply_json(call, 200, alias_to_json(promotion.name, promotion.run));
    }
}

void aliases_delete(struct api_call *call)
{
    struct alias_removal removal = {.name = name_in(call), .actor = call->identity->name};
    if (call->body_bytes > 0) {
        const json_t *body = body_parse_object(call, (const char *const[]){"reason", NULL});
        if (!body || !body_read_reason(call, body, &removal.reason)) {
            return;
        }
    }
    enum store_status status;
    struct error error;
    const bool ok = store_delete_alias(call->api->store, call->arena, &removal, &status, &error);
    if (!reply_if_failed(call, ok, &status, &error)) {
        reply_empty(call);
    }
}
