"""One rule for every agent's host: its event in, its reply out."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress

import msgspec

from proofrund import protocol
from proofrund.core.claims import claims_in
from proofrund.core.errors import ConfigError, NotARepositoryError, ProofRunError
from proofrund.core.status import Status
from proofrund.core.text import counted
from proofrund.core.turns import objections, shortcomings
from proofrund.engine.requests import Worktrees, environment
from proofrund.nearby import in_project
from proofrund.service import turns
from proofrund.service.auto import approval_of
from proofrund.service.policies import held_project
from proofrund.service.worktree import Project, config_folder
from proofrund.system import turn_notes
from proofrund.system.turn_notes import Turn
from proofrund.views import turns as views
from proofrund.views.errors import failure
from proofrund.views.turns import MARK

RunChecks = Callable[[Project, list[str]], object]

_STARTS = {"UserPromptSubmit", "beforeSubmitPrompt", "BeforeAgent"}
_ENDS = {"Stop", "stop", "AfterAgent"}
_REPLIES = {"afterAgentResponse"}
_OVER = {"completed", "failed", "killed", "stopped", "cancelled"}
_MAX_TEXT = 9000


class _Background(msgspec.Struct):
    status: str | None = None


class Event(msgspec.Struct):
    """The fields of all four hosts."""

    hook_event_name: str
    session_id: str | None = None
    conversation_id: str | None = None
    cwd: str | None = None
    workspace_roots: list[str] | None = None
    prompt: str | None = None
    last_assistant_message: str | None = None
    prompt_response: str | None = None
    text: str | None = None
    status: str | None = None
    background_tasks: list[_Background] | None = None


def respond(request: protocol.Request, worktrees: Worktrees, run_checks: RunChecks | None) -> str:
    """What to print. An error of our own never holds a turn up."""
    hook = request.command
    assert isinstance(hook, protocol.Hook | protocol.HookWithRuns)
    try:
        # The standard parser, because hosts may cut a reply in the midst of a surrogate pair.
        event = msgspec.convert(json.loads(hook.event), Event)
        reply = _respond(hook.host, event, request, worktrees, run_checks)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        reply = _to_user(f"the event from {hook.host} was not understood ({error}), so nothing was checked")
    except (ProofRunError, OSError) as error:
        reply = _to_user(f"nothing was checked: {failure(error)}")
    return "" if reply is None else json.dumps(reply) + "\n"


def _respond(
    host: str, event: Event, request: protocol.Request, worktrees: Worktrees, run_checks: RunChecks | None
) -> dict[str, object] | None:
    session = os.fsencode(f"{host} {event.session_id or event.conversation_id}")
    turn = turn_notes.load(Turn, session)
    places = [
        os.path.realpath(os.fsencode(place))
        for place in filter(None, [event.cwd, *(event.workspace_roots or ())])
    ]
    places = places or [request.cwd]
    folders = list(dict.fromkeys(_project_folders(places, worktrees)))
    if event.hook_event_name in _ENDS:
        # The agent may have wandered off, or removed what made this a project.
        folders = list(dict.fromkeys([*folders, *filter(os.path.isdir, turn.starts)]))
    if not folders:
        if turn.starts and event.hook_event_name in _STARTS and MARK not in (event.prompt or ""):
            turn_notes.save(Turn(), session)
        return None
    reply: dict[str, object] = {"continue": True} if event.hook_event_name == "beforeSubmitPrompt" else {}
    if event.hook_event_name in _STARTS:
        if not (turn.blocks and not turn.has_ended and MARK in (event.prompt or "")):
            turn_notes.forget_old_turns()
            turn = _begin(folders, turn, worktrees)
    elif event.hook_event_name in _REPLIES:
        turn.reply = _unicode(event.text or "")
    elif event.hook_event_name in _ENDS and event.status in (None, "completed"):
        reply = _end(host, event, turn, folders, places[0], request, worktrees, run_checks)
    else:
        return reply
    turn_notes.save(turn, session)  # if blocks cannot be counted, this raises and none is made
    return reply


def _project_folders(places: list[bytes], worktrees: Worktrees) -> Iterator[bytes]:
    for place in filter(in_project, places):
        with suppress(NotARepositoryError):
            yield config_folder((worktree := worktrees(place)).root, place)
            if held := held_project(worktree, place):  # its config may be gone
                yield held.path


def _begin(folders: list[bytes], last: Turn, worktrees: Worktrees) -> Turn:
    turn = Turn()
    for folder in folders:
        with suppress(ConfigError):  # the end of the turn meets it, and reports it
            interrupted = None if last.has_ended else last.starts.get(folder)
            turn.starts[folder] = turns.begin(worktrees(folder), folder, interrupted)
    return turn


def _end(
    host: str,
    event: Event,
    turn: Turn,
    folders: list[bytes],
    cwd: bytes,
    request: protocol.Request,
    worktrees: Worktrees,
    run_checks: RunChecks | None,
) -> dict[str, object]:
    claims = claims_in(_unicode(event.last_assistant_message or event.prompt_response or turn.reply))
    is_busy = any(task.status not in _OVER for task in event.background_tasks or ())
    against: list[str] = []
    state: list[str] = []
    limit = 0
    for folder in folders:
        ending = turns.end(worktrees(folder), folder, turn.starts.get(folder))
        situation = views.situation(ending, cwd, environment(request))
        if (
            run_checks
            and not is_busy
            and objections(situation, claims)
            and approval_of(project := ending.now.project)
        ):
            unproven = {
                c.name
                for c in ending.now.checks
                if c.gates and c.standing.status in (Status.STALE, Status.NOT_RUN)
            }
            run_checks(project, [name for name in project.config.checks if name in unproven])
            ending = turns.end(worktrees(folder), folder, turn.starts.get(folder))
            situation = views.situation(ending, cwd, environment(request))
            # The agent never saw these runs, so it cannot have reported their failure.
            against += [
                f"The hook ran the checks, and {c}."
                for c in situation.checks
                if c.name in unproven and c.status is Status.FAIL
            ]
        against += (found := objections(situation, claims))
        state += shortcomings(situation) if found or ending.files_changed else []
        state += views.weakening_notice(ending)
        limit = max(limit, ending.max_repairs)

    if against and not is_busy and turn.blocks < limit:
        turn.blocks, turn.has_ended = turn.blocks + 1, False
        reason = "\n".join([f"{MARK} the receipts do not support ending this turn.", *against])[:_MAX_TEXT]
        return {"followup_message": reason} if host == "cursor" else {"decision": "block", "reason": reason}
    if against:
        why = (
            "background work is still running"
            if is_busy
            else f"it was already sent back {counted(turn.blocks, 'time')}"
        )
        state = [f"the turn ends unproven, because {why}", *(state or against)]
    turn.has_ended = True
    if not turn.starts:  # nothing else will say that the next turn is another
        turn.blocks = 0
    return _to_user("; ".join(state)) if state else {}


def _to_user(text: str) -> dict[str, object]:
    return {"systemMessage": f"{MARK} {text}"[:_MAX_TEXT]}


def _unicode(text: str) -> str:
    return text.encode(errors="replace").decode()
