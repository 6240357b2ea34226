"""The folder through which runners are asked for, and hand back, an account of every test."""

import json
import os
import shutil
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

import msgspec

from proofrund.kernel.runner.results import go, jest, pytest
from proofrund.kernel.runner.results.session import UNDECODABLE, Outcome, RunnerSession

_SET_INSIDE_TESTS = ("PROOFRUN_INSIDE_TESTS", "PYTEST_CURRENT_TEST", "NODE_TEST_CONTEXT")


class _Record(msgspec.Struct):
    runner: str
    nested: bool
    tests: list[tuple[str, Outcome]]
    unloadable: list[str]
    finished: bool = False
    retry: bool = False
    signature: tuple[int, bool] | None = None


def prepare(
    exchange: str, env: Mapping[str, str], folders: Sequence[str], keep_reporters: bool
) -> dict[str, str]:
    """Gives the environment for a command that runs in `folders`."""
    prepared = _naming_environment(env) | _install_hooks(exchange, env, keep_reporters)
    if any(os.path.exists(f"{folder}/Cargo.toml") for folder in folders):
        prepared |= _install_cargo_stand_in(exchange, env)
    return prepared


def _naming_environment(env: Mapping[str, str]) -> dict[str, str]:
    """What makes runners print every name, for those that no hook reaches."""
    return {name: value for name, value in env.items() if name not in _SET_INSIDE_TESTS} | {
        "PYTEST_ADDOPTS": f"{pytest.NAMING_OPTIONS} {env.get('PYTEST_ADDOPTS', '')}".strip(),
        "PROOFRUN_PYTEST_ADDOPTS": pytest.NAMING_OPTIONS,
        "GOFLAGS": go.naming_flags(env),
        "CARGO_TERM_QUIET": "false",
    }


def _install_hooks(exchange: str, env: Mapping[str, str], keep_reporters: bool) -> dict[str, str]:
    """Returns the variables that load them."""
    hooks, python, node = files(f"{__package__}.hooks"), Path(exchange, "python"), Path(exchange, "hook.cjs")
    python.mkdir(exist_ok=True)
    (python / "sitecustomize.py").write_bytes((hooks / "python_hook.py").read_bytes())
    node.write_bytes((hooks / "node_hook.cjs").read_bytes())
    require = f"--require {json.dumps(str(node), ensure_ascii=False)}"
    return {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(python), env.get("PYTHONPATH")])),
        "NODE_OPTIONS": f"{require} {env.get('NODE_OPTIONS', '')}".strip(),
        "PROOFRUN_KEEP_REPORTERS": "1" if keep_reporters else "",
    }


def _install_cargo_stand_in(exchange: str, env: Mapping[str, str]) -> dict[str, str]:
    """No variable outranks cargo's -q, so only a program ahead of it on PATH can get the names."""
    if not shutil.which("cargo", path=env.get("PATH", "")):
        return {}
    stand_in = Path(exchange, "bin", "cargo")
    stand_in.parent.mkdir(exist_ok=True)
    stand_in.write_bytes((files(f"{__package__}.hooks") / "cargo.sh").read_bytes())
    stand_in.chmod(0o700)
    return {"PATH": f"{stand_in.parent}{os.pathsep}{env['PATH']}"}


def with_recorded(exchange: str, printed: list[RunnerSession]) -> list[RunnerSession]:
    """Each recorded session takes the place of its printed twin."""
    recorded, printed = [], list(printed)
    for path in sorted(Path(exchange).iterdir()):
        if path.suffix == ".session":
            session = _python_session(path.read_bytes())
        elif path.suffix in (".jest", ".vitest"):
            session = jest.from_report(path.suffix[1:], path.read_bytes())
        else:
            continue
        alike = [other for other in printed if other.runner == session.runner]
        left_early = any(other.signature == (0, False) or other.counts["failed"] for other in alike)
        if path.suffix != ".session" and not session.finished and left_early:
            continue  # with no test found, or with --bail, it prints a summary but writes no report
        twins = [other for other in alike if other.signature == session.signature]
        if twins := twins or [other for other in alike if other.signature is None and other.finished]:
            printed.remove(min(twins, key=lambda twin: twin.nested != session.nested))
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
