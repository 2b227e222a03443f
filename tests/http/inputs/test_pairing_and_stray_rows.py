"""Exports whose cells are all well formed, but whose rows are not what they seem."""

import random

import pytest

COUNT = 60
RANDOM = random.Random(1)
LABELS = [round(RANDOM.uniform(5, 100), 3) for _ in range(COUNT)]
GUESSES = [round(label + RANDOM.gauss(0, 3), 3) for label in LABELS]
AGES = [RANDOM.randrange(18, 80) for _ in range(COUNT)]
ROWS = list(range(COUNT))
SHUFFLED = RANDOM.sample(ROWS, COUNT)
MAE = sum(abs(a - b) for a, b in zip(LABELS, GUESSES, strict=True)) / COUNT


def csv(order=None, **columns):
    rows = list(zip(*columns.values(), strict=True))
    lines = [columns, *(rows[i] for i in order or range(len(rows)))]
    return {"text": "".join(",".join(map(str, line)) + "\n" for line in lines)}


@pytest.fixture
def judge(service):
    """Gives the value if the job passes a limit that any value meets, and else the reason."""

    def run(metric="regression.mae", config=(), limit=(("max", 1e9),), **dataset):
        result = service.evaluate(
            {
                "dataset": dataset,
                "metrics": [{"name": metric, "config": dict(config)}],
                "thresholds": [{"metric": metric, **dict(limit)}],
            }
        )
        if result["error"]:
            return result["error"]["detail"]
        return result["checks"][0]["observed" if result["verdict"] == "pass" else "reason"]

    return run


@pytest.mark.parametrize(
    ("name", "own", "other"),
    [
        ("source", ["human"] * COUNT, ["model"] * COUNT),
        ("age", AGES, [(age - 40) / 10 for age in AGES]),
        ("", [row + 1 for row in ROWS], ROWS),
        ("__index_level_0__", [7 * row for row in SHUFFLED], ROWS),
        ("day", ["2024-01-01", "2024-01-02"] * 30, [1704067200000, 1704153600000] * 30),
    ],
)
def test_a_shared_column_may_differ_without_doubt(judge, name, own, other):
    truth, predictions = csv(**{name: own}, label=LABELS), csv(**{name: other}, prediction=GUESSES)
    assert judge(truth=truth, predictions=predictions) == pytest.approx(MAE)


@pytest.mark.parametrize(
    ("name", "own", "other"),
    [("split", ["test"] * COUNT, ["val"] * COUNT), ("txn", ROWS, [row + 900 for row in ROWS])],
)
def test_predictions_for_other_rows_do_not_pass(judge, name, own, other):
    truth, predictions = csv(**{name: own}, label=LABELS), csv(**{name: other}, prediction=GUESSES)
    assert "inputs_disagree" in judge(truth=truth, predictions=predictions)


@pytest.mark.parametrize(
    ("own", "other", "words"),
    [
        ("customer_id", "CustomerID", "cannot be paired"),
        ("file", "image", "cannot be paired"),
        ("id", "user_id", "cannot be paired"),
        ("row", "id", "paired_by_position"),
        ("row", "__index_level_0__", "paired_by_position"),
    ],
)
def test_a_key_under_another_name_shows_another_order(judge, own, other, words):
    truth = csv(**{own: ROWS}, label=LABELS)
    columns = {other: ROWS, "prediction": GUESSES}
    assert words in judge(truth=truth, predictions=csv(SHUFFLED, **columns))
    assert judge(truth=truth, predictions=csv(**columns)) == pytest.approx(MAE)


@pytest.mark.parametrize(("place", "summed"), [(0, COUNT), (20, 20), (30, COUNT), (COUNT, COUNT)])
def test_a_sum_is_found_in_any_row(judge, place, summed):
    def with_sum(cells):
        return [*cells[:place], round(sum(cells[:summed]), 1), *cells[place:]]

    assert "total_row" in judge(table=csv(label=with_sum(LABELS), prediction=with_sum(GUESSES)))


def test_copied_whole_numbers_do_not_pass(judge):
    assert "predictions_are_truth" in judge(table=csv(label=SHUFFLED, prediction=SHUFFLED))
    assert judge(table=csv(label=[3, 1, 4], prediction=[3, 1, 4])) == 0


def test_scores_that_are_the_labels_do_not_pass(judge):
    labels = [0, 1, 1] * 40
    copied, hedged = labels, [0.1 + 0.8 * label for label in labels]
    assert "predictions_are_truth" in judge(
        "calibration.brier", limit={"max": 0.1}, table=csv(label=labels, score=copied)
    )
    assert judge(
        "calibration.brier", limit={"max": 0.1}, table=csv(label=labels, score=hedged)
    ) == pytest.approx(0.01)


def test_settings_that_nothing_uses_are_errors(judge):
    table = csv(label=[0, 1], prediction=[0, 1])
    accuracy = {"metric": "classification.accuracy", "limit": {"min": 0.5}, "table": table}
    assert '"classes" is set' in judge(**accuracy, classes=["a", "b"])
    assert '"history" is set' in judge(**accuracy, history=table)
    assert "from_logits needs a score" in judge(**accuracy, config={"from_logits": True})
    assert judge(**accuracy, config={"from_logits": False}) == 1


def test_copied_sentences_and_sets_do_not_pass(judge):
    def copied(metric, limit, cells):
        return judge(metric, limit=limit, table=csv(label=cells, prediction=cells))

    rows = range(300)
    sentences = [f"open the valve on line {row}" for row in rows]
    assert "predictions_are_truth" in copied("text.wer", {"max": 0.1}, sentences)
    assert copied("text.wer", {"max": 0.1}, [f"AB {row}" for row in rows]) == 0
    sets = ["|".join(RANDOM.sample("abcde", 1 + row % 3)) for row in rows]
    assert "predictions_are_truth" in copied("multilabel.f1", {"min": 0.9}, sets)
    assert copied("multilabel.f1", {"min": 0.9}, list("abcde" * 60)) == 1


@pytest.mark.parametrize(("mistakes", "verdict"), [(40, "na"), (3, "pass"), (0, "pass")])
def test_a_variant_that_is_the_truth_does_not_pass(service, mistakes, verdict):
    labels = [0, 1] * 100
    guesses = [label ^ (row < mistakes) for row, label in enumerate(labels)]
    run = service.evaluate(
        {
            "dataset": {"truth": csv(label=labels), "predictions": csv(prediction=guesses)},
            "variants": {"fog": {"predictions": csv(prediction=labels)}},
            "metrics": ["classification.accuracy"],
            "thresholds": [{"metric": "accuracy", "max_degradation_percent": 5}],
        }
    )
    codes = [warning["code"] for warning in run["warnings"]]
    assert (run["verdict"], "predictions_are_truth" in codes) == (verdict, verdict == "na")


@pytest.mark.parametrize("missing", ["", "nan", "NULL"])
def test_two_missing_texts_are_no_match_to_pass_on(judge, missing):
    def match(guess):
        table = csv(id=[1, 2], label=["none", missing], prediction=["none", guess])
        return judge("text.exact_match", limit={"min": 0.4}, table=table)

    assert "missing_texts_match" in match(missing)
    assert match("word") == 0.5


def test_repeated_rows_are_not_more_samples(judge):
    def accuracy(order):
        labels = [row % 2 for row in ROWS]
        table = csv(order, id=ROWS, label=labels, prediction=labels)
        return judge("classification.accuracy", limit={"min": 0.9, "min_samples": 100}, table=table)

    def error(order, guesses=GUESSES * 2):
        table = csv(order, id=ROWS * 2, label=LABELS * 2, prediction=guesses)
        return judge(limit={"max": 1e9, "min_samples": 100}, table=table)

    assert "repeated_rows" in accuracy(ROWS * 2)
    assert accuracy(sorted(ROWS * 2)) == 1  # two scans of each patient
    assert "repeated_rows" in error(sorted(ROWS * 2))
    assert error(None, GUESSES + LABELS) == pytest.approx(MAE / 2)


def test_parts_are_in_the_order_of_their_numbers(judge):
    files = {f"part-{i}.csv": csv(prediction=GUESSES[3 * i :][:3])["text"] for i in range(20)}
    assert judge(truth=csv(label=LABELS), predictions={"files": files}) == pytest.approx(MAE)


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (["test-00000-of-00003.csv", "test-00002-of-00003.csv"], "one of 3 parts"),
        (["test-00000-of-00002.csv"], "one of 2 parts"),
        (["train.csv", "test.csv"], "holds both"),
        (["train/0.csv", "val/0.csv"], "holds both"),
        (["test-00000-of-00002.csv", "test-00001-of-00002.csv"], None),
        (["trains.csv", "tests.csv"], None),
    ],
)
def test_parts_must_be_one_whole_table(judge, names, words):
    part = csv(label=LABELS, prediction=GUESSES)["text"]
    outcome = judge(table={"files": dict.fromkeys(names, part)})
    assert words in outcome if words else outcome == pytest.approx(MAE)


def test_blank_lines_of_a_lone_column_may_be_missing_values(judge):
    def median(text):
        return judge("operational.latency_p50", table={"text": text})

    assert "blank_lines" in median("latency\n10\n20\n\n30\n")
    assert median("latency\n10\n20\n30\n\n\n") == 20
    assert median("latency\n\n10\n\n20\n\n30\n") == 20


@pytest.mark.parametrize("cell", ['"cat,dog"', '"cat, dog"', "cat;dog", "1 2"])
def test_a_list_without_bars_or_brackets_is_not_one_class(judge, cell):
    def size(last):
        return judge("conformal.set_size", table=csv(id=[1, 2], prediction_set=["cat|dog", last]))

    assert "list_as_class" in size(cell)
    assert size("cat dog") == 1.5


def test_a_history_with_unmapped_dates_must_be_in_order(judge):
    def mase(days):
        history = csv(ds=[f"2026-01-0{day}" for day in days], label=days)
        return judge("regression.mase", table=csv(label=[5], prediction=[7]), history=history)

    assert mase([1, 2, 3, 4]) == 2
    assert "history_order_assumed" in mase([1, 4, 2, 3])
    assert "history_order_assumed" in mase([1, 2, 1, 2])


@pytest.mark.parametrize(
    ("name", "good", "bad"), [("status_code", 200, 503), ("success", True, False)]
)
def test_failed_requests_are_known_by_other_column_names(judge, name, good, bad):
    def median(status):
        log = csv(latency=[2, 2, 90], **{name: [status, status, good]})
        return judge("operational.latency_p50", table=log)

    assert "failed_requests" in median(bad)
    assert median(good) == 2


def test_a_weight_that_no_metric_takes_is_not_ignored(judge):
    log = csv(latency=[10, 90], calls=[1, 99])
    assert "unmapped_column" in judge(
        "operational.latency_p50", table=log, columns={"weight": "calls"}
    )


def test_a_score_threshold_must_be_on_the_scale_of_the_scores(judge):
    box = {"class": "cat", "bbox": [10, 10, 50, 50]}
    found = {"class": "cat", "bbox": [12, 10, 50, 50], "score": 31}
    table = {"rows": [{"image_id": 1, "label": [box], "predictions": [found]}]}

    def recall(least):
        return judge("object_detection.recall", {"score_threshold": least}, {"min": 1}, table=table)

    assert "scores_in_percent" in recall(0.5)
    assert recall(25) == 1


def test_the_brightest_of_several_grey_levels_is_not_ignored(judge):
    def maps(pixels):
        return {"files": {"a.pgm": f"P2 4 1 255 {pixels}"}}

    job = {
        "truth": maps("0 128 255 255"),
        "predictions": maps("0 128 255 0"),
        "limit": {"min": 0.1},
    }
    assert "ignore_index" in judge("semantic_segmentation.pixel_accuracy", **job)
    assert judge("semantic_segmentation.pixel_accuracy", **job, ignore_index=None) == 0.75


@pytest.mark.parametrize("metric", ["object_detection.map", "object_detection.voc_map"])
def test_a_mean_over_classes_needs_every_class_in_the_sample(service, metric):
    def run(classes):
        rows = [
            {
                "image_id": i,
                "label": [{"class": name, "bbox": [10, 10, 50, 50]}],
                "predictions": [{"class": name, "bbox": [12, 10, 50, 50], "score": 0.9}],
            }
            for i, name in enumerate(classes)
        ]
        job = {"dataset": {"table": {"rows": rows}}, "metrics": [metric], "sample": {"size": 1}}
        return service.evaluate({**job, "thresholds": [{"metric": metric, "min": 0.5}]})

    assert run(["cat", "cat"])["verdict"] == "pass"
    assert "class_or_group_removed" in run(["cat", "dog"])["checks"][0]["reason"]


def test_the_history_must_end_before_the_forecasts(judge):
    def mase(days):
        history = csv(timestamp=[f"2026-01-0{day}" for day in days], label=days)
        table = csv(timestamp=["2026-01-04"], label=[4], prediction=[6])
        return judge("regression.mase", table=table, history=history)

    assert mase([1, 2, 3]) == 2
    assert "history_overlaps" in mase([1, 2, 3, 4])
