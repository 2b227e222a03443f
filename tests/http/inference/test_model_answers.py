"""What becomes of a detector's answers."""

import base64
import json

import pytest
from bricks import (
    FOG,
    codes,
    detect,
    detection,
)
from model_server import Response


@pytest.mark.parametrize("holder", ["dataset", "inference"])
@pytest.mark.parametrize("target", [7, "brick"])
def test_labels_go_through_a_label_map(bench, holder, target):
    bench.model.behaviour = lambda request: [{**detect(request)[0], "label": "LABEL_0"}]
    assert bench.map(**{holder: {"label_map": {"LABEL_0": target}}})["value"] == pytest.approx(1)


def test_duplicates_and_low_scores_are_dropped_by_class(bench):
    answer = [
        detection([0, 0, 10, 9], 0.6),  # IoU 0.9 with the next
        detection([0, 0, 10, 10], 0.9),
        detection([0, 0, 10, 10], 0.8, "other"),
        detection([0, 0, 10, 7], 0.5),  # IoU exactly 0.7; more with the first, which is gone
        detection([30, 0, 40, 10], 0.49),
    ]
    bench.model.behaviour = lambda _: answer
    run = bench.run(inference={"duplicate_overlap": 0.7, "min_score": 0.5})
    kept = bench.rows(run["predictions"]["clean"])[0]["predictions"]
    assert [box["score"] for box in kept] == [0.9, 0.8, 0.5]
    stated = run["results"]["map"]["protocol"]["inference"]
    assert (stated["duplicate_overlap"], stated["min_score"]) == (0.7, 0.5)
    assert "score_cut_off" not in codes(run)


def test_a_cut_off_is_suspected_and_parameters_can_lift_it(bench):
    bench.model.behaviour = lambda request: [{**detect(request)[0], "score": 0.52}]
    assert "score_cut_off" in codes(bench.run())

    def lowered(request):
        question = json.loads(request.body)
        (found,) = detect(request._replace(body=base64.b64decode(question["inputs"])))
        return [{**found, "score": question["parameters"]["threshold"]}]

    bench.model.behaviour = lowered
    run = bench.run(inference={"parameters": {"threshold": 0.01}})
    assert run["results"]["map"]["value"] == pytest.approx(1) and "score_cut_off" not in codes(run)


def test_normalized_boxes_cannot_pass_as_no_degradation(bench):
    bench.model.behaviour = lambda _: [detection([0.1, 0.1, 0.5, 0.5])]
    run = bench.run(variants=FOG, thresholds=[{"metric": "map", "max_degradation_percent": 20}])
    assert run["verdict"] == "na" and "normalized" in run["results"]["map"]["reason"]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Response(200, b"<html>\xff"), "not a JSON"),
        (Response(200, b""), "not a JSON"),
        (Response(200, b'[{"score": NaN}]'), "not a JSON"),
        (Response(200, b"[" + b" " * (9 << 20) + b"]"), "limit"),
        ({"error": "loading"}, "not a list"),
        ([[detection([0, 0, 9, 9])]], "not an object"),
        ([{"label": "brick", "score": 0.5}], '"box"'),
        ([detection([0, 0, 9, 9], "high")], '"score"'),
        ([detection([0, 0, 9, 9], label=None)], "label"),
        ([detection([9, 0, 0, 9])], "backwards"),
        ([detection([0, 0, 1e300, 9])], "pixels away"),
        ([detection([0, 0, 9, 9])] * 10001, "min_score"),
    ],
    ids=range(12),
)
def test_a_garbled_answer_is_missing_and_never_empty(bench, answer, cause):
    bench.draw(1)
    bench.model.behaviour = lambda _: answer
    result = bench.map()
    assert result["value"] is None and cause in result["reason"]


@pytest.mark.parametrize(
    "answer",
    [[detection([4, 8, 24, 24], label="LABEL_0")], [detection([400, 800, 2400, 2400])], []],
    ids=["labels", "scale", "silent"],
)
def test_a_model_that_gets_nothing_right_is_not_robust(bench, answer):
    bench.model.behaviour = lambda _: answer
    run = bench.run(variants=FOG, thresholds=[{"metric": "map", "max_degradation_percent": 20}])
    assert (run["verdict"], run["results"]["map"]["value"]) == ("na", 0)
