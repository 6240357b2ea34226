"""Refuses a write or edit by an agent's tool if a guard flags the new text."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from proofrund.agents import messages, turns
from proofrund.agents.hook_events import HookEvent, Reply, refuse_tool, tell_user
from proofrund.agents.turn_notes import Turn, note_name
from proofrund.gate.policy_notes import Start
from proofrund.guards import views
from proofrund.guards.records import Edit, GuardResult
from proofrund.guards.tool_calls import edits_of
from proofrund.guards.unasked import judges_for_hook
from proofrund.kernel.config.model import Config
from proofrund.kernel.errors import ConfigError, NotARepositoryError, ProofRunError, failure
from proofrund.kernel.host import git
from proofrund.kernel.host.files.notes import SESSION_NOTES
from proofrund.kernel.requester import Requester
from proofrund.kernel.worktree import Project, Worktree
from proofrund.project_probe import in_project


def before_write(message: messages.FileWrite, requester: Requester) -> None:
    """Prints a refusal if a guard flags new text. An error refuses nothing, since the gate still follows."""
    try:
        reply = _reply(message, requester)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        reply = tell_user(f"the host's event was not understood ({error}), so no guard ran")
    except (ProofRunError, OSError) as error:
        reply = tell_user(f"no guard ran: {failure(error)}")
    if reply or message.host == "cursor":
        requester.say(json.dumps(reply) + "\n")


def _reply(message: messages.FileWrite, requester: Requester) -> Reply:
    event = HookEvent.parse(message.event)
    turn = SESSION_NOTES.load(Turn, note_name(message.host, event))
    starts = {} if turn.has_ended else turn.starts
    results: list[GuardResult] = []
    for edit in edits_of(event.tool_input or {}, (event.places or [requester.cwd])[0]):
        folder = os.path.dirname(edit.path)
        if b"/.git/" not in edit.path and in_project(folder):
            with suppress(NotARepositoryError):
                while not os.path.isdir(folder):
                    folder = os.path.dirname(folder)
                results += _judge(requester.worktrees(folder), folder, edit, starts)
    if hits := views.flagged(results):
        return refuse_tool(message.host, event, views.first_hits(hits))
    return tell_user(*views.problems(results))


def _judge(worktree: Worktree, folder: bytes, edit: Edit, starts: dict[bytes, Start]) -> list[GuardResult]:
    path = worktree.relative(edit.path)
    edit = edit._replace(path=path, old_path=worktree.relative(edit.old_path or edit.path))
    results = []
    for above in _folders_up(worktree.root, folder):
        stood = turns.config_as_it_stood(above, starts.get(above))
        try:
            now = worktree.project(above)
        except ConfigError:
            if not stood.guards:
                raise
            now = Project.at(worktree, above, Config())
        if now.path != above:
            now = Project.at(worktree, above, Config())
        if now.config.guards or stood.guards:
            with judges_for_hook(now, stood) as judges:
                found = [judge.judge([edit]) for judge in judges if judge.covers(path)]
            ignoring = Project.at(worktree, above, stood) if stood.guards else now
            if not all(each.passes for each in found) and _counts(ignoring, path):
                results += found
    return results


def _folders_up(root: bytes, folder: bytes) -> Iterator[bytes]:
    while len(folder) > len(root):
        yield folder
        folder = os.path.dirname(folder)
    yield root


def _counts(project: Project, path: bytes) -> bool:
    """True unless the file is ignored, so that the gate would not judge it either."""
    root = project.worktree.root
    if not (project.ignored.match(path) or git.ignored_paths(root, [path], ok=(0, 1, 128))):
        return True
    return bool(git.ask(root, "ls-files", "--", b":(literal)" + path))
