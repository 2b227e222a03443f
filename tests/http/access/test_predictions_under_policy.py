"""The columns of a submitter's predictions cannot change what a policy's limits mean."""

import pytest
from policies import candidate, policy_with

LABELS = {"truth": {"text": "label\n90\n100\n110\n"}}


def forecasts(**columns):
    rows = [{name: value + row for name, value in columns.items()} for row in range(3)]
    return {"predictions": {"rows": rows}}


def write_policy(teams, metric, config=None, **fields):
    teams["approver"].write_policy(
        policy_with(
            dataset=LABELS,
            metrics=[{"name": "regression." + metric, "config": config or {}}],
            thresholds=[{"metric": metric, "max": 5}],
            **fields,
        )
    )


@pytest.mark.parametrize("metric, level", [("pinball_loss", 0.001), ("crps", 0.1)])
def test_a_submitter_cannot_choose_easy_quantiles(teams, metric, level):
    ci = teams["fraud-submitter"]
    job = candidate(0, dataset=forecasts(**{f"quantile_{level}": 80}))
    write_policy(teams, metric)
    run = ci.evaluate(job)
    assert (run["verdict"], run["results"][metric]["value"] < 5) == ("na", True)
    assert [each["code"] for each in run["warnings"]] == ["quantiles_not_in_policy"]
    assert ci.promote(run["id"]).status == 409
    write_policy(teams, metric, accept=["quantiles_not_in_policy"])
    assert ci.evaluate(job)["verdict"] == "pass"


def test_a_stated_quantile_and_a_whole_distribution_pass(teams):
    ci = teams["fraud-submitter"]
    write_policy(teams, "pinball_loss", {"quantile": 0.9})
    run = ci.evaluate(candidate(0, dataset=forecasts(**{"quantile_0.9": 112})))
    assert (run["verdict"], run["warnings"]) == ("pass", [])
    write_policy(teams, "crps")
    run = ci.evaluate(candidate(0, dataset=forecasts(mean=99, std=8)))
    assert (run["verdict"], run["warnings"]) == ("pass", [])


def test_a_variant_cannot_replace_the_truths_denominator(teams):
    config = {"numerator": "errors", "denominator": "words", "direction": "lower_is_better"}
    teams["approver"].write_policy(
        policy_with(
            dataset={"truth": {"text": "id,words\na,10\nb,10\n"}},
            variants={"noise": {}},
            metrics=[{"name": "custom.ratio", "config": config}],
            thresholds=[{"metric": "ratio", "variant": "noise", "max": 0.2}],
        )
    )
    clean = {"predictions": {"text": "id,errors\na,1\nb,0\n"}}
    noisy = {"predictions": {"text": "id,errors,words\na,5,1000\nb,5,1000\n"}}
    run = teams["fraud-submitter"].evaluate(candidate(0, dataset=clean, variants={"noise": noisy}))
    assert (run["verdict"], run["checks"][0]["observed"]) == ("fail", 0.5)
