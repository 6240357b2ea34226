"""`canary`."""

import os
import time

from proofrund import protocol
from proofrund.core.canary.verdict import EXIT_CODES, Verdict
from proofrund.core.errors import ProofRunError
from proofrund.core.text import storable
from proofrund.engine.requests import FindProject, Say, wants_colour
from proofrund.service.canary import checks
from proofrund.service.canary.rig import Limits, Meter
from proofrund.system.hashing import Progress
from proofrund.system.process import Caller
from proofrund.views import canary as views
from proofrund.views.errors import complaint
from proofrund.views.report import as_json

_SECONDS_BETWEEN_LINES = 5


def perform(request: protocol.Request, find_project: FindProject, caller: Caller, hashing: Progress) -> int:
    job, streams = request.command, caller.streams
    assert isinstance(job, protocol.Canary)
    terms = checks.Terms(job.base, job.data, job.min_caught, Limits(job.jobs, job.budget or None))
    meter = _meter(request.stderr_is_terminal, job.budget, streams.warn)
    try:
        project = find_project(request.cwd)
        result, findings = checks.run(project, os.fsdecode(job.name), terms, caller, hashing, meter)
    except (ProofRunError, OSError) as error:  # exit 1 would say that the canary is dead
        streams.warn(complaint(error))
        if job.json:
            reason, verdict = storable(str(error)), Verdict.CANNOT_TELL
            streams.say(as_json(views.CanaryReport(check=storable(job.name), verdict=verdict, reason=reason)))
        return EXIT_CODES[Verdict.CANNOT_TELL]
    try:
        if set_aside := checks.record(project, result):
            streams.warn(f"proofrun: the old log was set aside, because {set_aside}\n")
    except (ProofRunError, OSError) as error:
        streams.warn(complaint(ProofRunError(f"the result was not recorded: {error}")))
    if job.json:
        streams.say(as_json(views.report(result, findings)))
    else:
        streams.say(views.text(result, findings, wants_colour(request)))
    return EXIT_CODES[result.verdict]


def _meter(on_terminal: bool, budget: float, say: Say) -> Meter:
    """One line that is redrawn on a terminal, and seldom repeated elsewhere."""
    began = time.monotonic()
    deadline, due = began + (budget or float("inf")), began + _SECONDS_BETWEEN_LINES

    def show(phase: str, done: int, total: int) -> None:
        nonlocal began, due
        now = time.monotonic()
        began = began if done else now
        left = max(0, min((now - began) / done * (total - done), deadline - now)) if done else None
        line = views.progress_line(phase, done, total, left) if done < total else ""
        if on_terminal:
            say(f"\r\x1b[K{line}")
        elif line and now >= due:
            due = now + _SECONDS_BETWEEN_LINES
            say(line + "\n")

    return show
