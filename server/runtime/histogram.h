/* Durations counted into buckets for Prometheus. Safe from any thread. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "core/base/buffer.h"

enum {
    HISTOGRAM_BUCKETS = 14
};

struct histogram {
    atomic_uint_fast64_t counts[HISTOGRAM_BUCKETS];
    atomic_int_fast64_t sum;
};

void histogram_add(struct histogram *histogram, int64_t duration);

/* Writes the series of `name` with one label, unless nothing has been counted. */
void histogram_write(struct buffer *out, const struct histogram *histogram, const char *name,
                     const char *label, const char *value);
