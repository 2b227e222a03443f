#include "core/loaders/sample.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/base/buffer.h"
#include "core/base/digest.h"
#include "core/base/sort.h"

enum {
    UNITS_PER_TASK = 1 << 14
};

struct sampler {
    const struct context *context;
    char prefix[24]; /* "SEED:" */
    const struct text *ids;
    size_t count;
    uint64_t *keys; /* each digest's first 8 bytes */
};

static bool digest_of_unit(const struct sampler *sampler, size_t unit, struct buffer *text,
                           struct digest *digest)
{
    text->size = 0;
    buffer_puts(text, sampler->prefix);
    if (sampler->ids) {
        buffer_append(text, sampler->ids[unit]);
    } else {
        buffer_printf(text, "%zu", unit);
    }
    return !text->failed && digest_of(text->data, text->size, digest);
}

static bool hash_units(void *data, struct index_range range, size_t thread, struct error *error)
{
    (void)thread;
    const struct sampler *sampler = data;
    struct buffer text = {.arena = sampler->context->arena};
    for (size_t unit = range.first; unit < range.end; unit++) {
        struct digest digest;
        if (!digest_of_unit(sampler, unit, &text, &digest)) {
            return FAIL_MEMORY(error);
        }
        uint64_t head;
        memcpy(&head, digest.bytes, sizeof head);
        sampler->keys[unit] = be64toh(head);
    }
    return true;
}

/* The `size` lowest keys all lie at or under the returned one, which is found by counting, so
 * that only a few more than `size` need sorting. */
static uint64_t key_ceiling(const struct sampler *sampler, size_t size)
{
    enum {
        BITS = 12
    };
    uint32_t counts[1 << BITS] = {0};
    for (size_t unit = 0; unit < sampler->count; unit++) {
        counts[sampler->keys[unit] >> (64 - BITS)]++;
    }
    uint64_t bucket = 0;
    for (size_t below = counts[0]; below < size; below += counts[bucket]) {
        bucket++;
    }
    return bucket << (64 - BITS) | UINT64_MAX >> BITS;
}

static bool choose(struct sampler *sampler, size_t size, uint32_t *kept, struct error *error)
{
    const struct context *context = sampler->context;
    uint64_t *keys = sampler->keys = ARENA_NEW(context->arena, uint64_t, sampler->count);
    uint32_t *units = ARENA_NEW(context->arena, uint32_t, sampler->count);
    if (!keys || !units) {
        return FAIL_MEMORY(error);
    }
    if (!parallel_for_ranges(context, sampler->count, UNITS_PER_TASK, hash_units, sampler, error)) {
        return false;
    }
    uint64_t ceiling = key_ceiling(sampler, size);
    size_t candidates = 0;
    for (size_t unit = 0; unit < sampler->count; unit++) {
        if (keys[unit] <= ceiling) {
            keys[candidates] = keys[unit];
            units[candidates++] = (uint32_t)unit;
        }
    }
    if (!sort_by_keys(context, keys, units, candidates, error)) {
        return false;
    }
    for (size_t i = 0; i < size; i++) {
        keys[i] = units[i];
    }
    if (!sort_keys(context, keys, size, error)) {
        return false;
    }
    for (size_t i = 0; i < size; i++) {
        kept[i] = (uint32_t)keys[i];
    }
    return true;
}

bool sample_select(const struct context *context, const struct sample *sample,
                   const struct text *ids, size_t count, struct selection *kept,
                   struct error *error)
{
    *kept = (struct selection){NULL, count};
    if (!sample || sample->size >= count) {
        return true;
    }
    uint32_t *units = ARENA_NEW(context->arena, uint32_t, sample->size);
    struct context scratch;
    if (!units || !context_with_scratch(context, &scratch, error)) {
        return FAIL_MEMORY(error);
    }
    struct sampler sampler = {.context = &scratch, .ids = ids, .count = count};
    snprintf(sampler.prefix, sizeof sampler.prefix, "%" PRId64 ":", sample->seed);
    bool chosen = choose(&sampler, sample->size, units, error);
    arena_destroy(scratch.arena);
    *kept = (struct selection){units, sample->size};
    return chosen;
}

bool sample_select_clusters(const struct context *context, const struct sample *sample,
                            struct grouping clusters, size_t count, struct selection *kept,
                            struct error *error)
{
    struct selection chosen;
    *kept = (struct selection){NULL, count};
    if (!sample_select(context, sample, clusters.names, clusters.count, &chosen, error)) {
        return false;
    }
    if (!chosen.units) {
        return true;
    }
    bool *is_chosen = ARENA_NEW(context->arena, bool, clusters.count);
    uint32_t *units = ARENA_NEW(context->arena, uint32_t, count);
    if (!is_chosen || !units) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < chosen.count; i++) {
        is_chosen[chosen.units[i]] = true;
    }
    *kept = (struct selection){units, 0};
    for (uint32_t unit = 0; unit < count; unit++) {
        if (is_chosen[clusters.groups[unit]]) {
            units[kept->count++] = unit;
        }
    }
    return true;
}
