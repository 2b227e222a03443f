/* Images with their true objects and a model's detections. */
#pragma once

#include "core/data/class_names.h"
#include "core/data/shapes/shape.h"

struct box {
    double x, y, width, height;
    union {
        double area;  /* of an object: what it is sized by */
        double score; /* of a detection */
    };
    uint32_t label;      /* an object's class; a detection's index in `labels` */
    unsigned shape : 29; /* its index among its side's shapes, if the dataset has any */
    bool crowd : 1;
    bool difficult : 1;
    bool ignored : 1; /* an object without labelled keypoints: it excuses one detection */
};

static inline void box_set_shape(struct box *box, size_t index)
{
    box->shape = index & ((1U << 29) - 1);
}

/* Whether a model is expected to find the object. */
static inline bool box_is_target(const struct box *object)
{
    return !(object->crowd | object->ignored);
}

static inline struct corners box_corners(const struct box *box)
{
    return corners_of(box->x, box->y, box->width, box->height);
}

static inline double box_area(const struct box *box)
{
    return box->width * box->height;
}

/* One image's boxes, in file order. */
struct box_list {
    struct box *items;
    uint32_t count;
    uint32_t first; /* the number of items[0] among the boxes of all images */
};

static inline size_t box_lists_total(const struct box_list *lists, size_t count)
{
    return count ? (size_t)lists[count - 1].first + lists[count - 1].count : 0;
}

/* COCO's size ranges, in square pixels. They are closed at both ends, so they overlap. */
enum box_size {
    SIZE_ALL,
    SIZE_SMALL,
    SIZE_MEDIUM,
    SIZE_LARGE,
    SIZE_COUNT
};

static inline bool box_size_holds(enum box_size size, double area)
{
    static const double least[] = {0, 0, 32 * 32, 96 * 96};
    static const double most[] = {1e10, 32 * 32, 96 * 96, 1e10};
    return (area >= least[size]) & (area <= most[size]);
}

enum {
    BOX_LABEL_LIMIT = 1024, /* bytes */
    BOX_CLASS_LIMIT = 100000,
    SHAPE_NUMBER_LIMIT = 1000000, /* of one polygon, or one list of keypoints */
    BOX_COUNT_LIMIT = 1000000000,
    SHAPE_COUNT_LIMIT = 500000000
};

/* The truth's classes. Class i has ids.texts[i] and names.texts[i]. */
struct box_classes {
    struct intern ids;
    struct intern names;
    /* By class, or NULL: it is only the supercategory of others, and has no objects. */
    const bool *is_parent;
    /* Other spellings and ids that the truth has for these classes. */
    struct intern aliases;
    uint32_t *class_of_alias;
    /* The names by class_names.h's rule, and the first class of each. */
    struct class_names spellings;
    uint32_t *class_of_spelling;
};

/* Both are 0 if no input gives them. */
struct image_size {
    double width, height;
};

/* What a model calls a class. */
struct box_label {
    struct text id;
    struct text name; /* if there is one, the id is the model's own and says nothing of the truth */
    struct text parent; /* a COCO category's supercategory */
};

/* The content of a dataset of boxes, masks, keypoints or oriented boxes. Its units are the images,
 * in order of ascending id, which is how equal scores are ranked. */
struct boxes {
    size_t image_count;
    const struct box_list *objects; /* for each image */
    const struct box_list *detections;
    size_t object_count;
    size_t detection_count;

    const struct shape_kind *kind;      /* NULL: the boxes themselves are compared */
    struct shape *const *object_shapes; /* by each box's `shape` */
    struct shape *const *detection_shapes;
    size_t point_count;             /* of keypoints */
    const struct image_size *sizes; /* for each image */

    const struct box_classes *classes;
    const struct box_label *labels;
    size_t label_count;
    const json_t *label_map; /* the dataset's, or NULL */

    bool in_pixels;     /* else in fractions of an image of unknown size */
    bool has_one_score; /* there are several detections, all with the same score */
};

/* The area that puts a detection in a size range. */
static inline double boxes_detection_size(const struct boxes *boxes, const struct box *detection)
{
    const struct shape *shape = boxes->kind ? boxes->detection_shapes[detection->shape] : NULL;
    return shape && !shape->has_box ? shape->area : box_area(detection);
}

/* IoU, or what the dataset's kind of shape has in its place. */
double boxes_overlap(const struct boxes *boxes, const struct box *detection,
                     const struct box *object, const struct overlap_settings *settings);

/* Where each label leads under one label_map. */
struct class_map {
    const uint32_t *class_of_label;
    const struct text *names; /* the truth's classes, then those that only the model has */
    size_t truth_count;
    size_t count;
};

/* `label_map` may be NULL. Fails if a label might be a class that is spelled a little otherwise. */
bool class_map_build(struct arena *arena, const struct boxes *boxes, const json_t *label_map,
                     struct class_map *map, struct error *error);

/* Whether a result lists the class. One that only groups others would keep a limit on every class
 * from ever passing. */
static inline bool box_classes_lists(const struct box_classes *classes, size_t class_index)
{
    return !classes->is_parent || class_index >= classes->ids.count ||
           !classes->is_parent[class_index];
}

/* The class with this id, else the one with this name or alias, else INTERN_NONE. */
uint32_t box_classes_find(const struct box_classes *classes, struct text id_or_name);
