#include "core/loaders/tables/slots.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    RUN_LIMIT = 1 << 16 /* so that runs make fair tasks */
};

void *slots_add_array(struct slots *slots, struct arena *arena, size_t item_size, size_t limit)
{
    limit = MIN(limit, slots->limit);
    char *data = arena_reserve(arena, limit * item_size);
    if (!data || !ARRAY_RESERVE(slots->arena, slots->arrays, slots->array_capacity,
                                slots->array_count + 1)) {
        return NULL;
    }
    slots->arrays[slots->array_count++] = (struct slot_array){arena, data, item_size, limit, false};
    return data;
}

void slots_leave_blank(struct slots *slots, const void *array)
{
    for (size_t i = 0; i < slots->array_count; i++) {
        slots->arrays[i].is_blank |= slots->arrays[i].data == array;
    }
}

bool slots_reserve(struct slots *slots, size_t count, struct error *error)
{
    if (count <= slots->committed) {
        return true;
    }
    if (count > slots->limit) {
        return FAIL_AS(error, ERROR_LIMIT, "a table of this width may have at most %zu lines",
                       slots->limit);
    }
    slots->committed = MIN(count + count / 16, slots->limit);
    for (size_t i = 0; i < slots->array_count; i++) {
        const struct slot_array *array = &slots->arrays[i];
        size_t bytes = MIN(slots->committed, array->limit) * array->item_size;
        if (!arena_commit(array->arena, array->data, bytes)) {
            return FAIL_MEMORY(error);
        }
    }
    return true;
}

bool slots_note_run(const struct slots *slots, struct thread_runs *own, struct slot_run run)
{
    struct slot_run *last = own->count ? &own->runs[own->count - 1] : NULL;
    if (last && last->first + last->count == run.first && last->count < RUN_LIMIT) {
        last->count += run.count;
        return true;
    }
    if (!ARRAY_RESERVE(slots->arena, own->runs, own->capacity, own->count + 1)) {
        return false;
    }
    own->runs[own->count++] = run;
    return true;
}

static int compare_runs(const void *a, const void *b)
{
    size_t first = ((const struct slot_run *)a)->first;
    size_t second = ((const struct slot_run *)b)->first;
    return (first > second) - (first < second);
}

bool slots_gather_runs(struct slots *slots, const struct thread_runs *own)
{
    if (!own->count) {
        return true;
    }
    if (!ARRAY_RESERVE(slots->arena, slots->runs, slots->run_capacity,
                       slots->run_count + own->count)) {
        return false;
    }
    memcpy(slots->runs + slots->run_count, own->runs, own->count * sizeof *own->runs);
    slots->run_count += own->count;
    qsort(slots->runs, slots->run_count, sizeof *slots->runs, compare_runs);
    return true;
}

size_t slots_filled_before(const struct slots *slots, size_t slot)
{
    size_t filled = 0;
    for (size_t i = 0; i < slots->run_count && slots->runs[i].first < slot; i++) {
        filled += MIN(slots->runs[i].count, slot - slots->runs[i].first);
    }
    return filled;
}

static bool close_up_array(void *data, size_t index, size_t thread, struct error *error)
{
    (void)thread;
    (void)error;
    const struct slots *slots = data;
    const struct slot_array *array = &slots->arrays[index];
    size_t size = array->item_size;
    size_t row = 0;
    for (size_t i = 0; i < slots->run_count && !array->is_blank; i++) {
        struct slot_run run = slots->runs[i];
        if (run.first != row && run.first + run.count <= array->limit) {
            memmove(array->data + row * size, array->data + run.first * size, run.count * size);
        }
        row += run.count;
    }
    return true;
}

bool slots_close_up(const struct context *context, struct slots *slots, struct error *error)
{
    return parallel_for(context, slots->array_count, close_up_array, slots, error);
}
