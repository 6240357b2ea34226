"""A run counts only for code that held still, and only the code that its check depends on."""

import sys
from pathlib import Path

import pytest

from tests.support import Repo

pytestmark = pytest.mark.usefixtures("mode")

LINGER = "sleep 0.2"  # watchfiles sees only what lasts
# A check that asks git itself rests on HEAD, so this commit is not the check's own.
OTHERS_COMMIT = "env -u GIT_TRACE2_EVENT git commit -qam during"


def status_after(repo, script, *keys, top=""):
    """The status of a passing check that does this to its own worktree."""
    repo.write("check.sh", script + "\n")
    repo.configure(*keys, top=top)
    repo.proofrun("run-all", exits=None)
    check = repo.check()
    assert check["exit_code"] == 0
    return check["status"]


@pytest.mark.parametrize(
    "script",
    [
        pytest.param("echo more >>src/app.txt", id="edit"),
        pytest.param(f"echo evil >src/app.txt; {LINGER}; echo good >src/app.txt", id="edit undone"),
        pytest.param("mv src $OUT; mv $OUT/src .", id="folder moved away and back"),
        pytest.param("rm src/app.txt; echo good >src/app.txt", id="removed and written again"),
    ],
)
def test_a_change_during_the_run_makes_it_stale(repo, script):
    assert status_after(repo, script) == "STALE"


def test_stash_and_pop_during_the_run_makes_it_stale(repo):
    repo.write("src/app.txt", "evil\n")
    assert status_after(repo, "git stash -q -- src; git stash pop -q") == "STALE"


@pytest.mark.parametrize("mode", ["inotify"], indirect=True)
def test_inotify_sees_the_quickest_flip(repo):
    assert status_after(repo, "echo evil >src/app.txt; echo good >src/app.txt") == "STALE"


def test_rewriting_the_same_bytes_and_scratch_files_are_no_change(repo):
    script = f"""
        echo good >src/app.txt
        cp .gitignore copy; mv copy .gitignore
        mkdir -p tmp/deep ignored; touch tmp/deep/f ignored/f check.sh; {LINGER}; rm -r tmp
    """
    assert status_after(repo, script) == "PASS"


def test_a_run_does_not_use_bytecode_of_an_earlier_version(repo):
    repo.write("src/answer.py", "n = 1\n")
    repo.sh(f"{sys.executable} -m compileall -q --invalidation-mode unchecked-hash src")
    repo.write("src/answer.py", "n = 2\n")
    assert status_after(repo, f"{sys.executable} -c 'from src.answer import n; assert n == 2'") == "PASS"


def test_a_regenerated_file_is_compared_only_at_the_start_and_end(repo):
    assert status_after(repo, "rm -r src; mkdir src; echo good >src/app.txt", "regenerates: [src/]") == "PASS"
    assert status_after(repo, "rm src/app.txt; echo new >src/app.txt", "regenerates: [src/]") == "STALE"


def test_ignore_leaves_out_only_untracked_files(repo):
    assert status_after(repo, "echo x >src/new.txt", top="ignore: ['*.txt']") == "PASS"
    repo.write("src/app.txt", "edited\n")
    assert repo.status() == "STALE"


def test_inputs_leave_out_other_files_and_their_exceptions(repo):
    script = f"echo x >>.gitignore; echo x >src/notes.md; {OTHERS_COMMIT}"
    assert status_after(repo, script, "inputs: [src/, '!*.md']") == "PASS"
    repo.write("src/deep/new.txt", "")
    assert repo.status() == "STALE"


def test_a_nested_config_can_depend_on_a_sibling_folder(repo):
    repo.write("lib/code", "one")
    app = Repo(repo.path / "app")
    assert status_after(app, "true", "inputs: [., ../lib]") == "PASS"
    repo.write("src/app.txt", "unrelated")
    assert app.status() == "PASS"
    repo.write("lib/code", "two")
    assert app.status() == "STALE"


@pytest.mark.parametrize("mode", ["inotify"], indirect=True)
@pytest.mark.parametrize("inputs", ["[scr/]", "[src/, scr/]", "[../src]"])
def test_an_input_that_matches_nothing_is_an_error_and_no_run(repo, inputs):
    repo.configure(f"inputs: {inputs}")
    done = repo.call(["proofrun", "run", "test"], exits=None)
    assert done.returncode
    assert inputs.strip("[]").split()[-1] in done.stderr
    assert not repo.log.exists()


def test_extra_inputs_count_although_git_ignores_them(repo):
    keys = "extra_inputs: ['ignored/[prod].env']"
    repo.write("ignored/[prod].env", "a\n")
    assert status_after(repo, "touch ignored/other", keys) == "PASS"
    repo.write("ignored/[prod].env", "b\n")
    assert repo.status() == "STALE"
    flip = "echo c >'ignored/[prod].env'; echo b >'ignored/[prod].env'"
    assert status_after(repo, flip, keys) == "STALE"


@pytest.mark.parametrize("mode", ["inotify"], indirect=True)
@pytest.mark.parametrize(
    "pattern", ["/ignored/a1", "/ignored/", r"ignored/\a1", "ignored/[^b]1", "./**/a[[:digit:]]", "~/a1"]
)
def test_an_extra_input_is_found_however_it_is_spelt(repo, pattern):
    path = Path.home() / "a1" if pattern.startswith("~") else repo.path / "ignored/a1"
    repo.write("ignored/b", "")
    path.write_text("one")
    assert status_after(repo, "true", f"extra_inputs: ['{pattern}']") == "PASS"
    repo.write("ignored/b", "other")
    assert repo.status() == ("STALE" if pattern.endswith("/") else "PASS")
    path.write_text("two")
    assert repo.status() == "STALE"


@pytest.mark.parametrize("mode", ["inotify"], indirect=True)
def test_a_link_to_a_folder_counts_among_extra_inputs(repo):
    repo.write("ignored/v1/data", "one")
    repo.write("ignored/v2/data", "two")
    (repo.path / "ignored/latest").symlink_to("v1")
    assert status_after(repo, "true", "extra_inputs: [ignored/]") == "PASS"
    repo.call(["ln", "-sfn", "v2", "ignored/latest"])
    assert repo.status() == "STALE"


@pytest.mark.parametrize("mode", ["inotify"], indirect=True)
def test_a_missing_extra_input_is_an_error_only_if_it_looks_absolute(repo):
    assert status_after(repo, "true", "extra_inputs: [/.env, /ignored/later]") == "PASS"
    repo.configure("extra_inputs: [/etc/hosts]")
    assert "looks like an absolute path" in repo.call(["proofrun", "run", "test"], exits=1).stderr


@pytest.mark.parametrize(("bind", "status"), [((), "STALE"), (("bind: content",), "PASS")])
def test_a_commit_during_the_run_matters_unless_bound_to_content(repo, bind, status):
    assert status_after(repo, OTHERS_COMMIT, *bind) == status


@pytest.mark.parametrize("pattern", ["*.pem", "a.pem"])
def test_an_extra_input_copied_from_gitignore_is_refused_where_it_would_miss_a_file(repo, mode, pattern):
    repo.write(".gitignore", pattern)
    repo.write("certs/a.pem", "")
    repo.configure(f"extra_inputs: ['{pattern}']")
    assert "would miss certs/a.pem" in repo.proofrun("run", "test", exits=1)
    for start, after_an_edit in (("/", "PASS"), ("**/", "STALE")):
        repo.configure(f"extra_inputs: ['{start}{pattern}']")
        repo.green()
        repo.write("certs/a.pem", start)
        assert repo.status() == after_an_edit
