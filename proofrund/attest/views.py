"""Formats the output of `attest` and `verify`, and the context that a gate shows."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from proofrund.kernel.context.parts import Context, Kind
from proofrund.kernel.text import counted, printable, some_of

if TYPE_CHECKING:
    from proofrund.attest.signing import Signed
    from proofrund.attest.verifying import Verification


def signed_lines(signed: "Signed") -> Iterator[str]:
    fix = "".join(f", and the fix verdict {verdict}" for verdict in signed.fix_verdicts)
    code = (
        f"commit {signed.commit[:12]}" if signed.commit else "these files, which are not exactly a commit's"
    )
    yield printable(f"attested {some_of(signed.checks, limit=10)}{fix}, for {code}")
    if signed.saved_as:
        yield printable(
            f"{signed.saved_as.path} is in the worktree: `verify` allows for that, "
            "but `status` counts it as a change unless it is ignored"
        )


def verification_lines(verification: "Verification") -> Iterator[str]:
    for check, signer, mismatch in verification.findings:
        if mismatch:
            yield printable(f"NO    {check}: {mismatch.part}: {mismatch.reason}")
        else:
            yield printable(f"PASS  {check}: signed by {(signer or '')[:12]}")
    if verification.uncommitted:
        yield printable(
            f"not byte for byte as HEAD has them here: {some_of(verification.uncommitted, limit=10)}"
        )
    for verdict in verification.fix_verdicts:
        yield printable(f"fix verdict on these files: {verdict}")
    if verification.untrusted:
        yield f"left out {counted(verification.untrusted, 'envelope')} that no trusted key signed"
    if verification.unreadable:
        yield f"left out {counted(verification.unreadable, 'line')} with no ProofRun attestation"
    parts = dict.fromkeys(each.mismatch.part for each in verification.findings if each.mismatch)
    yield "the attestations verify" if verification.holds else f"not verified: {', '.join(parts)}"


def context_words(context: Context | None) -> str:
    """Says what a run elsewhere rested on."""
    if context is None:
        return "an attestation shows no context"
    words = [f"on {printable(name)}" for name in context.items_of(Kind.PLATFORM)]
    programs = {printable(name.rpartition(b"/")[2]) for name in context.items_of(Kind.PROGRAM)}
    words += [f"programs {some_of(sorted(programs))}"] if programs else []
    for kind, language in ((Kind.PYTHON, "Python"), (Kind.NODE, "Node")):
        packages = sorted(context.items_of(kind).items())
        named = [printable(name + b" " + value.partition(b" ")[0]) for name, value in packages if name]
        words += [f"{language} packages {some_of(named)}"] if named else []
    read = context.items_of(Kind.DOTENV, Kind.READ, Kind.UNSHARED)
    files = sorted(printable(name) for name, value in read.items() if value)
    return "; ".join([*words, f"rested on {some_of(files)}"] if files else words)
