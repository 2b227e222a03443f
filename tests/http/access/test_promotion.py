"""Promotions, waivers, what they protect from deletion, and races between them."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from command import ERROR, FAIL, PASS, run_job
from policies import POLICY, TRUTH, candidate, policy_with, predictions
from service import eventually
from small_jobs import accuracy_job, assert_problem, every_item

REGRESSION = policy_with(
    compare_to="alias:champion",
    thresholds=[*POLICY["job"]["thresholds"], {"metric": "accuracy", "max_regression": 0.01}],
)


@pytest.fixture
def released(teams):
    """The approver, the submitter, and a first champion that was promoted by a waiver."""
    risk, ci = teams["fraud-approver"], teams["fraud-submitter"]
    risk.write_policy(REGRESSION)
    first = ci.candidate(8)
    assert_problem(ci.promote(first), 409, "checks[1]")
    assert risk.waive(first, 1).status == 201
    assert ci.promote(first, reason="launch").status == 200
    return risk, ci, first


def champion(client):
    return client.get("/v1/models/fraud-eu/aliases/champion")["run"]


def test_a_waiver_leaves_the_verdict_and_is_shown(released):
    risk, ci, first = released
    run = ci.get(f"/v1/runs/{first}")
    (waiver,) = run["waivers"]
    assert run["verdict"] == "na" and ci.get(f"/v1/runs/{first}/waivers")["items"] == [waiver]
    assert (waiver["check"], waiver["actor"]) == (1, "fraud-approver")
    for report in ("report.html", "summary.md", "junit.xml"):
        assert b"first release" in ci.call("GET", f"/v1/runs/{first}/{report}").body
    assert_problem(risk.waive(first, 1), 409, "already")
    assert_problem(risk.waive(first, 0), 409, "passed")
    for check, reason in [(2, "x"), (-1, "x"), ("0", "x"), (1, " "), (1, None), (1, "x" * 5000)]:
        assert_problem(risk.waive(first, check, reason), 422)
    assert_problem(risk.waive(risk.candidate(5), 0), 403, "another approver")


def test_every_check_must_pass_or_be_waived(released):
    risk, ci, first = released
    worse = ci.candidate(7)
    assert risk.waive(worse, 1).status == 201
    for client in (ci, risk):
        assert_problem(client.promote(worse), 409, "checks[0]")
        assert_problem(client.promote(worse, alias="staging"), 409, "checks[0]")
    assert champion(ci) == first


def test_only_a_completed_run_of_the_model_under_the_current_policy_counts(released):
    risk, ci, _ = released
    experiment = ci.evaluate(accuracy_job(model="fraud-eu"))
    assert experiment["verdict"] == "pass" and experiment["policy"] is None
    assert_problem(ci.promote(experiment["id"]), 409, "not made under")
    broken = ci.evaluate(candidate(9, dataset={"predictions": {"text": "x"}}))
    assert_problem(ci.promote(broken["id"]), 409, "not completed")
    better = ci.candidate(9)
    assert_problem(ci.promote(better, model="fraud-us"), 422)
    risk.write_policy(REGRESSION | {"description": "reworded"})
    assert_problem(ci.promote(better), 409, "version 2")
    assert (
        ci.promote(ci.evaluate(accuracy_job(1, model="credit"))["id"], model="credit").status == 200
    )


def test_a_run_counts_only_against_the_champion_that_it_was_compared_to(released):
    risk, ci, first = released
    better, best = ci.candidate(9), ci.candidate(10)
    dry_run = ci.call("PUT", "/v1/models/fraud-eu/aliases/champion?dry_run=true", {"run": best})
    assert dry_run.status == 200 and champion(ci) == first
    assert ci.promote(best).status == ci.promote(best).status == 200
    assert_problem(ci.promote(better), 409, "has moved")
    assert_problem(risk.promote(better), 409, "has moved")

    assert_problem(ci.promote(first), 409)
    assert risk.promote(first, reason="incident").status == 200
    events = [(e["run"], e["previous"], e["reason"]) for e in ci.events("action=alias.set")]
    assert events == [(first, best, "incident"), (best, first, None), (first, None, "launch")]
    paged = every_item(ci, "/v1/events?limit=2")
    assert paged == ci.events() and ci.events(f"until={paged[0]['at']}") == paged[1:]


def test_a_promoted_run_and_its_inputs_are_kept_for_good(teams):
    admin = teams["admin"]
    truth, found = admin.upload(TRUTH), admin.upload(json.dumps(predictions(9)["rows"]))
    admin.write_policy(policy_with(dataset={"truth": truth}))
    promoted = admin.candidate(9, dataset={"predictions": found})
    other = admin.candidate(9)
    assert admin.promote(promoted).status == 200
    for path in ("/v1/models/fraud-eu/aliases/champion", "/v1/policies/fraud", f"/v1/runs/{other}"):
        assert admin.call("DELETE", path).status == 204
    for path in (f"/v1/runs/{promoted}", f"/v1/datasets/{truth}", f"/v1/datasets/{found}"):
        assert_problem(admin.call("DELETE", path), 409, "promoted")
    actions = [event["action"] for event in admin.events("model=fraud-eu")]
    assert actions[:3] == ["run.deleted", "policy.deleted", "alias.removed"]

    expiring = admin.evaluate(accuracy_job())["id"]
    teams.service.stop()
    teams.service.flags += ["--retention", "0.001s"]
    teams.service.start()
    eventually(lambda: admin.call("GET", f"/v1/runs/{expiring}").status == 404)
    assert admin.get(f"/v1/runs/{promoted}")["verdict"] == "pass"
    assert admin.call("GET", f"/v1/datasets/{found}/content").status == 200


def test_the_command_promotes_only_a_pass(released):
    risk, ci, first = released
    flags = ["--server", ci.url, "--token", "fraud-submitter", "--promote", "champion"]
    assert run_job(candidate(7), *flags)[0] == FAIL and champion(ci) == first
    code, run = run_job(accuracy_job(model="fraud-eu"), *flags)
    assert (code, run["verdict"], champion(ci)) == (ERROR, "pass", first)
    code, run = run_job(candidate(9), *flags)
    assert (code, champion(ci)) == (PASS, run["id"])


def at_once(calls):
    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(lambda call: call(), calls))


def test_of_several_runs_compared_to_one_champion_only_one_is_promoted(released):
    _, ci, _ = released
    for _ in range(3):
        runs = [ci.candidate(9) for _ in range(8)]
        replies = at_once([lambda run=run: ci.promote(run) for run in runs])
        assert sorted(reply.status for reply in replies) == [200] + [409] * 7


def test_racing_policy_writes_keep_the_rules(teams):
    def put(name, number, headers=None):
        policy = POLICY | {"description": str(number)}
        return lambda: teams["approver"].call("PUT", f"/v1/policies/{name}", policy, headers)

    statuses = [reply.status for reply in at_once([put(f"p{n}", 0) for n in range(8)])]
    assert sorted(statuses) == [201] + [409] * 7
    name = f"p{statuses.index(201)}"
    replies = at_once([put(name, n, {"If-Match": '"1"'}) for n in range(1, 9)])
    assert sorted(reply.status for reply in replies) == [200] + [412] * 7
    replies = at_once([put(name, n) for n in range(10, 18)])
    assert sorted(reply.json()["version"] for reply in replies) == list(range(3, 11))


def test_racing_promotions_changes_and_deletes_leave_a_lawful_trail(teams):
    admin, shuffler = teams["admin"], random.Random(14)
    for turn in range(12):
        truth = admin.upload(TRUTH + "\n" * turn)
        pinning = policy_with(dataset={"truth": truth})
        _, deleted = at_once(
            [
                lambda pinning=pinning: admin.call("PUT", "/v1/policies/fraud", pinning),
                lambda truth=truth: admin.call("DELETE", f"/v1/datasets/{truth}"),
            ]
        )
        pinned = [each["job"]["dataset"]["truth"] for each in admin.get("/v1/policies")["items"]]
        assert (truth in pinned) == (deleted.status == 409)

        admin.write_policy(POLICY | {"description": f"before {turn}"})
        run = admin.candidate(9)
        calls = [
            lambda run=run: admin.promote(run),
            lambda run=run: admin.call("DELETE", f"/v1/runs/{run}"),
            lambda: admin.write_policy(),
        ]
        shuffler.shuffle(calls)
        at_once(calls)

    version = None
    for event in reversed(admin.events()):
        version = event.get("version", version)
        if event["action"] == "alias.set":
            assert admin.get(f"/v1/runs/{event['run']}")["policy"]["version"] == version
