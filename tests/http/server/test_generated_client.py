"""examples/client: code generated from openapi.yaml compiles, and gates a model."""

import os
import subprocess

import pytest
from command import FAIL
from service import ROOT

CLIENT = ROOT / "examples" / "client"


@pytest.mark.skipif(not (CLIENT / "node_modules").exists(), reason=f"run npm ci in {CLIENT}")
def test_the_generated_client_runs_a_job(service):
    subprocess.run(["npm", "run", "--no-update-notifier", "build"], cwd=CLIENT, check=True)
    env = os.environ | {"ASSAY_SERVER": service.url}
    done = subprocess.run(
        ["node", CLIENT / "build/gate.js"], env=env, capture_output=True, text=True
    )
    assert done.returncode == FAIL, done.stderr
    assert "fail: map fell 48.28% under fog-3" in done.stdout
