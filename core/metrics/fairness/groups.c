#include "core/metrics/fairness/groups.h"

#include <sys/param.h>

#include "core/base/sort.h"
#include "core/metrics/chart.h"
#include "core/metrics/classification/decisions.h"
#include "core/metrics/tabular/code_map.h"
#include "core/metrics/tabular/describe.h"
#include "core/metrics/tabular/row_function.h"

enum {
    GROUP_TOTALS = 4
};

const struct role role_group = {.name = "group", .type = COLUMN_GROUP, .side = ROLE_TRUTH_FIRST};

struct group_request {
    const struct column *group;
    const struct column *label; /* may be NULL */
    const struct codes *decisions;
    size_t positive;
};

struct group_pass {
    struct group_request request;
    struct code_map code_map;
};

static void count_block(const void *user_data, const struct row_block *block, double *totals)
{
    const struct group_pass *pass = user_data;
    const struct group_request *request = &pass->request;
    uint32_t positive = (uint32_t)request->positive;
    uint32_t entries[BLOCK_ROWS], labels[BLOCK_ROWS], decisions[BLOCK_ROWS];
    code_map_entries(pass->code_map, block, request->group->codes, entries);
    block_codes(block, *request->decisions, decisions);
    block_codes(block, request->label ? request->label->codes : *request->decisions, labels);
    for (size_t i = 0; i < block->count; i++) {
        size_t cell = 2 * (size_t)(labels[i] == positive) + (decisions[i] == positive);
        totals[GROUP_TOTALS * (size_t)entries[i] + cell] += block_weight(block, i);
    }
}

static bool build_groups(const struct scope *scope, const void *key, const void **shared,
                         struct error *error)
{
    struct group_pass pass = {.request = *(const struct group_request *)key};
    const struct column *column = pass.request.group;
    if (!code_map_get(scope, &column->codes, NULL, column->name_count, &pass.code_map, error)) {
        return false;
    }
    size_t count = pass.code_map.count;
    double *totals = arena_alloc(scope->context->arena, count, GROUP_TOTALS * sizeof *totals);
    struct group_counts *list = ARENA_NEW(scope->context->arena, struct group_counts, count);
    struct fairness_groups *groups = ARENA_NEW(scope->context->arena, struct fairness_groups, 1);
    if (!totals || !list || !groups) {
        return FAIL_MEMORY(error);
    }
    struct weighted_rows rows = rows_weighted(scope);
    if (!rows_total(&rows, count_block, &pass, totals, GROUP_TOTALS * count, error)) {
        return false;
    }
    for (size_t entry = 0; entry < count; entry++) {
        struct group_counts *group = &list[groups->count];
        group->name = column->names[code_map_code(pass.code_map, entry)];
        memcpy(group->weights, totals + GROUP_TOTALS * entry, sizeof group->weights);
        groups->count += group_rate(group, SELECTION_RATE).samples > 0;
    }
    groups->groups = list;
    *shared = groups;
    return true;
}

bool groups_get(const struct scope *scope, const struct class_task *task,
                const struct fairness_groups **groups, struct error *error)
{
    struct group_request request = {table_column(task->table, &role_group), task->label, NULL,
                                    task->positive};
    return task_require_binary(task, "fairness", error) &&
           decisions_get(scope, task, &request.decisions, error) &&
           SCOPE_CACHED(scope, CACHE_RESAMPLE, build_groups, request, groups, error);
}

struct score group_rate(const struct group_counts *group, enum group_rate rate)
{
    const double *negatives = group->weights[false], *positives = group->weights[true];
    switch (rate) {
    case TRUE_POSITIVE_RATE:
        return score_ratio(positives[true], positives[true] + positives[false],
                           "a group has no row with a positive label");
    case FALSE_POSITIVE_RATE:
        return score_ratio(negatives[true], negatives[true] + negatives[false],
                           "a group has no row with a negative label");
    case SELECTION_RATE:
        break;
    }
    double selected = positives[true] + negatives[true];
    return score_ratio(selected, selected + positives[false] + negatives[false], reason_no_rows);
}

/* The groups by falling rate, with those that have none first. */
static bool order_groups(const struct context *context, const struct fairness_groups *groups,
                         enum group_rate rate, uint32_t **order, struct error *error)
{
    double *keys = ARENA_NEW(context->arena, double, groups->count);
    *order = ARENA_NEW(context->arena, uint32_t, groups->count);
    if (!keys || !*order) {
        return FAIL_MEMORY(error);
    }
    for (uint32_t i = 0; i < groups->count; i++) {
        struct score score = group_rate(&groups->groups[i], rate);
        keys[i] = score.reason ? -INFINITY : -score.value;
        (*order)[i] = i;
    }
    return sort_by_numbers(context, keys, *order, groups->count, error);
}

/* Of very many groups, those at the two ends are listed, since they make the gap. */
static bool build_rates(const struct scope *scope, const struct config *config,
                        enum group_rate rate, json_t **chart, struct error *error)
{
    bool by_label = rate != SELECTION_RATE;
    struct class_task task;
    const struct fairness_groups *groups;
    uint32_t *order;
    if (!task_get(scope, config, READS_DECISIONS | (by_label ? READS_LABEL : 0), &task, error) ||
        !groups_get(scope, &task, &groups, error) ||
        !order_groups(scope->context, groups, rate, &order, error)) {
        return false;
    }
    size_t shown = MIN(groups->count, CHART_MATRIX_LIMIT);
    const char *title = arena_printf(scope->context->arena, "%s by group%s",
                                     by_label ? "Error rates" : "Selection rate",
                                     shown < groups->count ? " (the highest and the lowest)" : "");
    if (!title) {
        return FAIL_MEMORY(error);
    }
    json_t *table = chart_table(title,
                                by_label ? STRINGS("group", "true positive rate", "positives",
                                                   "false positive rate", "negatives")
                                         : STRINGS("group", "selection rate", "rows"),
                                !by_label);
    bool filled = true;
    for (size_t i = 0; filled && i < shown; i++) {
        const struct group_counts *group =
            &groups->groups[order[i < shown / 2 ? i : groups->count - shown + i]];
        struct score first = group_rate(group, rate);
        struct score second = group_rate(group, FALSE_POSITIVE_RATE);
        double numbers[] = {first.value, first.samples, second.value, second.samples};
        filled = chart_add_row(table, group->name, numbers, by_label ? 4 : 2);
    }
    return chart_finish(table, filled, chart, error);
}

static bool build_selection_rates(const struct scope *scope, const struct config *config,
                                  json_t **chart, struct error *error)
{
    return build_rates(scope, config, SELECTION_RATE, chart, error);
}

static bool build_error_rates(const struct scope *scope, const struct config *config,
                              json_t **chart, struct error *error)
{
    return build_rates(scope, config, TRUE_POSITIVE_RATE, chart, error);
}

const struct detail selection_rates_detail = {.name = "group_selection_rates",
                                              .build = build_selection_rates};
const struct detail error_rates_detail = {.name = "group_error_rates", .build = build_error_rates};
