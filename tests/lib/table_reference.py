"""The table metrics as their definitions state them, a row at a time, for small tables.

A table is a list of dicts. Each function takes the metric's name, the rows to score, the config
and the whole table, and gives the value, or None where it is undefined.
"""

import math
from statistics import NormalDist

import numpy as np
import series_reference as series

HOUR = 3600
SECONDS = {"90s": 90, "1h": HOUR, "8h": 8 * HOUR}


def ratio(part, whole):
    return part / whole if whole else None


def total(rows, term=lambda row: 1):
    return math.fsum(row.get("weight", 1) * term(row) for row in rows)


def mean(rows, term):
    return ratio(total(rows, term), total(rows))


def grouped(rows, key):
    groups = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def suffixed(row, prefix):
    return {name.removeprefix(prefix): row[name] for name in row if name.startswith(prefix)}


class Problem:
    """What the whole table says of its classes, and what each row says of its own."""

    def __init__(self, table, config):
        self.config = config
        self.columns = list(suffixed(table[0], "score_"))
        roles = ("label",) if "decision_threshold" in config else ("label", "prediction")
        cells = {row[role] for row in table for role in roles if role in row}
        self.classes = cells | set(self.columns)
        self.binary = len(self.classes) <= 2

    @property
    def positive(self):
        return self.config.get("positive_label", "1")

    def score(self, row):
        return row[f"score_{self.positive}" if self.columns else "score"]

    def chances(self, row):
        scores = suffixed(row, "score_")
        if not self.config.get("from_logits"):
            return scores
        whole = sum(map(math.exp, scores.values()))
        return {name: math.exp(score) / whole for name, score in scores.items()}

    def chance(self, row):
        if self.columns:
            return self.chances(row)[self.positive]
        return 1 / (1 + math.exp(-row["score"])) if self.config.get("from_logits") else row["score"]

    def ranked(self, row):
        return sorted(self.columns, key=lambda name: -row[f"score_{name}"])

    def flagged(self, row):
        if "prediction" in row and "decision_threshold" not in self.config:
            return row["prediction"] == self.positive
        return self.chance(row) >= self.config.get("decision_threshold", 0.5)

    def predicted(self, row):
        if "decision_threshold" not in self.config and ("prediction" in row or self.columns):
            return row["prediction"] if "prediction" in row else self.ranked(row)[0]
        negative = min(self.classes - {self.positive}, default="the rest")
        return self.positive if self.flagged(row) else negative


def rate(name, cells):
    """`cells` are (weight, is positive, is predicted positive)."""
    tp, fn, fp, tn = (
        math.fsum(weight for weight, *pair in cells if pair == [actual, predicted])
        for actual in (True, False)
        for predicted in (True, False)
    )
    parts = {"precision": (tp, fp), "recall": (tp, fn), "specificity": (tn, fp)}
    right, wrong = parts.get(name, (2 * tp, fp + fn))
    return ratio(right, right + wrong)


def area(name, cells):
    """`cells` are (weight, is positive, score)."""
    positives, negatives = ([(w, s) for w, y, s in cells if y == side] for side in (True, False))
    if not positives or not negatives:
        return None

    def reaching(side, score=-math.inf):
        return sum(w for w, s in side if s >= score)

    if name == "roc_auc":
        wins = sum(v * w * ((s > t) + (s == t) / 2) for v, s in positives for w, t in negatives)
        return wins / reaching(positives) / reaching(negatives)
    precisions = (
        w * reaching(positives, s) / reaching(positives + negatives, s) for w, s in positives
    )
    return sum(precisions) / reaching(positives)


def averaged(name, rows, problem):
    is_area = name.endswith("auc")
    measure = area if is_area else rate

    def cells(own):
        def output(row):
            if not is_area:
                return problem.predicted(row) == own
            return row[f"score_{own}" if problem.columns else "score"]

        return [(row.get("weight", 1), row["label"] == own, output(row)) for row in rows]

    average = problem.config.get("average", "binary" if problem.binary else "macro")
    if average == "binary" or (is_area and not problem.columns):
        return measure(name, cells(problem.positive))
    labelled = grouped(rows, lambda row: row["label"])
    present = set(labelled) | set(map(problem.predicted, rows))
    if average == "micro":
        return measure(
            name, [c for k in (problem.columns if is_area else present) for c in cells(k)]
        )
    values = {own: measure(name, cells(own)) for own in present}
    if all(value is None for value in values.values()):
        return None
    sizes = {own: total(labelled.get(own, [])) if average == "weighted" else 1 for own in present}
    return sum(sizes[own] * (values[own] or 0) for own in present) / sum(sizes.values())


def classification(name, rows, config, table):
    problem = Problem(table, config)
    labelled = grouped(rows, lambda row: row["label"])

    def is_right(row):
        return row["label"] == problem.predicted(row)

    def surprise(row):
        if problem.columns:
            chance = problem.chances(row)[row["label"]]
        else:
            chance = abs((row["label"] != problem.positive) - problem.chance(row))
        return -math.log(min(max(chance, 2**-52), 1 - 2**-52))

    match name:
        case "accuracy":
            return mean(rows, is_right)
        case "balanced_accuracy":
            recalls = [mean(own, is_right) for own in labelled.values()]
            return np.mean(recalls) if len(recalls) > 1 else None
        case "mcc":
            n, predicted = total(rows), grouped(rows, problem.predicted)
            both = sum(total(own) * total(predicted.get(k, [])) for k, own in labelled.items())
            p, t = (n**2 - sum(total(k) ** 2 for k in by.values()) for by in (predicted, labelled))
            return ratio(total(rows, is_right) * n - both, math.sqrt(p * t))
        case "log_loss":
            return mean(rows, surprise)
        case "top_k_accuracy":
            return mean(rows, lambda row: row["label"] in problem.ranked(row)[: config.get("k", 5)])
    return averaged(name, rows, problem)


def calibration(name, rows, config, table):
    problem = Problem(table, config)

    def claim(row):
        if "confidence" in row:
            return row["confidence"], row["prediction"] == row["label"]
        if problem.binary:
            return problem.chance(row), row["label"] == problem.positive
        top = problem.ranked(row)[0]
        return problem.chances(row)[top], row["label"] == top

    def gap(row):
        return claim(row)[0] - claim(row)[1]

    def squares(row):
        if problem.binary:
            return gap(row) ** 2
        return sum((p - (k == row["label"])) ** 2 for k, p in problem.chances(row).items())

    if name == "brier":
        return mean(rows, squares)
    count, ordered = config.get("bins", 15), sorted(claim(row)[0] for row in rows)
    edges = [
        ordered[m * (len(rows) - 1) // count] if config.get("binning") == "quantile" else m / count
        for m in range(1, count)
    ]
    bins = grouped(rows, lambda row: sum(edge < claim(row)[0] for edge in edges)).values()
    if name == "mce":
        return max(abs(mean(own, gap)) for own in bins)
    return sum(abs(total(own, gap)) for own in bins) / total(rows)


def conformal(name, rows, _config, _table):
    def members(row):
        return set(row["prediction_set"].split("|")) - {""}

    if name == "set_size":
        return mean(rows, lambda row: len(members(row)))
    if name == "interval_width":
        width = mean(rows, lambda row: abs(row["upper"] - row["lower"]))
        return width if math.isfinite(width) else None
    if "lower" in rows[0]:
        return mean(rows, lambda row: row["lower"] <= row["label"] <= row["upper"])
    return mean(rows, lambda row: row["label"] in members(row))


def point(row):
    return next(row[role] for role in ("prediction", "mean", "quantile_0.5") if role in row)


def pinball(row, level=None):
    levels = {float(q): value for q, value in suffixed(row, "quantile_").items()}
    if level is None and levels:
        return np.mean([pinball(row, q) for q in levels])
    level = 0.5 if level is None else level
    miss = row["label"] - (levels[level] if level in levels else point(row))
    return max(level * miss, (level - 1) * miss)


def crps(row):
    if members := list(suffixed(row, "member_").values()):
        spread = np.mean([abs(a - b) for a in members for b in members])
        return np.mean([abs(member - row["label"]) for member in members]) - spread / 2
    if "std" not in row:
        return 2 * pinball(row)
    if row["std"] == 0:
        return abs(row["label"] - row["mean"])
    z, normal = (row["label"] - row["mean"]) / row["std"], NormalDist()
    return row["std"] * (z * (2 * normal.cdf(z) - 1) + 2 * normal.pdf(z) - math.pi**-0.5)


def regression(name, rows, config, _table):
    def miss(row):
        return abs(row["label"] - point(row))

    def square(row):
        return miss(row) ** 2

    if name == "rmse":
        return math.sqrt(mean(rows, square))
    if name == "r2":
        if len({row["label"] for row in rows}) == 1:
            return None
        centre = mean(rows, lambda row: row["label"])
        return 1 - total(rows, square) / total(rows, lambda row: (row["label"] - centre) ** 2)
    terms = {
        "mae": miss,
        "mape": lambda row: 100 * miss(row) / abs(row["label"]),
        "smape": lambda row: 200 * miss(row) / (abs(row["label"]) + abs(point(row))),
        "pinball_loss": lambda row: pinball(row, config.get("quantile")),
        "crps": crps,
    }
    try:
        return mean(rows, terms[name])
    except ZeroDivisionError:
        return None


def harmonic_mean(precision, recall):
    if precision is None and recall is None:
        return None
    return 2 * precision * recall / (precision + recall) if precision and recall else 0


def anomaly(name, rows, config, table):
    problem = Problem(table, config)

    def column(rows, cell):
        return np.array([cell(row) for row in rows])

    def time_of(row):
        return row.get("timestamp", 0)

    def labels(rows):
        return column(rows, lambda row: row["label"] == problem.positive)

    if name.endswith("budget"):
        times = column(rows, time_of)
        windows = times // SECONDS[config["per"]] if "per" in config else times * 0
        scores = column(rows, problem.score)
        alerts = series.alerts_within_budget(scores, times, windows, config["budget"])
        whole = alerts if name.startswith("precision") else labels(rows)
        return ratio((alerts & labels(rows)).sum(), whole.sum())
    lines = grouped(sorted(rows, key=time_of), lambda row: row.get("series")).values()
    if name == "vus_pr":
        scored = [(labels(line), column(line, problem.score)) for line in lines]
        volumes = [series.vus_pr(y, s, config["window"]) for y, s in scored if y.any()]
        return ratio(sum(volumes), len(volumes))
    pairs = [(labels(line), column(line, problem.flagged)) for line in lines]
    if name == "point_adjusted_f1":
        adjusted = [zip(y, series.point_adjusted(y, flags), strict=True) for y, flags in pairs]
        return rate("f1", [(1, *cell) for line in adjusted for cell in line])

    def mean_reward(pairs, *keys):
        options = {key: config[key] for key in keys if key in config}
        options = {"alpha": 1} if name.startswith("event") else options
        rewards = [reward for pair in pairs for reward in series.range_rewards(*pair, **options)]
        return ratio(sum(rewards), len(rewards))

    precision = mean_reward([pair[::-1] for pair in pairs], "cardinality")
    recall = mean_reward(pairs, "alpha", "bias", "cardinality")
    values = {"precision": precision, "recall": recall, "f1": harmonic_mean(precision, recall)}
    return values[name.split("_")[1]]


def rul(name, rows, config, _table):
    if {"unit", "cycle"} <= set(rows[0]) and config.get("rows") != "all":
        units = grouped(rows, lambda row: row["unit"]).values()
        rows = [max(own, key=lambda row: row["cycle"]) for own in units]
    late = [
        row["prediction"] - min(row["label"], config.get("label_cap", math.inf)) for row in rows
    ]
    if name == "rmse":
        return math.sqrt(np.mean(np.square(late)))
    return sum(math.expm1(-d / 13 if d < 0 else d / 10) for d in late)


def fairness(name, rows, config, table):
    problem = Problem(table, config)
    positive, groups = problem.positive, grouped(rows, lambda row: row["group"]).values()

    def rates(*sides):
        chosen = [[row for row in own if (row["label"] == positive) in sides] for own in groups]
        return [mean(own, lambda row: problem.predicted(row) == positive) for own in chosen]

    compared = {
        "equal_opportunity_difference": [rates(True)],
        "equalized_odds_difference": [rates(True), rates(False)],
    }.get(name, [rates(True, False)])
    if len(groups) < 2 or any(None in each for each in compared):
        return None
    if name.endswith("ratio"):
        return ratio(min(compared[0]), max(compared[0]))
    return max(max(each) - min(each) for each in compared)


def outage_log(name, rows, config, table):
    """Times are whole seconds."""
    start = config.get("period_start", min(row["start"] for row in table))
    end = config["period_end"] if "period_end" in config else max(row["end"] for row in table)
    spans = [(row["start"], math.inf if row["end"] == "" else row["end"]) for row in rows]
    down = [any(a <= second < b for a, b in spans) for second in range(start, end)]
    limit = config.get("period_end", math.inf)
    if not any(down) and not any(start <= a < limit for a, _ in spans):
        return None
    if name == "availability":
        return ratio(down.count(False), len(down))
    return ratio(down.count(name == "mttr") / HOUR, len(series.runs(down)))


def operational(name, rows, config, table):
    if "start" in table[0]:
        return outage_log(name, rows, config, table)
    scale = {"ms": 1, "s": 1000, "us": 0.001}[config.get("latency_unit", "ms")]
    start = config.get("period_start", min(row["timestamp"] for row in table))
    latest = max(row["timestamp"] - start + row.get("latency", 0) * scale / 1000 for row in table)
    seconds = max(0, config["period_end"] - start if "period_end" in config else latest)
    rows = [row for row in rows if start <= row["timestamp"] < config.get("period_end", math.inf)]
    if not rows:
        return None
    count = sum(row.get("count", 1) for row in rows)
    if name.startswith("latency"):
        return np.percentile([row["latency"] * scale for row in rows], int(name[-2:]))
    if name == "throughput":
        return ratio(count, seconds)
    if name == "cost_per_inference":
        if "cost_per_hour" in config and not seconds:
            return None
        hourly = config.get("cost_per_hour", 0) * seconds / HOUR
        return ratio(sum(row.get("cost", 0) for row in rows) + hourly, count)
    problem = Problem(table, config)
    if {"prediction", "score"} & set(table[0]):
        rows = list(filter(problem.flagged, rows))
    if name == "alert_volume":
        return ratio(len(rows) * SECONDS[config["per"]], seconds) if "per" in config else len(rows)
    false_alarms = sum(row["label"] != problem.positive for row in rows)
    return ratio(false_alarms * SECONDS[config.get("shift", "8h")], seconds)
