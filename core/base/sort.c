/* A most-significant-digit radix sort. Each pass spreads its digits over the range that its keys
 * really span, so shared prefixes and ties cost nothing, and makes about as many buckets as there
 * are keys, so that an insertion sort has little left to do.
 *
 * A large array is first dealt, by all threads, into piles that fit the cache. The threads then
 * sort whole piles. */
#include "core/base/sort.h"

#include <sys/param.h>

#include "core/base/bits.h"
#include "core/base/cpu.h"

enum {
    INSERTION_LIMIT = 20,
    STACK_LIMIT = 512,
    DIGIT_BITS = 13,
    PILE_KEYS = 3000, /* what piles aim at, until there would be more than PILE_LIMIT */
    PILE_LIMIT = 2048,
    DEAL_MINIMUM = 1 << 16,
    DEAL_BITS = 16,
    DEALER_LIMIT = 8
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

static void records_copy(struct records to, struct records from, size_t count)
{
    memcpy(to.keys, from.keys, count * sizeof *to.keys);
    if (to.items) {
        memcpy(to.items, from.items, count * sizeof *to.items);
    }
}

struct range {
    uint64_t least, greatest;
};

VECTORISED static struct range range_of(const uint64_t *keys, size_t count)
{
    uint64_t least = UINT64_MAX, greatest = 0;
    for (size_t i = 0; i < count; i++) {
        least = MIN(keys[i], least);
        greatest = MAX(keys[i], greatest);
    }
    return (struct range){least, greatest};
}

/* Cuts a range into at most 2^bits digits. */
struct digits {
    uint64_t least;
    unsigned shift;
    size_t count;
};

static struct digits digits_of(struct range range, unsigned bits)
{
    uint64_t span = range.greatest - range.least;
    unsigned shift = bit_length(span) > bits ? bit_length(span) - bits : 0;
    return (struct digits){range.least, shift, (size_t)(span >> shift) + 1};
}

static size_t digit_of(struct digits digits, uint64_t key)
{
    return (size_t)((key - digits.least) >> digits.shift);
}

static void count_digits(struct digits digits, const uint64_t *keys, size_t count, uint32_t *counts)
{
    for (size_t i = 0; i < count; i++) {
        counts[digit_of(digits, keys[i])]++;
    }
}

static void insertion_sort(struct records records, size_t count)
{
    uint64_t *keys = records.keys;
    for (size_t next = 1; next < count; next++) {
        uint64_t key = keys[next];
        if (keys[next - 1] <= key) {
            continue;
        }
        uint32_t item = records.items ? records.items[next] : 0;
        size_t at = next;
        for (; at > 0 && keys[at - 1] > key; at--) {
            keys[at] = keys[at - 1];
            if (records.items) {
                records.items[at] = records.items[at - 1];
            }
        }
        keys[at] = key;
        if (records.items) {
            records.items[at] = item;
        }
    }
}

/* Orders each pair of neighbours without a branch. A few rounds settle most small buckets, each of
 * which would cost the insertion sort a mispredicted branch. */
VECTORISED static void order_pairs(uint64_t *keys, size_t count)
{
    for (size_t pair = 0; pair < count / 2; pair++) {
        uint64_t first = keys[2 * pair], second = keys[2 * pair + 1];
        keys[2 * pair] = MIN(first, second);
        keys[2 * pair + 1] = MAX(second, first);
    }
}

/* Moves the records to their digits' buckets and returns the size of the largest. It is kept out
 * of its recursive caller, whose frames would each hold the counts. */
__attribute__((noinline)) static size_t fill_buckets(struct records from, struct records to,
                                                     size_t count, struct digits digits)
{
    uint32_t next[1 << DIGIT_BITS];
    memset(next, 0, digits.count * sizeof *next);
    count_digits(digits, from.keys, count, next);
    uint32_t start = 0, largest = 0;
    for (size_t digit = 0; digit < digits.count; digit++) {
        uint32_t size = next[digit];
        largest = MAX(size, largest);
        next[digit] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t key = from.keys[i];
        uint32_t at = next[digit_of(digits, key)]++;
        to.keys[at] = key;
        if (to.items) {
            to.items[at] = from.items[i];
        }
    }
    return largest;
}

static void sort_into(struct records from, struct records to, size_t count);

static void sort_large_buckets(struct records records, struct records spare, size_t count,
                               struct digits digits)
{
    for (size_t start = 0; start + INSERTION_LIMIT < count;) {
        size_t digit = digit_of(digits, records.keys[start]);
        size_t end = start + INSERTION_LIMIT;
        if (digit_of(digits, records.keys[end]) != digit) {
            start++;
            continue;
        }
        while (end < count && digit_of(digits, records.keys[end]) == digit) {
            end++;
        }
        records_copy(spare, records_from(records, start), end - start);
        sort_into(spare, records_from(records, start), end - start);
        start = end;
    }
}

/* `from` is overwritten. */
static void sort_into(struct records from, struct records to, size_t count)
{
    struct range range = range_of(from.keys, count);
    if (count <= INSERTION_LIMIT || range.least == range.greatest) {
        records_copy(to, from, count);
        insertion_sort(to, count);
        return;
    }
    unsigned bits = bit_length(count);
    struct digits digits = digits_of(range, MIN(bits, DIGIT_BITS));
    size_t largest = fill_buckets(from, to, count, digits);
    if (digits.shift == 0) {
        return;
    }
    if (largest > INSERTION_LIMIT) {
        sort_large_buckets(to, from, count, digits);
    }
    for (size_t round = 0; !to.items && round < 4; round++) {
        order_pairs(to.keys + round % 2, count - round % 2);
    }
    insertion_sort(to, count);
}

/* Each dealer takes a stretch of the records, and has its own run within every pile. */
struct deal {
    struct records records, spare;
    size_t count;
    size_t dealers;
    struct range ranges[DEALER_LIMIT];
    struct digits digits;
    uint32_t counts[DEALER_LIMIT][1 << DEAL_BITS];
    uint16_t pile_of_digit[1 << DEAL_BITS];
    uint32_t next[DEALER_LIMIT][PILE_LIMIT + 1];
    uint32_t pile_starts[PILE_LIMIT + 2];
    size_t pile_count;
};

static size_t stretch_of(const struct deal *deal, size_t dealer, struct records *stretch)
{
    size_t start = deal->count * dealer / deal->dealers;
    *stretch = records_from(deal->records, start);
    return deal->count * (dealer + 1) / deal->dealers - start;
}

static bool measure_stretch(void *data, size_t dealer, size_t thread, struct error *error)
{
    (void)thread;
    (void)error;
    struct deal *deal = data;
    struct records stretch;
    size_t count = stretch_of(deal, dealer, &stretch);
    deal->ranges[dealer] = range_of(stretch.keys, count);
    return true;
}

static bool count_stretch(void *data, size_t dealer, size_t thread, struct error *error)
{
    (void)thread;
    (void)error;
    struct deal *deal = data;
    struct records stretch;
    size_t count = stretch_of(deal, dealer, &stretch);
    count_digits(deal->digits, stretch.keys, count, deal->counts[dealer]);
    return true;
}

static void choose_digits(struct deal *deal)
{
    struct range range = deal->ranges[0];
    for (size_t dealer = 1; dealer < deal->dealers; dealer++) {
        struct range other = deal->ranges[dealer];
        range.least = MIN(other.least, range.least);
        range.greatest = MAX(other.greatest, range.greatest);
    }
    unsigned bits = bit_length(deal->count) - 4;
    deal->digits = digits_of(range, MIN(bits, DEAL_BITS));
}

/* Joins neighbouring digits into piles of about one size, however skewed the keys are. */
static void plan_piles(struct deal *deal)
{
    size_t aim = deal->count / PILE_LIMIT < PILE_KEYS ? PILE_KEYS : deal->count / PILE_LIMIT + 1;
    size_t pile = 0, size = 0;
    for (size_t digit = 0; digit < deal->digits.count; digit++) {
        if (size >= aim) {
            pile++;
            size = 0;
        }
        deal->pile_of_digit[digit] = (uint16_t)pile;
        for (size_t dealer = 0; dealer < deal->dealers; dealer++) {
            deal->next[dealer][pile] += deal->counts[dealer][digit];
            size += deal->counts[dealer][digit];
        }
    }
    deal->pile_count = pile + 1;
    uint32_t start = 0;
    for (pile = 0; pile < deal->pile_count; pile++) {
        for (size_t dealer = 0; dealer < deal->dealers; dealer++) {
            uint32_t run = deal->next[dealer][pile];
            deal->next[dealer][pile] = start;
            start += run;
        }
        deal->pile_starts[pile + 1] = start;
    }
}

static bool deal_stretch(void *data, size_t dealer, size_t thread, struct error *error)
{
    (void)thread;
    (void)error;
    struct deal *deal = data;
    struct records stretch, spare = deal->spare;
    struct digits digits = deal->digits;
    uint32_t *next = deal->next[dealer];
    size_t count = stretch_of(deal, dealer, &stretch);
    for (size_t i = 0; i < count; i++) {
        uint64_t key = stretch.keys[i];
        uint32_t at = next[deal->pile_of_digit[digit_of(digits, key)]]++;
        spare.keys[at] = key;
        if (spare.items && stretch.items) {
            spare.items[at] = stretch.items[i];
        }
    }
    return true;
}

static bool sort_pile(void *data, size_t pile, size_t thread, struct error *error)
{
    (void)thread;
    (void)error;
    const struct deal *deal = data;
    size_t start = deal->pile_starts[pile];
    sort_into(records_from(deal->spare, start), records_from(deal->records, start),
              deal->pile_starts[pile + 1] - start);
    return true;
}

static bool deal_and_sort(const struct context *context, struct records records,
                          struct records spare, size_t count, struct error *error)
{
    struct deal *deal = ARENA_NEW(context->arena, struct deal, 1);
    if (!deal) {
        return FAIL_MEMORY(error);
    }
    deal->records = records;
    deal->spare = spare;
    deal->count = count;
    deal->dealers = MIN(context_thread_count(context), DEALER_LIMIT);
    if (!parallel_for(context, deal->dealers, measure_stretch, deal, error)) {
        return false;
    }
    choose_digits(deal);
    if (!parallel_for(context, deal->dealers, count_stretch, deal, error)) {
        return false;
    }
    plan_piles(deal);
    return parallel_for(context, deal->dealers, deal_stretch, deal, error) &&
           parallel_for(context, deal->pile_count, sort_pile, deal, error);
}

static void sort_with_spare(struct records records, struct records spare, size_t count)
{
    records_copy(spare, records, count);
    sort_into(spare, records, count);
}

static bool sort_in_scratch(const struct context *scratch, struct records records, size_t count,
                            struct error *error)
{
    struct records spare = {ARENA_NEW(scratch->arena, uint64_t, count),
                            records.items ? ARENA_NEW(scratch->arena, uint32_t, count) : NULL};
    if (!spare.keys || (records.items && !spare.items)) {
        return FAIL_MEMORY(error);
    }
    if (count >= DEAL_MINIMUM) {
        return deal_and_sort(scratch, records, spare, count, error);
    }
    sort_with_spare(records, spare, count);
    return true;
}

static bool is_sorted(const uint64_t *keys, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        if (keys[i - 1] > keys[i]) {
            return false;
        }
    }
    return true;
}

bool sort_by_keys(const struct context *context, uint64_t *keys, uint32_t *items, size_t count,
                  struct error *error)
{
    struct records records = {keys, items};
    if (count <= INSERTION_LIMIT) {
        insertion_sort(records, count);
        return true;
    }
    if (is_sorted(keys, count)) {
        return true;
    }
    if (count <= STACK_LIMIT) {
        uint64_t spare_keys[STACK_LIMIT];
        uint32_t spare_items[STACK_LIMIT];
        sort_with_spare(records, (struct records){spare_keys, items ? spare_items : NULL}, count);
        return true;
    }
    if (count > UINT32_MAX) {
        return FAIL_AS(error, ERROR_LIMIT, "one sort takes fewer than 2^32 values");
    }
    struct context scratch;
    if (!context_with_scratch(context, &scratch, error)) {
        return false;
    }
    bool sorted = sort_in_scratch(&scratch, records, count, error);
    arena_destroy(scratch.arena);
    return sorted;
}

bool sort_keys(const struct context *context, uint64_t *keys, size_t count, struct error *error)
{
    return sort_by_keys(context, keys, NULL, count, error);
}

VECTORISED static void numbers_to_keys(double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t key = sort_key_of_number(values[i]);
        memcpy(&values[i], &key, sizeof key);
    }
}

VECTORISED static void keys_to_numbers(double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t key;
        memcpy(&key, &values[i], sizeof key);
        values[i] = sort_number_of_key(key);
    }
}

bool sort_by_numbers(const struct context *context, double *values, uint32_t *items, size_t count,
                     struct error *error)
{
    numbers_to_keys(values, count);
    bool sorted = sort_by_keys(context, (uint64_t *)(void *)values, items, count, error);
    keys_to_numbers(values, count);
    return sorted;
}

bool sort_numbers(const struct context *context, double *values, size_t count, struct error *error)
{
    return sort_by_numbers(context, values, NULL, count, error);
}
