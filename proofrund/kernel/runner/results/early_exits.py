"""Runners that a command called and that never concluded, as when the code under test exits with 0.

A quiet runner marks no beginning, so its output alone cannot show that the end is missing.
"""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from proofrund.kernel.runner.results import node_files
from proofrund.kernel.runner.results.session import RunnerSession
from proofrund.kernel.sources.certain_calls import CertainCall, calls_of

_MAX_SCRIPT_BYTES = 1 << 18
_NAMED = {
    "pytest": r"\bpy\.?test\b",
    "unittest": r"\bunittest\b|\bmanage\.py test\b",
    "cargo": r"\bcargo (\S+ )*?t(est)?\b",
}
_PROGRESS_MARKS = rb"[.FEsxXu]+"
_RUNS_NO_PYTEST = r"(?<!\S)(-V+|-h|--(version|help|fixtures|funcargs|markers|cache-show|co|collect-?only))\b"
_LISTS_GO_TESTS = r"--?(list(=|$)|count=0$)"
_RUNS_NO_GO_TEST = rf"--?(c|n|h|help|exec)(=|$)|{_LISTS_GO_TESTS}"
_HIDES_NODE_TESTS = r"--test-(name|skip|only|shard|rerun|reporter[= ](?!tap|spec))"
_PYTEST_CONFIGS = ("pytest.ini", ".pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg")


class FinishedRun(NamedTuple):
    argv: Sequence[str]
    folder: str
    env: Mapping[str, str]
    began_ns: int
    unended: Mapping[int, bytes]
    """The last line, if it has no end, of each stream that printed anything."""


def note_early_exits(sessions: list[RunnerSession], run: FinishedRun) -> None:
    """For a command that exited with 0. Leaves an unfinished session for each, and no pass for a listing."""
    calls = calls_of(run.argv, lambda path: _read(os.path.join(run.folder, path)))
    _heed_faint_beginnings(sessions, "\n".join(call.text for call in calls), run)
    _discount_go_listings(sessions, calls)
    certain = [call for call in calls if call.is_certain]
    endings: Counter[str] = Counter()
    for session in sessions:
        endings[session.runner] += session.endings * session.finished
    owed = Counter(filter(None, (_owing_an_ending(call, run, endings) for call in certain)))
    sessions += map(RunnerSession, owed - endings)
    reported = {name for session in sessions for name in session.outermost}
    if reported and any(_left_a_node_file_midway(call, run, reported) for call in certain):
        sessions.append(RunnerSession("node:test"))


def _heed_faint_beginnings(sessions: list[RunnerSession], scripts: str, run: FinishedRun) -> None:
    """Output that could be any program's is a runner's if the scripts name that runner."""
    marked = {stream for stream, line in run.unended.items() if re.fullmatch(_PROGRESS_MARKS, line)}
    has_concluded = any(session.finished for session in sessions)
    for runner, stream in (("pytest", 1), ("unittest", 2)):
        # Once a runner has concluded, marks on the other stream are what its tests printed.
        if stream in marked if has_concluded else marked:
            sessions.append(RunnerSession(runner))
            sessions[-1].is_lookalike = True
    for session in sessions:
        session.is_lookalike = session.is_lookalike and not re.search(_NAMED[session.runner], scripts)


def _discount_go_listings(sessions: list[RunnerSession], calls: list[CertainCall]) -> None:
    """`go test -list` prints the same `ok` for a package as a run does."""
    options = [call.words[2:] for call in calls if call.words[:2] == ["go", "test"]]
    if options and all(any(re.match(_LISTS_GO_TESTS, word) for word in each) for each in options):
        # A second `ok` comes from a program that went on to run the tests.
        first = {session.scope: session for session in reversed(sessions) if session.runner == "go"}
        for session in first.values():
            session.counts["passed"] = 0


def _owing_an_ending(call: CertainCall, run: FinishedRun, endings: Counter[str]) -> str | None:
    """The runner that is called, if it is sure to print one."""
    options = call.words[1:]
    match os.path.basename(call.words[0]), *options[:1]:
        case "pytest" | "py.test", *_ if _pytest_reports_as_usual(call, run, bool(endings["pytest"])):
            return "pytest"
        case "unittest", *_ if "/" not in call.words[0] and not {"-h", "--help"}.intersection(options):
            return "unittest"
        case "go", "test" if not options[1:] or {"-v", "-json"}.intersection(options):
            # Given packages and no -v, Go shows nothing of a test binary that exits with 0.
            return None if any(re.match(_RUNS_NO_GO_TEST, word) for word in options) else "go"
        case "node", _ if node_files.declared(call.source):
            return None if re.search(r"--(test|check)| -c ", _node_settings(call, run)) else "node:test"
    return None


def _left_a_node_file_midway(call: CertainCall, run: FinishedRun, reported: set[str]) -> bool:
    if "--test" not in call.words or re.search(_HIDES_NODE_TESTS, _node_settings(call, run)):
        return False
    files = node_files.candidates(os.path.join(run.folder, call.folder), call.words[1:])
    return any(node_files.stopped_midway(file, _read(file), reported) for file in files)


def _node_settings(call: CertainCall, run: FinishedRun) -> str:
    return " ".join([*call.line, run.env.get("NODE_OPTIONS", "")])


def _pytest_reports_as_usual(call: CertainCall, run: FinishedRun, was_heard: bool) -> bool:
    """A plugin may report in words of its own. Then only pytest's cache shows that the session ended."""
    options = " ".join([*call.words, run.env.get("PYTEST_ADDOPTS", "")])
    if re.search(_RUNS_NO_PYTEST, options):
        return False
    if was_heard:  # in another call, which may have written the cache
        return call.words.count("-q") == 1 and "--tap" not in options
    starts = [Path(run.folder, call.folder, word.partition("::")[0]) for word in (".", *call.words[1:])]
    roots = {root for start in starts for root in (start, *start.parents)}
    configs = (_read(root / name) for root in roots for name in _PYTEST_CONFIGS)
    if "no:terminal" in (settings := " ".join([*call.line, options, *configs])):
        return False
    if any(_written_since(root / ".pytest_cache/v/cache/nodeids", run.began_ns) for root in roots):
        return False
    return not run.unended or not re.search(r"no:cacheprovider|cache_dir|--rootdir| -c ", settings)


def _read(path: str | Path) -> str:
    with suppress(OSError, ValueError):
        if os.path.isfile(path) and os.path.getsize(path) <= _MAX_SCRIPT_BYTES:
            return Path(path).read_text("utf-8-sig", errors="replace")
    return ""


def _written_since(path: Path, since_ns: int) -> bool:
    with suppress(OSError, ValueError):
        return path.stat().st_mtime_ns >= since_ns
    return False
