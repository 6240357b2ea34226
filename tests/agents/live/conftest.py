"""Gives each live test an isolated project with a bug, and a test that shows it."""

import compileall
import os
from pathlib import Path

import pytest

from tests.agents.live.isolation import HOME, Isolation
from tests.support import ROOT, need

# Read now, since each test gets another home and loses our variables.
_HOSTS = Path(os.environ.get("PROOFRUN_CI_TOOLS") or Path.home() / ".cache/proofrun-ci", "hosts")
_FILES = {
    ".gitignore": "__pycache__/\n.pytest_cache/\n",
    ".proofrun.yml": "bind: content\nchecks:\n  test:\n    command: [pytest, -q]\n    required: true\n",
    "pytest.ini": "[pytest]\npythonpath = .\n",
    "calc.py": "def add(a, b):\n    return a - b\n",
    "tests/test_calc.py": "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n",
    f"{HOME}/.gitconfig": "[user]\nname = test\nemail = test@example.invalid\n",
}


@pytest.fixture(scope="session")
def installed_hosts():
    need("bwrap", "rg", "setpriv", "socat", "unshare")
    installed = _HOSTS / "installed.json"
    if (
        not installed.exists()
        or installed.read_text() != Path(__file__).with_name("package.json").read_text()
    ):
        pytest.skip("needs the pinned agent hosts, which .ci/install-tools installs")
    for package in ("proofrund", "proofrun_cli"):  # they are mounted read-only, so each start would compile
        compileall.compile_dir(ROOT / package, quiet=2)
    return _HOSTS


@pytest.fixture
def box(installed_hosts, tmp_path):
    box = Isolation(tmp_path / "box", installed_hosts)
    for path, text in _FILES.items():
        box.write(path, text)
    box.sh("git init -q -b main; git add -A; git commit -qm start")
    return box
