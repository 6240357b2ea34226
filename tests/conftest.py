"""Every test gets a home of its own, and leaves no daemon behind."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support import Repo, need, stop_daemon
from tests.watchman_server import own_watchman

REAL_HOME = Path.home()
_DROPPED = (
    "GIT_",
    "XDG_",
    "PROOFRUN_",
    "WATCHMAN_",
    "PYTEST_ADDOPTS",
    "PYTHONDONTWRITEBYTECODE",
    "PYTHONPYCACHEPREFIX",
    "NO_COLOR",
)
_IN_CI = bool(os.environ.get("CI"))


@pytest.fixture(autouse=True)
def home(monkeypatch):
    scratch = Path(tempfile.mkdtemp(prefix="pr", dir="/tmp")).resolve()  # short, since it holds sockets
    for name in [name for name in os.environ if name.startswith(_DROPPED) or name == "CI"]:
        monkeypatch.delenv(name)
    for name, folder in (("RUSTUP_HOME", ".rustup"), ("CARGO_HOME", ".cargo")):
        monkeypatch.setenv(name, os.environ.get(name, str(REAL_HOME / folder)))
    for name, folder in (("HOME", "home"), ("XDG_RUNTIME_DIR", "run"), ("OUT", "out")):
        (scratch / folder).mkdir(mode=0o700)
        monkeypatch.setenv(name, str(scratch / folder))
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    env = dict(os.environ)
    yield scratch / "home"
    if (scratch / "run/proofrun/d.sock").exists():
        stop_daemon(env)
    shutil.rmtree(scratch, ignore_errors=True)


@pytest.fixture
def out(home):
    """A folder outside the repository. Checks know it as $OUT."""
    return home.parent / "out"


@pytest.fixture
def repo(tmp_path):
    """A committed project whose check `test` passes while src/app.txt says "good"."""
    return Repo.with_one_check(tmp_path / "repo")


@pytest.fixture
def watchman(home, monkeypatch):
    """The test's own Watchman, which its daemon is told to use."""
    need("watchman")
    monkeypatch.setenv("PROOFRUN_WATCHER", "watchman")
    with own_watchman() as server:
        yield server


@pytest.fixture(params=["inotify", "watchfiles", "no daemon"])
def mode(request, home, monkeypatch):
    """Runs a test on both feeds, and with no daemon."""
    if request.param == "watchman":
        request.getfixturevalue("watchman")
    if request.param == "no daemon":
        monkeypatch.setenv("PROOFRUN_NO_DAEMON", "1")
    elif request.param == "inotify" and sys.platform != "linux":
        pytest.skip("needs inotify")
    else:
        monkeypatch.setenv("PROOFRUN_WATCHER", request.param)
    return request.param


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if _IN_CI and report.skipped:
        report.outcome, report.longrepr = "failed", f"CI must skip nothing: {report.longrepr}"
    return report
