"""Defines the log entries of a fix. They hold observations; the verdict is derived on each read."""

from enum import StrEnum

import msgspec

from proofrund.fix.phases import Phase
from proofrund.kernel.log.entry import Artifact, BaseEntry, Failure, Fingerprint
from proofrund.kernel.runner.command import Command, Need
from proofrund.kernel.runner.results.outcomes import TestResults
from proofrund.kernel.sources.uses import Use

REPRO = 0
"""The index of the repro among a fix's commands. The suites follow."""
EXPECT_TIMEOUT = "timeout"


class Stage(StrEnum):
    """The combination of source and tests that a command runs on."""

    BASELINE = "baseline"
    """The unfixed source, with the tests that show the bug."""
    ORIGINAL = "original"
    """The unfixed source, with its own tests, if those differ from the baseline's."""
    FIXED = "fixed"
    """The code being judged."""
    FROZEN = "frozen"
    """The new source, with the baseline's tests."""
    FROZEN_ORIGINAL = "frozen original"
    """The new source, with the unfixed code's own tests."""
    CONTROL = "control"
    """The code being judged, in the scratch copy."""
    REVERT = "revert"
    """The unfixed source, with the current tests."""


class Terms(msgspec.Struct, frozen=True, omit_defaults=True):
    """The options of `fix init` that apply to every later `fix check`."""

    timeout: float = 600
    test_globs: tuple[str, ...] = ()
    require_env: tuple[str, ...] = ()
    require_tools: tuple[str, ...] = ()
    pass_env: tuple[str, ...] = ()
    allow_exe: tuple[str, ...] = ()
    expect_failure: str | None = None
    image: str = ""
    """The container image for each command that has none of its own."""
    setup: str = ""

    def placed(self, command: Command) -> Command:
        """Returns the command as it runs under these terms."""
        if command.image or not self.image:
            return command
        setup = ("sh", "-c", self.setup) if self.setup else ()
        return msgspec.structs.replace(command, image=self.image, setup=setup)


class FixOpened(BaseEntry, frozen=True, kw_only=True, tag="fix opened"):
    fix: str
    project: str
    commands: tuple[Command, ...]
    terms: Terms
    unfixed: str
    """The digest of the tree that has the bug."""
    title: str | None = None
    base: str | None = None
    """The commit of the unfixed tree, if `--base` was given."""
    committed: str | None = None
    """HEAD's tree, if the unfixed one had uncommitted edits."""
    nested: str = ""
    """The repro's folder, if that is a project of its own inside a folder of tests."""
    needs: dict[int, tuple[Need, ...]] = msgspec.field(default_factory=dict)
    """What runs before each command that has `needs`, by the command's index."""
    suites_detected: bool = False
    """Nobody chose the suites, so one that cannot run here counts as none."""
    finds_repro: bool = False
    """No repro was given. The first suite stands in for it until a `ReproFound` names the right one."""
    task_checks: dict[int, str] = msgspec.field(default_factory=dict)
    """For a task, which has no repro: the name of each of the gate's checks, by the command's index."""
    timeouts: dict[int, float] = msgspec.field(default_factory=dict)
    """The checks' own timeouts, by the command's index."""

    @property
    def images(self) -> set[str]:
        """Returns the image of each command and need, with "" for those that run outside a container."""
        needed = (need.command for needs in self.needs.values() for need in needs)
        return {command.image for command in (*self.commands, *needed)}

    @property
    def is_all_in_containers(self) -> bool:
        return all(self.images)


class FixRun(BaseEntry, frozen=True, kw_only=True, tag="fix run"):
    """One run of the repro or of a suite, on one version of the code."""

    fix: str
    attempt: str
    """A random id shared by the runs of one baseline or one `fix check`."""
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
    """What stopped the run before it reached the bug: a missing dependency, a failed import or build."""
    as_expected: bool = False
    """Whether it failed in the way that `--expect-failure` names."""
    failed_doctests: tuple[str, ...] = ()
    """The names of the files with failed doctests. Python's `doctest` prints them under any runner."""
    disturbed: tuple[str, ...] = ()
    """Files that changed during the run, so that its result proves nothing."""
    left_behind: tuple[str, ...] = ()
    """Files that the run wrote in the worktree. From now on they do not count as code."""
    context: str | None = None
    """The digest of what it rested on besides the code."""
    other_contexts: tuple[str, ...] = ()
    """The contexts of earlier tries that no longer held when it began. Their results do not make it flaky."""
    uses: tuple[Use, ...] = ()
    """In a baseline: who used the project's files that lie outside the test layouts."""

    @property
    def passed(self) -> bool:
        return self.exit_code == 0 and self.failure is None

    @property
    def ran_no_test(self) -> bool:
        """True if the runner found no test to run. A crash or hang before the first result does not count."""
        found = self.tests
        if not found or found.executed or found.unloadable or self.failure == "timeout":
            return False
        return not (found.cut_short and self.exit_code)


class Finding(msgspec.Struct, frozen=True):
    """A sign that a fix was written only to please its test."""

    path: str
    line: int
    text: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.text}"


class Generality(msgspec.Struct, frozen=True, omit_defaults=True):
    """What the syntax of a fix, and the experiments on it, showed."""

    findings: tuple[Finding, ...] = ()
    not_tried: str | None = None
    """Why the experiments were not made."""
    duration_ms: int = 0


class FixChecked(BaseEntry, frozen=True, kw_only=True, tag="fix checked"):
    """The entry that ends a `fix check`. It records what was observed about the change itself."""

    fix: str
    attempt: str
    baseline: str
    """The attempt whose baseline runs count."""
    fingerprint: Fingerprint
    reruns: int
    source_changed: tuple[str, ...] = ()
    tests_changed: tuple[str, ...] = ()
    """Test files that have changed since the baseline."""
    original_tests_changed: tuple[str, ...] = ()
    """Test files that have changed since the unfixed code, if the baseline used other tests than its own."""
    holds_tests: tuple[str, ...] = ()
    """Changed source files that hold the repro's test, or decide whether a command passes."""
    helpers: tuple[str, ...] = ()
    """Changed files that count as tests, though no test layout or glob matches them."""
    unclear: tuple[str, ...] = ()
    """Changed files that a result depends on, and that may as well be part of the tests as of the product."""
    only_undoes_edits: bool = False
    waiver: str | None = None
    no_revert: bool = False
    copy_problem: str | None = None
    context_changed: str | None = None
    """How the baseline's context had changed by the time of this check."""
    other_cause: str | None = None
    """Those changes that the repro rested on, and under which it was not seen to fail without the fix."""
    generality: Generality | None = None
    """None in records from before this was examined."""
    narrow_waiver: str | None = None
    survivors: tuple[str, ...] = ()
    """Mutants of the fix that the repro did not notice. They are a risk, and no part of the verdict."""
    ignore_tests: tuple[int, ...] = ()
    """In a task: the commands that failed with broken tests before the change, and pass with them now."""
    loosened: tuple[tuple[int, str], ...] = ()
    """In a task: pairs of a command and a script or task file whose change alone makes it pass."""
    outcome: str = ""
    """The verdict at the time, for display once the runs are no longer in memory. No decision uses it."""


class FixStep(BaseEntry, frozen=True, kw_only=True, tag="fix step"):
    """Records that a supervised repair has reached a phase."""

    fix: str
    phase: Phase
    note: str = ""
    """The reason, if the repair is blocked."""
    discarded: tuple[str, ...] = ()
    """Files that the agent changed in the previous phase without being allowed to."""
    patched: str | None = None
    """The digest of the tree with the agent's latest fix."""
    agent_risks: str = ""
    """The risks that the previous phase's agent named. They are shown, and no decision uses them."""


class ReproFound(BaseEntry, frozen=True, kw_only=True, tag="fix repro"):
    """Records which suite runs the agent's new tests, and so is the repro from now on."""

    fix: str
    suite: int


class FixClosed(BaseEntry, frozen=True, kw_only=True, tag="fix closed"):
    fix: str


FixEntry = FixOpened | FixRun | FixChecked | FixStep | ReproFound | FixClosed
