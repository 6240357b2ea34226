"""`task`."""

import os

from proofrund import protocol
from proofrund.core.errors import ProofRunError
from proofrund.core.text import printable
from proofrund.service import tasks
from proofrund.service.overview import overview
from proofrund.service.worktree import Project
from proofrund.system.hashing import Progress
from proofrund.views.report import as_json
from proofrund.views.tasks import tasks_text


def perform(project: Project, job: protocol.TaskJob, cwd: bytes, progress: Progress) -> str:
    """Gives what to print."""
    match job:
        case protocol.TaskAdd():
            numbered = zip(tasks.add(project, job.titles, job.parent), job.titles, strict=True)
            return "".join(f"{number}  {printable(title)}\n" for number, title in numbered)
        case protocol.TaskDone():
            checks, files = _evidence(project, job, cwd)
            tasks.finish(project, job.number, checks, job.fix, files)
            return f"task {job.number} is done\n"
        case protocol.TaskSkip():
            tasks.skip(project, job.number, job.reason)
            return f"task {job.number} is skipped\n"
    if (found := overview(project, progress)).log_problem:
        raise ProofRunError(found.log_problem)
    listed = tasks.tasks(found)
    return as_json({"tasks": listed}) if job.json else tasks_text(listed)


def _evidence(project: Project, job: protocol.TaskDone, cwd: bytes) -> tuple[list[str], list[bytes]]:
    """The checks' names and the files' paths, with the bare words sorted into them."""
    checks, files = list(job.checks), list(job.files)
    for word in job.words:
        is_path = os.path.lexists(os.path.join(cwd, word))
        if is_path and os.fsdecode(word) in project.config.checks:
            raise ProofRunError(f"{printable(word)} is a check and a path; say --check or --file")
        (files if is_path else checks).append(word)
    return [os.fsdecode(name) for name in checks], [os.path.join(cwd, file) for file in files]
