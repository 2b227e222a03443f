"""The Open Inference Protocol."""

import base64
import io
import json
import struct

import numpy as np
import pytest
from bricks import (
    HEIGHT,
    TENSORS,
    WIDTH,
    red_corners,
    scene,
    tensors,
)
from model_server import Response
from PIL import Image


def read_tensor(request):
    """The one input of a request, decoded as the protocol's documents describe."""
    length = int(request.headers.get("Inference-Header-Content-Length", len(request.body)))
    (tensor,) = json.loads(request.body[:length])["inputs"]
    raw = request.body[length:]
    assert len(raw) == tensor.get("parameters", {}).get("binary_data_size", 0)
    if tensor["datatype"] == "BYTES":
        assert not raw or struct.unpack_from("<I", raw) == (len(raw) - 4,)
        return tensor["shape"], raw[4:] or base64.b64decode(tensor["data"][0])
    kind = {"UINT8": "u1", "FP32": "<f4", "FP16": "<f2"}[tensor["datatype"]]
    values = np.frombuffer(raw, kind) if raw else np.array(tensor["data"], kind)
    return tensor["shape"], values.reshape(tensor["shape"])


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
    _, values = sent(
        datatype="FP32", layout="CHW", size=[27, 90], antialias=True, mean=mean, std=std
    )
    resized = np.asarray(scene(0).resize((27, 90), Image.Resampling.BILINEAR))
    assert np.allclose(values, ((resized / 255 - mean) / std).transpose(2, 0, 1)[None], atol=1e-6)
    _, values = sent(datatype="FP16", layout="HWC", mean=mean, std=std)
    expected = ((np.asarray(scene(0)) / 255 - mean) / std).astype("f4").astype("f2")
    assert np.array_equal(values[0], expected)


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
        (tensors(b=[[0, 0, 9, 9]], s=[0.5, 0.4], l=[7, 7]), '"s" has 2 elements where 1'),
        (tensors(b=[[0, 0], [0, 0], [9, 9], [9, 9]], s=[0.5, 0.4], l=[7, 7]), "end in 4"),
        (tensors(b=[[0, 0, 9, None]], s=[0.5], l=[7]), "expected a number"),
    ],
)
def test_tensors_that_disagree_are_missing_samples(bench, answer, cause):
    bench.model.behaviour = lambda _: answer
    assert cause in bench.map(inference=TENSORS)["reason"]


def boxed(size, fit, **outputs):
    tensor = {"name": "x", "datatype": "UINT8", "layout": "HWC", "size": size, "fit": fit}
    tensor["antialias"] = True
    return {**TENSORS, "input": tensor, "outputs": {**TENSORS["outputs"], **outputs}}


@pytest.mark.parametrize(
    ("size", "fit", "resized", "corner"),
    [
        ([128, 129], "letterbox", (128, 96), (0, 16)),
        ([101, 24], "letterbox", (32, 24), (34, 0)),
        ([128, 128], "letterbox_top_left", (128, 96), (0, 0)),
    ],
)
@pytest.mark.parametrize("normalized", [False, True])
def test_a_letterboxed_image_keeps_its_shape_and_its_boxes(
    bench, size, fit, resized, corner, normalized
):
    def find_brick(request):
        corners = np.array(red_corners(read_tensor(request)[1][0]))
        return tensors(b=[(corners / (size * 2 if normalized else 1)).tolist()], s=[0.5], l=[7])

    bench.draw(1)
    bench.model.behaviour = find_brick
    run = bench.run(inference=boxed(size, fit, normalized=normalized))
    expected = Image.new("RGB", size, (114, 114, 114))
    expected.paste(scene(0).resize(resized, Image.Resampling.BILINEAR), corner)
    assert np.array_equal(read_tensor(bench.model.requests[0])[1][0], expected)
    (found,) = bench.rows(run["predictions"]["clean"])[0]["predictions"]
    assert found["bbox"] == pytest.approx([4, 8, 24, 24])
    assert run["results"]["map"]["protocol"]["inference"]["input"]["fit"] == fit


def test_a_box_that_reaches_into_the_padding_is_clipped(bench):
    bench.model.behaviour = lambda _: tensors(b=[[10, 2, 20, 63]], s=[0.5], l=[7])
    run = bench.run(inference=boxed([WIDTH, WIDTH], "letterbox"))
    (found,) = bench.rows(run["predictions"]["clean"])[0]["predictions"]
    assert found["bbox"] == [10, 0, 20, HEIGHT]


ROWS = {**TENSORS, "outputs": {"boxes": "rows", "box_format": "xyxy", "classes": ["wall", "brick"]}}


def test_one_tensor_may_hold_boxes_scores_and_labels(bench):
    bench.model.behaviour = lambda _: tensors(
        rows=[[[1, 2, 3, 4, 0.5, 1.0], [5, 6, 7, 8, 0.25, 0]]]
    )
    run = bench.run(inference=ROWS)
    assert bench.rows(run["predictions"]["clean"])[0]["predictions"] == [
        {"class": "brick", "bbox": [1, 2, 3, 4], "score": 0.5},
        {"class": "wall", "bbox": [5, 6, 7, 8], "score": 0.25},
    ]
    assert (
        b'"outputs":[{"name":"rows","parameters":{"binary_data":true}}]'
        in bench.model.requests[0].body
    )


@pytest.mark.parametrize("shape", [(1, 3, 4), (1, 4), (1, 6, 12), (1, 300, 38), (1, 2520, 85)])
def test_another_layout_is_refused_with_its_shape(bench, shape):
    bench.model.behaviour = lambda _: binary_tensors(rows=np.ones(shape, "f4"))
    reason = bench.map(inference=ROWS)["reason"]
    assert f'"rows" {list(shape)}' in reason and "[1, 4 + classes, N]" in reason


def binary_tensors(**outputs):
    listed, data = [], b""
    for name, values in outputs.items():
        if values.dtype.kind == "S":
            datatype, raw = "BYTES", b"".join(struct.pack("<I", len(v)) + v for v in values.flat)
        else:
            kind = {"f": "FP", "i": "INT", "u": "UINT"}[values.dtype.kind]
            datatype, raw = f"{kind}{8 * values.itemsize}", values.tobytes()
        tensor = {"name": name, "datatype": datatype, "shape": values.shape}
        listed.append(tensor | {"parameters": {"binary_data_size": len(raw)}})
        data += raw
    header = json.dumps({"outputs": listed}).encode()
    return Response(200, header + data, {"Inference-Header-Content-Length": len(header)})


def kept_boxes(bench, **inference):
    run = bench.run(inference={**TENSORS, **inference})
    return bench.rows(run["predictions"]["clean"])[0]["predictions"], run["results"]["map"]


@pytest.mark.parametrize("padding", [0, -1])
def test_padding_rows_are_no_detections(bench, padding):
    rows = np.full((1, 300, 6), padding, "f4")
    rows[0, 0] = [1, 2, 3, 4, 0.5, 1]
    bench.model.behaviour = lambda _: binary_tensors(rows=rows)
    assert len(kept_boxes(bench, **ROWS)[0]) == 1


@pytest.mark.parametrize("floats", ["f2", "f4", "f8"])
@pytest.mark.parametrize("labels", ["i8", "i4", "u1", "f2", "S"])
def test_scored_boxes_may_come_beside_labels_in_any_datatype(bench, floats, labels):
    dets = np.array([[[-1.5, 2, 1000, 4, 2**-20]]], floats)
    bench.model.behaviour = lambda _: binary_tensors(l=np.array([[7]]).astype(labels), d=dets)
    found, _ = kept_boxes(bench, outputs={"boxes": "d", "labels": "l", "box_format": "xyxy"})
    assert found == [{"class": "7", "bbox": [-1.5, 2, 1000, 4], "score": 2**-20}]


HEAD = {"boxes": "output0", "box_format": "cxcywh"}


def plain_decoding(head, min_score=0.001, overlap=0.7):
    kept = []
    for anchor in sorted(head.T.astype(float), key=lambda anchor: -anchor[4:].max()):
        box = np.r_[anchor[:2] - anchor[2:4] / 2, anchor[:2] + anchor[2:4] / 2]
        label, score = str(anchor[4:].argmax()), anchor[4:].max()
        others = np.array([b for name, b, _ in kept if name == label]).reshape(-1, 4)
        sides = np.minimum(others[:, 2:], box[2:]) - np.maximum(others[:, :2], box[:2])
        shared = sides.clip(0).prod(1)
        union = (others[:, 2:] - others[:, :2]).prod(1) + anchor[2:4].prod() - shared
        if score >= min_score and not (shared / union > overlap).any():
            kept.append((label, box.tolist(), score))
    return kept[:300]


@pytest.mark.parametrize(
    ("classes", "binary", "settings"),
    [(1, True, (0.5, 0.3)), (2, False, ()), (80, True, ())],
)
def test_a_raw_yolo_head_is_decoded_and_suppressed(bench, classes, binary, settings):
    random = np.random.default_rng(classes)
    head = np.r_[random.uniform(8, 40, (4, 1344)), random.random((classes, 1344)) ** 4].astype("f4")
    bench.draw(1)
    bench.model.behaviour = lambda _: (
        binary_tensors(output0=head[None]) if binary else tensors(output0=head[None].tolist())
    )
    stated = dict(zip(("min_score", "duplicate_overlap"), settings, strict=False))
    found, result = kept_boxes(bench, outputs=HEAD, **stated)
    assert sorted(tuple(box.values()) for box in found) == sorted(plain_decoding(head, *settings))
    protocol = result["protocol"]["inference"]
    assert (protocol["min_score"], protocol["duplicate_overlap"]) == (settings or (0.001, 0.7))


@pytest.mark.parametrize(
    ("outputs", "cause"),
    [
        ({}, "no class score"),
        ({"classes": ["brick"]}, 'scores 33 classes, but "classes" names 1'),
    ],
)
def test_a_segmenters_head_is_not_read_as_classes(bench, outputs, cause):
    head = np.r_[np.ones((5, 84)), np.full((32, 84), -0.3)].astype("f4")
    bench.model.behaviour = lambda _: binary_tensors(output0=head[None])
    assert cause in bench.map(inference={**TENSORS, "outputs": HEAD | outputs})["reason"]


def test_pixels_are_not_taken_for_normalized_boxes(bench):
    bench.model.behaviour = lambda _: tensors(b=[[4, 8, 24, 24]], s=[0.5], l=[7])
    outputs = TENSORS["outputs"] | {"normalized": True}
    assert "a box reaches 24" in bench.map(inference={**TENSORS, "outputs": outputs})["reason"]


@pytest.mark.parametrize("size", [(64, 36), (96, 54), (191, 107), (333, 200), (1, 1), (20, 300)])
def test_the_default_resize_is_opencvs_and_keeps_noise(bench, size):
    cv2 = pytest.importorskip("cv2")
    bench.draw(1)
    noise = np.random.default_rng(0).integers(0, 256, (108, 192, 3), np.uint8)
    Image.fromarray(noise).save(bench.folder / "0.png")
    bench.model.behaviour = lambda _: tensors(b=[], s=[], l=[])
    tensor = {"name": "x", "datatype": "UINT8", "layout": "HWC", "size": size}
    result = bench.map(inference={**TENSORS, "input": tensor})
    assert np.array_equal(read_tensor(bench.model.requests[0])[1][0], cv2.resize(noise, size))
    assert result["protocol"]["inference"]["input"]["antialias"] is False
