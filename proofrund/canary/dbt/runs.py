"""Runs a dbt check so that it writes only to the scratch copy, and reads each test's result."""

import os
import shlex
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager

from proofrund.canary.datasets.database import Database
from proofrund.canary.datasets.files import is_inside, read_dataset
from proofrund.canary.dbt import guard
from proofrund.canary.dbt.artifacts import DbtManifest, DbtResult, read_results
from proofrund.canary.dbt.command import DbtCall, DbtCommand
from proofrund.canary.dbt.profile import read_profile, stays_in_copy
from proofrund.canary.mutant_runner import MutantRun, MutantRunner
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.text import printable

_OUR_FOLDER = ".proofrun-dbt"
_VARIABLES = {"DBT_USE_COLORS": "false", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "DO_NOT_TRACK": "1"}
_BUILDING = ("build", "run", "seed")
_WITHOUT_TARGET_PATH = ("", "debug", "deps")
_ALL_BUT_TESTS = "--resource-type seed --resource-type model --resource-type snapshot"


class DbtRuns:
    """Runs a check's command with each dbt call rewritten to use a confined profile and output folder."""

    def __init__(self, runner: MutantRunner, command: DbtCommand) -> None:
        self._runner, self._root = runner, runner.project.worktree.root
        self.command = command
        self._testing = next(call for call in self.command.calls if call.runs_tests)
        self.folder = self._folder_of(self._testing)
        """Where dbt runs, relative to the worktree's root."""
        self.profile = read_profile(self._root, self.folder, self._testing, runner.env)
        self._refuse_unconfined_calls()
        self.rebuild_first = False
        self._files = {self._our_path("profiles.yml"): self.profile.pinned}
        self.database: Database | None = None
        if (file := self.profile.database) and os.path.exists(os.path.join(self._root, file)):
            if not isinstance(dataset := read_dataset(self._root, file), Database):
                raise ProofRunError(f"{printable(file)} is not a DuckDB database")
            self.database = dataset

    def parse(self) -> DbtManifest:
        """Runs `dbt parse` and returns the manifest. Raises if a resource could write outside the copy.

        Parsing opens no database, so call this before any run that does.
        """

        def parse_only(call: DbtCall, text: str) -> str:
            if call is self._testing:
                return f"{{ {self._own_call('parse')} ; exit ; }}"
            return self._confined(call, text, ()) if call.verb == "deps" else "true"

        with self._runner.run(self._files, self.command.rewritten(parse_only), _VARIABLES) as run:
            if not (data := run.read(self._our_path("target/manifest.json"))):
                raise ProofRunError(
                    f"the control run fails, since dbt cannot parse the project: {last_output_line(run)}"
                )
        manifest = DbtManifest(data)
        for resource in manifest.resources.values():
            location = resource.config.get("location")
            leaves = location and not stays_in_copy(self._root, self.folder, str(location))
            if leaves or manifest.may_write_elsewhere(resource):
                raise ProofRunError(
                    f"{printable(resource.name)} could write corrupted data outside the scratch copy"
                )
        return manifest

    def control(self) -> AbstractContextManager[MutantRun]:
        return self._runner.control(self._argv(()), _VARIABLES, self._files)

    def run(
        self, replaced: Mapping[bytes, bytes], excluded: Collection[str]
    ) -> AbstractContextManager[MutantRun]:
        return self._runner.run({**self._files, **replaced}, self._argv(excluded), _VARIABLES)

    def results(self, run: MutantRun) -> list[DbtResult]:
        folders = ["target", *map(self._target_path, self.command.calls)]
        files = (self._our_path(f"{folder}/run_results.json") for folder in folders)
        return [result for file in files for result in read_results(run.read(file))]

    def _argv(self, excluded: Collection[str]) -> list[str]:
        def rewrite(call: DbtCall, text: str) -> str:
            text = self._confined(call, text, excluded)
            if call is self._testing and self.rebuild_first:
                return f"{{ {self._own_call(f'build --full-refresh {_ALL_BUT_TESTS}')} && {text} ; }}"
            return text

        return self.command.rewritten(rewrite)

    def _confined(self, call: DbtCall, text: str, excluded: Collection[str]) -> str:
        """Appends options that keep the call in the copy. If an option is repeated, dbt uses the last."""
        words = ["--profiles-dir", _OUR_FOLDER, "--log-path", f"{_OUR_FOLDER}/logs"]
        if call.verb not in _WITHOUT_TARGET_PATH:
            words += ["--target-path", self._target_path(call, from_project=True), "--write-json"]
        if call.verb in _BUILDING:
            words.append("--full-refresh")  # an incremental model would skip corrupted old rows
        if call.runs_tests:
            words += ["--no-fail-fast", *(["--exclude", *excluded] if excluded else ())]
        return _without_tripwire(text, words)

    def _own_call(self, verb: str) -> str:
        """Returns an extra dbt call, with the project, variables and target of the call that runs tests."""
        words = ["--profiles-dir", _OUR_FOLDER, "--log-path", f"{_OUR_FOLDER}/logs", "--write-json"]
        words += ["--target-path", self._from_project("target")]
        for option in ("--project-dir", "--vars", "--profile", "--target"):
            words += [option, value] if (value := self._testing.option(option)) else []
        return _without_tripwire(f"{self._testing.launcher} {verb}", words)

    def _target_path(self, call: DbtCall, from_project: bool = False) -> str:
        """Returns the call's own target folder, so that no call overwrites another's results."""
        name = f"target-{self.command.calls.index(call)}"
        return self._from_project(name) if from_project else name

    def _from_project(self, name: str) -> str:
        return os.fsdecode(os.path.relpath(b"/" + self._our_path(name), b"/" + self.profile.project_folder))

    def _our_path(self, name: str) -> bytes:
        return os.path.normpath(os.path.join(self.folder, os.fsencode(f"{_OUR_FOLDER}/{name}")))

    def _folder_of(self, call: DbtCall) -> bytes:
        folder = os.path.join(self._root, os.fsencode(self._runner.command.folder), os.fsencode(call.folder))
        if not is_inside(self._root, folder):
            raise ProofRunError(f"dbt runs in {printable(call.folder)}, which is outside the scratch copy")
        return os.path.relpath(folder, self._root)

    def _refuse_unconfined_calls(self) -> None:
        """Raises unless every dbt call can be confined, and all use the same project and target."""
        guard.refuse_calls_in(self.command.rewritten(lambda *_: "true"), self._runner.text_of)
        for call in self.command.calls:
            if not call.literal:
                raise ProofRunError("a shell variable or comment hides how dbt is called; spell the call out")
            if call.verb == "run-operation":
                raise ProofRunError("`dbt run-operation` could write corrupted data outside the scratch copy")
            folder = self._folder_of(call)
            if call.verb in _WITHOUT_TARGET_PATH and folder == self.folder:
                continue
            if (
                folder != self.folder
                or read_profile(self._root, folder, call, self._runner.env) != self.profile
            ):
                raise ProofRunError(
                    "the check calls dbt on several projects or targets; make a check of each"
                )


def _without_tripwire(call: str, options: list[str]) -> str:
    return f"( unset {' '.join(guard.TRIPWIRE)}; {call} {shlex.join(options)} )"


def last_output_line(run: MutantRun) -> str:
    """Returns the run's last line of output, or its exit code if it printed nothing."""
    lines = run.seen.output.decode(errors="replace").strip().splitlines()
    return printable(lines[-1].strip()) if lines else f"exit {run.seen.exit_code}"
