/* What each score threshold would give: precision-recall curves, and the threshold of best F1. */
#include "core/base/number.h"
#include "core/metrics/chart.h"
#include "core/metrics/object_detection/counts.h"
#include "core/metrics/object_detection/ranking.h"

enum {
    CURVE_LIMIT = 20, /* the commonest classes; more lines cannot be told apart */
    ROW_LIMIT = 2000
};

struct score_cutoff {
    double recall, precision, score;
};

struct score_sweep {
    const struct boxes *boxes;
    struct class_totals classes;
    const struct detection_ranking *ranking;
    struct score_cutoff *cutoffs;
};

static bool start_sweep(const struct scope *scope, const struct config *config,
                        struct score_sweep *sweep, struct error *error)
{
    sweep->boxes = boxes_of(scope);
    sweep->cutoffs =
        ARENA_NEW(scope->context->arena, struct score_cutoff, sweep->boxes->object_count);
    return (sweep->cutoffs || FAIL_MEMORY(error)) &&
           class_totals_of(scope, config, &sweep->classes, error) &&
           ranking_of(scope, sweep->classes.point.map, &sweep->ranking, error);
}

/* Fills `cutoffs` with each score at which recall rises. Equal scores go together, since no
 * threshold can part them. */
static size_t sweep_class(const struct score_sweep *sweep, uint32_t class_index)
{
    const struct detection_ranking *ranking = sweep->ranking;
    size_t count = 0, end = ranking->starts[class_index + 1];
    double hits = 0, false_alarms = 0;
    for (size_t rank = ranking->starts[class_index]; rank < end;) {
        double score = ranked_box(sweep->boxes, ranking->items[rank])->score;
        double hits_before = hits;
        for (; rank < end && ranked_box(sweep->boxes, ranking->items[rank])->score == score;
             rank++) {
            uint32_t matched_object =
                sweep->classes.matching->matched_object[ranking->items[rank].detection];
            false_alarms += matched_object == MATCHED_NOTHING;
            hits += matched_object != MATCHED_NOTHING && matched_object != MATCHED_IGNORED;
        }
        if (hits > hits_before) {
            sweep->cutoffs[count++] =
                (struct score_cutoff){hits / sweep->classes.totals[class_index].objects,
                                      hits / (hits + false_alarms), score};
        }
    }
    return count;
}

static bool add_curve(const struct score_sweep *sweep, uint32_t class_index, json_t *chart)
{
    size_t count = sweep_class(sweep, class_index);
    size_t kept = count < CHART_POINT_LIMIT ? count : CHART_POINT_LIMIT - 1;
    double points[CHART_POINT_LIMIT][3];
    for (size_t i = 0; count > 0 && i <= kept; i++) {
        /* The first cutoff is drawn twice, so that the curve starts on the axis. */
        struct score_cutoff cutoff =
            sweep->cutoffs[i <= 1 ? 0 : (i - 1) * (count - 1) / (kept - 1)];
        points[i][0] = i == 0 ? 0 : cutoff.recall;
        points[i][1] = cutoff.precision;
        points[i][2] = cutoff.score;
    }
    return chart_add_series(chart, sweep->classes.point.map->names[class_index], points[0],
                            count ? kept + 1 : 0, COUNT_OF(points[0]));
}

static bool add_best_f1(const struct score_sweep *sweep, uint32_t class_index, json_t *chart)
{
    struct score_cutoff best = {.recall = 0, .precision = NAN, .score = NAN};
    double best_f1 = 0;
    size_t count = sweep_class(sweep, class_index);
    for (size_t i = 0; i < count; i++) {
        struct score_cutoff cutoff = sweep->cutoffs[i];
        double f1 = 2 * cutoff.precision * cutoff.recall / (cutoff.precision + cutoff.recall);
        if (f1 > best_f1) {
            best_f1 = f1;
            best = cutoff;
        }
    }
    /* Charts round their numbers, and a threshold rounded up would lose its own detection. */
    double threshold = floor(best.score * 1e6 + 1e-9) / 1e6;
    double row[] = {threshold, best_f1, best.precision, best.recall,
                    sweep->classes.totals[class_index].objects};
    return chart_add_row(chart, sweep->classes.point.map->names[class_index], row, COUNT_OF(row));
}

static bool fill_chart(const struct score_sweep *sweep, size_t limit,
                       bool (*add)(const struct score_sweep *, uint32_t, json_t *), json_t **chart,
                       struct error *error)
{
    for (size_t i = 0; *chart && i < limit && i < sweep->classes.count_with_objects; i++) {
        if (!add(sweep, sweep->classes.commonest[i], *chart)) {
            json_decref(*chart);
            *chart = NULL;
        }
    }
    return *chart || FAIL_MEMORY(error);
}

static const char *title_of(struct arena *arena, const struct score_sweep *sweep,
                            const char *subject, size_t limit)
{
    return arena_printf(arena, "%s at IoU %s%s", subject,
                        number_brief(sweep->classes.point.iou_threshold).text,
                        sweep->classes.count_with_objects > limit ? ", commonest classes" : "");
}

static bool build_curves(const struct scope *scope, const struct config *config, json_t **chart,
                         struct error *error)
{
    struct score_sweep sweep;
    if (!start_sweep(scope, config, &sweep, error)) {
        return false;
    }
    const char *title =
        title_of(scope->context->arena, &sweep, "Precision and recall", CURVE_LIMIT);
    *chart = title ? chart_lines(title, "recall", "precision", FRAME_UNIT_SQUARE) : NULL;
    return fill_chart(&sweep, CURVE_LIMIT, add_curve, chart, error);
}

static bool build_best_f1(const struct scope *scope, const struct config *config, json_t **chart,
                          struct error *error)
{
    struct score_sweep sweep;
    if (!start_sweep(scope, config, &sweep, error)) {
        return false;
    }
    const char *const *columns =
        STRINGS("class", "score_threshold", "f1", "precision", "recall", "objects");
    const char *title =
        title_of(scope->context->arena, &sweep, "Score thresholds of best F1", ROW_LIMIT);
    *chart = title ? chart_table(title, columns, false) : NULL;
    return fill_chart(&sweep, ROW_LIMIT, add_best_f1, chart, error);
}

const struct detail detection_curves_detail = {"class_precision_recall", true, build_curves};
const struct detail detection_best_f1_detail = {"best_f1_thresholds", true, build_best_f1};
