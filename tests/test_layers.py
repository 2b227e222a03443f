"""Dependencies run one way: the #include lines against the libraries' link lines."""

import graphlib
import re
from collections import defaultdict
from pathlib import PurePath

import pytest
from service import ROOT

SOURCES = {
    path.relative_to(ROOT): re.findall(r'^#include [<"](.+)[>"]', path.read_text(), re.MULTILINE)
    for top in ("core", "server", "api")
    for pattern in ("*.[ch]", "*.cc")
    for path in (ROOT / top).rglob(pattern)
    if "node_modules" not in path.parts
}
INCLUDES = [
    (source, PurePath(header))
    for source, headers in SOURCES.items()
    for header in headers
    if (ROOT / header).exists()
]
CMAKE = "".join((ROOT / top / "CMakeLists.txt").read_text() for top in ("core", "server"))
LINKS = {
    library: re.findall(r"assay_(\w+)", rest)
    for library, rest in re.findall(r"(?:assay_library|link_libraries)\(assay_(\w+)([^)]*)", CMAKE)
}


def library_of(path):
    """Such as "input" for core/input/ref.h, and "settings" for server/settings.h."""
    return "api" if path.parts[0] == "api" else PurePath(path.parts[1]).stem


def beneath(library):
    return {library}.union(*map(beneath, LINKS[library]))


def test_a_library_includes_only_what_it_links():
    executable = {"main", "commands"}
    assert {library_of(source) for source in SOURCES} == set(LINKS) | executable
    assert not [
        f"{source} includes {header}"
        for source, header in INCLUDES
        if library_of(source) not in executable
        and library_of(header) not in beneath(library_of(source))
    ]


def test_formats_and_metrics_meet_only_in_data():
    assert beneath("formats") & beneath("metrics") == {"data", "base"}


def test_no_folders_include_each_other():
    """A folder and its own subfolders may: it holds their interface, and may list them."""
    graph = defaultdict(set)
    for source, header in INCLUDES:
        if source.parent not in header.parents and header.parent not in source.parents:
            graph[source.parent].add(header.parent)
    assert list(graphlib.TopologicalSorter(graph).static_order())


@pytest.mark.parametrize(
    ("header", "folder"),
    [
        ("microhttpd.h", "server/http"),
        ("sqlite3.h", "server/store"),
        ("libpq-fe.h", "server/store"),
        ("curl/curl.h", "server/outbound"),
    ],
)
def test_one_folder_knows_each_outside_library(header, folder):
    assert {str(path.parent) for path, names in SOURCES.items() if header in names} == {folder}


def test_the_architecture_page_draws_the_links_that_exist():
    page = (ROOT / "docs" / "architecture.md").read_text()
    drawn = re.findall(r"(\w+) +─► ((?:\w+, )*\w+)", page)
    assert {library: links.split(", ") for library, links in drawn} | {"base": []} == LINKS


def test_no_two_types_share_a_name():
    tags = [
        tag
        for source in SOURCES
        for tag in re.findall(r"^(?:struct|enum|union) (\w+) \{", (ROOT / source).read_text(), re.M)
    ]
    assert len(tags) > 100
    assert not {tag for tag in tags if tags.count(tag) > 1}
