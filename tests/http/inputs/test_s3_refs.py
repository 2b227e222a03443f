"""s3:// refs, against SeaweedFS and against scripted stand-ins for S3 and STS on loopback."""

import hashlib
import json
import urllib.parse

import pytest
from command import ERROR, HELMET, PASS, helmet_job, run_job
from model_server import ModelServer, Response
from seaweed import Seaweed, keys_for
from service import Service

CLEAN = (HELMET / "clean.json").read_bytes()
KEYS = ["val/clean.json", "val/a b+c=é?#%20&(1).json"]
LABELS = {f"é {i}&.txt": f"0 0.5 0.5 0.{i + 10} 0.2" for i in range(20)}


@pytest.fixture
def stand_in():
    with ModelServer() as server:
        server.behaviour = lambda _: Response(200, CLEAN)
        yield server


@pytest.fixture
def sts():
    with ModelServer() as server:
        yield server


@pytest.fixture(scope="module")
def seaweed(tmp_path_factory):
    with Seaweed(tmp_path_factory.mktemp("s3")) as server:
        for key in KEYS:
            server.put("evals", key, CLEAN)
        for name, line in LABELS.items():
            server.put("evals", f"yolo set/labels/{name}", line.encode())
        server.put("evals", "yolo set/labels-old/other.txt", b"0 0.5 0.5 0.1 0.1")
        yield server


def fetch(key, env, prefix="s3://evals", flags=()):
    job = helmet_job(f"s3://evals/{key}")
    return run_job(job, "--data-root", HELMET, f"--allow-url={prefix}", *flags, env=env)


def refusal(status, code, headers=None):
    body = f"<Error><Code>{code}</Code><Message>token=session</Message></Error>"
    return Response(status, body.encode(), headers)


def listing(keys, token=""):
    items = "".join(f"<Contents><Key>{k}</Key><Size>{len(CLEAN)}</Size></Contents>" for k in keys)
    token = f"<NextContinuationToken>{token}</NextContinuationToken>"
    return Response(200, f"<ListBucketResult>{items}{token}</ListBucketResult>".encode())


@pytest.mark.parametrize("key", KEYS)
def test_s3_accepts_our_signature(seaweed, key):
    code, run = fetch(key, seaweed.env, "s3://evals/val/")
    assert code == PASS, run["error"]
    assert run["inputs"]["dataset.predictions"]["sha256"] == hashlib.sha256(CLEAN).hexdigest()


def test_s3s_refusals_say_what_to_do(seaweed):
    wrong = keys_for(seaweed.endpoint, "wrong")
    for key, env, advice in [
        (KEYS[0], wrong, "HTTP 403 (SignatureDoesNotMatch): check the AWS keys"),
        (KEYS[0], {"AWS_ENDPOINT_URL": seaweed.endpoint}, "set AWS_ACCESS_KEY_ID"),
        ("absent", seaweed.env, "(NoSuchKey): there is no such bucket or key"),
        ("absent/", seaweed.env, "no object beneath this prefix"),
    ]:
        code, run = fetch(key, env)
        assert code == ERROR and advice in run["error"]["detail"]


def test_the_server_reads_s3_too(seaweed):
    env = seaweed.env | {"AWS_ENDPOINT_URL_S3": seaweed.endpoint, "AWS_SESSION_TOKEN": ""}
    with Service(HELMET, ("--allow-url", "s3://evals/val"), env) as running:
        assert running.evaluate(helmet_job(f"s3://evals/{KEYS[0]}"))["verdict"] == "pass"
        assert running.evaluate(helmet_job("s3://evals/other.json"))["status"] == "refused"


def test_a_prefix_is_read_as_a_folder(seaweed):
    found = {name: f"{line} 0.9" for name, line in list(LABELS.items())[:15]}
    job = {
        "dataset": {"truth": "s3://evals/yolo set/labels/", "predictions": {"files": found}},
        "metrics": ["object_detection.recall"],
    }
    runs = [run_job(job, "--allow-url=s3://evals", env=seaweed.env)[1] for _ in range(2)]
    assert runs[0]["results"]["recall"]["value"] == 0.75
    assert runs[0]["inputs"] == runs[1]["inputs"]
    _, run = run_job(job, "--allow-url=s3://evals", "--max-download=100", env=seaweed.env)
    assert run["error"]["code"] == "limit_exceeded"


def test_a_listing_is_followed_over_its_pages_and_held_to_the_allow_list(stand_in):
    def pages(key):
        replies = [listing(["val/"], "a/b+"), listing([key]), Response(200, CLEAN)]
        return lambda _: replies.pop(0)

    stand_in.behaviour = pages("val/clean.json")
    assert fetch("val/", keys_for(stand_in.url), "s3://evals/val/")[0] == PASS
    assert "continuation-token=a%2Fb%2B&" in stand_in.requests[1].path
    stand_in.requests.clear()
    stand_in.behaviour = pages("val/../private.json")
    assert fetch("val/", keys_for(stand_in.url), "s3://evals/val/")[0] == ERROR
    assert len(stand_in.requests) == 2


def test_a_session_token_is_signed_and_follows_no_redirect(stand_in, sts):
    stand_in.behaviour = lambda _: Response(307, b"", {"Location": sts.url})
    env = keys_for(stand_in.url) | {"AWS_SESSION_TOKEN": "session", "AWS_REGION": "eu-west-1"}
    code, run = fetch("a b", env, flags=[f"--allow-url={sts.url}"])
    [request] = stand_in.requests
    assert (request.path, request.headers["x-amz-security-token"]) == ("/evals/a%20b", "session")
    assert "/eu-west-1/s3/" in request.headers["Authorization"]
    assert "x-amz-security-token" in request.headers["Authorization"]
    assert (code, sts.requests) == (ERROR, []) and "AWS_REGION" in run["error"]["detail"]


def test_s3s_code_is_shown_without_the_rest_of_its_reply(stand_in):
    stand_in.behaviour = lambda _: refusal(400, "ExpiredToken")
    _, run = fetch("a", keys_for(stand_in.url) | {"AWS_SESSION_TOKEN": "session"})
    assert "(ExpiredToken): AWS_SESSION_TOKEN has expired" in run["error"]["detail"]
    assert "token=session" not in json.dumps(run)


def test_an_endpoint_without_a_scheme_gets_no_call(stand_in):
    code, run = fetch("a", keys_for(stand_in.url.removeprefix("http://")))
    assert (code, stand_in.requests) == (ERROR, []) and "no scheme" in run["error"]["detail"]


def test_the_buckets_region_is_followed_and_remembered(stand_in):
    moved = refusal(301, "PermanentRedirect", {"x-amz-bucket-region": "eu-north-1"})
    stand_in.behaviour = lambda request: (
        Response(200, CLEAN) if "/eu-north-1/s3/" in request.headers["Authorization"] else moved
    )
    with Service(HELMET, ("--allow-url", "s3://evals"), keys_for(stand_in.url)) as running:
        for _ in range(2):
            assert running.evaluate(helmet_job("s3://evals/a"))["verdict"] == "pass"
    assert len(stand_in.requests) == 3


def test_slow_down_gets_more_attempts_than_other_failures(stand_in):
    replies = [refusal(503, "SlowDown")] * 3 + [Response(200, CLEAN)]
    stand_in.behaviour = lambda _: replies.pop(0)
    assert fetch("a", keys_for(stand_in.url))[0] == PASS


def web_identity(stand_in, sts, token_file):
    token_file.write_text("first+token\n")
    return {
        "AWS_ENDPOINT_URL": stand_in.url,
        "AWS_ENDPOINT_URL_STS": sts.url,
        "AWS_ROLE_ARN": "arn:aws:iam::1:role/gate",
        "AWS_WEB_IDENTITY_TOKEN_FILE": str(token_file),
    }


def granted(year):
    keys = "<AccessKeyId>TEMPORARY</AccessKeyId><SecretAccessKey>secret</SecretAccessKey>"
    keys += f"<SessionToken>a&amp;b</SessionToken><Expiration>{year}-01-01T00:00:00Z</Expiration>"
    return Response(200, f"<Response><Credentials>{keys}</Credentials></Response>".encode())


def test_web_identity_is_renewed_with_the_rotated_token_and_then_reused(stand_in, sts, tmp_path):
    replies = [granted(2001), granted(2200)]
    sts.behaviour = lambda _: replies.pop(0)
    env = web_identity(stand_in, sts, tmp_path / "token")
    with Service(HELMET, ("--allow-url", "s3://evals"), env) as running:
        for _ in range(3):
            assert running.evaluate(helmet_job("s3://evals/a"))["verdict"] == "pass"
            (tmp_path / "token").write_text("second")
    forms = [dict(urllib.parse.parse_qsl(request.body.decode())) for request in sts.requests]
    assert [form["WebIdentityToken"] for form in forms] == ["first+token", "second"]
    assert forms[0]["RoleArn"] == env["AWS_ROLE_ARN"]
    for request in stand_in.requests:
        assert "Credential=TEMPORARY/" in request.headers["Authorization"]
        assert request.headers["x-amz-security-token"] == "a&b"


def test_a_refused_role_is_named(stand_in, sts, tmp_path):
    sts.behaviour = lambda _: refusal(400, "InvalidIdentityToken")
    code, run = fetch("a", web_identity(stand_in, sts, tmp_path / "token"))
    assert (code, stand_in.requests) == (ERROR, [])
    assert "role/gate: STS answered HTTP 400 (InvalidIdentityToken)" in run["error"]["detail"]
