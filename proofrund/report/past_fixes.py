"""Lists every fix of a project for the live page, and reads an earlier one from the log."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from proofrund.fix import signed_reports
from proofrund.fix.evidence.summary import FixSummary, summary_of
from proofrund.fix.records import REPRO
from proofrund.fix.rules import Verdict
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.worktree import Project


class PastFix(NamedTuple):
    project: Project
    id: str
    title: str | None
    repro: tuple[str, ...]
    checks: int
    last_outcome: str
    """What the last check said. It is in lower case, since it is not about the present code."""
    is_open: bool

    def summary(self) -> FixSummary | None:
        """Returns None if the fix's records can no longer be read."""
        try:
            return _summary(self)
        except ProofRunError:
            return None


def past_fixes(projects: Sequence[Project]) -> list[PastFix]:
    """Returns each project's fixes, newest first."""
    return [
        PastFix(
            project,
            opened.fix,
            opened.title,
            opened.commands[REPRO].argv,
            len(outcomes),
            _in_lower_case(outcomes[-1][1]) if outcomes else "not checked",
            is_open,
        )
        for project in projects
        for opened, outcomes, is_open in reversed(signed_reports.listed(project))
    ]


def _in_lower_case(outcome: str) -> str:
    verdict = next((each for each in Verdict if outcome.startswith(each)), "")
    return verdict.lower() + outcome.removeprefix(verdict)


@lru_cache(maxsize=4)
def _summary(past: PastFix) -> FixSummary:
    """Cached, because a replaced fix is read from the whole log, and the page asks at every update."""
    return summary_of(past.project, signed_reports.fix_by_id(past.project, past.id), "")
