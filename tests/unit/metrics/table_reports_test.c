/* What a run of table metrics shows beside its values. */
#include <criterion/criterion.h>
#include <string.h>

#include "tests/lib/evaluate.h"

TestSuite(table_reports, .timeout = TEST_SECONDS);

#define JOB(table, metrics, more)                                                                  \
    "{'dataset': {'table': {'text': '" table "'}}, 'metrics': [" metrics "]" more "}"

#define BY_SITE ", 'slice_by': ['site']"

static const char binary[] =
    JOB("label,score,site,group\\n1,0.9,a,f\\n0,0.7,a,m\\n1,0.6,b,m\\n0,0.2,b,f\\n",
        "'classification.f1', 'classification.roc_auc', 'classification.log_loss', "
        "{'name': 'calibration.ece', 'config': {'binning': 'quantile', 'bins': 2}}, "
        "'fairness.equalized_odds_difference', 'fairness.demographic_parity_ratio'",
        BY_SITE);

static const char multiclass[] = JOB(
    "label,score_10,score_9,score_cat,prediction_set\\n10,2,1,0,9|10\\ncat,0,2,1,9\\n9,0,1,0,9\\n",
    "'classification.recall', 'classification.top_k_accuracy', 'conformal.coverage', "
    "{'name': 'classification.pr_auc', 'config': {'average': 'micro'}}, "
    "{'name': 'calibration.mce', 'config': {'from_logits': true}}",
    "");

static const char forecast[] =
    JOB("unit,cycle,label,prediction,quantile_0.9,quantile_0.1\\na,1,9,7,10,5\\na,2,8,9,7,5\\n",
        "'regression.r2', 'regression.crps', "
        "{'name': 'rul.nasa_score', 'config': {'label_cap': 8}}",
        "");

static const char series[] =
    JOB("series,timestamp,label,score\\nb,1,0,0.3\\na,2,1,0.4\\na,1,0,0.6\\na,3,1,0.1\\n",
        "'anomaly.range_f1', {'name': 'anomaly.vus_pr', 'config': {'window': 4}}, "
        "{'name': 'anomaly.recall_at_budget', 'config': {'budget': 1}}",
        "");

static const char logs[] =
    JOB("timestamp,latency,label,start,end\\n1,30,0,1,5\\n7,10,1,7,8\\n8,20,0,9,9\\n",
        "{'name': 'operational.latency_p50', 'config': {'period_start': 2}}, "
        "'operational.throughput', 'operational.false_alarms_per_shift', 'operational.mtbf'",
        "");

static void expect_at(const char *job, const char *path, const char *expected)
{
    json_t *run = evaluate_text(job), *wanted = json_loads(expected, JSON_DECODE_ANY, NULL);
    char *got = json_dumps(json_at(run, path), JSON_ENCODE_ANY);
    cr_expect(json_equal(json_at(run, path), wanted), "%s is %s", path, got);
    free(got);
    json_decref(wanted);
    json_decref(run);
}

Test(table_reports, curves_turn_at_each_score)
{
    expect_at(binary, "details/roc_curve/series/0/points",
              "[[0, 0], [0, 0.5], [0.5, 0.5], [0.5, 1], [1, 1]]");
    expect_at(binary, "details/precision_recall_curve/series/0/points",
              "[[0, 1], [0.5, 1], [0.5, 0.5], [1, 0.666666667], [1, 0.5]]");
    expect_at(binary, "details/reliability_curve/series/0/points",
              "[[0.4, 0.5, 2], [0.8, 0.5, 2]]");
}

Test(table_reports, the_matrix_has_numbers_by_value_and_truth_by_row)
{
    expect_at(binary, "details/confusion_matrix/counts", "[[1, 1], [0, 2]]");
    expect_at(multiclass, "details/confusion_matrix/labels", "[\"9\", \"10\", \"cat\"]");
    expect_at(multiclass, "details/confusion_matrix/counts", "[[1, 0, 0], [0, 1, 0], [1, 0, 0]]");
}

Test(table_reports, groups_show_their_rates_and_sizes)
{
    expect_at(binary, "details/group_selection_rates/rows", "[[\"m\", 1, 2], [\"f\", 0.5, 2]]");
    expect_at(binary, "details/group_error_rates/rows/1", "[\"m\", 1, 1, 1, 1]");
}

Test(table_reports, forecasts_series_and_latencies_have_plots)
{
    expect_at(forecast, "details/quantile_coverage/series/0/points", "[[0.1, 0], [0.9, 0.5]]");
    expect_at(forecast, "details/label_by_forecast/series/0/points", "[[7, 9, 1], [9, 8, 1]]");
    expect_at(series, "details/timeline/series/0/points", "[[0, 0.6], [1, 0.4], [2, 0.1]]");
    expect_at(series, "details/timeline/series/1/points", "[[0, 0.1], [1, 0.6], [2, 0.6]]");
    expect_at(logs, "details/latency_percentiles/series/0/points/50", "[50, 15]");
}

Test(table_reports, remaining_life_is_plotted_for_the_scored_rows)
{
    expect_at(forecast, "details/remaining_life/series/0/points", "[[8, 9, 1]]");
}

Test(table_reports, coverage_is_plotted_by_size_without_unbounded_intervals)
{
    expect_at(multiclass, "details/coverage_by_size/series/0/points", "[[1, 0.5, 2], [2, 1, 1]]");
    expect_at(JOB("label,lower,upper\\n1,0,2\\n5,0,2\\n1,0,3\\n1,0,inf\\n1,inf,inf\\n",
                  "'conformal.coverage'", ""),
              "details/coverage_by_size/series/0/points", "[[2, 0.5, 2], [3, 1, 1]]");
}

Test(table_reports, downtime_climbs_through_merged_outages)
{
    expect_at(
        JOB("start,end\\n7200,14400\\n3600,10800\\n",
            "{'name': 'operational.mttr', 'config': {'period_start': 0, 'period_end': 36000}}", ""),
        "details/downtime/series/0/points", "[[0, 0], [1, 0], [4, 3], [10, 3]]");
}

Test(table_reports, the_protocol_holds_what_was_resolved)
{
    expect_at(binary, "results/f1/protocol/positive_label", "\"1\"");
    expect_at(multiclass, "results/recall/protocol/average", "\"macro\"");
    expect_at(logs, "results/latency_p50/protocol/rows_outside_period", "1");
}

Test(table_reports, any_allocation_may_fail)
{
    const char *const jobs[] = {binary, multiclass, forecast, series, logs};
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) {
        cr_expect(evaluate_survives_each_failure(jobs[i]), "%s", jobs[i]);
    }
}
