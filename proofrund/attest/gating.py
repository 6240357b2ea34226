"""Carries out a gate that skips the checks which trusted keys have proved elsewhere."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cached_property

import msgspec

from proofrund.attest import messages, notes, saved, verifying, views
from proofrund.attest.rules import Claim, Requirement, deciding
from proofrund.checks.overview import Overview
from proofrund.checks.versions import commit_of, projects_in_base
from proofrund.gate import handlers
from proofrund.gate.proofs import SignedRun
from proofrund.kernel.config.model import Config
from proofrund.kernel.context.parts import Context
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.host import git
from proofrund.kernel.log.keys import KEYS_NAME, PublicKey, read_public_key
from proofrund.kernel.requester import JobRequester
from proofrund.kernel.text import counted, printable
from proofrund.sharing import bundle
from proofrund.sharing.bundle import Bundle, RefusedError
from proofrund.sharing.pulled import PulledLogs


def gate(message: messages.AttestedGate, requester: JobRequester) -> int:
    return handlers.gate_with(message.gate, requester, _SignedRuns(message, requester).find)


class _SignedRuns:
    """Reads the evidence at the first question, so that an error in it reaches the gate's report."""

    def __init__(self, message: messages.AttestedGate, requester: JobRequester) -> None:
        self._message, self._requester = message, requester

    def find(self, found: Overview, name: str) -> SignedRun | None:
        project = found.project
        terms = verifying.strictest_terms(project.config, self._in_base.get(project.folder, Config()), name)
        head = found.fingerprint.head
        wanted = Requirement(project.invocations[name], terms, head, datetime.now(UTC), [found.tree])
        claims = [c for c in self._claims if (c.receipt.project, c.receipt.check) == (project.name, name)]
        subject = found.named(name).subject
        if subject.unreadable or not (claim := deciding(claims, wanted, subject.digest.hex())):
            return None
        context = msgspec.msgpack.decode(claim.context, type=Context) if claim.context else None
        if context and context.unsettled() and claim.receipt.passed:  # it was never a PASS where it ran
            return None
        return SignedRun(claim.receipt, claim.signer, views.context_words(context))

    @cached_property
    def _base(self) -> str | None:
        base = self._message.gate.base
        return None if base is None else commit_of(self._requester.worktree, base)

    @cached_property
    def _in_base(self) -> dict[bytes, Config]:
        top, cwd = self._requester.project, self._requester.cwd
        projects = projects_in_base(top, cwd, self._base) if self._base else {}
        return {folder: project.config for folder, project in projects.items()}

    @cached_property
    def _claims(self) -> list[Claim]:
        trusted = [key for argument in self._message.keys for key in self._given_keys(argument)]
        if self._message.trusts_base:
            trusted += verifying.keys_at(self._requester.project, self._base)
        if not trusted:
            self._requester.warn(f"the base has no {KEYS_NAME}, so no check is skipped\n")
            return []
        worktree, claims = self._requester.worktree, list[Claim]()
        for file in self._message.evidence:
            claims += self._in_document(printable(file), saved.read(file), trusted)
        if head := git.head(worktree.root):
            claims += self._in_document("HEAD's note", notes.read(worktree.root, head), trusted)
        pulled = PulledLogs(worktree.log.git_dir, worktree.log.format)
        for signer in sorted(pulled.signers() & {key.public for key in trusted}):
            try:
                claims += _in_bundle(pulled.load(signer))
            except RefusedError as error:  # it may hide a failure
                raise ProofRunError(
                    f"what was pulled for key {signer[:12]} was changed: {error}; run `proofrun pull`"
                ) from None
        return claims

    def _given_keys(self, argument: bytes) -> list[PublicKey]:
        root = self._requester.worktree.root
        if os.path.isabs(argument) and (saved.path_in(root, argument) or argument.startswith(root + b"/")):
            raise ProofRunError(
                f"{printable(argument)} is in the worktree, where a change could add its own key; move it out"
            )
        return read_public_key(os.fsdecode(argument))

    def _in_document(self, name: str, data: bytes, trusted: list[PublicKey]) -> list[Claim]:
        if data.startswith(bundle.HEADER):
            try:
                found = bundle.unpack(data, self._requester.worktree.log.format)
            except RefusedError as error:
                raise ProofRunError(f"cannot use {name}: {error}") from None
            if any(key.public == found.signer for key in trusted):
                return list(_in_bundle(found))
            self._requester.warn(f"left out {name}, which no trusted key signed\n")
            return []
        evidence = verifying.Evidence(data, trusted)
        if unused := evidence.untrusted + evidence.unreadable:
            self._requester.warn(f"left out {counted(unused, 'line')} of {name} that no trusted key signed\n")
        return [Claim(signer, each.receipt, each.terms, None) for signer, each in evidence.passes]


def _in_bundle(found: Bundle | None) -> Iterator[Claim]:
    if found:
        yield from (Claim(found.signer, receipt, None, context) for receipt, context in found.receipts)
