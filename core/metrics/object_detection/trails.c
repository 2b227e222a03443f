#include "core/metrics/object_detection/trails.h"

#include "core/metrics/object_detection/ranking.h"

static size_t trace(struct trail_rule rule, const struct ranked *ranked, size_t count,
                    struct trail_step *steps)
{
    const struct credit *credits = rule.matching->credits[rule.size];
    size_t kept = 0;
    bool follows_tie = false; /* the last step that was kept is tied with this detection */
    for (size_t i = 0; i < count; i++) {
        struct credit credit = credits[ranked[i].detection];
        follows_tie &= ranked[i].tied;
        if (ranked[i].depth < rule.cap && (credit.hits || credit.false_alarms)) {
            if (follows_tie) {
                steps[kept - 1].credit.hits |= STEP_TIED;
            }
            steps[kept++] = (struct trail_step){ranked[i].image, credit};
            follows_tie = true;
        }
    }
    /* Steps that are tied with the last hit stay, since a repeat of that hit comes after them. */
    while (kept > 0 && steps[kept - 1].credit.hits == 0 &&
           (kept == 1 || !(steps[kept - 2].credit.hits & STEP_TIED))) {
        kept--;
    }
    return kept;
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
        ARENA_NEW(scope->work->arena, struct trail_step, starts[class_count]);
    struct trail *trails = ARENA_NEW(scope->work->arena, struct trail, class_count);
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
    return scope_share(scope, SHARE_SELECTION, build, &rule, sizeof rule, (const void **)trails,
                       error);
}
