/* A function from a row to a number, such as its absolute error. Many metrics are the mean of such
 * a function, and its largest values point to the worst samples. */
#pragma once

#include "core/metrics/metric.h"
#include "core/metrics/tabular/rows.h"

/* Values are cached by these fields, so whatever they point to must live as long as the dataset. */
struct row_function {
    /* Writes one value for each row of the block. NaN makes the mean undefined. */
    void (*fill)(const struct row_function *function, const struct row_block *block,
                 double *values);
    const void *inputs;
    double parameter;
    const struct table *table;
};

enum {
    KEPT_STRUCT_BYTES = 64
};

/* Copies a small struct that has no padding. Equal structs get the same address for as long as the
 * dataset lives, so that address can be part of a cache key. */
bool keep_for_dataset(const struct scope *scope, const void *inputs, size_t size, const void **kept,
                      struct error *error);

struct weighted_sum {
    double total; /* of each value times its row's weight */
    double weight;
};

/* Sums the function over `rows`, which are the scope's or some of them. Resamples reuse the values.
 */
bool row_function_sum(const struct scope *scope, const struct weighted_rows *rows,
                      struct row_function function, struct weighted_sum *sum, struct error *error);

/* The weighted mean over the scope's rows; `if_undefined` is the reason when it is not finite. */
bool row_function_mean(const struct scope *scope, struct row_function function,
                       const char *if_undefined, struct score *score, struct error *error);

/* The mean of a function that gives 0 or 1, marked as a share unless the rows are weighted. */
bool row_function_share(const struct scope *scope, struct row_function function,
                        struct score *score, struct error *error);

/* For an explainer: the values of `rows`, and 0 for the dataset's other rows. A row whose value is
 * not finite makes its metric null, so it is the worst there can be. */
bool row_function_losses_of(const struct scope *scope, const struct weighted_rows *rows,
                            struct row_function function, double *losses, struct error *error);

/* The same over the scope's weighted rows. */
bool row_function_losses(const struct scope *scope, struct row_function function, double *losses,
                         struct error *error);

/* The values of all the dataset's rows, computed once. */
bool row_function_values(const struct scope *scope, struct row_function function,
                         const double **values, struct error *error);

/* A function that returns the given array's value for each row. */
struct row_function row_function_of_column(const double *values);

/* `part` of `whole` rows of the scope, marked as a share unless the rows are weighted. */
struct score score_share(const struct scope *scope, double part, double whole,
                         const char *reason_if_none);

/* The ratio of two sums over the same rows, which are its samples. It is undefined unless the
 * denominator is above 0. */
struct score score_of_ratio_of_sums(struct weighted_sum numerator, struct weighted_sum denominator,
                                    const char *reason_if_none);

extern const char reason_no_rows[];
extern const char reason_overflow[];
