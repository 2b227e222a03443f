#include "core/metrics/object_detection/trails.h"

#include "core/metrics/object_detection/ranking.h"

enum {
    PARALLEL_STEPS = 20000
};

struct tracer {
    struct trail_rule rule;
    const struct ranking *ranking;
    struct trail_step *steps;
    struct trail *trails;
};

static bool trace_class(void *data, size_t class_index, size_t lane, struct error *error)
{
    (void)lane;
    (void)error;
    const struct tracer *tracer = data;
    const struct credit *credits = tracer->rule.matching->credits[tracer->rule.size];
    const uint32_t *starts = &tracer->ranking->starts[class_index];
    struct trail trail = {.steps = tracer->steps + starts[0]};
    size_t kept = 0;
    bool follows_tie = false; /* the last step that was kept is tied with this detection */
    for (size_t rank = starts[0]; rank < starts[1]; rank++) {
        struct ranked ranked = tracer->ranking->items[rank];
        struct credit credit = credits[ranked.detection];
        bool within_cap = ranked.depth < tracer->rule.cap;
        bool keeps = within_cap & ((credit.hits | credit.false_alarms) != 0);
        follows_tie &= ranked.tied;
        if (follows_tie & keeps) {
            trail.steps[kept - 1].credit.hits |= STEP_TIED;
        }
        trail.steps[kept] = (struct trail_step){ranked.image, credit};
        kept += keeps;
        follows_tie |= keeps;
        trail.capped += !within_cap;
    }
    /* Steps that are tied with the last hit stay, since a repeat of that hit comes after them. */
    while (kept > 0 && trail.steps[kept - 1].credit.hits == 0 &&
           (kept == 1 || !(trail.steps[kept - 2].credit.hits & STEP_TIED))) {
        kept--;
    }
    trail.count = kept;
    tracer->trails[class_index] = trail;
    return true;
}

bool trails_each(const struct work *work, size_t class_count, size_t step_count, work_task task,
                 void *data, struct error *error)
{
    if (step_count >= PARALLEL_STEPS) {
        return work_each(work, class_count, task, data, error);
    }
    for (size_t i = 0; i < class_count; i++) {
        if (!task(data, i, 0, error)) {
            return false;
        }
    }
    return true;
}

bool trails_build(const struct scope *scope, const struct work *work, struct trail_rule rule,
                  const struct trail **trails, struct error *error)
{
    const struct class_map *map = rule.matching->map;
    struct tracer tracer = {.rule = rule};
    if (!ranking_of(scope, map, &tracer.ranking, error)) {
        return false;
    }
    size_t step_count = tracer.ranking->starts[map->truth_count];
    tracer.steps = ARENA_NEW(work->arena, struct trail_step, step_count);
    tracer.trails = ARENA_NEW(work->arena, struct trail, map->truth_count);
    if (!tracer.steps || !tracer.trails) {
        return FAIL_MEMORY(error);
    }
    *trails = tracer.trails;
    return trails_each(work, map->truth_count, step_count, trace_class, &tracer, error);
}

static bool build_shared(const struct scope *scope, const void *key, const void **shared,
                         struct error *error)
{
    return trails_build(scope, scope->work, *(const struct trail_rule *)key,
                        (const struct trail **)shared, error);
}

bool trails_of(const struct scope *scope, struct trail_rule rule, const struct trail **trails,
               struct error *error)
{
    return scope_share(scope, SHARE_SELECTION, build_shared, &rule, sizeof rule,
                       (const void **)trails, error);
}
