#include "core/job/measure/bootstrap.h"

#include <sys/param.h>

#include "core/base/hash.h"
#include "core/base/random.h"
#include "core/base/sort.h"

/* Whether units with equal keys are one independent unit, and not merely alike. */
static bool keys_identify(const struct dataset *dataset)
{
    return dataset->clusters.groups || (dataset->ids && !dataset->ids_are_positions);
}

bool bootstrap_make_keys(const struct context *context, struct loaded_dataset *dataset,
                         struct error *error)
{
    const struct dataset *base = dataset->base;
    const struct grouping *clusters = &base->clusters;
    uint64_t *keys = ARENA_NEW(context->arena, uint64_t, base->unit_count);
    if (!keys) {
        return FAIL_MEMORY(error);
    }
    if (keys_identify(base)) {
        for (size_t unit = 0; unit < base->unit_count; unit++) {
            keys[unit] = hash_text(
                clusters->groups ? clusters->names[clusters->groups[unit]] : base->ids[unit], 0);
        }
    } else if (loader_of(dataset->kind)->hash_units) {
        loader_of(dataset->kind)->hash_units(base, keys);
    }
    dataset->unit_keys = keys;
    return true;
}

static bool rank_units(struct population *population, struct error *error)
{
    const struct context *context = population->scope->context;
    struct selection selection = population->scope->selection;
    uint64_t *keys = ARENA_NEW(context->arena, uint64_t, selection.count);
    uint32_t *positions = ARENA_NEW(context->arena, uint32_t, selection.count);
    population->ranks = ARENA_NEW(context->arena, uint32_t, selection.count);
    if (!keys || !positions || !population->ranks) {
        return FAIL_MEMORY(error);
    }
    for (uint32_t i = 0; i < selection.count; i++) {
        keys[i] = population->dataset->unit_keys[selection_unit(selection, i)];
        positions[i] = i;
    }
    if (!sort_by_keys(context, keys, positions, selection.count, error)) {
        return false;
    }
    bool joins_equal_keys = keys_identify(population->dataset->base);
    population->count = 0;
    for (size_t i = 0; i < selection.count; i++) {
        population->count += i == 0 || !joins_equal_keys || keys[i] != keys[i - 1];
        population->ranks[positions[i]] = (uint32_t)population->count - 1;
    }
    arena_release(context->arena, positions, selection.count * sizeof *positions);
    arena_release(context->arena, keys, selection.count * sizeof *keys);
    return true;
}

bool population_create(const struct scope *scope, const struct loaded_dataset *dataset,
                       struct population *population, struct error *error)
{
    *population = (struct population){scope, dataset, scope->selection.count, NULL};
    return !dataset->unit_keys || !keys_identify(dataset->base) || rank_units(population, error);
}

static bool allocate_resamples(struct arena *arena, size_t count, struct metric_value *value)
{
    value->resamples = ARENA_NEW(arena, struct resampled_score, count);
    for (size_t i = 0; value->resamples && i < count; i++) {
        value->resamples[i].value = NAN;
    }
    return value->resamples != NULL;
}

static bool prepare_target(struct arena *arena, const struct bootstrap_target *target)
{
    struct value_map classes = target->value->classes;
    for (size_t i = 0; target->by_class && i < name_count(classes.names); i++) {
        if (!allocate_resamples(arena, target->resamples, &classes.values[i])) {
            return false;
        }
    }
    return allocate_resamples(arena, target->resamples, target->value);
}

/* `drawn` has a byte for each independent unit, which keeps it in the processor's cache. The chance
 * that one is drawn 256 times is below 1 in 10^500. */
static void draw_units(const struct population *population, struct random random, uint8_t *drawn,
                       uint32_t *resample_counts)
{
    const uint32_t count = (uint32_t)population->count;
    const uint32_t *ranks = population->ranks;
    const struct selection selection = population->scope->selection;
    memset(drawn, 0, count);
    for (uint32_t i = 0; i < count; i++) {
        drawn[random_below(&random, count)]++;
    }
    for (size_t i = 0; i < selection.count; i++) {
        resample_counts[selection_unit(selection, i)] = drawn[ranks[i]];
    }
}

static struct resampled_score resampled(struct score score)
{
    bool is_defined = !score.reason && isfinite(score.value);
    return (struct resampled_score){is_defined ? score.value : NAN, score.samples};
}

static bool score_resample(const struct bootstrap_target *target, struct scope scope, size_t index,
                           struct error *error)
{
    const struct metric *metric = target->spec->metric;
    struct metric_output output = {0};
    scope.wants_classes = target->by_class;
    if (!metric->compute(metric, &scope, &target->spec->config, &output, error)) {
        return false;
    }
    target->value->resamples[index] = resampled(output.score);
    for (size_t i = 0; target->by_class && i < output.class_count; i++) {
        struct metric_value *class = value_map_find(target->value->classes, output.classes[i].name);
        if (class) {
            class->resamples[index] = resampled(output.classes[i].score);
        }
    }
    return true;
}

struct resample_loop {
    const struct bootstrap *bootstrap;
    size_t resamples;
    uint8_t *drawn; /* for each thread, room for draw_units() */
};

static bool run_resample(void *data, size_t index, size_t thread, struct error *error)
{
    enum {
        PROGRESS_EVERY = 8
    };
    const struct resample_loop *loop = data;
    const struct bootstrap *bootstrap = loop->bootstrap;
    const struct scope *whole = bootstrap->population->scope;
    uint32_t *counts = bootstrap->resample_counts + thread * whole->dataset->unit_count;
    struct context context;
    struct scope scope;
    if (!context_with_scratch(whole->context, &context, error)) {
        return false;
    }
    context.warnings = NULL;
    context.executor = NULL; /* the resamples themselves fill the threads */
    draw_units(bootstrap->population, (struct random){hash_integer(index, bootstrap->seed)},
               loop->drawn + thread * bootstrap->population->count, counts);
    bool scored = scope_of_resample(&context, whole, counts, &scope, error);
    for (size_t i = 0; scored && i < bootstrap->target_count; i++) {
        const struct bootstrap_target *target = &bootstrap->targets[i];
        scored = index >= target->resamples || score_resample(target, scope, index, error);
    }
    arena_destroy(context.arena);
    if (index % PROGRESS_EVERY == PROGRESS_EVERY - 1) {
        progress_add(bootstrap->evaluation->progress,
                     bootstrap->share_of_step * PROGRESS_EVERY / (double)loop->resamples);
    }
    return scored;
}

bool bootstrap_run(const struct bootstrap *bootstrap, struct error *error)
{
    struct population *population = bootstrap->population;
    const struct context *context = population->scope->context;
    struct resample_loop loop = {
        bootstrap, 0,
        ARENA_NEW(context->arena, uint8_t, context_thread_count(context) * population->count)};
    if (!loop.drawn) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < bootstrap->target_count; i++) {
        loop.resamples = MAX(bootstrap->targets[i].resamples, loop.resamples);
        if (!prepare_target(bootstrap->evaluation->context->arena, &bootstrap->targets[i])) {
            return FAIL_MEMORY(error);
        }
    }
    return (population->ranks || rank_units(population, error)) &&
           parallel_for(context, loop.resamples, run_resample, &loop, error);
}
