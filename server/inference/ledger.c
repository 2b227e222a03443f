#include "server/inference/ledger.h"

#include <math.h>
#include <pthread.h>
#include <sys/param.h>

#include "core/base/number.h"
#include "core/base/timestamp.h"
#include "server/inference/matching.h"

enum {
    /* Failures in a row, each after its retries, that end a branch or all of them. One missing
     * sample has already made the branch's values null, so no verdict is lost. */
    LEAST_PATIENCE = 8
};

/* Evaluation wants scores down to 0.05 or less; servers cut off at 0.25 to 0.9. */
#define CUT_OFF_MARGIN 0.1

struct ledger {
    const struct infer_host *host;
    const struct context *context;
    const struct inference_request *request;
    size_t patience;
    pthread_mutex_t lock; /* guards all below */
    struct tally *tallies;
    struct records records;
    struct draft *log;
    size_t settled; /* images times branches */
    size_t calls;
    size_t failed_calls;
    size_t retried_calls;
    size_t unavailable_in_a_row;
    double lowest_score;
};

bool ledger_open(const struct infer_host *host, const struct context *context,
                 const struct inference_request *request, struct ledger **opened,
                 struct error *error)
{
    struct ledger *ledger = ARENA_NEW(context->arena, struct ledger, 1);
    struct tally *tallies = ARENA_NEW(context->arena, struct tally, request->branch_count);
    if (!ledger || !tallies) {
        return FAIL_MEMORY(error);
    }
    /* One hiccup fails every call in flight, so it takes a second round to be sure. */
    size_t two_rounds = 2 * request->inference->concurrency;
    *ledger = (struct ledger){
        .host = host,
        .context = context,
        .request = request,
        .patience = MAX(two_rounds, LEAST_PATIENCE),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .tallies = tallies,
        .lowest_score = INFINITY,
    };
    *opened = ledger;
    return records_open(context->arena, host, request, &ledger->records, error) &&
           draft_open(context->arena, host, &ledger->log, error);
}

static void settle(struct ledger *ledger, size_t count)
{
    const struct inference_request *request = ledger->request;
    ledger->settled += count;
    if (request->progress) {
        size_t total = request->units->unit_count * request->branch_count;
        request->progress(request->progress_user_data, (double)ledger->settled / (double)total);
    }
}

void ledger_lose_image(struct ledger *ledger, size_t unit, enum miss kind, const char *detail)
{
    pthread_mutex_lock(&ledger->lock);
    for (size_t branch = 0; branch < ledger->request->branch_count; branch++) {
        tally_miss(&ledger->tallies[branch], kind, unit, detail);
    }
    settle(ledger, ledger->request->branch_count);
    pthread_mutex_unlock(&ledger->lock);
}

bool ledger_has_given_up(struct ledger *ledger)
{
    pthread_mutex_lock(&ledger->lock);
    bool has_given_up = ledger->unavailable_in_a_row >= ledger->patience;
    pthread_mutex_unlock(&ledger->lock);
    return has_given_up;
}

bool ledger_admit(struct ledger *ledger, size_t unit, size_t branch)
{
    pthread_mutex_lock(&ledger->lock);
    bool admitted = ledger->unavailable_in_a_row < ledger->patience &&
                    ledger->tallies[branch].failures_in_a_row < ledger->patience;
    if (!admitted) {
        tally_miss(&ledger->tallies[branch], MISS_NOT_SENT, unit, "");
        settle(ledger, 1);
    }
    pthread_mutex_unlock(&ledger->lock);
    return admitted;
}

/* A row of a request log. `count` is the inferences in it, so throughput counts answers alone. */
static void write_call(struct buffer *line, const struct inference_request *request, size_t unit,
                       size_t branch, const struct exchange *exchange)
{
    const char *variant = request->branches[branch].name;
    buffer_printf(line,
                  "{\"timestamp\":\"%s\",\"latency\":%s,\"count\":%d,\"status\":%d,"
                  "\"attempts\":%d,\"variant\":",
                  timestamp_format(exchange->started).text,
                  number_exact(round(exchange->seconds * 1e6) / 1e3).text,
                  exchange->end == EXCHANGE_ANSWERED, exchange->status, exchange->attempts);
    json_write_text(line, text_of(variant ? variant : "clean"));
    buffer_puts(line, ",\"image\":");
    json_write_text(line, matching_name(request->units, unit));
    buffer_puts(line, "}\n");
}

static void count_call(struct ledger *ledger, struct tally *tally, size_t unit,
                       const struct exchange *exchange)
{
    ledger->calls++;
    ledger->unavailable_in_a_row =
        exchange->end == EXCHANGE_UNAVAILABLE ? ledger->unavailable_in_a_row + 1 : 0;
    if (exchange->end != EXCHANGE_ANSWERED) {
        ledger->failed_calls++;
        tally->failures_in_a_row++;
        tally_miss(tally, MISS_FAILED, unit, exchange->failure.message);
        return;
    }
    tally->failures_in_a_row = 0;
    ledger->retried_calls += exchange->attempts > 1;
    if (ledger->request->inference->detects) {
        tally_boxes(tally, &exchange->answer);
        ledger->lowest_score = fmin(ledger->lowest_score, exchange->answer.lowest_score);
    }
}

bool ledger_add_call(struct ledger *ledger, struct arena *scratch, size_t unit, size_t branch,
                     const struct exchange *exchange, struct error *error)
{
    struct buffer line = {.arena = scratch};
    write_call(&line, ledger->request, unit, branch, exchange);
    if (line.failed) {
        return FAIL_MEMORY(error);
    }
    pthread_mutex_lock(&ledger->lock);
    fputs(line.data, ledger->log->file);
    count_call(ledger, &ledger->tallies[branch], unit, exchange);
    settle(ledger, 1);
    pthread_mutex_unlock(&ledger->lock);
    return true;
}

bool ledger_add_records(struct ledger *ledger, size_t unit, const struct record *by_branch,
                        struct error *error)
{
    pthread_mutex_lock(&ledger->lock);
    bool added = records_add(&ledger->records, unit, by_branch, error);
    pthread_mutex_unlock(&ledger->lock);
    return added;
}

static void raise_warnings(const struct ledger *ledger)
{
    const struct inference *inference = ledger->request->inference;
    if (isfinite(ledger->lowest_score) &&
        ledger->lowest_score > fmax(inference->min_score, 0) + CUT_OFF_MARGIN) {
        context_warn(ledger->context, WARNING_SCORE_CUT_OFF,
                     "the lowest score that the model gave is %s, which suggests a cut-off on its "
                     "server. That lowers mAP: lower the server's threshold%s, or state it in "
                     "\"min_score\"",
                     number_brief(ledger->lowest_score).text,
                     inference->protocol == PROTOCOL_HUGGING_FACE
                         ? " (\"parameters\": {\"threshold\": 0.001})"
                         : "");
    }
    if (ledger->retried_calls > 0) {
        context_warn(ledger->context, WARNING_CALLS_RETRIED,
                     "%zu of %zu calls to the model were answered only after a retry",
                     ledger->retried_calls, ledger->calls);
    }
}

/* A dead server refuses quickly, which must not pass for low latency. */
static bool keep_log(struct ledger *ledger, struct inference_result *result, struct error *error)
{
    if (ledger->calls == 0) {
        result->log_doubt = "the model was never called, since no image could be read";
        return true;
    }
    if (ledger->failed_calls > 0) {
        result->log_doubt =
            arena_printf(ledger->context->arena,
                         "%zu of %zu calls failed, so their times do not describe the model",
                         ledger->failed_calls, ledger->calls);
        if (!result->log_doubt) {
            return FAIL_MEMORY(error);
        }
    }
    return draft_keep(ledger->host, ledger->context, ledger->log, &result->log_ref, error);
}

bool ledger_close(struct ledger *ledger, struct inference_result *result, struct error *error)
{
    const struct context *context = ledger->context;
    for (size_t branch = 0; branch < ledger->request->branch_count; branch++) {
        struct inference_predictions *predictions = &result->branches[branch];
        if (!records_keep_branch(&ledger->records, ledger->host, context, &predictions->ref,
                                 error)) {
            return false;
        }
        if (!tally_explain(context->arena, &ledger->tallies[branch], ledger->request->units,
                           &predictions->missing)) {
            return FAIL_MEMORY(error);
        }
    }
    raise_warnings(ledger);
    return keep_log(ledger, result, error);
}
