#include "core/metrics/tracking/hota_matching.h"

#include <float.h>
#include <sys/param.h>

#include "core/base/sum.h"
#include "core/metrics/tracking/assignment.h"
#include "core/metrics/tracking/track_pairs.h"

enum {
    FRAMES_PER_TASK = 16
};

struct hota_match {
    uint32_t pair;
    uint32_t alphas; /* how many of them its IoU reaches */
};

struct matched_frame {
    uint32_t *pairs; /* for each overlap, the number of its pair of tracks */
    struct hota_match *matches;
    size_t match_count;
};

/* Indexed by level: the number of alphas that a match's IoU reaches. */
struct level_sums {
    size_t matches[HOTA_ALPHAS + 1];
    double iou[HOTA_ALPHAS + 1];
};

struct hota_buffers {
    struct assignment_solver *solver;
    struct edge *weighted;
    size_t capacity;
};

struct hota_matcher {
    const struct context *context;
    const struct sequence_overlaps *sequence;
    struct track_pairs pairs; /* each pair's sum becomes its global alignment score */
    struct matched_frame *frames;
    struct hota_buffers *thread_buffers;
    size_t task_count;
    struct level_sums
        *task_sums; /* by task, since sums by thread would vary in their last digits */
};

static double boxes_of(const struct hota_matcher *matcher, struct edge pair)
{
    return (double)matcher->sequence->truth.per_track[pair.row] +
           matcher->sequence->predictions.per_track[pair.column];
}

/* Adds to each pair of tracks its IoU in this frame, divided by the total IoU that its two boxes
 * have with all boxes. `row_sums` and `column_sums` are scratch, and are left at 0. `rows` gets the
 * number of true boxes that overlap anything. */
static bool add_frame_alignment(struct hota_matcher *matcher, size_t index, double *row_sums,
                                double *column_sums, size_t *rows, struct error *error)
{
    const struct edge *edges = matcher->sequence->frames[index].edges;
    size_t count = matcher->sequence->frames[index].count;
    uint32_t *pairs = matcher->frames[index].pairs;
    if (!track_pairs_find(&matcher->pairs, edges, count, pairs)) {
        return FAIL_MEMORY(error);
    }
    size_t row_count = 0;
    for (size_t i = 0; i < count; i++) {
        row_count += i == 0 || edges[i].row != edges[i - 1].row;
        row_sums[edges[i].row] += edges[i].score;
        column_sums[edges[i].column] += edges[i].score;
    }
    for (size_t i = 0; i < count; i++) {
        double all = row_sums[edges[i].row] + column_sums[edges[i].column] - edges[i].score;
        matcher->pairs.sums[pairs[i]] += all > DBL_EPSILON ? edges[i].score / all : 0;
    }
    for (size_t i = 0; i < count; i++) {
        row_sums[edges[i].row] = column_sums[edges[i].column] = 0;
    }
    *rows = row_count;
    return true;
}

/* The first pass: how well each pair of tracks goes together over the whole sequence. */
static bool align_tracks(struct hota_matcher *matcher, struct error *error)
{
    const struct sequence_overlaps *sequence = matcher->sequence;
    struct arena *arena = matcher->context->arena;
    size_t overlap_count = 0;
    for (size_t i = 0; i < sequence->frame_count; i++) {
        overlap_count += sequence->frames[i].count;
    }
    uint32_t *pairs = ARENA_NEW(arena, uint32_t, overlap_count);
    struct hota_match *matches = ARENA_NEW(arena, struct hota_match, sequence->truth.count);
    double *row_sums = ARENA_NEW(arena, double, sequence->truth.track_count);
    double *column_sums = ARENA_NEW(arena, double, sequence->predictions.track_count);
    if (!pairs || !matches || !row_sums || !column_sums) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < sequence->frame_count; i++) {
        size_t most_matches;
        matcher->frames[i] = (struct matched_frame){.pairs = pairs, .matches = matches};
        if (!add_frame_alignment(matcher, i, row_sums, column_sums, &most_matches, error) ||
            !context_may_continue(matcher->context, error)) {
            return false;
        }
        pairs += sequence->frames[i].count;
        matches += most_matches;
    }
    for (size_t i = 0; i < matcher->pairs.numbers.count; i++) {
        struct edge pair = track_pairs_get(&matcher->pairs, i);
        matcher->pairs.sums[i] = pair.score / (boxes_of(matcher, pair) - pair.score);
    }
    return true;
}

static uint32_t alphas_reached(double iou)
{
    /* The guess is one short at most, so that only one comparison decides. */
    uint32_t reached = (uint32_t)(iou * (HOTA_ALPHAS + 1) - 0.5);
    return reached + (reached < HOTA_ALPHAS && iou >= hota_alpha(reached) - DBL_EPSILON);
}

static bool match_frame(const struct hota_matcher *matcher, struct hota_buffers *buffers,
                        size_t index, struct level_sums *sums, struct error *error)
{
    const struct frame_overlaps *overlaps = &matcher->sequence->frames[index];
    struct matched_frame *frame = &matcher->frames[index];
    if (!ARRAY_RESERVE(matcher->context->arena, buffers->weighted, buffers->capacity,
                       overlaps->count)) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < overlaps->count; i++) {
        buffers->weighted[i] = overlaps->edges[i];
        buffers->weighted[i].score *= matcher->pairs.sums[frame->pairs[i]];
    }
    struct assignment assignment;
    if (!assignment_solve(buffers->solver, buffers->weighted, overlaps->count, &assignment,
                          error)) {
        return false;
    }
    for (size_t i = 0; i < assignment.count; i++) {
        double iou = overlaps->edges[assignment.edges[i]].score;
        uint32_t alphas = alphas_reached(iou);
        frame->matches[i] = (struct hota_match){frame->pairs[assignment.edges[i]], alphas};
        sums->matches[alphas]++;
        sums->iou[alphas] += iou;
    }
    frame->match_count = assignment.count;
    return true;
}

/* The second pass: one assignment in each frame, whatever the alpha. */
static bool match_frames(void *data, struct index_range range, size_t thread, struct error *error)
{
    const struct hota_matcher *matcher = data;
    const struct sequence_overlaps *sequence = matcher->sequence;
    struct hota_buffers *buffers = &matcher->thread_buffers[thread];
    if (!buffers->solver) {
        buffers->solver =
            assignment_solver_create(matcher->context, sequence->predictions.track_count);
    }
    if (!buffers->solver) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = range.first; i < range.end; i++) {
        if (!match_frame(matcher, buffers, i, &matcher->task_sums[range.index], error)) {
            return false;
        }
    }
    return true;
}

/* The matches' pairs of tracks, grouped by how many alphas they reach. */
struct matches_by_level {
    uint32_t *pairs;
    size_t starts[HOTA_ALPHAS + 2];
    struct sum iou[HOTA_ALPHAS + 1];
};

static bool group_by_level(const struct hota_matcher *matcher, struct matches_by_level *levels,
                           struct error *error)
{
    for (size_t task = 0; task < matcher->task_count; task++) {
        for (size_t level = 0; level <= HOTA_ALPHAS; level++) {
            levels->starts[level] += matcher->task_sums[task].matches[level];
            sum_add(&levels->iou[level], matcher->task_sums[task].iou[level]);
        }
    }
    /* Each level's end, which filling it backwards turns into its start. */
    for (size_t level = 1; level < COUNT_OF(levels->starts); level++) {
        levels->starts[level] += levels->starts[level - 1];
    }
    levels->pairs = ARENA_NEW(matcher->context->arena, uint32_t, levels->starts[HOTA_ALPHAS]);
    if (!levels->pairs) {
        return FAIL_MEMORY(error);
    }
    const struct matched_frame *end = matcher->frames + matcher->sequence->frame_count;
    for (const struct matched_frame *frame = matcher->frames; frame < end; frame++) {
        for (size_t i = 0; i < frame->match_count; i++) {
            levels->pairs[--levels->starts[frame->matches[i].alphas]] = frame->matches[i].pair;
        }
    }
    return true;
}

/* A pair of tracks with a match at the current alpha. */
struct matched_pair {
    double matches;
    double boxes;
};

/* Goes from the strictest alpha down, so that each only adds matches to those of the one before. */
static bool sum_levels(const struct hota_matcher *matcher, const struct matches_by_level *levels,
                       double *sums, struct error *error)
{
    struct arena *arena = matcher->context->arena;
    size_t pair_count = matcher->pairs.numbers.count;
    uint32_t *places = ARENA_NEW(arena, uint32_t, pair_count); /* from 1 */
    size_t match_count = levels->starts[HOTA_ALPHAS + 1];
    struct matched_pair *matched =
        ARENA_NEW(arena, struct matched_pair, MIN(pair_count, match_count));
    if (!places || !matched) {
        return FAIL_MEMORY(error);
    }
    uint32_t matched_count = 0;
    double iou = 0;
    for (size_t level = HOTA_ALPHAS; level > 0; level--) {
        for (size_t i = levels->starts[level]; i < levels->starts[level + 1]; i++) {
            uint32_t pair = levels->pairs[i];
            if (!places[pair]) {
                matched[matched_count].boxes =
                    boxes_of(matcher, track_pairs_get(&matcher->pairs, pair));
                places[pair] = ++matched_count;
            }
            matched[places[pair] - 1].matches++;
        }
        double association = 0;
        for (const struct matched_pair *pair = matched; pair < matched + matched_count; pair++) {
            association += pair->matches * pair->matches / (pair->boxes - pair->matches);
        }
        iou += sum_value(levels->iou[level]);
        double *at_alpha = sums + (level - 1) * HOTA_SUMS;
        at_alpha[HOTA_MATCHES] = (double)(match_count - levels->starts[level]);
        at_alpha[HOTA_ASSOCIATION] = association;
        at_alpha[HOTA_IOU] = iou;
    }
    return true;
}

bool hota_sum_matches(const struct context *context, const struct sequence_overlaps *sequence,
                      double *sums, struct error *error)
{
    size_t task_count = index_range_count(sequence->frame_count, FRAMES_PER_TASK);
    struct hota_matcher matcher = {
        .context = context,
        .sequence = sequence,
        .pairs.numbers.arena = context->arena,
        .frames = ARENA_NEW(context->arena, struct matched_frame, sequence->frame_count),
        .thread_buffers =
            ARENA_NEW(context->arena, struct hota_buffers, context_thread_count(context)),
        .task_count = task_count,
        .task_sums = ARENA_NEW(context->arena, struct level_sums, task_count)};
    if (!matcher.frames || !matcher.thread_buffers || !matcher.task_sums) {
        return FAIL_MEMORY(error);
    }
    struct matches_by_level levels = {0};
    return align_tracks(&matcher, error) &&
           parallel_for_ranges(context, sequence->frame_count, FRAMES_PER_TASK, match_frames,
                               &matcher, error) &&
           group_by_level(&matcher, &levels, error) && sum_levels(&matcher, &levels, sums, error);
}
