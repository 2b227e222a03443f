"""Comparing two stored runs, and a model's history, go by the rules of a regression limit."""

import pytest


def rows(right, count=100, site=lambda i: "ab"[i % 2]):
    return [
        {"id": i, "label": i % 3, "prediction": (i + (i >= right)) % 3, "site": site(i)}
        for i in range(count)
    ]


def recall_job(right, severity=1, **fields):
    return {
        "dataset": {"table": {"rows": rows(right)}},
        "variants": {"fog": {"table": {"rows": rows(right - 20)}, "severity": severity}},
        "slice_by": ["site"],
        "metrics": ["classification.recall"],
        **fields,
    }


def pinball_job(level):
    table = [{"label": i, f"quantile_{level}": i + 1.5 * level} for i in range(5)]
    return {"dataset": {"table": {"rows": table}}, "metrics": ["regression.pinball_loss"]}


def constant_job(score):
    table = [{"label": i % 2, "score": score(i)} for i in range(60)]
    return {"dataset": {"table": {"rows": table}}, "metrics": ["classification.recall"]}


def compare(service, run, baseline):
    return service.get(f"/v1/runs/{run['id']}/compare/{baseline['id']}")["results"]


def test_it_says_what_got_better_and_what_moved_most(service):
    old, new = service.evaluate(recall_job(70)), service.evaluate(recall_job(90))
    recall = compare(service, new, old)["recall"]
    assert (recall["change"], recall["reason"]) == ("better", None)
    assert recall["before"] == old["results"]["recall"]["value"]
    assert recall["part_count"] == 6 and recall["parts"][0]["variant"] == "fog"
    assert compare(service, old, new)["recall"]["change"] == "worse"
    same = compare(service, new, new)["recall"]
    assert (same["change"], same["parts"]) == ("same", [])


def test_it_lists_the_results_of_either_run(service):
    old = service.evaluate(recall_job(70))
    new = service.evaluate(recall_job(70, metrics=["classification.accuracy"]))
    results = compare(service, new, old)
    assert {key: (entry["change"], entry["before"] is None) for key, entry in results.items()} == {
        "accuracy": (None, True),
        "recall": (None, False),
    }
    missing = "00000000-0000-4000-8000-000000000000"
    assert service.call("GET", f"/v1/runs/{new['id']}/compare/{missing}").status == 404


REGROUPED = {"table": {"rows": rows(90, site=lambda i: "ab"[i // 50])}}
INCOMPARABLE = {
    "truth": (recall_job(70), recall_job(90, dataset={"table": {"rows": rows(90, 99)}}), {}),
    "basis": (pinball_job(0.9), pinball_job(0.5), {}),
    "warning": (constant_job(lambda i: 0.9), constant_job(lambda i: i % 2 / 2 + i / 200), {}),
    "severity": (recall_job(70), recall_job(90, severity=2), {"variant": "fog"}),
    "groups": (recall_job(70), recall_job(90, dataset=REGROUPED), {"slice": {"site": "a"}}),
}


@pytest.mark.parametrize("case", INCOMPARABLE)
def test_what_the_gate_will_not_compare_is_never_called_better(service, case):
    earlier, later, narrowing = INCOMPARABLE[case]
    model = f"compared-{case}"
    old = service.evaluate({**earlier, "model": model})
    (key,) = old["results"]
    threshold = {"metric": key, "max_regression": 0.9, **narrowing}
    fields = {"model": model, "compare_to": f"run:{old['id']}", "thresholds": [threshold]}
    new = service.evaluate({**later, **fields})
    change = compare(service, new, old)[key]
    if narrowing:
        change = next(
            p for p in change["parts"] if ("variant" if case == "severity" else "group") in p
        )
    else:
        point = service.get(f"/v1/models/{model}/history?metric={key}")["items"][0]
        assert (point["comparable"], point["break_reason"]) == (False, change["reason"])
        assert new["results"][key]["comparison"]["reason"] == change["reason"]
    assert (new["verdict"], change["change"]) == ("na", None)
    assert change["reason"] in new["checks"][0]["reason"]
    assert change["before"] is not None and new["compared_to"] == old["id"]


def test_a_stated_threshold_is_not_compared_with_the_models_own_classes(service):
    def change(table):
        job = {"dataset": {"table": {"text": table}}, "metrics": ["classification.accuracy"]}
        stated = {"name": "classification.accuracy", "config": {"decision_threshold": 0.5}}
        old, new = service.evaluate(job), service.evaluate({**job, "metrics": [stated]})
        return compare(service, new, old)["accuracy"]["change"]

    assert change("label,prediction,score\n1,1,0.2\n0,0,0.1\n") is None
    assert change("label,score\n1,0.2\n0,0.1\n") == "same"
