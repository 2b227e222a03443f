/* Higher order tracking accuracy and its parts (Luiten and others, 2021). */
#include <assert.h>

#include "core/metrics/chart.h"
#include "core/metrics/tracking/family.h"
#include "core/metrics/tracking/hota_matching.h"

enum {
    TOTALS_SIZE = TOTALS_OWN + HOTA_ALPHAS * HOTA_SUMS
};
static_assert((int)TOTALS_SIZE <= TOTALS_SIZE_LIMIT, "HOTA's totals must fit");

enum hota_metric {
    HOTA,
    DETA,
    ASSA,
    LOCA
};

static bool count_sequence(const struct context *context, const struct sequence_overlaps *sequence,
                           double iou_threshold, double *totals, struct error *error)
{
    (void)iou_threshold;
    return hota_sum_matches(context, sequence, totals + TOTALS_OWN, error);
}

static double count_boxes(const double *totals)
{
    return totals[TOTALS_TRUE_BOXES] + totals[TOTALS_PREDICTED_BOXES];
}

static double value_at_alpha(int which, const double *totals, size_t alpha)
{
    const double *sums = totals + TOTALS_OWN + alpha * HOTA_SUMS;
    double matches = sums[HOTA_MATCHES];
    if (matches == 0) {
        return which == LOCA ? 1 : 0;
    }
    double detection = matches / (count_boxes(totals) - matches);
    double association = sums[HOTA_ASSOCIATION] / matches;
    const double values[] = {[HOTA] = sqrt(detection * association),
                             [DETA] = detection,
                             [ASSA] = association,
                             [LOCA] = sums[HOTA_IOU] / matches};
    return values[which];
}

static struct score score_of_totals(int which, const double *totals)
{
    bool is_over_matches = which == ASSA || which == LOCA;
    double samples = is_over_matches ? totals[TOTALS_OWN + HOTA_MATCHES] : count_boxes(totals);
    if (samples == 0) {
        return score_undefined(is_over_matches ? "no prediction matches a true box at any alpha"
                                               : TRACKING_NO_BOXES,
                               0);
    }
    double total = 0;
    for (size_t alpha = 0; alpha < HOTA_ALPHAS; alpha++) {
        total += value_at_alpha(which, totals, alpha);
    }
    return score_of(total / HOTA_ALPHAS, samples);
}

/* LocA counts as 1 at an alpha with no match, so below an IoU of 0.5 worse boxes score higher. */
static const struct tracking_method hota = {.totals_size = TOTALS_SIZE,
                                            .count = count_sequence,
                                            .score = score_of_totals,
                                            .ignoring_misses = 1 << ASSA | 1 << LOCA,
                                            .matches_at =
                                                HOTA_ALPHAS / 2 * HOTA_SUMS + HOTA_MATCHES};

static bool compute(const struct metric *metric, const struct scope *scope,
                    const struct config *config, struct metric_output *output, struct error *error)
{
    return tracking_compute(&hota, metric, scope, config, output, error);
}

static bool add_curve(json_t *chart, const struct metric *metric, const double *totals)
{
    double points[HOTA_ALPHAS][2];
    for (size_t alpha = 0; alpha < HOTA_ALPHAS; alpha++) {
        points[alpha][0] = (double)(alpha + 1) / (HOTA_ALPHAS + 1);
        points[alpha][1] = value_at_alpha(metric->which, totals, alpha);
    }
    return chart_add_series(chart, text_of(metric->display_name), points[0], HOTA_ALPHAS, 2);
}

static bool chart_alphas(const struct scope *scope, const struct config *config, json_t **chart,
                         struct error *error)
{
    double totals[TOTALS_SIZE_LIMIT];
    if (!tracking_sum_totals(&hota, scope, config, totals, error)) {
        return false;
    }
    if (score_of_totals(LOCA, totals).reason) {
        return true;
    }
    *chart = chart_lines("HOTA and its parts", "alpha (least IoU of a match)", "score",
                         FRAME_UNIT_SQUARE);
    for (size_t i = 0; i < tracking_hota_metrics.count; i++) {
        if (!add_curve(*chart, &tracking_hota_metrics.metrics[i], totals)) {
            return FAIL_MEMORY(error);
        }
    }
    return true;
}

static bool find_losses(const struct scope *scope, const struct config *config, double *losses,
                        struct error *error)
{
    return tracking_losses(&hota, HOTA, scope, config, losses, error);
}

static bool describe(const struct scope *scope, const struct config *config, size_t unit,
                     json_t **facts, struct error *error)
{
    return tracking_describe(&hota, &tracking_hota_metrics, scope, config, unit, facts, error);
}

static const struct detail over_alpha = {.name = "hota_over_alpha", .build = chart_alphas};
static const struct explainer explainer = {"1 - HOTA", find_losses, describe};

#define HOTA_METRIC(kind)                                                                          \
    .which = (kind), .compute = compute, .options = tracking_options, .explainer = &explainer,     \
    .check = tracking_refuse_iou_threshold, .details = DETAILS(&over_alpha),                       \
    .direction = HIGHER_IS_BETTER, .max = 1,                                                       \
    .protocol = "{\"convention\": \"HOTA, as in TrackEval\", \"alpha\": \"0.05:0.05:0.95\"}"

#define MATCHING                                                                                   \
    "Each frame's boxes are matched once, by their IoU times how well their tracks go together "   \
    "over the sequence. The value is the mean over 19 IoU thresholds, called alphas, from 0.05 "   \
    "to 0.95. At each alpha, only the matches with at least that IoU count. "

static const struct metric metrics[] = {
    {HOTA_METRIC(HOTA), .name = "hota", .display_name = "HOTA",
     .description = "Higher order tracking accuracy: detection and association in equal measure.",
     .methodology = MATCHING "HOTA at one alpha is the square root of DetA times AssA.",
     .example = TRACKING_EXAMPLE((16 * 0.5 + 3 * 0.40824829046386302) / 19,
                                 "16 alphas give the root of 3/5 x 5/12, and the 3 above 0.8 the "
                                 "root of 1/3 x 1/2.")},
    {HOTA_METRIC(DETA), .name = "deta", .display_name = "DetA",
     .description = "HOTA's detection accuracy: how well boxes are found, whatever their ids.",
     .methodology =
         MATCHING "DetA at one alpha is matches / (true boxes + predicted boxes - matches).",
     .example = TRACKING_EXAMPLE((16 * 0.6 + 3 / 3.0) / 19,
                                 "16 alphas have three matches, 3/5; the 3 above 0.8 have two, "
                                 "2/6.")},
    {HOTA_METRIC(ASSA), .name = "assa", .display_name = "AssA",
     .description = "HOTA's association accuracy: how well matched boxes keep their ids.",
     .methodology =
         MATCHING "Each match joins a true track and a predicted one. It scores the matches "
                  "between those two tracks, over the boxes in either of them, with a matched pair "
                  "counted once. AssA at one alpha is the mean of these scores.",
     .example = TRACKING_EXAMPLE((16 * 5 / 12.0 + 3 * 0.5) / 19,
                                 "16 alphas give (2/4 + 2/4 + 1/4)/3, and the 3 above 0.8 give "
                                 "2/4.")},
    {HOTA_METRIC(LOCA), .name = "loca", .display_name = "LocA",
     .description = "HOTA's localization accuracy: the mean IoU of matched boxes.",
     .methodology =
         MATCHING "LocA at one alpha is the matches' mean IoU, or 1 if there is no match.",
     .example = TRACKING_EXAMPLE((16 * 2.8 / 3 + 3) / 19,
                                 "16 alphas give (1 + 1 + 0.8)/3, and the 3 above 0.8 give 1.")}};

const struct metric_set tracking_hota_metrics = {&tracking_family, "hota", metrics,
                                                 COUNT_OF(metrics), METRIC_SEQUENCE};
