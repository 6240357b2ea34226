"""Keeps enforcing the earlier form of checks that an agent's turn weakened.

Such a check is called held. It stays held until the user accepts the change or the config is restored.
"""

import os
import time

from proofrund.checks.versions import nearest_at_head
from proofrund.gate.policy_notes import POLICIES, Policy, Start
from proofrund.gate.weakening import weakenings, with_original_checks
from proofrund.kernel.config.model import Config
from proofrund.kernel.errors import ConfigError
from proofrund.kernel.worktree import Project, Worktree, nearest_git


def declared_in(worktree: Worktree, folder: bytes) -> Config:
    """Returns the config in exactly this folder, or an empty one if it is missing or does not parse."""
    try:
        project = worktree.project(folder)
    except ConfigError:
        return Config()
    return project.config if project.path == folder else Config()


def held_in(worktree: Worktree, folder: bytes) -> Project | None:
    """Returns the checks that a hook found weakened in exactly this folder, if they still are."""
    held = POLICIES.load(Policy, folder).held
    if held and (names := weakenings(held, declared_in(worktree, folder))):
        return Project.at(worktree, folder, with_original_checks(held, names))
    return None


def held_project(worktree: Worktree, cwd: bytes) -> Project | None:
    """Returns the nearest project with held checks, at or above `cwd`."""
    while not (held := held_in(worktree, cwd)) and len(cwd) > len(worktree.root):
        cwd = os.path.dirname(cwd)
    return held


def held_projects(top: Project, cwd: bytes) -> list[Project]:
    """Returns the projects with held checks: the nearest one, and all those below `top`.

    They are found from the stored policies, since a deleted config leaves no other trace.
    """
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
    """Returns the folder of the config to accept, and how each of its checks was weakened.

    The config is compared with the held checks or, if there are none, with the config at HEAD.
    """
    worktree = top.worktree
    before = next(iter(held_projects(top, cwd)), None) or nearest_at_head(worktree, cwd)
    folder = before.path if before else top.path
    return folder, weakenings(before.config, declared_in(worktree, folder)) if before else {}


def accept(folder: bytes, config: Config, head: str | None) -> None:
    POLICIES.save(Policy(folder, accepted=Start(head, "", config, time.time())), folder)
