"""Defines the `gate`, `gate-annotate` and `accept-config` commands."""

import os
import re
from typing import BinaryIO

import click

from proofrund.gate import messages
from proofrund.kernel import options
from proofrund.kernel.options import Listed, Section, json_option, utf8_text
from proofrund.protocol import Message

_KEY = re.compile(r"ed25519:.*|[0-9a-fA-F]{64}|-+BEGIN .*", re.DOTALL)
"""What is meant as a key and not as a file. A private one is then refused without being shown."""


@click.command()
@click.option(
    "--base", type=utf8_text, metavar="REV", help="Also enforce REV's required checks, as REV declares them."
)
@click.option(
    "--verifier",
    "verifiers",
    type=utf8_text,
    multiple=True,
    metavar="CMD",
    help="A shell command that must pass.",
)
@click.option(
    "--must-contain",
    "texts",
    type=utf8_text,
    multiple=True,
    metavar="TEXT",
    help="Text that --file must hold.",
)
@click.option(
    "--file", "files", multiple=True, metavar="FILE", help="One for each --must-contain, or one for all."
)
@click.option("--fresh", is_flag=True, help="Run every check, whatever this repository's receipts say.")
@click.option(
    "--attested", is_flag=True, help="Skip the checks that a key in --base's .proofrun-keys proved."
)
@click.option(
    "--key", "keys", multiple=True, metavar="KEY", help="Skip those that this key, or file of keys, proved."
)
@click.option(
    "--evidence",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False),
    help="A file of proofs, from `push --output` or `attest --output`.",
)
@options.jobs()
@options.check_timeout
@json_option
def gate(
    base: str | None,
    verifiers: tuple[str, ...],
    texts: tuple[str, ...],
    files: tuple[str, ...],
    fresh: bool,
    attested: bool,
    keys: tuple[str, ...],
    evidence: tuple[str, ...],
    jobs: int,
    timeout: float,
    as_json: bool,
) -> Message:
    """Run what is not PASS, and exit 0 only if all that is required passes.

    With no config it detects the project's checks. Nothing to check is a failure.
    """
    if len(files) not in ((1, len(texts)) if texts else (0,)):
        raise click.UsageError("give one --file for each --must-contain, or one for them all")
    pairs = zip(texts, files * len(texts) if len(files) == 1 else files, strict=True)
    must_contain = tuple((text.encode(), os.fsencode(file)) for text, file in pairs)
    if attested and base is None:
        raise click.UsageError("--attested needs --base REV, whose .proofrun-keys says whom to trust")
    if evidence and not (attested or keys):
        raise click.UsageError("--evidence needs --attested or --key, to say whom to trust")
    plain = messages.Gate(base, verifiers, must_contain, fresh, jobs, timeout, as_json)
    if not (attested or keys):
        return plain
    given = tuple(os.fsencode(key) if _KEY.fullmatch(key.strip()) else _absolute(key) for key in keys)
    return messages.AttestedGate(plain, attested, given, tuple(map(_absolute, evidence)))


def _absolute(path: str) -> bytes:
    return os.fsencode(os.path.abspath(path))


@click.command("gate-annotate", hidden=True)
@click.argument("report", type=click.File("rb"))
@click.argument("summary", type=click.Path(dir_okay=False))
def gate_annotate(report: BinaryIO, summary: str) -> Message:
    """Turn the output of `gate --json` into GitHub's annotations, and add to a job's summary."""
    return messages.Annotate(report.read(), os.fsencode(summary))


@click.command("accept-config")
def accept_config() -> Message:
    """Approve a config whose required checks were weakened."""
    return messages.AcceptConfig()


COMMANDS = [
    Listed(gate, Section.GATES),
    Listed(accept_config, Section.GATES),
    Listed(gate_annotate, None),
]
