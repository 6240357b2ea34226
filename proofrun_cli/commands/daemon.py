"""Defines the commands that start, stop, inspect and install the daemon."""

import os
import socket
import subprocess
import sys
from contextlib import suppress

import click
import msgspec

from proofrun_cli import client, sending, spawn
from proofrun_cli.host import processes
from proofrund import protocol
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.host import peers, systemd
from proofrund.kernel.options import json_option
from proofrund.kernel.text import printable

_STOP_SECONDS = 4


def describe() -> protocol.DaemonReport | None:
    """Returns the daemon's report on itself, or None if no daemon answers."""
    try:
        _, stdout, _ = client.exchange(sending.request(protocol.Describe(), cwd=b"/"))
    except client.NoAnswerError:
        return None
    return msgspec.json.decode(stdout, type=protocol.DaemonReport)


@click.group()
def daemon() -> None:
    """Start, stop, inspect or install the daemon."""


@daemon.command()
def start() -> None:
    """Start the daemon now. Other commands start it when they need it."""
    report = describe()
    if not report and peers.is_sandboxed(os.getpid()):
        raise ProofRunError("no daemon is started from inside a sandbox; every command works without one")
    if not report and spawn.start_daemon(asked=True):
        report = describe()
    if not report:
        raise ProofRunError("the daemon did not start; run `proofrund` to see why")
    click.echo(f"the daemon is running (pid {report.pid})")


@daemon.command()
def stop() -> None:
    """Stop the daemon, and any check that it is running."""
    try:
        connection = client.connect(sending.request(protocol.Stop(), cwd=b"/"), _STOP_SECONDS)
    except client.NoAnswerError:
        click.echo("the daemon is not running")
        return
    with socket.socket(fileno=connection.detach()) as waiting:
        waiting.settimeout(_STOP_SECONDS)
        pid = peers.peer_of(waiting).pid
        try:
            while waiting.recv(64):
                pass
        except TimeoutError:
            _kill_frozen(pid)
            with suppress(OSError):
                waiting.recv(1)  # fails once it is gone
        except ConnectionError:
            pass
    click.echo("the daemon has stopped")


def _kill_frozen(pid: int) -> None:
    # The peer is whoever made the socket, which under socket activation is systemd.
    command = subprocess.run(["ps", "-ww", "-o", "args=", "-p", str(pid)], capture_output=True).stdout
    if b"proofrund" not in command:
        raise ProofRunError("the daemon does not answer; stop it with `systemctl --user stop proofrund`")
    processes.kill(pid)


@daemon.command()
@json_option
def status(as_json: bool) -> int:
    """Show the daemon and its worktrees. Exits 1 if none is running."""
    report = describe()
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(report or {"pid": None, "worktrees": []})))
    elif report:
        click.echo(
            printable(f"the daemon is running (pid {report.pid}, {report.version}) at {report.socket}")
        )
        for worktree in report.worktrees:
            reason = f": {worktree.feed_reason}" if worktree.feed_reason else ""
            running = f", running {', '.join(worktree.running)}" if worktree.running else ""
            click.echo(printable(f"  {worktree.path} ({worktree.feed}{reason}{running})"))
    else:
        click.echo("the daemon is not running")
    return 0 if report else 1


@daemon.command()
def install() -> None:
    """Write systemd user units for the daemon, or on macOS a launchd agent."""
    if sys.platform == "darwin":
        from proofrund.kernel.host import launchd  # plistlib is slow to import

        paths = [launchd.install_agent(spawn.daemon_argv(), spawn.daemon_environment())]
        advice = f"To use it: proofrun daemon stop; {launchd.load_command(paths[0])}"
    else:
        paths = systemd.install_units(spawn.daemon_argv())
        advice = "To use them: proofrun daemon stop && systemctl --user enable --now proofrund.socket"
    for path in paths:
        click.echo(f"wrote {printable(str(path))}")
    click.echo(printable(advice))
