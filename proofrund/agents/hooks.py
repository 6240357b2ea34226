"""Handles a hook event from any agent host, and prints the reply.

At the start of a turn it records each project's state. At the end it has the turn reviewed, and blocks it if
there are objections, at most `max_repairs` times. A delegated worker has notes of its own, so it changes
nothing in its parent's turn.
"""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from proofrund.agents import messages, turns
from proofrund.agents.briefing import briefing
from proofrund.agents.hook_events import HookEvent, Reply, block, proceed, tell_agent, tell_user
from proofrund.agents.turn_log import record_ending
from proofrund.agents.turn_notes import Turn, note_name
from proofrund.agents.turn_places import projects_around, projects_in_repository
from proofrund.gate.policy_notes import Start
from proofrund.kernel.errors import ConfigError, ProofRunError, failure
from proofrund.kernel.fingerprint.hashing import no_progress
from proofrund.kernel.host.files.notes import SESSION_NOTES
from proofrund.kernel.requester import JobRequester, Requester
from proofrund.kernel.text import counted
from proofrund.kernel.worktree import Project

if TYPE_CHECKING:
    from proofrund.agents.turn_review import Review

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
        self.name = note_name(self.host, self.event, self.event.worker)
        self.turn = SESSION_NOTES.load(Turn, self.name)
        self.places = self.event.places or [requester.cwd]
        self.projects = [folder for place in self.places for folder in projects_around(place, worktrees)]

    def respond(self, run_checks: RunChecks | None) -> Reply | None:
        if self.event.starts_turn:
            return self._begin()
        if not (self.projects or self.turn.starts) or self._cursor_has_its_own_hook():
            return None
        if self.event.ends_turn:
            return self._end_of_worker(run_checks) if self.event.worker else self._end(run_checks)
        if self.event.only_carries_reply:
            self.turn.reply = self.event.message
            self._remember()
        return proceed(self.event)

    def _cursor_has_its_own_hook(self) -> bool:
        """True if Cursor called Claude's hook, which it also loads, and its own has seen this session."""
        is_imported = self.host != "cursor" and self.event.cursor_version is not None
        return is_imported and SESSION_NOTES.load(Turn, note_name("cursor", self.event)) != Turn()

    def _begin(self) -> Reply | None:
        last, told = self.turn, ""
        if not (self.event.echoes_a_block and last.blocks and not last.has_ended):
            starts = self._starts()
            self.turn = Turn(self._with_parents_configs(starts))
            if self.projects or starts or last.starts:
                SESSION_NOTES.remove_old()
                self._remember()
            told = briefing({f: starts[f].config for f in self.projects if f in starts}, self.places[0])
        return tell_agent(self.event, told) if self.projects or self.turn.starts else None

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

    def _with_parents_configs(self, starts: dict[bytes, Start]) -> dict[bytes, Start]:
        """Holds a worker to the configs that the turn began with. Its parent may have weakened them since."""
        parent = SESSION_NOTES.load(Turn, note_name(self.host, self.event)) if self.event.worker else Turn()
        earlier = {} if parent.has_ended else parent.starts
        return starts | {
            folder: replace(starts[folder], config=then.config, at=then.at)
            for folder, then in earlier.items()
            if folder in starts
        }

    def _end(self, run_checks: RunChecks | None) -> Reply:
        is_busy = self.event.has_background_work
        review = self._review(None if is_busy else run_checks)
        state = review.state
        if review.objections:
            if is_busy:
                why = "background work is still running"
            elif self.turn.blocks >= review.max_repairs:
                why = f"it was already sent back {counted(self.turn.blocks, 'time')}"
            else:
                try:
                    return self._send_back(review)
                except OSError as error:  # without a saved count, the turn could be blocked forever
                    why = f"blocks cannot be counted ({failure(error)})"
            state = [f"the turn ends unproven, because {why}", *(state or review.objections)]
        for now, unproven in review.endings:
            record_ending(now, self.host, unproven)
        return self._let_end(state)

    def _end_of_worker(self, run_checks: RunChecks | None) -> Reply:
        """Judges a delegated worker. The user hears nothing of it, since the parent's ending follows."""
        if not self.turn.starts:
            self.turn.starts, self.turn.lacks_own_start = self._starts_of_parent(), True
        review = self._review(run_checks)
        # Without its own start, the edits may be the parent's, and the worker may have no way to run a check.
        limit = min(review.max_repairs, 1) if self.turn.lacks_own_start else review.max_repairs
        if review.objections and self.turn.blocks < limit:
            return self._send_back(review)
        self.turn = Turn()
        self._remember()
        return {}

    def _starts_of_parent(self) -> dict[bytes, Start]:
        if self.event.modified_files == []:  # the host knows that the worker edited nothing
            return self._with_parents_configs(self._starts())
        starts = SESSION_NOTES.load(Turn, note_name(self.host, self.event)).starts
        # A worker in a worktree of its own does not answer for the parent's.
        return starts if any(folder in starts for folder in self.projects) else {}

    def _review(self, run_checks: RunChecks | None) -> "Review":
        # Imported late: the wording rules are slow to compile, and the start of a turn does not need them.
        from proofrund.agents.turn_review import Reviewer

        turn, is_worker = self.turn, bool(self.event.worker)
        reviewer = Reviewer(self.worktrees, self.places[0], self.env, run_checks, turn.told, is_worker)
        # Gemini sends all of the turn's text, so a corrected claim would be blocked again.
        message = self.event.message.removeprefix(turn.blocked_text) or turn.reply
        return reviewer.review(*self._split_by_worked_in(), message)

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

    def _send_back(self, review: "Review") -> Reply:
        self.turn.told += review.failures
        if self.event.prompt_response:
            self.turn.blocked_text = self.event.message + "\n"
        self.turn.blocks += 1
        self.turn.has_ended = False
        self._remember()
        return block(self.host, review.objections, bool(self.event.worker))

    def _let_end(self, state: list[str]) -> Reply:
        if not self.turn.has_ended:
            self.turn.has_ended = True
            if not self.turn.starts:  # no start was recorded, so nothing else resets the count
                self.turn = Turn(has_ended=True)
            with suppress(OSError):
                self._remember()
        return tell_user(*state)

    def _remember(self) -> None:
        SESSION_NOTES.save(self.turn, self.name)
