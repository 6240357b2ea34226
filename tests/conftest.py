"""Every test gets a home of its own, and leaves no daemon behind."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support import IS_LINUX, Repo, need, stop_daemon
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


def pytest_configure():
    if not IS_LINUX and not shutil.which("gsed"):
        raise pytest.UsageError("the tests need GNU sed and a current bash: brew install gnu-sed bash")


def _needs_linux(item):
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    return item.get_closest_marker("linux") or "inotify" in [each for each in parameters if type(each) is str]


def pytest_collection_modifyitems(config, items):
    """Other systems leave out what is marked `linux`, and each test's case for inotify."""
    if not IS_LINUX:
        config.hook.pytest_deselected(items=list(filter(_needs_linux, items)))
        items[:] = [item for item in items if not _needs_linux(item)]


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
    if not IS_LINUX:  # the tests edit files with `sed -i`, which BSD's sed reads differently
        (scratch / "bin").mkdir()
        (scratch / "bin/sed").symlink_to(shutil.which("gsed"))
        monkeypatch.setenv("PATH", str(scratch / "bin"), prepend=os.pathsep)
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
    """Runs a test on both feeds, and with no daemon. A test can also ask for "daemon", on the usual feed."""
    if request.param == "watchman":
        request.getfixturevalue("watchman")
    if request.param == "no daemon":
        monkeypatch.setenv("PROOFRUN_NO_DAEMON", "1")
    elif request.param != "daemon":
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
