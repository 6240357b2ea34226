"""The log, one line a record."""

from proofrund.core.canary.records import CanaryResult
from proofrund.core.fix.records import FixEntry, FixRun
from proofrund.core.records import Entry, Forgotten, KeyRotated, Opened, Receipt, Record, WentStale
from proofrund.core.tasks import TaskAdded, TaskClosed
from proofrund.core.text import printable
from proofrund.views import reasons
from proofrund.views.fix import stage_end, stage_start


def record_line(record: Record) -> str:
    return f"{record.seq:>5}  {record.at:%Y-%m-%d %H:%M:%S}Z  {printable(_describe(record.entry))}"


def _describe(entry: Entry) -> str:
    if isinstance(entry, Opened):
        aside = f"; it is kept as {entry.set_aside_as}" if entry.set_aside_as else ""
        return f"log opened anew, because {entry.broken}{aside}" if entry.broken else "log opened"
    if isinstance(entry, KeyRotated):
        return f"key rotated from {entry.steps[0].old[:12]} to {entry.steps[-1].new[:12]}"
    if isinstance(entry, TaskAdded):
        return f"task added: {entry.title}"
    if isinstance(entry, TaskClosed):
        return f"task {entry.task}: " + ("done" if entry.proofs else f"skipped, {entry.reason}")
    if isinstance(entry, FixRun):
        line = f"fix {entry.fix}: {stage_start(entry.stage, entry.command)}{stage_end(entry)}"
        return " ".join(line.split())
    if isinstance(entry, FixEntry):
        return f"fix {entry.fix}: {str(entry.__struct_config__.tag).removeprefix('fix ')}"
    name = f"{entry.project}/{entry.check}" if entry.project else entry.check
    match entry:
        case Receipt():
            unsteady = "" if entry.held_still(binds_head=True) else f"  [{reasons.disturbance(entry)}]"
            return (
                f"{name}: {reasons.word(entry)} ({reasons.result(entry)})"
                f"  on {entry.fingerprint.tree[:12]}  {reasons.command_line(entry.command)}{unsteady}"
            )
        case WentStale():
            return f"{name}: turned STALE  on {entry.fingerprint.tree[:12]}"
        case CanaryResult():
            return f"{name}: canary {entry.verdict} ({entry.reason})"
        case Forgotten():
            return f"{name}: forgotten"
