"""Which checks a warning touches, and how a job accepts one."""

import random
import re
import subprocess
import sys

import pytest
from service import ROOT


def scores(seed, count=60, digits=9):
    rng = random.Random(seed)
    return [
        {"id": i, "label": i % 2, "score": round(0.4 * (i % 2) + 0.6 * rng.random(), digits)}
        for i in range(count)
    ]


def auc_job(*thresholds, rows=None, **fields):
    return {
        "dataset": {"table": {"rows": rows or scores(1)}},
        "metrics": ["classification.roc_auc"],
        "thresholds": [{"metric": "roc_auc", **threshold} for threshold in thresholds],
        **fields,
    }


def boxes_job(*thresholds, scale=1, **fields):
    """With a scale of 0.001 the predictions look normalized, which is doubted while loading."""
    rows = [
        {
            "image_id": i,
            "site": "ab"[i % 2],
            "label": [{"class": "cat", "bbox": [100, 100, 50, 50]}],
            "predictions": [
                {"class": "cat", "bbox": [scale * x for x in (101, 100, 50, 50)], "score": 0.9}
            ],
        }
        for i in range(4)
    ]
    return {
        "dataset": {"table": {"rows": rows}},
        "metrics": ["object_detection.missed_detection_rate"],
        "thresholds": [{"metric": "missed_detection_rate", **limit} for limit in thresholds],
        **fields,
    }


def verdicts(run):
    return [check["verdict"] for check in run["checks"]]


def effects(run):
    return {warning["code"]: warning["effect"] for warning in run["warnings"]}


def test_the_manual_lists_the_warnings_as_they_are_declared(service):
    table = service.call("GET", "/v1/warnings?limit=1000").body
    command = [sys.executable, ROOT / "docs" / "write_warnings.py"]
    written = subprocess.run(command, input=table, capture_output=True, check=True).stdout
    assert written.decode() == (ROOT / "docs" / "warnings.md").read_text()


def test_every_declared_warning_is_used(service):
    sources = "".join(
        p.read_text() for top in ("core", "server") for p in (ROOT / top).rglob("*.c")
    )
    codes = [item["code"] for item in service.get("/v1/warnings?limit=1000")["items"]]
    assert len(set(codes)) == len(codes)
    assert {f"WARNING_{code.upper()}" for code in codes} <= set(re.findall(r"WARNING_\w+", sources))


def test_a_warning_from_loading_touches_every_check_until_it_is_accepted(service):
    limits = [{"max": 0.5}, {"max": 0.5, "class": "*"}, {"max_gap": 0.5, "slice": {"site": "*"}}]
    run = service.evaluate(boxes_job(*limits, scale=0.001))
    assert verdicts(run) == ["na"] * 3
    assert run["checks"][0]["warnings"] == ["boxes_look_normalized"]
    assert "(warning boxes_look_normalized)" in run["checks"][0]["reason"]
    codes = [code for code, effect in effects(run).items() if effect != "note"]
    accepted = service.evaluate(boxes_job(*limits, scale=0.001, accept=codes))
    assert verdicts(accepted) == ["fail", "fail", "pass"]
    assert accepted["accept"] == codes and effects(accepted)["boxes_look_normalized"] == "accepted"


@pytest.mark.parametrize(
    ("accept", "words"),
    [
        (["variant_copies_claen"], 'did you mean "variant_copies_clean"'),
        (["*"], "unknown warning"),
        ([1], "a warning's code"),
        ("variant_copies_clean", "expected an array"),
    ],
)
def test_only_known_codes_can_be_accepted(service, accept, words):
    reply = service.call("POST", "/v1/jobs", auc_job(accept=accept))
    assert reply.status == 422 and words in reply.json()["detail"]


def test_a_copy_of_the_clean_scores_blocks_only_that_variant(service):
    copy = scores(1, digits=6)
    random.Random(2).shuffle(copy)
    variants = {"copy": {"table": {"rows": copy}}, "real": {"table": {"rows": scores(2)}}}
    run = service.evaluate(
        auc_job(
            {"min": 0.6},
            {"max_degradation_percent": 30, "variant": "real"},
            {"max_degradation_percent": 30, "variant": "copy"},
            {"min": 0.9999, "variant": "copy"},
            variants=variants,
        )
    )
    assert verdicts(run) == ["pass", "pass", "na", "fail"]


def test_a_warning_blocks_even_when_too_many_of_its_kind_are_shown(service):
    variants = {f"v{i}": {"table": {"rows": scores(1)}} for i in range(30)}
    run = service.evaluate(auc_job({"max_degradation_percent": 5}, variants=variants))
    assert sum(warning["code"] == "variant_copies_clean" for warning in run["warnings"]) == 21
    assert {part["verdict"] for part in run["checks"][0]["parts"]} == {"na"}


def test_a_warning_in_one_group_touches_only_that_group(service):
    """At site b the alarm is always on."""
    rows = [
        {
            "label": int(i % 50 == 7),
            "prediction": int(i % 50 == 7 or i >= 900),
            "site": "ab"[i >= 900],
        }
        for i in range(1000)
    ]
    limit = {"metric": "event_recall", "min": 0.9}
    run = service.evaluate(
        {
            "dataset": {"table": {"rows": rows}},
            "metrics": ["anomaly.event_recall"],
            "thresholds": [{**limit, "slice": {"site": "*"}}, limit],
        }
    )
    assert [part["verdict"] for part in run["checks"][0]["parts"]] == ["pass", "na"]
    assert run["checks"][1]["verdict"] == "pass"
    assert any("site = b" in warning["message"] for warning in run["warnings"])


def test_a_champions_warning_counts_unless_either_job_accepts_it(service):
    doubted = service.evaluate(boxes_job(scale=0.001))
    codes = [code for code, effect in effects(doubted).items() if effect != "note"]
    vouched = service.evaluate(boxes_job(scale=0.001, accept=codes))

    def against(champion, **fields):
        job = boxes_job({"max_regression": 0}, compare_to=f"run:{champion['id']}", **fields)
        return service.evaluate(job)

    assert verdicts(against(doubted)) == ["na"]
    assert "in that run, " in against(doubted)["checks"][0]["reason"]
    assert verdicts(against(doubted, accept=codes)) == ["pass"]
    assert verdicts(against(vouched)) == ["pass"]
    assert effects(against(vouched))["champion_accepted"] == "note"


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        ([{"max": 0.999}], ["na"]),
        ([{"min": 0, "max": 0.999}], ["na"]),
        ([{"max": 0.5}], ["fail"]),
        ([{"max": 0.999}, {"min": 0.6}], ["pass", "pass"]),
    ],
)
def test_a_ceiling_alone_cannot_pass(service, limits, expected):
    assert verdicts(service.evaluate(auc_job(*limits))) == expected


def test_the_truth_is_no_prediction(service):
    boxes = {"text": "1,1,10,10,20,40,1,1,1\n2,1,12,10,20,40,1,1,1\n"}
    job = {
        "dataset": {"truth": boxes, "predictions": boxes},
        "metrics": ["tracking.hota"],
        "thresholds": [{"metric": "hota", "min": 0.9}],
    }
    assert service.evaluate(job)["checks"][0]["warnings"] == ["predictions_are_truth"]
    both = {"rows": scores(1)}
    job = auc_job({"min": 0.6}, dataset={"truth": both, "predictions": both})
    assert service.evaluate(job)["verdict"] == "pass"


def test_a_model_that_gets_nothing_right_cannot_pass_by_not_degrading(service):
    wrong = {"table": {"rows": [{"label": i % 2, "prediction": 1 - i % 2} for i in range(4)]}}
    job = {
        "dataset": wrong,
        "variants": {"fog": wrong},
        "metrics": ["classification.accuracy"],
        "thresholds": [{"metric": "accuracy", "max_degradation_percent": 5}],
    }
    assert service.evaluate(job)["checks"][0]["warnings"] == ["nothing_to_degrade"]


@pytest.mark.parametrize(("mistakes", "verdict"), [(0, "pass"), (29, "pass"), (30, "na")])
def test_hard_labels_are_a_copy_only_if_they_repeat_many_mistakes(service, mistakes, verdict):
    rows = [{"id": i, "label": i % 2, "prediction": (i + (i < mistakes)) % 2} for i in range(200)]
    job = {
        "dataset": {"table": {"rows": rows}},
        "variants": {"fog": {"table": {"rows": rows[::-1]}}},
        "metrics": ["classification.accuracy"],
        "thresholds": [{"metric": "accuracy", "max_degradation_percent": 5}],
    }
    assert service.evaluate(job)["verdict"] == verdict


def test_a_copy_of_a_log_is_no_variant(service):
    log = {"table": {"rows": [{"id": i, "latency": 10 + i / 7} for i in range(40)]}}
    job = {
        "dataset": log,
        "variants": {"loaded": log},
        "metrics": ["operational.latency_p95"],
        "thresholds": [{"metric": "latency_p95", "max_degradation_percent": 5}],
    }
    assert service.evaluate(job)["checks"][0]["warnings"] == ["variant_copies_clean"]
