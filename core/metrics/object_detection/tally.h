/* Counts of right and wrong at one operating point, for each image and class that has any. */
#pragma once

#include "core/metrics/object_detection/matching.h"

struct tally {
    double objects; /* crowds are not counted */
    double hits;
    double false_alarms;
    double iou_sum; /* of the hits */
};

struct class_tally {
    struct tally tally;
    uint32_t class_index;
};

struct image_tally {
    struct class_tally *cells;
    size_t count;
};

/* Both have an entry for each image. */
struct tallies {
    struct image_tally *by_class;
    struct tally *images; /* the total */
};

bool tallies_of(const struct scope *scope, struct operating_point point,
                const struct tallies **tallies, struct error *error);

/* Each class's total over the scope's images, or NULL when memory is short. */
struct tally *tallies_by_class(const struct scope *scope, const struct class_map *map,
                               const struct tallies *tallies);

/* What the charts start from. */
struct census {
    struct operating_point point;
    const struct matching *matching;
    const struct tally *totals; /* by class */
    uint32_t *commonest;        /* the classes that occur: most objects first, then most alarms */
    size_t count;
    size_t count_with_objects;
};

bool census_take(const struct scope *scope, const struct config *config, struct census *census,
                 struct error *error);

static inline void tally_add(struct tally *total, struct tally part, double weight)
{
    total->objects += part.objects * weight;
    total->hits += part.hits * weight;
    total->false_alarms += part.false_alarms * weight;
    total->iou_sum += part.iou_sum * weight;
}
