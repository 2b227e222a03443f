/* Precision rises only at a hit, so a curve is known from the number of false alarms before each.
 */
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
    struct trail_rule rule;
    size_t interpolation; /* as wide as a pointer, since a key may have no padding */
};

struct plotter {
    const struct scope *scope;
    struct curves_key key;
    const struct ranking *ranking;
    const struct trail *trails; /* in a draw */
    struct curves *curves;
    uint32_t *alarms; /* for each thread, threshold and hit */
    size_t stride;    /* between thresholds */
};

/* The counts so far along one trail. */
struct walk {
    size_t threshold_count;
    size_t stride;
    uint32_t *alarms_before;
    uint32_t hits[THRESHOLD_COUNT];
    uint32_t alarms[COUNTER_COUNT];
    /* Most detections are false alarms at every threshold, and are counted once for all of them. */
    struct credit wrong;
};

static inline void take_step(struct walk *walk, struct credit credit, uint32_t common_alarms)
{
    static const uint32_t bits[COUNTER_COUNT] = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512};
    for (unsigned hits = credit.hits; hits; hits &= hits - 1) {
        size_t i = (size_t)__builtin_ctz(hits);
        walk->alarms_before[i * walk->stride + walk->hits[i]++] = common_alarms + walk->alarms[i];
    }
    for (size_t i = 0; i < COUNTER_COUNT; i++) {
        walk->alarms[i] += (credit.false_alarms & bits[i]) != 0;
    }
}

static inline bool credit_is(struct credit credit, struct credit other)
{
    return memcmp(&credit, &other, sizeof credit) == 0;
}

/* Returns whether the cap left any detection out. */
static bool walk_ranking(struct walk *walk, const struct plotter *plotter, size_t class_index)
{
    struct trail_rule rule = plotter->key.rule;
    const struct credit *credits = rule.matching->credits[rule.size];
    const struct ranked *items = plotter->ranking->items;
    const struct credit wrong = walk->wrong;
    uint32_t common_alarms = 0;
    bool capped = false;
    size_t end = plotter->ranking->starts[class_index + 1];
    for (size_t rank = plotter->ranking->starts[class_index]; rank < end; rank++) {
        __builtin_prefetch(
            &credits[items[rank + LOOK_AHEAD < end ? rank + LOOK_AHEAD : rank].detection]);
        struct credit credit = credits[items[rank].detection];
        bool counts = items[rank].depth < rule.cap;
        bool is_wrong = credit_is(credit, wrong);
        common_alarms += counts & is_wrong;
        capped |= !counts;
        if ((counts * !is_wrong * (credit.hits | credit.false_alarms)) != 0) {
            take_step(walk, credit, common_alarms);
        }
    }
    return capped;
}

static void walk_trail(struct walk *walk, struct trail trail, const uint32_t *resample_counts)
{
    const struct credit wrong = walk->wrong;
    uint32_t common_alarms = 0;
    const struct trail_step *steps = trail.steps;
    for (size_t at = 0; at < trail.count; at++) {
        uint32_t weight = resample_counts[steps[at].image];
        if (credit_is(steps[at].credit, wrong)) {
            common_alarms += weight;
            continue;
        }
        size_t first = at;
        while (steps[at].credit.hits & STEP_TIED) {
            at++;
        }
        while (weight-- > 0) {
            for (size_t i = first; i <= at; i++) {
                struct credit credit = steps[i].credit;
                credit.hits &= STEP_TIED - 1;
                if (credit_is(credit, wrong)) {
                    common_alarms++;
                } else {
                    take_step(walk, credit, common_alarms);
                }
            }
        }
    }
}

/* How many hits reach each recall sample. The samples are i * 0.01 and not i / 100, as in the
 * references, so a recall of exactly 0.7 does not reach the 71st. */
static size_t place_samples(enum interpolation interpolation, uint32_t objects, uint32_t *needed)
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

static bool plot_class(void *data, size_t index, size_t thread, struct error *error)
{
    (void)error;
    const struct plotter *plotter = data;
    const struct matching *matching = plotter->key.rule.matching;
    struct class_curve *curve = &plotter->curves->classes[index];
    struct walk walk = {
        .threshold_count = matching->threshold_count,
        .stride = plotter->stride,
        .alarms_before = plotter->alarms + thread * matching->threshold_count * plotter->stride,
        .wrong.false_alarms = (uint16_t)((1U << matching->threshold_count) - 1),
    };
    if (plotter->trails) {
        walk_trail(&walk, plotter->trails[curve->class_index], plotter->scope->resample_counts);
    } else {
        curve->capped = walk_ranking(&walk, plotter, curve->class_index);
    }

    uint32_t needed[SAMPLE_LIMIT];
    bool has_hits = false;
    for (size_t i = 0; i < walk.threshold_count; i++) {
        has_hits |= walk.hits[i] > 0;
    }
    size_t samples = has_hits ? place_samples((enum interpolation)plotter->key.interpolation,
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

static void count_objects(const struct scope *scope, struct trail_rule rule, uint32_t *counts)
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

static bool list_classes(struct plotter *plotter, struct arena *scratch, struct error *error)
{
    struct curves *curves = plotter->curves;
    uint32_t *counts = ARENA_NEW(scratch, uint32_t, curves->map->truth_count);
    if (!counts) {
        return FAIL_MEMORY(error);
    }
    count_objects(plotter->scope, plotter->key.rule, counts);
    size_t present = 0;
    for (size_t i = 0; i < curves->map->truth_count; i++) {
        present += counts[i] > 0;
    }
    curves->classes = ARENA_NEW(plotter->scope->context->arena, struct class_curve, present);
    for (uint32_t i = 0; curves->classes && curves->count < present; i++) {
        if (counts[i] > 0) {
            curves->classes[curves->count++] =
                (struct class_curve){.class_index = i, .objects = counts[i]};
            plotter->stride = counts[i] >= plotter->stride ? counts[i] + 1 : plotter->stride;
        }
    }
    return curves->classes || FAIL_MEMORY(error);
}

static bool plot(struct plotter *plotter, struct context *scratch, struct error *error)
{
    const struct scope *scope = plotter->scope;
    struct trail_rule rule = plotter->key.rule;
    struct curves *curves = plotter->curves;
    if (!list_classes(plotter, scratch->arena, error) ||
        !ranking_of(scope, curves->map, &plotter->ranking, error) ||
        (scope->resample_counts && !trails_of(scope, rule, &plotter->trails, error))) {
        return false;
    }
    /* During a draw, the other threads are busy with other draws. */
    if (scope->resample_counts ||
        plotter->ranking->starts[curves->map->count] < PARALLEL_DETECTIONS) {
        scratch->executor = NULL;
    }
    size_t thread_size = rule.matching->threshold_count * plotter->stride;
    plotter->alarms =
        ARENA_NEW(scratch->arena, uint32_t, context_thread_count(scratch) * thread_size);
    return plotter->alarms ? parallel_for(scratch, curves->count, plot_class, plotter, error)
                           : FAIL_MEMORY(error);
}

static bool build(const struct scope *scope, const void *key, const void **shared,
                  struct error *error)
{
    struct plotter plotter = {
        .scope = scope,
        .key = *(const struct curves_key *)key,
        .curves = ARENA_NEW(scope->context->arena, struct curves, 1),
    };
    struct context scratch;
    if (!plotter.curves || !context_with_scratch(scope->context, &scratch, error)) {
        return FAIL_MEMORY(error);
    }
    plotter.curves->map = plotter.key.rule.matching->map;
    bool plotted = plot(&plotter, &scratch, error);
    arena_destroy(scratch.arena);
    *shared = plotter.curves;
    return plotted;
}

bool curves_of(const struct scope *scope, struct trail_rule rule, enum interpolation interpolation,
               const struct curves **curves, struct error *error)
{
    struct curves_key key = {rule, interpolation};
    return scope_cached(scope, CACHE_RESAMPLE, build, &key, sizeof key, (const void **)curves,
                        error);
}

double curve_read(const struct class_curve *curve, struct curve_reading reading)
{
    double total = 0;
    for (size_t i = 0; i < reading.threshold_count; i++) {
        total += curve->measures[reading.measure][reading.first_threshold + i];
    }
    return total / (double)reading.threshold_count;
}

double curves_mean(const struct curves *curves, struct curve_reading reading)
{
    double total = 0;
    for (size_t i = 0; i < curves->count; i++) {
        total += curve_read(&curves->classes[i], reading);
    }
    return curves->count ? total / (double)curves->count : NAN;
}

bool curves_report(const struct scope *scope, const struct curves *curves,
                   struct curve_reading reading, const char *reason, struct metric_output *output,
                   struct error *error)
{
    double images = (double)scope->selection.count;
    output->score = curves->count ? score_of(curves_mean(curves, reading), images)
                                  : score_undefined(reason, images);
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
        classes[curve->class_index].score = score_of(curve_read(curve, reading), curve->objects);
    }
    output->classes = classes;
    output->class_count = map->truth_count;
    return true;
}
