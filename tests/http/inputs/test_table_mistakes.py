"""Mistakes in tables that must not pass, each beside the honest input that must."""

import pytest

ACCURACY, MAE, MTTR = "classification.accuracy", "regression.mae", "operational.mttr"


@pytest.fixture
def judge(service):
    """Runs a job whose limit any value meets. Texts stand for refs, with a space for a newline."""

    def run(metric, job=(), **dataset):
        for key in {"table", "truth", "predictions"} & dataset.keys():
            dataset[key] = {"text": dataset[key].replace(" ", "\n").replace("~", " ")}
        limit = {"min": 1e-9} if metric == ACCURACY else {"max": 1e9}
        threshold = {"metric": metric.split(".")[1], **limit}
        return service.evaluate(
            {"dataset": dataset, "metrics": [metric], "thresholds": [threshold], **dict(job)}
        )

    return run


def passed_value(run):
    assert run["verdict"] == "pass", run["error"] or run["checks"]
    return run["checks"][0]["observed"]


def complaint(run):
    assert run["verdict"] != "pass"
    return run["error"]["detail"] if run["error"] else run["checks"][0]["reason"]


@pytest.mark.parametrize(
    ("metric", "table", "field", "settings"),
    [
        (
            ACCURACY,
            "label,prediction 042,42 7,7",
            "number_spelling",
            {"ignore": 1, "distinct": 0.5},
        ),
        (ACCURACY, "label,prediction 2.1,2.10 7,7", "number_spelling", {"distinct": 0.5}),
        (ACCURACY, "label,prediction a~~b,a~b c,c", "letter_case", {"ignore": 1, "distinct": 0.5}),
        (ACCURACY, "label,prediction cat,cat. c,c", "letter_case", {"ignore": 1, "distinct": 0.5}),
        (MTTR, "start,end 46095,46095.5", "date_format", {"serial": 12, "epoch": 0.5 / 3600}),
        (MTTR, "start,end 20260314090000,20260314210000", "date_format", {"YYYYMMDD": 12}),
        (
            MTTR,
            "start,end 2026-07-01T00:00,2026-07-01T01:00Z",
            "timezone",
            {"UTC": 1, "Europe/Paris": 3},
        ),
    ],
)
def test_a_doubt_names_the_field_that_settles_it(judge, metric, table, field, settings):
    assert f'"{field}"' in complaint(judge(metric, table=table))
    for setting, value in settings.items():
        assert passed_value(judge(metric, table=table, **{field: setting})) == pytest.approx(value)


@pytest.mark.parametrize(
    ("metric", "table", "words"),
    [
        (ACCURACY, "1,0 0,1 label,prediction 1,1", "line 1 stands above the header"),
        (ACCURACY, "a,b label,prediction a,a", "line 1 stands above the header"),
        (ACCURACY, "label,prediction a,b id,label,prediction 1,a,a", "line 2 stands above"),
        (ACCURACY, "label,prediction a,a prediction,label b,a", "line 3 is a second header"),
        (ACCURACY, "label,prediction a,a #N/A,#N/A", "#N/A"),
        (ACCURACY, "label,prediction a,a nan,nan", "missing_as_class"),
        (MAE, "label,prediction $1,\u00a51", "mixed_currencies"),
        (MAE, "shop,label,prediction a,1,2 b,3,5 Total,4,7", "Total"),
        (MAE, "shop,label,prediction a,1,2 b,3,5 c,7,4 Summe,11,11", "total_row"),
        (MAE, "label,prediction,weight 1,2,3", "unmapped_column"),
        ("conformal.set_size", 'label,prediction_set 1,"[0,1,0]"', "indicator"),
        ("conformal.set_size", '{"label":1,"prediction_set":[1]} {"label":1}', "lacks the key"),
    ],
)
def test_one_table_is_not_scored_on_a_guess(judge, metric, table, words):
    assert words in complaint(judge(metric, table=table))


@pytest.mark.parametrize(
    ("truth", "predictions", "words"),
    [
        ("txn,label a,1 b,0", "txn,prediction b,1 a,0", '"id": "txn"'),
        ("n,label 1,1 2,0 3,1", "n,prediction 2,1 3,0 4,1", '"id": "n"'),
        (",label 1,1 0,0", ",prediction 0,1 1,0", '"id": ""'),
        ("txn,label a,1 b,0", "txn,prediction c,1 d,0", "inputs_disagree"),
        ("id,label a,1 b,0", "id,label,prediction a,0,1 b,1,0", "inputs_disagree"),
        ("label 1  0 1", "prediction 1 0  1", "blank line"),
        ("0 1 0", "0 1 1", "first_line_is_zero"),
    ],
)
def test_rows_pair_by_position_only_if_nothing_contradicts_it(judge, truth, predictions, words):
    assert words in complaint(judge(ACCURACY, truth=truth, predictions=predictions))


@pytest.mark.parametrize(
    ("truth", "predictions"),
    [
        ("txn,label a,1 b,0", "TXN,prediction a,1 b,1"),
        ("x,label 1.23456,1 7.0,0", "x,prediction 1.235,1 7,1"),
        (",label 17,1 4,0", ",prediction 0,1 1,1"),
        ("day,label 2026-03-14,1 2026-03-15,0", "day,prediction 2026-03-14T00:00,1 2026-03-15,1"),
        ("label,prediction 1,0 0,0", "prediction 1 1"),
        ("label Zu\u0308rich Bern", "prediction Z\u00fcrich Z\u00fcrich"),
    ],
)
def test_honest_inputs_pair_by_position(judge, truth, predictions):
    run = judge(ACCURACY, truth=truth, predictions=predictions)
    assert passed_value(run) == 0.5
    assert run["results"]["accuracy"]["protocol"]["rows_paired_by"] == "position"


def test_one_column_cannot_be_both_label_and_prediction(judge):
    run = judge(ACCURACY, table="y,z 1,0", columns={"label": "y", "prediction": "y"})
    assert "predictions_are_truth" in complaint(run)


def test_a_group_in_two_spellings_is_not_split_unasked(judge):
    table, job = "site,label,prediction 1,1,1 1.0,1,0", {"slice_by": ["site"]}
    assert "number_spelling" in complaint(judge(ACCURACY, job, table=table))
    run = judge(ACCURACY, job, table=table, number_spelling="ignore")
    assert list(run["results"]["accuracy"]["slices"]["site"]["groups"]) == ["1"]


@pytest.mark.parametrize("time", ["2026-03-29T02:30", "2026-10-25T02:30"])
def test_a_local_time_that_is_no_single_instant_is_refused(judge, time):
    run = judge(MTTR, table=f"start,end {time},2026-12-01", timezone="Europe/Paris")
    assert "skipped" in complaint(run) and "line 2" in complaint(run)


@pytest.mark.parametrize("setting", [{"format": "parquet"}, {"format": "kitti"}, {"sheet": "a"}])
def test_a_stated_setting_is_never_ignored(judge, setting):
    assert next(iter(setting)) in complaint(
        judge(ACCURACY, table="label,prediction 1,1", **setting)
    )
