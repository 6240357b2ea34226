"""Decides whether a trusted statement proves that a check passes in another checkout."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from proofrund.attest.statements import Attested, Terms
from proofrund.kernel.fingerprint.tree import Lookup, Node
from proofrund.kernel.log.records import Receipt
from proofrund.kernel.text import some_of

_CLOCK_SLACK_SECONDS = 300
"""How far the signer's clock may be ahead of this machine's."""


class Part(StrEnum):
    """What a statement is compared on, in order. A statement that fails a later part is a closer match."""

    SIGNER = "signer"
    COMMANDS = "commands"
    FILES = "files"
    COMMIT = "commit"
    AGE = "age"


class Mismatch(NamedTuple):
    part: Part
    reason: str


class Requirement(NamedTuple):
    """What the checkout being verified requires of a statement."""

    invocation: str
    terms: Terms
    head: str | None
    now: datetime
    trees: Sequence[Node]
    """The checkout's files, with or without the saved attestations."""


class Claim(NamedTuple):
    """A run that a trusted key signed. An attestation has terms, and a shared receipt has a context."""

    signer: str
    receipt: Receipt
    terms: Terms | None
    context: bytes | None


def deciding(claims: Iterable[Claim], wanted: Requirement, subject: str) -> Claim | None:
    """Returns the latest of the passes that apply here and the failures on this code, at whatever HEAD."""

    def counts(claim: Claim) -> bool:
        receipt = claim.receipt
        if receipt.finished_at.tzinfo is None:
            return False
        if not receipt.passed:
            is_on_this_code = receipt.subject == subject and not _changed_packages(receipt, wanted.trees)
            return receipt.invocation == wanted.invocation and is_on_this_code
        is_postdated = (receipt.finished_at - wanted.now).total_seconds() > _CLOCK_SLACK_SECONDS
        attested = Attested(receipt, claim.terms or wanted.terms, None)
        return not (is_postdated or mismatch(attested, wanted, [subject]))

    def recency(claim: Claim) -> tuple[datetime, bool, bool]:
        return claim.receipt.finished_at, not claim.receipt.passed, bool(claim.context)

    return max(filter(counts, claims), key=recency, default=None)


def mismatch(attested: Attested, wanted: Requirement, subjects: Collection[str]) -> Mismatch | None:
    """Returns the first way in which the statement does not apply here, or None if it applies.

    If the two configs differ in `bind` or `max_age`, the stricter setting is used.
    """
    receipt, then, terms = attested.receipt, attested.terms, wanted.terms
    binds_head = then.binds_head or terms.binds_head
    if receipt.invocation != wanted.invocation:
        return Mismatch(Part.COMMANDS, "it was attested with another command or env")
    if dropped := [name for name in then.gating if name not in terms.gating]:
        return Mismatch(Part.COMMANDS, f"the config no longer requires {some_of(dropped)}")
    if not receipt.passed or not receipt.held_still(binds_head):
        return Mismatch(Part.COMMANDS, "the attested run is no PASS")
    for setting in ("inputs", "extra_inputs", "ignore"):
        if getattr(then, setting) != getattr(terms, setting):
            return Mismatch(Part.FILES, f"the config's `{setting}` is not as it was attested")
    if receipt.subject not in subjects:
        return Mismatch(Part.FILES, "the files here are not those that were attested")
    if changed := _changed_packages(receipt, wanted.trees):
        return Mismatch(Part.FILES, f"it uses {some_of(changed)}, where the files are not those attested")
    if binds_head and receipt.fingerprint.head != wanted.head:
        attested_at = (receipt.fingerprint.head or "no commit")[:12]
        return Mismatch(
            Part.COMMIT,
            f"the files match, but it is bound to HEAD, and ran at {attested_at}; "
            "run and attest it after committing, or set `bind: content`",
        )
    if max_age := strictest_age(then, terms):
        age = wanted.now.timestamp() - receipt.finished_at.timestamp()
        if not -_CLOCK_SLACK_SECONDS <= age <= max_age:
            return Mismatch(
                Part.AGE, "the run is older than `max_age`" if age > 0 else "the run is postdated"
            )
    return None


def strictest_age(*terms: Terms) -> float | None:
    return min((each.max_age for each in terms if each.max_age), default=None)


def _changed_packages(receipt: Receipt, trees: Sequence[Node]) -> list[str]:
    """Returns the folders and files that the run used outside its `inputs`, and that differ here."""
    lookups = list(map(Lookup, trees))
    return [
        path
        for path, digest in receipt.used_packages
        if all(files.digest(path.encode()).hex() != digest for files in lookups)
    ]
