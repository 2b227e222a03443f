/* The routes of one run: its JSON, its samples, its reports and its deletion. */
#include "api/holdout.h"
#include "api/paging.h"
#include "api/routes.h"
#include "core/job/results/comparison.h"
#include "server/reports/html.h"
#include "server/reports/reports.h"
#include "server/reports/run_excerpt.h"
#include "server/reports/stored_wording.h"

/* False if it has replied, or waits to run `step` again because the job has not ended. */
static bool await_run(struct api_call *call, struct arena *arena, unsigned parts, api_handler step,
                      struct stored_run *run)
{
    call->job_id = call->arguments[0];
    enum store_status store_status;
    struct error error;
    const bool ok =
        store_find_run(call->api->store, arena, call->job_id, parts, run, &store_status, &error);
    const bool waits = ok && store_status == STORE_NOT_ENDED && step &&
                       query_wait_for_change(call, call->job_id, THREAD_STORE, step);
    return !waits && !reply_if_failed(call, ok, &store_status, &error) &&
           !reply_if_failed(call,
                            holdout_filter_run(call, arena, run, &call->hides_holdout, &error),
                            NULL, &error);
}

static bool find_run(struct api_call *call, unsigned parts, struct stored_run *run)
{
    return await_run(call, call->arena, parts, NULL, run);
}

/* The run's JSON text, and that of its samples unless `samples` is NULL. The store's copy is freed
 * at once, since a run may take tens of megabytes. False as for await_run(). */
static bool read_run_text(struct api_call *call, struct buffer *run, struct buffer *samples,
                          api_handler step)
{
    struct arena *scratch = arena_scratch(call->arena);
    struct stored_run stored;
    if (!scratch) {
        reply_out_of_memory(call);
        return false;
    }
    if (!await_run(call, scratch, RUN_DOCUMENT | (samples ? RUN_SAMPLES : 0), step, &stored)) {
        arena_destroy(scratch);
        return false;
    }
    view_run(run, &stored);
    if (samples) {
        buffer_append(samples, stored.samples);
    }
    arena_destroy(scratch);
    if (run->failed || (samples && samples->failed)) {
        reply_out_of_memory(call);
    }
    return call->reply.status == 0;
}

static void show_when_ended(struct api_call *call)
{
    struct buffer out = {.arena = call->arena};
    if (read_run_text(call, &out, NULL, show_when_ended)) {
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
    enum store_status store_status;
    struct error error;
    const bool ok = store_delete_run(call->api->store, call->arena, call->job_id,
                                     call->identity->name, &store_status, &error);
    if (!reply_if_failed(call, ok, &store_status, &error)) {
        reply_empty(call);
    }
}

/* The filters of a list of samples. An empty one matches null, as the clean input's variant is. */
/* What the query may ask for instead of a check's number. */
enum {
    NO_CHECK = -1,
    ALL_LISTS = -2
};

static const char *const SAMPLE_FILTERS[] = {"kind", "result", "variant"};

/* `check` is -1 for the samples that belong to no check. */
static bool is_wanted(const struct api_call *call, int64_t check, const json_t *sample)
{
    for (size_t i = 0; i < COUNT_OF(SAMPLE_FILTERS); i++) {
        const char *wanted = query_text(call, SAMPLE_FILTERS[i]);
        const char *value = json_string_at(sample, SAMPLE_FILTERS[i]);
        if (wanted && strcmp(wanted, value ? value : "") != 0) {
            return false;
        }
    }
    const json_t *own = json_object_get(sample, "check");
    return check == ALL_LISTS ||
           check == (json_is_integer(own) ? json_integer_value(own) : NO_CHECK);
}

static bool are_of_one_list(const json_t *a, const json_t *b)
{
    const json_t *class = json_object_get(a, "class");
    return json_equal(json_object_get(a, "check"), json_object_get(b, "check")) &&
           json_equal(json_object_get(a, "result"), json_object_get(b, "result")) &&
           json_equal(json_object_get(a, "variant"), json_object_get(b, "variant")) &&
           (!class || json_equal(class, json_object_get(b, "class")));
}

/* The sum of the true sizes of the lists that the samples are from; null if that is not known. */
static json_t *total_of_lists(const json_t *samples)
{
    json_int_t total = 0;
    for (size_t i = 0; i < json_array_size(samples); i++) {
        const json_t *sample = json_array_get(samples, i);
        if (i == 0 || !are_of_one_list(sample, json_array_get(samples, i - 1))) {
            total += json_integer_value(json_object_get(sample, "total"));
        }
    }
    return total ? json_integer(total) : json_null();
}

/* NULL if it has replied. */
static const json_t *find_check(struct api_call *call, struct buffer *run_text, int64_t index)
{
    const json_t *run = run_excerpt(call->arena, run_text);
    const json_t *checks = json_object_get(run, "checks");
    const json_t *check = json_array_get(checks, (size_t)index);
    if (!run) {
        reply_out_of_memory(call);
    } else if (!check) {
        reply_problem(call, PROBLEM_NOT_FOUND, "the run has %zu checks, which are numbered from 0",
                      json_array_size(checks));
    }
    return check;
}

void runs_list_samples(struct api_call *call)
{
    const char *kind = NULL;
    const char *asked = query_text(call, "check");
    int64_t index = asked && strcmp(asked, "all") == 0 ? ALL_LISTS : NO_CHECK;
    struct buffer run = {.arena = call->arena};
    struct stored_run stored;
    const json_t *check = NULL;
    if (!query_choice(call, "kind", (const char *const[]){"worst", "broken", "regressed", NULL},
                      &kind) ||
        (index != ALL_LISTS &&
         !query_integer(call, "check", 0, "a check's number, from 0, or all", &index)) ||
        (index >= 0 &&
         (!read_run_text(call, &run, NULL, NULL) || !(check = find_check(call, &run, index)))) ||
        !find_run(call, RUN_SAMPLES, &stored)) {
        return;
    }
    const json_t *all = view_parse(call->arena, stored.samples);
    json_t *wanted = all ? json_array() : NULL;
    for (size_t i = 0; i < json_array_size(all); i++) {
        if (is_wanted(call, index, json_array_get(all, i))) {
            json_push(&wanted, json_incref(json_array_get(all, i)));
        }
    }
    json_t *total = json_object_get(check, "samples_behind");
    for (size_t i = 0; i < COUNT_OF(SAMPLE_FILTERS); i++) {
        total = query_text(call, SAMPLE_FILTERS[i]) ? NULL : total;
    }
    json_t *page = paging_slice(call, wanted, PAGE_DEFAULT);
    if (page) {
        if (call->hides_holdout) {
            json_put(&page, "withheld", json_string(HOLDOUT_NOTE));
        }
        json_put(&page, "total", total ? json_incref(total) : total_of_lists(wanted));
        reply_json(call, 200, page);
    }
    json_decref(wanted);
}

/* False if it has replied. */
static bool read_run_results(struct api_call *call, const char *id, const bool *accepted,
                             struct run_results *results)
{
    struct arena *scratch = arena_scratch(call->arena);
    struct stored_run stored;
    enum store_status store_status = 0;
    struct error error;
    call->job_id = id;
    const bool ok = scratch ? store_find_run(call->api->store, scratch, id, RUN_DOCUMENT, &stored,
                                             &store_status, &error)
                            : FAIL_MEMORY(&error);
    if (!reply_if_failed(call, ok, &store_status, &error)) {
        struct buffer text = {.arena = scratch};
        struct json_cursor cursor;
        view_run(&text, &stored);
        if (!run_cursor_start(&cursor, &text, &error) ||
            !stored_run_parse(call->arena, &cursor, accepted, results)) {
            reply_out_of_memory(call);
        }
    }
    arena_destroy(scratch);
    return call->reply.status == 0;
}

/* The run's `accept` lifts the baseline's warnings too, as it does for a regression limit. */
void runs_compare(struct api_call *call)
{
    struct run_results run = {0};
    struct run_results baseline = {0};
    if (read_run_results(call, call->arguments[0], NULL, &run) &&
        read_run_results(call, call->arguments[1], run.accepted, &baseline)) {
        reply_json(call, 200, comparison_of_runs(&run, &baseline));
    }
}

void runs_show_report(struct api_call *call)
{
    struct buffer run = {.arena = call->arena};
    struct buffer samples = {.arena = call->arena};
    if (!read_run_text(call, &run, &samples, NULL)) {
        return;
    }
    stored_wording_add(&run);
    struct buffer out = {.arena = call->arena};
    struct buffer policy = {.arena = call->arena};
    if (report_html_of_text(&out, &run, buffer_text(&samples)) && report_html_policy(&policy)) {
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
    if (!read_run_text(call, &json, NULL, NULL)) {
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
