/* Takes random jobs, spoils one input of each, and holds that no check becomes a pass, and that
 * none that rests on the spoiled input remains one. */
#include <criterion/criterion.h>

#include "core/base/random.h"
#include "tests/lib/evaluate.h"

TestSuite(no_false_pass, .timeout = TEST_SECONDS);

enum {
    ROWS = 48
};

enum input {
    CLEAN,
    VARIANT,
    CHAMPION,
    INPUT_COUNT
};

enum spoil {
    INTACT,
    ABSENT,
    EMPTY,
    GARBLED,
    ROW_LOST,
    ROW_ADDED,
    ID_CHANGED,
    LABEL_CHANGED,
    PREDICTION_NULL,
    SPOIL_COUNT
};

struct family {
    const char *metrics[3];
    const char *id;
    const char *prediction;
    const char *class_name; /* NULL if its metrics have no classes */
    json_t *(*cell)(unsigned value, bool is_prediction);
};

static json_t *number_cell(unsigned value, bool is_prediction)
{
    (void)is_prediction;
    return json_integer(value);
}

static json_t *boxes_cell(unsigned value, bool is_prediction)
{
    json_t *box =
        json_pack("{ss s[iiii]}", "class", "helmet", "bbox", 100 + 90 * value, 80, 40, 50);
    if (is_prediction) {
        json_put(&box, "score", json_real(0.5 + 0.25 * value));
    }
    return json_pack("[o]", box);
}

static const struct family FAMILIES[] = {
    {{"classification.recall", "classification.f1", "classification.precision"},
     "id",
     "prediction",
     "1",
     number_cell},
    {{"regression.mae", "regression.rmse", "regression.r2"}, "id", "prediction", NULL, number_cell},
    {{"object_detection.map", "object_detection.recall", "object_detection.missed_detection_rate"},
     "image_id",
     "predictions",
     "helmet",
     boxes_cell},
};

static json_t *make_table(const struct family *family, struct random random, enum spoil spoil)
{
    if (spoil == ABSENT) {
        return json_string("file:absent.csv");
    }
    if (spoil == EMPTY || spoil == GARBLED) {
        return json_pack("{ss}", "text", spoil == EMPTY ? "" : "[{\"id\": 0, \"la");
    }
    json_t *rows = json_array();
    for (unsigned row = spoil == ROW_LOST; row < ROWS + (spoil == ROW_ADDED); row++) {
        bool is_spoiled = row == 5;
        unsigned label = row % 2;
        struct random own = {random.state + row};
        json_push(&rows,
                  json_pack("{si so so ss}", family->id,
                            is_spoiled && spoil == ID_CHANGED ? 999 : row, "label",
                            family->cell(label ^ (is_spoiled && spoil == LABEL_CHANGED), false),
                            family->prediction,
                            is_spoiled && spoil == PREDICTION_NULL
                                ? json_null()
                                : family->cell(label ^ (random_below(&own, 5) == 0), true),
                            "site", row % 3 ? "north" : "south"));
    }
    return json_pack("{so}", "rows", rows);
}

static json_t *make_threshold(const struct family *family, struct random *random)
{
    static const char *const limits[] = {"min",
                                         "max",
                                         "max_gap",
                                         "max_regression",
                                         "max_degradation_percent",
                                         "max_regression_percent"};
    uint32_t kind = random_below(random, COUNT_OF(limits));
    json_t *threshold = json_pack("{ss sf}", "metric", family->metrics[0], limits[kind],
                                  random_uniform(random) * (kind >= 4 ? 100 : 1));
    bool has_variant = random_below(random, 2);
    if (has_variant) {
        json_put(&threshold, "variant", json_string(random_below(random, 2) ? "*" : "noise"));
    }
    if (kind == 2 || random_below(random, 3) == 0) {
        json_put(&threshold, "slice", json_pack("{ss}", "site", "*"));
    }
    if (family->class_name && random_below(random, 3) == 0) {
        json_put(&threshold, "class",
                 json_string(random_below(random, 2) ? "*" : family->class_name));
    }
    if (!has_variant && random_below(random, 8) == 0) {
        json_put(&threshold, "confidence", json_real(0.8));
        json_put(&threshold, "resamples", json_integer(200));
    }
    return threshold;
}

static bool give_champion(void *champion, const char *model, const char *compare_to, json_t **run,
                          struct error *error)
{
    (void)model;
    (void)compare_to;
    (void)error;
    *run = json_incref(champion);
    return true;
}

static json_t *run_scenario(uint64_t seed, enum input spoiled, enum spoil spoil)
{
    struct random random = {seed};
    struct family family = FAMILIES[random_below(&random, COUNT_OF(FAMILIES))];
    family.metrics[0] = family.metrics[random_below(&random, 3)];
    json_t *tables[INPUT_COUNT];
    for (enum input input = 0; input < INPUT_COUNT; input++) {
        tables[input] = make_table(&family, (struct random){random_next(&random)},
                                   input == spoiled ? spoil : INTACT);
    }
    json_t *thresholds = json_array();
    for (int i = 0; i < 12; i++) {
        json_push(&thresholds, make_threshold(&family, &random));
    }
    json_t *job =
        json_pack("{s{so} s{s{so}} s[s] so ss}", "dataset", "table", tables[CHAMPION], "variants",
                  "noise", "table", tables[VARIANT], "metrics", family.metrics[0], "thresholds",
                  thresholds, "compare_to", "run:earlier");
    json_t *champion = evaluate_job(json_deep_copy(job));
    json_object_set_new(json_object_get(job, "dataset"), "table", tables[CLEAN]);
    struct job_host host = {.refs.data_root = -1, .user_data = champion, .find_run = give_champion};
    json_t *run = evaluate_with_host(job, &host);
    json_decref(champion);
    return run;
}

static bool passes(const json_t *judged)
{
    const char *verdict = json_string_value(json_object_get(judged, "verdict"));
    return verdict && strcmp(verdict, "pass") == 0;
}

/* A clean table with other rows is a sound input in itself; it is its comparisons that break. */
static bool rests_on(const json_t *check, enum input input)
{
    bool reads_variant =
        json_object_get(check, "variant") || json_object_get(check, "max_degradation_percent");
    bool reads_champion = json_object_get(check, "max_regression") ||
                          json_object_get(check, "max_regression_percent");
    return input == VARIANT    ? reads_variant
           : input == CHAMPION ? reads_champion
                               : reads_variant || reads_champion;
}

Test(no_false_pass, spoiling_an_input_never_makes_or_leaves_a_pass)
{
    size_t passes_undone = 0;
    for (uint64_t seed = 0; seed < 4 * INPUT_COUNT * (SPOIL_COUNT - 1); seed++) {
        enum input input = seed % INPUT_COUNT;
        enum spoil spoil = 1 + seed / INPUT_COUNT % (SPOIL_COUNT - 1);
        json_t *intact = run_scenario(seed, input, INTACT);
        json_t *spoiled = run_scenario(seed, input, spoil);
        cr_assert_null(json_at(intact, "error/detail"), "%s",
                       json_string_value(json_at(intact, "error/detail")));
        bool is_unreadable = spoil <= GARBLED || spoil == PREDICTION_NULL;
        for (size_t i = 0; i < json_array_size(json_at(intact, "checks")); i++) {
            const json_t *before = json_array_get(json_at(intact, "checks"), i);
            const json_t *after = json_array_get(json_at(spoiled, "checks"), i);
            if (rests_on(before, input) || (input == CLEAN && is_unreadable)) {
                cr_assert_not(passes(after) || passes(spoiled), "seed %zu: %s", (size_t)seed,
                              json_string_value(json_object_get(after, "reason")));
                passes_undone += passes(before);
            } else if (input != CLEAN) {
                cr_assert(json_equal(before, after), "seed %zu, check %zu", (size_t)seed, i);
            }
        }
        json_decref(intact);
        json_decref(spoiled);
    }
    cr_assert_gt(passes_undone, 100);
}

Test(no_false_pass, a_failed_allocation_is_an_error_and_never_a_verdict)
{
    cr_assert(evaluate_survives_each_failure(
        "{'dataset': {'table': {'text': "
        "'id,label,prediction,a,b\\n1,1,1,x,p\\n2,0,1,y,p\\n3,1,0,y,q\\n4,0,0,x,q'}},"
        " 'variants': {'v': {'predictions': {'text': 'id,prediction\\n1,0\\n2,0\\n3,1\\n4,0'}}},"
        " 'sample': {'size': 3}, 'slice_by': [['a', 'b']], 'metrics': ['rul.nasa_score', "
        "'classification.recall'],"
        " 'thresholds': [{'metric': 'recall', 'min': 0.1, 'class': '*', 'slice': {'a': '*'}, "
        "'confidence': 0.9},"
        "  {'metric': 'recall', 'max_gap': 0.5, 'slice': {'b': '*'}},"
        "  {'metric': 'recall', 'max_degradation_percent': 5}]}"));
}
