#include "core/loaders/tables/dictionary.h"

#include "core/base/digits.h"

enum {
    SMALL_INTEGERS = 1024
};

struct thread_dictionary {
    struct intern names;
    uint32_t *column_codes; /* for the names that have been appended */
    size_t appended, capacity;
    /* Codes plus one, of the commonest kinds of class. They save a hash and a comparison. */
    uint32_t by_byte[UINT8_MAX + 1];
    uint32_t by_integer[SMALL_INTEGERS];
};

struct thread_dictionary *dictionary_create(struct arena *arena)
{
    struct thread_dictionary *dictionary = ARENA_NEW(arena, struct thread_dictionary, 1);
    if (dictionary) {
        dictionary->names.arena = arena;
    }
    return dictionary;
}

/* INTERN_NONE plus one wraps round to an empty shortcut. */
static inline uint32_t code_of_text(struct thread_dictionary *dictionary, struct text cell)
{
    if (cell.size != 1) {
        return intern_add(&dictionary->names, cell);
    }
    uint32_t *shortcut = &dictionary->by_byte[(uint8_t)cell.data[0]];
    if (!*shortcut) {
        *shortcut = intern_add(&dictionary->names, cell) + 1;
    }
    return *shortcut - 1;
}

static uint32_t add_integer(struct thread_dictionary *dictionary, int64_t cell)
{
    char digits[24];
    char *end = digits + sizeof digits;
    uint32_t code =
        intern_add(&dictionary->names, text_between(digits_write_signed_before(cell, end), end));
    if ((uint64_t)cell < SMALL_INTEGERS) {
        dictionary->by_integer[cell] = code + 1;
    }
    return code;
}

bool dictionary_encode(struct thread_dictionary *dictionary, const struct cells *cells,
                       size_t count, uint32_t *codes)
{
    const int64_t *integers = cells->integers;
    const struct text *texts = cells->texts;
    bool failed = false;
    bool in_runs = texts && count > 4 && texts[0].size > 1 && text_equal(texts[0], texts[1]) &&
                   text_equal(texts[count - 2], texts[count - 1]);
    for (size_t i = 0; integers && i < count; i++) {
        codes[i] = (uint64_t)integers[i] < SMALL_INTEGERS ? dictionary->by_integer[integers[i]] - 1
                                                          : INTERN_NONE;
        if (codes[i] == INTERN_NONE) {
            codes[i] = add_integer(dictionary, integers[i]);
            failed |= codes[i] == INTERN_NONE;
        }
    }
    for (size_t i = 0; texts && i < count; i++) {
        /* Series and groups come in runs.  */
        bool goes_on = in_runs && i && text_equal(texts[i], texts[i - 1]);
        codes[i] = goes_on ? codes[i - 1] : code_of_text(dictionary, texts[i]);
        failed |= codes[i] == INTERN_NONE;
    }
    return !failed;
}

static bool append_names(struct thread_dictionary *dictionary, struct input_column *column,
                         struct error *error)
{
    if (!ARRAY_RESERVE(dictionary->names.arena, dictionary->column_codes, dictionary->capacity,
                       dictionary->names.count)) {
        return FAIL_MEMORY(error);
    }
    for (; dictionary->appended < dictionary->names.count; dictionary->appended++) {
        uint32_t code = intern_add(&column->names, dictionary->names.texts[dictionary->appended]);
        if (code == INTERN_NONE) {
            return FAIL_MEMORY(error);
        }
        dictionary->column_codes[dictionary->appended] = code;
    }
    return column->request.type != VALUE_NAME || column->names.count <= INPUT_NAME_LIMIT ||
           FAIL_AS(error, ERROR_LIMIT,
                   "the column \"%.160s\" has more than %d classes or groups; if it holds scores, "
                   "map it as the \"score\" in \"columns\"",
                   column->name, INPUT_NAME_LIMIT);
}

bool dictionary_append(struct thread_dictionary *dictionary, const uint32_t *codes, size_t count,
                       struct input_column *column, size_t first, struct error *error)
{
    bool was_narrow = column->names.count <= NARROW_CODE_COUNT;
    if (!append_names(dictionary, column, error)) {
        return false;
    }
    bool is_narrow = column->names.count <= NARROW_CODE_COUNT;
    if (!arena_grow(column->names.arena, &column->values, &column->capacity,
                    (first + count) * (is_narrow ? sizeof(uint8_t) : sizeof(uint32_t)), 1)) {
        return FAIL_MEMORY(error);
    }
    uint8_t *narrow = column->values;
    uint32_t *wide = column->values;
    const uint32_t *column_codes = dictionary->column_codes;
    for (size_t row = first; was_narrow && !is_narrow && row-- > 0;) {
        wide[row] = narrow[row];
    }
    for (size_t i = 0; is_narrow && i < count; i++) {
        narrow[first + i] = (uint8_t)column_codes[codes[i]];
    }
    for (size_t i = 0; !is_narrow && i < count; i++) {
        wide[first + i] = column_codes[codes[i]];
    }
    return true;
}
