"""Requests that run commands, on the caller's own streams."""

import threading
from functools import partial

from proofrund import protocol
from proofrund.core.errors import ProofRunError
from proofrund.engine import checks
from proofrund.engine.requests import Worktrees, environment, progress_meter, projects_in
from proofrund.system.hashing import Progress, no_progress
from proofrund.system.peers import other_limits
from proofrund.system.process import Caller, CancelledError
from proofrund.system.streams import Streams
from proofrund.views.errors import complaint


def perform(request: protocol.Request, worktrees: Worktrees, pid: int, streams: Streams, control: int) -> int:
    """Gives the exit code."""
    caller = Caller(
        pid,
        request.cwd,
        environment(request),
        request.umask,
        streams,
        threading.Event(),
        control,
        other_limits(pid),
    )
    progress = progress_meter(request, streams.warn)
    try:
        return _perform(request, worktrees, caller, progress)
    except CancelledError as cancelled:
        streams.warn("\nproofrun: interrupted, so the unfinished run has no result\n")
        return 128 + cancelled.signal_number
    except (ProofRunError, OSError) as error:
        streams.warn(complaint(error))
        return 1


def _perform(request: protocol.Request, worktrees: Worktrees, caller: Caller, progress: Progress) -> int:
    """Each job imports what it needs, so that a `run` with no daemon loads no more than that."""
    find_project = projects_in(worktrees)
    match job := request.command:
        case protocol.Run():
            return checks.run(find_project(request.cwd), job, caller, progress)
        case protocol.RunAll(staged=False):
            return checks.run_all(find_project(request.cwd), job, caller, progress)
        case protocol.RunAll() | protocol.StagedStatus() | protocol.Gate():
            from proofrund.engine import gates

            return gates.perform(find_project(request.cwd), request, caller, progress)
        case protocol.TaskAdd() | protocol.TaskDone() | protocol.TaskSkip() | protocol.TaskList():
            from proofrund.engine import tasks

            caller.streams.say(tasks.perform(find_project(request.cwd), job, request.cwd, progress))
            return 0
        case protocol.Canary():
            from proofrund.engine import canary

            return canary.perform(request, find_project, caller, progress)
        case protocol.HookWithRuns():
            from proofrund.engine import hooks

            with caller.unheard() as quiet:
                reply = hooks.respond(
                    request, worktrees, partial(checks.run_named, caller=quiet, progress=no_progress)
                )
            caller.streams.say(reply)
            return 0
    from proofrund.engine import fixes

    return fixes.perform(request, find_project, caller, progress)
