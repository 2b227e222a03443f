/* Average precision and final recall, for each class and IoU threshold. */
#pragma once

#include "core/metrics/object_detection/curve_steps.h"

/* Where the precision curve, made non-increasing, is read. */
enum curve_interpolation {
    AT_ALL_POINTS,
    AT_11_POINTS,
    AT_101_POINTS
};

enum curve_measure {
    MEASURE_PRECISION,
    MEASURE_RECALL,
    MEASURE_COUNT
};

struct class_curve {
    uint32_t class_index;
    uint32_t objects; /* above 0 */
    bool capped;      /* the cap left detections out; not set in a resample */
    bool is_mixed;    /* it has both hits and false alarms; not set in a resample */
    double measures[MEASURE_COUNT][THRESHOLD_COUNT];
};

/* Classes without objects have no curve. */
struct class_curves {
    const struct class_map *map;
    struct class_curve *classes;
    size_t count;
};

bool curves_of(const struct scope *scope, struct curve_rule rule,
               enum curve_interpolation interpolation, const struct class_curves **curves,
               struct error *error);

/* What a metric takes from each curve: the mean of a measure over some thresholds. */
struct curve_statistic {
    enum curve_measure measure;
    size_t first_threshold;
    size_t threshold_count;
};

double curve_value(const struct class_curve *curve, struct curve_statistic summary);

/* The mean over classes; NaN if none has objects. */
double curves_mean(const struct class_curves *curves, struct curve_statistic summary);

/* Sets the score to that mean, and each class's. `reason` is for where there are no objects. */
bool curves_report(const struct scope *scope, const struct class_curves *curves,
                   struct curve_statistic summary, const char *reason, struct metric_output *output,
                   struct error *error);
