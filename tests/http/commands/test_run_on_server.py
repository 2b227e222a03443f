"""`assay run --server`."""

import csv
import json
import os
import signal
import threading

import pytest
from command import ERROR, FAIL, HELMET, NA, PASS, assay, finish, helmet_job, run_job, start
from model_server import HANG_UP, ModelServer, Response
from service import Service, eventually

TOKEN = "a-token-for-these-tests-only"


@pytest.fixture
def fresh():
    with Service() as running:
        yield running


def uploads(service):
    return {item["ref"] for item in service.get("/v1/datasets")["items"]}


def test_the_server_gives_the_local_result_and_gets_each_file_once(fresh, tmp_path):
    words = ("run", HELMET / "job.json", "--json")
    rehearsal = assay(*words, "--server", fresh.url, "--dry-run")
    assert len(json.loads(rehearsal.stdout)["would_upload"]) == 4 and not uploads(fresh)

    remote = assay(*words, "--server", fresh.url + "/")
    assert (remote.returncode, len(uploads(fresh))) == (FAIL, 4)
    run = json.loads(remote.stdout)
    assert run == fresh.get(f"/v1/runs/{run['id']}")
    assert run["results"] == json.loads(assay(*words).stdout)["results"]

    rehearsal = assay(*words, "--server", fresh.url, "--dry-run")
    assert rehearsal.returncode == PASS and "upload" not in rehearsal.stderr
    files = ("--history=history.csv", "--report=report.html")
    assert assay(*words, "--server", fresh.url, *files, cwd=tmp_path).returncode == FAIL
    rows = list(csv.DictReader((tmp_path / "history.csv").read_text().splitlines()))
    assert [float(row["values.map"]) for row in rows] == [run["results"]["map"]["value"]] * 2
    assert "helmet-detector" in (tmp_path / "report.html").read_text()
    assay(*words, "--history=alone.csv", cwd=tmp_path)
    assert next(csv.reader((tmp_path / "alone.csv").read_text().splitlines())) == list(rows[0])


@pytest.mark.parametrize("ref", ["file:absent.json", "file:../x.json", "sha256:" + "0" * 64])
def test_a_variant_that_cannot_be_sent_is_na_as_in_a_local_run(fresh, ref):
    job = helmet_job(
        variants={"fog": {"predictions": ref}, "blur": {"predictions": "file:blur-2.json"}},
        thresholds=[{"metric": "map", "max_degradation_percent": 20}],
    )
    for flags in [(), ("--server", fresh.url)]:
        code, run = run_job(job, "--data-root", HELMET, *flags)
        variants = run["results"]["map"]["variants"]
        assert (code, variants["fog"]["value"]) == (NA, None)
        assert ref in variants["fog"]["reason"] and variants["blur"]["value"] > 0.6
        assert run_job(job, "--data-root", HELMET, "--dry-run", *flags)[0] == ERROR


def test_the_servers_own_file_never_stands_in_for_a_missing_one(tmp_path):
    (tmp_path / "truth.json").write_bytes((HELMET / "truth.json").read_bytes())
    with Service(data_root=HELMET) as running:
        assert run_job(helmet_job(), "--server", running.url, cwd=tmp_path)[0] == ERROR


def test_the_servers_messages_name_the_local_file(fresh, tmp_path):
    (tmp_path / "truth.json").write_bytes((HELMET / "truth.json").read_bytes())
    (tmp_path / "clean.json").write_text('[{"image_id": 1, "bbox": [')
    (tmp_path / "job.json").write_text(json.dumps(helmet_job()))
    done = assay("run", "job.json", "--server", fresh.url, "--junit=junit.xml", cwd=tmp_path)
    assert done.returncode == ERROR
    for text in (done.stderr, (tmp_path / "junit.xml").read_text()):
        assert "dataset.predictions (file:clean.json)" in text


def test_a_folder_uploads_as_the_same_bytes_whatever_its_times_and_modes(fresh, tmp_path):
    names = ["a.txt", "deep/é" + "x" * 150 + ".txt"]
    for folder, score in [("truth", ""), ("found", " 0.9")]:
        (tmp_path / folder / "deep").mkdir(parents=True)
        for name in names:
            (tmp_path / folder / name).write_text(f"0 0.5 0.5 0.2 0.2{score}\n")
    job = helmet_job(dataset={"truth": "file:truth", "predictions": "file:found", "format": "yolo"})
    code, run = run_job(job, "--server", fresh.url, cwd=tmp_path)
    assert (code, run["results"]["map"]["samples"]) == (PASS, 2)
    before = uploads(fresh)
    os.utime(tmp_path / "truth" / "a.txt", (1, 1))
    os.chmod(tmp_path / "truth" / "a.txt", 0o600)
    (tmp_path / "truth" / ".secret").write_text("stays here")
    assert run_job(job, "--server", fresh.url, cwd=tmp_path)[0] == PASS
    assert uploads(fresh) == before


@pytest.mark.parametrize("marker", ["_temporary", "_delta_log"])
def test_an_empty_marker_folder_reaches_the_server(fresh, tmp_path, marker):
    (tmp_path / "parts" / marker).mkdir(parents=True)
    (tmp_path / "parts" / "part-0.csv").write_text("label,prediction\n1,1\n")
    job = {"dataset": {"table": "file:parts"}, "metrics": ["classification.accuracy"]}
    code, run = run_job(job, "--server", fresh.url, cwd=tmp_path)
    assert code == ERROR and f"it has a {marker} folder" in run["error"]["detail"]


@pytest.mark.parametrize("ref", ["file:../outside.json", "file:link.json", "file:."])
def test_nothing_outside_the_data_root_is_uploaded(fresh, tmp_path, ref):
    (tmp_path / "outside.json").write_text("[]")
    (tmp_path / "root").mkdir()
    (tmp_path / "root" / "link.json").symlink_to("../outside.json")
    job = helmet_job(dataset={"truth": ref, "predictions": ref})
    code, run = run_job(job, "--server", fresh.url, cwd=tmp_path / "root")
    assert (code, uploads(fresh)) == (ERROR, set())
    assert "out of the data root" in run["error"]["detail"]


def test_an_upload_past_the_limit_is_named():
    with Service(flags=("--max-upload", "1KiB")) as small:
        code, run = run_job(helmet_job(), "--server", small.url, "--data-root", HELMET)
    assert (code, run["error"]["code"]) == (ERROR, "limit_exceeded")
    assert "file:truth.json" in run["error"]["detail"]


def test_tokens_and_health(tmp_path):
    (tmp_path / "tokens").write_text(f"# CI\r\n{TOKEN}\r\n")
    with Service(flags=("--token-file", tmp_path / "tokens")) as locked:
        words = (helmet_job(), "--server", locked.url, "--data-root", HELMET)
        assert "ASSAY_TOKEN" in run_job(*words)[1]["error"]["detail"]
        assert run_job(*words, env={"ASSAY_TOKEN": "wrong"})[0] == ERROR
        assert run_job(*words, env={"ASSAY_TOKEN": TOKEN + "\n"})[0] == PASS
        assert run_job(*words, "--token-file", tmp_path / "tokens")[0] == PASS
        assert assay("health", "--listen", f"127.0.0.1:{locked.port}").returncode == 0


def test_an_alias_is_a_baseline(fresh):
    flags = ("--server", fresh.url, "--data-root", HELMET)
    _, champion = run_job(helmet_job(model="m"), *flags)
    fresh.call("PUT", "/v1/models/m/aliases/champion", {"run": champion["id"]})
    limit = [{"metric": "map", "max_regression": 0.01}]
    job = helmet_job("file:fog-3.json", model="m", thresholds=limit)
    assert run_job(job, *flags, "--compare-to", "alias:champion")[0] == FAIL


def test_ctrl_c_cancels_the_job_on_the_server(tmp_path):
    released = threading.Event()
    with ModelServer() as store, Service(flags=("--allow-url", store.url)) as running:
        store.behaviour = lambda _: released.wait() and []
        (tmp_path / "job.json").write_text(json.dumps(helmet_job(f"{store.url}/slow")))
        flags = ("--server", running.url, "--data-root", HELMET)
        process = start("run", tmp_path / "job.json", *flags)
        eventually(lambda: store.requests)
        process.send_signal(signal.SIGINT)
        assert finish(process).returncode == ERROR
        [job] = running.get("/v1/jobs")["items"]
        assert running.run(job["id"])["status"] == "cancelled"
        released.set()


def test_a_lost_reply_makes_no_second_job(fresh):
    submissions = []

    def relay(request):
        method = "POST" if request.body else "GET"
        reply = fresh.call(method, request.path, request.body or None, dict(request.headers))
        if request.path == "/v1/jobs":
            submissions.append(reply)
            if len(submissions) < 3:
                return HANG_UP
        return Response(reply.status, reply.body)

    with ModelServer() as proxy:
        proxy.behaviour = relay
        assert run_job(helmet_job(), "--server", proxy.url, "--data-root", HELMET)[0] == PASS
    assert (len(submissions), len(fresh.get("/v1/jobs")["items"])) == (3, 1)


@pytest.mark.parametrize("answer", [Response(200, b"<html>"), Response(404), {"id": "1"}])
def test_another_kind_of_server_is_an_error(answer):
    with ModelServer() as other:
        other.behaviour = lambda _: answer
        assert run_job(helmet_job(), "--server", other.url, "--data-root", HELMET)[0] == ERROR


def test_a_redirect_is_explained_and_not_followed(fresh):
    with ModelServer() as front:
        front.behaviour = lambda _: Response(308, headers={"Location": fresh.url})
        code, run = run_job(helmet_job(), "--server", front.url, "--data-root", HELMET)
    assert code == ERROR and "it redirects" in run["error"]["detail"]


def test_health_fails_while_the_server_is_not_ready():
    with ModelServer() as draining:
        draining.behaviour = lambda _: Response(503)
        assert assay("health", "--server", draining.url).returncode == 1
