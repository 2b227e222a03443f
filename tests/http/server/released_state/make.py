"""Writes state.tar.gz and replies.json with the first release's binary, which it kills mid-work.

usage: ASSAY_BINARY=PATH_OF_0.1.0 PYTHONPATH=tests/lib python3 make.py
"""

import base64
import json
import signal
import tarfile
from pathlib import Path

from remote import TABLE, Remote
from service import Service, eventually
from small_jobs import accuracy_job, endless_job, submit_and_start

HERE = Path(__file__).parent


def fill(service):
    """Returns the paths whose replies a later version must still give."""
    service.call("POST", "/v1/datasets?name=val", TABLE + b"0,0\n")
    service.call("POST", "/v1/datasets?name=val", TABLE)
    on_upload = {"dataset": {"table": "dataset:val"}, "model": "fraud"}
    jobs = [
        accuracy_job(**on_upload, model_version=1, tags={"branch": "main"}),
        accuracy_job(**on_upload, model_version=2, least=0.9, tags={"branch": "try", "n": 2}),
        accuracy_job(model="Zürich"),
        accuracy_job(dataset={"table": {"rows": [{"other": 1}]}}),
        accuracy_job(),
    ]
    ids = [service.evaluate(job)["id"] for job in jobs]
    service.call("PUT", "/v1/models/fraud/aliases/champion", {"run": ids[0]})
    service.call("DELETE", f"/v1/runs/{ids.pop()}")
    for _ in range(2):
        submit_and_start(service, endless_job(service, model="endless"))
    service.call("POST", f"/v1/jobs/{service.submit(accuracy_job())}/cancel")
    job = accuracy_job(**on_upload, compare_to="alias:champion")
    job["thresholds"] = [{"metric": "accuracy", "max_regression": 0}]
    service.call("POST", "/v1/jobs", job, {"Idempotency-Key": "build-17"})
    cursor = service.get("/v1/runs?limit=2")["next_cursor"]
    return job, [
        *(f"/v1/runs/{each}" for each in ids),
        *(f"/v1/runs?{query}" for query in ("", "tag=n:2", "model=fraud", f"cursor={cursor}")),
        "/v1/models",
        "/v1/models/fraud/aliases",
        "/v1/datasets",
        "/v1/datasets/val",
    ]


def main():
    secret = HERE / "secret"
    secret.write_bytes(b"whsec_" + base64.b64encode(b"s" * 32))
    with Remote() as remote:
        remote.status = 500
        flags = ["--workers", 1, "--webhook-url", remote.url, "--webhook-secret-file", secret]
        with Service(flags=flags) as service:
            job, paths = fill(service)
            eventually(lambda: remote.calls)
            replies = {path: service.get(path) for path in paths}
            facts = {"queued_job": job, "jobs": service.get("/v1/jobs"), "replies": replies}
            service.stop(signal.SIGKILL)
            with tarfile.open(HERE / "state.tar.gz", "w:gz") as archive:
                archive.add(service.state, ".")
    secret.unlink()
    (HERE / "replies.json").write_text(json.dumps(facts) + "\n")


if __name__ == "__main__":
    main()
