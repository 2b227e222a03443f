"""Writes this folder's made-up labels and predictions. No image or model stands behind them."""

import json
import math
import random
from pathlib import Path
from typing import Any

Record = dict[str, Any]

FOLDER = Path(__file__).parent
WIDTH, HEIGHT = 640, 480
CORNERS = 8
# Each class's id, and the least and greatest ratio of its width to its length.
CLASSES = {"pothole": (1, 0.6, 1.0), "crack": (2, 0.08, 0.14)}


def outline(x: float, y: float, length: float, width: float, angle: float) -> list[list[float]]:
    """An octagon, stretched and turned."""
    turns = [2 * math.pi * corner / CORNERS for corner in range(CORNERS)]
    points = [(length * math.cos(turn), width * math.sin(turn)) for turn in turns]
    cos, sin = math.cos(angle), math.sin(angle)
    return [
        [
            round(value, 1)
            for u, v in points
            for value in (x + u * cos - v * sin, y + u * sin + v * cos)
        ]
    ]


def write_lines(records: list[Record]) -> str:
    return "[\n" + ",\n".join(map(json.dumps, records)) + "\n]"


def main() -> None:
    rng = random.Random(1)
    images, objects, found = [], [], []
    for image in range(1, 21):
        images.append({"id": image, "width": WIDTH, "height": HEIGHT})
        for category, least, most in CLASSES.values():
            x, y, length = rng.uniform(90, 550), rng.uniform(90, 390), rng.uniform(30, 80)
            width, angle = length * rng.uniform(least, most), rng.uniform(0, math.pi)
            common = {"image_id": image, "category_id": category}
            objects.append(common | {"segmentation": outline(x, y, length, width, angle)})
            # The pretend model strays by a few pixels, which matters only to a thin shape.
            guess = outline(x + rng.gauss(0, 4), y + rng.gauss(0, 4), length, width, angle)
            found.append(common | {"segmentation": guess, "score": round(rng.uniform(0.5, 1), 3)})
    categories = [{"id": category, "name": name} for name, (category, *_) in CLASSES.items()]
    lists: dict[str, list[dict[str, Any]]] = {
        "images": images,
        "categories": categories,
        "annotations": objects,
    }
    truth = ",\n".join(f'"{key}": {write_lines(records)}' for key, records in lists.items())
    (FOLDER / "truth.json").write_text(f"{{{truth}}}\n")
    (FOLDER / "predictions.json").write_text(write_lines(found) + "\n")


if __name__ == "__main__":
    main()
