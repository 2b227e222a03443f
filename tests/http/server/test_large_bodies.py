"""Large requests: what they may cost, and that they mean the same as small ones."""

import contextlib
import json
import random
import socket

import pytest
from command import finish, start
from service import Service, eventually
from small_jobs import accuracy_job, assert_problem, gauge

PADDING = b" " * (1 << 20)


def padded(job):
    return json.dumps(job, indent=1).encode() + PADDING


def test_senders_stalled_inside_large_bodies_hold_no_memory(fresh):
    opening = b"POST /v1/jobs HTTP/1.1\r\nHost: localhost\r\nContent-Length: 33000000\r\n\r\n"
    before = gauge(fresh, "process_resident_memory_bytes")
    with contextlib.ExitStack() as stack:
        for _ in range(12):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", fresh.port)))
            client.sendall(opening + PADDING * 16)
        assert gauge(fresh, "process_resident_memory_bytes") < before + (48 << 20)
        assert fresh.call("GET", "/healthz").status == 200
        assert fresh.evaluate(padded(accuracy_job()))["verdict"] == "pass"


@pytest.mark.parametrize(
    "cookie", ["a=" + "x" * 31_000, "; ".join(["name=" + "x" * 90] * 180)], ids=["one", "many"]
)
def test_large_cookies_are_within_the_limit_on_headers(service, cookie):
    assert service.call("GET", "/v1/runs?limit=1", headers={"Cookie": cookie}).status == 200


@pytest.mark.parametrize("form", ["rows", "json"])
def test_a_large_job_means_the_same_as_a_small_one(service, form):
    classes = ['a "b" c', "back\\", '\\" é\n😀', "{x: [1, 2]}"]
    rows = [{"label": classes[row % 4], "prediction": classes[row % 3]} for row in range(24)]
    job = accuracy_job(dataset={"table": {form: rows}}, tags={"rows": 1.5, "json": "é\\"})
    job["metrics"].append("classification.recall")
    small, large = service.evaluate(job), service.evaluate(padded(job))
    assert small["status"] == "completed"
    assert (large["results"], large["tags"]) == (small["results"], small["tags"])
    local = finish(start("run", "-", "--json"), padded(job).decode())
    assert json.loads(local.stdout)["results"] == small["results"]


@pytest.mark.parametrize(
    "text, words",
    [
        (b'{"model": "a",\n"model": "b"}', "line 2"),
        (b'{"seed": NaN}', "line 1, column 10"),
        (b'{"model": "\\u0000"}', "u0000"),
        (b'{"dataset": {"table": {"rows": [{"a": 1},\n\n{"a" 2}]}}}', "line 3"),
        (b"{} {}", "line 1"),
        (b'{"tags": {', "line 1"),
    ],
)
def test_a_large_body_that_is_malformed_is_400(service, text, words):
    assert_problem(service.call("POST", "/v1/jobs", text + PADDING), 400, words)


@pytest.mark.parametrize(
    "value", [b"[" + b"[]," * 600_000 + b"[]]", b"[" * 300 + b"]" * 300], ids=["wide", "deep"]
)
def test_only_inline_data_may_have_very_many_values(service, value):
    reply = service.call("POST", "/v1/jobs", b'{"metrics": ' + value + b"}" + PADDING)
    assert_problem(reply, 413, "JSON values")


def test_both_parsers_judge_a_damaged_job_alike(service):
    """The damage stays outside the inline rows, which only a large job leaves to their reader."""
    draw = random.Random(15)
    job = accuracy_job(tags={"é": -1.5e3, "b": True}, model=None, seed=7)
    rows = json.dumps({"dataset": job.pop("dataset")})[1:].encode()
    for _ in range(80):
        head = bytearray(json.dumps(job)[:-1].encode() + b",")
        head[draw.randrange(len(head))] = draw.choice(b'{}[]",:\\0-.eun \x00\xff')
        small, large = (
            service.call("POST", "/v1/jobs?dry_run=true", bytes(head) + rows + padding)
            for padding in (b"", PADDING)
        )
        assert small.status == large.status, (head, small.body, large.body)
        assert small.status == 400 or small.body == large.body


def test_spacing_does_not_make_a_large_job_another(service):
    key = {"Idempotency-Key": "spacing in large jobs"}
    bodies = padded(accuracy_job()), json.dumps(accuracy_job()).encode() + PADDING
    assert len({service.call("POST", "/v1/jobs", body, key).json()["id"] for body in bodies}) == 1


def test_abandoned_dry_runs_stop_and_never_hold_up_a_submission(one_worker, remote):
    body = json.dumps(remote.job(sample={"size": 2}, timeout_seconds=3600)).encode()
    opening = "POST /v1/jobs?dry_run=true HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n"
    with contextlib.ExitStack() as stack:
        for _ in range(6):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", one_worker.port)))
            client.sendall(opening.format(len(body)).encode() + body)
        eventually(lambda: len(remote.calls) >= 2)
        assert one_worker.evaluate(padded(accuracy_job()))["verdict"] == "pass"
    reply = one_worker.call("POST", "/v1/jobs?dry_run=true", accuracy_job(sample={"size": 2}))
    assert len(reply.json()["sample"]["ids"]) == 2


def test_readers_stalled_inside_large_replies_hold_no_memory():
    tags = {f"tag-{number}": "x" * 1000 for number in range(64)}
    with Service(flags=["--request-memory", "64MiB"]) as service, contextlib.ExitStack() as stack:
        for _ in range(100):
            service.evaluate(accuracy_job(tags=tags))
        for _ in range(16):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", service.port)))
            client.sendall(b"GET /v1/runs?limit=100 HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert client.recv(12) == b"HTTP/1.1 200"
        reply = service.call("GET", "/v1/runs?limit=100")
        assert [item["tags"] for item in reply.json()["items"]] == [tags] * 100
        known = {"If-None-Match": reply.headers["ETag"]}
        assert service.call("GET", "/v1/runs?limit=100", headers=known).status == 304
