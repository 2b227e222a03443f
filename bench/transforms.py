"""The image transforms, and whole jobs that call a model."""

import json
import subprocess
import time
from pathlib import Path

import numpy as np
from harness import BINARY, ROOT, Bench, Service, peak_mib
from PIL import Image
from scipy import ndimage

# isort: split
# Importing the harness puts tests/lib on the path.
from corruptions import corrupt
from model_server import ModelServer

WIDTH, HEIGHT = 640, 427


def photograph(width: int, height: int, seed: int) -> np.ndarray:
    """Soft patches under a little grain, which compress about as a photograph does."""
    rng = np.random.default_rng(seed)
    patches = ndimage.gaussian_filter(rng.normal(size=(HEIGHT, WIDTH, 3)), (8, 8, 0))
    tile = 128 + 50 * patches / patches.std() + rng.normal(0, 3, patches.shape)
    return np.asarray(Image.fromarray(tile.clip(0, 255).astype(np.uint8)).resize((width, height)))


def slowest_severities(pixels: np.ndarray, repeats: int) -> dict[str, tuple[float, int]]:
    """Each transform's CPU seconds at its slowest severity, and that severity."""
    build = Path(BINARY).parent
    target = ["cmake", "--build", str(build), "--target", "time_transforms"]
    subprocess.run(target, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    height, width, _ = pixels.shape
    command = [str(word) for word in (build / "time_transforms", width, height, repeats)]
    output = subprocess.check_output(command, input=pixels.tobytes())
    slowest: dict[str, tuple[float, int]] = {}
    for row in map(json.loads, output.splitlines()):
        name = row["transform"]
        slowest[name] = max(slowest.get(name, (0, 0)), (row["seconds"], row["severity"]))
    return slowest


def each_transform(bench: Bench) -> None:
    """One core, 640x427, beside the NumPy definitions that the tests check the pixels against."""
    pixels = photograph(WIDTH, HEIGHT, bench.seed)
    for name, (seconds, severity) in slowest_severities(pixels, 9).items():
        start = time.process_time()
        corrupt(name, pixels, severity, np.random.default_rng(bench.seed))
        ratio = (time.process_time() - start) / seconds
        limit = 5 if name == "fog" else 50
        bench.figure(f"{name}-{severity}", seconds * 1e3, f"ms, {ratio:.0f}x NumPy", most=limit)


def awkward_sizes(bench: Bench) -> None:
    """The cost of a pixel must not grow with the image, nor with its longer side."""
    for width, height in ((4000, 3000), (16384, 32), (32, 16384)):
        slowest = slowest_severities(photograph(width, height, bench.seed), 1)
        for name in ("fog", max(slowest, key=slowest.__getitem__)):
            cost = slowest[name][0] * 1e3 * WIDTH * HEIGHT / (width * height)
            bench.figure(f"{name} at {width}x{height}", cost, "ms for each 640x427", most=50)


def time_calls(bench: Bench, count: int, encoding: str) -> None:
    folder = bench.scratch / f"{encoding}-{count}"
    folder.mkdir()
    Image.fromarray(photograph(WIDTH, HEIGHT, bench.seed)).save(folder / "0.jpg", quality=90)
    for number in range(1, count):
        (folder / f"{number}.jpg").hardlink_to(folder / "0.jpg")
    label = [{"class": "thing", "bbox": [0, 0, 50, 50]}]
    truth = {"rows": [{"image_id": str(number), "label": label} for number in range(count)]}
    box = {"xmin": 0, "ymin": 0, "xmax": 50, "ymax": 50}
    with ModelServer() as model, Service(bench.scratch, ["--allow-url", model.url]) as service:

        def answer(_: object) -> list[dict[str, object]]:
            model.requests.clear()
            return [{"label": "thing", "score": 0.05, "box": box}]

        model.behaviour = answer
        job = {
            "dataset": {"truth": truth, "images": f"file:{folder.name}"},
            "inference": {"url": model.url, "encoding": encoding},
            "variants": {"fog-3": {"transform": "fog", "severity": 3}},
            "metrics": ["object_detection.map"],
        }
        start = time.perf_counter()
        run = service.evaluate(job)
        rate = 2 * count / (time.perf_counter() - start)
        name = f"{count:,} images, clean and fog, as {encoding}"
        bench.check(name, {"map": run["results"]["map"]["value"]}, {"map": 1})
        bench.figure(name, rate, "calls a second")
        bench.figure(name, peak_mib(service.process.pid), "MiB", most=64)


def whole_jobs(bench: Bench) -> None:
    """A model that answers at once, so the time is Assay's. Memory must not follow the count."""
    for count, encoding in ((200, "png"), (200, "jpeg"), (2000, "jpeg")):
        time_calls(bench, count, encoding)


CASES = [each_transform, awkward_sizes, whole_jobs]
