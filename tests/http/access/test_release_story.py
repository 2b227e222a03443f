"""examples/release runs, and tells the story that its README does."""

import os
import subprocess

from service import BINARY, PATIENCE_SECONDS, ROOT

TRAIL = """\
risk policy.written
risk check.waived
fraud-ci alias.set
fraud-ci alias.set
The champion is v3.
"""


def test_the_release_story():
    told = subprocess.run(
        [ROOT / "examples/release/story.sh"],
        env={"PATH": os.environ["PATH"], "ASSAY_BINARY": BINARY},
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )
    assert told.returncode == 0, told.stdout + told.stderr
    assert told.stdout.endswith(TRAIL)
    assert told.stdout.count("no approver has waived it") == 2
    assert told.stdout.index("exit code 3") < told.stdout.index("exit code 1")
