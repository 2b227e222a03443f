"""A full disk and failed allocations, injected beneath the real server by faults.c."""

import http.client
import itertools
import mmap
import os
import subprocess
from pathlib import Path

import pytest
from remote import TABLE
from service import BINARY, Service, eventually
from small_jobs import accuracy_job, assert_problem, every_item, status_of, submit_and_start

COUNTDOWN, REFUSED_SIZE, DISK_IS_FULL = range(3)
JANSSON_NUMBER_BYTES = 24

pytestmark = pytest.mark.skipif(
    b"__tsan_init" in Path(BINARY).read_bytes(), reason="ThreadSanitizer must own malloc"
)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("faults") / "faults.so"
    source = Path(__file__).with_name("faults.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-O1", "-o", path, source], check=True)
    return path


@pytest.fixture
def faulty(library, remote, tmp_path):
    """A server, and the plan that makes it fail: the members of faults.c's struct plan."""
    (tmp_path / "plan").write_bytes(bytes(24))
    options = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    env = {"LD_PRELOAD": library, "FAULT_PLAN": tmp_path / "plan", "ASAN_OPTIONS": options}
    with (tmp_path / "plan").open("r+b") as file:
        plan = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
    with Service(flags=["--allow-url", remote.url], env=env, on_postgres=False) as service:
        yield service, plan


def test_a_full_disk_gives_errors_and_loses_nothing(faulty):
    service, plan = faulty
    earlier = service.evaluate(accuracy_job())
    plan[DISK_IS_FULL] = 1
    assert_problem(service.call("POST", "/v1/jobs", accuracy_job()), 503, "disk is full")
    assert_problem(service.call("POST", "/v1/datasets", TABLE), 503, "No space left")
    assert_problem(service.call("GET", "/readyz"), 503)
    assert service.run(earlier["id"]) == earlier

    plan[DISK_IS_FULL] = 0
    eventually(lambda: service.call("GET", "/readyz").status == 200)
    assert len(service.get("/v1/jobs")["items"]) == 1
    assert service.get("/v1/datasets")["items"] == []
    assert service.evaluate(accuracy_job())["verdict"] == "pass"


def test_a_job_that_meets_a_full_disk_ends_once_there_is_room(faulty, remote):
    service, plan = faulty
    job_id = submit_and_start(service, remote.job())
    plan[DISK_IS_FULL] = 1
    remote.release()
    eventually(lambda: "run_not_stored" in service.log.read_text())
    assert status_of(service, job_id) == "running"
    plan[DISK_IS_FULL] = 0
    run = service.run(job_id)
    assert (run["status"], run["verdict"]) == ("failed", "na")
    assert "No space left" in run["error"]["detail"]


def under_each_failure(service, plan, *request):
    """Yields the reply while each allocation fails in turn, until none is left to fail.

    That is None where the connection was dropped.
    """
    for count in itertools.count(1):
        plan[COUNTDOWN] = count
        try:
            outcome = service.call(*request)
        except (OSError, http.client.HTTPException):
            outcome = None
        has_fired, plan[COUNTDOWN] = plan[COUNTDOWN] <= 0, 0
        yield outcome
        if not has_fired:
            return


def substance(run):
    return {key: run[key] for key in ("verdict", "results", "checks", "tags", "request", "inputs")}


def test_a_job_survives_each_failed_allocation_or_fails_cleanly(faulty):
    service, plan = faulty
    service.call("POST", "/v1/datasets?name=val", TABLE)
    job = accuracy_job(least=0.9, model="m", tags={"a": "b"}, dataset={"table": "dataset:val"})
    expected = substance(service.evaluate(job))
    for reply in under_each_failure(service, plan, "POST", "/v1/jobs?wait=60", job):
        assert reply is None or reply.status in (200, 202, 503), reply

    statuses = set()
    for stored in every_item(service, "/v1/jobs?limit=2000"):
        run = service.run(stored["id"])
        statuses.add(run["status"])
        if run["status"] == "completed":
            assert substance(run) == expected
        else:
            assert (run["verdict"], run["error"]["code"]) == ("na", "out_of_memory"), run["error"]
    assert "completed" in statuses
    assert substance(service.evaluate(job)) == expected


def test_a_reply_is_whole_or_an_error_whichever_allocation_fails(faulty):
    service, plan = faulty
    run = service.evaluate(accuracy_job(model="m", tags={"a": "b"}))["id"]
    service.call("POST", "/v1/datasets?name=val", TABLE)
    requests = [
        ("PUT", "/v1/models/m/aliases/champion", {"run": run}),
        ("POST", "/v1/jobs?dry_run=true", accuracy_job(sample={"size": 2})),
        *(
            ("GET", path)
            for path in (
                "/v1/runs?tag=a:b",
                "/v1/runs?format=csv",
                "/v1/jobs?changed_after=0",
                f"/v1/runs/{run}/samples",
                f"/v1/runs/{run}/junit.xml",
                "/v1/models",
                "/v1/models/m/history?metric=accuracy",
                "/v1/datasets",
                "/v1/datasets/val/content",
            )
        ),
    ]
    for request in requests:
        expected = service.call(*request).body
        for reply in under_each_failure(service, plan, *request):
            assert reply is None or reply.body == expected or reply.status in (503, 507), request
    for reply in under_each_failure(service, plan, "POST", "/v1/datasets", TABLE):
        assert reply is None or reply.status in (201, 503), reply
    assert service.call("GET", "/v1/datasets/val/content").body == TABLE


def test_a_run_that_lost_a_number_is_never_stored_as_completed(faulty, remote):
    service, plan = faulty
    job_id = submit_and_start(service, remote.job(thresholds=[{"metric": "accuracy", "min": 0.9}]))
    eventually(lambda: remote.calls)
    plan[REFUSED_SIZE] = JANSSON_NUMBER_BYTES
    remote.release()
    eventually(lambda: "run_not_stored" in service.log.read_text())
    plan[REFUSED_SIZE] = 0
    run = service.run(job_id)
    assert (run["status"], run["verdict"], run["error"]["code"]) == (
        "failed",
        "na",
        "out_of_memory",
    )
