"""The gate, and accepting a weaker config."""

import os
from typing import BinaryIO

import click
import msgspec

from proofrun_cli.commands import options
from proofrun_cli.commands.shared import confirm_at_terminal, json_option, send, utf8_text
from proofrund import protocol
from proofrund.core.errors import ProofRunError
from proofrund.core.text import printable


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
@click.option("--fresh", is_flag=True, help="Run every check, whatever the receipts say.")
@options.jobs()
@options.check_timeout
@json_option
def gate(
    base: str | None,
    verifiers: tuple[str, ...],
    texts: tuple[str, ...],
    files: tuple[str, ...],
    fresh: bool,
    jobs: int,
    timeout: float,
    as_json: bool,
) -> int:
    """Run what is not PASS, and exit 0 only if all that is required passes.

    With no config it detects the project's checks. Nothing to check is a failure.
    """
    if len(files) not in ((1, len(texts)) if texts else (0,)):
        raise click.UsageError("give one --file for each --must-contain, or one for them all")
    pairs = zip(texts, files * len(texts) if len(files) == 1 else files, strict=True)
    must_contain = tuple((text.encode(), os.fsencode(file)) for text, file in pairs)
    if as_json:
        _report_if_no_project()
    return send(protocol.Gate(base, verifiers, must_contain, fresh, jobs, timeout, as_json))


def _report_if_no_project() -> None:
    """A program that asked for JSON gets it even where the gate cannot begin."""
    from proofrund.service.worktree import Worktree, find_root
    from proofrund.views import report
    from proofrund.views.gate import GateReport

    try:
        Worktree(find_root(os.getcwdb())).project(os.getcwdb())
    except (ProofRunError, OSError) as error:
        click.echo(report.as_json(GateReport.of_error(error)), nl=False)
        raise


@click.command("gate-annotate", hidden=True)
@click.argument("report", type=click.File("rb"))
@click.argument("summary", type=click.Path(dir_okay=False))
def gate_annotate(report: BinaryIO, summary: str) -> None:
    """Turn the output of `gate --json` into GitHub's annotations, and add to a job's summary."""
    from proofrund.views import gate as views

    try:
        found = msgspec.json.decode(report.read(), type=views.GateReport)
    except msgspec.DecodeError:
        raise ProofRunError("the gate gave no report") from None
    click.echo(views.annotations(found), nl=False)
    with open(summary, "a", encoding="utf-8") as file:
        file.write(views.summary(found))


@click.command("accept-config")
def accept_config() -> None:
    """Approve a config whose required checks were weakened."""
    from proofrund.service import policies
    from proofrund.service.worktree import Worktree, find_root
    from proofrund.system import git
    from proofrund.views.reasons import command_line

    worktree = Worktree(find_root(os.getcwdb()))
    project = worktree.project(os.getcwdb())  # a config that does not parse is named, not accepted
    folder, weakened = policies.awaiting_acceptance(project, os.getcwdb())
    config = policies.declared_in(worktree, folder)
    if folder != project.path:
        click.echo(f"In {printable(worktree.relative(folder) or b'.')}/")
    for name, how in weakened.items():
        click.echo(printable(f"  {name}: {how}"))
    for name in config.gating():
        click.echo(f"  {printable(name)} now runs: {command_line(config.checks[name].command)}")
    confirm_at_terminal("Judge agents' work by the config as it is now?")
    policies.accept(folder, config, git.head(worktree.root))
    click.echo("accepted")
