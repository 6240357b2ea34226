"""Configs other than the one on disk: a revision's, and the checks held as they stood before a turn."""

import os
import time

from proofrund.core.config import CONFIG_NAME, Config
from proofrund.core.errors import ConfigError
from proofrund.core.policy import as_they_stood, weakenings
from proofrund.core.text import printable
from proofrund.service.worktree import Project, Worktree, config_folder
from proofrund.system import git, turn_notes
from proofrund.system.config_file import parse_config
from proofrund.system.turn_notes import Policy, Start


def declared_in(worktree: Worktree, folder: bytes) -> Config:
    """In this very folder. A config that is gone or does not parse declares nothing."""
    try:
        project = worktree.project(folder)
    except ConfigError:
        return Config()
    return project.config if project.path == folder else Config()


def project_at(
    worktree: Worktree, cwd: bytes, revision: str, env: dict[str, str] | None = None
) -> Project | None:
    """That of the nearest config from `cwd` up in a commit, or in the index if `revision` is empty."""
    folder = worktree.relative(cwd)
    while True:
        name = b"%b:%b" % (revision.encode() or b":0", os.path.join(folder, CONFIG_NAME.encode()))
        if (source := git.blob(worktree.root, name, env)) is not None:
            return Project(worktree, folder, parse_config(source, printable(name)))
        if not folder:
            return None
        folder = os.path.dirname(folder)


def held_project(worktree: Worktree, cwd: bytes) -> Project | None:
    """The checks that a hook found weakened, from `cwd` up, if they still are."""
    while len(cwd) >= len(worktree.root):
        held = turn_notes.load(Policy, cwd).held
        if held and (names := weakenings(held, declared_in(worktree, cwd))):
            return Project.at(worktree, cwd, as_they_stood(held, names))
        if cwd == worktree.root:
            break
        cwd = os.path.dirname(cwd)
    return None


def awaiting_acceptance(worktree: Worktree, cwd: bytes) -> tuple[bytes, dict[str, str]]:
    """The project's folder, and how its checks are weaker than they stood, or than HEAD has them."""
    head = git.head(worktree.root)
    before = held_project(worktree, cwd) or (project_at(worktree, cwd, head) if head else None)
    folder = before.path if before else config_folder(worktree.root, cwd)
    return folder, weakenings(before.config, declared_in(worktree, folder)) if before else {}


def accept(folder: bytes, config: Config, head: str | None) -> None:
    turn_notes.save(Policy(accepted=Start(head, "", config, time.time())), folder)
