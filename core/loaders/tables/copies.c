#include "core/loaders/tables/copies.h"

#include <math.h>

#include "core/base/hash.h"
#include "core/loaders/tables/queries.h"

enum {
    FEWEST_SENTENCES = 100,
    FEWEST_SENTENCE_BYTES = 20,
    FEWEST_ROWS_OF_SEVERAL_CLASSES = 100,
    FEWEST_SETS = 8,
    FEWEST_CLEAN_MISTAKES = 30,
    FEWEST_REPEATS = 10,
    FEWEST_REPEATED_FRACTIONS = 10
};

/* Counts distinct hashes, up to the most that any rule here needs. */
struct distinct_hashes {
    uint64_t seen[FEWEST_SENTENCES];
    size_t count;
};

static void add_distinct(struct distinct_hashes *distinct, uint64_t hash)
{
    if (distinct->count == COUNT_OF(distinct->seen)) {
        return;
    }
    for (size_t i = 0; i < distinct->count; i++) {
        if (distinct->seen[i] == hash) {
            return;
        }
    }
    distinct->seen[distinct->count++] = hash;
}

/* Short answers, codes and a few fixed phrases are like classes, and may all be right. */
static bool copies_texts(const struct column *label, const struct column *output, size_t count)
{
    struct distinct_hashes sentences = {0};
    for (size_t row = 0; row < count; row++) {
        struct text text = label->texts[row];
        if (!text_equal(text, output->texts[row])) {
            return false;
        }
        if (text.size >= FEWEST_SENTENCE_BYTES && memchr(text.data, ' ', text.size)) {
            add_distinct(&sentences, hash_text(text, 0));
        }
    }
    return sentences.count >= FEWEST_SENTENCES;
}

static uint64_t hash_members(const struct column *column, size_t row)
{
    uint64_t sum = 0;
    for (size_t i = column->set_starts[row]; i < column->set_starts[row + 1]; i++) {
        sum += hash_integer(column->members[i] + 1, 1);
    }
    return sum;
}

/* Sets of one member are plain classes, and may all be right. */
static bool copies_sets(const struct column *label, const struct column *output, size_t count)
{
    struct distinct_hashes sets = {0};
    size_t rows_of_several = 0;
    for (size_t row = 0; row < count; row++) {
        uint64_t hash = hash_members(label, row);
        if (hash != hash_members(output, row)) {
            return false;
        }
        if (label->set_starts[row + 1] - label->set_starts[row] > 1) {
            rows_of_several++;
            add_distinct(&sets, hash);
        }
    }
    return rows_of_several >= FEWEST_ROWS_OF_SEVERAL_CLASSES && sets.count >= FEWEST_SETS;
}

bool copies_texts_or_sets(const struct column *label, const struct column *output, size_t count)
{
    return (label->texts && output->texts && copies_texts(label, output, count)) ||
           (label->set_starts && output->set_starts && copies_sets(label, output, count));
}

static bool has_mistakes(const struct column *label, const struct column *output, size_t count,
                         size_t fewest)
{
    size_t mistakes = 0;
    for (size_t row = 0; row < count && mistakes < fewest; row++) {
        mistakes += codes_at(label->codes, row) != codes_at(output->codes, row);
    }
    return mistakes == fewest;
}

bool copies_classes_in_variant(const struct table *table, const struct column *label,
                               const struct column *output, const struct table *clean)
{
    if (label->role->type != COLUMN_CLASS || output->role->type != COLUMN_CLASS) {
        return false;
    }
    const struct column *clean_label = table_column(clean, label->role);
    const struct column *clean_output = table_column(clean, output->role);
    return clean_label && clean_output && !has_mistakes(label, output, table->row_count, 1) &&
           has_mistakes(clean_label, clean_output, clean->row_count, FEWEST_CLEAN_MISTAKES);
}

/* Of the rows whose id an earlier row has. */
struct repeated_rows {
    size_t count;
    size_t in_order; /* they follow another repeat, as their originals did */
    struct distinct_hashes fractions;
};

static void add_fractions(struct distinct_hashes *fractions, const struct table *table, size_t row)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        if (column->role->side == ROLE_PREDICTIONS && column->numbers &&
            column->numbers[row] != floor(column->numbers[row])) {
            add_distinct(fractions, hash_number(column->numbers[row], 0));
        }
    }
}

/* Finds none if any id has two different rows, since ids then name something like a patient. */
static struct repeated_rows find_repeats(const struct dataset *dataset, const uint64_t *hashes,
                                         uint32_t *first_rows)
{
    struct repeated_rows repeats = {0};
    /* Rows count from 1 here, so that 0 is none. */
    uint32_t original_above = 0;
    for (size_t row = 0; row < dataset->unit_count; row++) {
        uint32_t *first = &first_rows[dataset->clusters.groups[row]], original = *first;
        if (!original) {
            *first = (uint32_t)row + 1;
        } else if (hashes[original - 1] != hashes[row]) {
            return (struct repeated_rows){0};
        } else {
            repeats.count++;
            repeats.in_order += original_above && original > original_above;
            add_fractions(&repeats.fractions, dataset->content, row);
        }
        original_above = original;
    }
    return repeats;
}

bool copies_warn_of_repeated_rows(const struct context *context, const struct dataset *dataset,
                                  const char *input, struct error *error)
{
    struct arena *scratch = arena_scratch(context->arena);
    uint64_t *hashes = scratch ? ARENA_NEW(scratch, uint64_t, dataset->unit_count) : NULL;
    uint32_t *first_rows = hashes ? ARENA_NEW(scratch, uint32_t, dataset->clusters.count) : NULL;
    if (!first_rows) {
        arena_destroy(scratch);
        return FAIL_MEMORY(error);
    }
    table_hash_rows(dataset, hashes);
    struct repeated_rows repeats = find_repeats(dataset, hashes, first_rows);
    arena_destroy(scratch);
    /* One patient's rows may rightly have the same classes, so scores or the order must tell. */
    if (repeats.count >= FEWEST_REPEATS && (repeats.fractions.count >= FEWEST_REPEATED_FRACTIONS ||
                                            repeats.in_order * 5 >= repeats.count * 4)) {
        context_warn(context, WARNING_REPEATED_ROWS,
                     "%s: %zu of the %zu rows repeat an earlier row, id and all, so there are "
                     "fewer samples than rows; remove the repeats",
                     input, repeats.count, dataset->unit_count);
    }
    return true;
}
