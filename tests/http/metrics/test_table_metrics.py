"""Table metrics on seeded random data, against scikit-learn, numpy and the plain definitions."""

import numpy as np
import pytest
import series_reference as definition
from scipy import integrate, special, stats
from sklearn import metrics as sk

SEEDS = range(4)
AVERAGES = ("macro", "micro", "weighted")


def evaluate(service, columns, metrics, **job):
    """Runs {key: (metric, config)} on a table of these columns."""
    rows = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
    lines = [",".join(columns)] + [",".join(map(str, row)) for row in rows]
    dataset = {"table": {"text": "\n".join(lines)}}
    if "weight" in columns:
        dataset["columns"] = {"weight": "weight"}
    named = [
        {"name": name, "config": {**config, "metric_name": key}}
        for key, (name, config) in metrics.items()
    ]
    run = service.evaluate({"dataset": dataset, "metrics": named, **job})
    assert run["status"] == "completed", run["error"]
    return run


def check(service, columns, expected):
    """Compares [(metric, config, value)] with what the service gives."""
    keyed = {f"m{index}": (name, config) for index, (name, config, _) in enumerate(expected)}
    run = evaluate(service, columns, keyed)
    for key, (name, config, value) in zip(keyed, expected, strict=True):
        assert run["results"][key]["value"] == pytest.approx(value, rel=1e-10), (name, config)
    return run


def weights_for(rng, seed, count):
    """Odd seeds weigh their rows, some of them with 0."""
    if seed % 2 == 0:
        return {}, np.ones(count)
    weight = rng.exponential(2, count) * (rng.random(count) > 0.1)
    return {"weight": weight}, weight


def calibration_gaps(confidence, outcome, weight, edges):
    bins = np.searchsorted(edges, confidence)
    sizes = np.bincount(bins, weight)
    gaps = np.abs(np.bincount(bins, weight * (outcome - confidence)))
    return gaps.sum() / sizes.sum(), (gaps[sizes > 0] / sizes[sizes > 0]).max()


def calibration_expected(confidence, outcome, weight, config, bins=7):
    present = np.sort(confidence[weight > 0])
    edges = {
        "uniform": np.arange(1, bins) / bins,
        "quantile": present[np.arange(1, bins) * (len(present) - 1) // bins],
    }
    for binning in edges:
        gaps = calibration_gaps(confidence, outcome, weight, edges[binning])
        for name, gap in zip(("ece", "mce"), gaps, strict=True):
            yield f"calibration.{name}", {**config, "bins": bins, "binning": binning}, gap


def summaries_expected(label, predicted, weight, config):
    for name, score in (
        ("accuracy", sk.accuracy_score),
        ("balanced_accuracy", sk.balanced_accuracy_score),
        ("mcc", sk.matthews_corrcoef),
    ):
        yield f"classification.{name}", config, score(label, predicted, sample_weight=weight)


def rates_expected(label, predicted, weight, config, average):
    rates = sk.precision_recall_fscore_support(
        label, predicted, average=average, sample_weight=weight
    )
    for name, rate in zip(("precision", "recall", "f1"), rates[:3], strict=True):
        yield f"classification.{name}", {**config, "average": average}, rate


def areas_expected(truth, scores, weight, average="macro", **config):
    for name, area in (("roc_auc", sk.roc_auc_score), ("pr_auc", sk.average_precision_score)):
        value = area(truth, scores, average=average, sample_weight=weight)
        yield f"classification.{name}", {**config, "average": average}, value


@pytest.mark.parametrize("seed", SEEDS)
def test_binary(service, seed):
    rng = np.random.default_rng(seed)
    label = (rng.random(3000) < 0.3).astype(int)
    score = np.clip(special.expit(rng.normal(2 * label - 1, 1.5)).round(2 + 3 * seed), 0.01, 0.99)
    weighted, weight = weights_for(rng, seed, len(label))
    predicted, cut = (score >= 0.4).astype(int), {"decision_threshold": 0.4}
    specificity = sk.recall_score(label, predicted, pos_label=0, sample_weight=weight)
    expected = [
        *summaries_expected(label, predicted, weight, cut),
        *rates_expected(label, predicted, weight, cut, "binary"),
        *rates_expected(label, predicted, weight, cut, "macro"),
        *areas_expected(label, score, weight),
        *calibration_expected(score, label, weight, {}),
        ("classification.specificity", cut, specificity),
        ("classification.log_loss", {}, sk.log_loss(label, score, sample_weight=weight)),
        ("calibration.brier", {}, sk.brier_score_loss(label, score, sample_weight=weight)),
    ]
    check(service, {"label": label, "score": score, **weighted}, expected)


@pytest.mark.parametrize("bins", [39, 40, 41, 100, 10_000])
def test_more_bins_than_rows(service, bins):
    rng = np.random.default_rng(bins)
    label, score = rng.integers(2, size=40), rng.integers(101, size=40) / 100
    expected = calibration_expected(score, label, np.ones(40), {}, bins)
    check(service, {"label": label, "score": score}, list(expected))


SHAPES = {
    "tied": lambda noise: np.full(len(noise), 0.25),
    "few_values": lambda noise: noise.round(),
    "both_signs": lambda noise: noise,
    "saturated": lambda noise: special.expit(25 + 4 * noise),
    "every_magnitude": lambda noise: np.sign(noise) * 10 ** np.clip(60 * noise, -300, 300),
    "cluster_and_outlier": lambda noise: np.where(noise > 4, 1e300, 1 + 1e-13 * noise),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("count", "share"), [(40, 0.5), (5000, 0.01), (140_000, 0.6)])
def test_ranking_of_awkward_scores(service, shape, count, share):
    rng = np.random.default_rng(count)
    label = (rng.random(count) < share).astype(int)
    score = SHAPES[shape](rng.normal(label, 1))
    check(service, {"label": label, "score": score}, list(areas_expected(label, score, None)))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("from_logits", [False, True])
def test_multiclass(service, seed, from_logits):
    rng = np.random.default_rng(seed)
    classes = 3 + 3 * seed
    label = rng.integers(classes, size=2000)
    truth = np.eye(classes, dtype=int)[label]
    logits = rng.normal(1.5 * truth, 1)
    chances = special.softmax(logits, axis=1)
    scores, predicted = logits if from_logits else chances, logits.argmax(axis=1)
    weighted, weight = weights_for(rng, seed, len(label))
    config = {"from_logits": from_logits}
    top_2 = sk.top_k_accuracy_score(label, scores, k=2, sample_weight=weight)
    brier = np.average(((chances - truth) ** 2).sum(axis=1), weights=weight)
    expected = [
        *summaries_expected(label, predicted, weight, config),
        *calibration_expected(chances.max(axis=1), predicted == label, weight, config),
        ("classification.log_loss", config, sk.log_loss(label, chances, sample_weight=weight)),
        ("classification.top_k_accuracy", {"k": 2}, top_2),
        ("calibration.brier", config, brier),
    ]
    for average in AVERAGES:
        expected += rates_expected(label, predicted, weight, config, average)
        expected += areas_expected(truth, scores, weight, average, **config)
    columns = {f"score_{index}": scores[:, index] for index in rng.permutation(classes)}
    run = check(service, {"label": label, **columns, **weighted}, expected)
    matrix = sk.confusion_matrix(label, predicted, sample_weight=weight)
    assert np.allclose(run["details"]["confusion_matrix"]["counts"], matrix)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
def test_small_slices_of_many_classes(service):
    rng = np.random.default_rng(0)
    label, site = rng.integers(900, size=3000), rng.integers(30, size=3000)
    predicted = np.where(rng.random(3000) < 0.6, label, rng.integers(900, size=3000))
    run = evaluate(
        service,
        {"label": label, "prediction": predicted, "site": site},
        {"f1": ("classification.f1", {})},
        slice_by=["site"],
    )
    groups = run["results"]["f1"]["slices"]["site"]["groups"]
    for name in range(30):
        f1 = sk.f1_score(label[site == name], predicted[site == name], average="macro")
        assert groups[str(name)]["value"] == pytest.approx(f1)
    matrix = run["details"]["confusion_matrix"]
    assert (len(matrix["labels"]), matrix["labels"][-1]) == (100, "(other)")
    assert np.sum(matrix["counts"]) == 3000


def test_curves_are_thinned_and_keep_their_area(service):
    rng = np.random.default_rng(0)
    label = (rng.random(20_000) < 0.05).astype(int)
    score = special.expit(rng.normal(2 * label, 1))
    run = evaluate(
        service, {"label": label, "score": score}, {"auc": ("classification.roc_auc", {})}
    )
    roc, precision_recall = (
        np.array(run["details"][name]["series"][0]["points"])
        for name in ("roc_curve", "precision_recall_curve")
    )
    assert 100 < len(roc) <= 200
    assert (roc[0].tolist(), roc[-1].tolist()) == ([0, 0], [1, 1])
    assert sk.auc(*roc.T) == pytest.approx(sk.roc_auc_score(label, score), abs=1e-3)
    average_precision = sk.average_precision_score(label, score)
    assert sk.auc(*precision_recall.T) == pytest.approx(average_precision, abs=0.01)


@pytest.mark.parametrize(("positives", "verdict"), [(10, "na"), (400, "pass")])
def test_a_rare_class_limits_what_many_rows_show(service, positives, verdict):
    label = (np.arange(1000) < positives).astype(int)
    score = np.where(label, 0.8, np.where(np.arange(1000) % 50 == 49, 0.9, 0.1))
    metrics = {name: (f"classification.{name}", {}) for name in ("roc_auc", "balanced_accuracy")}
    metrics["recall"] = ("classification.recall", {"average": "macro"})
    thresholds = [{"metric": key, "min": 0.9, "confidence": 0.95} for key in metrics]
    run = evaluate(service, {"label": label, "score": score}, metrics, thresholds=thresholds)
    assert [check["verdict"] for check in run["checks"]] == [verdict] * 3


@pytest.mark.parametrize("seed", SEEDS)
def test_point_and_quantile_forecasts(service, seed):
    rng = np.random.default_rng(seed)
    label = rng.normal(50, 30, 2500)
    point = label + rng.normal(1, 5, len(label))
    weighted, weight = weights_for(rng, seed, len(label))
    quantiles = {level: point + 5 * stats.norm.ppf(level) for level in (0.9, 0.1, 0.5)}
    pinball = {
        level: sk.mean_pinball_loss(label, column, alpha=level, sample_weight=weight)
        for level, column in quantiles.items()
    }
    symmetric = 200 * np.abs(label - point) / (np.abs(label) + np.abs(point))
    inside = (quantiles[0.1] <= label) & (label <= quantiles[0.9])
    pair = {"y_true": label, "y_pred": point, "sample_weight": weight}
    columns = {f"quantile_{level}": column for level, column in quantiles.items()}
    check(
        service,
        {"label": label, "lower": quantiles[0.1], "upper": quantiles[0.9], **columns, **weighted},
        [
            ("regression.mae", {}, sk.mean_absolute_error(**pair)),
            ("regression.rmse", {}, sk.mean_squared_error(**pair) ** 0.5),
            ("regression.mape", {}, 100 * sk.mean_absolute_percentage_error(**pair)),
            ("regression.smape", {}, np.average(symmetric, weights=weight)),
            ("regression.r2", {}, sk.r2_score(**pair)),
            ("regression.pinball_loss", {"quantile": 0.9}, pinball[0.9]),
            ("regression.pinball_loss", {}, np.mean(list(pinball.values()))),
            ("regression.crps", {}, 2 * np.mean(list(pinball.values()))),
            ("conformal.coverage", {}, np.average(inside, weights=weight)),
            ("conformal.interval_width", {}, 10 * stats.norm.ppf(0.9)),
        ],
    )


@pytest.mark.parametrize("members", [1, 2, 3, 5, 8, 17, 50, 600])
def test_ensemble_crps(service, members):
    rng = np.random.default_rng(members)
    label, ensemble = rng.normal(size=(70, 1)), rng.normal(size=(70, members)).round(2)
    spread = [np.abs(row - row[:, None]).mean() / 2 for row in ensemble]
    crps = np.mean(np.abs(ensemble - label).mean(axis=1) - spread)
    columns = {f"member_{index}": ensemble[:, index] for index in range(members)}
    check(service, {"label": label[:, 0], **columns}, [("regression.crps", {}, crps)])


def test_normal_crps_is_the_integral_that_defines_it(service):
    below = integrate.quad(lambda x: special.ndtr((x - 1) / 2) ** 2, -30, 4)[0]
    above = integrate.quad(lambda x: special.ndtr((1 - x) / 2) ** 2, 4, 30)[0]
    check(
        service, {"label": [4], "mean": [1], "std": [2]}, [("regression.crps", {}, below + above)]
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_fairness(service, seed):
    rng = np.random.default_rng(seed)
    group, label, predicted = (rng.integers(size, size=3000) for size in (7, 2, 2))
    weighted, weight = weights_for(rng, seed, len(label))

    def rates(rows):
        return [np.average(predicted, weights=weight * rows * (group == g)) for g in range(7)]

    selection, found, false = rates(True), rates(label == 1), rates(label == 0)
    check(
        service,
        {"group": group, "label": label, "prediction": predicted, **weighted},
        [
            ("fairness.demographic_parity_difference", {}, np.ptp(selection)),
            ("fairness.demographic_parity_ratio", {}, min(selection) / max(selection)),
            ("fairness.equal_opportunity_difference", {}, np.ptp(found)),
            ("fairness.equalized_odds_difference", {}, max(np.ptp(found), np.ptp(false))),
        ],
    )


def random_series(rng, length, switching):
    """Labels that come in runs, the first of which may start the series, and noisy scores."""
    labels = np.cumsum(rng.random(length) < switching) % 4 == rng.integers(2)
    labels[rng.integers(length)] = True
    return labels, special.expit(rng.normal(labels - 0.7, 1)).round(2)


@pytest.mark.parametrize("seed", range(6))
def test_anomaly_series(service, seed):
    rng = np.random.default_rng(seed)
    series = [random_series(rng, length, 0.02 + 0.12 * seed) for length in (1, 37, 600)]
    label, score = (np.concatenate(parts) for parts in zip(*series, strict=True))
    times = np.concatenate([np.arange(len(labels)) * 60 - 1000 for labels, _ in series])
    names = np.concatenate([[f"s{len(labels)}"] * len(labels) for labels, _ in series])

    def mean_reward(of_events, **options):
        pairs = [(y, s >= 0.5) if of_events else (s >= 0.5, y) for y, s in series]
        return np.mean([r for pair in pairs for r in definition.range_rewards(*pair, **options)])

    adjusted = np.concatenate([definition.point_adjusted(y, s >= 0.5) for y, s in series])
    split = {"cardinality": "reciprocal"}
    expected = [
        ("anomaly.event_recall", {}, mean_reward(True, alpha=1)),
        ("anomaly.event_precision", {}, mean_reward(False, alpha=1)),
        ("anomaly.range_precision", split, mean_reward(False, **split)),
        ("anomaly.point_adjusted_f1", {}, sk.f1_score(label, adjusted)),
    ]
    for bias in ("flat", "front", "middle", "back"):
        options = {"bias": bias, "alpha": 0.3, **split}
        expected.append(("anomaly.range_recall", options, mean_reward(True, **options)))
    for window in (0, 1, 7, 60):
        volume = np.mean([definition.vus_pr(*one, window) for one in series])
        expected.append(("anomaly.vus_pr", {"window": window}, volume))

    order = rng.permutation(len(label))
    label, score, times, names = (column[order] for column in (label, score, times, names))
    for config, windows in (({}, times * 0), ({"per": "10m"}, times // 600)):
        alerts = definition.alerts_within_budget(score, times, windows, 9)
        budget = {"budget": 9, **config}
        expected.append(("anomaly.precision_at_budget", budget, label[alerts].mean()))
        expected.append(("anomaly.recall_at_budget", budget, alerts[label].mean()))
    check(service, {"series": names, "timestamp": times, "label": label, "score": score}, expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_logs(service, seed):
    rng = np.random.default_rng(seed)
    origin, count = 1_700_000_000, 900
    start, length = rng.integers(-500, 20_500, count), rng.integers(0, 30, count)
    latency, batch = rng.lognormal(-2, 1, count), rng.integers(1, 9, count)
    period = {"period_start": origin, "period_end": origin + 20_000}
    inside = (start >= 0) & (start < 20_000)
    seconds = np.arange(20_000)[:, None]
    down = ((start <= seconds) & (seconds < start + length)).any(axis=1)
    outages = len(definition.runs(down))
    timed = {**period, "latency_unit": "s"}
    expected = [
        (f"operational.latency_p{q}", timed, 1000 * np.percentile(latency[inside], q))
        for q in (50, 95, 99)
    ] + [
        ("operational.throughput", timed, batch[inside].sum() / 20_000),
        ("operational.alert_volume", {**period, "per": "1h"}, inside.sum() * 3600 / 20_000),
        ("operational.availability", period, 1 - down.mean()),
        ("operational.mttr", period, down.sum() / outages / 3600),
        ("operational.mtbf", period, (~down).sum() / outages / 3600),
    ]
    times = {"timestamp": origin + start, "start": origin + start, "end": origin + start + length}
    check(service, {**times, "latency": latency, "count": batch}, expected)
