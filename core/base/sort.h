/* Radix sorts on 64-bit keys, ascending. Large arrays use every thread. Their scratch memory is
 * released before they return. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "core/base/context.h"

/* Keys that order as their values do; -0 and 0 share one. `~key` orders the other way. */
static inline uint64_t sort_key_of_number(double value)
{
    uint64_t bits;
    value += 0.0;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ ((uint64_t)((int64_t)bits >> 63) | UINT64_C(1) << 63);
}

static inline double sort_number_of_key(uint64_t key)
{
    uint64_t bits = key ^ ((uint64_t)((int64_t)~key >> 63) | UINT64_C(1) << 63);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint64_t sort_key_of_integer(int64_t value)
{
    return (uint64_t)value ^ UINT64_C(1) << 63;
}

bool sort_keys(const struct context *context, uint64_t *keys, size_t count, struct error *error);

/* Stable. Moves each of `items` with its key. */
bool sort_by_keys(const struct context *context, uint64_t *keys, uint32_t *items, size_t count,
                  struct error *error);

/* The same for doubles, none of which may be NaN. */
bool sort_numbers(const struct context *context, double *values, size_t count, struct error *error);
bool sort_by_numbers(const struct context *context, double *values, uint32_t *items, size_t count,
                     struct error *error);
