/* A seeded sample: the units whose SHA-256 of "SEED:ID" is lowest. File order plays no part. */
#pragma once

#include "core/base/context.h"
#include "core/data/dataset.h"

struct sample {
    size_t size;
    int64_t seed;
};

/* Keeps every unit of the sample's `size` clusters, which are chosen by their names as ids. */
bool sample_select_clusters(const struct context *context, const struct sample *sample,
                            struct grouping clusters, size_t count, struct selection *kept,
                            struct error *error);

/* `ids` may be NULL: units then go by their number from 0. With no sample, or one that is not
 * smaller than `count`, the selection is every unit. */
bool sample_select(const struct context *context, const struct sample *sample,
                   const struct text *ids, size_t count, struct selection *kept,
                   struct error *error);
