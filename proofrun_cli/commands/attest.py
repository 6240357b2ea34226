"""Evidence that travels."""

import click


@click.group()
def key() -> None:
    """Export or rotate your signing key."""


@click.command()
def attest() -> None:
    """Write the present PASS receipts as signed in-toto statements."""


@click.command()
def verify() -> None:
    """Check attestations against this checkout and the keys that you trust."""
