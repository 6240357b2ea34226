"""Defines the actions of `ui --control`.

A request holds only names, ids and a bug's text. They become fields of typed messages, and are never parsed
as a command line, so the page has no way to choose a command, an option or a file.
"""

import os
import threading
from collections.abc import Callable
from hashlib import sha256

import msgspec
from anyio import to_thread
from msgspec.structs import replace
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from proofrun_cli.ui.following import Followed, Following
from proofrun_cli.ui.guard import is_from_the_page
from proofrun_cli.ui.jobs import Job
from proofrund.checks.messages import Run
from proofrund.checks.nesting import label
from proofrund.fix.evidence import patches
from proofrund.fix.evidence.summary import copy_of_open_fix
from proofrund.fix.messages import FixApply, FixDeliver, FixDrive
from proofrund.fix.outdated import as_it_stands
from proofrund.fix.repair import promotion
from proofrund.fix.report import report_on
from proofrund.kernel.errors import ProofRunError, failure
from proofrund.kernel.text import printable
from proofrund.kernel.worktree import Project
from proofrund.protocol import Message
from proofrund.report.html.controls import Controls, Rerun
from proofrund.report.html.page import dialog
from proofrund.report.shown_fix import open_fix

_MAX_REQUEST_BYTES = 1 << 20


class _Fields(msgspec.Struct, forbid_unknown_fields=True):
    """All that the page can say."""

    check: str = ""
    job: str = ""
    bug: str = ""
    shown: str = ""
    """Identifies what the user saw before confirming: a patch, or a repair's commands."""


class Actions:
    """Acts on the project that `ui` was started in. Each action returns a dialog to show, or None."""

    def __init__(self, following: Following, repair: FixDrive | None) -> None:
        self._following = following
        self._drive = repair
        self._reruns: dict[str, Job] = {}
        self._repair: Job | None = None
        self._one_at_a_time = threading.Lock()
        self._by_name: dict[str, Callable[[_Fields], str | None]] = {
            "rerun": self._rerun,
            "preview": self._preview,
            "repair": self._start_repair,
            "cancel": self._cancel,
            "review": self._review,
            "apply": self._apply,
            "deliver": self._deliver,
        }

    def route(self) -> Route:
        return Route(f"/{{token}}/{self._home.id}/actions/{{name}}", self._answer, methods=["POST"])

    def revision(self) -> object:
        """Returns a value that changes with what is shown. Only a repair's output is shown as it comes."""
        states = [(job.id, job.exit_code, job.is_cancelled) for job in self._jobs()]
        return states, self._repair and self._repair.bytes_printed

    def controls(self) -> Controls:
        try:
            declared = self._declared()
        except (ProofRunError, OSError):  # the page says why
            declared = {}
        jobs = {name: job.shown() for name, job in self._reruns.items()}
        return Controls(
            {name: Rerun(at.commands[check].argv, jobs.get(name)) for name, (at, check) in declared.items()},
            self._drive.agent if self._drive else None,
            self._repair.shown() if self._repair else None,
        )

    @property
    def _home(self) -> Followed:
        return self._following.by_id[self._following.home.id]

    def _jobs(self) -> list[Job]:
        return [*self._reruns.values(), *filter(None, [self._repair])]

    async def _answer(self, request: Request) -> Response:
        if not is_from_the_page(request.headers):
            raise HTTPException(403, "Only the page itself may ask for this.")
        if not (action := self._by_name.get(request.path_params["name"])):
            raise HTTPException(404, "There is no such action.")
        markup = await to_thread.run_sync(self._carry_out, action, await _fields(request))
        return HTMLResponse(markup) if markup else Response(status_code=204)

    def _carry_out(self, action: Callable[[_Fields], str | None], fields: _Fields) -> str | None:
        try:
            if action == self._cancel:  # it must not wait for another tab's action
                return action(fields)
            with self._one_at_a_time:
                return action(fields)
        except (ProofRunError, OSError) as error:
            raise HTTPException(409, failure(error)) from None

    def _declared(self) -> dict[str, tuple[Project, str]]:
        """Returns each declared check's project and own name, by its name on the page."""
        projects = self._home.projects()
        return {label(projects[0], at, name): (at, name) for at in projects for name in at.commands}

    def _rerun(self, fields: _Fields) -> None:
        if not (found := self._declared().get(fields.check)):
            raise ProofRunError(f"no check named {printable(fields.check)} is declared")
        if (job := self._reruns.get(fields.check)) and job.exit_code is None:
            raise ProofRunError(f"{printable(fields.check)} is already running")
        project, name = found
        # A new dict, since other threads read it.
        self._reruns = {**self._reruns, fields.check: Job(Run(name.encode()), project.path)}

    def _cancel(self, fields: _Fields) -> None:
        for job in self._jobs():
            if job.id == fields.job:
                job.cancel()

    def _preview(self, fields: _Fields) -> str | None:
        return self._start_repair(replace(fields, shown=""))

    def _start_repair(self, fields: _Fields) -> str | None:
        """Starts the repair if a dry run says just what was shown. Otherwise it shows the dry run."""
        if not self._drive:
            raise ProofRunError("a repair needs an agent; start `proofrun ui --control` with --agent")
        if (self._repair and self._repair.exit_code is None) or "fix" in self._home.now.running:
            raise ProofRunError("a fix is already running here; let it end, or cancel it")
        if not (bug := fields.bug.removeprefix("\ufeff").replace("\r\n", "\n").strip()):
            raise ProofRunError("describe the bug first")
        if "\0" in bug:
            raise ProofRunError("the bug report holds a NUL character, so it is not text")
        message, folder = replace(self._drive, bug=bug), os.getcwdb()  # its options were typed there
        dry_run = Job(replace(message, dry_run=True), folder).finished()
        shown, is_ready = sha256(dry_run.output).hexdigest(), dry_run.exit_code == 0
        if is_ready and shown == fields.shown:
            self._repair = Job(message, folder)
            return None
        return dialog(
            "preview",
            output=dry_run.output,
            is_ready=is_ready,
            shown=shown,
            has_changed=bool(fields.shown),
            replaces=bool(copy_of_open_fix(self._home.projects()[0])),
        )

    def _project_of_fix(self) -> Project:
        projects = self._home.projects()
        found = open_fix(projects, self._home.now.fix)
        return found[0] if found else projects[0]

    def _review(self, _: _Fields) -> str:
        """Shows the patch as `fix apply` would choose it, with the id that a confirmation must repeat."""
        patch = promotion.verified_patch(self._project_of_fix())
        tree, own = patch.check.fingerprint.tree, {path for _, path in patch.changes}
        try:
            cannot_apply = "your files already hold it" if promotion.is_applied(patch) else None
        except ProofRunError as error:
            cannot_apply = str(error)
        return dialog(
            "review",
            shown=patch.id,
            title=patch.fix.opened.title,
            report=report_on(as_it_stands(patch.project, patch.fix, tree), tree),
            changes=patches.changes(patch.project, patch.fix, tree),
            own_files=[printable(path) for _, path in promotion.beyond_head(patch) if path not in own],
            cannot_apply=cannot_apply,
        )

    def _apply(self, fields: _Fields) -> str:
        return self._promote(FixApply(yes=True, shown=fields.shown), "applied")

    def _deliver(self, fields: _Fields) -> str:
        message = FixDeliver(branch=None, pr=False, remote=b"origin", yes=False, shown=fields.shown)
        return self._promote(message, "delivered")

    def _promote(self, message: Message, done: str) -> str:
        job = Job(message, self._project_of_fix().path).finished()
        title = f"The patch was {'not ' if job.exit_code else ''}{done}"
        return dialog("outcome", title=title, output=job.output)


async def _fields(request: Request) -> _Fields:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_REQUEST_BYTES:
            raise HTTPException(413, "That is over 1 MiB.")
    try:
        return msgspec.json.decode(body, type=_Fields)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise HTTPException(400, f"The request is not understood: {error}") from None
