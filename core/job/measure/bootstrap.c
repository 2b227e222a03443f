#include "core/job/measure/bootstrap.h"

#include <sys/param.h>

#include "core/base/hash.h"
#include "core/base/random.h"

struct bootstrap {
    const struct scope *scope;
    const struct resampled *targets;
    size_t target_count;
    uint32_t *tallies;
    uint64_t seed;
};

static struct draw *undefined_draws(struct arena *arena, size_t count)
{
    struct draw *draws = ARENA_NEW(arena, struct draw, count);
    for (size_t i = 0; draws && i < count; i++) {
        draws[i].value = NAN;
    }
    return draws;
}

static bool make_room(const struct evaluation *evaluation, const struct resampled *target)
{
    struct arena *arena = evaluation->context->arena;
    struct reading *reading = target->reading;
    for (size_t i = 0; target->by_class && i < reading->class_count; i++) {
        reading->classes[i].draws = undefined_draws(arena, target->count);
        if (!reading->classes[i].draws) {
            return false;
        }
    }
    reading->draws = undefined_draws(arena, target->count);
    return reading->draws != NULL;
}

static void draw_units(struct selection selection, struct random random, uint32_t *resample_counts)
{
    for (size_t i = 0; i < selection.count; i++) {
        resample_counts[selection_unit(selection, i)] = 0;
    }
    for (size_t i = 0; i < selection.count; i++) {
        resample_counts[selection_unit(selection,
                                       random_below(&random, (uint32_t)selection.count))]++;
    }
}

static struct draw draw_of(struct score score)
{
    return (struct draw){score.reason || !isfinite(score.value) ? NAN : score.value, score.samples};
}

static bool score_draw(const struct resampled *target, struct scope scope, size_t draw,
                       struct error *error)
{
    const struct metric *metric = target->spec->metric;
    struct metric_output output = {0};
    scope.wants_classes = target->by_class;
    if (!metric->compute(metric, &scope, &target->spec->config, &output, error)) {
        return false;
    }
    target->reading->draws[draw] = draw_of(output.score);
    for (size_t i = 0; target->by_class && i < output.class_count; i++) {
        struct class_reading *class = reading_class(target->reading, output.classes[i].name);
        if (class) {
            class->draws[draw] = draw_of(output.classes[i].score);
        }
    }
    return true;
}

static bool run_draw(void *data, size_t draw, size_t thread, struct error *error)
{
    const struct bootstrap *bootstrap = data;
    uint32_t *resample_counts = bootstrap->tallies + thread * bootstrap->scope->dataset->unit_count;
    draw_units(bootstrap->scope->selection, (struct random){hash_integer(draw, bootstrap->seed)},
               resample_counts);
    struct context context;
    struct scope scope;
    if (!context_with_scratch(bootstrap->scope->context, &context, error)) {
        return false;
    }
    context.warnings = NULL;
    context.executor = NULL; /* the draws themselves fill the threads */
    bool scored = scope_of_resample(&context, bootstrap->scope, resample_counts, &scope, error);
    for (size_t i = 0; scored && i < bootstrap->target_count; i++) {
        const struct resampled *target = &bootstrap->targets[i];
        scored = draw >= target->count || score_draw(target, scope, draw, error);
    }
    arena_destroy(context.arena);
    return scored;
}

bool bootstrap_run(const struct evaluation *evaluation, const struct scope *scope, struct site site,
                   const struct resampled *targets, size_t target_count, uint32_t *tallies,
                   struct error *error)
{
    size_t most = 0;
    for (size_t i = 0; i < target_count; i++) {
        most = MAX(targets[i].count, most);
        if (!make_room(evaluation, &targets[i])) {
            return FAIL_MEMORY(error);
        }
    }
    uint64_t seed = (uint64_t)evaluation->job->seed;
    struct bootstrap bootstrap = {scope, targets, target_count, tallies,
                                  site.group ? hash_text(site.group->name, seed) : seed};
    return parallel_for(scope->context, most, run_draw, &bootstrap, error);
}
