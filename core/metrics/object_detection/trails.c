#include "core/metrics/object_detection/trails.h"

#include "core/metrics/object_detection/ranking.h"

static size_t trace(struct trail_rule rule, const struct ranked *ranked, size_t count,
                    struct trail_step *steps)
{
    const struct credit *credits = rule.matching->credits[rule.size];
    size_t kept = 0, needed = 0;
    for (size_t i = 0; i < count;) {
        size_t first = kept;
        bool has_hit = false;
        do {
            struct credit credit = credits[ranked[i].detection];
            if (ranked[i].depth < rule.cap && (credit.hits || credit.false_alarms)) {
                steps[kept++] = (struct trail_step){ranked[i].image, credit};
                has_hit |= credit.hits != 0;
            }
        } while (++i < count && ranked[i].tied);
        /* Among false alarms alone, the order of repeats makes no difference. */
        for (size_t tied = first; has_hit && tied + 1 < kept; tied++) {
            steps[tied].credit.hits |= STEP_TIED;
        }
        needed = has_hit ? kept : needed;
    }
    return needed;
}

static bool build(const struct scope *scope, const void *key, const void **shared,
                  struct error *error)
{
    struct trail_rule rule = *(const struct trail_rule *)key;
    size_t class_count = rule.matching->map->truth_count;
    const struct ranking *ranking;
    if (!ranking_of(scope, rule.matching->map, &ranking, error)) {
        return false;
    }
    const uint32_t *starts = ranking->starts;
    struct trail_step *steps =
        ARENA_NEW(scope->context->arena, struct trail_step, starts[class_count]);
    struct trail *trails = ARENA_NEW(scope->context->arena, struct trail, class_count);
    if (!steps || !trails) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < class_count; i++) {
        trails[i] = (struct trail){
            steps, trace(rule, ranking->items + starts[i], starts[i + 1] - starts[i], steps)};
        steps += trails[i].count;
    }
    *shared = trails;
    return true;
}

bool trails_of(const struct scope *scope, struct trail_rule rule, const struct trail **trails,
               struct error *error)
{
    return scope_cached(scope, CACHE_SELECTION, build, &rule, sizeof rule, (const void **)trails,
                        error);
}
