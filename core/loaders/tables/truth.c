#include "core/loaders/tables/truth.h"

#include <sys/param.h>

#include "core/base/cpu.h"
#include "core/base/hash.h"
#include "core/base/random.h"
#include "core/loaders/tables/vocabulary.h"

enum {
    TASK_ROWS = 1 << 16,
    BATCH_ROWS = 1 << 10
};

/* Labels or weights, as hashes. Without a field, every row has the hash of 1. */
struct hashed {
    const struct field *field;
    const struct row_places *places;
    uint64_t *name_hashes;
};

static bool hash_names(struct arena *arena, const struct binding *binding, bool ignores_case,
                       uint64_t *hashes)
{
    for (size_t i = 0; i < binding->field->name_count; i++) {
        struct number_text digits;
        struct table_class class =
            table_class_of(binding->field->names[i], binding->part->point, &digits);
        struct text name =
            ignores_case && !class.is_number ? class_name_fold_case(arena, class.name) : class.name;
        if (!name.data) {
            return false;
        }
        hashes[i] = class.is_number ? hash_number(class.number, 0) : hash_text(name, 1);
    }
    return true;
}

static bool hashed_start(struct arena *arena, const struct config *options,
                         struct truth_source source, const struct binding *binding,
                         struct hashed *hashed)
{
    *hashed = (struct hashed){0};
    if (!binding || !binding->field) {
        return true;
    }
    hashed->field = binding->field;
    hashed->places = pairing_places(source.pairing, source.bindings, binding->part);
    hashed->name_hashes = ARENA_NEW(arena, uint64_t, binding->field->name_count);
    return hashed->name_hashes &&
           hash_names(arena, binding, config_choice(options, &letter_case_option) == CASE_IGNORE,
                      hashed->name_hashes);
}

VECTORISED static void hash_rows(const struct hashed *hashed, size_t first, size_t count,
                                 uint64_t *restrict hashes)
{
    const struct field *field = hashed->field;
    if (!field) {
        uint64_t one = hash_number(1, 0);
        for (size_t i = 0; i < count; i++) {
            hashes[i] = one;
        }
    } else if (field->numbers) {
        for (size_t i = 0; i < count; i++) {
            hashes[i] = hash_number(field->numbers[places_row(hashed->places, first + i)], 0);
        }
    } else if (field->codes.narrow && !hashed->places->rows) {
        const uint8_t *codes = field->codes.narrow + first;
        for (size_t i = 0; i < count; i++) {
            hashes[i] = hashed->name_hashes[codes[i]];
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            hashes[i] =
                hashed->name_hashes[codes_at(field->codes, places_row(hashed->places, first + i))];
        }
    }
}

static const struct binding *weight_of(const struct bindings *bindings)
{
    for (size_t i = 0; i < bindings->role_count; i++) {
        if (bindings->roles[i].role->weighs_rows) {
            return &bindings->roles[i];
        }
    }
    return NULL;
}

struct summing {
    struct truth_source source;
    struct hashed labels, weights;
    _Atomic uint64_t sum;
};

/* Rows without ids go by their number in the truth. */
VECTORISED static void hash_ids(struct truth_source source, size_t first, size_t count,
                                uint64_t *restrict hashes)
{
    const struct field *ids = source.bindings->truth_ids;
    const struct row_places places = source.pairing->truth;
    if (ids && !places.rows) {
        for (size_t i = 0; i < count; i++) {
            hashes[i] = ids->id_hashes[first + i];
        }
        return;
    }
    for (size_t i = 0; i < count; i++) {
        size_t row = places_row(&places, first + i);
        hashes[i] = ids ? ids->id_hashes[row] : row;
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
    struct summing *summing = data;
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
    struct summing summing = {.source = source};
    if (!hashed_start(context->arena, options, source, &source.bindings->label, &summing.labels) ||
        !hashed_start(context->arena, options, source, weight_of(source.bindings),
                      &summing.weights)) {
        return FAIL_MEMORY(error);
    }
    bool summed =
        parallel_for_ranges(context, source.pairing->count, TASK_ROWS, sum_rows, &summing, error);
    *fingerprint = summing.sum;
    return summed;
}

static bool check_same(const struct hashed pair[2], size_t row_count, const char *what,
                       struct error *error)
{
    if (!pair[1].field || pair[1].field == pair[0].field) {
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
                struct column column = {.name = pair[1].field->name, .places = pair[1].places};
                return table_blame_cell(&column, first + i, error);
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
    struct hashed labels[2];
    struct hashed weights[2];
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        const struct bindings *bindings = sources[i].bindings;
        if (!hashed_start(context->arena, options, sources[i], &bindings->label, &labels[i]) ||
            !hashed_start(context->arena, options, sources[i], weight_of(bindings), &weights[i])) {
            return FAIL_MEMORY(error);
        }
    }
    return check_same(labels, clean.pairing->count, "label", error) &&
           check_same(weights, clean.pairing->count, "weight", error);
}
