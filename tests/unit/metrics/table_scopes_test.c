/* What every table metric owes the job, checked by calling it on tables from the real loader. */
#include <criterion/criterion.h>

#include "core/base/random.h"
#include "core/input/ref.h"
#include "core/loaders/loader.h"
#include "core/metrics/metric.h"
#include "server/runtime/pool.h"

TestSuite(table_scopes, .timeout = TEST_SECONDS);

enum form {
    BINARY,
    MULTICLASS,
    FORECAST,
    FORM_COUNT
};

enum {
    MOST_METRICS = 100
};

static const char *const headers[] = {
    [BINARY] = "w,label,score,group,timestamp,latency,cost,count\n",
    [MULTICLASS] = "w,label,score_0,score_1,score_2,prediction_set\n",
    [FORECAST] = "w,label,prediction,lower,upper,quantile_0.2,member_0,member_1\n",
};

/* A metric takes those of the keys that it knows. */
static const char *const configs[] = {
    "{\"budget\": 9, \"k\": 2}",
    "{\"budget\": 9, \"k\": 1, \"binning\": \"quantile\", \"average\": \"micro\", "
    "\"from_logits\": true, \"period_start\": 40, \"label_cap\": 1.5, "
    "\"decision_threshold\": 0.57}",
};

/* The same row number always gives the same row. Scores are coarse, so that many tie. */
static void write_row(struct buffer *out, enum form form, uint32_t row)
{
    struct random random = {row};
    unsigned label = random_below(&random, form == BINARY ? 2 : 3),
             group = random_below(&random, 3);
    double a = random_below(&random, 400) / 1000.0, b = random_below(&random, 50) / 100.0;
    buffer_printf(out, "%g,", 0.3 + random_below(&random, 9) * 0.3);
    if (form == BINARY) {
        buffer_printf(out, "%u,%g,g%u,%u,%g,%g,%u\n", label, a + b * label, group, row, 90 * a, b,
                      group + 1);
    } else if (form == MULTICLASS) {
        buffer_printf(out, "%u,%g,%g,%g,%u|%u\n", label, a, b, 1 - a - b, group, row % 3);
    } else {
        buffer_printf(out, "%g,%g,%g,%g,%g,%g,%g\n", label + 1 + a, label + 3 * b, b, 2 + a, a,
                      label + b, 5 * b);
    }
}

struct trial {
    struct context context;
    enum form form;
    bool weighted;
    const json_t *config;
    bool only_resampled; /* leaves out the metrics that have no interval */

    size_t count;
    const struct metric *metrics[MOST_METRICS];
    struct config configs[MOST_METRICS];
};

/* Rules out the metrics that find their columns, but do not suit the trial. */
static bool fits(const struct trial *trial, const struct family *family,
                 const struct metric *metric)
{
    bool needs_binary = strcmp(family->name, "anomaly") == 0 || strcmp(metric->name, "ks") == 0 ||
                        strcmp(metric->name, "recall_at_fpr") == 0;
    /* A resample keeps the number of labels of the table that it was drawn from. */
    if (trial->only_resampled && strcmp(metric->name, "hamming_loss") == 0) {
        return false;
    }
    return (trial->form == BINARY || !needs_binary) &&
           !(trial->weighted && strcmp(metric->name, "quantile") == 0);
}

/* Keeps each metric that the table has the columns for. */
static bool plan_all(void *user_data, struct column_plan *plan, struct error *error)
{
    struct trial *trial = user_data;
    trial->count = 0;
    for (const struct metric_set *const *set = metric_sets; *set; set++) {
        for (size_t i = 0; (*set)->family->data == DATA_TABLE && i < (*set)->count; i++) {
            const struct metric *metric = &(*set)->metrics[i];
            bool has_interval = !(*set)->family->no_interval && !metric->no_interval;
            struct config *config = &trial->configs[trial->count];
            struct validation validation = {.arena = trial->context.arena};
            cr_assert(config_parse(config, metric->options, trial->config, NULL, &validation));
            if (fits(trial, (*set)->family, metric) && (has_interval || !trial->only_resampled) &&
                metric->plan(metric, config, plan, error)) {
                trial->metrics[trial->count++] = metric;
            }
        }
    }
    return true;
}

/* Row r stands `copies[r]` times, or once if that is NULL. */
static struct scope load(struct trial *trial, uint32_t row_count, const uint32_t *copies)
{
    struct arena *arena = trial->context.arena;
    struct buffer text = {.arena = arena};
    buffer_puts(&text, headers[trial->form]);
    for (uint32_t row = 0; row < row_count; row++) {
        for (uint32_t copy = 0; copy < (copies ? copies[row] : 1); copy++) {
            write_row(&text, trial->form, row);
        }
    }
    json_t *fields =
        trial->weighted ? json_pack("{s{ss}}", "columns", "weight", "w") : json_object();
    struct config options;
    cr_assert(config_parse(&options, table_loader.options, json_owned_by(arena, fields), NULL,
                           &(struct validation){.arena = arena}));
    struct load_request request = {
        .options = &options, .plan_columns = plan_all, .plan_user_data = trial};
    struct dataset *dataset = ARENA_NEW(arena, struct dataset, 1);
    struct scope scope;
    struct error error;
    cr_assert(
        source_of_bytes(&trial->context, "table", buffer_text(&text), &request.table, &error) &&
            table_loader.load(&trial->context, &request, dataset, &error) &&
            scope_of_dataset(&trial->context, dataset, &scope, &error),
        "%s", error.message);
    return scope;
}

static struct metric_output compute(const struct trial *trial, size_t index,
                                    const struct scope *scope)
{
    const struct metric *metric = trial->metrics[index];
    struct metric_output output = {0};
    struct error error;
    cr_assert(metric->compute(metric, scope, &trial->configs[index], &output, &error), "%s: %s",
              metric->name, error.message);
    return output;
}

static void assert_same(const struct trial *trial, const struct scope *a, const struct scope *b,
                        double tolerance)
{
    cr_assert_geq(trial->count, 10);
    for (size_t i = 0; i < trial->count; i++) {
        struct score got = compute(trial, i, a).score, wanted = compute(trial, i, b).score;
        cr_assert(fabs(got.value - wanted.value) <= tolerance * fabs(wanted.value),
                  "%s of form %d: %.17g is not %.17g", trial->metrics[i]->name, trial->form,
                  got.value, wanted.value);
        cr_assert(fabs(got.samples - wanted.samples) <= tolerance * wanted.samples, "%s",
                  trial->metrics[i]->name);
    }
}

static void for_each_trial(size_t config_count, void (*check)(struct trial *trial))
{
    for (size_t index = 0; index < 2 * FORM_COUNT * config_count; index++) {
        struct trial trial = {
            .context = {.arena = arena_create(SIZE_MAX, NULL)},
            .form = index % FORM_COUNT,
            .weighted = index / FORM_COUNT % 2,
        };
        json_t *config = json_loads(configs[index / FORM_COUNT / 2], 0, NULL);
        json_object_update_new(config,
                               json_pack("{sf sf ss ss ss ss}", "max_fpr", 0.3, "quantile", 0.2,
                                         "column", "label", "numerator", "label", "denominator",
                                         "w", "direction", "lower_is_better"));
        if (trial.form == MULTICLASS) {
            json_object_del(config, "decision_threshold");
        }
        trial.config = json_owned_by(trial.context.arena, config);
        check(&trial);
        arena_destroy(trial.context.arena);
    }
}

static void check_draws(struct trial *trial)
{
    enum {
        ROWS = 2500
    };
    trial->only_resampled = true;
    struct scope whole = load(trial, ROWS, NULL), slice;
    uint32_t units[ROWS / 2];
    for (uint32_t i = 0; i < ROWS / 2; i++) {
        units[i] = 2 * i + 1;
    }
    struct error error;
    cr_assert(scope_of_selection(&trial->context, &whole, (struct selection){units, ROWS / 2},
                                 &slice, &error));
    /* The second draw of each scope runs on what the first left behind. */
    for (uint64_t seed = 0; seed < 4; seed++) {
        const struct scope *from = seed % 2 ? &slice : &whole;
        uint32_t copies[ROWS] = {0};
        struct random random = {seed};
        for (size_t i = 0; i < from->selection.count; i++) {
            copies[selection_unit(from->selection, random_below(&random, from->selection.count))]++;
        }
        struct scope draw, resampled = load(trial, ROWS, copies);
        cr_assert(scope_of_resample(&trial->context, from, copies, &draw, &error));
        assert_same(trial, &draw, &resampled, 1e-11);
    }
}

Test(table_scopes, a_draw_equals_scoring_the_resampled_rows)
{
    for_each_trial(COUNT_OF(configs), check_draws);
}

static void check_threads(struct trial *trial)
{
    struct scope alone = load(trial, 140000, NULL), together;
    struct executor *pool = pool_create(5);
    struct context context = {.arena = trial->context.arena, .executor = pool};
    struct error error;
    cr_assert(scope_of_dataset(&context, alone.dataset, &together, &error));
    assert_same(trial, &together, &alone, 0);
    pool_destroy(pool);
}

Test(table_scopes, no_bit_of_a_value_depends_on_the_threads)
{
    for_each_trial(1, check_threads);
}
