"""Evidence that travels."""

import os
from contextlib import suppress

import click

from proofrun_cli.commands.shared import this_project
from proofrund.core.errors import NotARepositoryError


@click.group()
def key() -> None:
    """Export or rotate your signing key."""


@key.command()
def export() -> None:
    """Print your public key, making the key if there is none."""
    from proofrund.system.keys import load_or_make_key

    click.echo(load_or_make_key().exported)


@key.command()
def rotate() -> None:
    """Retire your key for a new one, and print the new public key. Old records still count."""
    from proofrund.service.worktree import Worktree, find_root
    from proofrund.system.keys import rotate_key

    click.echo(rotate_key().exported)
    click.echo("the old key is retired; each log records that by its next write", err=True)
    with suppress(NotARepositoryError):
        Worktree(find_root(os.getcwdb())).ledger.follow_rotation()


@click.command()
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, readable=False), help="Write them to this file."
)
@click.option("--notes", "as_note", is_flag=True, help="Add them to HEAD's note in refs/notes/proofrun.")
def attest(output: str | None, as_note: bool) -> None:
    """Write the present PASS receipts as signed in-toto statements.

    It rereads every byte, and writes nothing unless every check that gates is PASS.
    """
    if output in ("", "-"):
        raise click.BadParameter("it must name a file", param_hint="--output")
    if not output and not as_note:
        raise click.UsageError("give --output FILE, --notes, or both")
    from proofrund.service.attest import signing
    from proofrund.views.attest import signed_lines

    with this_project() as project:
        signed = signing.attest(project, os.fsencode(output) if output else None, as_note)
    click.echo("\n".join(signed_lines(signed)), err=True)


@click.command()
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False))
@click.option("--key", "keys", multiple=True, metavar="KEY", help="A public key to trust, or a file of them.")
@click.option("--base", metavar="REV", help="Trust REV's .proofrun-keys, and require REV's checks too.")
def verify(file: str | None, keys: tuple[str, ...], base: str | None) -> int:
    """Check attestations against this checkout and the keys that you trust.

    Without FILE it reads HEAD's note. It exits 0 only if every check that gates is attested.
    """
    from proofrund.service.attest import verifying
    from proofrund.system.keys import read_public_key
    from proofrund.views.attest import verification_lines

    trusted = [public for argument in keys for public in read_public_key(argument)]
    with this_project() as project:
        found = verifying.verify(project, os.getcwdb(), os.fsencode(file) if file else None, trusted, base)
    click.echo("\n".join(verification_lines(found)))
    return 0 if found.holds else 1
