/* Summaries of scores that a team computed itself, one for each row. */
#include "core/metrics/tabular/describe.h"
#include "core/metrics/tabular/roles.h"
#include "core/metrics/tabular/row_function.h"
#include "core/metrics/tabular/sorted.h"

static const struct option option_column = {
    .name = "column",
    .type = OPTION_STRING,
    .help = "The column that holds each row's score. True and false count as 1 and 0.",
    .required = true,
};

static const struct option option_numerator = {
    .name = "numerator",
    .type = OPTION_STRING,
    .help = "The column to sum above the line, such as each row's errors.",
    .required = true,
};

static const struct option option_denominator = {
    .name = "denominator",
    .type = OPTION_STRING,
    .help = "The column to sum below the line, such as each row's words. It must not be negative.",
    .required = true,
};

static const struct option option_level = {
    .name = "quantile",
    .type = OPTION_NUMBER,
    .help = "The level, from 0 to 1: 0.5 is the median.",
    .required = true,
    .min = 0,
    .max = 1,
};

static const struct option option_direction = {
    .name = "direction",
    .type = OPTION_CHOICE,
    .help = "Which way is better. Degradation, comparisons and the worst samples depend on it.",
    .required = true,
    .choices = STRINGS("higher_is_better", "lower_is_better"),
};

#define COLUMN_OPTIONS OPTIONS(&option_column, &option_numerator, &option_denominator)

static bool plan_custom(const struct metric *metric, const struct config *config,
                        struct column_plan *plan, struct error *error)
{
    (void)metric;
    for (const struct option *const *option = COLUMN_OPTIONS; *option; option++) {
        const char *name = config_get(config, *option)->text;
        if (name && !plan->require_named(plan, name, *option == &option_denominator, error)) {
            return false;
        }
    }
    return plan_weighted_rows(plan, error);
}

/* NULL if the metric has no such option. */
static const struct column *column_of(const struct scope *scope, const struct config *config,
                                      const struct option *option)
{
    const char *name = config_get(config, option)->text;
    return name ? table_named_column(scope_table(scope), name) : NULL;
}

static bool build_is_binary(const struct scope *scope, const void *key, const void **shared,
                            struct error *error)
{
    (void)error;
    static const bool answers[] = {false, true};
    const double *numbers = *(const double *const *)key;
    size_t row = 0, count = scope_table(scope)->row_count;
    while (row < count && (numbers[row] == 0 || numbers[row] == 1)) {
        row++;
    }
    *shared = &answers[row == count];
    return true;
}

static bool compute_mean(const struct metric *metric, const struct scope *scope,
                         const struct config *config, struct metric_output *output,
                         struct error *error)
{
    (void)metric;
    const double *numbers = column_of(scope, config, &option_column)->numbers;
    const bool *is_binary;
    if (!SCOPE_CACHED(scope, CACHE_DATASET, build_is_binary, numbers, &is_binary, error)) {
        return false;
    }
    struct row_function scores = row_function_of_column(numbers);
    return *is_binary ? row_function_share(scope, scores, &output->score, error)
                      : row_function_mean(scope, scores, reason_overflow, &output->score, error);
}

static bool compute_quantile(const struct metric *metric, const struct scope *scope,
                             const struct config *config, struct metric_output *output,
                             struct error *error)
{
    (void)metric;
    struct weighted_rows rows = rows_weighted(scope);
    if (rows.weights) {
        return FAIL(error, "a quantile cannot weigh its rows: remove \"weight\" from \"columns\", "
                           "or give this metric a dataset of its own");
    }
    struct sorted_column sorted;
    if (!sorted_column_get(scope, &rows, column_of(scope, config, &option_column)->numbers, &sorted,
                           error)) {
        return false;
    }
    double level = config_number(config, &option_level), size = (double)sorted.size;
    output->score = size > 0 ? score_of(sorted_column_quantile(&sorted, level), size)
                             : score_undefined(reason_no_rows, 0);
    if (size * fmin(level, 1 - level) < TAIL_LEAST_ROWS - 1e-9) {
        output->no_interval =
            "fewer than 5 rows lie beyond this quantile, which is too few to bound it";
    }
    return true;
}

static const char *check_ratio(const struct config *config)
{
    bool is_same = strcmp(config_get(config, &option_numerator)->text,
                          config_get(config, &option_denominator)->text) == 0;
    return is_same ? "the numerator and the denominator must be different columns" : NULL;
}

static bool find_ratio(const struct scope *scope, const struct config *config, struct score *score,
                       struct error *error)
{
    const struct column *denominators = column_of(scope, config, &option_denominator);
    size_t row = column_find_outside(scope_table(scope), denominators, 0, INFINITY);
    if (row < scope_table(scope)->row_count) {
        error_set(error, ERROR_INPUT, "the denominator %g is negative", denominators->numbers[row]);
        return table_blame_cell(denominators, row, error);
    }
    struct weighted_rows rows = rows_weighted(scope);
    struct weighted_sum above, below;
    if (!row_function_sum(
            scope, &rows,
            row_function_of_column(column_of(scope, config, &option_numerator)->numbers), &above,
            error) ||
        !row_function_sum(scope, &rows, row_function_of_column(denominators->numbers), &below,
                          error)) {
        return false;
    }
    *score = score_of_ratio_of_sums(above, below, "every denominator is 0");
    return true;
}

static bool compute_ratio(const struct metric *metric, const struct scope *scope,
                          const struct config *config, struct metric_output *output,
                          struct error *error)
{
    (void)metric;
    return find_ratio(scope, config, &output->score, error);
}

static double sign_of_loss(const struct config *config)
{
    return config_choice(config, &option_direction) == LOWER_IS_BETTER ? 1 : -1;
}

static bool find_shortfalls(const struct scope *scope, const struct config *config, double *losses,
                            struct error *error)
{
    (void)error;
    const struct column *scores = column_of(scope, config, &option_column);
    double best = sign_of_loss(config) > 0 ? scores->least : scores->greatest;
    for (size_t row = 0; row < scope->dataset->unit_count; row++) {
        losses[row] = fabs(scores->numbers[row] - best);
    }
    return true;
}

static bool find_excesses(const struct scope *scope, const struct config *config, double *losses,
                          struct error *error)
{
    struct score ratio = {0};
    if (!find_ratio(scope, config, &ratio, error)) {
        return false;
    }
    const double *above = column_of(scope, config, &option_numerator)->numbers;
    const double *below = column_of(scope, config, &option_denominator)->numbers;
    double sign = sign_of_loss(config);
    for (size_t row = 0; row < scope->dataset->unit_count; row++) {
        losses[row] = fmax(0, sign * (above[row] - ratio.value * below[row]));
    }
    return true;
}

static bool describe(const struct scope *scope, const struct config *config, size_t unit,
                     json_t **facts, struct error *error)
{
    *facts = json_object();
    for (const struct option *const *option = COLUMN_OPTIONS; *option; option++) {
        const struct column *column = column_of(scope, config, *option);
        if (column &&
            !describe_add(facts, (*option)->name, json_of_number(column->numbers[unit]), error)) {
            return false;
        }
    }
    return true;
}

static const struct explainer shortfalls = {"distance from the best row's score", find_shortfalls,
                                            describe};

static const struct family family = {
    .name = "custom",
    .display_name = "Your own scores",
    .keywords =
        STRINGS("own metric", "user-defined", "NDCG", "BLEU", "ROUGE", "LLM judge", "reward"),
    .data = DATA_TABLE,
    .reference = "NumPy. Assay summarises the scores that you supply, and cannot check them",
    .schema = "table_v1",
    .task_type = "custom",
    .required_columns = STRINGS("the columns that the config names"),
    .roles = ROLES(&role_weight),
};

#define EXAMPLE(settings, result, working)                                                         \
    {                                                                                              \
        .dataset = "{\"table\": {\"text\": \"errors,words\\n0,10\\n1,4\\n5,6\\n\"}}",              \
        .config = "{" settings ", \"direction\": \"lower_is_better\"}", .value = (result),         \
        .explanation = (working)                                                                   \
    }

#define SUPPLIED                                                                                   \
    .direction_option = &option_direction, .min = -INFINITY, .max = INFINITY,                      \
    .protocol = "{\"scores\": \"supplied with the job, not computed by Assay\"}",                  \
    .plan = plan_custom

static const struct metric metrics[] = {
    {
        .name = "mean",
        .display_name = "Mean of your scores",
        .description = "The mean of a score that you computed for each row.",
        .methodology = "As numpy.average, with any `weight`. A column of only 0 and 1 is a share "
                       "of rows, so `confidence` uses exact bounds.",
        .options = OPTIONS(&option_column, &option_direction),
        .example = EXAMPLE("\"column\": \"errors\"", 2, "(0 + 1 + 5) / 3."),
        .compute = compute_mean,
        .explainer = &shortfalls,
        SUPPLIED,
    },
    {
        .name = "quantile",
        .display_name = "Quantile of your scores",
        .description = "A quantile, such as the median, of a score that you computed for each row.",
        .methodology = "Linear interpolation between the sorted scores, as numpy.quantile. The "
                       "rows cannot have weights.",
        .keywords = STRINGS("median", "percentile"),
        .options = OPTIONS(&option_column, &option_level, &option_direction),
        .example = EXAMPLE("\"column\": \"errors\", \"quantile\": 0.75", 3,
                           "Of 0, 1 and 5, the level 0.75 is halfway from 1 to 5."),
        .compute = compute_quantile,
        .explainer = &shortfalls,
        SUPPLIED,
    },
    {
        .name = "ratio",
        .display_name = "Ratio of your totals",
        .description =
            "The total of one column over the total of another, such as errors for each word.",
        .methodology = "The sum of `numerator` over the sum of `denominator`, with any `weight`. "
                       "It is null if every denominator is 0.",
        .options = OPTIONS(&option_numerator, &option_denominator, &option_direction),
        .example = EXAMPLE("\"numerator\": \"errors\", \"denominator\": \"words\"", 0.3,
                           "6 errors in 20 words."),
        .compute = compute_ratio,
        .check = check_ratio,
        .explainer =
            &(const struct explainer){
                "how much worse the numerator is than the overall ratio would give", find_excesses,
                describe},
        SUPPLIED,
    },
};

const struct metric_set custom_metrics = {&family, "supplied_scores", metrics, COUNT_OF(metrics),
                                          METRIC_POINTWISE};
