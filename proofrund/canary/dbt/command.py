"""Finds the dbt calls in a check's command, and rewrites them."""

import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from proofrund.kernel.sources.scripts import SHELLS, simple_commands

_LAUNCHERS = re.compile(r"uvx?|poetry|pipenv|pipx|pdm|hatch|pixi|env|exec|time|nice|timeout|python[\d.]*")
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)
_VERB = re.compile(
    "build|clean|clone|compile|debug|deps|docs|list|ls|parse|retry|run|run-operation|seed|show|snapshot"
    "|source|test"
)


class DbtCall(NamedTuple):
    """One call of dbt. `span` is its position in the shell script."""

    span: tuple[int, int]
    launcher: str
    """The shell words up to and including dbt's name."""
    words: list[str]
    verb: str
    folder: str
    """Where the call runs, relative to the check's folder."""
    variables: Mapping[str, str]
    literal: bool
    """True if the shell passes the call's words to dbt exactly as written."""

    @property
    def runs_tests(self) -> bool:
        return self.verb in ("build", "test")

    def option(self, *names: str) -> str | None:
        return _option(self.words, names)


class DbtCommand(NamedTuple):
    """A check's command as a shell script, with the dbt calls in it."""

    shell: Sequence[str]
    script: str
    arguments: Sequence[str]
    calls: list[DbtCall]
    does_more: bool
    """True if the command also runs other programs, which could change the data."""

    def rewritten(self, rewrite: Callable[[DbtCall, str], str]) -> list[str]:
        """Returns the command's words, with each dbt call replaced by `rewrite(call, text)`."""
        script = self.script
        for call in reversed(self.calls):
            start, end = call.span
            script = f"{script[:start]} {rewrite(call, script[start:end].strip())} {script[end:]}"
        return [*self.shell, script, *self.arguments]


def parse_command(argv: Sequence[str]) -> DbtCommand:
    is_launched = _LAUNCHERS.fullmatch(os.path.basename(argv[0]))
    for index, word in enumerate(argv[:-1]):
        programs = [os.path.basename(each) for each in argv[: index if is_launched else 1]]
        if re.fullmatch(r"-\w*c", word) and set(programs).intersection(SHELLS):
            return _parse_script(argv[: index + 1], argv[index + 1], argv[index + 2 :])
    return _parse_script(("sh", "-c"), shlex.join(argv), ())


def _parse_script(shell: Sequence[str], script: str, arguments: Sequence[str]) -> DbtCommand:
    calls, does_more = [], False
    folder, exported = _option(shell, ["--directory"]) or ".", _assignments(shell)
    outer = []
    for span, words, joint in simple_commands(script):
        for mark in joint:  # a subshell's `cd` and `export` end with it
            if mark == "(":
                outer.append((folder, dict(exported)))
            elif mark == ")" and outer:
                folder, exported = outer.pop()
        if words[0] == "cd" and len(words) == 2:
            folder = os.path.join(folder, words[1])
        elif words[0] == "export":
            exported |= _assignments(words)
        elif words[0] in ("set", "echo", "printf", "tee") and ">" not in "".join(words):
            continue
        elif (place := _place_of_dbt(words)) is None:
            does_more = True
        else:
            before, after = words[:place], words[place + 1 :]
            variables = _assignments(before)
            launcher = shlex.join(
                ["env", *(word for word in words[: place + 1] if word not in ("exec", "time"))]
            )
            unquoted = re.sub(r"""'[^']*'|"[^"$`\\]*\"""", "", script[slice(*span)])
            calls.append(
                DbtCall(
                    span,
                    launcher,
                    after,
                    next((word for word in after if _VERB.fullmatch(word)), ""),
                    os.path.normpath(os.path.join(folder, _option(before, ["--directory"]) or ".")),
                    exported | variables,
                    literal=not re.search(r"[$`#]", unquoted) and "--" not in after,
                )
            )
    return DbtCommand(shell, script, arguments, calls, does_more)


def _place_of_dbt(words: Sequence[str]) -> int | None:
    """Returns the index of the word that starts dbt, or None if the command does not run dbt."""
    program = next((word for word in words if not _ASSIGNMENT.fullmatch(word)), "")
    launched = _LAUNCHERS.fullmatch(os.path.basename(program))
    for place, word in enumerate(words):
        is_dbt = os.path.basename(word) in ("dbt", "dbt.cli.main") and not _ASSIGNMENT.fullmatch(word)
        # In `uv run --project dbt dbt test`, the first `dbt` is a folder.
        is_value = place and words[place - 1] in ("--directory", "--project", "--group", "--extra", "--with")
        if is_dbt and not is_value and (launched or word == program):
            return place
    return None


def _assignments(words: Sequence[str]) -> dict[str, str]:
    return {match[1]: match[2] for word in words if (match := _ASSIGNMENT.fullmatch(word))}


def _option(words: Sequence[str], names: Sequence[str]) -> str | None:
    value = None
    for word, following in zip(words, [*words[1:], ""], strict=False):
        name, equals, attached = word.partition("=")
        if name in names:
            value = attached if equals else following
    return value
