"""`fix drive`."""

import os
from pathlib import Path

from msgspec.structs import replace

from proofrund import protocol
from proofrund.core.errors import ProofRunError, UsageError
from proofrund.core.fix.report import FixReport
from proofrund.core.redaction import Redactor
from proofrund.core.text import printable
from proofrund.core.tree import differences
from proofrund.engine.narrator import Narrator
from proofrund.service.copies import archive_of
from proofrund.service.fix import opening, package, reports
from proofrund.service.fix.drive import Drive
from proofrund.service.overview import swept
from proofrund.service.runs import announced
from proofrund.service.worktree import Project
from proofrund.system.hashing import Progress
from proofrund.system.process import Caller
from proofrund.views import fix as views

_TITLE_LENGTH = 100


def drive(
    project: Project, job: protocol.FixDrive, caller: Caller, progress: Progress, narrator: Narrator
) -> FixReport:
    options = protocol.FixInit(job.repro, job.suites, job.terms)
    commands = opening.commands_of(project, options, caller.cwd, caller.env)
    if not commands[1:]:
        commands += opening.detected_suites(project)
    if not commands[1:]:  # said before an agent is paid for
        raise ProofRunError("no suite is declared or detected, so no patch could be VERIFIED; give --suite")
    opening.require_readiness(project, commands, job.terms, caller.env)
    folder = _output_folder(caller.cwd, job.output) if job.output else None
    narrator.say(views.commands_text(commands))
    project.tracker.follow()
    start = swept(project, progress)
    opened, _ = opening.snapshot(project, archive_of(project), commands, options, *start)
    title = Redactor(caller.env).output(job.bug.strip().splitlines()[0].encode()).decode(errors="replace")
    ledger = project.worktree.ledger
    with ledger.evidence() as (history, _):
        replaced = history.fixes.open_in(project.name)
    if set_aside := ledger.append(replace(opened, title=title.lstrip("# ")[:_TITLE_LENGTH])):
        caller.streams.warn(views.set_aside_text(set_aside))
    if replaced:
        narrator.say(f"This replaces the open fix {replaced.opened.fix}.\n")
    repair = Drive(project, reports.fix_by_id(project, opened.fix), start, job, caller, narrator)
    try:
        with announced(project, "fix"):
            repair.run()
    finally:
        fix = reports.fix_by_id(project, opened.fix)
        tree = fix.patch_check.fingerprint.tree if fix.patch_check else opened.unfixed
        folder = folder or Path(os.fsdecode(ledger.file.folder), "evidence", opened.fix)
        report = package.export(project, folder, tree, repair.transcripts, fix)
        narrator.say(views.attempts_text(fix) + f"The evidence is in {printable(str(folder))}\n")
    if edited := [printable(path) for _, path in differences(start.tree, swept(project, progress).tree)]:
        narrator.say(views.edited_meanwhile_text(edited))
    if not job.json:  # that report is signed
        report.next_step = views.after_repair(
            report, printable(str(folder)), bool(repair.transcripts), bool(edited)
        )
    return report


def _output_folder(cwd: bytes, output: bytes) -> Path:
    """Refused now, and not when the work is done."""
    folder = Path(os.fsdecode(os.path.join(cwd, output)))
    if os.path.lexists(folder):
        raise UsageError(f"{printable(str(folder))} exists; --output needs a new folder")
    parent = next(parent for parent in folder.parents if os.path.lexists(parent))
    if not parent.is_dir() or not os.access(parent, os.W_OK | os.X_OK):
        raise UsageError(f"--output: cannot make a folder in {printable(str(parent))}")
    return folder
