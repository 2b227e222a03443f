#include "core/loaders/tables/queries.h"

#include <math.h>

#include "core/base/hash.h"
#include "core/base/random.h"
#include "core/data/fingerprint.h"
#include "core/data/table.h"

enum {
    FEWEST_VALUES_OF_A_COPY = 40,
    /* Fewer distinct fractions than this, such as rounded probabilities, may agree by chance. */
    FEWEST_FRACTIONS_OF_A_COPY = 10,
    /* Hard labels may survive a transform unchanged, but hardly with this many mistakes. */
    FEWEST_MISTAKES_OF_A_COPY = 30
};

bool table_is_weighted(const struct dataset *dataset)
{
    const struct table *table = dataset->content;
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].role->weighs_rows) {
            return true;
        }
    }
    return false;
}

struct text table_class_name(const struct dataset *dataset, struct text written)
{
    const struct table *table = dataset->content;
    uint32_t class = table_find_class(table, written);
    return class == CLASS_NONE ? written : table->classes[class].name;
}

uint64_t table_fingerprint_roles(const struct dataset *dataset, const char *const *roles)
{
    const struct table *table = dataset->content;
    uint64_t sum = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        if (column->role->type != COLUMN_GROUP ||
            !text_is_among(text_of(column->role->name), roles)) {
            continue;
        }
        for (size_t row = 0; row < table->row_count; row++) {
            struct text group = column->names[codes_at(column->codes, row)];
            sum += fingerprint_of_member(dataset, row, hash_text(group, 0));
        }
    }
    return sum;
}

static uint64_t hash_cell(const struct table *table, const struct column *column, size_t row,
                          uint64_t seed)
{
    if (column->numbers) {
        return hash_number(column->numbers[row], seed);
    }
    if (column->times) {
        return hash_integer((uint64_t)column->times[row], seed);
    }
    if (column->texts) {
        return hash_text(column->texts[row], seed);
    }
    if (column->set_starts) {
        uint64_t sum = seed;
        for (size_t i = column->set_starts[row]; i < column->set_starts[row + 1]; i++) {
            sum += hash_text(table->classes[column->members[i]].name, seed);
        }
        return sum;
    }
    uint32_t code = codes_at(column->codes, row);
    return hash_text(column->names ? column->names[code] : table->classes[code].name, seed);
}

/* Adds the hash of each row of the range to `hashes`, which starts at the range's first row.
 * Inlining takes the work on the seed out of the loop. */
__attribute__((flatten)) static void hash_range(const struct table *table, struct index_range range,
                                                uint64_t *hashes)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column column = table->columns[i];
        uint64_t seed = hash_text(column.suffix, hash_text(text_of(column.role->name), 0));
        uint64_t hash = 0;
        for (size_t row = range.first; row < range.end; row++) {
            bool is_same_group = column.names && row > range.first &&
                                 codes_at(column.codes, row) == codes_at(column.codes, row - 1);
            hash = is_same_group ? hash : hash_cell(table, &column, row, seed);
            hashes[row - range.first] += hash;
        }
    }
}

void table_hash_rows(const struct dataset *dataset, uint64_t *hashes)
{
    const struct table *table = dataset->content;
    hash_range(table, (struct index_range){.end = table->row_count}, hashes);
}

enum {
    HISTORY_ROWS_PER_TASK = 4096
};

struct history_hash_pass {
    const struct table *history;
    bool has_times;
    _Atomic uint64_t sum;
};

/* Rows without times are in the order of the file, which then counts too. */
static bool hash_history_rows(void *data, struct index_range range, size_t thread,
                              struct error *error)
{
    (void)thread;
    (void)error;
    struct history_hash_pass *pass = data;
    uint64_t hashes[HISTORY_ROWS_PER_TASK] = {0}, sum = 0;
    hash_range(pass->history, range, hashes);
    for (size_t row = range.first; row < range.end; row++) {
        sum +=
            random_next(&(struct random){hashes[row - range.first] + (pass->has_times ? 0 : row)});
    }
    atomic_fetch_add_explicit(&pass->sum, sum, memory_order_relaxed);
    return true;
}

bool table_fingerprint_history(const struct context *context, const struct table *history,
                               uint64_t *fingerprint, struct error *error)
{
    struct history_hash_pass pass = {.history = history};
    for (size_t i = 0; i < history->column_count; i++) {
        pass.has_times |= history->columns[i].times != NULL;
    }
    if (!parallel_for_ranges(context, history->row_count, HISTORY_ROWS_PER_TASK, hash_history_rows,
                             &pass, error)) {
        return false;
    }
    *fingerprint += pass.sum;
    return true;
}

static bool has_many_fractions(const double *numbers, size_t count)
{
    double seen[FEWEST_FRACTIONS_OF_A_COPY];
    size_t seen_count = 0;
    for (size_t row = 0; row < count && seen_count < FEWEST_FRACTIONS_OF_A_COPY; row++) {
        bool is_new = numbers[row] != floor(numbers[row]);
        for (size_t i = 0; is_new && i < seen_count; i++) {
            is_new = seen[i] != numbers[row];
        }
        if (is_new) {
            seen[seen_count++] = numbers[row];
        }
    }
    return seen_count == FEWEST_FRACTIONS_OF_A_COPY;
}

/* A copy may have been saved as float32, or printed with six decimals. */
static bool numbers_match(const double *a, const double *b, size_t count)
{
    for (size_t row = 0; row < count; row++) {
        double size = fabs(a[row]);
        double tolerance = 2e-7 * size + fmin(6e-7, 1e-2 * size);
        if (a[row] != b[row] && !(fabs(a[row] - b[row]) <= tolerance)) {
            return false;
        }
    }
    return true;
}

/* No model hits dozens of different amounts exactly, even whole ones. */
static bool has_many_values(const double *numbers, size_t count)
{
    double seen[FEWEST_VALUES_OF_A_COPY];
    size_t seen_count = 0;
    for (size_t row = 0; row < count && seen_count < FEWEST_VALUES_OF_A_COPY; row++) {
        size_t i = 0;
        while (i < seen_count && seen[i] != numbers[row]) {
            i++;
        }
        seen[i] = numbers[row];
        seen_count += i == seen_count;
    }
    return seen_count == FEWEST_VALUES_OF_A_COPY;
}

bool table_numbers_are_copied(const struct column *label, const struct column *output, size_t count)
{
    return label->numbers && output->numbers &&
           numbers_match(label->numbers, output->numbers, count) &&
           (has_many_fractions(label->numbers, count) || has_many_values(label->numbers, count));
}

static const struct column *same_column(const struct table *table, const struct column *wanted)
{
    const struct column *first = table_column(table, wanted->role);
    for (size_t i = 0, count = table_column_count(table, wanted->role); i < count; i++) {
        if (text_equal(first[i].suffix, wanted->suffix)) {
            return &first[i];
        }
    }
    return NULL;
}

/* Hashes go by names, so they compare cells of two tables. */
static bool cells_match(const struct table *table, const struct column *column,
                        const struct table *other_table, const struct column *other)
{
    if (column->numbers) {
        return numbers_match(other->numbers, column->numbers, table->row_count);
    }
    size_t row = 0;
    while (row < table->row_count &&
           hash_cell(table, column, row, 0) == hash_cell(other_table, other, row, 0)) {
        row++;
    }
    return row == table->row_count;
}

static bool has_many_mistakes(const struct table *table, const struct column *output)
{
    size_t mistakes = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *label = &table->columns[i];
        if (strcmp(label->role->name, "label") != 0 || label->role->type != output->role->type) {
            continue;
        }
        for (size_t row = 0; row < table->row_count && mistakes < FEWEST_MISTAKES_OF_A_COPY;
             row++) {
            mistakes += hash_cell(table, label, row, 0) != hash_cell(table, output, row, 0);
        }
    }
    return mistakes == FEWEST_MISTAKES_OF_A_COPY;
}

/* Such as a latency, in a log that has no predictions. */
static bool is_measurement(const struct column *column)
{
    return column->role->side == ROLE_TRUTH_FIRST && column->numbers && !column->role->weighs_rows;
}

bool table_copies_scores(const struct dataset *variant, const struct dataset *clean)
{
    const struct table *table = variant->content;
    bool has_predictions = false;
    for (size_t i = 0; i < table->column_count; i++) {
        has_predictions |= table->columns[i].role->side == ROLE_PREDICTIONS;
    }
    bool is_conclusive = false;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        if (has_predictions ? column->role->side != ROLE_PREDICTIONS : !is_measurement(column)) {
            continue;
        }
        const struct column *original = same_column(clean->content, column);
        if (!original || !cells_match(table, column, clean->content, original)) {
            return false;
        }
        is_conclusive =
            is_conclusive ||
            (column->numbers && has_many_fractions(column->numbers, table->row_count)) ||
            (strcmp(column->role->name, "prediction") == 0 && has_many_mistakes(table, column));
    }
    return is_conclusive;
}
