"""Jobs that call a model: the real server against a model whose faults we choose."""

import base64
import collections
import io
import json
import os
import shutil
import socket
import struct
import subprocess
import threading

import numpy as np
import pytest
from model_server import HANG_UP, ModelServer, Response
from PIL import Image
from service import BINARY, ROOT, Service, eventually

WIDTH, HEIGHT, COUNT = 64, 48, 4
SECRET = "s3cr3t-t0ken"
FOG = {"fog-3": {"transform": "fog", "severity": 3}}
LATENCY = {"name": "operational.latency_p95", "dataset": "inference"}


def box_of(number):
    """As x, y, width and height."""
    return [4 + number % 20, 8, 20, 16 + number % 7]


def scene(number):
    x, y, width, height = box_of(number)
    pixels = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    pixels[y : y + height, x : x + width] = (255, 0, 0)
    return Image.fromarray(pixels)


def red_corners(pixels):
    """Fog dims the red below this model's notice."""
    ys, xs = np.nonzero(pixels[..., 0].astype(int) - pixels[..., 1] > 127)
    return [int(n) for n in (xs.min(), ys.min(), xs.max() + 1, ys.max() + 1)] if xs.size else None


def detection(corners, score=0.05, label="brick"):
    box = dict(zip(("xmin", "ymin", "xmax", "ymax"), corners, strict=True))
    return {"label": label, "score": score, "box": box}


def detect(request):
    corners = red_corners(request.pixels())
    return [detection(corners)] if corners else []


def coco_truth(count):
    numbers = range(count)
    return {
        "images": [{"id": 100 + n, "file_name": f"{n}.png"} for n in numbers],
        "annotations": [
            {"image_id": 100 + n, "category_id": 7, "bbox": box_of(n)} for n in numbers
        ],
        "categories": [{"id": 7, "name": "brick"}],
    }


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    with ModelServer() as model, socket.socket() as deaf:
        # Bound and never listening, so connections are refused and nobody else takes the port.
        deaf.bind(("127.0.0.1", 0))
        dead_url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        credentials = tmp_path_factory.mktemp("secrets") / "credentials"
        credentials.write_text(
            f"# models\r\nhub {model.url}/v1/private {SECRET}\r\n\r\n"
            f"keyed  {model.url}/v1  X-API-Key: {SECRET}"
        )
        flags = ["--allow-url", f"{model.url}/v1", "--allow-url", dead_url]
        with Service(root, [*flags, "--credentials-file", credentials]) as service:
            yield root, model, service, dead_url


class Bench:
    """One test's folder of images, and jobs on it."""

    def __init__(self, world, name):
        self.root, self.model, self.service, self.dead_url = world
        self.folder = self.root / name
        self.folder.mkdir()
        self.model.behaviour = detect
        self.model.requests = []
        self.draw(COUNT)

    def draw(self, count):
        self.count = count
        for number in range(count):
            scene(number).save(self.folder / f"{number}.png")

    def job(self, dataset=(), inference=(), **fields):
        return {
            "dataset": {
                "truth": {"json": coco_truth(self.count)},
                "images": f"file:{self.folder.name}",
                **dict(dataset),
            },
            "inference": {"url": f"{self.model.url}/v1/detect", "retries": 0, **dict(inference)},
            "metrics": ["object_detection.map"],
            **fields,
        }

    def run(self, **fields):
        run = self.service.evaluate(self.job(**fields))
        assert run["status"] == "completed", run["error"]
        return run

    def map(self, **fields):
        return self.run(**fields)["results"]["map"]

    def rows(self, ref):
        (path,) = self.service.state.rglob(f"*{ref[-40:]}")
        return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def bench(world, tmp_path):
    return Bench(world, tmp_path.name)


def codes(run):
    return [warning["code"] for warning in run["warnings"]]


def test_fog_fails_the_gate_and_the_kept_predictions_score_the_same(bench):
    thresholds = [{"metric": "map", "max_degradation_percent": 20}]
    variants = {"fog": {"transform": "fog", "severity": [3, 5]}}
    run = bench.run(
        variants=variants, thresholds=thresholds, metrics=["object_detection.map", LATENCY]
    )
    result = run["results"]["map"]
    assert (run["verdict"], result["value"]) == ("fail", pytest.approx(1))
    assert result["variants"]["fog-5"]["degradation_percent"] == 100
    assert result["protocol"]["inference"]["encoding"] == "png"
    assert run["results"]["latency_p95"]["samples"] == 3 * COUNT
    assert run["inputs"]["dataset.images"]["files"] == COUNT
    kept = run["predictions"]
    calls = collections.Counter((row["variant"], row["status"]) for row in bench.rows(kept["log"]))
    assert calls == {(name, 200): COUNT for name in ("clean", "fog-3", "fog-5")}

    again = bench.service.evaluate(
        {
            "dataset": {"truth": {"json": coco_truth(COUNT)}, "predictions": kept["clean"]},
            "variants": {name: {"predictions": ref} for name, ref in kept["variants"].items()},
            "metrics": ["object_detection.map"],
            "thresholds": thresholds,
        }
    )
    assert (again["verdict"], again["results"]["map"]["value"]) == ("fail", result["value"])
    assert len(bench.model.requests) == 3 * COUNT


def test_a_job_sends_what_the_command_writes_at_any_concurrency(bench, tmp_path):
    flags = ["--transform", "fog", "--severity", "3", "--seed", "9"]
    subprocess.run([BINARY, "transform", bench.folder, tmp_path, *flags], check=True)
    written = sorted(path.read_bytes() for path in tmp_path.glob("*/*.png"))
    kept = []
    for concurrency in (1, 8):
        bench.model.requests = []
        run = bench.run(variants=FOG, seed=9, inference={"concurrency": concurrency})
        assert sorted(request.body for request in bench.model.requests) == written
        kept.append((run["predictions"]["clean"], run["predictions"]["variants"]))
    assert kept[0] == kept[1]


def test_clean_and_transformed_images_share_an_encoding(bench):
    bench.run(variants=FOG, inference={"encoding": "jpeg"})
    sent = {(r.headers["Content-Type"], r.body[:170]) for r in bench.model.requests}
    assert [kind for kind, _ in sent] == ["image/jpeg"]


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


def test_labels_drawn_on_an_image_of_another_size_are_warned_of(bench):
    truth = coco_truth(COUNT)
    truth["images"][1].update(width=HEIGHT, height=WIDTH)
    assert "image_size_differs" in codes(bench.run(dataset={"truth": {"json": truth}}))


def test_labels_go_through_the_label_map(bench):
    bench.model.behaviour = lambda request: [{**detect(request)[0], "label": "LABEL_0"}]
    assert bench.map(dataset={"label_map": {"LABEL_0": 7}})["value"] == pytest.approx(1)


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_only_the_sample_of_an_archive_is_sent(bench, kind):
    archive = shutil.make_archive(bench.folder, kind, bench.root, bench.folder.name)
    dataset = {"images": f"file:{os.path.basename(archive)}"}
    result = bench.map(dataset=dataset, sample={"size": 2, "seed": 1})
    assert (result["value"], len(bench.model.requests)) == (pytest.approx(1), 2)


def test_duplicates_and_low_scores_are_dropped_by_class(bench):
    answer = [
        detection([0, 0, 10, 9], 0.6),  # IoU 0.9 with the next
        detection([0, 0, 10, 10], 0.9),
        detection([0, 0, 10, 10], 0.8, "other"),
        detection([0, 0, 10, 7], 0.5),  # IoU exactly 0.7; more with the first, which is gone
        detection([30, 0, 40, 10], 0.49),
    ]
    bench.model.behaviour = lambda _: answer
    run = bench.run(inference={"duplicate_overlap": 0.7, "min_score": 0.5})
    kept = bench.rows(run["predictions"]["clean"])[0]["predictions"]
    assert [box["score"] for box in kept] == [0.9, 0.8, 0.5]
    stated = run["results"]["map"]["protocol"]["inference"]
    assert (stated["duplicate_overlap"], stated["min_score"]) == (0.7, 0.5)
    assert "score_cut_off" not in codes(run)


def test_a_cut_off_is_suspected_and_parameters_can_lift_it(bench):
    bench.model.behaviour = lambda request: [{**detect(request)[0], "score": 0.52}]
    assert "score_cut_off" in codes(bench.run())

    def lowered(request):
        question = json.loads(request.body)
        (found,) = detect(request._replace(body=base64.b64decode(question["inputs"])))
        return [{**found, "score": question["parameters"]["threshold"]}]

    bench.model.behaviour = lowered
    run = bench.run(inference={"parameters": {"threshold": 0.01}})
    assert run["results"]["map"]["value"] == pytest.approx(1) and "score_cut_off" not in codes(run)


def test_normalized_boxes_cannot_pass_as_no_degradation(bench):
    bench.model.behaviour = lambda _: [detection([0.1, 0.1, 0.5, 0.5])]
    run = bench.run(variants=FOG, thresholds=[{"metric": "map", "max_degradation_percent": 20}])
    assert run["verdict"] == "na" and "normalized" in run["results"]["map"]["reason"]


def test_concurrency_is_reached_and_never_passed(bench):
    bench.draw(3)
    together, slots = threading.Barrier(3), threading.Semaphore(3)

    def in_threes(request):
        assert slots.acquire(blocking=False)
        together.wait(60)
        slots.release()
        return detect(request)

    bench.model.behaviour = in_threes
    result = bench.map(variants=FOG, inference={"concurrency": 3})
    assert (result["reason"], result["variants"]["fog-3"]["value"]) == (None, 0)


def test_a_flaky_model_is_retried(bench):
    faults = [Response(503), HANG_UP, Response(200, b"[{"), Response(429, b"", {"Retry-After": 1})]
    seen = set()

    def flaky(request):
        is_first = request.body not in seen
        seen.add(request.body)
        return faults.pop() if is_first else detect(request)

    bench.model.behaviour = flaky
    run = bench.run(inference={"retries": 1})
    assert run["results"]["map"]["value"] == pytest.approx(1) and "calls_retried" in codes(run)
    assert [row["attempts"] for row in bench.rows(run["predictions"]["log"])] == [2] * COUNT


@pytest.mark.parametrize(
    "answer", [Response(400, b'{"error": "too small"}'), Response(429, b"", {"Retry-After": 3600})]
)
def test_what_cannot_help_is_not_retried(bench, answer):
    bench.model.behaviour = lambda _: answer
    reason = bench.map(inference={"retries": 5})["reason"]
    assert f"HTTP {answer.status}" in reason and answer.body.decode() in reason
    assert len(bench.model.requests) == COUNT


def test_one_failed_call_nulls_its_own_branch(bench):
    failures = [Response(500)]
    bench.model.behaviour = lambda request: detect(request) or (failures.pop() if failures else [])
    run = bench.run(variants=FOG, thresholds=[{"metric": "map", "max_degradation_percent": 100}])
    result = run["results"]["map"]
    assert (run["verdict"], result["value"]) == ("na", pytest.approx(1))
    assert result["variants"]["fog-3"]["value"] is None
    assert "1 of 4 images" in run["checks"][0]["reason"]
    kept = bench.rows(run["predictions"]["variants"]["fog-3"])
    assert [row["predictions"] for row in kept].count(None) == 1


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Response(200, b"<html>\xff"), "not a JSON"),
        (Response(200, b""), "not a JSON"),
        (Response(200, b'[{"score": NaN}]'), "not a JSON"),
        (Response(200, b"[" + b" " * (9 << 20) + b"]"), "limit"),
        ({"error": "loading"}, "not a list"),
        ([{"label": "brick", "score": 0.5}], '"box"'),
        ([detection([0, 0, 9, 9], "high")], '"score"'),
        ([detection([0, 0, 9, 9], label=None)], "label"),
        ([detection([9, 0, 0, 9])], "backwards"),
        ([detection([0, 0, 1e300, 9])], "pixels away"),
        ([detection([0, 0, 9, 9])] * 10001, "min_score"),
    ],
    ids=range(11),
)
def test_a_garbled_answer_is_missing_and_never_empty(bench, answer, cause):
    bench.draw(1)
    bench.model.behaviour = lambda _: answer
    result = bench.map()
    assert result["value"] is None and cause in result["reason"]


@pytest.fixture
def stalled(bench):
    release = threading.Event()
    bench.model.behaviour = lambda _: release.wait(120) and []
    yield bench
    release.set()


def test_a_slow_model_times_out(stalled):
    result = stalled.map(inference={"timeout_seconds": 0.1})
    assert result["value"] is None and "4 of 4 images" in result["reason"]


def test_the_jobs_own_timeout_stops_the_calls(stalled):
    run = stalled.service.evaluate(stalled.job(timeout_seconds=0.3))
    assert (run["status"], run["verdict"]) == ("failed", "na")


def test_progress_shows_and_cancel_leaves_no_files(stalled):
    service, stall, answers = stalled.service, stalled.model.behaviour, [[], []]
    stalled.model.behaviour = lambda request: answers.pop() if answers else stall(request)
    job = service.submit(stalled.job(inference={"concurrency": 1}))
    eventually(lambda: len(stalled.model.requests) == 3)
    eventually(lambda: 0.2 < service.get(f"/v1/jobs/{job}")["progress"] < 0.8)
    service.call("POST", f"/v1/jobs/{job}/cancel")
    assert service.run(job)["status"] == "cancelled"
    assert len(stalled.model.requests) == 3
    eventually(lambda: not list(service.state.rglob("inference-*")))


def test_a_dead_model_is_given_up_on_and_is_not_fast(bench):
    bench.draw(60)
    run = bench.run(
        inference={"url": bench.dead_url, "retries": 1},
        variants=FOG,
        metrics=["object_detection.map", LATENCY],
        thresholds=[{"metric": "latency_p95", "max": 1e6}],
    )
    reason = run["results"]["map"]["reason"]
    assert run["verdict"] == "na" and "60 of 60 images" in reason and "not sent" in reason
    assert len(bench.rows(run["predictions"]["log"])) < 12


def test_a_variant_that_always_fails_spares_the_others(bench):
    bench.draw(30)
    bench.model.behaviour = lambda request: detect(request) or Response(500)
    result = bench.map(variants=FOG)
    assert result["value"] == pytest.approx(1)
    assert "not sent" in result["variants"]["fog-3"]["reason"]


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


@pytest.mark.parametrize(
    ("name", "header", "value"),
    [("hub", "Authorization", f"Bearer {SECRET}"), ("keyed", "X-API-Key", SECRET)],
)
def test_a_credential_is_sent_and_never_stored(bench, name, header, value):
    bench.model.behaviour = lambda request: Response(400, f"bad {request.headers[header]}".encode())
    run = bench.run(inference={"url": f"{bench.model.url}/v1/private/detect", "credential": name})
    assert {request.headers[header] for request in bench.model.requests} == {value}
    stored = [path.read_bytes() for path in bench.service.state.rglob("*") if path.is_file()]
    for text in (json.dumps(run).encode(), bench.service.log.read_bytes(), *stored):
        assert SECRET.encode() not in text


@pytest.mark.parametrize(
    ("target", "credential", "followed"),
    [("/v1/moved", None, True), ("/unlisted", None, False), ("/v1/moved", "hub", False)],
)
def test_redirects_stay_within_the_list_and_carry_no_secret(bench, target, credential, followed):
    moved = Response(307, b"", {"Location": target})
    bench.model.behaviour = lambda request: detect(request) if request.path == target else moved
    result = bench.map(inference={"url": f"{bench.model.url}/v1/private", "credential": credential})
    assert (result["value"] is not None) == followed
    assert any(request.path == target for request in bench.model.requests) == followed


TENSORS = {
    "protocol": "open_inference",
    "input": {"name": "image", "datatype": "BYTES"},
    "outputs": {"boxes": "b", "scores": "s", "labels": "l", "box_format": "xyxy"},
}


@pytest.mark.parametrize(
    ("fields", "pointer"),
    [
        ({"inference": {"url": "{model}/unlisted"}}, "/inference/url"),
        ({"inference": {"url": "file:model"}}, "/inference/url"),
        ({"inference": {"url": "http://me:word@{address}/v1"}}, "/inference/url"),
        ({"inference": {"credential": "hub"}}, "/inference/credential"),
        ({"inference": {"credential": "unknown"}}, "/inference/credential"),
        ({"inference": {"concurency": 2}}, "/inference/concurency"),
        ({"inference": {"concurrency": 0}}, "/inference/concurrency"),
        ({"inference": {"duplicate_overlap": 70}}, "/inference/duplicate_overlap"),
        ({"inference": {"input": TENSORS["input"]}}, "/inference/input"),
        ({"inference": {**TENSORS, "outputs": None}}, "/inference/outputs"),
        (
            {"inference": {**TENSORS, "input": {"name": "x", "datatype": "FP32"}}},
            "/inference/input/layout",
        ),
        (
            {"inference": {**TENSORS, "input": {**TENSORS["input"], "std": [1, 1, 1]}}},
            "/inference/input/std",
        ),
        ({"variants": {"v": {"transform": "frost", "severity": 1}}}, "/variants/v/transform"),
        ({"variants": {"v": {"transform": "fog", "severity": 6}}}, "/variants/v/severity"),
    ],
)
def test_mistakes_are_refused_at_submission(bench, fields, pointer):
    job = bench.job(**fields)
    url = bench.model.url
    job["inference"]["url"] = job["inference"]["url"].format(model=url, address=url[7:])
    refusal = bench.service.evaluate(job)
    assert refusal["status"] == "refused"
    assert [fault["pointer"] for fault in refusal["error"]["errors"]] == [pointer]


def read_tensor(request):
    """The one input of a request, decoded as the protocol's documents describe."""
    length = int(request.headers.get("Inference-Header-Content-Length", len(request.body)))
    (tensor,) = json.loads(request.body[:length])["inputs"]
    raw = request.body[length:]
    assert len(raw) == tensor.get("parameters", {}).get("binary_data_size", 0)
    if tensor["datatype"] == "BYTES":
        assert not raw or struct.unpack_from("<I", raw) == (len(raw) - 4,)
        return tensor["shape"], raw[4:] or base64.b64decode(tensor["data"][0])
    kind = {"UINT8": "u1", "FP32": "<f4"}[tensor["datatype"]]
    values = np.frombuffer(raw, kind) if raw else np.array(tensor["data"], kind)
    return tensor["shape"], values.reshape(tensor["shape"])


def tensors(**outputs):
    listed = [{"name": n, "shape": np.shape(data), "data": data} for n, data in outputs.items()]
    return {"model_name": "m", "outputs": listed}


@pytest.mark.parametrize("binary", [True, False])
def test_input_tensors_hold_the_image(bench, binary):
    bench.draw(1)
    bench.model.behaviour = lambda _: tensors(b=[], s=[], l=[])

    def sent(**settings):
        bench.run(inference={**TENSORS, "input": {"name": "x", "binary": binary, **settings}})
        return read_tensor(bench.model.requests[-1])

    shape, file = sent(datatype="BYTES")
    assert shape == [1] and np.array_equal(Image.open(io.BytesIO(file)), scene(0))
    shape, values = sent(datatype="UINT8", layout="file")
    assert shape == [1, len(file)] and values.tobytes() == file
    _, values = sent(datatype="UINT8", layout="HWC", batched=False, channels="BGR")
    assert np.array_equal(values, np.asarray(scene(0))[..., ::-1])
    mean, std = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
    _, values = sent(datatype="FP32", layout="CHW", size=[27, 90], mean=mean, std=std)
    resized = np.asarray(scene(0).resize((27, 90), Image.Resampling.BILINEAR))
    assert np.allclose(values, ((resized / 255 - mean) / std).transpose(2, 0, 1)[None], atol=1e-6)


@pytest.mark.parametrize(
    ("settings", "numbers"),
    [
        ({"box_format": "xyxy"}, [8, 4, 48, 12]),
        ({"box_format": "xywh"}, [8, 4, 40, 8]),
        ({"box_format": "cxcywh"}, [28, 8, 40, 8]),
        ({"box_format": "yxyx", "normalized": True}, [4 / 24, 8 / 128, 12 / 24, 48 / 128]),
    ],
)
@pytest.mark.parametrize(("label", "classes"), [(7.0, None), (1, ["wall", "brick"])])
def test_output_tensors_become_boxes_in_the_images_pixels(bench, settings, numbers, label, classes):
    bench.draw(1)
    padded = tensors(b=[[numbers, [-1] * 4]], s=[[0.5, 0.9]], l=[[label, -1]], n=[1])
    bench.model.behaviour = lambda _: padded
    inference = {
        **TENSORS,
        "input": {**TENSORS["input"], "size": [128, 24]},
        "outputs": {**TENSORS["outputs"], "count": "n", "classes": classes, **settings},
    }
    assert bench.map(inference=inference)["value"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (tensors(b=[[0, 0, 9, 9]], s=[0.5]), 'no tensor "l"'),
        (tensors(b=[[0, 0, 9, 9]], s=[0.5, 0.4], l=[7, 7]), '"b" has 4 elements'),
        (tensors(b=[[0, 0], [0, 0], [9, 9], [9, 9]], s=[0.5, 0.4], l=[7, 7]), "end in 4"),
        (tensors(b=[[0, 0, 9, None]], s=[0.5], l=[7]), "not a number"),
    ],
)
def test_tensors_that_disagree_are_missing_samples(bench, answer, cause):
    bench.model.behaviour = lambda _: answer
    assert cause in bench.map(inference=TENSORS)["reason"]


def starts_even(pixels):
    return red_corners(pixels)[0] % 2 == 0


CLASSES = {
    "truth": {"text": "file;label\n0.png;even\n1;odd\n2.png;even\n3.png;even\n"},
    "columns": {"id": "file"},
}


def test_a_classifier_is_scored_with_every_class_score(bench):
    def classify(request):
        even = 0.8 if starts_even(request.pixels()) else 0.3
        return [{"label": "odd", "score": 1 - even}, {"label": "even", "score": even}]

    bench.model.behaviour = classify
    auc = {"name": "classification.roc_auc", "config": {"positive_label": "even"}}
    results = bench.run(dataset=CLASSES, metrics=["classification.accuracy", auc])["results"]
    assert results["accuracy"]["value"] == 0.75
    assert results["roc_auc"]["value"] == pytest.approx(5 / 6)


def test_a_classifiers_top_class_alone_is_enough_for_accuracy(bench):
    bench.model.behaviour = lambda request: [
        {"label": "even" if starts_even(request.pixels()) else "odd", "score": 0.9}
    ]
    run = bench.run(dataset=CLASSES, metrics=["classification.accuracy"])
    assert run["results"]["accuracy"]["value"] == 0.75
    first = bench.rows(run["predictions"]["clean"])[0]
    assert first == {"id": "0.png", "prediction": "even", "confidence": 0.9}


def test_a_classifiers_tensor_is_by_class(bench):
    bench.model.behaviour = lambda _: tensors(s=[[0.1, 0.9]])
    inference = {**TENSORS, "outputs": {"scores": "s", "classes": ["odd", "even"]}}
    run = bench.run(dataset=CLASSES, inference=inference, metrics=["classification.accuracy"])
    assert run["results"]["accuracy"]["value"] == 0.75


@pytest.mark.parametrize("sample", [{}, {"sample": {"size": 2, "seed": 3}}])
def test_a_table_may_name_its_images_in_file_name(bench, sample):
    bench.model.behaviour = lambda request: [
        {"label": red_corners(request.pixels())[0], "score": 1}
    ]
    truth = {"rows": [{"file_name": f"{n}.png", "label": box_of(n)[0]} for n in (2, 0, 3, 1)]}
    run = bench.run(dataset={"truth": truth}, metrics=["classification.accuracy"], **sample)
    assert run["results"]["accuracy"]["value"] == 1


def test_a_table_without_ids_cannot_name_its_images(bench):
    job = bench.job(
        dataset={"truth": {"text": "label\na\nb\n"}}, metrics=["classification.accuracy"]
    )
    assert '"id"' in bench.service.evaluate(job)["error"]["detail"]


def test_the_example_gates_a_real_detector():
    done = subprocess.run(
        [ROOT / "examples" / "faces" / "gate.py", "--json"],
        capture_output=True,
        env={**os.environ, "ASSAY_BINARY": BINARY, "PYTHONDONTWRITEBYTECODE": "1"},
    )
    run = json.loads(done.stdout)
    result = run["results"]["map_50"]
    assert result["value"] > 0.8 > result["variants"]["fog-5"]["value"]
    assert done.returncode == {"pass": 0, "fail": 1}[run["verdict"]]
