#include "core/metrics/tracking/hota_matching.h"

#include <float.h>
#include <sys/param.h>

#include "core/base/sum.h"
#include "core/metrics/tracking/assignment.h"
#include "core/metrics/tracking/track_pairs.h"

enum {
    FRAMES_PER_TASK = 16
};

struct match {
    uint32_t pair;
    uint32_t alphas; /* how many of them its IoU reaches */
};

struct matched_frame {
    uint32_t *pairs; /* for each overlap, the number of its pair of tracks */
    struct match *matches;
    size_t match_count;
};

/* By the number of alphas reached. */
struct level_sums {
    size_t matches[HOTA_ALPHAS + 1];
    double iou[HOTA_ALPHAS + 1];
};

struct thread {
    struct assigner *assigner;
    struct edge *weighted;
    size_t capacity;
};

struct matching {
    const struct context *context;
    const struct sequence_overlaps *sequence;
    struct track_pairs pairs; /* whose sums become the tracks' alignment */
    struct matched_frame *frames;
    struct thread *threads;
    size_t task_count;
    struct level_sums *task_sums; /* not by thread, which would make the last digits vary */
};

static double boxes_of(const struct matching *matching, struct edge pair)
{
    return (double)matching->sequence->truth.per_track[pair.row] +
           matching->sequence->predictions.per_track[pair.column];
}

/* Adds each overlap's share of all the overlap that its two boxes have. The sums by track start and
 * end at 0. `rows` gets how many true boxes overlap anything. */
static bool share_out_frame(struct matching *matching, size_t index, double *row_sums,
                            double *column_sums, size_t *rows, struct error *error)
{
    const struct edge *edges = matching->sequence->frames[index].edges;
    size_t count = matching->sequence->frames[index].count;
    uint32_t *pairs = matching->frames[index].pairs;
    if (!track_pairs_find(&matching->pairs, edges, count, pairs)) {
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
        matching->pairs.sums[pairs[i]] += all > DBL_EPSILON ? edges[i].score / all : 0;
    }
    for (size_t i = 0; i < count; i++) {
        row_sums[edges[i].row] = column_sums[edges[i].column] = 0;
    }
    *rows = row_count;
    return true;
}

/* The first pass: how well each pair of tracks goes together over the whole sequence. */
static bool align_tracks(struct matching *matching, struct error *error)
{
    const struct sequence_overlaps *sequence = matching->sequence;
    struct arena *arena = matching->context->arena;
    size_t overlap_count = 0;
    for (size_t i = 0; i < sequence->frame_count; i++) {
        overlap_count += sequence->frames[i].count;
    }
    uint32_t *pairs = ARENA_NEW(arena, uint32_t, overlap_count);
    struct match *matches = ARENA_NEW(arena, struct match, sequence->truth.count);
    double *row_sums = ARENA_NEW(arena, double, sequence->truth.track_count);
    double *column_sums = ARENA_NEW(arena, double, sequence->predictions.track_count);
    if (!pairs || !matches || !row_sums || !column_sums) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < sequence->frame_count; i++) {
        size_t most_matches;
        matching->frames[i] = (struct matched_frame){.pairs = pairs, .matches = matches};
        if (!share_out_frame(matching, i, row_sums, column_sums, &most_matches, error) ||
            !context_may_continue(matching->context, error)) {
            return false;
        }
        pairs += sequence->frames[i].count;
        matches += most_matches;
    }
    for (size_t i = 0; i < matching->pairs.numbers.count; i++) {
        struct edge pair = track_pairs_get(&matching->pairs, i);
        matching->pairs.sums[i] = pair.score / (boxes_of(matching, pair) - pair.score);
    }
    return true;
}

static uint32_t alphas_reached(double iou)
{
    /* The guess is one short at most, so that only one comparison decides. */
    uint32_t reached = (uint32_t)(iou * (HOTA_ALPHAS + 1) - 0.5);
    return reached + (reached < HOTA_ALPHAS && iou >= hota_alpha(reached) - DBL_EPSILON);
}

static bool match_frame(const struct matching *matching, struct thread *thread, size_t index,
                        struct level_sums *sums, struct error *error)
{
    const struct frame_overlaps *overlaps = &matching->sequence->frames[index];
    struct matched_frame *frame = &matching->frames[index];
    if (!ARRAY_RESERVE(matching->context->arena, thread->weighted, thread->capacity,
                       overlaps->count)) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < overlaps->count; i++) {
        thread->weighted[i] = overlaps->edges[i];
        thread->weighted[i].score *= matching->pairs.sums[frame->pairs[i]];
    }
    struct assignment assignment;
    if (!assigner_solve(thread->assigner, thread->weighted, overlaps->count, &assignment, error)) {
        return false;
    }
    for (size_t i = 0; i < assignment.count; i++) {
        double iou = overlaps->edges[assignment.edges[i]].score;
        uint32_t alphas = alphas_reached(iou);
        frame->matches[i] = (struct match){frame->pairs[assignment.edges[i]], alphas};
        sums->matches[alphas]++;
        sums->iou[alphas] += iou;
    }
    frame->match_count = assignment.count;
    return true;
}

/* The second pass: one assignment in each frame, whatever the alpha. */
static bool match_frames(void *data, struct index_range range, size_t thread_number,
                         struct error *error)
{
    const struct matching *matching = data;
    const struct sequence_overlaps *sequence = matching->sequence;
    struct thread *thread = &matching->threads[thread_number];
    if (!thread->assigner) {
        thread->assigner = assigner_create(matching->context, sequence->predictions.track_count);
    }
    if (!thread->assigner) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = range.first; i < range.end; i++) {
        if (!match_frame(matching, thread, i, &matching->task_sums[range.index], error)) {
            return false;
        }
    }
    return true;
}

/* The matches' pairs of tracks, grouped by how many alphas they reach. */
struct levels {
    uint32_t *pairs;
    size_t starts[HOTA_ALPHAS + 2];
    struct sum iou[HOTA_ALPHAS + 1];
};

static bool group_by_level(const struct matching *matching, struct levels *levels,
                           struct error *error)
{
    for (size_t task = 0; task < matching->task_count; task++) {
        for (size_t level = 0; level <= HOTA_ALPHAS; level++) {
            levels->starts[level] += matching->task_sums[task].matches[level];
            sum_add(&levels->iou[level], matching->task_sums[task].iou[level]);
        }
    }
    /* Each level's end, which filling it backwards turns into its start. */
    for (size_t level = 1; level < COUNT_OF(levels->starts); level++) {
        levels->starts[level] += levels->starts[level - 1];
    }
    levels->pairs = ARENA_NEW(matching->context->arena, uint32_t, levels->starts[HOTA_ALPHAS]);
    if (!levels->pairs) {
        return FAIL_MEMORY(error);
    }
    const struct matched_frame *end = matching->frames + matching->sequence->frame_count;
    for (const struct matched_frame *frame = matching->frames; frame < end; frame++) {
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
static bool sum_levels(const struct matching *matching, const struct levels *levels, double *sums,
                       struct error *error)
{
    struct arena *arena = matching->context->arena;
    size_t pair_count = matching->pairs.numbers.count;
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
                    boxes_of(matching, track_pairs_get(&matching->pairs, pair));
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

bool hota_match(const struct context *context, const struct sequence_overlaps *sequence,
                double *sums, struct error *error)
{
    size_t task_count = index_range_count(sequence->frame_count, FRAMES_PER_TASK);
    struct matching matching = {
        .context = context,
        .sequence = sequence,
        .pairs.numbers.arena = context->arena,
        .frames = ARENA_NEW(context->arena, struct matched_frame, sequence->frame_count),
        .threads = ARENA_NEW(context->arena, struct thread, context_thread_count(context)),
        .task_count = task_count,
        .task_sums = ARENA_NEW(context->arena, struct level_sums, task_count)};
    if (!matching.frames || !matching.threads || !matching.task_sums) {
        return FAIL_MEMORY(error);
    }
    struct levels levels = {0};
    return align_tracks(&matching, error) &&
           parallel_for_ranges(context, sequence->frame_count, FRAMES_PER_TASK, match_frames,
                               &matching, error) &&
           group_by_level(&matching, &levels, error) && sum_levels(&matching, &levels, sums, error);
}
