import pytest
from teams import serve_teams


@pytest.fixture
def teams(tmp_path):
    with serve_teams(tmp_path) as running:
        yield running
