"""Object detection beside pycocotools: COCO's usual workload, then the awkward shapes."""

import contextlib
import gzip
import io
import random
from dataclasses import replace
from functools import cache
from pathlib import Path

from harness import Bench, Job, Peer, Service, time_peer
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from scenes import (
    Record,
    Scenes,
    make_scenes,
    write_coco,
    write_coco_copies,
    write_folders,
    write_rows,
)

# isort: split
import plain_detection  # in tests/lib, which the harness puts on the path

SIZES = ("small", "medium", "large")
STATISTICS = [f"map{end}" for end in ("", "_50", "_75", *(f"_{size}" for size in SIZES))]
STATISTICS += [f"ar_{end}" for end in (1, 10, 100, *SIZES)]

scenes_of = cache(make_scenes)


def job_for(dataset: Record) -> Job:
    return {"dataset": dataset, "metrics": [f"object_detection.{name}" for name in STATISTICS]}


def score_with_pycocotools(folder: Path) -> dict[str, float | None]:
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(str(folder / "gt.json"))
        truth.dataset["info"] = {}
        scorer = COCOeval(truth, truth.loadRes(str(folder / "dt.json")), "bbox")
        scorer.evaluate()
        scorer.accumulate()
        scorer.summarize()
    return {
        name: None if x < 0 else float(x) for name, x in zip(STATISTICS, scorer.stats, strict=True)
    }


def peer_on(bench: Bench, scenes: Scenes) -> Peer:
    write_coco(bench.scratch, scenes)
    return time_peer("pycocotools", lambda: score_with_pycocotools(bench.scratch))


def coco(bench: Bench) -> None:
    scenes = scenes_of(bench.seed)
    peer = peer_on(bench, scenes)
    job = job_for(write_coco(bench.scratch, scenes))
    bench.report("COCO, 5,000 images, one core", bench.time_job(job, cores=1), peer, 160, 80)
    usual = bench.time_job(job, cores=2)
    bench.report("COCO, 5,000 images, two cores", usual, peer, 300, 80)

    check = {"metric": "map", "min": 0.1, "confidence": 0.95}
    drawn = bench.time_job(job | {"thresholds": [check]})
    bench.report("  with 1,000 bootstrap draws of mAP", drawn, peer, least_ratio=3)
    bench.report("  with explain", bench.time_job(job | {"explain": True}), peer)

    tenfold = bench.time_job(job_for(write_coco_copies(bench.scratch, scenes, 10)), cores=2)
    bench.report("  ten times the images", tenfold)
    bench.check("ten times the images", tenfold.values, peer.values)
    bench.figure(
        "  ten times the images, against once", tenfold.seconds / usual.seconds, "x", most=12
    )


def agreement(bench: Bench) -> None:
    """Holds Assay, and the tests' own yardstick, to the peer on small scenes full of ties."""
    count = 200
    with Service() as service:
        for seed in range(bench.seed, bench.seed + count):
            truth, detections = plain_detection.random_scene(random.Random(seed))
            scenes = Scenes(truth["images"], truth["categories"], truth["annotations"], detections)
            expected = peer_on(bench, scenes).values
            dataset = {"truth": {"json": truth}, "predictions": {"json": detections}}
            results = service.evaluate(job_for(dataset))["results"]
            values = {key: result["value"] for key, result in results.items()}
            bench.check(f"scene {seed}", values, expected, tolerance=1e-12)
            plain = plain_detection.coco_statistics(truth, detections)
            bench.check(f"scene {seed}, by the definitions", plain, expected, tolerance=1e-12)
    bench.figure("random scenes checked against pycocotools", count, "scenes")


def spellings(bench: Bench) -> None:
    """The same boxes, written in other ways."""
    scenes = scenes_of(bench.seed)
    plain = bench.time_job(job_for(write_coco(bench.scratch, scenes)))

    def time(name: str, dataset: Record) -> None:
        timing = bench.time_job(job_for(dataset))
        bench.report(f"COCO, {name}", timing)
        bench.check(name, timing.values, plain.values)

    for name in ("gt.json", "dt.json"):
        packed = gzip.compress((bench.scratch / name).read_bytes(), compresslevel=1)
        (bench.scratch / f"{name}.gz").write_bytes(packed)
    time("gzip", {"truth": "file:gt.json.gz", "predictions": "file:dt.json.gz"})
    time("pretty-printed", write_coco(bench.scratch, scenes, indent=4))

    def rotated(record: Record, turn: int) -> Record:
        items = list(record.items())
        return dict(items[turn % 4 :] + items[: turn % 4])

    turned = [rotated(box, i) for i, box in enumerate(scenes.detections)]
    time("keys in changing order", write_coco(bench.scratch, replace(scenes, detections=turned)))
    ranked = sorted(scenes.detections, key=lambda box: -box["score"])
    time("sorted by score", write_coco(bench.scratch, replace(scenes, detections=ranked)))

    def renamed(records: list[Record], key: str) -> list[Record]:
        return [record | {key: f"{'site-7/camera-12/' * 6}{record[key]}"} for record in records]

    long_ids = Scenes(
        renamed(scenes.images, "id"),
        scenes.categories,
        renamed(scenes.objects, "image_id"),
        renamed(scenes.detections, "image_id"),
    )
    time("ids of 108 characters", write_coco(bench.scratch, long_ids))
    time("one row for each image", write_rows(bench.scratch, scenes))


def many_classes(bench: Bench) -> None:
    scenes = make_scenes(bench.seed, images=500, classes=365, objects=15)
    expected = peer_on(bench, scenes).values
    timing = bench.time_job(job_for(write_coco_copies(bench.scratch, scenes, 160)))
    bench.report("80,000 images, 365 classes, 8 million detections", timing)
    bench.check("80,000 images", timing.values, expected)


def crowded(bench: Bench) -> None:
    scenes = make_scenes(
        bench.seed, images=300, classes=1, objects=1000, detections=1500, plain=True
    )
    few = replace(scenes, images=scenes.images[:10])
    kept = {image["id"] for image in few.images}
    few.objects = [box for box in scenes.objects if box["image_id"] in kept]
    few.detections = [box for box in scenes.detections if box["image_id"] in kept]
    peer = peer_on(bench, few)
    timing = bench.time_job(job_for(write_coco(bench.scratch, few)))
    bench.report("10 images of 1,000 objects", timing, peer)
    job = job_for(write_coco(bench.scratch, scenes))
    job["metrics"] += ["object_detection.f1", "object_detection.voc_map"]
    bench.report("300 images of 1,000 objects, with F1 and VOC mAP", bench.time_job(job))


def one_image(bench: Bench) -> None:
    """Ten times the boxes on one image should take little more than ten times as long."""
    rng = random.Random(bench.seed)
    layouts = {
        "in a column": lambda i: [100, 30 * i, 20, 20],
        "in a heap": lambda _: [rng.uniform(0, most) + 40 for most in (600, 440, 40, 40)],
        "all alike": lambda _: [100, 100, 20, 20],
    }
    for name, place in layouts.items():
        seconds = []
        for count in (10_000, 100_000):
            objects: list[Record] = [
                {"image_id": 1, "category_id": 1, "bbox": place(i)} for i in range(count)
            ]
            found = [
                box | {"bbox": [x + rng.random() for x in box["bbox"]], "score": rng.random()}
                for box in objects
            ]
            job = job_for(
                write_coco(bench.scratch, Scenes([{"id": 1}], [{"id": 1}], objects, found))
            )
            job["metrics"] += ["object_detection.f1", "object_detection.voc_map"]
            timing = bench.time_job(job)
            seconds.append(timing.seconds)
        bench.report(f"one image of 100,000 boxes, {name}", timing)
        bench.figure("  against 10,000", seconds[1] / seconds[0], "x", most=20)


def tied(bench: Bench) -> None:
    scenes = make_scenes(bench.seed, images=500)
    scenes.detections = [box | {"score": 0.5} for box in scenes.detections]
    peer = peer_on(bench, scenes)
    timing = bench.time_job(job_for(write_coco(bench.scratch, scenes)))
    bench.report("500 images, all scores tied", timing, peer)
    job = job_for(write_coco_copies(bench.scratch, scenes, 10))
    bench.report("5,000 images, all scores tied", bench.time_job(job))
    job["thresholds"] = [{"metric": "map", "min": 0.01, "confidence": 0.95}]
    bench.report("  with 1,000 bootstrap draws of mAP", bench.time_job(job))


def folders(bench: Bench) -> None:
    scenes = make_scenes(bench.seed, images=500, detections=20, plain=True)
    expected = peer_on(bench, scenes).values
    for kind, copies, name in (("yolo", 200, "100,000 YOLO"), ("voc", 40, "20,000 VOC XML")):
        folder = bench.scratch / kind
        folder.mkdir()
        timing = bench.time_job(job_for(write_folders(folder, scenes, kind, copies)), folder)
        bench.report(f"{name} files, and as many of predictions", timing)
        bench.check(name, timing.values, expected, tolerance=1e-3)


def variants_and_groups(bench: Bench) -> None:
    scenes = scenes_of(bench.seed)
    job = job_for(write_coco(bench.scratch, scenes))
    job["variants"] = {f"variant-{i}": {"predictions": "file:dt.json"} for i in range(75)}
    timing = bench.time_job(job)
    bench.report("COCO, 75 variants", timing)
    last = {key: r["variants"]["variant-74"]["value"] for key, r in timing.run["results"].items()}
    bench.check("75 variants", last, timing.values)

    grouped = replace(
        scenes, images=[image | {"site": f"<{image['id']}>"} for image in scenes.images]
    )
    job = job_for(write_coco_copies(bench.scratch, grouped, 2)) | {"slice_by": ["site"]}
    bench.report("10,000 images in 10,000 groups", bench.time_job(job))


CASES = [
    coco,
    agreement,
    spellings,
    many_classes,
    crowded,
    one_image,
    tied,
    folders,
    variants_and_groups,
]
