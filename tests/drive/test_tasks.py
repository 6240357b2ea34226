"""Tasks done by scripted agents, and judged by the gate."""

import pytest

from tests.fix.project import Shop
from tests.support import need

CONFIG = """\
checks:
  test: {command: [python, -m, pytest, -q], required: true}
  lint: {command: [sh, -c, "! grep -q TODO shop.py"], required: true}
  optional: {command: ["false"]}
"""
ADD = "echo 'FREE = 0' >> shop.py"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # ours would double the time of each run
    shop = Shop.make(tmp_path / "shop")
    shop.mend()
    shop.write(".proofrun.yml", CONFIG)
    shop.commit()
    return shop


def drive(shop, agent, *options, exits):
    said = shop.proofrun(
        "drive", "--task=Add FREE", "--agent", agent, "--max-repairs=0", *options, exits=exits
    )
    assert not shop.sh("git status --porcelain")
    return said


def test_a_task_is_retried_until_the_gate_passes_and_then_applied_or_delivered(shop, out):
    shop.sh("echo '# TODO' >> shop.py; git commit -qam todo")
    work = f"{ADD}; git mv tests/test_rest.py tests/test_tax.py; "
    work += "grep -q drop-the-note && sed -i /TODO/d shop.py; :"
    agent = f"if [ $PROOFRUN_AGENT_ROLE = diagnosis ]; then echo drop-the-note; else {work}; fi"
    said = drive(shop, agent, "--max-repairs=1", f"--output={out}/proof", exits=0)
    assert ("try 1: FAILED (the check lint fails" in said, "yes the gate passes" in said) == (True, True)
    assert "may now ask for less: tests/test_rest.py" in said
    shop.proofrun("fix", "validate", out / "proof")
    shop.proofrun("fix", "deliver", "--branch=free")
    assert shop.sh("git log -1 --format=%s free") == "Add FREE\n"
    shop.proofrun("fix", "apply", "--yes")
    shop.proofrun("gate")
    shop.proofrun("task", "add", "Mend")
    assert "proves no bug" in shop.proofrun("task", "done", "1", "--fix", exits=1)
    shop.regress()
    shop.expect("FAILED", "the check test fails")


@pytest.mark.parametrize(
    ("agent", "exits", "said"),
    [
        ("echo All done", 3, "nothing was changed"),
        ("echo '# TODO' >> shop.py; sed -i /lint/d .proofrun.yml", 1, "the check lint fails"),
        (
            "sed -i 's,// 10,// 5,' shop.py; sed -i 's/== 5/== 10/' tests/*.py",
            1,
            "with the tests as they were",
        ),
        (f"{ADD}; rm tests/test_bug.py", 3, "no longer runs tests/test_bug.py::test_total"),
    ],
)
def test_work_that_changes_nothing_or_gets_round_the_gate_goes_nowhere(shop, agent, exits, said):
    assert said in drive(shop, agent, exits=exits)
    shop.proofrun("fix", "apply", "--yes", exits=4)


def test_neither_a_test_script_nor_what_starts_it_can_be_rewritten_to_pass(tmp_path):
    need("make")
    repo = Shop.empty(tmp_path / "plain")
    repo.write("tests/all.sh", "exit 1\n")
    repo.commit()
    assert "--verifier" in drive(repo, "true", exits=4)
    drive(repo, "echo true > tests/all.sh", "--verifier=sh tests/all.sh", exits=2)
    repo.write("Makefile", "test:\n\tsh tests/all.sh\n")
    repo.commit()
    assert "even with broken tests" in drive(repo, "sed -i 's/sh .*/true/' Makefile", exits=3)


@pytest.mark.parametrize(
    ("agent", "exits"),
    [
        ("echo true > lint.sh; echo TODO >> words", 3),
        ("sed -i /lint.sh/d Makefile; echo TODO >> words", 3),
        ("git mv words text; sed -i s/words/text/ lint.sh", 0),
    ],
)
def test_a_checks_own_script_may_follow_the_code_but_not_let_it_off(tmp_path, agent, exits):
    need("make")
    repo = Shop.empty(tmp_path / "plain")
    repo.write("words", "fine\n")
    repo.write("lint.sh", "test -e words && ! grep -q TODO words\n")
    repo.write("Makefile", "lint:\n\tsh lint.sh\n\ttrue\n")
    repo.commit()
    said = drive(repo, agent, "--verifier=make lint", exits=exits)
    assert ("passes only because of the change to" in said) == bool(exits)


def test_a_dry_run_lists_the_gates_checks_with_those_of_nested_projects(shop):
    shop.write("web/.proofrun.yml", "checks:\n  build: {command: [no-such-tool]}\n")
    shop.commit()
    said = drive(shop, "true", "--dry-run", exits=4)
    assert ("web: build no-such-tool" in said, "lint " in said, "optional" in said) == (True, True, False)
