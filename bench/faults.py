"""The long form of the fault test: three servers on PostgreSQL and S3, under load.

usage: faults.py [FAULTS [SECONDS [SEED]]]    It stops at 1,000 faults, or once the time is up.
"""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "lib"))

from cluster import survive_faults  # noqa: E402


def main(count: str = "1000", seconds: str = "inf", seed: str = "1") -> None:
    with tempfile.TemporaryDirectory() as folder:
        counts = survive_faults(Path(folder), int(count), int(seed), float(seconds))
    for name, number in counts.items():
        print(f"{number:8,} {name}")


if __name__ == "__main__":
    main(*sys.argv[1:])
