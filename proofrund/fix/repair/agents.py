"""Letting an agent loose on a scratch copy, and taking from it only the files that it was to write."""

import os
import tempfile
from typing import NamedTuple

from proofrund.fix.change import Change
from proofrund.fix.leftovers import is_routine_output
from proofrund.fix.records import REPRO, FixOpened
from proofrund.fix.repair.additions import only_adds
from proofrund.kernel.config.model import CONFIG_NAME
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.patterns import Patterns
from proofrund.kernel.fingerprint.tree import Lookup, Node, differences
from proofrund.kernel.fingerprint.tree_edits import with_files
from proofrund.kernel.host.process import COULD_NOT_START, Caller
from proofrund.kernel.runner.command import Command
from proofrund.kernel.runner.environment import narrowing_variables
from proofrund.kernel.runner.run import run_command
from proofrund.kernel.scratch.resettable_copy import ResettableCopy, archive_of
from proofrund.kernel.worktree import Project

_UNPROTECTED = (
    "proofrun: nothing keeps the agent from writing to your own checkout, since neither bubblewrap, "
    "a user namespace nor Landlock can protect it here\n"
)


class AgentError(ProofRunError):
    def __init__(self, message: str, words: bytes) -> None:
        super().__init__(message)
        self.words = words


class Work(NamedTuple):
    tree: Node
    discarded: list[bytes]
    words: bytes
    """All that it printed. Nothing is ever decided by this."""


class Agent(NamedTuple):
    project: Project
    opened: FixOpened
    command: str
    timeout: float
    caller: Caller

    def write(self, prompt: str, start: Node, tests: bool) -> Work:
        """A fresh process, in a fresh copy of `start`. It may change either the tests or the source."""
        archive, folder = archive_of(self.project), self.opened.commands[REPRO].folder
        with (
            ResettableCopy(self.project, archive, env=self.caller.env) as copy,
            tempfile.TemporaryFile() as stdin,
            self.caller.unheard() as quiet,
        ):
            scratch = copy.holding(start)
            scratch.commit()  # or an agent that tidies up with git would undo the user's uncommitted work
            if not scratch.protect_checkout():
                self.caller.streams.warn(_UNPROTECTED)
            stdin.write(scratch.as_seen(prompt.encode()))  # a pasted traceback names the user's own files
            stdin.seek(0)
            caller = quiet._replace(streams=quiet.streams._replace(stdin=stdin.fileno()))
            command = Command(("sh", "-c", self.command), folder, narrowing_variables(caller.env))
            seen = run_command(command, scratch, caller, self.timeout)
            if seen.failure == "timeout":
                raise AgentError(f"the agent did not finish in {self.timeout:g} s", seen.output)
            left = self._less_litter(start, scratch.collect())
        if seen.exit_code in (COULD_NOT_START - 1, COULD_NOT_START) and left.digest == start.digest:
            raise AgentError(f"the agent could not be started (exit {seen.exit_code})", seen.output)
        if seen.exit_code and left.digest == start.digest:  # not logged in, say: another try would not help
            raise AgentError(f"the agent failed (exit {seen.exit_code}) and changed nothing", seen.output)
        tree = self._in_turn(start, left, tests)
        archive.keep(tree)
        return Work(tree, [path for _, path in differences(tree, left)], seen.output)

    def _in_turn(self, start: Node, left: Node, tests: bool) -> Node:
        """Neither turn may weaken the project's checks, which outlast this fix."""
        change = Change(start, left, self.opened, archive_of(self.project))
        tree = change.old_source_with_new_tests() if tests else change.new_source_with_old_tests()
        configs = [
            path for _, path in differences(start, tree) if os.path.basename(path) == CONFIG_NAME.encode()
        ]
        weakened = [path for path in change.tests if tests and not only_adds(*change.versions(path))]
        return with_files(tree, {path: Lookup(start).leaf(path) for path in configs + weakened})

    def _less_litter(self, start: Node, left: Node) -> Node:
        """An agent runs the tests too, and what they leave is no part of its patch."""
        ignore, before, repro = Patterns(self.project.ignore), Lookup(start), self.opened.commands[REPRO]
        litter = [
            path
            for _, path in differences(start, left)
            if not before.leaf(path) and (ignore.match(path) or is_routine_output(path, repro, is_new=True))
        ]
        return with_files(left, dict.fromkeys(litter))
