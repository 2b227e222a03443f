/* The part of a filling that runs on every thread: each batch of cells goes into its slots, and
 * whatever else is learnt stays with the thread until the pass ends. */
#pragma once

#include "core/loaders/tables/filling.h"
#include "core/loaders/tables/names.h"
#include "core/loaders/tables/slots.h"

enum note_kind {
    NOTE_REFUSED,
    NOTE_OTHER_POINT,
    NOTE_DOUBTFUL_NUMBER,
    NOTE_DOUBTFUL_DATE,
    NOTE_KIND_COUNT
};

/* A remark that still lacks its place: without lines, rows are counted only at the end. */
struct note {
    struct remark remark;
    const struct field *field;
    uint64_t line;
};

struct thread_field {
    struct number_range range;
    struct epoch_range epochs;
    struct thread_names *names;
};

struct thread {
    struct thread_field *fields;
    struct thread_runs runs;
    struct evidence evidence;
    bool shifted;
    struct note notes[NOTE_KIND_COUNT];
};

struct filling {
    const struct context *context;
    struct part *part;
    const struct assumptions *assumed;
    struct epoch_range *epochs;
    struct slots slots;
    struct code_slots *codes; /* for each field */
    uint32_t *line_shifts;
    struct thread *threads;
};

/* The `take` of a row sink whose data is the filling. */
bool batches_take(void *data, const struct row_batch *batch, size_t thread_number,
                  struct error *error);

/* Holds a field to PART_NAME_LIMIT. */
bool batches_check_name_count(const struct field *field, size_t count, struct error *error);
