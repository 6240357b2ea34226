"""Supervised repair, and what becomes of its patch."""

import os
import shutil
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from proofrun_cli.commands import options
from proofrun_cli.commands.shared import (
    confirm_at_terminal,
    json_option,
    send,
    this_project,
    utf8_text,
)
from proofrund import protocol
from proofrund.core.errors import ProofRunError
from proofrund.core.fix.records import Terms
from proofrund.core.text import printable

if TYPE_CHECKING:
    from proofrund.core.tree import Difference

_MAX_BUG_BYTES = 1 << 20
_AGENT_SECONDS = 1800


def _bug_report(value: str) -> str:
    if not value.startswith("@"):
        return utf8_text(value)
    try:
        with open(value[1:], encoding="utf-8-sig") as file:
            text = file.read(_MAX_BUG_BYTES + 1)
    except (OSError, UnicodeError) as error:
        raise click.BadParameter(f"cannot read {value[1:]} as UTF-8 text: {error}") from None
    if len(text) > _MAX_BUG_BYTES:
        raise click.BadParameter(f"{value[1:]} is over 1 MiB")
    return utf8_text(text)


@click.command()
@click.option("--bug", type=_bug_report, required=True, metavar="TEXT|@FILE", help="The bug report.")
@click.option(
    "--agent", type=utf8_text, required=True, metavar="CMD", help="Gets its prompt on standard input."
)
@options.repro
@options.suites
@click.option(
    "--max-repairs", type=click.IntRange(0, 100), default=3, show_default=True, help="Further tries."
)
@options.seconds("--timeout", "For each command (600), and for the agent (1800).")
@options.seconds("--agent-timeout", "For the agent alone.")
@options.repeatable("--test-glob", "test_globs", "GLOB", "More test files.")
@options.repeatable("--pass-env", "pass_env", "NAME", "A secret-looking variable for the repro and suites.")
@options.expect_failure
@click.option("--output", type=os.fsencode, metavar="DIR", help="Where to leave the evidence package.")
@options.sandbox
@json_option
@options.directory
def drive(
    timeout: float,
    agent_timeout: float,
    test_globs: tuple[str, ...],
    pass_env: tuple[str, ...],
    expect_failure: str | None,
    as_json: bool,
    **job: Any,
) -> int:
    """Have an agent write a test and a fix in isolation. The exit code is the verdict's."""
    terms = Terms(timeout or Terms().timeout, test_globs, pass_env=pass_env, expect_failure=expect_failure)
    seconds = agent_timeout or timeout or _AGENT_SECONDS
    return send(protocol.FixDrive(terms=terms, agent_timeout=seconds, json=as_json, **job))


@click.command()
@options.yes
@options.directory
def apply(yes: bool) -> None:
    """Write a VERIFIED patch into your files, if they still are what was copied."""
    from proofrund.service.fix import promotion

    with this_project() as project:
        patch = promotion.verified_patch(project)
        if promotion.is_applied(patch):
            click.echo("your files already hold this patch")
            return
        _show(patch.changes)
        if not yes:
            confirm_at_terminal("Apply this to your files?", "--yes")
        promotion.apply(patch)
    click.echo("applied; nothing is staged or committed")


@click.command()
@click.option("--branch", type=utf8_text, metavar="NAME", help="By default, proofrun/fix-ID.")
@click.option("--pr", is_flag=True, help="Push the branch, and open a pull request with gh.")
@click.option("--remote", default="origin", show_default=True, metavar="NAME")
@options.yes
@options.directory
def deliver(branch: str | None, pr: bool, remote: str, yes: bool) -> None:
    """Put exactly the VERIFIED content on a new branch. Your checkout stays as it is."""
    from proofrund.service.fix import patches, promotion, reports
    from proofrund.system import branches
    from proofrund.views.markdown import report_markdown

    if pr and not shutil.which("gh"):
        raise ProofRunError("--pr needs GitHub's `gh` on PATH")
    with this_project() as project:
        patch = promotion.verified_patch(project)
        opened, tree = patch.fix.opened, patch.check.fingerprint.tree
        branch, title = branch or f"proofrun/fix-{opened.fix[:8]}", f"Fix: {opened.title or opened.fix}"
        changes = promotion.beyond_head(patch)
        _show(changes)
        if others := {path for _, path in changes} - {path for _, path in patch.changes}:
            click.echo(
                f"That includes {len(others)} of your own uncommitted files, which were tested with it."
            )
        promotion.deliver(patch, changes, branch, f"{title}\n\nProofRun verified the tree {tree}.\n")
        click.echo(f"the branch {printable(branch)} holds the verified content")
        if pr:
            body = report_markdown(
                None,
                (),
                reports.signed_report(project, tree, patch.fix),
                patches.changes(project, patch.fix, tree),
            )
            if not yes:
                confirm_at_terminal(f"Push it to {printable(remote)}, and open a pull request?", "--yes")
            branches.open_pull_request(project.worktree.root, remote, branch, title, body)


def _show(changes: Sequence["Difference"]) -> None:
    for kind, path in changes:
        click.echo(f"  {kind:<8} {printable(path)}")
