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

VECTORISED bool track_box_fits_thousandths(const double box[TRACK_BOX_NUMBERS])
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

struct track_builder {
    struct context scratch;
    struct track_row *rows; /* whose ids are replaced by their dense numbers */
    size_t count;
    struct numbering frame_numbers;
    struct numbering ids;
    uint32_t *row_frames; /* each row's dense frame number */
    uint32_t *order;      /* for each place in the result, a row */
    bool all_fit_thousandths;

    int64_t *frames;
    uint32_t *frame_starts;
    int32_t *thousandths;
    double *numbers;
    uint32_t *tracks;
    struct track_label *labels;
    bool has_classes;
    _Atomic uint64_t fingerprint;
};

static bool number_rows(struct track_builder *builder, struct error *error)
{
    uint32_t *frames = ARENA_NEW(builder->scratch.arena, uint32_t, builder->count);
    if (!frames) {
        return FAIL_MEMORY(error);
    }
    bool has_classes = true;
    bool all_fit_thousandths = true;
    for (size_t i = 0; i < builder->count; i++) {
        struct track_row *row = &builder->rows[i];
        frames[i] = numbering_add(&builder->frame_numbers, row->frame);
        uint32_t track = numbering_add(&builder->ids, row->id);
        if (frames[i] == NUMBERING_NONE || track == NUMBERING_NONE) {
            return FAIL_MEMORY(error);
        }
        has_classes &= row->has_class_layout;
        all_fit_thousandths &= row->fits_thousandths;
        row->id = track;
    }
    builder->row_frames = frames;
    builder->has_classes = has_classes;
    builder->all_fit_thousandths = all_fit_thousandths;
    return true;
}

static bool allocate_result(struct track_builder *builder, struct arena *arena, bool is_truth,
                            struct error *error)
{
    size_t frame_count = builder->frame_numbers.count;
    builder->frames = ARENA_NEW(arena, int64_t, frame_count);
    builder->frame_starts = ARENA_NEW(arena, uint32_t, frame_count + 1);
    if (builder->all_fit_thousandths) {
        builder->thousandths = ARENA_NEW(arena, int32_t, builder->count * TRACK_BOX_NUMBERS);
    } else {
        builder->numbers = ARENA_NEW(arena, double, builder->count *TRACK_BOX_NUMBERS);
    }
    builder->tracks = ARENA_NEW(arena, uint32_t, builder->count);
    builder->labels = is_truth ? ARENA_NEW(arena, struct track_label, builder->count) : NULL;
    return (builder->frames && builder->frame_starts &&
            (builder->thousandths || builder->numbers) && builder->tracks &&
            (builder->labels || !is_truth)) ||
           FAIL_MEMORY(error);
}

/* A counting sort. */
static bool order_by_frame(struct track_builder *builder, struct error *error)
{
    struct arena *arena = builder->scratch.arena;
    size_t frame_count = builder->frame_numbers.count;
    uint64_t *frames = builder->frame_numbers.keys;
    uint32_t *ascending = ARENA_NEW(arena, uint32_t, frame_count);
    uint32_t *next_place = ARENA_NEW(arena, uint32_t, frame_count);
    builder->order = ARENA_NEW(arena, uint32_t, builder->count);
    if (!ascending || !next_place || !builder->order) {
        return FAIL_MEMORY(error);
    }
    for (uint32_t frame = 0; frame < frame_count; frame++) {
        ascending[frame] = frame;
    }
    if (!sort_by_keys(&builder->scratch, frames, ascending, frame_count, error)) {
        return false;
    }
    for (size_t i = 0; i < builder->count; i++) {
        next_place[builder->row_frames[i]]++;
    }
    for (size_t frame = 0; frame < frame_count; frame++) {
        uint32_t start = builder->frame_starts[frame];
        builder->frames[frame] = (int64_t)frames[frame];
        builder->frame_starts[frame + 1] = start + next_place[ascending[frame]];
        next_place[ascending[frame]] = start;
    }
    for (uint32_t i = 0; i < builder->count; i++) {
        builder->order[next_place[builder->row_frames[i]]++] = i;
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

static void store_box(const struct track_builder *builder, size_t place, const double *box)
{
    size_t first = place * TRACK_BOX_NUMBERS;
    if (builder->numbers) {
        memcpy(builder->numbers + first, box, TRACK_BOX_NUMBERS * sizeof *box);
        return;
    }
    for (size_t i = 0; i < TRACK_BOX_NUMBERS; i++) {
        builder->thousandths[first + i] = (int32_t)thousandths_of(box[i]);
    }
}

/* `keys` has room for the frame's boxes. */
VECTORISED static bool fill_frame(struct track_builder *builder, size_t frame, uint64_t *keys,
                                  struct error *error)
{
    size_t start = builder->frame_starts[frame];
    size_t count = builder->frame_starts[frame + 1] - start;
    uint32_t *order = builder->order + start;
    for (size_t i = 0; i < count; i++) {
        keys[i] = sort_key_of_number(builder->rows[order[i]].box[TRACK_LEFT]);
    }
    if (!sort_by_keys(&builder->scratch, keys, order, count, error)) {
        return false;
    }
    uint64_t fingerprint = 0;
    for (size_t i = 0; i < count; i++) {
        /* Truth files list one track after another, so a frame's rows lie far apart. */
        if (start + count + i < builder->count) {
            __builtin_prefetch(&builder->rows[order[count + i]].frame);
        }
        const struct track_row *row = &builder->rows[order[i]];
        store_box(builder, start + i, row->box);
        builder->tracks[start + i] = (uint32_t)row->id;
        if (builder->labels) {
            builder->labels[start + i] = (struct track_label){row->class, row->is_flagged};
            fingerprint += hash_row(row, builder->frames[frame], builder->ids.keys[row->id]);
        }
    }
    builder->fingerprint += fingerprint;
    return true;
}

static bool fill_frames(void *data, struct index_range range, size_t thread, struct error *error)
{
    (void)thread;
    struct track_builder *builder = data;
    uint64_t *keys = NULL;
    size_t capacity = 0;
    for (size_t frame = range.first; frame < range.end; frame++) {
        size_t count = builder->frame_starts[frame + 1] - builder->frame_starts[frame];
        if (!arena_grow(builder->scratch.arena, &keys, &capacity, count, sizeof *keys)) {
            return FAIL_MEMORY(error);
        }
        if (!fill_frame(builder, frame, keys, error)) {
            return false;
        }
    }
    return true;
}

static bool check_ids(const struct track_builder *builder, struct error *error)
{
    size_t *seen_until = ARENA_NEW(builder->scratch.arena, size_t, builder->ids.count);
    if (!seen_until) {
        return FAIL_MEMORY(error);
    }
    for (size_t frame = 0; frame < builder->frame_numbers.count; frame++) {
        size_t end = builder->frame_starts[frame + 1];
        for (size_t box = builder->frame_starts[frame]; box < end; box++) {
            uint32_t track = builder->tracks[box];
            if (seen_until[track] == end) {
                return FAIL(error, "id %" PRIu64 " has more than one box in frame %" PRId64,
                            builder->ids.keys[track], builder->frames[frame]);
            }
            seen_until[track] = end;
        }
    }
    return true;
}

bool track_boxes_build(const struct context *context, struct track_row *rows, size_t count,
                       bool is_truth, struct track_boxes *boxes, struct error *error)
{
    struct track_builder builder = {.rows = rows, .count = count};
    if (!context_with_scratch(context, &builder.scratch, error)) {
        return false;
    }
    builder.frame_numbers.arena = builder.ids.arena = builder.scratch.arena;
    bool done = number_rows(&builder, error) &&
                allocate_result(&builder, context->arena, is_truth, error) &&
                order_by_frame(&builder, error) &&
                parallel_for_ranges(context, builder.frame_numbers.count, FRAMES_PER_TASK,
                                    fill_frames, &builder, error) &&
                check_ids(&builder, error);
    *boxes = (struct track_boxes){.count = count,
                                  .thousandths = builder.thousandths,
                                  .numbers = builder.numbers,
                                  .tracks = builder.tracks,
                                  .track_count = builder.ids.count,
                                  .frame_count = builder.frame_numbers.count,
                                  .frames = builder.frames,
                                  .frame_starts = builder.frame_starts,
                                  .labels = builder.labels,
                                  .has_classes = builder.has_classes,
                                  .fingerprint = builder.fingerprint};
    arena_destroy(builder.scratch.arena);
    return done;
}
