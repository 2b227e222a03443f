/* The arrays that threads fill at once, each in the slots of its own batches. They grow without
 * moving, and at the end the unused slots are closed up. */
#pragma once

#include <stdint.h>

#include "core/base/context.h"

struct slot_array {
    struct arena *arena;
    char *data;
    size_t item_size;
    size_t limit;  /* later slots have no item */
    bool is_blank; /* nothing was written, so there is nothing to move */
};

/* Consecutive slots that one thread filled. */
struct slot_run {
    size_t first;
    size_t count;
    size_t thread;
};

/* Start with `{.arena = arena, .limit = limit}`; the arena is for bookkeeping alone. */
struct slots {
    struct arena *arena;
    size_t limit;
    size_t committed;
    struct slot_array *arrays;
    size_t array_count, array_capacity;
    struct slot_run *runs; /* in order, once gathered */
    size_t run_count, run_capacity;
};

/* A zeroed array in `arena` for the slots below `limit`, or NULL when memory is short. */
void *slots_add_array(struct slots *slots, struct arena *arena, size_t item_size, size_t limit);

/* Says that nothing was written to the array. */
void slots_leave_blank(struct slots *slots, const void *array);

bool slots_reserve(struct slots *slots, size_t count, struct error *error);

/* One thread's runs, which it notes without any lock. */
struct thread_runs {
    struct slot_run *runs;
    size_t count, capacity;
};
bool slots_note_run(const struct slots *slots, struct thread_runs *own, struct slot_run run);
bool slots_gather_runs(struct slots *slots, const struct thread_runs *own);

/* How many of the slots below this one were filled. */
size_t slots_filled_before(const struct slots *slots, size_t slot);

/* Moves every array's items down over the unused slots. */
bool slots_close_up(const struct context *context, struct slots *slots, struct error *error);
