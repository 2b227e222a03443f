"""What every route has in common, and what an operator sees: logs and metrics."""

import contextlib
import http.client
import json
import re
import subprocess

from service import BINARY, ROOT, Service, eventually
from small_jobs import accuracy_job, assert_problem, gauge


def test_an_unknown_route_is_404_and_a_wrong_method_405(service):
    for path in ("/v2/jobs", "/v1/jobs//cancel", "/v1/../healthz", "/a" * 20, "/v1%2Fruns"):
        assert_problem(service.call("GET", path), 404)
    reply = service.call("PATCH", "/v1/runs/x", b"{}")
    assert_problem(reply, 405)
    assert reply.headers["Allow"] == "GET, HEAD, DELETE, OPTIONS"


def test_a_page_ignores_what_its_link_picked_up(service):
    report = service.evaluate(accuracy_job())["links"]["report"]
    for path in ("/", "/healthz", report):
        assert service.call("GET", f"{path}?utm_source=chat").status == 200
    assert_problem(service.call("DELETE", "/v1/runs/x?dry_run=true"), 400, "dry_run")


def test_head_has_the_headers_of_get(service):
    get, head = (service.call(method, "/v1/metrics") for method in ("GET", "HEAD"))
    assert (head.status, head.body) == (200, b"")
    assert int(head.headers["Content-Length"]) == len(get.body)


def test_one_connection_serves_good_and_refused_requests(service):
    connection = http.client.HTTPConnection("127.0.0.1", service.port)
    for method, path, body, status in [
        ("GET", "/healthz", None, 200),
        ("POST", "/nowhere", b"x" * 100_000, 404),
        ("POST", "/v1/jobs", b"{", 400),
        ("GET", "/v1/runs", None, 200),
    ]:
        connection.request(method, path, body)
        reply = connection.getresponse()
        reply.read()
        assert (reply.status, reply.will_close) == (status, False)
    connection.close()


def test_the_catalogue_suggests_a_name(service):
    manifest = service.get("/v1/metrics/classification.accuracy")
    assert manifest in service.get("/v1/metrics")["items"]
    reply = service.call("GET", "/v1/metrics/classification.acuracy")
    assert_problem(reply, 404, "classification.accuracy")


def test_each_request_is_one_json_line_with_its_ids(fresh):
    model = 'line\nbreak "é" \x1b[2J'
    reply = fresh.call(
        "POST", "/v1/jobs?wait=60", accuracy_job(model=model), {"X-Request-Id": "r-1"}
    )
    long = fresh.call("GET", "/" + "x" * 9000, headers={"X-Request-Id": "not harmless"})
    fresh.stop()
    lines = fresh.log_lines()
    requests = {line["request"]: line for line in lines if line["event"] == "request"}
    assert set(requests) == {"r-1", long.headers["X-Request-Id"]} and "not harmless" not in requests
    posted = requests[reply.headers["X-Request-Id"]]
    assert (posted["method"], posted["path"], posted["status"]) == ("POST", "/v1/jobs", 200)
    (ended,) = (line for line in lines if line["event"] == "job_ended")
    assert (ended["job"], ended["model"], ended["verdict"]) == (posted["job"], model, "pass")


def test_a_log_that_nobody_reads_stalls_neither_requests_nor_the_exit(tmp_path):
    command = [BINARY, "serve", "--state", tmp_path, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as server:
        try:
            address = json.loads(server.stderr.readline())["url"].removeprefix("http://")
            with contextlib.closing(http.client.HTTPConnection(address, timeout=60)) as connection:
                for _ in range(300):
                    connection.request("GET", "/" + "x" * 1000)
                    assert json.load(connection.getresponse())["status"] == 404
            server.terminate()
            assert server.wait(60) == 0
        finally:
            server.kill()


def test_the_log_level_quiets_requests():
    with Service(flags=["--log-level", "warning"]) as service:
        service.evaluate(accuracy_job())
        service.stop()
        assert [line["event"] for line in service.log_lines()] == ["listening", "stopping"]


def test_prometheus_counts_jobs_and_requests(fresh):
    fresh.evaluate(accuracy_job(least=0.9))
    fresh.call("GET", "/made/up")
    expected = {
        'assay_jobs{status="completed"}': 1,
        'assay_verdicts_total{verdict="fail"}': 1,
        'assay_job_run_seconds_bucket{status="completed",le="+Inf"}': 1,
        'assay_http_requests_total{route="POST /v1/jobs",status="2xx"}': 1,
        'assay_http_requests_total{route="other",status="4xx"}': 1,
    }
    eventually(lambda: "job_ended" in fresh.log.read_text() and "made" in fresh.log.read_text())
    text = fresh.call("GET", "/metrics").body.decode()
    for line in text.splitlines():
        assert re.fullmatch(r'# (HELP|TYPE) \w+ .+|\w+(\{(\w+="[^"]*",?)+\})? [\d.]+', line)
    assert {series: gauge(fresh, series) for series in expected} == expected


def test_the_manual_has_every_flag_route_and_series(service):
    manual = (ROOT / "docs" / "operating.md").read_text() + (ROOT / "docs" / "api.md").read_text()
    usage = subprocess.run([BINARY, "serve", "--help"], capture_output=True, text=True).stdout
    flags = set(re.findall(r"--[a-z-]+", usage)) - {"--help"}
    series = re.findall(r"# TYPE (\w+)", service.call("GET", "/metrics").body.decode())
    paths = re.findall(r'"(/[^"]*)"', (ROOT / "api" / "routes.def").read_text())
    names = [*flags, *series, *(path.rpartition("}/")[2] for path in paths)]
    assert len(names) > 60
    assert [name for name in names if name not in manual] == []
