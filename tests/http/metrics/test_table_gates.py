"""Every table metric in the catalogue works with variants, champions, confidence and samples."""

import random

import pytest
from scenarios import SCENARIOS, Gate, as_csv, limit_at, merit, sides

TABLES = [scenario for scenario in SCENARIOS if scenario.is_table]


@pytest.mark.parametrize("scenario", TABLES, ids=lambda scenario: scenario.name)
def test_a_poor_model_is_told_from_a_good_one(service, scenario):
    catalogue = {each["name"]: each for each in service.get("/v1/metrics?limit=1000")["items"]}
    rng, gate = random.Random(1), Gate(service, scenario)
    truth = scenario.truth(rng)
    good, poor = (sides(as_csv, truth, scenario.predictions(rng, truth, n)) for n in (0.3, 1))
    names = list(gate.limits(good, poor, slack=0))
    keys = [gate.metrics[name]["metric_name"] for name in names]
    job = {
        "model": f"gates-{scenario.name.replace(' ', '-')}",
        "metrics": [{"name": name, "config": gate.metrics[name]} for name in names],
    }

    def verdicts(dataset, limit, **fields):
        thresholds = [{"metric": key, **limit} for key in keys]
        run = service.evaluate(
            job | {"dataset": scenario.dataset | dataset, "thresholds": thresholds} | fields
        )
        assert run["status"] == "completed", run["error"]
        return run, {check["metric"]: check["verdict"] for check in run["checks"]}

    def all_are(verdict):
        return dict.fromkeys(keys, verdict)

    for clean, noisy, verdict in ((good, poor, "fail"), (poor, good, "pass")):
        variants = {"noisy": {"predictions": noisy["predictions"]}}
        champion, degraded = verdicts(clean, {"max_degradation_percent": 0.01}, variants=variants)
        undefined = {key: "na" for key in keys if champion["results"][key]["value"] == 0}
        assert degraded == all_are(verdict) | undefined
        _, compared = verdicts(noisy, {"max_regression": 0}, compare_to=f"run:{champion['id']}")
        assert compared == all_are(verdict)

    results = gate.values(good)
    at_the_value = [
        {"metric": key, "confidence": 0.95, **limit_at(results[name], merit(results[name]))}
        for name, key in zip(names, keys, strict=True)
        if catalogue[name]["supports"]["confidence"]
    ]
    _, bounded = verdicts(good, {}, thresholds=at_the_value, explain=True)
    perfect = {
        key for name, key in zip(names, keys, strict=True) if results[name]["value"] in (0, 1)
    }
    assert all(verdict == "na" for key, verdict in bounded.items() if key not in perfect), bounded


@pytest.mark.parametrize(
    ("name", "table", "ids"),
    [
        ("classification.recall", "label,prediction\na,b\nb,c\nc,a\na,a", ["0", "2"]),
        ("multilabel.f1", "label,prediction\na|b,b\nb,c\nc,a|c\na,a", ["0", "2"]),
        ("conformal.coverage", "label,prediction_set\na,b\nb,c\nc,a\na,a", ["0"]),
        (
            "classification.roc_auc",
            "label,score_a,score_b,score_c\na,4,9,0\nb,1,0,9\nc,5,0,1\na,9,0,0",
            ["0", "2"],
        ),
    ],
)
def test_a_check_on_one_class_lists_that_class_s_mistakes(service, name, table, ids):
    header, *rows = table.split("\n")
    text = "\n".join([f"id,{header}", *(f"{index},{row}" for index, row in enumerate(rows))])
    thresholds = [{"metric": name.split(".")[1], "class": "a", "min": 1}]
    run = service.evaluate(
        {
            "dataset": {"table": {"text": text}},
            "metrics": [name],
            "thresholds": thresholds,
            "explain": True,
        }
    )
    samples = service.get(f"/v1/runs/{run['id']}/samples?check=0")
    assert sorted(sample["id"] for sample in samples["items"]) == ids
