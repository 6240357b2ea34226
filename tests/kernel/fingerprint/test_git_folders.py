"""What decides the covered set can change without any covered file changing."""

import os

import pytest

from proofrund.kernel.host import git
from proofrund.kernel.host.files import contents
from tests.kernel.fingerprint.tracking import assert_current, following


@pytest.mark.parametrize("init", ["", "--separate-git-dir=$OUT/git"], ids=["folder", "file"])
@pytest.mark.parametrize(
    ("damage", "repair"),
    [
        *((f"mv $G/{part} $OUT/part", f"mv $OUT/part $G/{part}") for part in ("HEAD", "objects", "refs")),
        ("cp $G/HEAD $OUT/part; : >$G/HEAD", "cp $OUT/part $G/HEAD"),
    ],
    ids=["HEAD", "objects", "refs", "empty HEAD"],
)
def test_a_nested_repository_counts_only_while_git_takes_it_for_one(repo, init, damage, repair):
    repo.sh(f"git init -q {init} inner; cd inner; echo a >.gitignore; touch a; git add -f a")
    git_dir = repo.sh("git -C inner rev-parse --absolute-git-dir").strip()
    with following(repo.path) as tracker:
        for script in ("true", damage, repair):
            repo.sh(f"G={git_dir}; {script}")
            assert_current(tracker, repo.path)


def test_a_setting_that_came_and_went_while_git_judged_hides_nothing(repo, out, monkeypatch):
    (out / "excludes").write_text("new\n")
    ignored_paths = git.ignored_paths

    def under_a_passing_setting(*question):
        monkeypatch.setattr(git, "ignored_paths", ignored_paths)
        repo.sh("git config core.excludesFile $OUT/excludes")
        answer = ignored_paths(*question)
        repo.sh("git config --unset core.excludesFile")
        return answer

    with following(repo.path) as tracker:
        tracker.snapshot()
        monkeypatch.setattr(git, "ignored_paths", under_a_passing_setting)
        repo.write("new", "text")
        tracker.snapshot()
        assert_current(tracker, repo.path)


def test_a_folder_in_a_files_place_costs_no_descriptor(out):
    before = len(os.listdir("/dev/fd"))
    assert [contents(os.fsencode(out)) for _ in range(50)] == [None] * 50
    assert len(os.listdir("/dev/fd")) < before + 50
