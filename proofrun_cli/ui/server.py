"""Serves the live page on loopback until interrupted."""

import os
import secrets
import signal
import socket
import tempfile
import threading
import time
import webbrowser
from pathlib import Path

import click
import uvicorn

from proofrun_cli.ui.actions import Actions
from proofrun_cli.ui.following import Following, Selection
from proofrun_cli.ui.guard import Guard
from proofrun_cli.ui.routes import Site
from proofrund.fix.messages import FixDrive
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.host import signals

_BROWSER_START_SECONDS = 30


def serve(folder: bytes, port: int, open_browser: bool, control: bool, repair: FixDrive | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # nothing here needs saving, and its jobs end with it
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise ProofRunError(f"cannot listen on port {port}: {cause}; choose another with --port") from None
    following, token = Following(folder), secrets.token_urlsafe(24)
    site = Site(following, Actions(following, repair) if control else None)
    config = uvicorn.Config(
        Guard(site.app(), token), log_level="error", lifespan="off", ws="none", proxy_headers=False
    )
    # Off the main thread uvicorn leaves Ctrl-C alone; on it, it would wait for the event streams to end.
    server = threading.Thread(target=uvicorn.Server(config).run, args=([listener],), daemon=True)
    server.start()
    site.render(
        following.home, Selection(), whole=True
    )  # verifies the log now, so that the page opens at once
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/{token}/"
    click.echo(url)
    note = "Whoever has this address can act as you here." if control else "The page is read-only."
    click.echo(f"{note} Ctrl-C ends it.", err=True)
    if open_browser and control:
        _open_privately(url)
    elif open_browser:
        webbrowser.open(url)
    server.join()


def _open_privately(url: str) -> None:
    """Opens the page through a file that only the user can read, since anyone can read a command line."""
    with tempfile.NamedTemporaryFile("w", prefix="proofrun-ui-", suffix=".html") as file:

        def remove_and_end(number: int, _: object) -> None:
            file.close()
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

        for number in signals.ENDING:
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, remove_and_end)
        file.write(f'<!doctype html><meta http-equiv="refresh" content="0;url={url}">')
        file.flush()
        webbrowser.open(Path(file.name).as_uri())
        time.sleep(_BROWSER_START_SECONDS)
