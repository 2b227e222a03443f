#!/usr/bin/env python3
"""Writes the metric reference from a running server's catalogue.

usage: curl -s 'localhost:8080/v1/metrics?limit=1000' | docs/write_metrics.py > docs/metrics.md
"""

import json
import re
import sys
from collections.abc import Iterator
from typing import Any

Manifest = dict[str, Any]

INTRODUCTION = """\
# Metrics

Generated from the metrics' descriptors by `docs/write_metrics.py`. `GET /v1/metrics/{name}` gives
the same as JSON, with each config's schema and a worked example that can be posted as a job.
Every metric also takes the [scoring keys](jobs.md#metrics).

TP, FP, FN and TN are the counts of true positives, false positives, false negatives and true
negatives. A value that is undefined is null, with a reason, and a check on it is `na`.
"""


def own_options(manifest: Manifest) -> dict[str, Any]:
    properties = manifest["config_schema"]["properties"]
    return {name: schema for name, schema in properties.items() if "x-aip-param-role" not in schema}


def codes(names: Any) -> str:
    return ", ".join(f"`{name}`" for name in names)


def option_table(manifests: list[Manifest]) -> Iterator[str]:
    rows: dict[str, None] = {}
    for manifest in manifests:
        for name, schema in own_options(manifest).items():
            default = f"`{json.dumps(schema['default'])}`" if "default" in schema else ""
            if name in manifest["config_schema"]["required"]:
                default = "required"
            choices = f" One of {codes(schema['enum'])}." if "enum" in schema else ""
            meaning = f"{schema['description']}{choices}".replace("|", "\\|")
            rows[f"| `{name}` | {default} | {meaning} |"] = None
    if rows:
        yield "\n".join(["| Config key | Default | Meaning |", "|---|---|---|", *rows]) + "\n"


def sentences(manifest: Manifest) -> list[str]:
    return re.split(r"(?<=\.) (?=[A-Z`])", manifest["methodology"])


def shared_passages(manifests: list[Manifest]) -> dict[tuple[str, ...], list[str]]:
    """The longer passages that several metrics have in common, by the names of those metrics."""
    users: dict[str, list[str]] = {}
    for manifest in manifests:
        for sentence in sentences(manifest):
            users.setdefault(sentence, []).append(manifest["name"].split(".")[1])
    passages: dict[tuple[str, ...], list[str]] = {}
    for sentence, names in users.items():
        passages.setdefault(tuple(names), []).append(sentence)
    return {
        names: passage
        for names, passage in passages.items()
        if (len(names) - 1) * len(" ".join(passage)) > 250
    }


def example(manifest: Manifest) -> str:
    """Shows the example's input too, if that is a small table."""
    worked = manifest["worked_example"]
    lines = worked["job"]["dataset"].get("table", {}).get("text", "").splitlines()
    columns = zip(*(line.split(",") for line in lines), strict=True)
    given = [f"`{name}` is `{', '.join(cells)}`" for name, *cells in columns]
    config = worked["job"]["metrics"][0]["config"]
    given += [f"`{key}` is `{value}`" for key, value in config.items()]
    start = f"{'; '.join(given)}. " if given else ""
    return f"{start}{worked['explanation']} The value is {worked['value']:.4g}."


def metric_section(manifest: Manifest, shown: set[str]) -> Iterator[str]:
    semantics = manifest["score_semantics"]
    low, high = semantics["range"]
    facts = [
        (manifest["direction"] or "direction from the config").replace("_", " ").capitalize(),
        f"range {'-∞' if low is None else low} to {'∞' if high is None else high}",
        *([f"in {semantics['unit']}"] if semantics["unit"] else []),
        *(["per class"] if manifest["supports"]["classes"] else []),
        *([] if manifest["supports"]["confidence"] else ["no `confidence`"]),
        f"version {manifest['version']}",
    ]
    options = own_options(manifest)
    yield f"### `{manifest['name']}`\n"
    own = [sentence for sentence in sentences(manifest) if sentence not in shown]
    yield " ".join([f"**{manifest['display_name']}.**", manifest["description"], *own]) + "\n"
    yield f"- {'; '.join(facts)}."
    yield f"- Reads {codes(manifest['required_columns'])}."
    if options:
        yield f"- Config: {codes(options)}."
    yield f"- Example: {example(manifest)}\n"


def reference(manifests: list[Manifest]) -> Iterator[str]:
    families: dict[str, list[Manifest]] = {}
    for manifest in manifests:
        families.setdefault(manifest["family_display_name"], []).append(manifest)
    yield INTRODUCTION
    yield "| Family | Metrics |\n|---|---|"
    for title, members in families.items():
        names = codes(member["name"].split(".")[1] for member in members)
        yield f"| [`{members[0]['family']}`](#{title.lower().replace(' ', '-')}) | {names} |"
    yield ""
    for title, members in families.items():
        yield f"## {title}\n\nReference: {members[0]['reference']}.\n"
        passages = shared_passages(members)
        for users, passage in passages.items():
            subject = "every metric here" if len(users) == len(members) else codes(users)
            yield f"**For {subject}:** {' '.join(passage)}\n"
        yield from option_table(members)
        shown = {sentence for passage in passages.values() for sentence in passage}
        for member in members:
            yield from metric_section(member, shown)


if __name__ == "__main__":
    print("\n".join(reference(json.load(sys.stdin)["items"])), end="")
