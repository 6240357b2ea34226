"""Defines the in-toto statements that ProofRun signs. docs/attestations.md describes the format."""

from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from proofrund.fix.report import FixReport
from proofrund.kernel.config.model import Config
from proofrund.kernel.log.records import Receipt

TREE_DIGEST = "proofrunTree"
_ONE = msgspec.Meta(min_length=1, max_length=1)


class Terms(msgspec.Struct, frozen=True):
    """The config's settings for a check. They are signed because a check's `inputs` may omit the config."""

    inputs: tuple[str, ...]
    extra_inputs: tuple[str, ...]
    ignore: tuple[str, ...]
    binds_head: bool
    max_age: float | None
    gating: tuple[str, ...]

    @classmethod
    def of(cls, config: Config, name: str) -> "Terms":
        check, gating = config.checks[name], tuple(config.gating())
        return cls(
            check.inputs, check.extra_inputs, config.ignore, config.binds_head(check), check.max_age, gating
        )


class SavedAs(msgspec.Struct, frozen=True):
    """Where in the worktree the attestations were written. Writing them changed the attested tree."""

    path: str
    displaced: str | None
    """The kind and hash, in hex, of an earlier file of attestations that was at `path` during the runs."""


class Subject(msgspec.Struct, frozen=True):
    name: str
    digest: dict[str, str]


class Attested(msgspec.Struct, frozen=True):
    receipt: Receipt
    terms: Terms
    saved_as: SavedAs | None


class Configuration(msgspec.Struct, frozen=True):
    name: str
    digest: dict[str, str]
    annotations: Attested


class TestResult(msgspec.Struct, frozen=True, rename="camel"):
    result: Literal["PASSED"]
    configuration: Annotated[list[Configuration], _ONE]
    passed_tests: list[str]


class FixVerdict(msgspec.Struct, frozen=True):
    project: str
    verdict: str
    reasons: list[str]
    conditions: dict[str, bool | None]
    risks: list[str]
    saved_as: SavedAs | None


class _Statement(msgspec.Struct, frozen=True, tag_field="predicateType"):
    type: Literal["https://in-toto.io/Statement/v1"] = msgspec.field(name="_type")
    subject: Annotated[list[Subject], _ONE]


class CheckStatement(_Statement, frozen=True, tag="https://in-toto.io/attestation/test-result/v0.1"):
    predicate: TestResult


class FixStatement(_Statement, frozen=True, tag="urn:proofrun:fix-verdict:v1"):
    predicate: FixVerdict


Statement = CheckStatement | FixStatement


def of_check(receipt: Receipt, terms: Terms, commit: str | None, saved_as: SavedAs | None) -> Statement:
    # The executable's path reveals details of the signer's machine, and says nothing about the code.
    attested = Attested(replace(receipt, executable=None), terms, saved_as)
    configuration = Configuration(receipt.check, {"sha256": receipt.invocation}, attested)
    return CheckStatement(
        "https://in-toto.io/Statement/v1",
        _subject(receipt.project, receipt.subject, commit),
        TestResult("PASSED", [configuration], [receipt.check]),
    )


def of_fix(project: str, report: FixReport, commit: str | None, saved_as: SavedAs | None) -> Statement:
    return FixStatement(
        "https://in-toto.io/Statement/v1",
        _subject(project, report.tree or "", commit),
        FixVerdict(project, report.verdict, report.reasons, report.conditions, report.risks, saved_as),
    )


def parse(payload: bytes) -> Statement | None:
    """Decodes a statement. Returns None if it is malformed or of another kind."""
    try:
        statement: Statement = msgspec.json.decode(payload, type=Statement)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return None
    return statement


def _subject(project: str, tree: str, commit: str | None) -> list[Subject]:
    return [Subject(project or ".", {TREE_DIGEST: tree} | ({"gitCommit": commit} if commit else {}))]
