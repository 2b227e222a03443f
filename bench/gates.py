"""How often a model that is truly on the wrong side of a limit passes, by simulation.

Each scenario draws many small validation sets from one population. The limit is set at the
population's own value, the hardest case: any pass is then a false one.
"""

import json
import random
from collections.abc import Callable
from dataclasses import dataclass
from math import exp, sqrt
from typing import Any

from harness import Bench, Job, Service

CONFIDENCE = 0.95
TRIALS_PER_REPEAT = 400
POPULATION = 200_000
PATIENTS, SCANS, PATIENT_ACCURACY = 50, 20, 0.8

Row = dict[str, Any]


def image(rng: random.Random) -> tuple[Row, Row]:
    """Difficulty is shared within an image, and fog loses a quarter of what was found."""
    skill, fog_loss = rng.betavariate(8, 2), rng.betavariate(1.5, 4.5)
    label, clean, fog = [], [], []
    for i in range(1 + int(rng.expovariate(0.5))):
        name = rng.choice(["helmet", "helmet", "vest"])
        label.append({"class": name, "bbox": [20 + 90 * i, 50, 60, 80]})
        box = [20 + 90 * i + rng.gauss(0, 3), 50 + rng.gauss(0, 4), 60, 80]
        found = {"class": name, "bbox": box, "score": rng.betavariate(5, 2)}
        if rng.random() < skill:
            clean.append(found)
            if rng.random() >= fog_loss:
                fog.append(found)
    if rng.random() < 0.5:
        clean.append({"class": "helmet", "bbox": [30, 300, 60, 80], "score": rng.betavariate(2, 3)})
    return {"label": label, "predictions": clean}, {"label": label, "predictions": fog}


def scored_row(rng: random.Random) -> tuple[Row]:
    label = int(rng.random() < 0.3)
    return ({"label": label, "score": 1 / (1 + exp(-rng.gauss(2.4 * label - 1.2, 1.2)))},)


def forecast_row(rng: random.Random) -> tuple[Row]:
    return ({"label": 0, "prediction": rng.gauss(0, 1) * exp(rng.gauss(0, 0.5))},)


def request_row(rng: random.Random) -> tuple[Row]:
    return ({"latency": exp(rng.gauss(4, 0.6))},)


def patient(rng: random.Random) -> list[Row]:
    """Twenty scans of one patient, who is easy or hard for the model in all of them."""
    skill = rng.betavariate(4, 1)
    labels = [int(rng.random() < 0.5) for _ in range(SCANS)]
    return [{"label": label, "prediction": label ^ (rng.random() > skill)} for label in labels]


@dataclass
class Scenario:
    metric: str
    limit: str
    draw: Callable[[random.Random], tuple[Row, ...]]
    units: int
    fixed_limit: float | None = None

    def job(self, tables: list[Any], limit: float | None) -> Job:
        job: Job = {"dataset": {"table": tables[0]}, "metrics": [self.metric]}
        if self.limit == "max_degradation_percent":
            job["variants"] = {"fog": {"table": tables[1]}}
        if limit is not None:
            plain = {"metric": self.metric, self.limit: limit}
            job["thresholds"] = [plain, {**plain, "confidence": CONFIDENCE}]
        return job

    def tables(self, rng: random.Random, count: int) -> list[list[Row]]:
        drawn = [[{"image_id": i, **row} for row in self.draw(rng)] for i in range(count)]
        return [list(rows) for rows in zip(*drawn, strict=True)]

    def true_value(self, service: Service, rng: random.Random) -> float:
        uploads = [json.dumps(rows).encode() for rows in self.tables(rng, POPULATION)]
        refs = [service.call("POST", "/v1/datasets", body).json()["ref"] for body in uploads]
        result = next(iter(service.evaluate(self.job(refs, None))["results"].values()))
        variants = result.get("variants")
        return float(variants["fog"]["degradation_percent"] if variants else result["value"])


SCENARIOS = [
    Scenario("object_detection.recall", "max_degradation_percent", image, 100, fixed_limit=20),
    Scenario("object_detection.recall", "max_degradation_percent", image, 100),
    Scenario("object_detection.map", "max_degradation_percent", image, 100),
    Scenario("object_detection.map", "min", image, 100),
    Scenario("object_detection.recall", "min", image, 30),
    Scenario("classification.accuracy", "min", scored_row, 100),
    Scenario("classification.f1", "min", scored_row, 100),
    Scenario("classification.pr_auc", "min", scored_row, 60),
    Scenario("classification.roc_auc", "min", scored_row, 100),
    Scenario("calibration.ece", "max", scored_row, 200),
    Scenario("regression.mae", "max", forecast_row, 100),
    Scenario("regression.rmse", "max", forecast_row, 100),
    Scenario("operational.latency_p95", "max", request_row, 200),
]


def highest_fair_percent(trials: int) -> float:
    """A rate at the stated level is seen this far above it in one simulation of a hundred."""
    risk = 1 - CONFIDENCE
    return 100 * (risk + 2.33 * sqrt(risk * CONFIDENCE / trials))


def false_passes(bench: Bench) -> None:
    trials = TRIALS_PER_REPEAT * bench.repeats
    most = highest_fair_percent(trials)
    rng = random.Random(bench.seed)
    with Service() as service:
        for scenario in SCENARIOS:
            limit = scenario.fixed_limit or scenario.true_value(service, rng)
            passes = [0, 0]
            for _ in range(trials):
                tables = [{"rows": rows} for rows in scenario.tables(rng, scenario.units)]
                for i, check in enumerate(service.evaluate(scenario.job(tables, limit))["checks"]):
                    passes[i] += check["verdict"] == "pass"
            name = f"{scenario.metric.split('.')[1]}, {scenario.limit} {limit:.3g}"
            unit = f"% false passes; {100 * passes[0] / trials:.1f}% without confidence"
            bench.figure(f"{name}, n={scenario.units}", 100 * passes[1] / trials, unit, most=most)


def correlated_rows(bench: Bench) -> None:
    trials = TRIALS_PER_REPEAT * bench.repeats
    rng = random.Random(bench.seed)
    passes = [0, 0]
    with Service() as service:
        for _ in range(trials):
            rows = [{"patient": i, **row} for i in range(PATIENTS) for row in patient(rng)]
            limit = {"metric": "accuracy", "min": PATIENT_ACCURACY, "confidence": CONFIDENCE}
            job: Job = {
                "dataset": {"table": {"rows": rows}},
                "metrics": ["classification.accuracy"],
                "thresholds": [limit],
            }
            for i, request in enumerate([job, {**job, "resample_by": "patient"}]):
                run = service.evaluate(request)
                assert run["status"] == "completed", run["error"]
                passes[i] += run["verdict"] == "pass"
    bench.figure(
        f"accuracy, min {PATIENT_ACCURACY}, {PATIENTS} patients of {SCANS} rows",
        100 * passes[1] / trials,
        f"% false passes; {100 * passes[0] / trials:.1f}% without resample_by",
        most=highest_fair_percent(trials),
    )


CASES = [false_passes, correlated_rows]
