/* What a table of labels and predictions asks: which columns speak, whether there are two classes
 * or more, and which is positive. It comes from the whole table, never from a slice, and only from
 * the columns that the asking metric reads, so that one metric cannot change another's value. */
#pragma once

#include "core/metrics/metric.h"
#include "core/metrics/tabular/roles.h"
#include "core/metrics/tabular/rows.h"

extern const struct option option_positive_label;
extern const struct option option_decision_threshold;
extern const struct option option_from_logits;

#define PROBLEM_OPTIONS &option_positive_label, &option_decision_threshold, &option_from_logits
#define PROBLEM_ROLES &role_label, &role_prediction, &role_score, &role_class_scores

/* What a metric reads, as a set of bits. */
enum problem_reads {
    READS_LABEL = 1,
    READS_DECISIONS = 2,   /* prediction, else the scores */
    READS_SCORES = 4,      /* score, else the score_ columns */
    READS_ALL_CLASSES = 8, /* wherever there are score_ columns, those and any prediction */
    READS_FLAGS = 16,      /* the positive class stands against the rest, however many they are */
};

/* Classes go by their codes in the table. A binary problem always has two: codes past the table's
 * stand for a class that no row has. */
struct problem {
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

bool problem_plan(struct column_plan *plan, unsigned reads, struct error *error);

bool problem_get(const struct scope *scope, const struct config *config, unsigned reads,
                 struct problem *problem, struct error *error);

static inline bool problem_is_binary(const struct problem *problem)
{
    return problem->class_count <= 2;
}

/* Every code is below this. */
static inline size_t problem_code_count(const struct problem *problem)
{
    return problem->table->class_count + 2;
}

struct text problem_class_name(const struct problem *problem, uint32_t code);

/* Errors that say what to change. `who` is what needs two classes. */
bool problem_require_positive(const struct problem *problem, struct error *error);
bool problem_require_binary(const struct problem *problem, const char *who, struct error *error);

/* Adds the positive class to the protocol. */
bool problem_note_positive(const struct problem *problem, struct metric_output *output,
                           struct error *error);
