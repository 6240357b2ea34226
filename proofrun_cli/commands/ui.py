"""Defines the `ui` command."""

import os

import click
from click.core import ParameterSource

from proofrund.fix.messages import FixDrive
from proofrund.fix.repair.cli import drive
from proofrund.kernel.errors import MissingExtraError

# The page gives the report and reads the output, and one `--output` folder can take only one repair.
_NOT_HANDED_ON = ("--bug", "--dry-run", "--json", "--output")


@click.command(context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="By default, a free one.")
@click.option("--no-open", is_flag=True, help="Only print the address.")
@click.option("--control", is_flag=True, help="Let the page rerun checks, repair bugs and apply patches.")
@click.option("--agent", metavar="NAME|CMD", help="With --control, the agent that repairs bugs.")
@click.pass_context
def ui(ctx: click.Context, port: int, no_open: bool, control: bool, agent: str | None) -> None:
    """Serve a live page on this machine. It is read-only without --control.

    With --control and --agent, any other option is one of `proofrun fix drive`, and holds for each repair.
    """
    if agent is not None and not control:
        raise click.UsageError("--agent needs --control")
    if ctx.args and agent is None:
        raise click.UsageError(
            f"`ui` does not take {ctx.args[0]!r}; the options of `fix drive` need --control and --agent"
        )
    repair = None if agent is None else _repair(ctx, [f"--agent={agent}", *ctx.args])
    try:
        import starlette  # noqa: F401
        import uvicorn  # noqa: F401
    except ImportError:
        raise MissingExtraError("starlette and uvicorn", "ui") from None
    from proofrun_cli.ui.server import serve
    from proofrund.kernel.worktree import OpenWorktrees
    from proofrund.log_format import LOG_FORMAT

    cwd = os.getcwdb()
    serve(OpenWorktrees(LOG_FORMAT)(cwd).project(cwd).path, port, not no_open, control, repair)


def _repair(ctx: click.Context, words: list[str]) -> FixDrive:
    """Returns what `fix drive` makes of these options. The page fills in the bug."""
    try:
        with drive.make_context("proofrun fix drive", words, default_map={"bug": "-"}) as parsed:
            for option in drive.params:
                is_given = parsed.get_parameter_source(option.name or "") is ParameterSource.COMMANDLINE
                if is_given and option.opts[0] in _NOT_HANDED_ON:
                    raise click.UsageError(f"{option.opts[0]} cannot be given to the page's repairs")
            message: FixDrive = drive.invoke(parsed)
    except click.UsageError as error:
        raise click.UsageError(error.format_message(), ctx) from None
    return message
