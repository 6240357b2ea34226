"""Reads the output of `cargo nextest run`."""

import re

from proofrund.kernel.runner.results.cargo import note_panic
from proofrund.kernel.runner.results.session import Outcome, RunnerSession, tallies
from proofrund.kernel.runner.results.transcript import TextReader, Transcript

_RESULT = r" +(?:TRY \d+ )?([A-Z][A-Z+-]+) \[[ \d.]+s?\] (?:\(.*?\) )?(\S+) (\S+)$"
_OUTCOMES: dict[str, Outcome] = {"PASS": "passed", "LEAK": "passed", "SKIP": "skipped"}
_UNDER_WAY = ("START", "SLOW", "DELAY", "RETRY", "TERMINATING", "SETUP")


class NextestReader(TextReader):
    LINES = r"    Starting \d| ++(?:TRY \d+ )?(?:Summary|[A-Z][A-Z+-]++) \["

    def __init__(self, transcript: Transcript) -> None:
        super().__init__(transcript)
        self._session: RunnerSession | None = None
        self._outcomes: dict[str, Outcome] = {}
        self._panics: dict[str, tuple[str, int]] = {}

    def read(self, line: str) -> None:
        if re.match(r"    Starting \d+ tests? across \d+ binar", line):
            self._session, self._outcomes, self._panics = self.transcript.begin("nextest"), {}, {}
        elif not self._session:
            return
        elif re.match(r" +Summary \[", line):
            self._session.tests = list(self._outcomes.items())
            self._session.places = {
                test_id: self._panics[name]
                for test_id, name in self._session.own_names.items()
                if name in self._panics
            }
            summary = tallies(line)
            self._session.counts.update(
                passed=summary["passed"], failed=summary["failed"], skipped=summary["skipped"]
            )
            self.transcript.finish(self._session)
            self._session = None
        elif (found := re.match(_RESULT, line)) and found[1] not in _UNDER_WAY:
            self._outcomes[f"{found[2]}::{found[3]}"] = _OUTCOMES.get(found[1], "failed")
            self._session.own_names[f"{found[2]}::{found[3]}"] = found[3]
        else:
            note_panic(line, self._panics)
