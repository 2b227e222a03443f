#include "core/loaders/tables/filling.h"

#include <sys/param.h>

#include "core/loaders/tables/batches.h"

/* The address space that one input's columns may reserve, in items. */
#define CELL_LIMIT (UINT64_C(1) << 34)

enum {
    SPARE_SLOTS = 1 << 16 /* formats set aside a few more than they fill */
};

static bool add_arrays(struct filling *filling, struct arena *scratch, size_t number)
{
    struct slots *slots = &filling->slots;
    struct arena *arena = filling->context->arena;
    struct field *field = filling->part->fields[number];
    struct code_slots *codes = &filling->codes[number];
    switch (field->kind) {
    case FIELD_NUMBER:
        return (field->numbers = slots_add_array(slots, arena, sizeof(double), SIZE_MAX));
    case FIELD_TIME:
        return (field->times = slots_add_array(slots, arena, sizeof(int64_t), SIZE_MAX));
    case FIELD_ID:
        field->ids = slots_add_array(slots, arena, sizeof(struct text),
                                     filling->part->keeps_ids ? SIZE_MAX : PART_FEW_IDS);
        field->id_hashes = slots_add_array(slots, scratch, sizeof(uint32_t), SIZE_MAX);
        return field->ids && field->id_hashes;
    default:
        codes->narrow = slots_add_array(slots, arena, sizeof(uint8_t), SIZE_MAX);
        codes->wide = slots_add_array(slots, arena, sizeof(uint32_t), SIZE_MAX);
        return codes->narrow && codes->wide;
    }
}

static bool reserve(void *data, size_t slot_count, struct error *error)
{
    struct filling *filling = data;
    return slots_reserve(&filling->slots, slot_count, error);
}

static bool start(struct filling *filling, struct arena *scratch, struct wanted_column *wanted)
{
    static const enum cell_form forms[FIELD_KIND_COUNT] = {
        [FIELD_NUMBER] = CELL_NUMBER, [FIELD_TIME] = CELL_TIME, [FIELD_RAW] = CELL_NESTED};
    const struct part *part = filling->part;
    struct arena *own = filling->slots.arena;
    filling->codes = ARENA_NEW(own, struct code_slots, part->field_count);
    filling->threads = ARENA_NEW(own, struct thread, context_thread_count(filling->context));
    filling->line_shifts =
        slots_add_array(&filling->slots, filling->context->arena, sizeof(uint32_t), SIZE_MAX);
    if (!filling->codes || !filling->threads || !filling->line_shifts) {
        return false;
    }
    for (size_t i = 0; i < part->field_count; i++) {
        wanted[i] = (struct wanted_column){part->fields[i]->index, forms[part->fields[i]->kind]};
        if (!add_arrays(filling, scratch, i)) {
            return false;
        }
    }
    for (size_t thread = 0; thread < context_thread_count(filling->context); thread++) {
        struct thread_field *fields = ARENA_NEW(own, struct thread_field, part->field_count + 1);
        if (!fields) {
            return false;
        }
        for (size_t i = 0; i < part->field_count; i++) {
            fields[i] = (struct thread_field){NUMBER_RANGE_EMPTY, filling->epochs[i], NULL};
        }
        filling->threads[thread].fields = fields;
    }
    return true;
}

/* The threads' earliest note of a kind, with its place in front. */
static struct remark first_remark(const struct filling *filling, enum note_kind kind)
{
    const struct note *first = &filling->threads[0].notes[kind];
    for (size_t thread = 1; thread < context_thread_count(filling->context); thread++) {
        const struct note *note = &filling->threads[thread].notes[kind];
        if (note->remark.made && (!first->remark.made || note->remark.slot < first->remark.slot)) {
            first = note;
        }
    }
    struct remark remark = first->remark;
    if (remark.made) {
        struct row_places places = {source_name(filling->part->rows.source),
                                    .first_line = first->line};
        struct column column = {.name = first->field->name, .places = &places};
        size_t row = first->line ? 0 : slots_filled_before(&filling->slots, remark.slot);
        table_blame_cell(&column, row, &remark.error);
    }
    return remark;
}

/* The failure may be the format's own, from an earlier line than any refused cell. */
static void place_refusal(const struct filling *filling, struct error *error)
{
    for (size_t thread = 0; thread < context_thread_count(filling->context); thread++) {
        const struct remark *own = &filling->threads[thread].notes[NOTE_REFUSED].remark;
        if (own->made && strstr(error->message, own->error.message)) {
            *error = first_remark(filling, NOTE_REFUSED).error;
            return;
        }
    }
}

static bool gather_threads(struct filling *filling, struct filling_report *report)
{
    const struct part *part = filling->part;
    for (size_t i = 0; i < part->field_count; i++) {
        part->fields[i]->range = NUMBER_RANGE_EMPTY;
    }
    for (size_t number = 0; number < context_thread_count(filling->context); number++) {
        const struct thread *thread = &filling->threads[number];
        if (!slots_gather_runs(&filling->slots, &thread->runs)) {
            return false;
        }
        report->evidence.point_proven |= thread->evidence.point_proven;
        report->evidence.orders_refuted |= thread->evidence.orders_refuted;
        report->evidence.orders_differing |= thread->evidence.orders_differing;
        for (size_t i = 0; i < part->field_count; i++) {
            const struct thread_field *own = &thread->fields[i];
            struct number_range *range = &part->fields[i]->range;
            range->least = fmin(range->least, own->range.least);
            range->greatest = fmax(range->greatest, own->range.greatest);
            range->has_gaps |= own->range.has_gaps;
            filling->epochs[i].least = fmin(filling->epochs[i].least, own->epochs.least);
            filling->epochs[i].greatest = fmax(filling->epochs[i].greatest, own->epochs.greatest);
        }
    }
    report->doubtful_number = first_remark(filling, NOTE_DOUBTFUL_NUMBER);
    report->doubtful_date = first_remark(filling, NOTE_DOUBTFUL_DATE);
    report->other_point = first_remark(filling, NOTE_OTHER_POINT);
    return true;
}

struct recoding {
    const struct filling *filling;
    size_t number;
};

static bool recode_run(void *data, size_t index, size_t thread, struct error *error)
{
    (void)thread;
    (void)error;
    const struct recoding *recoding = data;
    const struct filling *filling = recoding->filling;
    struct slot_run run = filling->slots.runs[index];
    names_recode(filling->threads[run.thread].fields[recoding->number].names,
                 filling->part->fields[recoding->number]->name_count,
                 filling->codes[recoding->number], run.first, run.count);
    return true;
}

static bool finish_names(struct filling *filling, size_t number, struct error *error)
{
    struct field *field = filling->part->fields[number];
    size_t thread_count = context_thread_count(filling->context);
    struct thread_names **threads =
        ARENA_NEW(filling->slots.arena, struct thread_names *, thread_count);
    for (size_t thread = 0; threads && thread < thread_count; thread++) {
        threads[thread] = filling->threads[thread].fields[number].names;
    }
    if (!threads || !names_merge(filling->context->arena, threads, thread_count,
                                 field->kind == FIELD_NAME, &field->names, &field->name_count)) {
        return FAIL_MEMORY(error);
    }
    if (!batches_check_name_count(field, field->name_count, error)) {
        return FAIL_WITHIN(error, "%s", source_name(filling->part->rows.source));
    }
    struct code_slots codes = filling->codes[number];
    bool narrow = field->name_count <= NARROW_CODES;
    field->codes = narrow ? (struct codes){codes.narrow, NULL} : (struct codes){NULL, codes.wide};
    slots_leave_blank(&filling->slots, narrow ? (void *)codes.wide : codes.narrow);
    return parallel_for(filling->context, filling->slots.run_count, recode_run,
                        &(struct recoding){filling, number}, error);
}

static void finish_places(struct filling *filling)
{
    struct part *part = filling->part;
    bool shifted = false;
    for (size_t thread = 0; thread < context_thread_count(filling->context); thread++) {
        shifted |= filling->threads[thread].shifted;
    }
    part->row_count = 0;
    for (size_t i = 0; i < filling->slots.run_count; i++) {
        struct slot_run run = filling->slots.runs[i];
        uint32_t unused = part->rows.first_line ? (uint32_t)(run.first - part->row_count) : 0;
        for (size_t slot = run.first; unused && slot < run.first + run.count; slot++) {
            filling->line_shifts[slot] += unused;
        }
        shifted |= unused != 0;
        part->row_count += run.count;
    }
    if (!shifted) {
        slots_leave_blank(&filling->slots, filling->line_shifts);
    }
    part->places = (struct row_places){source_name(part->rows.source), NULL, part->rows.first_line,
                                       shifted ? filling->line_shifts : NULL};
}

static bool finish(struct filling *filling, struct error *error)
{
    struct part *part = filling->part;
    for (size_t i = 0; i < part->field_count; i++) {
        struct field *field = part->fields[i];
        if (filling->codes[i].narrow && !finish_names(filling, i, error)) {
            return false;
        }
        if (!part->keeps_ids && part->rows.slot_count > PART_FEW_IDS) {
            field->ids = NULL;
        }
    }
    finish_places(filling);
    return slots_close_up(filling->context, &filling->slots, error);
}

static bool fill(struct filling *filling, struct arena *scratch, struct filling_report *report,
                 struct error *error)
{
    struct part *part = filling->part;
    struct wanted_column *wanted =
        ARENA_NEW(filling->slots.arena, struct wanted_column, part->field_count);
    if (!wanted || !start(filling, scratch, wanted)) {
        return FAIL_MEMORY(error);
    }
    struct row_sink sink = {wanted, part->field_count, reserve, batches_take};
    bool read = rows_read(filling->context, &part->rows, &sink, filling, error);
    if (!gather_threads(filling, report)) {
        return FAIL_MEMORY(error);
    }
    if (!read) {
        place_refusal(filling, error);
    }
    return read && finish(filling, error);
}

/* Every array takes address space for this many slots, so a short file asks for few. */
static size_t slot_limit(const struct part *part)
{
    size_t limit = CELL_LIMIT / (part->field_count + 1);
    limit = MIN(limit, PART_ROW_LIMIT);
    uint64_t bytes = part->rows.text_bytes;
    return bytes && bytes + SPARE_SLOTS < limit ? bytes + SPARE_SLOTS : limit;
}

bool filling_run(const struct context *context, struct arena *scratch, struct part *part,
                 const struct assumptions *assumed, struct epoch_range *epochs,
                 struct filling_report *report, struct error *error)
{
    struct filling filling = {
        .context = context,
        .part = part,
        .assumed = assumed,
        .epochs = epochs,
        .slots = {.arena = arena_scratch(context->arena), .limit = slot_limit(part)},
    };
    *report = (struct filling_report){0};
    bool filled = filling.slots.arena ? fill(&filling, scratch, report, error) : FAIL_MEMORY(error);
    arena_destroy(filling.slots.arena);
    return filled;
}
