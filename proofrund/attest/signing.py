"""Signs the current PASS receipts and fix verdicts as attestations."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec

from proofrund.attest import dsse, notes, saved, statements
from proofrund.attest.statements import SavedAs, Terms
from proofrund.checks import present_images
from proofrund.checks.nesting import Snapshots, label, merged, with_nested
from proofrund.checks.overview import Overview, overview_of
from proofrund.checks.status import Status
from proofrund.fix.index import Fixes
from proofrund.fix.outdated import as_it_stands
from proofrund.fix.report import STALE, FixReport, report_on
from proofrund.gate.held_checks import held_projects
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.rereading import is_exactly, reread
from proofrund.kernel.fingerprint.tree import Lookup, Node, Snapshot
from proofrund.kernel.fingerprint.tree_edits import with_files
from proofrund.kernel.host import git
from proofrund.kernel.log.keys import load_or_make_key
from proofrund.kernel.text import printable, some_of, storable
from proofrund.kernel.worktree import Project


class Signed(NamedTuple):
    lines: list[bytes]
    checks: list[str]
    fix_verdicts: list[str]
    commit: str | None
    """Set only if the files are exactly those of this commit."""
    saved_as: SavedAs | None


class _Proven(NamedTuple):
    found: Overview
    saved_as: SavedAs | None


class _Files:
    """Takes snapshots that are backed by reading every byte. A clean checkout is read only once."""

    def __init__(self, root: bytes) -> None:
        self._root = root
        self._commits: dict[tuple[str | None, bytes], str | None] = {}

    def read(self, project: Project) -> Snapshot:
        """Returns the cached snapshot if it is exactly HEAD's files, and otherwise a new one.

        The comparison with HEAD reads and hashes every file, so the cache is not taken on trust.
        """
        cached = project.full_snapshot()
        return cached if self.commit(cached) else reread(self._root, project.ignore)

    def commit(self, snapshot: Snapshot) -> str | None:
        """Returns HEAD if the files are exactly its blobs, and otherwise None."""
        head, tree = snapshot
        if (head, tree.digest) not in self._commits:
            self._commits[head, tree.digest] = head if head and is_exactly(self._root, head, tree) else None
        return self._commits[head, tree.digest]


def attest(top: Project, output: bytes | None, as_note: bool, env: Mapping[str, str]) -> Signed:
    """Signs statements for `top` and its nested projects, and adds them to HEAD's note if asked.

    `output` is the file that they will be saved in, if any. Raises unless every check that gates is PASS.
    """
    root = top.worktree.root
    files = _Files(root)
    snapshots = Snapshots(files.read)
    head, tree = snapshots.of(top)
    projects = [project.without_hashes() for project in with_nested(top, tree)]
    if not any(project.config.checks for project in projects):
        raise ProofRunError("only declared checks can be attested, and there are none; run `proofrun init`")
    if held := held_projects(top, top.path):
        where = f" in {printable(held[0].name)}" if held[0].folder != top.folder else ""
        raise ProofRunError(
            f"the checks{where} were weakened; put them back, or run `proofrun accept-config`"
        )
    present_images.look_up(projects, env)
    inside = saved.path_in(root, output) if output else None
    proven = [_proven(project, snapshots.of(project), inside) for project in projects]
    _require_pass(merged([found for found, _ in proven]))
    signed = _sign(top, [each for each in proven if each.found.project.config.checks], files)
    if as_note:
        # A filter or line-end conversion can make files differ from their blobs, so trust `git status` here.
        if not head or (not signed.commit and git.ask(root, "status", "--porcelain", "-unormal")):
            raise ProofRunError("a note speaks for a commit, and these files are not committed; use --output")
        notes.add(root, head, signed.lines)
    return signed


def _proven(project: Project, snapshot: Snapshot, output: bytes | None) -> _Proven:
    """Returns the project's statuses, and where in the worktree the attestations will be saved.

    An earlier file of attestations at `output` may have been written after the runs, so the tree is also
    tried without it.
    """
    root, (head, tree) = project.worktree.root, snapshot
    found = overview_of(project, snapshot, own_key_only=True)
    if output is None:
        return _Proven(found, None)
    if not (leaf := Lookup(tree).leaf(output)):
        return _Proven(found, SavedAs(storable(output), None))
    lines = saved.covered_lines(root, tree, output)
    if not lines or not all(map(dsse.is_envelope, lines)):
        raise ProofRunError(f"{printable(output)} is part of the code; choose another file")
    if found.state in (Status.PASS, Status.FAIL):
        return _Proven(found, SavedAs(storable(output), leaf.hex()))
    without = Snapshot(head, with_files(tree, {output: None}))
    return _Proven(overview_of(project, without, own_key_only=True), SavedAs(storable(output), None))


def _require_pass(found: Overview) -> None:
    if found.log_problem:
        raise ProofRunError(f"nothing was attested, because {found.log_problem}")
    if found.state is not Status.PASS:
        lacking = [
            f"{printable(check.name)} is {check.standing.status}"
            for check in found.checks
            if check.gates and check.standing.status is not Status.PASS
        ]
        raise ProofRunError(f"nothing was attested, because {some_of(lacking)}; run `proofrun gate`")


def _sign(top: Project, proven: Sequence[_Proven], files: _Files) -> Signed:
    made, names, verdicts, commits = [], [], [], []
    for found, saved_as in proven:
        project, commit = found.project, files.commit(Snapshot(found.fingerprint.head, found.tree))
        commits.append(commit)
        for check in found.checks:
            status, receipt, *_ = check.standing
            if check.declared and receipt and status is Status.PASS:
                made.append(
                    statements.of_check(receipt, Terms.of(project.config, check.name), commit, saved_as)
                )
                names.append(label(top, project, check.name))
        if report := _fix_report(project, found.tree):
            made.append(statements.of_fix(project.name, report, commit, saved_as))
            verdicts.append(report.verdict)
    key = load_or_make_key()
    lines = [dsse.wrap(msgspec.json.encode(statement), key) for statement in made]
    return Signed(lines, names, verdicts, commits[0] if all(commits) else None, proven[0].saved_as)


def _fix_report(project: Project, tree: Node) -> FixReport | None:
    """Returns the report on the project's open fix, or None if there is none, or it is stale or a task."""
    with project.worktree.log.evidence() as (history, _):
        fix = history.index(Fixes).open_in(project.name)
        digest = tree.digest.hex()
        report = report_on(as_it_stands(project, fix, digest), digest) if fix else None
    return report if report and report.verdict != STALE and not report.task_checks else None
