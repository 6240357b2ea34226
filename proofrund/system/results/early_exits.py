"""Runners that a command called and that never concluded, as when the code under test exits with 0.

A quiet runner marks no beginning, so its output alone cannot show that the end is missing.
"""

import glob
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from proofrund.core.scripts import Call, calls_of
from proofrund.system.results.session import Session

_MAX_SCRIPT_BYTES = 1 << 18
_NAMED = {
    "pytest": r"\bpy\.?test\b",
    "unittest": r"\bunittest\b|\bmanage\.py test\b",
    "node:test": r"\bnode:test\b|\bnode .*--test\b",
    "cargo": r"\bcargo (\S+ )*?t(est)?\b",
}
_PROGRESS_MARKS = rb"[.FEsxXu]+"
_RUNS_NO_PYTEST = r"(?<!\S)(-V+|-h|--(version|help|fixtures|funcargs|markers|cache-show|co|collect-?only))\b"
_PYTEST_CONFIGS = ("pytest.ini", ".pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg")
_NARROWS_NODE = r"--test-(name|skip|only|shard|rerun)"
_NODE_TEST_FILE = r".*([/._-]test|/test-[^/]*|/test/.*)\.[cm]?js"


class Hearing(NamedTuple):
    argv: Sequence[str]
    folder: str
    env: Mapping[str, str]
    began_ns: int
    unended: Mapping[int, bytes]
    """The last line, if it has no end, of each stream that printed anything."""


def note_early_exits(sessions: list[Session], run: Hearing) -> None:
    """For a command that exited with 0. Leaves an unfinished session for each."""
    calls = calls_of(run.argv, lambda path: _read(os.path.join(run.folder, path)))
    named = "\n".join(call.text for call in calls)
    for session in sessions:
        if session.is_lookalike and re.search(_NAMED[session.runner], named):
            session.is_lookalike = False
    real = [session for session in sessions if not session.is_lookalike]
    marked = {stream for stream, line in run.unended.items() if re.fullmatch(_PROGRESS_MARKS, line)}
    for runner, stream in (("pytest", 1), ("unittest", 2)):
        # Once a runner has concluded, marks on the other stream are what its tests printed.
        if (stream in marked if real else marked) and re.search(_NAMED[runner], named):
            sessions.append(Session(runner))
    certain = [call for call in calls if call.is_certain]
    for runner, owes_an_ending in _OWING.items():
        own = [session for session in real if session.runner == runner]
        owed = [call for call in certain if owes_an_ending(call)]
        if runner == "pytest":
            owed = [call for call in owed if _reports_as_usual(call, run, was_heard=bool(own))]
        if sum(session.endings for session in own) < len(owed):
            sessions.append(Session(runner))
    reported = {name for session in real for name in session.outermost}
    if reported and not re.search(_NARROWS_NODE, named + run.env.get("NODE_OPTIONS", "")):
        files = (file for call in certain for file in _node_test_files(call, run.folder))
        if any(_stopped_midway(file, reported) for file in files):
            sessions.append(Session("node:test"))


def _program(call: Call) -> str:
    return os.path.basename(call.words[0])


def _is_pytest(call: Call) -> bool:
    return _program(call) in ("pytest", "py.test") and not re.search(_RUNS_NO_PYTEST, " ".join(call.words))


def _is_unittest(call: Call) -> bool:
    return _program(call) == "unittest" and not {"-h", "--help"}.intersection(call.words)


def _is_go_test_that_says_pass(call: Call) -> bool:
    """Given packages and no -v, Go shows nothing of a test binary that exits with 0."""
    options = set(call.words[2:])
    is_verbose = not options or bool(options & {"-v", "-json"})
    runs_nothing = any(re.match(r"--?(c|n|h|help|list|exec)(=|$)", word) for word in options)
    return [_program(call), *call.words[1:2]] == ["go", "test"] and is_verbose and not runs_nothing


def _is_node_test_file(call: Call) -> bool:
    has_options = any(word[:1] == "-" for word in call.words) or "NODE_OPTIONS" in " ".join(call.line)
    return _program(call) == "node" and not has_options and bool(_declared(call.source))


_OWING = {
    "pytest": _is_pytest,
    "unittest": _is_unittest,
    "go": _is_go_test_that_says_pass,
    "node:test": _is_node_test_file,
}


def _reports_as_usual(call: Call, run: Hearing, was_heard: bool) -> bool:
    """A plugin may report in words of its own. Then only pytest's cache shows that the session ended."""
    starts = [Path(run.folder, call.folder, word.partition("::")[0]) for word in (".", *call.words[1:])]
    roots = {root for start in starts for root in (start, *start.parents)}
    configs = (_read(root / name) for root in roots for name in _PYTEST_CONFIGS)
    settings = "\n".join([*call.line, run.env.get("PYTEST_ADDOPTS", ""), *configs])
    if "no:terminal" in settings or re.search(_RUNS_NO_PYTEST, run.env.get("PYTEST_ADDOPTS", "")):
        return False
    if was_heard:  # by one of several calls, which may have written the cache
        return call.words.count("-q") == 1 and "--tap" not in settings
    if any(_written_since(root / ".pytest_cache/v/cache/nodeids", run.began_ns) for root in roots):
        return False
    return not run.unended or not re.search(r"no:cacheprovider|cache_dir|--rootdir|\n-c\n", settings)


def _node_test_files(call: Call, folder: str) -> Iterator[str]:
    if _program(call) != "node" or "--test" not in call.words:
        return
    folder = os.path.join(folder, call.folder)
    for pattern in [word for word in call.words[1:] if word[:1] != "-"] or ["."]:
        for name in glob.iglob(pattern, root_dir=folder, recursive=True):
            yield os.path.join(folder, name)
            for top, folders, files in os.walk(os.path.join(folder, name)):
                folders[:] = [each for each in folders if each != "node_modules" and each[0] != "."]
                paths = (os.path.join(top, file) for file in files)
                yield from (path for path in paths if re.fullmatch(_NODE_TEST_FILE, path[len(folder) :]))


def _stopped_midway(file: str, reported: set[str]) -> bool:
    """node:test passes a file that exits with 0: with the tests that had ended, or under its own name."""
    names, file = _declared(_read(file)), os.path.realpath(file)
    if not names or reported.issuperset(names):
        return False
    return names[0] in reported or any(name == file or file.endswith(f"/{name}") for name in reported)


def _declared(source: str) -> list[str]:
    """The plainly named tests and groups that a file declares whatever happens."""
    if "node:test" not in source:
        return []
    code = re.sub(r"""(?s)//[^\n]*|/\*.*?\*/|`(?:\\.|[^`\\])*`|("[^"\n]*"|'[^'\n]*')""", r"\1", source)
    declaration = r"""(?m)^(?:await )?(?:test|it|describe|suite)\((['"])(\w(?:[\w ,.:/-]*\w)?)\1,"""
    return [name for _, name in re.findall(declaration, code)]


def _read(path: str | Path) -> str:
    with suppress(OSError, ValueError):
        if os.path.isfile(path) and os.path.getsize(path) <= _MAX_SCRIPT_BYTES:
            return Path(path).read_text("utf-8-sig", errors="replace")
    return ""


def _written_since(path: Path, since_ns: int) -> bool:
    with suppress(OSError, ValueError):
        return path.stat().st_mtime_ns >= since_ns
    return False
