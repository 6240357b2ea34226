"""Carries out `task recheck` and `task export`."""

import os
from collections.abc import Sequence

from msgspec.structs import replace

from proofrund.kernel.dotenv_secrets import redactor_in
from proofrund.kernel.errors import ProofRunError, error_line
from proofrund.kernel.host.folders import real_path
from proofrund.kernel.requester import JobRequester
from proofrund.kernel.text import as_json, counted, printable, storable
from proofrund.kernel.worktree import Project
from proofrund.tasks import exported, messages, proofs, recheck, views
from proofrund.tasks.probing import Prober
from proofrund.tasks.records import DoneTask


def recheck_tasks(message: messages.TaskRecheck, requester: JobRequester) -> int:
    if message.file is None:
        project = requester.project
        book = proofs.verified_book(project)
        numbers = [part for number in message.numbers for part in book.done_parts(number) or [number]]
        tasks = _chosen(book.done(), numbers)
    else:
        file = exported.read(os.path.join(requester.cwd, message.file))
        project, book = _project_of(file, requester), None
        tasks = _chosen(file.tasks, message.numbers)
    if message.dry_run and tasks:
        requester.say(views.probes_text(tasks))
        return 0
    measured = recheck.measure(tasks, Prober(project.worktree.root, requester.caller, message.timeout))
    if book and (entries := recheck.changes(project, book, measured)):
        try:
            project.worktree.log.append(*entries)
        except (ProofRunError, OSError) as error:
            requester.warn(error_line(ProofRunError(f"the result was not recorded: {error}")))
    judged = recheck.judge(project, tasks, measured, book)
    requester.say(as_json({"tasks": judged}) if message.json else views.recheck_text(judged))
    return recheck.exit_code(judged)


def export(message: messages.TaskExport, requester: JobRequester) -> None:
    project = requester.project
    if not (done := proofs.verified_book(project).done()):
        raise ProofRunError("no task is done, so there is nothing to export")
    redactor = redactor_in(project.path, requester.env)
    tasks = tuple(replace(task, title=storable(redactor.output(task.title.encode()))) for task in done)
    file, inner_path = exported.TaskFile("proofrun-tasks/v1", project.name, tasks), None
    if message.file is None:
        requester.say(as_json(file))
    else:
        path = real_path(os.path.join(requester.cwd, message.file))
        inner_path = os.path.relpath(path, project.worktree.root)
        exported.write(path, file)
        requester.say(f"exported {counted(len(tasks), 'task')} to {printable(message.file)}\n")
    for obstacle in exported.obstacles(file, inner_path):
        requester.warn(f"proofrun: {obstacle}, so it will not hold in a clone\n")


def _project_of(file: exported.TaskFile, requester: JobRequester) -> Project:
    root = requester.worktree.root
    folder = os.path.normpath(os.path.join(root, file.project.encode()))
    if not (folder + b"/").startswith(root + b"/") or not os.path.isdir(folder):
        raise ProofRunError(
            f"the tasks are of {printable(file.project)}, which is no folder of this worktree"
        )
    return requester.project_at(folder)


def _chosen(tasks: Sequence[DoneTask], numbers: Sequence[int]) -> list[DoneTask]:
    known = {task.id for task in tasks}
    if len(known) < len(tasks):
        raise ProofRunError("two of the tasks have the same id")
    if unknown := [number for number in numbers if number not in known]:
        raise ProofRunError(f"task {unknown[0]} is not among the done tasks, so it cannot be rechecked")
    return [task for task in tasks if not numbers or task.id in numbers]
