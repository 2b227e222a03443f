"""Gates that need more than one run, or more rows than a case file should hold."""

import hashlib
import random

import pytest
from service import Service


def table(right, count=400, lucky=()):
    """The first `right` rows are predicted rightly, and so are the `lucky` ones."""
    rows = [
        {
            "id": f"r{i}",
            "label": i % 2,
            "prediction": i % 2 if i < right or i in lucky else 1 - i % 2,
            "site": "north" if i < count // 2 else "south",
        }
        for i in range(count)
    ]
    return {"rows": rows}


def job(ref, *thresholds, **fields):
    return {
        "dataset": {"table": ref},
        "metrics": ["classification.accuracy", "classification.recall"],
        "thresholds": [{"metric": "accuracy", **threshold} for threshold in thresholds],
        **fields,
    }


def verdicts(run):
    return [check["verdict"] for check in run["checks"]]


def test_a_candidate_is_held_to_the_champion_and_the_run_says_what_moved(service):
    champion = service.evaluate(job(table(360), model="gated", slice_by=["site"]))
    service.call("PUT", "/v1/models/gated/aliases/champion", {"run": champion["id"]})
    shuffled = table(340)
    random.Random(1).shuffle(shuffled["rows"])
    run = service.evaluate(
        job(
            shuffled,
            {"max_regression": 0.05},
            {"max_regression_percent": 5},
            {"max_regression": 0.05, "slice": {"site": "*"}},
            {"max_regression": 0.1, "confidence": 0.95},
            {"max_regression": 0.055, "confidence": 0.95},
            {"max_regression": 0.01, "confidence": 0.95},
            model="gated",
            compare_to="alias:champion",
        )
    )
    assert verdicts(run) == ["pass", "fail", "fail", "pass", "na", "fail"]
    assert run["checks"][3]["interval"]["method"] == "paired bootstrap"
    comparison = run["results"]["accuracy"]["comparison"]
    assert (comparison["run"], comparison["value"]) == (champion["id"], 0.9)
    assert comparison["moved"][0]["group"] == "south"
    assert comparison["moved"][0]["change"] == pytest.approx(-0.1)


def test_another_truth_or_config_cannot_be_compared(service):
    earlier = f"run:{service.evaluate(job(table(100)))['id']}"
    other_truth = job(table(399, count=399), {"max_regression": 0.5}, compare_to=earlier)
    other_config = job(table(400), {"metric": "recall", "max_regression": 0.5}, compare_to=earlier)
    other_config["metrics"] = [{"name": "classification.recall", "config": {"average": "macro"}}]
    for request, word in ((other_truth, "truth"), (other_config, "config")):
        (check,) = service.evaluate(request)["checks"]
        assert check["verdict"] == "na" and word in check["reason"]


def test_a_champion_whose_predictions_were_overwritten_gives_no_interval(tmp_path):
    def write(right):
        lines = [f"{r['id']},{r['label']},{r['prediction']}\n" for r in table(right)["rows"]]
        (tmp_path / "latest.csv").write_text("id,label,prediction\n" + "".join(lines))

    with Service(data_root=tmp_path) as service:
        write(360)
        earlier = f"run:{service.evaluate(job('file:latest.csv'))['id']}"
        write(380)
        limits = {"max_regression": 0.1}, {"max_regression": 0.1, "confidence": 0.95}
        run = service.evaluate(job("file:latest.csv", *limits, compare_to=earlier))
        assert verdicts(run) == ["pass", "na"]
        assert "no longer be read" in run["checks"][1]["reason"]


def test_intervals_repeat_with_the_seed_and_tighten_with_pairing(service):
    def interval(variant, seed):
        limit = {"max_degradation_percent": 20, "confidence": 0.95}
        request = job(table(200), limit, variants={"v": {"table": variant}}, seed=seed)
        return service.evaluate(request)["checks"][0]["interval"]

    close, unrelated = table(180), table(0, lucky=range(220, 400))
    assert interval(close, 1) == interval(close, 1) != interval(close, 2)
    narrow, wide = interval(close, 1), interval(unrelated, 1)
    assert wide["lower"] < narrow["lower"] < 10 < narrow["upper"] < wide["upper"]


def test_an_unchanged_variant_is_bounded_by_what_the_units_can_show(service):
    limits = [{"max_degradation_percent": limit, "confidence": 0.95} for limit in (0.1, 5)]
    run = service.evaluate(job(table(360), *limits, variants={"same": {"table": table(360)}}))
    assert verdicts(run) == ["na", "pass"]
    assert "variant_identical" in [warning["code"] for warning in run["warnings"]]


def test_robustness_is_summed_up_by_transform_and_severity(service):
    variants = {
        name: {"transform": name[:-2], "severity": int(name[-1]), "table": table(right)}
        for name, right in (("fog-3", 200), ("fog-1", 280), ("snow-1", 240))
    }
    run = service.evaluate(job(table(320), variants=variants))
    robustness = run["results"]["accuracy"]["robustness"]
    assert robustness["mean_corrupted"] == pytest.approx(0.6)
    assert robustness["ratio_to_clean"] == pytest.approx(0.75)
    points = robustness["transforms"]["fog"]["points"]
    assert [(point["severity"], point["value"]) for point in points] == [(1, 0.7), (3, 0.5)]


def test_samples_name_the_worst_rows_and_those_that_a_variant_broke(service):
    run = service.evaluate(job(table(398), variants={"noise": {"table": table(395)}}))
    samples = service.get(f"/v1/runs/{run['id']}/samples")["items"]
    found = {(sample["kind"], sample["id"]) for sample in samples}
    assert found == {("worst", "r398"), ("worst", "r399")} | {
        ("broken", f"r{i}") for i in (395, 396, 397)
    }


def test_a_dry_run_gives_the_sample_and_predictions_need_cover_no_more(service):
    rows = table(400)["rows"]
    lowest = sorted(rows, key=lambda row: hashlib.sha256(f"7:{row['id']}".encode()).digest())[:25]
    request = job(None, sample={"size": 25, "seed": 7})
    request["dataset"] = {"truth": {"rows": rows}, "predictions": {"rows": lowest}}
    sample = service.call("POST", "/v1/jobs?dry_run=true", request).json()["sample"]
    assert sorted(sample["ids"]) == sorted(row["id"] for row in lowest)
    assert service.evaluate(request)["sample"] == {"size": 25, "seed": 7, "of": 400}
