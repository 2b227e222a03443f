/* Warns of predictions that can be scored as given, but that look misread. */
#include <math.h>

#include "core/input/image_names.h"
#include "core/loaders/boxes/joined.h"

enum {
    /* From this many boxes on, it is not by chance that all can be read as corners. */
    CONCLUSIVE_BOX_COUNT = 30
};

/* Of boxes whose width and height could be their right and bottom edges. */
struct corner_evidence {
    size_t count;
    size_t sized;   /* on an image of known size */
    size_t leaving; /* that image, as they stand */
    double greatest_x, greatest_y, least_width, least_height;
};

static void add_evidence(struct corner_evidence *evidence, const struct box *box, double width,
                         double height)
{
    const double margin = 1.05; /* unclipped boxes reach a little past the image */
    evidence->count++;
    evidence->sized += width > 0;
    evidence->leaving += width > 0 && (box->x + box->width > width * margin ||
                                       box->y + box->height > height * margin);
    evidence->greatest_x = fmax(evidence->greatest_x, box->x);
    evidence->greatest_y = fmax(evidence->greatest_y, box->y);
    evidence->least_width = fmin(evidence->least_width, box->width);
    evidence->least_height = fmin(evidence->least_height, box->height);
}

static bool looks_like_corners(const struct joined_images *joined)
{
    struct corner_evidence evidence = {.least_width = INFINITY, .least_height = INFINITY};
    for (size_t i = 0; i < joined->count; i++) {
        struct box_list list = joined->lists[SIDE_DETECTIONS][i];
        for (size_t k = 0; k < list.count; k++) {
            const struct box *box = &list.items[k];
            if (box->width < box->x || box->height < box->y) {
                return false;
            }
            add_evidence(&evidence, box, joined->pairs[i].width, joined->pairs[i].height);
        }
    }
    if (evidence.sized > 0) {
        return evidence.leaving * 5 >= evidence.sized;
    }
    /* With no image size, the evidence is that every box has x <= width and y <= height, although
     * the boxes' places and sizes vary enough for that not to be chance. */
    return evidence.count >= CONCLUSIVE_BOX_COUNT && evidence.greatest_x > evidence.least_width &&
           evidence.greatest_y > evidence.least_height;
}

/* Whether there are several detections, and `matches` takes the score of each. */
static bool all_scores(const struct joined_images *joined,
                       bool (*matches)(double score, double first))
{
    const struct box *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < joined->count; i++) {
        struct box_list list = joined->lists[SIDE_DETECTIONS][i];
        for (size_t k = 0; k < list.count; k++, count++) {
            first = first ? first : list.items;
            if (!matches(list.items[k].score, first->score)) {
                return false;
            }
        }
    }
    return count > 1;
}

static bool is_same(double score, double first)
{
    return score == first;
}

static bool is_one(double score, double first)
{
    (void)first;
    return score == 1;
}

static bool is_track_id(double score, double first)
{
    (void)first;
    return score >= 1 && score == trunc(score);
}

bool joined_has_one_score(const struct joined_images *joined)
{
    return all_scores(joined, is_same);
}

static void check_sizes(const struct context *context, const struct joined_images *joined)
{
    for (size_t i = 0; i < joined->count; i++) {
        const struct image_pair *pair = &joined->pairs[i];
        const struct box_image *predicted = pair->predicted;
        if (predicted && predicted->width > 0 &&
            fmax(fabs(predicted->width - pair->width), fabs(predicted->height - pair->height)) >
                1) {
            context_warn(
                context, WARNING_IMAGE_SIZE_DIFFERS,
                "image \"%.*s\" is %g x %g in the truth but %g x %g in the predictions; were "
                "the images resized or rotated?",
                TEXT_ARGS(pair->truth->id), pair->width, pair->height, predicted->width,
                predicted->height);
            return;
        }
    }
}

/* For predictions in a format that does not fix their scale. */
static void check_coordinates(const struct context *context, const struct joined_images *joined)
{
    bool format_unknown = joined->predictions->traits.format_unknown;
    check_sizes(context, joined);
    if (joined_fits_unit_square(joined, SIDE_DETECTIONS) &&
        !joined_fits_unit_square(joined, SIDE_OBJECTS)) {
        context_warn(
            context, WARNING_BOXES_LOOK_NORMALIZED,
            "the predicted boxes look normalized (all within 0 to 1) while the truth is in "
            "pixels; write them in pixels");
    } else if (format_unknown && !joined->in_pixels) {
        context_warn(
            context, WARNING_BOXES_LOOK_NORMALIZED,
            "the predicted boxes are normalized, as YOLO's are, but were read as x, y, width, "
            "height; state box_format as \"cxcywh\", \"xyxy\" or \"xywh\"");
    } else if (format_unknown && looks_like_corners(joined)) {
        context_warn(
            context, WARNING_BOXES_LOOK_LIKE_XYXY,
            "the predicted boxes look like xyxy corners but were read as x, y, width, height; "
            "state box_format as \"xyxy\" or \"xywh\"");
    }
}

static void check_traits(const struct context *context, const struct box_traits *traits,
                         const char *side)
{
    if (traits->inverted_count > 0) {
        context_warn(context, WARNING_NEGATIVE_SIZE,
                     "%zu detections have a negative width or height and match nothing; is "
                     "box_format right?",
                     traits->inverted_count);
    }
    if (traits->rotated_count > 0) {
        context_warn(
            context, WARNING_ROTATED_BOXES,
            "%zu boxes of the %s have attributes.rotation, which object_detection does not "
            "apply; the oriented_detection metrics score rotated boxes",
            traits->rotated_count, side);
    }
    if (traits->doubtful_polygon_count * 2 > traits->polygon_count) {
        context_warn(context, WARNING_LINES_LOOK_LIKE_KEYPOINTS,
                     "%zu YOLO lines of the %s were read as polygons, but look like a box followed "
                     "by keypoints without visibility",
                     traits->doubtful_polygon_count, side);
    }
}

static void note_other_shapes(const struct context *context, const struct box_traits *traits)
{
    const char *family = traits->point_count                          ? "keypoints"
                         : traits->polygon_count > traits->quad_count ? "instance_segmentation"
                                                                      : "oriented_detection";
    if (traits->point_count + traits->polygon_count + traits->quad_count > 0) {
        context_warn(context, WARNING_ONLY_BOXES_SCORED,
                     "the predictions have shapes, of which the object_detection metrics score "
                     "only the boxes; the %s metrics score the shapes",
                     family);
    }
}

/* A sum of the boxes' numbers, weighted so that other boxes hardly ever give it. */
static double sum_boxes(struct box_list list, bool targets_only)
{
    double total = 0;
    for (const struct box *box = list.items; list.count-- > 0; box++) {
        if (!targets_only || box_is_target(box)) {
            total += 1 + box->x + M_SQRT2 * box->y + M_E * box->width + M_PI * box->height;
        }
    }
    return total;
}

/* A converter may have left out the crowds. */
static bool copies_boxes(struct box_list objects, struct box_list detections)
{
    double total = sum_boxes(detections, false), rounding = 1e-6 * fabs(total);
    return fabs(total - sum_boxes(objects, false)) <= rounding ||
           fabs(total - sum_boxes(objects, true)) <= rounding;
}

/* Shapes need their own test, since a model may have been prompted with the true boxes. */
static bool copies_shapes(const struct joined_images *joined, struct box_list objects,
                          struct box_list detections, const double *sigmas)
{
    enum {
        TRIED_OBJECTS = 8
    };
    const struct overlap_settings settings = {1 - 1e-6, sigmas};
    bool copied = detections.count <= objects.count;
    for (size_t i = 0; copied && i < MIN(objects.count, TRIED_OBJECTS); i++) {
        const struct box *object = &objects.items[i];
        copied = !box_is_target(object);
        for (size_t k = 0; !copied && k < detections.count; k++) {
            const struct shape *found =
                joined->predictions->shapes[SIDE_DETECTIONS][detections.items[k].shape];
            copied = joined->kind->overlap(found, joined->object_shapes[object->shape], object,
                                           &settings) >= settings.least;
        }
    }
    return copied;
}

/* No model gives every object back exactly, but small tests do. So a copy of a few is only reported
 * if its scores were made up, or the truth has scores itself. False when memory is short. */
static bool check_copy(const struct context *context, const struct joined_images *joined,
                       size_t count)
{
    if (!joined->truth->input.traits.objects_have_scores && count < CONCLUSIVE_BOX_COUNT &&
        !all_scores(joined, is_one)) {
        return true;
    }
    double *sigmas = ARENA_NEW(context->arena, double, joined->point_count + 1);
    if (!sigmas) {
        return false;
    }
    for (size_t i = 0; i < joined->point_count; i++) {
        sigmas[i] = 0.01;
    }
    for (size_t i = 0; i < joined->count; i++) {
        struct box_list objects = joined->lists[SIDE_OBJECTS][i],
                        detections = joined->lists[SIDE_DETECTIONS][i];
        if (joined->kind ? !copies_shapes(joined, objects, detections, sigmas)
                         : !copies_boxes(objects, detections)) {
            return true;
        }
    }
    context_warn(context, WARNING_PREDICTIONS_ARE_TRUTH,
                 "the %zu detections are exact copies of the true objects; was the truth given as "
                 "the predictions?",
                 count);
    return true;
}

static const char *const split_names[] = {"train",      "training", "val",    "valid",
                                          "validation", "test",     "testing"};

/* The index in split_names of the innermost such folder, as in "valid/labels" or "val2017"; else
 * their count. */
static size_t split_of(struct text path)
{
    for (struct text folder = image_name_of_path(path).folder; folder.size > 0;
         folder = image_name_of_path(folder).folder) {
        struct text name = text_file_name(folder);
        while (name.size > 0 && ascii_is_digit(name.data[name.size - 1])) {
            name.size--;
        }
        for (size_t i = 0; i < COUNT_OF(split_names); i++) {
            if (text_equal_any_case(name, text_of(split_names[i]))) {
                return i;
            }
        }
    }
    return COUNT_OF(split_names);
}

static void check_splits(const struct context *context, const struct joined_images *joined)
{
    size_t images[COUNT_OF(split_names) + 1] = {0}, predicted[COUNT_OF(split_names) + 1] = {0};
    for (size_t i = 0; i < joined->count; i++) {
        size_t split = split_of(joined->pairs[i].truth->file_name);
        images[split] += joined->lists[SIDE_OBJECTS][i].count > 0;
        predicted[split] += joined->pairs[i].predicted != NULL;
    }
    for (size_t i = 0; i < COUNT_OF(split_names); i++) {
        if (images[i] > 0 && predicted[i] == 0) {
            context_warn(
                context, WARNING_SPLIT_NOT_PREDICTED,
                "none of the truth's %zu images in the folder \"%s\" has predictions, so all "
                "their objects count as missed; give only the split that the model was run on",
                images[i], split_names[i]);
        }
    }
}

bool joined_check_plausibility(const struct context *context, const struct joined_images *joined)
{
    const struct box_traits *traits = &joined->predictions->traits;
    if (!joined->request->clean) {
        check_traits(context, &joined->truth->input.traits,
                     joined->request->table ? "table" : "truth");
    }
    if (joined->predictions != &joined->truth->input) {
        check_traits(context, traits, "predictions");
    }
    size_t count = box_lists_total(joined->lists[SIDE_DETECTIONS], joined->count);
    if (count == 0) {
        return true;
    }
    if (!joined->kind) {
        note_other_shapes(context, traits);
    }
    if (!traits->normalized) {
        check_coordinates(context, joined);
    } else if (all_scores(joined, is_track_id) && !all_scores(joined, is_one)) {
        context_warn(context, WARNING_SCORES_LOOK_LIKE_IDS,
                     "every score is a whole number, so the lines seem to end in a track id; "
                     "Ultralytics writes the score only with save_conf=True");
    }
    if (!joined->covers_all) {
        check_splits(context, joined);
    }
    return check_copy(context, joined, count);
}
