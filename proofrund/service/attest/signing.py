"""Turning the present receipts into attestations."""

from typing import NamedTuple

import msgspec

from proofrund.core import dsse, statements
from proofrund.core.errors import ProofRunError
from proofrund.core.fix.report import STALE, FixReport, report_on
from proofrund.core.grafting import with_files
from proofrund.core.statements import SavedAs, Terms
from proofrund.core.status import Status
from proofrund.core.text import printable, some_of, storable
from proofrund.core.tree import Lookup, Node, Snapshot
from proofrund.service.attest import saved
from proofrund.service.overview import Overview, overview_of
from proofrund.service.policies import held_project
from proofrund.service.worktree import Project
from proofrund.system import git, notes
from proofrund.system.keys import load_or_make_key
from proofrund.system.rereading import is_exactly, reread


class Signed(NamedTuple):
    lines: list[bytes]
    checks: list[str]
    fix_verdict: str | None
    commit: str | None
    """Only if the files are exactly that commit's."""
    saved_as: SavedAs | None


def attest(project: Project, output: bytes | None, as_note: bool) -> Signed:
    root = project.worktree.root
    if not project.config.checks:
        raise ProofRunError("only declared checks can be attested, and there are none; run `proofrun init`")
    if held_project(project.worktree, project.path):
        raise ProofRunError("the checks were weakened; put them back, or run `proofrun accept-config`")
    found, saved_as = _overview(project, saved.path_in(root, output) if output else None)
    _require_pass(found)
    head = found.fingerprint.head
    signed = _sign(found, head if head and is_exactly(root, head, found.tree) else None, saved_as)
    if as_note:
        # Git's word is enough for files that a filter or line-end conversion made differ from their blobs.
        if not head or (not signed.commit and git.ask(root, "status", "--porcelain", "-unormal")):
            raise ProofRunError("a note speaks for a commit, and these files are not committed; use --output")
        notes.add(root, head, signed.lines)
    if output:
        try:
            with open(output, "wb") as file:
                file.writelines(line + b"\n" for line in signed.lines)
        except OSError as error:
            raise ProofRunError(f"cannot write {printable(output)}: {error.strerror}") from None
    return signed


def _overview(project: Project, output: bytes | None) -> tuple[Overview, SavedAs | None]:
    """Earlier attestations at `output` may or may not have been there during the runs."""
    root = project.worktree.root
    head, tree = snapshot = reread(root, project.ignore)
    found = overview_of(project, snapshot)
    if output is None:
        return found, None
    if not (leaf := Lookup(tree).leaf(output)):
        return found, SavedAs(storable(output), None)
    lines = saved.covered_lines(root, tree, output)
    if not lines or not all(map(dsse.is_envelope, lines)):
        raise ProofRunError(f"{printable(output)} is part of the code; choose another file")
    if found.state in (Status.PASS, Status.FAIL):
        return found, SavedAs(storable(output), leaf.hex())
    without = Snapshot(head, with_files(tree, {output: None}))
    return overview_of(project, without), SavedAs(storable(output), None)


def _require_pass(found: Overview) -> None:
    if found.log_problem:
        raise ProofRunError(f"nothing was attested, because {found.log_problem}")
    if found.state is not Status.PASS:
        lacking = [
            f"{printable(check.name)} is {check.standing.status}"
            for check in found.checks
            if check.gates and check.standing.status is not Status.PASS
        ]
        raise ProofRunError(f"nothing was attested, because {some_of(lacking)}; run `proofrun run-all`")


def _sign(found: Overview, commit: str | None, saved_as: SavedAs | None) -> Signed:
    project, key = found.project, load_or_make_key()
    receipts = {
        check.name: check.standing.receipt
        for check in found.checks
        if check.declared and check.standing.status is Status.PASS and check.standing.receipt
    }
    made = [
        statements.of_check(receipt, Terms.of(project.config, name), commit, saved_as)
        for name, receipt in receipts.items()
    ]
    if report := _fix_report(project, found.tree):
        made.append(statements.of_fix(project.name, report, commit, saved_as))
    lines = [dsse.wrap(msgspec.json.encode(statement), key) for statement in made]
    return Signed(lines, list(receipts), report.verdict if report else None, commit, saved_as)


def _fix_report(project: Project, tree: Node) -> FixReport | None:
    with project.worktree.ledger.evidence() as (history, _):
        fix = history.fixes.open_in(project.name)
        report = report_on(fix, tree.digest.hex()) if fix else None
    return report if report and report.verdict != STALE else None
