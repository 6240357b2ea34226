import os
import py_compile
import subprocess
import sys
from unittest import mock

import pytest

from proofrund.kernel.runner.bytecode import BytecodeGuard
from tests.support import until


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    write(folder / "answer.py", "print(1)")
    return folder


def write(path, text):
    """Every version gets the same mtime, as edits within one second do."""
    path.write_text(text)
    os.utime(path, (1e9, 1e9))
    tick = path.parent.parent / "tick"  # what is compiled next must have a later stamp
    until(lambda: tick.touch() or tick.stat().st_ctime_ns > path.stat().st_ctime_ns)


def python(folder, env, *arguments):
    command = [sys.executable, *(arguments or ["-c", "import answer"])]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True).stdout.strip()


def purge(guard, folder, env, digest=b"digest"):
    return guard.purge([(bytes(folder), digest)], env)


@pytest.mark.parametrize("prefix", ["", "{}/mirror", "relative"])
def test_python_runs_an_edit_that_its_cache_would_hide(folder, prefix):
    env = {"PYTHONPYCACHEPREFIX": prefix.format(folder.parent)}
    python(folder, env)
    write(folder / "answer.py", "print(2)")
    assert python(folder, env) == "1"
    extra = purge(BytecodeGuard(), folder, env)
    assert bool(extra) == (prefix == "relative")
    assert python(folder, env | extra) == "2"


@pytest.mark.parametrize("deletable", [True, False])
def test_pytest_runs_an_edit_that_its_cache_would_hide(folder, deletable):
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    write(folder / "test_it.py", "import answer\ndef test_it(): assert answer.n == 1")
    write(folder / "answer.py", "n = 1")
    python(folder, env, "-m", "pytest")
    write(folder / "answer.py", "n = 2")
    assert "1 passed" in python(folder, env, "-m", "pytest")
    with mock.patch("os.unlink", os.unlink if deletable else mock.Mock(side_effect=PermissionError)):
        extra = purge(BytecodeGuard(), folder, env)
    assert bool(extra) != deletable
    assert "1 failed" in python(folder, env | extra, "-m", "pytest")


def test_pytests_own_cache_is_kept_until_its_source_changes(folder):
    write(folder / "test_it.py", "def test_it(): pass")
    python(folder, {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}, "-m", "pytest")
    purge(BytecodeGuard(margin_ns=0), folder, {})
    assert list(folder.glob("__pycache__/test_it.*-pytest-*.pyc"))
    write(folder / "test_it.py", "def test_it(): fail")
    purge(BytecodeGuard(margin_ns=0), folder, {})
    assert not list(folder.glob("__pycache__/*"))


def test_bytecode_written_after_its_source_is_kept_and_not_listed_again(folder):
    guard = BytecodeGuard(margin_ns=0)
    python(folder, {})
    assert purge(guard, folder, {}) == {}
    assert list(folder.glob("__pycache__/*.pyc"))
    with mock.patch("os.listdir", side_effect=AssertionError):
        assert purge(guard, folder, {}) == {}


def test_a_clean_folder_is_examined_again_when_its_content_changes(folder):
    guard = BytecodeGuard(margin_ns=0)
    python(folder, {})
    purge(guard, folder, {})
    write(folder / "answer.py", "print(2)")
    purge(guard, folder, {}, digest=b"other")
    assert python(folder, {}) == "2"


def test_an_edit_behind_a_symlink_counts_though_the_digest_is_the_same(folder):
    guard = BytecodeGuard(margin_ns=0)
    target = (folder / "answer.py").rename(folder.parent / "target.py")
    (folder / "answer.py").symlink_to(target)
    python(folder, {})
    purge(guard, folder, {})
    write(target, "print(2)")
    purge(guard, folder, {})
    assert python(folder, {}) == "2"


def test_unchecked_bytecode_is_deleted_however_new(folder):
    compiled = folder / "__pycache__" / f"answer.{sys.implementation.cache_tag}.pyc"
    py_compile.compile(
        folder / "answer.py", compiled, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH
    )
    notes = compiled.with_name("notes.txt")
    notes.touch()
    purge(BytecodeGuard(margin_ns=-(10**12)), folder, {})
    assert list(compiled.parent.iterdir()) == [notes]


def test_a_symlinked_cache_is_ignored_and_nothing_behind_it_deleted(folder):
    python(folder, {})
    elsewhere = (folder / "__pycache__").rename(folder.parent / "elsewhere")
    (folder / "__pycache__").symlink_to(elsewhere)
    write(folder / "answer.py", "print(2)")
    assert python(folder, purge(BytecodeGuard(), folder, {})) == "2"
    assert list(elsewhere.iterdir())


def test_a_folder_without_a_cache_needs_nothing(folder):
    assert purge(BytecodeGuard(), folder, {}) == {}
