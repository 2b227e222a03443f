/* The sampled images with their truth and predictions side by side, and the steps that turn them
 * into a dataset. */
#pragma once

#include "core/loaders/boxes/truth.h"

extern const struct option image_size_option;

struct image_pair {
    const struct box_image *truth;
    const struct box_image *predicted; /* NULL if the predictions do not mention it */
    double width, height;              /* 0 if nothing gives them */
};

struct joined_images {
    const struct load_request *request;
    const struct box_truth *truth;
    const struct box_input *predictions;
    const char *predictions_name;
    struct image_pair *pairs;
    size_t count;
    struct box_list *lists[SIDE_COUNT]; /* for each pair; the sides are on one scale */
    const struct shape_kind *kind;      /* NULL for boxes alone */
    struct shape **object_shapes;
    size_t point_count;
    bool in_pixels;
    bool covers_all; /* the predictions or the dataset say that the model saw every image */
};

/* Finds each image's size and fills `lists`, scaling a side that is in fractions of the image. */
bool joined_scale(const struct context *context, struct joined_images *joined, struct error *error);

/* For a dataset with shapes, after scaling. Fills `object_shapes` and `point_count`. */
bool joined_prepare_shapes(const struct context *context, struct joined_images *joined,
                           struct error *error);

/* Whether every number of the side's boxes is between 0 and 1, or nearly. */
bool joined_fits_unit_square(const struct joined_images *joined, enum box_side side);

/* Whether there are several detections, all with the same score. */
bool joined_has_one_score(const struct joined_images *joined);

/* Warns of inputs that look misread. False when memory is short. */
bool joined_check_plausibility(const struct context *context, const struct joined_images *joined);

/* Also warns of repeated objects, which it finds by their hashes. */
bool joined_fingerprint(const struct context *context, const struct joined_images *joined,
                        uint64_t *fingerprint, struct error *error);

/* Where a variant's rows have labels of their own, it is an error if they are not the truth's. */
bool joined_check_labels(const struct context *context, const struct joined_images *joined,
                         struct error *error);

/* Groups all the truth's images by the column of `resample_by`. */
bool box_truth_clusters(struct arena *arena, const struct load_request *request,
                        const struct box_input *truth, struct grouping *clusters,
                        struct error *error);

/* Whether a variant has the same detections as the clean input, in any order and to float32's
 * precision.
 */
bool boxes_copy_detections(const struct dataset *variant, const struct dataset *clean);

/* A column that the truth lacks is looked for in the predictions. */
bool box_input_has_slices(const struct box_input *input, size_t slice_count);
bool joined_slices(const struct context *context, const struct joined_images *joined,
                   const struct grouping **slices, struct error *error);
