"""Walks every route with every role, and with another team's token."""

import re
import uuid

import pytest
from policies import POLICY, TRUTH, candidate, policy_with
from service import ROOT
from teams import ROLES, serve_teams

ROUTES = re.findall(r'^ROUTE\("(\w+)", "([^"]+)"', (ROOT / "api/routes.def").read_text(), re.M)
PUBLIC = {"/healthz", "/readyz", "/openapi.yaml", "/"}
SHARED = {
    "/v1/metrics",
    "/v1/metrics/{name}",
    "/v1/transforms",
    "/v1/identity",
    "/v1/warnings",
    "/v1/schema",
}

# Stated here a second time, from the manual. A new route that writes must be added.
WRITERS = {
    ("POST", "/v1/jobs"): "submitter",
    ("POST", "/v1/datasets"): "submitter",
    ("POST", "/v1/jobs/{id}/cancel"): "submitter",
    ("PUT", "/v1/models/{name}/aliases/{alias}"): "submitter",
    ("PUT", "/v1/policies/{name}"): "approver",
    ("POST", "/v1/runs/{id}/waivers"): "approver",
}


def least_role(method, path):
    return {"GET": "reader", "DELETE": "admin"}.get(method) or WRITERS[method, path]


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """Every kind of thing that the fraud team can have. All that is theirs says "fraud"."""
    with serve_teams(tmp_path_factory.mktemp("routes")) as teams:
        risk, ci = teams["fraud-approver"], teams["fraud-submitter"]
        ref = risk.upload(TRUTH, "fraud-holdout")
        risk.write_policy(policy_with(dataset={"truth": "dataset:fraud-holdout"}))
        failed, deleted = ci.candidate(5, tags={"of": "fraud"}), ci.candidate(4)
        assert risk.waive(failed, 0).status == 201 and ci.promote(failed).status == 200
        assert teams["fraud-admin"].call("DELETE", f"/v1/runs/{deleted}").status == 204
        real = {"id": failed, "other": failed, "ref": ref, "model": "fraud-eu", "policy": "fraud"}
        yield teams, real, [failed, deleted, ref[7:], "fraud"]


def call(client, method, path, names, query=""):
    kind = path.split("/")[2] if path.count("/") > 1 else ""
    name = {"models": names["model"], "policies": names["policy"]}.get(kind, "regression.mae")
    target = path.format(**names, name=name, alias="champion")
    target += query or ("?metric=accuracy" if path.endswith("/history") else "")
    bodies = {
        "jobs": candidate(9),
        "runs": {"check": 0, "reason": "why not"},
        "models": {"run": names["id"]},
        "policies": POLICY | {"models": ["vision-*"]},
    }
    return client.call(
        method, target, bodies.get(kind, b"x") if method in ("POST", "PUT") else None
    )


def absent():
    names = {"id": uuid.uuid4(), "other": uuid.uuid4(), "ref": "sha256:" + "0" * 64}
    return {key: str(value) for key, value in names.items()} | {"model": "vision-x", "policy": "x"}


@pytest.mark.parametrize("method, path", ROUTES)
def test_a_route_needs_its_role(world, method, path):
    teams, _, _ = world
    assert (call(teams["unknown"], method, path, absent()).status == 401) == (path not in PUBLIC)
    for role in ROLES:
        is_allowed = ROLES.index(role) >= ROLES.index(least_role(method, path))
        status = call(teams[role], method, path, absent()).status
        assert status < 500 and (status == 403) != is_allowed, role


@pytest.mark.parametrize("method, path", [route for route in ROUTES if route[1] not in PUBLIC])
def test_another_team_learns_and_changes_nothing(world, method, path):
    teams, real, secrets = world
    owner, stranger = teams["fraud-approver"], teams["vision-admin"]
    before = owner.events()
    reply = call(stranger, method, path, real)
    assert owner.events() == before
    if path in SHARED:
        assert reply.status == 200
    elif path == "/metrics" or (method, path) == ("POST", "/v1/jobs"):
        assert reply.status == 403
    elif "{" in path:
        assert reply.status == 404
        if method == "GET":
            assert call(owner, method, path, real).status == 200
            assert (
                reply.body
                == call(stranger, method, path, absent() | {"policy": "y", "model": "fraud-y"}).body
            )
    else:
        assert reply.status in (200, 201)
        assert not [secret for secret in secrets if secret.encode() in reply.body]


@pytest.mark.parametrize(
    "target",
    [
        "/v1/jobs?changed_after=0",
        "/v1/jobs?status=completed",
        "/v1/runs?format=csv",
        "/v1/runs?model=fraud-eu",
        "/v1/runs?tag=of:fraud",
        "/v1/runs?policy=fraud",
        "/v1/runs?submitted_by=fraud-submitter",
        "/v1/runs?verdict=fail&order=ended",
        "/v1/datasets?name=fraud-holdout",
        "/v1/events?model=fraud-eu",
        "/v1/events?actor=fraud-approver",
        "/v1/events?action=policy.written",
    ],
)
def test_no_filter_or_export_crosses_teams(world, target):
    teams, _, secrets = world
    own, foreign = (teams[f"{team}-approver"].call("GET", target) for team in ("fraud", "vision"))
    assert (own.status, foreign.status) == (200, 200) and b"fraud" in own.body
    assert not [secret for secret in secrets if secret.encode() in foreign.body]


def test_counts_show_only_the_teams_own(world):
    teams, _, _ = world
    own, foreign = (teams[f"{team}-reader"] for team in ("fraud", "vision"))
    assert own.get("/v1/jobs")["counts"]["completed"] == own.get("/v1/runs?count=true")["count"] > 0
    assert set(foreign.get("/v1/jobs")["counts"].values()) == {0}
    assert (
        foreign.get("/v1/jobs")["last_change"] == foreign.get("/v1/runs?count=true")["count"] == 0
    )
