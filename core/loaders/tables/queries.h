/* What a job asks about a loaded table. `struct loader` describes each function. */
#pragma once

#include "core/base/context.h"
#include "core/data/dataset.h"
#include "core/data/table.h"

bool table_is_weighted(const struct dataset *dataset);
struct text table_class_name(const struct dataset *dataset, struct text written);
uint64_t table_fingerprint_roles(const struct dataset *dataset, const char *const *roles);
void table_hash_rows(const struct dataset *dataset, uint64_t *hashes);
bool table_copies_scores(const struct dataset *variant, const struct dataset *clean);

/* Whether a model's numbers repeat the labels more exactly than any real model's would. */
bool table_numbers_are_copied(const struct column *label, const struct column *output,
                              size_t count);

/* Adds the rows of a dataset's history to its truth fingerprint. */
bool table_fingerprint_history(const struct context *context, const struct table *history,
                               uint64_t *fingerprint, struct error *error);
