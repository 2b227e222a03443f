/* A most-significant-digit radix sort. Each pass spreads its digits over the range that its keys
 * really span, so shared prefixes and ties cost nothing. It makes about as many buckets as there
 * are keys, so the final insertion sort has little left to do.
 *
 * All threads first partition a large array into bins that fit the cache, and then sort whole bins.
 */
#include "core/base/sort.h"

#include <sys/param.h>

#include "core/base/bits.h"
#include "core/base/cpu.h"

enum {
    INSERTION_LIMIT = 20,
    STACK_LIMIT = 512,
    DIGIT_BITS = 13,
    BIN_KEYS = 3000, /* the target size of a bin, unless there would be more than BIN_LIMIT */
    BIN_LIMIT = 2048,
    PARTITION_MINIMUM = 1 << 16,
    PARTITION_BITS = 16,
    WORKER_LIMIT = 8
};

/* Keys and, if there are any, the items that move with them. */
struct keyed_items {
    uint64_t *keys;
    uint32_t *items;
};

static struct keyed_items pairs_from(struct keyed_items pairs, size_t start)
{
    return (struct keyed_items){pairs.keys + start, pairs.items ? pairs.items + start : NULL};
}

static void pairs_copy(struct keyed_items to, struct keyed_items from, size_t count)
{
    memcpy(to.keys, from.keys, count * sizeof *to.keys);
    if (to.items && from.items) {
        memcpy(to.items, from.items, count * sizeof *to.items);
    }
}

struct key_range {
    uint64_t least, greatest;
};

VECTORISED static struct key_range range_of(const uint64_t *keys, size_t count)
{
    uint64_t least = UINT64_MAX, greatest = 0;
    for (size_t i = 0; i < count; i++) {
        least = MIN(keys[i], least);
        greatest = MAX(keys[i], greatest);
    }
    return (struct key_range){least, greatest};
}

/* Cuts a range into at most 2^bits digits. */
struct radix_digits {
    uint64_t least;
    unsigned shift;
    size_t count;
};

static struct radix_digits digits_of(struct key_range range, unsigned bits)
{
    uint64_t span = range.greatest - range.least;
    unsigned shift = bit_length(span) > bits ? bit_length(span) - bits : 0;
    return (struct radix_digits){range.least, shift, (size_t)(span >> shift) + 1};
}

static size_t digit_of(struct radix_digits digits, uint64_t key)
{
    return (size_t)((key - digits.least) >> digits.shift);
}

static void count_digits(struct radix_digits digits, const uint64_t *keys, size_t count,
                         uint32_t *counts)
{
    for (size_t i = 0; i < count; i++) {
        counts[digit_of(digits, keys[i])]++;
    }
}

static void insertion_sort(struct keyed_items pairs, size_t count)
{
    uint64_t *keys = pairs.keys;
    for (size_t next = 1; next < count; next++) {
        uint64_t key = keys[next];
        if (keys[next - 1] <= key) {
            continue;
        }
        uint32_t item = pairs.items ? pairs.items[next] : 0;
        size_t at = next;
        for (; at > 0 && keys[at - 1] > key; at--) {
            keys[at] = keys[at - 1];
            if (pairs.items) {
                pairs.items[at] = pairs.items[at - 1];
            }
        }
        keys[at] = key;
        if (pairs.items) {
            pairs.items[at] = item;
        }
    }
}

/* Moves the keys to their digits' buckets and returns the size of the largest. It is kept out
 * of its recursive caller, whose frames would each hold the counts. */
__attribute__((noinline)) static size_t fill_buckets(struct keyed_items from, struct keyed_items to,
                                                     size_t count, struct radix_digits digits)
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

static void sort_into(struct keyed_items from, struct keyed_items to, size_t count);

static void sort_large_buckets(struct keyed_items pairs, struct keyed_items spare, size_t count,
                               struct radix_digits digits)
{
    for (size_t start = 0; start + INSERTION_LIMIT < count;) {
        size_t digit = digit_of(digits, pairs.keys[start]);
        size_t end = start + INSERTION_LIMIT;
        if (digit_of(digits, pairs.keys[end]) != digit) {
            start++;
            continue;
        }
        while (end < count && digit_of(digits, pairs.keys[end]) == digit) {
            end++;
        }
        pairs_copy(spare, pairs_from(pairs, start), end - start);
        sort_into(spare, pairs_from(pairs, start), end - start);
        start = end;
    }
}

/* `from` is overwritten. */
static void sort_into(struct keyed_items from, struct keyed_items to, size_t count)
{
    struct key_range range = range_of(from.keys, count);
    if (count <= INSERTION_LIMIT || range.least == range.greatest) {
        pairs_copy(to, from, count);
        insertion_sort(to, count);
        return;
    }
    unsigned bits = bit_length(count);
    struct radix_digits digits = digits_of(range, MIN(bits, DIGIT_BITS));
    size_t largest = fill_buckets(from, to, count, digits);
    if (digits.shift == 0) {
        return;
    }
    if (largest > INSERTION_LIMIT) {
        sort_large_buckets(to, from, count, digits);
    }
    insertion_sort(to, count);
}

/* Each worker takes one segment of the array, and writes to its own part of every bin. */
struct sort_partition {
    struct keyed_items pairs, spare;
    size_t count;
    size_t workers;
    struct key_range ranges[WORKER_LIMIT];
    struct radix_digits digits;
    uint32_t counts[WORKER_LIMIT][1 << PARTITION_BITS];
    uint16_t bin_of_digit[1 << PARTITION_BITS];
    uint32_t next[WORKER_LIMIT][BIN_LIMIT + 1];
    uint32_t bin_starts[BIN_LIMIT + 2];
    size_t bin_count;
};

static size_t segment_of(const struct sort_partition *partition, size_t worker,
                         struct keyed_items *segment)
{
    size_t start = partition->count * worker / partition->workers;
    *segment = pairs_from(partition->pairs, start);
    return partition->count * (worker + 1) / partition->workers - start;
}

static bool find_segment_range(void *data, size_t worker, size_t thread, struct error *error)
{
    (void)thread;
    (void)error;
    struct sort_partition *partition = data;
    struct keyed_items segment;
    size_t count = segment_of(partition, worker, &segment);
    partition->ranges[worker] = range_of(segment.keys, count);
    return true;
}

static bool count_segment(void *data, size_t worker, size_t thread, struct error *error)
{
    (void)thread;
    (void)error;
    struct sort_partition *partition = data;
    struct keyed_items segment;
    size_t count = segment_of(partition, worker, &segment);
    count_digits(partition->digits, segment.keys, count, partition->counts[worker]);
    return true;
}

static void choose_digits(struct sort_partition *partition)
{
    struct key_range range = partition->ranges[0];
    for (size_t worker = 1; worker < partition->workers; worker++) {
        struct key_range other = partition->ranges[worker];
        range.least = MIN(other.least, range.least);
        range.greatest = MAX(other.greatest, range.greatest);
    }
    unsigned bits = bit_length(partition->count) - 4;
    partition->digits = digits_of(range, MIN(bits, PARTITION_BITS));
}

/* Joins neighbouring digits into bins of about one size, however skewed the keys are. */
static void plan_bins(struct sort_partition *partition)
{
    size_t aim =
        partition->count / BIN_LIMIT < BIN_KEYS ? BIN_KEYS : partition->count / BIN_LIMIT + 1;
    size_t bin = 0, size = 0;
    for (size_t digit = 0; digit < partition->digits.count; digit++) {
        if (size >= aim) {
            bin++;
            size = 0;
        }
        partition->bin_of_digit[digit] = (uint16_t)bin;
        for (size_t worker = 0; worker < partition->workers; worker++) {
            partition->next[worker][bin] += partition->counts[worker][digit];
            size += partition->counts[worker][digit];
        }
    }
    partition->bin_count = bin + 1;
    uint32_t start = 0;
    for (bin = 0; bin < partition->bin_count; bin++) {
        for (size_t worker = 0; worker < partition->workers; worker++) {
            uint32_t run = partition->next[worker][bin];
            partition->next[worker][bin] = start;
            start += run;
        }
        partition->bin_starts[bin + 1] = start;
    }
}

static bool scatter_segment(void *data, size_t worker, size_t thread, struct error *error)
{
    (void)thread;
    (void)error;
    struct sort_partition *partition = data;
    struct keyed_items segment, spare = partition->spare;
    struct radix_digits digits = partition->digits;
    uint32_t *next = partition->next[worker];
    size_t count = segment_of(partition, worker, &segment);
    for (size_t i = 0; i < count; i++) {
        uint64_t key = segment.keys[i];
        uint32_t at = next[partition->bin_of_digit[digit_of(digits, key)]]++;
        spare.keys[at] = key;
        if (spare.items && segment.items) {
            spare.items[at] = segment.items[i];
        }
    }
    return true;
}

static bool sort_bin(void *data, size_t bin, size_t thread, struct error *error)
{
    (void)thread;
    (void)error;
    const struct sort_partition *partition = data;
    size_t start = partition->bin_starts[bin];
    sort_into(pairs_from(partition->spare, start), pairs_from(partition->pairs, start),
              partition->bin_starts[bin + 1] - start);
    return true;
}

static bool partition_and_sort(const struct context *context, struct keyed_items pairs,
                               struct keyed_items spare, size_t count, struct error *error)
{
    struct sort_partition *partition = ARENA_NEW(context->arena, struct sort_partition, 1);
    if (!partition) {
        return FAIL_MEMORY(error);
    }
    partition->pairs = pairs;
    partition->spare = spare;
    partition->count = count;
    partition->workers = MIN(context_thread_count(context), WORKER_LIMIT);
    if (!parallel_for(context, partition->workers, find_segment_range, partition, error)) {
        return false;
    }
    choose_digits(partition);
    if (!parallel_for(context, partition->workers, count_segment, partition, error)) {
        return false;
    }
    plan_bins(partition);
    return parallel_for(context, partition->workers, scatter_segment, partition, error) &&
           parallel_for(context, partition->bin_count, sort_bin, partition, error);
}

static void sort_with_spare(struct keyed_items pairs, struct keyed_items spare, size_t count)
{
    pairs_copy(spare, pairs, count);
    sort_into(spare, pairs, count);
}

static bool sort_in_scratch(const struct context *scratch, struct keyed_items pairs, size_t count,
                            struct error *error)
{
    struct keyed_items spare = {ARENA_NEW(scratch->arena, uint64_t, count),
                                pairs.items ? ARENA_NEW(scratch->arena, uint32_t, count) : NULL};
    if (!spare.keys || (pairs.items && !spare.items)) {
        return FAIL_MEMORY(error);
    }
    if (count >= PARTITION_MINIMUM) {
        return partition_and_sort(scratch, pairs, spare, count, error);
    }
    sort_with_spare(pairs, spare, count);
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
    struct keyed_items pairs = {keys, items};
    if (count <= INSERTION_LIMIT) {
        insertion_sort(pairs, count);
        return true;
    }
    if (is_sorted(keys, count)) {
        return true;
    }
    if (count <= STACK_LIMIT) {
        uint64_t spare_keys[STACK_LIMIT];
        uint32_t spare_items[STACK_LIMIT];
        sort_with_spare(pairs, (struct keyed_items){spare_keys, items ? spare_items : NULL}, count);
        return true;
    }
    if (count > UINT32_MAX) {
        return FAIL_AS(error, ERROR_LIMIT, "one sort takes fewer than 2^32 values");
    }
    struct context scratch;
    if (!context_with_scratch(context, &scratch, error)) {
        return false;
    }
    bool sorted = sort_in_scratch(&scratch, pairs, count, error);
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
