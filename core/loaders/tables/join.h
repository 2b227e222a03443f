/* Decides which rows of the inputs make the table: the sample, less the rows of weight 0, each with
 * its row of the predictions. */
#pragma once

#include "core/loaders/tables/binding.h"

struct joined_rows {
    size_t count;
    size_t weightless; /* rows that were dropped for their weight of 0 */
    bool is_by_id;     /* else two inputs' rows pair by position */
    /* Their `rows` say which row of each input stands behind each of the table's. */
    struct row_places truth, predictions;
    struct grouping clusters; /* by the row of the input that has them; `groups` may be NULL */
};

/* `clean` is the clean input's if the request is for a variant. */
bool join_rows(const struct context *context, const struct load_request *request,
               const struct bindings *bindings, const struct joined_rows *clean,
               struct joined_rows *rows, struct error *error);

static inline const struct row_places *joined_places(const struct joined_rows *rows,
                                                     const struct bindings *bindings,
                                                     const struct table_input *input)
{
    return input == bindings->truth ? &rows->truth : &rows->predictions;
}
