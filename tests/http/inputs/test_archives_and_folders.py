"""Refs: compression, archives, folders, and the edge of the data root."""

import bz2
import gzip
import hashlib
import io
import lzma
import os
import subprocess
import tarfile
import zipfile

import pytest
from service import Service

TABLE = b"label,prediction\n" + b"1,1\n0,1\n1,1\n0,0\n" * 2000
LABELS = {"a.txt": b"0 0.5 0.5 0.2 0.2\n", "deep/é.txt": b"0 0.2 0.2 0.1 0.1\n"}
FOUND = {"files": {"é.txt": "0 0.2 0.2 0.1 0.1 0.9\n"}}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("root")


@pytest.fixture(scope="module")
def rooted(root):
    with Service(data_root=root) as running:
        yield running


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(files, link=None):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(f"./{name}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
        if link:
            entry = tarfile.TarInfo(link)
            entry.type, entry.linkname = tarfile.LNKTYPE, "./a.txt"
            archive.addfile(entry)
    return out.getvalue()


def zstd(content):
    return subprocess.run(["zstd", "-c"], input=content, capture_output=True, check=True).stdout


PACKINGS = {
    "gzip": gzip.compress,
    "zstd": zstd,
    "zip": lambda content: zipped({"t.csv": content, "__MACOSX/._t.csv": b"\0"}),
    "tar": lambda content: tarred({"t.csv.gz": gzip.compress(content)}),
}


def accuracy_of(service, ref):
    return service.evaluate({"dataset": {"table": ref}, "metrics": ["classification.accuracy"]})


def recall_of(service, ref):
    dataset = {"truth": ref, "predictions": FOUND, "format": "yolo"}
    return service.evaluate({"dataset": dataset, "metrics": ["object_detection.recall"]})


@pytest.mark.parametrize("packing", PACKINGS)
def test_a_packed_table_gives_the_plain_result_and_its_own_digest(rooted, root, packing):
    content = PACKINGS[packing](TABLE)
    (root / packing).write_bytes(content)
    run = accuracy_of(rooted, f"file:{packing}")
    assert run["results"]["accuracy"]["value"] == 0.75
    assert run["inputs"]["dataset.table"]["sha256"] == hashlib.sha256(content).hexdigest()


@pytest.mark.parametrize("packing", PACKINGS)
def test_a_packed_table_cut_short_is_an_error(rooted, root, packing):
    content = PACKINGS[packing](TABLE)
    (root / "cut").write_bytes(content[: len(content) // 2])
    assert "cut short" in accuracy_of(rooted, "file:cut")["error"]["detail"]


def with_a_row_altered(content):
    """Valid gzip but for its checksum."""
    return gzip.compress(content, compresslevel=0).replace(b"\n0,1\n", b"\n1,1\n", 1)


SPOILT = {
    "altered gzip": (with_a_row_altered(TABLE), "damaged"),
    "altered tar": (with_a_row_altered(gzip.decompress(tarred({"t.csv": TABLE}))), "damaged"),
    "rows after gzip": (gzip.compress(TABLE) + b"0,1\n", "damaged"),
    "empty zip": (zipped({}), "holds no files"),
    "bzip2": (bz2.compress(TABLE), "bzip2"),
    "xz": (lzma.compress(TABLE), "xz"),
}


@pytest.mark.parametrize("name", SPOILT)
def test_a_table_that_cannot_be_unpacked_faithfully_is_an_error(rooted, root, name):
    content, cause = SPOILT[name]
    (root / "spoilt").write_bytes(content)
    assert cause in accuracy_of(rooted, "file:spoilt")["error"]["detail"]


def test_joined_archives_are_read_whole(rooted, root):
    (root / "joined").write_bytes(b"".join(tarred({n: c}) for n, c in LABELS.items()) + bytes(99))
    assert recall_of(rooted, "file:joined")["results"]["recall"]["value"] == 0.5


def test_a_tar_cut_between_two_files_is_an_error(rooted, root):
    (root / "cut.tar").write_bytes(gzip.decompress(tarred(LABELS))[:1024])
    assert "cut short" in recall_of(rooted, "file:cut.tar")["error"]["detail"]


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_archive_keeps_names_beyond_ascii_and_hides_dot_files(rooted, root, pack):
    (root / "labels.pack").write_bytes(pack({**LABELS, "._a.txt": b"\0\5"}))
    assert recall_of(rooted, "file:labels.pack")["results"]["recall"]["value"] == 0.5


def test_a_link_in_an_archive_is_not_taken_for_an_empty_file(rooted, root):
    (root / "linked.tgz").write_bytes(tarred(LABELS, link="b.txt"))
    assert "b.txt: it is a link" in recall_of(rooted, "file:linked.tgz")["error"]["detail"]


def test_a_folder_has_the_digest_of_its_checksum_list(rooted, root):
    (root / "labels" / "deep").mkdir(parents=True)
    for name, content in LABELS.items():
        (root / "labels" / name).write_bytes(content)
    listing = "".join(f"{hashlib.sha256(c).hexdigest()}  {name}\n" for name, c in LABELS.items())
    run = recall_of(rooted, "file:labels")
    assert run["results"]["recall"]["value"] == 0.5
    assert run["inputs"]["dataset.truth"]["sha256"] == hashlib.sha256(listing.encode()).hexdigest()


def test_nothing_outside_the_data_root_is_read(rooted, root, tmp_path):
    outside = tmp_path / "outside.csv"
    outside.write_bytes(TABLE)
    (root / "inside.csv").write_bytes(TABLE)
    (root / "stays").symlink_to("inside.csv")
    (root / "leaves").symlink_to(os.path.relpath(outside, root))
    (root / "holder").mkdir()
    (root / "holder" / "t.csv").symlink_to(outside)
    assert accuracy_of(rooted, "file:stays")["status"] == "completed"
    for path in (outside, os.path.relpath(outside, root), "leaves", "holder"):
        assert "data root" in str(accuracy_of(rooted, f"file:{path}")["error"])


def test_pipes_and_looping_links_are_refused(rooted, root):
    os.mkfifo(root / "pipe")
    (root / "loop").mkdir()
    (root / "loop" / "again").symlink_to(".")
    assert "pipe" in str(accuracy_of(rooted, "file:pipe")["error"])
    assert "loop" in recall_of(rooted, "file:loop")["error"]["detail"]
