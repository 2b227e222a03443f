#include "core/metrics/regression/forecasts.h"

#include "core/base/number.h"
#include "core/base/sort.h"
#include "core/metrics/tabular/describe.h"

bool forecasts_plan_point(struct column_plan *plan, struct error *error)
{
    for (const struct role *const *role = ROLES(&role_forecast, &role_mean, &role_quantiles); *role;
         role++) {
        if (plan->offers(plan, *role)) {
            return plan->require(plan, *role, error);
        }
    }
    return plan->require(plan, &role_forecast, error);
}

const struct column *quantiles_find(const struct quantiles *quantiles, double level)
{
    for (size_t i = 0; i < quantiles->count; i++) {
        if (quantiles->list[i].level == level) {
            return quantiles->list[i].column;
        }
    }
    return NULL;
}

static bool read_level(const struct column *column, double *level, struct error *error)
{
    bool is_level =
        number_parse(column->suffix.data, column->suffix.size, level) && *level >= 0 && *level <= 1;
    return is_level ||
           FAIL(error,
                "the column \"%.100s\" does not name a level from 0 to 1, as quantile_0.9 does",
                column->name);
}

/* NULL when memory is short. */
static const char *name_levels(struct arena *arena, const double *levels, size_t count)
{
    struct buffer text = {.arena = arena};
    buffer_puts(&text, "the quantiles");
    for (size_t i = 0; i < count; i++) {
        buffer_printf(&text, "%s %s", i ? "," : "", number_exact(levels[i]).text);
    }
    return text.failed ? NULL : text.data;
}

static bool build_quantiles(const struct scope *scope, const void *key, const void **shared,
                            struct error *error)
{
    (void)key;
    struct arena *arena = scope->context->arena;
    const struct column *columns = table_column(scope_table(scope), &role_quantiles);
    size_t count = table_column_count(scope_table(scope), &role_quantiles);
    struct quantiles *quantiles = ARENA_NEW(arena, struct quantiles, 1);
    struct quantile *list = ARENA_NEW(arena, struct quantile, count);
    double *levels = ARENA_NEW(arena, double, count);
    uint32_t *places = ARENA_NEW(arena, uint32_t, count);
    if (!quantiles || !list || !levels || !places) {
        return FAIL_MEMORY(error);
    }
    for (uint32_t i = 0; i < count; i++) {
        places[i] = i;
        if (!read_level(&columns[i], &levels[i], error)) {
            return false;
        }
    }
    if (!sort_by_numbers(scope->context, levels, places, count, error)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        list[i] = (struct quantile){levels[i], &columns[places[i]]};
    }
    *quantiles = (struct quantiles){list, count, name_levels(arena, levels, count)};
    *shared = quantiles;
    return quantiles->basis || FAIL_MEMORY(error);
}

bool forecasts_get_quantiles(const struct scope *scope, const struct quantiles **quantiles,
                             struct error *error)
{
    return scope_cached(scope, CACHE_DATASET, build_quantiles, "", 0, (const void **)quantiles,
                        error);
}

bool forecasts_get_point(const struct scope *scope, const struct column **point,
                         struct error *error)
{
    const struct table *table = scope_table(scope);
    *point = table_column(table, &role_forecast);
    *point = *point ? *point : table_column(table, &role_mean);
    if (*point) {
        return true;
    }
    const struct quantiles *quantiles;
    if (!forecasts_get_quantiles(scope, &quantiles, error)) {
        return false;
    }
    *point = quantiles_find(quantiles, 0.5);
    return *point || FAIL(error, "no column has the role \"prediction\", and there is no mean or "
                                 "quantile_0.5 to stand in for it; name the column in \"columns\"");
}

/* The least and greatest cell of a row among the columns of a prefix role. */
static bool describe_spread(const struct table *table, const struct role *role, size_t row,
                            const char *const keys[2], json_t **facts, struct error *error)
{
    const struct column *columns = table_column(table, role);
    double least = INFINITY, greatest = -INFINITY;
    for (size_t i = 0, count = table_column_count(table, role); i < count; i++) {
        least = fmin(least, columns[i].numbers[row]);
        greatest = fmax(greatest, columns[i].numbers[row]);
    }
    return !columns || (describe_add(facts, keys[0], json_of_number(least), error) &&
                        describe_add(facts, keys[1], json_of_number(greatest), error));
}

bool forecasts_describe(const struct scope *scope, const struct config *config, size_t unit,
                        json_t **facts, struct error *error)
{
    (void)config;
    const struct table *table = scope_table(scope);
    const struct quantiles *quantiles;
    if (!forecasts_get_quantiles(scope, &quantiles, error)) {
        return false;
    }
    const struct column *median = quantiles_find(quantiles, 0.5);
    return describe_row(scope,
                        ROLES(&role_series, &role_actual, &role_forecast, &role_mean, &role_std),
                        unit, facts, error) &&
           (!median ||
            describe_add(facts, "median", json_of_number(median->numbers[unit]), error)) &&
           describe_spread(table, &role_quantiles, unit,
                           STRINGS("lowest_quantile", "highest_quantile"), facts, error) &&
           describe_spread(table, &role_members, unit, STRINGS("lowest_member", "highest_member"),
                           facts, error);
}

bool forecasts_get_inputs(const struct scope *scope, struct metric_output *output,
                          const struct point_forecast **inputs, struct error *error)
{
    const double *actual = table_column(scope_table(scope), &role_actual)->numbers;
    const struct column *point;
    return forecasts_get_point(scope, &point, error) &&
           errors_keep_inputs(scope, actual, point->numbers, inputs, error) &&
           ADD_TO_PROTOCOL(output, "forecast_column", json_of_string(point->name), error);
}
