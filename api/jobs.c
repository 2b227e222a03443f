/* Watching and cancelling jobs. */
#include "api/jobs.h"

#include "api/paging.h"
#include "api/routes.h"
#include "server/jobs/ending.h"
#include "server/runtime/json_guard.h"

/* With its progress, if it is running. */
static void write_job(struct exchange *exchange, struct buffer *out, const struct job_record *job)
{
    struct progress progress;
    const bool has_progress = job->status == JOB_RUNNING &&
                              attempts_progress(exchange->api->attempts, job->id, &progress);
    view_job(out, job, has_progress ? &progress : NULL, "");
}

void jobs_reply(struct exchange *exchange, int status, const struct job_record *job)
{
    struct buffer out = {.arena = exchange->arena};
    write_job(exchange, &out, job);
    reply_json_text(exchange, status, &out);
}

bool jobs_find(struct exchange *exchange, struct job_record *job)
{
    struct error error;
    const bool ok =
        store_find_job(exchange->api->store, exchange->arena, exchange->job_id, job, &error);
    const enum refusal refusal = job->id ? REFUSAL_NONE : REFUSAL_NO_JOB;
    return !reply_if_failed(exchange, ok, &refusal, &error);
}

static void show_when_ended(struct exchange *exchange)
{
    struct job_record job;
    if (jobs_find(exchange, &job) &&
        (job_has_ended(job.status) ||
         !query_await(exchange, job.id, THREAD_HTTP, show_when_ended))) {
        jobs_reply(exchange, 200, &job);
    }
}

void jobs_show(struct exchange *exchange)
{
    exchange->job_id = exchange->arguments[0];
    if (query_wait(exchange)) {
        show_when_ended(exchange);
    }
}

/* The job ends in the store first, so a cancel that was answered survives a crash. */
static bool end_as_cancelled(struct exchange *exchange, const struct job_record *job,
                             struct error *error)
{
    struct api *api = exchange->api;
    struct text text;
    if (!store_read_request(api->store, exchange->arena, job, &text, error)) {
        return false;
    }
    if (!text.data) {
        return true;
    }
    const json_t *request = view_parse(exchange->arena, text);
    const struct error cause = {ERROR_CANCELLED, "the job was cancelled on request"};
    struct ending ending;
    enum refusal refusal;
    if (!request ||
        !ending_of_problem(exchange->arena, JOB_CANCELLED, request, problem_of_error(&cause),
                           &ending) ||
        json_guard_failures() != exchange->json_failures) {
        return FAIL_MEMORY(error);
    }
    if (!store_finish(api->store, exchange->arena, job->id, &ending, NULL, &refusal, error)) {
        return false;
    }
    if (!refusal) {
        attempts_cancel(api->attempts, job->id);
        statistics_note_ending(workers_statistics(api->workers), job, &ending);
    }
    return true;
}

/* Cancelling twice is no error. */
void jobs_cancel(struct exchange *exchange)
{
    exchange->job_id = exchange->arguments[0];
    struct job_record job;
    struct error error;
    if (!jobs_find(exchange, &job) ||
        reply_if_failed(exchange, end_as_cancelled(exchange, &job, &error), NULL, &error) ||
        !jobs_find(exchange, &job)) {
        return;
    }
    if (job.status == JOB_CANCELLED) {
        jobs_reply(exchange, 200, &job);
    } else {
        reply_refusal(exchange, REFUSAL_ALREADY_ENDED);
    }
}

void jobs_write_items(struct exchange *exchange, struct buffer *out, const struct job_list *list)
{
    const char *separator = "";
    buffer_puts(out, "{\"items\":[");
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].summary.data) {
            buffer_puts(out, separator);
            write_job(exchange, out, &list->items[i]);
            separator = ",";
        }
    }
    buffer_puts(out, "]");
}

void jobs_write_page(struct exchange *exchange, struct buffer *out, const struct job_list *list)
{
    jobs_write_items(exchange, out, list);
    buffer_puts(out, ",\"next_cursor\":");
    view_value(out, paging_cursor(list->has_more,
                                  list->has_more ? list->items[list->count - 1].created_at : 0));
}
