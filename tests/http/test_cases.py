"""Runs tests/cases/*.json, and every metric's worked example, through the real server."""

import json
import math

import pytest
from service import ROOT

CASES = [
    pytest.param(case, id=f"{file.stem}: {case['about']}")
    for file in sorted((ROOT / "tests" / "cases").glob("*.json"))
    for case in json.loads(file.read_text())
]

# The path to each kind of expectation beneath the run's results; its own keys fill the gaps.
PATHS = {
    "values": "{}/value",
    "normalized": "{}/normalized",
    "classes": "{}/classes/{}/value",
    "slices": "{}/slices/{}/groups/{}/value",
    "gaps": "{}/slices/{}/gap",
    "variants": "{}/variants/{}/value",
    "degradation": "{}/variants/{}/degradation_percent",
}
OTHER_KEYS = {"score", "verdict", "checks", "reasons", "warning", "error", "refused", "tolerance"}


def assert_number(got, wanted, tolerance, where):
    if wanted is None or got is None:
        assert got is wanted, where
    else:
        assert math.isclose(got, wanted, rel_tol=tolerance, abs_tol=1e-12), (where, got, wanted)


def assert_along(node, steps, wanted, tolerance, where=""):
    step, *rest = steps
    for key, inner in wanted.items() if step == "{}" else [(step, wanted)]:
        assert key in node, f"{where}/{key} is missing"
        if rest:
            assert_along(node[key], rest, inner, tolerance, f"{where}/{key}")
        else:
            assert_number(node[key], inner, tolerance, f"{where}/{key}")
            assert inner is not None or key == "normalized" or node.get("reason"), where


def strings_in(node):
    if isinstance(node, dict):
        node = list(node.values())
    if isinstance(node, list):
        return " ".join(strings_in(child) for child in node)
    return node if isinstance(node, str) else ""


def assert_words(words, node):
    text = strings_in(node)
    assert all(word.lower() in text.lower() for word in words), (words, text)


@pytest.mark.parametrize("case", CASES)
def test_case(service, case):
    expect = case["expect"]
    assert expect and set(expect) <= set(PATHS) | OTHER_KEYS
    run = service.evaluate(case["job"])
    if "refused" in expect or "error" in expect:
        assert run["status"] in (["refused"] if "refused" in expect else ["refused", "failed"])
        assert run.get("verdict", "na") == "na"
        assert_words(expect.get("refused", []) + expect.get("error", []), run["error"])
        return
    assert run["status"] == "completed", run["error"]
    tolerance = expect.get("tolerance", 1e-9)
    for kind, path in PATHS.items():
        assert_along(run["results"], path.split("/"), expect.get(kind, {}), tolerance)
    if "score" in expect:
        assert_number(run["score"], expect["score"], tolerance, "score")
    if "verdict" in expect:
        assert run["verdict"] == expect["verdict"], run["checks"]
    if "checks" in expect:
        assert [check["verdict"] for check in run["checks"]] == expect["checks"], run["checks"]
    assert_words(expect.get("reasons", []), [check["reason"] for check in run["checks"]])
    assert_words(expect.get("warning", []), run["warnings"])


def test_every_metric_gives_its_worked_example(service):
    manifests = service.get("/v1/metrics?limit=1000")["items"]
    assert len(manifests) >= 90
    for manifest in manifests:
        name, example = manifest["name"], manifest["worked_example"]
        run = service.evaluate(example["job"])
        assert run["status"] == "completed", (name, run["error"])
        assert_number(run["results"][name.split(".")[1]]["value"], example["value"], 1e-9, name)
