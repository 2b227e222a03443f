"""openapi.yaml against routes.def, and against what the server really sends and takes."""

import json
import re

import jsonschema
import pytest
import yaml
from policies import POLICY, candidate
from remote import TABLE
from service import ROOT, Service
from small_jobs import accuracy_job

DOCUMENT = yaml.safe_load((ROOT / "openapi.yaml").read_text())
OPERATIONS = {
    (method.upper(), path): operation
    for path, item in DOCUMENT["paths"].items()
    for method, operation in item.items()
    if method != "parameters"
}


def resolved(node):
    if "$ref" not in node:
        return node
    _, _, kind, name = node["$ref"].split("/")
    return DOCUMENT["components"][kind][name]


def closed(node):
    """The published schemas let replies gain members; here an undocumented one is a fault."""
    if isinstance(node, list):
        return [closed(each) for each in node]
    if not isinstance(node, dict):
        return node
    extra = {"additionalProperties": False} if "properties" in node and "type" in node else {}
    return {**extra, **{key: closed(value) for key, value in node.items()}}


COMPONENTS = closed(DOCUMENT["components"])


def validate(value, schema):
    jsonschema.Draft202012Validator({**schema, "components": COMPONENTS}).validate(value)


class Checked:
    """Calls operations, and holds each reply to the document."""

    def __init__(self, service):
        self.service = service
        self.succeeded = set()

    def __call__(self, method, template, query="", body=None, **arguments):
        reply = self.service.call(method, template.format(**arguments) + query, body)
        responses = OPERATIONS[method, template]["responses"]
        response = resolved(responses["default" if reply.status >= 400 else str(reply.status)])
        if reply.status < 400:
            self.succeeded.add((method, template))
        if "content" not in response:
            assert reply.body == b""
            return None
        media_type = reply.headers.get_content_type()
        schema = response["content"][media_type]["schema"]
        value = reply.json() if media_type.endswith("json") else reply.body.decode()
        validate(value, schema)
        return value


def test_the_document_has_the_routes_and_their_parameters():
    rows = re.findall(
        r'^ROUTE\("(\w+)", "([^"]+)",([^"]+)"([^"]*)"\)',
        (ROOT / "api" / "routes.def").read_text(),
        re.MULTILINE,
    )
    routes = {
        (method, path): (set(parameters.split()), "PUBLIC" in traits, "BODY_NONE" not in traits)
        for method, path, traits, parameters in rows
    }
    documented = {
        key: (
            {
                p["name"]
                for p in map(resolved, operation.get("parameters", []))
                if p["in"] == "query"
            },
            operation.get("security") == [],
            "requestBody" in operation,
        )
        for key, operation in OPERATIONS.items()
    }
    assert documented == routes


def test_the_document_is_sound_and_is_the_one_served(service):
    assert service.call("GET", "/openapi.yaml").body == (ROOT / "openapi.yaml").read_bytes()
    assert DOCUMENT["info"]["version"] == service.get("/healthz")["version"]
    for reference in re.findall(r'"\$ref": "([^"]+)"', json.dumps(DOCUMENT)):
        assert resolved({"$ref": reference})
    for schema in COMPONENTS["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(schema)
    (example,) = COMPONENTS["schemas"]["JobRequest"]["examples"]
    assert service.evaluate(example)["verdict"] == "pass"


def rich_job(**fields):
    rows = [
        {"id": row, "label": row % 2, "prediction": row % 5 % 2, "site": "ab"[row % 3 % 2]}
        for row in range(60)
    ]
    flipped = [{**row, "prediction": 1 - row["prediction"]} for row in rows]
    return {
        "model": "m",
        "tags": {"build": 7},
        "dataset": {"table": {"rows": rows}},
        "variants": {"flip": {"table": {"rows": flipped}, "transform": "flip", "severity": 1}},
        "sample": {"size": 50, "seed": 1},
        "slice_by": ["site"],
        "explain": True,
        "metrics": ["classification.accuracy", {"name": "classification.f1", "config": {}}],
        "thresholds": [
            {"metric": "accuracy", "min": 0.1, "confidence": 0.9, "slice": {"site": "*"}},
            {"metric": "f1", "max_degradation_percent": 20},
        ],
        **fields,
    }


def test_every_operation_answers_as_documented(one_worker, remote):
    call = Checked(one_worker)
    first = call("POST", "/v1/jobs", "?wait=60", rich_job())["id"]
    alias = {"name": "m", "alias": "champion"}
    call("PUT", "/v1/models/{name}/aliases/{alias}", body={"run": first}, **alias)
    second = call("POST", "/v1/jobs", "?wait=60", rich_job(compare_to="alias:champion"))["id"]
    call("POST", "/v1/jobs", "?dry_run=true", rich_job())
    call("POST", "/v1/jobs", body={"metrics": []})
    failed = call("POST", "/v1/jobs", "?wait=60", accuracy_job(dataset={"table": {"text": "x"}}))
    held = call("POST", "/v1/jobs", "?wait=0.05", remote.job())["id"]
    call("GET", "/v1/jobs", "?changed_after=0")
    call("POST", "/v1/jobs/{id}/cancel", id=held)
    call("POST", "/v1/datasets", "?name=val", TABLE)
    call("PUT", "/v1/policies/{name}", body=POLICY, name="m")
    under_policy = call("POST", "/v1/jobs", "?wait=60", candidate(5, policy="m"))["id"]
    call("POST", "/v1/runs/{id}/waivers", body={"check": 0, "reason": "why"}, id=under_policy)
    call("GET", "/v1/runs/{id}", id=under_policy)
    call("GET", "/v1/runs", "?count=true")
    call("GET", "/v1/runs", "?format=csv")
    call("GET", "/v1/runs/{id}/samples", "?check=0", id=second)
    call("GET", "/v1/metrics/{name}", name="classification.accuracy")
    call("GET", "/v1/models/{name}/history", "?metric=f1", name="m")
    for method, template in sorted(OPERATIONS, key=lambda key: key[0] == "DELETE"):
        if method in ("GET", "DELETE"):
            for job_id in (second, failed["id"], held) if "{id}" in template else (None,):
                call(method, template, id=job_id, other=first, ref="val", **alias)
    call("GET", "/v1/events")
    assert call.succeeded == set(OPERATIONS)


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("examples/*/job.json")), ids=lambda p: p.parent.name
)
def test_each_example_and_its_run_fit_the_schemas(path):
    job = json.loads(path.read_text())
    validate(job, {"$ref": "#/components/schemas/JobRequest"})
    if "inference" not in job:
        with Service(data_root=path.parent) as service:
            run = service.evaluate({**job, "explain": True})
            assert run["status"] == "completed"
            Checked(service)("GET", "/v1/runs/{id}", id=run["id"])
            Checked(service)("GET", "/v1/runs/{id}/samples", id=run["id"])
