/* Warns of predictions that can be scored as given, but that look misread. */
#include <math.h>

#include "core/loaders/boxes/joined.h"

enum {
    /* From this many boxes on, it is not by chance that all can be read as corners. */
    TELLING_BOX_COUNT = 30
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
    return evidence.count >= TELLING_BOX_COUNT && evidence.greatest_x > evidence.least_width &&
           evidence.greatest_y > evidence.least_height;
}

static bool has_one_score(const struct joined_images *joined, double *score, size_t *count)
{
    for (size_t i = 0; i < joined->count; i++) {
        struct box_list list = joined->lists[SIDE_DETECTIONS][i];
        for (size_t k = 0; k < list.count; k++) {
            if (++*count > 1 && list.items[k].score != *score) {
                return false;
            }
            *score = list.items[k].score;
        }
    }
    return *count > 1;
}

static void warn_of_oddities(const struct context *context, const struct joined_images *joined,
                             size_t *count)
{
    double score = 0;
    if (has_one_score(joined, &score, count)) {
        context_warn(context, WARNING_EQUAL_SCORES,
                     "all %zu detections have the same score (%g), so AP depends on their order",
                     *count, score);
    }
    if (joined->predictions->inverted_count > 0) {
        context_warn(
            context, WARNING_NEGATIVE_SIZE,
            "%zu detections have a negative width or height and match nothing; is box_format "
            "right?",
            joined->predictions->inverted_count);
    }
}

static bool sizes_differ(const struct context *context, const struct joined_images *joined)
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
            return true;
        }
    }
    return false;
}

const char *joined_doubt(const struct context *context, const struct joined_images *joined)
{
    size_t seen = 0;
    warn_of_oddities(context, joined, &seen);
    const struct box_traits *traits = &joined->predictions->traits;
    if (seen == 0 || traits->normalized) {
        return NULL;
    }
    if (sizes_differ(context, joined)) {
        return "the truth and the predictions give an image different sizes, so their boxes may be "
               "on different scales";
    }
    bool is_small = joined_fits_unit_square(joined, SIDE_DETECTIONS);
    const char *doubt = NULL;
    if (is_small && !joined_fits_unit_square(joined, SIDE_OBJECTS)) {
        doubt = "the predicted boxes look normalized (all within 0 to 1) while the truth is in "
                "pixels; write them in pixels, or state box_format to score them as they are";
        context_warn(context, WARNING_BOXES_LOOK_NORMALIZED, "%s", doubt);
        bool is_stated = config_get(joined->request->options, &box_format_option)->given;
        return traits->format_unknown || (traits->is_files && !is_stated) ? doubt : NULL;
    }
    if (traits->format_unknown && !joined->in_pixels) {
        doubt = "the predicted boxes are normalized, as YOLO's are, but were read as x, y, width, "
                "height; state box_format as \"cxcywh\", \"xyxy\" or \"xywh\"";
        context_warn(context, WARNING_BOXES_LOOK_NORMALIZED, "%s", doubt);
    } else if (traits->format_unknown && looks_like_corners(joined)) {
        doubt = "the predicted boxes look like xyxy corners but were read as x, y, width, height; "
                "state box_format as \"xyxy\" or \"xywh\"";
        context_warn(context, WARNING_BOXES_LOOK_LIKE_XYXY, "%s", doubt);
    }
    return doubt;
}
