"""Several real servers on one private PostgreSQL, and a load that goes on during faults."""

import base64
import collections
import contextlib
import http.client
import json
import random
import signal
import socket
import socketserver
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

from postgres import Postgres, query
from remote import Remote
from seaweed import Seaweed, keys_for
from service import ENDED, Service, eventually
from small_jobs import accuracy_job, every_item, gauge

CONNECTION_LOST = (OSError, http.client.HTTPException)
LEASE_SECONDS = 2


def server_on(database, uploads, *flags, env=None, data_root=None):
    flags = ["--database", database, "--uploads", uploads, *flags]
    return Service(
        data_root, flags, {"ASSAY_LEASE": LEASE_SECONDS, **(env or {})}, on_postgres=False
    )


def webhook_flags(remote, folder):
    (folder / "secret").write_bytes(b"whsec_" + base64.b64encode(b"s" * 32))
    return ["--webhook-url", f"{remote.url}/hook", "--webhook-secret-file", folder / "secret"]


class Relay(socketserver.ThreadingTCPServer):
    """Passes connections on to a loopback port, and drops them while `is_away` is set."""

    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), None)
        self.port, self.is_away = port, False
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def finish_request(self, client, _):
        with socket.create_connection(("127.0.0.1", self.port)) as server:
            threading.Thread(target=self._copy, args=(server, client), daemon=True).start()
            self._copy(client, server)

    def _copy(self, source, destination):
        with contextlib.suppress(OSError):
            while (data := source.recv(1 << 16)) and not self.is_away:
                destination.sendall(data)
        with contextlib.suppress(OSError):
            destination.shutdown(socket.SHUT_RDWR)


class FaultyCluster:
    """Three servers with uploads in S3, clients that submit, and one that follows the feed."""

    def __init__(self, stack, folder, seed):
        self.draw = random.Random(seed)
        self.postgres = stack.enter_context(Postgres())
        self.database = self.postgres.create_database()
        self.remote = stack.enter_context(Remote())
        self.remote.on_call = lambda call: call.path == "/slow" and time.sleep(0.3)
        seaweed = stack.enter_context(Seaweed(folder))
        seaweed.put("assay", "made", b"")
        self.s3 = stack.enter_context(Relay(seaweed.ports["s3.port"]))
        env = keys_for(f"http://127.0.0.1:{self.s3.server_address[1]}")
        flags = ["--workers", 2, "--cache-size", 0, "--allow-url", self.remote.url]
        flags += ["--drain-time", 2, *webhook_flags(self.remote, folder)]
        self.servers = [
            stack.enter_context(server_on(self.database, "s3://assay/up", *flags, env=env))
            for _ in range(3)
        ]
        self.is_over = threading.Event()
        self.acknowledged = {}  # each job's accuracy
        self.followed = {}  # each job as the feed last gave it
        self.cursor = 0

    def kill(self, server):
        server.stop(signal.SIGKILL)
        server.start()

    def freeze(self, server):
        server.process.send_signal(signal.SIGSTOP)
        time.sleep(LEASE_SECONDS + 1.2)
        server.process.send_signal(signal.SIGCONT)

    def crash_postgres(self, _):
        self.postgres.crash()
        self.postgres.start()

    def cut_connections(self, _):
        cut = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
        query(self.database, f"{cut} WHERE application_name = 'assay'")

    def take_s3_away(self, _):
        self.s3.is_away = True
        time.sleep(0.5)
        self.s3.is_away = False

    def restart(self, server):
        """One step of a rolling restart. A submission that follows a ready answer is taken."""
        eventually(lambda: server.call("GET", "/readyz").status == 200)
        with ThreadPoolExecutor(1) as thread:
            stopped = thread.submit(server.stop)
            while server.call("GET", "/readyz").status == 200:
                self.acknowledged[server.submit(accuracy_job())] = 0.75
        assert stopped.result() == 0
        server.start()

    FAULTS = (kill, freeze, crash_postgres, cut_connections, take_s3_away, restart)

    def call_until_answered(self, draw, *request):
        def answer():
            with contextlib.suppress(*CONNECTION_LOST):
                reply = draw.choice(self.servers).call(*request)
                return reply.status != 503 and reply
            return None

        reply = eventually(answer)
        assert reply.status < 300, reply.body
        return reply.json()

    def submit_jobs(self, seed):
        draw = random.Random(seed)
        while not self.is_over.wait(0.03):
            right, kind = draw.randrange(9), draw.random()
            job = accuracy_job(right, of=8, model=f"m{right}")
            if kind < 0.1:
                job, right = self.remote.job("/slow"), 6
            elif kind < 0.2:
                table = b"label,prediction\n" + b"1,1\n" * right + b"1,0\n" * (8 - right)
                ref = self.call_until_answered(draw, "POST", "/v1/datasets", table)["ref"]
                job["dataset"] = {"table": ref}
            key = {"Idempotency-Key": str(uuid.uuid4())}
            job_id = self.call_until_answered(draw, "POST", "/v1/jobs", job, key)["id"]
            self.acknowledged[job_id] = right / 8

    def read_feed(self, draw):
        feed = self.call_until_answered(draw, "GET", f"/v1/jobs?changed_after={self.cursor}&wait=1")
        for job in feed["items"]:
            assert self.followed.get(job["id"], {}).get("status") not in ENDED, "it ended twice"
            self.followed[job["id"]] = job
        self.cursor = feed["last_change"]
        return feed["items"]

    def follow(self):
        draw = random.Random(0)
        while not self.is_over.is_set():
            self.read_feed(draw)

    def check(self):
        server = self.servers[0]
        for each in self.servers:
            eventually(lambda each=each: each.call("GET", "/readyz").status == 200)
        eventually(lambda: not server.get("/v1/jobs?status=queued,running&limit=1")["items"])
        eventually(lambda: gauge(server, "assay_outbox_pending") == 0)
        while self.read_feed(self.draw):
            pass
        stored = {job["id"]: job for job in every_item(server, "/v1/jobs?limit=2000")}
        assert stored.keys() == self.acknowledged.keys()
        for job_id, accuracy in self.acknowledged.items():
            assert stored[job_id]["values"] == {"accuracy": accuracy}, stored[job_id]
        assert self.followed == stored
        assert server.get("/v1/jobs")["counts"]["completed"] == len(stored)
        lines = (
            json.loads(line)
            for each in self.servers
            for line in each.log.read_bytes().splitlines()
            if line.count(b'{"time"') == 1 and line.endswith(b"}")  # a kill may cut a line
        )
        ends, sends = collections.Counter(), collections.Counter()
        for line in lines:
            ends[line.get("job")] += line["event"] == "job_ended"
        assert max(ends.values()) == 1
        sends.update(call.headers["webhook-id"] for call in self.remote.calls if call.body)
        assert sends.keys() == stored.keys()
        return {"jobs": len(stored), "repeated webhooks": sends.total() - len(sends)}


def survive_faults(folder, count, seed=1, seconds=float("inf")):
    """Brings about each kind of fault in turn, checks the promises, and returns what it counted."""
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(4) as threads:
        cluster = FaultyCluster(stack, folder, seed)
        clients = [threads.submit(cluster.submit_jobs, seed + each) for each in range(3)]
        clients.append(threads.submit(cluster.follow))
        faults, deadline = collections.Counter(), time.monotonic() + seconds
        try:
            while faults.total() < count and time.monotonic() < deadline:
                fault = cluster.FAULTS[faults.total() % len(cluster.FAULTS)]
                time.sleep(cluster.draw.uniform(0.05, 0.3))
                fault(cluster, cluster.draw.choice(cluster.servers))
                faults[fault.__name__] += 1
        finally:
            cluster.is_over.set()
        for client in clients:
            client.result()
        return {**faults, **cluster.check()}
