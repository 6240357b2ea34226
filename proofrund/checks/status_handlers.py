"""Handles `status`, `report`, `why`, `prompt` and `output`. None of them runs a check."""

import os
from collections.abc import Callable

from proofrund.checks import json_report, messages, status_text
from proofrund.checks.overview import Overview, explain, overview
from proofrund.checks.prompt_segment import segment
from proofrund.checks.status import Status
from proofrund.checks.unswept import as_confirmed, unswept_overview, vouched_overview
from proofrund.kernel.errors import NotARepositoryError, ProofRunError
from proofrund.kernel.requester import FindProject, Requester
from proofrund.kernel.text import as_json, printable
from proofrund.segment import OUTSIDE, UNKNOWN, Segment, formatted

_LONGEST_PROMPT_SECONDS = 3


def status(message: messages.Status, requester: Requester) -> int:
    # The JSON has the fingerprint, which a few files cannot prove.
    look = vouched_overview if message.json else unswept_overview
    found = look(requester.project, requester.progress) or _overview(requester)
    return show_status(found, requester, message.strict, message.json)


def show_status(found: Overview, requester: Requester, strict: bool, json: bool) -> int:
    checks = [explain(found.project, check, requester.env) for check in found.checks]
    if found.is_partial:
        checks = [as_confirmed(check) for check in checks]
    if json:
        requester.say(as_json(json_report.report(found, checks)))
    else:
        requester.say(status_text.status_text(found, checks, requester.wants_colour))
    requester.warn(status_text.warnings(found, strict))
    return int(strict and found.state is not Status.PASS)


def report(message: messages.Report, requester: Requester) -> None:
    found = _overview(requester)
    checks = [explain(found.project, check, requester.env) for check in found.checks]
    exemptions = None
    if found.project.config.guards:
        from proofrund.checks.exemptions import exemptions_of

        exemptions = exemptions_of([found.project])
    if message.json:
        document = json_report.report(found, checks, with_items=True)
        document.exemptions = exemptions
        requester.say(as_json(document))
    else:
        requester.say(status_text.report_text(found, checks, requester.wants_colour))
        if exemptions:
            requester.say_lines(["", "Exempt from guards:", *(f"  {each}" for each in exemptions)])
    requester.warn(status_text.warnings(found, strict=False))


def why(message: messages.Why, requester: Requester) -> None:
    found = _overview(requester)
    explained = explain(found.project, found.named(os.fsdecode(message.name)), requester.env)
    requester.say(status_text.why_text(found, explained, requester.wants_colour))
    requester.warn(status_text.warnings(found, strict=False))


def prompt(message: messages.Prompt, requester: Requester) -> None:
    requester.allow_time(0)  # reply at once, so that the client does not start another daemon
    shown = prompt_segment_of(requester.cwd, requester.project_at, requester.allow_time)
    requester.say(formatted(shown, message.format))


def prompt_segment_of(cwd: bytes, find_project: FindProject, allow_time: Callable[[float], None]) -> Segment:
    """Returns the prompt segment for a folder.

    A prompt waits only briefly, so this asks it for more time when the files must be swept first.
    """
    try:
        project = find_project(cwd)
        if not (tracker := project.tracker).feed.exact and not tracker.hashing:
            allow_time(min(0.04 + 3 * tracker.sweeper.seconds, _LONGEST_PROMPT_SECONDS))
        return segment(unswept_overview(project, with_reasons=False) or overview(project))
    except NotARepositoryError:
        return OUTSIDE
    except (ProofRunError, OSError):
        return UNKNOWN


def output(message: messages.Output, requester: Requester) -> None:
    """Prints the output of the run that the check's status is based on."""
    found, name = _overview(requester), os.fsdecode(message.name)
    if found.log_problem:
        raise ProofRunError(found.log_problem)
    if not (receipt := found.named(name).standing.receipt):
        raise ProofRunError(f"{printable(name)} has not been run")
    requester.write(requester.worktree.log.output(receipt))


def check_names(_: messages.CheckNames, requester: Requester) -> None:
    project = requester.project
    with project.worktree.log.evidence() as (history, _problem):
        requester.say_lines(sorted({*project.config.checks, *history.latest(project.name)}))


def _overview(requester: Requester) -> Overview:
    return overview(requester.project, requester.progress)
