"""Checks that are held as they stood before a turn weakened them, until the user accepts the change."""

import os
import time

from proofrund.checks.versions import nearest_at_head
from proofrund.gate.policy_notes import POLICIES, Policy, Start
from proofrund.gate.weakening import as_they_stood, weakenings
from proofrund.kernel.config.model import Config
from proofrund.kernel.errors import ConfigError
from proofrund.kernel.worktree import Project, Worktree, nearest_git


def declared_in(worktree: Worktree, folder: bytes) -> Config:
    """In this very folder. A config that is gone or does not parse declares nothing."""
    try:
        project = worktree.project(folder)
    except ConfigError:
        return Config()
    return project.config if project.path == folder else Config()


def held_in(worktree: Worktree, folder: bytes) -> Project | None:
    """The checks that a hook found weakened in this very folder, if they still are."""
    held = POLICIES.load(Policy, folder).held
    if held and (names := weakenings(held, declared_in(worktree, folder))):
        return Project.at(worktree, folder, as_they_stood(held, names))
    return None


def held_project(worktree: Worktree, cwd: bytes) -> Project | None:
    """The nearest such, from `cwd` up."""
    while not (held := held_in(worktree, cwd)) and len(cwd) > len(worktree.root):
        cwd = os.path.dirname(cwd)
    return held


def held_projects(top: Project, cwd: bytes) -> list[Project]:
    """The nearest, and all below `top`, where a config that was deleted leaves no other trace."""
    worktree = top.worktree
    below = [
        held_in(worktree, folder)
        for folder in sorted(policy.folder for policy in POLICIES.load_all(Policy) if policy.held)
        if folder.startswith(top.path + b"/")
        and os.path.isdir(folder)
        and nearest_git(folder) == worktree.root
    ]
    return list({each.folder: each for each in (held_project(worktree, cwd), *below) if each}.values())


def awaiting_acceptance(top: Project, cwd: bytes) -> tuple[bytes, dict[str, str]]:
    """The project's folder, and how its checks are weaker than they stood, or than HEAD has them."""
    worktree = top.worktree
    before = next(iter(held_projects(top, cwd)), None) or nearest_at_head(worktree, cwd)
    folder = before.path if before else top.path
    return folder, weakenings(before.config, declared_in(worktree, folder)) if before else {}


def accept(folder: bytes, config: Config, head: str | None) -> None:
    POLICIES.save(Policy(folder, accepted=Start(head, "", config, time.time())), folder)
