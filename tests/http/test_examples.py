"""The examples give their verdicts, and the same fingerprints from any compiler or library."""

import json

import pytest
from command import assay
from service import ROOT

# Stored runs hold these. If one changes, no new run can be compared with an older champion.
EXPECTED = {
    "classifier": ("pass", {"6f629cc6e8185b55", "8bc3268492fa4ae4"}),
    "forecast": ("pass", {"2aadd2d012703a52"}),
    "helmet": ("fail", {"3f201d7a59d56201"}),
    "segmenter": ("fail", {"718225e671164bd4"}),
    "slam": ("pass", {"00c9173068b588ff"}),
    "tracking": ("pass", {"62cf3622d49a0842"}),
}


@pytest.mark.parametrize("name", EXPECTED)
def test_the_verdict_and_the_fingerprints(name):
    run = json.loads(assay("run", ROOT / "examples" / name / "job.json", "--json").stdout)
    fingerprints = {result["truth_fingerprint"] for result in run["results"].values()}
    assert (run["verdict"], fingerprints) == EXPECTED[name]
