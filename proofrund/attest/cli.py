"""Defines the `attest`, `verify` and `key` commands and their options."""

import os

import click

from proofrund.attest import messages
from proofrund.kernel import options
from proofrund.kernel.options import Listed, Section
from proofrund.protocol import Message


@click.group()
def key() -> None:
    """Export or rotate your signing key, and choose whose receipts you trust."""


@key.command()
def export() -> Message:
    """Print your public key, making the key if there is none."""
    return messages.KeyExport()


@key.command()
def rotate() -> Message:
    """Retire your key for a new one, and print the new public key. Old records still count."""
    return messages.KeyRotate()


@key.command()
@click.argument("key")
@options.yes
def trust(key: str, yes: bool) -> Message:
    """Let the receipts of KEY count for you, in every repository. KEY may be a file of keys."""
    return messages.KeyTrust(os.fsencode(key), yes)


@key.command()
@click.argument("key")
def untrust(key: str) -> Message:
    """Stop counting the receipts of KEY."""
    return messages.KeyUntrust(os.fsencode(key))


@key.command("list")
def list_keys() -> Message:
    """Show your key, and those that you trust."""
    return messages.KeyList()


@click.command()
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, readable=False), help="Write them to this file."
)
@click.option("--notes", "as_note", is_flag=True, help="Add them to HEAD's note in refs/notes/proofrun.")
def attest(output: str | None, as_note: bool) -> Message:
    """Write the present PASS receipts as signed in-toto statements.

    It rereads every byte, and writes nothing unless every check that gates is PASS.
    """
    if output in ("", "-"):
        raise click.BadParameter("it must name a file", param_hint="--output")
    if not output and not as_note:
        raise click.UsageError("give --output FILE, --notes, or both")
    return messages.Attest(os.fsencode(output) if output else None, as_note)


@click.command()
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False))
@click.option("--key", "keys", multiple=True, metavar="KEY", help="A public key to trust, or a file of them.")
@click.option("--base", metavar="REV", help="Trust REV's .proofrun-keys, and require REV's checks too.")
def verify(file: str | None, keys: tuple[str, ...], base: str | None) -> Message:
    """Check attestations against this checkout and the keys that you trust.

    Without FILE it reads HEAD's note. It exits 0 only if every check that gates is attested.
    """
    revision = None if base is None else os.fsencode(base)
    return messages.Verify(os.fsencode(file) if file else None, tuple(map(os.fsencode, keys)), revision)


COMMANDS = [
    Listed(attest, Section.EVIDENCE),
    Listed(verify, Section.EVIDENCE),
    Listed(key, Section.EVIDENCE),
]
