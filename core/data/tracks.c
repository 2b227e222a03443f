#include "core/data/tracks.h"

#include <inttypes.h>

#include "core/base/cpu.h"
#include "core/base/hash.h"
#include "core/base/numbering.h"
#include "core/base/sort.h"

enum {
    FRAMES_PER_TASK = 64
};

static double thousandths_of(double number)
{
    return rint(number * 1000);
}

VECTORISED bool track_box_is_short(const double box[TRACK_BOX_NUMBERS])
{
    int64_t all = true;
    for (size_t i = 0; i < TRACK_BOX_NUMBERS; i++) {
        double thousandths = thousandths_of(box[i]);
        all &= (fabs(thousandths) <= INT32_MAX) & (thousandths / 1000 == box[i]);
    }
    return all;
}

static struct corners corners_of_box(const double box[TRACK_BOX_NUMBERS])
{
    return corners_of(box[TRACK_LEFT], box[TRACK_TOP], box[TRACK_WIDTH], box[TRACK_HEIGHT]);
}

VECTORISED void track_boxes_corners(const struct track_boxes *side, size_t first, size_t count,
                                    struct corners *corners)
{
    if (side->numbers) {
        for (size_t i = 0; i < count; i++) {
            corners[i] = corners_of_box(side->numbers + (first + i) * TRACK_BOX_NUMBERS);
        }
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const int32_t *box = side->thousandths + (first + i) * TRACK_BOX_NUMBERS;
        corners[i] = corners_of(box[TRACK_LEFT] / 1000.0, box[TRACK_TOP] / 1000.0,
                                box[TRACK_WIDTH] / 1000.0, box[TRACK_HEIGHT] / 1000.0);
    }
}

struct arranging {
    struct context scratch;
    struct track_row *rows; /* whose ids are replaced by their dense numbers */
    size_t count;
    struct numbering frame_numbers;
    struct numbering ids;
    uint32_t *row_frames; /* each row's dense frame number */
    uint32_t *order;      /* for each place in the result, a row */
    bool all_are_short;

    int64_t *frames;
    uint32_t *frame_starts;
    int32_t *thousandths;
    double *numbers;
    uint32_t *tracks;
    struct track_label *labels;
    bool has_classes;
    _Atomic uint64_t fingerprint;
};

static bool number_rows(struct arranging *arranging, struct error *error)
{
    uint32_t *frames = ARENA_NEW(arranging->scratch.arena, uint32_t, arranging->count);
    if (!frames) {
        return FAIL_MEMORY(error);
    }
    bool has_classes = true;
    bool all_are_short = true;
    for (size_t i = 0; i < arranging->count; i++) {
        struct track_row *row = &arranging->rows[i];
        frames[i] = numbering_add(&arranging->frame_numbers, row->frame);
        uint32_t track = numbering_add(&arranging->ids, row->id);
        if (frames[i] == NUMBERING_NONE || track == NUMBERING_NONE) {
            return FAIL_MEMORY(error);
        }
        has_classes &= row->has_class_layout;
        all_are_short &= row->is_short;
        row->id = track;
    }
    arranging->row_frames = frames;
    arranging->has_classes = has_classes;
    arranging->all_are_short = all_are_short;
    return true;
}

static bool allocate_result(struct arranging *arranging, struct arena *arena, bool is_truth,
                            struct error *error)
{
    size_t frame_count = arranging->frame_numbers.count;
    arranging->frames = ARENA_NEW(arena, int64_t, frame_count);
    arranging->frame_starts = ARENA_NEW(arena, uint32_t, frame_count + 1);
    if (arranging->all_are_short) {
        arranging->thousandths = ARENA_NEW(arena, int32_t, arranging->count * TRACK_BOX_NUMBERS);
    } else {
        arranging->numbers = ARENA_NEW(arena, double, arranging->count *TRACK_BOX_NUMBERS);
    }
    arranging->tracks = ARENA_NEW(arena, uint32_t, arranging->count);
    arranging->labels = is_truth ? ARENA_NEW(arena, struct track_label, arranging->count) : NULL;
    return (arranging->frames && arranging->frame_starts &&
            (arranging->thousandths || arranging->numbers) && arranging->tracks &&
            (arranging->labels || !is_truth)) ||
           FAIL_MEMORY(error);
}

/* A counting sort. */
static bool order_by_frame(struct arranging *arranging, struct error *error)
{
    struct arena *arena = arranging->scratch.arena;
    size_t frame_count = arranging->frame_numbers.count;
    uint64_t *frames = arranging->frame_numbers.keys;
    uint32_t *ascending = ARENA_NEW(arena, uint32_t, frame_count);
    uint32_t *next_place = ARENA_NEW(arena, uint32_t, frame_count);
    arranging->order = ARENA_NEW(arena, uint32_t, arranging->count);
    if (!ascending || !next_place || !arranging->order) {
        return FAIL_MEMORY(error);
    }
    for (uint32_t frame = 0; frame < frame_count; frame++) {
        ascending[frame] = frame;
    }
    if (!sort_by_keys(&arranging->scratch, frames, ascending, frame_count, error)) {
        return false;
    }
    for (size_t i = 0; i < arranging->count; i++) {
        next_place[arranging->row_frames[i]]++;
    }
    for (size_t frame = 0; frame < frame_count; frame++) {
        uint32_t start = arranging->frame_starts[frame];
        arranging->frames[frame] = (int64_t)frames[frame];
        arranging->frame_starts[frame + 1] = start + next_place[ascending[frame]];
        next_place[ascending[frame]] = start;
    }
    for (uint32_t i = 0; i < arranging->count; i++) {
        arranging->order[next_place[arranging->row_frames[i]]++] = i;
    }
    return true;
}

static uint64_t hash_row(const struct track_row *row, int64_t frame, uint64_t id)
{
    struct corners box = corners_of_box(row->box);
    /* Adding 0 turns -0 into 0. */
    const double numbers[] = {(double)frame,           (double)id,        box.left + 0.0,
                              box.top + 0.0,           box.right + 0.0,   box.bottom + 0.0,
                              (double)row->is_flagged, (double)row->class};
    return hash_text((struct text){(const char *)numbers, sizeof numbers}, 0);
}

static void store_box(const struct arranging *arranging, size_t place, const double *box)
{
    size_t first = place * TRACK_BOX_NUMBERS;
    if (arranging->numbers) {
        memcpy(arranging->numbers + first, box, TRACK_BOX_NUMBERS * sizeof *box);
        return;
    }
    for (size_t i = 0; i < TRACK_BOX_NUMBERS; i++) {
        arranging->thousandths[first + i] = (int32_t)thousandths_of(box[i]);
    }
}

/* `keys` has room for the frame's boxes. */
VECTORISED static bool fill_frame(struct arranging *arranging, size_t frame, uint64_t *keys,
                                  struct error *error)
{
    size_t start = arranging->frame_starts[frame];
    size_t count = arranging->frame_starts[frame + 1] - start;
    uint32_t *order = arranging->order + start;
    for (size_t i = 0; i < count; i++) {
        keys[i] = sort_key_of_number(arranging->rows[order[i]].box[TRACK_LEFT]);
    }
    if (!sort_by_keys(&arranging->scratch, keys, order, count, error)) {
        return false;
    }
    uint64_t fingerprint = 0;
    for (size_t i = 0; i < count; i++) {
        /* Truth files list one track after another, so a frame's rows lie far apart. */
        if (start + count + i < arranging->count) {
            __builtin_prefetch(&arranging->rows[order[count + i]].frame);
        }
        const struct track_row *row = &arranging->rows[order[i]];
        store_box(arranging, start + i, row->box);
        arranging->tracks[start + i] = (uint32_t)row->id;
        if (arranging->labels) {
            arranging->labels[start + i] = (struct track_label){row->class, row->is_flagged};
            fingerprint += hash_row(row, arranging->frames[frame], arranging->ids.keys[row->id]);
        }
    }
    arranging->fingerprint += fingerprint;
    return true;
}

static bool fill_frames(void *data, struct index_range range, size_t thread, struct error *error)
{
    (void)thread;
    struct arranging *arranging = data;
    uint64_t *keys = NULL;
    size_t capacity = 0;
    for (size_t frame = range.first; frame < range.end; frame++) {
        size_t count = arranging->frame_starts[frame + 1] - arranging->frame_starts[frame];
        if (!arena_grow(arranging->scratch.arena, &keys, &capacity, count, sizeof *keys)) {
            return FAIL_MEMORY(error);
        }
        if (!fill_frame(arranging, frame, keys, error)) {
            return false;
        }
    }
    return true;
}

static bool check_ids(const struct arranging *arranging, struct error *error)
{
    size_t *seen_until = ARENA_NEW(arranging->scratch.arena, size_t, arranging->ids.count);
    if (!seen_until) {
        return FAIL_MEMORY(error);
    }
    for (size_t frame = 0; frame < arranging->frame_numbers.count; frame++) {
        size_t end = arranging->frame_starts[frame + 1];
        for (size_t box = arranging->frame_starts[frame]; box < end; box++) {
            uint32_t track = arranging->tracks[box];
            if (seen_until[track] == end) {
                return FAIL(error, "id %" PRIu64 " has more than one box in frame %" PRId64,
                            arranging->ids.keys[track], arranging->frames[frame]);
            }
            seen_until[track] = end;
        }
    }
    return true;
}

bool track_boxes_arrange(const struct context *context, struct track_row *rows, size_t count,
                         bool is_truth, struct track_boxes *arranged, struct error *error)
{
    struct arranging arranging = {.rows = rows, .count = count};
    if (!context_with_scratch(context, &arranging.scratch, error)) {
        return false;
    }
    arranging.frame_numbers.arena = arranging.ids.arena = arranging.scratch.arena;
    bool done = number_rows(&arranging, error) &&
                allocate_result(&arranging, context->arena, is_truth, error) &&
                order_by_frame(&arranging, error) &&
                parallel_for_ranges(context, arranging.frame_numbers.count, FRAMES_PER_TASK,
                                    fill_frames, &arranging, error) &&
                check_ids(&arranging, error);
    *arranged = (struct track_boxes){.count = count,
                                     .thousandths = arranging.thousandths,
                                     .numbers = arranging.numbers,
                                     .tracks = arranging.tracks,
                                     .track_count = arranging.ids.count,
                                     .frame_count = arranging.frame_numbers.count,
                                     .frames = arranging.frames,
                                     .frame_starts = arranging.frame_starts,
                                     .labels = arranging.labels,
                                     .has_classes = arranging.has_classes,
                                     .fingerprint = arranging.fingerprint};
    arena_destroy(arranging.scratch.arena);
    return done;
}
