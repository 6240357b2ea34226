"""Words the end of the commit hook's refusals. Each ends with one command."""

from collections.abc import Sequence

from proofrund.checks import status_text
from proofrund.checks.overview import Overview
from proofrund.checks.status import Status
from proofrund.gate.commit_history import CommittedConfigs
from proofrund.kernel.config.model import CONFIG_NAME
from proofrund.kernel.fingerprint.tree import Difference
from proofrund.kernel.text import command_line


def config_removed(last: CommittedConfigs) -> str:
    paths = [f":/{path}" for path in last.paths]
    return (
        f"This branch had a {CONFIG_NAME}, and this commit has none. If that is meant, uninstall the hook.\n"
        f"To put it back: {command_line(['git', 'checkout', last.commit[:12], '--', *paths])}\n"
    )


def not_passed(found: Overview, unstaged: Sequence[Difference], command: str) -> str:
    """`command` runs the declared checks on the content of the refused commit."""
    text = status_text.unstaged_files(unstaged)
    unmet = [check for check in found.checks if check.gates and check.standing.status is not Status.PASS]
    if not unmet and not found.log_problem:
        return f"{text}Declare a check in {CONFIG_NAME} and stage it, then: proofrun commit-hook --run\n"
    if unmet and not unmet[0].declared:
        return f"{text}{status_text.how_to_run(unmet[0])}\n"
    if found.state is Status.FAIL:
        # A kept index would hold the failing content, not the mended one.
        return f"{text}Mend what failed and stage it, then: {command.removesuffix(' --refused')}\n"
    return f"{text}Stage them, or test this commit as it is: {command}\n" if text else f"Next: {command}\n"
