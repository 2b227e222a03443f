"""Semantic segmentation from label maps, against a NumPy confusion matrix."""

import shutil
import struct
import zlib

import numpy as np
import pytest
from PIL import Image
from service import Service

NAMES = ("mean_iou", "dice", "pixel_accuracy", "mean_accuracy")
METRICS = [f"semantic_segmentation.{name}" for name in NAMES]
TRUTH = np.array([[0, 0, 1, 255], [2, 2, 1, 1]])
GUESS = np.array([[0, 1, 1, 2], [2, 0, 1, 1]])


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    root = tmp_path_factory.mktemp("maps")
    with Service(root) as service:
        yield root, service


def chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def interlaced_png(pixels):
    """Pillow cannot write one."""
    passes = [(0, 8, 0, 8), (0, 8, 4, 8), (4, 8, 0, 4), (0, 4, 2, 4), (2, 4, 0, 2), (0, 2, 1, 2)]
    parts = [pixels[y::down, x::across] for y, down, x, across in [*passes, (1, 2, 0, 1)]]
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for p in parts if p.size for row in p)
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", *pixels.shape[::-1], 16, 0, 0, 0, 1))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def save(path, pixels, kind="L"):
    path.parent.mkdir(parents=True, exist_ok=True)
    image = Image.fromarray(pixels.astype("u2" if kind == "16" else "u1"))
    if kind == "interlaced":
        path.write_bytes(interlaced_png(pixels))
    elif kind == "P":  # Pillow then packs the pixels into 1, 2, 4 or 8 bits
        image.putpalette([255 - level % 256 for level in range(3 * (int(pixels.max()) + 1))])
        image.save(path)
    else:
        (image if kind in ("L", "16") else image.convert(kind)).save(path)


class Maps:
    def __init__(self, world, name):
        self.folder, self.service = world[0] / name, world[1]

    def add(self, name, truth=TRUTH, guess=GUESS, kinds=("L", "L")):
        save(self.folder / "truth" / f"{name}.png", truth, kinds[0])
        save(self.folder / "guess" / f"{name}.png", guess, kinds[1])

    def ref(self, name):
        return f"file:{self.folder.name}/{name}"

    def run(self, dataset=(), **fields):
        dataset = {"truth": self.ref("truth"), "predictions": self.ref("guess"), **dict(dataset)}
        return self.service.evaluate({"dataset": dataset, "metrics": METRICS, **fields})

    def failure(self, **dataset):
        return self.run(dataset)["error"]["detail"]


@pytest.fixture
def maps(world, tmp_path):
    return Maps(world, tmp_path.name)


def reference(pairs, ignored=255):
    truth, guess = (np.concatenate([pair[side].ravel() for pair in pairs]) for side in (0, 1))
    truth, guess = truth[truth != ignored], guess[truth != ignored]
    classes = [value for value in np.union1d(truth, guess) if value != ignored]
    true, guessed, hits = (
        np.array([(side == value).sum() for value in classes])
        for side in (truth, guess, truth[truth == guess])
    )
    values = (
        np.mean(hits / (true + guessed - hits)),
        np.mean(2 * hits / (true + guessed)),
        hits.sum() / true.sum(),
        np.mean(hits[true > 0] / true[true > 0]),
    )
    return pytest.approx(dict(zip(NAMES, values, strict=True)), abs=1e-12)


def values_of(run):
    assert run["status"] == "completed", run["error"]
    return {name: run["results"][name]["value"] for name in NAMES}


def random_pair(random, values):
    shape, block = random.integers(2, 40, 2), random.integers(1, 20)
    truth, other = (
        random.choice(values, shape).repeat(block, 1)[:, : shape[1] + 8] for _ in range(2)
    )
    return truth, np.where(random.random(truth.shape) < random.random(), other, truth)


@pytest.mark.parametrize("seed", range(40))
def test_random_scenes_agree_with_a_confusion_matrix(maps, seed):
    random = np.random.default_rng(seed)
    values, kinds = [
        ([0, 1], ["P", "L"]),
        ([0, 1, 2, 3, 9], ["P", "L", "LA"]),
        ([*range(21), 254, 255], ["P", "L", "16", "interlaced"]),
        ([0, 1, 255, 256, 257, 511, 65280, 65535], ["16", "interlaced"]),
    ][seed % 4]
    ignored = (255, 255, 0, None, 65535)[seed % 5]
    pairs = [random_pair(random, values) for _ in range(random.integers(2, 9))]
    for number, pair in enumerate(pairs):
        maps.add(number, *pair, random.choice(kinds, 2))
    assert values_of(maps.run({"ignore_index": ignored})) == reference(pairs, ignored)


def test_classes_are_named_renamed_and_judged(maps):
    maps.add("a", guess=np.array([9, 2, 1])[GUESS])
    classes = ["road", "car", "bike", "tram"]
    run = maps.run(
        {"classes": classes, "label_map": {"9": "road", "2": 1, "1": "bike"}},
        thresholds=[{"metric": "mean_iou", "class": "*", "min": 0.3}],
    )
    assert values_of(run) == reference([(TRUTH, GUESS)])
    assert (run["verdict"], run["warnings"]) == ("pass", [])
    for name, verdict in [("car", "pass"), ("road", "fail"), ("tram", "na")]:
        dataset = {"classes": classes, "label_map": {"9": 0, "2": 1, "1": 2}}
        check = {"metric": "mean_iou", "class": name, "min": 0.7}
        assert maps.run(dataset, thresholds=[check])["verdict"] == verdict


def test_a_binary_mask_needs_its_ignore_index_stated(maps):
    truth, guess = (TRUTH == 1) * 255, (GUESS == 1) * 1
    maps.add("a", truth, guess)
    assert "ignore_index" in maps.failure()
    lenient = [{"metric": "pixel_accuracy", "min": 0.1}]
    run = maps.run({"ignore_index": None}, thresholds=lenient)
    assert (run["verdict"], run["warnings"][0]["code"]) == ("na", "pixel_values_differ")
    run = maps.run(
        {"ignore_index": None, "label_map": {"1": 255}, "classes": {"0": "a", "255": "b"}}
    )
    assert values_of(run) == reference([(truth, guess * 255)], None)


def test_a_cityscapes_folder_is_read_as_it_is_and_sliced_by_city(maps):
    pairs = {"ulm": (TRUTH, GUESS), "bonn": (GUESS, GUESS[::-1])}
    for city, (truth, guess) in pairs.items():
        stem = maps.folder / "truth" / "split=val" / city / f"{city}_01_gtFine"
        save(stem.with_name(f"{stem.name}_labelTrainIds.png"), truth)
        save(stem.with_name(f"{stem.name}_labelIds.png"), truth // 2 + 7)
        save(stem.with_name(f"{stem.name}_color.png"), truth, "RGB")
        save(stem.with_name(f"{stem.name}_instanceIds.png"), truth, "16")
        save(maps.folder / "guess" / f"{city}_01_leftImg8bit.png", guess)
    run = maps.run(slice_by=["folder", "split"])
    assert values_of(run) == reference(pairs.values())
    ulm = {
        name: run["results"][name]["slices"]["folder"]["groups"]["ulm"]["value"] for name in NAMES
    }
    assert ulm == reference([pairs["ulm"]])
    shutil.make_archive(maps.folder / "truth", "zip", maps.folder, "truth")
    assert values_of(maps.run({"truth": maps.ref("truth.zip")})) == values_of(run)


@pytest.mark.parametrize(
    ("name", "pixels", "kind", "cause"),
    [
        ("guess/a.png", GUESS, "RGB", "colour image"),
        ("guess/a.png", GUESS.T, "L", "is 2x4, but its truth is 4x2"),
        ("truth/b.png", TRUTH, "L", "no prediction for the true map b.png"),
        ("truth/b.jpg", TRUTH, "L", "b.jpg is not a PNG"),
        ("guess/a_pred.png", GUESS, "L", "several files"),
    ],
)
def test_maps_that_cannot_be_scored_are_named(maps, name, pixels, kind, cause):
    maps.add("a")
    save(maps.folder / name, pixels, kind)
    assert cause in maps.failure()


def test_damaged_files_are_refused(maps):
    maps.add("a")
    path = maps.folder / "guess" / "a.png"
    whole = path.read_bytes()
    at = whole.index(b"IDAT") + 8
    huge = whole[:8] + chunk(b"IHDR", struct.pack(">II", 60000, 60000) + whole[24:29]) + whole[33:]
    for damaged, cause in [
        (whole[:at], "damaged"),
        (whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :], "damaged"),
        (huge, "the limit is"),
        (b"\xff\xd8\xff\xe0", "JPEG"),
        (b"", "empty"),
    ]:
        path.write_bytes(damaged)
        detail = maps.failure()
        assert cause in detail and "a.png" in detail


@pytest.mark.parametrize(
    ("dataset", "cause"),
    [
        ({"classes": ["a", "b"]}, 'value 2, which "classes" does not name'),
        ({"classes": ["a", "b", "a"]}, "twice"),
        ({"classes": {"255": "void"}}, "ignore_index"),
        ({"label_map": {"1": "car"}}, '"car"'),
    ],
)
def test_settings_that_do_not_fit_are_errors(maps, dataset, cause):
    maps.add("a")
    assert cause in maps.failure(**dataset)


def test_suspicious_predictions_do_not_pass(maps):
    truth = np.zeros((100, 100), int)
    truth[0, :9] = 1

    def outcome():
        run = maps.run(thresholds=[{"metric": "pixel_accuracy", "min": 0.99}])
        return run["verdict"], [warning["code"] for warning in run["warnings"]]

    maps.add("a", truth, truth * 0)
    assert outcome() == ("na", ["one_class_everywhere"])
    maps.add("a", truth, truth, ("P", "L"))
    assert outcome() == ("na", ["predictions_are_truth"])
    maps.add("a", truth, np.roll(truth, 1))
    assert outcome() == ("pass", [])
    save(maps.folder / "guess" / "b.png", truth)
    assert outcome() == ("na", ["maps_without_truth"])


def test_copies_under_other_names_do_not_pass(maps):
    truth = np.tile(TRUTH % 255, (10, 10))
    maps.add("a", truth, np.roll(truth, 1))

    def outcome(pixels):
        save(maps.folder / "fog" / "run2" / "a.png", pixels, "P")
        run = maps.run(
            variants={"fog": {"predictions": maps.ref("fog")}},
            thresholds=[
                {"metric": "mean_iou", "max_degradation_percent": 99},
                {"metric": "mean_iou", "min": 0.01},
            ],
        )
        return run["verdict"], [warning["code"] for warning in run["warnings"]]

    assert outcome(np.roll(truth, 1)) == ("na", ["variant_copies_clean"])
    assert outcome(truth) == ("na", ["predictions_are_truth"])
    assert outcome(np.roll(truth, -1)) == ("pass", [])


def test_mean_iou_is_na_when_a_sample_loses_a_class(maps):
    for rare in (3, 4, 5):
        maps.add(
            f"only{rare}", np.where(TRUTH == 2, rare, TRUTH), np.where(GUESS == 2, rare, GUESS)
        )
    limit = [{"metric": "mean_iou", "min": 0.1}]
    assert maps.run(thresholds=limit)["verdict"] == "pass"
    run = maps.run(thresholds=limit, sample={"size": 2})
    assert (run["verdict"], run["checks"][0]["warnings"]) == ("na", ["class_or_group_removed"])


def test_variants_champions_confidence_and_samples(maps):
    random = np.random.default_rng(0)
    foggy = []
    for number in range(60):
        truth = random.integers(0, 3, (20, 20))
        noise = random.random(truth.shape)
        maps.add(number, truth, np.where(noise < (0.9 if number == 7 else 0.1), 0, truth))
        foggy.append((truth, np.where(noise < 0.5, 1, truth)))
        save(maps.folder / "fog" / f"{number}.png", foggy[-1][1])
    first = maps.run(
        variants={"fog": {"predictions": maps.ref("fog")}},
        thresholds=[
            {"metric": "mean_iou", "min": 0.7, "confidence": 0.95},
            {"metric": "mean_iou", "max_degradation_percent": 10},
        ],
    )
    assert [check["verdict"] for check in first["checks"]] == ["pass", "fail"]
    fog = {name: first["results"][name]["variants"]["fog"]["value"] for name in NAMES}
    assert fog == reference(foggy)
    assert '"7"' in maps.service.call("GET", f"/v1/runs/{first['id']}/samples").body.decode()

    def compared(predictions):
        check = [{"metric": "mean_iou", "max_regression": 0.01}]
        dataset = {"predictions": maps.ref(predictions)}
        return maps.run(dataset, compare_to=f"run:{first['id']}", thresholds=check)["verdict"]

    assert compared("fog") == "fail"
    save(maps.folder / "truth" / "0.png", foggy[0][0], "16")
    assert compared("guess") == "pass"
    save(maps.folder / "truth" / "0.png", np.roll(foggy[0][0], 1))
    assert compared("guess") == "na"


def test_a_class_that_the_sample_misses_is_unknown(maps):
    for number in range(2):
        maps.add(number, TRUTH % 255 + 3 * number, GUESS + 3 * number)
    check = [{"metric": "mean_iou", "class": "*", "min": 0.1}]
    assert maps.run(thresholds=check)["verdict"] == "pass"
    assert maps.run(thresholds=check, sample={"size": 1})["verdict"] == "na"
