/* GET /v1/runs: the history, as pages or as one spreadsheet. */
#include "api/jobs.h"
#include "api/paging.h"
#include "api/routes.h"
#include "server/reports/reports.h"

enum {
    CSV_ROW_LIMIT = 200000
};

/* KEY=VALUE is read as KEY:VALUE. */
static bool add_tag(struct api_call *call, struct text given, struct job_filter *filter)
{
    const size_t separator = strcspn(given.data, ":=");
    if (separator == given.size) {
        return REFUSE(call, PROBLEM_PARAMETER, "tag: expected KEY:VALUE, not \"%.*s\"",
                      TEXT_ARGS(given));
    }
    if (filter->tag_count == FILTER_TAG_LIMIT) {
        return REFUSE(call, PROBLEM_PARAMETER, "at most %d tags may be given", FILTER_TAG_LIMIT);
    }
    const char *tag = arena_printf(call->arena, "%.*s:%s", (int)separator, given.data,
                                   given.data + separator + 1);
    if (!tag) {
        reply_out_of_memory(call);
        return false;
    }
    filter->tags[filter->tag_count++] = tag;
    return true;
}

static bool read_filter(struct api_call *call, struct job_filter *filter, struct page *page)
{
    *filter = (struct job_filter){.scope = call->identity->models,
                                  .ended_only = true,
                                  .model = query_text(call, "model"),
                                  .model_version = query_text(call, "model_version"),
                                  .submitted_by = query_text(call, "submitted_by"),
                                  .policy = query_text(call, "policy")};
    const struct api_request *request = &call->request;
    for (size_t i = 0; i < request->parameter_count; i++) {
        const struct query_parameter *parameter = &request->parameters[i];
        if (text_is(parameter->name, "tag") && !add_tag(call, parameter->value, filter)) {
            return false;
        }
    }
    if (!query_choice(call, "verdict", verdict_names, &filter->verdict) ||
        !query_choices(call, "status", job_status_names + JOB_COMPLETED, &filter->statuses) ||
        !query_period(call, &filter->since, &filter->until) || !jobs_read_order(call, filter) ||
        !paging_read_page(call, page)) {
        return false;
    }
    filter->statuses <<= JOB_COMPLETED;
    return true;
}

struct csv_export {
    struct job_list list;
    struct buffer text; /* of the current row */
};

static json_t *row_of(void *data, size_t index)
{
    struct csv_export *export = data;
    struct buffer *text = &export->text;
    text->size = 0;
    view_job(text, &export->list.items[index], NULL, "");
    json_t *row = text->failed ? NULL : json_loadb(text->data, text->size, 0, NULL);
    json_object_del(row, "progress");
    json_object_del(row, "stage");
    return row;
}

/* A CSV export has no cursor, so one with too many rows is refused rather than cut short. */
static bool write_csv(struct api_call *call, const struct job_filter *filter, struct page page,
                      struct buffer *out, struct error *error)
{
    struct csv_export export = {.text = {.arena = call->arena}};
    if (!store_list_jobs(call->api->store, call->arena, filter, page, &export.list, error)) {
        return false;
    }
    if (export.list.count > CSV_ROW_LIMIT) {
        return FAIL_AS(error, ERROR_LIMIT,
                       "more than %d runs match, which is the limit for CSV; narrow the filter, as "
                       "with since and until",
                       CSV_ROW_LIMIT);
    }
    return report_rows_csv(out, export.list.count, row_of, &export) || FAIL_MEMORY(error);
}

static void reply_with_csv(struct api_call *call)
{
    struct job_filter filter;
    struct page page;
    struct buffer out = {.arena = call->arena};
    struct error error;
    if (!read_filter(call, &filter, &page)) {
        return;
    }
    page.limit = CSV_ROW_LIMIT + 1;
    if (paging_read_limit(call, page.limit, &page.limit) &&
        !reply_if_failed(call, write_csv(call, &filter, page, &out, &error), NULL, &error)) {
        reply_buffer(call, 200, "text/csv; charset=utf-8", &out);
        reply_header(call, "Content-Disposition", "attachment; filename=\"runs.csv\"");
    }
}

static void reply_with_page(struct api_call *call)
{
    struct job_filter filter;
    struct page page;
    struct job_list list;
    struct error error;
    bool wants_count = false;
    int64_t count = 0;
    if (!read_filter(call, &filter, &page) || !query_flag(call, "count", &wants_count)) {
        return;
    }
    struct store *store = call->api->store;
    if (!store_list_jobs(store, call->arena, &filter, page, &list, &error) ||
        (wants_count && !store_count_matches(store, call->arena, &filter, &count, &error))) {
        reply_error(call, &error);
        return;
    }
    struct buffer out = {.arena = call->arena};
    jobs_write_page(call, &out, &list);
    if (wants_count) {
        json_add_integer(&out, "count", count);
    }
    json_end_object(&out);
    reply_json_text(call, 200, &out);
}

void runs_list(struct api_call *call)
{
    const char *format = "json";
    if (!query_choice(call, "format", (const char *const[]){"json", "csv", NULL}, &format)) {
        return;
    }
    if (strcmp(format, "csv") == 0) {
        api_continue(call, THREAD_COMPUTE, reply_with_csv);
    } else {
        reply_with_page(call);
    }
}
