#include "core/metrics/calibration/bins.h"

#include <sys/param.h>

#include "core/base/cpu.h"
#include "core/metrics/tabular/sorted.h"

enum binning_rule {
    UNIFORM,
    QUANTILE
};

enum {
    /* A bin has a weight and a weighted confidence for each outcome. */
    BIN_TOTALS = 4,
    /* Neighbouring rows add to different copies, so that none waits for the one before. */
    COPIES = 4
};

const struct option option_bins = {
    .name = "bins",
    .type = OPTION_INTEGER,
    .help = "The number of confidence bins.",
    .fallback = "15",
    .min = 1,
    .max = 10000,
};

const struct option option_binning = {
    .name = "binning",
    .type = OPTION_CHOICE,
    .help = "`uniform` bins have equal widths, and `quantile` bins have equal numbers of rows. A "
            "confidence on an edge goes into the lower bin.",
    .fallback = "\"uniform\"",
    .choices = STRINGS("uniform", "quantile"),
};

struct bin_request {
    const struct calibration_input *input;
    uint32_t count;
    uint32_t rule;
};

struct bin_pass {
    struct bin_request binning;
    const double *edges; /* the lower edge of each bin; NULL if they are evenly spaced */
};

/* Rounding can put confidence * bins one past the bin, never short of it, so the edge decides. */
VECTORISED static void find_uniform_bins(const double *restrict confidences, size_t count,
                                         uint32_t bin_count, uint32_t *restrict bins)
{
    double scale = bin_count;
    for (size_t i = 0; i < count; i++) {
        int32_t guess = (int32_t)(confidences[i] * scale);
        int32_t bin = guess - (guess / scale >= confidences[i]);
        bins[i] = (uint32_t)(MAX(0, bin));
    }
}

VECTORISED static void fill_bins(const void *user_data, const struct row_block *block,
                                 double *restrict totals)
{
    const struct bin_pass *pass = user_data;
    size_t count = block->count;
    double buffer[BLOCK_ROWS];
    uint32_t outcomes[BLOCK_ROWS], places[BLOCK_ROWS];
    const double *confidences = block_numbers(block, pass->binning.input->confidences, buffer);
    confidences_outcomes(pass->binning.input, block, outcomes);
    if (pass->edges) {
        sorted_find_bins(pass->edges, pass->binning.count, confidences, count, places);
    } else {
        find_uniform_bins(confidences, count, pass->binning.count, places);
    }
    for (uint32_t i = 0; i < count; i++) {
        places[i] = (places[i] * COPIES + i % COPIES) * BIN_TOTALS + outcomes[i] * 2;
    }
    const double *weights = block->weights;
    for (size_t i = 0; i < count; i++) {
        double weight = weights ? weights[i] : 1;
        double *pair = totals + places[i];
        double weighted = weight * confidences[i];
        pair[0] += weight;
        pair[1] += weighted;
    }
}

/* Edges at the quantiles. Bins past one for each row would only be empty. */
static uint32_t find_quantile_edges(const struct sorted_column *sorted, uint32_t bins,
                                    double *edges)
{
    uint32_t count = sorted->size < bins ? (uint32_t)sorted->size : bins;
    for (size_t edge = 1; edge < count; edge++) {
        edges[edge] = sorted_column_at(sorted, edge * (sorted->size - 1) / count);
    }
    return count;
}

/* The lower edges of those uniform bins that have a row. */
static uint32_t find_edges_in_use(const struct sorted_column *sorted, uint32_t bins, double *edges)
{
    uint32_t count = 0;
    for (size_t i = 0; i < sorted->count; i++) {
        uint32_t bin;
        find_uniform_bins(&sorted->values[i], 1, bins, &bin);
        double edge = bin / (double)bins;
        if (count == 0 || edge > edges[count - 1]) {
            edges[count++] = edge;
        }
    }
    return count;
}

/* Uniform bins need no list of edges, unless they outnumber the rows, as in a small slice. */
static bool choose_edges(const struct scope *scope, const struct weighted_rows *rows,
                         struct bin_pass *pass, struct error *error)
{
    struct bin_request *binning = &pass->binning;
    size_t row_count = rows->selection.count;
    if (row_count == 0 || (binning->rule == UNIFORM && binning->count <= row_count)) {
        return true;
    }
    struct sorted_column sorted;
    if (!sorted_column_get(scope, rows, binning->input->confidences, &sorted, error)) {
        return false;
    }
    double *edges = ARENA_NEW(scope->context->arena, double, MIN(binning->count, sorted.size));
    if (!edges) {
        return FAIL_MEMORY(error);
    }
    binning->count = binning->rule == QUANTILE ? find_quantile_edges(&sorted, binning->count, edges)
                                               : find_edges_in_use(&sorted, binning->count, edges);
    pass->edges = edges;
    return true;
}

static struct confidence_bin merge_copies(const double *totals)
{
    struct confidence_bin bin = {0};
    for (size_t copy = 0; copy < COPIES; copy++, totals += BIN_TOTALS) {
        bin.weight += totals[0] + totals[2];
        bin.confidence += totals[1] + totals[3];
        bin.came_true += totals[2];
    }
    return bin;
}

static bool build_bins(const struct scope *scope, const void *key, const void **shared,
                       struct error *error)
{
    struct bin_pass pass = {.binning = *(const struct bin_request *)key};
    struct weighted_rows rows = rows_weighted(scope);
    if (!choose_edges(scope, &rows, &pass, error)) {
        return false;
    }
    size_t count = pass.binning.count, width = count * COPIES * BIN_TOTALS;
    double *totals = ARENA_NEW(scope->context->arena, double, width);
    struct confidence_bin *filled = ARENA_NEW(scope->context->arena, struct confidence_bin, count);
    struct confidence_bins *bins = ARENA_NEW(scope->context->arena, struct confidence_bins, 1);
    if (!totals || !filled || !bins) {
        return FAIL_MEMORY(error);
    }
    if (!rows_total(&rows, fill_bins, &pass, totals, width, error)) {
        return false;
    }
    for (size_t index = 0; index < count; index++) {
        filled[bins->count] = merge_copies(totals + index * COPIES * BIN_TOTALS);
        bins->count += filled[bins->count].weight > 0;
    }
    bins->bins = filled;
    *shared = bins;
    return true;
}

bool bins_get(const struct scope *scope, const struct config *config,
              const struct calibration_input *input, const struct confidence_bins **bins,
              struct error *error)
{
    struct bin_request binning = {input, (uint32_t)config_number(config, &option_bins),
                                  (uint32_t)config_choice(config, &option_binning)};
    return SCOPE_CACHED(scope, CACHE_RESAMPLE, build_bins, binning, bins, error);
}
