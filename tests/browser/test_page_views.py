"""The page's views of jobs, runs, models and metrics."""

import csv
import socket
import sqlite3
import tarfile
from contextlib import closing
from datetime import date, timedelta

import pytest
from chromium import PHONE
from made_up import MARKUP, accuracy_job, broken_job, markup_job, table
from selenium.webdriver.common.keys import Keys
from service import ROOT, Service

ACTIVE = '[aria-label="In progress"]'
ENDED = '[aria-label="Latest runs"]'


def test_an_empty_history_offers_a_first_job(browser, empty_service):
    browser.open(f"{empty_service.url}/#/models")
    assert browser.sees("A model appears here once")
    browser.press("History")
    assert browser.sees("No runs yet")
    browser.press("Run the example")
    assert browser.sees("helmet-detector", "h1")
    assert browser.sees("map fell 48.28% under fog-3", ".reasons")


@pytest.fixture
def silent_url():
    """Takes connections and never answers, which holds a job that reads from it."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/"


def test_jobs_appear_as_they_run_and_can_be_cancelled(browser, silent_url):
    with Service(flags=("--allow-url", silent_url)) as service:
        browser.open(service.url)
        assert browser.sees("No runs yet")
        held = accuracy_job(9, model="held", dataset={"table": f"{silent_url}table.csv"})
        first = service.submit(held)
        assert browser.sees("Running held", ACTIVE)
        assert browser.all(f"{ACTIVE} progress[value]")

        cancel = browser.find(f"{ACTIVE} button")
        service.evaluate(broken_job(model="broken"))
        assert browser.sees("Error broken", ENDED)
        cancel.send_keys(Keys.ENTER)  # the update left this very button in place
        assert f"{first[:8]} of held" in browser.confirm(False)
        assert service.get(f"/v1/jobs/{first}")["status"] == "running"
        cancel.click()
        browser.confirm()
        assert browser.sees("Cancelled held", ENDED)
        assert service.run(first)["status"] == "cancelled"

        browser.open(f"{service.url}/#/run?id={service.submit(held)}")
        browser.press("Cancel")
        browser.confirm()
        assert browser.sees("The job was cancelled", ".banner")


def test_the_queue_is_in_its_order_and_runs_are_in_order_of_their_end(browser, silent_url):
    with Service(flags=("--allow-url", silent_url, "--workers", "1")) as service:
        dataset = {"table": f"{silent_url}table.csv"}
        jobs = [
            service.submit(accuracy_job(9, model=f"m{at}", dataset=dataset)) for at in range(40)
        ]
        for job in [*jobs[-11:], jobs[-12]]:
            service.call("POST", f"/v1/jobs/{job}/cancel")
        browser.open(service.url)
        assert browser.sees("Running", ACTIVE)
        assert browser.texts(f"{ENDED} td a")[:2] == ["m28", "m39"]
        assert browser.texts(f"{ACTIVE} td a")[:20] == [f"m{at}" for at in range(20)]


def test_a_bootstrap_shows_its_progress(browser, empty_service):
    rows = [(row, row + row % 7) for row in range(30_000)]
    limit = {"metric": "rmse", "max": 9, "confidence": 0.95, "resamples": 100_000}
    job = {"dataset": {"table": table("label,prediction", rows)}, "metrics": ["regression.rmse"]}
    job_id = empty_service.submit({**job, "thresholds": [limit]})
    browser.open(f"{empty_service.url}/#/run?id={job_id}")
    seen = set()

    def has_moved():
        (meter,) = browser.texts(".meter")
        seen.update([meter] if "scoring" in meter else [])
        return len(seen) > 1

    browser.until(has_moved)
    empty_service.call("POST", f"/v1/jobs/{job_id}/cancel")


def test_the_jobs_outlast_a_restart_of_the_server(browser, empty_service):
    browser.open(empty_service.url)
    empty_service.stop()
    assert browser.sees("The server cannot be reached", ".alerts")
    empty_service.start()
    empty_service.evaluate(accuracy_job(9, model="afterwards"))
    assert browser.sees("Pass afterwards", ENDED)
    assert browser.texts(".alerts") == [""]


def test_history_is_filtered_by_its_address_and_saved_as_csv(browser, empty_service):
    wanted = empty_service.evaluate(accuracy_job(5, model="a&b", tags={"branch": "x+y"}))
    empty_service.evaluate(accuracy_job(5, model="a&b"))
    empty_service.evaluate(accuracy_job(9, model="other"))
    browser.open(f"{empty_service.url}/#/history")
    assert len(browser.all("tbody tr")) == 3
    browser.choose("Verdict", "fail")
    browser.until(lambda: len(browser.all("tbody tr")) == 2)
    browser.control("Model").send_keys("a&b")
    browser.control("Tag").send_keys("branch:x+y", Keys.ENTER)
    browser.until(lambda: len(browser.all("tbody tr")) == 1)

    address = browser.driver.current_url
    day = date.fromisoformat(wanted["created_at"][:10])
    browser.open(f"{address}&from={day}&to={day}")
    assert browser.sees("Fail a&b branch: x+y accuracy 0.5", "tbody")
    with browser.download("Download CSV", "*.csv").open(encoding="utf-8-sig") as saved:
        assert [row["id"] for row in csv.DictReader(saved)] == [wanted["id"]]

    browser.open(f"{address}&to={day - timedelta(days=1)}")
    assert browser.sees("No run matches")
    browser.open(f"{address}&from=soon")
    assert browser.sees("since", ".problem")


def saved_rows(browser):
    path = browser.download("Download CSV", "*.csv")
    with path.open(encoding="utf-8-sig") as saved:
        header, *rows = csv.reader(saved)
    path.unlink()
    assert header[0] == "id"
    return [row[0] for row in rows]


def test_the_csv_holds_what_the_boxes_say(browser, empty_service):
    both = empty_service.evaluate(accuracy_job(9, tags={"branch": "main", "gpu": "a100"}))["id"]
    for tags in [{"branch": "main"}, {"gpu": "a100"}]:
        empty_service.evaluate(accuracy_job(9, tags=tags))
    browser.open(f"{empty_service.url}/#/history")
    assert browser.sees("3 runs match")
    browser.control("Tag").send_keys("branch: main")
    browser.control("Tag 2").send_keys("gpu: a100")
    assert saved_rows(browser) == [both]
    assert browser.sees("1 run matches")
    browser.control("To (UTC)").send_keys("01012001")
    assert saved_rows(browser) == []


def test_a_near_miss_shows_its_digits_in_the_history(browser, empty_service):
    misses = [
        (0.79996, {"min": 0.8}, "0.79996"),
        (0.123449, {"min": 0.12345}, "0.12344…"),
        (0.80000041, {"max": 0.8}, "0.8000004…"),
        (-0.9999996, {"max": -1}, "-0.99999…"),
        (1234567.96, {"min": 1234568}, "1,234,567…"),
        (0, {"min": 1}, "0"),
    ]
    for value, limit, _ in misses:
        empty_service.evaluate(
            {
                "dataset": {"table": {"rows": [{"label": 0, "prediction": value}]}},
                "metrics": ["regression.bias"],
                "thresholds": [{"metric": "bias", **limit}],
            }
        )
    browser.open(f"{empty_service.url}/#/history")
    assert browser.sees("Fail Unnamed model bias", "tbody tr")
    assert browser.texts("tbody .settings b") == [shown for _, _, shown in reversed(misses)]


def copy_the_only_run(service, copies):
    """Fills the history far faster than jobs could. Each copy is a minute older than the last."""
    service.stop()
    (path,) = (path for path in service.state.iterdir() if path.suffix in (".db", ".sqlite"))
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(f"""
            CREATE TEMP TABLE ages AS
                WITH RECURSIVE steps(n) AS (SELECT {copies} UNION ALL SELECT n - 1 FROM steps)
                SELECT n * 60000000 AS age FROM steps LIMIT {copies};
            INSERT INTO jobs (number, created_at, id, status, change, started_at, finished_at,
                              model, verdict, summary)
                SELECT number - age, created_at - age,
                       printf('00000000-0000-4000-8000-%012x', age), status, change - age,
                       started_at - age, finished_at - age, model, verdict, summary FROM ages, jobs;
            INSERT INTO points SELECT job - age, result, model, point FROM ages, points;
            UPDATE job_counts SET completed = completed + {copies};
        """)
    service.start()


def test_100000_runs_are_shown_a_page_at_a_time(browser, empty_service):
    empty_service.evaluate(accuracy_job(9, model="busy"))
    copy_the_only_run(empty_service, 99_999)
    browser.open(empty_service.url)
    assert browser.sees("Completed 100,000", ".tiles")

    browser.press("History")
    assert browser.sees("History", "h1")
    newest = browser.texts("td.time")
    browser.press("Older")
    assert browser.sees("Newest")
    older = browser.texts("td.time")
    assert len(newest) == len(older) == 50
    assert max(older) < min(newest)

    browser.open(f"{empty_service.url}/#/model?name=busy&limit=1000")
    assert browser.sees("100,000 runs")
    assert len(browser.all(".area .mark")) == 1000


def test_a_models_trend_shows_its_limit_and_where_the_truth_changed(browser, empty_service):
    runs = [
        empty_service.evaluate(accuracy_job(correct, of, model="team/net"))["id"]
        for correct, of in [(7, 10), (9, 10), (18, 20)]
    ]
    browser.open(f"{empty_service.url}/#/models")
    browser.press("team/net")
    assert browser.sees("Not comparable with the run before", "tbody tr:first-child")
    marks = [mark.get_attribute("class") for mark in browser.all(".area .mark")]
    assert marks == ["mark fail", "mark pass", "mark pass"]
    assert [line.get_attribute("x1") for line in browser.all(".area .break")] == ["66.667%"]
    assert browser.find(".area .limit").get_attribute("d").startswith("M0 50.000L")

    browser.press("Make champion", browser.all("tbody tr")[1])
    browser.press("Promote")
    assert browser.sees(runs[1][:8], '[aria-label="Aliases"]')
    assert empty_service.get("/v1/models/team%2Fnet")["aliases"] == {"champion": runs[1]}
    browser.press("Remove")
    browser.confirm()
    assert browser.sees("No run is the champion yet")


def test_two_ticked_runs_are_compared(browser, empty_service):
    empty_service.evaluate(accuracy_job(7))
    empty_service.evaluate(accuracy_job(9))
    browser.open(f"{empty_service.url}/#/history")
    for box in browser.all("tbody input"):
        box.click()
    browser.press("Compare the two ticked runs")
    assert browser.sees("0.7 0.9 +0.2 better", "tr")
    assert browser.texts(".banner h2") == ["Fail", "Pass"]


def with_config(**config):
    return {"metrics": [{"name": "classification.accuracy", "config": config}]}


@pytest.mark.parametrize(
    "job",
    [
        accuracy_job(8),
        accuracy_job(8, of=12),
        accuracy_job(8, **with_config(weight=2)),
        accuracy_job(8, **with_config(positive_label=0)),
    ],
    ids=["same", "truth", "weight", "config"],
)
def test_runs_are_comparable_when_the_server_says_so(browser, service, job):
    baseline = service.evaluate(accuracy_job(9))["id"]
    run = service.evaluate({**job, "compare_to": f"run:{baseline}"})
    browser.open(f"{service.url}/#/compare?a={baseline}&b={run['id']}")
    is_comparable = run["results"]["accuracy"]["comparison"]["change"] is not None
    assert browser.sees("worse" if is_comparable else "not comparable", '[aria-label="Values"]')


def test_runs_over_other_quantile_levels_are_never_called_better(browser, service):
    def job(level, guess, **fields):
        text = f"label,quantile_{level}\n1,{guess}\n2,{guess}\n"
        return {
            "dataset": {"table": {"text": text}},
            "metrics": ["regression.pinball_loss"],
            **fields,
        }

    baseline = service.evaluate(job(0.5, 9))["id"]
    limit = {"metric": "pinball_loss", "max_regression": 0}
    run = service.evaluate(job(0.9, 2, compare_to=f"run:{baseline}", thresholds=[limit]))
    assert run["verdict"] == "na"
    for view in [f"compare?a={baseline}&b={run['id']}", f"run?id={run['id']}"]:
        browser.open(f"{service.url}/#/{view}")
        assert browser.sees("not comparable", "td")
        assert browser.all(".better, .worse") == []


def test_runs_of_the_first_release_are_shown_whole(browser, tmp_path):
    with tarfile.open(ROOT / "tests/http/server/released_state/state.tar.gz") as archive:
        archive.extractall(tmp_path / "state")
    with Service(
        flags=("--state", tmp_path / "state", "--workers", 0), on_postgres=False
    ) as service:
        completed = service.get("/v1/runs?status=completed")["items"]
        runs = [service.get(f"/v1/runs/{job['id']}") for job in completed]
        run = next(one for one in runs if one["checks"])
        for address in (f"/#/run?id={run['id']}", f"/v1/runs/{run['id']}/report.html"):
            browser.open(service.url + address)
            assert browser.sees(f"of {len(run['checks'])} check", ".banner")
            assert browser.sees(run["checks"][0]["reason"], ".reasons")
            assert browser.sees("at least", '[aria-label="What was measured"] td')
            assert "undefined" not in browser.texts("main")[0]


def test_a_failed_job_shows_its_cause_and_can_be_edited(browser, service):
    browser.open(f"{service.url}/#/run?id={service.submit(broken_job(model='mistyped'))}")
    assert browser.sees("line 3", ".cause")
    assert "Make champion" not in browser.texts("button")
    browser.press("Edit as a new job")
    assert browser.control("Name").get_attribute("value") == "mistyped"


def test_the_catalogue_leads_to_a_job_that_runs(browser, service):
    browser.open(f"{service.url}/#/metrics")
    assert len(browser.all("tbody tr")) == len(service.get("/v1/metrics")["items"])
    browser.control("Find a metric").send_keys("calibration.ece")
    browser.find("tbody a").click()
    assert browser.sees("bins 15", "tr")
    (value,) = browser.texts('[aria-label="Worked example"] h3')
    browser.press("Open the example as a job")
    browser.press("Submit")
    assert browser.sees(value.split()[-1], '[aria-label="What was measured"] strong')


def test_metrics_are_found_by_the_names_that_people_use(browser, service):
    browser.open(f"{service.url}/#/metrics")
    for typed, name in [
        ("ROC-AUC", "classification.roc_auc"),
        ("log-loss", ".log_loss"),
        ("sensitivity", "classification.recall"),
        ("SLAM", "localization."),
        ("R²", "regression.r2"),
    ]:
        browser.control("Find a metric").clear()
        browser.control("Find a metric").send_keys(typed)
        assert any(name in row for row in browser.texts("tbody tr")), typed
        assert len(browser.all("tbody tr")) < 20


def test_a_view_with_no_argument_shows_the_list_to_choose_from(browser, service):
    for view, title in [
        ("run", "History"),
        ("metric", "Metrics"),
        ("model", "Models"),
        ("policy", "Policies"),
    ]:
        browser.open(f"{service.url}/#/{view}")
        assert browser.texts("h1") == [title]


def test_a_dead_link_says_so(browser, service):
    browser.open(f"{service.url}/#/constructor")
    assert browser.sees("There is no such page")
    browser.open(f"{service.url}/#/run?id=00000000-0000-4000-8000-000000000000")
    assert browser.sees("This cannot be shown")


def test_every_view_keeps_markup_as_text_and_fits_a_phone(browser, empty_service):
    run = empty_service.evaluate(markup_job())["id"]
    browser.resize(*PHONE)
    views = ["jobs", "history", f"run?id={run}", f"compare?a={run}&b={run}", f"new?from={run}"]
    for view in [*views, "models"]:
        browser.open(f"{empty_service.url}/#/{view}")
        assert browser.sees(MARKUP, "main")
        assert browser.all("img") == []
        assert not browser.scrolls_sideways(), view
    browser.find("tbody a").click()
    assert browser.sees(MARKUP, "h1")
    assert not browser.scrolls_sideways()
