/* Instance masks: checking their runs, and their IoU. */
#include "core/data/shapes/mask.h"

#include <inttypes.h>

#include "core/base/cpu.h"
#include "core/base/hash.h"
#include "core/data/boxes.h"

bool mask_set_size(struct shape *mask, double width, double height, struct error *error)
{
    if (!(width >= 1 && height >= 1) || width != trunc(width) || height != trunc(height)) {
        return FAIL(error, "a mask's size must be whole numbers above 0, not %g x %g", width,
                    height);
    }
    if (width > MASK_SIDE_LIMIT || height > MASK_SIDE_LIMIT || width * height > MASK_PIXEL_LIMIT) {
        return FAIL_AS(error, ERROR_LIMIT,
                       "a mask's size is %.0f x %.0f; the limit is %.0f pixels, and %d on a side",
                       width, height, MASK_PIXEL_LIMIT, MASK_SIDE_LIMIT);
    }
    mask->width = (uint32_t)width;
    mask->height = (uint32_t)height;
    return true;
}

/* Sets the bounds and area. Returns how many pixels the runs cover, or -1 if they go backwards or
 * past the image. */
static inline __attribute__((always_inline)) int64_t measure_runs(struct shape *mask,
                                                                  struct mask_reader reader)
{
    const int64_t height = mask->height, pixels = height * mask->width;
    int64_t area = 0, first = 0, last = 0, top = height, bottom = 0, column_start = 0;
    for (int64_t previous = 0; mask_reader_next(&reader); previous = reader.end) {
        if (reader.start < previous || reader.end < reader.start || reader.end > pixels) {
            return -1;
        }
        if (reader.end == reader.start) {
            continue;
        }
        /* Most runs are in the next column, so this seldom divides. */
        column_start += reader.start - column_start >= height ? height : 0;
        if (reader.start - column_start >= height) {
            column_start = reader.start - reader.start % height;
        }
        top = MIN(top, reader.start - column_start);
        bottom = MAX(bottom, reader.end - column_start);
        first = area ? first : reader.start;
        last = reader.end;
        area += reader.end - reader.start;
    }
    int64_t left = first / height, right = (last + height - 1) / height;
    mask->area = (double)area;
    mask->bounds = (struct corners){(double)left, bottom > height || !area ? 0 : (double)top,
                                    (double)right, (double)MIN(bottom, height)};
    return reader.end;
}

static void measure_edges(struct shape *mask)
{
    measure_runs(mask, mask_reader_of(mask));
}

static bool refuse_runs(const struct shape *mask, struct error *error)
{
    return FAIL(error,
                "the runs of \"counts\" do not add up to the mask's size, which is %" PRIu32
                " high and %" PRIu32 " wide",
                mask->height, mask->width);
}

/* Whether every byte is one of the 64 in use, and every number ends within 8 bytes. */
VECTORISED static bool is_run_text(const unsigned char *text, size_t size)
{
    unsigned char all = 0, too_long = 0;
    for (size_t i = 0; i < size; i++) {
        all |= (unsigned char)(text[i] - '0');
    }
    for (size_t i = 0; i + 8 <= size; i++) {
        unsigned char least =
            MIN(MIN(MIN(text[i], text[i + 1]), MIN(text[i + 2], text[i + 3])),
                MIN(MIN(text[i + 4], text[i + 5]), MIN(text[i + 6], text[i + 7])));
        too_long = MAX(too_long, least);
    }
    return size > 0 && all < 64 && too_long < '0' + 32 && text[size - 1] < '0' + 32;
}

bool mask_measure_text(struct shape *mask, struct error *error)
{
    mask->form = FORM_RUN_TEXT;
    if (!is_run_text(mask->data, mask->count)) {
        return FAIL(error, "\"counts\" is not COCO's compressed run-length text");
    }
    return measure_runs(mask, mask_reader_of(mask)) == (int64_t)mask->width * mask->height ||
           refuse_runs(mask, error);
}

/* Adds a run after the others. Runs that touch become one, so that equal masks have equal edges. */
static void append_run(struct shape *mask, uint32_t *edges, uint32_t start, uint32_t end)
{
    if (mask->count > 0 && edges[mask->count - 1] == start) {
        edges[mask->count - 1] = end;
    } else if (start < end) {
        edges[mask->count++] = start;
        edges[mask->count++] = end;
    }
}

bool mask_from_lengths(struct shape *mask, const double *lengths, size_t count, uint32_t *edges,
                       struct error *error)
{
    double covered = 0, pixels = (double)mask->width * mask->height;
    mask->form = FORM_EDGES;
    mask->data = edges;
    mask->count = 0;
    for (size_t i = 0; i < count; covered += lengths[i++]) {
        if (lengths[i] < 0 || lengths[i] != trunc(lengths[i]) || covered + lengths[i] > pixels) {
            return refuse_runs(mask, error);
        }
        if (i % 2 == 1) {
            append_run(mask, edges, (uint32_t)covered, (uint32_t)(covered + lengths[i]));
        }
    }
    measure_edges(mask);
    return covered == pixels || refuse_runs(mask, error);
}

static bool decode_text(struct shape *mask, struct arena *arena)
{
    uint32_t *edges = ARENA_NEW(arena, uint32_t, mask->count);
    struct mask_reader reader = mask_reader_of(mask);
    mask->form = FORM_EDGES;
    mask->data = edges;
    mask->count = 0;
    while (edges && mask_reader_next(&reader)) {
        append_run(mask, edges, (uint32_t)reader.start, (uint32_t)reader.end);
    }
    return edges;
}

/* Objects are few, and are compared often, so they are decoded. Detections stay compressed. */
static bool prepare(struct shape *mask, struct box *box, struct shape_frame *frame,
                    struct error *error)
{
    (void)box;
    if (frame->width == 0) {
        return FAIL(error, "nothing gives the image's size, which its masks need; give the truth's "
                           "images a width and height, or state the dataset's image_size");
    }
    if (mask->form == FORM_POINTS) {
        if (!mask_set_size(mask, frame->width, frame->height, error) ||
            !mask_fill_polygons(mask, frame, error)) {
            return false;
        }
        measure_edges(mask);
    }
    if (mask->width != frame->width || mask->height != frame->height) {
        return FAIL(error,
                    "a mask's \"size\" is [%" PRIu32 ", %" PRIu32
                    "], but the image's height and width are [%g, %g]; resize the masks to the "
                    "original images",
                    mask->height, mask->width, frame->height, frame->width);
    }
    return !frame->is_object || mask->form == FORM_EDGES || decode_text(mask, frame->arena) ||
           FAIL_MEMORY(error);
}

static int64_t count_shared(const struct shape *detection, const struct shape *object)
{
    const uint32_t *edge = object->data, *end = edge + object->count;
    struct mask_reader reader = mask_reader_of(detection);
    int64_t shared = 0;
    while (edge < end && mask_reader_next(&reader)) {
        for (; edge < end && edge[1] <= reader.end; edge += 2) {
            shared += MAX(0, edge[1] - MAX(edge[0], reader.start));
        }
        shared += edge < end ? MAX(0, reader.end - MAX(edge[0], reader.start)) : 0;
    }
    return shared;
}

static double iou_given(double shared, const struct shape *detection, const struct shape *object,
                        bool crowd)
{
    return shared > 0 ? shared / (crowd ? detection->area : detection->area + object->area - shared)
                      : 0;
}

static double overlap(const struct shape *detection, const struct shape *object,
                      const struct box *box, const struct overlap_settings *settings)
{
    double most =
        MIN(MIN(detection->area, object->area), overlap_area(detection->bounds, object->bounds));
    if (iou_given(most, detection, object, box->crowd) < settings->least) {
        return 0;
    }
    return iou_given((double)count_shared(detection, object), detection, object, box->crowd);
}

static uint64_t hash(const struct shape *mask, const struct box *box, double steps)
{
    (void)box;
    (void)steps;
    return hash_text((struct text){mask->data, mask->count * sizeof(uint32_t)}, mask->height);
}

const struct shape_kind mask_kind = {
    .field = "segmentation",
    .measure = "mask IoU",
    .needs_pixels = true,
    .prepare = prepare,
    .overlap = overlap,
    .hash = hash,
    .draw = mask_draw,
};
