/* Opens a table's inputs and decides which column of which input plays each role. */
#pragma once

#include "core/loaders/loader.h"
#include "core/loaders/tables/part.h"

struct binding {
    const struct role *role; /* NULL for a slice column */
    struct part *part;
    const struct field *field; /* NULL if there is no such column */
    struct text suffix;
};

struct bindings {
    /* The same part if one input holds both. A variant's truth is the clean input's, already read.
     */
    struct part *truth;
    struct part *predictions;

    struct binding *roles; /* in the order asked for */
    size_t role_count;
    struct binding *slices;
    const struct field *truth_ids;
    const struct field *prediction_ids;
    const struct field *file_names; /* bound with `units_only` alone */
    struct binding label;           /* for the fingerprint, whether or not a metric needs it */
    bool allows_no_rows;
};

/* `clean` is the clean input's bindings if the request is for a variant. */
bool bindings_make(const struct context *context, const struct load_request *request,
                   const struct bindings *clean, struct bindings *bindings, struct error *error);
