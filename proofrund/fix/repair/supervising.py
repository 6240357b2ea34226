"""Opens a repair or a task, runs its loop, and leaves an evidence package however that ends."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec.structs import replace

from proofrund.fix import signed_reports, views
from proofrund.fix.evidence import package
from proofrund.fix.index import Fixes
from proofrund.fix.messages import Assignment
from proofrund.fix.records import FixOpened
from proofrund.fix.repair.drive import Drive
from proofrund.fix.repair.presets import PRESETS, commands_of
from proofrund.fix.repair.readiness import readiness
from proofrund.fix.report import FixReport
from proofrund.fix.stage_printer import StagePrinter
from proofrund.kernel.dotenv_secrets import redactor_in
from proofrund.kernel.errors import ProofRunError, UsageError
from proofrund.kernel.fingerprint.hashing import Progress
from proofrund.kernel.fingerprint.tree import Snapshot, differences
from proofrund.kernel.host.process import Caller
from proofrund.kernel.runner.command import Command
from proofrund.kernel.text import printable, some_of
from proofrund.kernel.worktree import Project

_TITLE_LENGTH = 100


class Supervisor:
    def __init__(
        self, project: Project, job: Assignment, caller: Caller, progress: Progress, printer: StagePrinter
    ) -> None:
        if not job.text.strip() or not job.agent.strip():
            raise UsageError("the agent and what it is to do must not be empty")
        self._project, self._job, self._caller = project, job, caller
        self._progress, self._printer = progress, printer
        self._folder = _output_folder(caller.cwd, job.output) if job.output else None
        here = os.fsdecode(project.worktree.relative(caller.cwd))
        self._agent = Command(("sh", "-c", commands_of(job.agent).editing), here)

    def dry_run(self, commands: Mapping[str, Command], notes: str) -> None:
        """Prints what would run. Raises if a program is missing."""
        text, missing = readiness(self._project, {"agent": self._agent, **commands}, self._caller)
        self._printer.say(f"{text}{notes}A dry run: nothing was run or written.\n")
        _require_none(missing)

    def run(self, kind: type[Drive], open_on: Callable[[Snapshot], FixOpened]) -> FixReport:
        """Runs the loop on the present code. `open_on` archives that code, and returns the first record."""
        project, job, printer = self._project, self._job, self._printer
        if job.agent.strip() in PRESETS:  # any other command is left to the shell
            _require_none(readiness(project, {"agent": self._agent}, self._caller).missing)
        project.tracker.follow()
        start = project.full_snapshot(self._progress)
        opened = self._open(open_on(start))
        loop = kind(project, signed_reports.fix_by_id(project, opened.fix), start, job, self._caller, printer)
        try:
            with project.shown_as_running("fix"):
                loop.run()
        finally:
            fix = signed_reports.fix_by_id(project, opened.fix)
            tree = fix.patch_check.fingerprint.tree if fix.patch_check else opened.unfixed
            folder = self._folder or Path(
                os.fsdecode(project.worktree.log.file.folder), "evidence", opened.fix
            )
            report = package.export(project, folder, tree, loop.transcripts, fix)
            printer.say(views.attempts_text(fix) + f"The evidence is in {printable(str(folder))}\n")
        now = project.full_snapshot(self._progress).tree
        if edited := [printable(path) for _, path in differences(start.tree, now)]:
            printer.say(views.edited_meanwhile_text(edited))
        if not job.json:  # the JSON report is signed, so it must not be changed
            report.next_step = views.after_repair(
                report, printable(str(folder)), bool(loop.transcripts), bool(edited), kind.command_name
            )
        return report

    def _open(self, opened: FixOpened) -> FixOpened:
        caller, log = self._caller, self._project.worktree.log
        first_line = self._job.text.strip().splitlines()[0].encode()
        title = redactor_in(caller.cwd, caller.env).output(first_line).decode(errors="replace")
        with log.evidence() as (history, _):
            replaced = history.index(Fixes).open_in(self._project.name)
        if set_aside := log.append(replace(opened, title=title.lstrip("# ")[:_TITLE_LENGTH])):
            caller.streams.warn(views.set_aside_text(set_aside))
        if replaced:
            self._printer.say(f"This replaces the open fix {replaced.opened.fix}.\n")
        return opened


def _require_none(missing: list[str]) -> None:
    if missing:
        raise ProofRunError(f"not found: {some_of(missing)}; install that, or put it on PATH")


def _output_folder(cwd: bytes, output: bytes) -> Path:
    """Returns the `--output` folder. An unusable one is refused now, before any work is done."""
    folder = Path(os.fsdecode(os.path.join(cwd, output)))
    if os.path.lexists(folder):
        raise UsageError(f"{printable(str(folder))} exists; --output needs a new folder")
    parent = next(parent for parent in folder.parents if os.path.lexists(parent))
    if not parent.is_dir() or not os.access(parent, os.W_OK | os.X_OK):
        raise UsageError(f"--output: cannot make a folder in {printable(str(parent))}")
    return folder
