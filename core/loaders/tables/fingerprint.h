/* What makes two tables the same test: their rows' ids, labels and weights. */
#pragma once

#include "core/loaders/tables/join.h"

/* A loaded table's inputs and rows. */
struct truth_source {
    const struct bindings *bindings;
    const struct joined_rows *rows;
};

/* The dataset's `truth_fingerprint`. A label counts the same as a class and as a number. */
bool truth_fingerprint(const struct context *context, const struct config *options,
                       struct truth_source source, uint64_t *fingerprint, struct error *error);

/* Fails, naming the cell, if a variant has labels or weights of its own that differ. */
bool truth_check_variant(const struct context *context, const struct config *options,
                         struct truth_source clean, struct truth_source variant,
                         struct error *error);
