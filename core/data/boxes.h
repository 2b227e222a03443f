/* Images with their true objects and a model's detections. */
#pragma once

#include "core/base/intern.h"
#include "core/base/option.h"
#include "core/data/overlap.h"

struct box {
    double x, y, width, height;
    union {
        double area;  /* of an object: what it is sized by */
        double score; /* of a detection */
    };
    uint32_t label; /* an object's class; a detection's index in `labels` */
    bool crowd;
    bool difficult;
};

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
    BOX_COUNT_LIMIT = 1000000000
};

/* The truth's classes. Class i has ids.texts[i] and names.texts[i]. */
struct box_classes {
    struct intern ids;
    struct intern names;
    /* By class, or NULL: it is only the supercategory of others, and has no objects. */
    const bool *is_parent;
};

/* What a model calls a class. */
struct box_label {
    struct text id;
    struct text name; /* if there is one, the id is the model's own and says nothing of the truth */
    struct text parent; /* a COCO category's supercategory */
};

/* The content of a DATA_BOXES dataset. Its units are the images, in order of ascending id, which
 * is how equal scores are ranked. */
struct boxes {
    size_t image_count;
    const struct box_list *objects; /* for each image */
    const struct box_list *detections;
    size_t object_count;
    size_t detection_count;

    const struct box_classes *classes;
    const struct box_label *labels;
    size_t label_count;
    const json_t *label_map; /* the dataset's, or NULL */

    bool in_pixels;     /* else in fractions of an image of unknown size */
    bool has_one_score; /* there are several detections, all with the same score */
};

/* A dataset field, and a metric's option that replaces it. */
extern const struct option label_map_option;

/* Where each label leads under one label_map. */
struct class_map {
    const uint32_t *class_of_label;
    const struct text *names; /* the truth's classes, then those that only the model has */
    size_t truth_count;
    size_t count;
};

/* `label_map` may be NULL. False when memory is short. */
bool class_map_build(struct arena *arena, const struct boxes *boxes, const json_t *label_map,
                     struct class_map *map);

/* Whether a result lists the class. One that only groups others would keep a limit on every class
 * from ever passing. */
static inline bool box_classes_lists(const struct box_classes *classes, size_t class_index)
{
    return !classes->is_parent || class_index >= classes->ids.count ||
           !classes->is_parent[class_index];
}

/* The class with this id, else the one with this name, else INTERN_NONE. */
uint32_t box_classes_find(const struct box_classes *classes, struct text id_or_name);
