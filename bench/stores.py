"""Whole jobs and long histories, on SQLite and on PostgreSQL. All parts share the machine's cores.

ASSAY_BENCH_HISTORY sets the number of runs in the long history.
"""

import contextlib
import os
import sqlite3
import statistics
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from cluster import server_on
from harness import Bench, Service
from postgres import Postgres, query
from service_load import (
    HISTORY_FILTERS,
    MODELS,
    counts,
    huge_job,
    load,
    small_job,
    submitting_script,
    wait_until_idle,
)

HISTORY = int(os.environ.get("ASSAY_BENCH_HISTORY", 1_000_000))
SHORT_HISTORY = 10_000


@contextlib.contextmanager
def new_server(bench: Bench, store: str, *flags: object) -> Iterator[tuple[Service, str]]:
    """Gives the server and its database's URL, which is empty for SQLite."""
    with contextlib.ExitStack() as stack:
        if store == "SQLite":
            yield stack.enter_context(Service(flags=flags, on_postgres=False)), ""
            return
        database = stack.enter_context(Postgres(is_durable=True)).create_database()
        yield stack.enter_context(server_on(database, bench.scratch / "uploads", *flags)), database


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def whole_small_jobs(bench: Bench) -> None:
    """One job over and over, and then jobs of many models and tags, which touch more pages."""
    for store, least in (("SQLite", 3000), ("PostgreSQL", 750)):
        with new_server(bench, store) as (service, _):
            script = submitting_script(bench.scratch, "?wait=60", kinds=1)
            rate = load(service.url, connections=16, script=script).per_second
            cost = cpu_seconds(service.process.pid) / counts(service)["completed"]
            probes = load(f"{service.url}/healthz", connections=16).per_second
            script = submitting_script(bench.scratch, "?wait=60")
            mixed = load(service.url, connections=16, script=script).per_second
        bench.figure(f"whole small jobs on {store}", rate, "a second", least=least)
        bench.figure("  as a share of /healthz", 100 * rate / probes, "%")
        bench.figure("  the server's CPU time for each", cost * 1e3, "ms")
        bench.figure(f"  over {MODELS} models", mixed, "a second")


def postgres_cpu_seconds(postgres: Postgres) -> float:
    leader = (postgres.folder / "data" / "postmaster.pid").read_text().split()[0]
    children = Path(f"/proc/{leader}/task/{leader}/children").read_text().split()
    return sum(cpu_seconds(int(pid)) for pid in children)


def database_cost(bench: Bench) -> None:
    """What the database spends on each job, and on each server that has nothing to do."""
    script = submitting_script(bench.scratch, "?wait=60")
    with Postgres(is_durable=True) as postgres, contextlib.ExitStack() as stack:
        place = (postgres.create_database(), bench.scratch / "uploads")
        first = stack.enter_context(server_on(*place, "--lease", 15))
        load(first.url, connections=16, script=script)
        for servers, added in ((1, 0), (8, 7)):
            for _ in range(added):
                stack.enter_context(server_on(*place, "--lease", 15))
            seconds, jobs = postgres_cpu_seconds(postgres), counts(first)["completed"]
            load(first.url, connections=16, script=script)
            cost = (postgres_cpu_seconds(postgres) - seconds) / (counts(first)["completed"] - jobs)
            bench.figure(f"database CPU for a job, with {servers} servers", cost * 1e3, "ms")
        wait_until_idle(first)
        seconds = postgres_cpu_seconds(postgres)
        time.sleep(4)
        idle = (postgres_cpu_seconds(postgres) - seconds) / 4 / 8
        bench.figure("database CPU for an idle server", idle * 100, "% of a core")


def handing_over(bench: Bench) -> None:
    with Postgres(is_durable=True) as postgres:
        place = (postgres.create_database(), bench.scratch / "uploads")
        with server_on(*place, "--workers", 0) as front, server_on(*place):
            jobs = [front.call("POST", "/v1/jobs?wait=60", small_job(i)).json() for i in range(101)]
    delays = [
        datetime.fromisoformat(job["started_at"]) - datetime.fromisoformat(job["created_at"])
        for job in jobs
    ]
    median = statistics.median(delay.total_seconds() for delay in delays)
    bench.figure("from a submit on one server to a start on another", median * 1e3, "ms", most=10)


def seconds_for_batch(bench: Bench, database: str, cores: list[int]) -> float:
    job = huge_job(bench, 200_000)
    job["thresholds"][0]["resamples"] = 200
    everywhere = os.sched_getaffinity(0)
    with contextlib.ExitStack() as stack:
        servers = []
        for core in cores:
            os.sched_setaffinity(0, {core})
            server = server_on(database, bench.scratch / "uploads", data_root=bench.scratch)
            servers.append(stack.enter_context(server))
        os.sched_setaffinity(0, everywhere)
        start = time.perf_counter()
        for _ in range(16):
            servers[0].submit(job)
        wait_until_idle(servers[0])
        if counts(servers[0])["completed"] != 16:
            raise RuntimeError("some jobs did not complete")
        seconds = time.perf_counter() - start
    return seconds


def two_servers(bench: Bench) -> None:
    cores = sorted(os.sched_getaffinity(0))[:2]
    with Postgres(is_durable=True) as postgres:
        one = seconds_for_batch(bench, postgres.create_database(), cores[:1])
        two = seconds_for_batch(bench, postgres.create_database(), cores)
    bench.figure("two servers on a core each, against one", one / two, "times", least=1.8)


def add_runs(service: Service, database: str, first: int, last: int) -> None:
    """Copies the newest job into the past, with the labels that small_job() would give."""
    script = f"""
        WITH RECURSIVE steps(n) AS (
            SELECT {last} UNION ALL SELECT n - 1 FROM steps WHERE n > {first})
        INSERT INTO jobs (number, change, created_at, started_at, finished_at, id, status, model,
                          model_version, verdict, summary)
        SELECT number - n * 1000, number - n * 1000, created_at - n * 1000, started_at, finished_at,
               'copy-' || n, status, 'model-' || n % {MODELS}, '' || n,
               CASE n % 3 WHEN 0 THEN 'fail' ELSE 'pass' END, summary
        FROM steps, (SELECT * FROM jobs ORDER BY number DESC LIMIT 1) newest;
        INSERT INTO tags SELECT number, 'branch:branch-' || CAST(model_version AS integer) % 7,
                                model, verdict FROM jobs WHERE true ON CONFLICT DO NOTHING;
        INSERT INTO job_counts SELECT model, 1000 + {first}, 0, 0, count(*), 0, 0 FROM jobs
        WHERE CAST(model_version AS integer) >= {first} GROUP BY model;
    """
    if database:
        query(database, script)
        query(database, "VACUUM ANALYZE")
        return
    service.stop()
    with contextlib.closing(sqlite3.connect(service.state / "assay.db")) as file:
        file.executescript(f"PRAGMA cache_size = -400000; BEGIN; {script} COMMIT;")
    service.start()


def page_milliseconds(service: Service, token: str, path: str) -> float:
    seconds = []
    for _ in range(31):
        start = time.perf_counter()
        reply = service.call("GET", path, headers={"Authorization": f"Bearer {token}"})
        seconds.append(time.perf_counter() - start)
        if reply.status != 200:
            raise RuntimeError(f"{path} gave {reply.body!r}")
    return min(seconds[10:]) * 1e3  # PostgreSQL may change its plan after five runs


def long_history(bench: Bench) -> None:
    """A page may take at most twice as long as it does in a short history, plus a millisecond."""
    filters = [*HISTORY_FILTERS, "model_version=77", "model=model-17&model_version=77"]
    filters += ["policy=none", "submitted_by=nobody", "order=ended", "until=2001-01-01"]
    lists = ["/v1/jobs", "/v1/jobs?changed_after=0&limit=50", "/v1/models"]
    pages = [("all", path) for path in [*(f"/v1/runs?{each}" for each in filters), *lists]]
    scoped = ["", "verdict=fail", "tag=branch:branch-2", "order=ended"]
    pages += [("team", path) for path in [*(f"/v1/runs?{each}" for each in scoped), *lists]]
    (bench.scratch / "tokens").write_text("all name=all\nteam name=team models=model-1*\n")
    for store in ("SQLite", "PostgreSQL"):
        with new_server(bench, store, "--token-file", bench.scratch / "tokens") as (service, url):
            service.headers = {"Authorization": "Bearer all"}
            service.evaluate(small_job(0))
            add_runs(service, url, 1, SHORT_HISTORY)
            short = [page_milliseconds(service, *page) for page in pages]
            add_runs(service, url, SHORT_HISTORY + 1, HISTORY)
            print(f"{store}, {HISTORY:,} runs")
            for page, before in zip(pages, short, strict=True):
                label = "  " + " ".join(page)[:50]
                bench.figure(label, page_milliseconds(service, *page), "ms", most=2 * before + 1)


CASES = [whole_small_jobs, database_cost, handing_over, two_servers, long_history]
