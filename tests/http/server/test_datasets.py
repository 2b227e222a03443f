"""Uploads."""

import random
import socket
from hashlib import sha256

from remote import TABLE
from service import eventually
from small_jobs import accuracy_job, assert_problem, every_item, submit_and_start

PERFECT = b"label,prediction\n1,1\n0,0\n"


def upload(service, body, name=None):
    reply = service.call("POST", "/v1/datasets" + (f"?name={name}" if name else ""), body)
    assert reply.status == 201, reply.body
    return reply.json()["ref"]


def files(service, folder):
    return [path.name for path in (service.state / folder).iterdir()]


def test_an_upload_comes_back_byte_for_byte(fresh):
    body = random.Random(1).randbytes(5_000_000)
    digest = sha256(body).hexdigest()
    assert upload(fresh, body, "big") == f"sha256:{digest}"
    for key in (f"sha256:{digest}", digest.upper(), "big", "dataset:big"):
        assert fresh.get(f"/v1/datasets/{key}")["bytes"] == len(body)
    assert fresh.call("GET", "/v1/datasets/big/content").body == body
    assert_problem(fresh.call("GET", "/v1/datasets/..%2Fassay.db/content"), 404)


def test_a_name_is_pinned_at_submission_and_its_upload_is_kept(one_worker, remote):
    ref = upload(one_worker, TABLE, "val")
    submit_and_start(one_worker, remote.job())
    variants = {"far": {"table": remote.url}}
    job_id = one_worker.submit(accuracy_job(dataset={"table": "dataset:val"}, variants=variants))
    for key in (ref, "val"):
        assert_problem(one_worker.call("DELETE", f"/v1/datasets/{key}"), 409, "needs")
    upload(one_worker, PERFECT, "val")
    remote.release()

    run = one_worker.run(job_id)
    assert (run["results"]["accuracy"]["value"], run["request"]["dataset"]["table"]) == (0.75, ref)
    later = one_worker.evaluate(accuracy_job(dataset={"table": "dataset:val"}))
    assert later["results"]["accuracy"]["value"] == 1
    assert one_worker.call("DELETE", f"/v1/datasets/{ref}").status == 204


def test_bytes_are_kept_once_until_their_last_name_goes(fresh):
    ref = upload(fresh, TABLE, "a")
    other = upload(fresh, PERFECT, "a")
    upload(fresh, TABLE, "b")
    upload(fresh, TABLE, "a")
    listed = [(each["name"], each["ref"]) for each in every_item(fresh, "/v1/datasets?limit=2")]
    assert listed == [("a", ref), ("b", ref), ("a", other)]
    assert len(fresh.get("/v1/datasets?name=a")["items"]) == len(files(fresh, "datasets")) == 2

    assert fresh.call("DELETE", "/v1/datasets/a").status == 204
    assert fresh.get("/v1/datasets/a")["ref"] == other
    assert fresh.call("GET", "/v1/datasets/b/content").body == TABLE
    for key in ("b", other):
        assert fresh.call("DELETE", f"/v1/datasets/{key}").status == 204
    assert files(fresh, "datasets") == []


def test_an_upload_that_is_cut_short_leaves_nothing(fresh):
    with socket.create_connection(("127.0.0.1", fresh.port)) as client:
        client.sendall(b"POST /v1/datasets HTTP/1.1\r\nHost: localhost\r\n")
        client.sendall(b"Content-Length: 1000\r\n\r\nonly this")
        eventually(lambda: files(fresh, "incoming"))
    eventually(lambda: not files(fresh, "incoming"))
    assert fresh.get("/v1/datasets")["items"] == []


def test_a_form_or_a_bad_name_is_refused(fresh):
    form = {"Content-Type": "multipart/form-data; boundary=x"}
    assert_problem(fresh.call("POST", "/v1/datasets", TABLE, form), 415, "--data-binary")
    for name in ("", "a%0Ab", "n" * 201):
        assert_problem(fresh.call("POST", f"/v1/datasets?name={name}", TABLE), 400, "name")
    assert files(fresh, "datasets") == []
