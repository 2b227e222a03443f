"""What webhook receivers and MLflow get from the server."""

import base64
import json
import os
import shutil
import signal
import subprocess
import urllib.error
import urllib.request

import pytest
from command import HELMET, answers, free_ports, helmet_job
from model_server import ModelServer, Response
from service import ROOT, Service, eventually

VERIFIER = ROOT / "tests" / "http" / "server" / "webhooks"
SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()
PUBLIC_URL = "https://assay.test"
API = "/api/2.0/mlflow/"
JOB = helmet_job(
    model="casque <é>",
    tags={"branch": "main", "../odd?": "x"},
    variants={name: {"predictions": "file:fog-3.json"} for name in ("fog", "..", "a?", "a!")},
    metrics=[
        "object_detection.map",
        {"name": "object_detection.ap", "config": {"class": "absent"}},
    ],
)


def delivered(service, count=1):
    eventually(lambda: sum(line["event"] == "delivered" for line in service.log_lines()) >= count)


def verifies(request, secret=SECRET, extra=""):
    body = request.body.decode() + extra
    message = json.dumps({"secret": secret, "headers": dict(request.headers), "body": body})
    command = ["node", VERIFIER / "verify.js"]
    return subprocess.run(command, input=message, text=True, capture_output=True).returncode == 0


@pytest.mark.skipif(not (VERIFIER / "node_modules").exists(), reason=f"run npm ci in {VERIFIER}")
def test_the_specifications_library_accepts_each_attempt(tmp_path):
    (tmp_path / "secret").write_text(SECRET + "\r\n")
    with ModelServer() as receiver:
        replies = iter([Response(302, b"", {"Location": "/elsewhere"}), Response(204)])
        receiver.behaviour = lambda _: next(replies)
        url = f"{receiver.url}/hook?key=hidden"
        flags = ("--webhook-url", url, "--webhook-secret-file", tmp_path / "secret")
        with Service(HELMET, flags) as running:
            run = running.evaluate(JOB)
            delivered(running)
            assert "hidden" not in running.log.read_text()
    first, second = receiver.requests
    assert first.path == second.path == "/hook?key=hidden"
    assert first.headers["webhook-id"] == second.headers["webhook-id"] == run["id"]
    assert verifies(first) and verifies(second)
    assert not verifies(first, extra=" ")
    assert not verifies(first, secret="whsec_" + "A" * 32)


@pytest.mark.parametrize("secret", ["", "whsec_c2hvcnQ=", "whsec_" + "?" * 40, "A" * 100])
def test_a_weak_or_garbled_secret_stops_the_server(tmp_path, secret):
    (tmp_path / "secret").write_text(secret)
    with pytest.raises(RuntimeError, match="24 to 64 bytes"), ModelServer() as receiver:
        flags = ("--webhook-url", receiver.url, "--webhook-secret-file", tmp_path / "secret")
        Service(flags=flags).start()


def test_a_receiver_can_ask_for_a_pause_or_refuse_a_message_for_good(tmp_path):
    (tmp_path / "secret").write_text(SECRET)
    replies = [Response(410), Response(429, b"", {"Retry-After": 2}), Response(204)]
    with ModelServer() as receiver:
        receiver.behaviour = lambda _: replies.pop(0)
        flags = ("--webhook-url", receiver.url, "--webhook-secret-file", tmp_path / "secret")
        with Service(HELMET, flags) as running:
            refused = running.evaluate(JOB)["id"]
            eventually(lambda: receiver.requests)
            paused = running.evaluate(JOB)["id"]
            delivered(running)
    assert [call.headers["webhook-id"] for call in receiver.requests] == [refused, paused, paused]
    _, first, second = (int(call.headers["webhook-timestamp"]) for call in receiver.requests)
    assert second - first >= 2


class MockMlflow:
    """The routes that Assay uses. Like MLflow's file store, it keeps a repeated value twice."""

    def __init__(self):
        self.experiments = []
        self.runs = []

    def __call__(self, route, body):
        if route.startswith("experiments/get-by-name"):
            if not self.experiments:
                return Response(404, b'{"error_code": "RESOURCE_DOES_NOT_EXIST"}')
            return {"experiment": {"experiment_id": "1"}}
        if route == "experiments/create":
            self.experiments.append(body["name"])
            return {"experiment_id": "1"}
        if route == "runs/search":
            return {"runs": self.runs} if self.runs else {}
        if route == "runs/create":
            info = {"run_id": str(len(self.runs)), "run_name": body["run_name"]}
            self.runs.append({"info": info, "data": {"metrics": [], "tags": body["tags"]}})
            return {"run": self.runs[-1]}
        run = self.runs[int(body["run_id"])]
        if route == "runs/update":
            run["info"]["status"] = body["status"]
        for kind, items in run["data"].items():
            items.extend(body.get(kind, []))
        return {}


@pytest.fixture
def mock_mlflow():
    return MockMlflow()


@pytest.fixture
def real_mlflow(tmp_path):
    if not shutil.which("mlflow"):
        pytest.skip("mlflow is not on PATH")
    [port] = free_ports(1)
    command = ["mlflow", "server", "--host=127.0.0.1", f"--port={port}", "--workers=1"]
    command += ["--backend-store-uri=sqlite:///mlflow.db"]
    settings = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(route, body):
        data = json.dumps(body).encode() if body else None
        headers = {"Content-Type": "application/json"}
        url = f"http://127.0.0.1:{port}{API}{route}"
        try:
            return json.load(opener.open(urllib.request.Request(url, data, headers)))
        except urllib.error.HTTPError as refusal:
            return Response(refusal.code, refusal.read())

    with subprocess.Popen(
        command, cwd=tmp_path, env=os.environ | settings, start_new_session=True
    ) as server:
        try:
            eventually(lambda: answers(port))
            yield ask
        finally:
            os.killpg(server.pid, signal.SIGKILL)


@pytest.mark.parametrize("kind", ["mock_mlflow", "real_mlflow"])
def test_mlflow_gets_each_value_once_though_replies_are_lost(kind, request):
    mlflow = request.getfixturevalue(kind)
    to_lose = ["start_time", "metrics"]  # the run's creation, then its values
    sent = []

    def relay(call):
        body = json.loads(call.body or "{}")
        sent.extend(metric["key"] for metric in body.get("metrics", []))
        reply = mlflow(call.path.removeprefix(API), body)
        return Response(502) if to_lose and to_lose[0] in body and to_lose.pop(0) else reply

    with ModelServer() as proxy:
        proxy.behaviour = relay
        flags = ("--mlflow-url", proxy.url + "/", "--mlflow-experiment", "gates & co")
        flags += ("--public-url", PUBLIC_URL)
        with Service(HELMET, flags, {"MLFLOW_TRACKING_TOKEN": "token"}) as running:
            run = running.evaluate(JOB)
            delivered(running)
    assert not to_lose and len(sent) == len(set(sent))
    assert {call.headers["Authorization"] for call in proxy.requests} == {"Bearer token"}

    [logged] = mlflow("runs/search", {"experiment_ids": ["1"]})["runs"]
    tags, values = ({x["key"]: x["value"] for x in logged["data"][k]} for k in ("tags", "metrics"))
    assert logged["info"]["status"] == "FINISHED"
    assert logged["info"]["run_name"] == f"casque <é> {run['id'][:8]}"
    assert (tags["assay.verdict"], tags["assay.tag.branch"]) == ("pass", "main")
    assert tags["assay.report"] == f"{PUBLIC_URL}/v1/runs/{run['id']}/report.html"
    fog = run["results"]["map"]["variants"]["fog"]
    assert values["map"] == run["results"]["map"]["value"]
    assert values["variants/fog/map"] == fog["value"]
    assert values["degradation_percent/fog/map"] == fog["degradation_percent"]
    assert len(values) == 1 + 2 * len(JOB["variants"]), "ap and the score are undefined"


def mlflow_run(relay, wait):
    with ModelServer() as proxy:
        proxy.behaviour = lambda call: relay(
            call.path.removeprefix(API), json.loads(call.body or "{}")
        )
        with Service(HELMET, ("--mlflow-url", proxy.url)) as running:
            running.evaluate(helmet_job())
            wait(running)


def test_a_server_that_ignores_the_filter_keeps_its_own_runs(mock_mlflow):
    training = {"info": {"run_id": "0"}, "data": {"metrics": [], "tags": []}}
    mock_mlflow.runs.append(json.loads(json.dumps(training)))
    mlflow_run(mock_mlflow, delivered)
    assert mock_mlflow.runs[0] == training
    assert mock_mlflow.runs[1]["info"]["status"] == "FINISHED"


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Response(403, b"Invalid Host header"), "HTTP 403: Invalid Host header"),
        ({"experiment": {"experiment_id": "1", "lifecycle_stage": "deleted"}}, "restore it"),
    ],
)
def test_mlflows_refusal_is_logged_in_its_own_words(reply, words):
    mlflow_run(lambda *_: reply, lambda it: eventually(lambda: words in it.log.read_text()))
