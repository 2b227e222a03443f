/* The coverage and size of prediction intervals and prediction sets. */
#include <sys/param.h>

#include "core/base/cpu.h"
#include "core/metrics/chart.h"
#include "core/metrics/tabular/code_map.h"
#include "core/metrics/tabular/describe.h"
#include "core/metrics/tabular/roles.h"
#include "core/metrics/tabular/row_function.h"
#include "core/metrics/tabular/trend.h"

static const struct role role_lower = {
    .name = "lower", .type = COLUMN_BOUND, .side = ROLE_PREDICTIONS};
static const struct role role_upper = {
    .name = "upper", .type = COLUMN_BOUND, .side = ROLE_PREDICTIONS};
static const struct role role_set = {
    .name = "prediction_set", .type = COLUMN_CLASS_SET, .side = ROLE_PREDICTIONS};

enum conformal_metric {
    COVERAGE,
    WIDTH,
    SET_SIZE
};

static bool plan_conformal(const struct metric *metric, const struct config *config,
                           struct column_plan *plan, struct error *error)
{
    (void)config;
    if (!plan_weighted_rows(plan, error)) {
        return false;
    }
    if (metric->which != COVERAGE) {
        return plan_require_all(
            plan, metric->which == WIDTH ? ROLES(&role_lower, &role_upper) : ROLES(&role_set),
            error);
    }
    bool has_bounds = plan->offers(plan, &role_lower) && plan->offers(plan, &role_upper);
    if (!has_bounds && plan->offers(plan, &role_set)) {
        return plan_require_all(plan, ROLES(&role_label, &role_set), error);
    }
    return plan->require(plan, &role_actual, error) &&
           (plan_require_all(plan, ROLES(&role_lower, &role_upper), error) ||
            FAIL_WITHIN(error, "lower and upper, or a prediction_set, are needed"));
}

static bool has_intervals(const struct table *table)
{
    return table_column(table, &role_lower) != NULL;
}

static const double *cells_of(const struct row_function *function, const struct role *role,
                              const struct row_block *block, double *buffer)
{
    return block_numbers(block, table_column(function->table, role)->numbers, buffer);
}

/* Above 0 if the label is not covered, even by crossed bounds. */
VECTORISED static void fill_distance_outside(const struct row_function *function,
                                             const struct row_block *block, double *restrict values)
{
    double buffers[3][BLOCK_ROWS];
    const double *lower = cells_of(function, &role_lower, block, buffers[0]);
    const double *upper = cells_of(function, &role_upper, block, buffers[1]);
    const double *actual = cells_of(function, &role_actual, block, buffers[2]);
    for (size_t i = 0, count = block->count; i < count; i++) {
        double below = lower[i] - actual[i], above = actual[i] - upper[i];
        double distance = MAX(below, above);
        values[i] = MAX(distance, 0);
    }
}

VECTORISED static void fill_signed_width(const struct row_function *function,
                                         const struct row_block *block, double *restrict values)
{
    double buffers[2][BLOCK_ROWS];
    const double *lower = cells_of(function, &role_lower, block, buffers[0]);
    const double *upper = cells_of(function, &role_upper, block, buffers[1]);
    for (size_t i = 0, count = block->count; i < count; i++) {
        values[i] = upper[i] - lower[i];
    }
}

static void fill_width(const struct row_function *function, const struct row_block *block,
                       double *values)
{
    fill_signed_width(function, block, values);
    for (size_t i = 0; i < block->count; i++) {
        values[i] = fabs(values[i]);
    }
}

static void fill_crossed(const struct row_function *function, const struct row_block *block,
                         double *values)
{
    fill_signed_width(function, block, values);
    for (size_t i = 0; i < block->count; i++) {
        values[i] = values[i] < 0;
    }
}

static void fill_left_out(const struct row_function *function, const struct row_block *block,
                          double *values)
{
    const struct column *sets = table_column(function->table, &role_set);
    uint32_t labels[BLOCK_ROWS];
    block_codes(block, table_column(function->table, &role_label)->codes, labels);
    for (size_t i = 0; i < block->count; i++) {
        size_t row = block_row(block, i);
        bool found = false;
        for (uint32_t at = sets->set_starts[row]; at < sets->set_starts[row + 1]; at++) {
            found |= sets->members[at] == labels[i];
        }
        values[i] = !found;
    }
}

static void fill_set_size(const struct row_function *function, const struct row_block *block,
                          double *values)
{
    const uint32_t *starts = table_column(function->table, &role_set)->set_starts;
    for (size_t i = 0; i < block->count; i++) {
        values[i] = starts[block_row(block, i) + 1] - starts[block_row(block, i)];
    }
}

static void fill_miss(const struct row_function *function, const struct row_block *block,
                      double *values)
{
    (has_intervals(function->table) ? fill_distance_outside : fill_left_out)(function, block,
                                                                             values);
}

static void fill_covered(const struct row_function *function, const struct row_block *block,
                         double *values)
{
    fill_miss(function, block, values);
    for (size_t i = 0; i < block->count; i++) {
        values[i] = values[i] == 0;
    }
}

#define ROW_FUNCTION(scope, filler)                                                                \
    ((struct row_function){.fill = (filler), .table = scope_table(scope)})

static bool warn_of_crossed_bounds(const struct scope *scope, struct error *error)
{
    if (!scope_is_whole(scope)) {
        return true;
    }
    struct weighted_rows rows = rows_weighted(scope);
    struct weighted_sum crossed;
    if (!row_function_sum(scope, &rows, ROW_FUNCTION(scope, fill_crossed), &crossed, error)) {
        return false;
    }
    if (crossed.total > 0) {
        context_warn(scope->context, WARNING_CROSSED_BOUNDS,
                     "lower is above upper in %.15g of %.15g rows, which cover nothing",
                     crossed.total, crossed.weight);
    }
    return true;
}

struct class_coverage_pass {
    const struct table *table;
    struct code_map code_map;
};

/* Each class has its covered weight, then its whole weight. */
static void add_class_coverage(const void *user_data, const struct row_block *block, double *totals)
{
    const struct class_coverage_pass *by_class = user_data;
    double covered[BLOCK_ROWS];
    uint32_t entries[BLOCK_ROWS];
    fill_covered(&(struct row_function){.table = by_class->table}, block, covered);
    code_map_entries(by_class->code_map, block, table_column(by_class->table, &role_label)->codes,
                     entries);
    for (size_t i = 0; i < block->count; i++) {
        totals[2 * (size_t)entries[i]] += covered[i] * block_weight(block, i);
        totals[2 * (size_t)entries[i] + 1] += block_weight(block, i);
    }
}

static bool cover_classes(const struct scope *scope, struct metric_output *output,
                          struct error *error)
{
    const struct table *table = scope_table(scope);
    struct class_coverage_pass by_class = {.table = table};
    if (!code_map_get(scope, &table_column(table, &role_label)->codes, NULL, table->class_count,
                      &by_class.code_map, error)) {
        return false;
    }
    size_t count = by_class.code_map.count;
    double *totals = ARENA_NEW(scope->context->arena, double, 2 * count);
    struct class_score *classes = ARENA_NEW(scope->context->arena, struct class_score, count);
    if (!totals || !classes) {
        return FAIL_MEMORY(error);
    }
    struct weighted_rows rows = rows_weighted(scope);
    if (!rows_total(&rows, add_class_coverage, &by_class, totals, 2 * count, error)) {
        return false;
    }
    output->classes = classes;
    for (size_t entry = 0; entry < count; entry++, totals += 2) {
        if (totals[1] > 0) {
            classes[output->class_count++] =
                (struct class_score){table->classes[code_map_code(by_class.code_map, entry)].name,
                                     score_share(scope, totals[0], totals[1], reason_no_rows)};
        }
    }
    return true;
}

/* Whether every row's interval or set holds every label of the table. */
static bool covers_anything(const struct table *table, const struct metric_output *output)
{
    if (has_intervals(table)) {
        const struct column *labels = table_column(table, &role_actual);
        return labels->least < labels->greatest &&
               table_column(table, &role_lower)->greatest <= labels->least &&
               table_column(table, &role_upper)->least >= labels->greatest;
    }
    const struct column *sets = table_column(table, &role_set);
    return output->class_count > 1 &&
           sets->set_starts[table->row_count] / table->row_count >= table->class_count;
}

static bool compute_coverage(const struct metric *metric, const struct scope *scope,
                             const struct config *config, struct metric_output *output,
                             struct error *error)
{
    (void)metric;
    (void)config;
    bool intervals = has_intervals(scope_table(scope));
    output->basis = intervals ? "closed intervals" : "sets";
    if (!row_function_share(scope, ROW_FUNCTION(scope, fill_covered), &output->score, error) ||
        !ADD_TO_PROTOCOL(output, "form", json_string(output->basis), error)) {
        return false;
    }
    if (intervals ? !warn_of_crossed_bounds(scope, error)
                  : scope->wants_classes && !cover_classes(scope, output, error)) {
        return false;
    }
    if (scope_is_whole(scope) && scope->selection.count >= SUSPECT_LEAST_ROWS &&
        covers_anything(scope_table(scope), output)) {
        context_warn(scope->context, WARNING_COVERS_EVERY_LABEL,
                     "every row's %s holds every label in the table, so its coverage says nothing "
                     "of the model",
                     intervals ? "interval" : "set");
    }
    return true;
}

static bool compute_size(const struct metric *metric, const struct scope *scope,
                         const struct config *config, struct metric_output *output,
                         struct error *error)
{
    (void)config;
    if (metric->which == SET_SIZE) {
        return row_function_mean(scope, ROW_FUNCTION(scope, fill_set_size), reason_overflow,
                                 &output->score, error);
    }
    return row_function_mean(scope, ROW_FUNCTION(scope, fill_width), "an interval is unbounded",
                             &output->score, error) &&
           warn_of_crossed_bounds(scope, error);
}

static const char *size_beside_coverage(const struct dataset *dataset)
{
    return has_intervals(dataset->content) ? "conformal.interval_width" : "conformal.set_size";
}

static bool find_misses(const struct scope *scope, const struct config *config, double *losses,
                        struct error *error)
{
    (void)config;
    if (!row_function_losses(scope, ROW_FUNCTION(scope, fill_miss), losses, error)) {
        return false;
    }
    const struct column *labels = table_column(scope_table(scope), &role_label);
    uint32_t only = labels ? explained_class_code(scope) : CLASS_NONE;
    for (size_t row = 0; only != CLASS_NONE && row < scope->dataset->unit_count; row++) {
        losses[row] = codes_at(labels->codes, row) == only ? losses[row] : 0;
    }
    return true;
}

static bool find_widths(const struct scope *scope, const struct config *config, double *losses,
                        struct error *error)
{
    (void)config;
    return row_function_losses(scope, ROW_FUNCTION(scope, fill_width), losses, error);
}

static bool find_set_sizes(const struct scope *scope, const struct config *config, double *losses,
                           struct error *error)
{
    (void)config;
    return row_function_losses(scope, ROW_FUNCTION(scope, fill_set_size), losses, error);
}

static bool describe(const struct scope *scope, const struct config *config, size_t unit,
                     json_t **facts, struct error *error)
{
    (void)config;
    return describe_row(scope,
                        ROLES(&role_label, &role_actual, &role_lower, &role_upper, &role_set), unit,
                        facts, error);
}

/* Coverage can be right on average and still be poor for the narrowest intervals or sets. */
static bool build_coverage_by_size(const struct scope *scope, const struct config *config,
                                   json_t **chart, struct error *error)
{
    (void)config;
    bool intervals = has_intervals(scope_table(scope));
    struct weighted_rows rows = rows_weighted(scope);
    struct trend trend;
    /* Bounds are saved with few digits, so intervals of one width differ in the last of them. */
    double resolution = intervals ? 0.01 : TREND_FINEST;
    if (!trend_find(&rows, ROW_FUNCTION(scope, intervals ? fill_width : fill_set_size),
                    ROW_FUNCTION(scope, fill_covered), resolution, &trend, error)) {
        return false;
    }
    if (trend.count == 0) {
        return true;
    }
    json_t *lines =
        chart_lines("Coverage by size", intervals ? "mean interval width" : "mean set size",
                    "coverage", FRAME_FREE);
    return chart_finish(lines, trend_plot(lines, &trend), chart, error);
}

static const struct detail coverage_by_size = {.name = "coverage_by_size",
                                               .build = build_coverage_by_size};

static const struct family family = {
    .name = "conformal",
    .display_name = "Conformal prediction",
    .data = DATA_TABLE,
    .reference = "MAPIE, mapie.metrics",
    .schema = "table_v1",
    .task_type = "conformal_prediction",
    .required_columns = STRINGS("label", "lower and upper, or prediction_set"),
    .roles = ROLES(&role_label, &role_actual, &role_lower, &role_upper, &role_set, &role_weight),
};

#define INTERVALS "{\"table\": {\"text\": \"label,lower,upper\\n2,1,3\\n5,1,5\\n9,2,8\\n\"}}"

static const struct metric metrics[] = {
    {
        .name = "coverage",
        .display_name = "Coverage",
        .keywords = STRINGS("PICP", "prediction interval", "uncertainty"),
        .description = "The share of rows whose interval or set holds the label.",
        .methodology =
            "A row is covered if `lower` <= `label` <= `upper`, or if its label is in "
            "`prediction_set`. This is MAPIE's regression_coverage_score or "
            "classification_coverage_score. A row whose `lower` is above its `upper` is not "
            "covered. Sets also give the coverage of each class. Wide intervals and large sets "
            "cover easily, so the run also shows their mean size: limit that too.",
        .max = 1,
        .has_classes = true,
        .example = {.dataset = INTERVALS,
                    .value = 2.0 / 3,
                    .explanation = "2 is within [1, 3] and 5 within [1, 5]; 9 is outside [2, 8]."},
        .plan = plan_conformal,
        .compute = compute_coverage,
        .which = COVERAGE,
        .companion = size_beside_coverage,
        .details = DETAILS(&coverage_by_size),
        .explainer =
            &(const struct explainer){"distance outside the interval, or 1 outside the set",
                                      find_misses, describe},
    },
    {
        .name = "interval_width",
        .display_name = "Interval width",
        .keywords = STRINGS("MPIW", "sharpness"),
        .description = "The mean width of the prediction intervals, in the label's unit.",
        .methodology =
            "The mean of |upper - lower|, as MAPIE's regression_mean_width_score. It is null if "
            "any bound is infinite. Narrow intervals may miss the label, so limit coverage too.",
        .direction = LOWER_IS_BETTER,
        .max = INFINITY,
        .required_columns = STRINGS("lower", "upper"),
        .example = {.dataset = INTERVALS, .value = 4, .explanation = "(2 + 4 + 6) / 3."},
        .plan = plan_conformal,
        .compute = compute_size,
        .which = WIDTH,
        .explainer = &(const struct explainer){"interval width", find_widths, describe},
    },
    {
        .name = "set_size",
        .display_name = "Set size",
        .keywords = STRINGS("efficiency"),
        .description = "The mean number of classes in the prediction sets.",
        .methodology =
            "As MAPIE's classification_mean_width_score. A class that is listed twice counts once, "
            "and an empty set counts as 0. Small sets may miss the label, so limit coverage too.",
        .direction = LOWER_IS_BETTER,
        .max = INFINITY,
        .required_columns = STRINGS("prediction_set"),
        .example =
            {.dataset =
                 "{\"table\": {\"text\": \"label,prediction_set\\ncat,cat|dog\\ndog,dog\\n\"}}",
             .value = 1.5,
             .explanation = "(2 + 1) / 2."},
        .plan = plan_conformal,
        .compute = compute_size,
        .which = SET_SIZE,
        .explainer = &(const struct explainer){"set size", find_set_sizes, describe},
    },
};

const struct metric_set conformal_metrics = {&family, "conformal", metrics, COUNT_OF(metrics),
                                             METRIC_POINTWISE};
