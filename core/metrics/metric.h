/* Metrics as data. To add one, write a file that defines `const struct metric_set NAME_metrics`
 * and add METRICS(NAME) to metrics.def. Validation, thresholds, slices, variants, intervals, the
 * catalogue and the reference all follow from the descriptor. */
#pragma once

#include <math.h>

#include "core/base/option.h"
#include "core/data/table.h"
#include "core/metrics/scope.h"

/* A value, or the reason why there is none. */
struct score {
    double value;       /* the job turns anything not finite into null */
    const char *reason; /* set when the value is undefined */
    double samples;     /* the metric's own denominator: positives, for recall */
    /* The value is a count of independent, unweighted rows over `samples`: exact bounds apply. */
    bool is_share;
    /* If set, the effective number of samples for confidence bounds, in a metric that weighs a rare
     * class as much as a common one: the rarest class's rows, times the number of classes. */
    double support;
};

static inline struct score score_of(double value, double samples)
{
    return (struct score){.value = value, .samples = samples};
}

static inline struct score score_undefined(const char *reason, double samples)
{
    return (struct score){.value = NAN, .reason = reason, .samples = samples};
}

static inline struct score score_ratio(double part, double whole, const char *reason_if_none)
{
    return whole > 0 ? score_of(part / whole, whole) : score_undefined(reason_if_none, 0);
}

struct class_score {
    struct text name;
    struct score score;
};

/* Starts zeroed. Whatever it points to is static or in one of the scope's arenas. */
struct metric_output {
    struct score score;
    const struct class_score *classes;
    size_t class_count;
    const char *no_interval; /* if set, why these units are not independent enough to resample */
    /* If set, what exactly was measured, where that depends on the predictions' columns: for
     * example "the quantiles 0.1, 0.9".
     * Two values on different bases are not compared. */
    const char *basis;
    /* An object to add resolved settings to, such as the positive class. NULL except for the whole
     * of a clean dataset. */
    json_t *protocol;
};

/* Something to plot, stored under its name in the run's `details`: see chart.h. It is built once
 * for a dataset, with the config of the first metric that lists it. */
struct detail {
    const char *name;
    bool costly; /* built only when the job says "explain": true */
    /* Leaves `*chart` NULL where the detail does not apply to this data. */
    bool (*build)(const struct scope *scope, const struct config *config, json_t **chart,
                  struct error *error);
};
#define DETAILS(...) ((const struct detail *const[]){__VA_ARGS__, NULL})

/* Finds the samples behind a bad value. It is called on whole datasets only. */
struct explainer {
    const char *loss; /* what the number is, such as "absolute error" */
    /* Fills one loss for each unit: 0 is flawless and more is worse. With the scope's
     * `explained_class`, only mistakes that concern that class count. */
    bool (*losses)(const struct scope *scope, const struct config *config, double *losses,
                   struct error *error);
    /* A flat object of what a person needs to see of one unit, such as its label and prediction.
     * It may also say what to draw, under "size", "normalized", "shapes" and "shapes_omitted". */
    bool (*describe)(const struct scope *scope, const struct config *config, size_t unit,
                     json_t **facts, struct error *error);
};

enum direction {
    HIGHER_IS_BETTER,
    LOWER_IS_BETTER,
    CLOSER_TO_ZERO /* signed: gaps and changes compare its size */
};

/* A tiny job whose value can be checked by hand. The tests run every one. */
struct worked_example {
    const char *dataset; /* JSON text, with inline refs */
    const char *config;  /* JSON text, or NULL */
    double value;
    const char *explanation;
};

struct metric {
    const char *name; /* after the dot */
    const char *display_name;
    const char *description;
    const char *methodology;
    const char *version; /* NULL: "1.0.0" */
    enum direction direction;
    /* If set, the direction is this choice's index: "higher_is_better" or "lower_is_better". */
    const struct option *direction_option;
    const char *const *keywords; /* other names to find it by; or NULL */
    double min, max;             /* the natural range; -INFINITY and INFINITY where it is open */
    /* If not 0, a threshold whose `max` is above this is probably in another unit. */
    double loosest_max;
    const char *unit; /* such as "ms"; NULL for a plain number */
    const struct option *const *options;
    const char *protocol;                /* JSON text: an object of the fixed settings; or NULL */
    const char *const *required_columns; /* for the catalogue; NULL: the family's */
    const char *never_passes;            /* if set, every check is na, for this reason */
    bool has_classes;                    /* else a threshold with `class` is refused */
    bool no_interval;                    /* refuses `confidence` although its family takes it */
    struct worked_example example;

    /* For tables: chooses the columns to read. */
    bool (*plan)(const struct metric *metric, const struct config *config, struct column_plan *plan,
                 struct error *error);
    /* An error ends the job; an undefined value is a score with a reason. */
    bool (*compute)(const struct metric *metric, const struct scope *scope,
                    const struct config *config, struct metric_output *output, struct error *error);
    int which; /* tells apart the metrics that share a `compute` */

    /* Optional. An error that spans options, found at submission: NULL or the message. */
    const char *(*check)(const struct config *config);
    /* Optional. The full name of a metric to show beside this one, needing no further columns. */
    const char *(*companion)(const struct dataset *dataset);
    const struct detail *const *details;
    const struct explainer *explainer;
};

struct family {
    const char *name; /* before the dot */
    const char *display_name;
    const char *const *keywords; /* other names to find its metrics by; or NULL */
    enum data_kind data;
    bool operational;      /* its kind is "operational", not "task" */
    const char *reference; /* the implementation or paper whose numbers it gives */
    const char *schema;    /* for the catalogue's `accepts`, such as "gdi_image_v1" */
    const char *task_type;
    const char *const *required_columns;
    const struct role *const *roles; /* every role that its metrics may read */
    const char *no_sample;           /* if set, why `sample` is refused */
    const char *no_interval;         /* if set, why `confidence` is refused */
    /* Optional: whether one result's protocol shows that it was measured on less of the truth than
     * another's. */
    bool (*covers_less)(const json_t *protocol, const json_t *other);
};

/* What a value depends on: the catalogue's `metric_type`. */
enum metric_type {
    METRIC_POINTWISE, /* each unit's own outcome */
    METRIC_RANKING,   /* the order of the scores across units */
    METRIC_SEQUENCE,  /* the order of frames or rows in time */
    METRIC_TRAJECTORY /* a whole path */
};

/* The metrics of one file, which usually share one computation. */
struct metric_set {
    const struct family *family;
    const char *name; /* the catalogue's `emits_metric_family` */
    const struct metric *metrics;
    size_t count;
    enum metric_type type;
};

#define METRICS(name) extern const struct metric_set name##_metrics;
#include "core/metrics/metrics.def"
#undef METRICS

/* Ends with NULL. */
extern const struct metric_set *const metric_sets[];

/* Finds "family.name"; `set` may be NULL. */
const struct metric *metric_find(const char *full_name, const struct metric_set **set);

static inline const char *metric_version(const struct metric *metric)
{
    return metric->version ? metric->version : "1.0.0";
}

static inline const char *family_kind(const struct family *family)
{
    return family->operational ? "operational" : "task";
}

static inline const char *direction_name(enum direction direction)
{
    static const char *const names[] = {"higher_is_better", "lower_is_better", "closer_to_zero"};
    return names[direction];
}

static inline enum direction metric_direction(const struct metric *metric,
                                              const struct config *config)
{
    return metric->direction_option
               ? (enum direction)config_choice(config, metric->direction_option)
               : metric->direction;
}
