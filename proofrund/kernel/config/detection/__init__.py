"""Finds the checks that a project already has, by reading its files. It runs none of them."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from proofrund.kernel.config.detection import ci, graph, projects, python_tools
from proofrund.kernel.config.detection.detected import KINDS, DetectedCheck, Kind, Package
from proofrund.kernel.config.detection.folder import Folder
from proofrund.kernel.config.model import Check, Config

__all__ = ["KINDS", "DetectedCheck", "Kind", "Survey", "config_of", "detect_checks", "folders_used", "survey"]


class Survey(NamedTuple):
    checks: list[DetectedCheck]
    left_out: dict[str, str]
    """Commands of the project that were not taken, and why."""
    only_in_ci: list[ci.CiCommand]
    tests_not_run: list[str]


def detect_checks(path: Path) -> list[DetectedCheck]:
    """Returns the detected checks in the order of `KINDS`, with unique names and without `inputs`."""
    return _detect(Folder.at(path))[0]


def survey(path: Path) -> Survey:
    """Also derives `inputs`, which reads every file of a monorepo, and tells what was not taken."""
    root = Folder.at(path)
    checks, packages, seen = _detect(root)
    inputs = graph.inputs_by_folder(root, packages)
    # A check at the root may run over every package, so it keeps the whole worktree.
    narrowed = [replace(check, inputs=inputs.get(check.folder, ())) for check in checks]
    return Survey(narrowed, root.left_out, ci.not_taken(seen, checks), projects.tests_left(root, checks))


def folders_used(
    path: bytes, files: list[str], version: Hashable, command: tuple[str, ...], left_out: set[str]
) -> set[str]:
    """Returns the folders of the packages that a check uses, going by the files as they are now.

    A command that is not a detected one stands for every package that is not left out.
    Calls with the same `version` of the files share one graph, so a batch of checks reads them once.
    """
    checks, package_graph = _checks_and_graph(path, tuple(files), version)
    own = {check.folder for check in checks if check.command == command} - {"."}
    return package_graph.used_by(own or set(package_graph.folders) - left_out)


@lru_cache(maxsize=2)
def _checks_and_graph(
    path: bytes, files: tuple[str, ...], _version: Hashable
) -> tuple[list[DetectedCheck], graph.Graph]:
    root = Folder.of(Path(os.fsdecode(path)), files)
    checks, packages, _ = _detect(root)
    return checks, graph.Graph(root, packages)


def config_of(checks: list[DetectedCheck]) -> Config:
    return Config(
        checks={
            each.name: Check(
                command=each.command,
                required=True,
                env=each.env,
                inputs=each.inputs,
                outputs=each.outputs,
                needs=each.needs,
                junit=each.junit,
                results=each.results,
            )
            for each in checks
        }
    )


def _detect(root: Folder) -> tuple[list[DetectedCheck], list[Package], list[ci.CiCommand]]:
    seen = ci.commands(root)
    root.ci.extend(command.words for command in seen)
    packages, checks = projects.find(root)
    if not any(check.kind == "test" for check in checks):
        checks += ci.test_check(root, seen)
    checks += python_tools.pre_commit(root, checks)
    return _with_needs(_named(checks)), packages, seen


def _named(checks: list[DetectedCheck]) -> list[DetectedCheck]:
    last_parts = Counter(map(posixpath.basename, {check.folder for check in checks}))
    named: dict[str, DetectedCheck] = {}
    for check in sorted(checks, key=lambda check: KINDS.index(check.kind)):
        last = posixpath.basename(check.folder)
        place = re.sub(r"\W+", "-", last if last_parts[last] == 1 else check.folder).strip("-")
        name = f"{check.kind}-{place}" if place else check.kind
        while name in named:
            name += f"-{check.tool}"
        named[name] = replace(check, name=name)
    return list(named.values())


def _with_needs(checks: list[DetectedCheck]) -> list[DetectedCheck]:
    builds = {(check.ecosystem, check.folder): check for check in checks if check.kind == "build"}

    def needs_of(check: DetectedCheck) -> tuple[str, ...]:
        needed = filter(None, (builds.get((check.ecosystem, folder)) for folder in check.built_by))
        # Packages may depend on each other, and checks may not.
        names = (
            b.name for b in needed if check.kind != "build" or check.folder not in (*b.built_by, b.folder)
        )
        return tuple(dict.fromkeys(names))

    return [replace(check, needs=needs_of(check)) for check in checks]
