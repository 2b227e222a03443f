"""Tokens, origins, TLS, and secrets that must stay secret."""

import http.client
import ssl
import stat
import subprocess

import pytest
from service import Service
from small_jobs import accuracy_job, assert_problem

WRITER = {"Authorization": "Bearer writer-secret"}
READER = {"Authorization": "bearer reader-secret"}
DASHBOARD = "https://dashboard.example.com"


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    tokens = tmp_path_factory.mktemp("access") / "tokens"
    tokens.write_bytes(b"\xef\xbb\xbf# CI\r\nwriter-secret\r\n\r\n  reader-secret\tread-only")
    with Service(flags=["--cors-origin", DASHBOARD], env={"ASSAY_TOKEN_FILE": tokens}) as service:
        yield service


@pytest.mark.parametrize(
    "header", [None, "Bearer ", "Bearer writer-secre", "Bearer # CI", "Basic writer-secret"]
)
def test_a_missing_or_wrong_token_is_401(locked, header):
    for method, path in [("GET", "/v1/runs"), ("GET", "/metrics"), ("POST", "/v1/datasets")]:
        reply = locked.call(method, path, b"x", {"Authorization": header} if header else {})
        assert_problem(reply, 401)
        assert reply.headers["WWW-Authenticate"] == "Bearer"


def test_probes_and_documents_need_no_token(locked):
    for path in ("/healthz", "/readyz", "/openapi.yaml", "/"):
        assert locked.call("GET", path, headers={"Host": "10.0.0.7:8080"}).status == 200


def test_a_read_only_token_changes_nothing(locked):
    job = locked.call("POST", "/v1/jobs?wait=60", accuracy_job(model="m"), WRITER).json()
    assert locked.call("GET", job["links"]["run"], headers=READER).status == 200
    for method, path in [
        ("POST", "/v1/jobs"),
        ("POST", "/v1/datasets"),
        ("POST", job["links"]["self"] + "/cancel"),
        ("DELETE", job["links"]["run"]),
        ("PUT", "/v1/models/m/aliases/champion"),
    ]:
        assert_problem(locked.call(method, path, {"run": job["id"]}, READER), 403, "read-only")


def test_only_a_named_origin_may_read_replies(locked):
    preflight = locked.call("OPTIONS", "/v1/jobs", headers={"Origin": DASHBOARD})
    assert preflight.status == 204
    assert "Authorization" in preflight.headers["Access-Control-Allow-Headers"]
    for origin, allowed in [(DASHBOARD, DASHBOARD), (DASHBOARD + ".example.net", None)]:
        reply = locked.call("GET", "/v1/runs", headers={"Origin": origin, **READER})
        assert reply.headers["Access-Control-Allow-Origin"] == allowed


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://example.com"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "example.com", "Origin": "http://example.com"},
        {"Host": "localhost.example.com"},
        {"Host": "127.0.0.1.example.com:8080"},
    ],
)
def test_with_no_tokens_a_foreign_page_is_403(service, headers):
    assert_problem(service.call("POST", "/v1/jobs", accuracy_job(), headers), 403)
    assert_problem(service.call("GET", "/v1/runs", headers=headers), 403)


def test_with_no_tokens_the_servers_own_page_may_call():
    with Service(flags=["--public-url", "https://assay.example.com/"]) as service:
        for host in ("localhost:8080", "[::1]:8080", "127.0.0.1", "assay.example.com"):
            headers = {"Host": host, "Origin": f"http://{host}"}
            assert service.call("POST", "/v1/jobs", accuracy_job(), headers).status == 202


@pytest.mark.parametrize(
    "flags, words",
    [
        (["--listen", "0.0.0.0:0"], "--token-file"),
        (["--listen", "8080"], "HOST:PORT"),
        (["--token-file", "/dev/null"], "no tokens"),
        (["--cors-origin", "*"], "--cors-origin"),
        (["--tls-key", "key.pem"], "together"),
        (["--tls-key", "/dev/null", "--tls-certificate", "/dev/null"], "PEM"),
        (["--webhook-url", "{remote}"], "--webhook-secret-file"),
        (["--data-root", "/no/such/folder"], "--data-root"),
        (["--log-level", "loud"], "--log-level"),
    ],
)
def test_unsafe_or_mistaken_settings_are_refused(remote, flags, words):
    with pytest.raises(RuntimeError, match=words):
        Service(flags=[flag.format(remote=remote.url) for flag in flags]).start()


def test_a_bad_token_line_is_named_but_not_quoted(tmp_path):
    (tmp_path / "tokens").write_text("fine\nhidden readonly\n")
    with pytest.raises(RuntimeError, match="line 2") as refusal:
        Service(flags=["--token-file", tmp_path / "tokens"]).start()
    assert "hidden" not in str(refusal.value)


def test_tls(tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    command += f" -addext subjectAltName=IP:127.0.0.1 -out {certificate} -keyout {key}"
    subprocess.run(command.split(), check=True, capture_output=True)
    with Service(flags=["--tls-certificate", certificate, "--tls-key", key]) as service:
        trust = ssl.create_default_context(cafile=certificate)
        connection = http.client.HTTPSConnection("127.0.0.1", service.port, context=trust)
        connection.request("GET", "/v1/runs")
        assert connection.getresponse().status == 200
        connection.close()


def test_secrets_reach_neither_logs_nor_runs(remote, tmp_path):
    (tmp_path / "tokens").write_text("writer-secret\n")
    with Service(flags=["--token-file", tmp_path / "tokens", "--allow-url", remote.url]) as service:
        service.headers = WRITER
        runs = [service.evaluate(remote.job("/table?signature=url-secret"))]
        remote.status = 403
        runs.append(service.evaluate(remote.job("/table?signature=url-secret")))
        service.call("GET", "/v1/runs?token=query-secret")
        assert [run["status"] for run in runs] == ["completed", "failed"]
        assert "url-secret" in remote.calls[0].path
        service.stop()
        assert "-secret" not in str(runs) + service.log.read_text()


def test_the_state_folder_is_private(fresh):
    fresh.call("POST", "/v1/datasets", b"x")
    for path in (fresh.state, *fresh.state.rglob("*")):
        assert path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO) == 0, path


def test_a_secret_beneath_the_data_root_is_warned_of(tmp_path):
    (tmp_path / "tokens").write_text("writer-secret\n")
    with Service(tmp_path, ["--token-file", tmp_path / "tokens"]) as service:
        service.stop()
        warned = [line["path"] for line in service.log_lines() if line["level"] == "warning"]
        assert warned == [str(tmp_path / "tokens")]
