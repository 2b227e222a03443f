#include "core/data/tracks.h"

#include <inttypes.h>

#include "core/base/hash.h"
#include "core/base/sort.h"
#include "core/data/numbering.h"

enum {
    FRAMES_PER_TASK = 64
};

struct arranging {
    struct work scratch;
    struct track_row *rows; /* whose frames and ids are replaced by their dense numbers */
    size_t count;
    struct numbering frame_numbers;
    struct numbering ids;
    uint32_t *order; /* for each place in the result, a row */

    int64_t *frames;
    uint32_t *frame_starts;
    struct corners *boxes;
    uint32_t *tracks;
    struct track_label *labels;
    bool has_classes;
    _Atomic uint64_t fingerprint;
};

static bool number_rows(struct arranging *arranging, struct error *error)
{
    arranging->has_classes = true;
    for (size_t i = 0; i < arranging->count; i++) {
        struct track_row *row = &arranging->rows[i];
        row->frame = numbering_add(&arranging->frame_numbers, row->frame);
        row->id = numbering_add(&arranging->ids, row->id);
        if (row->frame == NUMBERING_NONE || row->id == NUMBERING_NONE) {
            return FAIL_MEMORY(error);
        }
        arranging->has_classes &= row->has_class_layout;
    }
    return true;
}

static bool allocate_result(struct arranging *arranging, struct arena *arena, bool is_truth,
                            struct error *error)
{
    size_t frame_count = arranging->frame_numbers.count;
    arranging->frames = ARENA_NEW(arena, int64_t, frame_count);
    arranging->frame_starts = ARENA_NEW(arena, uint32_t, frame_count + 1);
    arranging->boxes = ARENA_NEW(arena, struct corners, arranging->count);
    arranging->tracks = ARENA_NEW(arena, uint32_t, arranging->count);
    arranging->labels = is_truth ? ARENA_NEW(arena, struct track_label, arranging->count) : NULL;
    return (arranging->frames && arranging->frame_starts && arranging->boxes && arranging->tracks &&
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
        next_place[arranging->rows[i].frame]++;
    }
    for (size_t frame = 0; frame < frame_count; frame++) {
        uint32_t start = arranging->frame_starts[frame];
        arranging->frames[frame] = (int64_t)frames[frame];
        arranging->frame_starts[frame + 1] = start + next_place[ascending[frame]];
        next_place[ascending[frame]] = start;
    }
    for (uint32_t i = 0; i < arranging->count; i++) {
        arranging->order[next_place[arranging->rows[i].frame]++] = i;
    }
    return true;
}

static uint64_t hash_row(const struct track_row *row, int64_t frame, uint64_t id)
{
    /* Adding 0 turns -0 into 0. */
    const double numbers[] = {(double)frame,         (double)id,           row->box.left + 0.0,
                              row->box.top + 0.0,    row->box.right + 0.0, row->box.bottom + 0.0,
                              row->label.is_flagged, row->label.class};
    return hash_text((struct text){(const char *)numbers, sizeof numbers}, 0);
}

/* `keys` has room for the frame's boxes. */
static bool fill_frame(struct arranging *arranging, size_t frame, uint64_t *keys,
                       struct error *error)
{
    size_t start = arranging->frame_starts[frame];
    size_t count = arranging->frame_starts[frame + 1] - start;
    uint32_t *order = arranging->order + start;
    for (size_t i = 0; i < count; i++) {
        keys[i] = sort_key_of_number(arranging->rows[order[i]].box.left);
    }
    if (!sort_by_keys(&arranging->scratch, keys, order, count, error)) {
        return false;
    }
    uint64_t fingerprint = 0;
    for (size_t i = 0; i < count; i++) {
        /* Truth files list one track after another, so a frame's rows lie far apart. */
        if (start + count + i < arranging->count) {
            __builtin_prefetch(&arranging->rows[order[count + i]].label);
        }
        const struct track_row *row = &arranging->rows[order[i]];
        arranging->boxes[start + i] = row->box;
        arranging->tracks[start + i] = (uint32_t)row->id;
        if (arranging->labels) {
            arranging->labels[start + i] = row->label;
            fingerprint += hash_row(row, arranging->frames[frame], arranging->ids.keys[row->id]);
        }
    }
    arranging->fingerprint += fingerprint;
    return true;
}

static bool fill_frames(void *data, size_t index, size_t lane, struct error *error)
{
    (void)lane;
    struct arranging *arranging = data;
    size_t first = index * FRAMES_PER_TASK;
    size_t end = first + FRAMES_PER_TASK;
    end = end < arranging->frame_numbers.count ? end : arranging->frame_numbers.count;
    uint64_t *keys = NULL;
    size_t capacity = 0;
    for (size_t frame = first; frame < end; frame++) {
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

bool track_boxes_arrange(const struct work *work, struct track_row *rows, size_t count,
                         bool is_truth, struct track_boxes *arranged, struct error *error)
{
    struct arranging arranging = {.rows = rows, .count = count};
    if (!work_scratch(work, &arranging.scratch, error)) {
        return false;
    }
    arranging.frame_numbers.arena = arranging.ids.arena = arranging.scratch.arena;
    bool done =
        number_rows(&arranging, error) &&
        allocate_result(&arranging, work->arena, is_truth, error) &&
        order_by_frame(&arranging, error) &&
        work_each(work, (arranging.frame_numbers.count + FRAMES_PER_TASK - 1) / FRAMES_PER_TASK,
                  fill_frames, &arranging, error) &&
        check_ids(&arranging, error);
    *arranged = (struct track_boxes){.count = count,
                                     .boxes = arranging.boxes,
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
