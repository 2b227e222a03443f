#include "core/metrics/classification/ranking.h"

#include <math.h>
#include <sys/param.h>

#include "core/metrics/chart.h"
#include "core/metrics/classification/histogram.h"

enum {
    PARALLEL_CELLS = 64 * BLOCK_ROWS
};

/* Keeps a point each time the ROC curve has gone a little further, up or across. */
struct curve_thinning {
    struct roc_point *points;
    size_t count;
    struct roc_point all;
    double next; /* the progress, from 0 to 2, at which to keep another */
};

static double progress_at(const struct curve_thinning *thinning, struct roc_point point)
{
    return point.positives / thinning->all.positives + point.negatives / thinning->all.negatives;
}

static void offer_point(struct curve_thinning *thinning, struct roc_point point)
{
    double progress = progress_at(thinning, point);
    /* Two places are left for the ends of the curve. */
    if (progress >= thinning->next && thinning->count < CHART_POINT_LIMIT - 2) {
        thinning->points[thinning->count++] = point;
        thinning->next = progress + 2.0 / (CHART_POINT_LIMIT - 3);
    }
}

static void thin_run(struct curve_thinning *thinning, struct roc_point point,
                     const struct histogram_run *run)
{
    for (size_t i = 0; i < run->count; i++) {
        point.negatives += run->above[i];
        if (run->above[i] > 0) {
            offer_point(thinning, point);
        }
        point.negatives += run->tied[i];
        point.positives += run->positives[i];
        if (run->tied[i] + run->positives[i] > 0) {
            offer_point(thinning, point);
        }
    }
}

struct curve_sums {
    double all_positives, all_negatives;
    double max_fpr;
    double scale; /* a power of two that keeps a product of two weights in range */
    struct sum positives, negatives; /* passed so far */
    struct sum wins;                 /* pairs in which the positive is ahead, ties counting half */
    struct sum precision;
    double ks;
    double hits_at_fpr;
};

static struct roc_point walk_point(const struct curve_sums *walk)
{
    return (struct roc_point){sum_value(walk->positives), sum_value(walk->negatives)};
}

static void walk_run(struct curve_sums *walk, const struct histogram_run *run)
{
    struct roc_point start = walk_point(walk);
    double positives = 0, negatives = 0, wins = 0, precision = 0, ks = walk->ks,
           hits_at_fpr = walk->hits_at_fpr;
    for (size_t i = 0; i < run->count; i++) {
        double found = run->positives[i];
        positives += found;
        negatives += run->above[i] + run->tied[i];
        double hits = start.positives + positives, false_alarms = start.negatives + negatives;
        wins += found * ((walk->all_negatives - false_alarms + run->tied[i] / 2) * walk->scale);
        precision += hits > 0 ? found * (hits / (hits + false_alarms)) : 0;
        double fpr = false_alarms / walk->all_negatives;
        ks = MAX(ks, hits / walk->all_positives - fpr);
        hits_at_fpr = fpr <= walk->max_fpr ? hits : hits_at_fpr;
    }
    walk->ks = ks;
    walk->hits_at_fpr = hits_at_fpr;
    sum_add(&walk->positives, positives);
    sum_add(&walk->negatives, negatives);
    sum_add(&walk->wins, wins);
    sum_add(&walk->precision, precision);
}

static double clamp_to_unit(double value)
{
    return value < 0 ? 0 : value > 1 ? 1 : value;
}

/* `points` is NULL, or has room for CHART_POINT_LIMIT. */
static void rank_histogram(const struct score_histogram *histogram, double max_fpr,
                           struct roc_point *points, struct roc_summary *ranking)
{
    *ranking = (struct roc_summary){.all = histogram->all};
    if (!ranking_is_defined(ranking)) {
        return;
    }
    struct curve_thinning thinning = {.points = points, .all = histogram->all};
    struct curve_sums walk = {
        .all_positives = histogram->all.positives,
        .all_negatives = histogram->all.negatives,
        /* Sums of weights are rounded, so a rate that is on the limit may be just over it. */
        .max_fpr = max_fpr * (1 + 1e-14),
        .scale = ldexp(1, -ilogb(histogram->all.negatives))};
    struct histogram_run run;
    for (size_t threshold = 0; threshold < histogram->thresholds.count; threshold += BLOCK_ROWS) {
        struct roc_point start = walk_point(&walk);
        histogram_read(histogram, threshold, &run);
        walk_run(&walk, &run);
        if (points && progress_at(&thinning, walk_point(&walk)) >= thinning.next) {
            thin_run(&thinning, start, &run);
        }
    }
    double positives = histogram->all.positives;
    ranking->roc_auc =
        clamp_to_unit(sum_value(walk.wins) / (positives * (walk.all_negatives * walk.scale)));
    ranking->average_precision = clamp_to_unit(sum_value(walk.precision) / positives);
    ranking->ks = clamp_to_unit(walk.ks);
    ranking->recall_at_fpr = clamp_to_unit(walk.hits_at_fpr / positives);
    ranking->points = points;
    ranking->point_count = thinning.count;
}

/* What the parallel tasks share. There is one task for each ranking. */
struct ranking_tasks {
    struct ranking_request request;
    size_t count;
    struct context context;
    struct weighted_rows rows;
    struct score_slots *finding;
    const struct score_slots *found_slots; /* NULL unless this is a resample */
    struct roc_summary *rankings;
    struct roc_point *points;
};

static void start_tasks(const struct scope *scope, const struct ranking_request *request,
                        struct ranking_tasks *tasks)
{
    *tasks = (struct ranking_tasks){
        .request = *request,
        .count = request->pooled ? 1 : request->column_count,
        .context = *scope->context,
        .rows = rows_weighted(scope),
    };
    if (scope->selection.count * request->column_count < PARALLEL_CELLS) {
        tasks->context.executor = NULL;
    }
    tasks->rows.context = &tasks->context;
}

static struct ranking_request request_at(const struct ranking_tasks *tasks, size_t index)
{
    struct ranking_request request = tasks->request;
    if (!request.pooled) {
        request.columns += index;
        request.column_count = 1;
    }
    return request;
}

static bool find_slots_of_one(void *data, size_t index, size_t thread, struct error *error)
{
    (void)thread;
    const struct ranking_tasks *tasks = data;
    struct ranking_request request = request_at(tasks, index);
    return histogram_find_slots(&tasks->rows, &request, &tasks->finding[index], error);
}

static bool build_slots(const struct scope *scope, const void *key, const void **shared,
                        struct error *error)
{
    struct ranking_tasks tasks;
    start_tasks(scope, key, &tasks);
    *shared = tasks.finding = ARENA_NEW(scope->context->arena, struct score_slots, tasks.count);
    return tasks.finding
               ? parallel_for(&tasks.context, tasks.count, find_slots_of_one, &tasks, error)
               : FAIL_MEMORY(error);
}

static bool histogram_one(const struct ranking_tasks *tasks, size_t index,
                          const struct weighted_rows *rows, struct score_histogram *histogram,
                          struct error *error)
{
    struct ranking_request request = request_at(tasks, index);
    if (tasks->found_slots) {
        return histogram_of_slots(rows, &request, &tasks->found_slots[index], histogram, error);
    }
    if (!rows->weights) {
        return histogram_of_rows(rows, &request, histogram, error);
    }
    struct score_slots found;
    return histogram_find_slots(rows, &request, &found, error) &&
           histogram_of_slots(rows, &request, &found, histogram, error);
}

static bool rank_one(void *data, size_t index, size_t thread, struct error *error)
{
    (void)thread;
    const struct ranking_tasks *tasks = data;
    struct context scratch;
    if (!context_with_scratch(&tasks->context, &scratch, error)) {
        return false;
    }
    struct weighted_rows rows = tasks->rows;
    rows.context = &scratch;
    struct score_histogram histogram;
    bool counted = histogram_one(tasks, index, &rows, &histogram, error);
    if (counted) {
        rank_histogram(&histogram, tasks->request.max_fpr,
                       tasks->points ? tasks->points + index * CHART_POINT_LIMIT : NULL,
                       &tasks->rankings[index]);
    }
    arena_destroy(scratch.arena);
    return counted;
}

static bool build_rankings(const struct scope *scope, const void *key, const void **shared,
                           struct error *error)
{
    struct ranking_tasks tasks;
    start_tasks(scope, key, &tasks);
    if (scope->resample_counts && !SCOPE_CACHED(scope, CACHE_SELECTION, build_slots, tasks.request,
                                                &tasks.found_slots, error)) {
        return false;
    }
    struct arena *arena = scope->context->arena;
    bool is_whole = scope_is_whole(scope);
    if (is_whole) {
        tasks.points = ARENA_NEW(arena, struct roc_point, tasks.count * CHART_POINT_LIMIT);
    }
    *shared = tasks.rankings = ARENA_NEW(arena, struct roc_summary, tasks.count);
    if (!tasks.rankings || (is_whole && !tasks.points)) {
        return FAIL_MEMORY(error);
    }
    return parallel_for(&tasks.context, tasks.count, rank_one, &tasks, error);
}

bool rankings_get(const struct scope *scope, struct ranking_request request,
                  const struct roc_summary **rankings, struct error *error)
{
    return SCOPE_CACHED(scope, CACHE_RESAMPLE, build_rankings, request, rankings, error);
}
