"""Defines the `demo` command."""

import click


@click.command()
@click.argument("topic", type=click.Choice(["fix"]), required=False)
def demo(topic: str | None) -> None:
    """Watch a throwaway repository go NOT RUN, PASS, STALE and FAIL.

    `demo fix` shows a cheat being caught, and a real fix being verified.
    """
    from proofrun_cli.demo import show_fix, show_statuses

    (show_fix if topic else show_statuses)()
