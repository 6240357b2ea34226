"""Compares the tests that ran when a turn began with those that run at its end."""

from collections.abc import Iterator
from contextlib import suppress

from proofrund.checks.overview import Overview
from proofrund.gate.lost_tests import LostTests, lost_since, names_in, run_on
from proofrund.gate.policy_notes import CheckAtStart, Start
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.tree import Snapshot
from proofrund.kernel.worktree import Project


def checks_at_start(project: Project, snapshot: Snapshot) -> dict[str, CheckAtStart]:
    found = {}
    for name in project.config.gating():
        with suppress(ProofRunError, OSError):  # reported at the end of the turn
            subject = project.subject(name).of(snapshot.tree).digest.hex()
            with project.worktree.log.evidence() as (history, _):
                runs = history.runs(project.name, name, project.invocations[name])
            # A run on another commit may be of another branch, which has other tests.
            last = runs.latest if runs and runs.latest.fingerprint.head == snapshot.head else None
            found[name] = CheckAtStart(subject, last.test_names if last else None)
    return found


def lost_in_turn(start: Start, now: Overview) -> Iterator[LostTests]:
    """The run on the turn's first code is looked up only now, since the agent may have made it."""
    log, then = now.project.worktree.log, Project(now.project.worktree, now.project.folder, start.config)
    for check in now.checks:
        if at_start := start.checks.get(check.name):
            run = run_on(then, check.name, at_start.subject)
            before = names_in(log, run.test_names if run else at_start.last_test_names)
            if before and (lost := lost_since(before, check, log, check.name)):
                yield lost
