"""Finding and reading the images that a truth names."""

import io
import os
import shutil
import struct

import pytest
from bricks import (
    COUNT,
    FOG,
    HEIGHT,
    LATENCY,
    WIDTH,
    box_of,
    coco_truth,
    codes,
    detection,
    scene,
)


def yolo_truth():
    def line(x, y, width, height):
        numbers = (x + width / 2) / WIDTH, (y + height / 2) / HEIGHT, width / WIDTH, height / HEIGHT
        return "0 " + " ".join(map(str, numbers))

    files = {f"{n}.txt": line(*box_of(n)) for n in range(COUNT)}
    return {"truth": {"files": files}, "format": "yolo", "classes": ["brick"]}


def voc_truth():
    def document(x, y, width, height):
        corners = (
            f"<xmin>{x}</xmin><ymin>{y}</ymin><xmax>{x + width}</xmax><ymax>{y + height}</ymax>"
        )
        thing = f"<object><name>brick</name><bndbox>{corners}</bndbox></object>"
        return f"<annotation>{thing}</annotation>"

    return {"truth": {"files": {f"{n}.xml": document(*box_of(n)) for n in range(COUNT)}}}


def row_truth():
    rows = [
        {"image_id": f"{n}.png", "label": [{"class": "brick", "bbox": box_of(n)}]}
        for n in range(COUNT)
    ]
    return {"truth": {"rows": rows}, "box_format": "xywh"}


@pytest.mark.parametrize(
    "dataset",
    [yolo_truth(), {**yolo_truth(), "image_size": [WIDTH, HEIGHT]}, voc_truth(), row_truth()],
    ids=["yolo", "sized-yolo", "voc", "rows"],
)
def test_any_truth_format_will_do(bench, dataset):
    assert bench.map(dataset=dataset)["value"] == pytest.approx(1)


@pytest.mark.parametrize("size", [(HEIGHT, WIDTH), (2 * WIDTH, 2 * HEIGHT)])
def test_labels_drawn_on_an_image_of_another_size_cannot_pass(bench, size):
    truth = coco_truth(COUNT)
    truth["images"][1].update(width=size[0], height=size[1])
    thresholds = [{"metric": "map", "min": 0.1}, {"metric": "map", "max_degradation_percent": 100}]
    run = bench.run(dataset={"truth": {"json": truth}}, variants=FOG, thresholds=thresholds)
    assert [check["verdict"] for check in run["checks"]] == ["na", "na"]
    assert "image_size_differs" in codes(run)


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_only_the_sample_of_an_archive_is_sent(bench, kind):
    archive = shutil.make_archive(bench.folder, kind, bench.root, bench.folder.name)
    dataset = {"images": f"file:{os.path.basename(archive)}"}
    result = bench.map(dataset=dataset, sample={"size": 2, "seed": 1})
    assert (result["value"], len(bench.model.requests)) == (pytest.approx(1), 2)


def oversized_jpeg(path):
    file = io.BytesIO()
    scene(0).save(file, "JPEG")
    size, huge = struct.pack(">BHH", 8, HEIGHT, WIDTH), struct.pack(">BHH", 8, 60000, 60000)
    path.write_bytes(file.getvalue().replace(size, huge, 1))


def twins(path):
    for folder in "ab":
        (path.parent / folder).mkdir()
        shutil.copy(path, path.parent / folder)
    path.unlink()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:60]), "damaged"),
        (oversized_jpeg, "60000x60000"),
        (lambda path: os.truncate(path, 129 << 20), "limit"),
        (lambda path: path.unlink(), "no JPEG or PNG of that name"),
        (twins, "fits several files"),
    ],
    ids=["damaged", "pixels", "bytes", "absent", "ambiguous"],
)
def test_a_bad_image_is_a_missing_sample(bench, spoil, cause):
    spoil(bench.folder / "2.png")
    result = bench.map(variants=FOG)
    for branch in (result, result["variants"]["fog-3"]):
        assert branch["value"] is None
        assert all(words in branch["reason"] for words in ("1 of 4 images", "2.png", cause))
    assert len(bench.model.requests) == 2 * (COUNT - 1)


def test_with_no_image_at_all_nothing_is_called_and_nothing_passes(bench):
    for path in bench.folder.iterdir():
        path.rename(path.with_name(f"other-{path.name}"))
    run = bench.run(metrics=["object_detection.map", LATENCY])
    assert [result["value"] for result in run["results"].values()] == [None, None]


def test_folders_and_extensions_tell_namesakes_apart(bench):
    truth = coco_truth(COUNT)
    names = ["val/day/x.jpg", "val\\night\\x.jpg", "y.png", "z.v1.png"]
    files = ["day/x.png", "night/x.png", "pictures/y.png", "z.v1.PNG"]
    for number, image in enumerate(truth["images"]):
        image["file_name"] = names[number]
        os.renames(bench.folder / f"{number}.png", bench.folder / files[number])
    scene(19).save(bench.folder / "pictures" / "y.jpg")
    assert bench.map(dataset={"truth": {"json": truth}})["value"] == pytest.approx(1)


def test_yolo_background_images_are_sent_and_scored(bench):
    bench.model.behaviour = lambda _: [detection([0, 0, 32, 24], 0.9, 0)]
    truth = {"files": {"labels/0.txt": "0 0.25 0.25 0.5 0.5"}}
    run = bench.run(dataset={"truth": truth}, metrics=["object_detection.precision"])
    assert len(bench.model.requests) == bench.count
    assert run["results"]["precision"]["value"] == 1 / bench.count


@pytest.mark.parametrize(("folder", "verdict"), [("val", "pass"), ("train", "na")])
def test_images_from_another_folder_may_be_other_images(bench, folder, verdict):
    (bench.folder / folder).mkdir()
    (bench.folder / "0.png").rename(bench.folder / folder / "0.png")
    truth = coco_truth(1)
    truth["images"][0]["file_name"] = "val/0.png"
    run = bench.run(dataset={"truth": {"json": truth}}, thresholds=[{"metric": "map", "min": 0.5}])
    assert (run["verdict"], "image_folder_differs" in codes(run)) == (verdict, verdict == "na")
