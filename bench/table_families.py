"""Text, multi-label, scaled and supplied scores at a million rows, beside their fastest peers.

Each peer reads the same CSV files with polars, and its values check Assay's.
"""

from functools import partial
from pathlib import Path

import jiwer
import numpy as np
import polars as pl
from harness import Bench, Job, Values, time_peer
from scipy import sparse
from sklearn import metrics as sk
from utilsforecast import losses

ROWS = 1_000_000


def write(bench: Bench, name: str, frame: pl.DataFrame) -> Path:
    frame.write_csv(bench.scratch / name)
    return bench.scratch / name


def joined(names: pl.Series, chosen: np.ndarray, kept: np.ndarray, separator: str) -> pl.Series:
    """Each row's kept names, as one text."""
    cells = [
        pl.when(pl.Series(kept[:, i])).then(names.gather(chosen[:, i]))
        for i in range(chosen.shape[1])
    ]
    return pl.select(pl.concat_str(cells, separator=separator, ignore_nulls=True)).to_series()


def transcripts(bench: Bench) -> None:
    rng = np.random.default_rng(bench.seed)
    letters = list("abcdefghijklmnopqrstuvwxyzé")
    words = pl.Series(["".join(rng.choice(letters, rng.integers(2, 9))) for _ in range(20_000)])
    said = rng.zipf(1.3, (ROWS, 16)) % len(words)
    heard = np.where(rng.random(said.shape) < 0.1, rng.integers(len(words), size=said.shape), said)
    spoken = np.arange(16) < rng.integers(4, 17, (ROWS, 1))
    caught = spoken & ((rng.random(said.shape) > 0.03) | (np.arange(16) == 0))
    frame = pl.DataFrame(
        {"label": joined(words, said, spoken, " "), "prediction": joined(words, heard, caught, " ")}
    )
    path = write(bench, "table.csv", frame)

    def peer(name: str) -> Values:
        """In batches, since jiwer keeps every alignment in memory."""
        process = jiwer.process_words if name == "wer" else jiwer.process_characters
        edits = length = 0
        for batch in pl.read_csv(path).iter_slices(10_000):
            counts = process(batch["label"].to_list(), batch["prediction"].to_list())
            edits += counts.substitutions + counts.deletions + counts.insertions
            length += counts.substitutions + counts.deletions + counts.hits
        return {name: edits / length}

    for name in ("wer", "cer"):
        timing = bench.time_job(
            {"dataset": {"table": "file:table.csv"}, "metrics": [f"text.{name}"]}
        )
        bench.report(f"text.{name}", timing, time_peer("jiwer", partial(peer, name)), 2)


def label_sets(bench: Bench) -> None:
    rng = np.random.default_rng(bench.seed)
    tags = [f"tag{index}" for index in range(100)]
    true = (rng.integers(100, size=(ROWS, 1)) + 7 * np.arange(5)) % 100
    predicted = np.where(rng.random(true.shape) < 0.2, (true + 3) % 100, true)
    kept = np.arange(5) < rng.integers(1, 6, (ROWS, 1))
    columns = {"label": true, "prediction": predicted}
    frame = pl.DataFrame(
        {name: joined(pl.Series(tags), codes, kept, "|") for name, codes in columns.items()}
    )
    path = write(bench, "table.csv", frame)

    def indicators(cells: pl.Series) -> sparse.csr_matrix:
        """Several times faster than MultiLabelBinarizer."""
        lists = cells.str.split("|")
        starts = np.r_[0, lists.list.len().cum_sum()]
        codes = lists.explode().cast(pl.Enum(tags)).to_physical().to_numpy()
        return sparse.csr_matrix((np.ones(len(codes), np.int8), codes, starts), (ROWS, len(tags)))

    def peer() -> Values:
        pair = [indicators(column) for column in pl.read_csv(path)]
        precision, recall, f1, _ = sk.precision_recall_fscore_support(*pair, average="macro")
        return {
            "precision": precision,
            "recall": recall,
            "f1": f1,
            "subset_accuracy": sk.accuracy_score(*pair),
            "hamming_loss": sk.hamming_loss(*pair),
        }

    names = ("precision", "recall", "f1", "subset_accuracy", "hamming_loss")
    timing = bench.time_job(
        {
            "dataset": {"table": "file:table.csv"},
            "metrics": [f"multilabel.{name}" for name in names],
        }
    )
    bench.report("multi-label, 100 labels", timing, time_peer("polars + sklearn", peer, 2), 2)


def time_mase(bench: Bench, series: int, past: int, ahead: int) -> None:
    rng = np.random.default_rng(bench.seed)
    names = pl.Series([f"sku{index}" for index in range(series)])
    level = rng.gamma(2, 5, series) + 2

    def sales(first: int, days: int) -> pl.DataFrame:
        own, day = np.divmod(np.arange(series * days), days)
        dates = np.datetime64("2026-01-01") + first + day
        return pl.DataFrame(
            {"unique_id": names.gather(own), "ds": dates, "y": rng.poisson(level[own])}
        )

    test = sales(past, ahead).with_columns(ets=np.repeat(level, ahead).round(3))
    paths = write(bench, "table.csv", test), write(bench, "history.csv", sales(0, past))

    def peer() -> Values:
        table, history = (pl.read_csv(path, schema_overrides={"ds": pl.Date}) for path in paths)
        return {"mase": losses.mase(table, ["ets"], 7, history)["ets"].mean()}

    columns = {"series": "unique_id", "timestamp": "ds", "label": "y", "prediction": "ets"}
    dataset = {"table": "file:table.csv", "history": "file:history.csv", "columns": columns}
    timing = bench.time_job(
        {"dataset": dataset, "metrics": [{"name": "regression.mase", "config": {"season": 7}}]}
    )
    name = f"MASE, {series * ahead:,} rows and {series * past:,} of history"
    bench.report(name, timing, time_peer("utilsforecast on polars", peer, 3), 2)


def scaled_errors(bench: Bench) -> None:
    time_mase(bench, 35_715, past=56, ahead=28)
    time_mase(bench, 10_000, past=100, ahead=14)


def supplied_scores(bench: Bench) -> None:
    rng = np.random.default_rng(bench.seed)
    path = write(
        bench, "table.csv", pl.DataFrame({"query": np.arange(ROWS), "ndcg": rng.beta(5, 2, ROWS)})
    )

    def peer() -> Values:
        scores = pl.read_csv(path, columns=["ndcg"])["ndcg"].to_numpy()
        return {"mean": float(scores.mean()), "quantile": float(np.quantile(scores, 0.1))}

    config: Job = {"column": "ndcg", "direction": "higher_is_better"}
    metrics: list[Job] = [
        {"name": "custom.mean", "config": config},
        {"name": "custom.quantile", "config": {**config, "quantile": 0.1}},
    ]
    timing = bench.time_job({"dataset": {"table": "file:table.csv"}, "metrics": metrics})
    bench.report(
        "a mean and a quantile of supplied scores", timing, time_peer("polars + numpy", peer, 3), 1
    )


CASES = [transcripts, label_sets, scaled_errors, supplied_scores]
