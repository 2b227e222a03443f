"""Webhooks are owed from the moment that a job ends, whatever happens next."""

import base64
import json
import signal

import pytest
from service import Service, eventually
from small_jobs import accuracy_job, gauge


@pytest.fixture
def calling_back(remote, tmp_path):
    (tmp_path / "secret").write_bytes(b"whsec_" + base64.b64encode(b"s" * 32) + b"\n")
    flags = ["--webhook-url", f"{remote.url}/held", "--webhook-url", f"{remote.url}/hook?key=k3y"]
    flags += ["--webhook-secret-file", tmp_path / "secret", "--public-url", "https://example.com"]
    with Service(flags=flags) as service:
        yield service


def hooks(remote):
    return [call for call in remote.calls if call.path.startswith("/hook")]


def test_a_destination_that_hangs_holds_up_no_other(calling_back, remote):
    ids = [calling_back.evaluate(accuracy_job())["id"] for _ in range(3)]
    eventually(lambda: len(hooks(remote)) == 3)
    events = [json.loads(call.body) for call in hooks(remote)]
    assert [event["data"]["id"] for event in events] == ids
    assert (events[0]["type"], events[0]["data"]["verdict"]) == ("job.completed", "pass")
    assert events[0]["data"]["links"]["run"] == f"https://example.com/v1/runs/{ids[0]}"
    remote.release()
    eventually(lambda: gauge(calling_back, "assay_outbox_pending") == 0)
    assert len(remote.calls) == 6


def test_a_refused_delivery_outlives_a_crash_and_its_run(calling_back, remote):
    remote.release()
    remote.status = 500
    job_id = calling_back.evaluate(accuracy_job())["id"]
    eventually(lambda: "delivery_failed" in calling_back.log.read_text() and hooks(remote))
    assert calling_back.call("DELETE", f"/v1/runs/{job_id}").status == 204
    calling_back.stop(signal.SIGKILL)
    remote.status = 200
    calling_back.start()

    eventually(lambda: gauge(calling_back, "assay_outbox_pending") == 0)
    assert len(hooks(remote)) >= 2
    assert len({(call.headers["webhook-id"], call.body) for call in hooks(remote)}) == 1
    assert "k3y" not in calling_back.log.read_text()
    assert not any(b"k3y" in file.read_bytes() for file in calling_back.state.glob("assay.db*"))
