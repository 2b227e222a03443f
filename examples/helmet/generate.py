"""Writes this folder's made-up labels and predictions. No image or model stands behind them."""

import json
import random
from pathlib import Path
from typing import Any

Record = dict[str, Any]

FOLDER = Path(__file__).parent
WIDTH, HEIGHT = 1280, 720
CATEGORIES = [{"id": 1, "name": "helmet"}, {"id": 2, "name": "bare_head"}]
# The share of heads that the pretend detector finds, and how far its boxes stray.
CONDITIONS = {"clean": (0.97, 0.04), "blur-2": (0.93, 0.05), "fog-3": (0.70, 0.07)}


def random_box(rng: random.Random) -> list[int]:
    side = rng.randint(24, 130)
    return [rng.randint(10, WIDTH - 160), rng.randint(10, HEIGHT - 160), side, side + side // 8]


def make_truth(rng: random.Random) -> Record:
    images: list[Record] = [
        {
            "id": number,
            "file_name": f"{number:03}.jpg",
            "width": WIDTH,
            "height": HEIGHT,
            "site": "north" if number % 2 else "harbour",
        }
        for number in range(1, 41)
    ]
    owners = [image["id"] for image in images for _ in range(rng.randint(2, 4))]
    annotations = [
        {
            "id": number,
            "image_id": owner,
            "category_id": 1 if rng.random() < 0.7 else 2,
            "bbox": random_box(rng),
        }
        for number, owner in enumerate(owners, 1)
    ]
    return {"categories": CATEGORIES, "images": images, "annotations": annotations}


def detect(rng: random.Random, truth: Record, found: float, stray: float) -> list[Record]:
    detections = []
    for head in truth["annotations"]:
        label = {"image_id": head["image_id"], "category_id": head["category_id"]}
        if rng.random() < found:
            box = [round(edge + rng.gauss(0, stray * head["bbox"][2])) for edge in head["bbox"]]
            detections.append({**label, "bbox": box, "score": round(rng.uniform(0.45, 0.99), 2)})
        if rng.random() < 0.1:
            score = round(rng.uniform(0.05, 0.6), 2)
            detections.append({**label, "bbox": random_box(rng), "score": score})
    return detections


def lines(records: list[Record]) -> str:
    return "[\n" + ",\n".join(json.dumps(record) for record in records) + "\n]"


def main() -> None:
    rng = random.Random(7)
    truth = make_truth(rng)
    lists = ",\n".join(f'"{key}": {lines(records)}' for key, records in truth.items())
    (FOLDER / "truth.json").write_text("{\n" + lists + "\n}\n")
    for name, (found, stray) in CONDITIONS.items():
        (FOLDER / f"{name}.json").write_text(lines(detect(rng, truth, found, stray)) + "\n")


if __name__ == "__main__":
    main()
