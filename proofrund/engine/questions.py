"""Requests that run nothing."""

import os
from collections.abc import Callable
from typing import NamedTuple

from proofrund import protocol
from proofrund.core.errors import NotARepositoryError, ProofRunError
from proofrund.core.status import Status
from proofrund.engine.requests import (
    FindProject,
    Say,
    Worktrees,
    environment,
    progress_meter,
    projects_in,
    wants_colour,
)
from proofrund.segment import OUTSIDE, UNKNOWN, Segment, formatted
from proofrund.service.overview import Overview, explain, overview
from proofrund.views import status as views
from proofrund.views.errors import complaint
from proofrund.views.prompt import segment
from proofrund.views.report import as_json, report

AllowTime = Callable[[float], None]

_LONGEST_PROMPT_SECONDS = 3


class Answer(NamedTuple):
    exit_code: int
    stdout: str = ""
    stderr: str = ""


def answer(request: protocol.Request, worktrees: Worktrees, say: Say, allow_time: AllowTime) -> Answer:
    if isinstance(request.command, protocol.Hook):
        from proofrund.engine import hooks  # only now, so that a `status` with no daemon need not load it

        return Answer(0, hooks.respond(request, worktrees, None))
    find_project = projects_in(worktrees)
    if isinstance(request.command, protocol.Prompt):
        return Answer(0, formatted(glance(request.cwd, find_project, allow_time), request.command.format))
    try:
        return describe(request, overview(find_project(request.cwd), progress_meter(request, say)))
    except (ProofRunError, OSError) as error:
        return Answer(1, stderr=complaint(error))


def glance(cwd: bytes, find_project: FindProject, allow_time: AllowTime) -> Segment:
    """A prompt waits only a moment, unless it is told that a sweep comes first."""
    try:
        project = find_project(cwd)
        if not (tracker := project.tracker).feed.exact and not tracker.hashing:
            allow_time(min(0.04 + 3 * tracker.sweep_seconds, _LONGEST_PROMPT_SECONDS))
        return segment(overview(project))
    except NotARepositoryError:
        return OUTSIDE
    except (ProofRunError, OSError):
        return UNKNOWN


def describe(request: protocol.Request, found: Overview) -> Answer:
    question, env, colour = request.command, environment(request), wants_colour(request)
    strict = isinstance(question, protocol.Status) and question.strict
    if isinstance(question, protocol.Why):
        text = views.why_text(
            found, explain(found.project, found.named(os.fsdecode(question.name)), env), colour
        )
    else:
        assert isinstance(question, protocol.Status | protocol.Report)
        checks = [explain(found.project, check, env) for check in found.checks]
        as_text = views.status_text if isinstance(question, protocol.Status) else views.report_text
        text = as_json(report(found, checks)) if question.json else as_text(found, checks, colour)
    return Answer(int(strict and found.state is not Status.PASS), text, views.warnings(found, strict))
