"""Verdicts on bug fixes."""

import os
from pathlib import Path
from typing import Any

import click

from proofrun_cli.commands import options
from proofrun_cli.commands.shared import json_option, send, this_project, utf8_text
from proofrund import protocol
from proofrund.core.fix.records import FixClosed, Terms

INCONSISTENT = 3


@click.group()
def fix() -> None:
    """Prove a bug fix, or have an agent make one.

    The bug must be seen, now pass, break nothing, and come back without the fix.

    Exit codes: 0 VERIFIED, 1 FAILED, 2 PARTIALLY VERIFIED, 3 UNVERIFIED or STALE, 4 BLOCKED, 64 usage.
    """


@fix.command()
@options.repro
@options.suites
@click.option("--base", type=utf8_text, metavar="REV", help="The fix is already written; REV has the bug.")
@options.seconds("--timeout", "For each command. The default is 600.", default=600)
@options.repeatable(
    "--test-glob", "test_globs", "GLOB", "More test files; with a leading !, source after all."
)
@options.repeatable("--require-env", "require_env", "NAME", "A variable that must be set. It is passed on.")
@options.repeatable("--require-tool", "require_tools", "TOOL", "A program that must be on PATH.")
@options.repeatable("--pass-env", "pass_env", "NAME", "A secret-looking variable that the commands may have.")
@click.option("--no-shell", is_flag=True, help="Split commands into words, and use no shell.")
@options.repeatable(
    "--allow-exe", "allow_exe", "EXE", "With --no-shell, a program that commands may start with."
)
@options.expect_failure
@options.dry_run
@options.directory
def init(
    repro: str, suites: tuple[str, ...], base: str | None, no_shell: bool, dry_run: bool, **terms: Any
) -> int:
    """Snapshot the unfixed code and see the bug. Exits 0 if it was reproduced."""
    if terms["allow_exe"] and not no_shell:
        raise click.UsageError("--allow-exe needs --no-shell, since a shell can start anything")
    return send(protocol.FixInit(repro, suites, Terms(**terms), base, no_shell, dry_run))


@fix.command()
@click.option(
    "--reruns", type=click.IntRange(1, 1000), default=3, show_default=True, help="Runs of the repro."
)
@click.option("--canary", is_flag=True, help="Mutate the fix's lines, and list what the repro misses.")
@click.option("--no-revert", is_flag=True, help="Do not try the repro without the fix.")
@click.option(
    "--accept-test-change", "waiver", type=utf8_text, metavar="REASON", help="Waive the frozen tests."
)
@options.seconds("--timeout", "For each command. The default is that of `fix init`.")
@options.sandbox
@options.dry_run
@json_option
@options.directory
def check(as_json: bool, **job: Any) -> int:
    """Try the fix, and give the verdict."""
    return send(protocol.FixCheck(json=as_json, **job))


@fix.command()
@json_option
@options.directory
def status(as_json: bool) -> int:
    """Give the verdict again, or STALE once files have changed."""
    return send(protocol.FixStatus(as_json))


@fix.command("list")
@options.directory
def list_fixes() -> None:
    """Show every fix opened here, and every check of it."""
    from proofrund.service.fix.reports import listed
    from proofrund.views.fix import list_text

    with this_project() as project:
        click.echo(list_text(listed(project)), nl=False)


@fix.command()
@options.directory
def close() -> None:
    """Stop showing the open fix in statuses and prompts. Its records stay."""
    from proofrund.service.fix.reports import open_fix

    with this_project() as project:
        name = open_fix(project).opened.fix
        project.worktree.ledger.append(FixClosed(fix=name))
    click.echo(f"closed {name}")


@fix.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@options.directory
def export(folder: Path) -> None:
    """Write the open fix's evidence to a new, signed folder. Exits 0 whatever the verdict."""
    from proofrund.core.text import printable
    from proofrund.service.fix import package

    folder = folder.absolute()  # the package may take the place of the current folder
    with this_project() as project:
        report = package.export(project, folder)
    click.echo(f"exported {report.verdict} to {printable(str(folder))}, signed by ed25519:{report.key}")
    for risk in package.risks_in(folder):
        click.echo(f"  note: {printable(risk)}")


@fix.command()
@click.argument("evidence", metavar="DIR|REPORT", type=click.Path(exists=True, allow_dash=True))
@click.option(
    "--key", "keys", multiple=True, metavar="KEY", help="A trusted public key, or a file of them. Repeatable."
)
def validate(evidence: str, keys: tuple[str, ...]) -> int:
    """Recompute the signatures and verdict of a package or a --json report. Exits 0 if valid, else 3."""
    from proofrund.core.text import printable
    from proofrund.service.fix import package, reports
    from proofrund.system.keys import read_public_key

    trusted = {key.public for argument in keys for key in read_public_key(argument)}
    what = "package" if evidence != "-" and os.path.isdir(evidence) else "report"
    try:
        if what == "package":
            found = package.validate(Path(evidence))
        else:
            with click.open_file(evidence, "rb") as file:
                if len(document := file.read(reports.MAX_REPORT_BYTES + 1)) > reports.MAX_REPORT_BYTES:
                    raise reports.InconsistentError("it is over 256 MiB")
            found = reports.validate(document)
        is_signed = bool(found.signature)
        if keys and not is_signed:
            raise reports.InconsistentError("it is not signed")
        if keys and found.key not in trusted:
            raise reports.InconsistentError(f"it was signed by ed25519:{found.key}, not by a key you gave")
    except reports.InconsistentError as error:
        click.echo(f"the {what} is not valid: {printable(str(error))}", err=True)
        return INCONSISTENT
    signer = f"signed by ed25519:{found.key}" if is_signed else "unsigned"
    click.echo(f"the {what} is {'valid' if keys else 'consistent'}: {found.verdict}, {signer}")
    if is_signed and not keys:
        click.echo("The signer was not checked: anyone could have made this. Give --key to check it.")
    return 0
