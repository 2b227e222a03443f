"""Ordinary mistakes in detection inputs: each is read rightly, or named, and never passes."""

import json
import re

import pytest

BOX = [200, 100, 40, 50]
FAR = [400, 300, 40, 50]
LABELS = {"a.txt": "0 0.3 0.3 0.1 0.2\n", "b.txt": "1 0.6 0.6 0.2 0.1\n"}
FOUND = {"a.txt": "0 0.3 0.3 0.1 0.19 0.9\n", "b.txt": "1 0.6 0.6 0.19 0.1 0.8\n"}


def gate(service, dataset, metric="map_50", check=None, **more):
    threshold = {"metric": metric, "min": 0.4} | (check or {})
    job = {"dataset": dataset, "metrics": [f"object_detection.{metric}"], "thresholds": [threshold]}
    return service.evaluate(job | more)


def files(truth=LABELS, predictions=FOUND, **more):
    return {"truth": {"files": truth}, "predictions": {"files": predictions}, **more}


def row(objects, detections):
    objects = [{"class": "a", "bbox": BOX} | box for box in objects]
    detections = [{"class": "a", "bbox": BOX, "score": 0.9} | box for box in detections]
    return {"table": {"rows": [{"image_id": 1, "label": objects, "predictions": detections}]}}


def value_of(run):
    assert run["status"] == "completed", run["error"]
    [result] = run["results"].values()
    return result["value"]


def said(run, code):
    [message] = [warning["message"] for warning in run["warnings"] if warning["code"] == code]
    return message


BLOCKED = {
    "scores_look_like_ids": files(
        predictions={"a.txt": "0 0.3 0.3 0.1 0.2 1\n", "b.txt": "1 0.6 0.6 0.2 0.1 2\n"}
    ),
    "repeated_labels": files(LABELS | {"a.txt": "0 0.3 0.3 0.1 0.2\n0 0.30 0.3 0.1 0.2\n"}),
    "split_not_predicted": files(
        {f"valid/labels/{name}": text for name, text in LABELS.items()}
        | {"train2017/labels/c.txt": LABELS["a.txt"]}
    ),
    "lines_look_like_keypoints": files(
        LABELS | {"b.txt": "1 0.6 0.6 0.2 0.1 0.55 0.58 0.65 0.62\n"}
    ),
    "rotated_boxes": row([{"attributes": {"occluded": False, "rotation": 30}}], [{}]),
    "equal_scores": row([{}], [{}, {"bbox": FAR}]),
    "negative_size": row([{}], [{}, {"bbox": [400, 300, -40, 50], "score": 0.95}]),
    "class_not_named": files(classes=["cat"]),
    "predictions_are_truth": row([{}, {"bbox": FAR}], [{"score": 1}, {"bbox": FAR, "score": 1}]),
}


@pytest.mark.parametrize("code", BLOCKED)
def test_a_doubtful_input_passes_only_if_its_warning_is_accepted(service, code):
    run = gate(service, BLOCKED[code])
    assert (run["verdict"], [warning["code"] for warning in run["warnings"]]) == ("na", [code])
    assert gate(service, BLOCKED[code], accept=[code])["verdict"] == "pass"


def test_a_truth_with_scores_given_as_the_predictions_does_not_pass(service):
    dataset = row([{"score": 0.9}], [{}])
    assert gate(service, dataset)["verdict"] == "na"
    assert gate(service, row([{}], [{}]))["verdict"] == "pass"


def test_equal_scores_leave_the_rates_alone(service):
    assert gate(service, BLOCKED["equal_scores"], "precision")["verdict"] == "pass"


def test_negative_scores_need_a_stated_threshold(service):
    dataset = row([{}], [{}, {"bbox": FAR, "score": -0.2}])
    assert gate(service, dataset, "precision")["verdict"] == "na"
    stated = [{"name": "object_detection.precision", "config": {"score_threshold": 0}}]
    assert gate(service, dataset, "precision", metrics=stated)["verdict"] == "pass"


@pytest.mark.parametrize(
    ("truth", "predicted"),
    [
        ("0 0.25 0.2 0.35 0.2 0.3 0.4", "0 0.3 0.3 0.1 0.19 0.9"),
        ("0 0.3 0.3 0.1 0.2", "0 0.25 0.2 0.35 0.2 0.3 0.39 0.9"),
        ("0 0.3 0.3 0.1 0.2", "0 0.25 0.2 0.35 0.2 0.3 0.39 0.9 12"),
        ("0 0.3 0.3 0.1 0.2", "0 0.3 0.3 0.1 0.19 0.9 12"),
        ("0 0.3 0.3 0.1 0.2 .3 .3 2 0 0 0", "0 0.3 0.3 0.1 0.19 .3 .3 .9 .9 .9 .1 0.9"),
    ],
)
def test_yolo_polygons_keypoints_and_track_ids_give_their_boxes(service, truth, predicted):
    run = gate(service, files({"a.txt": truth}, {"a.txt": predicted}), "mean_iou")
    assert (value_of(run), run["verdict"]) == (pytest.approx(0.95), "pass")


def test_a_background_image_needs_no_label_file_and_keeps_the_fingerprint(service):
    pictures = {f"images/{name}.jpg": "pixels" for name in ("a", "b", "sky")}
    run = gate(service, files(LABELS | pictures, FOUND | {"sky.txt": FOUND["a.txt"]}), "precision")
    assert value_of(run) == 2 / 3
    plain = gate(service, files(), "precision")
    assert len({r["results"]["precision"]["truth_fingerprint"] for r in (run, plain)}) == 1


def test_shifted_classes_are_named_with_the_label_map_that_mends_them(service):
    results = [
        {"image_id": "a", "category_id": 1, "bbox": [25, 20, 10, 19], "score": 0.9},
        {"image_id": "b", "category_id": 2, "bbox": [50, 55, 19, 10], "score": 0.8},
    ]
    dataset = files(image_size=[100, 100]) | {"predictions": {"json": results}}
    run = gate(service, dataset)
    label_map = json.loads(re.search(r"\{.*\}", said(run, "classes_shifted"))[0])
    assert (run["verdict"], label_map) == ("na", {"1": 0, "2": 1})
    mended = gate(service, dataset | {"label_map": label_map})
    assert (value_of(mended), mended["warnings"]) == (pytest.approx(1), [])


def test_a_limit_on_every_class_skips_an_empty_supercategory_but_no_other_class(service):
    def verdict(supercategory):
        truth = {
            "images": [{"id": 1}],
            "categories": [
                {"id": 0, "name": "parts", "supercategory": "none"},
                {"id": 1, "name": "bolt", "supercategory": supercategory},
            ],
            "annotations": [{"image_id": 1, "category_id": 1, "bbox": BOX}],
        }
        results = [{"image_id": 1, "category_id": 1, "bbox": BOX, "score": 0.9}]
        dataset = {"truth": {"json": truth}, "predictions": {"json": results}}
        return gate(service, dataset, check={"class": "*"})["verdict"]

    assert (verdict("parts"), verdict("tools")) == ("pass", "na")


@pytest.mark.parametrize("metric", ["map_50", "voc_map", "recall", "precision", "f1", "mean_iou"])
def test_a_class_that_the_sample_removes_is_unknown(service, metric):
    dataset = files(image_size=[100, 100])
    assert gate(service, dataset, metric, {"class": "*"})["verdict"] == "pass"
    assert gate(service, dataset, metric, {"class": "*"}, sample={"size": 1})["verdict"] == "na"


def test_names_that_differ_in_case_need_letter_case_and_composition_does_not_matter(service):
    def recall(true_names, predicted_name, **more):
        objects = [
            {"class": name, "bbox": bbox}
            for name, bbox in zip(true_names, (BOX, FAR), strict=False)
        ]
        dataset = row(objects, [{"class": predicted_name}]) | more
        run = gate(service, dataset, "recall")
        classes = run["status"] == "completed" and run["results"]["recall"]["classes"]
        return [entry["value"] for entry in classes.values()] if classes else run["error"]["detail"]

    assert "letter_case" in recall(["cat", "Cat"], "cat")
    assert "letter_case" in recall(["cat"], "Cat")
    assert recall(["cat"], "Cat", label_map={"Cat": "cat"}) == [1]
    assert recall(["cat", "Cat"], "cat", letter_case="ignore") == [0.5]
    assert recall(["cat", "Cat"], "cat", letter_case="distinct") == [0, 1]
    assert recall(["caf\u00e9", "cafe\u0301"], "cafe\u0301") == [0.5]


def test_a_threshold_names_a_class_in_any_case_that_the_dataset_ignores(service):
    dataset = row([{"class": "Cat"}], [{"class": "CAT"}]) | {"letter_case": "ignore"}
    assert gate(service, dataset, "recall", {"class": "cat"})["verdict"] == "pass"


def test_many_repeated_objects_do_not_pass(service):
    run = gate(service, row([{}] * 10 + [{"bbox": FAR}], [{"score": i / 10} for i in range(10)]))
    assert run["verdict"] == "na"
    assert "9 of the truth's 11 objects" in said(run, "repeated_labels")


KITTI = {"7.txt": "Car 0.00 0 -1.5 110 80 260 210 1.5 1.6 3.9 0.1 1.7 20.0 -1.5\n"}
REFUSED = {
    "save_conf=True": files(predictions=LABELS),
    "KITTI": files(KITTI),
    "KITTI label": files(KITTI, format="voc"),
    'expected "name x1': files({"a.txt": "cat 5 6 10 10 50 50"}, format="voc"),
    "CVAT": files() | {"truth": {"text": "<?xml version='1.0'?><annotations></annotations>"}},
    "CVAT's XML": files({"a.xml": "<annotations/>", "b.xml": "<annotations/>"}),
    "LabelMe": files() | {"truth": {"json": {"shapes": [{"shape_type": "rectangle"}]}}},
    "a row for each box": files() | {"truth": {"text": "file,class,xmin,ymin,xmax,ymax\n"}},
    'format is "coco"': files(format="coco"),
    '"box_format" is "xyxy"': files(box_format="xyxy"),
}


@pytest.mark.parametrize("words", REFUSED)
def test_what_cannot_be_read_or_honoured_is_named(service, words):
    run = gate(service, REFUSED[words])
    assert run["status"] == "failed"
    assert words in run["error"]["detail"]


@pytest.mark.parametrize(
    ("count", "shift", "verdict"), [(40, 0, "na"), (40, 1, "pass"), (5, 0, "pass")]
)
def test_many_true_boxes_with_varied_scores_are_a_copy(service, count, shift, verdict):
    objects = [{"bbox": [60 * i, 100, 40, 50]} for i in range(count)]
    found = [{"bbox": [60 * i + shift, 100, 40, 50], "score": 0.9 - i / 100} for i in range(count)]
    run = gate(service, row(objects, found))
    codes = [warning["code"] for warning in run["warnings"]]
    assert (run["verdict"], "predictions_are_truth" in codes) == (verdict, verdict == "na")
