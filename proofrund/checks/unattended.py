"""Runs checks for a program that acts for an agent, outside the agent's sandbox."""

import os

from proofrund.checks import runs
from proofrund.checks.approvals import Approval
from proofrund.checks.auto_runner import approval_of
from proofrund.checks.receipts import RunOutcome
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.hashing import Progress
from proofrund.kernel.host.process import Caller
from proofrund.kernel.runner.command import Command
from proofrund.kernel.worktree import Project


def as_allowed(project: Project, caller: Caller) -> Caller:
    """Returns the caller with the environment that `allow` approved. Raises if the config is not allowed.

    An approval stores only the names of its secrets, so the caller supplies their values. The caller's other
    variables, such as an agent's API key, are withheld.
    """
    approval = _require_approval(project)
    approved = {os.fsdecode(name): os.fsdecode(value) for name, value in approval.env.items()}
    others = caller.env.keys() - approved.keys() - set(map(os.fsdecode, approval.withheld))
    return caller._replace(env={**caller.env, **approved}, withheld=frozenset(others), umask=approval.umask)


def run(
    project: Project, name: str, command: Command, caller: Caller, progress: Progress, timeout: float
) -> RunOutcome:
    """Runs one check. Its output is only stored, because live output is not redacted."""
    _require_approval(project)  # `deny` may have come since the check before
    with caller.silenced() as quiet:
        return runs.run(project, name, command, quiet, progress, timeout)


def _require_approval(project: Project) -> Approval:
    """`project` holds the config that will run, so an edit to the file cannot come in between."""
    if approval := approval_of(project):
        return approval
    raise ProofRunError(
        "this config is not allowed, or has changed since it was. Run `proofrun run-all` in your own shell, "
        "or ask the user to run `proofrun allow` at a terminal"
    )
