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
    same = {"variants": {"same": {"table": table(360)}}, "accept": ["variant_copies_clean"]}
    run = service.evaluate(job(table(360), *limits, **same))
    assert verdicts(run) == ["na", "pass"]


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


def run_against(service, champion, candidate):
    earlier = service.evaluate(champion)
    assert earlier["status"] == "completed", earlier["error"]
    return service.evaluate({**candidate, "compare_to": f"run:{earlier['id']}"})


def warning_codes(run):
    return [warning["code"] for warning in run["warnings"]]


def detections(found, count=40, boxes=lambda image: 1):
    """COCO truth, and a bare list that finds every box of the first `found` images."""
    objects = [
        {"image_id": image, "category_id": 1, "bbox": [20 * i, 5, 10, 10]}
        for image in range(count)
        for i in range(boxes(image))
    ]
    truth = {
        "images": [{"id": image} for image in range(count)],
        "categories": [{"id": 1, "name": "helmet"}],
        "annotations": objects,
    }
    listed = [
        {**box, "bbox": [*box["bbox"][:3], 10.1], "score": 0.5 + i / 1e4}
        for i, box in enumerate(objects)
        if box["image_id"] < found
    ]
    return {"truth": {"json": truth}, "predictions": {"json": listed}}


def recall_job(dataset, *thresholds):
    return {
        "dataset": dataset,
        "metrics": ["object_detection.recall"],
        "thresholds": [{"metric": "recall", **threshold} for threshold in thresholds],
    }


def test_a_champion_is_read_again_from_its_own_column(service):
    rows = table(200)["rows"]
    for row in rows:
        row["new"] = 1 - row["prediction"]
    candidate = job({"rows": rows}, {"max_regression": 0.02, "confidence": 0.95})
    candidate["dataset"]["columns"] = {"prediction": "new"}
    run = run_against(service, job({"rows": rows}), candidate)
    assert verdicts(run) == ["na"]
    assert run["checks"][0]["interval"]["upper"] > 0.08
    assert "compared_across_options" in warning_codes(run)


def test_a_champion_is_read_again_in_its_own_box_format(service):
    corners = {**detections(38), "box_format": "xyxy"}
    for box in corners["predictions"]["json"]:
        box["bbox"] = [0, 5, 10, 15]
    limit = {"max_regression": 0.3, "confidence": 0.9}
    run = run_against(service, recall_job(corners), recall_job(detections(36), limit))
    assert verdicts(run) == ["pass"]
    assert run["checks"][0]["interval"]["method"] == "paired bootstrap"


def test_a_champion_that_may_be_half_written_flatters_no_candidate(service):
    candidate = recall_job(detections(30), {"max_regression": 0})
    (check,) = run_against(service, recall_job(detections(20)), candidate)["checks"]
    assert check["verdict"] == "na" and "half written" in check["reason"]
    whole = recall_job({**detections(20), "complete": True})
    assert verdicts(run_against(service, whole, candidate)) == ["pass"]


def test_a_doubt_about_the_champion_is_told_as_the_champions(service):
    misread = detections(40)
    for box in misread["predictions"]["json"]:
        box["bbox"] = [0.1, 0.1, 0.2, 0.2]
    candidate = recall_job(detections(40), {"max_regression": 0})
    (check,) = run_against(service, recall_job(misread), candidate)["checks"]
    assert check["verdict"] == "na" and "in that run, the predicted boxes" in check["reason"]


def test_groups_are_compared_only_if_they_hold_the_same_rows(service):
    moved = table(360)
    moved["rows"][0]["site"], moved["rows"][-1]["site"] = "south", "north"
    candidate = job(moved, {"max_regression": 0.5}, {"max_regression": 0.5, "slice": {"site": "*"}})
    for fields, cause in (({"slice_by": ["site"]}, "other groups"), ({}, "not sliced")):
        run = run_against(service, job(table(360), **fields), candidate)
        assert verdicts(run) == ["pass", "na"]
        assert cause in run["checks"][1]["reason"]


def test_fairness_is_compared_only_across_the_same_groups(service):
    def parity(column, *thresholds):
        rows = [{**row, "shift": "xyz"[i % 3]} for i, row in enumerate(table(300)["rows"])]
        random.Random(len(thresholds)).shuffle(rows)
        return {
            "dataset": {"table": {"rows": rows}, "columns": {"group": column}},
            "metrics": ["fairness.equal_opportunity_difference"],
            "thresholds": list(thresholds),
        }

    limit = {"metric": "equal_opportunity_difference", "max_regression": 0}
    assert verdicts(run_against(service, parity("site"), parity("site", limit))) == ["pass"]
    assert verdicts(run_against(service, parity("site"), parity("shift", limit))) == ["na"]


def test_a_variant_is_compared_only_at_the_same_severity(service):
    def foggy(severity, *thresholds):
        fog = {"transform": "fog", "severity": severity, "table": table(300)}
        return job(table(360), *thresholds, variants={"fog": fog})

    limit = {"max_regression": 0, "variant": "fog"}
    same = run_against(service, foggy(5), foggy(5.0, limit))
    assert verdicts(same) == ["pass"] and "champion_identical" in warning_codes(same)
    assert verdicts(run_against(service, foggy(5), foggy(1, limit))) == ["na"]


def test_a_trajectory_cannot_beat_the_champion_by_stopping_early(service):
    def poses(count, drift):
        lines = (f"{t} {t + drift * t * t} {t % 7} {t % 3} 0 0 0 1\n" for t in range(count))
        return {"text": "".join(lines)}

    def ate(count, drift, *thresholds):
        dataset = {"truth": poses(100, 0), "predictions": poses(count, drift)}
        return {"dataset": dataset, "metrics": ["localization.ate"], "thresholds": list(thresholds)}

    limit = {"metric": "ate", "max_regression": 0}
    assert verdicts(run_against(service, ate(100, 0.001), ate(85, 0.001, limit))) == ["na"]
    assert verdicts(run_against(service, ate(100, 0.001), ate(100, 0.0005, limit))) == ["pass"]


@pytest.mark.parametrize("positives, verdict", [(5, "na"), (10, "na"), (200, "pass")])
def test_weighted_recall_is_as_sure_as_its_positives(service, positives, verdict):
    rows = [{"label": i < positives, "prediction": i < positives, "w": 50} for i in range(1000)]
    request = job({"rows": rows}, {"metric": "recall", "min": 0.97, "confidence": 0.95})
    request["dataset"]["columns"] = {"weight": "w"}
    assert verdicts(service.evaluate(request)) == [verdict]


def test_objects_crowded_into_a_few_images_give_no_interval(service):
    crowded = detections(200, count=200, boxes=lambda image: 40 * (image < 8))
    limit = {"min": 0.9, "confidence": 0.95}
    assert verdicts(service.evaluate(recall_job(crowded, limit))) == ["na"]
    assert verdicts(service.evaluate(recall_job(detections(200, count=200), limit))) == ["pass"]


def test_an_interval_does_not_depend_on_the_other_thresholds(service):
    def interval(*others):
        limit = {"max_degradation_percent": 20, "confidence": 0.9, "resamples": 200}
        request = job(table(300), limit, *others, variants={"v": {"table": table(280)}})
        return service.evaluate(request)["checks"][0]["interval"]

    assert interval() == interval({"max_degradation_percent": 20, "confidence": 0.999})


def accuracies(count):
    return [
        {"name": "classification.accuracy", "config": {"metric_name": f"m{i}"}}
        for i in range(count)
    ]


def test_a_run_that_would_be_vast_fails_by_its_limit(service):
    every_row = {"metric": "accuracy", "min": 0.5, "slice": {"id": "*"}}
    many_values = job(table(0, count=2100), slice_by=["id"], metrics=accuracies(500))
    many_parts = job(table(0, count=600), *[every_row] * 2000)
    for request, word in ((many_values, "value"), (many_parts, "part")):
        error = service.evaluate(request)["error"]
        assert error["code"] == "limit_exceeded" and f"more {word}s than" in error["detail"]


def test_a_large_run_counts_against_the_jobs_memory():
    request = job(table(0, count=200), slice_by=["id"], metrics=accuracies(500))
    with Service(flags=["--job-memory", str(48 << 20)]) as service:
        assert service.evaluate(request)["error"]["code"] == "out_of_memory"


def test_names_that_no_url_can_hold_are_refused(service):
    run = service.evaluate(job(table(10), model="dots"))
    for name in (".", ".."):
        assert service.evaluate(job(table(10), model=name))["status"] == "refused"
        reply = service.call("PUT", f"/v1/models/dots/aliases/{name}", {"run": run["id"]})
        assert "no URL" in reply.json()["detail"]


@pytest.mark.parametrize(
    "name, metric_type",
    [
        ("object_detection.missed_detection_rate", "pointwise"),
        ("classification.roc_auc", "ranking"),
        ("tracking.hota", "sequence"),
        ("localization.ate", "trajectory"),
    ],
)
def test_a_manifest_says_what_its_value_depends_on(service, name, metric_type):
    assert service.get(f"/v1/metrics/{name}")["metric_type"] == metric_type


def test_one_slight_flaw_proves_no_more_than_none(service):
    def lower(wrong):
        rows = [{"label": 1, "prediction": int(i >= wrong), "w": i or 0.01} for i in range(60)]
        request = job({"rows": rows}, {"min": 0.99, "confidence": 0.95})
        request["dataset"]["columns"] = {"weight": "w"}
        return service.evaluate(request)["checks"][0]["interval"]["lower"]

    assert lower(1) < lower(0) < 0.95


@pytest.mark.parametrize(
    "config", [{"positive_label": 1}, {"positive_label": "1.0"}, {"average": "binary"}]
)
def test_a_default_that_is_spelt_out_is_the_same_config(service, config):
    candidate = job(table(380), {"metric": "recall", "max_regression": 0})
    candidate["metrics"] = [{"name": "classification.recall", "config": config}]
    assert verdicts(run_against(service, job(table(360)), candidate)) == ["pass"]


def test_a_variant_whose_upload_is_missing_is_null_and_the_job_completes(service):
    limits = {"min": 0.5}, {"max_degradation_percent": 20}
    run = service.evaluate(job(table(360), *limits, variants={"v": {"table": "dataset:absent"}}))
    assert verdicts(run) == ["pass", "na"]
    assert "no upload dataset:absent" in run["checks"][1]["reason"]


@pytest.mark.parametrize(("positives", "verdict"), [(10, "na"), (20, "pass")])
def test_a_bootstrap_needs_some_positives_but_not_thirty(service, positives, verdict):
    rows = [{"label": i < positives, "prediction": 2 <= i < positives + 2} for i in range(500)]
    request = job({"rows": rows}, {"metric": "f1", "min": 0.2, "confidence": 0.95})
    request["metrics"] = ["classification.f1"]
    assert verdicts(service.evaluate(request)) == [verdict]


def test_the_last_cycles_of_many_units_have_an_interval(service):
    rows = [
        {"unit": unit, "cycle": cycle, "label": 50, "prediction": 50 + unit % 7 - 90 * (cycle < 3)}
        for unit in range(60)
        for cycle in (1, 2, 3)
    ]
    limits = [{"metric": "rmse", "max": most, "confidence": 0.95} for most in (6, 3.7, 2)]
    request = job({"rows": rows}, *limits, metrics=["rul.rmse"])
    assert verdicts(service.evaluate(request)) == ["pass", "na", "fail"]


@pytest.mark.parametrize(
    ("rate", "verdict"), [(0.6, "pass"), (0.7, "na"), (0.8, "na"), (0.81, "fail")]
)
def test_a_pass_rate_fails_only_when_the_unknown_parts_could_not_save_it(service, rate, verdict):
    """Of five groups, three pass, one fails and one is too small to judge."""
    rows = [
        {"label": i % 2, "prediction": (i + (site == "d")) % 2, "site": site}
        for site in "abcde"
        for i in range(2 if site == "e" else 10)
    ]
    limit = {"min": 0.9, "slice": {"site": "*"}, "min_samples": 5, "min_pass_rate": rate}
    (check,) = service.evaluate(job({"rows": rows}, {**limit, "name": "MRM-4.2"}))["checks"]
    assert (check["verdict"], check["pass_rate"], check["name"]) == (verdict, 0.6, "MRM-4.2")


@pytest.mark.parametrize("field", [{"min_pass_rate": 0.5}, {"name": ""}, {"name": "n" * 201}])
def test_a_pass_rate_needs_parts_and_a_name_must_be_fit_to_show(service, field):
    reply = service.call("POST", "/v1/jobs", job(table(10, 10), {"min": 0.5, **field}))
    assert reply.json()["errors"][0]["pointer"] == f"/thresholds/0/{next(iter(field))}"


def test_a_threshold_finds_its_groups_among_the_pairs(service):
    rows = [
        {"label": 1, "prediction": int((a, b) != ("q", "y")), "a": a, "b": b}
        for a in "pqr"
        for b in "xy"
    ]
    slices = [("*", "x"), ("*", "y"), ("q", "*"), ("r", "y"), ("q", "z"), ("*", "*")]
    limits = [{"min": 1, "slice": {"b": b, "a": a}} for a, b in slices]
    run = service.evaluate(job({"rows": rows}, *limits, slice_by=[["a", "b"]]))
    assert verdicts(run) == ["pass", "fail", "fail", "pass", "na", "fail"]
    assert [part["group"] for part in run["checks"][1]["parts"]] == ["p & y", "q & y", "r & y"]
    assert run["checks"][3]["place"] == {"column": "a & b", "group": "r & y"}


def test_a_signed_metric_is_compared_by_its_size(service):
    def off_by(offset):
        return {"table": {"rows": [{"label": i, "prediction": i + offset} for i in range(4)]}}

    limits = [{"max_degradation_percent": 10, "variant": name} for name in ("under", "nearer")]
    run = service.evaluate(
        {
            "dataset": off_by(1),
            "variants": {"under": off_by(-3), "nearer": off_by(-0.5)},
            "metrics": ["regression.bias"],
            "thresholds": [{"metric": "bias", **limit} for limit in limits],
        }
    )
    assert [(c["observed"], c["verdict"]) for c in run["checks"]] == [(200, "fail"), (-50, "pass")]
    assert "bias rose 200% in size under under (1 to -3)" in run["checks"][0]["reason"]


@pytest.mark.parametrize(
    ("direction", "loss"), [("higher_is_better", -100), ("lower_is_better", 100)]
)
def test_a_direction_may_come_from_the_config(service, direction, loss):
    run = service.evaluate(
        {
            "dataset": {"table": {"rows": [{"own": 1}, {"own": 3}]}},
            "variants": {"v": {"table": {"rows": [{"own": 3}, {"own": 5}]}}},
            "metrics": [
                {"name": "custom.mean", "config": {"column": "own", "direction": direction}}
            ],
            "thresholds": [{"metric": "mean", "max_degradation_percent": 5}],
        }
    )
    assert (run["checks"][0]["observed"], run["results"]["mean"]["direction"]) == (loss, direction)


def test_a_run_too_large_to_read_back_is_refused_before_it_is_built(service):
    rows = [{"label": 1, "prediction": 1, "site": f"{i:010000}x"} for i in range(200)]
    metrics = [{"name": "regression.mae", "config": {"metric_name": f"m{i}"}} for i in range(200)]
    run = service.evaluate(job({"rows": rows}, metrics=metrics, slice_by=["site"]))
    assert run["error"]["code"] == "limit_exceeded" and "200 MiB" in run["error"]["detail"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("recal", "classification.recall"),
        ("clasification.acuracy", "classification.accuracy"),
        ("regression.rsme", "regression.rmse"),
        ("regression.accuracy", "classification.accuracy"),
        ("classification.roc", "classification.roc_auc"),
        ("bleu", None),
        ("ndcg", None),
        ("tracking.wr", None),
        ("regression.huber", None),
    ],
)
def test_a_name_is_suggested_only_for_a_likely_typo(service, typed, meant):
    detail = service.call("POST", "/v1/jobs", job(table(2, 2), metrics=[typed])).json()["detail"]
    assert f'"{meant}"' in detail if meant else "did you mean" not in detail
