/* The routes that add and list a run's waivers. */
#include "api/body.h"
#include "api/paging.h"
#include "api/routes.h"
#include "server/jobs/run_checks.h"

/* False if it has replied with an error. */
static bool find_run(struct api_call *call, struct stored_run *run)
{
    call->job_id = call->arguments[0];
    enum store_status status;
    struct error error;
    const bool ok = store_find_run(call->api->store, call->arena, call->job_id, RUN_DOCUMENT, run,
                                   &status, &error);
    return !reply_if_failed(call, ok, &status, &error);
}

void waivers_list(struct api_call *call)
{
    struct stored_run run;
    if (!find_run(call, &run)) {
        return;
    }
    struct buffer out = paging_begin(call);
    for (size_t i = 0; i < run.waivers.count; i++) {
        view_waiver(&out, &run.waivers.items[i]);
    }
    paging_end(call, &out, json_null());
}

static bool read_waiver(struct api_call *call, struct waiver_record *waiver)
{
    const json_t *body = body_parse_object(call, (const char *const[]){"check", "reason", NULL});
    if (!body || !body_read_reason(call, body, &waiver->reason)) {
        return false;
    }
    const json_t *check = json_object_get(body, "check");
    waiver->check = json_is_integer(check) ? json_integer_value(check) : -1;
    if (waiver->check < 0) {
        return REFUSE(call, PROBLEM_INVALID,
                      "check: expected an index into the run's checks, counting from 0");
    }
    return waiver->reason || REFUSE(call, PROBLEM_INVALID, "a waiver needs a reason");
}

static bool check_is_waivable(struct api_call *call, const struct stored_run *run, size_t check)
{
    struct run_checks checks;
    struct error error;
    if (reply_if_failed(call, run_checks_read(call->arena, run->document, &checks, &error), NULL,
                        &error)) {
        return false;
    }
    if (check >= checks.count) {
        return REFUSE(call, PROBLEM_INVALID,
                      "check: the run has no check %zu; it has %zu, counting from 0", check,
                      checks.count);
    }
    return !checks.passed[check] ||
           REFUSE(call, PROBLEM_CONFLICT, "check %zu passed, so it needs no waiver", check);
}

void waivers_add(struct api_call *call)
{
    struct waiver_record waiver = {.actor = call->identity->name};
    struct stored_run run;
    if (!find_run(call, &run)) {
        return;
    }
    if (waiver.actor && strcmp(waiver.actor, run.record.submitted_by) == 0) {
        reply_problem(call, PROBLEM_FORBIDDEN,
                      "\"%s\" submitted this run, so another approver must waive its checks",
                      waiver.actor);
        return;
    }
    if (!read_waiver(call, &waiver) || !check_is_waivable(call, &run, (size_t)waiver.check)) {
        return;
    }
    enum store_status status;
    struct error error;
    const bool ok =
        store_add_waiver(call->api->store, call->arena, call->job_id, &waiver, &status, &error);
    if (!reply_if_failed(call, ok, &status, &error)) {
        struct buffer out = {.arena = call->arena};
        view_waiver(&out, &waiver);
        reply_json_text(call, 201, &out);
    }
}
