"""Pictures of a red brick, their truth, and a model that finds it."""

import numpy as np
from PIL import Image

WIDTH, HEIGHT, COUNT = 64, 48, 4
SECRET = "s3cr3t-t0ken"
FOG = {"fog-3": {"transform": "fog", "severity": 3}}
LATENCY = {"name": "operational.latency_p95", "dataset": "inference"}


TENSORS = {
    "protocol": "open_inference",
    "input": {"name": "image", "datatype": "BYTES"},
    "outputs": {"boxes": "b", "scores": "s", "labels": "l", "box_format": "xyxy"},
}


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


def tensors(**outputs):
    listed = [{"name": n, "shape": np.shape(data), "data": data} for n, data in outputs.items()]
    return {"model_name": "m", "outputs": listed}


def codes(run):
    return [warning["code"] for warning in run["warnings"]]
