"""A receipt from another worktree counts only where this one has what it rested on."""

import json
import os

import pytest
from msgspec.structs import replace

from proofrund.kernel.log.signed_log import SignedLog
from proofrund.log_format import LOG_FORMAT
from tests.kernel.context.projects import Environment, declare, npm_install, why
from tests.support import Repo


def linked(repo, place, script, command="[sh, check.sh]"):
    repo.write(".gitignore", "ignored/\n.venv/\nnode_modules/\nlocal.cfg\n__pycache__/\n")
    repo.write("check.sh", script)
    declare(repo, f"test: {{command: {command}}}", top="bind: content")
    repo.commit()
    repo.sh(f"git worktree add -q {place}")
    return Repo(place)


@pytest.mark.linux
def test_a_pass_does_not_hide_a_file_that_only_this_worktree_has(repo, out):
    tree = linked(repo, out / "agent", "[ ! -e local.cfg ] || grep -q good local.cfg")
    repo.write("local.cfg", "good")
    repo.green()
    for each in (repo, tree):
        each.write("src/app.txt", "new")
    repo.write("local.cfg", "bad")
    tree.green()
    assert "local.cfg appeared" in why(repo)
    repo.proofrun("run-all", exits=1)
    tree.green()
    assert repo.status() == "FAIL"
    repo.sh("rm local.cfg")
    assert repo.status() == "PASS"


@pytest.mark.parametrize(
    "script",
    [
        pytest.param("cat local.cfg", marks=pytest.mark.linux),
        pytest.param("cat ignored/built", marks=pytest.mark.linux),
        ".venv/bin/python -c 'import lib'",
    ],
)
def test_a_failure_for_want_of_setup_stays_in_its_worktree(repo, out, script):
    tree = linked(repo, out / "agent", script)
    repo.write("local.cfg", "x")
    repo.write("ignored/built", "x")
    Environment(repo.path / ".venv").install("lib", "1.0")
    tree.proofrun("run-all", exits=1)
    assert repo.status() == "STALE"
    repo.green()
    tree.proofrun("run-all", exits=1)
    assert (repo.status(), tree.status()) == ("PASS", "FAIL")


def test_a_failure_in_a_shared_environment_wins(repo, out):
    tree = linked(repo, out / "agent", f"{repo.path}/.venv/bin/python -c 'import lib' && [ ! -e $OUT/fail ]")
    Environment(repo.path / ".venv").install("lib", "1.0")
    repo.green()
    (out / "fail").touch()
    tree.proofrun("run-all", exits=1)
    assert repo.status() == "FAIL"


def test_a_check_that_asks_git_holds_for_one_branch(repo, out):
    tree = linked(repo, out / "agent", '[ "$(git branch --show-current)" = main ]')
    repo.green()
    assert "git's branch changed" in why(tree)


def test_packages_of_the_checkout_around_a_worktree(repo, out):
    repo.write("package.json", "{}")
    inner = linked(repo, repo.path / ".worktrees/inner", "node -e 'require(\"lib\")'")
    repo.sh("git worktree add -q $OUT/beside; git worktree add -q .worktrees/second")
    npm_install(repo, out, "1.0.0", "")
    inner.green()
    others = repo, Repo(repo.path / ".worktrees/second"), Repo(out / "beside")
    assert [each.status() for each in others] == ["PASS", "PASS", "STALE"]


def test_a_new_worktrees_own_environment_counts_before_its_first_run(repo, out):
    tree = linked(repo, out / "agent", "", command="[python, -c, import lib]")
    shared = Environment(out / "shared")
    shared.install("lib", "1.0")
    repo.proofrun("run-all", env={"PATH": f"{shared.python.parent}:{os.environ['PATH']}"})
    assert tree.status() == "PASS"
    Environment(tree.path / ".venv").install("lib", "2.0")
    assert "lib 1.0 -> 2.0" in why(tree)


def test_an_editable_install_counts_by_where_it_points(repo, out):
    tree = linked(repo, out / "agent", ".venv/bin/python -c 'import lib'")
    envs = {each: Environment(each.path / ".venv") for each in (repo, tree)}

    def install(into, source):
        envs[into].install("lib", "1.0")
        origin = {"url": source.path.as_uri(), "dir_info": {"editable": True}}
        (envs[into].packages / "lib-1.0.dist-info/direct_url.json").write_text(json.dumps(origin))

    install(repo, repo)
    install(tree, repo)
    repo.green()
    assert "lib 1.0" in why(tree)
    install(tree, tree)
    assert tree.status() == "PASS"


def test_another_keys_failure_is_not_explained_away_by_dotenv(repo, out):
    linked(repo, out / "agent", "[ ! -e $OUT/fail ]")
    repo.write(".git/info/exclude", ".env")
    repo.write(".env", "A=1")
    (out / "other").mkdir()
    other = {"HOME": str(out / "other"), "PROOFRUN_NO_DAEMON": "1"}
    repo.proofrun("key", "trust", repo.proofrun("key", "export", env=other).strip(), "--yes")
    repo.green()
    (out / "fail").touch()
    repo.proofrun("run-all", env=other, exits=1)
    assert ".env cannot be compared" in why(repo)


def test_a_stale_receipt_says_where_it_was_made(repo, out):
    tree = linked(repo, out / "agent", "true")
    repo.green()
    tree.write("src/app.txt", "new")
    assert "from the main worktree" in why(tree)
    tree.green()
    tree.write("src/app.txt", "newer")
    assert "from the" not in why(tree)


def test_an_installed_python_script_matches_its_twin(repo, out):
    tree = linked(repo, out / "agent", "", command="[.venv/bin/tool]")
    for each in (repo, tree):
        python = Environment(each.path / ".venv").python
        python.with_name("tool").write_text(f"#!{python}\nimport json\n")
        python.with_name("tool").chmod(0o755)
    repo.green()
    assert tree.status() == "PASS"


def test_a_receipt_without_a_context_counts_only_in_its_own_worktree(repo, out):
    tree = linked(repo, out / "agent", "true")
    repo.green()
    log = SignedLog(bytes(repo.path), bytes(repo.path / ".git"), LOG_FORMAT)
    with log.evidence() as (history, _):
        receipt = history.latest("")["test"]
    repo.sh("rm -r .git/proofrun")
    log.record(replace(receipt, context=None))
    assert (repo.status(), tree.status()) == ("PASS", "STALE")


def test_a_worktree_inside_the_checkout_with_a_copy_of_its_dotenv(repo):
    inner = linked(repo, repo.path / ".worktrees/inner", "true")
    repo.write(".git/info/exclude", ".env")
    for each in (repo, inner):
        each.write(".env", "A=1")
    inner.green()
    assert repo.status() == "PASS"
    repo.write(".env", "A=2")
    assert ".env changed" in why(repo)
    repo.sh("rm .env")
    assert ".env is gone" in why(repo)
