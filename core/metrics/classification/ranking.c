#include "core/metrics/classification/ranking.h"

#include <math.h>

#include "core/metrics/chart.h"
#include "core/metrics/classification/tally.h"

enum {
    PARALLEL_CELLS = 64 * BLOCK_ROWS
};

/* Keeps a point each time the ROC curve has gone a little further, up or across. */
struct thinning {
    struct ranking_point *points;
    size_t count;
    struct ranking_point all;
    double next; /* the progress, from 0 to 2, at which to keep another */
};

static double progress_at(const struct thinning *thinning, struct ranking_point point)
{
    return point.positives / thinning->all.positives + point.negatives / thinning->all.negatives;
}

static void offer_point(struct thinning *thinning, struct ranking_point point)
{
    double progress = progress_at(thinning, point);
    /* Two places are left for the ends of the curve. */
    if (progress >= thinning->next && thinning->count < CHART_POINT_LIMIT - 2) {
        thinning->points[thinning->count++] = point;
        thinning->next = progress + 2.0 / (CHART_POINT_LIMIT - 3);
    }
}

static void thin_run(struct thinning *thinning, struct ranking_point point,
                     const struct tally_run *run)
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

struct walk {
    double all_negatives;
    double scale; /* a power of two that keeps a product of two weights in range */
    struct sum positives, negatives; /* passed so far */
    struct sum wins;                 /* pairs in which the positive is ahead, ties counting half */
    struct sum precision;
};

static struct ranking_point walk_point(const struct walk *walk)
{
    return (struct ranking_point){sum_value(walk->positives), sum_value(walk->negatives)};
}

static void walk_run(struct walk *walk, const struct tally_run *run)
{
    struct ranking_point start = walk_point(walk);
    double positives = 0, negatives = 0, wins = 0, precision = 0;
    for (size_t i = 0; i < run->count; i++) {
        double found = run->positives[i];
        positives += found;
        negatives += run->above[i] + run->tied[i];
        double hits = start.positives + positives, false_alarms = start.negatives + negatives;
        wins += found * ((walk->all_negatives - false_alarms + run->tied[i] / 2) * walk->scale);
        precision += hits > 0 ? found * (hits / (hits + false_alarms)) : 0;
    }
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
static void rank_tally(const struct tally *tally, struct ranking_point *points,
                       struct ranking *ranking)
{
    *ranking = (struct ranking){.all = tally->all};
    if (!ranking_is_defined(ranking)) {
        return;
    }
    struct thinning thinning = {.points = points, .all = tally->all};
    struct walk walk = {.all_negatives = tally->all.negatives,
                        .scale = ldexp(1, -ilogb(tally->all.negatives))};
    struct tally_run run;
    for (size_t level = 0; level < tally->levels.count; level += BLOCK_ROWS) {
        struct ranking_point start = walk_point(&walk);
        tally_read(tally, level, &run);
        walk_run(&walk, &run);
        if (points && progress_at(&thinning, walk_point(&walk)) >= thinning.next) {
            thin_run(&thinning, start, &run);
        }
    }
    double positives = tally->all.positives;
    ranking->roc_auc =
        clamp_to_unit(sum_value(walk.wins) / (positives * (walk.all_negatives * walk.scale)));
    ranking->average_precision = clamp_to_unit(sum_value(walk.precision) / positives);
    ranking->points = points;
    ranking->point_count = thinning.count;
}

/* One task for each ranking of a contest. */
struct tournament {
    struct contest contest;
    size_t count;
    struct context context;
    struct rows rows;
    struct placement *placing;
    const struct placement *placed; /* NULL unless this is a draw */
    struct ranking *rankings;
    struct ranking_point *points;
};

static void start_tournament(const struct scope *scope, const struct contest *contest,
                             struct tournament *tournament)
{
    *tournament = (struct tournament){
        .contest = *contest,
        .count = contest->pooled ? 1 : contest->column_count,
        .context = *scope->context,
        .rows = rows_weighted(scope),
    };
    if (scope->selection.count * contest->column_count < PARALLEL_CELLS) {
        tournament->context.executor = NULL;
    }
    tournament->rows.context = &tournament->context;
}

static struct contest contest_at(const struct tournament *tournament, size_t index)
{
    struct contest contest = tournament->contest;
    if (!contest.pooled) {
        contest.columns += index;
        contest.column_count = 1;
    }
    return contest;
}

static bool place_one(void *data, size_t index, size_t thread, struct error *error)
{
    (void)thread;
    const struct tournament *tournament = data;
    struct contest contest = contest_at(tournament, index);
    return tally_place(&tournament->rows, &contest, &tournament->placing[index], error);
}

static bool build_placements(const struct scope *scope, const void *key, const void **shared,
                             struct error *error)
{
    struct tournament tournament;
    start_tournament(scope, key, &tournament);
    *shared = tournament.placing =
        ARENA_NEW(scope->context->arena, struct placement, tournament.count);
    return tournament.placing
               ? parallel_for(&tournament.context, tournament.count, place_one, &tournament, error)
               : FAIL_MEMORY(error);
}

static bool tally_one(const struct tournament *tournament, size_t index, const struct rows *rows,
                      struct tally *tally, struct error *error)
{
    struct contest contest = contest_at(tournament, index);
    if (tournament->placed) {
        return tally_placed_rows(rows, &contest, &tournament->placed[index], tally, error);
    }
    if (!rows->weights) {
        return tally_plain_rows(rows, &contest, tally, error);
    }
    struct placement placement;
    return tally_place(rows, &contest, &placement, error) &&
           tally_placed_rows(rows, &contest, &placement, tally, error);
}

static bool rank_one(void *data, size_t index, size_t thread, struct error *error)
{
    (void)thread;
    const struct tournament *tournament = data;
    struct context scratch;
    if (!context_with_scratch(&tournament->context, &scratch, error)) {
        return false;
    }
    struct rows rows = tournament->rows;
    rows.context = &scratch;
    struct tally tally;
    bool tallied = tally_one(tournament, index, &rows, &tally, error);
    if (tallied) {
        rank_tally(&tally,
                   tournament->points ? tournament->points + index * CHART_POINT_LIMIT : NULL,
                   &tournament->rankings[index]);
    }
    arena_destroy(scratch.arena);
    return tallied;
}

static bool build_rankings(const struct scope *scope, const void *key, const void **shared,
                           struct error *error)
{
    struct tournament tournament;
    start_tournament(scope, key, &tournament);
    if (scope->resample_counts && !SCOPE_CACHED(scope, CACHE_SELECTION, build_placements,
                                                tournament.contest, &tournament.placed, error)) {
        return false;
    }
    struct arena *arena = scope->context->arena;
    bool is_whole = scope_is_whole(scope);
    if (is_whole) {
        tournament.points =
            ARENA_NEW(arena, struct ranking_point, tournament.count * CHART_POINT_LIMIT);
    }
    *shared = tournament.rankings = ARENA_NEW(arena, struct ranking, tournament.count);
    if (!tournament.rankings || (is_whole && !tournament.points)) {
        return FAIL_MEMORY(error);
    }
    return parallel_for(&tournament.context, tournament.count, rank_one, &tournament, error);
}

bool rankings_get(const struct scope *scope, struct contest contest,
                  const struct ranking **rankings, struct error *error)
{
    return SCOPE_CACHED(scope, CACHE_RESAMPLE, build_rankings, contest, rankings, error);
}
