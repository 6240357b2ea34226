"""Requests that run commands, on the caller's own streams."""

import threading

from proofrund import protocol
from proofrund.core.errors import ProofRunError
from proofrund.engine import checks
from proofrund.engine.requests import FindProject, environment, progress_meter
from proofrund.system.process import Caller, CancelledError
from proofrund.system.streams import Streams
from proofrund.views.errors import complaint


def perform(
    request: protocol.Request, find_project: FindProject, pid: int, streams: Streams, control: int
) -> int:
    """Gives the exit code."""
    caller = Caller(
        pid, request.cwd, environment(request), request.umask, streams, threading.Event(), control
    )
    progress = progress_meter(request, streams.warn)
    try:
        match request.command:
            case protocol.Run() as run:
                return checks.run(find_project(request.cwd), run, caller, progress)
            case protocol.RunAll() as run_all:
                return checks.run_all(find_project(request.cwd), run_all, caller, progress)
        from proofrund.engine import fixes  # only now, so that a `run` with no daemon need not load it

        return fixes.perform(request, find_project, caller, progress)
    except CancelledError as cancelled:
        streams.warn("\nproofrun: interrupted, so the unfinished run has no result\n")
        return 128 + cancelled.signal_number
    except (ProofRunError, OSError) as error:
        streams.warn(complaint(error))
        return 1
