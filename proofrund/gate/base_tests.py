"""Compares the tests that ran on the base commit with those that run now."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from proofrund.checks.nesting import label
from proofrund.checks.overview import Overview
from proofrund.checks.receipts import names_of
from proofrund.checks.versions import commit_of, projects_in_base
from proofrund.gate.lost_tests import LostTests, lost_since, names_in, run_on
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.tree import Lookup, Node, differences
from proofrund.kernel.host.process import Caller
from proofrund.kernel.log.records import TestNames
from proofrund.kernel.runner.needs import needs_for, run_after_needs
from proofrund.kernel.runner.run import run_command
from proofrund.kernel.scratch.resettable_copy import ResettableCopy, archive_of
from proofrund.kernel.sources.test_files import Classifier
from proofrund.kernel.text import printable
from proofrund.kernel.worktree import Project


def lost_since_base(
    overviews: Sequence[Overview], base: str, caller: Caller, timeout: float
) -> tuple[list[LostTests], list[str]]:
    """Returns the lost tests, and the checks whose tests on `base` are unknown. The top project is first."""
    top = overviews[0].project
    commit, log = commit_of(top.worktree, base), top.worktree.log
    in_base = projects_in_base(top, caller.cwd, commit)
    lost, not_compared = [], []
    for now in overviews:
        theirs = in_base.get(now.project.folder)
        for check in now.checks:
            receipt = check.standing.receipt
            if not (theirs and check.name in theirs.config.gating() and receipt and receipt.test_names):
                continue
            shown_as, has_skips = label(top, now.project, check.name), receipt.tests and receipt.tests.skipped
            try:
                then = _Base(theirs, archive_of(theirs).revision(commit, now.tree)[1], now)
                before = then.recorded_tests(check.name)
                if not before and then.may_have_more_tests(bool(has_skips)):
                    caller.streams.say(
                        printable(f"running {shown_as} on {base}, to compare the tests") + "\n"
                    )
                    before = then.run_tests(check.name, caller, timeout)
            except (ProofRunError, OSError):  # this only informs, so it must not fail the gate
                before = None
            if not before:
                not_compared.append(shown_as)
            elif found := lost_since(before, check, log, shown_as):
                lost.append(found)
    return lost, not_compared


class _Base(NamedTuple):
    """A project as the base commit has it, beside its present state."""

    project: Project
    tree: Node
    now: Overview

    def recorded_tests(self, name: str) -> TestNames | None:
        run = run_on(self.project, name, self.project.subject(name).of(self.tree).digest.hex())
        return names_in(self.project.worktree.log, run.test_names) if run else None

    def may_have_more_tests(self, has_skips: bool) -> bool:
        """True if a test file lost a line, or changed while tests are skipped.

        This spares a second run of the tests for a change that only adds some.
        """
        classifier = Classifier(self.project.name, ())
        for _, path in differences(self.tree, self.now.tree):
            if classifier.is_test(path, partial(self._versions, path)):
                old, new = (Counter(text.splitlines()) for text in self._versions(path))
                if has_skips or old - new:
                    return True
        return False

    def run_tests(self, name: str, caller: Caller, timeout: float) -> TestNames | None:
        """Runs the check in a scratch copy. It earns no receipt."""
        project = self.project
        with (
            ResettableCopy(self.now.project, archive_of(project), env=caller.env) as copy,
            caller.silenced() as quiet,
        ):
            run = partial(run_command, site=copy.holding(self.tree), caller=quiet)
            seen = run_after_needs(
                needs_for(project, [name]),
                lambda need: run(need.command, timeout=timeout or need.timeout),
                lambda: run(project.commands[name], timeout=timeout or project.config.checks[name].timeout),
            )
        return names_of(seen.tests) if seen.tests and seen.tests.executed else None

    def _versions(self, path: bytes) -> tuple[bytes, bytes]:
        archive, leaves = archive_of(self.project), (Lookup(t).leaf(path) for t in (self.tree, self.now.tree))
        old, new = (archive.read(path, leaf) if leaf else b"" for leaf in leaves)
        return old, new
