"""`assay run` with no server."""

import contextlib
import csv
import json
import os
import pty
import re
import select
import shlex
import shutil
import signal
import threading
from xml.etree import ElementTree

import pytest
from command import ERROR, FAIL, HELMET, NA, PASS, assay, finish, helmet_job, run_job, start
from model_server import ModelServer, Response
from PIL import Image
from service import PATIENCE_SECONDS, eventually

XTERM = {"TERM": "xterm"}
DATA = ("--data-root", HELMET)


def saved(folder, job):
    (folder / "job.json").write_text(json.dumps(job))
    return folder / "job.json"


def junit_totals(path):
    suite = ElementTree.parse(path).find("testsuite")
    return [int(suite.get(count)) for count in ("tests", "failures", "errors", "skipped")]


def test_the_example_fails_in_fog_with_pycocotools_numbers(tmp_path):
    done = assay("run", HELMET / "job.json", "--output", "run.json", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (FAIL, "")
    assert "48.28% worse than clean" in done.stdout
    assert done.stdout.count("0.5") == 1, "each check is said once"
    assert done.stdout.splitlines()[-1] == "FAIL  1 of 3 checks failed"
    assert os.listdir(tmp_path) == ["run.json"]
    result = json.loads((tmp_path / "run.json").read_text())["results"]["map"]
    assert result["value"] == pytest.approx(0.7196556193870375, abs=1e-12)
    assert result["variants"]["fog-3"]["value"] == pytest.approx(0.372171910561891, abs=1e-12)


@pytest.mark.parametrize(
    "fields, code, totals",
    [
        ({}, PASS, [1, 0, 0, 0]),
        ({"thresholds": [{"metric": "map", "min": 0.9}]}, FAIL, [1, 1, 0, 0]),
        ({"thresholds": [{"metric": "map", "class": "cat", "min": 0.1}]}, NA, [1, 0, 1, 0]),
        ({"thresholds": []}, NA, [1, 0, 1, 0]),
        ({"predictions": "file:absent.json"}, ERROR, [1, 0, 1, 0]),
        ({"metrics": ["object_detection.mpa"]}, ERROR, [1, 0, 1, 0]),
    ],
)
def test_the_exit_code_and_every_report_agree(tmp_path, fields, code, totals):
    outputs = {name: tmp_path / "out" / name for name in ("junit", "summary", "report", "history")}
    flags = [f"--{name}={path}" for name, path in outputs.items()]
    exit_code, run = run_job(helmet_job(**fields), *DATA, *flags)
    assert exit_code == code
    assert junit_totals(outputs["junit"]) == totals
    assert ["PASS", "FAIL", "ERROR", "NA"][code] in outputs["summary"].read_text().split("\n")[0]
    assert run["id"] in outputs["report"].read_text()
    [row] = csv.DictReader(outputs["history"].read_text().splitlines())
    assert (row["id"], row["verdict"]) == (run["id"], run["verdict"])


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "job.json is empty"),
        ('{"metrics": ["a",\n]}', "remove the comma"),
        ("// the gate\n{}", "JSON has no comments"),
        ("{'model': 'a'}", "JSON needs double quotes"),
        ("[]", "expected a JSON object"),
        ('{"model": "a",\n "model": "b"}', "line 2, column 8: duplicate object key"),
        ('{"metrcs": []}', 'did you mean "metrics"?'),
        ('{"metrics": "mae"}', "/metrics: expected an array"),
        ('{"metrics": ["auc"]}', '"classification.roc_auc" or "classification.pr_auc"'),
        ('{"dataset": {"table": "a.csv"}}', 'for a path, write "file:PATH"'),
        (
            '{"metrics": ["regression.mae"], "dataset": {"columns": {"sold": "label"}}}',
            "write the role first",
        ),
    ],
)
def test_a_bad_job_file_is_explained(tmp_path, text, message):
    (tmp_path / "job.json").write_text(text)
    done = assay("run", tmp_path / "job.json")
    assert (done.returncode, done.stdout) == (ERROR, "")
    assert message in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_job_saved_on_windows_is_read(tmp_path, encoding):
    text = json.dumps(helmet_job(model="é"), indent=1, ensure_ascii=False)
    (tmp_path / "job.json").write_text(text, encoding, newline="\r\n")
    done = assay("run", tmp_path / "job.json", *DATA)
    assert (done.returncode, done.stdout[:2]) == (PASS, "é,")


def test_names_cannot_steer_a_terminal_or_a_ci_runner(tmp_path):
    name = "x\x1b[2J\n::error::\u202e\x9b<&"
    metrics = [{"name": "object_detection.map", "config": {"metric_name": "::warning::a"}}]
    checks = [{"metric": "object_detection.map", "class": name, "min": 0.1}]
    job = saved(tmp_path, helmet_job(metrics=metrics, thresholds=checks))
    done = assay("run", job, *DATA, "--junit", tmp_path / "junit.xml")
    assert done.returncode == NA
    assert "x\\x1b[2J\\x0a" in done.stdout and done.stdout.isascii()
    assert not any(line.lstrip().startswith("::") for line in done.stdout.splitlines())
    assert "<&" in ElementTree.parse(tmp_path / "junit.xml").find(".//testcase").get("name")


def test_a_saved_run_is_a_baseline(tmp_path):
    baseline = tmp_path / "baseline.json"
    run_job(helmet_job(), *DATA, "--output", baseline)
    limit = [{"metric": "map", "max_regression_percent": 20}]
    for name, code in [("blur-2", PASS), ("fog-3", FAIL)]:
        job = helmet_job(f"file:{name}.json", thresholds=limit)
        assert run_job(job, *DATA, "--compare-to", baseline)[0] == code
    assert run_job(job | {"model": "m", "compare_to": "alias:champion"}, *DATA)[0] == NA

    before = baseline.read_bytes()
    done = assay("run", saved(tmp_path, job), "--compare-to", baseline, "--output", baseline)
    assert (done.returncode, baseline.read_bytes()) == (ERROR, before)


def test_flags_and_variables_label_the_run():
    job = helmet_job(tags={"team": "vision"})
    _, run = run_job(job, *DATA, "--tag", "branch=a=b", env={"ASSAY_MODEL_VERSION": "f00d"})
    assert (run["model_version"], run["tags"]) == ("f00d", {"team": "vision", "branch": "a=b"})


def test_a_dry_run_finds_files_and_writes_nothing(tmp_path):
    flags = (*DATA, "--dry-run", "--junit", tmp_path / "junit.xml")
    code, found = run_job(helmet_job(sample={"size": 5, "seed": 1}), *flags)
    assert (code, len(found["sample"]["ids"]), os.listdir(tmp_path)) == (PASS, 5, [])
    code, run = run_job(helmet_job("file:absent.json"), *flags)
    assert (code, run["error"]["errors"][0]["pointer"]) == (ERROR, "/dataset/predictions")


def test_an_output_that_cannot_be_written_is_an_error(tmp_path):
    job = saved(tmp_path, helmet_job())
    assert assay("run", job, *DATA, "--junit", tmp_path).returncode == ERROR
    assert assay("run", job, *DATA, "--junit", "/dev/full").returncode == ERROR
    with open("/dev/full", "w") as full:
        assert assay("run", job, *DATA, "--json", stdout=full).returncode == ERROR


@pytest.mark.parametrize("name", ["job.json", "truth.json", "fog-3.json", "link.json"])
@pytest.mark.parametrize("flags", [(), ("--tag", "no value")])
def test_an_output_never_replaces_an_input(tmp_path, name, flags):
    folder = shutil.copytree(HELMET, tmp_path / "gate")
    (folder / "link.json").symlink_to("clean.json")
    before = (folder / name).read_bytes()
    done = assay("run", "gate/job.json", "--output", f"gate/{name}", *flags, cwd=tmp_path)
    assert (done.returncode, (folder / name).read_bytes()) == (ERROR, before)
    assert "is an input of this run" in done.stderr


def test_one_output_may_take_the_tables_place(tmp_path):
    words = ("run", HELMET / "job.json", "--junit", "-")
    done = assay(*words, cwd=tmp_path)
    assert (done.returncode, os.listdir(tmp_path)) == (FAIL, [])
    assert ElementTree.fromstring(done.stdout).get("failures") == "1"
    done = assay(*words, "--json")
    assert (done.returncode, done.stdout) == (ERROR, "")


def test_a_missing_file_names_the_default_data_root(tmp_path):
    done = assay("run", saved(tmp_path, helmet_job()), cwd=HELMET)
    assert done.returncode == ERROR
    assert f'The data root is "{tmp_path}"' in done.stderr


def test_an_unreadable_variant_is_explained_once_in_the_table(tmp_path):
    job = helmet_job(
        variants={"fog": {"predictions": "file:absent.json"}},
        metrics=["object_detection.map", "object_detection.recall"],
    )
    shown = assay("run", saved(tmp_path, job), *DATA).stdout
    assert (shown.count("absent.json"), shown.count("see the warning")) == (1, 2)


def test_a_reader_that_leaves_changes_no_verdict():
    reading, writing = os.pipe()
    os.close(reading)
    assert assay("run", HELMET / "job.json", "--json", stdout=writing).returncode == FAIL
    os.close(writing)


def test_help_and_typos():
    assert "Exit codes" in assay("run", "--help").stdout
    assert assay("help", "run").stdout == assay("run", "-h").stdout
    assert assay("--version").stdout.startswith("assay ")
    assert 'did you mean "serve"?' in assay("server").stderr
    assert "`assay run job.json`" in assay("job.json").stderr
    assert assay().returncode == ERROR


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture
def job_with_model(tmp_path, model):
    (tmp_path / "images").mkdir()
    Image.new("RGB", (64, 48), "red").save(tmp_path / "images" / "a.png")
    truth = {
        "images": [{"id": 1, "file_name": "a.png"}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [0, 0, 20, 20]}],
        "categories": [{"id": 1, "name": "brick"}],
    }
    return helmet_job(
        dataset={"truth": {"json": truth}, "images": "file:images"},
        inference={"url": f"{model.url}/detect", "protocol": "huggingface"},
        variants={"fog": {"transform": "fog", "severity": [1, 3]}},
        metrics=[
            "object_detection.map",
            {"name": "operational.throughput", "dataset": "inference"},
        ],
    )


def test_kept_predictions_score_the_same_without_the_model(tmp_path, model, job_with_model):
    box = {"xmin": 0, "ymin": 0, "xmax": 20, "ymax": 17}
    model.behaviour = lambda _: [{"label": "brick", "score": 0.01, "box": box}]
    flags = ("--json", "--allow-url", model.url, "--predictions", "kept files")
    first = assay("run", saved(tmp_path, job_with_model), *flags, cwd=tmp_path)
    calls = len(model.requests)
    again = assay(*shlex.split(first.stderr.split(": assay ")[1]), "--json", cwd=tmp_path)
    assert (first.returncode, again.returncode, len(model.requests)) == (PASS, PASS, calls)
    before, after = (json.loads(done.stdout)["results"] for done in (first, again))
    assert after["map"]["variants"] == before["map"]["variants"]
    assert after["throughput"]["samples"] == 3


def test_a_model_that_never_answers_is_na(tmp_path, model, job_with_model):
    model.behaviour = lambda _: Response(400)
    assert run_job(job_with_model, "--allow-url", model.url, cwd=tmp_path)[0] == NA


@pytest.fixture
def stuck(model):
    released = threading.Event()
    model.behaviour = lambda _: released.wait() and []
    yield model
    released.set()


def test_ctrl_c_cancels_and_leaves_a_red_report(tmp_path, stuck, job_with_model):
    flags = ("--allow-url", stuck.url, "--junit", "junit.xml", "--json")
    process = start("run", saved(tmp_path, job_with_model), *flags, cwd=tmp_path)
    eventually(lambda: stuck.requests)
    process.send_signal(signal.SIGINT)
    done = finish(process)
    assert (done.returncode, json.loads(done.stdout)["status"]) == (ERROR, "cancelled")
    assert junit_totals(tmp_path / "junit.xml") == [1, 0, 1, 0]


def test_the_jobs_timeout_holds(tmp_path, stuck, job_with_model):
    job = job_with_model | {"timeout_seconds": 1}
    code, run = run_job(job, "--allow-url", stuck.url, cwd=tmp_path)
    assert (code, run["status"]) == (ERROR, "failed")
    assert "timeout_seconds" in run["error"]["detail"]


def screen(ours, theirs):
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
        while block := terminal.read(4096):
            shown += block
    return shown


def test_a_terminal_sees_progress_even_during_one_long_stage(tmp_path, stuck):
    ours, theirs = pty.openpty()
    words = ("run", saved(tmp_path, helmet_job(f"{stuck.url}/slow")), *DATA)
    process = start(*words, "--allow-url", stuck.url, stderr=theirs, env=XTERM)
    assert select.select([ours], [], [], PATIENCE_SECONDS)[0]
    process.send_signal(signal.SIGINT)
    finish(process)
    bar_then_verdict = rb"\r\[#* *\] +\d+% .*\r\x1b\[K.*ERROR.*the job was cancelled"
    assert re.search(bar_then_verdict, screen(ours, theirs))


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_colour_unless_it_is_refused(no_color):
    ours, theirs = pty.openpty()
    env = XTERM | {"NO_COLOR": no_color}
    assay("run", HELMET / "job.json", stdout=theirs, env=env)
    shown = screen(ours, theirs)
    assert b"FAIL" in shown and (b"\x1b[1;31m" in shown) == (not no_color)
