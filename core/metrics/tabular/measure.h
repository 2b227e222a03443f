/* A number for each row, such as its absolute error. Many metrics are the mean of one, and the
 * same numbers pick out the worst samples. */
#pragma once

#include "core/metrics/metric.h"
#include "core/metrics/tabular/rows.h"

/* Measures with equal fields are the same measure: whatever they point to lives as long as the
 * dataset. */
struct measure {
    /* Writes one value for each row of the block. NaN makes the mean undefined. */
    void (*fill)(const struct measure *measure, const struct block *block, double *values);
    const void *subject;
    double parameter;
    const struct table *table;
};

enum {
    SUBJECT_BYTES = 64
};

/* A copy of a small struct without padding, at one address for the dataset's life. */
bool measure_subject(const struct scope *scope, const void *subject, size_t size, const void **kept,
                     struct error *error);

struct measured {
    double total; /* weighted, as `weight` is the sum of the rows' weights */
    double weight;
};

/* Over `rows`, which are the scope's or some of them. Draws share one computation of the values. */
bool measure_total(const struct scope *scope, const struct rows *rows, struct measure measure,
                   struct measured *measured, struct error *error);

/* The weighted mean over the scope's rows; `if_undefined` is the reason when it is not finite. */
bool measure_mean(const struct scope *scope, struct measure measure, const char *if_undefined,
                  struct score *score, struct error *error);

/* The same for a measure of 0 or 1. */
bool measure_cached(const struct scope *scope, struct measure measure, struct score *score,
                    struct error *error);

/* For an explainer: the values of `rows`, and 0 for the dataset's other rows. A row whose value is
 * not finite makes its metric null, so it is the worst there can be. */
bool measure_losses_of(const struct scope *scope, const struct rows *rows, struct measure measure,
                       double *losses, struct error *error);

/* The same over the scope's weighted rows. */
bool measure_losses(const struct scope *scope, struct measure measure, double *losses,
                    struct error *error);

/* The values of all the dataset's rows, computed once. */
bool measure_column(const struct scope *scope, struct measure measure, const double **values,
                    struct error *error);

/* The measure whose values these are. */
struct measure measure_of_column(const double *values);

/* `part` of `whole` rows of the scope, marked as a share unless the rows are weighted. */
struct score score_share(const struct scope *scope, double part, double whole,
                         const char *reason_if_none);

extern const char reason_no_rows[];
extern const char reason_overflow[];
