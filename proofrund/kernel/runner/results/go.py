"""Reads the output of `go test`: plain, -v or -json."""

import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress

import msgspec

from proofrund.kernel.runner.results.session import UNDECODABLE, Outcome, RunnerSession
from proofrund.kernel.runner.results.transcript import TextReader, Transcript

_OUTCOMES: dict[str, Outcome] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
_PACKAGE = (
    r"(ok  |FAIL|\?   )\t(\S+)(?:\t(?:[\d.]+s|\(cached\)|(?=\[no test f))| (?=\[(?:build|setup) failed))(.*)"
)


def flags_with(env: Mapping[str, str], added: str) -> str:
    """Returns a GOFLAGS value with these flags after the user's own."""
    return f"{env.get('GOFLAGS') or _saved_flags(env)} {added}".strip()


def _saved_flags(env: Mapping[str, str]) -> str:
    """Returns the GOFLAGS stored by `go env -w`. Setting the variable would override them."""
    home = env.get("HOME", "")
    config = env.get("XDG_CONFIG_HOME") or f"{home}/.config"
    if sys.platform == "darwin":
        config = f"{home}/Library/Application Support"
    with suppress(OSError), open(env.get("GOENV") or f"{config}/go/env", "rb") as file:
        return os.fsdecode(b" ".join(re.findall(rb"(?m)^GOFLAGS=(.*)", file.read())))
    return ""


class _Event(msgspec.Struct, rename="pascal"):
    package: str = ""
    output: str = ""


class _Package:
    def __init__(self, session: RunnerSession) -> None:
        self.session = session
        self.running: dict[str, int] = {}
        """For each test that has not ended, how many results came before it began."""
        self.printing = ""
        """The test whose messages come next."""
        self.has_benchmarks = False
        self.is_verbose = False
        self.has_listed = False
        """True if a bare test name was printed, as by `go test -list`."""
        self.printed_pass = False
        """True if a `PASS` line was printed since the last test began."""


class GoReader(TextReader):
    LINES = (
        r'=== [RCN]|--- [PFS]|ok  \t|FAIL\t|\?   \t|\{"Time":|Benchmark|Test[A-Z_]\w*+(?!.)|PASS(?!.)'
        r"|     *+[\w.-]++:\d++: "
    )

    def __init__(self, transcript: Transcript) -> None:
        super().__init__(transcript)
        self._open: dict[str, _Package] = {}
        self._interrupted: _Package | None = None

    def read(self, line: str) -> None:
        if line.startswith('{"Time":'):
            with suppress(*UNDECODABLE):
                event = msgspec.json.decode(line, type=_Event)
                self._read(event.output.rstrip("\n"), event.package)
        else:
            self._read(line, "")

    def close(self) -> None:
        for package in self._open.values():
            package.session.nested |= not package.running

    def _package(self, key: str) -> _Package:
        if key not in self._open:
            self._open[key] = _Package(self.transcript.begin("go"))
        return self._open[key]

    def _read(self, line: str, key: str) -> None:
        if found := re.match(r"=== RUN   (\S+)$", line):
            package = self._package(key)
            package.running[found[1]], package.is_verbose = len(package.session.tests), True
            package.printed_pass, package.printing = False, found[1]
        elif (found := re.match(r"=== (?:CONT|NAME)  (\S+)$", line)) and key in self._open:
            self._open[key].printing = found[1]
        elif found := re.search(r"--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$", line):
            self._result(key, found[2], _OUTCOMES[found[1]])
        elif (found := re.match(r" +([\w.-]+\.go):(\d{1,9}): ", line)) and key in self._open:
            package = self._open[key]
            package.session.places[package.printing] = found[1], int(found[2])
        elif re.match(r"Benchmark\S*\s+\d+\s.*/op", line):
            self._package(key).has_benchmarks = True
        elif re.fullmatch(r"Test[A-Z_]\w*", line):
            self._package(key).has_listed = True
        elif line == "PASS":
            self._package(key).printed_pass = True
        elif found := re.match(_PACKAGE, line):
            self._end(key, found[1].strip(), found[2], found[3])
        elif line.startswith("FAIL\t") and line.endswith(" [setup failed]"):
            self._end(key, "FAIL", line.split()[1], line)

    def _result(self, key: str, name: str, outcome: Outcome) -> None:
        outer = self._interrupted
        if outer and name in outer.running and not (key in self._open and name in self._open[key].running):
            # The package line that seemed to cut this test short was the test's own output.
            del outer.session.tests[outer.running[name] :]
            begun = list(outer.running)
            outer.running = {test: outer.running[test] for test in begun[: begun.index(name) + 1]}
            outer.session.counts.clear()
            self.transcript.finish(outer.session)
            self._open[key], self._interrupted, outer.session.finished = outer, None, False
        package = self._package(key)
        package.printing = name
        if package.running.pop(name, None) is not None or not package.is_verbose:
            package.session.tests.append((name, outcome))

    def _end(self, key: str, word: str, name: str, remark: str) -> None:
        package = self._package(key)
        del self._open[key]
        session = package.session
        session.scope = name
        session.endings = int(word != "ok" or package.printed_pass or bool(session.tests))
        if package.running:
            self._interrupted = package
            if word == "FAIL":
                session.tests += [(test, "failed") for test in package.running]
            elif package.printed_pass:  # `grep -v` took out the tests' results
                session.finished, session.counts["passed"] = True, 1
                package.printed_pass = False
            return
        if key:  # -json interleaves packages
            session.finished = True
        else:
            self.transcript.finish(session)
        _skip_parents_of_only_skipped(session)
        for test in filter(session.places.__contains__, session.named("failed")):
            session.places.setdefault(
                test.partition("/")[0], session.places[test]
            )  # a subtest fails its parent
        if "failed]" in remark:
            is_absent = ("[setup" in remark and name.startswith(("./", "/"))) or name == "."
            if not is_absent:
                session.unloadable.append(name)
        elif word == "FAIL" and not session.named("failed"):
            session.counts["failed"] = 1
        elif (
            word == "ok"
            and not session.tests
            and (package.printed_pass or not package.has_listed)
            and (package.has_benchmarks or "[no tests to run]" not in remark)
        ):
            session.counts["passed"] = 1


def _skip_parents_of_only_skipped(session: RunnerSession) -> None:
    """Marks a test as skipped if all of its subtests were skipped. Go reports it as passed."""
    parents: dict[str, bool] = {}
    for name, outcome in session.tests:
        parent = name.rpartition("/")[0]
        parents[parent] = parents.get(parent, False) or outcome != "skipped"
    session.tests = [
        (name, "skipped" if outcome == "passed" and not parents.get(name, True) else outcome)
        for name, outcome in session.tests
    ]
