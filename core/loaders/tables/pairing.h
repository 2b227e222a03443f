/* Decides which rows of the inputs make the table: the sample, less rows that weigh nothing, each
 * with its row of the predictions. */
#pragma once

#include "core/loaders/tables/binding.h"

struct pairing {
    size_t count;
    size_t weightless; /* rows that were dropped for their weight of 0 */
    /* Their `rows` say which row of each input stands behind each of the table's. */
    struct row_places truth;
    struct row_places predictions;
};

/* `clean` is the clean input's pairing if the request is for a variant. */
bool pairing_make(const struct context *context, const struct load_request *request,
                  const struct bindings *bindings, const struct pairing *clean,
                  struct pairing *pairing, struct error *error);

static inline const struct row_places *pairing_places(const struct pairing *pairing,
                                                      const struct bindings *bindings,
                                                      const struct part *part)
{
    return part == bindings->truth ? &pairing->truth : &pairing->predictions;
}

static inline size_t places_row(const struct row_places *places, size_t row)
{
    return places->rows ? places->rows[row] : row;
}

/* The items of an input that stand behind the table's rows, which may be `items` itself. Their
 * size is 1, 4, 8 or 16. NULL when memory is short. */
const void *places_gather(struct arena *arena, const struct row_places *places, size_t count,
                          const void *items, size_t size);

/* The rows' numbers in their input, as ids. NULL when memory is short. */
const struct text *places_number(struct arena *arena, const struct row_places *places,
                                 size_t count);
