/* Proper scores of forecasts that state their own uncertainty. */
#include <sys/param.h>

#include "core/base/cpu.h"
#include "core/metrics/regression/errors.h"
#include "core/metrics/regression/forecasts.h"
#include "core/metrics/tabular/describe.h"

enum {
    MEMBER_LIMIT = 16384,
    TILE_ROWS = 32 /* rows whose members are sorted side by side */
};

static const struct option option_quantile = {
    .name = "quantile",
    .type = OPTION_NUMBER,
    .help = "The one level to score. If the table has `quantile_<q>` columns, one must have this "
            "level. If it has none, the point forecast is scored at this level. By default all "
            "such columns are scored.",
    .min = 0,
    .max = 1,
};

static const double *actual_of(const struct table *table)
{
    return table_column(table, &role_actual)->numbers;
}

VECTORISED static void add_pinball(const struct point_forecast *inputs, double level, double scale,
                                   const struct row_block *block, double *restrict losses)
{
    double errors[BLOCK_ROWS];
    errors_of_block(inputs, block, errors);
    for (size_t i = 0, count = block->count; i < count; i++) {
        double under = -level * errors[i], over = (1 - level) * errors[i];
        losses[i] += scale * MAX(under, over);
    }
}

/* `parameter` is the level. */
static void fill_pinball(const struct row_function *function, const struct row_block *block,
                         double *values)
{
    memset(values, 0, block->count * sizeof *values);
    add_pinball(function->inputs, function->parameter, 1, block, values);
}

/* `parameter` times the mean over the quantile_ columns. */
static void fill_mean_pinball(const struct row_function *function, const struct row_block *block,
                              double *values)
{
    const struct quantiles *quantiles = function->inputs;
    memset(values, 0, block->count * sizeof *values);
    for (size_t i = 0; i < quantiles->count; i++) {
        struct point_forecast inputs = {actual_of(function->table),
                                        quantiles->list[i].column->numbers};
        add_pinball(&inputs, quantiles->list[i].level,
                    function->parameter / (double)quantiles->count, block, values);
    }
}

static bool plan_pinball(const struct metric *metric, const struct config *config,
                         struct column_plan *plan, struct error *error)
{
    (void)metric;
    bool all_levels =
        !config_get(config, &option_quantile)->given && plan->offers(plan, &role_quantiles);
    return plan->require(plan, &role_actual, error) &&
           plan_require_offered(plan, ROLES(&role_quantiles), error) &&
           (all_levels || forecasts_plan_point(plan, error)) && plan_weighted_rows(plan, error);
}

/* A loss for each row, and the names of the columns that it scores, for the protocol. */
struct forecast_loss {
    struct row_function function;
    const char *form;
    const char *basis;
};

static const char whole_distribution[] = "the whole distribution";

static struct forecast_loss loss_at_all_levels(const struct scope *scope,
                                               const struct quantiles *quantiles, double scale)
{
    if (scope->dataset->is_under_policy) {
        context_warn(scope->context, WARNING_QUANTILES_NOT_IN_POLICY,
                     "the predictions chose %s, and the policy's limits may be for other levels",
                     quantiles->basis);
    }
    return (struct forecast_loss){{fill_mean_pinball, quantiles, scale, scope_table(scope)},
                                  "quantile_ columns",
                                  quantiles->basis};
}

static bool find_pinball(const struct scope *scope, const struct config *config,
                         struct forecast_loss *loss, struct error *error)
{
    const struct table *table = scope_table(scope);
    const struct option_value *stated = config_get(config, &option_quantile);
    const struct quantiles *quantiles;
    if (!forecasts_get_quantiles(scope, &quantiles, error)) {
        return false;
    }
    if (!stated->given && quantiles->count > 0) {
        *loss = loss_at_all_levels(scope, quantiles, 1);
        return true;
    }
    double level = stated->given ? stated->number : 0.5;
    const struct column *column = quantiles_find(quantiles, level);
    if (!column && quantiles->count > 0) {
        return FAIL(error, "the config asks for the quantile %g, but the table has only %s", level,
                    quantiles->basis);
    }
    if (!column && !forecasts_get_point(scope, &column, error)) {
        return false;
    }
    if (!stated->given) {
        context_warn(scope->context, WARNING_QUANTILE_ABSENT,
                     "there are no quantile_<q> columns, so the point forecast \"%s\" was scored "
                     "as the median: if the quantiles have other names, give their prefix as "
                     "\"quantile_\" in \"columns\"",
                     column->name);
    }
    const struct point_forecast *inputs;
    if (!errors_keep_inputs(scope, actual_of(table), column->numbers, &inputs, error)) {
        return false;
    }
    *loss = (struct forecast_loss){{fill_pinball, inputs, level, table},
                                   column->name,
                                   stated->given ? NULL : "the quantiles 0.5"};
    return true;
}

/* Batcher's merge exchange (Knuth, TAOCP 5.2.2, Algorithm M). Its comparisons are fixed in advance,
 * so it sorts `width` rows at once, a member to each line of the tile. */
VECTORISED static void sort_tile(double *tile, size_t members, size_t width)
{
    size_t top = 1;
    while (2 * top < members) {
        top *= 2;
    }
    for (size_t p = top; p > 0; p /= 2) {
        for (size_t q = top, r = 0, d = p; d > 0; d = q - p, q /= 2, r = p) {
            for (size_t i = 0; i + d < members; i++) {
                double *restrict low = tile + i * width, *restrict high = tile + (i + d) * width;
                for (size_t row = 0; (i & p) == r && row < width; row++) {
                    double a = low[row], b = high[row];
                    low[row] = MIN(a, b);
                    high[row] = MAX(a, b);
                }
            }
        }
    }
}

/* With the members sorted, the sum of |x_i - x_j| over all pairs is 2 sum (2i - M + 1) x_i. */
VECTORISED static void score_tile(const double *tile, size_t members, size_t width,
                                  double *restrict values)
{
    double size = (double)members;
    memset(values, 0, width * sizeof *values);
    for (size_t member = 0; member < members; member++, tile += width) {
        double spread = (2 * (double)member - size + 1) / size;
        for (size_t row = 0; row < width; row++) {
            values[row] += (fabs(tile[row]) - spread * tile[row]) / size;
        }
    }
}

static void fill_ensemble_crps(const struct row_function *function, const struct row_block *block,
                               double *values)
{
    const struct column *members = function->inputs;
    size_t count = (size_t)function->parameter;
    size_t most = MIN(MEMBER_LIMIT / count, TILE_ROWS);
    struct point_forecast inputs = {.actual = actual_of(function->table)};
    double tile[MEMBER_LIMIT];
    for (size_t start = 0; start < block->count; start += most) {
        struct row_block part = {
            .count = MIN(block->count - start, most),
            .position = block->position + start,
            .rows = block->rows ? block->rows + start : NULL,
        };
        for (size_t member = 0; member < count; member++) {
            inputs.forecast = members[member].numbers;
            errors_of_block(&inputs, &part, tile + member * part.count);
        }
        sort_tile(tile, count, part.count);
        score_tile(tile, count, part.count, values + start);
    }
}

static void fill_normal_crps(const struct row_function *function, const struct row_block *block,
                             double *values)
{
    const struct table *table = function->table;
    struct point_forecast inputs = {actual_of(table), table_column(table, &role_mean)->numbers};
    double buffer[BLOCK_ROWS];
    const double *spreads = block_numbers(block, table_column(table, &role_std)->numbers, buffer);
    errors_of_block(&inputs, block, values);
    for (size_t i = 0; i < block->count; i++) {
        double miss = fabs(values[i]), spread = spreads[i];
        double z = spread > 0 ? miss / spread : INFINITY;
        values[i] =
            miss * erf(z * M_SQRT1_2) + spread * (M_SQRT2 * exp(-z * z / 2) - 1) * (M_2_SQRTPI / 2);
    }
}

static bool plan_crps(const struct metric *metric, const struct config *config,
                      struct column_plan *plan, struct error *error)
{
    (void)metric;
    (void)config;
    if (!plan->require(plan, &role_actual, error) || !plan_weighted_rows(plan, error)) {
        return false;
    }
    if (plan->offers(plan, &role_members)) {
        return plan->require(plan, &role_members, error);
    }
    bool is_normal = plan->offers(plan, &role_mean) && plan->offers(plan, &role_std);
    if (!is_normal && plan->offers(plan, &role_quantiles)) {
        return plan->require(plan, &role_quantiles, error);
    }
    return plan_require_all(plan, ROLES(&role_mean, &role_std), error) ||
           FAIL_WITHIN(error,
                       "member_<i> columns, mean and std, or quantile_<q> columns are needed");
}

/* Pinball loss at level q shrinks with q (1 - q), whose mean over all levels is 1/6. So a few
 * levels in the tails give a CRPS far below the distribution's. */
static void warn_of_tail_levels(const struct scope *scope, const struct quantiles *quantiles)
{
    double total = 0;
    for (size_t i = 0; i < quantiles->count; i++) {
        total += quantiles->list[i].level * (1 - quantiles->list[i].level);
    }
    if (total / (double)quantiles->count < 0.5 / 6) {
        context_warn(scope->context, WARNING_QUANTILES_IN_TAILS,
                     "CRPS is estimated from %s, which lie in the tails and make it too low",
                     quantiles->basis);
    }
}

static bool find_crps(const struct scope *scope, struct forecast_loss *loss, struct error *error)
{
    const struct table *table = scope_table(scope);
    const struct column *members = table_column(table, &role_members);
    size_t count = table_column_count(table, &role_members);
    if (members) {
        *loss = (struct forecast_loss){{fill_ensemble_crps, members, (double)count, table},
                                       "member_ columns",
                                       whole_distribution};
        return count <= MEMBER_LIMIT ||
               FAIL_AS(error, ERROR_LIMIT, "the ensemble has %zu members; the limit is %d", count,
                       MEMBER_LIMIT);
    }
    if (table_column(table, &role_std)) {
        *loss = (struct forecast_loss){
            {.fill = fill_normal_crps, .table = table}, "mean and std", whole_distribution};
        return true;
    }
    const struct quantiles *quantiles;
    if (!forecasts_get_quantiles(scope, &quantiles, error)) {
        return false;
    }
    warn_of_tail_levels(scope, quantiles);
    *loss = loss_at_all_levels(scope, quantiles, 2);
    return true;
}

enum probabilistic_metric {
    PINBALL,
    CRPS
};

static bool compute_score(const struct metric *metric, const struct scope *scope,
                          const struct config *config, struct metric_output *output,
                          struct error *error)
{
    struct forecast_loss loss;
    if (!(metric->which == CRPS ? find_crps(scope, &loss, error)
                                : find_pinball(scope, config, &loss, error))) {
        return false;
    }
    output->basis = loss.basis;
    return row_function_mean(scope, loss.function, reason_overflow, &output->score, error) &&
           ADD_TO_PROTOCOL(output, "forecast", json_of_string(loss.form), error);
}

static bool find_pinball_losses(const struct scope *scope, const struct config *config,
                                double *losses, struct error *error)
{
    struct forecast_loss loss;
    return find_pinball(scope, config, &loss, error) &&
           row_function_losses(scope, loss.function, losses, error);
}

static bool find_crps_losses(const struct scope *scope, const struct config *config, double *losses,
                             struct error *error)
{
    (void)config;
    struct forecast_loss loss;
    return find_crps(scope, &loss, error) &&
           row_function_losses(scope, loss.function, losses, error);
}

static const struct metric metrics[] = {
    {
        .name = "pinball_loss",
        .display_name = "Pinball loss",
        .keywords = STRINGS("quantile loss", "quantile score"),
        .description = "The error of quantile forecasts. It is lowest when each forecast is the "
                       "true quantile.",
        .methodology = "At the level q, a forecast that is too low costs q times its error, and "
                       "one that is too high costs 1 - q times its error. The value is the mean "
                       "over rows and levels, as sklearn.metrics.mean_pinball_loss.",
        .direction = LOWER_IS_BETTER,
        .max = INFINITY,
        .options = OPTIONS(&option_quantile),
        .required_columns = STRINGS("label", "quantile_<q>, prediction or mean"),
        .example = {.dataset = "{\"table\": {\"text\": \"label,quantile_0.9\\n10,8\\n10,14\\n\"}}",
                    .value = 1.1,
                    .explanation = "2 too low costs 0.9 x 2, and 4 too high costs 0.1 x 4: (1.8 + "
                                   "0.4) / 2."},
        .plan = plan_pinball,
        .compute = compute_score,
        .which = PINBALL,
        .details = DETAILS(&quantile_coverage_detail),
        .explainer =
            &(const struct explainer){"pinball loss", find_pinball_losses, forecasts_describe},
    },
    {
        .name = "crps",
        .display_name = "Continuous ranked probability score",
        .keywords = STRINGS("weighted interval score", "WIS", "ensemble", "probabilistic forecast"),
        .description = "The error of a whole forecast distribution, in the label's unit; for a "
                       "forecast with no spread it is the absolute error.",
        .methodology = "The mean over rows, from the first of these three forms that the table "
                       "has. An ensemble in `member_<i>` columns is scored as by "
                       "properscoring.crps_ensemble. A normal distribution in `mean` and `std` is "
                       "scored as by properscoring.crps_gaussian. For `quantile_<q>` columns it is "
                       "twice the mean pinball loss, as scoringrules.crps_quantile.",
        .direction = LOWER_IS_BETTER,
        .max = INFINITY,
        .required_columns = STRINGS("label", "member_<i>, mean and std, or quantile_<q>"),
        .example = {.dataset = "{\"table\": {\"text\": \"label,member_0,member_1\\n2,1,5\\n\"}}",
                    .value = 1,
                    .explanation = "The members miss by 2 on average, less (4 + 4) / 8 for their "
                                   "spread."},
        .plan = plan_crps,
        .compute = compute_score,
        .which = CRPS,
        .details = DETAILS(&quantile_coverage_detail),
        .explainer = &(const struct explainer){"CRPS", find_crps_losses, forecasts_describe},
    },
};

const struct metric_set regression_probabilistic_metrics = {
    &regression_family, "proper_scores", metrics, COUNT_OF(metrics), METRIC_POINTWISE};
