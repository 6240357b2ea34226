"""Serves the live page on loopback until interrupted."""

import os
import secrets
import signal
import socket
import threading
import webbrowser

import click
import uvicorn

from proofrun_cli.ui.following import Following, Selection
from proofrun_cli.ui.guard import Guard
from proofrun_cli.ui.routes import Site
from proofrund.kernel.errors import ProofRunError


def serve(folder: bytes, port: int, open_browser: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # nothing here needs saving
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise ProofRunError(f"cannot listen on port {port}: {cause}; choose another with --port") from None
    following, token = Following(folder), secrets.token_urlsafe(24)
    site = Site(following)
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
    click.echo("The page is read-only. Ctrl-C ends it.", err=True)
    if open_browser:
        webbrowser.open(url)
    server.join()
