"""Reads shell scripts, make recipes and package scripts, to list what a command calls without running it.

It serves what must be known before a run, such as whether a check would reach a real dbt warehouse.
"""

import json
import posixpath
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import dropwhile, takewhile
from typing import NamedTuple

Read = Callable[[str], str]
"""Returns a file's text, given its path from the command's folder, or "" if the file is missing."""

SHELLS = ("sh", "bash", "dash", "zsh")
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn")
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_TASK_FILES = {"tox": "tox.ini", "nox": "noxfile.py", "just": "justfile", "task": "Taskfile.yml"}
SHEBANG = re.compile(rf"#!.*\b({'|'.join(SHELLS)})((?: -\w+)?)\s*\n")

_QUOTED = r"""'[^']*'|"(?:\\.|[^"\\])*"|\\."""
_COMMENT = r"(?<![^\s;&|(])#[^\n]*"
_SIMPLE_COMMAND = rf"(?s){_COMMENT}|((?:{_QUOTED}|[<>]&|&>|(?!{_COMMENT})[^;&|()\n])+)"
_OWN_FOLDER = r"""\$\(dirname (-- )?"?\$(0|\{0\}|\{BASH_SOURCE\[0\]\})"?\)"""
_RULE = r"(?m)^([\w.-]+) *:([\w. -]*)(?:#.*)?\n((?:\t.*\n|\n)*)"
_LAUNCHER = (
    r"python[\d.]*|env|exec|time|timeout|nice|uvx?|poetry|pipenv|pipx|pdm|coverage|npx|run|source|\."
    r"|[\d.]+[smh]?"
)
_WITH_VALUE = r"-[XWp]|--(with|from|group|extra|project|directory|python|package|source|rcfile|env-file)"
_KEYWORDS = ("if", "for", "while", "until", "{", "fi", "done", "}", "then", "elif", "else", "do", "!")
_MAX_DEPTH, _MAX_CALLS = 8, 2000


class SimpleCommand(NamedTuple):
    span: tuple[int, int]
    words: list[str]
    before: str
    """The separator between the previous command and this one, such as `&&`."""


class ScriptCall(NamedTuple):
    folder: str
    """The call's working folder, relative to the command's folder."""
    line: list[str]
    words: list[str]
    """The line without its launchers, such as `uv run python -m`."""
    source: str
    """The text of the program or task file that the call starts."""


class MakeRule(NamedTuple):
    target: str
    needs: list[str]
    recipe: list[str]


def simple_commands(script: str) -> Iterator[SimpleCommand]:
    end = 0
    for match in re.finditer(_SIMPLE_COMMAND, script):
        try:
            words = shlex.split((match[1] or "").replace("\\\n", ""))
        except ValueError:
            words = [match[0]]
        if words:
            before = re.sub(r"#.*|[ \t\r]", "", script[end : match.start()])
            yield SimpleCommand(match.span(), words, before)
            end = match.end()


def without_comments(text: str) -> str:
    return re.sub(r"(?m)^[ \t]*#.*\n?", "", text)


def script_at(path: str, read: Read) -> str:
    """Returns a script's text, with `$(dirname $0)` filled in so that it does the same under `sh -c`."""
    return re.sub(_OWN_FOLDER, lambda _: posixpath.dirname(path) or ".", without_comments(read(path)))


def plain_rules(makefile: str) -> tuple[list[MakeRule], str]:
    """Returns a Makefile's simple rules, and the rest of its text."""
    makefile = without_comments(makefile).replace("\\\n", " ") + "\n"
    rules = [
        MakeRule(target, needs.split(), list(filter(str.strip, recipe.splitlines())))
        for target, needs, recipe in re.findall(_RULE, makefile)
    ]
    return rules, re.sub(_RULE, "", makefile).strip()


def _scripts_in(package_json: str | bytes) -> dict[str, str]:
    try:
        return {name: str(text) for name, text in json.loads(package_json)["scripts"].items()}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}


def package_scripts(package_json: bytes, lines: Iterable[str]) -> dict[str, str]:
    """Returns the scripts that these lines name, directly or through others, and their pre and post hooks."""
    scripts = _scripts_in(package_json)
    reached: dict[str, str] = {}
    pending = list(lines)
    while pending:
        for word in re.findall(r"[\w:.-]+", pending.pop()):
            for name in ("pre" + word, word, "post" + word):
                if name in scripts and name not in reached:
                    reached[name] = scripts[name]
                    pending.append(scripts[name])
    return reached


def _after_option(words: list[str]) -> list[str]:
    """Returns the words after the first. If that is a launcher option with a value, skips the value too."""
    return words[2 if re.fullmatch(_WITH_VALUE, words[0]) else 1 :]


def calls_of(argv: Sequence[str], read: Read) -> list[ScriptCall]:
    """Returns every call that was found, whether or not it is certain to run."""
    collector = _CallCollector(read)
    collector.command(list(argv), _Place(".", depth=0))
    return collector.calls


class _Place(NamedTuple):
    """Where a call is made."""

    folder: str
    depth: int

    def within(self, folder: str) -> "_Place":
        return self._replace(folder=posixpath.normpath(posixpath.join(self.folder, folder)))


class _CallCollector:
    def __init__(self, read: Read) -> None:
        self._read = read
        self.calls: list[ScriptCall] = []

    def command(self, line: list[str], place: _Place) -> None:
        words = _without_launchers(line)
        if not words or place.depth > _MAX_DEPTH or len(self.calls) > _MAX_CALLS:
            return
        program, inner = posixpath.basename(words[0]), place._replace(depth=place.depth + 1)
        if program in SHELLS:
            self._shell(words[1:], inner)
        elif program == "make":
            self._make(words[1:], inner)
        elif program in _PACKAGE_MANAGERS:
            self._package_script(words[1:], inner)
        elif SHEBANG.match(self._text(words[0], place)) or program.endswith(".sh"):
            self._shell(words, inner)
        else:
            script = next((word for word in words[1:] if word[:1] != "-"), "") if program == "node" else None
            source = self._text(script or _TASK_FILES.get(program, words[0]), place)
            self.calls.append(ScriptCall(place.folder, line, words, source))

    def _text(self, path: str, place: _Place) -> str:
        return self._read(posixpath.normpath(posixpath.join(place.folder, path)))

    def _shell(self, words: list[str], place: _Place) -> None:
        options = list(takewhile(lambda word: word[:1] == "-" or word == "pipefail", words))
        first, *rest = words[len(options) :] or [""]
        if any(re.fullmatch(r"-\w*c", word) for word in options):
            self._script(first, rest[1:], place)
        else:
            self.calls.append(ScriptCall(place.folder, [first], [first], ""))  # it may be unreadable
            self._script(script_at(first, lambda path: self._text(path, place)), rest, place)

    def _script(self, script: str, arguments: list[str], place: _Place) -> None:
        outer_folders = []
        for _, words, before in simple_commands(script):
            for mark in before:  # a subshell's `cd` ends with it
                if mark == "(":
                    outer_folders.append(place.folder)
                elif mark == ")" and outer_folders:
                    place = place._replace(folder=outer_folders.pop())
            words = list(dropwhile(_KEYWORDS.__contains__, words))
            line = [each for word in words for each in (arguments if word == "$@" else [word])]
            if words[:1] == ["cd"] and words[1:]:
                place = place.within(words[1])
            elif words:
                self.command(line, place)

    def _make(self, words: list[str], place: _Place) -> None:
        if words[:1] == ["-C"] and words[1:]:
            place, words = place.within(words[1]), words[2:]
        found, _ = plain_rules(next(filter(None, (self._text(name, place) for name in _MAKEFILES)), ""))
        rules = {rule.target: rule for rule in found if rule.target[0] != "."}
        goals = [word for word in words if word[:1] != "-" and "=" not in word]
        pending = goals or list(rules)[:1]
        while pending:
            if rule := rules.pop(pending.pop(), None):
                pending += rule.needs
                for step in rule.recipe:
                    step = re.sub(r"\$[({](\w+)[)}]", r"$\1", step.lstrip("\t @+-")).replace("$MAKE", "make")
                    self._script(step, [], place)

    def _package_script(self, words: list[str], place: _Place) -> None:
        if words[:1] == ["--prefix"] and words[1:]:
            place, words = place.within(words[1]), words[2:]
        name, *rest = list(dropwhile(lambda word: word in ("run", "-s", "--silent"), words)) or [""]
        scripts = _scripts_in(self._text("package.json", place))
        for each in (f"pre{name}", name, f"post{name}"):
            if name in scripts and each in scripts:
                added = shlex.join(rest[1:] if each == name else ())
                self._script(f"{scripts[each]} {added}", [], place)


def _without_launchers(words: list[str]) -> list[str]:
    while words[1:] and (re.fullmatch(_LAUNCHER, posixpath.basename(words[0])) or _is_setting(words)):
        words = words[1:]
        while words[1:] and words[0][:1] == "-":
            words = _after_option(words)
    return words


def _is_setting(words: list[str]) -> bool:
    """True if the first word is an assignment such as `A=b/c`, or a variable that stands for Python."""
    return bool(re.match(r"\w+=", words[0])) or (words[0][:1] == "$" and words[1] == "-m")
