"""What a token that is limited to some models may name in a job, upload and cancel."""

import uuid

import pytest
from model_server import ModelServer, Response
from policies import TRUTH, candidate, policy_with, predictions
from remote import TABLE
from small_jobs import accuracy_job, assert_problem, submit_and_start
from teams import Client, serve_teams, token_lines

TEXT = TABLE.decode()


def job_on(ref, model="fraud-eu"):
    return accuracy_job(model=model, dataset={"table": ref})


@pytest.mark.parametrize("model", [None, "vision-a", "fraud", "credit-2", "*", 7])
@pytest.mark.parametrize("query", ["", "?dry_run=true"])
def test_submitting_for_another_model_or_none_is_403(teams, model, query):
    reply = teams["fraud-admin"].call("POST", "/v1/jobs" + query, accuracy_job(model=model))
    assert_problem(reply, 403, "fraud-*")


def test_knowing_a_digest_or_a_name_is_not_enough(teams):
    ci = teams["fraud-submitter"]
    ref = teams["admin"].upload(TEXT, "holdout")
    for each in (ref, "dataset:holdout"):
        assert_problem(ci.call("POST", "/v1/jobs", job_on(each)), 422, "there is no upload")
        assert_problem(ci.call("GET", f"/v1/datasets/{each}/content"), 404)
    variant = accuracy_job(model="credit", variants={"v": {"table": ref}})
    assert ci.evaluate(variant)["results"]["accuracy"]["variants"]["v"]["value"] is None

    assert ci.upload(TEXT) == ref
    assert ci.evaluate(job_on(ref))["verdict"] == "pass"
    assert [item["name"] for item in ci.get("/v1/datasets")["items"]] == [None]
    assert ci.get(f"/v1/datasets/{ref}")["name"] is None


@pytest.mark.parametrize("token", ["fraud-admin", "submitter"])
def test_a_name_cannot_displace_anothers(teams, token):
    original = teams["approver"].upload(TEXT, "holdout")
    own = teams[token].upload(TRUTH, "holdout")
    assert teams[token].get("/v1/datasets/holdout")["ref"] == own
    for other in ("approver", "admin"):
        assert teams[other].get("/v1/datasets/holdout")["ref"] == original
    newer = teams["admin"].upload(TEXT + "1,1\n", "holdout")
    assert teams["approver"].get("/v1/datasets/holdout")["ref"] == newer


def test_deleting_an_upload_leaves_another_teams_copy(teams):
    ref = teams["vision-admin"].upload(TEXT)
    run = teams["vision-admin"].evaluate(job_on(ref, "vision-a"))["id"]
    assert teams["vision-admin"].promote(run, model="vision-a").status == 200
    teams["fraud-admin"].upload(TEXT, "copy")
    assert teams["fraud-admin"].call("DELETE", f"/v1/datasets/{ref}").status == 204
    assert teams["fraud-admin"].get("/v1/datasets")["items"] == []
    assert teams["vision-admin"].call("GET", f"/v1/datasets/{ref}/content").body == TABLE
    assert [event["digest"] for event in teams["fraud-admin"].events()] == [ref[7:]]
    assert teams["vision-admin"].events("action=dataset.deleted") == []


def test_file_refs_stay_beneath_the_tokens_refs(teams):
    root, ci = teams.data_root, teams["fraud-submitter"]
    for path in ("fraud/t.csv", "vision/t.csv", "fraud-2/t.csv"):
        (root / path).parent.mkdir(exist_ok=True)
        (root / path).write_text(TEXT)
    for path in ("vision/t.csv", "fraud/../vision/t.csv", "fraud-2/t.csv", "/fraud/t.csv", "."):
        assert_problem(ci.call("POST", "/v1/jobs", job_on("file:" + path)), 403, "refs")

    (root / "fraud/near.csv").symlink_to("t.csv")
    (root / "fraud/far.csv").symlink_to("../vision/t.csv")
    for path in ("fraud/t.csv", "./fraud//near.csv"):
        run = ci.evaluate(job_on("file:" + path))
        assert run["verdict"] == ci.evaluate(run["request"])["verdict"] == "pass"
    assert ci.evaluate(job_on("file:fraud/far.csv"))["status"] == "failed"
    assert teams["submitter"].evaluate(job_on("file:fraud/far.csv"))["verdict"] == "pass"


@pytest.mark.parametrize("prefix", ["file:teams/fraud/", "file:teams/fraud"])
def test_no_spelling_of_a_ref_lets_a_link_out(tmp_path, prefix):
    refs = f",{prefix},file:shared.csv"
    with serve_teams(tmp_path, refs=refs) as teams:
        root, ci = teams.data_root, teams["fraud-submitter"]
        for path in ("teams/vision/t.csv", "teams/fraud/own.csv", "shared.csv"):
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(TEXT)
        (root / "teams/fraud/far.csv").symlink_to("../vision/t.csv")
        for path in ("teams/./fraud/own.csv", "./teams//fraud/own.csv", "shared.csv"):
            assert ci.evaluate(job_on("file:" + path))["verdict"] == "pass"
        for path in ("teams/./fraud/far.csv", "././teams/fraud/far.csv", "teams/fraud"):
            assert "leads out" in ci.evaluate(job_on("file:" + path))["error"]["detail"], path


def test_a_credential_is_used_and_known_only_beneath_the_tokens_refs(tmp_path):
    secrets = tmp_path / "credentials"
    with ModelServer() as model:
        secrets.write_text(f"ours {model.url}/fraud/ A\ntheirs {model.url}/vision/ B\n")
        flags = ["--allow-url", model.url, "--credentials-file", secrets]
        with serve_teams(tmp_path, flags, "," + model.url + "/{team}/") as teams:

            def check(in_policy, in_job):
                dataset = {"truth": {"text": TRUTH}, "images": "file:fraud/"}
                teams["approver"].write_policy(policy_with(dataset=dataset, inference=in_policy))
                job = {"policy": "fraud", "model": "fraud-eu", "inference": in_job}
                return teams["fraud-submitter"].call("POST", "/v1/jobs?dry_run=true", job)

            ours, theirs = {"url": model.url + "/fraud/m"}, {"url": model.url + "/vision/m"}
            assert check(ours, {"credential": "ours"}).status == 200
            assert check(theirs, {}).status == 200
            assert check(theirs | {"credential": "theirs"}, {}).status == 200
            assert check(theirs, {"credential": "theirs"}).status == 403
            foreign, absent = (check(ours, {"credential": name}) for name in ("theirs", "none"))
            assert (foreign.status, foreign.body) == (422, absent.body)


def test_a_champions_ref_that_leads_elsewhere_shows_nothing_of_it(tmp_path):
    truth = {"text": "label\n" + "0\n1\n" * 30}
    own = "prediction\n" + "0\n1\n" * 25 + "1\n0\n" * 5

    def redirect(call):
        if call.path == "/fraud/p":
            return Response(302, b"", {"Location": "/vision/p"})
        return Response(200, b"prediction\n" + b"1\n0\n" * 30)

    with (
        ModelServer() as files,
        serve_teams(tmp_path, ["--allow-url", files.url], "," + files.url + "/{team}/") as teams,
    ):
        ci, files.behaviour = teams["fraud-submitter"], lambda call: Response(200, own.encode())
        dataset = {"truth": truth, "predictions": files.url + "/fraud/p"}
        champion = ci.evaluate(accuracy_job(model="credit", dataset=dataset))["id"]
        job = accuracy_job(
            model="credit",
            dataset=dataset | {"predictions": {"text": own}},
            compare_to="run:" + champion,
            thresholds=[{"metric": "accuracy", "max_regression": 0.2, "confidence": 0.9}],
        )
        assert "compare_to.predictions" in ci.evaluate(job)["inputs"]
        files.behaviour = redirect
        run = ci.evaluate(job)
        assert (run["verdict"], "compare_to.predictions" in run["inputs"]) == ("na", False)


def test_urls_and_their_redirects_stay_beneath_the_tokens_refs(tmp_path):
    moves = {"/fraud/near": "/fraud/t", "/fraud/far": "/vision/t"}

    def answer(call):
        if call.path in moves:
            return Response(302, b"", {"Location": moves[call.path]})
        return Response(200, TABLE)

    with (
        ModelServer() as files,
        serve_teams(tmp_path, ["--allow-url", files.url], "," + files.url + "/{team}/") as teams,
    ):
        ci, files.behaviour = teams["fraud-submitter"], answer
        for path in ("/vision/t", "/fraud/../vision/t", "/fraud/%2e%2e/vision/t", "/fraudx"):
            assert ci.call("POST", "/v1/jobs", job_on(files.url + path)).status == 403
        run = ci.evaluate(job_on(files.url + "/fraud/near"))
        assert (run["verdict"], run["request"]["dataset"]) == (
            "pass",
            {"table": files.url + "/fraud/near"},
        )
        assert "refs" in ci.evaluate(job_on(files.url + "/fraud/far"))["error"]["detail"]

        dataset = {"truth": {"text": TRUTH}, "images": "file:fraud/"}
        job = accuracy_job(
            model="credit", dataset=dataset, inference={"url": files.url + "/vision/m"}
        )
        problem = assert_problem(ci.call("POST", "/v1/jobs", job), 403)
        assert [error["pointer"] for error in problem["errors"]] == ["/inference/url"]


def test_compare_to_cannot_reach_another_teams_run(teams):
    ci = teams["fraud-submitter"]
    foreign = teams["vision-submitter"].evaluate(accuracy_job(model="vision-a"))["id"]
    own = ci.evaluate(accuracy_job(model="credit"))["id"]
    replies = [
        ci.call("POST", "/v1/jobs", accuracy_job(model="fraud-eu", compare_to=f"run:{run}"))
        for run in (foreign, uuid.uuid4(), own)
    ]
    assert [reply.status for reply in replies] == [404, 404, 202]
    assert replies[0].body == replies[1].body


def test_a_policys_refs_are_read_on_its_authors_authority(teams):
    (teams.data_root / "vision/truth.csv").write_text(TRUTH)
    policy = policy_with(dataset={"truth": "file:vision/truth.csv"})
    assert teams["fraud-approver"].call("PUT", "/v1/policies/fraud", policy).status == 403
    teams["approver"].write_policy(policy)
    ci = teams["fraud-submitter"]
    assert ci.evaluate(candidate(9))["verdict"] == "pass"
    copied = candidate(9, dataset={"predictions": "file:vision/truth.csv"})
    assert ci.call("POST", "/v1/jobs", copied).status == 403
    assert teams["fraud-approver"].write_policy(policy | {"description": "new"})["version"] == 2


def test_idempotency_keys_belong_to_a_name(teams):
    def submit(token, model):
        key = {"Idempotency-Key": "build-1"}
        return teams[token].call("POST", "/v1/jobs", accuracy_job(model=model), key)

    first = submit("fraud-submitter", "credit").json()["id"]
    assert submit("vision-submitter", "vision-a").status == 202
    assert submit("fraud-approver", "credit").json()["id"] != first
    assert submit("fraud-submitter", "credit").json()["id"] == first


def test_a_key_from_before_there_were_names_still_works(fresh, tmp_path):
    key, job = {"Idempotency-Key": "build-1"}, accuracy_job(model="credit")
    first = fresh.call("POST", "/v1/jobs", job, key).json()["id"]
    (tmp_path / "tokens").write_text(token_lines())
    fresh.stop()
    fresh.flags += ["--token-file", tmp_path / "tokens"]
    fresh.start()
    assert Client(fresh, "admin").call("POST", "/v1/jobs", job, key).json()["id"] == first
    assert Client(fresh, "fraud-admin").call("POST", "/v1/jobs", job, key).json()["id"] != first


def test_large_inline_data_is_its_senders_upload_unless_it_is_the_policys(teams):
    truth = {"text": TRUTH + "\n" * 100_000}
    teams["approver"].write_policy(policy_with(dataset={"truth": truth}))
    ci = teams["fraud-submitter"]
    rows = [row | {"note": "x" * 120_000} for row in predictions(9)["rows"]]
    job = candidate(9, dataset={"predictions": {"rows": rows}})
    assert ci.call("POST", "/v1/jobs?dry_run=true", job).status == 200
    assert ci.get("/v1/datasets")["items"] == []
    run = ci.evaluate(job)
    (upload,) = ci.get("/v1/datasets")["items"]
    assert (run["verdict"], run["request"]["dataset"]["predictions"]) == ("pass", upload["ref"])
    assert ci.get(upload["links"]["content"]) == rows


def test_a_submitter_cancels_only_its_own_jobs(tmp_path, remote):
    with serve_teams(tmp_path, ["--allow-url", remote.url]) as teams:
        first = submit_and_start(teams["submitter"], remote.job(model="credit"))
        second = teams["admin"].submit(remote.job(model="credit"))
        assert teams["vision-reader"].get("/v1/jobs?changed_after=0")["running"] == []

        def cancel(token, job):
            return teams[token].call("POST", f"/v1/jobs/{job}/cancel").status

        assert (cancel("fraud-submitter", first), cancel("submitter", second)) == (403, 403)
        assert cancel("submitter", first) == cancel("submitter", first) == 200
        assert cancel("fraud-approver", second) == 200
        events = teams["fraud-reader"].events("action=job.cancelled")
        expected = [("fraud-approver", second), ("submitter", first)]
        assert [(event["actor"], event["id"]) for event in events] == expected
