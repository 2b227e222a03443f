/* The CLEAR MOT metrics (Bernardin and Stiefelhagen, 2008) and the track quality counts (Li, Huang
 * and Nevatia, 2009), as in TrackEval's clear.py. */
#include <float.h>

#include "core/metrics/tracking/assignment.h"
#include "core/metrics/tracking/family.h"

enum {
    MATCHES = TALLY_OWN,
    MATCHED_IOU,
    SWITCHES,
    RESUMED_RUNS,
    TRUE_TRACKS,
    TRACKS_MOSTLY_MATCHED,
    TRACKS_HARDLY_MATCHED,
    TALLY_SIZE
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

struct walk {
    const struct context *context;
    struct assigner *assigner;
    struct true_track *tracks;
    uint32_t step; /* counts from 1 the frames in which both sides have boxes */
    struct edge_list candidates;
    double *ious; /* of the candidates, whose scores include the bonus */
    size_t iou_capacity;
};

static void favour_continuity(struct walk *walk)
{
    for (size_t i = 0; i < walk->candidates.count; i++) {
        struct edge *candidate = &walk->candidates.edges[i];
        const struct true_track *track = &walk->tracks[candidate->row];
        bool continues =
            (track->continues_in == walk->step) & (track->partner == candidate->column);
        walk->ious[i] = candidate->score;
        candidate->score += continuity_bonus * continues;
    }
}

static bool match_frame(struct walk *walk, const struct frame_overlaps *frame, double least_iou,
                        double *tally, struct error *error)
{
    struct arena *arena = walk->context->arena;
    struct edge_list *candidates = &walk->candidates;
    if (!edge_list_select(arena, candidates, frame->edges, frame->count, least_iou) ||
        !arena_grow(arena, &walk->ious, &walk->iou_capacity, candidates->count,
                    sizeof *walk->ious)) {
        return FAIL_MEMORY(error);
    }
    walk->step++;
    favour_continuity(walk);
    struct assignment assignment;
    if (!assigner_solve(walk->assigner, candidates->edges, candidates->count, &assignment, error)) {
        return false;
    }
    double iou = 0;
    for (size_t i = 0; i < assignment.count; i++) {
        struct edge match = candidates->edges[assignment.edges[i]];
        struct true_track *track = &walk->tracks[match.row];
        if (track->matches > 0 && track->partner != match.column) {
            tally[SWITCHES]++;
        }
        if (track->matches > 0 && track->continues_in != walk->step) {
            tally[RESUMED_RUNS]++;
        }
        *track = (struct true_track){track->matches + 1, match.column, walk->step + 1};
        iou += walk->ious[assignment.edges[i]];
    }
    tally[MATCHES] += (double)assignment.count;
    tally[MATCHED_IOU] += iou;
    return true;
}

static void grade_tracks(const struct true_track *tracks, const struct scored_boxes *truth,
                         double *tally)
{
    for (size_t i = 0; i < truth->track_count; i++) {
        if (truth->per_track[i] > 0) {
            double share = (double)tracks[i].matches / truth->per_track[i];
            tally[TRUE_TRACKS]++;
            tally[TRACKS_MOSTLY_MATCHED] += share > 0.8;
            tally[TRACKS_HARDLY_MATCHED] += share < 0.2;
        }
    }
}

static bool count_sequence(const struct context *context, const struct sequence_overlaps *sequence,
                           double iou_threshold, double *tally, struct error *error)
{
    struct walk walk = {
        .context = context,
        .assigner = assigner_create(context, sequence->predictions.track_count),
        .tracks = ARENA_NEW(context->arena, struct true_track, sequence->truth.track_count)};
    if (!walk.assigner || !walk.tracks) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < sequence->frame_count; i++) {
        const struct frame_overlaps *frame = &sequence->frames[i];
        if (frame->has_both_sides &&
            !match_frame(&walk, frame, iou_threshold - DBL_EPSILON, tally, error)) {
            return false;
        }
    }
    grade_tracks(walk.tracks, &sequence->truth, tally);
    return true;
}

static struct score score_tally(int which, const double *tally)
{
    double true_boxes = tally[TALLY_TRUE_BOXES];
    double false_positives = tally[TALLY_PREDICTED_BOXES] - tally[MATCHES];
    const char *no_match = "no prediction matches a true box";
    switch ((enum clear_metric)which) {
    case MOTA:
        return score_ratio(tally[MATCHES] - false_positives - tally[SWITCHES], true_boxes,
                           TRACKING_NO_TRUTH);
    case MOTP:
        return score_ratio(tally[MATCHES] - tally[MATCHED_IOU], tally[MATCHES], no_match);
    case MOTP_IOU:
        return score_ratio(tally[MATCHED_IOU], tally[MATCHES], no_match);
    case ID_SWITCHES:
        return score_of(tally[SWITCHES], true_boxes);
    case FALSE_POSITIVES:
        return score_of(false_positives, tally[TALLY_PREDICTED_BOXES]);
    case MISSES:
        return score_of(true_boxes - tally[MATCHES], true_boxes);
    case FRAGMENTATIONS:
        return score_of(tally[RESUMED_RUNS], true_boxes);
    case MOSTLY_TRACKED:
        return score_of(tally[TRACKS_MOSTLY_MATCHED], tally[TRUE_TRACKS]);
    case MOSTLY_LOST:
        break;
    }
    return score_of(tally[TRACKS_HARDLY_MATCHED], tally[TRUE_TRACKS]);
}

static const struct tracking_measure clear = {TALLY_SIZE, true, count_sequence, score_tally};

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
     .description = "Multi-object tracking accuracy: 1 less the errors per true box.",
     .methodology = MATCHING "MOTA is 1 - (misses + false positives + id switches) / true boxes, "
                             "with the counts summed over sequences. It can be negative.",
     .direction = HIGHER_IS_BETTER, .min = -INFINITY, .max = 1,
     .example = TRACKING_EXAMPLE(0.25, "A miss, a false positive and a switch: 1 - 3/4.")},
    {CLEAR_METRIC(MOTP), .name = "motp", .display_name = "MOTP (distance)",
     .description = "How far matched boxes are from the truth, as 1 less their mean IoU.",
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
