import pytest

from tests.fix.project import Shop


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # ours would double the time of each run
    return Shop.make(tmp_path / "shop")
