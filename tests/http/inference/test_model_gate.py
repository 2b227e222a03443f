"""Whole jobs that corrupt images, call a model and judge it."""

import collections
import json
import os
import subprocess

import pytest
from bricks import (
    COUNT,
    FOG,
    LATENCY,
    coco_truth,
)
from cluster import server_on
from postgres import query, shared_postgres
from service import BINARY, ROOT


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


def test_predictions_are_kept_though_the_database_fails_after_their_file_has_moved(bench, tmp_path):
    database = shared_postgres().create_database()
    flags = ["--allow-url", bench.model.url]
    with server_on(database, tmp_path, *flags, data_root=bench.root) as server:
        query(
            database,
            """CREATE SEQUENCE tries;
            CREATE FUNCTION fail_twice() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                IF nextval('tries') <= 2 THEN RAISE 'away'; END IF;
                RETURN NEW;
            END $$;
            CREATE TRIGGER fails BEFORE INSERT ON datasets
                FOR EACH ROW EXECUTE FUNCTION fail_twice()""",
        )
        run = server.evaluate(bench.job())
        assert run["status"] == "completed", run["error"]
        content = server.call("GET", f"/v1/datasets/{run['predictions']['clean']}/content")
        assert len(content.body.splitlines()) == COUNT
