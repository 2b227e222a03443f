#include "server/runtime/json_guard.h"

#include <jansson.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "server/runtime/clock.h"

enum {
    RETRY_LIMIT = 4,
    RETRY_PAUSE = 1000,
    CHARGE_STEP = 64 << 10, /* so small documents, which are most, are never charged */
    BLOCK_OVERHEAD = 8,
    TRIMMED_BYTES = 2 << 20
};

static atomic_size_t failures;
static _Thread_local size_t refusals;
static _Thread_local struct json_meter *current_meter;

static bool make_room(struct json_meter *meter, size_t bytes)
{
    if (meter->used + bytes > meter->allowed) {
        if (!meter->charges) {
            meter->charges = arena_scratch(meter->arena);
        }
        if (!meter->charges || !arena_charge(meter->charges, bytes + CHARGE_STEP)) {
            return false;
        }
        meter->allowed += bytes + CHARGE_STEP;
    }
    return true;
}

/* jansson's parser does not check that its token buffer has grown, and would read past its end.
 * That buffer's size is a power of two, so such a block is counted but never refused. */
static bool count_block(struct json_meter *meter, void *block, size_t size)
{
    const size_t bytes = malloc_usable_size(block) + BLOCK_OVERHEAD;
    const bool is_allowed = make_room(meter, bytes) || (size & (size - 1)) == 0;
    meter->used += is_allowed ? bytes : 0;
    return is_allowed;
}

/* Another thread may be about to free memory, so a failed malloc is tried again. */
static void *allocate(size_t size)
{
    void *block = malloc(size);
    for (int retry = 0; !block && retry < RETRY_LIMIT; retry++) {
        clock_sleep(RETRY_PAUSE);
        block = malloc(size);
    }
    if (!block) {
        atomic_fetch_add(&failures, 1);
    } else if (current_meter && !count_block(current_meter, block, size)) {
        refusals++;
        free(block);
        return NULL;
    }
    return block;
}

/* The block may be older than the meter. */
static void release(void *block)
{
    if (current_meter && block) {
        const size_t bytes = malloc_usable_size(block) + BLOCK_OVERHEAD;
        current_meter->used -= bytes < current_meter->used ? bytes : current_meter->used;
    }
    free(block);
}

void json_guard_install(void)
{
    json_set_alloc_funcs(allocate, release);
    /* Left to itself, malloc raises both thresholds, and then keeps large blocks that are freed. */
    mallopt(M_MMAP_THRESHOLD, TRIMMED_BYTES);
    mallopt(M_TRIM_THRESHOLD, TRIMMED_BYTES);
}

size_t json_guard_failures(void)
{
    return atomic_load(&failures) + refusals;
}

void json_meter_start(struct json_meter *meter, struct arena *arena)
{
    *meter = (struct json_meter){.arena = arena, .allowed = CHARGE_STEP, .outer = current_meter};
    current_meter = meter;
}

void json_meter_stop(struct json_meter *meter)
{
    current_meter = meter->outer;
    /* Each thread's heap would otherwise keep the most that it ever needed, outside any budget. */
    if (meter->allowed > TRIMMED_BYTES) {
        malloc_trim(0);
    }
    arena_destroy(meter->charges);
    if (meter->used > CHARGE_STEP) {
        arena_charge(meter->arena, meter->used);
    }
}
