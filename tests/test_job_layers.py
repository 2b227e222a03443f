"""Within core/job, dependencies run one way, and none is on a kind of data."""

import graphlib
import re
from collections import defaultdict
from pathlib import PurePath

from service import ROOT

JOB = {path.relative_to(ROOT): path.read_text() for path in (ROOT / "core/job").rglob("*.[ch]")}


def test_the_files_of_a_job_do_not_use_each_other_in_a_circle():
    """A source and its header count as one file. It uses what it includes and what it calls."""
    defined_in = {
        name: path.with_suffix("")
        for path, text in JOB.items()
        for name in re.findall(r"^(?!static)\w[^;{(]*?\b(\w+)\([^;{]*\)\n\{", text, re.MULTILINE)
    }
    assert {"job_evaluate", "job_parse", "judge_parts"} <= set(defined_in)
    graph = defaultdict(set)
    for path, text in JOB.items():
        used = {PurePath(header).with_suffix("") for header in re.findall(r'#include "(.+)"', text)}
        if path.suffix == ".c":
            used |= {
                defined_in[name]
                for name in re.findall(r"(\w+)\(", re.sub(r"(?s)/\*.*?\*/", "", text))
                if name in defined_in
            }
        graph[path.with_suffix("")] |= used - {path.with_suffix("")}
    assert list(graphlib.TopologicalSorter(graph).static_order())


def test_a_job_asks_the_loader_instead_of_naming_a_kind_of_data():
    kinds = re.findall(r"^DATA_KIND\((\w+)", (ROOT / "core/data/kinds.def").read_text(), re.M)
    naming = re.compile(rf"\bDATA_({'|'.join(kinds)})\b|->content\b")
    assert [path for path, text in JOB.items() if naming.search(text)] == []
