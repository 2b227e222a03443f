"""Detection over HTTP: random scenes against the definitions, in every format, and the details."""

import csv
import io
import json
import random
import zipfile

import plain_detection
import pytest
from service import Service

SIZE = 2048  # a power of two, so that fractions of it are exact


def job_of(dataset, names, **more):
    return {"dataset": dataset, "metrics": [f"object_detection.{name}" for name in names], **more}


def coco_dataset(truth, detections):
    return {"truth": {"json": truth}, "predictions": {"json": detections}}


def results_of(run):
    assert run["status"] == "completed", run["error"]
    return run["results"]


def values_of(run):
    return {key: result["value"] for key, result in results_of(run).items()}


def near(values):
    return pytest.approx(values, abs=1e-12)


def only(truth, detections, images):
    kept = {image["id"] for image in images}
    objects = [box for box in truth["annotations"] if box["image_id"] in kept]
    found = [box for box in detections if box["image_id"] in kept]
    return truth | {"images": images, "annotations": objects}, found


@pytest.mark.parametrize("seed", range(30))
def test_random_scenes_and_their_slices_agree_with_the_definitions(service, seed):
    truth, detections = plain_detection.random_scene(random.Random(seed))
    expected = plain_detection.all_metrics(truth, detections)
    run = service.evaluate(job_of(coco_dataset(truth, detections), expected, slice_by=["site"]))
    assert values_of(run) == near(expected)

    site = truth["images"][0]["site"]
    part = only(truth, detections, [image for image in truth["images"] if image["site"] == site])
    groups = {
        key: r["slices"]["site"]["groups"][site]["value"] for key, r in run["results"].items()
    }
    assert groups == near(plain_detection.all_metrics(*part))


@pytest.mark.parametrize("seed", range(8))
def test_rates_follow_their_thresholds(service, seed):
    rng = random.Random(seed)
    truth, detections = plain_detection.random_scene(rng)
    config = {"iou_threshold": rng.choice([0.1, 0.25, 0.75]), "score_threshold": 0.6}
    expected = plain_detection.rates(truth, detections, **config)
    metrics = [{"name": f"object_detection.{name}", "config": config} for name in expected]
    run = service.evaluate({"dataset": coco_dataset(truth, detections), "metrics": metrics})
    assert values_of(run) == near(expected)


@pytest.mark.parametrize("seed", range(4))
def test_a_heap_of_overlapping_boxes_agrees_with_the_definitions(service, seed):
    """Enough objects overlap each detection for the matcher to search instead of listing them."""
    rng = random.Random(seed)

    def box():
        step = [1, 1, 4, 9][seed]
        bbox = [base + step * rng.randint(0, 2) for base in (200, 200, 30, 30)]
        return {"image_id": 1, "category_id": 1, "bbox": bbox}

    objects = [box() | {"iscrowd": int(rng.random() < 0.01 * seed)} for _ in range(200)]
    objects = [o | {"area": o["bbox"][2] * o["bbox"][3]} for o in objects]
    detections = [box() | {"score": round(rng.random(), 2)} for _ in range(130)]
    truth = {"images": [{"id": 1}], "categories": [{"id": 1}], "annotations": objects}
    expected = plain_detection.all_metrics(truth, detections)
    run = service.evaluate(job_of(coco_dataset(truth, detections), expected))
    assert values_of(run) == near(expected)


def test_a_list_is_recognised_although_a_long_mask_comes_first(service):
    truth, detections = plain_detection.random_scene(random.Random(8))
    masked = [{"segmentation": {"counts": "0" * 70000}} | box for box in detections[:1]]
    dataset = {
        "truth": {"json": truth},
        "predictions": {"text": json.dumps(masked + detections[1:])},
    }
    expected = plain_detection.all_metrics(truth, detections)
    assert values_of(service.evaluate(job_of(dataset, expected))) == near(expected)


class Spellings:
    """One scene in every format. Its images are named 000, 001 ..., so all orders agree."""

    def __init__(self):
        self.truth, self.detections = plain_detection.random_scene(random.Random(8))
        self.names = [f"class {index}" for index in range(20)]
        for image in self.truth["images"]:
            image |= {"file_name": f"val/{image['id']:03}.jpg", "width": SIZE, "height": SIZE}
        for box in self.truth["annotations"]:
            box |= {"iscrowd": 0, "area": box["bbox"][2] * box["bbox"][3]}

    def per_image(self, boxes):
        for image in self.truth["images"]:
            yield f"{image['id']:03}", [box for box in boxes if box["image_id"] == image["id"]]

    def files(self, boxes, suffix, write, wrap="{}"):
        texts = {stem: "".join(map(write, own)) for stem, own in self.per_image(boxes)}
        return {"files": {f"a/{stem}.{suffix}": wrap.format(text) for stem, text in texts.items()}}

    def coco(self, boxes):
        return {"json": boxes if boxes is self.detections else self.truth}

    def document(self, boxes):
        if boxes is not self.detections:
            return self.coco(boxes)
        images = [image | {"id": 1000 - image["id"]} for image in self.truth["images"]]
        categories = [{"id": 50 - index, "name": name} for index, name in enumerate(self.names)]
        renumbered = [
            box | {"image_id": 1000 - box["image_id"], "category_id": 50 - box["category_id"]}
            for box in boxes
        ]
        return {"json": {"annotations": renumbered, "categories": categories, "images": images}}

    def yolo(self, boxes):
        def line(box):
            x, y, w, h = (value / SIZE for value in box["bbox"])
            return (
                f"{box['category_id']} {x + w / 2} {y + h / 2} {w} {h} {box.get('score', '')}\r\n"
            )

        return self.files(boxes, "txt", line)

    def voc(self, boxes):
        def line(box):
            x, y, w, h = box["bbox"]
            return f"class {box['category_id']} {box.get('score', '')} {x} {y} {x + w} {y + h}\n"

        return self.files(boxes, "txt", line)

    def xml(self, boxes):
        def element(box):
            x, y, w, h = box["bbox"]
            corners = f"<xmin>{x}</xmin><ymin>{y}</ymin><xmax>{x + w}</xmax><ymax>{y + h}</ymax>"
            score = f"<score>{box['score']}</score>" if "score" in box else ""
            name = f"<name>class&#32;{box['category_id']}</name>"
            return f"<object>{name}{score}<bndbox>{corners}</bndbox></object>"

        return self.files(boxes, "xml", element, "<annotation>{}</annotation>")

    def rows(self, boxes):
        column = "predictions" if boxes is self.detections else "label"
        rows = [
            {"image_id": stem, column: [box | {"class": box["category_id"]} for box in own]}
            for stem, own in self.per_image(boxes)
        ]
        return {"rows": rows}

    def csv(self, boxes):
        rows = self.rows(boxes)["rows"]
        text = io.StringIO()
        cells = [[row["image_id"], json.dumps([*row.values()][1])] for row in rows]
        csv.writer(text).writerows([rows[0].keys(), *cells])
        return {"text": text.getvalue()}


FORMATS = ["coco", "document", "yolo", "voc", "xml", "rows", "csv"]
SPELLINGS = Spellings()
EXPECTED = plain_detection.all_metrics(SPELLINGS.truth, SPELLINGS.detections)


@pytest.mark.parametrize(
    ("truth", "predictions"),
    [(t, p) for t in FORMATS for p in FORMATS if t != "document" and {t, p} != {"yolo", "voc"}],
)
def test_any_truth_format_meets_any_predictions_format(service, truth, predictions):
    dataset = {
        "truth": getattr(SPELLINGS, truth)(SPELLINGS.truth["annotations"]),
        "predictions": getattr(SPELLINGS, predictions)(SPELLINGS.detections),
        "classes": SPELLINGS.names,
        "image_size": [SIZE, SIZE],
    }
    if "voc" in (truth, predictions):
        dataset["format"] = "voc"
    assert 0 < EXPECTED["map"] < 1
    assert values_of(service.evaluate(job_of(dataset, EXPECTED))) == near(EXPECTED)


def test_the_fingerprint_is_the_same_in_every_format_and_sees_a_moved_box(service):
    def fingerprint(name, objects):
        dataset = {
            "truth": getattr(SPELLINGS, name)(objects),
            "predictions": {"json": []},
            "format": "voc" if name == "voc" else None,
            "classes": SPELLINGS.names,
            "image_size": [SIZE, SIZE],
        }
        return results_of(service.evaluate(job_of(dataset, ["map"])))["map"]["truth_fingerprint"]

    objects = SPELLINGS.truth["annotations"]
    same = {fingerprint(name, objects) for name in ("yolo", "voc", "xml", "rows", "csv")}
    assert same == {fingerprint("rows", objects[::-1])}
    x, y, w, h = objects[0]["bbox"]
    assert (
        fingerprint("rows", [objects[0] | {"bbox": [x + 0.01, y, w, h]}, *objects[1:]]) not in same
    )


@pytest.mark.parametrize(("id_type", "expected"), [("BIGINT", 1), ("VARCHAR", 0.5)])
def test_parquet_rows_hold_lists_of_structs_and_rank_ties_by_their_ids_type(
    tmp_path, parquet_of, id_type, expected
):
    box = "'class': 'cone', 'bbox': [200.5, 100, 40, 40]::DOUBLE[]"
    found = f"[{{{box}, 'score': 0.5}}]"
    rows = (
        f"(9::{id_type}, [{{{box}, 'iscrowd': NULL::INT}}], {found}), (10::{id_type}, [], {found})"
    )
    query = f"FROM (VALUES {rows}) AS t(image_id, label, predictions)"
    (tmp_path / "rows.parquet").write_bytes(parquet_of(query))
    with Service(data_root=tmp_path) as service:
        run = service.evaluate(job_of({"table": "file:rows.parquet"}, ["map"]))
    assert values_of(run) == near({"map": expected})


def test_folders_archives_and_files_of_many_chunks(tmp_path):
    """Each image comes 150 times under new ids, which changes no count's ratio."""
    truth, detections = SPELLINGS.truth, SPELLINGS.detections
    expected = plain_detection.rates(truth, detections)

    def copies(records, key):
        return [record | {key: record[key] * 1000 + n} for record in records for n in range(150)]

    note = {"note": '\\"}] [{'}
    many = truth | {
        "images": copies([{"id": image["id"]} | note for image in truth["images"]], "id"),
        "annotations": copies(truth["annotations"], "image_id"),
    }
    (tmp_path / "gt.json").write_text(json.dumps(many, indent=2))
    found = copies(detections, "image_id")
    (tmp_path / "dt.jsonl").write_text("".join(json.dumps(box) + "\n" for box in found))
    (tmp_path / "cut.json").write_text(json.dumps(found)[:-1])
    (tmp_path / "labels" / "a").mkdir(parents=True)
    (tmp_path / "labels" / "classes.txt").write_text("\n".join(SPELLINGS.names))
    for name, text in SPELLINGS.yolo(truth["annotations"])["files"].items():
        (tmp_path / "labels" / name).write_text(text)
    with zipfile.ZipFile(tmp_path / "found.zip", "w") as archive:
        for name, text in SPELLINGS.yolo(detections)["files"].items():
            archive.writestr(name, text)
    (tmp_path / "nothing").mkdir()

    with Service(data_root=tmp_path) as service:

        def run(truth, predictions):
            dataset = {"truth": f"file:{truth}", "predictions": f"file:{predictions}"}
            return service.evaluate(job_of(dataset, expected))

        assert values_of(run("gt.json", "dt.jsonl")) == near(expected)
        assert values_of(run("labels", "found.zip")) == near(expected)
        assert "truncated" in run("gt.json", "cut.json")["error"]["detail"]
        assert run("labels", "nothing")["status"] == "failed"


def explained(service):
    """One hit, and then one error of each kind."""

    def box(label, x, width=100, **more):
        return {"class": label, "bbox": [x, 500, width, 100], **more}

    objects = [box("cat", 1000), box("cat", 2000), box("dog", 3000), box("dog", 4000)]
    found = [
        box("cat", 9000, score=0.95),  # background
        box("cat", 1000, score=0.9),  # the hit
        box("cat", 1000, 90, score=0.8),  # a duplicate
        box("cat", 3000, score=0.7),  # the wrong class
        box("cat", 4000, 30, score=0.6),  # wrong in both ways, so that dog is missed
        box("cat", 2000, 30, score=0.5),  # the wrong place
    ]
    rows = [
        {"image_id": "busy", "label": objects, "predictions": found},
        {"image_id": "empty", "label": [], "predictions": []},
    ]
    return service.evaluate(job_of({"table": {"rows": rows}}, ["map_50"], explain=True))


def test_each_kind_of_error_is_counted_and_priced(service):
    rows = explained(service)["details"]["error_types"]["rows"]
    assert {name: count for name, _, count in rows} == dict.fromkeys(
        ["class", "place", "both", "duplicate", "background", "miss"], 1
    )
    half = 51 / 101  # the share of recall samples that one hit in two objects reaches
    lost = {"class": half / 2, "place": (1 - half) / 3 / 2, "background": half / 2 / 2}
    assert {name: value for name, value, _ in rows if value} == pytest.approx(lost)


def test_confusion_curves_and_best_thresholds(service):
    details = explained(service)["details"]
    confusion = details["class_confusion"]
    assert confusion["labels"] == ["cat", "dog", "(background)"]
    assert confusion["counts"] == [[1, 0, 1], [1, 0, 1], [4, 0, 0]]
    curves = {s["name"]: s["points"] for s in details["class_precision_recall"]["series"]}
    assert curves == {"cat": [[0, 0.5, 0.9], [0.5, 0.5, 0.9]], "dog": []}
    best = details["best_f1_thresholds"]["rows"]
    assert best == [["cat", 0.9, 0.5, 0.5, 0.5, 2], ["dog", None, 0, None, 0, 2]]


def test_the_worst_images_say_what_went_wrong(service):
    run = explained(service)
    [worst] = service.call("GET", f"/v1/runs/{run['id']}/samples").json()["items"]
    assert (worst["id"], worst["loss"]) == ("busy", 8)
    assert worst["facts"]["missed_classes"] == "1 cat, 2 dog"
    assert worst["facts"]["false_alarm_classes"] == "5 cat"


def test_a_check_on_one_class_lists_the_images_where_that_class_was_missed(service):
    def row(image, name, count):
        boxes = [{"class": name, "bbox": [500 + 50 * i, 100, 40, 40]} for i in range(count)]
        return {"image_id": image, "label": boxes, "predictions": []}

    rows = [row(i, "cat", 60) for i in range(120)] + [row(200, "dog", 1), row(201, "dog", 2)]
    thresholds = [{"metric": "recall", "class": "dog", "min": 0.5}]
    run = service.evaluate(job_of({"table": {"rows": rows}}, ["recall"], thresholds=thresholds))
    path = f"/v1/runs/{run['id']}/samples"
    samples = service.call("GET", f"{path}?check=0").json()["items"]
    assert [(s["id"], s["loss"], len(s["shapes"])) for s in samples] == [
        ("201", 2, 2),
        ("200", 1, 1),
    ]
    general = service.call("GET", f"{path}?limit=100").json()["items"]
    assert (general[0]["shapes_omitted"], "shapes" in general[-1]) == (10, False)


def test_the_samples_of_map_take_in_weak_detections_that_change_it(service):
    def rows(**found):
        cat = {"class": "cat", "bbox": [100, 100, 40, 40]}
        return [
            {
                "image_id": image,
                "label": [cat],
                "predictions": [
                    {"class": "cat", "bbox": [x, 100, 40, 40], "score": score}
                    for x, score in found.get(image, [(100, 0.1), (500, 0.01)])
                ],
            }
            for image in ["fine", "lost", "outranked"]
        ]

    def listed(run):
        items = service.call("GET", f"/v1/runs/{run['id']}/samples?check=0").json()["items"]
        return [(s["id"], s["loss"], [shape["outcome"] for shape in s["shapes"]]) for s in items]

    worse = {"table": {"rows": rows(lost=[], outranked=[(100, 0.1), (500, 0.2)])}}
    expected = [("lost", 1, ["miss"]), ("outranked", 1, ["false_alarm", "hit", "hit"])]
    job = job_of(worse, ["map"], thresholds=[{"metric": "map", "min": 0.9}])
    assert listed(service.evaluate(job)) == expected
    job = job_of({"table": {"rows": rows()}}, ["map"], variants={"fog": worse})
    job["thresholds"] = [{"metric": "map", "max_degradation_percent": 10}]
    assert listed(service.evaluate(job)) == expected
