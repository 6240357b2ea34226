import pytest

from tests.browser.shop import shop as make_shop
from tests.support import need


@pytest.fixture
def shop(tmp_path):
    need("chromium")
    return make_shop(tmp_path / "shop")
