"""One Chromium for the whole run. A test fails if a script throws or breaks the security policy."""

import pytest
from chromium import Chromium
from service import Service


@pytest.fixture(scope="session")
def running_chromium():
    chromium = Chromium()
    yield chromium
    chromium.driver.quit()


@pytest.fixture
def browser(running_chromium, tmp_path):
    running_chromium.reset(downloads=tmp_path)
    yield running_chromium
    running_chromium.evaluate("location.protocol == 'http:' && sessionStorage.clear()")
    running_chromium.driver.get("about:blank")
    assert running_chromium.complaints() == []


@pytest.fixture
def empty_service():
    with Service() as service:
        yield service
