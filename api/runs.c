/* The routes of one run: its JSON, its samples, its reports and its deletion. */
#include "api/paging.h"
#include "api/routes.h"
#include "server/reports/html.h"
#include "server/reports/reports.h"
#include "server/reports/run_excerpt.h"
#include "server/reports/stored_wording.h"

/* False if it has replied, or waits to run `step` again because the job has not ended. */
static bool await_run(struct api_call *call, struct arena *arena, unsigned parts, api_handler step,
                      struct stored_run *run)
{
    call->job_id = call->arguments[0];
    enum refusal refusal;
    struct error error;
    const bool ok =
        store_find_run(call->api->store, arena, call->job_id, parts, run, &refusal, &error);
    const bool waits = ok && refusal == REFUSAL_NOT_ENDED && step &&
                       query_wait_for_change(call, call->job_id, THREAD_STORE, step);
    return !waits && !reply_if_failed(call, ok, &refusal, &error);
}

static bool find_run(struct api_call *call, unsigned parts, struct stored_run *run)
{
    return await_run(call, call->arena, parts, NULL, run);
}

static void show_when_ended(struct api_call *call)
{
    struct stored_run run;
    if (await_run(call, call->arena, RUN_DOCUMENT, show_when_ended, &run)) {
        struct buffer out = {.arena = call->arena};
        view_run(&out, &run);
        stored_wording_add(&out);
        reply_json_text(call, 200, &out);
    }
}

void runs_show(struct api_call *call)
{
    if (query_wait(call)) {
        show_when_ended(call);
    }
}

void runs_delete(struct api_call *call)
{
    call->job_id = call->arguments[0];
    enum refusal refusal;
    struct error error;
    const bool ok = store_delete_run(call->api->store, call->arena, call->job_id, &refusal, &error);
    if (!reply_if_failed(call, ok, &refusal, &error)) {
        reply_empty(call);
    }
}

/* An empty parameter matches null, as the clean input's variant is. */
static bool is_wanted(const struct api_call *call, const json_t *sample)
{
    static const char *const filters[] = {"kind", "result", "variant"};
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        const char *wanted = query_text(call, filters[i]);
        const char *value = json_string_at(sample, filters[i]);
        if (wanted && strcmp(wanted, value ? value : "") != 0) {
            return false;
        }
    }
    return true;
}

void runs_list_samples(struct api_call *call)
{
    const char *kind = NULL;
    struct stored_run run;
    if (!query_choice(call, "kind", (const char *const[]){"worst", "broken", NULL}, &kind) ||
        !find_run(call, RUN_SAMPLES, &run)) {
        return;
    }
    const json_t *all = view_parse(call->arena, run.samples);
    json_t *wanted = all ? json_array() : NULL;
    size_t index;
    json_t *sample;
    json_array_foreach (all, index, sample) {
        if (is_wanted(call, sample)) {
            json_push(&wanted, json_incref(sample));
        }
    }
    paging_reply_slice(call, wanted, PAGE_DEFAULT);
}

/* The run's JSON text, and that of its samples unless `samples` is NULL. The store's copy is freed
 * at once, since a run may take tens of megabytes. False if it has replied. */
static bool read_run_text(struct api_call *call, struct buffer *run, struct buffer *samples)
{
    struct arena *scratch = arena_scratch(call->arena);
    struct stored_run stored;
    if (!scratch) {
        reply_out_of_memory(call);
        return false;
    }
    if (!await_run(call, scratch, RUN_DOCUMENT | (samples ? RUN_SAMPLES : 0), NULL, &stored)) {
        return false;
    }
    view_run(run, &stored);
    if (samples) {
        buffer_append(samples, stored.samples);
    }
    arena_destroy(scratch);
    return true;
}

void runs_show_report(struct api_call *call)
{
    struct buffer run = {.arena = call->arena};
    struct buffer samples = {.arena = call->arena};
    if (!read_run_text(call, &run, &samples)) {
        return;
    }
    stored_wording_add(&run);
    struct buffer out = {.arena = call->arena};
    struct buffer policy = {.arena = call->arena};
    if (!samples.failed && report_html_of_text(&out, &run, buffer_text(&samples)) &&
        report_html_policy(&policy)) {
        reply_buffer(call, 200, HTML_TYPE, &out);
        reply_header(call, "Content-Security-Policy", policy.data);
    } else {
        reply_out_of_memory(call);
    }
}

static void reply_with_form(struct api_call *call, const char *type,
                            bool (*write)(struct buffer *out, const json_t *run))
{
    struct buffer json = {.arena = call->arena};
    if (!read_run_text(call, &json, NULL)) {
        return;
    }
    const json_t *run = run_excerpt(call->arena, &json);
    struct buffer out = {.arena = call->arena};
    if (run && write(&out, run)) {
        reply_buffer(call, 200, type, &out);
    } else {
        reply_out_of_memory(call);
    }
}

void runs_show_junit(struct api_call *call)
{
    reply_with_form(call, "application/xml", report_junit);
}

void runs_show_summary(struct api_call *call)
{
    reply_with_form(call, "text/markdown; charset=utf-8", report_summary);
}
