"""`proofrun doctor`."""

import os
from typing import TYPE_CHECKING

import click

from proofrun_cli import client, spawn
from proofrun_cli.commands.daemon import describe
from proofrun_cli.commands.shared import fields
from proofrund import protocol
from proofrund.core.text import printable

if TYPE_CHECKING:
    from proofrund.service.doctor import Finding

_COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}


@click.command()
def doctor() -> int:
    """Explain the daemon, feed, key, log and config, with a remedy for each problem.

    Exits 1 if there is a problem.
    """
    from proofrund.service.doctor import examine

    findings = [_daemon(), *examine(os.getcwdb(), describe())]
    for level, topic, text, remedy in findings:
        click.echo(f"{click.style(f'{level:<8}', fg=_COLOURS[level])}{topic:<8}{printable(text)}")
        if remedy:
            click.echo(f"{'':<16}{printable(remedy)}")
    return int(any(finding.level == "problem" for finding in findings))


def _daemon() -> "Finding":
    from proofrund.service.doctor import Finding

    if not client.wants_daemon():
        return Finding(
            "note", "daemon", "PROOFRUN_NO_DAEMON is set", "unset it for quick prompts and for `auto`"
        )
    serves_us = client.ask_daemon(client.request(fields(protocol.Status())))
    report = describe()
    if report and serves_us:
        return Finding("ok", "daemon", f"pid {report.pid}, version {report.version}, at {report.socket}")
    if report:
        remedy = "if this is not a sandbox: `proofrun daemon stop`, and the next command starts one that fits"
        return Finding(
            "note", "daemon", f"pid {report.pid} has another home, git config or mounts than you", remedy
        )
    if not spawn.is_wanted_here():
        text = "none is started in CI, a sandbox or a read-only home"
        return Finding("note", "daemon", text, "commands run the engine themselves, with the same answers")
    return Finding("problem", "daemon", "it does not start", "run `proofrund` to see why")
