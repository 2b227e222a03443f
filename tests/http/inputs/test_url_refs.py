"""http:// and s3:// refs, against servers that these tests start on loopback."""

import contextlib
import gzip
import hashlib
import json
import shutil
import subprocess
import urllib.parse
import urllib.request

import pytest
from command import ERROR, HELMET, PASS, answers, free_ports, helmet_job, run_job
from model_server import HANG_UP, ModelServer, Response
from service import Service, eventually

CLEAN = (HELMET / "clean.json").read_bytes()
SECRET = "signature-that-must-not-show"


@pytest.fixture
def store():
    with ModelServer() as server:
        server.behaviour = lambda _: Response(200, CLEAN)
        yield server


@pytest.fixture
def elsewhere():
    with ModelServer() as server:
        server.behaviour = lambda _: Response(200, CLEAN)
        yield server


def fetch(url, *prefixes, flags=(), env=None):
    allowed = [f"--allow-url={prefix}" for prefix in prefixes]
    return run_job(helmet_job(url), "--data-root", HELMET, *allowed, *flags, env=env)


def redirecting(location):
    return lambda request: (
        Response(302, b"moved", {"Location": location})
        if request.path.startswith("/sets/start")
        else Response(200, CLEAN)
    )


def test_a_download_is_scored_and_its_digest_recorded(store):
    packed = gzip.compress(CLEAN)
    store.behaviour = lambda _: Response(200, packed)
    code, run = fetch(f"{store.url}/sets/a.gz?key={SECRET}", f"{store.url}/sets")
    assert (code, store.requests[0].path) == (PASS, f"/sets/a.gz?key={SECRET}")
    assert run["inputs"]["dataset.predictions"]["sha256"] == hashlib.sha256(packed).hexdigest()
    assert SECRET not in json.dumps(run)


@pytest.mark.parametrize("path", ["/sets-private/a", "/sets/../a", "/sets/%2e%2e/a"])
def test_a_url_beside_the_prefix_is_refused_without_a_call(store, path):
    code, run = fetch(store.url + path, f"{store.url}/sets")
    assert (code, store.requests) == (ERROR, [])
    assert run["error"]["errors"][0]["pointer"] == "/dataset/predictions"


def test_each_redirect_is_held_against_the_list(store, elsewhere):
    url, prefix = f"{store.url}/sets/start", f"{store.url}/sets"
    for location, reason in [
        (f"{elsewhere.url}/a?key={SECRET}", "--allow-url"),
        ("../private", "--allow-url"),
        ("/sets/start", "more than 5 times"),
    ]:
        store.behaviour = redirecting(location)
        code, run = fetch(url, prefix)
        assert code == ERROR and reason in run["error"]["detail"]
        assert SECRET not in json.dumps(run)
    assert {request.path for request in store.requests} == {"/sets/start"}
    assert not elsewhere.requests

    store.behaviour = redirecting(f"{elsewhere.url}/a")
    assert fetch(url, prefix, elsewhere.url)[0] == PASS


def test_proxy_variables_are_ignored(store, elsewhere):
    env = {"http_proxy": elsewhere.url, "ALL_PROXY": elsewhere.url, "no_proxy": "", "NO_PROXY": ""}
    assert fetch(f"{store.url}/a", store.url, env=env)[0] == PASS
    assert not elsewhere.requests


@pytest.mark.parametrize("answer", [Response(403), Response(206, CLEAN), Response(200, b"[{")])
def test_a_failure_is_explained_without_the_urls_secret(store, answer):
    store.behaviour = lambda _: answer
    code, run = fetch(f"{store.url}/a?key={SECRET}", store.url)
    assert (code, len(store.requests)) == (ERROR, 1)
    assert "dataset.predictions" in run["error"]["detail"]
    assert SECRET not in json.dumps(run)


def test_a_broken_download_starts_again_from_nothing(store):
    cut = Response(200, b"x" * 50_000, {"Content-Length": 60_000, "Connection": "close"})
    replies = iter([cut, HANG_UP, Response(200, CLEAN)])
    store.behaviour = lambda _: next(replies)
    code, run = fetch(f"{store.url}/a", store.url)
    assert (code, run["inputs"]["dataset.predictions"]["bytes"]) == (PASS, len(CLEAN))


def test_a_download_past_the_limit_is_refused(store):
    url = f"{store.url}/a"
    assert fetch(url, store.url, flags=[f"--max-download={len(CLEAN)}"])[0] == PASS
    code, run = fetch(url, store.url, flags=[f"--max-download={len(CLEAN) - 1}"])
    assert (code, run["error"]["code"]) == (ERROR, "limit_exceeded")


def keys_for(endpoint, secret=SECRET):
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": "assay",
        "AWS_SECRET_ACCESS_KEY": secret,
    }


def test_a_session_token_is_signed_and_follows_no_redirect(store, elsewhere):
    store.behaviour = lambda _: Response(307, b"", {"Location": elsewhere.url})
    env = keys_for(store.url) | {"AWS_SESSION_TOKEN": "session", "AWS_REGION": "eu-west-1"}
    code, run = fetch("s3://evals/a b", "s3://evals", elsewhere.url, env=env)
    [request] = store.requests
    assert (request.path, request.headers["x-amz-security-token"]) == ("/evals/a%20b", "session")
    assert "/eu-west-1/s3/" in request.headers["Authorization"]
    assert "x-amz-security-token" in request.headers["Authorization"]
    assert (code, elsewhere.requests) == (ERROR, []) and "AWS_REGION" in run["error"]["detail"]


def test_s3s_400_points_at_an_expired_session_token(store):
    store.behaviour = lambda _: Response(400)
    env = keys_for(store.url) | {"AWS_SESSION_TOKEN": "session"}
    _, run = fetch("s3://evals/a", "s3://evals", env=env)
    assert "AWS_SESSION_TOKEN has not expired" in run["error"]["detail"]


KEYS = ["val/clean.json", "val/a b+c=é?#%20&(1).json"]


def stored(url):
    request = urllib.request.Request(url, CLEAN, {"Content-Type": "application/json"}, method="PUT")
    with contextlib.suppress(OSError):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()
        return True
    return False


@pytest.fixture(scope="module")
def seaweed(tmp_path_factory):
    """The endpoint of a real S3 server, which checks signatures."""
    if not shutil.which("weed"):
        pytest.skip("SeaweedFS's weed is not on PATH")
    folder = tmp_path_factory.mktemp("s3")
    credentials = [{"accessKey": "assay", "secretKey": SECRET}]
    identity = {"name": "assay", "credentials": credentials, "actions": ["Read"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    parts = ("master", "volume", "filer", "s3")
    names = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    command = ["weed", f"-logdir={folder}", "server", "-dir=.", "-ip=127.0.0.1", "-s3"]
    command += ["-ip.bind=127.0.0.1", "-s3.config=s3.json", "-s3.port.iceberg=0"]
    command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=8", "-master.peers=none"]
    command += [
        "-master.electionTimeout=100ms",
        "-master.heartbeatInterval=50ms",
        "-master.raftHashicorp",
    ]
    command += ["-filer.saveToFilerLimit=65536"]  # small objects then wait for no volume
    command += [f"-{name}={port}" for name, port in ports.items()]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as server:
        try:
            for key in KEYS:
                path = urllib.parse.quote(f"/buckets/evals/{key}")
                eventually(
                    lambda path=path: stored(f"http://127.0.0.1:{ports['filer.port']}{path}")
                )
            eventually(lambda: answers(ports["s3.port"]))
            yield f"http://127.0.0.1:{ports['s3.port']}"
        finally:
            server.kill()


@pytest.mark.parametrize("key", KEYS)
def test_s3_accepts_our_signature(seaweed, key):
    code, run = fetch(f"s3://evals/{key}", "s3://evals/val/", env=keys_for(seaweed))
    assert code == PASS, run["error"]
    assert run["inputs"]["dataset.predictions"]["sha256"] == hashlib.sha256(CLEAN).hexdigest()


def test_s3s_refusals_say_what_to_do(seaweed):
    for key, env, advice in [
        (KEYS[0], keys_for(seaweed, "wrong"), "HTTP 403: check the AWS keys"),
        (KEYS[0], {"AWS_ENDPOINT_URL": seaweed}, "HTTP 403: set AWS_ACCESS_KEY_ID"),
        ("absent", keys_for(seaweed), "no such bucket or key"),
        ("val/", keys_for(seaweed), "names a folder"),
    ]:
        code, run = fetch(f"s3://evals/{key}", "s3://evals", env=env)
        assert code == ERROR and advice in run["error"]["detail"]


def test_the_server_reads_s3_too(seaweed):
    env = keys_for(seaweed) | {"AWS_ENDPOINT_URL_S3": seaweed, "AWS_SESSION_TOKEN": ""}
    with Service(HELMET, ("--allow-url", "s3://evals/val"), env) as running:
        assert running.evaluate(helmet_job(f"s3://evals/{KEYS[0]}"))["verdict"] == "pass"
        assert running.evaluate(helmet_job("s3://evals/other.json"))["status"] == "refused"
