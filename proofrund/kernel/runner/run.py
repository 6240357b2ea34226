"""Runs a command once, in the worktree or in a scratch copy, and collects its output and test results."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime
from hashlib import sha256
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from proofrund.kernel.dotenv_secrets import dotenv_secrets
from proofrund.kernel.host.descendants import Descendants, SeenProcess
from proofrund.kernel.host.process import Caller, execute, resolve
from proofrund.kernel.log.entry import Artifact, Failure
from proofrund.kernel.log.records import Executable, FailedTest, Items
from proofrund.kernel.log.signed_log import SignedLog
from proofrund.kernel.redaction import Redactor
from proofrund.kernel.runner.artifacts import ArtifactFinder
from proofrund.kernel.runner.capture import Capture
from proofrund.kernel.runner.command import Command
from proofrund.kernel.runner.environment import split_narrowing, without_git_variables
from proofrund.kernel.runner.hook_setup import with_hooks
from proofrund.kernel.runner.process_reports import ProcessReports
from proofrund.kernel.runner.results.outcomes import TestResults
from proofrund.kernel.runner.results.reader import ResultReader
from proofrund.kernel.runner.site import Site
from proofrund.kernel.sources.uses import Use, uses_in
from proofrund.kernel.text import storable

if TYPE_CHECKING:
    from proofrund.kernel.containers.site import ContainerSite


class ObservedRun(NamedTuple):
    started_at: datetime
    duration_ms: int
    exit_code: int
    failure: Failure | None
    output: bytes
    """Capped and redacted."""
    tests: TestResults | None
    artifacts: dict[Artifact, bytes]
    began_ns: int
    """By the clock that stamps files, which lags behind the system's."""
    reported: ProcessReports
    processes: list[SeenProcess]
    results_problem: str | None = None
    """Why the test results could not be read. Such a run has failed, so it replaces any earlier PASS."""
    junit_digests: Mapping[str, str] = {}
    failed_tests: Sequence[FailedTest] = ()
    artifacts_left_out: Sequence[bytes] = ()
    could_not_tell: str | None = None
    """Why it neither passed nor failed. `results_problem` says so too, for fixes and canaries."""
    items: Items | None = None
    image_id: str = ""
    given: Collection[bytes] = ()
    """For a run in a container: the ignored files that it got, and the files that its `setup` rests on."""

    def keep_in(self, log: SignedLog) -> None:
        """Stores the output and the artifacts in the log."""
        for data in (self.output, *self.artifacts.values()):
            log.keep_output(data)

    @property
    def passed(self) -> bool:
        return self.exit_code == 0 and self.failure is None

    @property
    def uses(self) -> list[Use]:
        """Who used the project's files. It is empty unless the run was made with `report_uses`."""
        return uses_in(self.reported.of_all("use"))

    @property
    def output_digest(self) -> str:
        return sha256(self.output).hexdigest()


def run_command(
    command: Command,
    site: Site,
    caller: Caller,
    timeout: float | None,
    name_every_test: bool = False,
    hooked: bool = True,
    reads_to_report: bytes | None = None,
    earlier_junit: Mapping[str, str] = {},
    on_start: Callable[[], None] = lambda: None,
    on_exit: Callable[[], None] = lambda: None,
    report_uses: bool = False,
) -> ObservedRun:
    """Runs the command. With `name_every_test`, runners that no hook reaches are made to print every name."""
    folder = os.path.join(site.path, os.fsencode(command.folder))
    env = environment_of(command, caller)
    place = os.fsdecode(os.path.normpath(folder))
    # The caller's own spelling of the folder may go through a link, and is kept.
    if "PWD" not in command.env and os.path.realpath(env.get("PWD", "/")) != place:
        env["PWD"] = place
    capture = Capture()
    with (
        _container_for(command, site, caller) as container,
        site.reports_folder() as reports,
        Descendants() as descendants,
    ):
        if container:
            site, env = container, container.env
        if hooked:
            uses_under = site.seen_root if report_uses else None
            env = with_hooks(
                env, os.fsdecode(reports), site.can_see_installation, reads_to_report, uses_under
            )
        reader = ResultReader(command, folder, site.seen_root, env, reports, name_every_test, earlier_junit)
        finder = ArtifactFinder(folder, site.path, command.artifacts)
        population = None
        if command.each:
            from proofrund.kernel.runner.population import PopulationRun  # most checks do without it

            population = PopulationRun(command, reports, reader.env, caller.jobs)
        began_ns = os.stat(reports).st_ctime_ns
        launch = site.launch((population or command).argv, os.fsencode(command.folder), reader.env)

        def take(chunk: bytes, stream: int) -> None:
            capture.add(chunk)
            reader.feed(chunk, stream)

        def started(pid: int) -> None:
            descendants.follow(pid)
            on_start()

        started_at = datetime.now(UTC)
        exit_code, duration_ms, stopped = execute(*launch, timeout, caller, take, started)
        on_exit()
        processes = descendants.seen
        in_files = dotenv_secrets(folder, os.path.join(site.worktree_root, os.fsencode(command.folder)))
        redactor = Redactor({**caller.env, **env, **launch.env}, command.words, in_files)
        items, untold = None, f"exit {exit_code}" if exit_code in command.cannot_tell else None
        if container:
            container.ended(exit_code, stopped == "timeout", lambda: capture.stored(redactor))
            untold = untold or container.doubt_about(exit_code)
        reported = ProcessReports(reports)
        if population:
            items, of_items, untold = population.accounts(lambda names: _redacted(names, redactor))
            exit_code = exit_code if stopped else of_items
        could_not_tell = None if stopped else untold
        tests = reader.results(exit_code, processes, reported)
        artifacts = _artifacts(finder, reports, redactor)
    if tests:  # a parametrised test's name can hold a secret
        named = {kind: _redacted(getattr(tests, kind), redactor) for kind in ("passed", "failed", "skipped")}
        tests = replace(tests, **named)
    failure = stopped or (tests.hidden_failure if tests and exit_code == 0 else None)
    unread = reader.refusal or reader.obstacle
    problem = redactor.argv([str(unread)])[0] if unread else None
    if could_not_tell:
        problem = f"could not tell: {could_not_tell}"
    output = capture.stored(redactor)
    return ObservedRun(
        started_at,
        duration_ms,
        exit_code,
        failure,
        output,
        tests,
        artifacts,
        began_ns,
        reported,
        [each for each in processes if not _is_a_wrapper(each, launch.argv, command)],
        problem,
        reader.junit_digests,
        _without_secrets(reader.failed_tests, redactor),
        finder.left_out,
        could_not_tell,
        items,
        container.image.id if container else "",
        container.given if container else (),
    )


def _container_for(
    command: Command, site: Site, caller: Caller
) -> AbstractContextManager["ContainerSite | None"]:
    if not command.image:
        return nullcontext()
    from proofrund.kernel.containers.site import in_container  # most checks do without it

    return in_container(command, site, caller)


def _is_a_wrapper(process: SeenProcess, launched: Sequence[str], command: Command) -> bool:
    """True for a program that the site put before the command, such as bubblewrap."""
    tail = tuple(map(os.fsencode, launched[-len(process.argv) :]))
    return len(process.argv) > len(command.argv) and process.argv == tail


def environment_of(command: Command, caller: Caller) -> dict[str, str]:
    """Returns the variables that the command starts with: those it may inherit, and its own."""
    inherited, _ = split_narrowing(without_git_variables(caller.env))
    return {name: value for name, value in inherited.items() if name not in caller.withheld} | command.env


def executable_of(command: Command, root: bytes, caller: Caller) -> Executable | None:
    """Returns the program file that the command would start, or None if this machine has none for it."""
    if command.image:
        return None
    search_path = {**caller.env, **command.env}.get("PATH", os.defpath)
    return resolve(command.argv[0], os.path.join(root, os.fsencode(command.folder)), search_path)


def _artifacts(finder: ArtifactFinder, reports: bytes, redactor: Redactor) -> dict[Artifact, bytes]:
    artifacts = {}
    for path, data in finder.written(reports).items():
        kept = data if b"\0" in data else redactor.output(data)  # redaction would corrupt an image or archive
        artifacts[Artifact(storable(path), sha256(kept).hexdigest(), len(kept))] = kept
    return artifacts


def _without_secrets(tests: Sequence[FailedTest], redactor: Redactor) -> list[FailedTest]:
    """A test with a secret in its name can no longer be selected by that name."""
    if not tests:
        return []
    names = _redacted(tuple(test.name for test in tests), redactor)
    files = _redacted(tuple(test.file for test in tests), redactor)
    return [
        test if (name, file) == (test.name, test.file) else FailedTest(name, file, test.line)
        for test, name, file in zip(tests, names, files, strict=True)
    ]


def _redacted(names: tuple[str, ...], redactor: Redactor) -> tuple[str, ...]:
    """Halves the list to find the few names with a secret, since each call of the redactor is slow."""
    together = "\n".join(names).encode(errors="replace")
    if redactor.output(together) == together:
        return names
    if half := len(names) // 2:
        return _redacted(names[:half], redactor) + _redacted(names[half:], redactor)
    return redactor.argv(names)
