"""Carries out the `task` commands."""

import os
import shlex

from msgspec.structs import replace

from proofrund.checks.overview import overview
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.host.folders import real_path
from proofrund.kernel.requester import JobRequester
from proofrund.kernel.text import as_json, printable, storable
from proofrund.kernel.worktree import Project
from proofrund.tasks import messages, proofs
from proofrund.tasks.records import MeasureKind, Probe
from proofrund.tasks.views import tasks_text


def add(message: messages.TaskAdd, requester: JobRequester) -> None:
    numbered = zip(proofs.add(requester.project, message.titles, message.parent), message.titles, strict=True)
    requester.say_lines(f"{number}  {printable(title)}" for number, title in numbered)


def done(message: messages.TaskDone, requester: JobRequester) -> None:
    project = requester.project
    checks, files = _evidence(project, message, requester.cwd)
    if not (checks or message.fix or files or message.scopes or message.values):
        raise ProofRunError("a task is done only on evidence")  # it would be recorded as skipped
    found = proofs.proofs_of(project, checks, message.fix, files)
    measures = []
    if probes := _probes(project, message, requester.cwd):
        from proofrund.tasks.probing import Prober  # slow to import

        measures = list(map(Prober(project.worktree.root, requester.caller).measure, probes))
    proofs.finish(project, message.number, found, measures)
    requester.say(f"task {message.number} is done\n")
    requester.say_lines(printable(f"  {each}, from `{each.probe.command}`") for each in measures)


def skip(message: messages.TaskSkip, requester: JobRequester) -> None:
    proofs.skip(requester.project, message.number, message.reason)
    requester.say(f"task {message.number} is skipped\n")


def list_tasks(message: messages.TaskList, requester: JobRequester) -> int:
    if (found := overview(requester.project, requester.progress)).log_problem:
        raise ProofRunError(found.log_problem)
    listed = proofs.tasks(found)
    requester.say(as_json({"tasks": listed}) if message.json else tasks_text(listed))
    return int(message.strict and any(task.is_open for task in listed))


def _probes(project: Project, message: messages.TaskDone, cwd: bytes) -> list[Probe]:
    """Returns the probes that were given. They must include each kind that the task had before.

    Dropping an earlier one would end its rechecks unnoticed, and running it would run someone else's command.
    """
    inner = os.path.relpath(real_path(cwd), project.worktree.root)
    given: dict[MeasureKind, tuple[str, ...]] = {"scope": message.scopes, "value": message.values}
    if any(given.values()) and storable(inner).encode() != inner:
        raise ProofRunError("this folder's name is not UTF-8, so a command cannot be recorded in it")
    folder = "" if inner == b"." else storable(inner)
    if missing := [each for each in proofs.earlier_probes(project, message.number) if not given[each.kind]]:
        again = " ".join(f"--{each.kind} {shlex.quote(each.command)}" for each in missing)
        where = f" in {missing[0].folder or '.'}/" if missing[0].folder != folder else ""
        raise ProofRunError(
            printable(
                f"task {message.number} was done{where} with {again}; give that again, or another command"
            )
        )
    probes = [Probe(kind, line, folder) for kind, lines in given.items() for line in dict.fromkeys(lines)]
    return [replace(probe, timeout=message.timeout or probe.timeout) for probe in probes]


def _evidence(project: Project, message: messages.TaskDone, cwd: bytes) -> tuple[list[str], list[bytes]]:
    """Returns the check names and file paths, with each positional argument sorted into one or the other."""
    checks, files = list(message.checks), list(message.files)
    for word in message.words:
        is_path = os.path.lexists(os.path.join(cwd, word))
        if is_path and os.fsdecode(word) in project.config.checks:
            raise ProofRunError(f"{printable(word)} is a check and a path; say --check or --file")
        (files if is_path else checks).append(word)
    return [os.fsdecode(name) for name in checks], [os.path.join(cwd, file) for file in files]
