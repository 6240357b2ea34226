"""Makes the runners whose printed output is read name every test, as a fix verdict needs."""

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from proofrund.kernel.runner.hook_setup import INSTALLED_HOOKS
from proofrund.kernel.runner.results import go, pytest


def naming_every_test(env: Mapping[str, str], reports: str, folders: Sequence[str]) -> dict[str, str]:
    """Returns the environment for a command that runs in `folders`."""
    prepared = _naming_environment(env)
    if any(os.path.exists(f"{folder}/Cargo.toml") for folder in folders):
        prepared |= install_cargo_wrapper(reports, env)
    return prepared


def _naming_environment(env: Mapping[str, str]) -> dict[str, str]:
    """Returns the environment with options that make runners print every test name, even without a hook."""
    return dict(env) | {
        "PYTEST_ADDOPTS": f"{pytest.NAMING_OPTIONS} {env.get('PYTEST_ADDOPTS', '')}".strip(),
        "PROOFRUN_PYTEST_ADDOPTS": pytest.NAMING_OPTIONS,
        "GOFLAGS": go.flags_with(env, "-v -count=1"),
        "CARGO_TERM_QUIET": "false",
    }


def install_cargo_wrapper(reports: str, env: Mapping[str, str]) -> dict[str, str]:
    """Puts a wrapper ahead of cargo on PATH. No variable can override -q, or select tests."""
    if not shutil.which("cargo", path=env.get("PATH", "")):
        return {}
    wrapper = Path(reports, "bin", "cargo")
    wrapper.parent.mkdir(exist_ok=True)
    wrapper.write_bytes(Path(INSTALLED_HOOKS, "cargo.sh").read_bytes())
    wrapper.chmod(0o700)
    return {"PATH": f"{wrapper.parent}{os.pathsep}{env['PATH']}"}
