"""The docs' examples run, their links lead somewhere, and the metric reference is current.

`sh` blocks are run. `console` blocks are those that install, need root or never end; only their
flags are checked here.
"""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from service import BINARY, ROOT, Service

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)


def anchors(page):
    titles = re.findall(r"^#+ (.*)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def test_the_metric_reference_is_what_the_descriptors_give(service):
    catalogue = service.call("GET", "/v1/metrics?limit=1000").body
    command = [sys.executable, ROOT / "docs" / "write_metrics.py"]
    written = subprocess.run(command, input=catalogue, capture_output=True, check=True).stdout
    assert written.decode() == (ROOT / "docs" / "metrics.md").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        path, _, anchor = target.partition("#")
        linked = page.parent / path if path else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), target


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_jobs_complete(service, page):
    for example in map(json.loads, blocks(page, "json")):
        if "metrics" in example:
            run = service.evaluate(example)
            assert run["status"] == "completed", run["error"]


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "sh")], ids=lambda page: page.name)
def test_commands_succeed_in_order(page, tmp_path):
    shutil.copytree(
        ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("node_modules")
    )
    (tmp_path / "build").mkdir()
    (tmp_path / "build" / "assay").symlink_to(BINARY)
    with Service(data_root=ROOT / "examples" / "helmet") as service:
        (tmp_path / "assay-state").symlink_to(service.state)
        script = "".join(blocks(page, "sh")).replace("localhost:8080", f"localhost:{service.port}")
        strict_curl = 'curl() { command curl --fail-with-body "$@"; }\n'
        ran = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", strict_curl + script],
            cwd=tmp_path,
            env={**os.environ, "ASSAY_BINARY": BINARY, "PYTHONDONTWRITEBYTECODE": "1"},
            capture_output=True,
            text=True,
        )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    for shown in blocks(page, "text"):
        if shown.startswith("helmet-detector"):
            assert shown in ran.stdout


def test_every_flag_that_a_command_is_shown_with_exists():
    shown = "".join(block for page in PAGES for block in blocks(page, "console"))
    uses = re.findall(r"assay (run|serve|backup|transform)\b(.*)", shown.replace("\\\n", ""))
    assert uses
    for command, words in uses:
        usage = subprocess.run([BINARY, command, "--help"], capture_output=True, text=True).stdout
        for flag in re.findall(r" (--[a-z-]+)", re.sub(r"\$\(.*?\)", "", words)):
            assert flag in usage, (command, flag)
