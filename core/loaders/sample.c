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

struct lottery {
    const struct context *context;
    char prefix[24]; /* "SEED:" */
    const struct text *ids;
    size_t count;
    uint64_t *tickets; /* each digest's first 8 bytes */
};

static bool digest_of_unit(const struct lottery *lottery, size_t unit, struct buffer *text,
                           struct digest *digest)
{
    text->size = 0;
    buffer_puts(text, lottery->prefix);
    if (lottery->ids) {
        buffer_append(text, lottery->ids[unit]);
    } else {
        buffer_printf(text, "%zu", unit);
    }
    return !text->failed && digest_of(text->data, text->size, digest);
}

static bool draw_tickets(void *data, struct index_range range, size_t thread, struct error *error)
{
    (void)thread;
    const struct lottery *lottery = data;
    struct buffer text = {.arena = lottery->context->arena};
    for (size_t unit = range.first; unit < range.end; unit++) {
        struct digest digest;
        if (!digest_of_unit(lottery, unit, &text, &digest)) {
            return FAIL_MEMORY(error);
        }
        uint64_t head;
        memcpy(&head, digest.bytes, sizeof head);
        lottery->tickets[unit] = be64toh(head);
    }
    return true;
}

/* The `size` lowest tickets all lie at or under the returned one, which is found by counting, so
 * that only a few more than `size` need sorting. */
static uint64_t ticket_ceiling(const struct lottery *lottery, size_t size)
{
    enum {
        BITS = 12
    };
    uint32_t counts[1 << BITS] = {0};
    for (size_t unit = 0; unit < lottery->count; unit++) {
        counts[lottery->tickets[unit] >> (64 - BITS)]++;
    }
    uint64_t bucket = 0;
    for (size_t below = counts[0]; below < size; below += counts[bucket]) {
        bucket++;
    }
    return bucket << (64 - BITS) | UINT64_MAX >> BITS;
}

static bool choose(struct lottery *lottery, size_t size, uint32_t *kept, struct error *error)
{
    const struct context *context = lottery->context;
    uint64_t *tickets = lottery->tickets = ARENA_NEW(context->arena, uint64_t, lottery->count);
    uint32_t *units = ARENA_NEW(context->arena, uint32_t, lottery->count);
    if (!tickets || !units) {
        return FAIL_MEMORY(error);
    }
    if (!parallel_for_ranges(context, lottery->count, UNITS_PER_TASK, draw_tickets, lottery,
                             error)) {
        return false;
    }
    uint64_t ceiling = ticket_ceiling(lottery, size);
    size_t candidates = 0;
    for (size_t unit = 0; unit < lottery->count; unit++) {
        if (tickets[unit] <= ceiling) {
            tickets[candidates] = tickets[unit];
            units[candidates++] = (uint32_t)unit;
        }
    }
    if (!sort_by_keys(context, tickets, units, candidates, error)) {
        return false;
    }
    for (size_t i = 0; i < size; i++) {
        tickets[i] = units[i];
    }
    if (!sort_keys(context, tickets, size, error)) {
        return false;
    }
    for (size_t i = 0; i < size; i++) {
        kept[i] = (uint32_t)tickets[i];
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
    struct lottery lottery = {.context = &scratch, .ids = ids, .count = count};
    snprintf(lottery.prefix, sizeof lottery.prefix, "%" PRId64 ":", sample->seed);
    bool chosen = choose(&lottery, sample->size, units, error);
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
