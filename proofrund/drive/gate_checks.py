"""Lists the checks that `gate` would enforce now, so that a task is judged by them whatever it changes."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from proofrund.checks.nesting import label, with_nested
from proofrund.gate.demands import demands
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.hashing import Progress
from proofrund.kernel.host.process import Caller
from proofrund.kernel.runner.command import Command, Need
from proofrund.kernel.runner.needs import needs_for
from proofrund.kernel.worktree import Project


class GatingCheck(NamedTuple):
    name: str
    command: Command
    needs: tuple[Need, ...]
    timeout: float | None


def gate_checks(
    top: Project, verifiers: Sequence[str], caller: Caller, progress: Progress
) -> tuple[list[GatingCheck], dict[str, str]]:
    """Returns the checks in running order, and the kinds of check that detection skipped."""
    projects = with_nested(top, top.full_snapshot(progress).tree)
    found, skipped = demands(projects, caller.cwd, None, verifiers, caller.env.get("PATH", os.defpath))
    checks = [
        GatingCheck(
            label(top, project, name) + (f" ({demand.origin})" if demand.is_earlier_form else ""),
            project.commands[name],
            needs_for(project, [name]),
            project.config.checks[name].timeout,
        )
        for demand in found
        for project in [demand.project]
        for name in project.config.gating()
    ]
    if not checks:
        raise ProofRunError("no check is declared or detected, so the gate cannot pass; give --verifier")
    return checks, skipped
