"""Summarises a project's status in a few characters, for prompts and status bars."""

import re

from proofrund.checks.overview import Overview
from proofrund.checks.status import Status
from proofrund.checks.status_text import ANSI
from proofrund.fix.phases import UNDER_WAY
from proofrund.segment import OUTSIDE, Segment

# These characters are not special in any prompt language, so such a name needs no escaping.
_HARMLESS_NAME = re.compile(r"[A-Za-z0-9_.:/+-]{1,24}")


def segment(overview: Overview) -> Segment:
    """Returns the segment, such as `PASS`, `FAIL test`, `STALE lint +2` or `STALE test, running`."""
    if not overview.checks and not overview.project.has_config and not overview.fix:
        return OUTSIDE
    state = overview.state
    text = str(state)
    if state is not Status.PASS:
        names = [check.name for check in overview.checks if check.gates and check.standing.status is state]
        if names and _HARMLESS_NAME.fullmatch(names[0]):
            text += f" {names[0]}" + (f" +{len(names) - 1}" if names[1:] else "")
    if overview.fix:
        stage_is_running = overview.fix.stage in UNDER_WAY and overview.running
        text += f", fix {overview.fix.stage if stage_is_running else overview.fix.verdict}"
    if overview.running:
        text += ", running"
    return str(state), ANSI[state], text
