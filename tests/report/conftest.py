import pytest

from tests.report.browsing import chromium
from tests.support import need


@pytest.fixture
def page():
    """It fails the test if a script threw, or the content security policy had to step in."""
    need("chromium")
    faults = []
    with chromium() as browser:
        page = browser.new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        yield page
    assert not faults
