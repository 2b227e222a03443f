/* The CLEAR MOT metrics (Bernardin and Stiefelhagen, 2008) and the track quality counts (Li, Huang
 * and Nevatia, 2009), as in TrackEval's clear.py. */
#include <float.h>

#include "core/metrics/tracking/assignment.h"
#include "core/metrics/tracking/family.h"

enum {
    MATCHES = TOTALS_OWN,
    MATCHED_IOU,
    SWITCHES,
    RESUMED_RUNS,
    TRUE_TRACKS,
    TRACKS_MOSTLY_MATCHED,
    TRACKS_HARDLY_MATCHED,
    TOTALS_SIZE
};

enum clear_metric {
    MOTA,
    MOTP,
    MOTP_IOU,
    ID_SWITCHES,
    FALSE_POSITIVES,
    MISSES,
    FRAGMENTATIONS,
    MOSTLY_TRACKED,
    MOSTLY_LOST
};

/* Outweighs any gain in IoU, so that a match from the previous frame is kept while it can be. */
static const double continuity_bonus = 1000;

struct true_track {
    uint32_t matches;
    uint32_t partner;      /* its latest match, however old */
    uint32_t continues_in; /* the step after that match; 0 before any */
};

struct clear_matcher {
    const struct context *context;
    struct assignment_solver *solver;
    struct true_track *tracks;
    uint32_t step; /* counts from 1 the frames in which both sides have boxes */
    struct edge_list candidates;
    double *ious; /* of the candidates, whose scores include the bonus */
    size_t iou_capacity;
};

static void favour_continuity(struct clear_matcher *matcher)
{
    for (size_t i = 0; i < matcher->candidates.count; i++) {
        struct edge *candidate = &matcher->candidates.edges[i];
        const struct true_track *track = &matcher->tracks[candidate->row];
        bool continues =
            (track->continues_in == matcher->step) & (track->partner == candidate->column);
        matcher->ious[i] = candidate->score;
        candidate->score += continuity_bonus * continues;
    }
}

static bool match_frame(struct clear_matcher *matcher, const struct frame_overlaps *frame,
                        double least_iou, double *totals, struct error *error)
{
    struct arena *arena = matcher->context->arena;
    struct edge_list *candidates = &matcher->candidates;
    if (!edge_list_select(arena, candidates, frame->edges, frame->count, least_iou) ||
        !arena_grow(arena, &matcher->ious, &matcher->iou_capacity, candidates->count,
                    sizeof *matcher->ious)) {
        return FAIL_MEMORY(error);
    }
    matcher->step++;
    favour_continuity(matcher);
    struct assignment assignment;
    if (!assignment_solve(matcher->solver, candidates->edges, candidates->count, &assignment,
                          error)) {
        return false;
    }
    double iou = 0;
    for (size_t i = 0; i < assignment.count; i++) {
        struct edge match = candidates->edges[assignment.edges[i]];
        struct true_track *track = &matcher->tracks[match.row];
        if (track->matches > 0 && track->partner != match.column) {
            totals[SWITCHES]++;
        }
        if (track->matches > 0 && track->continues_in != matcher->step) {
            totals[RESUMED_RUNS]++;
        }
        *track = (struct true_track){track->matches + 1, match.column, matcher->step + 1};
        iou += matcher->ious[assignment.edges[i]];
    }
    totals[MATCHES] += (double)assignment.count;
    totals[MATCHED_IOU] += iou;
    return true;
}

static void grade_tracks(const struct true_track *tracks, const struct scored_boxes *truth,
                         double *totals)
{
    for (size_t i = 0; i < truth->track_count; i++) {
        if (truth->per_track[i] > 0) {
            double share = (double)tracks[i].matches / truth->per_track[i];
            totals[TRUE_TRACKS]++;
            totals[TRACKS_MOSTLY_MATCHED] += share > 0.8;
            totals[TRACKS_HARDLY_MATCHED] += share < 0.2;
        }
    }
}

static bool count_sequence(const struct context *context, const struct sequence_overlaps *sequence,
                           double iou_threshold, double *totals, struct error *error)
{
    struct clear_matcher matcher = {
        .context = context,
        .solver = assignment_solver_create(context, sequence->predictions.track_count),
        .tracks = ARENA_NEW(context->arena, struct true_track, sequence->truth.track_count)};
    if (!matcher.solver || !matcher.tracks) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < sequence->frame_count; i++) {
        const struct frame_overlaps *frame = &sequence->frames[i];
        if (frame->has_both_sides &&
            !match_frame(&matcher, frame, iou_threshold - DBL_EPSILON, totals, error)) {
            return false;
        }
    }
    grade_tracks(matcher.tracks, &sequence->truth, totals);
    return true;
}

static struct score score_of_totals(int which, const double *totals)
{
    double true_boxes = totals[TOTALS_TRUE_BOXES];
    double false_positives = totals[TOTALS_PREDICTED_BOXES] - totals[MATCHES];
    const char *no_match = "no prediction matches a true box";
    switch ((enum clear_metric)which) {
    case MOTA:
        return score_ratio(totals[MATCHES] - false_positives - totals[SWITCHES], true_boxes,
                           TRACKING_NO_TRUTH);
    case MOTP:
        return score_ratio(totals[MATCHES] - totals[MATCHED_IOU], totals[MATCHES], no_match);
    case MOTP_IOU:
        return score_ratio(totals[MATCHED_IOU], totals[MATCHES], no_match);
    case ID_SWITCHES:
        return score_of(totals[SWITCHES], true_boxes);
    case FALSE_POSITIVES:
        return score_of(false_positives, totals[TOTALS_PREDICTED_BOXES]);
    case MISSES:
        return score_of(true_boxes - totals[MATCHES], true_boxes);
    case FRAGMENTATIONS:
        return score_of(totals[RESUMED_RUNS], true_boxes);
    case MOSTLY_TRACKED:
        return score_of(totals[TRACKS_MOSTLY_MATCHED], totals[TRUE_TRACKS]);
    case MOSTLY_LOST:
        break;
    }
    return score_of(totals[TRACKS_HARDLY_MATCHED], totals[TRUE_TRACKS]);
}

static const struct tracking_method clear = {.totals_size = TOTALS_SIZE,
                                             .uses_threshold = true,
                                             .count = count_sequence,
                                             .score = score_of_totals,
                                             .ignoring_misses =
                                                 1 << MOTP | 1 << MOTP_IOU | 1 << ID_SWITCHES |
                                                 1 << FALSE_POSITIVES | 1 << FRAGMENTATIONS};

static bool compute(const struct metric *metric, const struct scope *scope,
                    const struct config *config, struct metric_output *output, struct error *error)
{
    return tracking_compute(&clear, metric, scope, config, output, error);
}

static bool find_losses(const struct scope *scope, const struct config *config, double *losses,
                        struct error *error)
{
    return tracking_losses(&clear, MOTA, scope, config, losses, error);
}

static bool describe(const struct scope *scope, const struct config *config, size_t unit,
                     json_t **facts, struct error *error)
{
    return tracking_describe(&clear, &tracking_clear_metrics, scope, config, unit, facts, error);
}

static const struct explainer explainer = {"errors per true box", find_losses, describe};

#define CLEAR_METRIC(kind)                                                                         \
    .which = (kind), .compute = compute, .options = tracking_options, .explainer = &explainer,     \
    .protocol = "{\"convention\": \"CLEAR MOT, as in TrackEval\"}"

#define MATCHING                                                                                   \
    "Each frame's boxes are matched one to one among pairs with IoU of at least iou_threshold: "   \
    "matches from the previous frame are kept, and the rest have the largest total IoU. "

static const struct metric metrics[] = {
    {CLEAR_METRIC(MOTA), .name = "mota", .display_name = "MOTA",
     .description = "Multi-object tracking accuracy: 1 minus the errors per true box.",
     .methodology = MATCHING "MOTA is 1 - (misses + false positives + id switches) / true boxes, "
                             "with the counts summed over sequences. It can be negative.",
     .direction = HIGHER_IS_BETTER, .min = -INFINITY, .max = 1,
     .example = TRACKING_EXAMPLE(0.25, "A miss, a false positive and a switch: 1 - 3/4.")},
    {CLEAR_METRIC(MOTP), .name = "motp", .display_name = "MOTP (distance)",
     .description = "How far matched boxes are from the truth, as 1 minus their mean IoU.",
     .methodology = MATCHING "MOTP is the mean of 1 - IoU over the matches. Leaderboards print "
                             "motp_iou under this name.",
     .direction = LOWER_IS_BETTER, .max = 1,
     .example = TRACKING_EXAMPLE(0.2 / 3, "The three matches are off by (0 + 0 + 0.2)/3.")},
    {CLEAR_METRIC(MOTP_IOU), .name = "motp_iou", .display_name = "MOTP (IoU)",
     .description = "The mean IoU of matched boxes, which MOTChallenge reports as MOTP.",
     .methodology = MATCHING "The value is the mean IoU of the matches of all sequences.",
     .direction = HIGHER_IS_BETTER, .max = 1,
     .example = TRACKING_EXAMPLE(2.8 / 3, "The three matches average (1 + 1 + 0.8)/3.")},
    {CLEAR_METRIC(ID_SWITCHES), .name = "id_switches", .display_name = "Identity switches",
     .description = "How often an object is matched under another id than before.",
     .methodology = MATCHING "A match is a switch if its id differs from that of the object's "
                             "latest earlier match, however long ago.",
     .direction = LOWER_IS_BETTER, .max = INFINITY,
     .example = TRACKING_EXAMPLE(1, "The id changes once.")},
    {CLEAR_METRIC(FALSE_POSITIVES), .name = "false_positives", .display_name = "False positives",
     .description = "Predicted boxes that match no true box.",
     .methodology = MATCHING "The predictions left over are counted, except those that the "
                             "benchmark excuses for being on a distractor.",
     .direction = LOWER_IS_BETTER, .max = INFINITY,
     .example = TRACKING_EXAMPLE(1, "Only the ghost is unmatched.")},
    {CLEAR_METRIC(MISSES), .name = "misses", .display_name = "Misses",
     .description = "True boxes that match no predicted box.",
     .methodology = MATCHING "The true boxes left over are counted.", .direction = LOWER_IS_BETTER,
     .max = INFINITY, .example = TRACKING_EXAMPLE(1, "The person is missed in frame 3.")},
    {CLEAR_METRIC(FRAGMENTATIONS), .name = "fragmentations", .display_name = "Fragmentations",
     .description = "How often an object is picked up again after being lost.",
     .methodology = MATCHING "Each run of matched frames after an object's first is counted. A "
                             "frame in which either side has no box does not end a run.",
     .direction = LOWER_IS_BETTER, .max = INFINITY,
     .example = TRACKING_EXAMPLE(1, "The person is picked up again once.")},
    {CLEAR_METRIC(MOSTLY_TRACKED), .name = "mostly_tracked", .display_name = "Mostly tracked",
     .description = "Objects that are matched in more than 80% of their frames.",
     .methodology = MATCHING "Matches under any id count, and exactly 80% is not enough.",
     .direction = HIGHER_IS_BETTER, .max = INFINITY,
     .example = TRACKING_EXAMPLE(0, "Three frames of four are not more than 80%.")},
    {CLEAR_METRIC(MOSTLY_LOST), .name = "mostly_lost", .display_name = "Mostly lost",
     .description = "Objects that are matched in less than 20% of their frames.",
     .methodology = MATCHING "Matches under any id count, and exactly 20% is not mostly lost.",
     .direction = LOWER_IS_BETTER, .max = INFINITY,
     .example = TRACKING_EXAMPLE(0, "Three frames of four are not less than 20%.")}};

const struct metric_set tracking_clear_metrics = {&tracking_family, "clear_mot", metrics,
                                                  COUNT_OF(metrics), METRIC_SEQUENCE};
