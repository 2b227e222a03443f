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

struct mask_extent {
    int32_t first, end;  /* pixels */
    int32_t top, bottom; /* rows; a run that goes on in the next column makes `bottom` too large */
    int32_t area;
};

/* The division is by a reciprocal, so that the loop is vectorised. With MASK_SIDE_LIMIT columns a
 * float errs by under a quarter of one, so half a column less gives the right column or the one
 * before. */
VECTORISED static void extend(struct mask_extent *extent, const uint32_t *edges, size_t count,
                              int32_t height)
{
    struct mask_extent own = *extent;
    float reciprocal = 1.0F / (float)height;
    for (size_t i = 0; i < count / 2; i++) {
        int32_t start = (int32_t)edges[2 * i], length = (int32_t)edges[2 * i + 1] - start;
        int32_t row = start - (int32_t)((float)start * reciprocal - 0.5F) * height;
        row -= row >= height ? height : 0;
        int32_t used = -(length > 0), unused = INT32_MAX & ~used;
        own.first = MIN(own.first, start | unused);
        own.end = MAX(own.end, (start + length) & used);
        own.top = MIN(own.top, row | unused);
        own.bottom = MAX(own.bottom, (row + length) & used);
        own.area += length;
    }
    *extent = own;
}

/* Reads the whole mask, and sets its bounds and area. */
static void measure(struct shape *mask, struct mask_reader *reader)
{
    int32_t height = (int32_t)mask->height;
    struct mask_extent extent = {.first = INT32_MAX, .top = INT32_MAX};
    const uint32_t *edges;
    mask_reader_start(reader, mask);
    for (size_t count; (count = mask_reader_next(reader, &edges)) > 0;) {
        extend(&extent, edges, count, height);
    }
    int32_t left = extent.first / height, right = (extent.end + height - 1) / height;
    mask->area = extent.area;
    mask->bounds = extent.area == 0
                       ? (struct corners){0}
                       : (struct corners){left, extent.bottom > height ? 0 : extent.top, right,
                                          MIN(extent.bottom, height)};
}

static void measure_edges(struct shape *mask)
{
    struct mask_reader reader;
    measure(mask, &reader);
}

static bool refuse_runs(const struct shape *mask, struct error *error)
{
    return FAIL(error,
                "the runs of \"counts\" do not add up to the mask's size, which is %" PRIu32
                " high and %" PRIu32 " wide",
                mask->height, mask->width);
}

bool mask_measure_text(struct shape *mask, struct error *error)
{
    struct mask_reader reader;
    mask->form = FORM_RUN_TEXT;
    measure(mask, &reader);
    int64_t pixels = mask_reader_pixels(&reader);
    return pixels == (int64_t)mask->width * mask->height ||
           (pixels >= 0 ? refuse_runs(mask, error)
                        : FAIL(error, "\"counts\" is not COCO's compressed run-length text, or its "
                                      "runs do not add up to the mask's size"));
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
    for (size_t i = 0; i < count; i++) {
        if (lengths[i] < 0 || lengths[i] != trunc(lengths[i]) || covered + lengths[i] > pixels) {
            return refuse_runs(mask, error);
        }
        if (i % 2 == 1) {
            append_run(mask, edges, (uint32_t)covered, (uint32_t)(covered + lengths[i]));
        }
        covered += lengths[i];
    }
    measure_edges(mask);
    return covered == pixels || refuse_runs(mask, error);
}

static bool decode_text(struct shape *mask, struct arena *arena)
{
    const struct shape text = *mask;
    uint32_t *edges = ARENA_NEW(arena, uint32_t, mask->count);
    struct mask_reader reader;
    const uint32_t *block;
    mask_reader_start(&reader, &text);
    mask->form = FORM_EDGES;
    mask->data = edges;
    mask->count = 0;
    for (size_t count; edges && (count = mask_reader_next(&reader, &block)) > 0;) {
        for (size_t i = 0; i < count; i += 2) {
            append_run(mask, edges, block[i], block[i + 1]);
        }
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
    const uint32_t *edge = object->data, *end = edge + object->count, *block;
    struct mask_reader reader;
    mask_reader_start(&reader, detection);
    int64_t shared = 0;
    for (size_t count; edge < end && (count = mask_reader_next(&reader, &block)) > 0;) {
        /* Mostly each mask has one run in a column, so the two lists advance together. */
        for (const uint32_t *block_end = block + count; block < block_end && edge < end;) {
            uint32_t start = MAX(edge[0], block[0]), stop = MIN(edge[1], block[1]);
            shared += stop - MIN(start, stop);
            bool is_last = block + 2 == block_end || edge + 2 == end;
            if (!is_last && edge[2] >= block[1] && block[2] >= edge[1]) {
                edge += 2;
                block += 2;
            } else if (edge[1] <= block[1]) {
                edge += 2;
            } else {
                block += 2;
            }
        }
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
