"""Maps each message to its handler, and calls the handler.

The daemon uses this module, and so does a client that works without the daemon. A feature is imported only
when one of its messages arrives.
"""

from collections.abc import Callable
from enum import Enum, auto
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from proofrund.kernel.errors import CancelledError, ProofRunError, error_line
from proofrund.protocol import DAEMON_MESSAGES, Message, Request

if TYPE_CHECKING:
    from proofrund.kernel.requester import Requester


class Kind(Enum):
    """Says what a message's handler needs, and so whether the daemon may serve it."""

    QUESTION = auto()
    """Runs nothing as the caller. The request has only a few variables, and the answer comes in one piece."""
    JOB = auto()
    """May run commands or sign records, so it gets the caller's streams and whole environment.

    The daemon serves it only for a caller that has the same rights and limits as the daemon.
    """
    EXPORT = auto()
    """Writes or reads evidence for others. It answers in one piece.

    A daemon that is already running serves it on the terms of a job, unless the handler declines. The
    message names any files in the fields `output`, `file` and `keys`. All but `Verify` get the caller's
    whole environment.
    """
    LOCAL = auto()
    """Always runs in the caller's process.

    It prompts at the terminal, uses the caller's own files and secrets, or verifies what the daemon
    has stored.
    """


class Route(NamedTuple):
    handler: str
    """`MODULE:FUNCTION`, relative to `proofrund`. The message's class is in that feature's `messages`."""
    kind: Kind
    error_exit_code: int = 1
    from_sandbox: bool = True
    """Whether the daemon serves the message for a sandboxed caller."""

    @property
    def feature(self) -> str:
        return self.handler.partition(".")[0]


QUESTION, JOB, EXPORT, LOCAL = Kind
_FIX_BLOCKED = 4

ROUTES = {
    "Status": Route("checks.status_handlers:status", QUESTION),
    "StatusOfAll": Route("checks.all_worktrees:status", QUESTION),
    "Report": Route("checks.status_handlers:report", QUESTION),
    "Why": Route("checks.status_handlers:why", QUESTION),
    "Prompt": Route("checks.status_handlers:prompt", QUESTION),
    "Output": Route("checks.status_handlers:output", QUESTION),
    "CheckNames": Route("checks.status_handlers:check_names", QUESTION),
    "Run": Route("checks.run_handlers:run", JOB),
    "RunAll": Route("checks.run_handlers:run_all", JOB),
    "StagedStatus": Route("checks.staged_handlers:status", JOB),
    "CommitHook": Route("gate.commit_hook:judge", JOB),
    "Forget": Route("checks.run_handlers:forget", JOB),
    "Init": Route("checks.config_handlers:init", LOCAL),
    "Allow": Route("checks.config_handlers:allow", LOCAL),
    "Deny": Route("checks.config_handlers:deny", LOCAL),
    "Gate": Route("gate.handlers:gate", JOB),
    "AttestedGate": Route("attest.gating:gate", JOB),
    "Annotate": Route("gate.handlers:annotate", LOCAL),
    "AcceptConfig": Route("gate.handlers:accept_config", LOCAL),
    "InstallGitHook": Route("gate.git_hook:install", LOCAL),
    "UninstallGitHook": Route("gate.git_hook:uninstall", LOCAL),
    "RunGuards": Route("guards.handlers:guard", JOB),
    "FixInit": Route("fix.handlers:init", JOB),
    "FixCheck": Route("fix.handlers:check", JOB),
    "FixStatus": Route("fix.handlers:status", JOB),
    "FixList": Route("fix.handlers:list_fixes", QUESTION, _FIX_BLOCKED),
    "FixClose": Route("fix.handlers:close", JOB, _FIX_BLOCKED),
    "FixExport": Route("fix.evidence.handlers:export", LOCAL, _FIX_BLOCKED),
    "FixValidate": Route("fix.evidence.handlers:validate", LOCAL, _FIX_BLOCKED),
    "FixDrive": Route("fix.repair.handlers:drive", JOB),
    "FixApply": Route("fix.repair.handlers:apply", LOCAL, _FIX_BLOCKED),
    "FixDeliver": Route("fix.repair.handlers:deliver", LOCAL, _FIX_BLOCKED),
    "DriveTask": Route("drive.handlers:drive", JOB),
    "Canary": Route("canary.handlers:canary", JOB),
    "Browser": Route("browser.handlers:browser", LOCAL, error_exit_code=2),
    "Inputs": Route("inputs.handlers:inputs", JOB, error_exit_code=2),
    "TaskAdd": Route("tasks.handlers:add", JOB),
    "TaskDone": Route("tasks.handlers:done", JOB),
    "TaskSkip": Route("tasks.handlers:skip", JOB),
    "TaskList": Route("tasks.handlers:list_tasks", JOB),
    "TaskRecheck": Route("tasks.recheck_handlers:recheck_tasks", JOB, error_exit_code=2),
    "TaskExport": Route("tasks.recheck_handlers:export", JOB),
    # Not served to a sandbox, because an agent could use it to begin a new turn for itself.
    "Hook": Route("agents.hooks:hook", QUESTION, from_sandbox=False),
    "HookWithRuns": Route("agents.hooks:hook_with_runs", JOB),
    "ShellCommand": Route("agents.shell_commands:redirect", QUESTION),
    # It may run an allowed guard's command, so it is not served to a sandbox either.
    "FileWrite": Route("agents.file_writes:before_write", QUESTION, from_sandbox=False),
    "InstallHook": Route("agents.hosts.installer:install", LOCAL),
    "UninstallHook": Route("agents.hosts.installer:uninstall", LOCAL),
    "MarkdownReport": Route("report.handlers:markdown", EXPORT),
    "HtmlReport": Route("report.handlers:html", EXPORT),
    "LogList": Route("report.log_handlers:list_records", LOCAL),
    "LogPath": Route("report.log_handlers:path", LOCAL),
    "LogVerify": Route("report.log_handlers:verify", LOCAL),
    "Attest": Route("attest.handlers:attest", EXPORT),
    "Verify": Route("attest.handlers:verify", EXPORT),
    "KeyExport": Route("attest.handlers:export_key", LOCAL),
    "KeyTrust": Route("attest.handlers:trust_key", LOCAL),
    "KeyUntrust": Route("attest.handlers:untrust_key", LOCAL),
    "KeyList": Route("attest.handlers:list_keys", LOCAL),
    "KeyRotate": Route("attest.handlers:rotate_key", LOCAL),
    "Push": Route("sharing.handlers:push", LOCAL),
    "Pull": Route("sharing.handlers:pull", LOCAL),
    "CollectGarbage": Route("maintenance.gc:collect", LOCAL),
    "Doctor": Route("maintenance.doctor:doctor", LOCAL),
}


class _Tagged(msgspec.Struct):
    type: str


_TAGGED = msgspec.msgpack.Decoder(_Tagged)


def route_of(message: Message) -> Route | None:
    """Returns the message's route, or None for a message about the daemon itself."""
    return ROUTES.get(type(message).__name__)


@cache
def message_class(name: str) -> type[Message]:
    route = ROUTES.get(name)
    found: type[Message] = (
        getattr(import_module(f"proofrund.{route.feature}.messages"), name)
        if route
        else DAEMON_MESSAGES[name]
    )
    return found


def read(request: Request) -> Message:
    """Decodes the request's message. Raises `msgspec.DecodeError` if it is unknown or malformed."""
    name = _TAGGED.decode(request.command).type
    if name not in ROUTES and name not in DAEMON_MESSAGES:
        raise msgspec.ValidationError(f"no message is named {name}")
    return msgspec.msgpack.decode(request.command, type=message_class(name))


def handle(message: Message, requester: "Requester") -> int:
    """Calls the message's handler, and returns the exit code."""
    route = ROUTES[type(message).__name__]
    try:
        return _handler(route.handler)(message, requester) or 0
    except CancelledError as cancelled:
        requester.warn("\nproofrun: interrupted, so the unfinished run has no result\n")
        return 128 + cancelled.signal_number
    except (ProofRunError, OSError) as error:
        requester.warn(error_line(error))
        return route.error_exit_code


@cache
def _handler(name: str) -> Callable[[Message, "Requester"], int | None]:
    module, _, function = name.partition(":")
    found: Callable[[Message, Requester], int | None] = getattr(
        import_module(f"proofrund.{module}"), function
    )
    return found
