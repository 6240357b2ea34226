"""The daemon's command line and process set-up."""

import ctypes
import gc
import logging
import os
import signal
import sys

import anyio
import click

from proofrund import OBJECTS_A_COLLECTION, __version__
from proofrund.core.errors import ProofRunError
from proofrund.daemon.listener import AlreadyRunningError, Listener
from proofrund.daemon.server import Daemon
from proofrund.views.errors import complaint

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_LARGE_BYTES = 1_100_000  # just over a chunk of a file being hashed
_SWITCH_SECONDS = 0.00005
"""How long a thread that is building a tree may keep a status waiting, after each of its system calls."""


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
    gc.set_threshold(OBJECTS_A_COLLECTION)
    os.chdir("/")
    _give_memory_back()
    _reset_signals()
    try:
        listener = Listener()
    except (ProofRunError, OSError) as error:
        sys.exit(0 if on_demand and isinstance(error, AlreadyRunningError) else complaint(error).rstrip())

    async def serve() -> None:
        await Daemon(listener, exit_when_idle=on_demand or listener.is_inherited).serve()
        os._exit(0)  # a worker may be in the midst of a run, or stuck on a dead mount

    anyio.run(serve)


def _give_memory_back() -> None:
    """By default glibc keeps, for each thread, a heap as large as the largest thing that was ever in it."""
    if set_option := getattr(ctypes.CDLL(None), "mallopt", None):
        set_option(_M_ARENA_MAX, 1)
        set_option(_M_MMAP_THRESHOLD, _LARGE_BYTES)
        set_option(_M_TRIM_THRESHOLD, 2 * _LARGE_BYTES)


def _reset_signals() -> None:
    """Checks would inherit what our starter ignored or blocked, and without SIGCHLD all would exit 0."""
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    for number in signal.valid_signals() - {
        signal.SIGPIPE,
        signal.SIGXFSZ,
    }:  # Python's own, and it restores them
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
