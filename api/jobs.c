/* The routes that poll and cancel a job. */
#include "api/jobs.h"

#include "api/paging.h"
#include "api/routes.h"
#include "server/jobs/ending.h"
#include "server/runtime/json_guard.h"

/* With its progress, if it is running. */
static void write_job(struct api_call *call, struct buffer *out, const struct job_record *job)
{
    struct progress progress;
    const bool has_progress =
        job->status == JOB_RUNNING && attempts_progress(call->api->attempts, job->id, &progress);
    view_job(out, job, has_progress ? &progress : NULL, "");
}

void jobs_reply(struct api_call *call, int status, const struct job_record *job)
{
    struct buffer out = {.arena = call->arena};
    write_job(call, &out, job);
    reply_json_text(call, status, &out);
}

bool jobs_find(struct api_call *call, struct job_record *job)
{
    struct error error;
    const bool ok = store_find_job(call->api->store, call->arena, call->job_id, job, &error);
    const enum refusal refusal = job->id ? REFUSAL_NONE : REFUSAL_NO_JOB;
    return !reply_if_failed(call, ok, &refusal, &error);
}

static void show_when_ended(struct api_call *call)
{
    struct job_record job;
    if (jobs_find(call, &job) &&
        (job_has_ended(job.status) ||
         !query_wait_for_change(call, job.id, THREAD_HTTP, show_when_ended))) {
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
static bool end_as_cancelled(struct api_call *call, const struct job_record *job,
                             struct error *error)
{
    struct api *api = call->api;
    struct text text;
    if (!store_read_request(api->store, call->arena, job, &text, error)) {
        return false;
    }
    if (!text.data) {
        return true;
    }
    const json_t *request = view_parse(call->arena, text);
    const struct error cause = {ERROR_CANCELLED, "the job was cancelled on request"};
    struct ending ending;
    enum refusal refusal;
    if (!request ||
        !ending_of_problem(call->arena, JOB_CANCELLED, request, problem_of_error(&cause),
                           &ending) ||
        json_guard_failures() != call->json_failures) {
        return FAIL_MEMORY(error);
    }
    if (!store_finish(api->store, call->arena, job->id, &ending, NULL, &refusal, error)) {
        return false;
    }
    if (!refusal) {
        attempts_cancel(api->attempts, job->id);
        statistics_note_ending(workers_statistics(api->workers), job, &ending);
    }
    return true;
}

/* Cancelling twice is no error. */
void jobs_cancel(struct api_call *call)
{
    call->job_id = call->arguments[0];
    struct job_record job;
    struct error error;
    if (!jobs_find(call, &job) ||
        reply_if_failed(call, end_as_cancelled(call, &job, &error), NULL, &error) ||
        !jobs_find(call, &job)) {
        return;
    }
    if (job.status == JOB_CANCELLED) {
        jobs_reply(call, 200, &job);
    } else {
        reply_refusal(call, REFUSAL_ALREADY_ENDED);
    }
}

void jobs_write_items(struct api_call *call, struct buffer *out, const struct job_list *list)
{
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
    json_add_value(out, "next_cursor",
                   paging_cursor(list->has_more,
                                 list->has_more ? list->items[list->count - 1].created_at : 0));
}
