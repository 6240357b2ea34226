"""`status --staged` and `run-all --staged`."""

import os
from functools import partial

from msgspec.structs import replace

from proofrund import protocol
from proofrund.core.status import Status
from proofrund.engine import checks
from proofrund.engine.questions import describe
from proofrund.service import batches, staged
from proofrund.service.nesting import as_one
from proofrund.service.overview import overview_of
from proofrund.service.staged import Staged
from proofrund.service.worktree import Project
from proofrund.system.hashing import Progress
from proofrund.system.process import Caller
from proofrund.views import gate as views


def perform(project: Project, request: protocol.Request, caller: Caller, progress: Progress) -> int:
    version = staged.staged(project, caller, progress)
    if isinstance(job := request.command, protocol.RunAll):
        return _run(version, job, caller, progress)
    assert isinstance(job, protocol.StagedStatus)
    found = as_one([overview_of(each, version.snapshot) for each in version.projects])
    code, stdout, stderr = describe(replace(request, command=protocol.Status(job.strict, job.json)), found)
    caller.streams.say(stdout)
    caller.streams.warn(stderr)
    if found.state is not Status.PASS:
        caller.streams.warn(views.staged_advice(version.unstaged))
    return code


def _run(version: Staged, job: protocol.RunAll, caller: Caller, progress: Progress) -> int:
    """Names given with `--only` are the top project's."""
    top = version.projects[0]
    with_checks = [project for project in version.projects if project.config.checks]
    went_well = True
    for project in with_checks if with_checks and not job.only else [top]:
        names = batches.choose(project, [os.fsdecode(name) for name in job.only], False, progress)
        if job.stale:
            found = overview_of(project, version.snapshot)
            names = [name for name in names if found.named(name).standing.status is not Status.PASS]
        if names:
            caller.streams.say(views.project_heading(top, project))
        in_a_copy = partial(staged.run, project, version.snapshot)
        went_well &= checks.run_named(project, names, caller, progress, job.jobs, job.timeout, in_a_copy)
    return 0 if went_well else 1
