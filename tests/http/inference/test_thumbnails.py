"""Pictures of a run's worst samples."""

import base64
import io

import numpy as np
from bricks import FOG, coco_truth, detect, scene
from PIL import Image

FAILS = [{"metric": "map", "max_degradation_percent": 10}]


def samples_of(bench, run, query=""):
    return bench.service.get(f"/v1/runs/{run['id']}/samples{query}")["items"]


def pixels_of(url):
    file = base64.b64decode(url.removeprefix("data:image/jpeg;base64,"))
    return np.asarray(Image.open(io.BytesIO(file)), int)


def offline(bench, variants, count):
    """Clean predictions that miss the first image, and variants that miss all the others too."""
    truth = coco_truth(count)
    found = [box | {"score": 0.9 - i / 1000} for i, box in enumerate(truth["annotations"])]
    moved = [box | {"bbox": [50, 40, 5, 5], "score": box["score"] / 2} for box in found]
    job = bench.job(
        dataset={"predictions": {"json": moved[:1] + found[1:]}},
        variants={name: {"predictions": {"json": moved}, **it} for name, it in variants.items()},
        thresholds=FAILS,
    )
    del job["inference"]
    run = bench.service.evaluate(job)
    assert run["verdict"] == "fail", run["error"] or run["checks"][0]["reason"]
    return run


def test_a_broken_sample_shows_what_the_model_was_sent(bench):
    bench.draw(1)
    bench.model.behaviour = lambda request: [box | {"score": 0.9} for box in detect(request)]
    run = bench.run(variants=FOG, thresholds=FAILS, inference={"concurrency": 1})
    [sample] = samples_of(bench, run, "?check=0")
    clean, foggy = (request.pixels() for request in bench.model.requests)
    assert np.abs(pixels_of(sample["clean_thumbnail"]) - clean).mean() < 5
    assert np.abs(pixels_of(sample["thumbnail"]) - foggy).mean() < 5
    assert run["inputs"]["dataset.images"]["files"] == 1
    report = bench.service.call("GET", f"/v1/runs/{run['id']}/report.html").body.decode()
    assert sample["thumbnail"][-60:] in report.replace("\\/", "/")


def test_without_inference_a_foreign_transform_has_only_the_clean_picture(bench):
    scene(0).resize((1024, 768)).save(bench.folder / "0.png")
    (bench.folder / "2.png").write_bytes(b"damaged")
    (bench.folder / "3.png").unlink()
    run = offline(bench, {"night": {"transform": "night"}, **FOG}, 4)
    samples = {(s["variant"], s["id"]): s for s in samples_of(bench, run)}
    shown = {key: [name for name in s if "thumb" in name] for key, s in samples.items()}
    assert {key: names for key, names in shown.items() if names} == {
        (None, "100"): ["thumbnail"],
        ("night", "101"): ["clean_thumbnail"],
        ("fog-3", "101"): ["clean_thumbnail", "thumbnail"],
    }
    assert pixels_of(samples[None, "100"]["thumbnail"]).shape == (192, 256, 3)


def test_storage_is_bounded_and_every_list_gets_its_worst(bench):
    bench.count = 40
    random = np.random.default_rng(0)
    for number in range(bench.count):
        noise = random.integers(0, 256, (256, 256, 3), np.uint8)
        Image.fromarray(noise).save(bench.folder / f"{number}.png", compress_level=0)
    variants = {f"v{n}": {"transform": "gaussian_noise", "severity": n} for n in range(1, 6)}
    run = offline(bench, variants, bench.count)
    behind = samples_of(bench, run, "?check=0&limit=1000")
    samples = behind + samples_of(bench, run, "?limit=1000")
    size = sum(len(s.get("thumbnail", "")) + len(s.get("clean_thumbnail", "")) for s in samples)
    assert 1 << 20 < size <= 2 << 20
    assert {s["variant"] for s in behind if "thumbnail" in s} == set(variants)
