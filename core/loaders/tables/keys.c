#include "core/loaders/tables/keys.h"

#include <inttypes.h>
#include <sys/param.h>

#include "core/base/buffer.h"
#include "core/base/digits.h"
#include "core/base/hash.h"
#include "core/base/timestamp.h"
#include "core/loaders/tables/cells.h"

enum {
    INTEGER_DIGITS = 18,
    DIGIT_ROOM = 24,
    TASK_ROWS = 1 << 14,
    PREFETCH_ROWS = 16
};
#define INTEGER_LIMIT INT64_C(1000000000000000000)

/* Its address is even, and the key of a number is odd. */
struct key_text {
    uint32_t size;
    char data[];
};

static struct text text_of_key(uint64_t key, char room[DIGIT_ROOM])
{
    if (key & 1) {
        return text_between(digits_write_before(key >> 1, room + DIGIT_ROOM), room + DIGIT_ROOM);
    }
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const struct key_text *text = (const struct key_text *)(uintptr_t)key;
    return (struct text){text->data, text->size};
}

static inline bool keys_equal(uint64_t a, uint64_t b)
{
    char unused[DIGIT_ROOM];
    return a == b || (!((a | b) & 1) && text_equal(text_of_key(a, unused), text_of_key(b, unused)));
}

/* 0 unless the text is a plain whole number. */
static inline uint64_t integer_key(struct text text)
{
    if (!text.size || text.size > INTEGER_DIGITS || (text.data[0] == '0' && text.size > 1)) {
        return 0;
    }
    uint64_t value = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (!ascii_is_digit(text.data[i])) {
            return 0;
        }
        value = value * 10 + (uint64_t)(text.data[i] - '0');
    }
    return value << 1 | 1;
}

static size_t stored_size(struct text text)
{
    return (sizeof(struct key_text) + text.size + sizeof(uint32_t)) & ~(sizeof(uint32_t) - 1);
}

/* Parquet gives the one string of its dictionary to every row that has it, however long it is. */
static bool repeats_cell(const struct text *texts, size_t i)
{
    return i && texts[i].data == texts[i - 1].data && texts[i].size == texts[i - 1].size;
}

bool keys_encode(struct arena *arena, const struct cells *cells, size_t count, uint32_t *hashes,
                 uint64_t *keys)
{
    char rooms[BATCH_ROW_LIMIT][DIGIT_ROOM];
    struct text written[BATCH_ROW_LIMIT];
    const int64_t *integers = cells->integers;
    const struct text *texts = integers ? written : cells->texts;
    for (size_t i = 0; integers && i < count; i++) {
        char *end = rooms[i] + DIGIT_ROOM;
        written[i] = text_between(digits_write_signed_before(integers[i], end), end);
    }
    for (size_t i = 0; i < count; i++) {
        hashes[i] = (uint32_t)hash_text(texts[i], 0);
    }
    size_t bytes = 0;
    for (size_t i = 0; keys && i < count; i++) {
        keys[i] = !integers                                         ? integer_key(texts[i])
                  : integers[i] >= 0 && integers[i] < INTEGER_LIMIT ? (uint64_t)integers[i] << 1 | 1
                                                                    : 0;
        bytes += keys[i] || repeats_cell(texts, i) ? 0 : stored_size(texts[i]);
    }
    char *next = bytes ? ARENA_NEW(arena, char, bytes) : NULL;
    for (size_t i = 0; next && i < count; i++) {
        if (!keys[i] && repeats_cell(texts, i)) {
            keys[i] = keys[i - 1];
        } else if (!keys[i]) {
            struct key_text *text = (void *)next;
            text->size = (uint32_t)texts[i].size;
            memcpy(text->data, texts[i].data, texts[i].size);
            keys[i] = (uintptr_t)text;
            next += stored_size(texts[i]);
        }
    }
    return next || !bytes;
}

const struct text *keys_to_texts(struct arena *arena, const struct input_column *column,
                                 const uint32_t *rows, size_t count)
{
    struct text *texts = ARENA_NEW(arena, struct text, count);
    for (size_t first = 0; texts && first < count; first += BATCH_ROW_LIMIT) {
        size_t end = MIN(first + BATCH_ROW_LIMIT, count);
        char rooms[BATCH_ROW_LIMIT][DIGIT_ROOM];
        bool is_written[BATCH_ROW_LIMIT];
        size_t bytes = 0;
        for (size_t i = first; i < end; i++) {
            uint64_t row = rows ? rows[i] : i;
            uint64_t key = column ? column->keys[row] : row << 1 | 1;
            texts[i] = text_of_key(key, rooms[i - first]);
            is_written[i - first] = key & 1;
            bytes += key & 1 ? texts[i].size + 1 : 0;
        }
        char *next = ARENA_NEW(arena, char, bytes);
        if (!next) {
            return NULL;
        }
        for (size_t i = first; i < end; i++) {
            if (is_written[i - first]) {
                texts[i].data = memcpy(next, texts[i].data, texts[i].size);
                next += texts[i].size + 1;
            }
        }
    }
    return texts;
}

static struct input_column *create_keys(struct arena *arena, const char *name, size_t count)
{
    struct input_column *column = name ? ARENA_NEW(arena, struct input_column, 1) : NULL;
    if (column) {
        column->name = name;
        column->keys = ARENA_NEW(arena, uint64_t, count);
        column->hashes = ARENA_NEW(arena, uint32_t, count);
    }
    return column && column->keys && column->hashes ? column : NULL;
}

const struct input_column *keys_of_row_numbers(struct arena *arena, size_t count)
{
    struct input_column *column = create_keys(arena, "", count);
    for (size_t row = 0; column && row < count; row++) {
        struct cells cell = {.integers = &(int64_t){(int64_t)row}};
        keys_encode(arena, &cell, 1, &column->hashes[row], &column->keys[row]);
    }
    return column;
}

/* A combined key is its parts with bars between them, so a part's own bars are escaped. */
static struct text spell_part(struct arena *arena, struct text name, const int64_t *time)
{
    struct buffer part = {.arena = arena};
    if (time) {
        int64_t microseconds = (*time % 1000 + 1000) % 1000;
        buffer_puts(&part, timestamp_format(*time).text);
        buffer_printf(&part, "%.0" PRId64, microseconds);
    } else if (!strpbrk(name.data, "|\\")) {
        return name;
    }
    for (size_t i = 0; !time && i < name.size; i++) {
        buffer_printf(&part, "%s%c", strchr("|\\", name.data[i]) ? "\\" : "", name.data[i]);
    }
    return part.failed ? (struct text){0} : buffer_text(&part);
}

static const struct text *spell_parts(struct arena *arena, struct table_input *input,
                                      const struct input_column *column)
{
    int64_t *times = ARENA_NEW(arena, int64_t, column->names.count);
    struct text *parts = times ? ARENA_NEW(arena, struct text, column->names.count) : NULL;
    bool are_times = parts && cells_names_as_times(input, column, times);
    for (size_t i = 0; parts && i < column->names.count; i++) {
        parts[i] = spell_part(arena, column->names.texts[i], are_times ? &times[i] : NULL);
        if (!parts[i].data) {
            return NULL;
        }
    }
    return parts;
}

struct key_combination {
    struct arena *arena, *scratch;
    struct input_column *const *parts;
    const struct text **spellings;
    size_t count;
    struct input_column *combined;
    struct buffer *buffers; /* for each thread */
};

static bool combine_rows(void *data, struct index_range range, size_t thread, struct error *error)
{
    const struct key_combination *combination = data;
    struct buffer out = combination->buffers[thread];
    struct text texts[BATCH_ROW_LIMIT];
    out.arena = combination->scratch;
    out.size = 0;
    size_t count = range.end - range.first;
    for (size_t index = 0; index < count; index++) {
        size_t row = range.first + index;
        size_t start = out.size;
        bool has_empty = false;
        for (size_t i = 0; i < combination->count; i++) {
            struct text part =
                combination->spellings[i][codes_at(input_column_codes(combination->parts[i]), row)];
            buffer_append(&out, (struct text){"|", i > 0});
            buffer_append(&out, part);
            has_empty |= !part.size;
        }
        out.size = has_empty ? start : out.size;
        texts[index].size = out.size - start;
    }
    combination->buffers[thread] = out;
    const char *next = buffer_text(&out).data;
    for (size_t index = 0; !out.failed && index < count; index++) {
        texts[index].data = next;
        next += texts[index].size;
    }
    struct input_column *combined = combination->combined;
    return (!out.failed &&
            keys_encode(combination->arena, &(struct cells){.texts = texts}, count,
                        combined->hashes + range.first, combined->keys + range.first)) ||
           FAIL_MEMORY(error);
}

bool keys_combine(const struct context *context, struct table_input *input,
                  struct input_column *const *parts, size_t count,
                  const struct input_column **combined, struct error *error)
{
    struct arena *scratch = arena_scratch(context->arena);
    if (!scratch) {
        return FAIL_MEMORY(error);
    }
    struct buffer name = {.arena = context->arena};
    for (size_t i = 0; i < count; i++) {
        buffer_printf(&name, "%s%s", i ? "|" : "", parts[i]->name);
    }
    struct key_combination combination = {
        context->arena,
        scratch,
        parts,
        ARENA_NEW(scratch, const struct text *, count),
        count,
        create_keys(context->arena, name.failed ? NULL : name.data, input->row_count),
        ARENA_NEW(scratch, struct buffer, context_thread_count(context))};
    bool ready = combination.spellings && combination.combined && combination.buffers;
    for (size_t i = 0; ready && i < count; i++) {
        ready = (combination.spellings[i] = spell_parts(scratch, input, parts[i]));
    }
    bool made = (ready || FAIL_MEMORY(error)) &&
                parallel_for_ranges(context, input->row_count, BATCH_ROW_LIMIT, combine_rows,
                                    &combination, error);
    *combined = combination.combined;
    arena_destroy(scratch);
    return made;
}

/* An open-addressed table of one input's keys, which all threads fill and then all search. Where
 * rows compete, the lowest wins, so no result depends on the threads' timing. */
struct key_index {
    const struct input_column *own, *other;
    _Atomic uint64_t *slots; /* 0, or the hash above the row plus one */
    size_t own_count, mask;
    _Atomic uint32_t *partners; /* by own row: a row of the other's, or ROW_NONE */
    _Atomic uint32_t first_empty, first_repeat, first_unmatched;
    atomic_bool orders_differ;
};

/* Keeps the lower of the two rows, and returns the higher. */
static uint32_t keep_lower(_Atomic uint32_t *kept, uint32_t row)
{
    uint32_t seen = atomic_load_explicit(kept, memory_order_relaxed);
    while (row < seen && !atomic_compare_exchange_weak(kept, &seen, row)) {
    }
    return MAX(row, seen);
}

/* The slot that has this row's key, or the empty one where it belongs. */
static inline _Atomic uint64_t *find_slot(const struct key_index *index,
                                          const struct input_column *column, size_t row,
                                          uint64_t *slot)
{
    uint32_t hash = column->hashes[row];
    for (size_t at = hash;; at++) {
        *slot = atomic_load_explicit(&index->slots[at & index->mask], memory_order_relaxed);
        if (!*slot || (*slot >> 32 == hash &&
                       keys_equal(index->own->keys[(uint32_t)*slot - 1], column->keys[row]))) {
            return &index->slots[at & index->mask];
        }
    }
}

static bool insert_keys(void *data, struct index_range range, size_t thread, struct error *error)
{
    (void)thread, (void)error;
    struct key_index *index = data;
    const struct input_column *own = index->own;
    for (size_t row = range.first; row < range.end; row++) {
        __builtin_prefetch(
            &index->slots[own->hashes[MIN(row + PREFETCH_ROWS, range.end - 1)] & index->mask]);
        char room[DIGIT_ROOM];
        if (!(own->keys[row] & 1) && !text_of_key(own->keys[row], room).size) {
            keep_lower(&index->first_empty, (uint32_t)row);
        }
        uint64_t entry = (uint64_t)own->hashes[row] << 32 | (row + 1);
        uint64_t slot;
        _Atomic uint64_t *place;
        do {
            place = find_slot(index, own, row, &slot);
        } while ((!slot || entry < slot) && !atomic_compare_exchange_strong(place, &slot, entry));
        if (slot) {
            keep_lower(&index->first_repeat, (uint32_t)MAX(slot, entry) - 1);
        }
    }
    return true;
}

/* Slots, keys and partners are far apart in memory, so each is asked for ahead of its use. */
static void prefetch_match(const struct key_index *index, size_t row, size_t end)
{
    const uint32_t *hashes = index->other->hashes;
    if (row + 3 * (size_t)PREFETCH_ROWS >= end) {
        return;
    }
    __builtin_prefetch(&index->slots[hashes[row + 3 * (size_t)PREFETCH_ROWS] & index->mask]);
    uint32_t far = (uint32_t)index->slots[hashes[row + 2 * (size_t)PREFETCH_ROWS] & index->mask];
    uint32_t near = (uint32_t)index->slots[hashes[row + PREFETCH_ROWS] & index->mask];
    if (far) {
        __builtin_prefetch(&index->own->keys[far - 1]);
        __builtin_prefetch(&index->partners[far - 1]);
    }
    if (near && !(index->own->keys[near - 1] & 1)) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        __builtin_prefetch((const void *)(uintptr_t)index->own->keys[near - 1]);
    }
}

static bool match_keys(void *data, struct index_range range, size_t thread, struct error *error)
{
    (void)thread, (void)error;
    struct key_index *index = data;
    for (size_t row = range.first; row < range.end; row++) {
        prefetch_match(index, row, range.end);
        uint64_t slot;
        find_slot(index, index->other, row, &slot);
        if (slot) {
            keep_lower(&index->first_repeat,
                       keep_lower(&index->partners[(uint32_t)slot - 1], (uint32_t)row));
        } else {
            keep_lower(&index->first_unmatched, (uint32_t)row);
        }
    }
    return true;
}

static bool compare_orders(void *data, struct index_range range, size_t thread, struct error *error)
{
    (void)thread, (void)error;
    struct key_index *index = data;
    for (size_t row = range.first; row < range.end && !index->orders_differ; row++) {
        if (!keys_equal(index->own->keys[row], index->other->keys[row])) {
            index->orders_differ = true;
        }
    }
    return true;
}

static bool build_index(const struct context *scratch, struct key_index *index, size_t count,
                        struct error *error)
{
    size_t slot_count = 16;
    while (slot_count < count * 3 / 2) {
        slot_count *= 2;
    }
    index->own_count = count;
    index->mask = slot_count - 1;
    index->first_empty = index->first_repeat = index->first_unmatched = ROW_NONE;
    index->slots = arena_alloc(scratch->arena, slot_count, sizeof *index->slots);
    return (index->slots || FAIL_MEMORY(error)) &&
           parallel_for_ranges(scratch, count, TASK_ROWS, insert_keys, index, error);
}

/* Fails at the earliest row that the index has noted, if any. */
static bool check_ids(const struct key_index *index, struct keyed_input side, struct error *error)
{
    uint32_t row = MIN(index->first_empty, index->first_repeat);
    row = MIN(row, index->first_unmatched);
    if (row == ROW_NONE) {
        return true;
    }
    char room[DIGIT_ROOM];
    struct text id = text_of_key(side.keys->keys[row], room);
    error_set(error, ERROR_INPUT, "the id \"%.*s\" is %s", TEXT_ARGS(id),
              !id.size                     ? "empty"
              : row == index->first_repeat ? "repeated; a join needs each id once, and \"columns\" "
                                             "may give \"id\" a list of columns"
                                           : "not in the truth");
    if (row == index->first_unmatched && index->own_count) {
        struct error cause = *error;
        struct text example = text_of_key(index->own->keys[0], room);
        error_set(error, ERROR_INPUT,
                  "%s, whose first is \"%.*s\"; ids compare as text, but times in a list such as "
                  "\"id\": [\"%.160s\"] compare as instants",
                  cause.message, TEXT_ARGS(example), index->own->name);
    }
    return table_input_blame(side.input, (struct cell_address){side.keys, row}, error);
}

bool keys_join(const struct context *context, struct keyed_input truth,
               struct keyed_input predictions, bool trusts_order, const uint32_t **rows,
               struct error *error)
{
    size_t count = truth.input->row_count;
    struct key_index index = {truth.keys, predictions.keys,
                              .orders_differ = count != predictions.input->row_count};
    *rows = NULL;
    if (!parallel_for_ranges(context, count, TASK_ROWS, compare_orders, &index, error)) {
        return false;
    }
    if (!index.orders_differ && trusts_order) {
        return true;
    }
    if (index.orders_differ) {
        uint32_t *partners = ARENA_NEW(context->arena, uint32_t, count);
        if (!partners) {
            return FAIL_MEMORY(error);
        }
        *rows = memset(partners, 0xff, count * sizeof *partners);
        index.partners = (_Atomic uint32_t *)partners;
    }
    struct context scratch;
    bool joined = context_with_scratch(context, &scratch, error) &&
                  build_index(&scratch, &index, count, error) && check_ids(&index, truth, error) &&
                  (!*rows || (parallel_for_ranges(context, predictions.input->row_count, TASK_ROWS,
                                                  match_keys, &index, error) &&
                              check_ids(&index, predictions, error)));
    arena_destroy(scratch.arena);
    return joined;
}

static bool group_by_key(struct arena *arena, struct arena *scratch, const struct key_index *index,
                         size_t count, struct grouping *grouping)
{
    uint32_t *groups = ARENA_NEW(arena, uint32_t, count);
    uint32_t *first_rows = ARENA_NEW(scratch, uint32_t, count);
    for (size_t row = 0; groups && first_rows && row < count; row++) {
        uint64_t slot;
        find_slot(index, index->own, row, &slot);
        uint32_t first = (uint32_t)slot - 1;
        first_rows[grouping->count] = first;
        groups[row] = first == row ? (uint32_t)grouping->count++ : groups[first];
    }
    grouping->groups = groups;
    return groups && first_rows &&
           (grouping->names = keys_to_texts(arena, index->own, first_rows, grouping->count));
}

bool keys_group_repeats(const struct context *context, struct keyed_input side,
                        struct grouping *grouping, struct error *error)
{
    struct key_index index = {.own = side.keys};
    size_t count = side.input->row_count;
    struct context scratch;
    *grouping = (struct grouping){0};
    bool grouped = context_with_scratch(context, &scratch, error) &&
                   build_index(&scratch, &index, count, error) &&
                   (index.first_repeat == ROW_NONE ||
                    group_by_key(context->arena, scratch.arena, &index, count, grouping) ||
                    FAIL_MEMORY(error));
    arena_destroy(scratch.arena);
    return grouped;
}
