/* GET /v1/jobs: by status, or as a feed of changes. */
#include "api/jobs.h"
#include "api/paging.h"
#include "api/routes.h"

static void reply_with_totals(struct api_call *call, struct buffer *out,
                              const struct job_totals *totals)
{
    json_begin_object(out, "counts");
    for (size_t i = 0; i < JOB_STATUS_COUNT; i++) {
        json_add_integer(out, job_status_names[i], totals->counts[i]);
    }
    json_end_object(out);
    json_add_integer(out, "last_change", totals->last_change);
    json_end_object(out);
    reply_json_text(call, 200, out);
}

/* The totals are read first, so a feed that starts from them misses nothing that the list did. */
static void list_by_status(struct api_call *call)
{
    struct job_filter filter = {.scope = call->identity->models};
    struct page page;
    if (!query_choices(call, "status", job_status_names, &filter.statuses) ||
        !jobs_read_order(call, &filter) || !paging_read_page(call, &page)) {
        return;
    }
    struct store *store = call->api->store;
    struct job_totals totals;
    struct job_list list;
    struct error error;
    if (!store_count_jobs(store, call->arena, filter.scope, &totals, &error) ||
        !store_list_jobs(store, call->arena, &filter, page, &list, &error)) {
        reply_error(call, &error);
        return;
    }
    struct buffer out = {.arena = call->arena};
    jobs_write_page(call, &out, &list);
    reply_with_totals(call, &out, &totals);
}

static void reply_with_changes(struct api_call *call, const struct change_list *changes)
{
    const struct job_list *list = &changes->changed;
    struct buffer out = {.arena = call->arena};
    jobs_write_items(call, &out, list);
    json_add_value(&out, "next_cursor", paging_cursor(list->has_more, changes->totals.last_change));
    json_begin_array(&out, "deleted");
    for (size_t i = 0; i < list->count; i++) {
        if (!list->items[i].summary.data) {
            json_add_string(&out, NULL, list->items[i].id);
        }
    }
    json_end_array(&out);
    json_begin_array(&out, "running");
    for (size_t i = 0; i < changes->running.count; i++) {
        const struct job_record *job = &changes->running.items[i];
        struct job_progress progress = *job->progress;
        attempts_progress(call->api->attempts, job->id, &progress);
        json_begin_object(&out, NULL);
        json_add_string(&out, "id", job->id);
        view_progress(&out, &progress);
        json_end_object(&out);
    }
    json_end_array(&out);
    reply_with_totals(call, &out, &changes->totals);
}

/* A change's number is never behind the clock, so a time will do too. Any number too small to be
 * one comes before every change. */
static bool read_start(struct api_call *call, int64_t *after)
{
    const char *text = query_text(call, "changed_after");
    const size_t digits = strspn(text, "0123456789");
    const bool is_before_all = !text[digits] && digits < 10;
    return (is_before_all || query_time(call, "changed_after", after)) &&
           paging_read_cursor(call, after);
}

static void list_changes(struct api_call *call)
{
    struct change_filter filter = {.scope = call->identity->models, .limit = PAGE_LIMIT};
    if (!read_start(call, &filter.after) || !paging_read_limit(call, PAGE_LIMIT, &filter.limit) ||
        !query_choices(call, "status", job_status_names, &filter.statuses)) {
        return;
    }
    struct change_list list;
    struct error error;
    if (!store_list_changes(call->api->store, call->arena, filter, &list, &error)) {
        reply_error(call, &error);
    } else if (list.changed.count > 0 ||
               !query_wait_for_change(call, NULL, THREAD_STORE, list_changes)) {
        reply_with_changes(call, &list);
    }
}

void jobs_list(struct api_call *call)
{
    if (query_text(call, "changed_after") && query_text(call, "order")) {
        reply_problem(call, PROBLEM_PARAMETER, "order does not go with changed_after");
    } else if (query_text(call, "changed_after")) {
        if (query_wait(call)) {
            list_changes(call);
        }
    } else if (query_text(call, "wait")) {
        reply_problem(call, PROBLEM_PARAMETER, "wait goes only with changed_after");
    } else {
        list_by_status(call);
    }
}
