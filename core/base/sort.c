/* A most-significant-digit radix sort. Each pass spreads its digits over the range that its keys
 * really span, so shared prefixes and ties cost nothing. */
#include "core/base/sort.h"

enum {
    INSERTION_LIMIT = 24,
    DIGIT_BITS = 11,
};

/* Keys and, if there are any, the items that move with them. */
struct records {
    uint64_t *keys;
    uint32_t *items;
};

static struct records records_from(struct records records, size_t start)
{
    return (struct records){records.keys + start, records.items ? records.items + start : NULL};
}

static void insertion_sort(struct records records, size_t count)
{
    for (size_t next = 1; next < count; next++) {
        uint64_t key = records.keys[next];
        uint32_t item = records.items ? records.items[next] : 0;
        size_t at = next;
        for (; at > 0 && records.keys[at - 1] > key; at--) {
            records.keys[at] = records.keys[at - 1];
            if (records.items) {
                records.items[at] = records.items[at - 1];
            }
        }
        records.keys[at] = key;
        if (records.items) {
            records.items[at] = item;
        }
    }
}

static void radix_sort(struct records records, struct records spare, size_t count)
{
    if (count <= INSERTION_LIMIT) {
        insertion_sort(records, count);
        return;
    }
    uint64_t least = UINT64_MAX, greatest = 0;
    for (size_t i = 0; i < count; i++) {
        least = records.keys[i] < least ? records.keys[i] : least;
        greatest = records.keys[i] > greatest ? records.keys[i] : greatest;
    }
    if (least == greatest) {
        return;
    }
    int bits = 64 - __builtin_clzll(count);
    bits = bits < DIGIT_BITS ? bits : DIGIT_BITS;
    int shift = 64 - __builtin_clzll(greatest - least) - bits;
    shift = shift > 0 ? shift : 0;
    size_t digits = (size_t)((greatest - least) >> shift) + 1;
    uint32_t next[(1 << DIGIT_BITS) + 1];
    memset(next, 0, (digits + 1) * sizeof *next);
    for (size_t i = 0; i < count; i++) {
        next[((records.keys[i] - least) >> shift) + 1]++;
    }
    for (size_t digit = 1; digit < digits; digit++) {
        next[digit] += next[digit - 1];
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t at = next[(records.keys[i] - least) >> shift]++;
        spare.keys[at] = records.keys[i];
        if (records.items) {
            spare.items[at] = records.items[i];
        }
    }
    memcpy(records.keys, spare.keys, count * sizeof *records.keys);
    if (records.items) {
        memcpy(records.items, spare.items, count * sizeof *records.items);
    }
    for (size_t digit = 0, start = 0; digit < digits; start = next[digit++]) {
        radix_sort(records_from(records, start), spare, next[digit] - start);
    }
}

bool sort_by_keys(const struct work *work, uint64_t *keys, uint32_t *items, size_t count,
                  struct error *error)
{
    struct records records = {keys, items};
    if (count <= INSERTION_LIMIT) {
        insertion_sort(records, count);
        return true;
    }
    struct work scratch;
    if (!work_scratch(work, &scratch, error)) {
        return false;
    }
    struct records spare = {ARENA_NEW(scratch.arena, uint64_t, count),
                            ARENA_NEW(scratch.arena, uint32_t, items ? count : 0)};
    bool allocated = spare.keys && spare.items;
    if (allocated) {
        radix_sort(records, spare, count);
    }
    arena_destroy(scratch.arena);
    return allocated || FAIL_MEMORY(error);
}

bool sort_keys(const struct work *work, uint64_t *keys, size_t count, struct error *error)
{
    return sort_by_keys(work, keys, NULL, count, error);
}

bool sort_numbers(const struct work *work, double *values, size_t count, struct error *error)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t key = sort_key_of_number(values[i]);
        memcpy(&values[i], &key, sizeof key);
    }
    bool sorted = sort_keys(work, (uint64_t *)(void *)values, count, error);
    for (size_t i = 0; i < count; i++) {
        uint64_t key;
        memcpy(&key, &values[i], sizeof key);
        values[i] = sort_number_of_key(key);
    }
    return sorted;
}
