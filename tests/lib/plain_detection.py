"""The detection metrics straight from their definitions, and small scenes that are full of ties.

It is slow and shares nothing with the product. bench/detection.py holds it to pycocotools.
"""

import math

THRESHOLDS = [0.5 + i * ((0.95 - 0.5) / 9) for i in range(9)] + [0.95]
RANGES = {"all": (0, 1e10), "small": (0, 1024), "medium": (1024, 9216), "large": (9216, 1e10)}
ANY_SIZE = (-math.inf, math.inf)


def random_scene(rng):
    """A COCO document and results, on a coarse grid so that overlaps and scores often tie."""
    step = rng.choice([4, 8, 16, 32])
    classes = rng.sample(range(20), rng.randint(1, 4))
    images = rng.sample(range(200), rng.randint(1, 6))
    most = rng.choice([3, 8, 45])
    objects, detections = [], []

    def box():
        corner = [step * rng.randint(4, 4 + most // 2) for _ in "xy"]
        return corner + [step * rng.randint(0 if rng.random() < 0.1 else 2, 5) for _ in "wh"]

    for image in images:
        own = [(rng.choice(classes), box()) for _ in range(rng.randint(0, most))]
        for label, bbox in own:
            record = {"id": len(objects) + 1, "image_id": image, "category_id": label, "bbox": bbox}
            area = bbox[2] * bbox[3] * rng.choice([1, 1, 0.5])
            objects.append(record | {"area": area, "iscrowd": int(rng.random() < 0.1)})
        for _ in range(rng.randint(image == images[0], 2 * most)):
            label, bbox = rng.choice(own) if own and rng.random() < 0.8 else (classes[0], box())
            bbox = [max(0, value + rng.choice([0, 0, 0, -1, 1]) * step / 2) for value in bbox]
            label = label if rng.random() < 0.85 else rng.choice(classes)
            score = rng.choice([0.3, 0.6, 0.9, round(rng.random(), 3)])
            detections.append(
                {"image_id": image, "category_id": label, "bbox": bbox, "score": score}
            )
    rng.shuffle(objects)
    rng.shuffle(detections)
    truth = {
        "info": {},
        "images": [{"id": image, "site": rng.choice("ab")} for image in images],
        "annotations": objects,
        "categories": [{"id": label, "name": f"class {label}"} for label in classes],
    }
    return truth, detections


def overlap(detection, target, crowd=False, margin=0):
    """A record with another shape than a box brings its own function, and may bring its "size"."""
    if "overlap" in target:
        return target["overlap"](detection, target, crowd)
    (x, y, w, h), (u, v, p, q) = detection["bbox"], target["bbox"]
    w, h, p, q = w + margin, h + margin, p + margin, q + margin
    shared = max(0, min(x + w, u + p) - max(x, u)) * max(0, min(y + h, v + q) - max(y, v))
    return shared and shared / (w * h if crowd else w * h + p * q - shared)


def size_of(detection):
    return detection["size"] if "size" in detection else math.prod(detection["bbox"][2:])


def cells(truth, detections, label):
    """Each image's objects of the class, and its detections by falling score."""
    for image in sorted(image["id"] for image in truth["images"]):
        objects, found = (
            [box for box in boxes if (box["image_id"], box["category_id"]) == (image, label)]
            for boxes in (truth["annotations"], detections)
        )
        yield objects, sorted(found, key=lambda box: -box["score"])


def match_as_coco(objects, found, threshold, sizes):
    """The number of objects to find, and (score, IoU or 0) for each detection that counts."""
    ignored = [
        o["iscrowd"] or o.get("ignored") or not sizes[0] <= o["area"] <= sizes[1] for o in objects
    ]
    taken, outcomes = set(), []
    for detection in found:
        offers = [
            (not ignored[i], iou, i)
            for i, target in enumerate(objects)
            if (iou := overlap(detection, target, target["iscrowd"])) >= threshold
            and (target["iscrowd"] or i not in taken)
        ]
        if offers:
            counts, iou, best = max(offers)
            taken.add(best)
            outcomes += [(detection["score"], iou)] * counts
        elif sizes[0] <= size_of(detection) <= sizes[1]:
            outcomes.append((detection["score"], 0))
    return sum(not flag for flag in ignored), outcomes


def match_as_voc(objects, found):
    taken, outcomes = set(), []
    for detection in found:
        ious = [overlap(detection, target, margin=1) for target in objects]
        best = ious.index(max(ious)) if ious and max(ious) >= 0.5 else None
        if best is None or not objects[best]["iscrowd"]:
            outcomes.append((detection["score"], best is not None and best not in taken))
            taken.add(best)
    return sum(not target["iscrowd"] for target in objects), outcomes


def curve(matched):
    """The number of objects, and (recall, precision) at each hit."""
    objects = sum(count for count, _ in matched)
    ranked = sorted((o for _, outcomes in matched for o in outcomes), key=lambda o: -o[0])
    ranks = [rank for rank, (_, hit) in enumerate(ranked, 1) if hit]
    return objects, [(hits / objects, hits / rank) for hits, rank in enumerate(ranks, 1)]


def mean(values):
    return sum(values) / len(values) if values else None


def precision_over(points, recalls):
    return mean([max((p for r, p in points if r >= recall), default=0) for recall in recalls])


def curves(truth, detections, match):
    labels = [category["id"] for category in truth["categories"]]
    each = [curve([match(*cell) for cell in cells(truth, detections, label)]) for label in labels]
    return [(objects, points) for objects, points in each if objects]


def coco_statistics(truth, detections):
    def at(threshold, size, cap):
        found = curves(
            truth, detections, lambda o, d: match_as_coco(o, d[:cap], threshold, RANGES[size])
        )
        recalls = [i * 0.01 for i in range(101)]
        return [(precision_over(points, recalls), len(points) / n) for n, points in found]

    values = {}
    for size, cap in [(size, 100) for size in RANGES] + [("all", 1), ("all", 10)]:
        grid = [at(threshold, size, cap) for threshold in THRESHOLDS]
        values[f"ar_{cap if size == 'all' else size}"] = mean([ar for g in grid for _, ar in g])
        if cap == 100:
            name = "map" if size == "all" else f"map_{size}"
            values[name] = mean([ap for row in grid for ap, _ in row])
        if (size, cap) == ("all", 100):
            values["map_50"], values["map_75"] = (mean([ap for ap, _ in grid[i]]) for i in (0, 5))
    return values


def voc_map(truth, detections):
    def area(objects, points):
        return len(points) / objects * (precision_over(points, [r for r, _ in points]) or 0)

    return mean([area(*found) for found in curves(truth, detections, match_as_voc)])


def rates(truth, detections, iou_threshold=0.5, score_threshold=0.0):
    kept = [box for box in detections if box["score"] >= score_threshold]
    matched = [
        match_as_coco(*cell, iou_threshold, ANY_SIZE)
        for category in truth["categories"]
        for cell in cells(truth, kept, category["id"])
    ]
    objects = sum(count for count, _ in matched)
    ious = [iou for _, outcomes in matched for _, iou in outcomes]
    hits = sum(iou > 0 for iou in ious)
    fractions = {
        "precision": (hits, len(ious)),
        "recall": (hits, objects),
        "f1": (2 * hits, objects + len(ious)),
        "missed_detection_rate": (objects - hits, objects),
        "mean_iou": (sum(ious), hits),
    }
    return {name: part / whole if whole else None for name, (part, whole) in fractions.items()}


def all_metrics(truth, detections):
    values = coco_statistics(truth, detections) | rates(truth, detections)
    return values | {"voc_map": voc_map(truth, detections)}
