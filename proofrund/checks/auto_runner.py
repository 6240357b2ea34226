"""Reruns `auto` checks after edits, for configs that the user has allowed."""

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
    """Returns the project's approval, if it was given for the config as it is now."""
    approval = approvals.find(project.path)
    return approval if approval and approval.config == project.config_digest else None


class _CheckState:
    """The code that an `auto` check depends on, as last seen, and the check's rerun state."""

    def __init__(self) -> None:
        self.reruns = Reruns()
        self.subject: Node = EMPTY
        self.head: str | None = None
        self.changed_at = 0.0
        self.retry_failure = False
        self.context_changed = False

    def update_context(self, cause: Cause | None) -> bool:
        """Records whether the check is STALE through its context. True if it has only now become so."""
        before, self.context_changed = self.context_changed, cause is Cause.CONTEXT_CHANGED
        if is_new := self.context_changed and not before:
            self.changed_at = time.monotonic()
        return is_new

    def update(self, subject: Node, head: str | None) -> list[bytes] | None:
        """Records the current code. Returns the files changed since the last call, or None if unchanged."""
        if (subject.digest, head) == (self.subject.digest, self.head):
            return None
        paths = [] if self.subject is EMPTY else [path for _, path in differences(self.subject, subject)]
        self.subject, self.head, self.changed_at = subject, head, time.monotonic()
        return paths


class AutoRunner:
    """Runs the `auto` checks of one worktree and the checks that they need, one at a time."""

    def __init__(self, worktree: Worktree) -> None:
        self.is_active = False
        self._secrets: dict[bytes, dict[bytes, bytes]] = {}
        """By project: the environment that `allow` ran in. Its secrets are kept only here, not on disk."""
        self._worktree = worktree
        self._states: dict[tuple[str, str], _CheckState] = {}

    def allowed(self, project: Project, env: dict[bytes, bytes]) -> None:
        """Stores the environment that `allow` ran in, and resets the project's checks.

        A check that failed or was given up on runs again, since the old environment may have been the cause.
        """
        self._secrets[project.path] = env
        for name in project.config.checks:
            state = _CheckState()
            state.retry_failure = True
            self._states[project.name, name] = state

    def step(self) -> float:
        """Runs a check if one is due. Returns the seconds to wait before the next call."""
        wait, active = math.inf, False
        for path in self._worktree.known_projects():
            with suppress(ProofRunError, OSError):  # the next request hits the same error and reports it
                project = self._worktree.project(path)
                has_auto = any(check.auto for check in project.config.checks.values())
                if has_auto and (approval := approval_of(project)):
                    active = self.is_active = True
                    wait = min(wait, self._step(project, approval))
        self.is_active = active
        return wait

    def _step(self, project: Project, approval: Approval) -> float:
        wait = math.inf
        refreshed = self._refresh(project)
        for _, state, changed in refreshed:
            if changed is not None:
                state.reruns.edited_between_runs(changed)
        # Nothing was running, so these changes are not the checks' own.
        changes = [
            state.update_context(c.standing.cause) or paths is not None for c, state, paths in refreshed
        ]
        if any(changes) or all(c.standing.status in (Status.PASS, Status.FAIL) for c, _, _ in refreshed):
            for _, state, _ in refreshed:
                state.reruns.clear_context_reruns()
        ready: set[str] = set()  # the checks that are PASS, as are all that they need
        for check, state, _ in refreshed:
            code = check.subject.digest, state.head
            status = check.standing.status
            has_needs = ready.issuperset(project.config.checks[check.name].needs)
            if status is Status.PASS and has_needs:
                ready.add(check.name)
            if status is Status.PASS or (status is Status.FAIL and not state.retry_failure):
                state.retry_failure = False
                state.reruns.has_result()
            elif (
                has_needs
                and check.standing.cause is not Cause.UNREADABLE
                and state.reruns.should_run(code, state.context_changed)
            ):
                left = state.changed_at + state.reruns.settle_seconds - time.monotonic()
                if left > 0 or self._worktree.running:
                    wait = min(wait, max(left, 0.1))
                    continue
                state.retry_failure = False
                self._run(project, check.name, state, code, approval)
                return 0
        return wait

    def _refresh(self, project: Project) -> list[tuple[CheckStatus, _CheckState, list[bytes] | None]]:
        """Returns each check's status, state and files changed since the last call, in running order."""
        found, config = overview(project, sweep=False), project.config
        refreshed = []
        for name in config.with_needs(name for name, declared in config.checks.items() if declared.auto):
            check = found.named(name)
            state = self._states.setdefault((project.name, name), _CheckState())
            refreshed.append((check, state, state.update(check.subject, found.fingerprint.head)))
        return refreshed

    def _run(self, project: Project, name: str, own: _CheckState, code: Hashable, approval: Approval) -> None:
        """Runs a check, and cancels it if edits make the run useless or the approval is withdrawn."""
        reruns = own.reruns
        disturbed: list[bytes] | None = None
        started, was_touched = time.monotonic(), False
        with self._unattended_caller(project, approval) as (caller, cancel):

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
        reruns.ran(code, disturbed, own.context_changed)
        for check, state, changed in self._refresh(project):
            state.update_context(check.standing.cause)
            if changed and state.reruns is not reruns:  # two checks may each write the other's inputs
                state.reruns.ran(None, changed)

    @contextmanager
    def _unattended_caller(self, project: Project, approval: Approval) -> Iterator[tuple[Caller, int]]:
        """Yields a caller whose streams are /dev/null, and the pipe that cancels its run."""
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
