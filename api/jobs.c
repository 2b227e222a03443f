/* The routes that poll and cancel a job. */
#include "api/jobs.h"

#include "api/paging.h"
#include "api/routes.h"
#include "server/jobs/run_record.h"
#include "server/runtime/json_guard.h"

enum {
    BYTES_BESIDE_SUMMARY = 512
};

/* A job that runs on this server has fresher progress than its last heartbeat. */
static void write_job(struct api_call *call, struct buffer *out, const struct job_record *job)
{
    struct job_progress progress;
    const bool has_progress =
        job->status == JOB_RUNNING && attempts_progress(call->api->attempts, job->id, &progress);
    view_job(out, job, has_progress ? &progress : job->progress, "");
}

void jobs_reply(struct api_call *call, int status, const struct job_record *job)
{
    struct buffer out = {.arena = call->arena};
    write_job(call, &out, job);
    reply_json_text(call, status, &out);
}

bool jobs_find(struct api_call *call, const char *id, struct job_record *job)
{
    struct error error;
    const bool ok = store_find_job(call->api->store, call->arena, id, job, &error);
    const enum store_status store_status = job->id ? STORE_OK : STORE_NO_JOB;
    return !reply_if_failed(call, ok, &store_status, &error);
}

static void show_when_ended(struct api_call *call)
{
    struct job_record job = call->job;
    call->job.id = NULL;
    if ((job.id || jobs_find(call, call->job_id, &job)) &&
        (job_has_ended(job.status) ||
         !query_wait_for_change(call, job.id, THREAD_LOOKUP, show_when_ended))) {
        jobs_reply(call, 200, &job);
    }
}

void jobs_show(struct api_call *call)
{
    call->job_id = call->arguments[0];
    if (query_wait(call)) {
        show_when_ended(call);
    }
}

/* The job ends in the store first, so a cancel that was answered survives a crash. */
static bool end_as_cancelled(struct api_call *call, struct error *error)
{
    struct api *api = call->api;
    struct job_record job;
    struct text text;
    if (!store_read_request(api->store, call->arena, call->job_id, &job, &text, error)) {
        return false;
    }
    if (!text.data) {
        return true;
    }
    const json_t *request = view_parse(call->arena, text);
    const struct error cause = {ERROR_CANCELLED, "the job was cancelled on request"};
    struct run_record record;
    enum store_status store_status;
    if (!request ||
        !run_record_of_problem(call->arena, JOB_CANCELLED, request, problem_of_error(&cause),
                               &record) ||
        json_guard_failures() != call->json_failures) {
        return FAIL_MEMORY(error);
    }
    if (!store_cancel(api->store, call->arena, job.id, call->identity->name, &record, &store_status,
                      error)) {
        return false;
    }
    if (!store_status) {
        attempts_cancel(api->attempts, job.id);
        statistics_note_end(workers_statistics(api->workers), &job, &record);
    }
    return true;
}

/* Cancelling twice is no error. */
void jobs_cancel(struct api_call *call)
{
    call->job_id = call->arguments[0];
    struct job_record job;
    struct error error;
    if (reply_if_failed(call, end_as_cancelled(call, &error), NULL, &error) ||
        !jobs_find(call, call->job_id, &job)) {
        return;
    }
    if (job.status == JOB_CANCELLED) {
        jobs_reply(call, 200, &job);
    } else {
        reply_store_status(call, STORE_ALREADY_ENDED);
    }
}

void jobs_write_items(struct api_call *call, struct buffer *out, const struct job_list *list)
{
    /* Growing the buffer step by step would copy and clear it a dozen times. */
    size_t expected = 0;
    for (size_t i = 0; i < list->count; i++) {
        expected += list->items[i].summary.size + BYTES_BESIDE_SUMMARY;
    }
    out->failed = !ARRAY_RESERVE(out->arena, out->data, out->capacity, expected);
    json_begin_object(out, NULL);
    json_begin_array(out, "items");
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].summary.data) {
            write_job(call, out, &list->items[i]);
        }
    }
    json_end_array(out);
}

void jobs_write_page(struct api_call *call, struct buffer *out, const struct job_list *list)
{
    jobs_write_items(call, out, list);
    json_add_value(out, "next_cursor", paging_cursor(list->has_more, list->next_cursor));
}

bool jobs_read_order(struct api_call *call, struct job_filter *filter)
{
    const char *name = job_order_names[ORDER_SUBMITTED];
    if (!query_choice(call, "order", job_order_names, &name)) {
        return false;
    }
    while (strcmp(job_order_names[filter->order], name) != 0) {
        filter->order++;
    }
    const bool wants_others = filter->ended_only || filter->statuses & ~(1U << JOB_QUEUED);
    return filter->order != ORDER_QUEUE || !wants_others ||
           REFUSE(call, PROBLEM_PARAMETER, "order=queue lists only queued jobs");
}
