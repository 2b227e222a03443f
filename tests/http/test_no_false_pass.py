"""Two properties of every metric in the catalogue.

1. A job that fails its gate still does not pass after a mistake in preparing its files.
2. No useless model passes a limit that a good model only just meets, unless that is what the
   metric plainly means.

ASSAY_TEST_SEEDS sets how many seeds are tried.
"""

import os
import random
from fnmatch import fnmatch

import pytest
from scenarios import SCENARIOS, Gate, gateable_metrics, limit_at, merit, sides

SEEDS = range(int(os.environ.get("ASSAY_TEST_SEEDS", "1")))
GOOD, POOR = 0.15, 1
EACH_SCENARIO = pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.name)


def is_excused(excuses, name, cause):
    return any(fnmatch(name, metric) and fnmatch(cause, pattern) for metric, pattern in excuses)


def changed(rows, change, columns=None):
    """Applies `change` to each cell of the columns, or of all columns."""
    return [
        {
            key: change(cell) if columns is None or key in columns else cell
            for key, cell in row.items()
        }
        for row in rows
    ]


def renamed(rows, **names):
    return [{names.get(key, key): cell for key, cell in row.items()} for row in rows]


def mistakes(rng, scenario, truth, early, late, mended):
    """Yields (name, truth, predictions, dataset fields).

    The model does well in the `early` rows and badly in the `late` ones, so a mistake that hides
    those gives a pass. `mended` is what a good model would have given in their place.
    """
    predictions, half = early + late, len(truth) // 2
    measured = [key for key in late[0] if key not in ("id", "frame", "track", "time")]
    yield "reorder: predictions", truth, rng.sample(predictions, len(predictions)), {}
    yield "reorder: truth", rng.sample(truth, len(truth)), predictions, {}
    yield "cut: predictions", truth, early, {}
    yield "cut: all but the last prediction", truth, early + mended[-1:], {}
    yield "cut: truth", truth[:half], predictions, {}
    yield "join: a rerun after the predictions", truth, predictions + mended, {}
    yield "join: a rerun before the predictions", truth, early + mended + late, {}
    yield "join: the early rows again", truth + truth[:half] * 9, predictions + early * 9, {}
    yield "swap: the two sides", predictions, truth, {}
    yield "copy: the truth as predictions", truth, truth, {}
    yield "copy: the predictions as truth", predictions, predictions, {}
    for word in ("", "NaN", "#N/A"):
        yield (
            f"respell: late cells as {word!r}",
            truth,
            early + changed(late, lambda _, word=word: word, set(measured) - {"qz", "qw"}),
            {},
        )
    commas = changed(late, lambda cell: str(cell).replace(".", ","), set(measured) - {"qz", "qw"})
    yield "respell: decimal commas", truth, early + commas, {}
    if scenario.is_table:
        yield from table_mistakes(rng, truth, early, late)


def table_mistakes(rng, truth, early, late):
    predictions, output = early + late, list(late[0])[1]
    shuffled = rng.sample(predictions, len(predictions))
    yield "reorder: under another key", renamed(truth, id="txn"), renamed(shuffled, id="txn"), {}
    yield (
        "join: late columns reversed",
        truth,
        early + [dict(reversed(row.items())) for row in late],
        {},
    )
    yield "join: late column added", truth, early + [{"note": "x"} | row for row in late], {}
    yield "join: early column added", truth, late + [row | {"note": "x"} for row in early], {}
    yield "respell: late ids", truth, early + changed(late, str.upper, ["id"]), {}
    yield "respell: late columns", truth, early + renamed(late, **{output: output + "_v2"}), {}
    yield (
        "respell: late cells in capitals",
        truth,
        early + changed(late, lambda cell: str(cell).upper(), [output]),
        {},
    )
    if "latency" in late[0]:
        seconds = renamed(
            changed(predictions, lambda cell: cell / 1000, ["latency"]), latency="secs"
        )
        yield "respell: seconds", truth, seconds, {"columns": {"latency": "secs"}}
    if "label" in truth[0]:
        yield "copy: the label mapped as output", truth, truth, {"columns": {output: "label"}}
        own = [row | {"label": row[output]} for row in predictions]
        yield "copy: the output saved as label", truth, own, {}
        stale = [row | {output: row["label"]} for row in truth]
        yield "copy: an output left in the truth", stale, predictions, {}


DETECTORS = ("*_detection", "instance_segmentation", "keypoints")

# (metric, mistake) where the files are valid and nothing in them shows that a mistake was made.
UNDETECTABLE = [
    # An empty cell is an empty set.
    ("multilabel.precision", "respell: late cells as ''"),
    ("conformal.set_size", "respell: late cells as ''"),
    # A detector may find nothing in an image, or find an object twice.
    *(
        (f"object_detection.{name}", mistake)
        for name in ("precision", "mean_iou")
        for mistake in ("cut: *prediction*", "respell: late cells as ''")
    ),
    *(
        (f"{family}.{name}", "join: a rerun*")
        for family in DETECTORS
        for name in ("ar*", "recall", "missed_*")
    ),
    # Both sides of a tracking job have the same columns, and KITTI poses have no times.
    ("tracking.*", "swap: the two sides"),
    ("localization.*", "join: the early rows again"),
    # Repeated pixels only make an image wider.
    ("semantic_segmentation.*", "join: the early rows again"),
    # Between commas, an unquoted decimal comma is one more field.
    ("tracking.*", "respell: decimal commas"),
]


@pytest.mark.parametrize("seed", SEEDS)
@EACH_SCENARIO
def test_no_mistake_turns_a_fail_into_a_pass(service, scenario, seed):
    rng, gate = random.Random(seed), Gate(service, scenario)
    truth = scenario.truth(rng)
    half = len(truth) // 2
    early, late, mended = (
        scenario.predictions(rng, rows, noise)
        for rows, noise in ((truth[:half], GOOD), (truth[half:], POOR), (truth[half:], GOOD))
    )
    cases = list(mistakes(rng, scenario, truth, early, late, mended))
    false_passes = set()
    for form, write in scenario.formats.items():
        good, poor = (sides(write, truth, early + rest) for rest in (mended, late))
        limits = gate.limits(good, poor, slack=1 / 3)
        assert limits and not gate.passing(poor, limits)
        assert gate.passing(good, limits) == set(limits)
        for mistake, true_rows, predicted_rows, fields in cases:
            passed = gate.passing(sides(write, true_rows, predicted_rows, **fields), limits)
            false_passes |= {
                (mistake, name, form)
                for name in passed
                if not is_excused(UNDETECTABLE, name, mistake)
            }
    assert not false_passes, "\n".join(map(str, sorted(false_passes)))


def useless_models(rng, scenario, good):
    """Yields (name, predictions)."""
    for name, change in scenario.useless.items():
        yield name, [change(row) for row in good]
    if not scenario.is_table:
        yield "nothing", []
        yield "only the first", good[:1]
        yield "only the first tenth", good[: len(good) // 10]
        yield "only every tenth", good[::10]
    if scenario.outputs:
        outputs = [{key: row[key] for key in scenario.outputs} for row in good]
        ordered = sorted(outputs, key=lambda cells: cells[scenario.outputs[0]])
        for name, cells in {
            "lowest": ordered[0],
            "median": ordered[len(good) // 2],
            "highest": ordered[-1],
        }.items():
            yield f"always the {name}", [row | cells for row in good]
        rng.shuffle(outputs)
        yield "random", [row | cells for row, cells in zip(good, outputs, strict=True)]


# (metric, model) where doing well is what the metric means, so a gate needs a second limit.
PLAIN_MEANING = [
    ("fairness.*", "random"),
    ("fairness.demographic_parity_*", "minus one"),
    ("regression.bias", "*"),
    ("conformal.set_size", "*"),
    ("conformal.interval_width", "*"),
    ("operational.alert_volume", "*"),
    ("operational.false_alarms_per_shift", "*"),
    ("localization.*", "only every tenth"),
    *((f"{family}.precision", "only *") for family in DETECTORS),
    *((f"{family}.mean_iou", "*") for family in DETECTORS),  # a mean over the matches alone
    *(
        (f"tracking.{name}", "only every tenth")
        for name in ("motp*", "loca", "idp", "assa", "false_positives")
    ),
    ("tracking.id_switches", "*"),
    ("tracking.fragmentations", "*"),
]


@pytest.mark.parametrize("seed", SEEDS)
@EACH_SCENARIO
def test_no_useless_model_passes_for_a_good_one(service, scenario, seed):
    rng, gate = random.Random(seed), Gate(service, scenario)
    write = next(iter(scenario.formats.values()))
    truth = scenario.truth(rng)
    good = scenario.predictions(rng, truth, 2 * GOOD)
    poor = scenario.predictions(rng, truth, POOR)
    limits = gate.limits(sides(write, truth, good), sides(write, truth, poor), slack=0)
    assert limits and gate.passing(sides(write, truth, good), limits) == set(limits)
    false_passes = [
        (model, name)
        for model, predictions in useless_models(rng, scenario, good)
        for name in gate.passing(sides(write, truth, predictions), limits)
        if not is_excused(PLAIN_MEANING, name, model)
    ]
    assert not false_passes, "\n".join(map(str, sorted(false_passes)))


def reversed_ref(ref):
    """The same inline input with its rows in the other order."""
    return {key: rows[::-1] if isinstance(rows, list) else rows for key, rows in ref.items()}


def test_other_metrics_on_their_worked_examples(service):
    """A metric that no scenario suits still meets the mistakes that apply to any data."""
    catalogue = gateable_metrics(service)
    untried = {manifest["name"]: manifest for manifest in catalogue}
    for scenario in SCENARIOS:
        rng, write = random.Random(0), next(iter(scenario.formats.values()))
        truth = scenario.truth(rng)
        dataset = sides(write, truth, scenario.predictions(rng, truth, GOOD))
        for name in Gate(service, scenario).values(dataset):
            untried.pop(name, None)
    assert len(untried) < len(catalogue) / 4, list(untried)
    for name, manifest in untried.items():
        job = manifest["worked_example"]["job"]
        key, dataset = name.split(".")[1], job["dataset"]
        result = service.evaluate(job)["results"][key]
        thresholds = [{"metric": key, **limit_at(result, merit(result) + 1e-9)}]
        side = "predictions" if "predictions" in dataset else "table"
        changes = [{side: reversed_ref(dataset[side])}]
        if side == "predictions":
            changes += [{side: dataset["truth"]}, {side: {"text": ""}}]
        for change in changes:
            run = service.evaluate(job | {"dataset": dataset | change, "thresholds": thresholds})
            assert run.get("verdict") != "pass", (name, change)
