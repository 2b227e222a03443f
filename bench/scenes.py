"""Seeded detection workloads shaped like COCO's, and writers for each input format."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Record = dict[str, Any]
Floats = NDArray[np.float64]
WIDTH, HEIGHT = 640, 480


@dataclass
class Scenes:
    images: list[Record]
    categories: list[Record]
    objects: list[Record]
    detections: list[Record]

    @property
    def truth(self) -> Record:
        return {"images": self.images, "annotations": self.objects, "categories": self.categories}

    def by_image(self) -> Iterator[tuple[Record, list[Record], list[Record]]]:
        objects, detections = defaultdict(list), defaultdict(list)
        for box in self.objects:
            objects[box["image_id"]].append(box)
        for box in self.detections:
            detections[box["image_id"]].append(box)
        for image in self.images:
            yield image, objects[image["id"]], detections[image["id"]]


def _scatter(rng: np.random.Generator, count: int, side: float) -> Floats:
    size = side * rng.lognormal(0, 1.08 if side > 20 else 0.3, count)
    aspect = rng.lognormal(0, 0.38, count)
    sizes = np.clip(np.stack([size * aspect, size / aspect], 1), 2, (WIDTH, HEIGHT))
    return np.hstack([rng.random((count, 2)) * ((WIDTH, HEIGHT) - sizes), sizes])


def _shake(rng: np.random.Generator, boxes: Floats, spread: Floats) -> Floats:
    noise = rng.normal(0, 1, boxes.shape) * (np.tile(boxes[:, 2:], 2) * spread[:, None] + 0.7)
    return np.hstack([boxes[:, :2] + noise[:, :2], np.maximum(boxes[:, 2:] + noise[:, 2:], 1)])


def _outline(rng: np.random.Generator, box: Floats) -> list[list[float]]:
    corners = int(np.clip(rng.gamma(2.5, 1.1) * (box[2] * box[3]) ** 0.25, 4, 200))
    return [np.round(box[:2] + rng.random((corners, 2)) * box[2:], 2).ravel().tolist()]


def make_scenes(
    seed: int,
    images: int = 5000,
    classes: int = 80,
    objects: int | None = None,
    detections: int = 100,
    plain: bool = False,
) -> Scenes:
    """By default about 7 objects an image. `plain` leaves out what only COCO JSON can hold."""
    rng = np.random.default_rng(seed)
    shares = 1 / (np.arange(classes) + 6.0)
    shares[0] = 0.3 * shares.sum()
    shares /= shares.sum()
    scenes = Scenes([], [{"id": c, "name": f"class_{c}"} for c in range(classes)], [], [])
    side = 12 if objects and objects > 100 else 53
    for image in (rng.permutation(images) + 100_000).tolist():
        name = f"{image}.jpg"
        scenes.images.append({"id": image, "file_name": name, "width": WIDTH, "height": HEIGHT})
        count = objects or min(1 + int(rng.negative_binomial(0.9, 0.1225)), 63)
        present = rng.choice(classes, 1 + rng.poisson(1 + min(count, 63) / 3), p=shares)
        labels = rng.choice(present, count)
        boxes = np.round(_scatter(rng, count, side), 2)
        for box, label in zip(boxes, labels.tolist(), strict=True):
            record = {"image_id": image, "category_id": label, "bbox": box.tolist()}
            record |= {"id": len(scenes.objects) + 1, "area": box[2] * box[3], "iscrowd": 0}
            if not plain:
                record |= {"segmentation": _outline(rng, box), "iscrowd": int(rng.random() < 0.012)}
            scenes.objects.append(record)

        # Most objects are found once, some again loosely, and the rest is background.
        found = np.flatnonzero(rng.random(count) < 0.88)
        again = rng.integers(count, size=min(5 * count, detections // 2))
        seen = np.concatenate([found, again])
        spread = np.concatenate([rng.gamma(2, 0.028, len(found)), np.full(len(again), 0.2)])
        rest = max(detections - len(seen), 0)
        guessed = np.vstack([_shake(rng, boxes[seen], spread), _scatter(rng, rest, side)])
        named = np.concatenate([labels[seen], rng.choice(present, rest)])
        wrong = rng.random(len(named)) < 0.4
        wrong[: len(found)] = False
        named[wrong] = rng.choice(classes, wrong.sum(), p=shares)
        logits = np.concatenate([1.6 - 18 * spread, np.full(rest, -3.5)])
        scores = 1 / (1 + np.exp(-logits - rng.normal(0, 1.2, len(logits))))
        best = np.argsort(-scores)[:detections]
        scenes.detections += [
            {"image_id": image, "category_id": label, "bbox": box, "score": score}
            for label, box, score in zip(
                named[best].tolist(),
                guessed[best].astype(np.float32).tolist(),
                scores[best].tolist(),
                strict=True,
            )
        ]
    scenes.objects = [scenes.objects[i] for i in rng.permutation(len(scenes.objects))]
    return scenes


def write_coco(folder: Path, scenes: Scenes, **style: Any) -> Record:
    (folder / "gt.json").write_text(json.dumps(scenes.truth, **style))
    (folder / "dt.json").write_text(json.dumps(scenes.detections, **style))
    return {"truth": "file:gt.json", "predictions": "file:dt.json"}


def write_coco_copies(folder: Path, scenes: Scenes, copies: int) -> Record:
    """Every image many times over, under new ids, which leaves each statistic as it was."""

    def copied(records: list[Record], key: str) -> Iterator[str]:
        text = json.dumps([record | {key: f"<{record[key]}>"} for record in records])[1:-1]
        text = text.replace('"<', "")
        for copy in range(copies):
            yield (", " if copy else "") + text.replace('>"', f"{copy:03}")

    with (folder / "gt.json").open("w") as file:
        file.write(f'{{"categories": {json.dumps(scenes.categories)}, "images": [')
        file.writelines(copied(scenes.images, "id"))
        file.write('], "annotations": [')
        file.writelines(copied(scenes.objects, "image_id"))
        file.write("]}")
    with (folder / "dt.json").open("w") as file:
        file.writelines(["[", *copied(scenes.detections, "image_id"), "]"])
    return {"truth": "file:gt.json", "predictions": "file:dt.json"}


def write_rows(folder: Path, scenes: Scenes) -> Record:
    def listed(boxes: list[Record], key: str) -> list[Record]:
        return [{"class": b["category_id"], "bbox": b["bbox"], key: b[key]} for b in boxes]

    with (folder / "rows.jsonl").open("w") as file:
        for image, objects, detections in scenes.by_image():
            row = {"image_id": image["id"], "label": listed(objects, "iscrowd")}
            print(json.dumps(row | {"predictions": listed(detections, "score")}), file=file)
    return {"table": "file:rows.jsonl"}


def _yolo_line(box: Record) -> str:
    x, y, width, height = box["bbox"]
    fractions = (x + width / 2) / WIDTH, (y + height / 2) / HEIGHT, width / WIDTH, height / HEIGHT
    score = f" {box['score']:.8f}" if "score" in box else ""
    return f"{box['category_id']} {' '.join(f'{f:.8f}' for f in fractions)}{score}\n"


def _corners(box: Record) -> list[float]:
    x, y, width, height = box["bbox"]
    return [round(corner, 6) for corner in (x, y, x + width, y + height)]


def _voc_line(box: Record) -> str:
    return f"class_{box['category_id']} {box['score']} {' '.join(map(str, _corners(box)))}\n"


def _voc_object(box: Record) -> str:
    tags = zip(("xmin", "ymin", "xmax", "ymax"), _corners(box), strict=True)
    corners = "".join(f"\t\t\t<{tag}>{value}</{tag}>\n" for tag, value in tags)
    return (
        f"\t<object>\n\t\t<name>class_{box['category_id']}</name>\n\t\t<pose>Unspecified</pose>\n"
        f"\t\t<difficult>0</difficult>\n\t\t<bndbox>\n{corners}\t\t</bndbox>\n\t</object>\n"
    )


def write_folders(folder: Path, scenes: Scenes, kind: str, copies: int = 1) -> Record:
    """`kind` is "yolo", or "voc" for XML truth and text predictions."""
    truth, predictions = folder / "labels", folder / "found"
    truth.mkdir()
    predictions.mkdir()
    for image, objects, detections in scenes.by_image():
        if kind == "yolo":
            suffix, labels = "txt", "".join(map(_yolo_line, objects))
        else:
            suffix = "xml"
            labels = f"<annotation>\n{''.join(map(_voc_object, objects))}</annotation>\n"
        found = "".join(map(_yolo_line if kind == "yolo" else _voc_line, detections))
        for copy in range(copies):
            (truth / f"{image['id']}_{copy}.{suffix}").write_text(labels)
            (predictions / f"{image['id']}_{copy}.txt").write_text(found)
    dataset = {"truth": "file:labels", "predictions": "file:found", "format": kind}
    return dataset | {"image_size": [WIDTH, HEIGHT]}
