"""Defines the `demo` command."""

import click


@click.command()
def demo() -> None:
    """Watch a throwaway repository go NOT RUN, PASS, STALE and FAIL."""
    from proofrun_cli.demo import show

    show()
