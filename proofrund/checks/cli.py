"""Defines the commands that run checks and show their status."""

import csv
import os

import click

from proofrund.checks import messages
from proofrund.kernel import options
from proofrund.kernel.options import Listed, Section, check_names, json_option
from proofrund.protocol import Message


def _names(ctx: click.Context, param: click.Parameter, lists: tuple[str, ...]) -> tuple[str, ...]:
    """Splits lists of names at commas outside double quotes, as ProofRun in Go does."""
    try:
        return tuple(name for names in lists for name in next(csv.reader([names])) or [""])
    except csv.Error:
        raise click.BadParameter("it must be check names with commas between them") from None


class _CommandAfterDashes(click.Command):
    """A command that takes the words after `--` as `argv`, and requires the `--`.

    Click alone drops the `--`, so it would treat `run test pytest` as `run test -- pytest`.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        dashes = args.index("--") if "--" in args else len(args)
        if args[dashes:] == ["--"]:
            raise click.UsageError("no command given after `--`", ctx)
        rest = super().parse_args(ctx, args[:dashes])
        if rest and not ctx.resilient_parsing:
            raise click.UsageError(
                "expected `--` before the command, as in `proofrun run test -- pytest`", ctx
            )
        ctx.params["argv"] = args[dashes + 1 :]
        return rest

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- COMMAND... | -- -ARGUMENT...]"]


@click.command(cls=_CommandAfterDashes, context_settings={"allow_extra_args": True})
@click.argument("name", shell_complete=check_names)
@click.option(
    "--failed", is_flag=True, help="Rerun the tests that failed, then the whole check if they pass."
)
@options.jobs("Run N items at a time, for a check with `each`.")
@options.check_timeout
def run(name: str, failed: bool, jobs: int, timeout: float, argv: list[str]) -> Message:
    """Run one check and sign a receipt for it.

    Without COMMAND, it runs what the config declares for NAME. No shell is involved, and the exit code
    is the command's: 124 for a timeout, 127 if it could not start.

    Arguments that begin with a dash are added to the declared command, as in `proofrun run test -- -k slug`.
    Such a run is partial, and leaves the check's status as it is.
    """
    if failed and argv:
        raise click.UsageError("--failed reruns the declared command, so it takes nothing after `--`")
    return messages.Run(os.fsencode(name), tuple(map(os.fsencode, argv)), timeout, failed, jobs)


@click.command("run-all")
@click.option(
    "--only",
    shell_complete=check_names,
    multiple=True,
    callback=_names,
    metavar="NAME,...",
    help="Run just these checks. Repeatable.",
)
@click.option("--stale", is_flag=True, help="Skip what is already PASS.")
@options.jobs("Run N checks at a time, and N items of a check with `each`.")
@click.option("--staged", is_flag=True, help="Test exactly what is staged, in a scratch copy.")
@options.check_timeout
def run_all(only: tuple[str, ...], stale: bool, jobs: int, staged: bool, timeout: float) -> Message:
    """Run every declared check.

    Exits 1 if any fails, or if files changed while it ran.
    """
    return messages.RunAll(tuple(map(os.fsencode, only)), stale, jobs, timeout, staged)


@click.command()
@click.option("--strict", is_flag=True, help="Exit 1 unless every required check is PASS.")
@click.option("--staged", is_flag=True, help="Judge what is about to be committed, not the worktree.")
@click.option("--all", "of_all", is_flag=True, help="Show one line for each worktree of the repository.")
@json_option
def status(strict: bool, staged: bool, of_all: bool, as_json: bool) -> Message:
    """Show each check's status on the code as it is now."""
    if of_all and staged:
        raise click.UsageError("choose one of --all and --staged")
    if of_all:
        return messages.StatusOfAll(strict, as_json)
    return (messages.StagedStatus if staged else messages.Status)(strict, as_json)


@click.command()
@click.argument("name", shell_complete=check_names)
def why(name: str) -> Message:
    """Say what changed since a check ran."""
    return messages.Why(os.fsencode(name))


@click.command()
@click.argument("name", shell_complete=check_names)
def output(name: str) -> Message:
    """Print a check's stored output, with secrets redacted."""
    return messages.Output(os.fsencode(name))


@click.command()
@click.argument("name", shell_complete=check_names)
def forget(name: str) -> Message:
    """Retire a check that the config does not declare."""
    return messages.Forget(os.fsencode(name))


@click.command()
@click.option("--container", is_flag=True, help="Run Python, Node and Go checks in their official images.")
def init(container: bool) -> Message:
    """Detect this project's checks and write a .proofrun.yml."""
    return messages.Init(container)


@click.command()
def allow() -> Message:
    """Let this exact config's checks run unasked."""
    return messages.Allow()


@click.command()
def deny() -> Message:
    """Undo `allow`."""
    return messages.Deny()


COMMANDS = [
    Listed(init, Section.EVERY_DAY),
    Listed(run, Section.EVERY_DAY),
    Listed(run_all, Section.EVERY_DAY),
    Listed(status, Section.EVERY_DAY),
    Listed(why, Section.EVERY_DAY),
    Listed(output, Section.EVIDENCE),
    Listed(forget, Section.EVIDENCE),
    Listed(allow, Section.LIVE),
    Listed(deny, Section.LIVE),
]
