#include "core/metrics/tracking/overlaps.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "core/metrics/tracking/assignment.h"
#include "core/metrics/tracking/sweep.h"

enum {
    FRAMES_PER_TASK = 16,
    SLAB_EDGES = (1 << 17) - 64 /* just within one huge page */
};

/* TrackEval matches distractors at this IoU, whatever the job's own threshold is. */
static const double distractor_iou = 0.5 - DBL_EPSILON;

struct overlap_buffers {
    struct corners *corners; /* of the frame's true boxes, and then its predicted ones */
    size_t corner_capacity;
    struct sweep sweep;
    struct assignment_solver *solver;
    struct edge_list close;    /* the overlaps that could tie a prediction to a distractor */
    struct edge_list by_track; /* the same, so that ties go to the id that came first */
    struct edge *slab;         /* room for the frames' results */
    size_t slab_left;
    char padding[64]; /* keeps two threads' buffers off one cache line */
};

struct overlap_search {
    struct arena *arena;
    struct context scratch;
    const struct track_boxes *truth;
    const struct track_boxes *predictions;
    enum benchmark benchmark;
    int64_t frame_offset;
    struct overlap_buffers *thread_buffers;
    bool *is_excused; /* for each predicted box: it is on a distractor, and is not scored */
    struct sequence_overlaps *result;
};

/* One side's boxes in one frame. */
struct frame_boxes {
    size_t start;
    size_t count;
};

static bool is_scored(enum benchmark benchmark, struct track_label label)
{
    return label.is_flagged && (benchmark == BENCHMARK_MOT15 || label.class == TRACK_PEDESTRIAN);
}

static bool is_distractor(enum benchmark benchmark, struct track_label label)
{
    return label.class == TRACK_PERSON_ON_VEHICLE || label.class == TRACK_STATIC_PERSON ||
           label.class == TRACK_DISTRACTOR || label.class == TRACK_REFLECTION ||
           (label.class == TRACK_NON_MOTORISED_VEHICLE && benchmark == BENCHMARK_MOT20);
}

static struct frame_boxes boxes_at(const struct track_boxes *side, size_t frame)
{
    return (struct frame_boxes){side->frame_starts[frame],
                                side->frame_starts[frame + 1] - side->frame_starts[frame]};
}

static int compare_frames(const void *a, const void *b)
{
    int64_t first = *(const int64_t *)a;
    int64_t second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

static struct frame_boxes boxes_of_frame(const struct track_boxes *side, int64_t number)
{
    const int64_t *found =
        bsearch(&number, side->frames, side->frame_count, sizeof number, compare_frames);
    return found ? boxes_at(side, (size_t)(found - side->frames)) : (struct frame_boxes){0};
}

/* Turns an edge between two boxes of a frame into an edge between their tracks. */
static struct edge between_tracks(const struct overlap_search *search, struct frame_boxes truth,
                                  struct frame_boxes predictions, struct edge overlap)
{
    return (struct edge){search->truth->tracks[truth.start + overlap.row],
                         search->predictions->tracks[predictions.start + overlap.column],
                         overlap.score};
}

/* Marks the predictions that are assigned to distractors when all the truth competes for them. */
static bool excuse_distracted(const struct overlap_search *search, struct overlap_buffers *buffers,
                              struct frame_boxes truth, struct frame_boxes predictions,
                              size_t *excused, struct error *error)
{
    const struct sweep *sweep = &buffers->sweep;
    if (!buffers->solver) {
        buffers->solver =
            assignment_solver_create(&search->scratch, search->predictions->track_count);
    }
    if (!buffers->solver ||
        !edge_list_select(search->scratch.arena, &buffers->close, sweep->overlaps, sweep->count,
                          distractor_iou) ||
        !ARRAY_RESERVE(search->scratch.arena, buffers->by_track.edges, buffers->by_track.capacity,
                       buffers->close.count)) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < buffers->close.count; i++) {
        buffers->by_track.edges[i] =
            between_tracks(search, truth, predictions, buffers->close.edges[i]);
    }
    struct assignment assignment;
    if (!assignment_solve(buffers->solver, buffers->by_track.edges, buffers->close.count,
                          &assignment, error)) {
        return false;
    }
    for (size_t i = 0; i < assignment.count; i++) {
        struct edge match = buffers->close.edges[assignment.edges[i]];
        if (is_distractor(search->benchmark, search->truth->labels[truth.start + match.row])) {
            search->is_excused[predictions.start + match.column] = true;
            ++*excused;
        }
    }
    return true;
}

static bool make_room(const struct overlap_search *search, struct overlap_buffers *buffers,
                      struct error *error)
{
    size_t needed = buffers->sweep.count;
    if (needed <= buffers->slab_left) {
        return true;
    }
    size_t usual = MIN(search->truth->count, SLAB_EDGES);
    buffers->slab_left = needed > usual / 4 ? needed : usual;
    buffers->slab = ARENA_NEW(search->arena, struct edge, buffers->slab_left);
    return buffers->slab || FAIL_MEMORY(error);
}

static void keep_scored(const struct overlap_search *search, struct overlap_buffers *buffers,
                        struct frame_boxes truth, struct frame_boxes predictions,
                        struct frame_overlaps *frame)
{
    uint32_t count = 0;
    for (size_t i = 0; i < buffers->sweep.count; i++) {
        struct edge overlap = buffers->sweep.overlaps[i];
        size_t true_box = truth.start + overlap.row;
        size_t predicted_box = predictions.start + overlap.column;
        buffers->slab[count] = between_tracks(search, truth, predictions, overlap);
        count += is_scored(search->benchmark, search->truth->labels[true_box]) &&
                 !search->is_excused[predicted_box];
    }
    frame->edges = buffers->slab;
    frame->count = count;
    if (count > 0) {
        buffers->slab += count;
        buffers->slab_left -= count;
    }
}

static bool sweep_boxes(const struct overlap_search *search, struct overlap_buffers *buffers,
                        struct frame_boxes truth, struct frame_boxes predictions,
                        struct error *error)
{
    if (!ARRAY_RESERVE(search->scratch.arena, buffers->corners, buffers->corner_capacity,
                       truth.count + predictions.count)) {
        return FAIL_MEMORY(error);
    }
    struct corners *predicted = buffers->corners + truth.count;
    track_boxes_corners(search->truth, truth.start, truth.count, buffers->corners);
    track_boxes_corners(search->predictions, predictions.start, predictions.count, predicted);
    return sweep_frame(&buffers->sweep, (struct sorted_boxes){buffers->corners, truth.count},
                       (struct sorted_boxes){predicted, predictions.count}, error);
}

static bool find_in_frame(const struct overlap_search *search, struct overlap_buffers *buffers,
                          size_t frame, struct error *error)
{
    struct frame_boxes truth = boxes_at(search->truth, frame);
    struct frame_boxes predictions =
        boxes_of_frame(search->predictions, search->truth->frames[frame] - search->frame_offset);
    bool has_scored = false;
    bool has_distractors = false;
    for (size_t box = truth.start; box < truth.start + truth.count; box++) {
        has_scored |= is_scored(search->benchmark, search->truth->labels[box]);
        has_distractors |= is_distractor(search->benchmark, search->truth->labels[box]);
    }
    size_t excused = 0;
    if (!sweep_boxes(search, buffers, truth, predictions, error) ||
        !make_room(search, buffers, error) ||
        (has_distractors && search->benchmark != BENCHMARK_MOT15 &&
         !excuse_distracted(search, buffers, truth, predictions, &excused, error))) {
        return false;
    }
    keep_scored(search, buffers, truth, predictions, &search->result->frames[frame]);
    search->result->frames[frame].has_both_sides = has_scored && excused < predictions.count;
    return true;
}

static bool find_in_frames(void *data, struct index_range range, size_t thread, struct error *error)
{
    const struct overlap_search *search = data;
    search->thread_buffers[thread].sweep.context = &search->scratch;
    for (size_t frame = range.first; frame < range.end; frame++) {
        if (!find_in_frame(search, &search->thread_buffers[thread], frame, error)) {
            return FAIL_WITHIN(error, "frame %" PRId64, search->truth->frames[frame]);
        }
    }
    return true;
}

static void count_scored(const struct overlap_search *search)
{
    struct sequence_overlaps *result = search->result;
    for (size_t box = 0; box < search->truth->count; box++) {
        struct track_label label = search->truth->labels[box];
        bool scored = is_scored(search->benchmark, label);
        result->truth.per_track[search->truth->tracks[box]] += scored;
        result->truth.count += scored;
        result->dropped_for_class += label.is_flagged && !scored;
    }
    for (size_t box = 0; box < search->predictions->count; box++) {
        bool scored = !search->is_excused[box];
        result->predictions.per_track[search->predictions->tracks[box]] += scored;
        result->predictions.count += scored;
    }
}

static struct scored_boxes no_boxes_yet(struct arena *arena, const struct track_boxes *side)
{
    return (struct scored_boxes){.track_count = side->track_count,
                                 .per_track = ARENA_NEW(arena, uint32_t, side->track_count)};
}

static bool find_in_sequence(struct overlap_search *search, struct error *error)
{
    struct sequence_overlaps *result = search->result;
    size_t frame_count = search->truth->frame_count;
    *result = (struct sequence_overlaps){
        .frames = ARENA_NEW(search->arena, struct frame_overlaps, frame_count),
        .frame_count = frame_count,
        .truth = no_boxes_yet(search->arena, search->truth),
        .predictions = no_boxes_yet(search->arena, search->predictions)};
    search->thread_buffers = ARENA_NEW(search->scratch.arena, struct overlap_buffers,
                                       context_thread_count(&search->scratch));
    search->is_excused = ARENA_NEW(search->scratch.arena, bool, search->predictions->count);
    if (!result->frames || !result->truth.per_track || !result->predictions.per_track ||
        !search->thread_buffers || !search->is_excused) {
        return FAIL_MEMORY(error);
    }
    if (!parallel_for_ranges(&search->scratch, frame_count, FRAMES_PER_TASK, find_in_frames, search,
                             error)) {
        return false;
    }
    count_scored(search);
    return true;
}

bool overlaps_find(const struct context *context, const struct track_boxes *truth,
                   const struct track_boxes *predictions, enum benchmark benchmark,
                   int64_t frame_offset, struct sequence_overlaps *overlaps, struct error *error)
{
    struct overlap_search search = {.arena = context->arena,
                                    .truth = truth,
                                    .predictions = predictions,
                                    .benchmark = benchmark,
                                    .frame_offset = frame_offset,
                                    .result = overlaps};
    if (!context_with_scratch(context, &search.scratch, error)) {
        return false;
    }
    bool found = find_in_sequence(&search, error);
    arena_destroy(search.scratch.arena);
    return found;
}
