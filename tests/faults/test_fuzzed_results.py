"""Whatever a check prints or reports, reading it ends, and a failed run is recorded as one."""

import pytest

from proofrun_cli import client
from proofrund.kernel.runner.command import Command
from proofrund.kernel.runner.results.lines import LineFilter
from proofrund.kernel.runner.results.reader import ResultReader
from tests.faults.caps import under_caps
from tests.faults.mutations import cases, fuzzed, of_bytes, of_json

OUTPUTS = [
    "=== test session starts ===\ncollected 3 items / 2 selected\nt.py::a PASSED [ 50%]\n"
    "t.py::b[x] FAILED [100%]\n"
    "=== short test summary info ===\nFAILED t.py::b[x] - no\n=== 1 failed, 1 passed in 0.1s ===\n",
    "test_a (m.C.test_a) ... ok\nFAIL: test_b (m.C.test_b)\nRan 2 tests in 0.1s\nFAILED (failures=1)\n",
    "# Subtest: a\n    # Subtest: b\n    not ok 1 - b\nok 1 - a\n  type: 'suite'\n# tests 2\n# pass 1\n"
    "# fail 1\n# duration_ms 1\n",
    "FAIL a.test.js\n  ✓ a (1 ms)\n  ● s b\nTest Suites: 1 failed\nTests: 1 failed, 1 passed, 2 total\n",
    " RUN  v1.0 /\n ✓ a.js > a 1ms\n FAIL  a.js > b\n      Tests  1 failed | 1 passed (2)\n",
    "=== RUN   TestA\n=== RUN   TestA/b\n--- FAIL: TestA/b (0.0s)\n--- FAIL: TestA (0.0s)\nFAIL\tp\t0.1s\n",
    '{"Time":"t","Package":"p","Output":"--- PASS: TestA (0.0s)\\n"}\n'
    '{"Time":"t","Package":"p","Output":"ok  \\tp\\t0.1s\\n"}\n',
    "     Running src/lib.rs (t/c-0123456789abcdef)\nrunning 2 tests\ntest a ... ok\ntest b ... FAILED\n"
    "---- b stdout ----\ntest result: FAILED. 1 passed; 1 failed; 0 ignored\n",
]
JUNIT = b"""<?xml version="1.0" encoding="utf-8"?>
<testsuites><testsuite name="s">
<testcase classname="C" name="a"/>
<testcase name="b"><failure message="m"><![CDATA[text]]></failure></testcase>
</testsuite></testsuites>"""
RECORDED = b'{"runner":"pytest","tests":[["a","passed"]],"unloadable":[],"unnamed_failed":1,"finished":true}'


def reader_in(folder, junit=(), thorough=False):
    command = Command(("docker", "run"), ".", junit=junit)  # no hook reaches it, so its text is read
    return ResultReader(command, bytes(folder), bytes(folder), {"GOFLAGS": "-v"}, bytes(folder), thorough)


def assert_sound(reader, may_refuse=False):
    results = reader.results(0)
    assert not reader.refusal or (may_refuse and "as JUnit XML" in str(reader.refusal))
    assert not results or min(results.passed_count, results.failed_count, results.skipped_count) >= 0


@fuzzed
@pytest.mark.parametrize("thorough", [False, True])
@under_caps
def test_any_output_can_be_read(out, seed, thorough):
    samples = [(one + other).encode() for one in OUTPUTS for other in ("", *OUTPUTS)]
    for output in cases(samples, seed, 1500, of_bytes):
        reader = reader_in(out, thorough=thorough)
        reader.feed(output[: len(output) // 2], 1)
        reader.feed(output[len(output) // 2 :], 1)
        assert_sound(reader)


@pytest.mark.parametrize(
    "line", [f"collected {'9' * 5000} items", '{"Time":' + "[" * 15_000], ids=["digits", "depth"]
)
def test_a_line_past_pythons_own_limits_hides_no_later_failure(out, line):
    reader = reader_in(out)
    reader.feed(f"=== test session starts ===\n{line}\n=== 1 failed in 0.1s ===\n".encode(), 1)
    assert reader.results(0).failed_count == 1


@fuzzed
@under_caps
def test_any_account_from_a_runners_hook_can_be_read(out, seed):
    for account in cases([RECORDED], seed, 300, of_json):
        (out / "a.session").write_bytes(account)
        reader = reader_in(out)
        assert_sound(reader)


@fuzzed
@under_caps
def test_a_junit_file_is_read_or_refused(out, seed):
    for document in cases([JUNIT], seed, 800, of_bytes):
        reader = reader_in(out, junit=["r.xml"])
        (out / "r.xml").write_bytes(document)
        assert_sound(reader, may_refuse=True)
        (out / "r.xml").unlink()


@pytest.mark.parametrize(
    "report",
    [
        "<testsuite><testcase name='cut short",
        "<testsuite><testcase name='outer'><failure/><testcase name='inner'/></testcase></testsuite>",
    ],
    ids=["unreadable", "nested"],
)
def test_an_odd_junit_file_leaves_no_earlier_pass_standing(repo, out, report):
    repo.write("check.sh", "mkdir -p ignored; cp $OUT/r.xml ignored/")
    repo.configure("junit: [ignored/r.xml]")
    (out / "r.xml").write_text("<testsuite><testcase name='a'/></testsuite>")
    repo.green()
    (out / "r.xml").write_text(report)
    repo.proofrun("run", "test", exits=1)
    assert repo.status() == "FAIL"


@pytest.mark.parametrize("mode", ["no daemon"], indirect=True)
def test_a_reader_that_breaks_neither_blocks_the_check_nor_passes_it(repo, mode, monkeypatch, capfd):
    def breaks(*_):
        raise RuntimeError("a bug")

    repo.write("check.sh", "seq 100000")
    repo.configure("timeout: 30")
    monkeypatch.setattr(LineFilter, "feed", breaks)
    monkeypatch.chdir(repo.path)
    assert client.send({"type": "Run", "name": b"test"}, whole_environment=True) == 1
    assert "\n100000\n" in capfd.readouterr().out
    assert repo.status() == "FAIL"
