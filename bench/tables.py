"""Reading tables: the ten-million-row workload, then each format and awkward shape.

Beside the first, each peer reads the needed columns and computes one cheap metric, so that the time
is that of reading.
"""

import gzip
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from hashlib import sha256
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
from harness import Bench, Job, Peer, Values, time_peer

MILLION = 1_000_000
GROUPS = ["north", "south", "east", "west", "central"]
EIGHT_METRICS = [
    *(
        f"classification.{name}"
        for name in ("accuracy", "precision", "recall", "f1", "roc_auc", "pr_auc")
    ),
    "calibration.brier",
    "calibration.ece",
]


def scored_rows(seed: int, count: int) -> pl.DataFrame:
    """One label in five is 1, and the model is a little overconfident."""
    random = np.random.default_rng(seed)
    logit = random.normal(-2.0, 1.8, count)
    groups = random.choice(len(GROUPS), count, p=[0.4, 0.25, 0.2, 0.1, 0.05])
    return pl.DataFrame(
        {
            "id": np.arange(count),
            "label": (random.random(count) < 1 / (1 + np.exp(-logit))).astype(np.int64),
            "score": 1 / (1 + np.exp(-(1.2 * logit + random.normal(0, 0.5, count)))),
            "group": pl.Series(GROUPS).gather(groups),
        }
    )


def tuned_polars(path: Path) -> Values:
    """Sorts each class's scores apart, which is far cheaper than ranking the rows."""
    types = {"label": pl.Int8, "score": pl.Float64}
    is_csv = path.suffix == ".csv"
    scan = pl.scan_csv(path, schema_overrides=types) if is_csv else pl.scan_parquet(path)
    columns = scan.select("label", "score").collect(engine="streaming")

    def sorted_scores(label: int) -> Any:
        scores = columns["score"].filter(columns["label"] == label).to_numpy(writable=True)
        scores.sort()
        return scores

    with ThreadPoolExecutor(2) as pool:
        negatives, positives = pool.map(sorted_scores, [0, 1])
        below, not_above = pool.map(
            lambda side: negatives.searchsorted(positives, side), ["left", "right"]
        )
    p, n = len(positives), len(negatives)
    hits, alarms = p - positives.searchsorted(0.5), n - negatives.searchsorted(0.5)
    starts_tie = np.r_[True, positives[1:] != positives[:-1]]
    found = p - np.maximum.accumulate(np.where(starts_tie, np.arange(p), 0))
    edges = np.arange(1, 15) / 15
    bins = [np.split(side, side.searchsorted(edges, "right")) for side in (positives, negatives)]
    shortfall = 1 - positives
    squares = np.einsum("i,i", shortfall, shortfall) + np.einsum("i,i", negatives, negatives)
    return {
        "accuracy": (hits + n - alarms) / (p + n),
        "precision": hits / (hits + alarms),
        "recall": hits / p,
        "f1": 2 * hits / (hits + alarms + p),
        "roc_auc": (below.sum() + not_above.sum()) / (2 * p * n),
        "pr_auc": (found / (found + n - below)).mean(),
        "brier": squares / (p + n),
        "ece": sum(abs(len(a) - a.sum() - b.sum()) for a, b in zip(*bins, strict=True)) / (p + n),
    }


def eight_metrics(bench: Bench, path: Path, name: str, ratio: float, most_mib: float) -> None:
    timing = bench.time_job({"dataset": {"table": f"file:{path.name}"}, "metrics": EIGHT_METRICS})
    # Like Assay's seconds time, each try is a new process's first; imports are not timed.
    with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        task = ("tuned polars", partial(tuned_polars, path))
        tries = [pool.apply(time_peer, task) for _ in range(bench.repeats)]
    peer = min(tries, key=lambda one: one.seconds)
    bench.report(f"10 million rows of {name}, eight metrics", timing, peer, ratio, most_mib)


def ten_million_rows(bench: Bench) -> None:
    path = bench.scratch / "table.csv"
    scored_rows(bench.seed, 10 * MILLION).write_csv(path)
    eight_metrics(bench, path, "CSV", 2.2, 192)


def ten_million_parquet_rows(bench: Bench) -> None:
    path = bench.scratch / "table.parquet"
    scored_rows(bench.seed, 10 * MILLION).to_pandas().to_parquet(path)
    eight_metrics(bench, path, "Parquet", 2, 256)


def workbook(bench: Bench) -> None:
    path = bench.scratch / "table.xlsx"
    rows = scored_rows(bench.seed, MILLION)
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [rows.columns, *rows.iter_rows()]:
        sheet.append(row)
    book.save(path)

    def brier() -> Values:
        frame = pd.read_excel(path, usecols=["label", "score"])
        return {"brier": ((frame["score"] - frame["label"]) ** 2).mean()}

    job = {"dataset": {"table": "file:table.xlsx"}, "metrics": ["calibration.brier"]}
    bench.report("a million rows of .xlsx", bench.time_job(job), time_peer("pandas", brier), 2)


BRIER = ((pl.col("score") - pl.col("label")) ** 2).mean().alias("brier")


def polars_peer(bench: Bench, query: Callable[[], pl.LazyFrame]) -> Peer:
    return time_peer("polars", lambda: query().collect().row(0, named=True), bench.repeats)


def compare(bench: Bench, name: str, job: Job, query: Callable[[], pl.LazyFrame]) -> None:
    job = {"metrics": ["calibration.brier"], **job}
    bench.report(name, bench.time_job(job), polars_peer(bench, query))


def compare_file(bench: Bench, name: str, file: str, scan: Callable[[Path], pl.LazyFrame]) -> None:
    job = {"dataset": {"table": f"file:{file}"}}
    compare(bench, name, job, lambda: scan(bench.scratch / file).select(BRIER))


def formats(bench: Bench) -> None:
    rows = scored_rows(bench.seed, 2 * MILLION)
    folder = bench.scratch
    rows.write_csv(folder / "plain.csv")
    with (folder / "plain.csv").open("rb") as plain, gzip.open(folder / "t.gz", "wb", 1) as packed:
        shutil.copyfileobj(plain, packed)
    rows.write_csv(folder / "quoted.csv", quote_style="always", line_terminator="\r\n")
    rows.write_csv(folder / "commas.csv", separator=";", decimal_comma=True)
    rows.with_columns(note=pl.lit('said "yes",\nthen no')).write_csv(folder / "notes.csv")
    rows.write_ndjson(folder / "t.jsonl")
    rows.write_json(folder / "t.json")
    rows.write_parquet(folder / "t.parquet")
    scans: list[tuple[str, str, Callable[[Path], pl.LazyFrame]]] = [
        ("CSV", "plain.csv", pl.scan_csv),
        ("gzipped CSV", "t.gz", pl.scan_csv),
        ("CSV, all quoted, CRLF", "quoted.csv", pl.scan_csv),
        (
            "CSV with decimal commas",
            "commas.csv",
            lambda path: pl.scan_csv(path, separator=";", decimal_comma=True),
        ),
        ("CSV with line breaks in cells", "notes.csv", pl.scan_csv),
        ("JSON Lines", "t.jsonl", pl.scan_ndjson),
        ("JSON list", "t.json", lambda path: pl.read_json(path).lazy()),
        ("Parquet", "t.parquet", pl.scan_parquet),
    ]
    for name, file, scan in scans:
        compare_file(bench, f"2 million rows, {name}", file, scan)


def joins(bench: Bench) -> None:
    rows = scored_rows(bench.seed, 2 * MILLION).with_columns(
        id=pl.format("s3://validation/camera-front/2026/{}/frame-{}.jpg", "group", "id")
    )
    truth, predictions = bench.scratch / "truth.csv", bench.scratch / "predictions.csv"
    rows.select("id", "label").write_csv(truth)
    rows.select("id", "score").sample(fraction=1, shuffle=True, seed=1).write_csv(predictions)
    compare(
        bench,
        "2 million rows joined on long, shuffled ids",
        {"dataset": {"truth": "file:truth.csv", "predictions": "file:predictions.csv"}},
        lambda: pl.scan_csv(truth).join(pl.scan_csv(predictions), on="id").select(BRIER),
    )


def sample(bench: Bench) -> None:
    path = bench.scratch / "table.csv"
    scored_rows(bench.seed, MILLION).write_csv(path)

    def query() -> pl.LazyFrame:
        rows = pl.read_csv(path, columns=["id", "label", "score"])
        tickets = pl.Series([sha256(b"7:%d" % number).digest() for number in rows["id"]])
        return rows.lazy().bottom_k(10_000, by=pl.lit(tickets)).select(BRIER)

    job = {"dataset": {"table": "file:table.csv"}, "sample": {"size": 10_000, "seed": 7}}
    compare(bench, "a sample of 10,000 from a million rows", job, query)


def timestamps(bench: Bench) -> None:
    steps = np.random.default_rng(bench.seed).integers(0, 3000, 2 * MILLION)
    log = pl.DataFrame(
        {"timestamp": pl.Series(1772323200000 + steps.cumsum(), dtype=pl.Datetime("ms"))}
    )
    span = (pl.col("timestamp").max() - pl.col("timestamp").min()).dt.total_milliseconds()
    path = bench.scratch / "log.csv"
    job = {"dataset": {"table": "file:log.csv"}, "metrics": ["operational.throughput"]}
    for name, spelling in ("ISO", "%Y-%m-%dT%H:%M:%S%.3fZ"), ("US", "%m/%d/%Y %I:%M:%S %p"):
        log.write_csv(path, datetime_format=spelling)

        def query(spelling: str = spelling) -> pl.LazyFrame:
            times = pl.scan_csv(path).select(pl.col("timestamp").str.to_datetime(spelling))
            return times.select(throughput=pl.len() * 1000.0 / span)

        compare(bench, f"2 million {name} timestamps", job, query)


def many_columns(bench: Bench) -> None:
    random = np.random.default_rng(bench.seed)
    count, classes = 20_000, 1000
    names = [f"score_{index}" for index in range(classes)]
    scores = random.dirichlet(np.ones(classes), count).astype(np.float32)
    path = bench.scratch / "wide.csv"
    rows = pl.DataFrame(scores, schema=names).with_columns(label=random.integers(0, classes, count))
    rows.write_csv(path)

    def accuracy() -> Values:
        read = pl.read_csv(path)
        chosen = read.select(names).to_numpy().argmax(axis=1)
        return {"accuracy": (chosen == read["label"].to_numpy()).mean()}

    job = {"dataset": {"table": "file:wide.csv"}, "metrics": ["classification.accuracy"]}
    peer = time_peer("polars", accuracy, bench.repeats)
    bench.report("20,000 rows of 1,000 score columns", bench.time_job(job), peer)


def many_groups(bench: Bench) -> None:
    path = bench.scratch / "table.csv"
    rows = scored_rows(bench.seed, 2 * MILLION)
    rows.with_columns(group=pl.format("customer-{}", pl.col("id").hash() % 10_000)).write_csv(path)

    def query() -> pl.LazyFrame:
        groups = pl.scan_csv(path).group_by("group").agg(BRIER, pl.len())
        return groups.select(brier=pl.col("brier").dot("len") / pl.col("len").sum())

    job = {"dataset": {"table": "file:table.csv"}, "slice_by": ["group"]}
    compare(bench, "2 million rows in 10,000 groups", job, query)


def sets(bench: Bench) -> None:
    random = np.random.default_rng(bench.seed)
    members = pl.Series(random.integers(0, 100, (MILLION, 4))).arr.to_list().list.unique()
    path = bench.scratch / "sets.jsonl"
    pl.DataFrame(
        {"label": random.integers(0, 100, MILLION), "prediction_set": members}
    ).write_ndjson(path)
    covered = pl.col("prediction_set").list.contains(pl.col("label")).mean()
    job = {"dataset": {"table": "file:sets.jsonl"}, "metrics": ["conformal.coverage"]}
    compare(
        bench,
        "a million prediction sets",
        job,
        lambda: pl.scan_ndjson(path).select(coverage=covered),
    )


CASES = [
    ten_million_rows,
    ten_million_parquet_rows,
    workbook,
    formats,
    joins,
    sample,
    timestamps,
    many_columns,
    many_groups,
    sets,
]
