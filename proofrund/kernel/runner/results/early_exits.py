"""Detects test runners that started but never finished, as when the code under test exits with 0.

A quiet runner prints nothing when it starts, so its output alone cannot show that the summary is missing.
This module therefore reads the command's scripts, finds the runners that were certain to run, and expects a
summary from each.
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
_RUNNER_MENTIONS = {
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
    """For each stream that printed anything, the text after its last newline."""


def note_early_exits(sessions: list[RunnerSession], run: FinishedRun) -> None:
    """Appends an unfinished session for each runner that exited early. Call it only after exit code 0.

    It also clears the passes of a `go test` that only listed its tests.
    """
    calls = calls_of(run.argv, lambda path: _read(os.path.join(run.folder, path)))
    _resolve_ambiguous_output(sessions, "\n".join(call.text for call in calls), run)
    _discount_go_listings(sessions, calls)
    certain = [call for call in calls if call.is_certain]
    endings: Counter[str] = Counter()
    for session in sessions:
        endings[session.runner] += session.endings * session.finished
    expected = Counter(filter(None, (_runner_expected_to_finish(call, run, endings) for call in certain)))
    sessions += map(RunnerSession, expected - endings)
    reported = {name for session in sessions for name in session.outermost}
    if reported and any(_node_file_exited_early(call, run, reported) for call in certain):
        sessions.append(RunnerSession("node:test"))


def _resolve_ambiguous_output(sessions: list[RunnerSession], scripts: str, run: FinishedRun) -> None:
    """Attributes output that any program could print to a runner, if the scripts mention that runner."""
    marked = {stream for stream, line in run.unended.items() if re.fullmatch(_PROGRESS_MARKS, line)}
    has_finished = any(session.finished for session in sessions)
    for runner, stream in (("pytest", 1), ("unittest", 2)):
        # Once a runner has finished, marks on the other stream are what its tests printed.
        if stream in marked if has_finished else marked:
            sessions.append(RunnerSession(runner))
            sessions[-1].is_lookalike = True
    for session in sessions:
        session.is_lookalike = session.is_lookalike and not re.search(
            _RUNNER_MENTIONS[session.runner], scripts
        )


def _discount_go_listings(sessions: list[RunnerSession], calls: list[CertainCall]) -> None:
    """Clears the passes of `go test -list`, which prints the same `ok` for a package as a real run."""
    options = [call.words[2:] for call in calls if call.words[:2] == ["go", "test"]]
    if options and all(any(re.match(_LISTS_GO_TESTS, word) for word in each) for each in options):
        # A second `ok` comes from a program that went on to run the tests.
        first = {session.scope: session for session in reversed(sessions) if session.runner == "go"}
        for session in first.values():
            session.counts["passed"] = 0


def _runner_expected_to_finish(call: CertainCall, run: FinishedRun, endings: Counter[str]) -> str | None:
    """Returns the runner that the call starts, if that runner is certain to print a summary."""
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


def _node_file_exited_early(call: CertainCall, run: FinishedRun, reported: set[str]) -> bool:
    """True if the call is `node --test`, and one of its files exited before all of its tests had run."""
    if "--test" not in call.words or re.search(_HIDES_NODE_TESTS, _node_settings(call, run)):
        return False
    files = node_files.candidates(os.path.join(run.folder, call.folder), call.words[1:])
    return any(node_files.stopped_midway(file, _read(file), reported) for file in files)


def _node_settings(call: CertainCall, run: FinishedRun) -> str:
    return " ".join([*call.line, run.env.get("NODE_OPTIONS", "")])


def _pytest_reports_as_usual(call: CertainCall, run: FinishedRun, saw_summary: bool) -> bool:
    """True if this call of pytest can be expected to print the standard summary.

    A plugin may print a report of its own instead. Then only pytest's cache shows that the session ended.
    """
    options = " ".join([*call.words, run.env.get("PYTEST_ADDOPTS", "")])
    if re.search(_RUNS_NO_PYTEST, options):
        return False
    if saw_summary:  # from another call, which may have written the cache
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
