"""Tries corruptions until each passing dbt test has failed once, or none is left that could fail it."""

import threading
from collections.abc import Collection
from typing import Final

from proofrund.canary import data
from proofrund.canary.attempts import Attempt, Outcome, Tried
from proofrund.canary.corruptions import Corruption
from proofrund.canary.datasets.csv_file import CsvFile
from proofrund.canary.dbt.artifacts import DbtManifest
from proofrund.canary.dbt.inputs import Input
from proofrund.canary.dbt.runs import DbtRuns, last_output_line
from proofrund.canary.dbt.sql_dry_run import SqlDryRun
from proofrund.kernel.text import some_of

ALREADY_FAILED: Final = "every test that it reaches had already failed"
CANNOT_FAIL: Final = "the compiled SQL of the remaining tests passes on it"


class Search:
    """Tracks which tests have failed or passed on corrupted data. All worker threads share one instance."""

    def __init__(
        self, runs: DbtRuns, manifest: DbtManifest, dry_run: SqlDryRun | None, try_every_attempt: bool
    ) -> None:
        self._runs, self._manifest, self._dry_run = runs, manifest, dry_run
        self._try_every_attempt = try_every_attempt
        self._lock = threading.Lock()
        self._loads_like_dbt: dict[bytes, bool] = {}
        self.failed: set[str] = set()
        self.passed: set[str] = set()
        """Tests that passed on corrupted data."""
        self.unreached: set[str] = set()
        """Tests that were not reached by a corruption that might have failed them."""

    def try_corruption(self, source: Input, corruption: Corruption) -> Tried | str:
        """Tries one corruption. Returns its outcome, or the reason why it was skipped."""
        if not (open_tests := source.tests - self._settled()):
            return ALREADY_FAILED
        attempt = data.attempt(source.file, source.dataset, corruption)
        content = attempt.content()
        if content is None or content == source.dataset.data:
            return attempt.ended(Outcome.NO_OP)
        sure_to_pass = self._sure_to_pass(source, corruption, content, open_tests)
        self.passed.update(sure_to_pass)
        if sure_to_pass == open_tests:
            return CANNOT_FAIL
        return self._try(attempt, content, source.tests, set(open_tests - sure_to_pass))

    def _settled(self) -> set[str]:
        """Returns the tests that need no more attempts."""
        return set() if self._try_every_attempt else self.failed

    def _sure_to_pass(
        self, source: Input, corruption: Corruption, content: bytes, tests: Collection[str]
    ) -> set[str]:
        """Returns those of `tests` that the SQL dry run shows to pass on this corruption."""
        if not self._dry_run or not (resource := source.resource):
            return set()
        if not isinstance(source.dataset, CsvFile):
            return self._dry_run.passing_with_source(corruption, tests)
        if resource.resource_type != "seed":
            return set()
        with self._lock:
            if source.file not in self._loads_like_dbt:
                self._loads_like_dbt[source.file] = self._dry_run.loads_like_dbt(
                    resource, source.dataset.data
                )
        return (
            self._dry_run.passing_with_seed(resource, content, tests)
            if self._loads_like_dbt[source.file]
            else set()
        )

    def _try(self, attempt: Attempt, content: bytes, reached: frozenset[str], waiting: set[str]) -> Tried:
        """Runs dbt on one attempt and returns the outcome.

        dbt skips everything downstream of a failed test, so it runs again without the failed tests.
        """
        caught: set[str] = set()
        while True:
            excluded = reached & (caught | self._settled())
            selectors = [".".join(self._manifest.resources[test].fqn) for test in sorted(excluded)]
            with self._runs.run({attempt.file: content}, selectors) as run:
                results = self._runs.results(run)
                remains = not attempt.remains or attempt.remains(run.path(attempt.file))
            having = {
                status: {result.unique_id for result in results if result.status == status}
                for status in ("pass", "warn", "fail", "error")
            }
            # A failure that the check hides, as `|| true` does, is not a catch.
            failed = set() if run.seen.passed or run.seen.failure else having["fail"] & reached
            passed = having["pass"] | having["warn"] | (having["fail"] if run.seen.passed else set())
            caught |= failed
            self.failed.update(failed)
            if not remains and not caught and run.seen.passed:
                self.unreached.update(waiting)
                return attempt.ended(Outcome.UNDONE)
            self.passed.update(passed & waiting)
            waiting -= passed | self.failed
            if not waiting or not failed - excluded:
                break
        # A test downstream of a broken model could not have failed. Other tests that did not run might have.
        self.unreached.update(
            [test for test in waiting if not self._manifest.upstream(test) & having["error"]]
        )
        if caught:
            return attempt.ended(Outcome.CAUGHT, self._names(caught))
        if having["error"]:
            return attempt.ended(Outcome.BROKE, f"an error in {self._names(having['error'])}")
        if not run.seen.passed:
            return attempt.ended(Outcome.BROKE, run.seen.failure or last_output_line(run))
        if swallowed := having["fail"]:
            return attempt.ended(Outcome.SURVIVED, f"the check passed though {self._names(swallowed)} failed")
        return attempt.ended(Outcome.SURVIVED, "tests already seen to fail were left out" if excluded else "")

    def _names(self, keys: Collection[str]) -> str:
        resources = self._manifest.resources
        return some_of(sorted(resources[key].name if key in resources else key for key in keys))
