"""What a bootstrap takes as its units, and that their order plays no part."""

import random

import pytest


def bounds(run):
    return [check.get("interval") for check in run["checks"]]


def accuracy_job(rows, limit=0.92, **fields):
    return {
        "dataset": {"table": {"rows": rows}},
        "metrics": ["classification.accuracy"],
        "thresholds": [{"metric": "accuracy", "min": limit, "confidence": 0.95}],
        **fields,
    }


@pytest.mark.parametrize("has_ids", [True, False])
def test_the_order_of_rows_never_changes_the_bounds(service, has_ids):
    rng = random.Random(5)
    rows = [
        {"label": 0, "prediction": rng.gauss(0, 1), "site": "ab"[i % 2]}
        | ({"id": i} if has_ids else {})
        for i in range(80)
    ]
    limit = {"metric": "mae", "max": 1, "confidence": 0.95}
    job = {
        "dataset": {"table": {"rows": rows}},
        "metrics": ["regression.mae"],
        "thresholds": [limit, {**limit, "slice": {"site": "a"}}],
    }
    first = bounds(service.evaluate(job))
    for _ in range(3):
        rng.shuffle(rows)
        assert bounds(service.evaluate(job)) == [pytest.approx(each) for each in first]


def test_rows_with_one_id_are_one_unit(service):
    once = [{"id": i, "label": i % 2, "prediction": i % 2} for i in range(40)]
    lower = bounds(service.evaluate(accuracy_job(once)))[0]["lower"]
    assert service.evaluate(accuracy_job(once * 5))["verdict"] == "na"
    accepted = {"accept": ["repeated_rows"]}
    repeated = service.evaluate(accuracy_job(once * 5, **accepted))
    assert bounds(repeated)[0]["lower"] == pytest.approx(lower)
    assert service.evaluate(accuracy_job(once[:10] * 3, limit=0.9, **accepted))["verdict"] == "na"


def test_a_reason_calls_its_bounds_one_sided(service):
    rows = [{"label": i % 2, "prediction": i % 2} for i in range(40)]
    reason = service.evaluate(accuracy_job(rows))["checks"][0]["reason"]
    assert "one-sided 95% confidence bounds are 0.9278 and 1" in reason


def scans(column, patients=40):
    """The first two patients are wrong in all of their twenty scans."""
    return [
        {column: f"p{patient}", "label": scan % 2, "prediction": (scan + (patient < 2)) % 2}
        for patient in range(patients)
        for scan in range(20)
    ]


def test_rows_of_one_patient_are_resampled_together(service):
    assert service.evaluate(accuracy_job(scans("patient")))["verdict"] == "pass"
    run = service.evaluate(accuracy_job(scans("patient"), resample_by="patient"))
    assert run["verdict"] == "na" and bounds(run)[0]["lower"] < 0.88
    assert "same patient count as one unit" in run["checks"][0]["reason"]
    for default in ("series", "id"):
        assert bounds(service.evaluate(accuracy_job(scans(default)))) == bounds(run)
    few = service.evaluate(accuracy_job(scans("patient", 29), 0.1, resample_by="patient"))
    assert few["verdict"] == "na" and "30 units" in few["checks"][0]["reason"]


def test_a_sample_keeps_whole_patients(service):
    job = accuracy_job(scans("patient"), resample_by="patient", slice_by=["patient"])
    run = service.evaluate({**job, "sample": {"size": 7}})
    groups = run["results"]["accuracy"]["slices"]["patient"]["groups"].values()
    assert sorted(group["samples"] for group in groups) == [0] * 33 + [20] * 7


def test_a_column_that_is_absent_is_never_ignored(service):
    run = service.evaluate(accuracy_job(scans("patient"), resample_by="person"))
    assert run["status"] == "failed" and "person" in run["error"]["detail"]


def test_frames_of_one_video_are_resampled_together(service):
    cat = {"class": "cat", "bbox": [100, 100, 50, 50]}
    found = [{**cat, "bbox": [101, 100, 50, 50], "score": 0.9}]
    rows = [
        {"image_id": i, "video": i // 10, "label": [cat], "predictions": found if i >= 20 else []}
        for i in range(400)
    ]
    job = {
        "dataset": {"table": {"rows": rows}},
        "metrics": ["object_detection.recall"],
        "thresholds": [{"metric": "recall", "min": 0.9, "confidence": 0.95}],
    }
    assert service.evaluate(job)["verdict"] == "pass"
    assert service.evaluate({**job, "resample_by": "video"})["checks"][0]["verdict"] == "na"


@pytest.mark.parametrize("by", ["sample", "weight"])
def test_a_class_or_group_that_is_removed_is_unknown(service, by):
    rows = [
        {"label": "abc"[i % 3], "prediction": "abc"[i % 3], "site": "x", "w": 1} for i in range(30)
    ]
    rows.append({"label": "rare", "prediction": "a", "site": "y", "w": 0})
    job = {
        "dataset": {"table": {"rows": rows}}
        | ({"columns": {"weight": "w"}} if by == "weight" else {}),
        "metrics": ["classification.recall"],
        "thresholds": [
            {"metric": "recall", "min": 0.9, "class": "*"},
            {"metric": "recall", "min": 0.9, "slice": {"site": "*"}},
        ],
    } | ({"sample": {"size": 15}} if by == "sample" else {})
    run = service.evaluate(job)
    assert [check["verdict"] for check in run["checks"]] == ["na", "na"]
    assert run["results"]["recall"]["classes"]["rare"]["value"] is None
