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
    assert bounds(service.evaluate(accuracy_job(once * 5)))[0]["lower"] == pytest.approx(lower)
    assert service.evaluate(accuracy_job(once[:10] * 3, limit=0.9))["verdict"] == "na"


def test_a_reason_calls_its_bounds_one_sided(service):
    rows = [{"label": i % 2, "prediction": i % 2} for i in range(40)]
    reason = service.evaluate(accuracy_job(rows))["checks"][0]["reason"]
    assert "one-sided 95% confidence bounds are 0.9278 and 1" in reason
