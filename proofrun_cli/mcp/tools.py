"""Defines the tools. Each is a struct of its arguments, and its docstring is what the agent reads.

The server runs outside the agent's sandbox. So no tool takes a command, a folder or a variable, and none
signs anything but the receipt of a declared check.
"""

from typing import Annotated, ClassVar, NamedTuple

import anyio
import msgspec
from msgspec import Meta

from proofrun_cli.mcp import text
from proofrun_cli.mcp.asking import Answer, ask
from proofrund.checks import json_report
from proofrund.checks import messages as checks
from proofrund.checks.status import Status as CheckState
from proofrund.fix import messages as fixes
from proofrund.fix.rules import EXIT_CODES
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.text import printable, some_of
from proofrund.protocol import Message
from proofrund.tasks import messages as tasks

_CheckName = Annotated[str, Meta(description="A check's name, as `status` shows it.")]
_OUTPUTS_SHOWN = 5
_TESTS_NAMED = 50
_ONE_RUN = anyio.Lock()


class Reply(NamedTuple):
    text: str
    is_error: bool = False


class Tool(msgspec.Struct, forbid_unknown_fields=True):
    name: ClassVar[str]
    is_read_only: ClassVar[bool] = True

    async def call(self) -> Reply:
        raise NotImplementedError


class Status(Tool):
    """Says whether each check is PASS, FAIL, STALE or NOT RUN on the code as it is now. Runs nothing."""

    name = "status"

    async def call(self) -> Reply:
        return await _relay(checks.Status())


class Why(Tool):
    """Explains a check's status, with the files, packages and other things that changed since it ran."""

    name = "why"
    check: _CheckName

    async def call(self) -> Reply:
        return await _relay(checks.Why(self.check.encode()))


class Failures(Tool):
    """Gives every check's status, then the failures and output of those that FAIL or could not tell.

    Runs nothing.
    """

    name = "failures"

    async def call(self) -> Reply:
        return await _with_failures("")


class Output(Tool):
    """Reads the stored output of the run that a check's status rests on, a page at a time."""

    name = "output"
    check: _CheckName
    offset: Annotated[int, Meta(ge=0, description="How many characters to skip.")] = 0

    async def call(self) -> Reply:
        output = await _relay(checks.Output(self.check.encode()))
        if output.is_error:
            return output
        # Without its status, a pass on older code would read as a pass.
        heading = "".join(_heading(check) for check in await _reports() if check.name == self.check)
        return Reply(heading + text.page(output.text, self.offset, text.LIMIT - len(heading)))


class FixStatus(Tool):
    """Gives the verdict on the open bug fix, with its reasons. Only VERIFIED means that it is proved."""

    name = "fix_status"

    async def call(self) -> Reply:
        answer = await ask(fixes.FixStatus())
        is_verdict = bool(answer.stdout) and answer.exit_code in EXIT_CODES.values()
        return Reply(_printed(answer), is_error=not is_verdict)


class Tasks(Tool):
    """Lists the tasks, each as OPEN, DONE, REOPENED or SKIPPED."""

    name = "tasks"

    async def call(self) -> Reply:
        return await _relay(tasks.TaskList())


class RunChecks(Tool):
    """Runs declared checks that are not PASS, and signs their receipts. Then answers as `failures` does.

    It works only if the user has run `proofrun allow` on the config as it is now.
    """

    name = "run_checks"
    is_read_only = False
    checks: Annotated[list[str], Meta(description="Names from the config. By default, all of them.")] = []
    force: Annotated[bool, Meta(description="Also run those that are PASS.")] = False

    async def call(self) -> Reply:
        only = tuple(name.encode() for name in self.checks)
        async with _ONE_RUN:  # agents call tools in parallel, and two runs would disturb each other
            ran = await _relay(checks.RunAll(only, stale=not self.force, unattended=True))
        after = await _with_failures(text.shortened(ran.text.strip(), text.LIMIT // 4) + "\n\nStatus now:\n")
        return Reply(after.text, ran.is_error or after.is_error)


TOOLS = {tool.name: tool for tool in (Status, Why, Failures, Output, FixStatus, Tasks, RunChecks)}


async def _relay(message: Message) -> Reply:
    answer = await ask(message)
    return Reply(_printed(answer), is_error=answer.exit_code != 0)


def _printed(answer: Answer) -> str:
    return text.plain(answer.stdout + answer.stderr)


async def _reports() -> list[json_report.CheckReport]:
    answer = await ask(checks.Report(json=True))
    if answer.exit_code:
        raise ProofRunError(_printed(answer).removeprefix("error: ").strip())
    return msgspec.json.decode(answer.stdout, type=json_report.Report).checks


async def _with_failures(opening: str) -> Reply:
    """Returns `opening`, the statuses, and the failing checks, whose outputs share the room that is left."""
    status = await _relay(checks.Status())
    if status.is_error:
        return Reply(opening + status.text, is_error=True)
    said = opening + text.shortened(status.text, text.LIMIT // 4)
    failing = [check for check in await _reports() if check.status is CheckState.FAIL or _cannot_tell(check)]
    shown = failing[:_OUTPUTS_SHOWN]
    ending = "\nThe `output` tool has the other failing checks' output.\n" if failing != shown else ""
    for index, check in enumerate(shown):
        room = (text.LIMIT - len(said) - len(ending)) // (len(shown) - index)
        heading = "\n" + _heading(check) + text.shortened(_failing_tests(check), room // 3)
        output = await _relay(checks.Output(check.name.encode()))
        said += heading + text.shortened(output.text, room - len(heading))
    return Reply(said + ending)


def _cannot_tell(check: json_report.CheckReport) -> bool:
    return check.status is CheckState.NOT_RUN and bool(check.could_not_tell)


def _heading(check: json_report.CheckReport) -> str:
    note = f" ({check.note})" if check.note else ""
    return f"=== {printable(check.name)}: {check.status}{note} ===\n"


def _failing_tests(check: json_report.CheckReport) -> str:
    if not (tests := check.tests) or not tests.failing:
        return ""
    names = some_of(tests.failing, max(tests.failed, len(tests.failing)), _TESTS_NAMED)
    return f"Failing tests: {printable(names)}\n"
