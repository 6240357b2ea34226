"""The click commands. Each imports the engine only if it needs it, so that `--help` stays quick."""

import io
import os
import re
import sys
from itertools import chain

import click

from proofrun_cli.commands import (
    attest,
    canary,
    checks,
    completion,
    daemon,
    doctor,
    fix,
    gate,
    gc,
    hook,
    live,
    log,
    lsp,
    pages,
    repair,
    setup,
    task,
)
from proofrund import __version__
from proofrund.core.errors import ProofRunError
from proofrund.core.fix.rules import BLOCKED, EXIT_CODES, USAGE_EXIT_CODE

_GROUPS: dict[str, list[click.Command]] = {
    "Every day": [setup.init, checks.run, checks.run_all, checks.status, checks.why],
    "Agents, commits and CI": [gate.gate, fix.fix, canary.canary, task.task, hook.hook, gate.accept_config],
    "Evidence": [
        pages.report,
        pages.ui,
        checks.output,
        checks.forget,
        log.log,
        attest.attest,
        attest.verify,
        attest.key,
    ],
    "Live status": [live.watch, live.prompt, live.shell_init, lsp.lsp, live.allow, live.deny],
    "Set-up": [setup.demo, doctor.doctor, daemon.daemon, gc.gc],
}
_USAGE_EXIT_CODES = {"prompt": 0, "fix": USAGE_EXIT_CODE, "canary": 2}
_ERROR_EXIT_CODES = {"fix": EXIT_CODES[BLOCKED], "canary": 2}

for _command in (repair.drive, repair.apply, repair.deliver):
    fix.fix.add_command(_command)


class _Grouped(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """ProofRun in Go lets its switches take a value, as in `--strict=$STRICT`."""
        if args[:1] in (["status"], ["report"]):
            args = [re.sub(r"(?i)=(1|t|true)$", "", word) for word in args]
            args = [word for word in args if not re.fullmatch(r"(?i)--(strict|json)=(0|f|false)", word)]
        return super().parse_args(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in _GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{c.name:<13}", c.get_short_help_str(200)) for c in commands])


@click.command("help", hidden=True)
@click.argument("words", nargs=-1)
def _help(words: tuple[str, ...]) -> None:
    """The same as --help after WORDS."""
    proofrun.main([*words, "--help"], prog_name="proofrun", standalone_mode=False)


@click.group(
    cls=_Grouped,
    commands=[
        *chain(*_GROUPS.values()),
        _help,
        completion.completion,
        completion.shell_complete,
        gate.gate_annotate,
    ],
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
        sys.exit(proofrun.main(prog_name="proofrun", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(_USAGE_EXIT_CODES.get("".join(sys.argv[1:2]), 1))  # 1, not click's 2, as in ProofRun in Go
    except click.Abort:
        sys.exit(130)
    except BrokenPipeError:
        os._exit(0)
    except (ProofRunError, OSError) as error:
        from proofrund.views.errors import complaint

        click.echo(complaint(_plainer(error)), err=True, nl=False)
        sys.exit(_ERROR_EXIT_CODES.get("".join(sys.argv[1:2]), 1))


def _plainer(error: ProofRunError | OSError) -> ProofRunError | OSError:
    if isinstance(error, FileNotFoundError):
        try:
            os.getcwd()
        except FileNotFoundError:
            return ProofRunError("the current folder no longer exists")
    return error
