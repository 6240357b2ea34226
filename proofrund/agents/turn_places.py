"""Finds the projects whose checks may apply to an agent's turn."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from proofrund.checks.nesting import folders_below, has_config, not_ignored
from proofrund.gate.held_checks import held_project
from proofrund.kernel.config.model import CONFIG_NAME
from proofrund.kernel.errors import ConfigError, GitError, NotARepositoryError
from proofrund.kernel.fingerprint.tree import Lookup, Node
from proofrund.kernel.host import git
from proofrund.kernel.host.files import contents
from proofrund.kernel.worktree import Project, Worktree, config_folder, nearest_git
from proofrund.project_probe import in_project


def projects_around(place: bytes, worktrees: Callable[[bytes], Worktree]) -> Iterator[bytes]:
    """Yields the folder of the project that contains `place`, and of one whose config was removed."""
    if not in_project(place):
        return
    with suppress(NotARepositoryError):
        worktree = worktrees(place)
        folder = config_folder(worktree.root, place)
        if os.path.lexists(os.path.join(folder, CONFIG_NAME.encode())) or _has_receipts(worktree):
            yield folder
        elif _is_submodule(worktree.root):
            yield from projects_around(os.path.dirname(worktree.root), worktrees)
        if held := held_project(worktree, place):
            yield held.path


def projects_in_repository(place: bytes, worktrees: Callable[[bytes], Worktree]) -> list[bytes]:
    """Returns the folders of the projects in the repository that contains `place`.

    It asks git for the configs, so that a repository with none is never hashed.
    """
    with suppress(NotARepositoryError, GitError):
        root = nearest_git(place)
        listing = git.ask(root, "ls-files", "-zco", "--exclude-standard", f":(glob)**/{CONFIG_NAME}")
        configs = [path for path in listing.split(b"\0") if os.path.isfile(os.path.join(root, path))]
        if configs:
            found = not_ignored(map(os.path.dirname, configs), partial(_if_it_parses, worktrees(root)))
            return [project.path for project in found]
    return []


def declares_guards(worktrees: Callable[[bytes], Worktree], place: bytes) -> bool:
    """True if any project in the repository that contains `place` has a guard."""
    folders = projects_in_repository(place, worktrees)
    return any(worktrees(folder).project(folder).config.guards for folder in folders)


def projects_below(top: Project, tree: Node) -> list[bytes]:
    found = not_ignored(folders_below(top, tree), partial(_if_it_parses, top.worktree), top)
    return [project.path for project in found]


def _if_it_parses(worktree: Worktree, folder: bytes) -> Project | None:
    """Returns the project, or None if its config is broken, so that the others are still checked."""
    with suppress(ConfigError):
        return worktree.project(os.path.normpath(os.path.join(worktree.root, folder)))
    return None


def own_files(project: Project, tree: Node) -> str:
    """Returns digests of the project's files outside nested projects, and of its gating checks' inputs."""
    parts = [_without_projects(Lookup(tree).folder(project.folder))]
    for name in project.config.gating():
        if project.config.checks[name].inputs:
            with suppress(ConfigError):  # they match no file
                parts.append(project.subject(name).of(tree))
    return " ".join(part.digest.hex() for part in parts)


def _without_projects(node: Node) -> Node:
    folders = {
        name: _without_projects(inner) for name, inner in node.folders.items() if not has_config(inner)
    }
    return node if folders == node.folders else Node.of(node.files(), folders)


def _has_receipts(worktree: Worktree) -> bool:
    return os.path.exists(worktree.log.file.folder) or os.path.exists(worktree.root + b"/.proofrun")


def _is_submodule(root: bytes) -> bool:
    return b"/modules/" in (contents(root + b"/.git") or b"")
