#include "core/loaders/tables/fingerprint.h"

#include <sys/param.h>

#include "core/base/cpu.h"
#include "core/base/hash.h"
#include "core/base/random.h"
#include "core/data/class_names.h"
#include "core/loaders/tables/classes.h"
#include "core/loaders/tables/lists.h"

enum {
    TASK_ROWS = 1 << 16,
    BATCH_ROWS = 1 << 10
};

/* Labels or weights, as hashes. Without a column, every row has the hash of 1. */
struct hashed_column {
    const struct input_column *column;
    const struct row_places *places;
    uint64_t *name_hashes;
};

static bool hash_class(struct arena *arena, const struct config *options, struct text text,
                       char point, uint64_t *hash)
{
    struct number_text digits;
    struct table_class class = table_class_of(text, point, &digits);
    struct text name =
        class_of_spelling(text, point, config_choice(options, &number_spelling_option), &digits)
            .name;
    if (class.is_number && text_equal(class.name, name)) {
        *hash = hash_number(class.number, 0);
        return true;
    }
    if (config_choice(options, &letter_case_option) == CASE_IGNORE) {
        name = class_name_fold_case(arena, name);
    }
    *hash = name.data ? hash_text(name, 1) : 0;
    return name.data;
}

/* A set's hash is a sum over its members, so their order and the list's style play no part. */
static bool hash_sets(struct arena *arena, const struct config *options,
                      const struct binding *binding, uint64_t *hashes, struct error *error)
{
    struct set_splitter splitter = {.members.arena = arena};
    uint64_t *members = NULL;
    for (size_t cell = 0, known = 0, capacity = 0; cell < binding->column->names.count; cell++) {
        splitter.count = 0;
        if (!sets_split(&splitter, binding->column->names.texts[cell], error)) {
            return FAIL_WITHIN(error, "%s", binding->input->places.input);
        }
        for (; known < splitter.members.count; known++) {
            if (!ARRAY_RESERVE(arena, members, capacity, known + 1) ||
                !hash_class(arena, options, splitter.members.texts[known], binding->input->point,
                            &members[known])) {
                return FAIL_MEMORY(error);
            }
        }
        for (size_t i = 0; members && i < splitter.count; i++) {
            hashes[cell] += members[splitter.codes[i]];
        }
    }
    return true;
}

static bool hashed_start(struct arena *arena, const struct config *options,
                         struct truth_source source, const struct binding *binding,
                         struct hashed_column *hashed, struct error *error)
{
    *hashed = (struct hashed_column){0};
    if (!binding || !binding->column) {
        return true;
    }
    hashed->column = binding->column;
    hashed->places = joined_places(source.rows, source.bindings, binding->input);
    hashed->name_hashes = ARENA_NEW(arena, uint64_t, binding->column->names.count);
    if (!hashed->name_hashes) {
        return FAIL_MEMORY(error);
    }
    if (binding->role && binding->role->type == COLUMN_CLASS_SET) {
        return hash_sets(arena, options, binding, hashed->name_hashes, error);
    }
    for (size_t i = 0; i < binding->column->names.count; i++) {
        if (!hash_class(arena, options, binding->column->names.texts[i], binding->input->point,
                        &hashed->name_hashes[i])) {
            return FAIL_MEMORY(error);
        }
    }
    return true;
}

VECTORISED static void hash_rows(const struct hashed_column *hashed, size_t first, size_t count,
                                 uint64_t *restrict hashes)
{
    const struct input_column *column = hashed->column;
    if (!column) {
        uint64_t one = hash_number(1, 0);
        for (size_t i = 0; i < count; i++) {
            hashes[i] = one;
        }
    } else if (column->request.type == VALUE_NUMBER) {
        for (size_t i = 0; i < count; i++) {
            hashes[i] = hash_number(column->numbers[places_row(hashed->places, first + i)], 0);
        }
    } else if (column->request.type == VALUE_TEXT) {
        for (size_t i = 0; i < count; i++) {
            hashes[i] = hash_text(column->texts[places_row(hashed->places, first + i)], 1);
        }
    } else if (input_column_codes(column).narrow && !hashed->places->rows) {
        const uint8_t *codes = input_column_codes(column).narrow + first;
        for (size_t i = 0; i < count; i++) {
            hashes[i] = hashed->name_hashes[codes[i]];
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            hashes[i] = hashed->name_hashes[codes_at(input_column_codes(column),
                                                     places_row(hashed->places, first + i))];
        }
    }
}

struct fingerprint_sum {
    struct truth_source source;
    struct hashed_column labels, weights;
    _Atomic uint64_t sum;
};

/* Rows without ids go by their number in the truth. */
VECTORISED static void hash_ids(struct truth_source source, size_t first, size_t count,
                                uint64_t *restrict hashes)
{
    const struct input_column *ids = source.bindings->truth_ids.keys;
    const struct row_places places = source.rows->truth;
    if (ids && !places.rows) {
        for (size_t i = 0; i < count; i++) {
            hashes[i] = ids->hashes[first + i];
        }
        return;
    }
    for (size_t i = 0; i < count; i++) {
        size_t row = places_row(&places, first + i);
        hashes[i] = ids ? ids->hashes[row] : row;
    }
}

/* Each row adds a mix of its three hashes. */
VECTORISED static uint64_t mix_rows(const uint64_t *ids, const uint64_t *labels,
                                    const uint64_t *weights, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += random_next(&(struct random){(ids[i] ^ labels[i]) + 3 * weights[i]});
    }
    return sum;
}

static bool sum_rows(void *data, struct index_range range, size_t thread, struct error *error)
{
    (void)thread;
    (void)error;
    struct fingerprint_sum *summing = data;
    for (size_t first = range.first; first < range.end; first += BATCH_ROWS) {
        size_t count = MIN(range.end - first, BATCH_ROWS);
        uint64_t ids[BATCH_ROWS];
        uint64_t labels[BATCH_ROWS];
        uint64_t weights[BATCH_ROWS];
        hash_ids(summing->source, first, count, ids);
        hash_rows(&summing->labels, first, count, labels);
        hash_rows(&summing->weights, first, count, weights);
        summing->sum += mix_rows(ids, labels, weights, count);
    }
    return true;
}

bool truth_fingerprint(const struct context *context, const struct config *options,
                       struct truth_source source, uint64_t *fingerprint, struct error *error)
{
    struct fingerprint_sum summing = {.source = source};
    if (!hashed_start(context->arena, options, source, &source.bindings->label, &summing.labels,
                      error) ||
        !hashed_start(context->arena, options, source, bindings_weight(source.bindings),
                      &summing.weights, error)) {
        return false;
    }
    bool summed =
        parallel_for_ranges(context, source.rows->count, TASK_ROWS, sum_rows, &summing, error);
    *fingerprint = summing.sum;
    return summed;
}

static bool check_same(const struct hashed_column pair[2], size_t row_count, const char *what,
                       struct error *error)
{
    if (!pair[1].column || pair[1].column == pair[0].column) {
        return true;
    }
    for (size_t first = 0; first < row_count; first += BATCH_ROWS) {
        size_t count = MIN(row_count - first, BATCH_ROWS);
        uint64_t clean[BATCH_ROWS];
        uint64_t own[BATCH_ROWS];
        hash_rows(&pair[0], first, count, clean);
        hash_rows(&pair[1], first, count, own);
        for (size_t i = 0; i < count; i++) {
            if (clean[i] != own[i]) {
                error_set(error, ERROR_INPUT,
                          "the %s is not that of the clean input, so the two cannot be compared",
                          what);
                struct column blamed = {.name = pair[1].column->name, .places = pair[1].places};
                return table_blame_cell(&blamed, first + i, error);
            }
        }
    }
    return true;
}

bool truth_check_variant(const struct context *context, const struct config *options,
                         struct truth_source clean, struct truth_source variant,
                         struct error *error)
{
    struct truth_source sources[] = {clean, variant};
    struct hashed_column labels[2];
    struct hashed_column weights[2];
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        const struct bindings *bindings = sources[i].bindings;
        if (!hashed_start(context->arena, options, sources[i], &bindings->label, &labels[i],
                          error) ||
            !hashed_start(context->arena, options, sources[i], bindings_weight(bindings),
                          &weights[i], error)) {
            return false;
        }
    }
    return check_same(labels, clean.rows->count, "label", error) &&
           check_same(weights, clean.rows->count, "weight", error);
}
