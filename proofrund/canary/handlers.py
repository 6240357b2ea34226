"""Carries out the `canary` command."""

import os
import time

from proofrund.canary import checks, messages, views
from proofrund.canary.mutant_runner import Limits, Meter
from proofrund.canary.verdict import EXIT_CODES, Verdict, count_dead
from proofrund.kernel.errors import ProofRunError, error_line
from proofrund.kernel.requester import JobRequester, Say
from proofrund.kernel.text import as_json, storable

_SECONDS_BETWEEN_LINES = 5


def canary(message: messages.Canary, requester: JobRequester) -> int:
    options = checks.CanaryOptions(
        message.base, message.data, message.min_caught, Limits(message.jobs, message.budget or None)
    )
    meter = _meter(requester.request.stderr_is_terminal, message.budget, requester.warn)
    try:
        project = requester.project
        result, findings = checks.run(
            project, os.fsdecode(message.name), options, requester.caller, requester.progress, meter
        )
    except (ProofRunError, OSError) as error:  # exit 1 would mean that the canary is dead
        requester.warn(error_line(error))
        if message.json:
            reason, verdict = storable(str(error)), Verdict.CANNOT_TELL
            requester.say(
                as_json(views.CanaryReport(check=storable(message.name), verdict=verdict, reason=reason))
            )
        return EXIT_CODES[Verdict.CANNOT_TELL]
    try:
        if set_aside := checks.record(project, result):
            requester.warn(f"proofrun: the old log was set aside, because {set_aside}\n")
    except (ProofRunError, OSError) as error:
        requester.warn(error_line(ProofRunError(f"the result was not recorded: {error}")))
    expected = message.expect_dead
    count = None if expected is None else count_dead(findings, expected, message.min_caught)
    if message.json:
        requester.say(as_json(views.report(result, findings, count)))
    else:
        requester.say(views.text(result, findings, requester.wants_colour, count))
    return count.exit_code if count else EXIT_CODES[result.verdict]


def _meter(on_terminal: bool, budget: float, say: Say) -> Meter:
    """Returns a progress callback that redraws one line on a terminal, or else prints occasionally."""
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
