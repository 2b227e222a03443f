"""Submitting, waiting for and cancelling jobs."""

import http.client
import json
import socket
import uuid
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import pytest
from service import Service, eventually
from small_jobs import (
    accuracy_job,
    assert_problem,
    endless_job,
    every_item,
    gauge,
    status_of,
    submit_and_start,
)


def test_a_job_is_accepted_then_completes(service):
    reply = service.call("POST", "/v1/jobs", accuracy_job(model="m", model_version=3))
    job = reply.json()
    assert (reply.status, job["status"], job["verdict"]) == (202, "queued", None)
    assert job["model_version"] == "3"
    assert uuid.UUID(job["id"]).version == 4
    assert reply.headers["Location"] == job["links"]["self"]

    ended = service.get(job["links"]["self"] + "?wait=60")
    assert (ended["status"], ended["verdict"], ended["progress"]) == ("completed", "pass", 1)
    assert ended["values"] == {"accuracy": 0.75}
    assert ended["created_at"] <= ended["started_at"] <= ended["finished_at"]
    assert service.get(ended["links"]["run"])["results"]["accuracy"]["value"] == 0.75


@pytest.mark.parametrize(
    "query, headers",
    [
        ("?wait=60", {}),
        ("?wait=1m", {}),
        ("", {"Prefer": "x=1, wait=60"}),
        ("", {"Prefer": 'respond-async; Wait = "60"'}),
    ],
)
def test_waiting_gives_the_ended_job(service, query, headers):
    reply = service.call("POST", f"/v1/jobs{query}", accuracy_job(least=0.9), headers)
    assert (reply.status, reply.json()["verdict"]) == (200, "fail")


def test_a_preference_may_be_on_a_later_line(service):
    body = json.dumps(accuracy_job()).encode()
    connection = http.client.HTTPConnection("127.0.0.1", service.port)
    connection.putrequest("POST", "/v1/jobs")
    connection.putheader("Content-Length", len(body))
    connection.putheader("Prefer", "respond-async")
    connection.putheader("Prefer", "wait=60")
    connection.endheaders(body)
    assert connection.getresponse().status == 200
    connection.close()


def test_the_body_is_json_whatever_its_type_or_mark(service):
    body = b"\xef\xbb\xbf" + json.dumps(accuracy_job()).encode()
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    assert service.call("POST", "/v1/jobs", body, headers).status == 202


@pytest.mark.parametrize(
    "body, words",
    [
        (b"", "empty"),
        (b'{\n"metrics": [,]}', "line 2"),
        (b'{"model": "a", "model": "b"}', "duplicate"),
        (b'{"min": NaN}', "NaN"),
        (b"{'model': 'a'}", "double quotes"),
        ("{}".encode("utf-16"), "UTF-8"),
        (b"[" * 100_000, "depth"),
    ],
)
def test_malformed_json_is_400(service, body, words):
    assert_problem(service.call("POST", "/v1/jobs", body), 400, words)


def test_an_invalid_job_is_422_with_every_fault(service):
    job = accuracy_job(treshold=[], timeout_seconds=-1)
    problem = assert_problem(service.call("POST", "/v1/jobs", job), 422)
    assert {fault["pointer"] for fault in problem["errors"]} == {"/treshold", "/timeout_seconds"}


@pytest.mark.parametrize(
    "ref, words",
    [
        ("file:table.csv", "--data-root"),
        ("dataset:nothing", "no upload"),
        ("sha256:" + "0" * 64, "no upload"),
        ("{remote}/table.csv", "--allow-url"),
    ],
)
def test_refs_that_cannot_be_opened_are_refused_at_once(fresh, remote, ref, words):
    job = accuracy_job(dataset={"table": ref.format(remote=remote.url)})
    reply = fresh.call("POST", "/v1/jobs", job)
    assert assert_problem(reply, 422, words)["errors"][0]["pointer"] == "/dataset/table"
    assert remote.calls == []


def test_a_fault_in_the_data_fails_the_job_alone(service):
    run = service.evaluate(accuracy_job(dataset={"table": "file:no/such.csv"}))
    assert (run["status"], run["verdict"]) == ("failed", "na")
    assert "no/such.csv" in run["error"]["detail"]
    assert service.get(f"/v1/jobs/{run['id']}")["error"] == run["error"]
    assert service.evaluate(accuracy_job())["verdict"] == "pass"


def test_a_dry_run_stores_nothing_and_lists_the_sample(fresh):
    plain = fresh.call("POST", "/v1/jobs?dry_run=true", accuracy_job())
    assert (plain.status, plain.json()) == (200, {"valid": True, "sample": None})
    job = accuracy_job(of=20, sample={"size": 5, "seed": 7})
    sample = fresh.call("POST", "/v1/jobs?dry_run=true", job).json()["sample"]
    lowest = sorted(range(20), key=lambda row: sha256(f"7:{row}".encode()).digest())[:5]
    assert {int(each) for each in sample["ids"]} == set(lowest)
    assert_problem(fresh.call("POST", "/v1/jobs?dry_run=true", {}), 422)
    assert fresh.get("/v1/jobs")["items"] == []


def test_an_idempotency_key_gives_one_job(fresh):
    def post(job):
        return fresh.call("POST", "/v1/jobs", job, {"Idempotency-Key": "build-17"})

    with ThreadPoolExecutor(8) as threads:
        ids = {reply.json()["id"] for reply in threads.map(post, [accuracy_job()] * 16)}
    reordered = dict(reversed(accuracy_job().items()))
    assert ids == {post(reordered).json()["id"]}
    assert_problem(post(accuracy_job(least=0.1)), 422, "different job")
    assert len(fresh.get("/v1/jobs")["items"]) == 1


def test_an_unchanged_job_is_304(one_worker, remote):
    submit_and_start(one_worker, remote.job())
    path = f"/v1/jobs/{one_worker.submit(remote.job())}"
    known = {"If-None-Match": one_worker.call("GET", path).headers["ETag"]}
    unchanged = one_worker.call("GET", path, headers=known)
    assert (unchanged.status, unchanged.body) == (304, b"")
    tag = known["If-None-Match"]
    for written in (f"W/{tag}", f'"other", {tag}', tag.strip('"')):
        assert one_worker.call("GET", path, headers={"If-None-Match": written}).status == 304
    remote.release()
    assert one_worker.call("GET", path + "?wait=60", headers=known).status == 200


def test_a_wait_that_runs_out_gives_the_job_as_it_is(one_worker, remote):
    reply = one_worker.call("POST", "/v1/jobs?wait=0.05", remote.job())
    assert reply.status == 202
    job_id = reply.json()["id"]
    assert one_worker.get(f"/v1/jobs/{job_id}?wait=0.05")["verdict"] is None
    assert_problem(one_worker.call("GET", f"/v1/runs/{job_id}"), 409, "not ended")
    assert_problem(one_worker.call("DELETE", f"/v1/runs/{job_id}"), 409, "not ended")


def test_a_run_can_be_waited_for(one_worker, remote):
    path = f"/v1/runs/{submit_and_start(one_worker, remote.job())}"
    assert_problem(one_worker.call("GET", f"{path}?wait=0.05"), 409, "not ended")
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(one_worker.get, f"{path}?wait=60")
        eventually(lambda: gauge(one_worker, "assay_http_waiters") == 1)
        remote.release()
        assert waiting.result() == one_worker.get(path)


def start_waiting(service, job_id):
    client = socket.create_connection(("127.0.0.1", service.port))
    client.sendall(f"GET /v1/jobs/{job_id}?wait=100 HTTP/1.0\r\n\r\n".encode())
    return client


def test_waiters_hold_no_thread_and_are_all_answered(one_worker, remote):
    job_id = submit_and_start(one_worker, remote.job())
    clients = [start_waiting(one_worker, job_id) for _ in range(200)]
    eventually(lambda: gauge(one_worker, "assay_http_waiters") == 200)
    assert one_worker.evaluate(accuracy_job())["verdict"] == "pass"
    remote.release()
    for client in clients:
        with client, client.makefile("rb") as reply:
            assert b'"status":"completed"' in reply.read()


def test_waiters_are_capped_and_those_who_leave_make_room(remote):
    flags = ["--allow-url", remote.url, "--max-connections", 32, "--drain-time", 0]
    with Service(flags=flags) as service:
        job_id = submit_and_start(service, remote.job())
        clients = [start_waiting(service, job_id) for _ in range(24)]
        eventually(lambda: gauge(service, "assay_http_waiters") == 24)
        assert_problem(service.call("GET", f"/v1/jobs/{job_id}?wait=60"), 429, "waiting")
        assert service.call("POST", "/v1/jobs?wait=60", remote.job()).status == 202
        for client in clients:
            client.close()
        eventually(lambda: gauge(service, "assay_http_waiters") == 0)


def test_cancel_stops_queued_and_running_jobs(one_worker, remote):
    running = submit_and_start(one_worker, remote.job(model="m"))
    queued = one_worker.submit(remote.job(model="m"))
    for job_id in (queued, running, running):
        job = one_worker.call("POST", f"/v1/jobs/{job_id}/cancel").json()
        assert (job["status"], job["verdict"], job["model"]) == ("cancelled", "na", "m")
        assert one_worker.run(job_id)["error"]["code"] == "cancelled"
    after = one_worker.evaluate(remote.job("/free"))
    assert after["status"] == "completed"
    assert status_of(one_worker, running) == "cancelled"
    assert_problem(one_worker.call("POST", f"/v1/jobs/{after['id']}/cancel"), 409, "ended")
    assert_problem(one_worker.call("POST", "/v1/jobs/nothing/cancel"), 404)


def test_a_timeout_fails_the_job(one_worker, remote):
    for job in (remote.job(timeout_seconds=0.1), accuracy_job(timeout_seconds=1e-6)):
        run = one_worker.evaluate(job)
        assert (run["status"], run["verdict"], run["error"]["code"]) == ("failed", "na", "timeout")


def test_a_quick_job_passes_long_ones_whatever_their_size(fresh):
    fresh.stop()
    fresh.flags += ["--workers", 1, "--drain-time", 0]
    fresh.start()
    long_ids = [fresh.submit(endless_job(fresh)) for _ in range(3)]
    assert fresh.evaluate(accuracy_job())["verdict"] == "pass"
    eventually(
        lambda: (
            sorted(status_of(fresh, each) for each in long_ids) == ["queued", "queued", "running"]
        )
    )
    assert fresh.evaluate(accuracy_job())["verdict"] == "pass"


def test_jobs_are_listed_by_their_end_and_in_the_order_of_the_queue(one_worker, remote):
    def ids(order):
        return [job["id"] for job in every_item(one_worker, f"/v1/jobs?order={order}&limit=2")]

    first = submit_and_start(one_worker, remote.job())
    queued = [one_worker.submit(remote.job()) for _ in range(3)]
    quick = one_worker.evaluate(accuracy_job())["id"]
    assert (ids("queue"), ids("ended")) == (queued, [quick])
    remote.release()
    one_worker.run(queued[-1])
    assert (ids("queue"), ids("ended")) == ([], [*reversed(queued), first, quick])
    assert_problem(one_worker.call("GET", "/v1/jobs?order=queue&status=failed"), 400)


def test_the_feed_gives_every_change_once(one_worker, remote):
    first = one_worker.evaluate(accuracy_job())["id"]
    mark = one_worker.get("/v1/jobs")["last_change"]
    assert one_worker.get(f"/v1/jobs?changed_after={mark}&wait=0.05")["items"] == []
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(one_worker.get, f"/v1/jobs?changed_after={mark}&wait=60")
        held = submit_and_start(one_worker, remote.job())
        assert [job["id"] for job in waiting.result()["items"]] == [held]
    queued = one_worker.submit(remote.job())
    one_worker.call("DELETE", f"/v1/runs/{first}")
    eventually(lambda: remote.calls)

    feed = one_worker.get(f"/v1/jobs?changed_after={mark}")
    assert [job["id"] for job in feed["items"]] == [held, queued]
    assert (feed["deleted"], [job["id"] for job in feed["running"]]) == ([first], [held])
    assert (feed["counts"]["queued"], feed["counts"]["running"]) == (1, 1)
    page = one_worker.get(f"/v1/jobs?changed_after={mark}&limit=1")
    rest = one_worker.get(f"/v1/jobs?changed_after={page['last_change']}")
    assert page["next_cursor"] and page["items"] + rest["items"] == feed["items"]
    assert one_worker.get(f"/v1/jobs?changed_after={feed['last_change']}")["items"] == []
    assert len(one_worker.get("/v1/jobs?changed_after=2020-01-01")["items"]) == 2

    by_status = one_worker.get("/v1/jobs?status=running,queued")["items"]
    assert [job["id"] for job in by_status] == [queued, held]
    assert one_worker.get("/v1/jobs?status=failed")["items"] == []
