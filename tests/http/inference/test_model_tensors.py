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
    kind = {"UINT8": "u1", "FP32": "<f4"}[tensor["datatype"]]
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


def boxed(size, fit, **outputs):
    tensor = {"name": "x", "datatype": "UINT8", "layout": "HWC", "size": size, "fit": fit}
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
    assert b'"outputs":[{"name":"rows"}]' in bench.model.requests[0].body


@pytest.mark.parametrize("shape", [(1, 3, 4), (1, 4), (1, 6, 12)])
def test_rows_of_another_size_are_not_misread(bench, shape):
    bench.model.behaviour = lambda _: tensors(rows=np.ones(shape).tolist())
    assert "does not end in 6" in bench.map(inference=ROWS)["reason"]
