#include <criterion/criterion.h>
#include <stdio.h>

#include "tests/lib/evaluate.h"

TestSuite(table_loader, .timeout = TEST_SECONDS);

Test(table_loader, a_sampled_join_survives_each_failed_allocation)
{
    cr_assert(evaluate_survives_each_failure(
        "{'dataset': {'columns': {'weight': 'w'}, 'letter_case': 'ignore', 'truth': {'text':"
        "  'Title\\nid;label;w;g\\na;Cat;1;x\\n\\nb;dog;0;y\\nc;dog;2,5;x\\nd;cat;1;y'},"
        "  'predictions': {'rows': [{'id': 'd', 'score_cat': 0.9, 'score_dog': 0.1},"
        "   {'id': 'a', 'score_cat': 0.4, 'score_dog': 0.6},"
        "   {'id': 'c', 'score_cat': 0, 'score_dog': 1}]}},"
        " 'sample': {'size': 3}, 'slice_by': ['g'], 'metrics': ['classification.accuracy']}"));
}

Test(table_loader, sets_and_a_variant_survive_each_failed_allocation)
{
    cr_assert(evaluate_survives_each_failure(
        "{'dataset': {'table': {'text': 'label,prediction_set\\n1,1|2\\n2,[3]\\n3,\\n'}},"
        " 'variants': {'v': {'table': {'rows': [{'label': 1, 'prediction_set': [1]},"
        "  {'label': 2, 'prediction_set': [2]}, {'label': 3, 'prediction_set': []}]}}},"
        " 'metrics': ['conformal.coverage']}"));
}

Test(table_loader, a_second_pass_survives_each_failed_allocation)
{
    cr_assert(evaluate_survives_each_failure(
        "{'dataset': {'table': {'text': 'timestamp\\n03/04/2026\\n03/14/2026\\n'}},"
        " 'metrics': ['operational.throughput']}"));
}

struct fingerprint {
    char text[40];
};

static struct fingerprint fingerprint_of(const char *dataset, const char *metric)
{
    char job[1000];
    snprintf(job, sizeof job,
             "{'dataset': {%s}, 'metrics': [{'name': '%s', 'config': {'metric_name': 'm'}}]}",
             dataset, metric);
    json_t *run = evaluate_text(job);
    const char *text = json_string_value(json_at(run, "results/m/truth_fingerprint"));
    cr_assert(text, "%s", json_string_value(json_at(run, "error/detail")));
    struct fingerprint fingerprint;
    snprintf(fingerprint.text, sizeof fingerprint.text, "%s", text);
    json_decref(run);
    return fingerprint;
}

#define PLAIN "'table': {'text': 'id,label,prediction,latency\\n7,1,1,5\\n8,0,1,6'}"
#define ACCURACY "classification.accuracy"

/* Runs store it, so a change here would make every stored run incomparable. */
Test(table_loader, the_fingerprint_never_changes)
{
    cr_assert_str_eq(fingerprint_of(PLAIN, ACCURACY).text, "871b70489ab1225b");
}

Test(table_loader, the_fingerprint_is_of_the_truth_alone)
{
    const char *const same[][2] = {
        {PLAIN, "regression.mae"},
        {PLAIN, "operational.latency_p50"},
        {"'table': {'rows': [{'id': 8, 'label': false, 'score': 0}, {'id': 7, 'label': 1.0, "
         "'score': 0}]}",
         ACCURACY},
        {"'truth': {'text': 'id,label,w\\n8,no,1\\n9,1,0\\n7,1,1'}, 'columns': {'weight': 'w'},"
         "'predictions': {'text': 'id,prediction\\n7,0\\n8,0'}",
         ACCURACY},
    };
    const char *const different[] = {
        "'table': {'text': 'id,label,prediction\\n7,0,1\\n8,1,1'}",
        "'table': {'text': 'id,label,prediction\\n07,1,1\\n8,0,1'}",
        "'table': {'text': 'id,label,prediction\\n7,1,1'}",
        "'table': {'text': 'id,label,score,w\\n7,1,1,2\\n8,0,1,1'}, 'columns': {'weight': 'w'}",
    };
    struct fingerprint plain = fingerprint_of(PLAIN, ACCURACY);
    for (size_t i = 0; i < COUNT_OF(same); i++) {
        cr_expect_str_eq(fingerprint_of(same[i][0], same[i][1]).text, plain.text, "case %zu", i);
    }
    for (size_t i = 0; i < COUNT_OF(different); i++) {
        cr_expect_str_neq(fingerprint_of(different[i], ACCURACY).text, plain.text, "case %zu", i);
    }
}
