"""The token file: its attributes, its errors and its reloading."""

import http.client
import json
import re
import signal

import pytest
from service import Service, eventually
from small_jobs import accuracy_job
from teams import Client


def status_of(teams, token):
    return teams[token].call("GET", "/v1/identity").status


def logged(teams, event):
    return [line for line in teams.service.log_lines() if line["event"] == event]


def test_a_token_knows_itself(teams, fresh):
    assert teams["fraud-submitter"].get("/v1/identity") == {
        "name": "fraud-submitter",
        "role": "submitter",
        "models": ["fraud-*", "credit"],
        "refs": ["file:fraud/"],
    }
    assert fresh.get("/v1/identity") == {
        "name": None,
        "role": "admin",
        "models": None,
        "refs": None,
    }


def test_jobs_runs_and_the_log_carry_the_name(teams):
    client = teams["submitter"]
    job = client.call("POST", "/v1/jobs", accuracy_job(model_version="7")).json()
    assert job["submitted_by"] == client.run(job["id"])["submitted_by"] == "submitter"
    for query, count in [("submitted_by=submitter&model_version=7", 1), ("submitted_by=admin", 0)]:
        assert len(client.get(f"/v1/runs?{query}")["items"]) == count
    eventually(lambda: "submitter" in [line.get("token") for line in logged(teams, "request")])


def test_plain_tokens_get_names_and_the_lesser_of_two_roles(tmp_path):
    (tmp_path / "tokens").write_text("one\ntwo read-write\ntwo read-only\n")
    with Service(flags=["--token-file", tmp_path / "tokens"]) as service:
        one, two = (Client(service, token).get("/v1/identity") for token in ("one", "two"))
    assert (one["role"], two["role"]) == ("admin", "reader")
    assert re.fullmatch("[0-9a-f]{12}", one["name"]) and one["name"] != two["name"]


@pytest.mark.parametrize(
    "line",
    [
        "hidden role=owner",
        "hidden role=admin role=reader",
        "hidden model=fraud",
        "hidden models=",
        "hidden models=a, b",
        "hidden models=a*b",
        "hidden name=",
        "hidden refs=evals/fraud",
        "hidden refs=file:../x",
        "hidden hidden",
        "name=hidden role=reader",
        "fine name=hidden",
    ],
)
def test_a_doubtful_line_is_refused_without_being_quoted(tmp_path, line):
    (tmp_path / "tokens").write_text(f"fine\n{line}\n")
    with pytest.raises(RuntimeError, match=r"line 2|lines 1 and 2") as refusal:
        Service(flags=["--token-file", tmp_path / "tokens"]).start()
    assert "hidden" not in str(refusal.value)


def test_the_file_is_read_again_when_it_changes_or_a_link_moves(teams, tmp_path):
    teams.tokens.write_text("second\n")
    eventually(lambda: status_of(teams, "second") == 200)
    assert status_of(teams, "admin") == 401

    (tmp_path / "mounted").write_text("third\n")
    (tmp_path / "link").symlink_to("mounted")
    (tmp_path / "link").rename(teams.tokens)
    eventually(lambda: status_of(teams, "third") == 200)


@pytest.mark.parametrize(
    "line, status",
    [
        ("", 401),
        ("ci role=reader", 403),
        ("ci role=submitter models=vision-*", 404),
        ("ci role=submitter models=credit", 200),
    ],
)
def test_a_request_under_way_is_held_to_the_new_tokens(teams, line, status):
    def load(text, marker):
        teams.tokens.write_text(f"admin\n{marker}\n{text}\n")
        teams.service.process.send_signal(signal.SIGHUP)
        eventually(lambda: status_of(teams, marker) == 200)

    def begin(method, path, headers):
        connection = http.client.HTTPConnection("127.0.0.1", teams.service.port, timeout=60)
        connection.request(method, path, headers={"Authorization": "Bearer ci", **headers})
        return connection

    load("ci role=submitter models=credit", "first")
    admin = teams["admin"]
    body = json.dumps({"run": admin.evaluate(accuracy_job(model="credit"))["id"]}).encode()
    last_change = admin.get("/v1/jobs")["last_change"]
    feed = begin("GET", f"/v1/jobs?changed_after={last_change}&wait=60", {})
    headers = {"Content-Length": str(len(body)), "Expect": "100-continue"}
    promotion = begin("PUT", "/v1/models/credit/aliases/champion", headers)
    assert b" 100 " in promotion.sock.recv(100)

    load(line, "second")
    promotion.send(body)
    assert promotion.getresponse().status == status
    assert len(admin.get("/v1/models/credit/aliases")["items"]) == (status == 200)
    for model in ("credit", "vision-a"):
        admin.evaluate(accuracy_job(model=model))
    reply = feed.getresponse()
    assert reply.status == (200 if line else 401)
    assert (b'"credit"' in reply.read()) == (status in (200, 403))
    feed.close()
    promotion.close()


@pytest.mark.parametrize("text", ["new role=nobody\n", "", None])
def test_a_bad_file_leaves_the_old_tokens(teams, text):
    teams.tokens.unlink() if text is None else teams.tokens.write_text(text)
    eventually(lambda: logged(teams, "tokens_not_reloaded"))
    assert (status_of(teams, "admin"), status_of(teams, "new")) == (200, 401)


def test_sighup_reloads_and_never_stops_the_server(teams, fresh):
    teams.service.process.send_signal(signal.SIGHUP)
    fresh.process.send_signal(signal.SIGHUP)
    eventually(lambda: logged(teams, "tokens_reloaded"))
    assert status_of(teams, "admin") == fresh.call("GET", "/readyz").status == 200
