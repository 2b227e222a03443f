"""The history of runs, models, aliases and a run's other forms."""

import csv
import io
import itertools
from datetime import datetime, timedelta, timezone
from urllib.parse import quote, urlencode
from xml.etree import ElementTree

import pytest
from service import Service
from small_jobs import accuracy_job, assert_problem, every_item


@pytest.fixture(scope="module")
def history():
    """A server, and its jobs from the newest to the oldest."""
    with Service() as service:
        for index in range(36):
            tags = {"branch": f"b{index % 4}", "nightly": index % 5 == 0}
            job = accuracy_job(least=0.9 if index % 3 else 0.1, model=f"m{index % 2}", tags=tags)
            if index % 7 == 0:
                job["dataset"] = {"table": {"text": "no,such\ncolumns,here\n"}}
            service.evaluate(job)
        yield service, service.get("/v1/jobs")["items"]


def test_every_mix_of_filters_pages_through_its_runs(history):
    service, jobs = history
    assert len(jobs) == 36
    filters = {
        ("model", "m0"): lambda job: job["model"] == "m0",
        ("verdict", "fail"): lambda job: job["verdict"] == "fail",
        ("status", "completed"): lambda job: job["status"] == "completed",
        ("status", "failed,cancelled"): lambda job: job["status"] == "failed",
        ("tag", "branch:b0"): lambda job: job["tags"]["branch"] == "b0",
        ("tag", "nightly=false"): lambda job: not job["tags"]["nightly"],
        ("since", jobs[30]["created_at"]): lambda job: job["created_at"] >= jobs[30]["created_at"],
        ("until", jobs[3]["created_at"]): lambda job: job["created_at"] < jobs[3]["created_at"],
    }
    for size in range(5):
        for chosen in itertools.combinations(filters, size):
            if [name for name, _ in chosen].count("status") < 2:
                expected = [job for job in jobs if all(filters[each](job) for each in chosen)]
                query = urlencode([("limit", 7), *chosen])
                assert every_item(service, f"/v1/runs?{query}") == expected, query


def test_a_time_may_be_written_in_several_ways(history):
    service, jobs = history
    time = datetime.fromisoformat(jobs[9]["created_at"])
    elsewhere = time.astimezone(timezone(timedelta(hours=5, minutes=30))).isoformat()
    for since in (quote(elsewhere), elsewhere, quote(str(time)), time.timestamp()):
        assert service.get(f"/v1/runs?since={since}")["items"] == jobs[:10], since


def test_a_time_in_a_reply_marks_its_place_in_the_feed(history):
    service, jobs = history
    feed = service.get(f"/v1/jobs?changed_after={jobs[2]['finished_at']}")
    assert feed["items"] == [jobs[1], jobs[0]]
    failed = every_item(service, "/v1/jobs?changed_after=1&status=failed&status=queued&limit=2")
    assert failed == [job for job in reversed(jobs) if job["status"] == "failed"]


def test_an_empty_cursor_and_a_huge_limit_give_the_first_page(history):
    service, jobs = history
    for path in ("/v1/runs", "/v1/jobs", "/v1/models", "/v1/metrics"):
        assert service.get(f"{path}?cursor=&limit={10**30}") == service.get(path)
    for limit, rows in ((3, 3), (10**6, len(jobs))):
        sheet = service.call("GET", f"/v1/runs?format=csv&limit={limit}").body.decode()
        assert len(list(csv.DictReader(io.StringIO(sheet)))) == rows


def test_the_history_as_csv_is_whole_and_filtered(history):
    service, jobs = history
    reply = service.call("GET", "/v1/runs?format=csv&model=m1")
    rows = list(csv.DictReader(io.StringIO(reply.body.decode("utf-8-sig"))))
    assert reply.headers["Content-Type"].startswith("text/csv")
    assert [row["id"] for row in rows] == [job["id"] for job in jobs if job["model"] == "m1"]
    assert rows[1]["values.accuracy"] == "0.75"


def test_models_are_listed_by_name(history):
    service, jobs = history
    models = every_item(service, "/v1/models?limit=1")
    assert [(model["name"], model["runs"]) for model in models] == [("m0", 18), ("m1", 18)]
    assert (models[1]["last_run"], models[1]["metrics"]) == (jobs[0]["id"], ["accuracy"])


@pytest.mark.parametrize(
    "path, words",
    [
        ("/v1/runs?modle=m0", "modle"),
        ("/v1/runs?model=a&model=b", "twice"),
        ("/v1/runs?verdict=passed", "pass, fail or na"),
        ("/v1/runs?status=queued", "completed, failed or cancelled"),
        ("/v1/runs?limit=0", "at least 1"),
        ("/v1/runs?limit=5x", "limit"),
        ("/v1/runs?cursor=x", "earlier reply"),
        ("/v1/runs?since=yesterday", "since"),
        ("/v1/runs?tag=main", "KEY:VALUE"),
        ("/v1/runs?model=a%00b", "NUL"),
        ("/v1/runs?" + "tag=a:b&" * 17, "16 tags"),
        ("/v1/runs?" + "tag=a:b&" * 40, "32 parameters"),
        ("/v1/models/%ff", "UTF-8"),
        ("/v1/jobs/x?wait=soon", "seconds"),
        ("/v1/runs?since=20250501", "since"),
        ("/v1/jobs?status=queued&status=done", 'not "done"'),
        ("/v1/models/m0/history", "metric is required"),
    ],
)
def test_a_bad_query_is_refused(history, path, words):
    assert_problem(history[0].call("GET", path), 400, words)


def test_a_history_marks_where_runs_stop_being_comparable(fresh):
    name = "team/détecteur 1+1"
    path = f"/v1/models/{quote(name, safe='')}/history"
    for version, (right, of) in enumerate([(1, 4), (3, 4), (4, 5), (5, 5)]):
        fresh.evaluate(accuracy_job(right, of, model=name, model_version=version))
    points = every_item(fresh, f"{path}?metric=accuracy&limit=2")
    assert [point["value"] for point in points] == [1, 0.8, 0.75, 0.25]
    assert [point["comparable"] for point in points] == [True, False, True, True]
    assert points[1]["break_reason"]
    assert (points[3]["verdict"], points[3]["limits"]) == ("fail", {"min": 0.5})
    assert len(fresh.get(f"/v1/runs?{urlencode({'model': name})}")["items"]) == 4
    assert fresh.get(f"{path}?metric=classification.accuracy")["items"] == points
    assert_problem(fresh.call("GET", f"{path}?metric=other.accuracy"), 404)
    assert_problem(fresh.call("GET", f"{path}?metric=acuracy"), 404, 'mean "accuracy"')
    assert_problem(fresh.call("GET", "/v1/models/nobody/history?metric=accuracy"), 404)


def test_a_history_breaks_where_a_value_changes_its_basis(fresh):
    for levels in ("quantile_0.1,quantile_0.9", "quantile_0.4,quantile_0.6"):
        dataset = {"table": {"text": f"label,{levels}\n2,1,3\n5,4,7\n"}}
        job = {"model": "m", "dataset": dataset, "metrics": ["regression.pinball_loss"]}
        assert fresh.evaluate(job)["status"] == "completed"
    newest, _ = fresh.get("/v1/models/m/history?metric=pinball_loss")["items"]
    assert not newest["comparable"] and "basis" in newest["break_reason"]


def test_a_candidate_is_held_against_its_champion(fresh):
    def candidate(right, compare_to="alias:champion"):
        thresholds = [{"metric": "accuracy", "max_regression": 0.1}]
        job = accuracy_job(right, model="m", compare_to=compare_to, thresholds=thresholds)
        return fresh.evaluate(job)["verdict"]

    champion = fresh.evaluate(accuracy_job(3, model="m"))["id"]
    assert candidate(4) == "na"
    reply = fresh.call("PUT", "/v1/models/m/aliases/champion", {"run": champion})
    assert reply.json() == {"model": "m", "alias": "champion", "run": champion}
    assert (candidate(4), candidate(2)) == ("pass", "fail")
    assert (candidate(2, f"run:{champion}"), candidate(2, "run:nothing")) == ("fail", "na")


def test_an_alias_needs_a_completed_run_of_its_model_and_protects_it(fresh):
    path = "/v1/models/m/aliases/champion"
    run = fresh.evaluate(accuracy_job(model="m"))["id"]
    foreign = fresh.evaluate(accuracy_job(model="other"))["id"]
    failed = fresh.evaluate(accuracy_job(model="m", dataset={"table": {"text": "x\n1\n"}}))["id"]
    for body in ({"run": foreign}, {"run": failed}, {"run": "nothing"}, {"id": run}, [run]):
        assert_problem(fresh.call("PUT", path, body), 422)
    assert_problem(fresh.call("GET", path), 404)

    assert fresh.call("PUT", path, {"run": run}).status == 200
    assert fresh.get("/v1/models/m/aliases")["items"] == [fresh.get(path)]
    assert fresh.get("/v1/models/m")["aliases"] == {"champion": run}
    assert_problem(fresh.call("DELETE", f"/v1/runs/{run}"), 409, "alias")
    assert fresh.call("DELETE", path).status == 204
    assert_problem(fresh.call("DELETE", path), 404)
    assert fresh.call("DELETE", f"/v1/runs/{run}").status == 204


def test_a_deleted_run_leaves_no_trace(fresh):
    run = fresh.evaluate(accuracy_job(model="m", tags={"a": "b"}))["id"]
    assert fresh.call("DELETE", f"/v1/runs/{run}").status == 204
    for path in (f"/v1/runs/{run}", f"/v1/jobs/{run}", "/v1/models/m"):
        assert_problem(fresh.call("GET", path), 404)
    for path in ("/v1/runs", "/v1/runs?tag=a:b", "/v1/jobs", "/v1/models"):
        assert fresh.get(path)["items"] == []
    assert_problem(fresh.call("DELETE", f"/v1/runs/{run}"), 404)


def test_samples_are_paged_and_filtered(service):
    worse = accuracy_job(right=2, of=12)["dataset"]
    run = service.evaluate(accuracy_job(right=5, of=12, variants={"noisy": worse}))

    def ids(query):
        path = f"{run['links']['samples']}?limit=2&{query}"
        return sorted(int(sample["id"]) for sample in every_item(service, path))

    assert ids("kind=worst") == ids("variant=") == list(range(5, 12))
    assert ids("kind=broken") == ids("variant=noisy&result=accuracy") == [2, 3, 4]
    assert ids("result=other") == []


def test_a_run_has_a_report_a_junit_file_and_a_summary(service):
    path = service.evaluate(accuracy_job(least=0.9, model="<b>m</b>"))["links"]["self"]
    report = service.call("GET", f"{path}/report.html")
    assert "default-src 'none'" in report.headers["Content-Security-Policy"]
    assert b"accuracy" in report.body and b"<b>m</b>" not in report.body
    junit = ElementTree.fromstring(service.call("GET", f"{path}/junit.xml").body)
    assert len(junit.findall(".//failure")) == 1
    assert b"0.75" in service.call("GET", f"{path}/summary.md").body
