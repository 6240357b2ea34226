"""Reports a play: to the terminal, as files, and to the ProofRun run that it may be part of."""

import os
import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from proofrund.browser.play import COULD_NOT_TELL, Play
from proofrund.browser.secrets import Hide, Secrets, redacted_trace
from proofrund.kernel.runner.artifacts import HANDED_IN
from proofrund.kernel.runner.hook_setup import REPORTS_VARIABLE
from proofrund.kernel.runner.results.recorded import SessionRecord
from proofrund.kernel.text import printable, storable, test_counts

RUNNER = "browser"
INSIDE_TESTS = "PROOFRUN_INSIDE_TESTS"
_OWN_FILES = r"step-\d{3}(-detail)?\.png|trace\.zip|(console|network|app)\.log"
_LONGEST_LINE = 500
_APP_LINES = 15


class Session:
    """Tells the surrounding run of each assertion, as the hooks do for other runners."""

    def __init__(self, file: str, env: Mapping[str, str]) -> None:
        self._file, self._name = file, storable(os.fsencode(os.path.normpath(file)))
        is_nested = INSIDE_TESTS in env or "PYTEST_CURRENT_TEST" in env
        reports = "" if is_nested else env.get(REPORTS_VARIABLE, "")
        self._reports = Path(reports) if os.path.isdir(reports) else None
        self._record = f"{time.time_ns()}-{os.getpid()}.session"
        self._write(SessionRecord(RUNNER))  # unfinished, in case this process is killed

    def new_artifacts_folder(self) -> Path | None:
        """Returns a folder whose files the run keeps, or None outside a run."""
        if not self._reports:
            return None
        name = re.sub(r"[^\w.-]+", "-", self._name).lstrip(".-")[-100:]
        folder, plays = self._reports / HANDED_IN / RUNNER / name, 1
        while folder.exists():
            folder = folder.with_name(f"{name}-{(plays := plays + 1)}")
        return folder

    def refuse(self, why: str) -> None:
        self._write(SessionRecord(RUNNER, obstacle=why))

    def finish(self, play: Play, titles: Mapping[int, str], hide: Hide) -> None:
        record = SessionRecord(RUNNER, finished=play.exit_code != COULD_NOT_TELL)
        for number, step, outcome in play.assertions():
            name = f"{self._name}::step {number}: {titles[number]}"
            record.tests.append((name, outcome))
            record.places[name] = storable(os.fsencode(os.path.abspath(self._file))), step.line
        if play.exit_code == COULD_NOT_TELL:
            record.obstacle = _short(hide(play.stopped_by or ""))
        self._write(record)

    def _write(self, record: SessionRecord) -> None:
        if self._reports:
            (self._reports / self._record).write_bytes(msgspec.json.encode(record))


def step_line(play: Play, number: int, title: str) -> str:
    is_assertion = play.scenario.steps[number - 1].verb.is_assertion
    word = "FAIL" if number in play.failures else "pass" if is_assertion else "done"
    return f"  {word}  {number:03}  {_short(title)}"  # numbered as its screenshot is


def closing_lines(
    play: Play, file: str, titles: Mapping[int, str], hide: Hide, app_log: str
) -> Iterator[str]:
    for number, seen in play.failures.items():
        yield f"{printable(file)}:{play.scenario.steps[number - 1].line}: {_short(titles[number])}"
        yield f"    but {_short(hide(seen))}"
    if play.stopped_by:
        yield f"{'stopped at' if play.failures else 'could not tell:'} {_short(hide(play.stopped_by))}"
    if play.exit_code and any(line.startswith("net::ERR_NAME_NOT_RESOLVED") for line in play.network):
        yield "note: the page asked for another machine, which it may reach only if `hosts` lists it"
    if play.stopped_by and not play.done and app_log.strip():
        yield "The end of the app's output:"
        yield from (f"    {_short(line)}" for line in app_log.splitlines()[-_APP_LINES:])
    counts = Counter(outcome for _, _, outcome in play.assertions())
    yield f"assertions: {test_counts(counts['passed'], counts['failed'], counts['skipped'])}"


def files_of(play: Play, secrets: Secrets, hide: Hide, app_log: str) -> dict[str, bytes]:
    files = dict(play.screenshots)
    files["app.log"] = app_log.encode()
    if play.done or play.network:
        for name, lines in (("console.log", play.console), ("network.log", play.network)):
            files[name] = hide("".join(f"{line}\n" for line in lines)).encode()
    if play.trace:
        files["trace.zip"] = redacted_trace(play.trace, hide, secrets.redactor())
    return files


def replace_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Writes the files in place of an earlier play's, and leaves any others."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for old in folder.iterdir():
        if re.fullmatch(_OWN_FILES, old.name):
            old.unlink(missing_ok=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)


def _short(text: str) -> str:
    return printable(text[:_LONGEST_LINE]) + ("…" if len(text) > _LONGEST_LINE else "")
