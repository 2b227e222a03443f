/* Remaining useful life, scored as for NASA's C-MAPSS engines (Saxena et al., 2008). */
#include <sys/param.h>

#include "core/metrics/chart.h"
#include "core/metrics/regression/errors.h"
#include "core/metrics/tabular/code_map.h"
#include "core/metrics/tabular/describe.h"
#include "core/metrics/tabular/roles.h"
#include "core/metrics/tabular/trend.h"

#define EARLY_SCALE 13.0
#define LATE_SCALE 10.0

static const struct role role_unit = {
    .name = "unit", .type = COLUMN_GROUP, .side = ROLE_TRUTH_FIRST};
static const struct role role_cycle = {
    .name = "cycle", .type = COLUMN_NUMBER, .side = ROLE_TRUTH_FIRST};

enum scored_rows {
    LAST_ROWS,
    ALL_ROWS
};

static const struct option option_rows = {
    .name = "rows",
    .type = OPTION_CHOICE,
    .help = "`last` scores each unit's highest cycle, and needs `unit` and `cycle` columns. `all` "
            "scores every row.",
    .fallback = "\"last\"",
    .choices = STRINGS("last", "all"),
};

static const struct option option_label_cap = {
    .name = "label_cap",
    .type = OPTION_NUMBER,
    .help = "Labels above this are lowered to it, as papers on C-MAPSS often do at 125 or 130.",
    .min = 0,
    .max = INFINITY,
};

static bool plan_rul(const struct metric *metric, const struct config *config,
                     struct column_plan *plan, struct error *error)
{
    (void)metric;
    plan->allows_no_rows = false;
    bool by_cycle =
        config_choice(config, &option_rows) == LAST_ROWS && plan->offers(plan, &role_unit);
    return plan_require_all(plan, ROLES(&role_actual, &role_forecast), error) &&
           plan_require_offered(plan, by_cycle ? ROLES(&role_unit, &role_cycle) : ROLES(&role_unit),
                                error);
}

/* The machines that the selected rows describe. */
struct machine_rows {
    size_t unit_count;
    struct selection last_rows; /* if there is a cycle column */
};

struct last_cycles {
    const struct column *unit, *cycle;
    struct code_map code_map;
    double *cycles;
};

static double *last_cycle_of(const struct last_cycles *last, size_t row)
{
    return &last->cycles[code_map_entry(last->code_map, codes_at(last->unit->codes, row))];
}

static bool is_last(const void *user_data, size_t row)
{
    const struct last_cycles *last = user_data;
    return last->cycle->numbers[row] == *last_cycle_of(last, row);
}

static bool build_machines(const struct scope *scope, const void *key, const void **shared,
                           struct error *error)
{
    (void)key;
    const struct table *table = scope_table(scope);
    struct last_cycles last = {.unit = table_column(table, &role_unit),
                               .cycle = table_column(table, &role_cycle)};
    if (!code_map_get(scope, &last.unit->codes, NULL, last.unit->name_count, &last.code_map,
                      error)) {
        return false;
    }
    struct machine_rows *machines = ARENA_NEW(scope->context->arena, struct machine_rows, 1);
    last.cycles = ARENA_NEW(scope->context->arena, double, last.code_map.count);
    if (!machines || !last.cycles) {
        return FAIL_MEMORY(error);
    }
    for (size_t entry = 0; entry < last.code_map.count; entry++) {
        last.cycles[entry] = -INFINITY;
    }
    for (size_t position = 0; position < scope->selection.count; position++) {
        size_t row = selection_unit(scope->selection, position);
        double cycle = last.cycle ? last.cycle->numbers[row] : 0,
               *highest = last_cycle_of(&last, row);
        machines->unit_count += *highest == -INFINITY;
        *highest = MAX(cycle, *highest);
    }
    *shared = machines;
    struct weighted_rows rows = rows_selected(scope);
    return !last.cycle || rows_where(&rows, is_last, &last, &machines->last_rows, error);
}

/* Whether the labels often fall by one from row to row, as they do over one machine's life. */
static bool counts_down(const struct table *table)
{
    const double *labels = table_column(table, &role_actual)->numbers;
    size_t steps = 0;
    for (size_t row = 1; row < table->row_count; row++) {
        steps += labels[row - 1] - labels[row] == 1;
    }
    return table->row_count >= SUSPECT_LEAST_ROWS && 4 * steps > table->row_count;
}

/* Checks that "rows": "last" can be honoured. `machines` is NULL without a unit column. */
static bool check_last_rows(const struct scope *scope, const struct config *config,
                            const struct machine_rows *machines, struct error *error)
{
    const struct table *table = scope_table(scope);
    if (machines && table_column(table, &role_cycle)) {
        if (machines->last_rows.count > machines->unit_count) {
            context_warn(
                scope->context, WARNING_REPEATED_CYCLE,
                "%zu rows share the highest cycle of %zu units, and all of them are scored",
                machines->last_rows.count, machines->unit_count);
        }
        if (scope->dataset->unit_count < scope->dataset->units_before_sampling) {
            context_warn(scope->context, WARNING_SAMPLED_CYCLES,
                         "the sample may have dropped a unit's highest cycle");
        }
        return true;
    }
    const char *missing = machines ? "cycle" : "unit";
    bool repeats = machines && machines->unit_count < table->row_count;
    if (config_get(config, &option_rows)->given && (repeats || !machines)) {
        return FAIL(
            error, "\"rows\": \"last\" needs a column with the role \"%s\": name it in \"columns\"",
            missing);
    }
    if (machines ? repeats : counts_down(table)) {
        context_warn(scope->context, WARNING_NO_CYCLE,
                     "units have several rows, but no column has the role \"%s\", so all rows are "
                     "scored and not only each unit's last",
                     missing);
    }
    return true;
}

static bool choose_rows(const struct scope *scope, const struct config *config,
                        struct weighted_rows *rows, struct metric_output *output,
                        struct error *error)
{
    const struct table *table = scope_table(scope);
    const struct machine_rows *machines = NULL;
    bool wants_last = config_choice(config, &option_rows) == LAST_ROWS;
    if (table_column(table, &role_unit) && !scope_cached(scope, CACHE_SELECTION, build_machines, "",
                                                         0, (const void **)&machines, error)) {
        return false;
    }
    if (wants_last && scope_is_whole(scope) && !check_last_rows(scope, config, machines, error)) {
        return false;
    }
    bool by_cycle = wants_last && machines && table_column(table, &role_cycle);
    *rows = rows_resampled(scope);
    rows->selection = by_cycle ? machines->last_rows : rows->selection;
    const char *resampled_by = scope->dataset->cluster_column;
    if (machines && machines->unit_count < rows->selection.count &&
        !(resampled_by && strcmp(resampled_by, table_column(table, &role_unit)->name) == 0)) {
        output->no_interval =
            "rows of one unit are not independent: set \"resample_by\" to the unit's column";
    }
    return ADD_TO_PROTOCOL(output, "scored_rows",
                           json_string(by_cycle ? "each unit's highest cycle" : "all"), error);
}

static void fill_capped(const struct row_function *function, const struct row_block *block,
                        double *values)
{
    const double *labels = block_numbers(block, function->inputs, values);
    for (size_t i = 0; i < block->count; i++) {
        values[i] = MIN(labels[i], function->parameter);
    }
}

static bool find_inputs(const struct scope *scope, const struct config *config,
                        const struct point_forecast **inputs, struct error *error)
{
    const struct table *table = scope_table(scope);
    const double *labels = table_column(table, &role_actual)->numbers;
    const struct option_value *cap = config_get(config, &option_label_cap);
    struct row_function capped = {.fill = fill_capped, .inputs = labels, .parameter = cap->number};
    return (!cap->given || row_function_values(scope, capped, &labels, error)) &&
           errors_keep_inputs(scope, labels, table_column(table, &role_forecast)->numbers, inputs,
                              error);
}

static void fill_penalty(const struct row_function *function, const struct row_block *block,
                         double *values)
{
    errors_of_block(function->inputs, block, values);
    for (size_t i = 0; i < block->count; i++) {
        double early = -values[i] / EARLY_SCALE, late = values[i] / LATE_SCALE;
        values[i] = exp(MAX(early, late)) - 1;
    }
}

enum rul_metric {
    RMSE,
    NASA_SCORE,
    MISS
};

static struct row_function function_of(enum rul_metric which, const struct point_forecast *inputs)
{
    if (which == NASA_SCORE) {
        return (struct row_function){.fill = fill_penalty, .inputs = inputs};
    }
    return errors_function(inputs, which == RMSE ? SQUARED_ERROR : ABSOLUTE_ERROR);
}

static bool compute_rul(const struct metric *metric, const struct scope *scope,
                        const struct config *config, struct metric_output *output,
                        struct error *error)
{
    struct weighted_rows rows;
    const struct point_forecast *inputs;
    struct weighted_sum sum;
    if (!choose_rows(scope, config, &rows, output, error) ||
        !find_inputs(scope, config, &inputs, error) ||
        !row_function_sum(scope, &rows, function_of((enum rul_metric)metric->which, inputs), &sum,
                          error)) {
        return false;
    }
    if (sum.weight <= 0 || !isfinite(sum.total)) {
        output->score =
            score_undefined(sum.weight > 0 ? reason_overflow : reason_no_rows, sum.weight);
        return true;
    }
    output->score =
        score_of(metric->which == RMSE ? sqrt(sum.total / sum.weight) : sum.total, sum.weight);
    const struct dataset *dataset = scope->dataset;
    if (metric->which == NASA_SCORE && dataset->unit_count < dataset->units_before_sampling) {
        context_warn(scope->context, WARNING_SUM_OVER_SAMPLE,
                     "nasa_score is a sum, so over a sample it is lower than over the whole table");
    }
    return true;
}

static const char *rmse_beside_score(const struct dataset *dataset)
{
    (void)dataset;
    return "rul.rmse";
}

static bool find_losses(const struct scope *scope, const struct config *config,
                        enum rul_metric which, double *losses, struct error *error)
{
    struct weighted_rows rows;
    const struct point_forecast *inputs;
    return choose_rows(scope, config, &rows, &(struct metric_output){0}, error) &&
           find_inputs(scope, config, &inputs, error) &&
           row_function_losses_of(scope, &rows, function_of(which, inputs), losses, error);
}

static bool find_misses(const struct scope *scope, const struct config *config, double *losses,
                        struct error *error)
{
    return find_losses(scope, config, MISS, losses, error);
}

static bool find_penalties(const struct scope *scope, const struct config *config, double *losses,
                           struct error *error)
{
    return find_losses(scope, config, NASA_SCORE, losses, error);
}

static bool describe(const struct scope *scope, const struct config *config, size_t unit,
                     json_t **facts, struct error *error)
{
    (void)config;
    return describe_row(scope, ROLES(&role_unit, &role_cycle, &role_actual, &role_forecast), unit,
                        facts, error);
}

/* Above the diagonal, failures come sooner than predicted. */
static bool build_life_by_label(const struct scope *scope, const struct config *config,
                                json_t **chart, struct error *error)
{
    struct weighted_rows rows;
    const struct point_forecast *inputs;
    struct trend trend;
    if (!choose_rows(scope, config, &rows, &(struct metric_output){0}, error) ||
        !find_inputs(scope, config, &inputs, error) ||
        !trend_find(&rows, row_function_of_column(inputs->actual),
                    row_function_of_column(inputs->forecast), TREND_FINEST, &trend, error)) {
        return false;
    }
    if (trend.count == 0) {
        return true;
    }
    json_t *lines = chart_lines("Predicted against true remaining life", "mean true life",
                                "mean predicted life", FRAME_FREE);
    bool filled = trend_plot(lines, &trend) && trend_plot_diagonal(lines, &trend, TEXT("on time"));
    return chart_finish(lines, filled, chart, error);
}

static const struct detail life_by_label = {.name = "remaining_life", .build = build_life_by_label};

static const struct family family = {
    .name = "rul",
    .display_name = "Remaining useful life",
    .keywords = STRINGS("RUL", "predictive maintenance", "prognostics", "C-MAPSS"),
    .data = DATA_TABLE,
    .reference = "Saxena et al. (2008), Damage Propagation Modeling for Aircraft Engine "
                 "Run-to-Failure Simulation",
    .schema = "table_v1",
    .task_type = "remaining_useful_life",
    .required_columns = STRINGS("label", "prediction"),
    .roles = ROLES(&role_actual, &role_forecast, &role_unit, &role_cycle),
};

#define EXAMPLE_DATASET                                                                            \
    "{\"table\": {\"text\": "                                                                      \
    "\"unit,cycle,label,prediction\\na,1,51,90\\na,2,50,60\\nb,1,40,27\\n\"}}"

#define SCORED                                                                                     \
    .direction = LOWER_IS_BETTER, .max = INFINITY,                                                 \
    .options = OPTIONS(&option_rows, &option_label_cap), .plan = plan_rul, .compute = compute_rul, \
    .details = DETAILS(&life_by_label)

static const struct metric metrics[] = {
    {
        .name = "rmse",
        .display_name = "RMSE of remaining life",
        .description = "The size of the errors in remaining life, in cycles.",
        .methodology = "The square root of the mean of (prediction - label)^2, as "
                       "sklearn.metrics.root_mean_squared_error. If there are `unit` and `cycle` "
                       "columns, only each unit's highest cycle is scored by default.",
        .example = {.dataset = EXAMPLE_DATASET,
                    .value = 11.597413504743201,
                    .explanation = "At their last cycles the units are 10 late and 13 early: "
                                   "sqrt((100 + 169) / 2)."},
        .which = RMSE,
        .explainer = &(const struct explainer){"absolute error", find_misses, describe},
        SCORED,
    },
    {
        .name = "nasa_score",
        .display_name = "NASA score",
        .keywords = STRINGS("PHM08", "asymmetric score"),
        .description = "A total penalty that grows exponentially with each error, and faster for "
                       "predicting failure too late.",
        .methodology = "As in the PHM08 challenge. With d = prediction - label, an early "
                       "prediction costs exp(-d / 13) - 1 and a late one exp(d / 10) - 1. The "
                       "value is the sum, so it grows with the number of units. One outlier can "
                       "make most of it, so the run also shows RMSE.",
        .protocol = "{\"early_scale\": 13, \"late_scale\": 10, \"aggregate\": \"sum\"}",
        .example = {.dataset = EXAMPLE_DATASET,
                    .value = 2 * (M_E - 1),
                    .explanation = "10 late and 13 early each cost e - 1."},
        .which = NASA_SCORE,
        .companion = rmse_beside_score,
        .explainer = &(const struct explainer){"penalty", find_penalties, describe},
        SCORED,
    },
};

const struct metric_set rul_metrics = {&family, "rul", metrics, COUNT_OF(metrics),
                                       METRIC_POINTWISE};
