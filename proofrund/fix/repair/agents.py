"""Runs an agent in a scratch copy, and keeps only the changes that it was allowed to make."""

import os
import tempfile
from enum import StrEnum
from typing import IO, NamedTuple

from proofrund import IN_REPAIR
from proofrund.fix.change import Change
from proofrund.fix.leftovers import is_routine_output
from proofrund.fix.records import REPRO, FixOpened
from proofrund.fix.repair.additions import only_adds
from proofrund.fix.repair.presets import AgentCommands
from proofrund.kernel.config.model import CONFIG_NAME
from proofrund.kernel.dotenv_secrets import redactor_in
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.patterns import Patterns
from proofrund.kernel.fingerprint.tree import Lookup, Node, differences
from proofrund.kernel.fingerprint.tree_edits import with_files
from proofrund.kernel.host.process import COULD_NOT_START, Caller
from proofrund.kernel.runner.capture import Capture
from proofrund.kernel.runner.command import Command
from proofrund.kernel.runner.environment import narrowing_variables
from proofrund.kernel.runner.results.outcomes import plain_text
from proofrund.kernel.runner.run import run_command
from proofrund.kernel.scratch.resettable_copy import ResettableCopy, archive_of
from proofrund.kernel.worktree import Project

_UNPROTECTED = (
    "proofrun: nothing keeps the agent from writing to your own checkout, since neither bubblewrap, "
    "a user namespace nor Landlock can protect it here\n"
)
_ROLE_VARIABLE = "PROOFRUN_AGENT_ROLE"


class AgentRole(StrEnum):
    """What an agent is asked for, and so what it may change."""

    TEST = "test"
    FIX = "fix"
    TASK = "task"
    DIAGNOSIS = "diagnosis"


class AgentError(ProofRunError):
    def __init__(self, message: str, output: bytes) -> None:
        super().__init__(message)
        self.output = output


class Work(NamedTuple):
    """The result of one agent run: the tree with its allowed changes, and the paths of the others."""

    tree: Node
    discarded: list[bytes]
    output: bytes
    """Everything that the agent printed. No decision uses it."""
    reply: str
    """Its standard output, redacted. Hosts print their progress to standard error."""


class Agent(NamedTuple):
    project: Project
    opened: FixOpened
    commands: AgentCommands
    timeout: float
    caller: Caller

    def run(self, role: AgentRole, prompt: str, start: Node) -> Work:
        """Runs the agent in a fresh copy of `start`."""
        archive, folder = archive_of(self.project), self.opened.commands[REPRO].folder
        with (
            ResettableCopy(self.project, archive, env=self.caller.env) as copy,
            tempfile.TemporaryFile() as stdin,
            tempfile.TemporaryFile() as stdout,
            self.caller.silenced() as quiet,
        ):
            scratch = copy.holding(start)
            scratch.commit()  # otherwise an agent's git clean-up would undo the user's uncommitted work
            if not scratch.protect_checkout():
                self.caller.streams.warn(_UNPROTECTED)
            stdin.write(scratch.as_seen(prompt.encode()))  # a pasted traceback names the user's own files
            stdin.seek(0)
            caller = quiet._replace(
                streams=quiet.streams._replace(stdin=stdin.fileno(), stdout=stdout.fileno())
            )
            env = narrowing_variables(caller.env) | {IN_REPAIR: "1", _ROLE_VARIABLE: role.value}
            line = self.commands.reading if role is AgentRole.DIAGNOSIS else self.commands.editing
            command = Command(("sh", "-c", line), folder, env)
            seen = run_command(command, scratch, caller, self.timeout, hooked=False)
            if seen.failure == "timeout":
                raise AgentError(f"the agent did not finish in {self.timeout:g} s", seen.output)
            left = self._without_leftovers(start, scratch.collect())
            reply = self._redacted(stdout)
        if seen.exit_code in (COULD_NOT_START - 1, COULD_NOT_START) and left.digest == start.digest:
            raise AgentError(f"the agent could not be started (exit {seen.exit_code})", seen.output)
        if seen.exit_code and left.digest == start.digest:  # e.g. not logged in, so a retry would not help
            raise AgentError(f"the agent failed (exit {seen.exit_code}) and changed nothing", seen.output)
        tree = self._allowed_changes(start, left, role)
        archive.keep(tree)
        return Work(tree, [path for _, path in differences(tree, left)], seen.output, reply)

    def _redacted(self, file: IO[bytes]) -> str:
        capture = Capture()
        file.seek(0)
        while chunk := file.read(1 << 16):
            capture.add(chunk)
        return plain_text(capture.stored(redactor_in(self.caller.cwd, self.caller.env)))

    def _allowed_changes(self, start: Node, left: Node, role: AgentRole) -> Node:
        """Returns `start` with only the allowed changes from `left`. A regression test may only add.

        The ProofRun config may never change, because the project's checks outlast this fix.
        """
        if role is AgentRole.DIAGNOSIS:
            return start
        archive = archive_of(self.project)
        change, tree, weakened = Change(start, left, self.opened, archive), left, []
        if role is AgentRole.FIX:
            tree = change.new_source_with_old_tests()
        elif role is AgentRole.TEST:
            # In other languages, a fix to the file that holds its test cannot be VERIFIED.
            tree = change.old_source_with_new_tests(path for path in change.inline if path.endswith(b".rs"))
            kept = Change(start, tree, self.opened, archive)
            weakened = [path for path in kept.all_tests if not only_adds(path, *kept.versions(path))]
        configs = [
            path for _, path in differences(start, tree) if os.path.basename(path) == CONFIG_NAME.encode()
        ]
        return with_files(tree, {path: Lookup(start).leaf(path) for path in configs + weakened})

    def _without_leftovers(self, start: Node, left: Node) -> Node:
        """Returns `left` without new files that are ignored or are the output of the agent's test runs."""
        ignore, before, repro = Patterns(self.project.ignore), Lookup(start), self.opened.commands[REPRO]
        leftovers = [
            path
            for _, path in differences(start, left)
            if not before.leaf(path) and (ignore.match(path) or is_routine_output(path, repro, is_new=True))
        ]
        return with_files(left, dict.fromkeys(leftovers))
