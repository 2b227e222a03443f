"""Label maps: scenes like Pascal VOC's, against the usual Pillow and numpy.bincount script."""

from pathlib import Path

import numpy as np
from harness import Bench, Job, Peer, Values, time_peer
from PIL import Image, ImageDraw

NAMES = ("mean_iou", "dice", "pixel_accuracy", "mean_accuracy")
JOB: Job = {
    "dataset": {"truth": "file:truth", "predictions": "file:predictions"},
    "metrics": [f"semantic_segmentation.{name}" for name in NAMES],
}


def write_scenes(bench: Bench, count: int, size: tuple[int, int]) -> None:
    """Palette truth with ignored edges, and grey predictions."""
    random = np.random.default_rng(bench.seed)
    for side in ("truth", "predictions"):
        (bench.scratch / side).mkdir()
    for number in range(count):
        truth, predicted = Image.new("P", size), Image.new("L", size)
        truth.putpalette(list(range(256)) * 3)
        for _ in range(random.integers(2, 16)):
            angles = np.sort(random.uniform(0, 2 * np.pi, 24))
            radii = random.uniform(0.02, 0.25) * random.uniform(0.7, 1, (24, 1))
            outline = (random.random(2) + radii * np.c_[np.cos(angles), np.sin(angles)]) * size
            label = int(random.integers(1, 21))
            guess = label if random.random() < 0.85 else int(random.integers(21))
            ImageDraw.Draw(truth).polygon(outline.ravel().tolist(), fill=label, outline=255)
            moved = outline + random.normal(0, 3, outline.shape)
            ImageDraw.Draw(predicted).polygon(moved.ravel().tolist(), fill=guess)
        truth.save(bench.scratch / "truth" / f"{number}.png")
        predicted.save(bench.scratch / "predictions" / f"{number}.png")


def bincount_peer(folder: Path) -> Peer:
    def compute() -> Values:
        counts = np.zeros(256 * 256, np.int64)
        for path in (folder / "truth").iterdir():
            truth = np.asarray(Image.open(path)).astype(np.uint16)
            predicted = np.asarray(Image.open(folder / "predictions" / path.name))
            counts += np.bincount((truth << 8 | predicted).ravel(), minlength=counts.size)
        matrix = counts.reshape(256, 256)[:255]
        hits, true, guessed = matrix.diagonal(), matrix.sum(1), matrix.sum(0)[:255]
        with np.errstate(invalid="ignore"):
            values = (
                np.nanmean(hits / (true + guessed - hits)),
                np.nanmean(2 * hits / (true + guessed)),
                hits.sum() / true.sum(),
                np.nanmean(hits / true),
            )
        return dict(zip(NAMES, map(float, values), strict=True))

    return time_peer("Pillow and NumPy", compute, repeats=2)


def standard(bench: Bench) -> None:
    write_scenes(bench, 2000, (640, 480))
    peer = bincount_peer(bench.scratch)
    bench.report("2,000 maps of 640x480", bench.time_job(JOB), peer, least_ratio=4, most_mib=64)
    bench.report("the same on one core", bench.time_job(JOB, cores=1), peer)


def large_maps(bench: Bench) -> None:
    write_scenes(bench, 500, (2048, 1024))
    peer = bincount_peer(bench.scratch)
    bench.report("500 maps of 2048x1024", bench.time_job(JOB), peer, least_ratio=4, most_mib=64)


def many_small_maps(bench: Bench) -> None:
    write_scenes(bench, 20000, (128, 128))
    peer = bincount_peer(bench.scratch)
    bench.report("20,000 maps of 128x128", bench.time_job(JOB), peer, least_ratio=2, most_mib=64)


CASES = [standard, large_maps, many_small_maps]
