"""Handles `status --all`: the state and fix verdict of every worktree of a repository."""

from datetime import UTC, datetime
from typing import Literal

import msgspec

from proofrund.checks import messages
from proofrund.checks.json_report import CheckReport, check_report
from proofrund.checks.nesting import overview_with_nested
from proofrund.checks.overview import explain
from proofrund.checks.status import Status
from proofrund.checks.status_text import coloured
from proofrund.checks.worktree_list import Absence, ListedWorktree, worktrees_of
from proofrund.fix import views as fix_views
from proofrund.fix.report import FixStanding
from proofrund.kernel.errors import ProofRunError, failure
from proofrund.kernel.requester import Requester
from proofrund.kernel.text import as_json, printable, some_of, storable

_STATE_WIDTH = len(Status.NOT_RUN)
_WIDEST_NAME = 40


class WorktreeStatus(msgspec.Struct, kw_only=True):
    path: str
    branch: str | None
    """Null if HEAD is detached, or the entry is bare."""
    head: str | None
    current: bool
    locked: str | None
    """The reason, which may be empty, if the worktree is locked."""
    state: Literal["PASS", "FAIL", "STALE", "NOT RUN", "unknown"] | Absence
    problem: str | None = None
    checks: list[CheckReport] = []
    fix: FixStanding | None = None
    running: list[str] = []


class WorktreesReport(msgspec.Struct, kw_only=True):
    """The output of `status --all --json`."""

    schema: str = "proofrun-worktrees/v1"
    generated_at: datetime
    worktrees: list[WorktreeStatus]


def status(message: messages.StatusOfAll, requester: Requester) -> int:
    listed = worktrees_of(requester.cwd)
    warnings: dict[str, None] = {}
    found = [_status_of(each, requester, warnings) for each in listed]
    if message.json:
        requester.say(as_json(WorktreesReport(generated_at=datetime.now(UTC), worktrees=found)))
    else:
        names = [printable(each.name) for each in listed]
        width = min(max(map(len, names), default=0), _WIDEST_NAME)
        for name, each in zip(names, found, strict=True):
            requester.say_lines(_lines(name.ljust(width), each, requester.wants_colour))
    requester.warn("".join(f"proofrun: {warning}\n" for warning in warnings))
    return int(message.strict and {each.state for each in found if _counts(each)} != {Status.PASS})


def _counts(found: WorktreeStatus) -> bool:
    """A missing worktree counts only if it is locked, since its files then exist somewhere."""
    return found.state != "bare" and (found.state != "missing" or found.locked is not None)


def _status_of(listed: ListedWorktree, requester: Requester, warnings: dict[str, None]) -> WorktreeStatus:
    result = WorktreeStatus(
        path=storable(listed.path),
        branch=listed.branch,
        head=listed.head,
        current=listed.is_current,
        locked=listed.locked,
        state=listed.absence or "unknown",
    )
    if listed.absence:
        return result
    try:
        found = overview_with_nested(requester.project_at(listed.path), requester.progress)
        explained = [explain(found.project, check, requester.env) for check in found.checks]
    except (ProofRunError, OSError) as error:
        result.problem = failure(error)
        return result
    result.checks = [check_report(each, found) for each in explained]
    result.state, result.problem, result.fix = found.state.value, found.log_problem, found.fix
    result.running = sorted(found.running)
    warnings.update(dict.fromkeys(found.other_log_problems))
    return result


def _lines(name: str, found: WorktreeStatus, colour: bool) -> list[str]:
    is_status = found.state in list(Status)
    state = coloured(Status(found.state), colour, _STATE_WIDTH) if is_status else found.state
    notes = "".join(f" ({note})" for note in _notes(found, colour))
    line = f"{'*' if found.current else ' '} {name}  {state:<{_STATE_WIDTH}}  {printable(found.path)}{notes}"
    return [line, *(f"    {printable(part)}" for part in (found.problem or "").splitlines())]


def _notes(found: WorktreeStatus, colour: bool) -> list[str]:
    notes = []
    for state in (Status.FAIL, Status.STALE, Status.NOT_RUN):
        if names := [printable(each.name) for each in found.checks if each.gates and each.status is state]:
            notes.append(f"{state.lower()}: {some_of(names)}")
    if running := [printable(name) for name in found.running]:
        notes.append(f"running: {some_of(running)}")
    if found.state == Status.NOT_RUN.value and not found.checks and not found.problem:
        notes.append("no checks")
    if found.fix:
        notes.append(f"fix {fix_views.coloured(found.fix.verdict, colour)}")
    if found.locked is not None:
        notes.append(f"locked: {printable(found.locked)}" if found.locked else "locked")
    elif found.state == "missing":
        notes.append("`git worktree prune` forgets it")
    return notes
