"""Checks that need other checks, under each command that runs them."""

import json
import math

import pytest

from proofrund.checks.auto_runner import AutoRunner
from proofrund.checks.overview import overview
from proofrund.checks.status import Cause, Standing, Status
from proofrund.gate.weakening import weakenings
from proofrund.kernel.config.model import Check, Config
from proofrund.kernel.worktree import Worktree
from proofrund.log_format import LOG_FORMAT
from tests.agents.test_hooks import Agent
from tests.checks.running import statuses
from tests.support import until

BUILD = "! grep -q syntax src/app.txt && mkdir -p ignored && cp src/app.txt ignored/"
TEST = "grep -q good ignored/app.txt"


def check(name, script="true", **keys):
    return {name: {"command": ["sh", "-c", f'echo {name} >>"$OUT/ran"; {script}'], **keys}}


def declare(repo, *checks):
    repo.write(".proofrun.yml", json.dumps({"checks": {k: v for one in checks for k, v in one.items()}}))


def built(repo, build=BUILD, **keys):
    """`test` is declared first and required; `build` is neither."""
    declare(repo, check("test", TEST, **{"needs": "build", "required": True} | keys), check("build", build))


@pytest.fixture
def ran(out):
    """Returns the checks that have run since the last call."""

    def take():
        names = (out / "ran").read_text().split()
        (out / "ran").write_text("")
        return names

    (out / "ran").write_text("")
    return take


@pytest.fixture(autouse=True)
def _no_daemon(monkeypatch):
    monkeypatch.setenv("PROOFRUN_NO_DAEMON", "1")


@pytest.mark.parametrize(
    "words", ["run test", "run-all", "run-all --only test", "run-all --stale -j 2", "gate", "gate --fresh"]
)
def test_the_build_runs_first_and_a_broken_one_stops_the_test(repo, ran, words):
    built(repo)
    repo.proofrun(*words.split())
    assert ran() == ["build", "test"]
    repo.write("src/app.txt", "good syntax")
    assert "test: not run (it needs build" in repo.proofrun(*words.split(), exits=1)
    assert ran() == ["build"]


def test_a_passing_need_is_skipped_and_other_words_run_none(repo, ran):
    built(repo)
    repo.proofrun("run", "test", "--", "true")
    assert ran() == []
    repo.proofrun("run", "build")
    repo.proofrun("run", "test")
    repo.proofrun("run-all", "--only", "test")
    assert ran() == ["build", "test", "test"]


def test_a_failure_stops_all_that_depend_on_it_and_nothing_else(repo, ran):
    declare(repo, check("a", "false"), check("b", needs="a"), check("c", needs="b"), check("d"))
    assert "c: not run (it needs a," in repo.proofrun("run-all", exits=1)
    assert ran() == ["a", "d"]


def test_side_by_side_a_check_waits_for_its_needs_only(repo, ran):
    declare(
        repo,
        check("slow", 'until [ -e "$OUT/two" ]; do sleep 0.01; done', timeout=20),
        check("build", f"sleep 0.2; {BUILD}"),
        check("one", TEST, needs="build"),
        check("two", f'{TEST} && touch "$OUT/two"', needs="build"),
    )
    repo.proofrun("run-all", "-j", "3")
    assert sorted(ran()) == ["build", "one", "slow", "two"]


@pytest.mark.parametrize("words", ["run-all --stale", "gate"])
def test_a_status_is_read_when_the_checks_turn_comes(repo, ran, words):
    reads = {"inputs": ["check.sh"], "extra_inputs": ["ignored/app.txt"]}
    declare(repo, check("build", BUILD), check("test", TEST, **reads))
    repo.proofrun("run-all")
    repo.write("ignored/app.txt", "other")
    repo.write("new", "")
    repo.proofrun(*words.split())
    assert ran() == ["build", "test", "build"]
    repo.write("src/app.txt", "bad")
    repo.proofrun(*words.split(), exits=1)
    assert ran() == ["build", "test"]


def test_an_earlier_pass_does_not_open_the_gate_when_a_need_fails(repo):
    built(repo, inputs=["check.sh"])
    repo.proofrun("gate")
    repo.write("src/app.txt", "syntax")
    assert "it needs build" in repo.json("gate", exits=1)["checks"][0]["note"]


def test_staged_checks_build_in_the_copy_that_they_run_in(repo, ran):
    declare(repo, check("build", BUILD), check("a", TEST, needs="build"), check("b", TEST, needs="build"))
    repo.sh("git add -A; echo bad >src/app.txt")
    repo.proofrun("run-all", "--staged", "--only", "a")
    repo.proofrun("run-all", "--staged", "--stale", "-j", "2")
    assert ran() == ["build", "a", "build", "b"]
    repo.proofrun("run-all", "--staged", "-j", "2")
    assert not (repo.path / "ignored").exists()


def test_the_base_and_a_held_check_bring_the_build_that_they_had(repo):
    built(repo)
    repo.commit()
    repo.proofrun("gate")
    agent = Agent(repo)
    agent.begin()
    built(repo, build="true")
    repo.write("src/app.txt", "bad")
    repo.proofrun("run-all")
    assert "build as it stood" in agent.objection("Done.")
    report = repo.json("gate", "--base", "HEAD", exits=1)
    of_base = [(c["name"], c["status"], c["gates"]) for c in report["checks"] if c["origin"] == "HEAD"]
    assert of_base == [("test", "FAIL", True), ("build", "PASS", False)]
    assert "its need build was weakened" in agent.objection("Done.")
    assert "as it stood" in repo.proofrun("gate", exits=1)


@pytest.mark.parametrize(
    ("old", "new", "how"),
    [
        ({"needs": ("b",)}, {}, "a need was removed"),
        ({"needs": ("a", "b")}, {"needs": ("b",)}, None),
        ({}, {"needs": ("b",)}, None),
        ({"outputs": ("x", "y")}, {"outputs": ("x",)}, "its outputs were narrowed"),
        ({}, {"outputs": ("x",)}, "its outputs were narrowed"),
        ({"outputs": ("x",)}, {"outputs": ("x", "y")}, None),
        ({}, {"results": "exit-code"}, "it is now judged by its exit code alone"),
        ({"results": "exit-code"}, {}, None),
    ],
)
def test_what_weakens_a_check(old, new, how):
    others = {"a": Check(command=("a",)), "b": Check(command=("b",), needs=("a",))}
    before, now = (Config(checks=others | {"t": Check(command=("t",), **keys)}) for keys in (old, new))
    assert weakenings(before, now).get("t") == how


def test_the_hook_builds_first_and_reports_a_broken_build(repo, ran):
    built(repo)
    repo.at_terminal("allow")
    agent = Agent(repo, "claude", "--run")
    agent.begin()
    repo.write("new", "")
    assert agent.end("Done.") == {}
    repo.write("src/app.txt", "syntax")
    assert "build is FAIL" in agent.objection("Done.")
    assert ran() == ["build", "test", "build"]


@pytest.fixture
def rerun_what_is_due(repo):
    worktree = Worktree(bytes(repo.path), LOG_FORMAT, live=True)
    worktree.project(worktree.root)
    runner = AutoRunner(worktree)
    yield lambda: until(lambda: runner.step() == math.inf, "the reruns to end")
    worktree.close()


def test_automatic_reruns_build_first_and_wait_for_a_broken_build(repo, ran, rerun_what_is_due):
    built(repo, auto=True)
    repo.at_terminal("allow")
    rerun_what_is_due()
    assert statuses(repo) == {"build": "PASS", "test": "PASS"}
    repo.write("src/app.txt", "syntax")
    rerun_what_is_due()
    assert ran() == ["build", "test", "build"]


def test_automatic_reruns_follow_the_context_but_not_for_ever(repo, out, ran, rerun_what_is_due, monkeypatch):
    def with_context(project, **how):
        """A check's context holds while `$OUT/owner` names it."""
        found, changed = overview(project, **how), Standing(Status.STALE, cause=Cause.CONTEXT_CHANGED)
        owner = (out / "owner").read_text().strip()
        checks = [c._replace(standing=changed) if c.last_run and c.name != owner else c for c in found.checks]
        return found._replace(checks=checks)

    monkeypatch.setattr("proofrund.checks.auto_runner.overview", with_context)
    monkeypatch.setattr("proofrund.checks.rerun_rules._SETTLE_SECONDS", 0)
    a, b = (check(name, f'echo {name} >"$OUT/owner"', auto=True) for name in "ab")
    declare(repo, a)
    repo.at_terminal("allow")
    for _ in range(5):
        (out / "owner").write_text("")
        rerun_what_is_due()
        assert ran() == ["a"]
    declare(repo, a, b)
    repo.at_terminal("allow")
    rerun_what_is_due()
    assert 2 < len(ran()) <= 8


CALC = "def add(a, b):\n    return a + b\n"
SEES_ADD = "cd ignored && python -B -c 'import calc; assert calc.add(2, 3) == 5'"
COPIES_CALC = "mkdir -p ignored && cp calc.py ignored/"


@pytest.mark.parametrize(
    ("guard", "outcomes", "exits"),
    [("", {"caught"}, 0), ("grep -q 'return a + b' calc.py && ", {"broke the run"}, 2)],
)
def test_a_canary_builds_the_broken_code_and_a_broken_build_is_no_catch(repo, guard, outcomes, exits):
    declare(repo, check("build", guard + COPIES_CALC), check("test", SEES_ADD, needs="build"))
    repo.commit()
    repo.write("calc.py", CALC)
    tried = repo.json("canary", "test", exits=exits)["findings"]["tried"]
    assert {one["outcome"] for one in tried} == outcomes
    assert all(one["note"].startswith("broke the build") == bool(guard) for one in tried)


def test_a_fix_builds_each_version_and_a_broken_build_is_not_the_bug(repo):
    test = {"test": {"command": ["sh", "-c", SEES_ADD], "needs": "build", "required": True}}
    declare(repo, check("build", COPIES_CALC), test)
    repo.commit()
    said = repo.proofrun("fix", "init", "--repro", SEES_ADD, "--expect-failure", "calc", exits=None)
    assert "did not get as far as the bug: broke the build" in said
    repo.proofrun("fix", "close", exits=None)
    repo.write("calc.py", CALC.replace("+", "-"))
    repo.commit()
    repo.proofrun("fix", "init", "--repro", SEES_ADD)
    repo.write("calc.py", CALC)
    assert "VERIFIED" in repo.proofrun("fix", "check")
