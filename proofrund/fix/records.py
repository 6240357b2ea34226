"""The log entries of a fix. They hold observations; the verdict is derived on each read."""

from enum import StrEnum

import msgspec

from proofrund.fix.phases import Phase
from proofrund.kernel.log.entry import Artifact, BaseEntry, Failure, Fingerprint
from proofrund.kernel.runner.command import Command
from proofrund.kernel.runner.results.outcomes import TestResults

REPRO = 0
"""The index of the repro among a fix's commands. The suites follow."""
EXPECT_TIMEOUT = "timeout"


class Stage(StrEnum):
    BASELINE = "baseline"
    """The unfixed source, under the tests that show the bug."""
    ORIGINAL = "original"
    """The unfixed source, under its own tests, where those differ."""
    FIXED = "fixed"
    """The code being judged."""
    FROZEN = "frozen"
    """The new source, under the baseline's tests."""
    FROZEN_ORIGINAL = "frozen original"
    """The new source, under the unfixed code's own tests."""
    CONTROL = "control"
    """The code being judged, in the scratch copy."""
    REVERT = "revert"
    """The unfixed source, under today's tests."""


class Terms(msgspec.Struct, frozen=True, omit_defaults=True):
    """The options of `fix init` that bind every later check."""

    timeout: float = 600
    test_globs: tuple[str, ...] = ()
    require_env: tuple[str, ...] = ()
    require_tools: tuple[str, ...] = ()
    pass_env: tuple[str, ...] = ()
    allow_exe: tuple[str, ...] = ()
    expect_failure: str | None = None


class FixOpened(BaseEntry, frozen=True, kw_only=True, tag="fix opened"):
    fix: str
    project: str
    commands: tuple[Command, ...]
    terms: Terms
    unfixed: str
    """The digest of the tree that has the bug."""
    title: str | None = None
    base: str | None = None
    """The commit that this tree is, with `--base`."""
    committed: str | None = None
    """HEAD's tree, if the unfixed one had uncommitted edits."""
    nested: str = ""
    """The repro's folder, if that is a project of its own inside a folder of tests."""


class FixRun(BaseEntry, frozen=True, kw_only=True, tag="fix run"):
    fix: str
    attempt: str
    stage: Stage
    command: int
    invocation: str
    tree: str
    in_copy: bool
    exit_code: int
    duration_ms: int
    output: str
    failure: Failure | None = None
    tests: TestResults | None = None
    artifacts: tuple[Artifact, ...] = ()
    obstacle: str | None = None
    """What kept it from getting as far as the bug: a missing dependency, a failed import or build."""
    as_expected: bool = False
    """Whether it failed in the way that `--expect-failure` names."""
    failed_doctests: tuple[str, ...] = ()
    """The names of their files, which Python's `doctest` prints under any runner."""
    disturbed: tuple[str, ...] = ()
    left_behind: tuple[str, ...] = ()
    """Files that it wrote in the worktree, and that from now on are not taken for code."""

    @property
    def passed(self) -> bool:
        return self.exit_code == 0 and self.failure is None

    @property
    def ran_no_test(self) -> bool:
        """A run that crashed or hung before its first result did not merely find nothing to do."""
        found = self.tests
        if not found or found.executed or found.unloadable or self.failure == "timeout":
            return False
        return not (found.cut_short and self.exit_code)


class FixChecked(BaseEntry, frozen=True, kw_only=True, tag="fix checked"):
    """Ends an attempt, with what was seen of the change itself."""

    fix: str
    attempt: str
    baseline: str
    """The attempt whose baseline runs count."""
    fingerprint: Fingerprint
    reruns: int
    source_changed: tuple[str, ...] = ()
    tests_changed: tuple[str, ...] = ()
    """Since the baseline."""
    original_tests_changed: tuple[str, ...] = ()
    """Since the unfixed code, where the baseline had other tests than that."""
    holds_tests: tuple[str, ...] = ()
    """Changed source files that hold the repro's test, or decide whether a command passes."""
    helpers: tuple[str, ...] = ()
    """Changed files that are taken for tests, though no layout or glob names them."""
    only_undoes_edits: bool = False
    waiver: str | None = None
    no_revert: bool = False
    copy_problem: str | None = None
    survivors: tuple[str, ...] = ()
    """Mutants of the fix that the repro did not notice. They are a risk, and no part of the verdict."""
    outcome: str = ""
    """What was said at the time, for `fix list` once the runs are no longer at hand. Nothing rests on it."""


class FixStep(BaseEntry, frozen=True, kw_only=True, tag="fix step"):
    """A supervised repair has come to this stage."""

    fix: str
    phase: Phase
    note: str = ""
    """Why, if it is blocked."""
    discarded: tuple[str, ...] = ()
    """What the agent of the stage before changed out of turn."""
    patched: str | None = None
    """The tree that the agent's latest fix makes."""


class FixClosed(BaseEntry, frozen=True, kw_only=True, tag="fix closed"):
    fix: str


FixEntry = FixOpened | FixRun | FixChecked | FixStep | FixClosed
