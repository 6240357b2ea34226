"""Formats each record of the log as one line."""

from proofrund.canary.records import CanaryResult
from proofrund.checks import reasons
from proofrund.checks.turn_records import TurnEnded
from proofrund.fix.records import FixEntry, FixRun
from proofrund.fix.views import stage_end, stage_start
from proofrund.kernel.log.entry import BaseEntry
from proofrund.kernel.log.records import Forgotten, KeyRotated, Opened, Receipt, Record, WentStale
from proofrund.kernel.text import command_line, printable
from proofrund.tasks.records import TaskAdded, TaskClosed, TaskRechecked


def record_line(record: Record) -> str:
    return f"{record.seq:>5}  {record.at:%Y-%m-%d %H:%M:%S}Z  {printable(_describe(record.entry))}"


def _describe(entry: BaseEntry) -> str:
    if isinstance(entry, Opened):
        aside = f"; it is kept as {entry.set_aside_as}" if entry.set_aside_as else ""
        return f"log opened anew, because {entry.broken}{aside}" if entry.broken else "log opened"
    if isinstance(entry, KeyRotated):
        return f"key rotated from {entry.steps[0].old[:12]} to {entry.steps[-1].new[:12]}"
    if isinstance(entry, TaskAdded):
        return f"task added: {entry.title}"
    if isinstance(entry, TaskClosed):
        return f"task {entry.task}: " + ("done" if entry.is_done else f"skipped, {entry.reason}")
    if isinstance(entry, TaskRechecked):
        return f"task {entry.task}: " + (f"reopened, {entry.reopened}" if entry.reopened else "holds again")
    if isinstance(entry, TurnEnded):
        how = f"unproven: {'; '.join(entry.unproven)}" if entry.unproven else "proven"
        return f"{entry.host}'s turn ended {how}"
    if isinstance(entry, FixRun):
        line = f"fix {entry.fix}: {stage_start(entry.stage, entry.command)}{stage_end(entry)}"
        return " ".join(line.split())
    if isinstance(entry, FixEntry):
        return f"fix {entry.fix}: {str(entry.__struct_config__.tag).removeprefix('fix ')}"
    assert isinstance(entry, Receipt | WentStale | CanaryResult | Forgotten)
    name = f"{entry.project}/{entry.check}" if entry.project else entry.check
    match entry:
        case Receipt():
            disturbance = "" if entry.held_still(binds_head=True) else f"  [{reasons.disturbance(entry)}]"
            return (
                f"{name}: {reasons.word(entry)} ({reasons.result(entry)})"
                f"  on {entry.fingerprint.tree[:12]}  {command_line(entry.command)}{disturbance}"
            )
        case WentStale():
            return f"{name}: turned STALE  on {entry.fingerprint.tree[:12]}"
        case CanaryResult():
            return f"{name}: canary {entry.verdict} ({entry.reason})"
        case Forgotten():
            return f"{name}: forgotten"
