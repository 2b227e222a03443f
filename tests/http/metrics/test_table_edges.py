"""Every table metric against its definition, on tiny random tables that are mostly edge cases."""

import math
import os
import random

import pytest
import table_reference as reference

TABLES = int(os.environ.get("ASSAY_TEST_TABLES", "25"))
EPOCH = 1_700_000_000
CHANCES = (0, 0.1, 0.2, 0.3, 0.5, 0.5, 0.6, 0.9, 1)
LOGITS = (-30, -1.5, 0, 0, 0.25, 2)
NUMBERS = (-2, 0, 0, 0.5, 1, 1, 3, 40)
PAIRS = (("0", "1"), ("-1", "1"), ("good", "bad"))
PERIOD = {"period_start": range(EPOCH - 5, EPOCH + 50, 5), "period_end": (EPOCH + 50, EPOCH + 200)}
TIMES = range(EPOCH, EPOCH + 120, 10)


def some(rng, choices):
    """About half of the entries."""
    return {key: value for key, value in choices.items() if rng.random() < 0.5}


def weights(rng):
    return some(rng, {"weight": (0, 0.5, 1, 1, 3.25)})


def outputs(rng, classes, forms):
    """The columns of a classifier, and the config keys for reading them."""
    from_logits = rng.random() < 0.3
    scores = LOGITS if from_logits else CHANCES
    by_class = {f"score_{name}": scores for name in rng.sample(classes, len(classes))}
    kinds = {"p": {"prediction": classes}, "s": {"score": scores}, "c": by_class}
    columns = {"label": rng.choice([classes, classes, classes[:1], classes[1:]])}
    for kind in rng.choice(forms.split()):
        columns |= kinds[kind]
    has_binary_scores = len(classes) == 2 and set(columns) != {"label", "prediction"}
    keys = some(rng, {"decision_threshold": (0, 0.3, 0.5, 1)} if has_binary_scores else {})
    if len(classes) == 2 and ("good" in classes or rng.random() < 0.3):
        keys["positive_label"] = classes
    has_scores = set(columns) != {"label", "prediction"}
    return columns, keys | {"from_logits": (from_logits and has_scores,)}


def classifier(rng):
    if rng.random() < 0.5:
        return outputs(rng, rng.choice(PAIRS), "p s c ps pc")
    return outputs(rng, rng.choice([("a", "b", "c"), ("0", "1", "2", "10")]), "c pc")


def classification(rng):
    columns, keys = classifier(rng)
    keys |= some(rng, {"average": ("macro", "micro", "weighted"), "k": (1, 2)})
    names = "accuracy precision recall specificity f1 balanced_accuracy mcc"
    if len(columns) > 2 or "score" in columns:
        names += " roc_auc pr_auc log_loss" + ("" if "score" in columns else " top_k_accuracy")
    return columns | weights(rng), keys, names


def calibration(rng):
    columns, keys = classifier(rng)
    names = "ece mce brier"
    if set(columns) == {"label", "prediction"}:
        columns, keys, names = columns | {"confidence": CHANCES}, {}, "ece mce"
    # A softmax's last digit would decide which side of an edge a row is on.
    elif keys["from_logits"] == (True,) and "score" not in columns:
        names = "brier"
    keys |= some(rng, {"bins": (1, 2, 5, 10, 40), "binning": ("uniform", "quantile")})
    return columns | weights(rng), keys, names


def conformal(rng):
    if rng.random() < 0.5:
        columns = {"label": "abc", "prediction_set": ("", "a", "b|a", "c|c", "a|b|d")}
        return columns | weights(rng), {}, "coverage set_size"
    bounds = (*NUMBERS, *NUMBERS, -math.inf, math.inf)
    columns = {"label": NUMBERS, "lower": bounds, "upper": bounds}
    return columns | weights(rng), {}, "coverage interval_width"


def regression(rng):
    normal, quantiles = ("mean", "std"), ("quantile_0.9", "quantile_0.5", "quantile_0.10")
    roles = rng.choice([normal, quantiles, normal + quantiles, ("mean", "member_0", "member_1")])
    columns = {role: (0, 0.5, 2) if role == "std" else NUMBERS for role in ("label", *roles)}
    columns |= some(rng, {"prediction": NUMBERS}) | weights(rng)
    keys = some(rng, {"quantile": (0.1, 0.5, 0.9)})
    return columns, keys, "mae rmse mape smape r2 pinball_loss crps"


def anomaly(rng):
    columns, keys = outputs(rng, rng.choice(PAIRS), "s ps c")
    columns |= some(rng, {"series": "xy", "timestamp": TIMES})
    keys |= {"budget": (1, 2, 20), "window": (0, 1, 4, 9)}
    keys |= some(rng, {"alpha": (0.4, 1), "cardinality": ("reciprocal",)})
    keys |= some(rng, {"bias": ("front", "middle", "back")})
    keys |= some(rng, {"per": ("90s",)} if "timestamp" in columns else {})
    names = "precision_at_budget recall_at_budget point_adjusted_f1 vus_pr"
    for kind in ("event", "range"):
        names += f" {kind}_precision {kind}_recall {kind}_f1"
    return columns, keys, names


def rul(rng):
    columns = {"label": NUMBERS, "prediction": NUMBERS}
    columns |= some(rng, {"unit": "uvw", "cycle": range(10**9)})
    rows = ("all", "last") if {"unit", "cycle"} <= set(columns) else ("all",)
    return columns, some(rng, {"rows": rows, "label_cap": (0, 2)}), "rmse nasa_score"


def fairness(rng):
    columns, keys = outputs(rng, rng.choice(PAIRS), "p s c ps")
    names = "demographic_parity_difference demographic_parity_ratio"
    names += " equal_opportunity_difference equalized_odds_difference"
    return columns | {"group": rng.choice(["f", "fm", "fmx"])} | weights(rng), keys, names


def requests(rng):
    columns = {"timestamp": TIMES, "latency": (0, 1, 2.5, 70), "cost": (-0.5, 0, 0.25, 2)}
    keys = some(rng, PERIOD | {"latency_unit": ("s", "us"), "cost_per_hour": (0, 90)})
    names = "latency_p50 latency_p95 latency_p99 throughput cost_per_inference"
    return columns | some(rng, {"count": (0, 1, 8)}), keys, names


def alerts(rng):
    columns, keys = outputs(rng, rng.choice(PAIRS), "p s ps")
    if "decision_threshold" not in keys:
        columns = rng.choice([columns, {"label": columns["label"]}])
    keys |= {} if "score" in columns else {"from_logits": (False,)}
    columns |= {"timestamp": TIMES}
    keys |= some(rng, PERIOD | {"per": ("1h",), "shift": ("90s",)})
    return columns, keys, "alert_volume false_alarms_per_shift"


def outages(rng):
    return {"start": TIMES, "end": (0, 5, 10, 30)}, some(rng, PERIOD), "mtbf mttr availability"


def draw_table(rng, columns, config):
    table = [
        {name: rng.choice(cells) for name, cells in (columns | {"site": "st"}).items()}
        for _ in range(rng.choice([1, 2, 3, 6, 14]))
    ]
    if "weight" in columns:
        rng.choice(table)["weight"] = 2
    for row in table if "end" in columns else ():
        is_open = "period_end" in config and rng.random() < 0.1
        row["end"] = "" if is_open else row["start"] + row["end"]
    return table


@pytest.fixture(scope="module")
def config_keys(service):
    manifests = service.call("GET", "/v1/metrics?limit=1000").json()["items"]
    return {manifest["name"]: manifest["config_schema"]["properties"] for manifest in manifests}


@pytest.mark.parametrize(
    ("family", "draw"),
    [
        *((draw.__name__, draw) for draw in (classification, calibration, conformal, regression)),
        *((draw.__name__, draw) for draw in (anomaly, rul, fairness)),
        *(("operational", draw) for draw in (requests, alerts, outages)),
    ],
)
def test_values_and_slices_follow_the_definitions(service, config_keys, family, draw):
    for seed in range(TABLES):
        rng = random.Random(seed)
        columns, keys, names = draw(rng)
        config = {key: rng.choice(values) for key, values in keys.items()}
        table = draw_table(rng, columns, config)
        lines = [table[0], *(map(str, row.values()) for row in table)]
        text = "\n".join(",".join(line) for line in lines)
        mapped = {"weight": "weight"} if "weight" in columns else {}
        metrics = [
            {"name": name, "config": {k: v for k, v in config.items() if k in config_keys[name]}}
            for name in (f"{family}.{name}" for name in names.split())
        ]
        dataset = {"table": {"text": text}, "columns": mapped}
        run = service.evaluate({"dataset": dataset, "metrics": metrics, "slice_by": ["site"]})
        assert run["status"] == "completed", (run["error"], config, text)

        table = [row for row in table if row.get("weight") != 0]
        for name in names.split():
            result = run["results"][name]
            scopes = {"": (result, table)}
            for site, rows in reference.grouped(table, lambda row: row["site"]).items():
                scopes[site] = result["slices"]["site"]["groups"][site], rows
            for site, (got, rows) in scopes.items():
                value = getattr(reference, family)(name, rows, config, table)
                assert got["value"] == pytest.approx(value, rel=1e-9), (name, site, config, text)
