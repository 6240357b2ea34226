"""Adds and closes tasks, and checks their evidence against the current code."""

import os
from collections.abc import Sequence

from proofrund.checks.overview import CheckStatus, Overview, overview
from proofrund.checks.status import Cause, Status
from proofrund.fix.rules import VERIFIED
from proofrund.fix.signed_reports import open_fix
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.tree import FOLDER, Leaf, Lookup
from proofrund.kernel.host.spelling import as_on_disk
from proofrund.kernel.text import printable, storable
from proofrund.kernel.worktree import Project
from proofrund.tasks.records import Measure, Probe, Proof, Task, TaskAdded, TaskBook, TaskClosed, Tasks


class Evidence:
    """Tells whether proofs hold on one snapshot of the code."""

    def __init__(self, found: Overview) -> None:
        self._found, self._files = found, Lookup(found.tree)
        self._checks = {check.name: check for check in found.checks}

    def why_invalid(self, proof: Proof) -> str | None:
        found = self._found
        if proof.kind == "file":
            is_same = _leaf(self._files, proof.name.encode()).hex() == proof.digest
            return None if is_same else f"{proof.name} has changed"
        if proof.kind == "fix" and found.fix and found.fix.id == proof.name:
            return None if found.fix.verdict == VERIFIED else f"its fix is {found.fix.verdict}"
        if proof.kind == "fix":
            return None if found.fingerprint.tree == proof.digest else "files have changed since its fix"
        check = self._checks.get(proof.name)
        if not check or (check.standing.receipt and check.standing.receipt.invocation != proof.digest):
            return f"{proof.name} is no longer the same check"
        return None if _passes_on_these_files(check) else f"{proof.name} is {check.standing.status}"

    def why_unknown_in_a_clone(self, proof: Proof) -> str | None:
        """Returns a reason if an invalid proof may only lack the records of the worktree that made it."""
        if proof.kind == "fix":
            return "its fix is not VERIFIED here"
        check = self._checks.get(proof.name) if proof.kind == "check" else None
        if check and check.standing.status in (Status.NOT_RUN, Status.STALE):
            return f"{proof.name} is {check.standing.status}; run it first"
        return None


def tasks(found: Overview) -> list[Task]:
    """Returns the project's tasks, and runs nothing. A task whose evidence no longer holds is REOPENED."""
    return _book(found.project).tasks(Evidence(found).why_invalid)


def verified_book(project: Project) -> TaskBook:
    """Returns the project's task entries, or raises if the log does not verify."""
    with project.worktree.log.evidence() as (_, problem):
        if problem:
            raise ProofRunError(problem)
    return _book(project)


def add(project: Project, titles: Sequence[str], parent: int | None = None) -> list[int]:
    """Adds a task for each title, and returns their numbers."""
    if parent is not None:
        _require_task(_book(project), parent)
    entries = [
        TaskAdded(project=project.name, nonce=os.urandom(8).hex(), title=t, parent=parent) for t in titles
    ]
    project.worktree.log.append(*entries)
    nonces = {entry.nonce for entry in entries}
    return [number for number, added in enumerate(_book(project).added, 1) if added.nonce in nonces]


def skip(project: Project, number: int, reason: str) -> None:
    _close(project, TaskClosed(project=project.name, task=number, reason=reason))


def finish(project: Project, number: int, proofs: Sequence[Proof], measures: Sequence[Measure]) -> None:
    nonce = os.urandom(8).hex() if measures else None
    entry = TaskClosed(
        project=project.name, task=number, proofs=tuple(proofs), measures=tuple(measures), nonce=nonce
    )
    _close(project, entry)


def earlier_probes(project: Project, number: int) -> list[Probe]:
    """Returns the probes that a task was last done with. Raises if it cannot be closed."""
    _require_closable(book := _book(project), number)
    return [measure.probe for measure in book.closed[number].measures] if number in book.closed else []


def proofs_of(project: Project, checks: Sequence[str], fix: bool, files: Sequence[bytes]) -> list[Proof]:
    """Raises if any of the evidence does not hold. `files` are absolute paths."""
    found = overview(project)
    proofs = [_check_proof(found.named(name)) for name in checks] + [
        _file_proof(found, path) for path in files
    ]
    if fix:
        if not found.fix or found.fix.verdict != VERIFIED:
            raise ProofRunError(
                f"the fix is {found.fix.verdict}, not VERIFIED" if found.fix else "no fix is open"
            )
        if open_fix(project).opened.task_checks:
            raise ProofRunError("`proofrun drive` proves no bug fixed; name the checks instead of --fix")
        proofs.append(Proof("fix", found.fix.id, found.fingerprint.tree))
    return proofs


def _passes_on_these_files(check: CheckStatus) -> bool:
    status, receipt, cause, *_ = check.standing
    if cause is Cause.HEAD_MOVED and receipt:  # evidence is bound by content, so a commit reopens nothing
        return receipt.passed and not (check.declared and check.declared.max_age)
    return status is Status.PASS


def _check_proof(check: CheckStatus) -> Proof:
    if not check.standing.receipt or not _passes_on_these_files(check):
        raise ProofRunError(
            f"{printable(check.name)} is {check.standing.status}, so it is no evidence; run it first"
        )
    return Proof("check", check.name, check.standing.receipt.invocation)


def _file_proof(found: Overview, path: bytes) -> Proof:
    folder, name = os.path.split(os.path.normpath(path))
    place = as_on_disk(os.path.join(os.path.realpath(folder), name))
    inner = os.path.relpath(place, found.project.worktree.root)
    files = Lookup(found.tree)
    leaf = _leaf(files, inner)
    unreadable = inner in found.tree.unreadable or files.folder(b"" if inner == b"." else inner).unreadable
    if not leaf or unreadable or storable(inner).encode() != inner:
        raise ProofRunError(
            f"{printable(inner)} is no evidence: it is missing, ignored, unreadable or outside"
        )
    return Proof("file", inner.decode(), leaf.hex())


def _leaf(files: Lookup, path: bytes) -> Leaf:
    """Returns the kind and hash of the file or folder at `path`, or empty bytes if there is none."""
    return FOLDER + files.folder(b"").digest if path == b"." else files.leaf(path) or b""


def _close(project: Project, entry: TaskClosed) -> None:
    _require_closable(_book(project), entry.task)
    project.worktree.log.append(entry)


def _require_closable(book: TaskBook, task: int) -> None:
    _require_task(book, task)
    if parts := [str(number) for number, added in enumerate(book.added, 1) if added.parent == task]:
        raise ProofRunError(f"task {task} was split, and closes with its parts: {', '.join(parts)}")


def _require_task(book: TaskBook, number: int) -> None:
    if not 1 <= number <= len(book.added):
        raise ProofRunError(f"there is no task {number}; see `proofrun task list`")


def _book(project: Project) -> TaskBook:
    with project.worktree.log.evidence() as (history, _):
        book = history.index(Tasks).by_project[project.name]
        return TaskBook(list(book.added), dict(book.closed), dict(book.reopened))
