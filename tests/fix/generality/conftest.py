import pytest

from tests.fix.project import Shop
from tests.support import ROOT

GENERAL = "the fix is general"


class Bug(Shop):
    """A project of a few files, with a fix open on it."""

    def open(self, repro, files):
        self.write(".gitignore", "__pycache__/\n.pytest_cache/\nnode_modules\ntarget/\nCargo.lock\n")
        for name, text in files.items():
            self.write(name, text)
        if "node_modules" in repro:
            (self.path / "node_modules").symlink_to(ROOT / "tests/kernel/runner/results/node_modules")
        self.commit()
        self.begin(repro=repro, suite="true")

    def is_general(self, name, text):
        self.write(name, text)
        report = self.expect("VERIFIED")
        assert report["conditions"][GENERAL] is True, report["risks"]

    def is_caught(self, name, text, finding):
        self.write(name, text)
        assert self.expect("PARTIALLY VERIFIED", finding)["conditions"][GENERAL] is False


@pytest.fixture
def bug(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    return Bug.empty(tmp_path / "project")
