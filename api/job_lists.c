/* GET /v1/jobs: by status, or as a feed of changes. */
#include <inttypes.h>

#include "api/jobs.h"
#include "api/paging.h"
#include "api/routes.h"

static void reply_with_totals(struct exchange *exchange, struct buffer *out,
                              const struct job_totals *totals)
{
    for (size_t i = 0; i < JOB_STATUS_COUNT; i++) {
        buffer_printf(out, "%s\"%s\":%" PRId64, i == 0 ? ",\"counts\":{" : ",", job_status_names[i],
                      totals->counts[i]);
    }
    buffer_printf(out, "},\"last_change\":%" PRId64 "}", totals->last_change);
    reply_json_text(exchange, 200, out);
}

/* The totals are read first, so a feed that starts from them misses nothing that the list did. */
static void list_by_status(struct exchange *exchange)
{
    struct job_filter filter = {0};
    struct page page;
    if (!query_choices(exchange, "status", job_status_names, &filter.statuses) ||
        !paging_read_page(exchange, &page)) {
        return;
    }
    struct store *store = exchange->api->store;
    struct job_totals totals;
    struct job_list list;
    struct error error;
    if (!store_count_jobs(store, &totals, &error) ||
        !store_list_jobs(store, exchange->arena, &filter, page, &list, &error)) {
        reply_error(exchange, &error);
        return;
    }
    struct buffer out = {.arena = exchange->arena};
    jobs_write_page(exchange, &out, &list);
    reply_with_totals(exchange, &out, &totals);
}

static void separate(struct buffer *out)
{
    buffer_puts(out, out->failed || out->data[out->size - 1] == '[' ? "" : ",");
}

static void write_running(void *out, const char *job_id, const struct progress *progress)
{
    separate(out);
    buffer_printf(out, "{\"id\":\"%s\",", job_id);
    view_progress(out, progress);
    buffer_puts(out, "}");
}

static void reply_with_changes(struct exchange *exchange, const struct job_list *list,
                               struct job_totals totals)
{
    if (list->has_more) {
        totals.last_change = list->items[list->count - 1].changed_at;
    }
    struct buffer out = {.arena = exchange->arena};
    jobs_write_items(exchange, &out, list);
    buffer_puts(&out, ",\"next_cursor\":");
    view_value(&out, paging_cursor(list->has_more, totals.last_change));
    buffer_puts(&out, ",\"deleted\":[");
    for (size_t i = 0; i < list->count; i++) {
        if (!list->items[i].summary.data) {
            separate(&out);
            buffer_printf(&out, "\"%s\"", list->items[i].id);
        }
    }
    buffer_puts(&out, "],\"running\":[");
    attempts_each(exchange->api->attempts, write_running, &out);
    buffer_puts(&out, "]");
    reply_with_totals(exchange, &out, &totals);
}

/* A change's number is its time in microseconds, so a time will do too. Any number too small to be
 * one comes before every change. */
static bool read_start(struct exchange *exchange, int64_t *after)
{
    const char *text = query_text(exchange, "changed_after");
    const size_t digits = strspn(text, "0123456789");
    const bool is_before_all = !text[digits] && digits < 10;
    return (is_before_all || query_time(exchange, "changed_after", after)) &&
           paging_read_cursor(exchange, after);
}

static void list_changes(struct exchange *exchange)
{
    struct change_filter filter = {.limit = PAGE_LIMIT};
    if (!read_start(exchange, &filter.after) ||
        !paging_read_limit(exchange, PAGE_LIMIT, &filter.limit) ||
        !query_choices(exchange, "status", job_status_names, &filter.statuses)) {
        return;
    }
    struct job_list list;
    struct job_totals totals;
    struct error error;
    if (!store_list_changes(exchange->api->store, exchange->arena, filter, &list, &totals,
                            &error)) {
        reply_error(exchange, &error);
    } else if (list.count > 0 || !query_await(exchange, NULL, THREAD_STORE, list_changes)) {
        reply_with_changes(exchange, &list, totals);
    }
}

void jobs_list(struct exchange *exchange)
{
    if (query_text(exchange, "changed_after")) {
        if (query_wait(exchange)) {
            list_changes(exchange);
        }
    } else if (query_text(exchange, "wait")) {
        reply_problem(exchange, PROBLEM_PARAMETER, "wait goes only with changed_after");
    } else {
        list_by_status(exchange);
    }
}
