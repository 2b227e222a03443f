/* The classification task that a table poses: which columns hold the model's output, whether there
 * are two classes or more, and which class is positive. It is decided on the whole table, never on
 * a slice. Only the columns that the asking metric reads count, so that adding a metric to a job
 * cannot change another's value. */
#pragma once

#include "core/metrics/metric.h"
#include "core/metrics/tabular/roles.h"
#include "core/metrics/tabular/rows.h"

extern const struct option option_positive_label;
extern const struct option option_decision_threshold;
extern const struct option option_from_logits;

#define TASK_OPTIONS &option_positive_label, &option_decision_threshold, &option_from_logits
#define TASK_ROLES &role_label, &role_prediction, &role_score, &role_class_scores

/* What a metric reads, as a set of bits. */
enum task_reads {
    READS_LABEL = 1,
    READS_DECISIONS = 2,   /* prediction, else the scores */
    READS_SCORES = 4,      /* score, else the score_ columns */
    READS_ALL_CLASSES = 8, /* wherever there are score_ columns, those and any prediction */
    READS_FLAGS = 16,      /* the positive class stands against the rest, however many they are */
};

enum class_source {
    FROM_LABEL = 1,
    FROM_PREDICTION = 2,
    FROM_SCORE_COLUMN = 4
};

/* The classes in the columns that a metric reads. */
struct seen_classes {
    size_t count;
    uint32_t first[2];
    uint8_t *sources;        /* by code: a set of enum class_source bits */
    bool predicts_fractions; /* and no label is one, so the predictions are probably scores */
};

/* Classes are known by their codes in the table. A binary task always has two classes: if no row
 * has one of them, it gets a code past the table's last. */
struct class_task {
    const struct table *table;
    /* Each is NULL unless it is read. */
    const struct column *label, *prediction, *score, *class_scores;

    const struct seen_classes *classes;
    uint32_t positive; /* CLASS_NONE if there is none */
    uint32_t negative; /* likewise; of more than two classes, a code that stands for the rest */
    bool against_rest; /* READS_FLAGS */
    const struct config *config;
};

bool task_plan(struct column_plan *plan, const struct config *config, unsigned reads,
               struct error *error);

/* Fails if a stated positive_label cannot be honoured. */
bool task_get(const struct scope *scope, const struct config *config, unsigned reads,
              struct class_task *task, struct error *error);

static inline bool task_is_binary(const struct class_task *task)
{
    return task->classes->count <= 2;
}

/* Every code is below this. */
static inline size_t task_code_count(const struct class_task *task)
{
    return task->table->class_count + 2;
}

struct text task_class_name(const struct class_task *task, uint32_t code);

/* These fail with a message that says what to change. `who` is what needs two classes. */
bool task_require_positive(const struct class_task *task, struct error *error);
bool task_require_binary(const struct class_task *task, const char *who, struct error *error);

/* Adds the positive class to the protocol. */
bool task_report_positive(const struct class_task *task, struct metric_output *output,
                          struct error *error);
