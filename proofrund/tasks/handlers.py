"""Carries out the `task` commands."""

import os

from proofrund.checks.overview import overview
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.requester import JobRequester
from proofrund.kernel.text import as_json, printable
from proofrund.kernel.worktree import Project
from proofrund.tasks import messages, proofs
from proofrund.tasks.views import tasks_text


def add(message: messages.TaskAdd, requester: JobRequester) -> None:
    numbered = zip(proofs.add(requester.project, message.titles, message.parent), message.titles, strict=True)
    requester.say_lines(f"{number}  {printable(title)}" for number, title in numbered)


def done(message: messages.TaskDone, requester: JobRequester) -> None:
    checks, files = _evidence(requester.project, message, requester.cwd)
    proofs.finish(requester.project, message.number, checks, message.fix, files)
    requester.say(f"task {message.number} is done\n")


def skip(message: messages.TaskSkip, requester: JobRequester) -> None:
    proofs.skip(requester.project, message.number, message.reason)
    requester.say(f"task {message.number} is skipped\n")


def list_tasks(message: messages.TaskList, requester: JobRequester) -> None:
    if (found := overview(requester.project, requester.progress)).log_problem:
        raise ProofRunError(found.log_problem)
    listed = proofs.tasks(found)
    requester.say(as_json({"tasks": listed}) if message.json else tasks_text(listed))


def _evidence(project: Project, message: messages.TaskDone, cwd: bytes) -> tuple[list[str], list[bytes]]:
    """Returns the check names and file paths, with each positional argument sorted into one or the other."""
    checks, files = list(message.checks), list(message.files)
    for word in message.words:
        is_path = os.path.lexists(os.path.join(cwd, word))
        if is_path and os.fsdecode(word) in project.config.checks:
            raise ProofRunError(f"{printable(word)} is a check and a path; say --check or --file")
        (files if is_path else checks).append(word)
    return [os.fsdecode(name) for name in checks], [os.path.join(cwd, file) for file in files]
