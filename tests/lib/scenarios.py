"""Seeded truth and predictions for each kind of task, in each format that can hold them.

The property tests in tests/http/test_no_false_pass.py take their metrics from the catalogue. A
metric is tried on every scenario of its task type that has the columns it needs.

Both sides are lists of flat rows. A scenario's `predict` gives the rows for one true row, at a
level of `noise` from 0 (perfect) to 1 (poor).
"""

import csv
import io
import json
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

ROWS = 240
EPOCH = 1_772_323_200
CLASSES = ["cat", "dog", "elk", "fox", "gnu", "hen", "owl"]
WORDS = ["open", "close", "the", "valve", "pump", "north", "7", "now"]


def as_csv(rows, delimiter=","):
    """Starts a new header wherever the columns change, as `cat` of several exports does."""
    out, header = io.StringIO(), None
    writer = csv.writer(out, delimiter=delimiter, lineterminator="\n")
    for row in rows:
        if list(row) != header:
            writer.writerow(header := list(row))
        writer.writerow(row.values())
    return {"text": out.getvalue()}


def as_lines(rows, delimiter, columns):
    return "".join(delimiter.join(str(row[name]) for name in columns) + "\n" for row in rows)


def as_coco(rows, images):
    boxes = [
        {"image_id": row["id"], "category_id": row["label"], "bbox": [row[key] for key in "xywh"]}
        | ({"score": row["score"]} if "score" in row else {})
        for row in rows
    ]
    if not boxes or "score" in boxes[0]:
        return {"json": boxes}
    document = {
        "images": [{"id": image, "width": 1000, "height": 1000} for image in images],
        "categories": [{"id": label, "name": CLASSES[label]} for label in range(2)],
        "annotations": [box | {"id": index + 1} for index, box in enumerate(boxes)],
    }
    return {"json": document}


def as_yolo(rows, images):
    files = {f"{image}.txt": "" for image in images}
    for row in rows:
        x, y, w, h = (row[key] for key in "xywh")
        is_box = all(isinstance(number, int | float) for number in (x, y, w, h))
        box = [n / 1000 for n in (x + w / 2, y + h / 2, w, h)] if is_box else [x, y, w, h]
        line = [row["label"], *box, *([row["score"]] if "score" in row else [])]
        files[f"{row['id']}.txt"] += " ".join(map(str, line)) + "\n"
    return {"files": files}


def corners(x, y, w, h):
    if not all(isinstance(number, int | float) for number in (x, y, w, h)):
        return [[x, y]] * 4
    return [[x, y], [x + w, y], [x + w, y + h], [x, y + h]]


SHAPES = {
    "detection": lambda *box: {"bbox": box},
    "instance_segmentation": lambda *box: {"segmentation": [sum(corners(*box), [])]},
    "oriented_detection": lambda *box: {"poly": sum(corners(*box), [])},
    "keypoints": lambda *box: {
        "bbox": box,
        "keypoints": [n for point in corners(*box) for n in (*point, 2)],
    },
}


def as_image_rows(rows, task_type="detection"):
    key = "predictions" if not rows or "score" in rows[0] else "label"
    lists = {}
    for row in rows:
        shape = {"class": row["label"], **SHAPES[task_type](*(row[name] for name in "xywh"))}
        lists.setdefault(row["id"], []).append(
            shape | ({"score": row["score"]} if "score" in row else {})
        )
    return {"rows": [{"image_id": image, key: shapes} for image, shapes in lists.items()]}


def as_label_maps(rows):
    """Each image is one line of pixels."""
    images = {}
    for row in rows:
        images.setdefault(f"{row['id']}.pgm", []).append(str(row["label"]))
    return {
        "files": {name: f"P2 {len(line)} 1 255 {' '.join(line)}" for name, line in images.items()}
    }


def by_image(write):
    return lambda rows: write(rows, list(dict.fromkeys(row["id"] for row in rows)))


def as_kitti(rows):
    """Every pose is a turn about the z axis."""
    lines = []
    for row in rows:
        sin, cos = 2 * row["qz"] * row["qw"], 1 - 2 * row["qz"] ** 2
        lines.append(f"{cos} {-sin} 0 {row['x']} {sin} {cos} 0 {row['y']} 0 0 1 {row['z']}\n")
    return {"text": "".join(lines)}


TABLE_FORMATS = {
    "csv": as_csv,
    "semicolons": lambda rows: as_csv(rows, ";"),
    "json lines": lambda rows: {"text": "".join(json.dumps(row) + "\n" for row in rows)},
    "rows": lambda rows: {"rows": rows},
}
BOX_FORMATS = {
    "coco": by_image(as_coco),
    "yolo": by_image(as_yolo),
    "rows": as_image_rows,
}
TRACK_FORMATS = {"mot": lambda rows: {"text": as_lines(rows, ",", ["frame", "track", *"xywh"])}}
POSE_FORMATS = {
    "tum": lambda rows: {"text": as_lines(rows, " ", ["time", *"xyz", "qx", "qy", "qz", "qw"])},
    "kitti": as_kitti,
}


@dataclass
class Scenario:
    name: str
    task_types: set[str]
    true_row: Callable
    predict: Callable
    outputs: tuple[str, ...]  # the columns that a model, and not the join, fills
    useless: dict[str, Callable] = field(default_factory=dict)  # changes to a predicted row
    config: dict = field(default_factory=dict)  # each metric takes the keys that it knows
    dataset: dict = field(default_factory=dict)
    formats: dict[str, Callable] = field(default_factory=lambda: TABLE_FORMATS)
    size: int = ROWS

    @property
    def is_table(self):
        return self.formats is TABLE_FORMATS

    def truth(self, rng):
        key = (lambda index: {"id": f"r{index:03}"}) if self.is_table else (lambda _: {})
        return [key(index) | self.true_row(rng, index) for index in range(self.size)]

    def predictions(self, rng, truth, noise):
        if self.is_table:
            return [{"id": row["id"]} | self.predict(rng, row, noise) for row in truth]
        return [guess for row in truth for guess in self.predict(rng, row, noise)]


def sigmoid(logit):
    return round(1 / (1 + math.exp(-logit)), 6)


def binary_truth(rng, index):
    return {
        "timestamp": EPOCH + 600 * index,
        "group": rng.choice("fm"),
        "label": int(index % 20 > 15),
    }


def binary_scores(rng, row, noise):
    """A poor model is also unfair: it flags one group more."""
    lean = 9 * noise**2 * (1 if row["group"] == "m" else -1)
    return {"score": sigmoid(rng.gauss(6 * row["label"] - 3 + lean, 1 + 4 * noise))}


def class_scores(rng, row, noise):
    odds = {
        name: math.exp(rng.gauss(4 * (1 - noise) * (name == row["label"]), 2)) for name in CLASSES
    }
    return {f"score_{name}": round(odd / sum(odds.values()), 6) for name, odd in odds.items()}


def guessed(rng, right, choices, noise):
    return rng.choice(choices) if rng.random() < noise else right


def label_sets(rng, row, noise):
    kept = [guessed(rng, name, CLASSES, noise) for name in row["label"].split("|")]
    return {"prediction": "|".join(dict.fromkeys(kept))}


def class_sets(rng, row, noise):
    members = [guessed(rng, row["label"], CLASSES, noise), *rng.sample(CLASSES, round(2 * noise))]
    return {"prediction_set": "|".join(dict.fromkeys(members))}


def forecast(rng, row, noise):
    point = rng.gauss(row["label"] + 10 * noise, 20 * noise)
    offsets = {"prediction": 0, "quantile_0.25": -2, "quantile_0.5": 0, "quantile_0.75": 2}
    return {name: round(point + offset, 3) for name, offset in offsets.items()}


def interval(rng, row, noise):
    centre, reach = rng.gauss(row["label"], 20 * noise), 5 + 5 * noise
    return {"lower": round(centre - reach, 3), "upper": round(centre + reach, 3)}


def transcript(rng, row, noise):
    return {
        "prediction": " ".join(guessed(rng, word, WORDS, noise) for word in row["label"].split())
    }


def request(rng, row, noise):
    return {
        "latency": round(rng.uniform(1, 2) * (20 + 900 * noise), 1),
        "cost": round(rng.uniform(1, 2) * noise, 4),
        "count": 8 if rng.random() > noise else 1,
        "end": row["start"] + round(rng.uniform(300, 500) * noise),
    }


def box(rng, index):
    size = (20, 60, 150)[index % 3]
    return {
        "id": index // 6,
        "label": index // 3 % 2,
        "x": 160 * (index % 6),
        "y": rng.randrange(700),
        "w": size,
        "h": size,
    }


def jittered(rng, row, noise):
    return row | {
        key: round(row[key] + abs(rng.gauss(0, 0.25 * noise * row["w"])), 2) for key in "xy"
    }


def detections(rng, row, noise):
    found = [jittered(rng, row, noise)] * (rng.random() > noise / 3)
    ghosts = [row | {"y": 850}] * (rng.random() < noise / 2)
    return [each | {"score": round(rng.uniform(0.3, 1), 3)} for each in found + ghosts]


def person(_, index):
    frame, track = index // 4 + 1, index % 4 + index // 80 * 4 + 1
    return {"frame": frame, "track": track, "x": 100 * track + frame, "y": 50, "w": 40, "h": 80}


def tracked(rng, row, noise):
    name = row["track"] + 100 * (1 + (rng.random() < noise / 3))
    return [jittered(rng, row, noise) | {"track": name}] * (rng.random() > noise / 2)


def pose(index, turn=0):
    angle = index / 100
    place = {
        "x": round(500 * math.sin(angle), 4),
        "y": round(500 * (1 - math.cos(angle)), 4),
        "z": index % 7,
    }
    half = (angle + turn) / 2
    return {"time": index} | place | {"qx": 0, "qy": 0, "qz": math.sin(half), "qw": math.cos(half)}


def estimated(rng, row, noise):
    turned = pose(row["time"], rng.gauss(0, 0.01 * noise))
    return [turned | {key: round(rng.gauss(row[key], 5 * noise), 4) for key in "xyz"}]


def everything(**cells):
    return lambda row: row | cells


SCORES = tuple(f"score_{name}" for name in CLASSES)
FORECASTS = ("prediction", "quantile_0.25", "quantile_0.5", "quantile_0.75")
PERIOD = {"period_start": EPOCH, "period_end": EPOCH + 600 * ROWS}
BINARY_TASKS = {"classification", "anomaly_detection", "operations"}

SCENARIOS = [
    Scenario(
        "binary scores",
        BINARY_TASKS,
        binary_truth,
        binary_scores,
        ("score",),
        useless={
            "base rate": everything(score=0.2),
        },
        config={"budget": 48, "max_fpr": 0.05, "window": 4, **PERIOD},
    ),
    Scenario(
        "binary flags",
        BINARY_TASKS,
        binary_truth,
        lambda rng, row, noise: {"prediction": int(binary_scores(rng, row, noise)["score"] >= 0.5)},
        ("prediction",),
        useless={"minus one": lambda row: row | {"prediction": 1 - 2 * row["prediction"]}},
        config={"positive_label": 1, **PERIOD},
    ),
    Scenario(
        "class scores",
        {"classification"},
        lambda rng, _: {"label": rng.choice(CLASSES)},
        class_scores,
        SCORES,
        useless={
            "all ones": everything(**dict.fromkeys(SCORES, 1)),
            "uniform": everything(**dict.fromkeys(SCORES, 1 / 7)),
        },
        config={"k": 2},
    ),
    Scenario(
        "class names",
        {"classification"},
        lambda rng, _: {"label": rng.choice(CLASSES)},
        lambda rng, row, noise: {"prediction": guessed(rng, row["label"], CLASSES, noise)},
        ("prediction",),
    ),
    Scenario(
        "label sets",
        {"multilabel_classification"},
        lambda rng, _: {"label": "|".join(rng.sample(CLASSES, 2))},
        label_sets,
        ("prediction",),
        useless={
            "every label": everything(prediction="|".join(CLASSES)),
            "no label": everything(prediction=""),
        },
    ),
    Scenario(
        "class sets",
        {"conformal_prediction"},
        lambda rng, _: {"label": rng.choice(CLASSES)},
        class_sets,
        ("prediction_set",),
        useless={
            "every class": everything(prediction_set="|".join(CLASSES)),
            "no class": everything(prediction_set=""),
        },
    ),
    Scenario(
        "forecasts",
        {"regression", "remaining_useful_life"},
        lambda rng, _: {"label": round(rng.uniform(50, 150), 2)},
        forecast,
        FORECASTS,
        dataset={"history": {"text": "label\n90\n120\n80\n"}},
    ),
    Scenario(
        "intervals",
        {"conformal_prediction"},
        lambda rng, _: {"label": round(rng.uniform(50, 150), 2)},
        interval,
        ("lower", "upper"),
        useless={"vast": everything(lower=-1e9, upper=1e9)},
    ),
    Scenario(
        "transcripts",
        {"text_recognition"},
        lambda rng, _: {"label": " ".join(rng.choices(WORDS, k=4))},
        transcript,
        ("prediction",),
        useless={
            "silent": everything(prediction=""),
            "every word": everything(prediction=" ".join(WORDS * 4)),
        },
    ),
    Scenario(
        "service log",
        {"operations"},
        lambda _, index: {"timestamp": EPOCH + 600 * index, "start": EPOCH + 600 * index},
        request,
        (),
        useless={"dead": everything(latency=1, cost=0, count=0, end=EPOCH + 600 * ROWS)},
        config=PERIOD,
    ),
    Scenario(
        "own scores",
        {"custom"},
        lambda *_: {"words": 20},
        lambda rng, _, noise: {"errors": round(rng.uniform(5, 10) * noise, 2)},
        (),
        config={"quantile": 0.9},
    ),
    Scenario(
        "boxes",
        {"detection"},
        box,
        detections,
        (*"xywh",),
        useless={
            "whole image": everything(x=0, y=0, w=1000, h=1000),
            "no size": everything(w=0, h=0),
        },
        dataset={"image_size": [1000, 1000]},
        formats=BOX_FORMATS,
    ),
    *(
        Scenario(
            task_type,
            {task_type},
            box,
            detections,
            (*"xywh",),
            useless={"whole image": everything(x=0, y=0, w=1000, h=1000)},
            config={"sigmas": [0.1] * 4},
            dataset={"image_size": [1000, 1000]},
            formats={"rows": partial(as_image_rows, task_type=task_type)},
        )
        for task_type in SHAPES
        if task_type != "detection"
    ),
    Scenario(
        "label maps",
        {"semantic_segmentation"},
        lambda rng, index: {"id": index // 12, "label": rng.randrange(3)},
        lambda rng, row, noise: [row | {"label": guessed(rng, row["label"], range(3), noise)}],
        ("label",),
        useless={"all ignored": everything(label=255)},
        formats={"pgm": as_label_maps},
    ),
    Scenario(
        "tracks",
        {"tracking"},
        person,
        tracked,
        (*"xywh",),
        useless={"whole image": everything(x=0, y=0, w=2000, h=1000)},
        formats=TRACK_FORMATS,
    ),
    Scenario(
        "poses",
        {"localization"},
        lambda _, index: pose(index),
        estimated,
        (*"xyz", "qz", "qw"),
        formats=POSE_FORMATS,
    ),
]


def gateable_metrics(service):
    manifests = service.get("/v1/metrics?limit=1000")["items"]
    return [each for each in manifests if not each["score_semantics"]["never_passes"]]


class Gate:
    """Runs jobs with all the metrics that a scenario suits."""

    def __init__(self, service, scenario):
        self.service, self.scenario = service, scenario
        self.metrics = {}
        for manifest in gateable_metrics(service):
            if scenario.task_types & set(manifest["accepts"]["task_types"]):
                schema, (example,) = (
                    manifest["config_schema"],
                    manifest["worked_example"]["job"]["metrics"],
                )
                config = {key: example["config"][key] for key in schema.get("required", [])}
                config |= {
                    key: value
                    for key, value in scenario.config.items()
                    if key in schema["properties"]
                }
                self.metrics[manifest["name"]] = config | {
                    "metric_name": manifest["name"].replace(".", "_")
                }

    def run(self, dataset, limits):
        """Gives {name: result}. A metric that fails the job is dropped, lest it hide the others."""
        limits = dict(limits)
        while limits:
            keys = {name: self.metrics[name]["metric_name"] for name in limits}
            run = self.service.evaluate(
                {
                    "dataset": self.scenario.dataset | dataset,
                    "metrics": [{"name": name, "config": self.metrics[name]} for name in limits],
                    "thresholds": [
                        {"metric": keys[name], **limit} for name, limit in limits.items() if limit
                    ],
                }
            )
            if run["status"] == "completed":
                return {name: run["results"][key] for name, key in keys.items()}
            culprits = [name for name in limits if f"{name}:" in run["error"]["detail"]]
            if not culprits:
                break
            del limits[culprits[0]]
        return {}

    def values(self, dataset):
        """Gives {name: result} for the metrics that have a value."""
        results = self.run(dataset, dict.fromkeys(self.metrics))
        return {name: result for name, result in results.items() if result["value"] is not None}

    def limits(self, good, poor, slack):
        """For each metric that prefers the good model, a limit `slack` of the way to the poor."""
        better, worse = self.values(good), self.values(poor)
        gaps = {name: merit(better[name]) - merit(worse[name]) for name in better if name in worse}
        return {
            name: limit_at(better[name], merit(better[name]) - slack * gap)
            for name, gap in gaps.items()
            if gap > 0
        }

    def passing(self, dataset, limits):
        return {
            name
            for name, result in self.run(dataset, limits).items()
            if result["verdict"] == "pass"
        }


def merit(result):
    """Higher is better."""
    value = result["value"]
    return {"higher_is_better": value, "lower_is_better": -value, "closer_to_zero": -abs(value)}[
        result["direction"]
    ]


def limit_at(result, least_merit):
    low, high = {"min": least_merit}, {"max": -least_merit}
    return {"higher_is_better": low, "lower_is_better": high, "closer_to_zero": low | high}[
        result["direction"]
    ]


def sides(write, truth, predictions, **fields):
    return {"truth": write(truth), "predictions": write(predictions), **fields}
