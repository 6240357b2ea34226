"""Records a project's state at the start of an agent's turn, and compares it at the end."""

import time
from contextlib import suppress
from typing import NamedTuple

from proofrund.agents.earlier_tests import checks_at_start, lost_in_turn
from proofrund.agents.turn_places import own_files
from proofrund.checks.overview import Overview, full_overview, overview
from proofrund.checks.versions import nearest_at_head
from proofrund.gate.held_checks import declared_in
from proofrund.gate.lost_tests import LostTests
from proofrund.gate.policy_notes import POLICIES, Policy, Start
from proofrund.gate.weakening import weakenings, with_held_checks, with_original_checks
from proofrund.guards.records import GuardResult
from proofrund.kernel.config.model import Config
from proofrund.kernel.errors import ConfigError, ProofRunError, failure
from proofrund.kernel.host import git
from proofrund.kernel.worktree import Project, Worktree
from proofrund.tasks.proofs import tasks
from proofrund.tasks.records import Task


class TurnEnding(NamedTuple):
    files_changed: bool
    now: Overview
    as_it_stood: Overview | None
    """The statuses of the weakened checks in their earlier form."""
    weakened: dict[str, str]
    open_tasks: list[Task]
    max_repairs: int
    lost_tests: list[LostTests]
    config_error: str | None
    """Why the config cannot be read. Its checks then count as weakened."""
    guards: list[GuardResult]


def begin(worktree: Worktree, folder: bytes, interrupted: Start | None, is_aside: bool) -> Start:
    """Returns the project's state at the start of a turn. `is_aside` means that the agent is not in it.

    An `interrupted` turn was never reviewed, so the checks that it weakened are recorded here.
    """
    if interrupted:
        _hold_weakened(worktree, folder, interrupted)
    project = _project(worktree, folder, POLICIES.load(Policy, folder).held)
    with suppress(ProofRunError, OSError):  # reported at the end of the turn
        worktree.log.fold_spool()
    head, tree = snapshot = project.tracker.snapshot()
    own = own_files(project, tree) if is_aside else None
    return Start(
        head, tree.digest.hex(), project.config, time.time(), own, checks_at_start(project, snapshot)
    )


def was_worked_in(worktree: Worktree, folder: bytes, start: Start) -> bool:
    """True if the turn began in this project or changed its own files, wherever the agent is now."""
    if start.own_files is None:
        return True
    project = Project.at(worktree, folder, start.config)
    return own_files(project, project.tracker.snapshot().tree) != start.own_files


def end(worktree: Worktree, folder: bytes, start: Start | None) -> TurnEnding:
    """Returns the project's state at the end of a turn. With no `start`, the turn is compared with HEAD."""
    with suppress(ProofRunError, OSError):  # a receipt still counts while it is in the spool
        worktree.log.fold_spool()
    start = start or _start_at_head(worktree, folder)
    project = _project(worktree, folder, with_held_checks(POLICIES.load(Policy, folder).held, start.config))
    now = full_overview(project)
    stood, weakened = _hold_weakened(worktree, folder, start)
    files_changed = now.fingerprint.tree != start.tree if start.tree else _differs_from_head(now)
    return TurnEnding(
        files_changed=files_changed,
        now=now,
        as_it_stood=overview(Project.at(worktree, folder, with_original_checks(stood, weakened)))
        if weakened
        else None,
        weakened=weakened,
        open_tasks=[task for task in tasks(now) if task.is_open],
        max_repairs=stood.max_repairs,
        lost_tests=list(lost_in_turn(start, now)),
        config_error=_config_error(worktree, folder),
        guards=_guard_results(project, stood, start) if files_changed else [],
    )


def guards_from_above(worktree: Worktree, folder: bytes, start: Start) -> list[GuardResult]:
    """Applies the guards of a project that the turn left alone, since they cover the projects below it."""
    stood = config_as_it_stood(folder, start)
    return _guard_results(_project(worktree, folder, stood), stood, start) if stood.guards else []


def _guard_results(now: Project, stood: Config, start: Start) -> list[GuardResult]:
    """Judges what differs from the turn's first HEAD, so that a commit hides nothing."""
    if not (now.config.guards or stood.guards):
        return []
    from proofrund.guards.changes import judge_since  # slow to import
    from proofrund.guards.unasked import judges_for_hook

    tree = (Project(now.worktree, now.folder, stood) if stood.guards else now).tracker.snapshot().tree
    with judges_for_hook(now, stood) as judges:
        try:
            return judge_since(judges, start.head, tree)
        except (ProofRunError, OSError) as error:  # the checks must still be reviewed
            return [GuardResult(judge.name, problem=failure(error)) for judge in judges]


def _config_error(worktree: Worktree, folder: bytes) -> str | None:
    try:
        worktree.project(folder)
    except ConfigError as error:
        return str(error)
    return None


def _project(worktree: Worktree, folder: bytes, stood: Config | None) -> Project:
    """Returns the project, with an empty config if its own was broken or deleted.

    This keeps an agent from escaping the checks by removing them.
    """
    try:
        project = worktree.project(folder)
    except ProofRunError:
        if not (stood and (stood.checks or stood.guards)):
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
        archive_of,  # slow to import, and rarely needed because hosts send a start event
    )

    if not now.fingerprint.head:
        return bool(now.tree.listing)
    return archive_of(now.project).revision(now.fingerprint.head, now.tree)[1].digest != now.tree.digest


def config_as_it_stood(folder: bytes, start: Start | None) -> Config:
    """Returns what still binds an agent, whatever the config says now."""
    policy = POLICIES.load(Policy, folder)
    return _as_it_stood(policy, start) if start else policy.held or Config()


def _as_it_stood(policy: Policy, start: Start) -> Config:
    accepted = policy.accepted
    is_newer = accepted and accepted.at > start.at and (start.at or accepted.head == start.head)
    return with_held_checks(policy.held, accepted.config if accepted and is_newer else start.config)


def _hold_weakened(worktree: Worktree, folder: bytes, start: Start) -> tuple[Config, dict[str, str]]:
    """Returns the config as it stood before the turn, and the checks that are weaker now.

    It saves their earlier form, which applies until the change is undone or the user accepts it.
    """
    policy = POLICIES.load(Policy, folder)
    stood = _as_it_stood(policy, start)
    weakened = weakenings(stood, declared_in(worktree, folder))
    if (held := with_original_checks(stood, weakened) if weakened else None) != policy.held:
        POLICIES.save(Policy(folder, held, policy.accepted), folder)
    return stood, weakened
