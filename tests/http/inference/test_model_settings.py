"""Credentials, redirects and the settings that are refused."""

import json

import pytest
from bricks import (
    SECRET,
    TENSORS,
    detect,
)
from model_server import Response


@pytest.mark.parametrize(
    ("name", "header", "value"),
    [("hub", "Authorization", f"Bearer {SECRET}"), ("keyed", "X-API-Key", SECRET)],
)
def test_a_credential_is_sent_and_never_stored(bench, name, header, value):
    bench.model.behaviour = lambda request: Response(400, f"bad {request.headers[header]}".encode())
    run = bench.run(inference={"url": f"{bench.model.url}/v1/private/detect", "credential": name})
    assert {request.headers[header] for request in bench.model.requests} == {value}
    stored = [path.read_bytes() for path in bench.service.state.rglob("*") if path.is_file()]
    for text in (json.dumps(run).encode(), bench.service.log.read_bytes(), *stored):
        assert SECRET.encode() not in text


@pytest.mark.parametrize(
    ("target", "credential", "followed"),
    [("/v1/moved", None, True), ("/unlisted", None, False), ("/v1/moved", "hub", False)],
)
def test_redirects_stay_within_the_list_and_carry_no_secret(bench, target, credential, followed):
    moved = Response(307, b"", {"Location": target})
    bench.model.behaviour = lambda request: detect(request) if request.path == target else moved
    result = bench.map(inference={"url": f"{bench.model.url}/v1/private", "credential": credential})
    assert (result["value"] is not None) == followed
    assert any(request.path == target for request in bench.model.requests) == followed


@pytest.mark.parametrize(
    ("fields", "pointer"),
    [
        ({"inference": {"url": "{model}/unlisted"}}, "/inference/url"),
        ({"inference": {"url": "file:model"}}, "/inference/url"),
        ({"inference": {"url": "http://me:word@{address}/v1"}}, "/inference/url"),
        ({"inference": {"credential": "hub"}}, "/inference/credential"),
        ({"inference": {"credential": "unknown"}}, "/inference/credential"),
        ({"inference": {"concurency": 2}}, "/inference/concurency"),
        ({"inference": {"concurrency": 0}}, "/inference/concurrency"),
        ({"inference": {"duplicate_overlap": 70}}, "/inference/duplicate_overlap"),
        ({"inference": {"input": TENSORS["input"]}}, "/inference/input"),
        ({"inference": {**TENSORS, "outputs": None}}, "/inference/outputs"),
        (
            {"inference": {**TENSORS, "input": {"name": "x", "datatype": "FP32"}}},
            "/inference/input/layout",
        ),
        (
            {"inference": {**TENSORS, "input": {**TENSORS["input"], "std": [1, 1, 1]}}},
            "/inference/input/std",
        ),
        (
            {"inference": {**TENSORS, "input": {**TENSORS["input"], "fit": "letterbox"}}},
            "/inference/input/fit",
        ),
        (
            {"inference": {**TENSORS, "input": {**TENSORS["input"], "antialias": True}}},
            "/inference/input/antialias",
        ),
        (
            {
                "inference": {
                    **TENSORS,
                    "outputs": {**TENSORS["outputs"], "classes": ["brick"]},
                    "label_map": {"0": "brick"},
                }
            },
            "/inference/label_map",
        ),
        ({"inference": {"label_map": ["brick"]}}, "/inference/label_map"),
        ({"variants": {"v": {"transform": "frost", "severity": 1}}}, "/variants/v/transform"),
        ({"variants": {"v": {"transform": "fog", "severity": 6}}}, "/variants/v/severity"),
    ],
)
def test_mistakes_are_refused_at_submission(bench, fields, pointer):
    job = bench.job(**fields)
    url = bench.model.url
    job["inference"]["url"] = job["inference"]["url"].format(model=url, address=url[7:])
    refusal = bench.service.evaluate(job)
    assert refusal["status"] == "refused"
    assert [fault["pointer"] for fault in refusal["error"]["errors"]] == [pointer]
