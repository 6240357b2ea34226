"""The scripts that decide whether a command passes. Editing one can pass it without curing anything."""

import json
import posixpath
import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import pairwise

from proofrund.core.fix.records import Command

_LAUNCHER = re.compile(
    r"(ba|da|z)?sh|python[\d.]*|node|deno|bun|tsx|ts-node|ruby|perl|php|go|source|\."
    r"|env|exec|time|timeout|nice|uv|poetry|pipenv|bundle|npx|run|!|if|then|do|[\d.]+[smh]?|\w+=.*|-.*"
)
_SEPARATORS = ("&&", "||", ";", "|", "(", ")")
_COMPARERS = ("grep", "diff", "cmp")
_TASK_FILES = {
    "make": ("Makefile", "makefile", "GNUmakefile"),
    "just": ("justfile", "Justfile"),
    "rake": ("Rakefile",),
}
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn")
_NOT_WRITTEN = re.compile(
    r"(?m)^(?:\S*python[\d.]*: (can't open file .*)|\S*sh: \d+: (cannot open .*)|(Could not find '.*')$"
    r"|error: (no test target named .*)|npm \S+ (Missing script: .*)"
    r"|g?make: \*\*\* (No rule to make target '[^']*')\.|(stat .*: directory not found)|(no Go files in .*))"
)


def drivers(command: Command, read: Callable[[bytes], bytes]) -> set[bytes]:
    """Paths from the root. Recipes and package scripts are followed, but not what a script runs."""
    is_shell = command.argv[1:2] == ("-c",) and len(command.argv) > 2
    pending = [(command.argv[2] if is_shell else shlex.join(command.argv), command.folder)]
    found: set[bytes] = set()
    followed = set(pending)
    while pending:
        line, start = pending.pop()
        for folder, words in _deciding_commands(line, start):
            paths = [_path(folder, name) for name in _files_run_by(words)]
            found.update(paths)
            if words[0] == "make":
                inner = [recipe for path in paths for recipe in _recipes(read(path), words)]
            elif words[0] in _PACKAGE_MANAGERS:
                inner = list(package_scripts(read(_path(folder, "package.json")), words).values())
            else:
                continue
            pending += {(text, folder) for text in inner} - followed
            followed.update(pending)
    return found


def missing_test(output: bytes) -> str | None:
    """A launcher's complaint that what it was to run is not there. Its exit code looks like a bug's."""
    found = _NOT_WRITTEN.search(output.decode(errors="replace"))
    return next(filter(None, found.groups()))[:160] if found else None


def package_scripts(package_json: bytes, lines: Iterable[str]) -> dict[str, str]:
    """The scripts that these command lines name, with their hooks and those that they name in turn."""
    try:
        scripts = {name: str(text) for name, text in json.loads(package_json)["scripts"].items()}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}
    reached: dict[str, str] = {}
    pending = list(lines)
    while pending:
        for word in re.findall(r"[\w:.-]+", pending.pop()):
            for name in {word, "pre" + word, "post" + word} & scripts.keys() - reached.keys():
                reached[name] = scripts[name]
                pending.append(scripts[name])
    return reached


def _deciding_commands(line: str, folder: str) -> Iterator[tuple[str, list[str]]]:
    """Each with its folder. A library to the rest, or one whose output is compared, decides nothing."""
    commands: list[list[str]] = [[]]
    with suppress(ValueError):
        lexer = shlex.shlex(line.replace("\n", " ; "), posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        for word in lexer:
            if word in _SEPARATORS and commands[-1][-1:] != ["$"]:
                commands.append([])
            else:
                commands[-1].append(word)
    for words, following in pairwise([*filter(None, commands), [""]]):
        is_library = words[0] in (".", "source") and following[0]
        is_compared = following[0] in _COMPARERS
        if words[0] == "cd" and words[1:]:
            folder = posixpath.normpath(posixpath.join(folder, words[1]))
        elif not is_library and not is_compared:
            while words[1:] and _LAUNCHER.fullmatch(posixpath.basename(words[0])) and words[0] != "-m":
                words = words[1:]
            yield posixpath.normpath(posixpath.join(folder, _option(words, "-C", "--prefix"))), words


def _files_run_by(words: list[str]) -> tuple[str, ...]:
    if words[0] == "-m" and words[1:]:
        return (words[1].replace(".", "/") + ".py",)
    if words[0] in _TASK_FILES:
        return (named,) if (named := _option(words, "-f", "--file")) else _TASK_FILES[words[0]]
    return (words[0],)


def _recipes(makefile: bytes, goals: list[str]) -> Iterator[str]:
    """Those of the goals, or else of the first target. Prerequisites build the product."""
    rules = re.findall(r"(?m)^(\w[\w.-]*) *:(?!=).*\n((?:\t.*\n?)*)", makefile.decode(errors="replace"))
    for _, recipe in [rule for rule in rules if rule[0] in goals] or rules[:1]:
        yield re.sub(r"(?m)^\t[@+-]*(?:\$[({]\w+[)}] )?", "", recipe)


def _option(words: list[str], *flags: str) -> str:
    return next((value for flag, value in pairwise(words) if flag in flags), "")


def _path(folder: str, name: str) -> bytes:
    return posixpath.normpath(posixpath.join(folder, name)).encode(errors="replace")
