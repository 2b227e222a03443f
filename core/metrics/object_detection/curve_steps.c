/* Reduces the ranking of detections to the steps that a resample walks. */
#include "core/metrics/object_detection/curve_steps.h"

#include "core/metrics/object_detection/ranking.h"

static size_t list_steps(struct curve_rule rule, const struct ranked_detection *ranked,
                         size_t count, struct curve_step *steps)
{
    const struct match_flags *all_flags = rule.matching->all_flags[rule.size];
    size_t kept = 0, needed = 0;
    for (size_t i = 0; i < count;) {
        size_t first = kept;
        bool has_hit = false;
        do {
            struct match_flags flags = all_flags[ranked[i].detection];
            if (ranked[i].depth < rule.cap && (flags.hits || flags.false_alarms)) {
                steps[kept++] = (struct curve_step){ranked[i].image, flags};
                has_hit |= flags.hits != 0;
            }
        } while (++i < count && ranked[i].tied);
        /* Among false alarms alone, the order of repeats makes no difference. */
        for (size_t tied = first; has_hit && tied + 1 < kept; tied++) {
            steps[tied].flags.hits |= STEP_TIED;
        }
        needed = has_hit ? kept : needed;
    }
    return needed;
}

static bool build(const struct scope *scope, const void *key, const void **shared,
                  struct error *error)
{
    struct curve_rule rule = *(const struct curve_rule *)key;
    size_t class_count = rule.matching->map->truth_count;
    const struct detection_ranking *ranking;
    if (!ranking_of(scope, rule.matching->map, &ranking, error)) {
        return false;
    }
    const uint32_t *starts = ranking->starts;
    struct curve_step *steps =
        ARENA_NEW(scope->context->arena, struct curve_step, starts[class_count]);
    struct curve_steps *class_steps =
        ARENA_NEW(scope->context->arena, struct curve_steps, class_count);
    if (!steps || !class_steps) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < class_count; i++) {
        class_steps[i] = (struct curve_steps){
            steps, list_steps(rule, ranking->items + starts[i], starts[i + 1] - starts[i], steps)};
        steps += class_steps[i].count;
    }
    *shared = class_steps;
    return true;
}

bool curve_steps_of(const struct scope *scope, struct curve_rule rule,
                    const struct curve_steps **class_steps, struct error *error)
{
    return scope_cached(scope, CACHE_SELECTION, build, &rule, sizeof rule,
                        (const void **)class_steps, error);
}
