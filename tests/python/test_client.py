"""The Python client against the real server."""

import html
import http.server
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading

import assay
import numpy as np
import pandas as pd
import pytest
from service import ROOT, Service, eventually

CLIENT = ROOT / "clients" / "python"
FRAME = pd.DataFrame({"label": [0, 1, 1, 0], "prediction": [0, 1, 0, 0]})


def accuracy_job(table=FRAME, least=0.7, **dataset):
    return {
        "model": "team/a b",
        "dataset": dataset or {"table": table},
        "metrics": ["classification.accuracy"],
        "thresholds": [{"metric": "accuracy", "min": np.float32(least)}],
    }


def test_a_passing_run_is_promoted(client, fresh):
    run = client.evaluate(accuracy_job())
    assert (run.verdict, run.values) == ("pass", {"accuracy": 0.75})
    run.raise_for_verdict()
    run.promote("champion", reason="the first release")
    assert fresh.get("/v1/models/team%2Fa%20b/aliases/champion")["run"] == run.id
    assert client.run(run.id).json == fresh.get(f"/v1/runs/{run.id}")


@pytest.mark.parametrize(
    ("job", "words"),
    [
        (accuracy_job(least=0.875), "fail: accuracy is 0.75"),
        (accuracy_job() | {"thresholds": []}, "no thresholds"),
        (accuracy_job(FRAME.assign(label=[0, 1, None, 0])), "the job failed: .*line 4"),
    ],
)
def test_any_other_run_raises_with_its_reasons(client, fresh, job, words):
    run = client.evaluate(job)
    for call in (run.raise_for_verdict, run.promote):
        with pytest.raises(assay.VerdictError, match=words):
            call()
    assert fresh.call("GET", "/v1/models/team%2Fa%20b/aliases/champion").status == 404


def test_a_refused_job_names_each_mistake(client):
    with pytest.raises(assay.RequestError, match='/treshold: .*"thresholds"') as raised:
        client.evaluate(accuracy_job() | {"treshold": 1})
    assert pickle.loads(pickle.dumps(raised.value)).status == 422


def test_files_and_folders_are_uploaded_once(client, fresh, tmp_path):
    def uploads():
        calls = [(line.get("method"), line.get("path")) for line in fresh.log_lines()]
        return calls.count(("POST", "/v1/datasets"))

    for copy in ("first", "second"):
        folder = shutil.copytree(ROOT / "examples" / "tracking", tmp_path / copy)
        (folder / "truth" / ".env").write_text(copy)
        os.utime(folder / "clean" / "dock.txt", (len(copy), len(copy)))
        dataset = {"truth": folder / "truth", "predictions": folder / "clean"}
        run = client.evaluate({"dataset": dataset, "metrics": ["tracking.hota"]})
        assert 0.5 < run.values["hota"] < 1
    ref = client.upload(tmp_path / "first" / "job.json", name="a job")
    assert fresh.get("/v1/datasets?name=a%20job")["items"][0]["ref"] == ref
    assert eventually(lambda: uploads() >= 3 and uploads()) == 3


@pytest.mark.parametrize("marker", ["_temporary", "_delta_log"])
def test_an_empty_marker_folder_reaches_the_server(client, fresh, tmp_path, marker):
    (tmp_path / marker).mkdir()
    (tmp_path / "part-0.csv").write_text("label,prediction\n1,1\n")
    job = {"dataset": {"table": client.upload(tmp_path)}, "metrics": ["classification.accuracy"]}
    assert f"it has a {marker} folder" in fresh.evaluate(job)["error"]["detail"]


def test_frames_join_on_their_index(client):
    shuffled = FRAME.prediction.iloc[[2, 3, 0, 1]]
    job = accuracy_job(truth=FRAME.label, predictions=shuffled, columns={"id": ""})
    assert client.evaluate(job).values == {"accuracy": 0.75}


def test_frames_whose_indexes_are_out_of_step_are_not_paired_by_position(client):
    frame = FRAME.set_axis([17, 4, 9, 30])
    job = accuracy_job(
        truth=frame.label, predictions=frame.prediction.iloc[[0, 2, 1, 3]], least=0.1
    )
    assert client.evaluate(job).verdict == "na"


def test_a_split_pairs_with_a_fresh_frame_of_predictions(client):
    job = accuracy_job(truth=FRAME.label.set_axis([17, 4, 9, 30]), predictions=FRAME.prediction)
    assert client.evaluate(job).verdict == "pass"


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_numbers_and_lists_arrive_whole(client, library):
    frame_of = pytest.importorskip(library).DataFrame
    rng = np.random.default_rng(1)
    labels, scores = rng.integers(0, 1500, 20), rng.dirichlet(np.ones(1500), 20)
    right = scores[range(20), labels]
    job = {"metrics": ["classification.log_loss"]}
    lists = frame_of({"label": labels, "p": list(scores)})
    run = client.evaluate(job | {"dataset": {"table": lists, "columns": {"score_": "p"}}})
    assert run.values["log_loss"] == pytest.approx(-np.log(right).mean(), rel=1e-12)
    flat = frame_of({"label": scores[:, 0], "prediction": right})
    run = client.evaluate({"dataset": {"table": flat}, "metrics": ["regression.mae"]})
    assert run.values["mae"] == pytest.approx(np.abs(scores[:, 0] - right).mean(), rel=1e-12)


def test_a_notebook_gets_the_report_in_a_sandbox(client):
    run = client.evaluate(accuracy_job() | {"model": '"><script>alert(1)</script>'})
    shown = run._repr_html_()
    assert shown.startswith('<iframe sandbox="allow-scripts"')
    assert shown.count("<") == 2
    assert run.report() in html.unescape(shown)


def test_a_lost_reply_makes_no_second_job(fresh):
    replies = []

    class FlakyProxy(http.server.BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = fresh.call(self.command, self.path, body or None, dict(self.headers))
            replies.append(self.path)
            if replies.count(self.path) == 1:
                return
            self.send_response(502 if replies.count(self.path) == 2 else reply.status)
            self.end_headers()
            self.wfile.write(reply.body)

        do_GET = do_POST = forward

    with http.server.HTTPServer(("127.0.0.1", 0), FlakyProxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        run = assay.Client(f"http://127.0.0.1:{proxy.server_port}").evaluate(accuracy_job())
        proxy.shutdown()
    assert replies.count("/v1/jobs") == 3
    assert [job["id"] for job in fresh.get("/v1/jobs")["items"]] == [run.id]


def test_a_server_that_stays_away_is_an_error(fresh):
    fresh.stop()
    with pytest.raises(assay.AssayError, match="cannot reach"):
        assay.Client(fresh.url, retry_seconds=0.2).evaluate(accuracy_job())


def test_a_submitter_promotes_under_a_policy(tmp_path, monkeypatch):
    owner, submitter = "o" * 32, "s" * 32
    tokens = tmp_path / "tokens"
    tokens.write_text(f"{owner} name=risk\n{submitter} name=ci role=submitter models=fraud-*\n")
    with Service(flags=["--token-file", tokens]) as service:
        truth = assay.Client(service.url, owner).upload(FRAME.label)
        gate = {"metrics": ["classification.accuracy"], "dataset": {"truth": truth}}
        gate["thresholds"] = [{"metric": "accuracy", "min": 0.7}]
        service.headers["Authorization"] = f"Bearer {owner}"
        policy = {"models": ["fraud-*"], "job": gate}
        assert service.call("PUT", "/v1/policies/fraud", policy).status == 201
        with pytest.raises(assay.RequestError, match="401"):
            assay.Client(service.url).upload(FRAME)

        monkeypatch.setenv("ASSAY_SERVER", service.url)
        monkeypatch.setenv("ASSAY_TOKEN", submitter)
        job = {"policy": "fraud", "model": "fraud-eu"}
        good, bad = (
            assay.Client().evaluate(job | {"dataset": {"predictions": predictions}})
            for predictions in (FRAME.prediction, 1 - FRAME.prediction)
        )
        good.promote("champion")
        with pytest.raises(assay.RequestError, match="409"):
            bad.promote("champion")
        assert service.get("/v1/models/fraud-eu/aliases/champion")["run"] == good.id


def python(service, *arguments, path=CLIENT):
    env = {**os.environ, "PYTHONPATH": str(path), "ASSAY_SERVER": service.url}
    return subprocess.Popen(
        [sys.executable, *arguments], env=env, stdout=subprocess.PIPE, text=True
    )


def test_ctrl_c_cancels_the_job(one_worker, remote):
    job = remote.job()
    script = (
        "import assay, signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        f"assay.Client().evaluate({job})"
    )
    with python(one_worker, "-c", script) as process:
        (running,) = eventually(lambda: one_worker.get("/v1/jobs?status=running")["items"])
        process.send_signal(signal.SIGINT)
    assert one_worker.run(running["id"])["status"] == "cancelled"
    assert len(one_worker.get("/v1/jobs")["items"]) == 1


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_installed_client_runs_the_example(fresh, tmp_path, origin):
    def run(*command):
        subprocess.run(command, check=True, cwd=tmp_path, stdout=subprocess.DEVNULL)

    def pip(*arguments):
        run(sys.executable, "-m", "pip", *arguments, "--no-index", "--no-build-isolation")

    source = shutil.copytree(CLIENT, tmp_path / "repository" / "clients" / "python")
    if origin == "wheel":
        pip("wheel", source)
        (package,) = tmp_path.glob("*-py3-none-any.whl")
    else:
        git = ("git", "-C", "repository", "-c", "user.name=test", "-c", "user.email=test@localhost")
        for command in (("init",), ("add", "."), ("commit", "-m", "The client")):
            run(*git, *command)
        package = f"git+file://{tmp_path}/repository#subdirectory=clients/python"
    pip("install", "--target", "site", package)
    assert (tmp_path / "site" / "assay" / "py.typed").exists()
    with python(fresh, ROOT / "examples" / "python" / "gate.py", path=tmp_path / "site") as process:
        assert process.stdout.read().startswith("pass {'roc_auc': 0.99")
    assert fresh.get("/v1/models/tumours/aliases/champion")["run"]
