"""Masks, keypoints and oriented boxes straight from their definitions, and random scenes of them.

Masks are sets of pixels here. bench/shapes.py holds all of this to pycocotools and shapely.
"""

import math
from itertools import groupby, pairwise

import plain_detection

SIGMAS = [0.05, 0.1, 0.08, 0.03]


def pairs_of(numbers, step=2):
    return list(zip(numbers[::step], numbers[1::step], strict=True))


def sides_of(points):
    return pairwise([*points, points[0]])


def digital_line(a, b):
    """One point for each step along the longer axis, from the end that is lower on that axis."""
    axis = int(abs(b[1] - a[1]) > abs(b[0] - a[0]))
    start, end = sorted((a, b), key=lambda point: point[axis])
    steps = end[axis] - start[axis]
    slope = (end[1 - axis] - start[1 - axis]) / (steps or 1)
    line = [(start[axis] + i, int(start[1 - axis] + slope * i + 0.5)) for i in range(steps + 1)]
    return [point[::-1] for point in line] if axis else line


def fill(polygon, width, height):
    """The pixels, numbered down the columns, that lie below an odd number of the sides."""
    corners = [(int(5 * x + 0.5), int(5 * y + 0.5)) for x, y in pairs_of(polygon)]
    pixels = set()
    for side in sides_of(corners):
        for (x, y), (u, v) in pairwise(digital_line(*side)):
            column, step = divmod(min(x, u), 5)
            if x != u and step == 2 and 0 <= column < width:
                top = max(0, math.ceil((min(y, v) - 2) / 5))
                pixels ^= set(range(column * height + top, (column + 1) * height))
    return pixels


def run_lengths(pixels, width, height):
    flags = [pixel in pixels for pixel in range(width * height)]
    return [0] * flags[0] + [len(list(run)) for _, run in groupby(flags)]


def compress(lengths):
    text = ""
    for index, length in enumerate(lengths):
        value = length - (lengths[index - 2] if index > 2 else 0)
        while not -16 <= value < 16:
            text += chr(48 + 32 + value % 32)
            value //= 32
        text += chr(48 + value % 32)
    return text


def random_polygon(rng, bbox):
    """It may cross itself, repeat a corner, and leave the image."""
    x, y, w, h = bbox
    digits = rng.choice([0, 1, 2])
    points = [(x, y), (x + w, y), (x + w, y + h), (x, y + h)]
    for _ in range(rng.randint(0, 3)):
        reach = rng.choice([0, 1, 1, 3])
        extra = x + w * reach * rng.uniform(-0.3, 1.2), y + h * reach * rng.uniform(-0.3, 1.2)
        points.insert(rng.randrange(len(points)), extra)
    return [
        round(value + rng.choice([0, 0.3]) * rng.random(), digits) for p in points for value in p
    ]


def small_scene(rng, scale):
    """plain_detection's scene, moved so that some of it lies outside an image of that size."""
    truth, detections = plain_detection.random_scene(rng)
    boxes = truth["annotations"] + detections
    extent = max(box["bbox"][0] + box["bbox"][2] for box in boxes)
    for box in boxes:
        x, y, w, h = (value * scale / extent for value in box["bbox"])
        box["bbox"] = [x - scale / 4, y - scale / 4, w, h]
    return truth, detections


def mask_scene(rng, side=48):
    """The scene, and a copy of it with what plain_detection needs to compare its masks."""
    truth, detections = small_scene(rng, 1.3 * side)
    width, height = side, side - rng.randint(1, 9)
    truth["images"] = [image | {"width": width, "height": height} for image in truth["images"]]
    with_boxes = rng.random() < 0.5
    plain = []
    for box in truth["annotations"] + detections:
        parts = [random_polygon(rng, box["bbox"]) for _ in range(rng.choice([1, 1, 1, 2, 3]))]
        pixels = set().union(*(fill(part, width, height) for part in parts))
        lengths = run_lengths(pixels, width, height)
        counts = compress(lengths) if "score" in box or rng.random() < 0.5 else lengths
        is_polygon = "score" not in box and rng.random() < 0.7
        box["segmentation"] = parts if is_polygon else {"size": [height, width], "counts": counts}
        plain.append(box | {"pixels": pixels, "overlap": mask_iou})
        if "score" in box and not with_boxes:
            del box["bbox"]
            plain[-1]["size"] = len(pixels)
    return (truth, detections), with_plain(truth, plain)


def with_plain(truth, plain):
    count = len(truth["annotations"])
    return truth | {"annotations": plain[:count]}, plain[count:]


def share(shared, own, other, crowd):
    return shared and float(shared / (own if crowd else own + other - shared))


def mask_iou(detection, target, crowd):
    own, other = detection["pixels"], target["pixels"]
    return share(len(own & other), len(own), len(other), crowd)


def keypoint_scene(rng):
    truth, detections = plain_detection.random_scene(rng)
    with_boxes = rng.random() < 0.5
    plain = []
    for box in truth["annotations"] + detections:
        x, y, w, h = box["bbox"]
        places = [(x, y), (x + w, y + h / 2), (x + w / 2, y + h), (x + w / 3, y + h / 3)]
        visibilities = rng.choice([[0], [0, 1, 2], [2]])
        box["keypoints"] = [
            value
            for u, v in places
            for value in (u + rng.random(), v + rng.random(), rng.choice(visibilities))
        ]
        labelled = sum(v > 0 for v in box["keypoints"][2::3])
        plain.append(box | {"overlap": oks, "ignored": labelled == 0})
        if "score" not in box:
            box["num_keypoints"] = labelled
        elif not with_boxes:
            del box["bbox"]
            xs, ys = box["keypoints"][::3], box["keypoints"][1::3]
            plain[-1]["size"] = (max(xs) - min(xs)) * (max(ys) - min(ys))
    return (truth, detections), with_plain(truth, plain)


def oks(detection, target, _crowd):
    x, y, w, h = target["bbox"]
    found, true = (pairs_of(box["keypoints"], 3) for box in (detection, target))
    similarities = []
    for (u, v), point, seen, sigma in zip(
        found, true, target["keypoints"][2::3], SIGMAS, strict=True
    ):
        nearest = min(max(u, x - w), x + 2 * w), min(max(v, y - h), y + 2 * h)
        if seen or target["ignored"]:
            distance = math.dist((u, v), point if seen else nearest)
            similarities.append(
                math.exp(-(distance**2) / (8 * sigma**2 * (target["area"] + 2**-52)))
            )
    return sum(similarities) / len(similarities)


def keypoint_statistics(truth, detections):
    def at(threshold, size):
        sizes = plain_detection.RANGES[size]
        found = plain_detection.curves(
            truth,
            detections,
            lambda o, d: plain_detection.match_as_coco(o, d[:20], threshold, sizes),
        )
        recalls = [i * 0.01 for i in range(101)]
        return [(plain_detection.precision_over(p, recalls), len(p) / n) for n, p in found]

    values = {}
    for end, size, thresholds in [
        ("", "all", plain_detection.THRESHOLDS),
        ("_50", "all", [0.5]),
        ("_75", "all", [0.75]),
        ("_medium", "medium", plain_detection.THRESHOLDS),
        ("_large", "large", plain_detection.THRESHOLDS),
    ]:
        each = [pair for threshold in thresholds for pair in at(threshold, size)]
        values[f"map{end}"] = plain_detection.mean([ap for ap, _ in each])
        values[f"ar{end}"] = plain_detection.mean([ar for _, ar in each])
    return values


def random_quad(rng, bbox, angle):
    """A turned box with its corners moved a little. Some have a dent. It may wind either way."""
    x, y, w, h = bbox
    w, h = w + 4, h + 4
    corners = [
        (-0.5, -0.5),
        (0.5, -0.5),
        rng.choice([(0.5, 0.5)] * 7 + [(-0.1, -0.2)]),
        (-0.5, 0.5),
    ]
    moved = [
        ((u + rng.uniform(-0.04, 0.04)) * w, (v + rng.uniform(-0.04, 0.04)) * h) for u, v in corners
    ]
    cos, sin = math.cos(angle), math.sin(angle)
    points = [(x + u * cos - v * sin, y + u * sin + v * cos) for u, v in moved]
    first = rng.randrange(4)
    return [value for p in (points[first:] + points[:first])[:: rng.choice([1, -1])] for value in p]


def quad_scene(rng):
    truth, detections = plain_detection.random_scene(rng)
    angle = rng.uniform(0, math.pi)
    plain = []
    for box in truth["annotations"] + detections:
        box["poly"] = random_quad(rng, box.pop("bbox"), angle + rng.uniform(-0.1, 0.1))
        size = float(shared_area(box["poly"], box["poly"]))
        plain.append(box | {"overlap": quad_iou, "size": size})
    return (truth, detections), with_plain(truth, plain)


def spans_at(sides, x):
    ys = sorted(
        b + (d - b) * (x - a) / (c - a) for (a, b), (c, d) in sides if min(a, c) < x < max(a, c)
    )
    return pairs_of(ys)


def shared_area(one, other):
    """By upright slabs in which no sides cross, so that the shared height is linear in each."""
    first, second = (list(sides_of(pairs_of(quad))) for quad in (one, other))
    cuts = {*one[::2], *other[::2]}
    for (a, b), (c, d) in first:
        for (e, f), (g, h) in second:
            if determinant := (c - a) * (h - f) - (d - b) * (g - e):
                along = ((e - a) * (h - f) - (f - b) * (g - e)) / determinant
                cuts.add(a + (c - a) * min(max(along, 0), 1))
    return sum(
        (right - left) * max(0, min(bottom, under) - max(top, over))
        for left, right in pairwise(sorted(cuts))
        if right - left > 1e-11
        for top, bottom in spans_at(first, (left + right) / 2)
        for over, under in spans_at(second, (left + right) / 2)
    )


def quad_iou(detection, target, crowd):
    known = detection.setdefault("shared", {})
    if target["id"] not in known:
        known[target["id"]] = shared_area(detection["poly"], target["poly"])
    return share(known[target["id"]], detection["size"], target["size"], crowd)
