"""Gives detectors a folder's files. A missing file reads as empty. So does a broken one, which is listed."""

import json
import os
import posixpath
import re
import tomllib
from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase, translate
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from proofrund.kernel.config.yaml_nodes import ConfigLineError, compose
from proofrund.kernel.host import git

MAX_CHARACTERS = 1024 * 1024
_INSTALLED = frozenset(("node_modules", "site-packages", "__pycache__", ".tox", ".nox"))
_JSON_EXTRAS = r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?(?:\*/|\Z)|,(?=\s*[}\]])'


@dataclass(frozen=True)
class Folder:
    path: Path
    files: list[str]
    """The files below it that git does not ignore, relative to it, and sorted."""
    name: str = "."
    """Its path from the config's folder."""
    ci: list[list[str]] = field(default_factory=list)
    """The words of each command that CI runs."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Commands that were found and not taken, and why. All folders share it."""

    @staticmethod
    def at(path: Path) -> "Folder":
        listing = git.ask(os.fsencode(path), "ls-files", "-zco", "--exclude-standard", "--deduplicate")
        return Folder.of(path, os.fsdecode(listing).split("\0")[:-1])

    @staticmethod
    def of(path: Path, files: Iterable[str]) -> "Folder":
        return Folder(path, sorted(name for name in files if _INSTALLED.isdisjoint(name.split("/"))))

    def below(self, name: str) -> "Folder":
        if name == ".":
            return self
        start, end = (bisect_left(self.files, name + mark) for mark in "/0")  # "0" follows "/"
        files = [file[len(name) + 1 :] for file in self.files[start:end]]
        return Folder(self.path / name, files, joined(self.name, name), self.ci, self.left_out)

    def has(self, *names: str) -> bool:
        return any(os.path.isfile(self.path / name) for name in names)

    def tracks(self, name: str) -> bool:
        return bool(git.ask(os.fsencode(self.path), "ls-files", "--", f":(literal){name}"))

    def named(self, *globs: str) -> list[str]:
        """Returns the files at any depth whose name matches."""
        matches = re.compile("|".join(map(translate, globs))).fullmatch
        return [file for file in self.files if matches(file.rpartition("/")[2])]

    def holding(self, manifest: str, globs: Iterable[str]) -> list[str]:
        """Returns the subfolders with this manifest that a workspace's globs select. `!` excludes."""
        folders = [posixpath.dirname(file) for file in self.named(manifest) if "/" in file]
        folders = list(filter(str.isprintable, folders))  # a config cannot hold the others
        chosen: set[str] = set()
        for glob in sorted(globs, key=lambda glob: glob.startswith("!")):
            parts = PurePosixPath(glob.removeprefix("!")).parts
            found = {name for name in folders if _matches(tuple(name.split("/")), parts)}
            chosen = chosen - found if glob.startswith("!") else chosen | found
        return sorted(chosen)

    def text(self, *names: str) -> str:
        """Returns the text of the first of these files that exists."""
        try:
            for name in filter(self.has, names):
                with (self.path / name).open(encoding="utf-8-sig", errors="replace") as file:
                    return file.read(MAX_CHARACTERS)
        except OSError:
            pass
        return ""

    def toml(self, *names: str) -> dict[str, Any]:
        return self._parsed(names, tomllib.loads)

    def json(self, *names: str) -> dict[str, Any]:
        """Allows comments and trailing commas, as tsconfig.json and deno.jsonc do."""
        return self._parsed(names, _lenient_json)

    def yaml(self, *names: str) -> dict[str, Any]:
        """Every scalar stays a string."""
        return self._parsed(names, lambda text: _plain(compose(text.encode())))

    def lock_file_to_come(self, name: str) -> tuple[str, ...]:
        """Returns an ignore pattern for a lock file that does not exist yet. An existing one is an input."""
        return () if self.has(name) else (f"/{name}",)

    def ci_runs(self, program: str, *words: str) -> bool:
        return any(calls(line, program, *words) for line in self.ci)

    def leave_out(self, command: str, why: str) -> None:
        self.left_out[command if self.name == "." else f"{command} (in {self.name})"] = why

    def _parsed(self, names: tuple[str, ...], parse: Callable[[str], object]) -> dict[str, Any]:
        text = self.text(*names)
        try:
            return table(parse(text)) if text.strip() else {}
        except (ValueError, RecursionError, ConfigLineError) as error:
            name = joined(self.name, next(filter(self.has, names), names[0]))
            why = "it is over 1 MiB" if len(text) == MAX_CHARACTERS else error
            self.left_out[name] = f"it cannot be read: {why}"
            return {}


def calls(line: list[str], program: str, *words: str) -> bool:
    """True if the line names the program, and all of these words."""
    return program in map(posixpath.basename, line) and set(words) <= set(line)


def joined(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name))


def is_within(path: str, folder: str) -> bool:
    return folder == "." or f"{path}/".startswith(f"{folder}/")


def table(value: object, *keys: str) -> dict[str, Any]:
    """Returns the mapping under these keys, or an empty one."""
    for key in keys:
        value = table(value).get(key)
    return value if isinstance(value, dict) else {}


def strings(value: object) -> list[str]:
    """Returns a string, or the strings in a list."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _lenient_json(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return json.loads(re.sub(_JSON_EXTRAS, r"\1", text, flags=re.DOTALL))


def _matches(parts: tuple[str, ...], glob: tuple[str, ...]) -> bool:
    if glob[:1] == ("**",):
        return any(_matches(parts[start:], glob[1:]) for start in range(len(parts) + 1))
    if not parts or not glob:
        return parts == glob
    return fnmatchcase(parts[0], glob[0]) and _matches(parts[1:], glob[1:])


def _plain(node: yaml.Node | None) -> object:
    if isinstance(node, yaml.MappingNode):
        return {str(key.value): _plain(value) for key, value in node.value}
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item) for item in node.value]
    return node and node.value
