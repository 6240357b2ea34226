"""Git's state counts for a run that asked git."""

import pytest

from tests.kernel.context.projects import declare, why

pytestmark = pytest.mark.usefixtures("ignoring")


def test_a_check_that_ran_git_here_is_bound_to_head_and_the_index(repo, mode):
    repo.write("check.sh", "git ls-files")
    repo.configure("bind: content")
    repo.green()
    repo.sh("touch src/app.txt; git status")
    assert repo.status() == "PASS"
    repo.sh("git commit -q --allow-empty -m empty")
    assert "HEAD moved" in why(repo)
    repo.sh("git reset -q --soft HEAD~; git add check.sh")
    assert "index changed" in why(repo)
    repo.sh("git reset -q")
    assert repo.status() == "PASS"


def test_git_elsewhere_or_only_asked_where_it_is_binds_nothing(repo):
    repo.write("check.sh", "git rev-parse --show-toplevel; git init -q $OUT/other; git -C $OUT/other status")
    repo.configure("bind: content")
    repo.green()
    repo.commit()
    assert repo.status() == "PASS"


def test_the_branch_and_the_tags_count_only_if_git_was_asked_for_them(repo, mode):
    declare(
        repo,
        "test: {command: [git, ls-files]}",
        "branch: {command: [git, symbolic-ref, HEAD]}",
        "tags: {command: [git, describe, --tags, --always]}",
    )
    repo.proofrun("run-all")
    repo.sh("git switch -qc other")
    assert "git's branch changed" in why(repo, "branch")
    assert repo.status("tags") == "PASS"
    repo.sh("git switch -q -; git tag v/1")
    assert "git's tags changed" in why(repo, "tags")
    assert repo.status("branch") == repo.status() == "PASS"


def test_the_index_changes_during_the_very_first_run(repo):
    repo.write("check.sh", "git ls-files; git add check.sh")
    assert "git's index changed while it ran" in repo.proofrun("run", "test", exits=None)
