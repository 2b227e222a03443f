#include "core/loaders/tables/coded.h"

#include "core/loaders/tables/names.h"

bool coded_blame(const struct coded *coded, size_t name, struct error *error)
{
    size_t row = 0;
    while (codes_at(coded->codes, row) != name) {
        row++;
    }
    struct column column = {.name = coded->binding->field->name, .places = coded->places};
    return error->kind == ERROR_INPUT && table_blame_cell(&column, row, error);
}

bool coded_start(struct arena *arena, const struct binding *binding,
                 const struct row_places *places, size_t row_count, struct coded *coded,
                 struct error *error)
{
    const struct field *field = binding->field;
    *coded = (struct coded){binding, places, row_count,
                            .used = ARENA_NEW(arena, bool, field->name_count),
                            .meanings = ARENA_NEW(arena, uint32_t, field->name_count)};
    if (field->codes.wide) {
        coded->codes.wide =
            places_gather(arena, places, row_count, field->codes.wide, sizeof(uint32_t));
    } else {
        coded->codes.narrow =
            places_gather(arena, places, row_count, field->codes.narrow, sizeof(uint8_t));
    }
    if (!coded->used || !coded->meanings || (!coded->codes.wide && !coded->codes.narrow)) {
        return FAIL_MEMORY(error);
    }
    bool has_every_row = row_count == binding->part->row_count;
    memset(coded->used, has_every_row, field->name_count);
    for (size_t row = 0; !has_every_row && row < row_count; row++) {
        coded->used[codes_at(coded->codes, row)] = true;
    }
    for (size_t name = 0; name < field->name_count; name++) {
        struct text text = field->names[name];
        if (coded->used[name] &&
            (text_utf8_prefix(text) < text.size || strlen(text.data) < text.size)) {
            error_set(error, ERROR_INPUT,
                      "\"%.*s\" is not UTF-8 text: name the file's \"encoding\", such as "
                      "\"windows-1252\"",
                      TEXT_ARGS(text));
            return coded_blame(coded, name, error);
        }
    }
    return true;
}

bool coded_look_up(const struct coded *coded, struct vocabulary *vocabulary, bool allows_empty,
                   struct error *error)
{
    const struct field *field = coded->binding->field;
    for (size_t name = 0; name < field->name_count; name++) {
        if (!coded->used[name]) {
            continue;
        }
        struct text text = field->names[name];
        if ((!text.size && !allows_empty && !FAIL(error, "the cell is empty or null")) ||
            !vocabulary_add(vocabulary, text, coded->binding->part->point, &coded->meanings[name],
                            error)) {
            return coded_blame(coded, name, error);
        }
    }
    return true;
}

bool coded_finish(struct arena *arena, const struct coded *coded, const uint32_t *ranks,
                  size_t code_count, struct codes *codes, struct error *error)
{
    uint32_t *meanings = coded->meanings;
    bool narrow = code_count <= NARROW_CODES;
    bool unchanged = narrow == (coded->codes.narrow != NULL);
    for (size_t name = 0; name < coded->binding->field->name_count; name++) {
        meanings[name] = coded->used[name] ? ranks[meanings[name]] : (uint32_t)name;
        unchanged &= meanings[name] == name;
    }
    if (unchanged) {
        *codes = coded->codes;
        return true;
    }
    void *out = arena_alloc(arena, coded->row_count, narrow ? sizeof(uint8_t) : sizeof(uint32_t));
    if (!out) {
        return FAIL_MEMORY(error);
    }
    const struct codes from = coded->codes;
    const size_t count = coded->row_count;
    for (size_t row = 0; narrow && row < count; row++) {
        ((uint8_t *)out)[row] = (uint8_t)meanings[codes_at(from, row)];
    }
    for (size_t row = 0; !narrow && row < count; row++) {
        ((uint32_t *)out)[row] = meanings[codes_at(from, row)];
    }
    *codes = narrow ? (struct codes){out, NULL} : (struct codes){NULL, out};
    return true;
}

bool coded_make_groups(struct arena *arena, const struct coded *coded, enum letter_case letter_case,
                       struct column *column, struct error *error)
{
    bool is_slice = !coded->binding->role;
    struct vocabulary groups = {.arena = arena, .letter_case = letter_case};
    if (!coded_look_up(coded, &groups, is_slice, error)) {
        return false;
    }
    size_t count = groups.keys.count;
    const uint32_t *ranks = vocabulary_sort(&groups);
    struct text *names = ARENA_NEW(arena, struct text, count);
    if (!ranks || !names) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < count; i++) {
        names[i] = groups.entries[i].name;
    }
    column->names = names;
    column->name_count = count;
    return coded_finish(arena, coded, ranks, is_slice ? SIZE_MAX : count, &column->codes, error);
}
