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

/* Whatever the job's own threshold. */
static const double distractor_iou = 0.5 - DBL_EPSILON;

struct thread {
    struct corners *corners; /* of the frame's true boxes, and then its predicted ones */
    size_t corner_capacity;
    struct sweep sweep;
    struct assigner *assigner;
    struct edge_list close;    /* the overlaps that could tie a prediction to a distractor */
    struct edge_list by_track; /* the same, so that ties go to the id that came first */
    struct edge *slab;         /* room for the frames' results */
    size_t slab_left;
    char apart[64]; /* from the next thread's cache line */
};

struct finding {
    struct arena *arena;
    struct context scratch;
    const struct track_boxes *truth;
    const struct track_boxes *predictions;
    enum benchmark benchmark;
    int64_t frame_offset;
    struct thread *threads;
    bool *is_excused; /* for each predicted box: it is on a distractor, and is not scored */
    struct sequence_overlaps *result;
};

/* One side's boxes in one frame. */
struct span {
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

static struct span span_of(const struct track_boxes *side, size_t frame)
{
    return (struct span){side->frame_starts[frame],
                         side->frame_starts[frame + 1] - side->frame_starts[frame]};
}

static int compare_frames(const void *a, const void *b)
{
    int64_t first = *(const int64_t *)a;
    int64_t second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

static struct span span_of_number(const struct track_boxes *side, int64_t number)
{
    const int64_t *found =
        bsearch(&number, side->frames, side->frame_count, sizeof number, compare_frames);
    return found ? span_of(side, (size_t)(found - side->frames)) : (struct span){0};
}

/* An overlap of two places in a frame, as one of their boxes' tracks. */
static struct edge between_tracks(const struct finding *finding, struct span truth,
                                  struct span predictions, struct edge overlap)
{
    return (struct edge){finding->truth->tracks[truth.start + overlap.row],
                         finding->predictions->tracks[predictions.start + overlap.column],
                         overlap.score};
}

/* Marks the predictions that are assigned to distractors when all the truth competes for them. */
static bool excuse_distracted(const struct finding *finding, struct thread *thread,
                              struct span truth, struct span predictions, size_t *excused,
                              struct error *error)
{
    const struct sweep *sweep = &thread->sweep;
    if (!thread->assigner) {
        thread->assigner = assigner_create(&finding->scratch, finding->predictions->track_count);
    }
    if (!thread->assigner ||
        !edge_list_select(finding->scratch.arena, &thread->close, sweep->overlaps, sweep->count,
                          distractor_iou) ||
        !ARRAY_RESERVE(finding->scratch.arena, thread->by_track.edges, thread->by_track.capacity,
                       thread->close.count)) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < thread->close.count; i++) {
        thread->by_track.edges[i] =
            between_tracks(finding, truth, predictions, thread->close.edges[i]);
    }
    struct assignment assignment;
    if (!assigner_solve(thread->assigner, thread->by_track.edges, thread->close.count, &assignment,
                        error)) {
        return false;
    }
    for (size_t i = 0; i < assignment.count; i++) {
        struct edge match = thread->close.edges[assignment.edges[i]];
        if (is_distractor(finding->benchmark, finding->truth->labels[truth.start + match.row])) {
            finding->is_excused[predictions.start + match.column] = true;
            ++*excused;
        }
    }
    return true;
}

static bool make_room(const struct finding *finding, struct thread *thread, struct error *error)
{
    size_t needed = thread->sweep.count;
    if (needed <= thread->slab_left) {
        return true;
    }
    size_t usual = MIN(finding->truth->count, SLAB_EDGES);
    thread->slab_left = needed > usual / 4 ? needed : usual;
    thread->slab = ARENA_NEW(finding->arena, struct edge, thread->slab_left);
    return thread->slab || FAIL_MEMORY(error);
}

static void keep_scored(const struct finding *finding, struct thread *thread, struct span truth,
                        struct span predictions, struct frame_overlaps *frame)
{
    uint32_t count = 0;
    for (size_t i = 0; i < thread->sweep.count; i++) {
        struct edge overlap = thread->sweep.overlaps[i];
        size_t true_box = truth.start + overlap.row;
        size_t predicted_box = predictions.start + overlap.column;
        thread->slab[count] = between_tracks(finding, truth, predictions, overlap);
        count += is_scored(finding->benchmark, finding->truth->labels[true_box]) &&
                 !finding->is_excused[predicted_box];
    }
    frame->edges = thread->slab;
    frame->count = count;
    if (count > 0) {
        thread->slab += count;
        thread->slab_left -= count;
    }
}

static bool sweep_spans(const struct finding *finding, struct thread *thread, struct span truth,
                        struct span predictions, struct error *error)
{
    if (!ARRAY_RESERVE(finding->scratch.arena, thread->corners, thread->corner_capacity,
                       truth.count + predictions.count)) {
        return FAIL_MEMORY(error);
    }
    struct corners *predicted = thread->corners + truth.count;
    track_boxes_corners(finding->truth, truth.start, truth.count, thread->corners);
    track_boxes_corners(finding->predictions, predictions.start, predictions.count, predicted);
    return sweep_frame(&thread->sweep, (struct box_run){thread->corners, truth.count},
                       (struct box_run){predicted, predictions.count}, error);
}

static bool find_in_frame(const struct finding *finding, struct thread *thread, size_t frame,
                          struct error *error)
{
    struct span truth = span_of(finding->truth, frame);
    struct span predictions =
        span_of_number(finding->predictions, finding->truth->frames[frame] - finding->frame_offset);
    bool has_scored = false;
    bool has_distractors = false;
    for (size_t box = truth.start; box < truth.start + truth.count; box++) {
        has_scored |= is_scored(finding->benchmark, finding->truth->labels[box]);
        has_distractors |= is_distractor(finding->benchmark, finding->truth->labels[box]);
    }
    size_t excused = 0;
    if (!sweep_spans(finding, thread, truth, predictions, error) ||
        !make_room(finding, thread, error) ||
        (has_distractors && finding->benchmark != BENCHMARK_MOT15 &&
         !excuse_distracted(finding, thread, truth, predictions, &excused, error))) {
        return false;
    }
    keep_scored(finding, thread, truth, predictions, &finding->result->frames[frame]);
    finding->result->frames[frame].has_both_sides = has_scored && excused < predictions.count;
    return true;
}

static bool find_in_frames(void *data, struct index_range range, size_t thread, struct error *error)
{
    const struct finding *finding = data;
    finding->threads[thread].sweep.context = &finding->scratch;
    for (size_t frame = range.first; frame < range.end; frame++) {
        if (!find_in_frame(finding, &finding->threads[thread], frame, error)) {
            return FAIL_WITHIN(error, "frame %" PRId64, finding->truth->frames[frame]);
        }
    }
    return true;
}

static void count_scored(const struct finding *finding)
{
    struct sequence_overlaps *result = finding->result;
    for (size_t box = 0; box < finding->truth->count; box++) {
        struct track_label label = finding->truth->labels[box];
        bool scored = is_scored(finding->benchmark, label);
        result->truth.per_track[finding->truth->tracks[box]] += scored;
        result->truth.count += scored;
        result->dropped_for_class += label.is_flagged && !scored;
    }
    for (size_t box = 0; box < finding->predictions->count; box++) {
        bool scored = !finding->is_excused[box];
        result->predictions.per_track[finding->predictions->tracks[box]] += scored;
        result->predictions.count += scored;
    }
}

static struct scored_boxes no_boxes_yet(struct arena *arena, const struct track_boxes *side)
{
    return (struct scored_boxes){.track_count = side->track_count,
                                 .per_track = ARENA_NEW(arena, uint32_t, side->track_count)};
}

static bool find_in_sequence(struct finding *finding, struct error *error)
{
    struct sequence_overlaps *result = finding->result;
    size_t frame_count = finding->truth->frame_count;
    *result = (struct sequence_overlaps){
        .frames = ARENA_NEW(finding->arena, struct frame_overlaps, frame_count),
        .frame_count = frame_count,
        .truth = no_boxes_yet(finding->arena, finding->truth),
        .predictions = no_boxes_yet(finding->arena, finding->predictions)};
    finding->threads =
        ARENA_NEW(finding->scratch.arena, struct thread, context_thread_count(&finding->scratch));
    finding->is_excused = ARENA_NEW(finding->scratch.arena, bool, finding->predictions->count);
    if (!result->frames || !result->truth.per_track || !result->predictions.per_track ||
        !finding->threads || !finding->is_excused) {
        return FAIL_MEMORY(error);
    }
    if (!parallel_for_ranges(&finding->scratch, frame_count, FRAMES_PER_TASK, find_in_frames,
                             finding, error)) {
        return false;
    }
    count_scored(finding);
    return true;
}

bool overlaps_find(const struct context *context, const struct track_boxes *truth,
                   const struct track_boxes *predictions, enum benchmark benchmark,
                   int64_t frame_offset, struct sequence_overlaps *overlaps, struct error *error)
{
    struct finding finding = {.arena = context->arena,
                              .truth = truth,
                              .predictions = predictions,
                              .benchmark = benchmark,
                              .frame_offset = frame_offset,
                              .result = overlaps};
    if (!context_with_scratch(context, &finding.scratch, error)) {
        return false;
    }
    bool found = find_in_sequence(&finding, error);
    arena_destroy(finding.scratch.arena);
    return found;
}
