/* One parsed input of a detection job (the truth or the predictions), before it is joined to the
 * other, and the request that a box format gets. */
#pragma once

#include "core/data/boxes.h"
#include "core/formats/format.h"

/* Dataset fields that the formats read. */
extern const struct option box_format_option;

/* The keys of `columns` that per-image rows know. */
extern const char *const image_row_roles[];

/* The choices of box_format_option. */
enum box_format {
    BOX_XYWH,
    BOX_XYXY,
    BOX_CXCYWH
};

enum box_side {
    SIDE_OBJECTS,
    SIDE_DETECTIONS,
    SIDE_COUNT
};

struct box_image {
    struct text id;
    struct text file_name; /* may be empty */
    double width, height;  /* 0 if they are not given */
    struct text *cells;    /* one for each slice column; the data is NULL where there is none */
    bool has[SIDE_COUNT];  /* false where the side is null or absent, which is not the same as [] */
    bool is_implied;       /* a background image that has no label file */
    struct box_list boxes[SIDE_COUNT];
};

/* Properties of an input that affect how it is joined and checked. */
struct box_traits {
    bool lists_images;        /* else it names only the images that have boxes */
    bool is_files;            /* a file for each image, whose `file_name` is that file's path */
    bool is_coco;             /* its labels are category ids, not indexes into `classes` */
    bool normalized;          /* in fractions of the image's size */
    bool has_text_ids;        /* image ids are ordered as text even if they look like numbers */
    bool has_named_labels;    /* labels are names even if they look like numbers */
    bool format_unknown;      /* boxes were taken for xywh without anyone saying so */
    bool objects_have_scores; /* so the truth was made from some model's output */

    size_t point_count;            /* the keypoints of each box that has any */
    size_t polygon_count;          /* boxes with a mask or polygon */
    size_t doubtful_polygon_count; /* of those, YOLO lines that may hold keypoints instead */
    size_t quad_count;     /* boxes with four corners of their own, or with a stated angle */
    size_t rotated_count;  /* boxes whose angle was not applied */
    size_t inverted_count; /* detections of negative size */
};

/* True objects that are left out, since a COCO document does not list what they refer to. */
struct unlisted_objects {
    size_t count;
    struct text first_id;
};

struct box_input {
    const struct format *format;
    const struct shape_kind *kind; /* that was asked for */
    struct box_traits traits;
    struct box_image *images; /* in file order */
    size_t image_count;
    struct intern labels[SIDE_COUNT]; /* by each box's `label` */
    size_t box_counts[SIDE_COUNT];
    struct shape **shapes[SIDE_COUNT]; /* by each box's `shape`, if shapes were asked for */
    bool first_detection_has_box;
    struct unlisted_objects unlisted; /* of images that are not listed */
    struct box_label *categories;     /* as a COCO document lists them */
    size_t category_count;
};

struct box_thread;
struct box_merge;

/* What the read() of a DATA_BOXES format is given. */
struct box_request {
    const struct shape_kind *kind; /* which every box must have; NULL: shapes are skipped */
    const struct config *options;
    const char *const *slice_columns;
    size_t slice_count;
    struct source
        *images; /* the pictures, which show the backgrounds that need no label file; or NULL */
    enum box_side side; /* the side that the input must have */
    bool wants_both;    /* the other side is read too, if the format can hold both */
    size_t point_count; /* the truth's keypoints, which tell how to read a model's YOLO lines */

    /* For the format to fill: see collector.h and merge.h. */
    struct box_traits traits;
    struct box_thread *threads;
    struct box_merge *merge;
};

/* Reads the source in whichever format it has. All of the result is in the context's arena. */
bool box_input_read(const struct context *context, struct source *source,
                    struct box_request *request, struct box_input *input, struct error *error);

/* Digits, after a minus sign at most. */
bool box_id_is_integer(struct text id);

/* Sets the box's place and size from four numbers. */
static inline void box_place(struct box *box, const double *numbers, enum box_format format)
{
    bool corners = format == BOX_XYXY;
    bool centred = format == BOX_CXCYWH;
    box->width = corners ? numbers[2] - numbers[0] : numbers[2];
    box->height = corners ? numbers[3] - numbers[1] : numbers[3];
    box->x = centred ? numbers[0] - numbers[2] / 2 : numbers[0];
    box->y = centred ? numbers[1] - numbers[3] / 2 : numbers[1];
}

static inline void box_place_at(struct box *box, struct corners corners)
{
    box_place(box, (double[]){corners.left, corners.top, corners.right, corners.bottom}, BOX_XYXY);
}
