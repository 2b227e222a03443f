"""Masks and keypoints beside pycocotools, and oriented boxes beside shapely."""

import contextlib
import io
import random
from pathlib import Path

import numpy as np
from harness import Bench, Job, Peer, Service, time_peer
from pycocotools import mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from scenes import HEIGHT, WIDTH, Floats, Record, Scenes, make_scenes, write_coco
from shapely import Polygon

# isort: split
import plain_detection  # in tests/lib, which the harness puts on the path
import plain_shapes

MAP = ["map", "map_50", "map_75"]
STATISTICS = {
    "segm": [
        *MAP,
        "map_small",
        "map_medium",
        "map_large",
        "ar_1",
        "ar_10",
        "ar_100",
        "ar_small",
        "ar_medium",
        "ar_large",
    ],
    "keypoints": [*MAP, "map_medium", "map_large", "ar", "ar_50", "ar_75", "ar_medium", "ar_large"],
}
FAMILIES = {"segm": "instance_segmentation", "keypoints": "keypoints"}


def job_for(dataset: Record, kind: str, sigmas: list[float] | None = None) -> Job:
    config = {"sigmas": sigmas} if sigmas else {}
    names = [f"{FAMILIES[kind]}.{name}" for name in STATISTICS[kind]]
    return {"dataset": dataset, "metrics": [{"name": name, "config": config} for name in names]}


def score_with_pycocotools(
    folder: Path, kind: str, sigmas: list[float] | None = None
) -> dict[str, float | None]:
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(str(folder / "gt.json"))
        truth.dataset["info"] = {}
        scorer = COCOeval(truth, truth.loadRes(str(folder / "dt.json")), kind)
        if sigmas:
            scorer.params.kpt_oks_sigmas = np.array(sigmas)
        scorer.evaluate()
        scorer.accumulate()
        scorer.summarize()
    return {
        name: None if x < 0 else float(x)
        for name, x in zip(STATISTICS[kind], scorer.stats, strict=True)
    }


def nearest_objects(objects: list[Record], detections: list[Record]) -> list[Record | None]:
    boxes = [[box["bbox"] for box in side] for side in (detections, objects)]
    overlaps = mask.iou(*boxes, [0] * len(objects))
    return [objects[row.argmax()] if row.max() > 0.3 else None for row in overlaps]


def blob(rng: np.random.Generator, box: Record) -> Floats:
    """A star-shaped outline, in fractions of its box."""
    corners = int(np.clip(3 * (box["bbox"][2] * box["bbox"][3]) ** 0.25, 4, 200))
    angles = np.sort(rng.random(corners)) * 2 * np.pi
    return 0.5 + rng.uniform(0.35, 0.5, (corners, 1)) * np.stack(
        [np.cos(angles), np.sin(angles)], 1
    )


def placed(fractions: Floats, box: Record) -> Floats:
    return np.asarray(fractions * box["bbox"][2:] + box["bbox"][:2])


def mask_scenes(seed: int) -> Scenes:
    rng = np.random.default_rng(seed)
    scenes = make_scenes(seed)
    for _, objects, detections in scenes.by_image():
        outlines = {box["id"]: blob(rng, box) for box in objects}
        for box in objects:
            box["segmentation"] = [placed(outlines[box["id"]], box).round(2).ravel().tolist()]
        for box, near in zip(detections, nearest_objects(objects, detections), strict=True):
            outline = placed(outlines[near["id"]] if near else blob(rng, box), box)
            [runs] = mask.frPyObjects([outline.ravel().tolist()], HEIGHT, WIDTH)
            box["segmentation"] = {"size": runs["size"], "counts": runs["counts"].decode()}
    return scenes


def keypoint_scenes(seed: int) -> Scenes:
    rng = np.random.default_rng(seed)
    scenes = make_scenes(seed, classes=1, detections=20)
    for _, objects, detections in scenes.by_image():
        for box in objects:
            seen = rng.choice(3, 17, p=[0.3, 0.1, 0.6]) * (rng.random() > 0.4)
            points = placed(rng.random((17, 2)), box).round() * (seen[:, None] > 0)
            box["keypoints"] = np.column_stack([points, seen]).astype(int).ravel().tolist()
            box["num_keypoints"] = int((seen > 0).sum())
        for box, near in zip(detections, nearest_objects(objects, detections), strict=True):
            points = placed(rng.random((17, 2)), box)
            if near:
                true = np.reshape(near["keypoints"], (17, 3))
                noise = rng.normal(0, rng.gamma(2, 0.025) * near["area"] ** 0.5, (17, 2))
                points = np.where(true[:, 2:] > 0, true[:, :2] + noise, points)
            triples = np.column_stack([points, rng.random(17)])
            box["keypoints"] = triples.astype(np.float32).ravel().tolist()
            del box["bbox"]
    return scenes


def peer_on(bench: Bench, kind: str, sigmas: list[float] | None = None) -> Peer:
    return time_peer("pycocotools", lambda: score_with_pycocotools(bench.scratch, kind, sigmas))


def masks(bench: Bench) -> None:
    job = job_for(write_coco(bench.scratch, mask_scenes(bench.seed)), "segm")
    peer = peer_on(bench, "segm")
    bench.report("masks, 5,000 images, one core", bench.time_job(job, cores=1), peer, 50, 320)
    bench.report("masks, 5,000 images, two cores", bench.time_job(job, cores=2), peer, 90, 320)
    bench.report("  with explain", bench.time_job(job | {"explain": True}), peer)


def keypoints(bench: Bench) -> None:
    job = job_for(write_coco(bench.scratch, keypoint_scenes(bench.seed)), "keypoints")
    peer = peer_on(bench, "keypoints")
    bench.report("keypoints, 5,000 images, one core", bench.time_job(job, cores=1), peer, 60)
    bench.report("keypoints, 5,000 images, two cores", bench.time_job(job, cores=2), peer, 100)


def values_of(service: Service, job: Job) -> dict[str, float | None]:
    return {key: result["value"] for key, result in service.evaluate(job)["results"].items()}


def agreement(bench: Bench) -> None:
    """Holds Assay, and the tests' own yardstick, to pycocotools on small scenes full of ties."""
    count = 200
    kinds = [
        ("segm", plain_shapes.mask_scene, plain_detection.coco_statistics, None),
        (
            "keypoints",
            plain_shapes.keypoint_scene,
            plain_shapes.keypoint_statistics,
            plain_shapes.SIGMAS,
        ),
    ]
    with Service(data_root=bench.scratch) as service:
        for kind, make_scene, statistics, sigmas in kinds:
            for seed in range(bench.seed, bench.seed + count):
                (truth, detections), plain = make_scene(random.Random(seed))
                scenes = Scenes(
                    truth["images"], truth["categories"], truth["annotations"], detections
                )
                values = values_of(
                    service, job_for(write_coco(bench.scratch, scenes), kind, sigmas)
                )
                expected = peer_on(bench, kind, sigmas).values
                bench.check(f"{kind} scene {seed}", values, expected)
                if seed % 10 == 0:
                    bench.check(
                        f"{kind} scene {seed}, by the definitions", statistics(*plain), expected
                    )
            bench.figure(f"random {kind} scenes checked against pycocotools", count, "scenes")


def rate_job(family: str, rows: list[Record], iou_threshold: float) -> Job:
    config = {"iou_threshold": iou_threshold}
    metrics = [{"name": f"{family}.{name}", "config": config} for name in ("recall", "mean_iou")]
    return {"dataset": {"table": {"rows": rows}}, "metrics": metrics}


def polygon_pixels(bench: Bench) -> None:
    """Each polygon is the truth of its own image, and pycocotools' mask of it is the detection."""
    rng = random.Random(bench.seed)
    rows: list[Record] = []
    while len(rows) < 20_000:
        width, height = rng.randint(1, 300), rng.randint(1, 300)
        bbox = [rng.uniform(-0.3, 1) * side for side in (width, height)]
        bbox += [rng.uniform(0, rng.choice([5, 200, 2000])) for _ in "wh"]
        parts = [plain_shapes.random_polygon(rng, bbox) for _ in range(rng.choice([1, 1, 3]))]
        runs = mask.merge(mask.frPyObjects(parts, height, width))
        if mask.area(runs) > 0:
            found = {"size": runs["size"], "counts": runs["counts"].decode()}
            rows.append(
                {
                    "image_id": len(rows),
                    "width": width,
                    "height": height,
                    "label": [{"class": 0, "segmentation": parts}],
                    "predictions": [{"class": 0, "segmentation": found, "score": rng.random()}],
                }
            )
    with Service() as service:
        values = values_of(service, rate_job("instance_segmentation", rows, 1))
    bench.check("polygons", values, {"recall": 1, "mean_iou": 1}, tolerance=0)
    bench.figure(
        "polygons with pycocotools' very pixels", len(rows) * (values["recall"] or 0), "masks"
    )


def oriented_overlaps(bench: Bench) -> None:
    rng = random.Random(bench.seed)
    rows, expected = [], {}
    for index in range(3000):
        origin = rng.choice([0, 20_000])
        boxes = [
            [origin + rng.uniform(0, 30) for _ in "xy"] + [rng.uniform(1, 90) for _ in "wh"]
            for _ in "ab"
        ]
        true, found = (plain_shapes.random_quad(rng, box, rng.uniform(0, 7)) for box in boxes)
        one, other = (Polygon(plain_shapes.pairs_of(quad)) for quad in (true, found))
        shared = one.intersection(other).area
        expected[str(index)] = shared / (one.area + other.area - shared) if shared else None
        rows.append(
            {
                "image_id": index,
                "pair": index,
                "label": [{"class": 0, "poly": true}],
                "predictions": [{"class": 0, "poly": found, "score": rng.random()}],
            }
        )
    with Service() as service:
        run = service.evaluate(rate_job("oriented_detection", rows, 1e-12) | {"slice_by": ["pair"]})
    groups = run["results"]["mean_iou"]["slices"]["pair"]["groups"]
    bench.check("oriented IoU", {name: group["value"] for name, group in groups.items()}, expected)
    bench.figure("pairs of quadrilaterals checked against shapely", len(rows), "pairs")


def oriented(bench: Bench) -> None:
    rng = random.Random(bench.seed)
    scenes = make_scenes(bench.seed, plain=True)
    for box in scenes.objects + scenes.detections:
        box["poly"] = [
            round(x, 1) for x in plain_shapes.random_quad(rng, box.pop("bbox"), box["image_id"])
        ]
    metrics = [f"oriented_detection.{name}" for name in (*STATISTICS["segm"], "voc_map")]
    job = {"dataset": write_coco(bench.scratch, scenes), "metrics": metrics}
    bench.report("oriented boxes, 5,000 images", bench.time_job(job))


CASES = [masks, keypoints, oriented, agreement, polygon_pixels, oriented_overlaps]
