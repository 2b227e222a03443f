"""Jobs over made-up data."""

import json
import math
import random
import re

from PIL import Image, ImageDraw
from service import ROOT

MARKUP = "</script><!--<img src=x onerror=alert(1)>'\"&amp;"


def table(header: str, rows) -> dict:
    return {"text": "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"}


def accuracy_job(correct: int, of: int = 10, **fields) -> dict:
    """Its accuracy is correct / of, and must be 0.8 or more."""
    rows = [(row % 2, row % 2 if row < correct else 1 - row % 2) for row in range(of)]
    return {
        "dataset": {"table": table("label,prediction", rows)},
        "metrics": ["classification.accuracy"],
        "thresholds": [{"metric": "accuracy", "min": 0.8}],
        **fields,
    }


def broken_job(**fields) -> dict:
    """It is accepted, and then fails on line 3 of its table."""
    dataset = {"table": table("label,prediction", [(1, 2), (2, "oops")])}
    return {"dataset": dataset, "metrics": ["regression.mae"], **fields}


def helmet_job() -> dict:
    """The job of examples/helmet with its files inline."""
    folder = ROOT / "examples" / "helmet"

    def inline(ref: re.Match) -> str:
        return f'{{"json": {(folder / ref[1]).read_text()}}}'

    return json.loads(re.sub('"file:([^"]+)"', inline, (folder / "job.json").read_text()))


def draw_helmet_images(folder) -> None:
    """Draws a figure at each true box of examples/helmet."""
    truth = json.loads((ROOT / "examples" / "helmet" / "truth.json").read_text())
    names = {category["id"]: category["name"] for category in truth["categories"]}
    for entry in truth["images"]:
        width, height = entry["width"], entry["height"]
        image = Image.new("RGB", (width, height), "#6f8fae")
        pen = ImageDraw.Draw(image)
        pen.rectangle((0, height * 0.3, width, height), "#7d7565")
        for found in truth["annotations"]:
            if found["image_id"] == entry["id"]:
                x, y, w, h = found["bbox"]
                pen.rounded_rectangle((x - w / 4, y + h, x + w * 1.25, y + h * 3), w / 3, "#33475c")
                pen.ellipse((x, y, x + w, y + h), "#c99a78")
                if names[found["category_id"]] == "helmet":
                    pen.pieslice((x, y, x + w, y + h), 180, 360, "#f2c200")
        image.save(folder / entry["file_name"])


def helmet_job_with_images(data_root) -> dict:
    (data_root / "images").mkdir()
    draw_helmet_images(data_root / "images")
    job = helmet_job()
    job["dataset"]["images"] = "file:images"
    return job


def markup_job() -> dict:
    """Every name that a user can choose is markup."""
    rows = [
        {"id": f"{MARKUP}{row}", "label": label, "prediction": guess, MARKUP: label}
        for row, (label, guess) in enumerate([(MARKUP, MARKUP), (MARKUP, "b"), ("b", "b")])
    ]
    return {
        "model": MARKUP,
        "model_version": MARKUP,
        "tags": {"note": MARKUP},
        "dataset": {"table": {"rows": rows}},
        "variants": {MARKUP: {"transform": MARKUP, "severity": 1, "table": {"rows": rows}}},
        "slice_by": [MARKUP],
        "metrics": [
            {
                "name": "classification.recall",
                "config": {"average": "macro", "metric_name": MARKUP},
            }
        ],
        "thresholds": [{"metric": MARKUP, "class": MARKUP, "min": 0.9}],
    }


def _weld_scores(noise: float) -> dict:
    sites = {"Bremen": 1, "Gdansk": 1.05, "Leeds": 0.9, "Porto": 1.15, "Turin": 1}
    chance = random.Random(1)
    rows = []
    for row in range(2000):
        site, label = chance.choice(list(sites)), int(chance.random() < 0.3)
        logit = (2.6 if label else -3) + chance.gauss(0, noise * sites[site])
        rows.append((f"weld-{row:04}", site, label, round(1 / (1 + math.exp(-logit)), 4)))
    return {"table": table("id,site,label,score", rows)}


def weld_job(noise: float = 1.5, **fields) -> dict:
    """A defect classifier that is sound on clean images and degrades too far under blur."""
    chance = random.Random(2)
    requests = [(1_800_000_000 + row, round(chance.lognormvariate(3.6, 0.4))) for row in range(500)]
    return {
        "model": "weld-inspector",
        "model_version": "14",
        "tags": {"branch": "main"},
        "dataset": _weld_scores(noise),
        "datasets": {"requests": {"table": table("timestamp,latency", requests)}},
        "variants": {
            f"{transform}-{severity}": {
                "transform": transform,
                "severity": severity,
                **_weld_scores(noise + harm * severity),
            }
            for transform, harm in (("blur", 0.55), ("glare", 0.18))
            for severity in (1, 3, 5)
        },
        "slice_by": ["site"],
        "metrics": [
            "classification.recall",
            "classification.roc_auc",
            {"name": "operational.latency_p95", "dataset": "requests"},
        ],
        "thresholds": [
            {"metric": "recall", "slice": {"site": "*"}, "min": 0.85, "confidence": 0.95},
            {"metric": "recall", "max_degradation_percent": 20},
            {"metric": "latency_p95", "max": 100},
        ],
        **fields,
    }
