"""Judges done tasks again, by running their commands and looking at their other evidence."""

from collections.abc import Iterable, Sequence
from enum import StrEnum

import msgspec

from proofrund.checks.overview import overview
from proofrund.kernel.worktree import Project
from proofrund.tasks.comparing import Finding
from proofrund.tasks.probing import Prober
from proofrund.tasks.proofs import Evidence
from proofrund.tasks.records import DoneTask, Proof, TaskBook, TaskRechecked


class Outcome(StrEnum):
    REOPENED = "REOPENED"
    CANNOT_TELL = "CANNOT TELL"
    DONE = "DONE"


class Rechecked(msgspec.Struct, frozen=True):
    id: int
    title: str
    state: Outcome
    notes: tuple[str, ...]


Measured = dict[int, list[Finding]]
"""For each task's id, what was found about each of its measures."""


def measure(tasks: Sequence[DoneTask], prober: Prober) -> Measured:
    return {task.id: [prober.recheck(each) for each in task.measures] for task in tasks}


def changes(project: Project, book: TaskBook, measured: Measured) -> list[TaskRechecked]:
    """Returns the entries that bring the log up to date. A doubt leaves a task as it was."""
    entries = []
    for number, findings in measured.items():
        nonce, reason = book.closed[number].nonce, "; ".join(f.reopens for f in findings if f.reopens) or None
        if nonce and reason != book.reopened.get(nonce) and (reason or not any(f.doubt for f in findings)):
            entries.append(TaskRechecked(project=project.name, task=number, closing=nonce, reopened=reason))
    return entries


def judge(
    project: Project, tasks: Sequence[DoneTask], measured: Measured, book: TaskBook | None
) -> list[Rechecked]:
    """`book` is None for exported tasks."""
    evidence = Evidence(overview(project))

    def of_proof(proof: Proof) -> Finding:
        if not (reason := evidence.why_invalid(proof)):
            return Finding()
        doubt = None if book else evidence.why_unknown_in_a_clone(proof)
        return Finding(doubt=doubt) if doubt else Finding(reopens=reason)

    judged = []
    for task in tasks:
        findings = [*map(of_proof, task.proofs), *measured[task.id]]
        if book and _outcome(findings) is Outcome.CANNOT_TELL:
            findings.append(Finding(reopens=book.why_reopened(task.id) or ""))
        notes = tuple(filter(None, (note for finding in findings for note in finding)))
        judged.append(Rechecked(task.id, task.title, _outcome(findings), notes))
    return judged


def exit_code(judged: Iterable[Rechecked]) -> int:
    states = {task.state for task in judged}
    return 1 if Outcome.REOPENED in states else 0 if states == {Outcome.DONE} else 2


def _outcome(findings: Sequence[Finding]) -> Outcome:
    if any(finding.reopens for finding in findings):
        return Outcome.REOPENED
    return Outcome.CANNOT_TELL if any(finding.doubt for finding in findings) else Outcome.DONE
