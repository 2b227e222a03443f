/* Pairs the rows of two inputs by their ids. */
#pragma once

#include "core/loaders/tables/part.h"

#define ROW_NONE UINT32_MAX

struct join_side {
    const struct part *part;
    const char *column;
    const struct text *ids; /* one for each row of the part */
};

/* Gives the row of the predictions for each row of the truth, or ROW_NONE; or NULL if each is its
 * own. An empty or repeated id, or a prediction without truth, is an error, except that with
 * `trusts_order` two equal lists of ids are taken as they stand. */
bool join_by_id(const struct context *context, const struct join_side *truth,
                const struct join_side *predictions, bool trusts_order, const uint32_t **rows,
                struct error *error);
