"""The form that uploads files and submits a job."""

import hashlib
import json
import subprocess

import pytest
from job_form import add, hold_uploads, job_in_form, part, upload
from made_up import accuracy_job
from model_server import ModelServer, Response
from PIL import Image
from selenium.webdriver.common.keys import Keys
from service import Service
from workbook import workbook

AWKWARD = 'it\'s $(echo no) `echo no` "$HOME" \\ !'


def write_json(browser, text):
    source = browser.control("The job as JSON")
    source.clear()
    source.send_keys(text)


def test_the_form_and_its_curl_submit_the_same_job(browser, empty_service, tmp_path):
    truth = "label\n1\n1\n0\n0\n"
    browser.open(f"{empty_service.url}/#/new")
    browser.control("Name").send_keys(AWKWARD)
    browser.control("Tags, one a line").send_keys("query=a=b")
    upload(browser, "/dataset/truth", tmp_path / f"-{AWKWARD[:16]}.csv", truth)
    upload(browser, "/dataset/predictions", tmp_path / "scores.csv", "score\n0.9\n0.4\n0.2\n0.1\n")
    add(browser, "Add a metric", "classification.accuracy")
    add(browser, "Add a setting", "decision_threshold", part(browser, "/metrics/0"))
    browser.type_keys(Keys.END, Keys.BACKSPACE, "3")
    add(browser, "Add a threshold", "accuracy")
    browser.control("Min").send_keys("0.9")
    commands = browser.find(".side pre").get_attribute("textContent")

    browser.press("Check only")
    assert browser.sees("The job is valid")
    assert empty_service.get("/v1/jobs")["items"] == []
    browser.press("Submit")
    assert browser.sees("1 of 1 check passed")
    by_form = empty_service.run(empty_service.get("/v1/runs")["items"][0]["id"])
    assert (by_form["model"], by_form["tags"]) == (AWKWARD, {"query": "a=b"})
    digest = hashlib.sha256(truth.encode()).hexdigest()
    assert by_form["request"]["dataset"]["truth"] == f"sha256:{digest}"

    empty_service.call("DELETE", f"/v1/runs/{by_form['id']}")
    assert empty_service.call("DELETE", f"/v1/datasets/{digest}").status == 204
    subprocess.run(["sh", "-e"], input=commands, text=True, cwd=tmp_path, check=True)
    by_curl = empty_service.run(empty_service.get("/v1/runs")["items"][0]["id"])
    assert (by_curl["verdict"], by_curl["request"]) == ("pass", by_form["request"])


def test_a_variant_and_a_limit_on_it_are_added(browser, service, tmp_path):
    run = service.evaluate(accuracy_job(10))["id"]
    browser.open(f"{service.url}/#/new?from={run}")
    browser.control("Add a variant").send_keys("fog/3")
    browser.press("Add a variant")
    degraded = accuracy_job(5)["dataset"]["table"]["text"]
    upload(browser, "/variants/fog~13/table", tmp_path / "fog.csv", degraded)
    add(browser, "Add a threshold", "accuracy")
    add(browser, "Add a setting", "max_degradation_percent", part(browser, "/thresholds/1"))
    browser.type_keys("20")
    browser.press("Submit")
    assert browser.sees("fell 50% under fog/3", ".reasons")


def test_a_model_is_called_from_the_form_and_a_dead_one_draws_nothing_empty(browser, tmp_path):
    (tmp_path / "images").mkdir()
    Image.new("RGB", (32, 32)).save(tmp_path / "images" / "a.png")
    with ModelServer() as model, Service(tmp_path, ("--allow-url", model.url)) as service:
        model.behaviour = lambda _: [{"label": "cat", "score": 1}]
        browser.open(f"{service.url}/#/new")
        upload(browser, "/dataset/truth", tmp_path / "truth.csv", "id,label\na,cat\n")
        browser.choose("Files", "truth images")
        browser.control("Images").send_keys("file:images")
        browser.control("URL").send_keys(model.url)
        add(browser, "Add a metric", "classification.accuracy")
        browser.control("Add a variant").send_keys("foggy")
        browser.press("Add a variant")
        browser.type_keys("fog")
        browser.control("Severity").send_keys("3")
        browser.press("Submit")
        assert browser.sees("inference.encoding png", '[aria-label="Protocol"]')
        assert browser.sees(model.url, '[aria-label="Inputs and digests"] dd')
        assert len(model.requests) == 2
        assert len(browser.all('[aria-label="Robustness"] figure')) == 1

        model.behaviour = lambda _: Response(400)
        browser.press("Edit as a new job")
        browser.press("Submit")
        assert browser.sees("HTTP 400", '[aria-label="Robustness"]')
        assert browser.all("figure, dl:empty") == []


def test_an_upload_outlasts_edits_and_holds_back_the_submission(browser, service, tmp_path):
    browser.open(f"{service.url}/#/new")
    browser.choose("Files", "table")
    hold_uploads(browser)
    (tmp_path / "slow.csv").write_text("label,prediction\n1,3\n")
    browser.find("[type=file]").send_keys(str(tmp_path / "slow.csv"))
    add(browser, "Add a metric", "regression.mae")
    assert browser.sees("Uploading slow.csv: 0 B of 21 B")
    assert browser.all("progress")
    browser.press("Check only")
    browser.evaluate("releaseUpload()")
    assert browser.sees("The job is valid")
    assert browser.control("Table").get_attribute("value").startswith("sha256:")


def test_a_refused_upload_says_why_and_leaves_no_ref(browser, tmp_path):
    with Service(flags=("--max-upload", "1024")) as service:
        browser.open(f"{service.url}/#/new")
        upload(browser, "/dataset/truth", tmp_path / "small.csv", "label\n1\n")
        (tmp_path / "large.csv").write_text("1\n" * 1024)
        browser.find("[type=file]").send_keys(str(tmp_path / "large.csv"))
        assert browser.sees("large.csv was not uploaded")
        assert "sha256" not in browser.control("The job as JSON").get_attribute("value")


def test_faults_appear_beside_their_controls(browser, service):
    run = service.evaluate(accuracy_job(9))["id"]
    browser.open(f"{service.url}/#/new?from={run}")
    limit = browser.control("Min")
    limit.send_keys(",5")
    browser.press("Submit")
    assert browser.find(".field-error", part(browser, "/thresholds/0/min")).text
    assert browser.driver.switch_to.active_element == limit
    assert limit.get_attribute("aria-invalid") == "true"

    limit.send_keys(Keys.END, Keys.BACKSPACE, Keys.BACKSPACE)
    browser.press("Check only")
    assert browser.sees("The job is valid")
    assert browser.all(".field-error, [aria-invalid]") == []


def test_a_limit_left_empty_is_refused_instead_of_dropped(browser, service):
    run = service.evaluate(accuracy_job(9))["id"]
    browser.open(f"{service.url}/#/new?from={run}")
    add(browser, "Add a setting", "max", part(browser, "/thresholds/0"))
    browser.press("Submit")
    assert browser.sees("/thresholds/0/max", ".problem")


def test_the_json_is_submitted_as_typed(browser, service):
    browser.open(f"{service.url}/#/new")
    write_json(browser, json.dumps(accuracy_job(2, of=2))[:-1] + ', "thresholds": []}')
    browser.press("Submit")
    assert browser.sees("thresholds", ".problem")  # JSON.parse would have kept only the last


def test_the_form_survives_json_of_any_shape_and_a_look_elsewhere(browser, service):
    browser.open(f"{service.url}/#/new")
    write_json(browser, "[")
    assert browser.sees("The form will return")
    write_json(browser, '{"model":"m","dataset":5,"metrics":[null],"thresholds":[3],"tags":[]}')
    browser.press("Metrics")
    assert browser.sees("Metrics", "h1")
    browser.press("New job")
    assert browser.control("Name").get_attribute("value") == "m"


@pytest.mark.parametrize(
    ("typed", "message"),
    [("region=APAC\nregion=EMEA", "“region” is given twice"), ("region", "“region” has no value")],
)
def test_a_slice_that_is_no_object_is_refused_as_typed(browser, service, typed, message):
    browser.open(f"{service.url}/#/new?from={service.evaluate(accuracy_job(9))['id']}")
    add(browser, "Add a setting", "slice", part(browser, "/thresholds/0"))
    browser.type_keys(typed)
    assert browser.sees(message)
    assert job_in_form(browser)["thresholds"][0]["slice"] == typed
    browser.press("Submit")
    assert browser.sees("/thresholds/0/slice", ".problem")
    browser.reload()
    assert browser.control("Slice").get_attribute("value") == typed


@pytest.mark.parametrize("text", ['{"model": "a", "model": "b"}', '{"seed": 9007199254740993}'])
def test_the_form_does_not_rewrite_json_that_it_would_change(browser, service, text):
    browser.open(f"{service.url}/#/new")
    write_json(browser, text)
    assert browser.sees("The form will return")


def test_thresholds_stay_with_a_metric_that_is_renamed(browser, service):
    browser.open(f"{service.url}/#/new")
    add(browser, "Add a metric", "classification.recall")
    add(browser, "Add a threshold", "recall")
    add(browser, "Add a metric", "classification.recall")
    add(browser, "Add a threshold", "recall_2")
    # On its way, the name is the other metric's and then empty.
    browser.control("Metric name").send_keys(*[Keys.BACKSPACE] * len("recall_2"), "strict")
    add(browser, "Add a threshold", "strict")
    bound = [threshold["metric"] for threshold in job_in_form(browser)["thresholds"]]
    assert bound == ["recall", "strict", "strict"]


def test_editing_a_run_starts_from_its_job_and_a_reload_keeps_the_edits(browser, service):
    run = service.evaluate(accuracy_job(9, model="original"))["id"]
    browser.open(f"{service.url}/#/run?id={run}")
    browser.press("Edit as a new job")
    browser.control("Name").send_keys("-edited")
    browser.reload()
    assert job_in_form(browser)["model"] == "original-edited"
    browser.driver.back()
    browser.press("Edit as a new job")
    assert job_in_form(browser)["model"] == "original"


def test_changing_the_files_and_back_loses_nothing(browser, service):
    browser.open(f"{service.url}/#/new")
    browser.control("Truth").send_keys("file:t.csv")
    browser.control("Predictions").send_keys("file:p.csv")
    apart = job_in_form(browser)
    browser.choose("Files", "truth images")
    browser.control("URL").send_keys("http://model.test/")
    called = job_in_form(browser)
    browser.choose("Files", "table")
    browser.choose("Files", "truth predictions")
    assert job_in_form(browser) == apart
    browser.choose("Files", "truth images")
    assert job_in_form(browser) == called


def test_an_edit_takes_back_that_the_job_is_valid(browser, service):
    browser.open(f"{service.url}/#/new?from={service.evaluate(accuracy_job(9))['id']}")
    browser.press("Check only")
    assert browser.sees("The job is valid")
    browser.control("Min").send_keys("x")
    assert browser.texts(".outcome") == [""]


def submit_during_an_upload(browser, service, tmp_path):
    browser.open(f"{service.url}/#/new?example=regression.mae")
    browser.choose("Files", "table")
    hold_uploads(browser)
    (tmp_path / "slow.csv").write_text("label,prediction\n1,3\n")
    browser.find("[type=file]").send_keys(str(tmp_path / "slow.csv"))
    browser.press("Submit")
    assert browser.sees("Waiting for the uploads")


def test_submitting_twice_during_an_upload_makes_one_job(browser, empty_service, tmp_path):
    submit_during_an_upload(browser, empty_service, tmp_path)
    browser.press("Metrics")
    assert browser.sees("Metrics", "h1")
    browser.driver.back()
    browser.press("Submit")
    browser.evaluate("releaseUpload()")
    assert browser.sees("Nothing was checked", ".banner")
    assert len(empty_service.get("/v1/jobs")["items"]) == 1


def test_a_job_that_is_discarded_during_an_upload_is_not_sent(browser, empty_service, tmp_path):
    submit_during_an_upload(browser, empty_service, tmp_path)
    browser.press("Start again")
    browser.confirm()
    browser.until(lambda: job_in_form(browser)["metrics"] == [])
    browser.evaluate("releaseUpload()")
    upload(browser, "/dataset/truth", tmp_path / "later.csv", "label\n1\n")
    assert empty_service.get("/v1/jobs")["items"] == []


def test_a_files_columns_are_offered_for_each_role(browser, service, tmp_path):
    browser.open(f"{service.url}/#/new")
    browser.choose("Files", "table")
    add(browser, "Add a metric", "regression.mae")
    upload(browser, "/dataset/table", tmp_path / "sales.csv", 'sold;"our; guess"\n1;3\n')
    assert browser.sees("Found: sold, our; guess.")
    for role, choice in [("label", 0), ("prediction", 1)]:
        box = browser.control(role)
        offered = browser.all(f"#{box.get_dom_attribute('list')} option")
        box.send_keys(offered[choice].get_attribute("value"))
    browser.press("Submit")
    assert browser.sees("2", '[aria-label="What was measured"] strong')


@pytest.mark.parametrize("name", ["sales.parquet", "sales.xlsx"])
def test_the_columns_of_binary_tables_are_offered(browser, service, tmp_path, request, name):
    path = tmp_path / name
    if path.suffix == ".parquet":
        path.write_bytes(request.getfixturevalue("parquet_of")('SELECT 1 AS sold, 3 AS "a guess"'))
    else:
        path.write_bytes(workbook({"Sales": [["sold", "a guess"], [1, 3]]}))
    browser.open(f"{service.url}/#/new")
    add(browser, "Add a metric", "regression.mae")
    browser.find("[type=file]").send_keys(str(path))
    assert browser.sees("Found: sold, a guess.")


@pytest.mark.parametrize(
    ("metric", "pointer", "setting"),
    [
        ("regression.mae", "/dataset", "encoding"),
        ("object_detection.map", "/dataset", "box_format"),
        ("regression.mae", "/dataset", "history"),
        ("regression.mae", "/dataset", "sheet"),
        ("regression.mae", "/thresholds/0", "min_pass_rate"),
    ],
)
def test_the_servers_settings_have_controls(browser, service, metric, pointer, setting):
    browser.open(f"{service.url}/#/new?example={metric}")
    add(browser, "Add a threshold", metric.split(".")[1])
    add(browser, "Add a setting", setting, part(browser, pointer))
    assert browser.all("input, select", part(browser, f"{pointer}/{setting}"))


def test_a_warning_makes_a_check_na_until_the_form_accepts_it(browser, service):
    run = service.evaluate(accuracy_job(9, thresholds=[{"metric": "accuracy", "max": 0.95}]))
    (code,) = run["checks"][0]["warnings"]
    browser.open(f"{service.url}/#/run?id={run['id']}")
    assert browser.sees(f"Warnings that made it n/a: {code}", ".reasons")
    browser.press("Edit as a new job")
    add(browser, "Accept a warning", code)
    browser.press("Submit")
    assert browser.sees("1 of 1 check passed", ".banner")
    assert browser.sees(f"The job accepts the warnings {code}", ".banner")
    assert browser.sees("accepted by the job", ".warnings")
