"""Settings that a table cannot honour are errors, doubtful input cannot pass, and its honest twin
passes with nothing accepted."""

import pytest

ROWS = range(40)
LABELS = [int(row % 10 in (3, 4)) for row in ROWS]
SCORES = [round(0.2 + 0.5 * label + row / 200, 3) for row, label in enumerate(LABELS)]
WORDS = [("ok", "fraud")[label] for label in LABELS]
SIGNS = [1 - 2 * label for label in LABELS]
TIMES = [1_700_000_000 + 600 * row for row in ROWS]
LIVES = [40 - row % 20 for row in ROWS]
THREE = {"label": "abc", "score_a": (0.8, 0.1, 0.1), "score_b": (0.1, 0.8, 0.1)}
THREE |= {"score_c": (0.1, 0.1, 0.8)}


def run(service, name, columns, config, **job):
    """Gates the metric with a limit that any value meets."""
    first = next(iter(columns))
    mapped = {"latency": first} if first.lower().startswith("elapsed") else {}
    rows = zip(*columns.values(), strict=True)
    text = "\n".join([",".join(columns), *(",".join(f'"{cell}"' for cell in row) for row in rows)])
    manifest = service.get(f"/v1/metrics/{name}")
    high = manifest["score_semantics"]["range"][1]
    loose = (
        {"min": 1e-9}
        if manifest["direction"] == "higher_is_better"
        else {"max": (high or 1e9) * 0.999}
    )
    return service.evaluate(
        {
            "dataset": {"table": {"text": text}, "columns": mapped},
            "metrics": [{"name": name, "config": config}],
            "thresholds": [{"metric": name.split(".")[1], **loose}],
            **job,
        }
    )


def case(code, name, doubtful, honest, config=None, honest_config=None):
    """`honest` and `honest_config` hold what differs from the doubtful job."""
    return pytest.param(
        code, name, doubtful, honest, config or {}, honest_config or {}, id=f"{code}-{name}"
    )


def flat(value):
    return [value] * len(ROWS)


CASES = [
    case(
        "prediction_is_score",
        "classification.accuracy",
        {"label": [0, 1, 1], "prediction": [0, 0.7, 1]},
        {"prediction": [0, 1, 1]},
    ),
    case(
        "score_of_predicted_class",
        "classification.roc_auc",
        {"label": LABELS, "prediction": LABELS, "score": [max(s, 1 - s) for s in SCORES]},
        {"score": [0.5 + s / 2 for s in SCORES]},
    ),
    case(
        "logits_are_probabilities",
        "classification.f1",
        {"label": LABELS, "score": SCORES},
        {"score": [s - 0.5 for s in SCORES]},
        {"from_logits": True},
    ),
    case("probabilities_do_not_sum", "calibration.brier", THREE | {"score_c": (1, 1, 1)}, THREE),
    case(
        "positive_label_absent",
        "classification.specificity",
        {"label": flat("ok"), "score": SCORES},
        {"label": WORDS},
        {"positive_label": "fraud"},
    ),
    case(
        "positive_label_assumed",
        "anomaly.range_recall",
        {"label": SIGNS, "prediction": SIGNS},
        {},
        {},
        {"positive_label": -1},
    ),
    case(
        "classes_differ",
        "anomaly.range_precision",
        {"label": LABELS, "prediction": [2 * label - 1 for label in LABELS]},
        {"prediction": LABELS},
        {"positive_label": 1},
    ),
    case(
        "classes_differ",
        "operational.false_alarms_per_shift",
        {"timestamp": TIMES, "label": WORDS, "prediction": flat("alert")},
        {"prediction": [word.replace("ok", "normal") for word in WORDS]},
        {"positive_label": "fraud"},
    ),
    case(
        "average_assumed",
        "classification.f1",
        {"label": LABELS, "prediction": [2, *LABELS[1:]]},
        {},
        {},
        {"average": "macro"},
    ),
    case(
        "quantile_absent",
        "regression.pinball_loss",
        {"label": [5], "mean": [5], "p90": [90]},
        {},
        {},
        {"quantile": 0.5},
    ),
    case(
        "quantiles_in_tails",
        "regression.crps",
        {"label": [5], "quantile_0.01": [0], "quantile_0.99": [9]},
        {"quantile_0.5": [5]},
    ),
    case("no_cycle", "rul.rmse", {"label": LIVES, "prediction": LIVES}, {"label": LIVES[::-2] * 2}),
    case(
        "no_cycle",
        "rul.nasa_score",
        {"unit": "aab", "label": [3, 2, 1], "prediction": [3, 2, 1]},
        {},
        {},
        {"rows": "all"},
    ),
    case(
        "repeated_cycle",
        "rul.rmse",
        {"unit": "aa", "cycle": [1, 1], "label": [3, 2], "prediction": [3, 2]},
        {"cycle": [1, 2]},
    ),
    case(
        "rows_sorted_by_score",
        "anomaly.event_recall",
        {"label": sorted(LABELS), "score": sorted(SCORES)},
        {"timestamp": TIMES},
    ),
    case(
        "stray_time",
        "operational.false_alarms_per_shift",
        {"timestamp": [TIMES[0] - 365 * 86400, *TIMES[1:]], "label": LABELS},
        {"timestamp": TIMES},
    ),
    case(
        "stray_time",
        "operational.availability",
        {"start": [10**9, TIMES[0]], "end": [10**9, TIMES[1]]},
        {"start": TIMES[0:4:2], "end": TIMES[1:4:2]},
    ),
    case(
        "latency_unit_assumed",
        "operational.latency_p50",
        {"elapsedSecs": [2.5, 3]},
        {},
        {},
        {"latency_unit": "s"},
    ),
    case(
        "latency_unit_assumed",
        "operational.latency_p95",
        {"Elapsed (ms)": [250, 300]},
        {},
        {"latency_unit": "us"},
        {"latency_unit": "ms"},
    ),
    case(
        "latency_unit_assumed",
        "operational.latency_p99",
        {"latency": [0.25, 0.3]},
        {"latency": [250, 300]},
    ),
    case(
        "failed_requests",
        "operational.latency_p50",
        {"latency": [900, 2, 2], "count": [1, 0, 0]},
        {"latency": [900, 5000, 900]},
    ),
    case(
        "failed_requests",
        "operational.latency_p50",
        {"latency": [900, 2, 2], "status": ["ok", "503", "Error"]},
        {"status": ["ok", "200", "304"]},
    ),
    case(
        "failed_requests",
        "operational.throughput",
        {"timestamp": TIMES, "status": [200, 429] * 20},
        {"status": flat(200)},
    ),
    case(
        "times_too_coarse",
        "operational.throughput",
        {"timestamp": flat("2026-03-01"), "latency": flat(80)},
        {"timestamp": TIMES},
    ),
    case(
        "times_too_coarse",
        "operational.availability",
        {"start": TIMES, "end": TIMES},
        {"end": [time + 5 for time in TIMES]},
    ),
    case(
        "classes_differ",
        "classification.specificity",
        {"label": "abc", "prediction": "xyz"},
        {"prediction": "abb"},
    ),
    case(
        "constant_output",
        "multilabel.hamming_loss",
        {"label": WORDS, "prediction": flat("")},
        {"prediction": WORDS},
    ),
    case(
        "unknown_labels_predicted",
        "multilabel.hamming_loss",
        {"label": "ab", "prediction": ["b|x|y", "z"]},
        {"prediction": ["b|x", "b"]},
    ),
    case("negative_cost", "operational.cost_per_inference", {"cost": [2, -1]}, {"cost": [2, 0]}),
    case(
        "constant_output",
        "classification.recall",
        {"label": LABELS, "prediction": flat(1)},
        {"prediction": LABELS},
    ),
    case(
        "constant_output",
        "classification.specificity",
        {"label": LABELS, "score": [s / 2 for s in SCORES]},
        {"score": SCORES},
    ),
    case(
        "constant_output",
        "calibration.ece",
        {"label": LABELS, "score": flat(0.2)},
        {"score": SCORES},
    ),
    case(
        "constant_output",
        "anomaly.vus_pr",
        {"label": LABELS, "score": flat(0.2)},
        {"score": SCORES},
    ),
    case(
        "constant_output",
        "fairness.demographic_parity_difference",
        {"group": "ab" * 20, "prediction": flat(0)},
        {"prediction": LABELS},
    ),
    case(
        "alarm_mostly_on",
        "anomaly.event_f1",
        {"label": LABELS, "prediction": [0, *flat(1)[1:]]},
        {"prediction": [1, *LABELS[:-1]]},
    ),
    case(
        "ties_decide_alerts",
        "anomaly.precision_at_budget",
        {"label": [1, 1, 0, 0, 0], "score": [0.5] * 5},
        {"score": [0.9, 0.9, 0.5, 0.5, 0.5]},
        {"budget": 2},
    ),
    case("k_covers_all_classes", "classification.top_k_accuracy", THREE, {}, {"k": 3}, {"k": 2}),
    case(
        "covers_every_label",
        "conformal.coverage",
        {"label": SCORES, "lower": flat("-inf"), "upper": flat(9)},
        {"lower": [score - 0.5 for score in SCORES]},
    ),
    case(
        "covers_every_label",
        "conformal.coverage",
        {"label": WORDS, "prediction_set": flat("ok|fraud")},
        {"prediction_set": WORDS},
    ),
]


@pytest.mark.parametrize(("code", "name", "doubtful", "honest", "config", "honest_config"), CASES)
def test_a_warning_blocks_until_mended_or_accepted(
    service, code, name, doubtful, honest, config, honest_config
):
    blocked = run(service, name, doubtful, config)
    assert blocked["verdict"] == "na" and code in blocked["checks"][0]["reason"], blocked
    assert run(service, name, doubtful, config, accept=[code])["verdict"] == "pass"
    mended = run(service, name, doubtful | honest, config | honest_config)
    assert mended["verdict"] == "pass", mended["checks"] or mended["error"]


@pytest.mark.parametrize(
    ("name", "columns", "config", "words"),
    [
        (
            "classification.recall",
            {"label": "abc", "prediction": "abc"},
            {"positive_label": "a"},
            '"class"',
        ),
        (
            "classification.accuracy",
            {"label": "ab", "prediction": "ab"},
            {"positive_label": "c"},
            "not among",
        ),
        ("classification.roc_auc", THREE, {"positive_label": "a"}, '"class"'),
        (
            "classification.recall",
            {"label": "01", "prediction": "01"},
            {"decision_threshold": 0.9},
            "needs a score",
        ),
        ("classification.accuracy", THREE, {"decision_threshold": 0.9}, "needs a binary table"),
        ("anomaly.event_f1", {"label": "01", "prediction": [0.2, 0.7]}, {}, '"columns"'),
        ("rul.rmse", {"label": "12", "prediction": "12"}, {"rows": "last"}, '"unit"'),
        (
            "rul.rmse",
            {"unit": "aa", "label": "12", "prediction": "12"},
            {"rows": "last"},
            '"cycle"',
        ),
        (
            "classification.f1",
            {"label": ["[1]", "[1, 2]"], "prediction": ["[2]", "[1]"]},
            {},
            "multilabel",
        ),
        ("classification.f1", {"label": ["a", "a|b"], "prediction": ["a", "b"]}, {}, "multilabel"),
    ],
)
def test_what_cannot_be_honoured_is_an_error(service, name, columns, config, words):
    failed = run(service, name, columns, config)
    assert failed["status"] == "failed" and words in failed["error"]["detail"], failed["error"]


@pytest.mark.parametrize(
    "classes", [("[0,10]", "(10,20]", "(20,30]"), ("[PAD]", "[CLS]"), ("a|b", "c")]
)
def test_bins_and_tags_are_classes(service, classes):
    columns = {"label": classes, "prediction": classes}
    assert run(service, "classification.accuracy", columns, {})["verdict"] == "pass"
