#include "server/workers/execution.h"

#include "server/jobs/ending.h"
#include "server/runtime/clock.h"
#include "server/runtime/json_guard.h"
#include "server/runtime/log.h"

struct execution {
    const struct workbench *bench;
    struct arena *arena;
    struct job_record record;
    int64_t interruptions;
    struct claim *next;
    struct attempt attempt;
    json_t *request; /* NULL if it could not be read */
};

static bool evaluate(const struct context *context, const struct job *job,
                     const struct job_host *host, void *output, struct error *error)
{
    return job_evaluate(context, job, host, output, error);
}

static bool end_as_failed(struct execution *execution, json_t *problem, struct ending *ending)
{
    return ending_of_problem(execution->arena, JOB_FAILED, execution->request, problem, ending);
}

static bool end_with_error(struct execution *execution, const struct error *error,
                           struct ending *ending)
{
    if (error->kind != ERROR_MEMORY) {
        return end_as_failed(execution, problem_of_error(error), ending);
    }
    struct error explained;
    error_set(&explained, ERROR_MEMORY, "%s (this server's --job-memory is %lld MiB)",
              error->message,
              (long long)(execution->attempt.host.resources->settings->job_memory >> 20));
    return end_as_failed(execution, problem_of_error(&explained), ending);
}

/* False if there is no ending: memory was short, or the job was stopped from outside. */
static bool work_out_ending(struct execution *execution, struct ending *ending)
{
    if (execution->interruptions >= INTERRUPTIONS_TO_FAIL) {
        return end_as_failed(
            execution,
            problem_create(500, "crashed", "The job keeps ending the server",
                           "the server died each time that it ran this job, also with no other job "
                           "running; it may need more memory than the machine has"),
            ending);
    }
    /* The request was valid when it came, but perhaps for another version of the program. */
    struct validation validation = {.arena = execution->arena};
    const struct job *job = job_parse(execution->request, &validation);
    if (!job) {
        return !validation.out_of_memory &&
               end_as_failed(execution, problem_of_validation(&validation), ending);
    }
    struct job_output output = {0};
    struct error error;
    const bool is_evaluated = attempt_run(&execution->attempt, job, evaluate, &output, &error);
    const enum stop_cause cause = attempt_stop_cause(&execution->attempt);
    bool ok = false;
    if (cause == STOP_TIMED_OUT) {
        ok = end_as_failed(execution, attempt_timeout_problem(job), ending);
    } else if (cause == STOP_NONE) {
        ok = is_evaluated ? ending_of_output(execution->arena, JOB_COMPLETED, &output, ending)
                          : end_with_error(execution, &error, ending);
    }
    if (is_evaluated) {
        json_decref(output.run);
        json_decref(output.samples);
    }
    return ok;
}

static bool store_ending(struct execution *execution, const struct ending *ending,
                         struct error *error)
{
    struct claim *next = atomic_load(execution->bench->is_draining) ? NULL : execution->next;
    enum refusal refusal;
    if (!store_finish(execution->bench->store, execution->arena, execution->record.id, ending, next,
                      &refusal, error)) {
        return false;
    }
    if (!refusal) {
        statistics_note_ending(execution->bench->statistics, &execution->record, ending);
    }
    return true;
}

static bool store_failure(struct execution *execution, const struct error *cause)
{
    struct ending ending;
    struct error ignored;
    return end_as_failed(execution, problem_of_error(cause), &ending) &&
           store_ending(execution, &ending, &ignored);
}

static bool is_abandoned(struct execution *execution)
{
    const enum stop_cause cause = attempt_stop_cause(&execution->attempt);
    return cause == STOP_CANCELLED || attempts_are_shut_down(execution->attempt.all);
}

/* Keeps trying, since a full disk or short memory may pass. After a while it also tries to store
 * the failure itself, which needs less of both. With no ending, that is all it tries. */
static void persist(struct execution *execution, const struct ending *ending, struct error *error)
{
    int64_t pause = 0;
    for (bool is_overdue = !ending;; is_overdue = clock_back_off(&pause) || !ending) {
        if (ending && store_ending(execution, ending, error)) {
            return;
        }
        if (is_abandoned(execution) || (is_overdue && store_failure(execution, error))) {
            return;
        }
        LOG(LOG_ERROR, "run_not_stored", LOG_TEXT("job", execution->record.id),
            LOG_TEXT("error", error->message));
    }
}

/* A cancel that came before the attempt began has already removed the request. */
static void execute(struct execution *execution)
{
    const size_t json_failures = json_guard_failures();
    struct error error;
    struct text request;
    if (!store_read_request(execution->bench->store, execution->arena, &execution->record, &request,
                            &error)) {
        persist(execution, NULL, &error);
        return;
    }
    if (!request.data) {
        return;
    }
    execution->request = view_parse(execution->arena, request);
    struct ending ending;
    const bool has_ending = execution->request && work_out_ending(execution, &ending) &&
                            json_guard_failures() == json_failures;
    (void)FAIL_MEMORY(&error);
    persist(execution, has_ending ? &ending : NULL, &error);
}

void execution_run(const struct workbench *bench, struct arena *arena, struct claim *claim)
{
    const struct claimed_job job = claim->job;
    claim->job = (struct claimed_job){0};
    struct execution execution = {.bench = bench,
                                  .arena = arena,
                                  .record = {.id = job.id,
                                             .status = JOB_RUNNING,
                                             .created_at = job.created_at,
                                             .started_at = job.started_at},
                                  .interruptions = job.interruptions,
                                  .next = claim};
    attempt_begin(&execution.attempt, bench->attempts, job.id);
    execute(&execution);
    attempt_end(&execution.attempt);
}
