"""Crashes, restarts, shutdown, backup and retention.

ASSAY_TEST_KILLS sets how often the server is killed under load.
"""

import contextlib
import hashlib
import http.client
import os
import random
import signal
import sqlite3
import subprocess
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from remote import TABLE
from service import BINARY, ON_POSTGRES, ROOT, Service, eventually
from small_jobs import (
    accuracy_job,
    every_item,
    gauge,
    status_of,
    submit_and_start,
)

KILLS = int(os.environ.get("ASSAY_TEST_KILLS", 5))
CONNECTION_LOST = (OSError, http.client.HTTPException)
sqlite_only = pytest.mark.skipif(ON_POSTGRES, reason="it concerns the SQLite file")


def query(service, sql):
    with contextlib.closing(sqlite3.connect(service.state / "assay.db")) as database:
        return database.execute(sql).fetchall()


def submit_until(service, stopped, seed):
    """Submits as a careful client does, with the same key until it is answered.

    Returns each acknowledged job's accuracy, and the replies that showed a job as ended.
    """
    draw, accuracies, ended = random.Random(seed), {}, []
    while not stopped.is_set():
        right, headers, reply = draw.randrange(9), {"Idempotency-Key": str(uuid.uuid4())}, None
        path = "/v1/jobs?wait=1" if draw.random() < 0.3 else "/v1/jobs"
        while reply is None:
            try:
                reply = service.call("POST", path, accuracy_job(right, of=8), headers)
            except CONNECTION_LOST:
                time.sleep(0.005)
        assert reply.status in (200, 202), reply.body
        accuracies[reply.json()["id"]] = right / 8
        ended += [reply.json()] if reply.status == 200 else []
    return accuracies, ended


def test_random_kills_lose_no_job_and_finish_none_twice(fresh):
    draw, stopped = random.Random(1), threading.Event()
    with ThreadPoolExecutor(4) as threads:
        clients = [threads.submit(submit_until, fresh, stopped, seed) for seed in range(4)]
        try:
            for _ in range(KILLS):
                fresh.evaluate(accuracy_job(model="between kills"))
                time.sleep(draw.uniform(0, 0.05))
                fresh.stop(signal.SIGKILL)
                fresh.start()
        finally:
            stopped.set()
    eventually(lambda: not fresh.get("/v1/jobs?status=queued,running&limit=1")["items"])

    stored = {job["id"]: job for job in every_item(fresh, "/v1/jobs?limit=2000")}
    acknowledged = 0
    for accuracies, ended in (client.result() for client in clients):
        acknowledged += len(accuracies)
        for job_id, accuracy in accuracies.items():
            assert stored[job_id]["values"] == {"accuracy": accuracy}, stored[job_id]
        assert [stored[job["id"]] for job in ended] == ended
    assert len(stored) == acknowledged + KILLS
    fresh.stop()
    if ON_POSTGRES:
        return
    assert query(fresh, "PRAGMA integrity_check") == [("ok",)]
    assert query(fresh, "PRAGMA foreign_key_check") == []
    assert query(fresh, "SELECT count(*) FROM runs") == [(len(stored),)]


def test_a_job_that_keeps_killing_the_server_fails_and_its_neighbours_do_not(remote):
    """The server is killed whenever the killer's call is under way. The neighbour runs beside it
    for as long as it is allowed to."""
    is_over = threading.Event()
    remote.on_call = lambda call: call.path == "/killer" and is_over.wait(120)

    def crash_during(*paths):
        eventually(lambda: {call.path for call in remote.calls}.issuperset(paths))
        service.stop(signal.SIGKILL)
        remote.calls.clear()
        service.start()

    with Service(flags=["--workers", 2, "--allow-url", remote.url]) as service:
        neighbour = submit_and_start(service, remote.job("/held"))
        killer = submit_and_start(service, remote.job("/killer"))
        crash_during("/held", "/killer")
        crash_during("/held", "/killer")
        eventually(lambda: remote.calls)
        assert (status_of(service, neighbour), status_of(service, killer)) == ("running", "queued")
        remote.release()
        crash_during("/killer")
        crash_during("/killer")
        run = service.run(killer)
        is_over.set()
        assert (run["status"], run["verdict"], run["error"]["code"]) == ("failed", "na", "crashed")
        assert service.run(neighbour)["status"] == "completed"


def test_sigterm_lets_a_running_job_finish(remote):
    with Service(flags=["--workers", 1, "--allow-url", remote.url]) as service:
        running = submit_and_start(service, remote.job())
        queued = service.submit(remote.job())
        with ThreadPoolExecutor(2) as threads:
            waits = [
                threads.submit(service.get, f"/v1/jobs/{each}?wait=99")
                for each in (running, queued)
            ]
            eventually(lambda: gauge(service, "assay_http_waiters") == 2)
            service.process.terminate()
            eventually(lambda: service.call("GET", "/readyz").status == 503)
            assert service.call("GET", "/healthz").status == 200
            late = service.call("POST", "/v1/jobs", accuracy_job())
            assert late.status == (202 if ON_POSTGRES else 503)
            remote.release()
            assert [wait.result()["status"] for wait in waits] == ["completed", "queued"]
        assert service.process.wait(60) == 0
        service.start()
        assert service.run(queued)["status"] == "completed"


def test_a_job_that_outlasts_the_drain_is_not_blamed(one_worker, remote):
    job_id = one_worker.submit(remote.job())
    for _ in range(5):
        eventually(lambda: status_of(one_worker, job_id) == "running")
        assert one_worker.stop() == 0
        one_worker.start()
    remote.release()
    assert one_worker.run(job_id)["status"] == "completed"


def test_a_state_folder_has_one_server(fresh):
    with pytest.raises(RuntimeError, match="in use by another server"):
        Service(flags=["--state", fresh.state]).start()
    assert fresh.evaluate(accuracy_job())["verdict"] == "pass"


@pytest.mark.parametrize(
    "change, words",
    [("PRAGMA user_version = 999", "newer version"), ("PRAGMA application_id = 1", "not Assay's")],
)
@sqlite_only
def test_a_newer_or_foreign_database_is_refused(fresh, change, words):
    fresh.stop()
    query(fresh, change)
    with pytest.raises(RuntimeError, match=words):
        fresh.start()


def test_a_released_migration_never_changes():
    released = {"001_initial.sql": "ffe55d46eab82acc"}
    for name, digest in released.items():
        text = (ROOT / "migrations" / name).read_bytes()
        assert hashlib.sha256(text).hexdigest().startswith(digest), "add a migration instead"


@sqlite_only
def test_a_backup_made_while_serving_can_be_served(one_worker, remote, tmp_path):
    def back_up():
        command = [BINARY, "backup", "--state", one_worker.state, tmp_path / "copy"]
        return subprocess.run(command, capture_output=True, text=True)

    one_worker.call("POST", "/v1/datasets?name=val", TABLE)
    run = one_worker.evaluate(accuracy_job(dataset={"table": "dataset:val"}))
    unfinished = submit_and_start(one_worker, remote.job())
    assert back_up().returncode == 0
    assert "already holds a database" in back_up().stderr
    remote.release()
    with Service(flags=["--state", tmp_path / "copy", "--allow-url", remote.url]) as restored:
        assert restored.run(run["id"]) == run
        assert restored.call("GET", "/v1/datasets/val/content").body == TABLE
        assert restored.run(unfinished)["status"] == "completed"


def test_retention_spares_what_an_alias_or_a_name_points_to(fresh):
    def upload(rows, name=""):
        return fresh.call("POST", f"/v1/datasets{name}", TABLE + b"1,1\n" * rows).json()["ref"]

    champions, olds = upload(1), upload(2)
    upload(3, "?name=val")
    newest = upload(4, "?name=val")
    champion = fresh.evaluate(accuracy_job(model="m", dataset={"table": champions}))["id"]
    fresh.evaluate(accuracy_job(model="m", dataset={"table": olds}))
    fresh.call("PUT", "/v1/models/m/aliases/champion", {"run": champion})
    fresh.stop()
    fresh.flags += ["--retention", "0.2s"]
    fresh.start()

    eventually(lambda: len(list((fresh.state / "datasets").iterdir())) == 2)
    assert [job["id"] for job in fresh.get("/v1/runs")["items"]] == [champion]
    assert [each["ref"] for each in fresh.get("/v1/datasets")["items"]] == [newest, champions]
