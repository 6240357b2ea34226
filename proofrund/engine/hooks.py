"""One rule for every agent's host: its event in, its reply out."""

import json
import os
from collections.abc import Callable
from contextlib import suppress

import msgspec

from proofrund import protocol
from proofrund.core.errors import ConfigError, ProofRunError
from proofrund.core.text import counted
from proofrund.engine.hook_events import Event, Reply, block, go_on, tell_user
from proofrund.engine.requests import Worktrees, environment
from proofrund.service import turns
from proofrund.service.turn_places import projects_around, projects_in_repository
from proofrund.service.worktree import Project
from proofrund.system import turn_notes
from proofrund.system.turn_notes import Start, Turn
from proofrund.views.errors import failure

RunChecks = Callable[[Project, list[str]], object]


def respond(request: protocol.Request, worktrees: Worktrees, run_checks: RunChecks | None) -> str:
    """What to print. An error of our own never holds a turn up."""
    try:
        reply = _Session(request, worktrees).respond(run_checks)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        reply = tell_user(f"the host's event was not understood ({error}), so nothing was checked")
    except (ProofRunError, OSError) as error:
        reply = tell_user(f"nothing was checked: {failure(error)}")
    return "" if reply is None else json.dumps(reply) + "\n"


class _Session:
    """One event, and what is remembered of the turn that it belongs to. Outside a project, no reply."""

    def __init__(self, request: protocol.Request, worktrees: Worktrees) -> None:
        hook = request.command
        assert isinstance(hook, protocol.Hook | protocol.HookWithRuns)
        self.request, self.worktrees, self.host = request, worktrees, hook.host
        self.event = Event.parse(hook.event)
        self.name = os.fsencode(f"{self.host} {self.event.session_id or self.event.conversation_id}")
        self.turn = turn_notes.load(Turn, self.name)
        self.places = self.event.places or [request.cwd]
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
                turn_notes.forget_old_turns()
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
        from proofrund.engine.turn_review import Reviewer

        turn, is_busy = self.turn, self.event.has_background_work
        reviewer = Reviewer(
            self.worktrees, self.places[0], environment(self.request), None if is_busy else run_checks
        )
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
        turn_notes.save(self.turn, self.name)
