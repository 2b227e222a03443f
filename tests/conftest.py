"""Fixtures shared by the HTTP tests."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parent / "lib"))

from service import ROOT, Service  # noqa: E402


@pytest.fixture(scope="session")
def service():
    """One server for every test that needs no flags or empty history of its own.

    Its data root is the repository, so `file:examples/...` refs work.
    """
    with Service(data_root=ROOT) as running:
        yield running
