/* The identity metrics (Ristani and others, 2016), as in TrackEval's identity.py. */
#include "core/base/sort.h"
#include "core/metrics/tracking/assignment.h"
#include "core/metrics/tracking/family.h"
#include "core/metrics/tracking/track_pairs.h"

enum {
    IDENTIFIED = TOTALS_OWN, /* IDTP */
    TOTALS_SIZE
};

enum identity_metric {
    IDF1,
    IDP,
    IDR
};

/* Counts, for each pair of tracks, the frames in which their boxes are close. */
static bool count_close_frames(struct arena *arena, const struct sequence_overlaps *sequence,
                               double iou_threshold, struct track_pairs *pairs, struct error *error)
{
    struct edge_list close = {0};
    uint32_t *numbers = NULL;
    size_t capacity = 0;
    for (size_t frame = 0; frame < sequence->frame_count; frame++) {
        const struct frame_overlaps *overlaps = &sequence->frames[frame];
        if (!edge_list_select(arena, &close, overlaps->edges, overlaps->count, iou_threshold) ||
            !arena_grow(arena, &numbers, &capacity, close.count, sizeof *numbers) ||
            !track_pairs_find(pairs, close.edges, close.count, numbers)) {
            return FAIL_MEMORY(error);
        }
        for (size_t i = 0; i < close.count; i++) {
            pairs->sums[numbers[i]]++;
        }
    }
    return true;
}

static bool list_by_row(const struct context *context, const struct track_pairs *pairs,
                        struct edge *edges, struct error *error)
{
    size_t count = pairs->numbers.count;
    uint64_t *rows = ARENA_NEW(context->arena, uint64_t, count);
    uint32_t *order = ARENA_NEW(context->arena, uint32_t, count);
    if (!rows || !order) {
        return FAIL_MEMORY(error);
    }
    for (uint32_t pair = 0; pair < count; pair++) {
        rows[pair] = track_pairs_get(pairs, pair).row;
        order[pair] = pair;
    }
    if (!sort_by_keys(context, rows, order, count, error)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        edges[i] = track_pairs_get(pairs, order[i]);
    }
    return true;
}

static bool count_sequence(const struct context *context, const struct sequence_overlaps *sequence,
                           double iou_threshold, double *totals, struct error *error)
{
    struct track_pairs pairs = {.numbers.arena = context->arena};
    if (!count_close_frames(context->arena, sequence, iou_threshold, &pairs, error)) {
        return false;
    }
    struct edge *edges = ARENA_NEW(context->arena, struct edge, pairs.numbers.count);
    struct assignment_solver *solver =
        assignment_solver_create(context, sequence->predictions.track_count);
    if (!edges || !solver) {
        return FAIL_MEMORY(error);
    }
    struct assignment assignment;
    if (!list_by_row(context, &pairs, edges, error) ||
        !assignment_solve(solver, edges, pairs.numbers.count, &assignment, error)) {
        return false;
    }
    for (size_t i = 0; i < assignment.count; i++) {
        totals[IDENTIFIED] += edges[assignment.edges[i]].score;
    }
    return true;
}

static struct score score_of_totals(int which, const double *totals)
{
    double true_boxes = totals[TOTALS_TRUE_BOXES];
    double predicted_boxes = totals[TOTALS_PREDICTED_BOXES];
    switch ((enum identity_metric)which) {
    case IDP:
        return score_ratio(totals[IDENTIFIED], predicted_boxes, "there are no predicted boxes");
    case IDR:
        return score_ratio(totals[IDENTIFIED], true_boxes, TRACKING_NO_TRUTH);
    case IDF1:
        break;
    }
    return score_ratio(2 * totals[IDENTIFIED], true_boxes + predicted_boxes, TRACKING_NO_BOXES);
}

static const struct tracking_method identity = {.totals_size = TOTALS_SIZE,
                                                .uses_threshold = true,
                                                .count = count_sequence,
                                                .score = score_of_totals,
                                                .ignoring_misses = 1 << IDP};

static bool compute(const struct metric *metric, const struct scope *scope,
                    const struct config *config, struct metric_output *output, struct error *error)
{
    return tracking_compute(&identity, metric, scope, config, output, error);
}

static bool find_losses(const struct scope *scope, const struct config *config, double *losses,
                        struct error *error)
{
    return tracking_losses(&identity, IDF1, scope, config, losses, error);
}

static bool describe(const struct scope *scope, const struct config *config, size_t unit,
                     json_t **facts, struct error *error)
{
    return tracking_describe(&identity, &tracking_identity_metrics, scope, config, unit, facts,
                             error);
}

static const struct explainer explainer = {"1 - IDF1", find_losses, describe};

#define IDENTITY_METRIC(kind)                                                                      \
    .which = (kind), .compute = compute, .options = tracking_options, .explainer = &explainer,     \
    .direction = HIGHER_IS_BETTER, .max = 1,                                                       \
    .protocol = "{\"convention\": \"identity metrics, as in TrackEval\"}"

#define MATCHING                                                                                   \
    "Whole tracks are matched one to one so that the most boxes, called IDTP, have IoU of at "     \
    "least iou_threshold with their partner's. "

static const struct metric metrics[] = {
    {IDENTITY_METRIC(IDF1), .name = "idf1", .display_name = "IDF1",
     .description = "How well objects keep one id throughout: the F1 score of identified boxes.",
     .methodology = MATCHING "IDF1 is 2 IDTP / (true boxes + predicted boxes).",
     .example = TRACKING_EXAMPLE(0.5, "The first id identifies two boxes: 2 x 2/(4 + 4).")},
    {IDENTITY_METRIC(IDP), .name = "idp", .display_name = "Identity precision",
     .description = "The share of predicted boxes that are on their track's own object.",
     .methodology = MATCHING "IDP is IDTP / predicted boxes.",
     .example = TRACKING_EXAMPLE(0.5, "Two of the four predictions have the first id.")},
    {IDENTITY_METRIC(IDR), .name = "idr", .display_name = "Identity recall",
     .description = "The share of true boxes that are found under their object's own id.",
     .methodology = MATCHING "IDR is IDTP / true boxes.",
     .example = TRACKING_EXAMPLE(0.5, "The first id finds two of the four true boxes.")}};

const struct metric_set tracking_identity_metrics = {&tracking_family, "identity", metrics,
                                                     COUNT_OF(metrics), METRIC_SEQUENCE};
