"""Holding attestations against a checkout. It reads no private key, log or cache, and writes nothing."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from proofrund.core import dsse, statements
from proofrund.core.attested import Mismatch, Part, Wanted, mismatch, strictest_age
from proofrund.core.config import Config
from proofrund.core.errors import ConfigError, ProofRunError
from proofrund.core.grafting import with_files
from proofrund.core.policy import weakenings
from proofrund.core.statements import TREE_DIGEST, Attested, CheckStatement, FixStatement, SavedAs, Terms
from proofrund.core.text import storable
from proofrund.core.tree import Lookup, Node
from proofrund.service.attest import saved
from proofrund.service.gate import commit_of
from proofrund.service.policies import project_at
from proofrund.service.worktree import Project
from proofrund.system import git, notes
from proofrund.system.keys import PublicKey, parse_public_keys
from proofrund.system.rereading import differences, reread

KEYS_NAME = ".proofrun-keys"


class Finding(NamedTuple):
    check: str
    signer: str | None
    mismatch: Mismatch | None


class Verification(NamedTuple):
    findings: list[Finding]
    """One for each check that gates, here or in the base."""
    fix_verdicts: list[str]
    untrusted: int
    unreadable: int
    uncommitted: list[str]
    """Where the files do not match: those that are not as HEAD has them, which is the usual cause."""

    @property
    def holds(self) -> bool:
        return bool(self.findings) and not any(finding.mismatch for finding in self.findings)


class _Checkout:
    def __init__(self, project: Project, file: bytes | None, trusted: Sequence[PublicKey]) -> None:
        self._project, self._root, self._trusted = project, project.worktree.root, trusted
        self.head, self._tree = reread(self._root, project.ignore)
        path = saved.path_in(self._root, file) if file else None
        # Under a name such as `os.py`, even a file of pure evidence would change what the code does.
        self._file = path if path and path.endswith(b".jsonl") else None
        self.trees = cache(self._trees)

    def subjects(self, check: str, saved_as: SavedAs | None) -> set[str]:
        try:
            found = [self._project.subject(check).of(tree) for tree in self.trees(saved_as)]
        except ConfigError:  # the inputs match no file here
            return set()
        return {subject.digest.hex() for subject in found if not subject.unreadable}

    def uncommitted(self) -> list[str]:
        paths = differences(self._root, self.head, self.trees(None)[-1]) if self.head else ()
        return [storable(path) for path in paths]

    def _trees(self, saved_as: SavedAs | None) -> list[Node]:
        """The files as they are, and as they were before the attestations were put among them."""
        paths = {self._file, saved_as.path.encode() if saved_as else None}
        before = with_files(self._tree, {path: None for path in paths if path and self._is_evidence(path)})
        if saved_as and saved_as.displaced and not Lookup(before).leaf(saved_as.path.encode()):
            before = with_files(before, {saved_as.path.encode(): bytes.fromhex(saved_as.displaced)})
        return [self._tree] if before is self._tree else [self._tree, before]

    def _is_evidence(self, path: bytes) -> bool:
        opened = [
            dsse.unwrap(line, self._trusted) for line in saved.covered_lines(self._root, self._tree, path)
        ]
        return bool(opened) and all(each and each.is_bare for each in opened)


def verify(
    project: Project, cwd: bytes, file: bytes | None, keys: Sequence[PublicKey], base: str | None
) -> Verification:
    base_commit = None if base is None else commit_of(project, base)
    trusted = [*keys, *_keys_at(project, base_commit)]
    if not trusted:
        raise ProofRunError(f"no signer is trusted; give --key, or a --base that has a {KEYS_NAME}")
    theirs = project_at(project.worktree, cwd, base_commit) if base_commit else None
    base_config = theirs.config if theirs else Config()
    if not project.config.checks and not base_config.checks:
        raise ProofRunError("no commands are declared here, so there is nothing to verify")
    checkout = _Checkout(project, file, trusted)
    lines = dsse.lines_of(saved.read(file) if file else _note(project, checkout.head))
    envelopes = list(filter(dsse.is_envelope, lines))
    opened = [each for line in envelopes if (each := dsse.unwrap(line, trusted))]
    signed = [(each.signer, statements.parse(each.payload)) for each in opened]
    passes = [
        (signer, statement.predicate.configuration[0].annotations)
        for signer, statement in signed
        if isinstance(statement, CheckStatement)
    ]
    ours = project.config if theirs and theirs.folder == project.folder else Config()
    weakened = weakenings(base_config, ours)
    findings = [
        Finding(name, None, Mismatch(Part.COMMANDS, f"it is weaker than in {base}: {how}"))
        for name, how in weakened.items()
    ]
    absent = (
        Mismatch(Part.SIGNER, "no trusted key has attested it")
        if len(opened) < len(envelopes) or not opened
        else Mismatch(Part.COMMANDS, "it is required, and was not attested")
    )
    for name in project.config.gating():
        if name not in weakened:
            closest = _closest(project, name, base_config, checkout, passes)
            findings.append(closest or Finding(name, None, absent))
    verdicts = {
        statement.predicate.verdict
        for _, statement in signed
        if isinstance(statement, FixStatement) and _speaks_of(statement, project, checkout)
    }
    unreadable = len(lines) - len(envelopes) + sum(statement is None for _, statement in signed)
    files_differ = any(each.mismatch and each.mismatch.part is Part.FILES for each in findings)
    uncommitted = checkout.uncommitted() if files_differ else []
    return Verification(findings, sorted(verdicts), len(envelopes) - len(opened), unreadable, uncommitted)


def _closest(
    project: Project, name: str, base: Config, checkout: _Checkout, passes: Sequence[tuple[str, Attested]]
) -> Finding | None:
    terms = Terms.of(project.config, name)
    if name in base.gating():
        in_base = Terms.of(base, name)
        binds_head = terms.binds_head or in_base.binds_head
        terms = replace(terms, binds_head=binds_head, max_age=strictest_age(terms, in_base))
    wanted = Wanted(project.invocations[name], terms, checkout.head, datetime.now(UTC))
    findings = [
        Finding(name, signer, mismatch(attested, wanted, checkout.subjects(name, attested.saved_as)))
        for signer, attested in passes
        if (attested.receipt.project, attested.receipt.check) == (project.name, name)
    ]
    order = [*Part, None]
    return max(
        findings, key=lambda each: order.index(each.mismatch.part if each.mismatch else None), default=None
    )


def _speaks_of(statement: FixStatement, project: Project, checkout: _Checkout) -> bool:
    trees = {tree.digest.hex() for tree in checkout.trees(statement.predicate.saved_as)}
    return (
        statement.predicate.project == project.name and statement.subject[0].digest.get(TREE_DIGEST) in trees
    )


def _keys_at(project: Project, commit: str | None) -> list[PublicKey]:
    listed = git.blob(project.worktree.root, f"{commit}:{KEYS_NAME}".encode()) if commit else None
    return [] if listed is None else parse_public_keys(listed, f"the base's {KEYS_NAME}")


def _note(project: Project, head: str | None) -> bytes:
    if head and (note := notes.read(project.worktree.root, head)):
        return note
    raise ProofRunError(
        f"HEAD has no attestations; give FILE, or run `git fetch origin {notes.NOTES_REF}:{notes.NOTES_REF}`"
    )
