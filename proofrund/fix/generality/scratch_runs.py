"""Runs the repro on edited versions of the code, in the scratch copy and within one budget of time."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from msgspec.structs import replace

from proofrund.fix.records import REPRO
from proofrund.fix.stage_runner import StageRunner
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.tree import Node
from proofrund.kernel.host.files.whole import write_atomically
from proofrund.kernel.runner.command import Command
from proofrund.kernel.runner.needs import run_after_needs
from proofrund.kernel.runner.run import ObservedRun, run_command
from proofrund.kernel.scratch.copy import ScratchCopy

RUNS_IN_BUDGET = 10
SHORTEST_BUDGET_SECONDS = 30
"""With less, a busy machine would decide whether a quick repro's experiments finish."""


class NotTriedError(ProofRunError):
    """The experiments cannot be made. The message says why."""


class ScratchRuns:
    def __init__(self, runner: StageRunner) -> None:
        self._runner = runner
        own = [run for run in runner.fix.runs if (run.attempt, run.command) == (runner.attempt, REPRO)]
        self.repro_seconds = max(run.duration_ms for run in own) / 1000
        self._budget = max(RUNS_IN_BUDGET * self.repro_seconds, SHORTEST_BUDGET_SECONDS)
        self._deadline = time.monotonic() + self._budget
        self.is_contained = False

    @contextmanager
    def holding(self, tree: Node) -> Iterator[ScratchCopy]:
        """Provides the copy with `tree` in it, for edits and one run."""
        copy = self._runner.copy.holding(tree, afresh=True)
        try:
            with copy.contained() as self.is_contained:
                yield copy
        finally:
            self._runner.copy.forget()

    def run(
        self,
        copy: ScratchCopy,
        edits: Mapping[bytes, bytes],
        is_probed: bool = False,
        env: Mapping[str, str] | None = None,
    ) -> ObservedRun:
        """`env` has more variables for the repro."""
        for path, text in edits.items():
            place = copy.path + b"/" + path
            mode = os.stat(place).st_mode if os.path.exists(place) else 0o644
            write_atomically(place, text)  # replaces a symlink, and so never writes through one
            os.chmod(place, mode)
        opened = self._runner.fix.opened

        def run(command: Command) -> ObservedRun:
            if (left := self._deadline - time.monotonic()) > 0:
                with self._runner.caller.silenced() as caller:
                    if is_probed:  # `go vet` objects to varied format strings
                        flags = {**caller.env, **command.env}.get("GOFLAGS", "") + " -vet=off"
                        command = replace(command, env=command.env | {"GOFLAGS": flags.strip()})
                    seen = run_command(command, copy, caller, left, hooked=not is_probed)
                if seen.failure != "timeout":
                    return seen
            raise NotTriedError(f"the experiments' budget of {self._budget:.0f} s ran out")

        needs = opened.needs.get(REPRO, ())
        repro = replace(opened.commands[REPRO], env={**opened.commands[REPRO].env, **(env or {})})
        return run_after_needs(needs, lambda need: run(need.command), lambda: run(repro))

    def result_with(self, tree: Node, edits: Mapping[bytes, bytes]) -> ObservedRun:
        with self.holding(tree) as copy:
            return self.run(copy, edits)
