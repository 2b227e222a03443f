"""A state folder of the first release opens whole, and `assay import` moves it to PostgreSQL."""

import contextlib
import hashlib
import json
import sqlite3
import subprocess
import tarfile
import time
from pathlib import Path

import pytest
from cluster import server_on, webhook_flags
from postgres import shared_postgres
from remote import TABLE
from service import BINARY, Service, eventually
from small_jobs import accuracy_job, gauge

FIXTURE = Path(__file__).with_name("released_state")
RELEASED = json.loads((FIXTURE / "replies.json").read_text())
KEY = "caf\xe9-17"


@pytest.fixture
def state(remote, tmp_path):
    """Its pending deliveries are addressed to this test's receiver, and have not expired."""
    with tarfile.open(FIXTURE / "state.tar.gz") as archive:
        archive.extractall(tmp_path / "state")
    destination = hashlib.sha256(f"{remote.url}/hook".encode()).hexdigest()
    with contextlib.closing(sqlite3.connect(tmp_path / "state" / "assay.db")) as database, database:
        change = "UPDATE outbox SET destination = ?, finished_at = ?, due_at = 0"
        database.execute(change, (destination, int(time.time() * 1e6)))
        # The release stored a key's bytes as they came, and many clients send Latin-1.
        change = "UPDATE jobs SET idempotency_key = CAST(? AS TEXT) WHERE idempotency_key = ?"
        assert database.execute(change, (KEY.encode("latin-1"), "build-17")).rowcount == 1
    return tmp_path / "state"


def run_import(state, database, uploads):
    command = [BINARY, "import", "--state", state, "--database", database, "--uploads", uploads]
    return subprocess.run(command, capture_output=True, text=True)


def pruned(new, old):
    """The new reply without the members that the old one lacks."""
    if isinstance(old, dict):
        return {key: pruned(new[key], value) for key, value in old.items()}
    if isinstance(old, list):
        return [pruned(*pair) for pair in zip(new, old, strict=True)]
    return new


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_a_released_state_opens_whole(store, state, remote, tmp_path):
    flags = ["--workers", 0, "--drain-time", 0, *webhook_flags(remote, tmp_path)]
    if store == "postgres":
        database = shared_postgres().create_database()
        assert run_import(state, database, tmp_path / "uploads").returncode == 0
        service = server_on(database, tmp_path / "uploads", *flags)
    else:
        service = Service(flags=["--state", state, *flags], on_postgres=False)
    with service:
        for path, reply in RELEASED["replies"].items():
            assert pruned(service.get(path), reply) == reply, path
        counts = {**RELEASED["jobs"]["counts"], "queued": 3, "running": 0}
        eventually(lambda: service.get("/v1/jobs")["counts"] == counts)
        feed = service.get(f"/v1/jobs?changed_after={RELEASED['jobs']['last_change']}")
        assert [job["model"] for job in feed["items"]] == ["endless"] * 2
        assert service.call("GET", "/v1/datasets/val/content").body == TABLE
        eventually(lambda: gauge(service, "assay_outbox_pending") == 0)
        assert len(remote.calls) == 6

        for job in feed["items"]:
            service.call("POST", f"/v1/jobs/{job['id']}/cancel")
        service.stop()
        service.flags[service.flags.index("--workers") + 1] = 1
        service.start()
        key = {"Idempotency-Key": KEY}
        ended = service.call("POST", "/v1/jobs?wait=60", RELEASED["queued_job"], key).json()
        assert (ended["id"], ended["verdict"]) == (RELEASED["jobs"]["items"][0]["id"], "pass")


def test_an_import_gives_the_same_replies_and_can_be_repeated(state, tmp_path):
    paths = [*RELEASED["replies"], "/v1/jobs", "/v1/jobs?order=queue", "/v1/jobs?changed_after=0"]
    paths += ["/v1/events", "/v1/models/fraud/history?metric=accuracy"]
    database, uploads = shared_postgres().create_database(), tmp_path / "uploads"
    with Service(flags=["--state", state, "--workers", 0], on_postgres=False) as before:
        before.call("DELETE", "/v1/models/fraud/aliases/champion")
        expected = [before.call("GET", path).body for path in paths]
        assert "in use by another server" in run_import(state, database, uploads).stderr

    file = state / "datasets" / hashlib.sha256(TABLE).hexdigest()
    file.write_bytes(b"damaged")
    assert "damaged" in run_import(state, database, uploads).stderr
    file.write_bytes(TABLE)
    assert run_import(state, database, uploads).stdout == "Imported 8 jobs and 3 uploads.\n"
    assert "already copied" in run_import(state, database, uploads).stdout
    with server_on(database, uploads, "--workers", 0) as after:
        assert [after.call("GET", path).body for path in paths] == expected


def test_an_import_needs_an_empty_database(state, tmp_path):
    database = shared_postgres().create_database()
    with server_on(database, tmp_path / "uploads") as server:
        server.evaluate(accuracy_job())
    assert "already holds jobs" in run_import(state, database, tmp_path / "uploads").stderr


def test_a_folder_that_moved_to_postgres_is_not_backed_up_stale(state, tmp_path):
    flags = ["--database", shared_postgres().create_database(), "--uploads", tmp_path / "uploads"]
    with Service(flags=[*flags, "--state", state]):
        command = [BINARY, "backup", "--state", state, tmp_path / "copy"]
        backup = subprocess.run(command, capture_output=True, text=True)
    assert (backup.returncode != 0, "pg_dump" in backup.stderr) == (True, True)
