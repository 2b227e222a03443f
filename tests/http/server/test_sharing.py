"""No client stops the others, and all of them together stay within the memory budgets."""

import json
import os
import re
import resource
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from command import run_job
from service import BINARY, Service, eventually
from small_jobs import accuracy_job, assert_problem, endless_job, gauge, status_of

MIB = 1 << 20
has_sanitizer = b"san_init" in Path(BINARY).read_bytes()


def test_token_names_take_turns(tmp_path):
    (tmp_path / "tokens").write_text("".join(f"{name * 32} name={name}\n" for name in "abc"))
    with Service(flags=["--token-file", tmp_path / "tokens", "--workers", 0]) as service:
        for name in "aaaabbc":
            service.headers = {"Authorization": f"Bearer {name * 32}"}
            service.submit(accuracy_job())
        queue = service.get("/v1/jobs?order=queue")["items"]
        assert "".join(job["submitted_by"] for job in queue) == "abcabaa"

        service.stop()
        service.flags[-1] = 1
        service.start()
        assert {service.run(job["id"])["verdict"] for job in queue} == {"pass"}


def test_a_job_that_waits_for_memory_holds_up_nobody_and_can_be_stopped():
    flags = ["--total-memory", "24MiB", "--job-memory", "24MiB", "--workers", 8, "--drain-time", 0]
    with Service(flags=flags) as service:
        job = endless_job(service)
        holder = service.submit(job)
        eventually(lambda: service.get(f"/v1/jobs/{holder}")["stage"])
        # So many cannot all fit beside the holder.
        others = [service.submit({**job, "timeout_seconds": 1}) for _ in range(7)]
        assert {service.run(each)["error"]["code"] for each in others} == {"timeout"}
        others = [service.submit(job) for _ in range(6)]
        eventually(lambda: {status_of(service, each) for each in others} == {"running"})
        for each in others:
            service.call("POST", f"/v1/jobs/{each}/cancel")
        assert service.evaluate(accuracy_job())["verdict"] == "pass"
        assert status_of(service, holder) == "running"


def sliced_job(service, groups):
    """A job whose run has a value for each of the groups."""
    rows = "".join(f"1,{row % 2},a-site-with-a-long-name-{row}\n" for row in range(groups))
    ref = service.call("POST", "/v1/datasets", f"label,prediction,site\n{rows}".encode()).json()
    return accuracy_job(dataset={"table": ref["ref"]}, slice_by=["site"], model="m")


def test_a_run_is_not_stored_if_it_could_never_be_sent():
    with Service(flags=["--request-memory", "9MiB"]) as service:
        run = service.evaluate(sliced_job(service, 90_000))
        assert "--request-memory" in run["error"]["detail"]


def test_a_body_of_many_small_values_is_held_to_the_budget():
    with Service(flags=["--request-memory", "12MiB"]) as service:
        assert_problem(service.call("POST", "/v1/jobs", [{}] * 200_000), 503, "memory")
        assert service.evaluate(accuracy_job())["verdict"] == "pass"


@pytest.mark.skipif(has_sanitizer, reason="sanitizers keep freed memory")
def test_a_mixed_load_of_the_worst_requests_stays_within_the_budgets():
    flags = ["--total-memory", "128MiB", "--request-memory", "128MiB", "--drain-time", 0]
    with Service(flags=[*flags, "--workers", 3]) as service:
        sliced = sliced_job(service, 50_000)
        run = service.evaluate(sliced)
        assert run["status"] == "completed", run["error"]
        inline = json.dumps(accuracy_job(of=650_000)).encode()
        assert 26 * MIB < len(inline) < 32 * MIB
        path = f"/v1/runs/{run['id']}"
        requests = [
            ("POST", "/v1/jobs?wait=60", inline),
            ("POST", "/v1/jobs?dry_run=true", inline),
            *[("POST", "/v1/jobs?wait=60", json.dumps(accuracy_job(of=22_000)).encode())] * 4,
            ("POST", "/v1/jobs", json.dumps([{}] * 250_000).encode()),
            ("POST", "/v1/jobs", json.dumps({"tags": [[]] * 490_000}).encode()),
            ("POST", "/v1/jobs?wait=60", {**sliced, "compare_to": f"run:{run['id']}"}),
            ("POST", "/v1/datasets", bytes(32 * MIB)),
            *(("GET", path + form) for form in ("", "/summary.md", "/junit.xml", "/report.html")),
            ("GET", f"{path}/compare/{run['id']}"),
        ]
        with ThreadPoolExecutor(3 * len(requests)) as threads:
            replies = [threads.submit(service.call, *request) for request in requests * 3]
            while not all(reply.done() for reply in replies):
                assert service.call("GET", "/healthz").status == 200
                assert service.call("GET", "/readyz").status == 200
                threading.Event().wait(0.02)
        assert {reply.result().status for reply in replies} <= {200, 201, 202, 413, 422, 503}
        status = Path(f"/proc/{service.process.pid}/status").read_text()
        peak = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024
        print(f"{peak:.0f} MiB at the peak")
        assert peak < 128 + 128 + 96
        assert service.call("POST", "/v1/jobs?wait=60", inline).json()["status"] == "completed"
        eventually(lambda: gauge(service, "assay_job_memory_bytes") == 0)


@pytest.mark.skipif(has_sanitizer, reason="sanitizers reserve terabytes")
def test_small_inputs_reserve_little_address_space(parquet_of, tmp_path):
    def limit_process():
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
        resource.setrlimit(resource.RLIMIT_AS, (1024 * MIB, 1024 * MIB))

    library = {name: value for name, value in os.environ.items() if name == "ASSAY_DUCKDB_LIBRARY"}
    table = parquet_of("SELECT 1 AS label, 1 AS prediction FROM range(6)")
    (tmp_path / "six.parquet").write_bytes(table)
    tracks = {"text": "".join(f"{frame},1,{frame},1,10,10,1,1,1\n" for frame in range(1, 61))}
    for dataset, metric in [
        ({"table": "file:six.parquet"}, "classification.accuracy"),
        ({"truth": tracks, "predictions": tracks}, "tracking.mota"),
    ]:
        job = {"dataset": dataset, "metrics": [metric]}
        _, run = run_job(job, env=library, cwd=tmp_path, preexec_fn=limit_process)
        assert [result["value"] for result in run["results"].values()] == [1]


@pytest.fixture(scope="module")
def container(tmp_path_factory):
    """The environment of a server whose control groups are a folder, and that lacks openat2."""
    folder = tmp_path_factory.mktemp("container")
    source = Path(__file__).with_name("container.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", folder / "container.so", source], check=True)
    options = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return folder, {
        "LD_PRELOAD": folder / "container.so",
        "FAKE_ROOT": folder,
        "ASAN_OPTIONS": options,
    }


def test_the_defaults_follow_a_containers_limits(container):
    root, env = container
    files = {
        "proc/self/cgroup": "0::/pod/server",
        "sys/fs/cgroup/pod/cpu.max": "50000 100000",
        "sys/fs/cgroup/pod/server/cpu.max": "max 100000",
        "sys/fs/cgroup/pod/server/memory.max": str(384 * MIB),
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    with Service(env=env) as service:
        assert next(line for line in service.log_lines() if "workers" in line)["workers"] == 1
        assert gauge(service, "assay_job_memory_limit_bytes") == (384 - 128 - 96) * MIB


def test_a_data_root_is_refused_without_openat2(container):
    root, env = container
    with pytest.raises(RuntimeError, match="needs the openat2 system call"):
        Service(data_root=root, env=env).start()
