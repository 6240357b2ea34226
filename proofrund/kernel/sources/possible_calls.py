"""Lists what a shell script, makefile or package script may call.

The `named_calls` module follows only the scripts that a command names.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from proofrund.kernel.sources.named_calls import after_option, scripts_in, simple_commands

_LONGEST_LINE = 2000
_LAUNCHER = re.compile(
    r"(ba|da|z)?sh|python[\d.]*|node|deno|bun|tsx|ts-node|ruby|perl|php|go|env|exec|eval|command|time|timeout"
    r"|nice|uv|poetry|pipenv|bundle|npx|run|!|\{|if|elif|while|then|else|do|\d[\d.]*[smh]?|\w+=.*|-.*|\$[^/]*"
)
_REDIRECTION = re.compile(r"(&?[<>]+&?)")
_FOLDER_EXPRESSION = re.compile(
    r"\$\((?:cd|dirname|realpath|readlink|git rev-parse|pwd)\b(?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
    r"|`(?:cd|dirname|pwd)\b[^`]*`|\$\{[^}]*%[^}]*\}"
)
_SHELL_VARIABLE = re.compile(r"(?m)(?:^|;)\s*(?:(?:export |local )?(\w+)=|for (\w+) in )[\"']?([^\s;\"']+)")
_MAKE_VARIABLE = re.compile(r"(?m)^(\w+) *[:?]?= *(.*)")
_MAKE_RULE = re.compile(r"(?m)^(\w[\w./ -]*?) *:(?!=)([^;\n]*);?(.*\n(?:\t.*\n?)*)")


class PossibleCall(NamedTuple):
    folder: str
    words: list[str]
    """The program or script and its arguments, without interpreters and other launchers."""
    is_piped_to: bool


def calls(script: str, folder: str) -> Iterator[PossibleCall]:
    """Yields a script's calls in order. A call inside `$(...)` stays among the words of the outer call."""
    script = _FOLDER_EXPRESSION.sub("$FOLDER", without_comments(script).replace("\\\n", " "))
    values = {name or looped: value for name, looped, value in _SHELL_VARIABLE.findall(script)}
    plain = {name: value for name, value in values.items() if "(" not in value and "`" not in value}
    for line in _expanded(script, plain).splitlines():
        for separator, words in _commands(line):
            while words[1:] and words[0] != "-m" and _LAUNCHER.fullmatch(words[0].rpartition("bin/")[2]):
                is_script = re.fullmatch(r"-\w*c|eval", words[0]) and " " in words[1]
                words = after_option(words) or words[1:]
                if is_script:
                    yield from calls(words[0], folder)
            if words[0] == "cd" and words[1:]:
                folder = posixpath.normpath(posixpath.join(folder, "." if "$" in words[1] else words[1]))
            else:
                place = posixpath.normpath(posixpath.join(folder, option(words, "-C", "--prefix")))
                yield PossibleCall(place, words, separator == "|")


def short_lines(text: bytes) -> bytes:
    """Truncates long lines, because minified code would make the regexes backtrack for too long."""
    return b"\n".join(line[:_LONGEST_LINE] for line in text.splitlines())


def without_comments(script: str) -> str:
    return re.sub(r"(?m)(^|\s)#.*", r"\1", script)


def option(words: list[str], *flags: str) -> str:
    """Returns the word after the first of these flags, or "" if there is none."""
    return next((value for flag, value in pairwise(words) if flag in flags), "")


def make_recipes(makefile: str, goals: Iterable[str]) -> str:
    """Returns, as one script, what `make` runs for these goals, or else for the first target."""
    makefile = makefile.replace("\r\n", "\n").replace("\\\n", " ") + "\n"
    makefile = _expanded(makefile, {"MAKE": "make", **dict(_MAKE_VARIABLE.findall(makefile))})
    rules = {name: rule for names, *rule in _MAKE_RULE.findall(makefile) for name in names.split()}

    def recipes(goal: str) -> Iterator[str]:
        prerequisites, recipe = rules.pop(goal, ("", ""))
        for prerequisite in prerequisites.split():
            yield from recipes(prerequisite)
        yield re.sub(r"\$[({](\w+)[)}]", r"$\1", re.sub(r"(?m)^\t[@+-]*", "", recipe)).replace("$$", "$")

    wanted = [goal for goal in goals if goal in rules] or list(rules)[:1]
    return "\n".join(recipe for goal in wanted for recipe in recipes(goal))


def package_scripts(package_json: bytes, lines: Iterable[str]) -> dict[str, str]:
    """Returns the scripts that these lines name, directly or through others, and their pre and post hooks."""
    scripts = scripts_in(package_json)
    reached: dict[str, str] = {}
    pending = list(lines)
    while pending:
        for word in re.findall(r"[\w:.-]+", pending.pop()):
            for name in ("pre" + word, word, "post" + word):
                if name in scripts and name not in reached:
                    reached[name] = scripts[name]
                    pending.append(scripts[name])
    return reached


def _expanded(text: str, values: dict[str, str]) -> str:
    """Substitutes variables. It makes two passes, because one variable often refers to another."""
    for _ in range(2):
        text = re.sub(r"\$(?:[({](\w+)[)}]|(\w+))", lambda use: values.get(use[1] or use[2], use[0]), text)
    return text


def _commands(line: str) -> list[tuple[str, list[str]]]:
    """Returns a line's commands, each with the separator before it. A redirection is a word of its own."""
    commands: list[tuple[str, list[str]]] = []
    for _, written, before in simple_commands(line):
        words = [
            part for word in written for part in ([word] if " " in word else _REDIRECTION.split(word)) if part
        ]
        if before[:1] == "(" and commands and commands[-1][1][-1].endswith("$"):
            commands[-1][1].extend(words)
        elif words:
            commands.append((before, words))
    return commands
