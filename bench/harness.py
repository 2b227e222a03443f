"""What every benchmark module shares: timing a job, checking its values and reporting a row.

A module defines functions that take a `Bench` and lists them in `CASES`; run.py calls them.
"""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests" / "lib"))

from service import BINARY, Service  # noqa: E402

Job = dict[str, Any]
Values = Mapping[str, float | None]

__all__ = ["BINARY", "ROOT", "Bench", "Job", "Peer", "Service", "Timing", "peak_mib", "time_peer"]


@dataclass
class Timing:
    """Median times. `seconds` is from the POST to the ended job, on a fresh server."""

    seconds: float
    command: float  # `assay run`, from start to exit
    peak_mib: float
    run: dict[str, Any]

    @property
    def values(self) -> Values:
        return {key: result["value"] for key, result in self.run["results"].items()}


@dataclass
class Peer:
    name: str
    seconds: float
    values: Values = field(default_factory=dict)


def time_peer(name: str, compute: Callable[[], Values], repeats: int = 1) -> Peer:
    """Times `compute` from the files to the values, and gives the peer its best try."""
    best = math.inf
    values: Values = {}
    for _ in range(repeats):
        start = time.perf_counter()
        values = compute()
        best = min(best, time.perf_counter() - start)
    return Peer(name, best, values)


def peak_mib(pid: int, counter: str = "VmHWM") -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split(f"{counter}:")[1].split()[0]) / 1024


@contextmanager
def on_cores(count: int | None) -> Iterator[None]:
    """Processes started within inherit the limit."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def _time_post(service: Service, job: Job) -> tuple[float, dict[str, Any]]:
    start = time.perf_counter()
    reply = service.call("POST", "/v1/jobs?wait=60", job)
    seconds = time.perf_counter() - start
    if reply.status != 200:
        raise RuntimeError(f"the job did not end in time, or was refused: {reply.body[:500]!r}")
    run = service.run(reply.json()["id"])
    if run["status"] != "completed":
        raise RuntimeError(f"the job failed: {run['error']}")
    return seconds, run


def _time_command(folder: Path, job: Job) -> float:
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(job, file)
        file.flush()
        command = [BINARY, "run", file.name, "--data-root", str(folder), "--json"]
        start = time.perf_counter()
        status = subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode
        seconds = time.perf_counter() - start
    if status not in (0, 1, 3):
        raise RuntimeError(f"assay run exited with {status}")
    return seconds


@dataclass
class Bench:
    seed: int
    repeats: int
    scratch: Path  # the current case's own folder, removed after it
    misses: list[str] = field(default_factory=list)

    def time_job(self, job: Job, folder: Path | None = None, cores: int | None = None) -> Timing:
        """Times a job whose file: refs lie beneath `folder`, by default the scratch folder."""
        folder = folder or self.scratch
        posts, command, peaks = [], [], []
        os.sync()  # else the server's commits queue behind the workload's own writes
        with on_cores(cores):
            for _ in range(self.repeats):
                with Service(data_root=folder) as service:
                    seconds, run = _time_post(service, job)
                    posts.append(seconds)
                    peaks.append(peak_mib(service.process.pid))
                command.append(_time_command(folder, job))
        median = statistics.median
        return Timing(median(posts), median(command), max(peaks), run)

    def check(self, name: str, got: Values, expected: Values, tolerance: float = 1e-9) -> None:
        for key, wanted in expected.items():
            value = got[key]
            if value is None or wanted is None:
                agrees = value is wanted
            else:
                agrees = math.isclose(value, wanted, rel_tol=tolerance, abs_tol=1e-12)
            if not agrees:
                self.misses.append(f"{name}: {key} is {value}, expected {wanted}")

    def report(
        self,
        name: str,
        timing: Timing,
        peer: Peer | None = None,
        least_ratio: float = 0,
        most_mib: float = math.inf,
    ) -> None:
        """Prints a row, checks the values against the peer's, and notes any target missed."""
        row = (
            f"{name:52} HTTP {timing.seconds * 1e3:8.1f} ms  "
            f"run {timing.command * 1e3:8.1f} ms  {timing.peak_mib:6.0f} MiB"
        )
        if peer:
            ratio = peer.seconds / timing.seconds
            row += f"  {ratio:6.1f}x {peer.name} ({peer.seconds:.3g} s)"
            self.check(name, timing.values, peer.values)
            if ratio < least_ratio:
                self.misses.append(f"{name}: {ratio:.1f}x {peer.name}, target {least_ratio:g}x")
        if timing.peak_mib > most_mib:
            self.misses.append(f"{name}: {timing.peak_mib:.0f} MiB, target {most_mib:g}")
        print(row, flush=True)

    def figure(
        self, name: str, value: float, unit: str, least: float = -math.inf, most: float = math.inf
    ) -> None:
        """Prints any other measurement, and notes it if it is outside its target."""
        digits = 0 if abs(value) >= 1000 else 2
        print(f"{name:52} {value:12,.{digits}f} {unit}", flush=True)
        if not least <= value <= most:
            self.misses.append(f"{name}: {value:.4g} {unit}, target {least:g} to {most:g}")
