"""Demonstrates ProofRun with real commands, in a throwaway repository with its own key and daemon."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from proofrund.kernel.host import git
from proofrund.kernel.runner.environment import without_git_variables

_SOURCE = "def add(a, b):\n    return a + b\n"
_TEST = "from calc import add\n\nassert add(2, 3) == 5, 'add is wrong'\nprint('add works')\n"
_CONFIG = f"checks:\n  test:\n    command: [{json.dumps(sys.executable)}, test_calc.py]\n    required: true\n"


def show() -> None:
    with tempfile.TemporaryDirectory(prefix="proofrun-demo-") as scratch:
        project = Path(scratch, "project")
        project.mkdir()
        for name, text in (("calc.py", _SOURCE), ("test_calc.py", _TEST), (".proofrun.yml", _CONFIG)):
            (project / name).write_text(text)
        git.ask(bytes(project), "init", "--quiet")
        env = without_git_variables(os.environ) | {
            f"XDG_{kind}": scratch for kind in ("STATE_HOME", "CACHE_HOME", "RUNTIME_DIR")
        }

        def proofrun(*words: str, quietly: bool = False) -> None:
            if not quietly:
                click.secho(f"$ proofrun {' '.join(words)}", bold=True)
            argv = [sys.executable, "-P", "-m", "proofrun_cli", *words]
            subprocess.run(argv, cwd=project, env=env, stdin=subprocess.DEVNULL, capture_output=quietly)

        try:
            _narrate("A project with one check. Nobody has run it yet.")
            proofrun("status")
            _narrate("Run it. The receipt is signed, and bound to these exact files.")
            proofrun("run", "test")
            proofrun("status")
            _narrate("Change one byte of calc.py. The pass no longer counts.")
            (project / "calc.py").write_text(_SOURCE.replace("+", "-"))
            proofrun("status")
            _narrate("Run it again, on the new code.")
            proofrun("run", "test")
            proofrun("status")
            _narrate("All of it is in the log.")
            proofrun("log")
            proofrun("log", "verify")
        finally:
            proofrun("daemon", "stop", quietly=True)
    _narrate("In your own repository: proofrun init && proofrun run-all")


def _narrate(text: str) -> None:
    click.secho(f"\n# {text}", fg="cyan")
