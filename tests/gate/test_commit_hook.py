"""The commit hook's exceptions, its runs, and the commands that its refusals give."""

import pytest

from tests.support import Repo

EDIT = "echo 'good 2' > src/app.txt"
RELEASED_HOOK = """\
#!/bin/sh
# proofrun: begin
# The rest of this hook runs first, since it may stage changes.
if [ -z "${PROOFRUN_IN_HOOK-}" ]; then
  PROOFRUN_IN_HOOK=1 "$0" "$@" || exit
  exec "$(command -v proofrun || echo /nowhere/proofrun)" status --strict --staged
fi
unset PROOFRUN_IN_HOOK
# proofrun: end
"""
SIDE = "git checkout -qb side; touch side; git add -A; git commit -qnm side; git checkout -q main"


def write_hooks(repo, text):
    for name in ("pre-commit", "pre-merge-commit"):
        repo.write(f".git/hooks/{name}", text)
        repo.sh(f"chmod +x .git/hooks/{name}")


@pytest.fixture
def hooked(repo):
    repo.proofrun("hook", "install", "git")
    return repo


@pytest.fixture
def running(repo):
    repo.write("check.sh", "echo >> $OUT/runs; grep -q good src/app.txt\n")
    repo.configure(top="bind: content")
    repo.commit()
    repo.proofrun("hook", "install", "git", "--run")
    return repo


def runs(out):
    return len((out / "runs").read_text())


def advice(repo, command):
    """Returns the command that ends the hook's refusal."""
    lines = repo.call(["sh", "-c", command], exits=1).stderr.splitlines()
    return [line for line in lines if not line.startswith("Not committing merge")][-1].rpartition(": ")[2]


def test_a_new_message_needs_no_run(hooked, mode):
    hooked.sh(f"{EDIT}; git commit -qnam one; touch two; git add two; git commit -qnm two; touch notes")
    hooked.sh("git commit --amend -m reworded; git add -N notes; git commit --amend -m again; git reset")
    hooked.sh("GIT_SEQUENCE_EDITOR='sed -i s/^pick/reword/' GIT_EDITOR='sed -i 1s/^/new/' git rebase -i @~2")
    assert hooked.sh("git log -2 --format=%s").split() == ["newagain", "newone"]
    hooked.proofrun("status", "--strict", "--staged", exits=1)
    hooked.sh("echo bad > src/app.txt; git commit --amend -m x src", exits=1)
    hooked.sh("git commit --amend -am x", exits=1)


def test_a_released_hook_still_gates_and_installing_again_upgrades_it(repo):
    write_hooks(repo, RELEASED_HOOK)
    assert "NOT RUN" in repo.call(["git", "commit", "--amend", "-m", "x"], exits=1).stderr
    repo.proofrun("hook", "install", "git")
    repo.sh("git commit --amend -m x")
    assert "--staged" not in (repo.path / ".git/hooks/pre-commit").read_text()


def test_a_merge_is_held_even_if_it_changes_no_file(hooked):
    hooked.sh(SIDE)
    command = advice(hooked, "git merge -s ours --no-edit side")
    assert advice(hooked, "git commit --no-edit") == command
    hooked.sh(f"{command}; git commit --no-edit")


def test_a_cherry_pick_that_stopped_is_gated(hooked):
    hooked.sh(f"{SIDE}; git cherry-pick -n side")
    hooked.sh(advice(hooked, "git commit -m x") + "; git commit -m x")


def test_a_branch_that_never_had_a_config_is_free_until_it_merges_one(hooked):
    hooked.green()
    hooked.sh("git checkout -q --orphan old; git rm -qrf .; touch a; git add a; git commit -m one")
    hooked.sh("touch b; git add b; git commit -m two")
    assert "git checkout" in advice(hooked, "git merge -s ours --allow-unrelated-histories --no-edit main")


@pytest.mark.parametrize("earlier", ["", "git commit -qnm gone; touch a; git add a"])
def test_a_removed_config_frees_nothing(hooked, earlier):
    hooked.sh(f"git rm -q .proofrun.yml; {EDIT}; git add -A; {earlier}")
    hooked.sh("cd src; " + advice(hooked, "git commit -m x"))
    hooked.sh(advice(hooked, "git commit -m x") + "; git commit -m x")


def test_without_any_config_only_checks_run_by_hand_gate(tmp_path):
    repo = Repo.empty(tmp_path / "new")
    repo.sh("proofrun hook install git; git commit --allow-empty -m empty")
    repo.sh("proofrun run test -- true; touch a; git add a")
    repo.sh(advice(repo, "git commit -m x") + "; git commit -m x")


@pytest.mark.parametrize(
    ("change", "commit"),
    [
        (EDIT, "git commit -am x"),
        (f"{EDIT}; touch notes", "git commit -am x"),
        (f"{EDIT}; git add -A; echo bad > src/app.txt", "git commit -m x"),
        (f"{EDIT}; echo false > check.sh; git add check.sh", "git commit -m x src"),
        (
            f"{EDIT}; echo 'checks: {{a: {{command: [pwd]}}}}' > src/.proofrun.yml; git add .",
            "git commit -m x",
        ),
    ],
)
def test_the_command_of_a_refusal_resolves_it(repo, change, commit):
    repo.sh(f"proofrun hook install git; {change}")
    repo.sh(f"cd src; {advice(repo, commit)}; cd ..; {commit}")


@pytest.mark.parametrize("where", [".", "linked"])
@pytest.mark.parametrize(
    "commit", ["git commit -am x", "git commit -m x src", "git add src; git commit -m x"]
)
def test_run_tests_the_content_of_the_commit_once(running, out, where, commit):
    running.sh("git worktree add -q linked")
    running.sh(f"cd {where}; touch notes; echo bad > src/app.txt; {commit}", exits=1)
    running.sh(f"cd {where}; {EDIT}; {commit}; git commit --amend -m y; rm notes; proofrun gate")
    assert runs(out) == 2


def test_run_does_not_test_the_worktree_for_a_partial_commit(running, mode):
    running.sh(f"echo bad > src/app.txt; git add -A; {EDIT}; proofrun gate")
    running.sh("git commit -m x", exits=1)


def test_a_build_that_the_hook_ran_counts_after_the_commit(running, out, mode):
    running.write("check.sh", "echo >> $OUT/runs; mkdir -p ignored; cp src/app.txt ignored/\n")
    running.sh("git commit -am x; proofrun gate")
    assert runs(out) == 1


@pytest.mark.parametrize("question", ["git ls-files", "git diff --exit-code"])
def test_run_copes_with_a_check_that_reads_the_index(running, out, question):
    running.write("check.sh", f"echo >> $OUT/runs; {question}\n")
    running.sh("git commit -am x; : > $OUT/runs")
    running.sh(f"{EDIT}; git commit -am y")
    assert runs(out) == 1


def test_run_tests_a_merge_and_a_first_commit(running, out):
    running.sh(f"{SIDE}; {EDIT}; git commit -qnam own; git merge --no-edit side; proofrun gate")
    running.sh("git checkout -q --orphan new; touch more; git add more; git commit -m x")
    assert runs(out) == 2
