"""Input past each stated limit, under a cap on memory and processor time."""

import json

import pytest

from tests.faults.asking import assert_daemon_met_no_bug
from tests.faults.caps import MIB, capped
from tests.faults.effort import count, some_of

PASSES = "<testcase name='a'/>"


def multiplying(first, then):
    return first + "".join(then.format(this=level + 1, last=level) for level in range(30))


CONFIGS = {
    "aliases": multiplying("x-0: &a0 [x]\n", "x-{this}: &a{this} [*a{last}, *a{last}]\n"),
    "merges": multiplying("x-0: &a0 {k: v}\n", "x-{this}: &a{this} {{<<: [*a{last}, *a{last}]}}\n"),
    "a long alias": f"x-0: &a {'x' * 500_000}\nignore: [{'*a,' * 10_000}]",
    "depth": "[" * 500_000,
}


@pytest.mark.parametrize("name", CONFIGS)
def test_a_config_that_expands_is_refused(repo, name):
    repo.write(".proofrun.yml", CONFIGS[name])
    assert ".proofrun.yml:" in capped(repo, "status", exits=1)


@some_of(CONFIGS, "depth")
def test_a_scenario_that_expands_is_refused(repo, name):
    repo.write("s.yml", CONFIGS[name].replace("x" * 490_000, "")[:60_000])
    assert "s.yml:" in capped(repo, "browser s.yml", exits=None)


@pytest.mark.parametrize(
    ("words", "file", "limit"),
    [
        ("status", ".proofrun.yml", "1 MB"),
        ("verify ignored/f --key $(proofrun key export)", "ignored/f", "16 MiB"),
        ("verify --key ignored/f", "ignored/f", "ignored/f"),
        ("fix validate ignored/f", "ignored/f", "256 MiB"),
        ("browser ignored/f", "ignored/f", "64 KiB"),
    ],
    ids=["config", "attestations", "keys", "fix report", "scenario"],
)
def test_a_file_larger_than_memory_is_refused(repo, words, file, limit):
    repo.sh(f"mkdir ignored; truncate -s 520M {file}")
    assert limit in capped(repo, words, exits=None)


REPORTS = {
    "entities": lambda: (
        multiplying("<!DOCTYPE a [<!ENTITY e0 'x'>", "<!ENTITY e{this} '&e{last};&e{last};'>")
        + "]><testcase name='&e30;'/>"
    ),
    "an external entity": lambda: "<!DOCTYPE a [<!ENTITY e SYSTEM 'check.sh'>]><testcase>&e;</testcase>",
    "default attributes": lambda: (
        f"<!DOCTYPE a [<!ATTLIST b name CDATA '{'x' * MIB}'>]><a>{'<b/>' * MIB}</a>"
    ),
    "an inherited name": lambda: f"<testsuite name='{'x' * MIB}'>{PASSES * 10_000}</testsuite>",
    "depth": lambda: "<a>" * (20 * MIB),
    "tests": lambda: f"<a>{'<testcase/>' * (5 * MIB)}</a>",
    "size": lambda: f"<a>{PASSES}{' ' * (64 * MIB)}</a>",
}


@pytest.mark.parametrize("name", REPORTS)
def test_a_junit_file_that_expands_is_refused(repo, out, name):
    (out / "r.xml").write_text(REPORTS[name]())
    repo.write("check.sh", "mkdir ignored; mv $OUT/r.xml ignored/")
    repo.configure("junit: [ignored/r.xml]")
    assert "JUnit" in capped(repo, "run test", exits=1)
    (repo.path / "ignored/r.xml").unlink()


OUTPUTS = {
    "one line": f"head -c {count(quick=64, long=1024)}M /dev/zero",
    "many lines": f"yes 'a line of a build log' | head -c {count(quick=16, long=1024)}M",
    "vitest failures": "echo ' RUN  v1.0'; seq -f ' FAIL  a.js > %g' 40000",
    "jest failures": "echo 'FAIL a.js'; seq -f '  ● %g' 40000",
    "go retries": r"yes $'--- PASS: TestA (0.0s)\nok  \tp\t0.1s' | head -n 30000",
}


@pytest.mark.parametrize("name", OUTPUTS)
def test_a_flood_of_output_is_recorded_within_the_cap(repo, name):
    repo.write("ignored/flood", OUTPUTS[name])
    capped(repo, "run flood -- bash ignored/flood >/dev/null", exits=None)
    assert [entry["exit_code"] for entry in repo.entries() if entry.get("check") == "flood"] == [0]
    assert sum(path.stat().st_size for path in repo.log.parent.rglob("*")) < 1.2 * MIB


def test_a_hook_event_larger_than_memory_is_drained_and_refused(repo):
    reply = capped(repo, "hook claude", exits=0, before="set -o pipefail; head -c 520M /dev/zero |")
    assert "over 64 MiB" in json.loads(reply)["systemMessage"]


def test_a_request_too_large_for_the_daemon_is_served_without_it(repo, out):
    repo.proofrun("status")
    pid, messages = repo.daemon_pid(), out.parent / "run/proofrun/d.log"
    messages.write_text("earlier")
    event = {"hook_event_name": "beforeSubmitPrompt", "prompt": "x" * (9 * MIB)}
    assert json.loads(repo.proofrun("hook", "cursor", input=json.dumps(event))) == {"continue": True}
    assert (repo.daemon_pid(), messages.read_text()) == (pid, "earlier"), "another daemon was started"
    assert_daemon_met_no_bug()
