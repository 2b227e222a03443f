"""The service's own speed and size, under wrk. The server and wrk share the machine's cores."""

import json
import os
import random
import re
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from harness import Bench, Job, Service, peak_mib

SECONDS = int(os.environ.get("ASSAY_BENCH_SECONDS", 3))
RUNS = int(os.environ.get("ASSAY_BENCH_RUNS", 100_000))
MODELS = 20
MILLISECONDS = {"us": 1e-3, "ms": 1.0, "s": 1e3}

HISTORY_FILTERS = [
    "",
    "model=model-3",
    "verdict=fail",
    "model=model-3&verdict=fail",
    "tag=branch:branch-2",
    "model=model-3&verdict=pass&tag=branch:branch-2",
    "model=nobody",
    "tag=branch:branch-2&tag=commit:none",
    "tag=branch:branch-2&status=failed",
]


@dataclass
class Load:
    per_second: float
    p99_ms: float


def small_job(index: int) -> Job:
    rows = [{"label": row % 2, "prediction": row % 3 % 2} for row in range(10)]
    return {
        "model": f"model-{index % MODELS}",
        "model_version": str(index),
        "tags": {"branch": f"branch-{index % 7}"},
        "dataset": {"table": {"rows": rows}},
        "metrics": ["classification.accuracy", "classification.f1"],
        "thresholds": [{"metric": "accuracy", "min": 0.9 if index % 3 == 0 else 0.1}],
    }


def huge_job(bench: Bench, row_count: int = 1_000_000) -> Job:
    """Keeps the cores busy for minutes."""
    draw = random.Random(bench.seed)
    rows = "".join(f"{draw.randrange(2)},{draw.random():.6f}\n" for _ in range(row_count))
    (bench.scratch / "huge.csv").write_text("label,score\n" + rows)
    return {
        "dataset": {"table": "file:huge.csv"},
        "metrics": ["classification.roc_auc"],
        "thresholds": [{"metric": "roc_auc", "min": 0.4, "confidence": 0.95, "resamples": 100_000}],
    }


def submitting_script(folder: Path, query: str = "", kinds: int = MODELS * 21) -> Path:
    """A wrk script that posts a round of different small jobs, over and over."""
    bodies = ",".join(f"[==[{json.dumps(small_job(index))}]==]" for index in range(kinds))
    script = folder / "submit.lua"
    script.write_text(
        f"local bodies, requests, sent = {{{bodies}}}, {{}}, 0\n"
        "function init() for i, body in ipairs(bodies) do\n"
        f'  requests[i] = wrk.format("POST", "/v1/jobs{query}", nil, body) end end\n'
        "function request() sent = sent + 1; return requests[sent % #requests + 1] end\n"
    )
    return script


def load(url: str, connections: int, script: Path | None = None) -> Load:
    command = ["wrk", "--threads=1", f"--connections={connections}", f"--duration={SECONDS}s"]
    command += ["--latency", *([f"--script={script}"] if script else []), url]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rate = re.search(r"Requests/sec:\s*([\d.]+)", report)
    p99 = re.search(r"99%\s*([\d.]+)(\w+)", report)
    if not rate or not p99 or "Non-2xx" in report or "Socket errors" in report:
        raise RuntimeError(f"some requests failed:\n{report}")
    return Load(float(rate[1]), float(p99[1]) * MILLISECONDS[p99[2]])


def counts(service: Service) -> dict[str, int]:
    return service.get("/v1/jobs?limit=1")["counts"]


def wait_until_idle(service: Service) -> None:
    while (now := counts(service))["queued"] + now["running"] > 0:
        time.sleep(0.1)


def small_job_milliseconds(service: Service) -> float:
    """The median from the POST to the ended job."""
    seconds = []
    for index in range(101):
        start = time.perf_counter()
        reply = service.call("POST", "/v1/jobs?wait=60", small_job(index))
        seconds.append(time.perf_counter() - start)
        if reply.json()["status"] != "completed":
            raise RuntimeError(f"a small job did not complete: {reply.body!r}")
    return statistics.median(seconds) * 1e3


def idle(bench: Bench) -> None:
    with Service() as service:
        service.get("/healthz")
        bench.figure("idle server", peak_mib(service.process.pid, "VmRSS"), "MiB", most=20)
        bench.figure("small job, POST to verdict", small_job_milliseconds(service), "ms")


def polls(bench: Bench) -> None:
    with Service() as service:
        job = service.evaluate(small_job(0))["id"]
        result = load(f"{service.url}/v1/jobs/{job}", connections=32)
        bench.figure("status polls", result.per_second, "a second", least=40_000)


def busy_workers(bench: Bench) -> None:
    job = huge_job(bench)
    with Service(data_root=bench.scratch, flags=["--drain-time", "0"]) as service:
        ids = [service.submit(job) for _ in range(4 * len(os.sched_getaffinity(0)))]
        result = load(f"{service.url}/v1/jobs/{ids[0]}", connections=16)
        bench.figure("polls with every worker busy", result.per_second, "a second")
        bench.figure("  their p99", result.p99_ms, "ms", most=10)
        latency = small_job_milliseconds(service)
        bench.figure("small job behind a queue of huge ones", latency, "ms", most=100)
        if counts(service)["queued"] == 0:
            raise RuntimeError("the huge jobs did not last")


def submits_and_history(bench: Bench) -> None:
    """Fills the store with RUNS runs, watching the memory, then pages through them."""
    script = submitting_script(bench.scratch)
    with Service(flags=["--max-queue", str(10 * RUNS)]) as service:
        rates, sizes = [], []
        while counts(service)["completed"] < RUNS:
            rates.append(load(service.url, connections=32, script=script).per_second)
            wait_until_idle(service)
            sizes.append(peak_mib(service.process.pid, "VmRSS"))
        total = counts(service)["completed"]
        rate = statistics.median(rates)
        bench.figure("durable submits, while the jobs run", rate, "a second", least=3000)
        bench.figure(f"memory after {total:,} jobs", sizes[-1], "MiB")
        bench.figure("  its growth since the first round", sizes[-1] - sizes[0], "MiB", most=8)
        for query in HISTORY_FILTERS:
            result = load(f"{service.url}/v1/runs?{query}", connections=16)
            bench.figure(f"history?{query}"[:52], result.per_second, "pages a second", least=3000)


CASES = [idle, polls, busy_workers, submits_and_history]
