"""Jobs that end in a millisecond, and ways to watch them, for tests of the server itself."""

from service import eventually


def accuracy_job(right=3, of=4, least=0.5, **fields):
    """Its accuracy is right / of, and it passes if that is at least `least`."""
    rows = [{"id": row, "label": 1, "prediction": int(row < right)} for row in range(of)]
    return {
        "dataset": {"table": {"rows": rows}},
        "metrics": ["classification.accuracy"],
        "thresholds": [{"metric": "accuracy", "min": least}],
        **fields,
    }


def status_of(service, job_id):
    return service.get(f"/v1/jobs/{job_id}")["status"]


def submit_and_start(service, job):
    """Returns the job's id once it is running."""
    job_id = service.submit(job)
    eventually(lambda: status_of(service, job_id) == "running")
    return job_id


def every_item(service, path):
    """Follows a list's cursors to its end. `path` has a query."""
    page = service.get(path)
    items = page["items"]
    while page["next_cursor"] is not None:
        page = service.get(f"{path}&cursor={page['next_cursor']}")
        items += page["items"]
    return items


def gauge(service, series):
    for line in service.call("GET", "/metrics").body.decode().splitlines():
        if line.startswith(series + " "):
            return float(line.split()[-1])
    raise KeyError(series)


def assert_problem(reply, status, words=""):
    assert reply.status == status, reply.body
    assert reply.headers["Content-Type"] == "application/problem+json"
    problem = reply.json()
    assert problem["status"] == status
    assert words in problem["detail"]
    return problem


def endless_job(service, **more):
    """A job on a small upload that needs minutes of CPU time."""
    rows = "".join(f"{row % 2},0.{row * 7919 % 1000003}\n" for row in range(100_000))
    ref = service.call("POST", "/v1/datasets", f"label,score\n{rows}".encode()).json()["ref"]
    metrics = ["classification.roc_auc"]
    return {
        "dataset": {"table": ref},
        "metrics": metrics,
        "thresholds": [{"metric": "roc_auc", "min": 0.1, "confidence": 0.95, "resamples": 100_000}],
        **more,
    }
