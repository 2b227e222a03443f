"""Masks, keypoints and oriented boxes over HTTP: random scenes, every format, and bad input."""

import json
import random

import plain_detection
import plain_shapes
import pytest

MASKS, KEYPOINTS, ORIENTED = "instance_segmentation", "keypoints", "oriented_detection"


def job_of(family, dataset, names, **more):
    config = {"sigmas": plain_shapes.SIGMAS} if family == KEYPOINTS else {}
    metrics = [{"name": f"{family}.{name}", "config": config} for name in names]
    return {"dataset": dataset, "metrics": metrics, **more}


def coco(truth, detections):
    return {"truth": {"json": truth}, "predictions": {"json": detections}}


def values_of(run):
    assert run["status"] == "completed", run["error"]
    return {key: result["value"] for key, result in run["results"].items()}


SCENES = {
    MASKS: (plain_shapes.mask_scene, plain_detection.coco_statistics),
    KEYPOINTS: (plain_shapes.keypoint_scene, plain_shapes.keypoint_statistics),
    ORIENTED: (plain_shapes.quad_scene, plain_detection.coco_statistics),
}


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("family", SCENES)
def test_random_scenes_agree_with_the_definitions(service, family, seed):
    make_scene, statistics = SCENES[family]
    scene, plain = make_scene(random.Random(seed))
    expected = statistics(*plain) | plain_detection.rates(*plain)
    run = service.evaluate(job_of(family, coco(*scene), expected, explain=True))
    assert values_of(run) == pytest.approx(expected, abs=1e-10)
    counts = run["details"]["class_confusion"]["counts"]
    objects = [o for o in plain[0]["annotations"] if not (o["iscrowd"] or o.get("ignored"))]
    assert sum(map(sum, counts[:-1])) == len(objects)


def rows(objects, detections, **more):
    row = {
        "image_id": "a",
        "width": 100,
        "height": 50,
        "label": [{"class": 0} | box for box in objects],
        "predictions": [{"class": 0, "score": 0.9} | box for box in detections],
    }
    return {"table": {"rows": [row | more]}}


def files(truth, predictions, **more):
    return {
        "truth": {"files": {"a.txt": truth}},
        "predictions": {"files": {"a.txt": predictions}},
    } | more


SIZE = {"image_size": [100, 50]}
SQUARE, LOWER = [10, 10, 30, 10, 30, 30, 10, 30], [10, 14, 30, 14, 30, 30, 10, 30]
YOLO_SQUARE, YOLO_LOWER = "0 .1 .2 .3 .2 .3 .6 .1 .6", "0 .1 .28 .3 .28 .3 .6 .1 .6 0.9"
RUNS = [510, *[20, 30] * 19, 20, 3520]
POSE = {"bbox": [10, 10, 20, 20], "keypoints": [10, 10, 2, 30, 10, 1, 0, 0, 0, 20, 20, 2]}
FOUND_POSE = {"keypoints": [10, 10, 0.9, 30, 10, 0.9, 50, 5, 0.1, 90, 45, 0.3]}

# Each spelling of one object and one detection, and their overlap.
SPELLINGS = {
    MASKS: (
        0.8,
        [
            rows(
                [{"segmentation": [SQUARE]}], [{"segmentation": [[*map(str, LOWER)]], "bbox": None}]
            ),
            rows(
                [{"segmentation": {"counts": RUNS, "size": [50, 100]}}], [{"segmentation": LOWER}]
            ),
            rows(
                [{"segmentation": {"size": [50, 100], "counts": plain_shapes.compress(RUNS)}}],
                [{"segmentation": [LOWER], "bbox": []}],
                width=None,
            ),
            files(YOLO_SQUARE, YOLO_LOWER, **SIZE),
        ],
    ),
    KEYPOINTS: (
        2 / 3,
        [
            rows([POSE], [FOUND_POSE]),
            files(
                "0 .2 .4 .2 .4 .1 .2 2 .3 .2 1 0 0 0 .2 .4 2",
                "0 .2 .4 .2 .4 .1 .2 .9 .3 .2 .9 .5 .1 .1 .9 .9 .3 0.9",
                **SIZE,
            ),
            files(
                "0 .2 .4 .2 .4 .1 .2 .3 .2 -1 -1 .2 .4",
                "0 .2 .4 .2 .4 .1 .2 .3 .2 .5 .1 .9 .9 0.9 17",
                **SIZE,
            ),
        ],
    ),
    ORIENTED: (
        0.8,
        [
            rows([{"poly": SQUARE}], [{"poly": plain_shapes.pairs_of(LOWER)[::-1]}]),
            rows(
                [{"bbox": [10, 10, 20, 20], "attributes": {"rotation": 0}}],
                [{"bbox": [12, 12, 16, 20], "attributes": {"rotation": 90}}],
            ),
            files(YOLO_SQUARE, YOLO_LOWER, **SIZE),
            files(
                "imagesource:x\r\ngsd:null\r\n10 10 30 10 30 30 10 30 0 0\r\n",
                "10 14 30 14 30 30 10 30 0 0.9",
                format="dota",
            ),
            files(YOLO_SQUARE, "", **SIZE)
            | {"predictions": {"files": {"Task1_0.txt": "a 0.9 10 14 30 14 30 30 10 30\n"}}},
        ],
    ),
}


@pytest.mark.parametrize("family", SPELLINGS)
def test_every_format_gives_the_same_overlap_and_fingerprint(service, family):
    overlap, datasets = SPELLINGS[family]
    runs = [service.evaluate(job_of(family, dataset, ["mean_iou"])) for dataset in datasets]
    assert [values_of(run)["mean_iou"] for run in runs] == pytest.approx([overlap] * len(runs))
    assert [run["warnings"] for run in runs] == [[]] * len(runs)
    assert len({run["results"]["mean_iou"]["truth_fingerprint"] for run in runs}) == 1


def test_oriented_boxes_need_no_image_size(service):
    run = service.evaluate(
        job_of(ORIENTED, files(YOLO_SQUARE, YOLO_LOWER), ["mean_iou", "voc_map"])
    )
    assert values_of(run) == pytest.approx({"mean_iou": 0.8, "voc_map": 1})


def test_dota_map_skips_difficult_objects_and_needs_more_than_the_threshold(service):
    truth = "0 0 20 0 20 20 0 20 ship 0\n50 0 70 0 70 20 50 20 ship 0\n0 90 9 90 9 99 0 99 ship 1"
    found = (
        "0 0 20 0 20 10 0 10 ship 0.9\n0 90 9 90 9 99 0 99 ship 0.8\n50 0 70 0 70 20 50 19 ship 0.7"
    )
    run = service.evaluate(job_of(ORIENTED, files(truth, found), ["voc_map", "recall"]))
    assert values_of(run) == {"voc_map": 0.25, "recall": 1}


def test_a_moved_shape_changes_the_fingerprint_but_not_that_of_the_boxes(service):
    def fingerprints(polygon):
        box = {"bbox": [10, 10, 20, 20], "segmentation": [polygon]}
        masks = {"name": f"{MASKS}.map", "config": {"metric_name": "mask_map"}}
        job = {"dataset": rows([box], [box]), "metrics": ["object_detection.map", masks]}
        run = service.evaluate(job)
        assert [warning["code"] for warning in run["warnings"]] == ["only_boxes_scored"]
        return [result["truth_fingerprint"] for result in run["results"].values()]

    (boxes, masks), (same_boxes, other_masks) = fingerprints(SQUARE), fingerprints(LOWER)
    assert (boxes == same_boxes, masks == other_masks) == (True, False)


def test_masks_take_slices_variants_samples_and_confidence(service):
    (truth, detections), plain = plain_shapes.mask_scene(random.Random(8))
    fewer = [box for box in detections if box["score"] > 0.5]
    job = job_of(MASKS, coco(truth, detections) | {"complete": True}, ["recall"], slice_by=["site"])
    job["variants"] = {"fog": {"predictions": {"json": fewer}}}
    job["thresholds"] = [{"metric": "recall", "min": 0.01, "confidence": 0.8}]
    result = service.evaluate(job)["results"]["recall"]
    assert (
        result["variants"]["fog"]["value"] == plain_detection.rates(*plain, 0.5, 0.5001)["recall"]
    )
    assert result["slices"]["site"]["groups"].keys() == {image["site"] for image in truth["images"]}
    sampled = service.evaluate(job | {"sample": {"size": 1}})
    assert sampled["status"] == "completed", sampled["error"]


def test_true_masks_do_not_pass_as_predictions_but_masks_made_from_true_boxes_do(service):
    def verdict(polygon, **more):
        def shapes(corners, **keys):
            return [{"class": name, "segmentation": [corners], **keys} for name in "ab"]

        dataset = rows(shapes(SQUARE, bbox=POSE["bbox"]), shapes(polygon, score=1, **more))
        job = job_of(MASKS, dataset, ["recall"], thresholds=[{"metric": "recall", "min": 0.9}])
        return service.evaluate(job)["verdict"]

    assert (verdict(SQUARE), verdict(LOWER, bbox=POSE["bbox"])) == ("na", "pass")


def test_a_long_compressed_mask_decodes_as_its_list_of_runs_does(service):
    """Its numbers take one to six bytes, and some of each lie across the decoder's blocks."""
    rng = random.Random(1)
    for _ in range(10):
        runs = [rng.choice([0, 9, 9, 500, 9000, 10**6]) + rng.randint(0, 9) for _ in range(1500)]
        runs.append(30_000**2 - sum(runs))
        true, found = (
            {"size": [30_000] * 2, "counts": c} for c in (runs, plain_shapes.compress(runs))
        )
        dataset = rows([{"segmentation": true}], [{"segmentation": found}], width=None)
        assert values_of(service.evaluate(job_of(MASKS, dataset, ["mean_iou"]))) == {"mean_iou": 1}


def mask(counts, size=(50, 100)):
    return rows([{"segmentation": [SQUARE]}], [{"segmentation": {"size": size, "counts": counts}}])


ZIGZAG = [value for i in range(100) for value in (i % 2 * 900_000, i)]
REFUSED = [
    (MASKS, mask(RUNS[:-1]), "do not add up"),
    (MASKS, mask([5001, -1]), "do not add up"),
    (MASKS, mask(plain_shapes.compress([*RUNS, 1])), "do not add up"),
    (MASKS, mask(plain_shapes.compress([10, -5, 4995])), "do not add up"),
    (MASKS, mask("b'0Xl4'"), "compressed run-length text"),
    (MASKS, mask("oooooooooooooooo0"), "compressed run-length text"),
    (MASKS, mask([5000], (100, 50)), "[100, 50]"),
    (MASKS, mask([10**12], (10**6, 10**6)), "the limit is"),
    (MASKS, rows([{"segmentation": [SQUARE]}], [], width=10**9), "the limit is"),
    (MASKS, rows([{"segmentation": [[0, 0, 1e300, 0, 5, 5]]}], []), "the limit is"),
    (MASKS, rows([{"segmentation": [ZIGZAG]}], [], width=900_000), "the limit is"),
    (MASKS, rows([{"segmentation": [SQUARE[:-1]]}], []), "x and y for each point"),
    (MASKS, rows([{"segmentation": [[10, 10, 20, 20]]}], []), "three points"),
    (MASKS, rows([{"segmentation": [], "bbox": [1, 1, 5, 5]}], []), 'no "segmentation"'),
    (MASKS, rows([{"segmentation": [SQUARE]}], [], width=None), "image_size"),
    (MASKS, files(YOLO_SQUARE, YOLO_LOWER), "image_size"),
    (MASKS, files("0 .5 .5 .2 .2", YOLO_LOWER, **SIZE), "expected a polygon"),
    (MASKS, files(YOLO_SQUARE, YOLO_SQUARE, **SIZE), "save_conf=True"),
    (KEYPOINTS, rows([POSE], [{"keypoints": [1, 1, 1]}]), "has 1 keypoints"),
    (KEYPOINTS, rows([POSE], [{"keypoints": [1, 1, 1, 1]}]), "x, y and visibility"),
    (KEYPOINTS, rows([POSE | {"keypoints": [1, 1, 1]}], []), "4 sigmas"),
    (KEYPOINTS, rows([POSE], [{"bbox": [1, 1, 5, 5]}]), 'no "keypoints"'),
    (ORIENTED, rows([{"poly": [10, 10, 30, 10, 10, 30, 30, 30]}], []), "crossed"),
    (ORIENTED, rows([{"poly": SQUARE[:6]}], []), "eight numbers"),
    (ORIENTED, rows([{"bbox": [1, 1, 5, 5]}], []), '"poly"'),
    (
        ORIENTED,
        rows([{"bbox": [1, 1, 5, 5], "segmentation": [SQUARE], "attributes": {}}], []),
        'no "poly"',
    ),
    (ORIENTED, files("1 1 5 1 5 5 1 5 ship 0", "1 1 5 1 5 5 1 5 ship"), "name score"),
]


@pytest.mark.parametrize(("family", "dataset", "words"), REFUSED)
def test_a_bad_shape_is_refused_with_its_cause(service, family, dataset, words):
    run = service.evaluate(job_of(family, dataset, ["map"]))
    assert run["status"] == "failed"
    assert words in run["error"]["detail"]


def shapes_of(service, family, dataset):
    run = service.evaluate(job_of(family, dataset, ["f1"], explain=True))
    [sample] = service.call("GET", f"/v1/runs/{run['id']}/samples").json()["items"]
    return sample["facts"] | sample


def test_a_sample_draws_a_mask_with_its_hole(service):
    ring = plain_shapes.fill(SQUARE, 100, 50) - plain_shapes.fill(
        [15, 15, 25, 15, 25, 25, 15, 25], 100, 50
    )
    runs = {"size": [50, 100], "counts": plain_shapes.run_lengths(ring, 100, 50)}
    sample = shapes_of(service, MASKS, rows([{"segmentation": runs}], []))
    [shape] = sample["shapes"]
    assert (sample["size"], shape["outcome"], shape["box"]) == ([100, 50], "miss", [10, 10, 20, 20])
    outer, inner = (plain_shapes.fill(polygon, 100, 50) for polygon in shape["polygons"])
    assert len((outer - inner) ^ ring) <= 8


def test_a_sample_draws_keypoints_and_corners(service):
    [pose] = shapes_of(service, KEYPOINTS, rows([POSE], []))["shapes"]
    assert pose["keypoints"] == [10, 10, 2, 30, 10, 2, 0, 0, 0, 20, 20, 2]
    sample = shapes_of(service, ORIENTED, files(YOLO_SQUARE, ""))
    assert sample["normalized"] is True
    assert sample["shapes"][0]["polygons"] == [[0.1, 0.2, 0.3, 0.2, 0.3, 0.6, 0.1, 0.6]]


def test_a_crowded_sample_is_bounded_and_keeps_its_mistakes_first(service):
    squares = [{"poly": [value + 40 * i for value in SQUARE]} for i in range(500)]
    sample = shapes_of(
        service, ORIENTED, rows(squares, [*squares[3:], {"poly": SQUARE, "class": 1}])
    )
    outcomes = [shape["outcome"] for shape in sample["shapes"]]
    assert outcomes == ["miss"] * 3 + ["false_alarm"] + ["hit"] * 46
    assert sample["shapes_omitted"] == 500 + 498 - 50
    assert len(json.dumps(sample["shapes"])) < 12_000
