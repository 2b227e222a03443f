"""Fixtures shared by the HTTP tests."""

import ctypes
import os
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parent / "lib"))

from remote import Remote  # noqa: E402
from service import ROOT, Service  # noqa: E402

DUCKDB = os.environ.get("ASSAY_DUCKDB_LIBRARY", "/usr/local/lib/assay/libduckdb.so")


@pytest.fixture(scope="session")
def service():
    """One server for every test that needs no flags or empty history of its own.

    Its data root is the repository, so `file:examples/...` refs work.
    """
    with Service(data_root=ROOT) as running:
        yield running


@pytest.fixture
def fresh():
    """A server of the test's own, with an empty history and no data root."""
    with Service() as running:
        yield running


@pytest.fixture
def remote():
    with Remote() as running:
        yield running


@pytest.fixture
def one_worker(remote):
    """A server whose one worker a job from `remote` can keep busy."""
    flags = ["--workers", 1, "--allow-url", remote.url, "--drain-time", 0]
    with Service(flags=flags) as running:
        yield running


@pytest.fixture(scope="session")
def parquet_of(tmp_path_factory):
    """The bytes of a query's rows as Parquet, written by the library that Assay reads it with."""
    library = ctypes.CDLL(DUCKDB)
    database, connection = ctypes.c_void_p(), ctypes.c_void_p()
    library.duckdb_open(None, ctypes.byref(database))
    library.duckdb_connect(database, ctypes.byref(connection))

    def write(query):
        path = tmp_path_factory.mktemp("parquet") / "written.parquet"
        statement = f"COPY ({query}) TO '{path}' (ROW_GROUP_SIZE 4096)"
        assert library.duckdb_query(connection, statement.encode(), None) == 0
        return path.read_bytes()

    yield write
    library.duckdb_disconnect(ctypes.byref(connection))
    library.duckdb_close(ctypes.byref(database))
