/* GET /v1/runs: the history, as pages or as one spreadsheet. */
#include <sys/param.h>

#include "api/jobs.h"
#include "api/paging.h"
#include "api/routes.h"
#include "server/reports/reports.h"

enum {
    CSV_ROW_LIMIT = 200000
};

/* KEY=VALUE is read as KEY:VALUE. */
static bool add_tag(struct exchange *exchange, struct text given, struct job_filter *filter)
{
    const size_t separator = strcspn(given.data, ":=");
    if (separator == given.size) {
        return REFUSE(exchange, PROBLEM_PARAMETER, "tag: expected KEY:VALUE, not \"%.*s\"",
                      TEXT_ARGS(given));
    }
    if (filter->tag_count == FILTER_TAG_LIMIT) {
        return REFUSE(exchange, PROBLEM_PARAMETER, "at most %d tags may be given",
                      FILTER_TAG_LIMIT);
    }
    const char *tag = arena_printf(exchange->arena, "%.*s:%s", (int)separator, given.data,
                                   given.data + separator + 1);
    if (!tag) {
        reply_out_of_memory(exchange);
        return false;
    }
    filter->tags[filter->tag_count++] = tag;
    return true;
}

static bool read_filter(struct exchange *exchange, struct job_filter *filter, struct page *page)
{
    *filter = (struct job_filter){.ended_only = true, .model = query_text(exchange, "model")};
    const struct request *request = &exchange->request;
    for (size_t i = 0; i < request->parameter_count; i++) {
        const struct parameter *parameter = &request->parameters[i];
        if (text_is(parameter->name, "tag") && !add_tag(exchange, parameter->value, filter)) {
            return false;
        }
    }
    int64_t until = INT64_MAX;
    if (!query_choice(exchange, "verdict", verdict_names, &filter->verdict) ||
        !query_choices(exchange, "status", job_status_names + JOB_COMPLETED, &filter->statuses) ||
        !query_time(exchange, "since", &filter->since) || !query_time(exchange, "until", &until) ||
        !paging_read_page(exchange, page)) {
        return false;
    }
    filter->statuses <<= JOB_COMPLETED;
    page->before = MIN(until, page->before);
    return true;
}

struct sheet {
    struct job_list list;
    struct buffer text; /* of the row in hand */
};

static json_t *row_of(void *data, size_t index)
{
    struct sheet *sheet = data;
    struct buffer *text = &sheet->text;
    text->size = 0;
    view_job(text, &sheet->list.items[index], NULL, "");
    json_t *row = text->failed ? NULL : json_loadb(text->data, text->size, 0, NULL);
    json_object_del(row, "progress");
    json_object_del(row, "stage");
    return row;
}

/* A sheet has no cursor, so it is refused rather than cut shorter than was asked. */
static bool write_csv(struct exchange *exchange, const struct job_filter *filter, struct page page,
                      struct buffer *out, struct error *error)
{
    struct sheet sheet = {.text = {.arena = exchange->arena}};
    if (!store_list_jobs(exchange->api->store, exchange->arena, filter, page, &sheet.list, error)) {
        return false;
    }
    if (sheet.list.count > CSV_ROW_LIMIT) {
        return FAIL_AS(error, ERROR_LIMIT,
                       "more than %d runs match, which is the limit for CSV; narrow the filter, as "
                       "with since and until",
                       CSV_ROW_LIMIT);
    }
    return report_rows_csv(out, sheet.list.count, row_of, &sheet) || FAIL_MEMORY(error);
}

static void reply_with_csv(struct exchange *exchange)
{
    struct job_filter filter;
    struct page page;
    struct buffer out = {.arena = exchange->arena};
    struct error error;
    if (!read_filter(exchange, &filter, &page)) {
        return;
    }
    page.limit = CSV_ROW_LIMIT + 1;
    if (paging_read_limit(exchange, page.limit, &page.limit) &&
        !reply_if_failed(exchange, write_csv(exchange, &filter, page, &out, &error), NULL,
                         &error)) {
        reply_buffer(exchange, 200, "text/csv; charset=utf-8", &out);
        reply_header(exchange, "Content-Disposition", "attachment; filename=\"runs.csv\"");
    }
}

static void reply_with_page(struct exchange *exchange)
{
    struct job_filter filter;
    struct page page;
    struct job_list list;
    struct error error;
    if (!read_filter(exchange, &filter, &page)) {
        return;
    }
    if (!store_list_jobs(exchange->api->store, exchange->arena, &filter, page, &list, &error)) {
        reply_error(exchange, &error);
        return;
    }
    struct buffer out = {.arena = exchange->arena};
    jobs_write_page(exchange, &out, &list);
    buffer_puts(&out, "}");
    reply_json_text(exchange, 200, &out);
}

void runs_list(struct exchange *exchange)
{
    const char *format = "json";
    if (!query_choice(exchange, "format", (const char *const[]){"json", "csv", NULL}, &format)) {
        return;
    }
    if (strcmp(format, "csv") == 0) {
        exchange_continue(exchange, THREAD_COMPUTE, reply_with_csv);
    } else {
        reply_with_page(exchange);
    }
}
