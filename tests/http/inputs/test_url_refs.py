"""http:// refs, against servers that these tests start on loopback."""

import gzip
import hashlib
import json

import pytest
from command import ERROR, HELMET, PASS, helmet_job, run_job
from model_server import HANG_UP, ModelServer, Response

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
