/* Turns text cells into numbers and times. Some spellings have two readings (1,234; 03/04/2026)
 * that only other cells can settle, so cells are read under assumptions and leave evidence, by
 * which the assumptions are then judged. */
#pragma once

#include "core/base/error.h"
#include "core/base/locale_date.h"

struct assumptions {
    char point;
    bool point_settled;
    bool plain_is_doubtful; /* 1.234 too needs evidence, as between semicolons */
    unsigned date_orders;   /* a bit for each that may hold */
    bool date_order_stated;
    bool counts_days; /* times that are numbers are days since 30 December 1899 */
};

struct evidence {
    bool point_proven; /* a cell can be read with the assumed mark only */
    unsigned orders_refuted;
    unsigned orders_differing; /* under these, some date is not what it was read as */
};

/* Whether one order is left, and it is not the one that some dates were read in. */
static inline bool evidence_overturns_dates(struct evidence evidence)
{
    unsigned left = DATE_ANY_ORDER & ~evidence.orders_refuted;
    return !(left & (left - 1)) && evidence.orders_differing &&
           (!left || left & evidence.orders_differing);
}

/* Epoch numbers take their unit from the largest in the column. */
struct epoch_range {
    double assumed; /* the largest; while 0, each number takes its own unit */
    double least, greatest;
};

/* What a run of cells has to tell. The indexes are of the first such cell, or CELL_NONE. */
struct findings {
    size_t refused;
    bool other_point; /* the refused cell is a number with the other decimal mark */
    size_t doubtful;  /* it has two readings, unless evidence settles them */
};

#define CELL_NONE SIZE_MAX

/* Both take the cells of one batch, stop at a refused cell, and say why in `error`. */
struct findings cells_read_numbers(const struct text *cells, size_t count,
                                   const struct assumptions *assumed, struct evidence *evidence,
                                   double *numbers, struct error *error);
struct findings cells_read_times(const struct text *cells, size_t count,
                                 const struct assumptions *assumed, struct evidence *evidence,
                                 struct epoch_range *epochs, int64_t *times, struct error *error);
