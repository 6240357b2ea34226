"""Installs hooks that make test runners report every test, and reads the reports.

The hooks and their reports share one temporary folder.
"""

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from proofrund.kernel.runner.hook_setup import INSTALLED_HOOKS
from proofrund.kernel.runner.results import go, jest, pytest
from proofrund.kernel.runner.results.session import UNDECODABLE, Outcome, RunnerSession


class _Record(msgspec.Struct):
    runner: str
    nested: bool
    tests: list[tuple[str, Outcome]]
    unloadable: list[str]
    finished: bool = False
    retry: bool = False
    signature: tuple[int, bool] | None = None


def prepare(
    hooks_folder: str, env: Mapping[str, str], folders: Sequence[str], keep_reporters: bool
) -> dict[str, str]:
    """Installs the hooks, and returns the environment for a command that runs in `folders`."""
    prepared = _naming_environment(env) | {"PROOFRUN_KEEP_REPORTERS": "1" if keep_reporters else ""}
    if any(os.path.exists(f"{folder}/Cargo.toml") for folder in folders):
        prepared |= _install_cargo_wrapper(hooks_folder, env)
    return prepared


def _naming_environment(env: Mapping[str, str]) -> dict[str, str]:
    """Returns the environment with options that make runners print every test name, even without a hook."""
    return dict(env) | {
        "PYTEST_ADDOPTS": f"{pytest.NAMING_OPTIONS} {env.get('PYTEST_ADDOPTS', '')}".strip(),
        "PROOFRUN_PYTEST_ADDOPTS": pytest.NAMING_OPTIONS,
        "GOFLAGS": go.naming_flags(env),
        "CARGO_TERM_QUIET": "false",
    }


def _install_cargo_wrapper(hooks_folder: str, env: Mapping[str, str]) -> dict[str, str]:
    """Puts a wrapper that drops -q ahead of cargo on PATH. No variable can override that flag."""
    if not shutil.which("cargo", path=env.get("PATH", "")):
        return {}
    wrapper = Path(hooks_folder, "bin", "cargo")
    wrapper.parent.mkdir(exist_ok=True)
    wrapper.write_bytes(Path(INSTALLED_HOOKS, "cargo.sh").read_bytes())
    wrapper.chmod(0o700)
    return {"PATH": f"{wrapper.parent}{os.pathsep}{env['PATH']}"}


def with_recorded(hooks_folder: str, printed: list[RunnerSession]) -> list[RunnerSession]:
    """Returns all sessions. One that a hook recorded replaces the same session as read from the output."""
    recorded, printed = [], list(printed)
    for path in sorted(Path(hooks_folder).iterdir()):
        if path.suffix == ".session":
            session = _python_session(path.read_bytes())
        elif path.suffix in (".jest", ".vitest"):
            session = jest.from_report(path.suffix[1:], path.read_bytes())
        else:
            continue
        alike = [other for other in printed if other.runner == session.runner]
        stopped_early = any(other.signature == (0, False) or other.counts["failed"] for other in alike)
        if path.suffix != ".session" and not session.finished and stopped_early:
            continue  # with no test found, or with --bail, it prints a summary but writes no report
        matches = [other for other in alike if other.signature == session.signature]
        if matches := matches or [other for other in alike if other.signature is None and other.finished]:
            printed.remove(min(matches, key=lambda other: other.nested != session.nested))
        recorded.append(session)
    return recorded + printed


def _python_session(data: bytes) -> RunnerSession:
    try:
        record = msgspec.json.decode(data, type=_Record)
    except UNDECODABLE:  # killed while writing
        return RunnerSession("pytest")
    session = RunnerSession(record.runner)
    session.tests, session.unloadable, session.nested = record.tests, record.unloadable, record.nested
    session.finished, session.retry, session.signature = record.finished, record.retry, record.signature
    return session
