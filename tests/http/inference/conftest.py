"""The real server, and a model whose behaviour each test chooses."""

import json
import socket

import pytest
from bricks import (
    COUNT,
    SECRET,
    coco_truth,
    detect,
    scene,
)
from model_server import ModelServer
from service import Service


@pytest.fixture(scope="session")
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
