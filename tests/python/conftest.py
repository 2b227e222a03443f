import sys

import pytest
from service import ROOT

sys.path.insert(0, str(ROOT / "clients" / "python"))


@pytest.fixture
def client(fresh):
    import assay

    return assay.Client(fresh.url)
