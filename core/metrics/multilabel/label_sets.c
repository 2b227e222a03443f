#include "core/metrics/multilabel/label_sets.h"

#include "core/metrics/tabular/code_map.h"

const struct role role_true_labels = {
    .name = "label", .type = COLUMN_CLASS_SET, .side = ROLE_TRUTH};
const struct role role_predicted_labels = {
    .name = "prediction", .type = COLUMN_CLASS_SET, .side = ROLE_PREDICTIONS};

enum {
    MATCH_ROWS_PER_TASK = 32 * BLOCK_ROWS
};

/* The last row, counted from 1, in which a thread saw a label in each column. */
struct label_sighting {
    uint32_t in_truth, in_predictions;
};

struct set_match_pass {
    const struct column *truth, *predictions;
    bool *is_found, *is_correct;
    struct label_sighting *sightings; /* by thread, then by code */
    size_t stride;
};

static bool match_rows(void *data, struct index_range range, size_t thread, struct error *error)
{
    (void)error;
    const struct set_match_pass *pass = data;
    const struct column *truth = pass->truth, *predictions = pass->predictions;
    struct label_sighting *sightings = pass->sightings + thread * pass->stride;
    for (size_t row = range.first; row < range.end; row++) {
        uint32_t stamp = (uint32_t)row + 1;
        uint32_t first = truth->set_starts[row], end = truth->set_starts[row + 1];
        for (uint32_t at = first; at < end; at++) {
            sightings[truth->members[at]].in_truth = stamp;
        }
        for (uint32_t at = predictions->set_starts[row], last = predictions->set_starts[row + 1];
             at < last; at++) {
            struct label_sighting *sighting = &sightings[predictions->members[at]];
            sighting->in_predictions = stamp;
            pass->is_correct[at] = sighting->in_truth == stamp;
        }
        for (uint32_t at = first; at < end; at++) {
            pass->is_found[at] = sightings[truth->members[at]].in_predictions == stamp;
        }
    }
    return true;
}

static void count_labels(const struct set_match_pass *pass, size_t class_count, size_t threads,
                         struct set_matches *matches)
{
    for (size_t code = 0; code < class_count; code++) {
        uint32_t in_truth = 0, in_predictions = 0;
        for (size_t thread = 0; thread < threads; thread++) {
            in_truth |= pass->sightings[thread * pass->stride + code].in_truth;
            in_predictions |= pass->sightings[thread * pass->stride + code].in_predictions;
        }
        matches->true_label_count += in_truth != 0;
        matches->unknown_label_count += in_predictions && !in_truth;
    }
}

static bool build_matches(const struct scope *scope, const void *key, const void **shared,
                          struct error *error)
{
    (void)key;
    const struct table *table = scope_table(scope);
    struct arena *arena = scope->context->arena;
    size_t threads = context_thread_count(scope->context);
    struct set_match_pass pass = {
        .truth = table_column(table, &role_true_labels),
        .predictions = table_column(table, &role_predicted_labels),
        .stride = table->class_count + 16, /* keeps the threads on different cache lines */
    };
    pass.is_found = ARENA_NEW(arena, bool, pass.truth->set_starts[table->row_count]);
    pass.is_correct = ARENA_NEW(arena, bool, pass.predictions->set_starts[table->row_count]);
    pass.sightings = ARENA_NEW(arena, struct label_sighting, threads * pass.stride);
    struct set_matches *matches = ARENA_NEW(arena, struct set_matches, 1);
    if (!pass.is_found || !pass.is_correct || !pass.sightings || !matches) {
        return FAIL_MEMORY(error);
    }
    if (!parallel_for_ranges(scope->context, table->row_count, MATCH_ROWS_PER_TASK, match_rows,
                             &pass, error)) {
        return false;
    }
    *matches =
        (struct set_matches){pass.truth, pass.predictions, pass.is_found, pass.is_correct, 0, 0};
    count_labels(&pass, table->class_count, threads, matches);
    *shared = matches;
    return true;
}

bool label_sets_match(const struct scope *scope, const struct set_matches **matches,
                      struct error *error)
{
    return scope_cached(scope, CACHE_DATASET, build_matches, "", 0, (const void **)matches, error);
}

static uint32_t count_unmatched(const struct column *sets, const bool *is_matched, size_t row,
                                uint32_t only)
{
    uint32_t count = 0;
    for (uint32_t at = sets->set_starts[row]; at < sets->set_starts[row + 1]; at++) {
        count += !is_matched[at] & (only == CLASS_NONE || sets->members[at] == only);
    }
    return count;
}

static void fill_mistakes(const struct row_function *function, const struct row_block *block,
                          double *values)
{
    const struct set_matches *matches = function->inputs;
    uint32_t only = (uint32_t)function->parameter;
    for (size_t i = 0; i < block->count; i++) {
        size_t row = block_row(block, i);
        values[i] = count_unmatched(matches->truth, matches->is_found, row, only) +
                    count_unmatched(matches->predictions, matches->is_correct, row, only);
    }
}

struct row_function label_sets_mistakes(const struct set_matches *matches, uint32_t only)
{
    return (struct row_function){.fill = fill_mistakes, .inputs = matches, .parameter = only};
}

/* Each label has these totals. The rows' weight follows those of the last label. */
enum {
    LABEL_MISSES,
    LABEL_HITS,
    LABEL_FALSE_ALARMS,
    LABEL_TOTALS
};

struct label_count_pass {
    const struct set_matches *matches;
    struct code_map labels;
};

static double *totals_of(const struct label_count_pass *pass, double *totals, uint32_t code)
{
    return totals +
           LABEL_TOTALS * (size_t)(pass->labels.codes ? code_map_entry(pass->labels, code) : code);
}

static void count_block(const void *user_data, const struct row_block *block, double *totals)
{
    const struct label_count_pass *pass = user_data;
    const struct set_matches *matches = pass->matches;
    const struct column *truth = matches->truth, *predictions = matches->predictions;
    for (size_t i = 0; i < block->count; i++) {
        size_t row = block_row(block, i);
        double weight = block_weight(block, i);
        for (uint32_t at = truth->set_starts[row]; at < truth->set_starts[row + 1]; at++) {
            totals_of(pass, totals,
                      truth->members[at])[matches->is_found[at] ? LABEL_HITS : LABEL_MISSES] +=
                weight;
        }
        for (uint32_t at = predictions->set_starts[row]; at < predictions->set_starts[row + 1];
             at++) {
            totals_of(pass, totals, predictions->members[at])[LABEL_FALSE_ALARMS] +=
                weight * !matches->is_correct[at];
        }
    }
    totals[LABEL_TOTALS * pass->labels.count] += block_total_weight(block);
}

static bool build_counts(const struct scope *scope, const void *key, const void **shared,
                         struct error *error)
{
    (void)key;
    struct label_count_pass pass;
    if (!label_sets_match(scope, &pass.matches, error) ||
        !code_map_of_sets(scope, pass.matches->truth, pass.matches->predictions, &pass.labels,
                          error)) {
        return false;
    }
    struct arena *arena = scope->context->arena;
    size_t width = LABEL_TOTALS * pass.labels.count + 1;
    double *totals = ARENA_NEW(arena, double, width);
    struct class_counts *classes = ARENA_NEW(arena, struct class_counts, pass.labels.count);
    struct confusion_counts *confusion = ARENA_NEW(arena, struct confusion_counts, 1);
    if (!totals || !classes || !confusion) {
        return FAIL_MEMORY(error);
    }
    struct weighted_rows rows = rows_weighted(scope);
    if (!rows_total(&rows, count_block, &pass, totals, width, error)) {
        return false;
    }
    *confusion = (struct confusion_counts){.classes = classes, .total = totals[width - 1]};
    for (size_t entry = 0; entry < pass.labels.count; entry++, totals += LABEL_TOTALS) {
        if (totals[LABEL_HITS] + totals[LABEL_MISSES] + totals[LABEL_FALSE_ALARMS] > 0) {
            classes[confusion->class_count++] = (struct class_counts){
                .code = code_map_code(pass.labels, entry),
                .hits = totals[LABEL_HITS],
                .misses = totals[LABEL_MISSES],
                .false_alarms = totals[LABEL_FALSE_ALARMS],
            };
        }
    }
    *shared = confusion;
    return true;
}

bool label_sets_count(const struct scope *scope, const struct confusion_counts **confusion,
                      struct error *error)
{
    return scope_cached(scope, CACHE_RESAMPLE, build_counts, "", 0, (const void **)confusion,
                        error);
}
