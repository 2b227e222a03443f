#include "server/inference/call_log.h"

#include <math.h>
#include <pthread.h>
#include <sys/param.h>

#include "core/base/json_writer.h"
#include "core/base/number.h"
#include "core/base/timestamp.h"
#include "core/job/images/image_files.h"

enum {
    /* This many failed calls in a row stop a prediction set, or all of them. Stopping changes no
     * verdict, since one missing image has already made the set's values null. */
    MIN_FAILURE_LIMIT = 8
};

/* Evaluation wants scores down to 0.05 or less; servers cut off at 0.25 to 0.9. */
#define CUT_OFF_MARGIN 0.1

struct call_log {
    const struct infer_host *host;
    const struct context *context;
    const struct inference_request *request;
    size_t failure_limit;
    pthread_mutex_t lock; /* guards all below */
    struct missing_images *missing;
    struct prediction_spool spool;
    struct output_file *file;
    size_t finished; /* images times prediction sets */
    size_t calls;
    size_t failed_calls;
    size_t retried_calls;
    size_t unavailable_in_a_row;
    double lowest_score;
    bool has_raw_head;
};

bool call_log_open(const struct infer_host *host, const struct context *context,
                   const struct inference_request *request, struct call_log **opened,
                   struct error *error)
{
    struct call_log *log = ARENA_NEW(context->arena, struct call_log, 1);
    struct missing_images *missing =
        ARENA_NEW(context->arena, struct missing_images, request->set_count);
    if (!log || !missing) {
        return FAIL_MEMORY(error);
    }
    /* One brief outage fails every call in flight, so wait for a second round of failures. */
    size_t two_rounds = 2 * request->inference->concurrency;
    *log = (struct call_log){
        .host = host,
        .context = context,
        .request = request,
        .failure_limit = MAX(two_rounds, MIN_FAILURE_LIMIT),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .missing = missing,
        .lowest_score = INFINITY,
    };
    *opened = log;
    return prediction_spool_open(context->arena, host, request, &log->spool, error) &&
           output_file_open(context->arena, host, &log->file, error);
}

static void report_progress(struct call_log *log, size_t count)
{
    const struct inference_request *request = log->request;
    log->finished += count;
    if (request->progress) {
        size_t total = request->units->unit_count * request->set_count;
        request->progress(request->progress_user_data, (double)log->finished / (double)total);
    }
}

void call_log_add_missing_image(struct call_log *log, size_t unit, enum missing_cause kind,
                                const char *detail)
{
    pthread_mutex_lock(&log->lock);
    for (size_t set = 0; set < log->request->set_count; set++) {
        missing_images_add(&log->missing[set], kind, unit, detail);
    }
    report_progress(log, log->request->set_count);
    pthread_mutex_unlock(&log->lock);
}

bool call_log_model_is_down(struct call_log *log)
{
    pthread_mutex_lock(&log->lock);
    bool is_down = log->unavailable_in_a_row >= log->failure_limit;
    pthread_mutex_unlock(&log->lock);
    return is_down;
}

bool call_log_should_send(struct call_log *log, size_t unit, size_t set)
{
    pthread_mutex_lock(&log->lock);
    bool sends = log->unavailable_in_a_row < log->failure_limit &&
                 log->missing[set].failures_in_a_row < log->failure_limit;
    if (!sends) {
        missing_images_add(&log->missing[set], MISSING_NOT_SENT, unit, "");
        report_progress(log, 1);
    }
    pthread_mutex_unlock(&log->lock);
    return sends;
}

/* A row of a request log. `count` is the inferences in it, so throughput counts answers alone. */
static void write_call(struct buffer *line, const struct inference_request *request, size_t unit,
                       size_t set, const struct model_call *result)
{
    const char *variant = request->sets[set].name;
    const struct timestamp_text started = timestamp_format(result->started);
    json_begin_object(line, NULL);
    json_add_string(line, "timestamp", started.text);
    json_add_number(line, "latency", round(result->seconds * 1e6) / 1e3);
    json_add_integer(line, "count", result->end == MODEL_ANSWERED);
    json_add_integer(line, "status", result->status);
    json_add_integer(line, "attempts", result->attempts);
    json_add_string(line, "variant", variant ? variant : "clean");
    json_add_text(line, "image", unit_image_name(request->units, unit));
    json_end_object(line);
    buffer_puts(line, "\n");
}

static void count_call(struct call_log *log, struct missing_images *missing, size_t unit,
                       const struct model_call *result)
{
    log->calls++;
    log->unavailable_in_a_row =
        result->end == MODEL_UNAVAILABLE ? log->unavailable_in_a_row + 1 : 0;
    if (result->end != MODEL_ANSWERED) {
        log->failed_calls++;
        missing->failures_in_a_row++;
        missing_images_add(missing, MISSING_FAILED, unit, result->failure.message);
        return;
    }
    missing->failures_in_a_row = 0;
    log->retried_calls += result->attempts > 1;
    if (log->request->inference->detects) {
        missing_images_count_boxes(missing, &result->answer);
        log->has_raw_head |= result->answer.is_raw_head;
        log->lowest_score = fmin(log->lowest_score, result->answer.lowest_score);
    }
}

bool call_log_add_call(struct call_log *log, struct arena *scratch, size_t unit, size_t set,
                       const struct model_call *result, struct error *error)
{
    struct buffer line = {.arena = scratch};
    write_call(&line, log->request, unit, set, result);
    if (line.failed) {
        return FAIL_MEMORY(error);
    }
    pthread_mutex_lock(&log->lock);
    fputs(line.data, log->file->file);
    count_call(log, &log->missing[set], unit, result);
    report_progress(log, 1);
    pthread_mutex_unlock(&log->lock);
    return true;
}

bool call_log_add_lines(struct call_log *log, size_t unit, const struct prediction_line *by_set,
                        struct error *error)
{
    pthread_mutex_lock(&log->lock);
    bool added = prediction_spool_add(&log->spool, unit, by_set, error);
    pthread_mutex_unlock(&log->lock);
    return added;
}

static void raise_warnings(const struct call_log *log)
{
    const struct inference *inference = log->request->inference;
    if (isfinite(log->lowest_score) &&
        log->lowest_score > fmax(inference->min_score, 0) + CUT_OFF_MARGIN) {
        context_warn(log->context, WARNING_SCORE_CUT_OFF,
                     "the lowest score that the model gave is %s, which suggests a cut-off on its "
                     "server. That lowers mAP: lower the server's threshold%s, or state it in "
                     "\"min_score\"",
                     number_brief(log->lowest_score).text,
                     inference->protocol == PROTOCOL_HUGGING_FACE
                         ? " (\"parameters\": {\"threshold\": 0.001})"
                         : "");
    }
    if (log->retried_calls > 0) {
        context_warn(log->context, WARNING_CALLS_RETRIED,
                     "%zu of %zu calls to the model were answered only after a retry",
                     log->retried_calls, log->calls);
    }
}

/* A dead server refuses quickly, which must not pass for low latency. */
static bool keep_log(struct call_log *log, struct inference_result *result, struct error *error)
{
    if (log->calls == 0) {
        result->log_warning = "the model was never called, since no image could be read";
        return true;
    }
    if (log->failed_calls > 0) {
        result->log_warning =
            arena_printf(log->context->arena,
                         "%zu of %zu calls failed, so their times do not describe the model",
                         log->failed_calls, log->calls);
        if (!result->log_warning) {
            return FAIL_MEMORY(error);
        }
    }
    return output_file_keep(log->host, log->context, log->file, &result->log_ref, error);
}

/* A raw head is recognised only in the answers, and brings defaults that the protocol must state.
 */
static bool write_protocol(const struct call_log *log, struct inference_result *result,
                           struct error *error)
{
    const struct inference *inference = log->request->inference;
    json_t *protocol = json_deep_copy(inference->protocol_json);
    json_put(&protocol, "seed", json_integer(log->request->seed));
    if (log->has_raw_head) {
        struct box_filter filter = answer_box_filter(inference, true);
        json_put(&protocol, "decoded", json_string("yolo_head"));
        json_put(&protocol, "min_score", json_of_number(filter.min_score));
        json_put(&protocol, "duplicate_overlap", json_of_number(filter.duplicate_overlap));
        json_put(&protocol, "max_boxes", json_integer((json_int_t)filter.max_boxes));
    }
    result->protocol = json_owned_by(log->context->arena, protocol);
    return result->protocol || FAIL_MEMORY(error);
}

bool call_log_close(struct call_log *log, struct inference_result *result, struct error *error)
{
    const struct context *context = log->context;
    for (size_t set = 0; set < log->request->set_count; set++) {
        struct inference_predictions *predictions = &result->sets[set];
        if (!prediction_spool_keep_next_set(&log->spool, log->host, context, &predictions->ref,
                                            error)) {
            return false;
        }
        if (!missing_images_explain(context->arena, &log->missing[set], log->request->units,
                                    &predictions->missing)) {
            return FAIL_MEMORY(error);
        }
    }
    raise_warnings(log);
    return write_protocol(log, result, error) && keep_log(log, result, error);
}
