"""Many clients at once, and many jobs in a row.

The race is meant for a build with -DASSAY_SANITIZE=thread, whose report makes the server's exit
unclean; ASSAY_TEST_RACE_ROUNDS sets its length. ASSAY_TEST_JOBS sets the number of jobs in a row.
"""

import http.client
import json
import os
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from remote import TABLE
from service import BINARY, ENDED
from small_jobs import accuracy_job, every_item, gauge

RACE_ROUNDS = int(os.environ.get("ASSAY_TEST_RACE_ROUNDS", 60))
JOBS = int(os.environ.get("ASSAY_TEST_JOBS", 3000))
CLIENTS = 8


def race(service, ids, seed):
    draw = random.Random(seed)
    for _ in range(RACE_ROUNDS):
        table = draw.choice(["dataset:val", accuracy_job(300, 400)["dataset"]["table"]])
        job = accuracy_job(model="m", dataset={"table": table}, compare_to="alias:champion")
        reply = service.call("POST", "/v1/jobs", job)
        assert reply.status in (202, 422), reply.body
        ids += [reply.json()["id"]] if reply.status == 202 else []
        recent = draw.choice(ids[-CLIENTS:])
        for request in draw.sample(
            [
                ("GET", f"/v1/jobs/{recent}?wait=30"),
                ("POST", f"/v1/jobs/{recent}/cancel"),
                ("DELETE", f"/v1/runs/{recent}"),
                ("GET", f"/v1/runs/{recent}"),
                ("PUT", "/v1/models/m/aliases/champion", {"run": recent}),
                ("POST", "/v1/datasets?name=val", TABLE),
                ("DELETE", "/v1/datasets/val"),
                ("GET", "/v1/jobs?changed_after=0&limit=20"),
                ("GET", "/metrics"),
            ],
            3,
        ):
            reply = service.call(*request)
            assert reply.status in (200, 201, 204, 404, 409, 422), (request, reply.body)
            if "wait" in request[1] and reply.status == 200:
                assert reply.json()["status"] in ENDED


def test_submits_cancels_waits_and_deletes_race(fresh):
    ids = [fresh.submit(accuracy_job(model="m"))]
    with ThreadPoolExecutor(CLIENTS) as threads:
        list(threads.map(lambda seed: race(fresh, ids, seed), range(CLIENTS)))
    left = every_item(fresh, "/v1/jobs?limit=2000")
    for job in left:
        run = fresh.run(job["id"])
        assert run["status"] == "cancelled" or run["results"]["accuracy"]["value"] == 0.75, run
    assert sum(fresh.get("/v1/jobs")["counts"].values()) == len(left)
    assert fresh.get("/v1/models/m")["runs"] == len(left)


def run_jobs(service, count):
    def client(_):
        connection = http.client.HTTPConnection("127.0.0.1", service.port)
        for index in range(count // CLIENTS):
            job = accuracy_job(model=f"m{index % 10}", tags={"index": index})
            connection.request("POST", "/v1/jobs?wait=60", json.dumps(job))
            assert json.load(connection.getresponse())["verdict"] == "pass"
        connection.close()

    with ThreadPoolExecutor(CLIENTS) as threads:
        list(threads.map(client, range(CLIENTS)))
    return gauge(service, "process_resident_memory_bytes") / 2**20


@pytest.mark.skipif(b"san_init" in Path(BINARY).read_bytes(), reason="sanitizers keep freed memory")
def test_memory_is_flat(fresh):
    warm = run_jobs(fresh, JOBS // 3)
    after = run_jobs(fresh, JOBS - JOBS // 3)
    print(f"{warm:.1f} MiB after {JOBS // 3} jobs, {after:.1f} MiB after {JOBS}")
    assert after - warm < 6
