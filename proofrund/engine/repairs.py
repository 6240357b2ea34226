"""`fix drive`."""

import os
from pathlib import Path

from msgspec.structs import replace

from proofrund import protocol
from proofrund.core.errors import UsageError
from proofrund.core.fix.report import FixReport
from proofrund.core.fix.rules import VERIFIED
from proofrund.core.redaction import Redactor
from proofrund.core.text import printable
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
    opening.require_readiness(project, commands, job.terms, caller.env)
    folder = Path(os.fsdecode(os.path.join(caller.cwd, job.output))) if job.output else None
    if folder and os.path.lexists(folder):
        raise UsageError(f"{folder} exists; --output needs a new folder")
    narrator.say(views.commands_text(commands))
    project.tracker.follow()
    start = swept(project, progress)
    opened, _ = opening.snapshot(project, archive_of(project), commands, options, *start)
    title = Redactor(caller.env).output(job.bug.strip().splitlines()[0].encode()).decode(errors="replace")
    ledger = project.worktree.ledger
    ledger.append(replace(opened, title=title.lstrip("# ")[:_TITLE_LENGTH]))
    repair = Drive(project, reports.open_fix(project), start, job, caller, narrator)
    try:
        with announced(project, "fix"):
            repair.run()
    finally:
        fix = reports.open_fix(project)
        tree = fix.checks[-1].fingerprint.tree if fix.checks else opened.unfixed
        folder = folder or Path(os.fsdecode(ledger.file.folder), "evidence", opened.fix)
        report = package.export(project, folder, tree, repair.transcripts)
        narrator.say(views.attempts_text(fix) + f"The evidence is in {printable(str(folder))}\n")
    if not job.json and fix.checks:  # that report is signed, and speaks of the patched code
        is_good = report.verdict == VERIFIED
        report.next_step = "proofrun fix apply, or proofrun fix deliver" if is_good else "read the evidence"
    return report
