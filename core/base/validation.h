/* Collects the errors of a request, each under its JSON pointer (RFC 6901). */
#pragma once

#include "core/base/json.h"
#include "core/base/suggestion.h"

/* A place in a JSON document, chained on the stack. The root is NULL. */
struct place {
    const struct place *parent;
    const char *key; /* NULL: `index` applies */
    size_t index;
};

#define PLACE_KEY(parent, key) (&(const struct place){(parent), (key), 0})
#define PLACE_INDEX(parent, index) (&(const struct place){(parent), NULL, (index)})

/* Start one with `struct validation validation = {.arena = arena}`. */
struct validation {
    struct arena *arena;
    json_t *list;             /* [{"pointer", "detail"}], owned by the arena; the first 100 */
    const struct place *root; /* where the checked value lies in its document; usually NULL */
    size_t count;
    bool out_of_memory;
};

void validation_error(struct validation *validation, const struct place *place, const char *format,
                      ...) PRINTF_LIKE(3);

/* Reports `unknown WHAT "typed"; did you mean "best"?` */
void validation_error_unknown(struct validation *validation, const struct place *place,
                              const char *what, const struct suggestion *suggestion);

void validation_out_of_memory(struct validation *validation);

void place_write(struct buffer *out, const struct place *place);
