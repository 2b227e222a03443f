"""Multi-label, text, scaled and supplied scores on seeded random data, whole and in slices, against
scikit-learn, NumPy and the plain definitions."""

import random
import re
import unicodedata

import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.preprocessing import MultiLabelBinarizer

SEEDS = range(4)
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")


def check(service, rng, rows, references, weighted, **dataset):
    """`references` is [(metric, config, function of the rows' columns)]."""
    for row in rows:
        row |= {"site": rng.choice("aaaab"), "w": rng.choice([0.5, 1, 3]) if weighted else 1}
    columns = {"weight": "w"} if weighted else {}
    metrics = [
        {"name": name, "config": config | {"metric_name": f"m{index}"}}
        for index, (name, config, _) in enumerate(references)
    ]
    dataset |= {"table": {"rows": rows}, "columns": columns}
    run = service.evaluate({"dataset": dataset, "metrics": metrics, "slice_by": ["site"]})
    assert run["status"] == "completed", run["error"]
    for index, (name, config, reference) in enumerate(references):
        result = run["results"][f"m{index}"]
        for site, got in [("", result), *result["slices"]["site"]["groups"].items()]:
            own = {key: [row[key] for row in rows if site in row["site"]] for key in rows[0]}
            assert got["value"] == pytest.approx(reference(own), rel=1e-10), (name, config, site)


@pytest.mark.parametrize("seed", SEEDS)
def test_operating_points(service, seed):
    rng = random.Random(seed)
    labels = [rng.random() < 0.3 for _ in range(4000)]
    rows = [{"label": int(y), "score": round(rng.gauss(y, 1), seed + 1)} for y in labels]

    def curve(own):
        return sk.roc_curve(
            own["label"], own["score"], sample_weight=own["w"], drop_intermediate=False
        )[:2]

    def recall_at(limit):
        return lambda own: max(tpr for fpr, tpr in zip(*curve(own), strict=True) if fpr <= limit)

    references = [
        ("classification.recall_at_fpr", {"max_fpr": limit}, recall_at(limit))
        for limit in (0, 0.01, 0.25)
    ]
    references.append(("classification.ks", {}, lambda own: max(-np.subtract(*curve(own)))))
    check(service, rng, rows, references, seed % 2)


@pytest.mark.parametrize(("seed", "labels"), [(0, 5), (1, 5), (2, 3000), (3, 40)])
def test_multilabel(service, seed, labels):
    rng = random.Random(seed)

    def some():
        return [f"t{label}" for label in rng.sample(range(labels), rng.randrange(4))]

    truths = [some() for _ in range(300)]
    rows = [
        {"label": truth, "prediction": sorted({*truth[rng.randrange(2) :], *some()[2:]})}
        for truth in truths
    ]
    every_set = [row[key] for row in rows for key in row]

    def scored(score, sets=None, **options):
        def reference(own):
            binarizer = MultiLabelBinarizer().fit(sets or own["label"] + own["prediction"])
            pair = map(binarizer.transform, (own["label"], own["prediction"]))
            return score(*pair, sample_weight=own["w"], **options)

        return reference

    references = [
        (
            f"multilabel.{name}",
            {"average": average},
            scored(getattr(sk, f"{name}_score"), average=average),
        )
        for name in ("precision", "recall", "f1")
        for average in ("macro", "micro")
    ]
    references.append(("multilabel.subset_accuracy", {}, scored(sk.accuracy_score)))
    references.append(("multilabel.hamming_loss", {}, scored(sk.hamming_loss, every_set)))
    check(service, rng, rows, references, seed % 2)


def levenshtein(first, second):
    above = np.arange(len(second) + 1)
    steps = above.copy()
    for index, token in enumerate(first):
        best = np.minimum(above[1:] + 1, above[:-1] + [token != other for other in second])
        above = np.minimum.accumulate(np.r_[index + 1, best] - steps) + steps
    return above[-1]


def tokens(text, name, normalize):
    text = text.lower() if "case" in normalize else text
    if "punctuation" in normalize:
        text = "".join(c for c in text if unicodedata.category(c)[0] != "P")
    if name == "wer":
        return [word for word in re.sub(r"\s\s+", " ", text).strip().split(" ") if word]
    return list(text.strip()) if name == "cer" else [text.strip()]


@pytest.mark.parametrize("seed", SEEDS)
def test_text(service, seed):
    rng = random.Random(seed)
    words = [
        "a",
        "A",
        "007",
        "7",
        "NA",
        "Größe",
        "größe",
        "ΟΔΟΣ",
        "οδος",
        "İ",
        "阀门",
        "🙂",
        "it's",
        "its",
        "«",
        "-",
        "$",
    ]
    gaps = [" "] * 8 + ["  ", "\t", "\n ", "\u00a0", "\u3000 "]

    def text(chosen):
        return "".join(word + rng.choice(gaps) for word in chosen)

    rows = []
    for length in [0, 0, 1, 63, 64, 65, 140, *(rng.randrange(6) for _ in range(60))]:
        truth = rng.choices(words, k=length)
        heard = [
            new for word in truth for new in rng.choice([[word]] * 5 + [[], rng.sample(words, 2)])
        ]
        rows.append({"label": text(truth), "prediction": text(heard or rng.choice([[], ["a"]]))})

    def scored(name, normalize):
        def reference(own):
            pairs = [
                [tokens(cell, name, normalize) for cell in pair]
                for pair in zip(own["label"], own["prediction"], strict=True)
            ]
            edits = np.dot(own["w"], [levenshtein(*pair) for pair in pairs])
            rate = edits / np.dot(own["w"], [len(truth) for truth, _ in pairs])
            return 1 - rate if name == "exact_match" else rate

        return f"text.{name}", {"normalize": normalize}, reference

    normalize = [[], ["case"], ["punctuation"], ["punctuation", "case"]][seed]
    check(
        service,
        rng,
        rows,
        [scored(name, normalize) for name in ("wer", "cer", "exact_match")],
        seed % 2,
    )


def test_a_text_past_the_limit_is_refused(service):
    rows = [{"label": "a" * 200_001, "prediction": "b"}]
    run = service.evaluate({"dataset": {"table": {"rows": rows}}, "metrics": ["text.cer"]})
    assert "the limit is 200000" in run["error"]["detail"]


@pytest.mark.parametrize("seed", SEEDS)
def test_supplied_scores(service, seed):
    rng = random.Random(seed)
    rows = [
        {"gain": rng.gauss(0, 1), "ok": rng.random() < 0.8, "words": rng.randrange(9)}
        for _ in range(500)
    ]
    higher = {"direction": "higher_is_better"}
    references = [
        (
            "custom.mean",
            higher | {"column": "gain"},
            lambda own: np.average(own["gain"], weights=own["w"]),
        ),
        (
            "custom.mean",
            higher | {"column": "ok"},
            lambda own: np.average(own["ok"], weights=own["w"]),
        ),
        (
            "custom.ratio",
            higher | {"numerator": "gain", "denominator": "words"},
            lambda own: np.dot(own["gain"], own["w"]) / np.dot(own["words"], own["w"]),
        ),
    ]
    if seed % 2 == 0:
        references.append(
            (
                "custom.quantile",
                higher | {"column": "gain", "quantile": 0.37},
                lambda own: np.quantile(own["gain"], 0.37),
            )
        )
    check(service, rng, rows, references, seed % 2)


@pytest.mark.parametrize("seed", SEEDS)
def test_forecasts_of_many_series(service, seed):
    rng = random.Random(seed)
    season = 1 + 2 * seed
    pasts = {f"sku{i}": [rng.gauss(i, 3) for _ in range(rng.randrange(8, 30))] for i in range(40)}
    history = [
        {"series": name, "timestamp": f"2026-01-{day + 1:02}", "label": label}
        for name, past in pasts.items()
        for day, label in enumerate(past)
    ]
    if seed:
        rng.shuffle(history)
    rows = [
        {
            "series": rng.choice(list(pasts)[5:]),
            "label": rng.randrange(-2, 9),
            "prediction": rng.gauss(4, 2),
        }
        for _ in range(300)
    ]

    def errors(own):
        return np.subtract(own["prediction"], own["label"])

    def scaled(power):
        def of_series(own, name):
            weights = np.multiply(own["w"], np.array(own["series"]) == name)
            naive = np.subtract(pasts[name][season:], pasts[name][:-season])
            ratio = np.average(abs(errors(own)) ** power, weights=weights) / np.mean(
                abs(naive) ** power
            )
            return ratio ** (1 / power)

        return lambda own: np.mean([of_series(own, name) for name in set(own["series"])])

    references = [
        ("regression.mase", {"season": season}, scaled(1)),
        ("regression.rmsse", {"season": season}, scaled(2)),
        ("regression.bias", {}, lambda own: np.average(errors(own), weights=own["w"])),
        (
            "regression.wape",
            {},
            lambda own: (
                100 * np.dot(abs(errors(own)), own["w"]) / np.dot(np.abs(own["label"]), own["w"])
            ),
        ),
    ]
    check(service, rng, rows, references, seed % 2, history={"rows": history})


@pytest.mark.parametrize(
    ("history", "words"),
    [
        ("series,label\na,1\na,2", 'series "b" is missing'),
        ("series,label\na,1\na,2\nb,5", "no longer than the season"),
        ("series,label\na,1\na,2\nb,5\nb,5", "never changes"),
        ("series,label\na,1\nb,5\na,2\nb,6", "history_order_assumed"),
        ("series,timestamp,label\na,2026-01-01,1\na,2026-01-01,2", "two rows for 2026-01-01"),
        ("label\n1\n2", '"series"'),
    ],
)
def test_an_unusable_history_cannot_pass(service, history, words):
    dataset = {
        "table": {"text": "series,label,prediction\na,3,3.1\nb,4,4.2"},
        "history": {"text": history},
    }
    thresholds = [{"metric": "mase", "max": 1}]
    run = service.evaluate(
        {"dataset": dataset, "metrics": ["regression.mase"], "thresholds": thresholds}
    )
    assert run["verdict"] == "na"
    assert words in (run["error"]["detail"] if run["error"] else run["checks"][0]["reason"])


@pytest.mark.parametrize("order", ["by series", "by time", "backwards"])
def test_a_long_history_gives_one_value_in_any_order(service, order):
    """Its series straddle the threads' tasks. Series s moves by s + 1 and is missed by 2 s + 2."""
    rows = [(series, day) for series in range(3) for day in range(25_000)]
    if order == "by time":
        rows.sort(key=lambda row: row[1])
    elif order == "backwards":
        rows.reverse()
    history = "series,timestamp,label\n" + "".join(f"{s},{d},{d % 2 * (s + 1)}\n" for s, d in rows)
    dataset = {
        "table": {"text": "series,label,prediction\n0,1,3\n1,1,5\n2,1,7"},
        "history": {"text": history},
    }
    run = service.evaluate({"dataset": dataset, "metrics": ["regression.mase"]})
    assert run["results"]["mase"]["value"] == 2
