/* One run, and the forms that it can take. */
#include "api/paging.h"
#include "api/routes.h"
#include "server/reports/html.h"
#include "server/reports/reports.h"

/* False if it has replied, or waits to run `step` again because the job has not ended. */
static bool await_run(struct exchange *exchange, unsigned parts, exchange_step step,
                      struct stored_run *run)
{
    exchange->job_id = exchange->arguments[0];
    enum refusal refusal;
    struct error error;
    const bool ok = store_find_run(exchange->api->store, exchange->arena, exchange->job_id, parts,
                                   run, &refusal, &error);
    const bool waits = ok && refusal == REFUSAL_NOT_ENDED && step &&
                       query_await(exchange, exchange->job_id, THREAD_STORE, step);
    return !waits && !reply_if_failed(exchange, ok, &refusal, &error);
}

static bool find_run(struct exchange *exchange, unsigned parts, struct stored_run *run)
{
    return await_run(exchange, parts, NULL, run);
}

static void show_when_ended(struct exchange *exchange)
{
    struct stored_run run;
    if (await_run(exchange, RUN_DOCUMENT, show_when_ended, &run)) {
        struct buffer out = {.arena = exchange->arena};
        view_run(&out, &run);
        reply_json_text(exchange, 200, &out);
    }
}

void runs_show(struct exchange *exchange)
{
    if (query_wait(exchange)) {
        show_when_ended(exchange);
    }
}

void runs_delete(struct exchange *exchange)
{
    exchange->job_id = exchange->arguments[0];
    enum refusal refusal;
    struct error error;
    const bool ok =
        store_delete_run(exchange->api->store, exchange->arena, exchange->job_id, &refusal, &error);
    if (!reply_if_failed(exchange, ok, &refusal, &error)) {
        reply_empty(exchange);
    }
}

/* An empty parameter matches null, as the clean input's variant is. */
static bool is_wanted(const struct exchange *exchange, const json_t *sample)
{
    static const char *const filters[] = {"kind", "result", "variant"};
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        const char *wanted = query_text(exchange, filters[i]);
        const char *value = json_string_at(sample, filters[i]);
        if (wanted && strcmp(wanted, value ? value : "") != 0) {
            return false;
        }
    }
    return true;
}

void runs_list_samples(struct exchange *exchange)
{
    const char *kind = NULL;
    struct stored_run run;
    if (!query_choice(exchange, "kind", (const char *const[]){"worst", "broken", NULL}, &kind) ||
        !find_run(exchange, RUN_SAMPLES, &run)) {
        return;
    }
    const json_t *all = view_parse(exchange->arena, run.samples);
    json_t *wanted = all ? json_array() : NULL;
    size_t index;
    json_t *sample;
    json_array_foreach (all, index, sample) {
        if (is_wanted(exchange, sample)) {
            json_push(&wanted, json_incref(sample));
        }
    }
    paging_reply_slice(exchange, wanted, PAGE_DEFAULT);
}

void runs_show_report(struct exchange *exchange)
{
    struct stored_run stored;
    if (!find_run(exchange, RUN_DOCUMENT | RUN_SAMPLES, &stored)) {
        return;
    }
    const json_t *run = view_run_tree(exchange->arena, &stored);
    const json_t *samples = view_parse(exchange->arena, stored.samples);
    struct buffer out = {.arena = exchange->arena};
    struct buffer policy = {.arena = exchange->arena};
    if (run && samples && report_html(&out, run, samples) && report_html_policy(&policy)) {
        reply_buffer(exchange, 200, HTML_TYPE, &out);
        reply_header(exchange, "Content-Security-Policy", policy.data);
    } else {
        reply_out_of_memory(exchange);
    }
}

static void reply_with_form(struct exchange *exchange, const char *type,
                            bool (*write)(struct buffer *out, const json_t *run))
{
    struct stored_run stored;
    if (!find_run(exchange, RUN_DOCUMENT, &stored)) {
        return;
    }
    const json_t *run = view_run_tree(exchange->arena, &stored);
    struct buffer out = {.arena = exchange->arena};
    if (run && write(&out, run)) {
        reply_buffer(exchange, 200, type, &out);
    } else {
        reply_out_of_memory(exchange);
    }
}

void runs_show_junit(struct exchange *exchange)
{
    reply_with_form(exchange, "application/xml", report_junit);
}

void runs_show_summary(struct exchange *exchange)
{
    reply_with_form(exchange, "text/markdown; charset=utf-8", report_summary);
}
