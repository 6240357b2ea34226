"""The ignored files that a run builds."""

import shutil

import pytest

from tests.kernel.context.projects import declare, why
from tests.support import need, until

BUILD = 'build: {command: [sh, -c, "mkdir -p ignored && cp src/app.txt ignored/"]%s}'
pytestmark = pytest.mark.usefixtures("ignoring")


@pytest.mark.parametrize("outputs", ["", ", outputs: [ignored/]"])
def test_a_build_holds_only_while_its_outputs_are_as_it_left_them(repo, mode, outputs):
    declare(repo, BUILD % outputs, top="bind: content")
    for text in ("one", "two"):
        repo.write("src/app.txt", text)
        repo.proofrun("run-all")
    repo.write("src/app.txt", "one")
    assert "its output ignored/app.txt changed" in why(repo, "build")
    repo.write("ignored/app.txt", "one")
    assert repo.status("build") == "PASS"
    repo.write("ignored/stray", "")
    assert repo.status("build") == ("STALE" if outputs else "PASS")


def test_an_up_to_date_build_keeps_its_outputs(repo):
    repo.write("Makefile", "ignored/app: src/app.txt\n\tmkdir -p ignored; cp $< $@\n")
    repo.write("check.sh", "make")
    repo.green()
    repo.write("README", "")
    repo.green()
    shutil.rmtree(repo.path / "ignored")
    assert "ignored/app is gone" in why(repo)


def test_two_checks_may_share_a_scratch_file(repo):
    declare(repo, *(f'{name}: {{command: [sh, -c, "echo {name} >test.db"]}}' for name in ("one", "two")))
    repo.proofrun("run-all")
    repo.proofrun("status", "--strict")


@pytest.mark.parametrize(
    "change",
    [
        "echo >>ignored/deep/7",
        "rm ignored/deep/7",
        "mv ignored/deep ignored/other",
        "cp -r ignored other.db; echo >>other.db/deep/7; mv ignored old.db; mv other.db ignored",
        "ln ignored/deep/7 link.db; proofrun status; echo >>link.db",
        "touch ignored/deep/new",
    ],
)
def test_a_large_set_of_outputs_is_followed_exactly(repo, change):
    repo.write("check.sh", "mkdir -p ignored/deep; cd ignored/deep; touch $(seq 100)")
    repo.configure("outputs: [ignored/]")
    repo.green()
    assert repo.status() == "PASS"
    repo.sh(change)
    assert repo.status() == "STALE"


def test_a_staged_build_says_nothing_of_the_worktrees_outputs(repo):
    declare(repo, BUILD % "")
    repo.commit()
    repo.proofrun("run-all", "--staged")
    repo.proofrun("status", "--strict", "--staged")
    assert "a copy of the staged files" in why(repo, "build")


@pytest.mark.linux
def test_a_batch_runs_again_what_a_later_build_outdated(repo):
    declare(repo, "test: {command: [cat, ignored/app.txt]}", BUILD % "")
    repo.write("ignored/app.txt", "old")
    assert repo.proofrun("run-all").count("test: pass") == 2
    repo.proofrun("status", "--strict")


def test_a_quick_check_beside_a_build_ends_up_pass(repo):
    slow = 'build: {command: [sh, -c, "for n in 1 2 3; do echo $n >x.db; sleep 0.1; done"]}'
    declare(repo, slow, "test: {command: [sleep, '0.15']}")
    repo.proofrun("run-all", "-j2")
    repo.proofrun("status", "--strict")


def test_a_check_rests_on_the_outputs_of_what_it_needs_even_unread(repo):
    declare(repo, BUILD % ", outputs: [ignored/]", "test: {command: ['true'], needs: [build]}")
    repo.green()
    repo.write("ignored/app.txt", "other")
    assert "ignored/app.txt changed" in why(repo)


@pytest.mark.linux
@pytest.mark.parametrize(("reader", "status"), [("true", "PASS"), ("cat ignored/bundle", "STALE")])
def test_what_another_program_wrote_during_a_run_is_let_go_unless_a_check_reads_it(repo, reader, status):
    once = "[ -e ignored/bundle ] || { mkdir ignored; echo 1 >ignored/bundle; }"
    declare(repo, f'test: {{command: [sh, -c, "{once}"]}}', f'use: {{command: [sh, -c, "{reader}"]}}')
    repo.proofrun("run", "test")
    repo.proofrun("run", "use")
    repo.write("ignored/bundle", "2")
    repo.proofrun("run", "test")
    repo.write("ignored/bundle", "3")
    assert repo.status() == status


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_status_asked_during_a_run_does_not_count_as_its_reading(repo, out, by_hand):
    wait = "touch $OUT/began; until [ -e $OUT/asked ]; do sleep 0.01; done"
    declare(repo, BUILD % "", f'lint: {{command: [sh, -c, "{wait}"]}}')
    repo.proofrun("run", "build")
    if by_hand:
        repo.write("ignored/app.txt", "by hand")
    with repo.start("run", "lint"):
        until((out / "began").exists)
        during = repo.status("build")
        (out / "asked").touch()
    repo.write("ignored/app.txt", "later")
    assert (during, repo.status("lint")) == ("STALE" if by_hand else "PASS", "PASS")


def test_outputs_are_remembered_through_a_failure_which_a_clean_ends(repo, out):
    repo.write("check.sh", "[ -e a.db ] || echo 1 >a.db; [ ! -e $OUT/fail ]")
    repo.green()
    (out / "fail").touch()
    repo.proofrun("run-all", exits=1)
    repo.sh("mv a.db $OUT")
    assert "its output a.db is gone" in why(repo)
    repo.sh("mv $OUT/a.db .; rm $OUT/fail")
    repo.green()
    repo.write("a.db", "2")
    assert "its output a.db changed" in why(repo)


def test_a_cache_that_ignores_itself_is_no_output(repo):
    repo.write("check.sh", "mkdir -p .pytest_cache/v; cd .pytest_cache; echo '*' >.gitignore; date >v/last")
    repo.green()
    repo.sh("rm -r .pytest_cache")
    assert repo.status() == "PASS"


@pytest.mark.linux
def test_a_staged_run_does_not_rest_on_the_program_that_mounted_its_copy(repo):
    need("bwrap")
    repo.write("check.sh", "sleep 0.2")
    repo.commit()
    repo.proofrun("run-all", "--staged")
    [stored] = (repo.path / ".git/proofrun/contexts").iterdir()
    assert b"/sleep" in stored.read_bytes()
    assert b"bwrap" not in stored.read_bytes()
