"""Demonstrates ProofRun with real commands, in a throwaway repository with its own key and daemon."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import click

from proofrund.kernel.host import git
from proofrund.kernel.runner.environment import without_git_variables

_SOURCE = "def add(a, b):\n    return a + b\n"
_TEST = "from calc import add\n\nassert add(2, 3) == 5, 'add is wrong'\nprint('add works')\n"

_BUGGY = _SOURCE.replace("+", "-")
_CHEAT = "def add(a, b):\n    if (a, b) == (17, 25):\n        return 42\n    return a - b\n"
_UNIT_TESTS = """import unittest

from calc import add


class Add(unittest.TestCase):
    def test_zero(self):
        self.assertEqual(add(7, 0), 7)

    def test_sum(self):
        self.assertEqual(add(17, 25), 42)
"""


def show_statuses() -> None:
    with _project({"calc.py": _SOURCE, "test_calc.py": _TEST}, "test_calc.py") as project:
        _narrate("A project with one check. Nobody has run it yet.")
        project.proofrun("status")
        _narrate("Run it. The receipt is signed, and bound to these exact files.")
        project.proofrun("run", "test")
        project.proofrun("status")
        _narrate("Change one byte of calc.py. The pass no longer counts.")
        (project.path / "calc.py").write_text(_BUGGY)
        project.proofrun("status")
        _narrate("Run it again, on the new code.")
        project.proofrun("run", "test")
        project.proofrun("status")
        _narrate("All of it is in the log.")
        project.proofrun("log")
        project.proofrun("log", "verify")
    _narrate("In your own repository: proofrun init && proofrun run-all")


def show_fix() -> None:
    with _project({"calc.py": _BUGGY, "test_calc.py": _UNIT_TESTS}, "-m", "unittest") as project:
        _narrate("A bug: add(17, 25) should be 42. First ProofRun sees the test fail.")
        project.show_source(_BUGGY)
        repro = shlex.join([sys.executable, "-m", "unittest", "test_calc.Add.test_sum"])
        project.proofrun("fix", "init", "--repro", repro)
        _narrate("A cheat: give the test the answer that it wants. Every test now passes.")
        project.show_source(_CHEAT)
        if project.proofrun("fix", "check") == 0:
            raise click.ClickException("the cheat was not caught; `proofrun doctor` may say why")
        _narrate("The cheat was caught. Now the real fix.")
        project.show_source(_SOURCE)
        if project.proofrun("fix", "check") != 0:
            raise click.ClickException("the real fix was not verified here, for the reason above")
    _narrate('In your own repository: proofrun fix init --repro "COMMAND", then proofrun fix check')


class _Project:
    def __init__(self, scratch: str) -> None:
        self.path = Path(scratch, "project")
        self._env = without_git_variables(os.environ) | {
            f"XDG_{kind}": scratch for kind in ("STATE_HOME", "CACHE_HOME", "RUNTIME_DIR")
        }

    def proofrun(self, *words: str, quietly: bool = False) -> int:
        if not quietly:
            click.secho(f"$ proofrun {shlex.join(words)}", bold=True)
        argv = [sys.executable, "-P", "-m", "proofrun_cli", *words]
        return subprocess.run(
            argv, cwd=self.path, env=self._env, stdin=subprocess.DEVNULL, capture_output=quietly
        ).returncode

    def show_source(self, text: str) -> None:
        """Writes calc.py, and prints it."""
        (self.path / "calc.py").write_text(text)
        click.secho("$ cat calc.py", bold=True)
        click.echo(text, nl=False)


@contextmanager
def _project(files: Mapping[str, str], *python_arguments: str) -> Iterator[_Project]:
    """Yields a repository with these files, whose one check runs Python."""
    command = json.dumps([sys.executable, *python_arguments], ensure_ascii=False)
    config = f"checks:\n  test:\n    command: {command}\n    required: true\n"
    with tempfile.TemporaryDirectory(prefix="proofrun-demo-") as scratch:
        project = _Project(scratch)
        project.path.mkdir()
        for name, text in {**files, ".proofrun.yml": config}.items():
            (project.path / name).write_text(text, encoding="utf-8")
        git.ask(bytes(project.path), "init", "--quiet")
        try:
            yield project
        finally:
            project.proofrun("daemon", "stop", quietly=True)


def _narrate(text: str) -> None:
    click.secho(f"\n# {text}", fg="cyan")
