"""A small policy, and candidates of a chosen quality, for the tests of policies and access."""

LABELS = [row % 2 for row in range(10)]
TRUTH = "id,label\n" + "".join(f"r{row},{label}\n" for row, label in enumerate(LABELS))
POLICY = {
    "models": ["fraud-*"],
    "job": {
        "dataset": {"truth": {"text": TRUTH}},
        "metrics": ["classification.accuracy"],
        "thresholds": [{"metric": "accuracy", "min": 0.75}],
    },
}


def policy_with(**fields):
    return POLICY | {"job": POLICY["job"] | fields}


def predictions(right):
    """The first `right` of the ten rows are right."""
    answers = [label if row < right else 1 - label for row, label in enumerate(LABELS)]
    return {"rows": [{"id": f"r{row}", "prediction": each} for row, each in enumerate(answers)]}


def candidate(right, **fields):
    job = {"policy": "fraud", "model": "fraud-eu", "dataset": {"predictions": predictions(right)}}
    return job | fields
