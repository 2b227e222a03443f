#include "core/metrics/tracking/family.h"

#include "core/base/sort.h"
#include "core/metrics/tracking/gaps.h"

const struct family tracking_family = {
    .name = "tracking",
    .display_name = "Multi-object tracking",
    .keywords = STRINGS("MOT", "multi-object tracking", "MOTChallenge", "CLEAR"),
    .data = DATA_TRACKS,
    .reference = "TrackEval (Luiten and Hoffhues), on MOTChallenge 2D boxes",
    .schema = "mot_challenge_v1",
    .task_type = "tracking",
    .required_columns = STRINGS("frame", "id", "left", "top", "width", "height"),
    .no_sample = "tracking is scored on whole sequences",
    .no_interval = "the frames of a sequence are not independent, so no interval would be honest"};

static const char *const benchmark_names[] = {
    [BENCHMARK_MOT15] = "MOT15", [BENCHMARK_MOT16] = "MOT16", [BENCHMARK_MOT17] = "MOT17",
    [BENCHMARK_MOT20] = "MOT20", [BENCHMARK_AUTO] = "auto",   NULL};

static const struct option iou_threshold = {
    .name = "iou_threshold",
    .type = OPTION_NUMBER,
    .help = "The least IoU of a match, for the CLEAR and identity metrics. HOTA and its parts "
            "average over thresholds of their own.",
    .fallback = "0.5",
    .max = 1,
    .above_min = true};

static const struct option benchmark = {
    .name = "benchmark",
    .type = OPTION_CHOICE,
    .help = "Whose rules to clean the data by. MOT15 has no classes; the others score pedestrians "
            "and excuse predictions on distractors. auto chooses by each sequence's columns and "
            "name.",
    .fallback = "\"auto\"",
    .choices = benchmark_names};

static const struct option frame_offset = {
    .name = "frame_offset",
    .type = OPTION_INTEGER,
    .help = "Added to the predictions' frames: 1 for a tracker that counts from 0 when the truth "
            "counts from 1.",
    .fallback = "0",
    .min = -0x1p53,
    .max = 0x1p53};

const struct option *const tracking_options[] = {&iou_threshold, &benchmark, &frame_offset, NULL};

/* These are cache keys, which are compared as bytes, so they have no padding. */
struct tracking_rules {
    int64_t frame_offset;
    int64_t benchmark;
};

struct counting_key {
    struct tracking_rules rules;
    double iou_threshold;
    const struct tracking_method *method;
};

static struct tracking_rules rules_of(const struct config *config)
{
    return (struct tracking_rules){(int64_t)config_number(config, &frame_offset),
                                   config_choice(config, &benchmark)};
}

static enum benchmark benchmark_of(const struct tracks *tracks, size_t sequence,
                                   struct tracking_rules rules)
{
    if (rules.benchmark != BENCHMARK_AUTO) {
        return (enum benchmark)rules.benchmark;
    }
    if (!tracks->truth->sequences[sequence].has_classes) {
        return BENCHMARK_MOT15;
    }
    return text_starts_with(tracks->truth->names[sequence], "MOT20") ? BENCHMARK_MOT20
                                                                     : BENCHMARK_MOT17;
}

static bool check_first_frames(const struct scope *scope, const struct config *config,
                               struct error *error)
{
    if (config_get(config, &frame_offset)->given) {
        return true;
    }
    const struct tracks *tracks = scope->dataset->content;
    for (size_t i = 0; i < scope->selection.count; i++) {
        size_t sequence = selection_unit(scope->selection, i);
        const struct track_boxes *truth = &tracks->truth->sequences[sequence];
        const struct track_boxes *predictions = &tracks->predictions.sequences[sequence];
        if (predictions->count > 0 && predictions->frames[0] == 0 && truth->count > 0 &&
            truth->frames[0] != 0) {
            return FAIL(error,
                        "%.*s: the predictions have a frame 0 and the truth has none; set the "
                        "metric's frame_offset to 1 if the tracker counts frames from 0, or to 0 "
                        "if the frames do line up",
                        TEXT_ARGS(tracks->truth->names[sequence]));
        }
    }
    return true;
}

struct overlap_loop {
    const struct scope *scope;
    struct tracking_rules rules;
    struct sequence_overlaps *sequences;
};

static bool overlap_sequence(void *data, size_t index, size_t thread, struct error *error)
{
    (void)thread;
    const struct overlap_loop *loop = data;
    const struct tracks *tracks = loop->scope->dataset->content;
    return overlaps_find(loop->scope->context, &tracks->truth->sequences[index],
                         &tracks->predictions.sequences[index],
                         benchmark_of(tracks, index, loop->rules), loop->rules.frame_offset,
                         &loop->sequences[index], error) ||
           FAIL_WITHIN(error, "%.*s", TEXT_ARGS(tracks->truth->names[index]));
}

static bool build_overlaps(const struct scope *scope, const void *key, const void **cached,
                           struct error *error)
{
    const struct dataset *dataset = scope->dataset;
    struct overlap_loop loop = {
        scope, *(const struct tracking_rules *)key,
        ARENA_NEW(scope->context->arena, struct sequence_overlaps, dataset->unit_count)};
    if (!loop.sequences) {
        return FAIL_MEMORY(error);
    }
    if (!parallel_for(scope->context, dataset->unit_count, overlap_sequence, &loop, error)) {
        return false;
    }
    for (size_t i = 0; i < dataset->unit_count; i++) {
        if (loop.sequences[i].dropped_for_class > 0 && loop.rules.benchmark == BENCHMARK_AUTO) {
            context_warn(scope->context, WARNING_TRUTH_NOT_SCORED,
                         "%.*s: %zu true boxes are flagged to be scored but were dropped, as their "
                         "class is not 1 (pedestrian); set the metric's benchmark to MOT15 to "
                         "score every class, or to MOT17 to score pedestrians only",
                         TEXT_ARGS(dataset->ids[i]), loop.sequences[i].dropped_for_class);
        }
    }
    *cached = loop.sequences;
    return true;
}

static bool cached_overlaps(const struct scope *scope, struct tracking_rules rules,
                            const struct sequence_overlaps **sequences, struct error *error)
{
    const void *cached = NULL;
    bool built =
        scope_cached(scope, CACHE_DATASET, build_overlaps, &rules, sizeof rules, &cached, error);
    *sequences = cached;
    return built;
}

struct counting_loop {
    const struct context *context;
    const struct counting_key *key;
    const struct sequence_overlaps *sequences;
    uint32_t *order;
    double *sequence_totals;
};

static bool count_sequence_task(void *data, size_t index, size_t thread, struct error *error)
{
    (void)thread;
    const struct counting_loop *loop = data;
    const struct tracking_method *method = loop->key->method;
    const struct sequence_overlaps *sequence = &loop->sequences[loop->order[index]];
    double *totals = loop->sequence_totals + loop->order[index] * method->totals_size;
    totals[TOTALS_TRUE_BOXES] = (double)sequence->truth.count;
    totals[TOTALS_PREDICTED_BOXES] = (double)sequence->predictions.count;
    struct context scratch;
    if (!context_with_scratch(loop->context, &scratch, error)) {
        return false;
    }
    bool counted = method->count(&scratch, sequence, loop->key->iou_threshold, totals, error);
    arena_destroy(scratch.arena);
    return counted;
}

/* A sequence is mostly counted on one thread. If a long one started last, the other threads would
 * be idle. */
static bool order_largest_first(struct counting_loop *loop, size_t count, struct error *error)
{
    uint64_t *keys = ARENA_NEW(loop->context->arena, uint64_t, count);
    loop->order = ARENA_NEW(loop->context->arena, uint32_t, count);
    if (!keys || !loop->order) {
        return FAIL_MEMORY(error);
    }
    for (uint32_t i = 0; i < count; i++) {
        keys[i] = ~(uint64_t)loop->sequences[i].truth.count;
        loop->order[i] = i;
    }
    return sort_by_keys(loop->context, keys, loop->order, count, error);
}

static bool build_totals(const struct scope *scope, const void *key, const void **cached,
                         struct error *error)
{
    struct counting_loop loop = {.context = scope->context, .key = key};
    size_t count = scope->dataset->unit_count;
    loop.sequence_totals =
        arena_alloc(scope->context->arena, count, loop.key->method->totals_size * sizeof(double));
    if (!loop.sequence_totals) {
        return FAIL_MEMORY(error);
    }
    *cached = loop.sequence_totals;
    return cached_overlaps(scope, loop.key->rules, &loop.sequences, error) &&
           order_largest_first(&loop, count, error) &&
           parallel_for(scope->context, count, count_sequence_task, &loop, error);
}

/* The totals of each sequence of the dataset, one after another. */
static bool cached_totals(const struct tracking_method *method, const struct scope *scope,
                          const struct config *config, const double **sequence_totals,
                          struct error *error)
{
    struct counting_key key = {rules_of(config),
                               method->uses_threshold ? config_number(config, &iou_threshold) : 0,
                               method};
    const void *cached = NULL;
    bool built = scope_cached(scope, CACHE_DATASET, build_totals, &key, sizeof key, &cached, error);
    *sequence_totals = cached;
    return built;
}

bool tracking_sum_totals(const struct tracking_method *method, const struct scope *scope,
                         const struct config *config, double total[TOTALS_SIZE_LIMIT],
                         struct error *error)
{
    const double *sequence_totals;
    if (!check_first_frames(scope, config, error) ||
        !cached_totals(method, scope, config, &sequence_totals, error)) {
        return false;
    }
    memset(total, 0, TOTALS_SIZE_LIMIT * sizeof *total);
    for (size_t i = 0; i < scope->selection.count; i++) {
        const double *totals =
            sequence_totals + selection_unit(scope->selection, i) * method->totals_size;
        for (size_t number = 0; number < method->totals_size; number++) {
            total[number] += totals[number];
        }
    }
    return true;
}

/* Such as "MOT17", or "MOT15, MOT17" where sequences differ. */
static bool state_benchmarks(const struct scope *scope, const struct config *config,
                             json_t *protocol, struct error *error)
{
    bool is_used[BENCHMARK_AUTO] = {false};
    for (size_t i = 0; i < scope->dataset->unit_count; i++) {
        is_used[benchmark_of(scope->dataset->content, i, rules_of(config))] = true;
    }
    struct buffer names = {.arena = scope->context->arena};
    for (size_t i = 0; i < COUNT_OF(is_used); i++) {
        if (is_used[i]) {
            buffer_printf(&names, "%s%s", names.size ? ", " : "", benchmark_names[i]);
        }
    }
    return (!names.failed &&
            json_object_set_new(protocol, "benchmark_applied", json_string(names.data)) == 0) ||
           FAIL_MEMORY(error);
}

const char *tracking_refuse_iou_threshold(const struct config *config)
{
    return config_number(config, &iou_threshold) != 0.5
               ? "iou_threshold cannot be set for HOTA and its parts, which average over 19 "
                 "thresholds of their own"
               : NULL;
}

bool tracking_compute(const struct tracking_method *method, const struct metric *metric,
                      const struct scope *scope, const struct config *config,
                      struct metric_output *output, struct error *error)
{
    double total[TOTALS_SIZE_LIMIT];
    if (!tracking_sum_totals(method, scope, config, total, error)) {
        return false;
    }
    output->score = method->score(metric->which, total);
    tracks_warn_of_missing_truth(scope, rules_of(config).frame_offset);
    if (!output->score.reason && total[TOTALS_TRUE_BOXES] == 0) {
        context_warn(scope->context, WARNING_EMPTY_TRUTH,
                     TRACKING_NO_TRUTH "; boxes with a flag of 0 are not scored, nor are classes "
                                       "other than 1 unless benchmark is MOT15");
    } else if (!output->score.reason && method->ignoring_misses & 1U << metric->which) {
        tracks_warn_of_missing_predictions(scope, rules_of(config).frame_offset);
        bool looks_good = (output->score.value == 0) == (metric->direction == LOWER_IS_BETTER);
        if (looks_good && total[TOTALS_OWN + method->matches_at] == 0) {
            context_warn(scope->context, WARNING_TRACKS_MATCH_NOTHING,
                         "no predicted box matches a true box, so %s says nothing of the tracker",
                         metric->name);
        }
    }
    return !output->protocol || state_benchmarks(scope, config, output->protocol, error);
}

bool tracking_losses(const struct tracking_method *method, int which, const struct scope *scope,
                     const struct config *config, double *losses, struct error *error)
{
    const double *sequence_totals;
    if (!cached_totals(method, scope, config, &sequence_totals, error)) {
        return false;
    }
    for (size_t i = 0; i < scope->dataset->unit_count; i++) {
        const double *totals = sequence_totals + i * method->totals_size;
        struct score score = method->score(which, totals);
        /* With no truth, any prediction is wholly wrong. */
        losses[i] = score.reason ? totals[TOTALS_PREDICTED_BOXES] > 0 : 1 - score.value;
    }
    return true;
}

bool tracking_describe(const struct tracking_method *method, const struct metric_set *set,
                       const struct scope *scope, const struct config *config, size_t unit,
                       json_t **facts, struct error *error)
{
    const double *sequence_totals;
    if (!cached_totals(method, scope, config, &sequence_totals, error)) {
        return false;
    }
    const double *totals = sequence_totals + unit * method->totals_size;
    *facts = json_pack("{so so}", "true_boxes", json_of_count(totals[TOTALS_TRUE_BOXES]),
                       "predicted_boxes", json_of_count(totals[TOTALS_PREDICTED_BOXES]));
    for (size_t i = 0; *facts && i < set->count; i++) {
        double value = method->score(set->metrics[i].which, totals).value;
        if (json_object_set_new(*facts, set->metrics[i].name, json_of_count(value)) != 0) {
            json_decref(*facts);
            *facts = NULL;
        }
    }
    return *facts || FAIL_MEMORY(error);
}
