"""What tokens, scopes and policies cost, and what a job of inline rows takes in memory."""

import json
import time
from pathlib import Path

from harness import Bench, Service, peak_mib
from service_load import counts, load, small_job, submitting_script, wait_until_idle

RUNS = 20_000
TOKENS = "all\nfew models=model-3,model-4\nprefix models=model-1*\nnone models=nobody-*\n"
LISTS = ["/v1/runs", "/v1/runs?verdict=fail", "/v1/runs?tag=branch:branch-2", "/v1/jobs"]


def with_token(folder: Path, token: str, script: str = "") -> Path:
    path = folder / f"{token}.lua"
    path.write_text(f'wrk.headers["Authorization"] = "Bearer {token}"\n{script}')
    return path


def scoped_tokens(bench: Bench) -> None:
    """Each figure is a scoped token's rate over that of a token with no limits."""
    (bench.scratch / "tokens").write_text(TOKENS)
    submitting = with_token(bench.scratch, "all", submitting_script(bench.scratch).read_text())
    flags = ["--token-file", str(bench.scratch / "tokens"), "--max-queue", str(10 * RUNS)]
    with Service(flags=flags) as service:
        service.headers = {"Authorization": "Bearer all"}
        while counts(service)["completed"] < RUNS:
            load(service.url, connections=32, script=submitting)
            wait_until_idle(service)

        def rate(path: str, token: str) -> float:
            return load(service.url + path, 16, with_token(bench.scratch, token)).per_second

        poll = "/v1/jobs/" + service.evaluate(small_job(3))["id"]
        bench.figure("polls, scoped", rate(poll, "few") / rate(poll, "all"), "x", least=0.9)
        for path in LISTS:
            unscoped = rate(path, "all")
            bench.figure(path, unscoped, "pages a second")
            for token in ("few", "prefix", "none"):
                bench.figure(f"  scope: {token}", rate(path, token) / unscoped, "x", least=0.5)


def inline_rows(bench: Bench) -> None:
    rows = [{"label": row % 2, "prediction": row % 3 % 2} for row in range(1_000_000)]
    body = json.dumps(small_job(0) | {"dataset": {"table": {"rows": rows}}}).encode()
    with Service(flags=["--total-memory", "128MiB", "--job-memory", "128MiB"]) as service:
        start = time.perf_counter()
        job = service.call("POST", "/v1/jobs?wait=60", body).json()
        bench.figure(f"{len(body) >> 20} MiB of inline rows", time.perf_counter() - start, "s")
        bench.check("inline rows", job["values"], {"accuracy": 0.5}, tolerance=1e-5)
        bench.figure("  peak memory", peak_mib(service.process.pid), "MiB", most=150)


CASES = [scoped_tokens, inline_rows]
