"""Tells whether a script would edit the source or never end, from the commands that it calls."""

import posixpath
import re

from proofrund.kernel.config.detection.folder import Folder, table
from proofrund.kernel.sources.scripts import calls_of, simple_commands

_WATCHES, _EDITS = "it watches for changes", "it edits files"
_WATCH_WORD = r"--(?:watch|watchAll|watch-all|looponfail|continuous)(?:=true)?"
_EDIT_WORD = (
    r"--(?:fix|fix-only|write|apply|apply-unsafe|in-place|auto-?correct(?:-all)?|updateSnapshot"
    r"|update-snapshots?|snapshot-update|test-update-snapshots|bless)(?:=true)?|spotless(?:Apply|:apply)"
)
_ONLY_REPORTS = {"--check", "--check-only", "--diff", "--dry-run", "--verify-no-changes", "--test"}
# For each effect: the programs, and the argument that causes it. With "" the program always does.
_ARGUMENTS = {
    _WATCHES: {
        "nodemon onchange chokidar watchexec entr ptw pytest-watch guard": "",
        "tsc mocha ava jest vitest rollup webpack babel vite": "-w",
        "vitest": "watch dev --ui",
        "cargo dotnet tsx parcel": "watch",
        "cypress": "open",
    },
    _EDITS: {
        "black isort phpcbf pint automd doctoc": "",
        "prettier gofmt gofumpt goimports shfmt codespell": "-w",
        "sed clang-format autopep8 yapf": "-i",
        "jest vitest ava": "-u --update",
        "rubocop": "-a -A -x",
        "cargo go deno dprint terraform zig": "fmt fix",
        "ruff dotnet mix": "format",
        "go": "tidy",
        "php-cs-fixer": "fix",
        "pre-commit prek": "run",
    },
}


def commands_in(script: str, folder: Folder) -> list[list[str]]:
    """Returns the words of each command in the script, and in the repository's scripts that it starts."""
    own = [command.words for command in simple_commands(script)]
    return own + [call.line for call in calls_of(("sh", "-c", script), folder.text)]


def why_no_check(script: str, folder: Folder) -> str | None:
    return next(filter(None, (_effect(words, folder) for words in commands_in(script, folder))), None)


def ruff_settings(folder: Folder) -> dict[str, object]:
    return folder.toml(".ruff.toml", "ruff.toml") or table(folder.toml("pyproject.toml"), "tool", "ruff")


def _effect(words: list[str], folder: Folder) -> str | None:
    names = [posixpath.basename(word.lstrip("@+")) for word in words]
    if {"echo", "printf"} & set(names[:1]) or {"install", "add"} & set(words):
        return None
    if any(re.fullmatch(_WATCH_WORD, word) for word in words):
        return _WATCHES
    if any(re.fullmatch(_EDIT_WORD, word) for word in words):
        return _EDITS
    if _ONLY_REPORTS.intersection(words) or ("isort" in names and "-c" in words):
        return None
    if "ruff" in names and "--no-fix" not in words and ruff_settings(folder).get("fix"):
        return _EDITS
    for effect, causes in _ARGUMENTS.items():
        for programs, arguments in causes.items():
            start = next((at for at, name in enumerate(names) if name in programs.split()), None)
            if start is not None and (not arguments or set(arguments.split()) & set(words[start + 1 :])):
                return effect
    return None
