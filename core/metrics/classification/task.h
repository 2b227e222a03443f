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

/* Classes are known by their codes in the table. A binary task always has two classes: if no row
 * has one of them, it gets a code past the table's last. */
struct class_task {
    const struct table *table;
    /* Each is NULL unless it is read. */
    const struct column *label, *prediction, *score, *class_scores;
    size_t class_score_count;

    size_t class_count; /* in those columns */
    uint32_t first_classes[2];
    uint32_t positive; /* CLASS_NONE if there is none */
    uint32_t negative; /* likewise; of more than two classes, a code that stands for the rest */
    bool against_rest; /* READS_FLAGS */
    const struct config *config;
};

bool task_plan(struct column_plan *plan, unsigned reads, struct error *error);

bool task_get(const struct scope *scope, const struct config *config, unsigned reads,
              struct class_task *task, struct error *error);

static inline bool task_is_binary(const struct class_task *task)
{
    return task->class_count <= 2;
}

/* Every code is below this. */
static inline size_t task_code_count(const struct class_task *task)
{
    return task->table->class_count + 2;
}

struct text task_class_name(const struct class_task *task, uint32_t code);

/* Errors that say what to change. `who` is what needs two classes. */
bool task_require_positive(const struct class_task *task, struct error *error);
bool task_require_binary(const struct class_task *task, const char *who, struct error *error);

/* Adds the positive class to the protocol. */
bool task_report_positive(const struct class_task *task, struct metric_output *output,
                          struct error *error);
