"""Puts the click commands together, parses the command line, and sends the message that results.

The commands in this package are about the client or the daemon. All others are in each feature's `cli`.
"""

import io
import os
import re
import sys
from importlib import import_module

import click

from proofrun_cli import sending
from proofrun_cli.commands import completion, daemon, demo, doctor, live, lsp, mcp, ui
from proofrund import __version__, dispatch
from proofrund.kernel.errors import ProofRunError, error_line
from proofrund.kernel.options import Listed, Section
from proofrund.protocol import Message

_FEATURES = dict.fromkeys(route.feature for route in dispatch.ROUTES.values())
_COMMANDS: list[Listed] = [
    Listed(live.watch, Section.LIVE),
    Listed(live.prompt, Section.LIVE, usage_exit_code=0),
    Listed(live.shell_init, Section.LIVE),
    Listed(lsp.lsp, Section.LIVE),
    Listed(mcp.mcp, Section.LIVE),
    Listed(demo.demo, Section.SET_UP),
    Listed(doctor.doctor, Section.SET_UP),
    Listed(daemon.daemon, Section.SET_UP),
    *(listed for feature in _FEATURES for listed in import_module(f"proofrund.{feature}.cli").COMMANDS),
    Listed(ui.ui, Section.EVIDENCE),
    Listed(completion.completion, None),
    Listed(completion.shell_complete, None),
]


class _Grouped(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Accepts a value on a switch, as in `--strict=$STRICT`, because ProofRun in Go does."""
        if args[:1] in (["status"], ["report"]):
            args = [re.sub(r"(?i)=(1|t|true)$", "", word) for word in args]
            args = [word for word in args if not re.fullmatch(r"(?i)--(strict|json)=(0|f|false)", word)]
        return super().parse_args(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for section in Section:
            commands = [listed.command for listed in _COMMANDS if listed.section is section]
            with formatter.section(section):
                formatter.write_dl([(f"{c.name:<13}", c.get_short_help_str(200)) for c in commands])


@click.command("help", hidden=True)
@click.argument("words", nargs=-1)
def _help(words: tuple[str, ...]) -> None:
    """The same as --help after WORDS."""
    proofrun.main([*words, "--help"], prog_name="proofrun", standalone_mode=False)


@click.group(
    cls=_Grouped,
    commands=[*(listed.command for listed in _COMMANDS), _help],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    invoke_without_command=True,
)
@click.version_option(__version__, "-v", "--version")
@click.pass_context
def proofrun(ctx: click.Context) -> None:
    """Did the checks pass on the code you have now? PASS, FAIL, STALE or NOT RUN, from signed receipts."""
    if ctx.invoked_subcommand is None:
        click.echo(ctx.get_help())


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a locale may lack the letters of a name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        result = proofrun.main(prog_name="proofrun", standalone_mode=False)
        sys.exit(sending.send(result) if isinstance(result, Message) else result)
    except click.ClickException as error:
        error.show()
        codes = {listed.command.name: listed.usage_exit_code for listed in _COMMANDS}
        sys.exit(codes.get("".join(sys.argv[1:2]), 1))
    except click.Abort:
        sys.exit(130)
    except BrokenPipeError:
        os._exit(0)
    except (ProofRunError, OSError) as error:
        click.echo(error_line(_plainer(error)), err=True, nl=False)
        sys.exit(1)


def _plainer(error: ProofRunError | OSError) -> ProofRunError | OSError:
    """Returns a clearer error if the cause is that the current folder was deleted."""
    if isinstance(error, FileNotFoundError):
        try:
            os.getcwd()
        except FileNotFoundError:
            return ProofRunError("the current folder no longer exists")
    return error
