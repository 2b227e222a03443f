#include "tests/lib/evaluate.h"

#include <criterion/criterion.h>
#include <math.h>

TestSuite(evaluate, .timeout = TEST_SECONDS);

static json_t *mae_job(json_t *threshold)
{
    json_t *rows = json_array();
    for (int i = 0; i < 50; i++) {
        json_push(&rows, json_pack("{si sf}", "label", i, "prediction", i + i % 7 / 4.0));
    }
    json_put(&threshold, "metric", json_string("mae"));
    return json_pack("{s{s{so}} s[s] s[o]}", "dataset", "table", "rows", rows, "metrics",
                     "regression.mae", "thresholds", threshold);
}

struct reported_progress {
    double last;
    double longest_step;
};

static void note_progress(void *data, double fraction, const char *stage)
{
    (void)stage;
    struct reported_progress *progress = data;
    cr_assert(fraction >= progress->last && fraction <= 1);
    progress->longest_step = fmax(fraction - progress->last, progress->longest_step);
    progress->last = fraction;
}

Test(evaluate, progress_rises_steadily_through_a_bootstrap)
{
    struct reported_progress progress = {0};
    struct job_host host = {
        .refs.data_root = -1, .user_data = &progress, .progress = note_progress};
    json_decref(
        evaluate_with_host(mae_job(json_pack("{si sf}", "max", 2, "confidence", 0.9)), &host));
    cr_assert_gt(progress.last, 0.98);
    cr_assert_lt(progress.longest_step, 0.05);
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

static json_t *run_against(json_t *champion, const char *accepted)
{
    json_t *job = mae_job(json_pack("{si}", "max_regression", 0));
    json_put(&job, "compare_to", json_string("run:earlier"));
    json_put(&job, "accept", json_pack("[s*]", accepted));
    struct job_host host = {.refs.data_root = -1, .user_data = champion, .find_run = give_champion};
    return evaluate_with_host(job, &host);
}

/* The first release stored a `doubt`, and a later one may store a code that this one lacks. */
Test(evaluate, another_versions_doubt_about_a_champion_still_counts)
{
    json_t *doubts[] = {
        json_pack("{ss}", "doubt", "it is odd"),
        json_pack("{s[{ss ss}]}", "warnings", "code", "from_the_future", "message", "it is odd")};
    for (size_t i = 0; i < COUNT_OF(doubts); i++) {
        json_t *champion = evaluate_job(mae_job(json_pack("{si}", "max", 2)));
        json_object_update_new(json_at(champion, "results/mae"), doubts[i]);
        json_t *run = run_against(champion, NULL);
        json_t *lifted = run_against(champion, "stored_doubt");
        const char *reason = json_string_at(json_array_get(json_at(run, "checks"), 0), "reason");
        cr_assert_str_eq(json_string_at(run, "verdict"), "na");
        cr_assert(strstr(reason, "in that run, it is odd (warning stored_doubt)"), "%s", reason);
        cr_assert_str_eq(json_string_at(lifted, "verdict"), "pass");
        json_decref(lifted);
        json_decref(run);
        json_decref(champion);
    }
}
