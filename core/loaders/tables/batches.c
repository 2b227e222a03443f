#include "core/loaders/tables/batches.h"

#include "core/base/cpu.h"
#include "core/base/hash.h"

/* A batch's cells of one field. */
struct piece {
    const struct row_batch *batch;
    const struct field *field;
    const struct cells *cells;
    struct thread *thread;
    struct thread_field *own;
};

static void add_note(const struct piece *piece, enum note_kind kind, size_t index,
                     const struct error *error)
{
    struct note *note = &piece->thread->notes[kind];
    size_t slot = piece->batch->first_slot + index;
    if (!note->remark.made || slot < note->remark.slot) {
        uint64_t line = piece->batch->lines ? piece->batch->lines[index] : 0;
        *note = (struct note){{true, slot, *error}, piece->field, line};
    }
}

static bool note_findings(const struct piece *piece, struct findings findings,
                          const struct error *error)
{
    bool is_date = piece->field->kind == FIELD_TIME;
    if (findings.doubtful != CELL_NONE) {
        struct error doubt;
        error_set(&doubt, ERROR_INPUT,
                  is_date
                      ? "\"%.*s\" is more than one date, and no other cell shows the order: set "
                        "\"date_format\", such as \"%%d/%%m/%%Y\" or \"%%m/%%d/%%Y\""
                      : "the mark in \"%.*s\" may be a decimal mark or separate thousands, and "
                        "no other cell shows which: set \"decimal\" to \".\" or \",\"",
                  TEXT_ARGS(piece->cells->texts[findings.doubtful]));
        add_note(piece, is_date ? NOTE_DOUBTFUL_DATE : NOTE_DOUBTFUL_NUMBER, findings.doubtful,
                 &doubt);
    }
    if (findings.refused == CELL_NONE) {
        return true;
    }
    add_note(piece, NOTE_REFUSED, findings.refused, error);
    if (findings.other_point) {
        add_note(piece, NOTE_OTHER_POINT, findings.refused, error);
    }
    return false;
}

static bool take_numbers(const struct filling *filling, const struct piece *piece,
                         struct error *error)
{
    size_t count = piece->batch->count;
    double *numbers = piece->field->numbers + piece->batch->first_slot;
    if (piece->cells->numbers) {
        memcpy(numbers, piece->cells->numbers, count * sizeof *numbers);
    } else if (!note_findings(piece,
                              cells_read_numbers(piece->cells->texts, count, filling->assumed,
                                                 &piece->thread->evidence, numbers, error),
                              error)) {
        return false;
    }
    number_range_add(&piece->own->range, numbers, count);
    return true;
}

static bool take_times(const struct filling *filling, const struct piece *piece,
                       struct error *error)
{
    size_t count = piece->batch->count;
    int64_t *times = piece->field->times + piece->batch->first_slot;
    if (piece->cells->times) {
        memcpy(times, piece->cells->times, count * sizeof *times);
        return true;
    }
    struct findings findings =
        cells_read_times(piece->cells->texts, count, filling->assumed, &piece->thread->evidence,
                         &piece->own->epochs, times, error);
    return note_findings(piece, findings, error);
}

static bool take_ids(const struct filling *filling, const struct piece *piece, struct error *error)
{
    const struct text *cells = piece->cells->texts;
    size_t first = piece->batch->first_slot;
    size_t count = piece->batch->count;
    uint32_t *hashes = piece->field->id_hashes + first;
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        hashes[i] = (uint32_t)hash_text(cells[i], 0);
        bytes += cells[i].size;
    }
    if (!filling->part->keeps_ids && first + count > PART_FEW_IDS) {
        return true;
    }
    char *copies = ARENA_NEW(filling->context->arena, char, bytes + count);
    if (!copies) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < count; i++) {
        piece->field->ids[first + i] = (struct text){copies, cells[i].size};
        copies = (char *)mempcpy(copies, cells[i].data, cells[i].size) + 1;
    }
    return true;
}

bool batches_check_name_count(const struct field *field, size_t count, struct error *error)
{
    return field->kind != FIELD_NAME || count <= PART_NAME_LIMIT ||
           FAIL_AS(
               error, ERROR_LIMIT,
               "the column \"%.160s\" has more than %d classes or groups; is it a score or an id?",
               field->name, PART_NAME_LIMIT);
}

static bool take_names(const struct filling *filling, const struct piece *piece,
                       struct code_slots codes, struct error *error)
{
    struct thread_field *own = piece->own;
    if (!own->names && (own->names = ARENA_NEW(filling->slots.arena, struct thread_names, 1))) {
        own->names->scratch = filling->slots.arena;
        own->names->seen.arena = filling->context->arena;
    }
    if (!own->names || !names_code(own->names, piece->cells->texts, piece->batch->count, codes,
                                   piece->batch->first_slot)) {
        return FAIL_MEMORY(error);
    }
    return batches_check_name_count(piece->field, own->names->seen.count, error);
}

VECTORISED static void note_lines(const struct filling *filling, const struct row_batch *batch,
                                  struct thread *thread)
{
    uint64_t expected = filling->part->rows.first_line + batch->first_slot;
    uint64_t differences = 0;
    for (size_t i = 0; i < batch->count; i++) {
        differences |= batch->lines[i] ^ (expected + i);
    }
    for (size_t i = 0; differences && i < batch->count; i++) {
        filling->line_shifts[batch->first_slot + i] = (uint32_t)(batch->lines[i] - expected - i);
    }
    thread->shifted |= differences != 0;
}

static bool take_piece(const struct filling *filling, const struct piece *piece, size_t number,
                       struct error *error)
{
    switch (piece->field->kind) {
    case FIELD_NUMBER:
        return take_numbers(filling, piece, error);
    case FIELD_TIME:
        return take_times(filling, piece, error);
    case FIELD_ID:
        return take_ids(filling, piece, error);
    default:
        return take_names(filling, piece, filling->codes[number], error);
    }
}

bool batches_take(void *data, const struct row_batch *batch, size_t thread_number,
                  struct error *error)
{
    const struct filling *filling = data;
    struct thread *thread = &filling->threads[thread_number];
    struct slot_run run = {batch->first_slot, batch->count, thread_number};
    if (!slots_note_run(&filling->slots, &thread->runs, run)) {
        return FAIL_MEMORY(error);
    }
    if (batch->lines) {
        note_lines(filling, batch, thread);
    }
    /* Every field is read, so that the first bad cell is that of the first line. */
    bool taken = true;
    for (size_t i = 0; i < filling->part->field_count; i++) {
        struct piece piece = {batch, filling->part->fields[i], &batch->columns[i], thread,
                              &thread->fields[i]};
        if (!take_piece(filling, &piece, i, error)) {
            if (error->kind != ERROR_INPUT) {
                return false;
            }
            taken = false;
        }
    }
    if (!taken) {
        *error = thread->notes[NOTE_REFUSED].remark.error;
    }
    return taken && (!evidence_overturns_dates(thread->evidence) ||
                     FAIL(error, "the dates must be read again"));
}
