/* Computes average precision and recall. Precision rises only at a hit, so a curve is stored as the
 * number of false alarms before each hit. */
#include "core/metrics/object_detection/curves.h"

#include <float.h>
#include <sys/param.h>

#include "core/metrics/object_detection/ranking.h"

enum {
    SAMPLE_LIMIT = 101,
    COUNTER_COUNT = 12, /* the thresholds, rounded up to whole vectors */
    LOOK_AHEAD = 32,
    PARALLEL_DETECTIONS = 20000
};

struct curves_key {
    struct curve_rule rule;
    size_t interpolation; /* as wide as a pointer, since a key may have no padding */
};

struct curve_builder {
    const struct scope *scope;
    struct curves_key key;
    const struct detection_ranking *ranking;
    const struct curve_steps *class_steps; /* set in a resample only */
    struct class_curves *curves;
    uint32_t *alarms; /* for each thread, threshold and hit */
    size_t stride;    /* between thresholds */
};

/* The counts so far along one class's curve. */
struct curve_walk {
    size_t threshold_count;
    size_t stride;
    uint32_t *alarms_before;
    uint32_t hits[THRESHOLD_COUNT];
    uint32_t alarms[COUNTER_COUNT];
    /* Most detections are false alarms at every threshold, and are counted once for all of them. */
    struct match_flags wrong;
    uint32_t common_alarms; /* set at the end of a walk over the ranking */
};

static inline void take_step(struct curve_walk *walk, struct match_flags flags,
                             uint32_t common_alarms)
{
    static const uint32_t bits[COUNTER_COUNT] = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512};
    for (unsigned hits = flags.hits; hits; hits &= hits - 1) {
        size_t i = (size_t)__builtin_ctz(hits);
        walk->alarms_before[i * walk->stride + walk->hits[i]++] = common_alarms + walk->alarms[i];
    }
    for (size_t i = 0; i < COUNTER_COUNT; i++) {
        walk->alarms[i] += (flags.false_alarms & bits[i]) != 0;
    }
}

static inline bool flags_equal(struct match_flags flags, struct match_flags other)
{
    return memcmp(&flags, &other, sizeof flags) == 0;
}

/* Returns whether the cap left any detection out. */
static bool walk_ranking(struct curve_walk *walk, const struct curve_builder *builder,
                         size_t class_index)
{
    struct curve_rule rule = builder->key.rule;
    const struct match_flags *all_flags = rule.matching->all_flags[rule.size];
    const struct ranked_detection *items = builder->ranking->items;
    const struct match_flags wrong = walk->wrong;
    uint32_t common_alarms = 0;
    bool capped = false;
    size_t end = builder->ranking->starts[class_index + 1];
    for (size_t rank = builder->ranking->starts[class_index]; rank < end; rank++) {
        __builtin_prefetch(
            &all_flags[items[rank + LOOK_AHEAD < end ? rank + LOOK_AHEAD : rank].detection]);
        struct match_flags flags = all_flags[items[rank].detection];
        bool counts = items[rank].depth < rule.cap;
        bool is_wrong = flags_equal(flags, wrong);
        common_alarms += counts & is_wrong;
        capped |= !counts;
        if ((counts * !is_wrong * (flags.hits | flags.false_alarms)) != 0) {
            take_step(walk, flags, common_alarms);
        }
    }
    walk->common_alarms = common_alarms;
    return capped;
}

static void walk_steps(struct curve_walk *walk, struct curve_steps sequence,
                       const uint32_t *resample_counts)
{
    const struct match_flags wrong = walk->wrong;
    uint32_t common_alarms = 0;
    const struct curve_step *steps = sequence.steps;
    for (size_t at = 0; at < sequence.count; at++) {
        uint32_t weight = resample_counts[steps[at].image];
        if (flags_equal(steps[at].flags, wrong)) {
            common_alarms += weight;
            continue;
        }
        size_t first = at;
        while (steps[at].flags.hits & STEP_TIED) {
            at++;
        }
        while (weight-- > 0) {
            for (size_t i = first; i <= at; i++) {
                struct match_flags flags = steps[i].flags;
                flags.hits &= STEP_TIED - 1;
                if (flags_equal(flags, wrong)) {
                    common_alarms++;
                } else {
                    take_step(walk, flags, common_alarms);
                }
            }
        }
    }
}

/* How many hits reach each recall sample. The samples are i * 0.01 and not i / 100, as in the
 * references, so a recall of exactly 0.7 does not reach the 71st. */
static size_t place_samples(enum curve_interpolation interpolation, uint32_t objects,
                            uint32_t *needed)
{
    size_t count = interpolation == AT_101_POINTS ? 101 : interpolation == AT_11_POINTS ? 11 : 0;
    double step = interpolation == AT_101_POINTS ? 0.01 : 0.1;
    for (size_t i = 0; i < count; i++) {
        double recall = (double)i * step;
        uint32_t hits = (uint32_t)(recall * objects);
        hits += hits == 0 || (double)hits / objects < recall;
        needed[i] = hits;
    }
    return count;
}

static inline double precision_at(const uint32_t *alarms_before, uint32_t hits, double epsilon)
{
    return hits / ((double)alarms_before[hits - 1] + hits + epsilon);
}

static double sampled_precision(const uint32_t *alarms_before, uint32_t hits,
                                const uint32_t *needed, size_t sample_count, double epsilon)
{
    while (sample_count > 0 && needed[sample_count - 1] > hits) {
        sample_count--;
    }
    double best = 0, total = 0;
    while (sample_count-- > 0) {
        for (; hits >= needed[sample_count]; hits--) {
            double precision = precision_at(alarms_before, hits, epsilon);
            best = MAX(precision, best);
        }
        total += best;
    }
    return total;
}

static double summed_precision(const uint32_t *alarms_before, uint32_t hits)
{
    double best = 0, total = 0;
    for (; hits > 0; hits--) {
        double precision = precision_at(alarms_before, hits, 0);
        best = MAX(precision, best);
        total += best;
    }
    return total;
}

static bool build_class_curve(void *data, size_t index, size_t thread, struct error *error)
{
    (void)error;
    const struct curve_builder *builder = data;
    const struct detection_matches *matching = builder->key.rule.matching;
    struct class_curve *curve = &builder->curves->classes[index];
    struct curve_walk walk = {
        .threshold_count = matching->threshold_count,
        .stride = builder->stride,
        .alarms_before = builder->alarms + thread * matching->threshold_count * builder->stride,
        .wrong.false_alarms = (uint16_t)((1U << matching->threshold_count) - 1),
    };
    if (builder->class_steps) {
        walk_steps(&walk, builder->class_steps[curve->class_index],
                   builder->scope->resample_counts);
    } else {
        curve->capped = walk_ranking(&walk, builder, curve->class_index);
    }

    uint32_t needed[SAMPLE_LIMIT];
    bool has_hits = false;
    for (size_t i = 0; i < walk.threshold_count; i++) {
        has_hits |= walk.hits[i] > 0;
        curve->is_mixed |= walk.hits[i] > 0 && walk.alarms[i] + walk.common_alarms > 0;
    }
    size_t samples = has_hits ? place_samples((enum curve_interpolation)builder->key.interpolation,
                                              curve->objects, needed)
                              : 0;
    double epsilon = matching->convention == CONVENTION_COCO ? DBL_EPSILON : 0;
    for (size_t i = 0; i < walk.threshold_count; i++) {
        const uint32_t *alarms_before = walk.alarms_before + i * walk.stride;
        curve->measures[MEASURE_RECALL][i] = (double)walk.hits[i] / curve->objects;
        curve->measures[MEASURE_PRECISION][i] =
            samples ? sampled_precision(alarms_before, walk.hits[i], needed, samples, epsilon) /
                          (double)samples
                    : summed_precision(alarms_before, walk.hits[i]) / curve->objects;
    }
    return true;
}

static void count_objects(const struct scope *scope, struct curve_rule rule, uint32_t *counts)
{
    for (size_t i = 0; i < scope->selection.count; i++) {
        size_t image = selection_unit(scope->selection, i);
        struct box_list objects = boxes_of(scope)->objects[image];
        uint32_t weight = image_weight(scope, image);
        for (size_t k = 0; k < objects.count; k++) {
            const struct box *object = &objects.items[k];
            counts[object->label] += weight * matching_expects(rule.matching, rule.size, object);
        }
    }
}

static bool list_classes(struct curve_builder *builder, struct arena *scratch, struct error *error)
{
    struct class_curves *curves = builder->curves;
    uint32_t *counts = ARENA_NEW(scratch, uint32_t, curves->map->truth_count);
    if (!counts) {
        return FAIL_MEMORY(error);
    }
    count_objects(builder->scope, builder->key.rule, counts);
    size_t present = 0;
    for (size_t i = 0; i < curves->map->truth_count; i++) {
        present += counts[i] > 0;
    }
    curves->classes = ARENA_NEW(builder->scope->context->arena, struct class_curve, present);
    for (uint32_t i = 0; curves->classes && curves->count < present; i++) {
        if (counts[i] > 0) {
            curves->classes[curves->count++] =
                (struct class_curve){.class_index = i, .objects = counts[i]};
            builder->stride = counts[i] >= builder->stride ? counts[i] + 1 : builder->stride;
        }
    }
    return curves->classes || FAIL_MEMORY(error);
}

static bool build_curves(struct curve_builder *builder, struct context *scratch,
                         struct error *error)
{
    const struct scope *scope = builder->scope;
    struct curve_rule rule = builder->key.rule;
    struct class_curves *curves = builder->curves;
    if (!list_classes(builder, scratch->arena, error) ||
        !ranking_of(scope, curves->map, &builder->ranking, error) ||
        (scope->resample_counts && !curve_steps_of(scope, rule, &builder->class_steps, error))) {
        return false;
    }
    /* During a resample, the other threads are busy with other resamples. */
    if (scope->resample_counts ||
        builder->ranking->starts[curves->map->count] < PARALLEL_DETECTIONS) {
        scratch->executor = NULL;
    }
    size_t thread_size = rule.matching->threshold_count * builder->stride;
    builder->alarms =
        ARENA_NEW(scratch->arena, uint32_t, context_thread_count(scratch) * thread_size);
    return builder->alarms ? parallel_for(scratch, curves->count, build_class_curve, builder, error)
                           : FAIL_MEMORY(error);
}

static bool build(const struct scope *scope, const void *key, const void **shared,
                  struct error *error)
{
    struct curve_builder builder = {
        .scope = scope,
        .key = *(const struct curves_key *)key,
        .curves = ARENA_NEW(scope->context->arena, struct class_curves, 1),
    };
    struct context scratch;
    if (!builder.curves || !context_with_scratch(scope->context, &scratch, error)) {
        return FAIL_MEMORY(error);
    }
    builder.curves->map = builder.key.rule.matching->map;
    bool plotted = build_curves(&builder, &scratch, error);
    arena_destroy(scratch.arena);
    *shared = builder.curves;
    return plotted;
}

bool curves_of(const struct scope *scope, struct curve_rule rule,
               enum curve_interpolation interpolation, const struct class_curves **curves,
               struct error *error)
{
    struct curves_key key = {rule, interpolation};
    return scope_cached(scope, CACHE_RESAMPLE, build, &key, sizeof key, (const void **)curves,
                        error);
}

double curve_value(const struct class_curve *curve, struct curve_statistic summary)
{
    double total = 0;
    for (size_t i = 0; i < summary.threshold_count; i++) {
        total += curve->measures[summary.measure][summary.first_threshold + i];
    }
    return total / (double)summary.threshold_count;
}

double curves_mean(const struct class_curves *curves, struct curve_statistic summary)
{
    double total = 0;
    for (size_t i = 0; i < curves->count; i++) {
        total += curve_value(&curves->classes[i], summary);
    }
    return curves->count ? total / (double)curves->count : NAN;
}

static void warn_of_equal_scores(const struct scope *scope, const struct class_curves *curves,
                                 struct curve_statistic summary)
{
    for (size_t i = 0; boxes_of(scope)->has_one_score && i < curves->count; i++) {
        const struct class_curve *curve = &curves->classes[i];
        if (curve->capped || (curve->is_mixed && summary.measure == MEASURE_PRECISION)) {
            context_warn(scope->context, WARNING_EQUAL_SCORES,
                         "all %zu detections have the same score, so AP and AR depend on their "
                         "order in the file",
                         boxes_of(scope)->detection_count);
            return;
        }
    }
}

bool curves_report(const struct scope *scope, const struct class_curves *curves,
                   struct curve_statistic summary, const char *reason, struct metric_output *output,
                   struct error *error)
{
    double images = (double)scope->selection.count;
    output->score = curves->count ? score_of(curves_mean(curves, summary), images)
                                  : score_undefined(reason, images);
    warn_of_equal_scores(scope, curves, summary);
    if (!scope->wants_classes) {
        return true;
    }
    const struct class_map *map = curves->map;
    struct class_score *classes =
        ARENA_NEW(scope->context->arena, struct class_score, map->truth_count);
    if (!classes) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < map->truth_count; i++) {
        classes[i] = (struct class_score){map->names[i], score_undefined(reason, 0)};
    }
    for (size_t i = 0; i < curves->count; i++) {
        const struct class_curve *curve = &curves->classes[i];
        classes[curve->class_index].score = score_of(curve_value(curve, summary), curve->objects);
    }
    output->class_count = map->truth_count;
    detection_drop_parents(scope, classes, output);
    return true;
}
