"""Added arguments, `run --failed`, the closing table, and the notices around a run."""

import json
import re
import sys

import pytest
from msgspec.structs import replace

from proofrund.checks.added_arguments import with_arguments
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.log.signed_log import SignedLog
from proofrund.log_format import LOG_FORMAT
from tests.checks.running import declare, statuses

UNITTEST = f"{sys.executable} -m unittest"
TESTS = """import os, unittest
class T(unittest.TestCase):
    def setUp(self):
        with open(os.environ["OUT"] + "/ran", "a") as file:
            file.write(self._testMethodName[-1])
    def test_a(self):
        pass
    def test_b(self):
        self.assertTrue(os.path.exists("mended"))
"""


def ran(out):
    text = (out / "ran").read_text()
    (out / "ran").unlink()
    return text


@pytest.fixture
def failing(repo):
    repo.write("test_it.py", TESTS)
    declare(repo, test=UNITTEST, other="true")
    return repo


@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        (["pytest", "tests"], ["pytest", "tests", "-k", "a b"]),
        (["npm", "test"], ["npm", "test", "--", "-k", "a b"]),
        (["npm", "test", "--", "-x"], ["npm", "test", "--", "-x", "-k", "a b"]),
        (["pnpm", "test"], ["pnpm", "test", "-k", "a b"]),
        (["uv", "run", "tox"], ["uv", "run", "tox", "--", "-k", "a b"]),
        (["node", "--test", "t/"], ["node", "--test", "-k", "a b", "t/"]),
        (["sh", "-c", "cd web && npm test\n"], ["sh", "-c", "cd web && npm test -- -k 'a b'"]),
        (["bash", "-ec", 'pytest "$@" | cat'], ["bash", "-ec", 'pytest "$@" | cat', "bash", "-k", "a b"]),
        (["sh", "check.sh", "-c", "x"], ["sh", "check.sh", "-c", "x", "-k", "a b"]),
    ],
)
def test_arguments_go_where_they_reach_the_tests(declared, expected):
    assert list(with_arguments(declared, ["-k", "a b"])) == expected


@pytest.mark.parametrize(
    "script", ["pytest | cat", "pytest # all", "pytest || true", "if a; then b; fi", "'"]
)
def test_a_script_with_no_place_for_arguments_is_refused(script):
    with pytest.raises(ProofRunError, match="cannot tell where"):
        with_arguments(["sh", "-c", script], ["-x"])


def test_a_partial_run_neither_earns_a_pass_nor_takes_one_away(failing, out):
    assert "partial pass" in failing.proofrun("run", "test", "--", "-k", "test_a")
    assert (ran(out), statuses(failing)["test"]) == ("a", "NOT RUN")
    failing.write("mended", "")
    failing.proofrun("run", "test")
    assert "test is still PASS" in failing.proofrun("run", "test", "--", "--no-such-option", exits=2)
    assert statuses(failing)["test"] == "PASS"
    assert "Ran 2 tests" in failing.proofrun("output", "test")
    assert "partial fail" in failing.proofrun("log")
    assert "not declared" in failing.proofrun("run", "nothing", "--", "-x", exits=1)


def test_a_partial_run_does_not_count_once_its_words_are_declared(repo):
    repo.write(".proofrun.yml", json.dumps({"checks": {"test": {"command": ["true"]}}}))
    repo.proofrun("run", "test", "--", "-x")
    repo.write(".proofrun.yml", json.dumps({"checks": {"test": {"command": ["true", "-x"]}}}))
    assert statuses(repo) == {"test": "NOT RUN"}


def test_failed_reruns_the_failures_and_then_the_whole_check(failing, out):
    assert "has not been run" in failing.proofrun("run", "test", "--failed", exits=1)
    assert ran(out) == "ab"
    assert "still PASS" not in failing.proofrun("run", "test", "--failed", exits=1)
    assert ran(out) == "b"
    failing.write("mended", "")
    failing.proofrun("run", "test", "--failed")
    assert (ran(out), statuses(failing)["test"]) == ("bab", "PASS")


def test_a_stamp_that_a_partial_run_left_earns_no_pass(failing, out):
    declare(failing, test=f'[ -e "$OUT/stamp" ] || {{ {UNITTEST} && touch "$OUT/stamp"; }}')
    failing.proofrun("run", "test", exits=1)
    failing.write("mended", "")
    assert "reused a partial run" in failing.proofrun("run", "test", "--failed")
    failing.proofrun("run", "test")
    assert statuses(failing)["test"] == "STALE"
    (out / "stamp").unlink()
    failing.proofrun("run", "test")
    failing.proofrun("run", "test")
    assert statuses(failing)["test"] == "PASS"


@pytest.mark.parametrize(("test", "exits"), [("test_a", 0), ("test_b", 1)])
def test_nor_does_one_that_added_arguments_left_before_any_whole_run(failing, test, exits):
    declare(failing, test=f'[ -e "$OUT/stamp" ] || {{ {UNITTEST} "$@"; touch "$OUT/stamp"; }}')
    failing.proofrun("run", "test", "--", "-k", test, exits=exits)
    failing.proofrun("gate", exits=1)


@pytest.mark.parametrize("command", ["run-all", "gate"])
def test_the_closing_table_ends_with_the_failures(failing, command):
    details = "    test_it.py:9  test_it.T.test_b\n    see: proofrun output test\n"
    assert re.search(r"\nother +PASS .*\ntest +FAIL .*\n" + details, failing.proofrun(command, exits=1))


def test_artifacts_past_the_limit_are_named(repo):
    repo.write(".gitignore", "shots/\n")
    script = "mkdir shots; for n in $(seq 10 61); do echo >shots/$n; done"
    check = {"command": ["sh", "-c", script], "artifacts": ["shots"]}
    repo.write(".proofrun.yml", json.dumps({"checks": {"test": check}}))
    assert re.search("2 artifacts not kept.*: shots/60, shots/61", repo.proofrun("run", "test"))


def test_a_failure_that_a_later_check_made_stale_still_has_its_tests(failing):
    failing.write(".gitignore", "built/\n__pycache__/\n")
    declare(failing, test=UNITTEST, other="mkdir built; touch built/it")
    assert re.search(r"\ntest +STALE .*\n    test_it.py:9 ", failing.proofrun("run-all", exits=1))


def test_a_long_run_says_the_median_of_its_last_passes(repo):
    declare(repo, test="true")
    assert "usually" not in repo.proofrun("run", "test")
    log = SignedLog(bytes(repo.path), bytes(repo.path / ".git"), LOG_FORMAT)
    with log.evidence() as (history, _):
        receipt = history.latest("")["test"]
    log.append(*(replace(receipt, duration_ms=seconds * 1000) for seconds in (70, 75, 80, 900)))
    log.append(replace(receipt, exit_code=1))
    assert "test usually takes 1m 15s" in repo.proofrun("run", "test")
