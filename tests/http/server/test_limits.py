"""The stated limits."""

import contextlib
import gzip
import select
import socket

import pytest
from service import Service, eventually
from small_jobs import accuracy_job, assert_problem, gauge, submit_and_start


@pytest.fixture(scope="module")
def strict():
    flags = ["--max-body", "4KiB", "--max-upload", "1MiB", "--max-expanded", "2MiB"]
    with Service(flags=[*flags, "--client-timeout", "0.5s"]) as service:
        yield service


def connect(service, opening=b""):
    client = socket.create_connection(("127.0.0.1", service.port), timeout=60)
    client.sendall(opening)
    return client


def test_too_large_a_body_is_413(strict):
    assert_problem(strict.call("POST", "/v1/jobs", b" " * 4097), 413, "--max-body")
    assert_problem(strict.call("POST", "/v1/datasets", b"x" * (9 << 20)), 413, "--max-upload")
    assert strict.call("POST", "/v1/datasets", b"x" * (1 << 20)).status == 201


def test_a_chunked_body_is_held_to_the_limit(strict):
    opening = b"POST /v1/jobs HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n"
    with connect(
        strict, opening + (b"400\r\n" + b" " * 1024 + b"\r\n") * 5 + b"0\r\n\r\n"
    ) as client:
        assert client.recv(100).startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize(
    "header", [b"Content-Length: 2000000\r\nExpect: 100-continue", b"Content-Length: 99999999999"]
)
def test_a_declared_size_is_refused_before_the_body_comes(strict, header):
    opening = b"POST /v1/datasets HTTP/1.1\r\nHost: localhost\r\n" + header + b"\r\n\r\n"
    with connect(strict, opening) as client:
        assert client.recv(100).startswith(b"HTTP/1.1 413")


def test_an_upload_may_expand_only_so_far(strict):
    bomb = gzip.compress(b"label,prediction\n" + b"1,1\n" * 1_000_000)
    ref = strict.call("POST", "/v1/datasets", bomb).json()["ref"]
    run = strict.evaluate(accuracy_job(dataset={"table": ref}))
    assert (run["status"], run["error"]["code"]) == ("failed", "limit_exceeded")


@pytest.mark.parametrize(
    "opening",
    [
        b"GET /healthz HTTP/1.1\r\nX-Slow: ",
        b"POST /v1/jobs HTTP/1.1\r\nHost: localhost\r\nContent-Length: 4000\r\n\r\n",
    ],
)
def test_a_trickling_client_is_cut_off(strict, opening):
    with connect(strict, opening) as client, contextlib.suppress(ConnectionError):
        for _ in range(1000):
            if select.select([client], [], [], 0.05)[0]:
                break
            client.sendall(b"x")
        assert client.recv(100) == b""
    assert strict.call("GET", "/healthz").status == 200


def test_a_wait_may_outlast_the_client_timeout(strict):
    assert strict.get("/v1/jobs?changed_after=2999-01-01&wait=1.2")["items"] == []


def test_connections_past_the_limit_wait_their_turn():
    with Service(flags=["--max-connections", 16]) as service:
        clients = [connect(service, b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")]
        assert clients[0].recv(1000).startswith(b"HTTP/1.1 200")
        clients += [connect(service) for _ in range(40)]
        clients[0].sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
        with clients[0].makefile("rb") as reply:
            line = next(line for line in reply if line.startswith(b"assay_http_connections "))
        assert int(line.split()[1]) <= 16
        for client in clients:
            client.close()
        assert service.call("GET", "/healthz").status == 200


def test_a_full_queue_is_429(remote):
    with Service(flags=["--workers", 1, "--max-queue", 2, "--allow-url", remote.url]) as service:
        submit_and_start(service, remote.job())
        queued = [service.submit(remote.job()) for _ in range(2)]
        reply = service.call("POST", "/v1/jobs", remote.job())
        assert_problem(reply, 429, "--max-queue")
        assert int(reply.headers["Retry-After"]) > 0
        remote.release()
        assert [service.run(each)["status"] for each in queued] == ["completed"] * 2
        assert service.evaluate(accuracy_job())["verdict"] == "pass"


@pytest.fixture(scope="module")
def hungry(tmp_path_factory):
    """A data root, and a job on it that needs tens of megabytes."""
    root = tmp_path_factory.mktemp("hungry")
    rows = "".join(f"{row % 2},0.{row * 7919 % 1000003}\n" for row in range(1000))
    (root / "scores.csv").write_text("label,score\n" + rows * 1000)
    return root, {"dataset": {"table": "file:scores.csv"}, "metrics": ["classification.roc_auc"]}


def test_an_oversized_job_fails_alone(hungry):
    root, job = hungry
    with Service(root, ["--job-memory", "4MiB", "--total-memory", "4MiB"]) as service:
        ids = [service.submit(each) for each in (job, accuracy_job(), job, accuracy_job())]
        runs = [service.run(each) for each in ids]
        assert [run["status"] for run in runs] == ["failed", "completed"] * 2
        assert "--job-memory is 4 MiB" in runs[0]["error"]["detail"]
        eventually(lambda: gauge(service, "assay_job_memory_bytes") == 0)


def test_jobs_that_fit_only_one_at_a_time_all_complete(hungry):
    root, job = hungry
    flags = ["--job-memory", "48MiB", "--total-memory", "48MiB", "--workers", 6, "--cache-size", 0]
    with Service(root, flags) as service:
        ids = [service.submit(job) for _ in range(6)]
        assert [service.run(each)["error"] for each in ids] == [None] * 6
