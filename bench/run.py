#!/usr/bin/env python3
"""Times Assay beside its peers on freshly seeded workloads, and checks the values as it goes.

Exits with 1 if a value is wrong or a target is missed. docs/performance.md gives the method.
"""

import argparse
import importlib
import random
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import Bench

AREAS = [
    "detection",
    "shapes",
    "label_maps",
    "tables",
    "table_metrics",
    "table_families",
    "tracking",
    "localization",
    "gates",
    "transforms",
    "service_load",
    "stores",
    "access",
]


def cases(wanted: list[str]) -> Iterator[tuple[str, Callable[[Bench], None]]]:
    for area in AREAS:
        if not wanted or any(name.split(".")[0] == area for name in wanted):
            for case in importlib.import_module(area).CASES:
                name = f"{area}.{case.__name__}"
                if not wanted or area in wanted or name in wanted:
                    yield name, case


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help="AREA or AREA.CASE; by default all")
    parser.add_argument("--seed", type=int, default=random.randrange(1_000_000))
    parser.add_argument("--repeats", type=int, default=5, help="timings to take the median of")
    parser.add_argument("--list", action="store_true", help="name the cases and stop")
    arguments = parser.parse_args()
    chosen = list(cases(arguments.cases))
    if not chosen:
        parser.error("no such case; see --list")
    if arguments.list:
        print(*(name for name, _ in chosen), sep="\n")
        return 0

    print(f"seed {arguments.seed}", flush=True)
    misses: list[str] = []
    for name, case in chosen:
        print(f"# {name}", flush=True)
        with tempfile.TemporaryDirectory(prefix="assay-bench-") as scratch:
            case(Bench(arguments.seed, arguments.repeats, Path(scratch), misses))
    for miss in misses:
        print("MISSED", miss)
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
