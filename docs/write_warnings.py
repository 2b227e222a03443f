#!/usr/bin/env python3
"""Writes the list of warnings from a running server's catalogue.

usage: curl -s 'localhost:8080/v1/warnings?limit=1000' | docs/write_warnings.py > docs/warnings.md
"""

import json
import sys

INTRODUCTION = """\
# Warnings

Generated from the table of warnings by `docs/write_warnings.py`. `GET /v1/warnings` gives the same
as JSON. [Jobs and verdicts](jobs.md#warnings) says which checks a warning touches, and how a job
can `accept` one.
"""

SECTIONS = {
    "na": ("Warnings that make checks `na`", "The number may be wrong, so it is not judged."),
    "no_pass": (
        "Warnings that stop a pass",
        "The number is right but proves nothing. A check that would pass is `na`, and one that "
        "fails\nstill fails.",
    ),
    "note": ("Notes", "These change no verdict."),
}


def row(warning: dict[str, str]) -> str:
    cells = [f"`{warning['code']}`", warning["meaning"], warning["remedy"]]
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def main() -> None:
    warnings = sorted(json.load(sys.stdin)["items"], key=lambda warning: warning["code"])
    print(INTRODUCTION, end="")
    for effect, (title, meaning) in SECTIONS.items():
        print(f"\n## {title}\n\n{meaning}\n\n| Code | Meaning | What to do |\n|---|---|---|")
        print("\n".join(row(warning) for warning in warnings if warning["effect"] == effect))


if __name__ == "__main__":
    main()
