"""A project at the start of an agent's turn, and at its end."""

import time
from contextlib import suppress
from typing import NamedTuple

from proofrund.agents.turn_places import own_files
from proofrund.checks.overview import Overview, overview, swept_overview
from proofrund.checks.versions import nearest_at_head
from proofrund.gate.held_checks import declared_in
from proofrund.gate.policy_notes import POLICIES, Policy, Start
from proofrund.gate.weakening import as_they_stood, upheld, weakenings
from proofrund.kernel.config.model import Config
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.host import git
from proofrund.kernel.worktree import Project, Worktree
from proofrund.tasks.proofs import tasks
from proofrund.tasks.records import Task


class TurnEnding(NamedTuple):
    files_changed: bool
    now: Overview
    as_it_stood: Overview | None
    """Of the checks that were weakened."""
    weakened: dict[str, str]
    open_tasks: list[Task]
    max_repairs: int


def begin(worktree: Worktree, folder: bytes, interrupted: Start | None, is_aside: bool) -> Start:
    """An `interrupted` turn never came to its end, so what it weakened is caught here."""
    if interrupted:
        _hold_weakened(worktree, folder, interrupted)
    project = _project(worktree, folder, POLICIES.load(Policy, folder).held)
    with suppress(ProofRunError, OSError):  # the end of the turn meets it, and reports it
        worktree.log.fold_spool()
    head, tree = project.tracker.snapshot()
    own = own_files(project, tree) if is_aside else None
    return Start(head, tree.digest.hex(), project.config, time.time(), own)


def concerns(worktree: Worktree, folder: bytes, start: Start) -> bool:
    """Whether the turn must answer to this project, wherever the agent is by now."""
    if start.own_files is None:
        return True
    project = Project.at(worktree, folder, start.config)
    return own_files(project, project.tracker.snapshot().tree) != start.own_files


def end(worktree: Worktree, folder: bytes, start: Start | None) -> TurnEnding:
    """Without a start, the turn is taken to have begun at HEAD."""
    with suppress(ProofRunError, OSError):  # status counts a spooled receipt where it is
        worktree.log.fold_spool()
    start = start or _start_at_head(worktree, folder)
    project = _project(worktree, folder, upheld(POLICIES.load(Policy, folder).held, start.config))
    now = swept_overview(project)
    stood, weakened = _hold_weakened(worktree, folder, start)
    return TurnEnding(
        files_changed=now.fingerprint.tree != start.tree if start.tree else _differs_from_head(now),
        now=now,
        as_it_stood=overview(Project.at(worktree, folder, as_they_stood(stood, weakened)))
        if weakened
        else None,
        weakened=weakened,
        open_tasks=[task for task in tasks(now) if task.is_open],
        max_repairs=stood.max_repairs,
    )


def _project(worktree: Worktree, folder: bytes, stood: Config | None) -> Project:
    """Breaking or deleting the config during a turn is no way out of it."""
    try:
        project = worktree.project(folder)
    except ProofRunError:
        if not (stood and stood.checks):
            raise
        return Project.at(worktree, folder, Config())
    return project if project.path == folder else Project.at(worktree, folder, Config())


def _start_at_head(worktree: Worktree, folder: bytes) -> Start:
    committed = nearest_at_head(worktree, folder)
    return Start(
        git.head(worktree.root),
        "",
        committed.config if committed and committed.path == folder else Config(),
        0,
    )


def _differs_from_head(now: Overview) -> bool:
    from proofrund.kernel.scratch.resettable_copy import (
        archive_of,  # slow to import, and hosts do send a start
    )

    if not now.fingerprint.head:
        return bool(now.tree.listing)
    return archive_of(now.project).revision(now.fingerprint.head, now.tree)[1].digest != now.tree.digest


def _hold_weakened(worktree: Worktree, folder: bytes, start: Start) -> tuple[Config, dict[str, str]]:
    """The checks as they stood, and which of them are weaker now. It lasts until undone or accepted."""
    policy = POLICIES.load(Policy, folder)
    accepted = policy.accepted
    is_newer = accepted and accepted.at > start.at and (start.at or accepted.head == start.head)
    stood = upheld(policy.held, accepted.config if accepted and is_newer else start.config)
    weakened = weakenings(stood, declared_in(worktree, folder))
    if (held := as_they_stood(stood, weakened) if weakened else None) != policy.held:
        POLICIES.save(Policy(folder, held, accepted), folder)
    return stood, weakened
