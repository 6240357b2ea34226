"""What is said around a run."""

import shlex

from proofrund.core.redaction import Redactor
from proofrund.core.text import printable
from proofrund.service.plans import Plan
from proofrund.service.receipts import Outcome
from proofrund.views import reasons
from proofrund.views.errors import failure

_FILES_NAMED = 10


def heading(plan: Plan) -> str:
    argv = Redactor(plan.recipe.env).argv(plan.recipe.argv)
    return f"\n=== {printable(plan.name)}: {reasons.command_line(argv)} ===\n"


def notices_before(plan: Plan, is_declared_name: bool) -> str:
    # Never the values: options such as --db-password hold secrets that no redaction would know.
    lines = [
        f"{'part of ' if variable in plan.recipe.env else ''}{variable} can narrow which tests run, "
        f"so it was kept from {printable(plan.name)}; set it in the check's `env` if it is meant"
        for variable in plan.withheld
    ]
    if is_declared_name and not plan.declared:
        lines.append(
            f"this is not the command declared for {printable(plan.name)}, so it will not count for it"
        )
    return _notices(lines)


def notices_after(outcome: Outcome) -> str:
    receipt, lines = outcome.receipt, []
    if outcome.results_problem:
        lines.append(outcome.results_problem)
    if outcome.set_aside:
        lines.append(f"{outcome.set_aside}; it was set aside, and a new one begins with this run")
    if outcome.not_recorded:
        lines.append(f"nothing was recorded: {failure(outcome.not_recorded)}")
        if not receipt.passed:
            lines.append("`proofrun status` does not know of this failure, and may show an earlier PASS")
    elif outcome.stale_at_birth:
        cause = (
            reasons.cannot_read(outcome.unreadable, _FILES_NAMED)
            if outcome.unreadable
            else reasons.disturbance(receipt, _FILES_NAMED)
        )
        name = printable(receipt.check)
        lines.append(f"this run of {name} is already STALE: {cause}; see `proofrun why {shlex.quote(name)}`")
    return _notices(lines)


def last_line(outcome: Outcome) -> str:
    receipt = outcome.receipt
    return f"{printable(receipt.check)}: {reasons.word(receipt)} ({reasons.result(receipt)})\n"


def _notices(lines: list[str]) -> str:
    return "".join(f"proofrun: {line}\n" for line in lines)
