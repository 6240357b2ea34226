"""The programs that a command goes on to call, as far as its scripts, recipes and package scripts show."""

import json
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from itertools import dropwhile, takewhile
from typing import NamedTuple

Read = Callable[[str], str]
"""A file's text, given its path from the command's folder. Empty if there is none."""

SHELLS = ("sh", "bash", "dash", "zsh")
PACKAGE_MANAGERS = ("npm", "pnpm", "yarn")
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
TASK_FILES = {"tox": "tox.ini", "nox": "noxfile.py", "just": "justfile", "task": "Taskfile.yml"}
SHEBANG = re.compile(rf"#!.*\b({'|'.join(SHELLS)})((?: -\w+)?)\s*\n")

_QUOTED = r"""'[^']*'|"(?:\\.|[^"\\])*"|\\."""
_COMMENT = r"(?<![^\s;&|(])#[^\n]*"
_SIMPLE_COMMAND = rf"(?s){_COMMENT}|((?:{_QUOTED}|[<>]&|&>|(?!{_COMMENT})[^;&|()\n])+)"
_OWN_FOLDER = r"""\$\(dirname (-- )?"?\$(0|\{0\}|\{BASH_SOURCE\[0\]\})"?\)"""
_RULE = r"(?m)^([\w.-]+) *:([\w. -]*)(?:#.*)?\n((?:\t.*\n|\n)*)"
_ANY_RULE = r"(?m)^[^\t\n=]*:(?!:*=)"
_STEERS_MAKE = r"(?m)^ *(ifn?(eq|def)|define|-?include|\.ONESHELL|\.DEFAULT_GOAL)\b"
_LAUNCHER = (
    r"python[\d.]*|env|exec|time|timeout|nice|uvx?|poetry|pipenv|pipx|pdm|coverage|npx|run|source|\."
    r"|[\d.]+[smh]?"
)
_WITH_VALUE = r"-[XWp]|--(with|from|group|extra|project|directory|python|package|source|rcfile|env-file)"
_NESTING = {"if": 1, "for": 1, "while": 1, "until": 1, "{": 1, "fi": -1, "done": -1, "}": -1}
_KEYWORDS = (*_NESTING, "then", "elif", "else", "do", "!")
_LEAVES_THE_PATH = r"(case|pushd|function|return|alias|exec \d?[>&])(?![\w-])|exit(?! [1-9])\b|.*<<"
_MAX_DEPTH, _MAX_CALLS = 8, 2000


class SimpleCommand(NamedTuple):
    span: tuple[int, int]
    words: list[str]
    before: str
    """What parts it from the one before, such as `&&`."""


class CertainCall(NamedTuple):
    folder: str
    """From the command's folder."""
    line: list[str]
    words: list[str]
    """The line less its launchers, such as `uv run python -m`."""
    is_certain: bool
    """Whenever the command exits with 0, this has run as it is written, and its output was shown."""
    source: str
    """The program or task file that it starts."""

    @property
    def text(self) -> str:
        return f"{' '.join(self.line)}\n{self.source}"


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
    """Spelled so that it does the same when given to `sh -c`."""
    return re.sub(_OWN_FOLDER, lambda _: posixpath.dirname(path) or ".", without_comments(read(path)))


def plain_rules(makefile: str) -> tuple[list[MakeRule], str]:
    """With whatever else the Makefile holds."""
    makefile = without_comments(makefile).replace("\\\n", " ") + "\n"
    rules = [
        MakeRule(target, needs.split(), list(filter(str.strip, recipe.splitlines())))
        for target, needs, recipe in re.findall(_RULE, makefile)
    ]
    return rules, re.sub(_RULE, "", makefile).strip()


def scripts_in(package_json: str | bytes) -> dict[str, str]:
    try:
        return {name: str(text) for name, text in json.loads(package_json)["scripts"].items()}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}


def after_option(words: list[str]) -> list[str]:
    """Less the first, and its value if it is a launcher's option that takes one."""
    return words[2 if re.fullmatch(_WITH_VALUE, words[0]) else 1 :]


def calls_of(argv: Sequence[str], read: Read) -> list[CertainCall]:
    follower = _Follower(read)
    follower.command(list(argv), _Place(".", is_certain=True, depth=0))
    return follower.calls


class _Place(NamedTuple):
    folder: str
    is_certain: bool
    depth: int

    def within(self, folder: str) -> "_Place":
        return self._replace(folder=posixpath.normpath(posixpath.join(self.folder, folder)))

    def provided(self, condition: object) -> "_Place":
        return self._replace(is_certain=self.is_certain and bool(condition))


class _Follower:
    def __init__(self, read: Read) -> None:
        self._read = read
        self.calls: list[CertainCall] = []

    def command(self, line: list[str], place: _Place) -> None:
        words = _launched(line)
        if not words or place.depth > _MAX_DEPTH or len(self.calls) > _MAX_CALLS:
            return
        program, inner = posixpath.basename(words[0]), place._replace(depth=place.depth + 1)
        if program in SHELLS:
            self._shell(words[1:], inner)
        elif program == "make":
            self._make(words[1:], inner)
        elif program in PACKAGE_MANAGERS:
            self._package_script(words[1:], inner)
        elif SHEBANG.match(self._text(words[0], place)) or program.endswith(".sh"):
            self._shell(words, inner)
        else:
            script = next((word for word in words[1:] if word[:1] != "-"), "") if program == "node" else None
            source = self._text(script or TASK_FILES.get(program, words[0]), place)
            self.calls.append(CertainCall(place.folder, line, words, place.is_certain, source))

    def _text(self, path: str, place: _Place) -> str:
        return self._read(posixpath.normpath(posixpath.join(place.folder, path)))

    def _shell(self, words: list[str], place: _Place) -> None:
        options = list(takewhile(lambda word: word[:1] == "-" or word == "pipefail", words))
        place = place.provided(all(re.fullmatch(r"-[celouvx]+|pipefail", word) for word in options))
        first, *rest = words[len(options) :] or [""]
        if any(re.fullmatch(r"-\w*c", word) for word in options):
            self._script(first, rest[1:], place)
        else:
            self._script(script_at(first, lambda path: self._text(path, place)), rest, place)

    def _script(self, script: str, arguments: list[str], place: _Place) -> None:
        commands, nesting, outer_folders = list(simple_commands(script)), 0, []
        functions = re.findall(r"(?m)^[ \t]*(\w+) *\(\)", script)
        for at, (_, words, before) in enumerate(commands):
            for mark in before:  # a subshell's `cd` ends with it
                if mark == "(":
                    outer_folders.append(place.folder)
                elif mark == ")" and outer_folders:
                    place = place._replace(folder=outer_folders.pop())
            nesting += sum(_NESTING.get(word, 0) for word in takewhile(_KEYWORDS.__contains__, words))
            words = list(dropwhile(_KEYWORDS.__contains__, words))
            line = [each for word in words for each in (arguments if word == "$@" else [word])]
            place = place.provided(not re.match(_LEAVES_THE_PATH, " ".join(words)))
            if words[:1] == ["cd"] and words[1:]:
                place = place.within(words[1])
            elif words:
                is_plain = words[0] not in functions and _is_shown(commands, at)
                is_reached = not (nesting or outer_folders or _may_be_skipped(commands, at))
                is_literal = not re.search(r"[$`]", "".join(_launched(line)[1:]))
                self.command(line, place.provided(is_plain and is_reached and is_literal))

    def _make(self, words: list[str], place: _Place) -> None:
        if words[:1] == ["-C"] and words[1:]:
            place, words = place.within(words[1]), words[2:]
        found, rest = plain_rules(next(filter(None, (self._text(name, place) for name in MAKEFILES)), ""))
        rules = {rule.target: rule for rule in found if rule.target[0] != "."}
        phony = {name for rule in found if rule.target == ".PHONY" for name in rule.needs}
        goals = [word for word in words if word[:1] != "-" and "=" not in word]
        # Without a goal, make takes the first rule, which may be one that is not plain.
        is_plain = not re.search(_STEERS_MAKE, rest) and (goals or not re.search(_ANY_RULE, rest))
        place = place.provided(is_plain and all(word in goals or word == "-s" for word in words))
        pending = [(goal, place) for goal in goals or list(rules)[:1]]
        while pending:
            target, place = pending.pop()
            if rule := rules.pop(target, None):
                # A recipe that leaves a file of its target's name does not run every time.
                makes_file = re.search(r"\$@|>|\b(touch|mkdir)\b", "".join(rule.recipe)) or "." in target
                place = place.provided(target in phony or not makes_file)
                pending += [(needed, place) for needed in rule.needs]
                for step in rule.recipe:
                    step = re.sub(r"\$[({](\w+)[)}]", r"$\1", step.lstrip("\t @+-")).replace("$MAKE", "make")
                    self._script(step, [], place)

    def _package_script(self, words: list[str], place: _Place) -> None:
        if words[:1] == ["--prefix"] and words[1:]:
            place, words = place.within(words[1]), words[2:]
        name, *rest = list(dropwhile(lambda word: word in ("run", "-s", "--silent"), words)) or [""]
        scripts = scripts_in(self._text("package.json", place))
        place = place.provided(rest[:1] in ([], ["--"]))
        for each in (f"pre{name}", name, f"post{name}"):
            if name in scripts and each in scripts:
                added = shlex.join(rest[1:] if each == name else ())
                self._script(f"{scripts[each]} {added}", [], place.provided(each == name))


def _may_be_skipped(commands: list[SimpleCommand], at: int) -> bool:
    """Or is fed by a pipe. `a && b; c` exits with 0 even if b never ran."""
    if "&&" in commands[at].before and commands[at - 1].words[0] != "cd":
        return any("&&" not in later.before and later.before != "|" for later in commands[at + 1 :])
    return "|" in commands[at].before


def _is_shown(commands: list[SimpleCommand], at: int) -> bool:
    """Whether its output goes nowhere else, unless through `tee`."""
    command, *later = commands[at : at + 3]
    if any(">" in word and word != "2>&1" for word in command.words):
        return False
    if later and later[0].before.strip() in ("|", "|&", "&"):
        return later[0].words[0] == "tee" and not any("|" in each.before for each in later[1:])
    return True


def _launched(words: list[str]) -> list[str]:
    while words[1:] and (re.fullmatch(_LAUNCHER, posixpath.basename(words[0])) or _is_setting(words)):
        words = words[1:]
        while words[1:] and words[0][:1] == "-":
            words = after_option(words)
    return words


def _is_setting(words: list[str]) -> bool:
    """`A=b/c`, or a variable that stands for Python."""
    return bool(re.match(r"\w+=", words[0])) or (words[0][:1] == "$" and words[1] == "-m")
