"""One rule for every agent's host: its event in, its reply out."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import msgspec

from proofrund.agents import messages, turns
from proofrund.agents.hook_events import HookEvent, Reply, block, go_on, tell_user
from proofrund.agents.turn_notes import Turn
from proofrund.agents.turn_places import projects_around, projects_in_repository
from proofrund.gate.policy_notes import Start
from proofrund.kernel.errors import ConfigError, ProofRunError, failure
from proofrund.kernel.fingerprint.hashing import no_progress
from proofrund.kernel.host.files.notes import SESSION_NOTES
from proofrund.kernel.requester import JobRequester, Requester
from proofrund.kernel.text import counted
from proofrund.kernel.worktree import Project

RunChecks = Callable[[Project, list[str]], object]


def hook(message: messages.Hook, requester: Requester) -> None:
    requester.say(_reply(message, requester, None))


def hook_with_runs(message: messages.HookWithRuns, requester: JobRequester) -> None:
    from proofrund.checks.batches import run_named  # slow to import

    with requester.caller.unheard() as quiet:
        requester.say(_reply(message, requester, partial(run_named, caller=quiet, progress=no_progress)))


def _reply(
    hook: messages.Hook | messages.HookWithRuns, requester: Requester, run_checks: RunChecks | None
) -> str:
    """What to print. An error of our own never holds a turn up."""
    try:
        reply = _Session(hook, requester).respond(run_checks)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        reply = tell_user(f"the host's event was not understood ({error}), so nothing was checked")
    except (ProofRunError, OSError) as error:
        reply = tell_user(f"nothing was checked: {failure(error)}")
    return "" if reply is None else json.dumps(reply) + "\n"


class _Session:
    """One event, and what is remembered of the turn that it belongs to. Outside a project, no reply."""

    def __init__(self, hook: messages.Hook | messages.HookWithRuns, requester: Requester) -> None:
        worktrees = requester.worktrees
        self.env, self.worktrees, self.host = requester.env, worktrees, hook.host
        self.event = HookEvent.parse(hook.event)
        self.name = os.fsencode(f"{self.host} {self.event.session_id or self.event.conversation_id}")
        self.turn = SESSION_NOTES.load(Turn, self.name)
        self.places = self.event.places or [requester.cwd]
        self.projects = [folder for place in self.places for folder in projects_around(place, worktrees)]

    def respond(self, run_checks: RunChecks | None) -> Reply | None:
        if self.event.starts_turn:
            return self._begin()
        if not (self.projects or self.turn.starts):
            return None
        if self.event.ends_turn:
            return self._end(run_checks)
        if self.event.only_gives_message:
            self.turn.reply = self.event.message
            self._remember()
        return go_on(self.event)

    def _begin(self) -> Reply | None:
        last = self.turn
        if not (self.event.echoes_a_block and last.blocks and not last.has_ended):
            self.turn = Turn(self._starts())
            if self.projects or self.turn.starts or last.starts:
                SESSION_NOTES.remove_old()
                self._remember()
        return go_on(self.event) if self.projects or self.turn.starts else None

    def _starts(self) -> dict[bytes, Start]:
        interrupted = {} if self.turn.has_ended else self.turn.starts
        others = [folder for place in self.places for folder in projects_in_repository(place, self.worktrees)]
        starts = {}
        for folder in dict.fromkeys([*self.projects, *others]):
            with suppress(ConfigError):  # the end of the turn meets it, and reports it
                starts[folder] = turns.begin(
                    self.worktrees(folder),
                    folder,
                    interrupted.get(folder),
                    is_aside=folder not in self.projects,
                )
        return starts

    def _end(self, run_checks: RunChecks | None) -> Reply:
        # Only now: the wording rules are slow to compile, and the start of a turn has no use for them.
        from proofrund.agents.turn_review import Reviewer

        turn, is_busy = self.turn, self.event.has_background_work
        reviewer = Reviewer(self.worktrees, self.places[0], self.env, None if is_busy else run_checks)
        message = self.event.message or turn.reply
        objections, state, max_repairs = reviewer.review(*self._worked_in_or_not(), message)
        if not objections:
            return self._let_end(state)
        if is_busy:
            why = "background work is still running"
        elif turn.blocks >= max_repairs:
            why = f"it was already sent back {counted(turn.blocks, 'time')}"
        else:
            try:
                return self._send_back(objections)
            except OSError as error:  # blocks that are not counted might never end
                why = f"blocks cannot be counted ({failure(error)})"
        return self._let_end([f"the turn ends unproven, because {why}", *(state or objections)])

    def _worked_in_or_not(self) -> tuple[dict[bytes, Start | None], dict[bytes, Start]]:
        """Where the agent is, where it began, and any project whose own files changed; then the rest."""
        worked_in = {folder: self.turn.starts.get(folder) for folder in self.projects}
        others = {}
        for folder, start in self.turn.starts.items():
            if folder in worked_in or not os.path.isdir(folder):
                continue
            if turns.concerns(self.worktrees(folder), folder, start):
                worked_in[folder] = start
            else:
                others[folder] = start
        return worked_in, others

    def _send_back(self, objections: list[str]) -> Reply:
        self.turn.blocks += 1
        self.turn.has_ended = False
        self._remember()
        return block(self.host, objections)

    def _let_end(self, state: list[str]) -> Reply:
        if not self.turn.has_ended:
            self.turn.has_ended = True
            if not self.turn.starts:  # nothing else will say that the next turn is another
                self.turn.blocks = 0
            with suppress(OSError):
                self._remember()
        return tell_user(*state)

    def _remember(self) -> None:
        SESSION_NOTES.save(self.turn, self.name)
