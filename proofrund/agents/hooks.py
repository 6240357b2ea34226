"""Handles a hook event from any agent host, and prints the reply.

At the start of a turn it records each project's state. At the end it has the turn reviewed, and blocks it if
there are objections, at most `max_repairs` times.
"""

import json
import os
from collections.abc import Callable
from contextlib import suppress

import msgspec

from proofrund.agents import messages, turns
from proofrund.agents.hook_events import HookEvent, Reply, block, proceed, tell_user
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
    from proofrund.checks.batches import Batch  # slow to import

    with requester.caller.silenced() as quiet:

        def run_checks(project: Project, names: list[str]) -> None:
            Batch(project, quiet, no_progress).run(names, skip_passing=True)

        requester.say(_reply(message, requester, run_checks))


def _reply(
    hook: messages.Hook | messages.HookWithRuns, requester: Requester, run_checks: RunChecks | None
) -> str:
    """Returns the text to print. An error in ProofRun itself never blocks a turn."""
    try:
        reply = _Session(hook, requester).respond(run_checks)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        reply = tell_user(f"the host's event was not understood ({error}), so nothing was checked")
    except (ProofRunError, OSError) as error:
        reply = tell_user(f"nothing was checked: {failure(error)}")
    return "" if reply is None else json.dumps(reply) + "\n"


class _Session:
    """Handles one event, using the saved notes on its turn. Outside a project there is no reply."""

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
        if self.event.only_carries_reply:
            self.turn.reply = self.event.message
            self._remember()
        return proceed(self.event)

    def _begin(self) -> Reply | None:
        last = self.turn
        if not (self.event.echoes_a_block and last.blocks and not last.has_ended):
            self.turn = Turn(self._starts())
            if self.projects or self.turn.starts or last.starts:
                SESSION_NOTES.remove_old()
                self._remember()
        return proceed(self.event) if self.projects or self.turn.starts else None

    def _starts(self) -> dict[bytes, Start]:
        """Records the state of the projects that the agent is in, and of the repository's other ones."""
        interrupted = {} if self.turn.has_ended else self.turn.starts
        others = [folder for place in self.places for folder in projects_in_repository(place, self.worktrees)]
        starts = {}
        for folder in dict.fromkeys([*self.projects, *others]):
            with suppress(ConfigError):  # reported at the end of the turn
                starts[folder] = turns.begin(
                    self.worktrees(folder),
                    folder,
                    interrupted.get(folder),
                    is_aside=folder not in self.projects,
                )
        return starts

    def _end(self, run_checks: RunChecks | None) -> Reply:
        # Imported late: the wording rules are slow to compile, and the start of a turn does not need them.
        from proofrund.agents.turn_review import Reviewer

        turn, is_busy = self.turn, self.event.has_background_work
        reviewer = Reviewer(
            self.worktrees, self.places[0], self.env, None if is_busy else run_checks, turn.told
        )
        message = self.event.message or turn.reply
        objections, state, max_repairs, failures = reviewer.review(*self._split_by_worked_in(), message)
        if not objections:
            return self._let_end(state)
        if is_busy:
            why = "background work is still running"
        elif turn.blocks >= max_repairs:
            why = f"it was already sent back {counted(turn.blocks, 'time')}"
        else:
            try:
                return self._send_back(objections, failures)
            except OSError as error:  # without a saved count, the turn could be blocked forever
                why = f"blocks cannot be counted ({failure(error)})"
        return self._let_end([f"the turn ends unproven, because {why}", *(state or objections)])

    def _split_by_worked_in(self) -> tuple[dict[bytes, Start | None], dict[bytes, Start]]:
        """Returns the projects that the turn worked in, and then the rest.

        It worked in those where the agent is now or began, and in any whose own files changed.
        """
        worked_in = {folder: self.turn.starts.get(folder) for folder in self.projects}
        others = {}
        for folder, start in self.turn.starts.items():
            if folder in worked_in or not os.path.isdir(folder):
                continue
            if turns.was_worked_in(self.worktrees(folder), folder, start):
                worked_in[folder] = start
            else:
                others[folder] = start
        return worked_in, others

    def _send_back(self, objections: list[str], failures: list[str]) -> Reply:
        self.turn.told += failures
        self.turn.blocks += 1
        self.turn.has_ended = False
        self._remember()
        return block(self.host, objections)

    def _let_end(self, state: list[str]) -> Reply:
        if not self.turn.has_ended:
            self.turn.has_ended = True
            if not self.turn.starts:  # no start was recorded, so nothing else resets the count
                self.turn.blocks, self.turn.told = 0, []
            with suppress(OSError):
                self._remember()
        return tell_user(*state)

    def _remember(self) -> None:
        SESSION_NOTES.save(self.turn, self.name)
