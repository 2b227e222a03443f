"""Writing policies, and submitting jobs under them."""

import pytest
from policies import LABELS, POLICY, TRUTH, candidate, policy_with
from small_jobs import assert_problem

PATH = "/v1/policies/fraud"
LENIENT = policy_with(thresholds=[{"metric": "accuracy", "min": 0.1}])


def test_a_change_makes_the_next_version_and_a_repeat_does_not(teams):
    risk = teams["approver"]
    replies = [risk.call("PUT", PATH, each) for each in (POLICY, POLICY, LENIENT, POLICY)]
    assert [reply.status for reply in replies] == [201, 200, 200, 200]
    assert [reply.json()["version"] for reply in replies] == [1, 1, 2, 3]
    shown = risk.get(PATH)
    assert risk.write_policy(shown) == shown == risk.get("/v1/policies")["items"][0]
    versions = risk.get(PATH + "/versions")["items"]
    assert [(each["version"], each["current"]) for each in versions] == [
        (3, True),
        (2, False),
        (1, False),
    ]
    assert risk.get(PATH + "?version=2")["job"] == LENIENT["job"]
    assert {each["created_by"] for each in versions} == {"approver"}
    assert [event["version"] for event in risk.events("model=fraud-eu")] == [3, 2, 1]
    assert risk.events("model=credit") == []


def test_if_match_guards_the_write(teams):
    risk = teams["admin"]
    assert_problem(risk.call("PUT", PATH, POLICY, {"If-Match": "*"}), 412)
    tag = risk.call("PUT", PATH, POLICY, {"If-None-Match": "*"}).headers["ETag"]
    assert tag == risk.call("GET", PATH).headers["ETag"]
    assert_problem(risk.call("PUT", PATH, LENIENT, {"If-None-Match": "*"}), 412)
    assert risk.call("PUT", PATH, LENIENT, {"If-Match": tag}).status == 200
    for stale in (tag, '"22"', ""):
        assert_problem(risk.call("PUT", PATH, POLICY, {"If-Match": stale}), 412, "version 2")
    assert_problem(risk.call("DELETE", PATH, None, {"If-Match": tag}), 412)


@pytest.mark.parametrize(
    "first, second, overlaps",
    [
        ("fraud-*", "fraud-eu", True),
        ("fraud-*", "fraud-", True),
        ("fraud-*", "f*", True),
        ("fraud-*", "*", True),
        ("é*", "éa", True),
        ("a", "a", True),
        ("fraud-*", "fraud", False),
        ("fraud-*", "Fraud-eu", False),
        ("a_*", "ab", False),
        ("a%*", "ab", False),
        ("a", "ab", False),
    ],
)
def test_two_policies_cannot_cover_one_model(fresh, first, second, overlaps):
    for one, other in [(first, second), (second, first)]:
        assert fresh.call("PUT", "/v1/policies/one", POLICY | {"models": [one]}).status == 201
        reply = fresh.call("PUT", "/v1/policies/other", POLICY | {"models": [other]})
        assert reply.status == (409 if overlaps else 201)
        fresh.call("DELETE", "/v1/policies/one")
        fresh.call("DELETE", "/v1/policies/other")


def test_the_truth_is_pinned_while_its_version_is_current(teams):
    admin = teams["admin"]
    by_name = policy_with(dataset={"truth": "dataset:holdout"})
    problem = assert_problem(admin.call("PUT", PATH, by_name), 422, "there is no upload")
    assert problem["errors"][0]["pointer"] == "/job/dataset/truth"
    first = admin.upload(TRUTH, "holdout")
    assert admin.write_policy(by_name)["job"]["dataset"]["truth"] == first

    second = admin.upload(TRUTH.replace("r0,0", "r0,1"), "holdout")
    run = teams["fraud-submitter"].evaluate(candidate(10))
    assert run["results"]["accuracy"]["value"] == 1
    assert_problem(admin.call("DELETE", f"/v1/datasets/{first}"), 409, "policy")
    assert admin.write_policy(by_name)["job"]["dataset"]["truth"] == second
    assert admin.call("DELETE", f"/v1/datasets/{first}").status == 204


def test_a_job_keeps_the_version_that_it_was_submitted_under(teams):
    ci = teams["fraud-submitter"]
    teams["approver"].write_policy()
    job = ci.call("POST", "/v1/jobs", candidate(5)).json()
    teams["approver"].write_policy(LENIENT)
    run = ci.run(job["id"])
    assert job["policy"] == run["policy"] == {"name": "fraud", "version": 1}
    assert run["verdict"] == "fail"
    assert [item["id"] for item in ci.get("/v1/runs?policy=fraud")["items"]] == [job["id"]]
    assert ci.get("/v1/models/fraud-eu")["policy"] == "fraud"


@pytest.mark.parametrize(
    "fields, pointer",
    [
        ({"thresholds": LENIENT["job"]["thresholds"]}, "/thresholds"),
        ({"model": "credit"}, "/model"),
        ({"policy": "other"}, "/policy"),
        ({"policy": {"name": "fraud", "version": 1}}, "/policy"),
    ],
)
def test_what_a_submitter_may_not_set_is_refused_by_pointer(teams, fields, pointer):
    teams["approver"].write_policy()
    reply = teams["fraud-submitter"].call("POST", "/v1/jobs", candidate(5) | fields)
    assert [error["pointer"] for error in assert_problem(reply, 422)["errors"]] == [pointer]


@pytest.mark.parametrize(
    "job",
    [
        {},
        {"dataset": {"truth": {"text": TRUTH}, "columns": {"weight": "w"}}},
        {"thresholds": [{"metric": "accuracy", "min": 0.75, "slice": {"site": "main"}}]},
    ],
    ids=["label", "weight", "group"],
)
def test_labels_weights_and_groups_come_from_the_truth_alone(teams, job):
    teams["approver"].write_policy(policy_with(**job))
    rows = [
        {"id": f"r{row}", "prediction": answer, "label": answer, "w": 1000 if is_right else 1}
        | {"site": "main" if is_right else "other"}
        for row, label in enumerate(LABELS)
        for is_right in [row < 4]
        for answer in [label if is_right else 1 - label]
    ]
    run = teams["submitter"].evaluate(candidate(0, dataset={"predictions": {"rows": rows}}))
    assert run["verdict"] != "pass"


@pytest.mark.parametrize("show_samples", [False, True])
def test_a_submitter_cannot_read_the_truth_from_its_runs(teams, show_samples):
    truth = {"text": TRUTH.replace("r", "secret-")}
    policy = policy_with(dataset={"truth": truth}) | {"show_samples": show_samples}
    teams["approver"].write_policy(policy)
    wrong = {"text": "prediction\n" + "".join(f"{1 - label}\n" for label in LABELS)}
    run = teams["fraud-submitter"].candidate(0, dataset={"predictions": wrong}, explain=True)
    tails = ["", "/samples", "/samples?check=0", "/samples?check=all", "/report.html"]
    paths = [f"/v1/runs/{run}{tail}" for tail in tails] + [PATH, PATH + "/versions", "/v1/policies"]
    for token in ("fraud-submitter", "fraud-reader", "fraud-approver", "reader"):
        sees = show_samples or token in ("fraud-approver", "reader")
        for path in paths:
            reply = teams[token].call("GET", path)
            assert (reply.status, b"secret-" in reply.body) == (200, sees), (token, path)
        shown = teams[token].get(paths[0])
        assert (bool(shown["details"]), "withheld" not in shown) == (sees, sees)
        assert ("withheld" not in teams[token].get(paths[1])) == sees
        assert shown["results"]["accuracy"]["value"] == 0


def test_a_team_changes_only_a_policy_that_is_wholly_its_own(teams):
    shared = POLICY | {"models": ["fraud-*", "vision-*"]}
    assert_problem(teams["fraud-approver"].call("PUT", PATH, shared), 403)
    assert_problem(teams["fraud-approver"].call("PUT", PATH, POLICY | {"models": ["credit*"]}), 403)
    teams["approver"].write_policy(shared)
    assert teams["fraud-reader"].get(PATH)["models"] == ["fraud-*"]
    assert_problem(teams["fraud-approver"].call("PUT", PATH, POLICY), 403)
    assert_problem(teams["fraud-admin"].call("DELETE", PATH), 403)


def test_a_deleted_policy_keeps_its_versions(teams):
    admin = teams["admin"]
    admin.write_policy()
    assert [admin.call("DELETE", PATH).status for _ in range(2)] == [204, 404]
    assert_problem(admin.call("GET", PATH), 404)
    assert admin.evaluate(candidate(9))["status"] == "refused"
    assert admin.get(PATH + "?version=1")["job"] == POLICY["job"]
    reply = admin.call("PUT", PATH, POLICY)
    assert (reply.status, reply.json()["version"]) == (201, 2)
    actions = [event["action"] for event in admin.events()]
    assert actions == ["policy.written", "policy.deleted", "policy.written"]
