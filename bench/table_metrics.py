"""Every family of table metrics at a million rows or more, and on awkward shapes.

The peers read the same CSV file with polars. The plain binary table is timed in tables.py.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from harness import Bench, time_peer
from scipy import special
from sklearn import metrics as sk

ROWS = 1_000_000
EPOCH = 1_700_000_000

Values = dict[str, float | None]


def compare(
    bench: Bench,
    name: str,
    columns: Mapping[str, np.ndarray],
    metrics: list[Any],
    peer: Callable[[pd.DataFrame], Values],
    least_ratio: float = 2,
    **fields: Any,
) -> None:
    """Times a job on a table of these columns, beside a peer that checks its values."""
    path = bench.scratch / "table.csv"
    pl.DataFrame(dict(columns)).write_csv(path)
    dataset: dict[str, Any] = {"table": "file:table.csv"}
    if "weight" in columns:
        dataset["columns"] = {"weight": "weight"}
    timing = bench.time_job({"dataset": dataset, "metrics": metrics, **fields})

    def read() -> pd.DataFrame:
        arrays = {column.name: column.to_numpy() for column in pl.read_csv(path)}
        return pd.DataFrame(arrays, copy=False)

    timed = time_peer("polars + sklearn/numpy", lambda: peer(read()))
    bench.report(name, timing, timed, least_ratio)


def family(name: str, metrics: str, **config: Any) -> list[Any]:
    return [{"name": f"{name}.{metric}", "config": config} for metric in metrics.split()]


def binary_columns(rng: np.random.Generator, centre: float = -2) -> dict[str, np.ndarray]:
    logit = rng.normal(centre, 1.8, ROWS)
    label = (rng.random(ROWS) < special.expit(logit)).astype(int)
    return {"label": label, "score": special.expit(rng.normal(logit, 0.5)).round(12)}


def binary_peer(table: pd.DataFrame) -> Values:
    label, score, weight = table["label"], table["score"], table.get("weight")
    return {
        "f1": sk.f1_score(label, score >= 0.5, sample_weight=weight),
        "roc_auc": sk.roc_auc_score(label, score, sample_weight=weight),
        "pr_auc": sk.average_precision_score(label, score, sample_weight=weight),
        "log_loss": sk.log_loss(label, score, sample_weight=weight),
    }


BINARY = family("classification", "f1 roc_auc pr_auc log_loss")


def awkward_scores(bench: Bench) -> None:
    rng = np.random.default_rng(bench.seed)
    plain = binary_columns(rng)
    shapes = {
        "weighted": {**plain, "weight": rng.exponential(1, ROWS).round(3)},
        "all scores tied": {**plain, "score": np.full(ROWS, 0.5)},
        "scores within 1e-6 of each other": {
            **plain,
            "score": np.r_[0.001, (0.5 + plain["score"][1:] * 1e-6).round(13)],
        },
        "nearly all positive": binary_columns(rng, centre=5),
    }
    for name, columns in shapes.items():
        compare(bench, f"binary, {name}", columns, BINARY, binary_peer)


def many_groups(bench: Bench) -> None:
    rng = np.random.default_rng(bench.seed)
    columns = {**binary_columns(rng, centre=0), "group": rng.integers(10_000, size=ROWS)}
    compare(
        bench,
        "binary, 10,000 slices (the peer does not slice)",
        columns,
        BINARY,
        binary_peer,
        slice_by=["group"],
    )

    def fairness_peer(table: pd.DataFrame) -> Values:
        flagged = table["score"] >= 0.5
        selection = flagged.groupby(table["group"]).mean()
        by_label = flagged.groupby([table["group"], table["label"]]).mean().unstack()
        return {
            "demographic_parity_difference": selection.max() - selection.min(),
            "equalized_odds_difference": (by_label.max() - by_label.min()).max(),
        }

    metrics = family("fairness", "demographic_parity_difference equalized_odds_difference")
    compare(bench, "fairness, 10,000 groups", columns, metrics, fairness_peer)


def many_classes(bench: Bench) -> None:
    rng = np.random.default_rng(bench.seed)
    label = rng.integers(20_000, size=ROWS)
    prediction = np.where(rng.random(ROWS) < 0.7, label, rng.integers(20_000, size=ROWS))

    def peer(table: pd.DataFrame) -> Values:
        pair = table["label"], table["prediction"]
        return {"accuracy": sk.accuracy_score(*pair), "f1": sk.f1_score(*pair, average="macro")}

    metrics = family("classification", "accuracy f1 mcc balanced_accuracy")
    compare(bench, "20,000 classes", {"label": label, "prediction": prediction}, metrics, peer)


def score_columns(bench: Bench) -> None:
    rng = np.random.default_rng(bench.seed)
    for rows, classes in ((ROWS, 10), (20_000, 1000)):
        label = rng.permutation(rows) % classes
        logits = rng.normal(3 * (label[:, None] == np.arange(classes)), 1).round(9)

        def peer(table: pd.DataFrame) -> Values:
            truth, scores = table.pop("label").to_numpy(), table.to_numpy()
            areas = [sk.roc_auc_score(truth == k, column) for k, column in enumerate(scores.T)]
            return {
                "roc_auc": float(np.mean(areas)),
                "log_loss": sk.log_loss(truth, special.softmax(scores, axis=1)),
                "top_k_accuracy": sk.top_k_accuracy_score(truth, scores, k=5),
            }

        metrics = family("classification", "roc_auc log_loss top_k_accuracy", from_logits=True)
        metrics += family("classification", "pr_auc", average="micro")
        metrics += family("calibration", "ece brier", from_logits=True)
        columns = {"label": label, **{f"score_{k}": logits[:, k] for k in range(classes)}}
        compare(bench, f"{classes:,} score columns, {rows:,} rows", columns, metrics, peer)


def forecasts(bench: Bench) -> None:
    rng = np.random.default_rng(bench.seed)
    label = rng.gamma(9, 10, ROWS).round(4)
    point = rng.normal(label, 8).round(4)

    def point_peer(table: pd.DataFrame) -> Values:
        pair = table["label"], table["prediction"]
        return {
            "mae": sk.mean_absolute_error(*pair),
            "rmse": sk.root_mean_squared_error(*pair),
            "mape": 100 * sk.mean_absolute_percentage_error(*pair),
            "r2": sk.r2_score(*pair),
            "coverage": table["label"].between(table["lower"], table["upper"]).mean(),
        }

    bounds = {"lower": (point - 13).round(4), "upper": (point + 13).round(4)}
    metrics = family("regression", "mae rmse mape r2") + family("conformal", "coverage")
    columns: dict[str, np.ndarray] = {"label": label, "prediction": point, **bounds}
    compare(bench, "regression and intervals", columns, metrics, point_peer)

    def ensemble_peer(table: pd.DataFrame) -> Values:
        truth = table.pop("label").to_numpy()
        errors = np.sort(table.to_numpy() - truth[:, None], axis=1)
        size = errors.shape[1]
        spread = errors @ (2 * np.arange(size) - size + 1) / size**2
        return {"crps": np.abs(errors).mean() - spread.mean()}

    members = {f"member_{i}": rng.normal(point, 8).round(2) for i in range(20)}
    metrics = family("regression", "crps")
    compare(bench, "CRPS of 20 members", {"label": label, **members}, metrics, ensemble_peer)

    def life_peer(table: pd.DataFrame) -> Values:
        last = table.loc[table.groupby("unit")["cycle"].idxmax()]
        late = last["prediction"] - last["label"]
        return {"nasa_score": np.expm1(np.maximum(late / 10, -late / 13)).sum()}

    place = rng.permutation(ROWS)
    columns = {"unit": place // 100, "cycle": place % 100, "label": label, "prediction": point}
    compare(bench, "remaining life, 10,000 units", columns, family("rul", "nasa_score"), life_peer)


def anomalies(bench: Bench) -> None:
    """No packaged peer has VUS-PR, so the peer's time is that of plain average precision."""
    rng = np.random.default_rng(bench.seed)

    def peer(table: pd.DataFrame) -> Values:
        sk.average_precision_score(table["label"], table["score"])
        ranked = table.sort_values(["score", "timestamp"], ascending=[False, True], kind="stable")
        return {"precision_at_budget": ranked["label"].head(1000).mean()}

    metrics = family("anomaly", "vus_pr event_f1 range_f1")
    metrics += family("anomaly", "precision_at_budget", budget=1000)
    for name, series, switching in (
        ("one series, few events", 1, 0.001),
        ("one series, 125,000 events", 1, 0.5),
        ("10,000 series", 10_000, 0.05),
    ):
        label = (np.cumsum(rng.random(ROWS) < switching) % 4 == 0).astype(int)
        series_of, time_of = np.divmod(np.arange(ROWS), ROWS // series)
        score = special.expit(rng.normal(label - 2, 1)).round(9)
        columns = {
            "series": series_of,
            "timestamp": EPOCH + time_of,
            "label": label,
            "score": score,
        }
        compare(bench, f"anomaly, {name}", columns, metrics, peer, least_ratio=1)


def logs(bench: Bench) -> None:
    rng = np.random.default_rng(bench.seed)
    start = EPOCH + rng.integers(30 * 86_400, size=ROWS)

    def request_peer(table: pd.DataFrame) -> Values:
        p50, p99 = np.percentile(table["latency"], [50, 99])
        offset = table["timestamp"] - table["timestamp"].min()
        seconds = (offset + table["latency"] / 1000).max()
        return {"latency_p50": p50, "latency_p99": p99, "throughput": len(table) / seconds}

    columns = {"timestamp": start, "latency": rng.lognormal(4, 1, ROWS).round(3)}
    metrics = family("operational", "latency_p50 latency_p99 throughput")
    compare(bench, "request log", columns, metrics, request_peer)

    def outage_peer(table: pd.DataFrame) -> Values:
        table = table.sort_values("start")
        until = table["end"].cummax()
        up = (table["start"] - until.shift()).clip(lower=0).sum()
        return {"availability": up / (until.max() - table["start"].min())}

    columns = {"start": start, "end": start + rng.integers(1, 3, ROWS)}
    metrics = family("operational", "availability mtbf mttr")
    compare(bench, "outage log", columns, metrics, outage_peer)


CASES = [awkward_scores, many_groups, many_classes, score_columns, forecasts, anomalies, logs]
