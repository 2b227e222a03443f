"""The reports of a run with very many values."""

import re
from pathlib import Path

import pytest
from service import BINARY, Service

GROUPS = 5000
METRICS = 40


def peak_bytes(service) -> int:
    status = Path(f"/proc/{service.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024


@pytest.mark.skipif(b"san_init" in Path(BINARY).read_bytes(), reason="sanitizers keep freed memory")
def test_memory_is_flat_from_a_run_to_its_reports():
    rows = "".join(f"g{row},{row % 2},{row % 3}\n" for row in range(GROUPS))
    job = {
        "dataset": {"table": {"text": f"site,label,prediction\n{rows}"}},
        "slice_by": ["site"],
        "metrics": [
            {"name": "regression.mae", "config": {"metric_name": f"m{at}"}} for at in range(METRICS)
        ],
    }
    with Service() as service:
        run = service.call("POST", "/v1/jobs?wait=60", job).json()["id"]
        service.stop()
        service.start()
        size = len(service.call("GET", f"/v1/runs/{run}").body)
        assert size > GROUPS * METRICS * 20
        before = peak_bytes(service)
        for name in ("summary.md", "junit.xml", "report.html"):
            assert b"m39" in service.call("GET", f"/v1/runs/{run}/{name}").body
        # A tree of the run would take over fifteen times its size.
        assert peak_bytes(service) - before < 4 * size
