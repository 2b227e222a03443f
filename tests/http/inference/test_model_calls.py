"""Busy, flaky, slow and dead models."""

import threading

import pytest
from bricks import (
    COUNT,
    FOG,
    LATENCY,
    codes,
    detect,
)
from model_server import HANG_UP, Response
from service import eventually


def test_concurrency_is_reached_and_never_passed(bench):
    bench.draw(3)
    together, slots = threading.Barrier(3), threading.Semaphore(3)

    def in_threes(request):
        assert slots.acquire(blocking=False)
        together.wait(60)
        slots.release()
        return detect(request)

    bench.model.behaviour = in_threes
    result = bench.map(variants=FOG, inference={"concurrency": 3})
    assert (result["reason"], result["variants"]["fog-3"]["value"]) == (None, 0)


def test_a_flaky_model_is_retried(bench):
    faults = [Response(503), HANG_UP, Response(200, b"[{"), Response(429, b"", {"Retry-After": 1})]
    seen = set()

    def flaky(request):
        is_first = request.body not in seen
        seen.add(request.body)
        return faults.pop() if is_first else detect(request)

    bench.model.behaviour = flaky
    run = bench.run(inference={"retries": 1})
    assert run["results"]["map"]["value"] == pytest.approx(1) and "calls_retried" in codes(run)
    assert [row["attempts"] for row in bench.rows(run["predictions"]["log"])] == [2] * COUNT


@pytest.mark.parametrize(
    "answer", [Response(400, b'{"error": "too small"}'), Response(429, b"", {"Retry-After": 3600})]
)
def test_what_cannot_help_is_not_retried(bench, answer):
    bench.model.behaviour = lambda _: answer
    reason = bench.map(inference={"retries": 5})["reason"]
    assert f"HTTP {answer.status}" in reason and answer.body.decode() in reason
    assert len(bench.model.requests) == COUNT


def test_one_failed_call_nulls_its_own_branch(bench):
    failures = [Response(500)]
    bench.model.behaviour = lambda request: detect(request) or (failures.pop() if failures else [])
    run = bench.run(variants=FOG, thresholds=[{"metric": "map", "max_degradation_percent": 100}])
    result = run["results"]["map"]
    assert (run["verdict"], result["value"]) == ("na", pytest.approx(1))
    assert result["variants"]["fog-3"]["value"] is None
    assert "1 of 4 images" in run["checks"][0]["reason"]
    kept = bench.rows(run["predictions"]["variants"]["fog-3"])
    assert [row["predictions"] for row in kept].count(None) == 1


@pytest.fixture
def stalled(bench):
    release = threading.Event()
    bench.model.behaviour = lambda _: release.wait(120) and []
    yield bench
    release.set()


def test_a_slow_model_times_out(stalled):
    result = stalled.map(inference={"timeout_seconds": 0.1})
    assert result["value"] is None and "4 of 4 images" in result["reason"]


def test_the_jobs_own_timeout_stops_the_calls(stalled):
    run = stalled.service.evaluate(stalled.job(timeout_seconds=0.3))
    assert (run["status"], run["verdict"]) == ("failed", "na")


def test_progress_shows_and_cancel_leaves_no_files(stalled):
    service, stall, answers = stalled.service, stalled.model.behaviour, [[], []]
    stalled.model.behaviour = lambda request: answers.pop() if answers else stall(request)
    job = service.submit(stalled.job(inference={"concurrency": 1}))
    eventually(lambda: len(stalled.model.requests) == 3)
    eventually(lambda: 0.2 < service.get(f"/v1/jobs/{job}")["progress"] < 0.8)
    service.call("POST", f"/v1/jobs/{job}/cancel")
    assert service.run(job)["status"] == "cancelled"
    assert len(stalled.model.requests) == 3
    eventually(lambda: not list(service.state.rglob("inference-*")))


def test_a_dead_model_is_given_up_on_and_is_not_fast(bench):
    bench.draw(60)
    run = bench.run(
        inference={"url": bench.dead_url, "retries": 1, "startup_seconds": 0.3},
        variants=FOG,
        metrics=["object_detection.map", LATENCY],
        thresholds=[{"metric": "latency_p95", "max": 1e6}],
    )
    reason = run["results"]["map"]["reason"]
    assert run["verdict"] == "na" and "60 of 60 images" in reason and "not sent" in reason
    assert len(bench.rows(run["predictions"]["log"])) < 12


def test_a_loading_model_is_waited_for_until_its_first_answer(bench):
    replies = [HANG_UP, Response(503), Response(502), [], Response(503), Response(503), [], []]
    bench.model.behaviour = lambda _: replies.pop(0)
    run = bench.run(inference={"retries": 1, "concurrency": 1})
    log = bench.rows(run["predictions"]["log"])
    assert [(row["attempts"], row["status"]) for row in log[:2]] == [(4, 200), (2, 503)]


def test_a_variant_that_always_fails_spares_the_others(bench):
    bench.draw(30)
    bench.model.behaviour = lambda request: detect(request) or Response(500)
    result = bench.map(variants=FOG)
    assert result["value"] == pytest.approx(1)
    assert "not sent" in result["variants"]["fog-3"]["reason"]
