"""Fixtures shared by the HTTP tests."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parent / "lib"))

from remote import Remote  # noqa: E402
from service import ROOT, Service  # noqa: E402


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
