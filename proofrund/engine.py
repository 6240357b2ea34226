"""From a request to its answer. The daemon calls this, and so does a client that has no daemon."""

import os
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from proofrund import protocol
from proofrund.core.errors import ProofRunError
from proofrund.core.status import Status
from proofrund.service import batches, runs
from proofrund.service.overview import explain, overview
from proofrund.service.worktree import Project
from proofrund.system.hashing import Progress
from proofrund.system.process import Caller, CancelledError
from proofrund.system.streams import Streams
from proofrund.views import runs as run_views
from proofrund.views import status as status_views
from proofrund.views.report import as_json, report
from proofrund.wire import write_all

FindProject = Callable[[bytes], Project]
Say = Callable[[str], None]

_QUIET_SECONDS = 0.3


class Answer(NamedTuple):
    exit_code: int
    stdout: str = ""
    stderr: str = ""


def answer(request: protocol.Request, find_project: FindProject, show_progress: Say) -> Answer:
    try:
        return _answer(request, find_project(request.cwd), progress_meter(request, show_progress))
    except (ProofRunError, OSError) as error:
        return Answer(1, stderr=complaint(error))


def perform(
    request: protocol.Request, find_project: FindProject, pid: int, streams: Streams, control: int
) -> int:
    """Do a job on the caller's own streams, and give its exit code."""
    caller = Caller(
        pid, request.cwd, _environment(request), request.umask, streams, threading.Event(), control
    )
    progress = progress_meter(request, lambda text: _say(streams.stderr, text))
    try:
        project = find_project(request.cwd)
        if isinstance(job := request.command, protocol.Run):
            return _run(project, job, caller, progress)
        assert isinstance(job, protocol.RunAll)
        return _run_all(project, job, caller, progress)
    except CancelledError as cancelled:
        _say(streams.stderr, "\nproofrun: interrupted, so the unfinished run has no result\n")
        return 128 + cancelled.signal_number
    except (ProofRunError, OSError) as error:
        _say(streams.stderr, complaint(error))
        return 1


def complaint(error: ProofRunError | OSError) -> str:
    return f"error: {run_views.failure(error)}\n"


def progress_meter(request: protocol.Request, say: Say) -> Progress:
    """Silent for a short wait; then one line that is redrawn on a terminal, and seldom repeated elsewhere."""
    due = time.monotonic() + _QUIET_SECONDS
    on_terminal, drawn = request.stderr_is_terminal, False

    def show(done: int, total: int) -> None:
        nonlocal due, drawn
        if done < total and time.monotonic() >= due:
            due, drawn = time.monotonic() + (0.1 if on_terminal else 5), True
            text = f"proofrun: hashing files, {done:,} of {total:,}"
            say(f"\r\x1b[K{text}" if on_terminal else text + "\n")
        elif done == total and drawn and on_terminal:
            drawn = False
            say("\r\x1b[K")

    return show


def _answer(request: protocol.Request, project: Project, progress: Progress) -> Answer:
    question, env = request.command, _environment(request)
    colour = request.stdout_is_terminal and not env.get("NO_COLOR") and env.get("TERM") != "dumb"
    found = overview(project, progress)
    strict = isinstance(question, protocol.Status) and question.strict
    if isinstance(question, protocol.Why):
        text = status_views.why_text(
            found, explain(project, found.named(os.fsdecode(question.name)), env), colour
        )
    else:
        assert isinstance(question, protocol.Status | protocol.Report)
        checks = [explain(project, check, env) for check in found.checks]
        as_text = (
            status_views.status_text if isinstance(question, protocol.Status) else status_views.report_text
        )
        text = as_json(report(found, checks)) if question.json else as_text(found, checks, colour)
    return Answer(int(strict and found.state is not Status.PASS), text, status_views.warnings(found, strict))


def _run(project: Project, job: protocol.Run, caller: Caller, progress: Progress) -> int:
    plan = runs.plan(
        project, os.fsdecode(job.name), [os.fsdecode(word) for word in job.argv], job.timeout, caller
    )
    return _carry_out(project, plan, caller, progress).exit_code


def _run_all(project: Project, job: protocol.RunAll, caller: Caller, progress: Progress) -> int:
    names = batches.choose(project, [os.fsdecode(name) for name in job.only], job.stale, progress)
    if not names:
        _say(caller.streams.stdout, "nothing to run: every check is PASS\n")

    def run_one(name: str, caller: Caller) -> bool:
        plan = runs.plan(project, name, (), job.timeout, caller)
        _say(caller.streams.stdout, run_views.heading(plan))
        try:
            outcome = _carry_out(project, plan, caller, progress)
        except (ProofRunError, OSError) as error:
            _say(caller.streams.stderr, complaint(error))
            return False
        return outcome.exit_code == 0 and not outcome.stale_at_birth

    return 0 if batches.run_each(names, job.jobs, caller, run_one) else 1


def _carry_out(project: Project, plan: runs.Plan, caller: Caller, progress: Progress) -> runs.Outcome:
    _say(caller.streams.stderr, run_views.notices_before(plan, plan.name in project.config.checks))
    outcome = runs.run(project, plan, caller, progress)
    _say(caller.streams.stdout, "\n" if outcome.ended_mid_line else "")
    _say(caller.streams.stderr, run_views.notices_after(outcome))
    _say(caller.streams.stdout, run_views.last_line(outcome))
    return outcome


def _environment(request: protocol.Request) -> dict[str, str]:
    return {os.fsdecode(name): os.fsdecode(value) for name, value in request.env.items()}


def _say(fd: int, text: str) -> None:
    write_all(fd, text.encode())
