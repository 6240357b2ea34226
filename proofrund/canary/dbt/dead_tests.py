"""Finds the passing dbt tests that no corruption of the project's seeds and sources can fail."""

from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import ExitStack, suppress
from typing import NamedTuple

from proofrund.canary.attempts import OUT_OF_BUDGET, Findings, Tried
from proofrund.canary.corruptions import Corruption, Kind, corruptions, first_row_versions
from proofrund.canary.datasets.database import Database, DatabaseError
from proofrund.canary.dbt.artifacts import DbtManifest, DbtResult
from proofrund.canary.dbt.command import DbtCommand
from proofrund.canary.dbt.inputs import Input, data_files, find_inputs
from proofrund.canary.dbt.runs import DbtRuns, last_output_line
from proofrund.canary.dbt.search import Search
from proofrund.canary.dbt.sql_dry_run import SqlDryRun
from proofrund.canary.mutant_runner import BudgetEndedError, MutantRunner
from proofrund.kernel.errors import ProofRunError


class _Control(NamedTuple):
    results: list[DbtResult]
    database: Database | None
    seconds: float

    @property
    def green(self) -> set[str]:
        tests = [result for result in self.results if result.unique_id.startswith("test.")]
        return {test.unique_id for test in tests if test.status == "pass"}


def find_dead_tests(
    runner: MutantRunner, command: DbtCommand, files: Sequence[bytes], try_every_attempt: bool = False
) -> Findings:
    """Corrupts the seeds, the sources and `files`, and reports each test as live, dead or unsettled.

    `try_every_attempt` turns off skipping, which is needed to measure the share of attempts caught.
    """
    try:
        return _find(runner, command, files, try_every_attempt)
    except BudgetEndedError:
        return Findings(mode="dbt", problem=f"{OUT_OF_BUDGET} before the control run did")
    except ProofRunError as error:
        return Findings(mode="dbt", problem=str(error))


def _find(
    runner: MutantRunner, command: DbtCommand, files: Sequence[bytes], try_every_attempt: bool
) -> Findings:
    runs = DbtRuns(runner, command)
    manifest = runs.parse()
    runner.set_files([*files, *data_files(runs, manifest)])
    control = _control(runs)
    if _leaves_something_unbuilt(manifest, control):
        runs.rebuild_first = True
        control = _control(runs)
    green = control.green & manifest.resources.keys()
    inputs = find_inputs(runner.project.worktree.root, runs, manifest, green, files)
    if not inputs.found:
        raise ProofRunError("dbt's tests read no seed, DuckDB table or CSV file that can be corrupted")
    planned = _likeliest_first(inputs.found)
    with ExitStack() as closing:
        dry_run = None if try_every_attempt else _dry_run(runs, manifest, control, closing)
        search = Search(runs, manifest, dry_run, try_every_attempt)

        def try_step(step: tuple[Input, Corruption]) -> Tried | str:
            runner.require_budget()
            return search.try_corruption(*step)

        ends = runner.each(planned, try_step)
    unfinished = {
        test for (source, _), end in zip(planned, ends, strict=True) if not end for test in source.tests
    }
    fed = {test for source in inputs.found for test in source.tests}
    doubtful = inputs.out_of_reach | search.unreached | unfinished | (fed - search.passed)

    def names(tests: Collection[str]) -> tuple[str, ...]:
        return tuple(sorted(manifest.resources[test].name for test in tests))

    return Findings(
        mode="dbt",
        found=len(planned),
        tried=tuple(end for end in ends if isinstance(end, Tried)),
        skipped=dict(Counter(end or OUT_OF_BUDGET for end in ends if not isinstance(end, Tried))),
        live_tests=names(search.failed),
        dead_tests=names(green - search.failed - doubtful),
        unsettled_tests=names(doubtful - search.failed),
    )


def _control(runs: DbtRuns) -> _Control:
    with runs.control() as run:
        if not run.seen.passed:
            again = " once seeds and models are rebuilt" * runs.rebuild_first
            raise ProofRunError(
                f"the control run fails{again}, with nothing corrupted: {last_output_line(run)}"
            )
        database = None
        if runs.profile.database:
            with suppress(OSError):
                database = Database.read(run.path(runs.profile.database))
        control = _Control(runs.results(run), database, run.seen.duration_ms / 1000)
    if not control.green:
        raise ProofRunError("no dbt test passed in the control run")
    return control


def _leaves_something_unbuilt(manifest: DbtManifest, control: _Control) -> bool:
    """True if the check does not rebuild all that its tests read, as with `dbt test` alone.

    A corruption would then never reach the tests.
    """
    upstream = {key for test in control.green for key in manifest.upstream(test)}
    unbuilt = (manifest.resources[key] for key in upstream - {each.unique_id for each in control.results})
    return bool(upstream & manifest.seeded_sources) or any(
        each.resource_type != "source" and each.materialized != "ephemeral" for each in unbuilt
    )


def _likeliest_first(inputs: Sequence[Input]) -> list[tuple[Input, Corruption]]:
    planned = []
    for source in inputs:
        found = corruptions(source.table)
        planned += [(source, corruption) for corruption in (*found, *first_row_versions(found))]
    return sorted(planned, key=lambda step: (step[1].first_row_only, list(Kind).index(step[1].kind)))


def _dry_run(runs: DbtRuns, manifest: DbtManifest, control: _Control, closing: ExitStack) -> SqlDryRun | None:
    """Returns a SQL dry run, or None if more than the compiled SQL decides what the tests see."""
    has_hooks = any(each.resource_type == "operation" for each in manifest.resources.values())
    if not control.database or has_hooks or runs.command.does_more or runs.profile.has_settings:
        return None
    compiled = {each.unique_id: each.compiled_code for each in control.results if each.compiled_code}
    with suppress(DatabaseError):
        return SqlDryRun(
            *closing.enter_context(control.database.opened()), manifest, compiled, control.seconds
        )
    return None
