"""Rerunning `auto` checks, for configs that the user has allowed."""

import math
import os
import threading
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress

from proofrund.checks import approvals, plans, runs
from proofrund.checks.approvals import Approval
from proofrund.checks.overview import CheckStatus, overview
from proofrund.checks.rerun_rules import Reruns
from proofrund.checks.status import Cause, Status
from proofrund.kernel.errors import CancelledError, ProofRunError
from proofrund.kernel.fingerprint.hashing import no_progress
from proofrund.kernel.fingerprint.tree import EMPTY, Node, differences
from proofrund.kernel.host import signals
from proofrund.kernel.host.process import Caller
from proofrund.kernel.host.streams import Streams
from proofrund.kernel.worktree import Project, Worktree


def approval_of(project: Project) -> Approval | None:
    """Only one for this very config."""
    approval = approvals.find(project.path)
    return approval if approval and approval.config == project.config_digest else None


class _Followed:
    def __init__(self) -> None:
        self.reruns = Reruns()
        self.subject: Node = EMPTY
        self.head: str | None = None
        self.changed_at = 0.0
        self.doubts_failure = False

    def look(self, subject: Node, head: str | None) -> list[bytes] | None:
        """The files changed since the last look; None if nothing has."""
        if (subject.digest, head) == (self.subject.digest, self.head):
            return None
        paths = [] if self.subject is EMPTY else [path for _, path in differences(self.subject, subject)]
        self.subject, self.head, self.changed_at = subject, head, time.monotonic()
        return paths


class AutoRunner:
    """For one worktree. It runs one check at a time."""

    def __init__(self, worktree: Worktree) -> None:
        self.is_active = False
        self._secrets: dict[bytes, dict[bytes, bytes]] = {}
        """By project: the allowing shell's variables that are not on disk."""
        self._worktree = worktree
        self._followed: dict[tuple[str, str], _Followed] = {}

    def allowed(self, project: Project, env: dict[bytes, bytes]) -> None:
        """What failed or was given up on gets another try: the old environment may have been the cause."""
        self._secrets[project.path] = env
        for name in project.config.checks:
            followed = _Followed()
            followed.doubts_failure = True
            self._followed[project.name, name] = followed

    def step(self) -> float:
        """Run a check if one is due. Gives the seconds until one may be."""
        wait, active = math.inf, False
        for path in self._worktree.known_projects():
            with suppress(ProofRunError, OSError):  # the next question meets it, and reports it
                project = self._worktree.project(path)
                has_auto = any(check.auto for check in project.config.checks.values())
                if has_auto and (approval := approval_of(project)):
                    active = self.is_active = True
                    wait = min(wait, self._step(project, approval))
        self.is_active = active
        return wait

    def _step(self, project: Project, approval: Approval) -> float:
        wait = math.inf
        looks = self._look(project)
        for _, followed, changed in looks:
            if changed is not None:
                followed.reruns.edited_between_runs(changed)
        for check, followed, _ in looks:
            code = check.subject.digest, followed.head
            status = check.standing.status
            if status is Status.PASS or (status is Status.FAIL and not followed.doubts_failure):
                followed.doubts_failure = False
                followed.reruns.has_result()
            elif check.standing.cause is not Cause.UNREADABLE and followed.reruns.should_run(code):
                left = followed.changed_at + followed.reruns.settle_seconds - time.monotonic()
                if left > 0 or self._worktree.running:
                    wait = min(wait, max(left, 0.1))
                    continue
                followed.doubts_failure = False
                self._run(project, check.name, followed.reruns, code, approval)
                return 0
        return wait

    def _look(self, project: Project) -> list[tuple[CheckStatus, _Followed, list[bytes] | None]]:
        found = overview(project, sweep=False)
        looks = []
        for name, declared in project.config.checks.items():
            if declared.auto:
                check = found.named(name)
                followed = self._followed.setdefault((project.name, name), _Followed())
                looks.append((check, followed, followed.look(check.subject, found.fingerprint.head)))
        return looks

    def _run(self, project: Project, name: str, reruns: Reruns, code: Hashable, approval: Approval) -> None:
        disturbed: list[bytes] | None = None
        started, was_touched = time.monotonic(), False
        with self._unattended(project, approval) as (caller, cancel):

            def reconsider(paths: list[bytes]) -> None:
                nonlocal disturbed, was_touched
                if paths and not was_touched:
                    was_touched = True
                    reruns.first_disturbed_after(time.monotonic() - started)
                if (paths and reruns.should_cancel(paths)) or approval_of(project) is None:
                    disturbed = paths
                    os.write(cancel, signals.CANCEL)

            with suppress(CancelledError, ProofRunError, OSError):
                command = plans.command_for(project, name, (), caller)
                outcome = runs.run(project, name, command, caller, no_progress, reconsider=reconsider)
                disturbed = (
                    [path.encode() for path in outcome.receipt.disturbed] if outcome.stale_at_birth else None
                )
        reruns.ran(code, disturbed)
        for _, followed, changed in self._look(project):
            if changed and followed.reruns is not reruns:  # two checks may each write the other's inputs
                followed.reruns.ran(None, changed)

    @contextmanager
    def _unattended(self, project: Project, approval: Approval) -> Iterator[tuple[Caller, int]]:
        """A caller with no streams, and the pipe that cancels its run."""
        secrets = self._secrets.get(project.path, {})
        env = approval.env | {name: secrets[name] for name in approval.withheld if name in secrets}
        names = {os.fsdecode(name): os.fsdecode(value) for name, value in env.items()}
        control, cancel = signals.control_pipe()
        with open(os.devnull, "r+b") as nothing, open(control, "rb"), open(cancel, "wb"):
            caller = Caller(
                pid=None,
                cwd=project.path,
                env=names | {"PWD": os.fsdecode(project.path)},
                umask=approval.umask,
                streams=Streams(*[nothing.fileno()] * 3),
                keyboard=threading.Event(),
                control=control,
                is_unattended=True,
            )
            yield caller, cancel
