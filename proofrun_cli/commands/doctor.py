"""Defines the `doctor` command, and examines what only the client can: the daemon and the launcher."""

import os
import sys
from collections.abc import Iterator

import click

from proofrun_cli import client, sending, spawn
from proofrun_cli.commands.daemon import describe
from proofrund.checks.messages import Status
from proofrund.kernel.host.files import contents
from proofrund.kernel.text import storable
from proofrund.maintenance.messages import Doctor, Finding
from proofrund.protocol import Message


@click.command()
def doctor() -> Message:
    """Explain the daemon, feed, key, log and config, with a remedy for each problem.

    Exits 1 if there is a problem.
    """
    findings = _daemon(), *_launcher()
    return Doctor(findings, describe())


def _daemon() -> Finding:
    if not client.wants_daemon():
        return Finding(
            "note", "daemon", "PROOFRUN_NO_DAEMON is set", "unset it for quick prompts and for `auto`"
        )
    serves_us = client.ask_daemon(sending.request(Status()))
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
        return Finding("note", "daemon", text, "commands work without one, with the same answers")
    return Finding("problem", "daemon", "it does not start", "run `proofrund` to see why")


def _launcher() -> Iterator[Finding]:
    """Reports a launcher script that imports `re`, which older pips and other installers add for Windows."""
    script = os.fsencode(sys.argv[0])
    if b"\nimport re\n" in (contents(script) or b""):
        text = f"{storable(script)} imports `re`, which about doubles the time of `status`"
        yield Finding("note", "start", text, "upgrade pip, or use uv, and install ProofRun again")
