"""Parses the daemon's command line and sets up its process."""

import gc
import logging
import os
import sys

import anyio
import click

from proofrund import OBJECTS_PER_COLLECTION, __version__
from proofrund.daemon.server import Daemon
from proofrund.kernel.errors import ProofRunError, error_line
from proofrund.kernel.host import memory, signals
from proofrund.kernel.host.listener import AlreadyRunningError, Listener

_SWITCH_SECONDS = 0.00005
"""The GIL switch interval. A status request may wait this long for a busy thread after each system call."""


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--on-demand", is_flag=True, help="Exit after an idle hour, and quietly if a daemon is running."
)
@click.version_option(__version__)
def proofrund(on_demand: bool) -> None:
    """Run the ProofRun daemon in the foreground. `proofrun` starts one by itself when it needs one."""
    logging.basicConfig(format="proofrund: %(asctime)s %(message)s")
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.freeze()
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    os.chdir("/")
    memory.limit_heap_retention()
    signals.reset_inherited()
    try:
        listener = Listener()
    except (ProofRunError, OSError) as error:
        sys.exit(0 if on_demand and isinstance(error, AlreadyRunningError) else error_line(error).rstrip())

    async def serve() -> None:
        await Daemon(listener, exit_when_idle=on_demand or listener.is_inherited).serve()
        os._exit(0)  # a worker may be in the middle of a run, or stuck on a dead mount

    anyio.run(serve)
