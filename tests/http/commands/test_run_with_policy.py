"""`assay run --policy`, and with it the merge that the server shares."""

import json

import pytest
from command import ERROR, FAIL, NA, PASS, run_job
from policies import POLICY, candidate, policy_with, predictions


@pytest.fixture
def under(tmp_path):
    def run(policy, job, *flags):
        (tmp_path / "fraud.json").write_text(json.dumps(policy))
        return run_job(job, "--policy", tmp_path / "fraud.json", *flags)

    return run


def pointers(run):
    return [error["pointer"] for error in run["error"]["errors"]]


def test_the_policy_supplies_the_truth_and_the_limits(under):
    code, run = under(POLICY, candidate(9, tags={"branch": "main"}, model_version="7"))
    assert (code, run["policy"]) == (PASS, {"name": "fraud", "version": None})
    assert (run["tags"], run["model_version"]) == ({"branch": "main"}, "7")
    assert under(POLICY, candidate(7))[0] == FAIL


def test_a_saved_run_stands_in_for_the_policys_alias(under, tmp_path):
    limits = [{"metric": "accuracy", "max_regression": 0.01}]
    policy = policy_with(compare_to="alias:champion", thresholds=limits)
    assert under(policy, candidate(9), "--output", tmp_path / "run.json")[0] == NA
    assert under(policy, candidate(8), "--compare-to", tmp_path / "run.json")[0] == FAIL


@pytest.mark.parametrize(
    "fields, pointer",
    [
        ({"thresholds": []}, "/thresholds"),
        ({"metrics": ["classification.accuracy"]}, "/metrics"),
        ({"accept": []}, "/accept"),
        ({"seed": 1}, "/seed"),
        ({"sample": {"size": 1}}, "/sample"),
        ({"slice_by": ["site"]}, "/slice_by"),
        ({"compare_to": "run:x"}, "/compare_to"),
        ({"inference": {"url": "http://127.0.0.1:1/"}}, "/inference"),
        ({"model": "credit"}, "/model"),
        ({"model": None}, "/model"),
        ({"tags": {"owner": "me"}}, "/tags/owner"),
        ({"dataset": {}}, "/dataset/predictions"),
        ({"dataset": {"predictions": predictions(9), "truth": predictions(9)}}, "/dataset/truth"),
        ({"dataset": {"predictions": predictions(9), "columns": {}}}, "/dataset/columns"),
        ({"variants": {"mine": {"predictions": predictions(9)}}}, "/variants/mine"),
        ({"variants": {"noisy": {"table": predictions(9)}}}, "/variants/noisy/table"),
        ({"variants": {"noisy": {"severity": 1}}}, "/variants/noisy/severity"),
        ({"datasets": {"extra": {"truth": predictions(9)}}}, "/datasets/extra/truth"),
        ({"datasets": {"extra": {"table": predictions(9)}}}, "/datasets/extra/table"),
    ],
)
def test_a_submitter_sets_nothing_else(under, fields, pointer):
    extra = {"extra": {"truth": POLICY["job"]["dataset"]["truth"]}}
    policy = policy_with(variants={"noisy": {}}, datasets=extra, tags={"owner": "risk"})
    code, run = under(policy, candidate(9) | fields)
    assert (code, pointers(run)) == (ERROR, [pointer])


def test_a_variant_that_is_left_out_is_missing(under):
    limits = [*POLICY["job"]["thresholds"], {"metric": "accuracy", "max_degradation_percent": 20}]
    policy = policy_with(variants={"noisy": {"severity": 2}}, thresholds=limits)
    assert under(policy, candidate(9))[0] == NA
    assert (
        under(policy, candidate(9, variants={"noisy": {"predictions": predictions(8)}}))[0] == PASS
    )


def test_a_submitter_fills_in_a_further_dataset(under):
    metrics = ["classification.accuracy", {"name": "regression.mae", "dataset": "extra"}]
    policy = policy_with(datasets={"extra": {}}, metrics=metrics)
    table = {"rows": [{"label": 1.5, "prediction": 2.5}, {"label": 3, "prediction": 2}]}
    code, run = under(policy, candidate(9, datasets={"extra": {"table": table}}))
    assert (code, run["results"]["mae"]["value"]) == (PASS, 1)
    assert pointers(under(policy, candidate(9))[1]) == ["/datasets/extra"]


@pytest.mark.parametrize(
    "policy, pointer",
    [
        (POLICY | {"models": []}, "/models"),
        (POLICY | {"models": ["a*b"]}, "/models/0"),
        (POLICY | {"modles": []}, "/modles"),
        (policy_with(thresholds=[]), "/job/thresholds"),
        (policy_with(thresholds=[{"metric": "f1", "min": 0.5}]), "/job/thresholds/0/metric"),
        (policy_with(dataset={}), "/job/dataset/truth"),
        (policy_with(model="fraud-eu"), "/job/model"),
        (policy_with(variants={"v": {"predictions": "file:x"}}), "/job/variants/v/predictions"),
    ],
)
def test_a_policy_is_checked_as_a_job(under, policy, pointer):
    code, run = under(policy, candidate(9))
    assert code == ERROR and f'(at "{pointer}")' in run["error"]["detail"]


def test_a_policy_cannot_be_claimed_without_its_file():
    whole = POLICY["job"] | candidate(9)
    whole["dataset"] = POLICY["job"]["dataset"] | whole["dataset"]
    for claimed in ("fraud", {"name": "fraud", "version": 1}):
        assert run_job(whole | {"policy": claimed})[0] == ERROR
