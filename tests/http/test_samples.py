"""The samples behind a check, and how many there really are."""

import json


def table(wrong, count=600):
    """Classes a, b and c take turns. Rows in `wrong` are predicted as "a", and an "a" as "b"."""
    return {
        "rows": [
            {
                "id": i,
                "label": "abc"[i % 3],
                "prediction": "baa"[i % 3] if i in wrong else "abc"[i % 3],
                "site": "north" if i < count // 2 else "south",
            }
            for i in range(count)
        ]
    }


def job(wrong, *thresholds, **fields):
    return {
        "dataset": {"table": table(wrong)},
        "metrics": ["classification.recall"],
        "thresholds": [{"metric": "recall", **threshold} for threshold in thresholds],
        **fields,
    }


def behind(service, run, check):
    page = service.get(f"/v1/runs/{run['id']}/samples?check={check}&limit=1000")
    assert page["total"] == run["checks"][check]["samples_behind"]
    return {int(item["id"]) for item in page["items"]}, page


MANY_A = set(range(0, 450, 3))
FEW_C = set(range(500, 518, 3))


def test_a_class_has_its_own_samples_however_many_others_are_worse(service):
    run = service.evaluate(job(MANY_A | FEW_C, {"min": 0.99, "class": "c"}))
    ids, page = behind(service, run, 0)
    assert (ids, page["total"]) == (FEW_C, 6)
    general = service.get(f"/v1/runs/{run['id']}/samples?limit=1000")
    assert (len(general["items"]), general["total"]) == (100, 156)


def test_only_the_groups_beyond_the_limit_are_listed(service):
    run = service.evaluate(
        job(
            {1, 4} | set(range(300, 330)),
            {"min": 0.95, "slice": {"site": "*"}},
            {"max_gap": 0.01, "slice": {"site": "*"}},
            {"min": 0.5, "slice": {"site": "north"}},
        )
    )
    for check in (0, 1):
        ids, page = behind(service, run, check)
        assert ids == set(range(300, 330)) and page["items"][0]["group"] == "south"
    assert behind(service, run, 2)[0] == {1, 4}


def test_a_degradation_lists_what_the_failing_variant_broke(service):
    variants = {"mild": {"table": table({0, 1})}, "fog": {"table": table(set(range(151)))}}
    run = service.evaluate(job({0}, {"max_degradation_percent": 5}, variants=variants))
    ids, page = behind(service, run, 0)
    assert page["total"] == 150 and len(ids) == 100 and 0 not in ids
    assert {(item["kind"], item["variant"]) for item in page["items"]} == {("broken", "fog")}


def test_a_regression_lists_what_the_champion_got_right(service):
    champion = service.evaluate(job(MANY_A))
    limit = {"max_regression": 0.001}
    run = service.evaluate(job(MANY_A | FEW_C, limit, compare_to=f"run:{champion['id']}"))
    ids, page = behind(service, run, 0)
    assert ids == FEW_C
    assert (page["items"][0]["kind"], page["items"][0]["champion_loss"]) == ("regressed", 0)


def test_a_check_that_does_not_exist_is_named(service):
    run = service.evaluate(job(set(), {"min": 0.5}))
    assert behind(service, run, 0)[1]["total"] == 0
    assert service.call("GET", f"/v1/runs/{run['id']}/samples?check=1").status == 404
    assert service.call("GET", f"/v1/runs/{run['id']}/samples?check=-1").status == 400


def test_many_failing_checks_keep_a_bounded_number_of_samples(service):
    run = service.evaluate(job(MANY_A, *[{"min": 0.99}] * 400))
    totals = [check["samples_behind"] for check in run["checks"]]
    assert set(totals) == {150, None}
    report = service.call("GET", f"/v1/runs/{run['id']}/report.html").body
    assert len(report) < len(json.dumps(run)) + 1_500_000
