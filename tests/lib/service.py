"""Starts the real `assay serve` on a free loopback port and talks to it."""

import http.client
import json
import os
import re
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

from postgres import shared_postgres

ROOT = Path(__file__).resolve().parents[2]
BINARY = str(Path(os.environ.get("ASSAY_BINARY", ROOT / "build" / "assay")).resolve())
ENDED = ("completed", "failed", "cancelled")
PATIENCE_SECONDS = 120
ON_POSTGRES = os.environ.get("ASSAY_TEST_STORE") == "postgres"


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body, parse_constant=_refuse_constant)


def _refuse_constant(word: str) -> None:
    raise ValueError(f"the reply holds {word}, which is not JSON")


def eventually(condition):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError("the condition never held")
        time.sleep(0.005)
    return value


class Service:
    """A server with a state folder of its own. It keeps its port and state across restarts.

    `headers` go with every call, for a token. Leaving the context checks that the server exits
    cleanly, which is how a sanitizer's report fails a test.

    With ASSAY_TEST_STORE=postgres it gets a database of its own, unless `on_postgres` is False.
    """

    def __init__(self, data_root=None, flags=(), env=None, on_postgres=ON_POSTGRES):
        self._scratch = tempfile.TemporaryDirectory(prefix="assay-test-")
        self.state = Path(self._scratch.name, "state")
        self.log = Path(self._scratch.name, "log")
        self.flags = [*(("--data-root", data_root) if data_root else ()), *flags]
        self.env = dict(env or {})
        self.database = shared_postgres().create_database() if on_postgres else None
        if self.database:
            store = {"ASSAY_DATABASE": self.database, "ASSAY_UPLOADS": self.state / "datasets"}
            self.env = {**store, "ASSAY_LEASE": "3s", **self.env}
        self.headers = {}
        self.port = 0
        self.process = None

    def __enter__(self) -> "Service":
        self.start()
        return self

    def __exit__(self, failure, *_) -> None:
        with self._scratch:
            if self.process and self.stop() != 0 and failure is None:
                raise RuntimeError(f"the server did not exit cleanly:\n{self._log_tail()}")
        if self.database:
            shared_postgres().drop_database(self.database)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def start(self) -> None:
        # As variables, so that a test's own flags can override them.
        env = {"ASSAY_STATE": self.state, "ASSAY_LISTEN": f"127.0.0.1:{self.port}", **self.env}
        with self.log.open("ab") as log:
            offset = log.tell()
            self.process = subprocess.Popen(
                [BINARY, "serve", *map(str, self.flags)],
                stdout=log,
                stderr=log,
                env={**os.environ, **{name: str(value) for name, value in env.items()}},
            )
        self.port = eventually(lambda: self._announced_port(offset))

    def stop(self, how: int = signal.SIGTERM) -> int:
        """Returns the exit status."""
        process, self.process = self.process, None
        process.send_signal(how)
        try:
            return process.wait(PATIENCE_SECONDS)
        finally:
            process.kill()

    def call(self, method: str, path: str, body: Any = None, headers=None) -> Reply:
        """Sends bytes as they are and any other body as JSON."""
        headers = {**self.headers, **(headers or {})}
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
            headers.setdefault("Content-Type", "application/json")
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)
        try:
            connection.request(method, path, body, headers)
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read())
        finally:
            connection.close()

    def get(self, path: str) -> Any:
        """Returns the JSON of a reply that must be 200."""
        reply = self.call("GET", path)
        assert reply.status == 200, (path, reply.status, reply.body[:500])
        return reply.json()

    def submit(self, job: Any) -> str:
        """Returns the id of a job that must be accepted."""
        reply = self.call("POST", "/v1/jobs", job)
        assert reply.status == 202, (reply.status, reply.body[:500])
        return reply.json()["id"]

    def run(self, job_id: str) -> dict:
        """Waits for a job to end and returns its run."""
        eventually(lambda: self.get(f"/v1/jobs/{job_id}?wait=10")["status"] in ENDED)
        return self.get(f"/v1/runs/{job_id}")

    def evaluate(self, job: Any) -> dict:
        """Returns the job's run, or {"status": "refused", "error": problem} for a 400 or 422."""
        reply = self.call("POST", "/v1/jobs?wait=10", job)
        if reply.status in (400, 422):
            return {"status": "refused", "error": reply.json()}
        assert reply.status in (200, 202), (reply.status, reply.body[:500])
        return self.run(reply.json()["id"])

    def log_lines(self) -> list[dict]:
        """The log's complete lines so far."""
        return [json.loads(line) for line in self.log.read_bytes().split(b"\n")[:-1]]

    def _announced_port(self, offset: int) -> int | None:
        exited = self.process.poll() is not None
        with self.log.open("rb") as log:
            log.seek(offset)
            found = re.search(rb'"event":"listening","url":"[^"]*:(\d+)"', log.read())
        if not found and exited:
            self.process = None
            raise RuntimeError(f"the server did not start:\n{self._log_tail()}")
        return int(found[1]) if found else None

    def _log_tail(self) -> str:
        """The last events, and all that is not an event, such as a sanitizer's report."""
        lines = self.log.read_text(errors="replace").splitlines()
        return "\n".join([*lines[-10:], *(line for line in lines if not line.startswith("{"))])
