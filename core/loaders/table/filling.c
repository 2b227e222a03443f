#include "core/loaders/table/filling.h"

#include "core/base/hash.h"
#include "core/loaders/table/names.h"
#include "core/loaders/table/slots.h"

/* The address space that one input's columns may reserve, in items. */
#define CELL_LIMIT (UINT64_C(1) << 34)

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

struct lane_field {
    struct number_range range;
    struct epoch_range epochs;
    struct lane_names *names;
};

struct lane {
    struct lane_field *fields;
    struct lane_runs runs;
    struct evidence evidence;
    bool shifted;
    struct note notes[NOTE_KIND_COUNT];
};

struct filling {
    const struct work *work;
    struct part *part;
    const struct assumptions *assumed;
    struct epoch_range *epochs;
    struct slots slots;
    struct code_slots *codes; /* for each field */
    uint32_t *line_shifts;
    struct lane *lanes;
};

static bool add_arrays(struct filling *filling, struct arena *scratch, size_t number)
{
    struct slots *slots = &filling->slots;
    struct arena *arena = filling->work->arena;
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

/* A batch's cells of one field. */
struct piece {
    const struct row_batch *batch;
    const struct field *field;
    const struct cells *cells;
    struct lane *lane;
    struct lane_field *own;
};

static void add_note(const struct piece *piece, enum note_kind kind, size_t index,
                     const struct error *error)
{
    struct note *note = &piece->lane->notes[kind];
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
                                                 &piece->lane->evidence, numbers, error),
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
        cells_read_times(piece->cells->texts, count, filling->assumed, &piece->lane->evidence,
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
    char *copies = ARENA_NEW(filling->work->arena, char, bytes + count);
    if (!copies) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < count; i++) {
        piece->field->ids[first + i] = (struct text){copies, cells[i].size};
        copies = (char *)mempcpy(copies, cells[i].data, cells[i].size) + 1;
    }
    return true;
}

static bool check_name_count(const struct field *field, size_t count, struct error *error)
{
    return field->kind != FIELD_NAME || count <= PART_NAME_LIMIT ||
           FAIL_AS(error, ERROR_LIMIT,
                   "the column \"%.160s\" has more than %d classes or groups; is it a score or an id?",
                   field->name, PART_NAME_LIMIT);
}

static bool take_names(const struct filling *filling, const struct piece *piece,
                       struct code_slots codes, struct error *error)
{
    struct lane_field *own = piece->own;
    if (!own->names && (own->names = ARENA_NEW(filling->slots.arena, struct lane_names, 1))) {
        own->names->seen.arena = filling->work->arena;
    }
    if (!own->names || !names_code(own->names, piece->cells->texts, piece->batch->count, codes,
                                   piece->batch->first_slot)) {
        return FAIL_MEMORY(error);
    }
    return check_name_count(piece->field, own->names->seen.count, error);
}

static void note_lines(const struct filling *filling, const struct row_batch *batch,
                       struct lane *lane)
{
    uint64_t expected = filling->part->rows.first_line + batch->first_slot;
    uint64_t differences = 0;
    for (size_t i = 0; i < batch->count; i++) {
        differences |= batch->lines[i] ^ (expected + i);
    }
    for (size_t i = 0; differences && i < batch->count; i++) {
        filling->line_shifts[batch->first_slot + i] = (uint32_t)(batch->lines[i] - expected - i);
    }
    lane->shifted |= differences != 0;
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

static bool take(void *data, const struct row_batch *batch, size_t lane_number, struct error *error)
{
    const struct filling *filling = data;
    struct lane *lane = &filling->lanes[lane_number];
    struct slot_run run = {batch->first_slot, batch->count, lane_number};
    if (!slots_note_run(&filling->slots, &lane->runs, run)) {
        return FAIL_MEMORY(error);
    }
    if (batch->lines) {
        note_lines(filling, batch, lane);
    }
    /* Every field is read, so that the first bad cell is that of the first line. */
    bool taken = true;
    for (size_t i = 0; i < filling->part->field_count; i++) {
        struct piece piece = {batch, filling->part->fields[i], &batch->columns[i], lane,
                              &lane->fields[i]};
        if (!take_piece(filling, &piece, i, error)) {
            if (error->kind != ERROR_INPUT) {
                return false;
            }
            taken = false;
        }
    }
    if (!taken) {
        *error = lane->notes[NOTE_REFUSED].remark.error;
    }
    return taken && (!evidence_overturns_dates(lane->evidence) ||
                     FAIL(error, "the dates must be read again"));
}

static bool start(struct filling *filling, struct arena *scratch, struct wanted_column *wanted)
{
    static const enum cell_form forms[FIELD_KIND_COUNT] = {
        [FIELD_NUMBER] = CELL_NUMBER, [FIELD_TIME] = CELL_TIME, [FIELD_RAW] = CELL_NESTED};
    const struct part *part = filling->part;
    struct arena *own = filling->slots.arena;
    filling->codes = ARENA_NEW(own, struct code_slots, part->field_count);
    filling->lanes = ARENA_NEW(own, struct lane, work_lanes(filling->work));
    filling->line_shifts =
        slots_add_array(&filling->slots, filling->work->arena, sizeof(uint32_t), SIZE_MAX);
    if (!filling->codes || !filling->lanes || !filling->line_shifts) {
        return false;
    }
    for (size_t i = 0; i < part->field_count; i++) {
        wanted[i] = (struct wanted_column){part->fields[i]->index, forms[part->fields[i]->kind]};
        if (!add_arrays(filling, scratch, i)) {
            return false;
        }
    }
    for (size_t lane = 0; lane < work_lanes(filling->work); lane++) {
        struct lane_field *fields = ARENA_NEW(own, struct lane_field, part->field_count + 1);
        if (!fields) {
            return false;
        }
        for (size_t i = 0; i < part->field_count; i++) {
            fields[i] = (struct lane_field){NUMBER_RANGE_EMPTY, filling->epochs[i], NULL};
        }
        filling->lanes[lane].fields = fields;
    }
    return true;
}

/* The lanes' earliest note of a kind, with its place in front. */
static struct remark first_remark(const struct filling *filling, enum note_kind kind)
{
    const struct note *first = &filling->lanes[0].notes[kind];
    for (size_t lane = 1; lane < work_lanes(filling->work); lane++) {
        const struct note *note = &filling->lanes[lane].notes[kind];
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
    for (size_t lane = 0; lane < work_lanes(filling->work); lane++) {
        const struct remark *own = &filling->lanes[lane].notes[NOTE_REFUSED].remark;
        if (own->made && strstr(error->message, own->error.message)) {
            *error = first_remark(filling, NOTE_REFUSED).error;
            return;
        }
    }
}

static bool gather_lanes(struct filling *filling, struct filling_report *report)
{
    const struct part *part = filling->part;
    for (size_t i = 0; i < part->field_count; i++) {
        part->fields[i]->range = NUMBER_RANGE_EMPTY;
    }
    for (size_t number = 0; number < work_lanes(filling->work); number++) {
        const struct lane *lane = &filling->lanes[number];
        if (!slots_gather_runs(&filling->slots, &lane->runs)) {
            return false;
        }
        report->evidence.point_proven |= lane->evidence.point_proven;
        report->evidence.orders_refuted |= lane->evidence.orders_refuted;
        report->evidence.orders_differing |= lane->evidence.orders_differing;
        for (size_t i = 0; i < part->field_count; i++) {
            const struct lane_field *own = &lane->fields[i];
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

static bool recode_run(void *data, size_t index, size_t lane, struct error *error)
{
    (void)lane;
    (void)error;
    const struct recoding *recoding = data;
    const struct filling *filling = recoding->filling;
    struct slot_run run = filling->slots.runs[index];
    names_recode(filling->lanes[run.lane].fields[recoding->number].names,
                 filling->part->fields[recoding->number]->name_count,
                 filling->codes[recoding->number], run.first, run.count);
    return true;
}

static bool finish_names(struct filling *filling, size_t number, struct error *error)
{
    struct field *field = filling->part->fields[number];
    size_t lane_count = work_lanes(filling->work);
    struct lane_names **lanes = ARENA_NEW(filling->slots.arena, struct lane_names *, lane_count);
    for (size_t lane = 0; lanes && lane < lane_count; lane++) {
        lanes[lane] = filling->lanes[lane].fields[number].names;
    }
    if (!lanes || !names_merge(filling->work->arena, lanes, lane_count, field->kind == FIELD_NAME,
                               &field->names, &field->name_count)) {
        return FAIL_MEMORY(error);
    }
    if (!check_name_count(field, field->name_count, error)) {
        return FAIL_WITHIN(error, "%s", source_name(filling->part->rows.source));
    }
    struct code_slots codes = filling->codes[number]; bool narrow = field->name_count <= NARROW_CODES;
    field->codes = narrow ? (struct codes){codes.narrow, NULL} : (struct codes){NULL, codes.wide};
    slots_leave_blank(&filling->slots, narrow ? (void *)codes.wide : codes.narrow);
    return work_each(filling->work, filling->slots.run_count, recode_run,
                     &(struct recoding){filling, number}, error);
}

static void finish_places(struct filling *filling)
{
    struct part *part = filling->part;
    bool shifted = false;
    for (size_t lane = 0; lane < work_lanes(filling->work); lane++) {
        shifted |= filling->lanes[lane].shifted;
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
    return slots_close_up(filling->work, &filling->slots, error);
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
    struct row_sink sink = {wanted, part->field_count, reserve, take};
    bool read = rows_read(filling->work, &part->rows, &sink, filling, error);
    if (!gather_lanes(filling, report)) {
        return FAIL_MEMORY(error);
    }
    if (!read) {
        place_refusal(filling, error);
    }
    return read && finish(filling, error);
}

bool filling_run(const struct work *work, struct arena *scratch, struct part *part,
                 const struct assumptions *assumed, struct epoch_range *epochs,
                 struct filling_report *report, struct error *error)
{
    size_t limit = CELL_LIMIT / (part->field_count + 1);
    struct filling filling = {
        .work = work,
        .part = part,
        .assumed = assumed,
        .epochs = epochs,
        .slots = {.arena = arena_scratch(work->arena),
                  .limit = limit < PART_ROW_LIMIT ? limit : PART_ROW_LIMIT},
    };
    *report = (struct filling_report){0};
    bool filled = filling.slots.arena ? fill(&filling, scratch, report, error) : FAIL_MEMORY(error);
    arena_destroy(filling.slots.arena);
    return filled;
}
