#include "server/workers/execution.h"

#include <malloc.h>

#include "server/jobs/run_record.h"
#include "server/runtime/clock.h"
#include "server/runtime/json_guard.h"
#include "server/runtime/log.h"

enum {
    LARGE_JSON_BYTES = 128 << 10
};

struct execution {
    const struct worker_context *worker;
    struct arena *arena;
    struct claim claim;
    struct claim *next;
    struct attempt attempt;
    struct job_record job;
    json_t *request; /* NULL if it could not be parsed */
    struct job_output output;
    size_t json_failures; /* the guard's count before the run's JSON was made */
    size_t json_bytes;    /* of the request's and the run's text */
    bool has_ended;       /* the job needs nothing more from this attempt */
};

/* If the job is evaluated again, the first try's failures to allocate JSON no longer matter. */
static bool evaluate(const struct context *context, const struct job *job,
                     const struct job_host *host, void *data, struct error *error)
{
    struct execution *execution = data;
    execution->json_failures = json_guard_failures();
    return job_evaluate(context, job, host, &execution->output, error);
}

static bool record_problem(struct execution *execution, json_t *problem, struct run_record *run)
{
    return run_record_of_problem(execution->arena, JOB_FAILED, execution->request, problem, run);
}

static bool record_error(struct execution *execution, const struct error *error,
                         struct run_record *run)
{
    if (error->kind != ERROR_MEMORY) {
        return record_problem(execution, problem_of_error(error), run);
    }
    struct error explained;
    error_set(&explained, ERROR_MEMORY, "%s (this server's --job-memory is %lld MiB)",
              error->message, (long long)(execution->worker->settings->job_memory >> 20));
    return record_problem(execution, problem_of_error(&explained), run);
}

/* A reply holds the stored text and a copy of it, which grows as it is written. */
static bool record_output(struct execution *execution, const struct job_output *output,
                          struct run_record *run)
{
    const int64_t limit = execution->worker->settings->request_memory / 3;
    if (!run_record_of_output(execution->arena, JOB_COMPLETED, output, run)) {
        return false;
    }
    if (run->run.size + run->samples.size <= (size_t)limit) {
        return true;
    }
    struct error error;
    error_set(&error, ERROR_LIMIT,
              "the run would be larger than %lld MiB, which is too large for this server to send "
              "(a third of its --request-memory); slice by coarser columns, or split the job",
              (long long)(limit >> 20));
    return record_error(execution, &error, run);
}

/* False if there is no run: memory was short, or the job was stopped from outside. */
static bool make_run(struct execution *execution, struct run_record *run)
{
    if (execution->claim.lost_leases >= LOST_LEASE_LIMIT) {
        return record_problem(
            execution,
            problem_create(500, "crashed", "The job keeps ending the server",
                           "the server died or fell silent each time that it ran this job; the job "
                           "may need more memory than the machine has"),
            run);
    }
    /* The request was valid when it came, but perhaps for another version of the program. */
    struct validation validation = {.arena = execution->arena};
    const struct job *job = job_parse(execution->request, &validation);
    if (!job) {
        return !validation.out_of_memory &&
               record_problem(execution, problem_of_validation(&validation), run);
    }
    if (json_guard_failures() != execution->json_failures) {
        return false;
    }
    struct error error;
    const bool is_evaluated = attempt_run(&execution->attempt, job, evaluate, execution, &error);
    const enum stop_cause cause = attempt_stop_cause(&execution->attempt);
    bool ok = false;
    if (cause == STOP_TIMED_OUT) {
        ok = record_problem(execution, attempt_timeout_problem(job), run);
    } else if (cause == STOP_NONE) {
        ok = is_evaluated ? record_output(execution, &execution->output, run)
                          : record_error(execution, &error, run);
    }
    if (is_evaluated) {
        json_decref(execution->output.run);
        json_decref(execution->output.samples);
    }
    return ok;
}

static bool finish(struct execution *execution, const struct run_record *run, struct error *error)
{
    const struct worker_context *worker = execution->worker;
    struct claim *next = atomic_load(worker->is_draining) ? NULL : execution->next;
    enum store_status status;
    execution->has_ended = store_finish(worker->store, &execution->job, execution->claim.lease, run,
                                        next, &status, error);
    if (execution->has_ended && !status) {
        statistics_note_end(worker->statistics, &execution->job, run);
    }
    return execution->has_ended;
}

static bool finish_as_failed(struct execution *execution, const struct error *cause)
{
    struct run_record run;
    struct error ignored;
    return record_problem(execution, problem_of_error(cause), &run) &&
           finish(execution, &run, &ignored);
}

static bool is_given_up(struct execution *execution)
{
    const enum stop_cause cause = attempt_stop_cause(&execution->attempt);
    return cause == STOP_CANCELLED || cause == STOP_NOT_QUICK ||
           attempts_are_shut_down(execution->worker->attempts);
}

static void log_failure(const struct execution *execution, const struct error *error)
{
    LOG(LOG_ERROR, "run_not_stored", LOG_TEXT("job", execution->claim.id),
        LOG_TEXT("error", error->message));
}

/* Keeps trying, since an outage, a full disk or short memory may pass. If the store takes other
 * writes but not this run, or if there is no run, it stores the failure instead. */
static void persist(struct execution *execution, const struct run_record *run, struct error *error)
{
    struct store *store = execution->worker->store;
    int64_t pause = 0;
    for (bool is_overdue = !run;; is_overdue = clock_back_off(&pause) || !run) {
        struct error ignored;
        const bool is_store_well = is_overdue && store_probe(store, &ignored);
        if ((run && finish(execution, run, error)) || is_given_up(execution) ||
            (is_store_well && finish_as_failed(execution, error))) {
            return;
        }
        log_failure(execution, error);
    }
}

/* False if the attempt was given up first. A job that was cancelled has no request. */
static bool read_request(struct execution *execution, struct text *request)
{
    struct error error;
    for (int64_t pause = 0; !is_given_up(execution); clock_back_off(&pause)) {
        if (store_read_request(execution->worker->store, execution->arena, execution->claim.id,
                               &execution->job, request, &error)) {
            return request->data != NULL;
        }
        log_failure(execution, &error);
    }
    return false;
}

static void execute(struct execution *execution, struct text request)
{
    execution->json_failures = json_guard_failures();
    struct json_meter meter;
    json_meter_start(&meter, execution->arena);
    execution->request = json_loadb(request.data, request.size, 0, NULL);
    json_meter_stop(&meter);
    attempt_count_request(&execution->attempt, request.size + meter.used);
    struct run_record run;
    const bool has_run = execution->request && make_run(execution, &run) &&
                         json_guard_failures() == execution->json_failures;
    struct error error;
    execution->json_bytes = request.size + (has_run ? run.run.size : 0);
    (void)FAIL_MEMORY(&error);
    persist(execution, has_run ? &run : NULL, &error);
}

/* If this fails, the lease lapses, with the same result. */
static void put_back(const struct execution *execution, enum stop_cause cause)
{
    struct error error;
    if (!store_release(execution->worker->store, execution->claim.lease, cause == STOP_NOT_QUICK,
                       &error)) {
        LOG(LOG_ERROR, "requeue_failed", LOG_TEXT("error", error.message));
    } else if (cause == STOP_SHUTDOWN) {
        LOG(LOG_INFO, "job_requeued", LOG_TEXT("job", execution->claim.id));
    }
}

enum stop_cause execution_run(const struct worker_context *worker, struct arena *arena,
                              struct claim *claim)
{
    struct execution execution = {.worker = worker, .arena = arena, .claim = *claim, .next = claim};
    claim->lease = (struct lease){0};
    attempt_begin(&execution.attempt, worker->attempts,
                  (struct attempt_terms){.job_id = execution.claim.id,
                                         .lease = execution.claim.lease,
                                         .must_be_quick = claim->quick_only});
    struct text request = {0};
    const bool has_request = read_request(&execution, &request);
    const bool takes_turn = execution.claim.quick_only && request.size > LARGE_JSON_BYTES;
    if (takes_turn) {
        pthread_mutex_lock(worker->large_request);
    }
    if (has_request) {
        execute(&execution, request);
    }
    const enum stop_cause cause = attempt_stop_cause(&execution.attempt);
    if (!execution.has_ended && cause != STOP_CANCELLED) {
        put_back(&execution, cause);
    }
    json_decref(execution.request);
    /* The heap gives back what large JSON took, before the budget lends that to another job. */
    if (execution.json_bytes > LARGE_JSON_BYTES) {
        malloc_trim(0);
    }
    if (takes_turn) {
        pthread_mutex_unlock(worker->large_request);
    }
    attempt_end(&execution.attempt);
    return cause;
}
