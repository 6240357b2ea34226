"""Verifies attestations against a checkout. It reads no private key, log or cache, and writes nothing."""

from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from proofrund.attest import dsse, notes, saved, statements
from proofrund.attest.checkout import Checkout
from proofrund.attest.rules import Mismatch, Part, Requirement, mismatch, strictest_age
from proofrund.attest.statements import TREE_DIGEST, CheckStatement, FixStatement, Terms
from proofrund.checks.nesting import label, with_nested
from proofrund.checks.versions import commit_of, projects_in_base
from proofrund.gate.weakening import weakenings
from proofrund.kernel.config.model import Config
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.host import git
from proofrund.kernel.log.keys import KEYS_NAME, PublicKey, parse_public_keys
from proofrund.kernel.worktree import Project


class VerifiedCheck(NamedTuple):
    check: str
    signer: str | None
    mismatch: Mismatch | None


class Verification(NamedTuple):
    findings: list[VerifiedCheck]
    """One for each check that gates, here or in the base."""
    fix_verdicts: list[str]
    untrusted: int
    unreadable: int
    uncommitted: list[str]
    """The paths that differ from HEAD. Set only when the files do not match, as this is the usual cause."""

    @property
    def holds(self) -> bool:
        """True if there is at least one check, and every check is attested."""
        return bool(self.findings) and not any(finding.mismatch for finding in self.findings)


class Evidence:
    """The statements in a document that trusted keys have signed."""

    def __init__(self, document: bytes, trusted: Sequence[PublicKey]) -> None:
        lines = dsse.lines_of(document)
        envelopes = list(filter(dsse.is_envelope, lines))
        opened = [each for line in envelopes if (each := dsse.unwrap(line, trusted))]
        parsed = [(each.signer, statements.parse(each.payload)) for each in opened]
        self.passes = [
            (signer, statement.predicate.configuration[0].annotations)
            for signer, statement in parsed
            if isinstance(statement, CheckStatement)
        ]
        self.fixes = [statement for _, statement in parsed if isinstance(statement, FixStatement)]
        self.untrusted = len(envelopes) - len(opened)
        self.unreadable = len(lines) - len(envelopes) + sum(statement is None for _, statement in parsed)
        self.absence = Mismatch(Part.COMMANDS, "it is required, and was not attested")
        if not envelopes:
            self.absence = Mismatch(Part.SIGNER, "the evidence holds no envelope on a line of its own")
        elif self.untrusted:
            self.absence = Mismatch(Part.SIGNER, "no trusted key has attested it")

    def closest(self, project: Project, name: str, base: Config, checkout: Checkout) -> VerifiedCheck:
        """Returns the result for the check's statement that comes closest to applying here."""
        terms, subject = strictest_terms(project.config, base, name), project.subject(name)
        trees = checkout.trees(None)
        wanted = Requirement(project.invocations[name], terms, checkout.head, datetime.now(UTC), trees)
        findings = [
            VerifiedCheck(
                name, signer, mismatch(attested, wanted, checkout.digests(subject, attested.saved_as))
            )
            for signer, attested in self.passes
            if (attested.receipt.project, attested.receipt.check) == (project.name, name)
        ]
        order = [*Part, None]
        return max(
            findings,
            key=lambda each: order.index(each.mismatch.part if each.mismatch else None),
            default=VerifiedCheck(name, None, self.absence),
        )

    def orphans(self, top: Project, projects: Collection[Project]) -> list[VerifiedCheck]:
        """Returns a mismatch for each check under `top` that gated when attested but has no config now."""
        below, names = f"{top.name}/" if top.name else "", {project.name for project in projects}
        gone = Mismatch(Part.COMMANDS, "its config is gone")
        return [
            VerifiedCheck(f"{receipt.project}: {receipt.check}", signer, gone)
            for signer, attested in self.passes
            if (receipt := attested.receipt).project.startswith(below)
            and receipt.project not in names
            and receipt.check in attested.terms.gating
        ]

    def fix_verdicts(self, project: Project, checkout: Checkout) -> Iterator[str]:
        """Yields the signed fix verdicts that apply to this project's files."""
        for fix in self.fixes:
            trees = {tree.digest.hex() for tree in checkout.trees(fix.predicate.saved_as)}
            if fix.predicate.project == project.name and fix.subject[0].digest.get(TREE_DIGEST) in trees:
                yield fix.predicate.verdict


def verify(
    top: Project, cwd: bytes, file: saved.Named | None, keys: Sequence[PublicKey], base: str | None
) -> Verification:
    """Compares the attestations in `file`, or in HEAD's note, with every check that gates.

    With `base`, it also trusts that revision's keys and requires its checks.
    """
    base_commit = None if base is None else commit_of(top.worktree, base)
    trusted = [*keys, *keys_at(top, base_commit)]
    if not trusted:
        raise ProofRunError(f"no signer is trusted; give --key, or a --base that has a {KEYS_NAME}")
    checkout = cache(lambda ignore: Checkout(top.worktree.root, ignore, file.path if file else None, trusted))
    ours = {project.folder: project for project in with_nested(top, checkout(top.ignore).tree)}
    theirs = projects_in_base(top, cwd, base_commit) if base_commit else {}
    if not any(project.config.checks for project in (*ours.values(), *theirs.values())):
        raise ProofRunError("no commands are declared here, so there is nothing to verify")
    evidence = Evidence(saved.read(*file) if file else _note(top, checkout(top.ignore).head), trusted)
    findings = evidence.orphans(top, (theirs | ours).values())
    verdicts: set[str] = set()
    for folder, project in (theirs | ours).items():
        before, now = (side[folder].config if folder in side else Config() for side in (theirs, ours))
        weakened = weakenings(before, now)
        found = [
            VerifiedCheck(name, None, Mismatch(Part.COMMANDS, f"it is weaker than in {base}: {how}"))
            for name, how in weakened.items()
        ]
        if folder in ours:
            here = checkout(project.ignore)
            found += [evidence.closest(project, n, before, here) for n in now.gating() if n not in weakened]
            verdicts.update(evidence.fix_verdicts(project, here))
        findings += [each._replace(check=label(top, project, each.check)) for each in found]
    files_differ = any(each.mismatch and each.mismatch.part is Part.FILES for each in findings)
    uncommitted = checkout(top.ignore).uncommitted() if files_differ else []
    return Verification(findings, sorted(verdicts), evidence.untrusted, evidence.unreadable, uncommitted)


def strictest_terms(config: Config, base: Config, name: str) -> Terms:
    """Returns a check's terms, with the base's `bind` and `max_age` where those are stricter."""
    terms = Terms.of(config, name)
    if name not in base.gating():
        return terms
    in_base = Terms.of(base, name)
    binds_head = terms.binds_head or in_base.binds_head
    return replace(terms, binds_head=binds_head, max_age=strictest_age(terms, in_base))


def keys_at(project: Project, commit: str | None) -> list[PublicKey]:
    listed = git.blob(project.worktree.root, f"{commit}:{KEYS_NAME}".encode()) if commit else None
    return [] if listed is None else parse_public_keys(listed, f"the base's {KEYS_NAME}")


def _note(project: Project, head: str | None) -> bytes:
    if head and (note := notes.read(project.worktree.root, head)):
        return note
    raise ProofRunError(
        f"HEAD has no attestations; give FILE, or run `git fetch origin {notes.NOTES_REF}:{notes.NOTES_REF}`"
    )
