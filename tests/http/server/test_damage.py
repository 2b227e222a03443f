"""Lost or damaged files and a wrong clock are noticed, and never pass in silence."""

import contextlib
import hashlib
import shutil
import signal
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from cluster import webhook_flags
from remote import TABLE
from service import BINARY, Service, eventually
from small_jobs import accuracy_job, assert_problem

DIGEST = hashlib.sha256(TABLE).hexdigest()


@pytest.fixture
def used():
    """A server on SQLite that has an upload and a run."""
    with Service(on_postgres=False) as service:
        service.call("POST", "/v1/datasets?name=val", TABLE)
        service.evaluate(accuracy_job(dataset={"table": "dataset:val"}))
        yield service


def back_up(service, destination):
    command = [BINARY, "backup", "--state", service.state, destination]
    return subprocess.run(command, capture_output=True, text=True)


def damage_upload(service):
    (service.state / "datasets" / DIGEST).write_bytes(TABLE.replace(b"1,0", b"1,1"))


@pytest.mark.parametrize(
    "harm, words",
    [(damage_upload, "damaged"), (lambda each: shutil.rmtree(each.state / "datasets"), "missing")],
)
def test_a_backup_fails_rather_than_lack_an_upload(used, tmp_path, harm, words):
    harm(used)
    result = back_up(used, tmp_path / "copy")
    assert result.returncode != 0
    assert f"{DIGEST} is {words}" in result.stderr
    assert not (tmp_path / "copy" / "assay.db").exists()


def test_a_backup_during_deletions_has_every_upload_that_it_lists(used, tmp_path):
    tables = [TABLE + b"1,1\n" * rows for rows in range(1, 40)]
    refs = [used.call("POST", "/v1/datasets", table).json()["ref"] for table in tables]
    with ThreadPoolExecutor(1) as thread:
        backup = thread.submit(back_up, used, tmp_path / "copy")
        eventually(lambda: backup.done() or list(tmp_path.glob("copy/datasets/*")))
        for ref in sorted(refs)[-3:]:
            used.call("DELETE", f"/v1/datasets/{ref}")
    assert backup.result().returncode == 0
    with Service(flags=["--state", tmp_path / "copy"], on_postgres=False) as restored:
        for upload in restored.get("/v1/datasets")["items"]:
            assert restored.call("GET", upload["links"]["content"]).status == 200


def test_a_damaged_upload_is_neither_served_nor_scored(used):
    job = accuracy_job(dataset={"table": "dataset:val"})
    damage_upload(used)
    assert "damaged" in used.evaluate(job)["error"]["detail"]
    assert_problem(used.call("GET", "/v1/datasets/val/content"), 503, "upload it again")
    used.call("POST", "/v1/datasets?name=val", TABLE)
    assert used.evaluate(job)["results"]["accuracy"]["value"] == 0.75


@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_bytes(b"")])
def test_a_server_does_not_start_empty_in_a_used_folder(used, harm):
    used.stop()
    harm(used.state / "assay.db")
    for _ in range(2):
        with pytest.raises(RuntimeError, match="missing or empty"):
            used.start()


def test_a_deleted_log_stops_writes_and_loses_no_job(used):
    before = used.get("/v1/runs")
    (used.state / "assay.db-wal").unlink()
    assert_problem(used.call("POST", "/v1/jobs", accuracy_job()), 503)
    assert_problem(used.call("GET", "/readyz"), 503)
    used.stop(signal.SIGKILL)
    used.start()
    assert used.get("/v1/runs") == before


def overwrite_pages(service):
    with (service.state / "assay.db").open("r+b") as file:
        size = file.seek(0, 2)
        file.seek(4096)
        file.write(b"\xff" * (size - 4096))


def test_a_corrupt_database_is_not_ready_and_does_not_start(used):
    used.stop()
    used.start()
    overwrite_pages(used)
    assert_problem(used.call("GET", "/v1/runs"), 503)
    assert_problem(used.call("GET", "/readyz"), 503)
    used.stop()
    with pytest.raises(RuntimeError, match="malformed|damaged"):
        used.start()


def test_a_clock_that_was_once_ahead_does_no_lasting_harm(used, remote, tmp_path):
    used.flags += webhook_flags(remote, tmp_path)
    used.stop()
    used.start()
    remote.status = 500
    early = used.evaluate(accuracy_job())["id"]
    eventually(lambda: remote.calls)
    used.stop()
    with contextlib.closing(sqlite3.connect(used.state / "assay.db")) as database, database:
        year = 365 * 86400 * 10**6
        database.execute("UPDATE jobs SET change = change + ?", (year,))
        database.execute("UPDATE outbox SET due_at = due_at + ?", (year,))
    remote.status = 200
    remote.calls.clear()
    used.start()

    mark = used.get("/v1/jobs")["last_change"]
    late = used.evaluate(accuracy_job())
    assert late["duration_seconds"] > 1e-5
    assert [job["id"] for job in used.get(f"/v1/jobs?changed_after={mark}")["items"]] == [
        late["id"]
    ]
    eventually(lambda: {call.headers["webhook-id"] for call in remote.calls} == {early, late["id"]})
    assert used.get("/v1/runs?until=" + late["finished_at"])["items"][0]["id"] == late["id"]
    assert len(used.get("/v1/runs?since=" + late["created_at"])["items"]) == 1
    used.stop()
    used.flags += ["--retention", "0.1s"]
    used.start()
    eventually(lambda: not used.get("/v1/runs")["items"])


def test_the_run_of_an_alias_keeps_its_uploads(fresh):
    fresh.call("POST", "/v1/datasets?name=val", TABLE)
    run = fresh.evaluate(accuracy_job(model="m", dataset={"table": "dataset:val"}))["id"]
    fresh.call("PUT", "/v1/models/m/aliases/champion", {"run": run})
    for key in ("val", f"sha256:{DIGEST}"):
        assert_problem(fresh.call("DELETE", f"/v1/datasets/{key}"), 409, "alias")
    fresh.call("DELETE", "/v1/models/m/aliases/champion")
    assert fresh.call("DELETE", "/v1/datasets/val").status == 204
