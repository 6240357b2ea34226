"""The tracker on file systems and repositories that make it hard."""

import errno
import mmap
import os
import time
from pathlib import Path

import pytest

from proofrund.kernel.errors import NotARepositoryError
from proofrund.kernel.fingerprint import hash_queue
from proofrund.kernel.fingerprint.hashing import no_progress
from proofrund.kernel.fingerprint.tracker import Tracker
from proofrund.kernel.host import git
from tests.kernel.fingerprint.tracking import assert_current, following
from tests.support import Repo, until, without_privilege


@pytest.fixture(params=["inotify", "watchfiles"])
def tracker(request, repo, monkeypatch):
    monkeypatch.setenv("PROOFRUN_WATCHER", request.param)
    with following(repo.path) as tracker:
        tracker.snapshot()
        yield tracker


@pytest.fixture(params=["inotify"])
def exact(repo):
    with following(repo.path) as tracker:
        tracker.snapshot()
        if not tracker.feed.exact:
            pytest.skip(tracker.feed.reason)
        yield tracker


def cold_tracker(repo):
    return Tracker(os.fsencode(repo.path), (), lambda: None)


def paused(tracker):
    """Keeps the tracker from reading ahead, so that it meets several changes at once."""
    return tracker._lock


@pytest.fixture
def one_long_tick(monkeypatch):
    """A file system that counts whole seconds, within one of them."""
    second = time.time_ns() // 10**9 * 10**9

    def coarsely(real):
        return lambda *args, **how: os.stat_result(
            tuple(real(*args, **how)), {"st_mtime_ns": second, "st_ctime_ns": second}
        )

    monkeypatch.setattr(os, "stat", coarsely(os.stat))
    monkeypatch.setattr(os, "lstat", coarsely(os.lstat))
    monkeypatch.setattr(time, "time_ns", lambda: second + 9 * 10**8)


@pytest.mark.usefixtures("one_long_tick")
def test_edits_within_one_timestamp_are_seen(repo, tracker):
    for script in ("echo evil >src/app.txt", "echo a >f", "echo f >.git/info/exclude", "git add -f f"):
        repo.sh(script)
        assert_current(tracker, repo.path)
    for script in ("echo g >.git/info/exclude; touch g h", "echo h >.git/info/exclude"):
        repo.sh(script)
        assert_current(tracker, repo.path)


@pytest.mark.usefixtures("one_long_tick")
def test_a_hash_taken_within_its_timestamp_is_not_trusted_by_the_next_process(repo):
    first = cold_tracker(repo)
    first.snapshot()
    first.close()
    repo.write("src/app.txt", "evil\n")
    assert_current(cold_tracker(repo), repo.path)


@pytest.fixture
def hashed(monkeypatch):
    """The paths that scans read, on a clock by which every stamp is old enough to trust."""
    paths, read_all, now_ns = [], hash_queue.read_all, time.time_ns
    monkeypatch.setattr(time, "time_ns", lambda: now_ns() + 10**10)
    monkeypatch.setattr(
        hash_queue, "read_all", lambda wanted, progress: paths.extend(wanted) or read_all(wanted, progress)
    )
    return paths


def test_the_hash_cache_spares_the_next_process_from_reading(repo, hashed):
    first = cold_tracker(repo)
    first.snapshot()
    first.close()
    hashed.clear()
    assert_current(cold_tracker(repo), repo.path)
    assert not hashed


@pytest.mark.parametrize(
    "change",
    [
        "echo evil >src/app.txt",
        "rm src/app.txt",
        "git rm -q --cached src/app.txt; echo app.txt >.git/info/exclude",
        "mv src elsewhere; ln -s elsewhere src",
    ],
)
@pytest.mark.usefixtures("hashed")
def test_the_hash_cache_hides_no_change_from_the_next_process(repo, change):
    first = cold_tracker(repo)
    first.snapshot()
    first.close()
    until(lambda: time.time() > (repo.path / "src/app.txt").stat().st_ctime + 0.05)
    repo.sh(change)
    assert_current(cold_tracker(repo), repo.path)


@pytest.mark.parametrize("spoil", [lambda _: b"", lambda data: data[:-9], lambda data: data.swapcase()])
def test_a_corrupt_hash_cache_is_not_used(repo, home, hashed, spoil):
    first = cold_tracker(repo)
    first.snapshot()
    first.close()
    (cache,) = home.glob("**/hashes/*")
    cache.write_bytes(spoil(cache.read_bytes()))
    hashed.clear()
    assert_current(cold_tracker(repo), repo.path)
    assert len(hashed) == 4


def test_an_idle_question_starts_no_git_and_lists_no_folder(repo, exact, monkeypatch):
    before = exact.snapshot()
    with monkeypatch.context() as patch:
        patch.delattr(git, "ask")
        patch.delattr(os, "listdir")
        assert exact.snapshot() == before


def test_an_overflowing_queue_loses_no_edit_and_spoils_the_run(repo, exact):
    capacity = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    with exact.watching(no_progress) as (_, stillness):
        with paused(exact):
            for count in range(capacity + 1):
                os.utime(repo.path / ("check.sh", ".gitignore")[count % 2])  # equal neighbours are merged
            repo.write("src/app.txt", "evil\n")
        assert_current(exact, repo.path)
    assert stillness.lost_events


def test_running_out_of_watches_falls_back_to_sweeps(repo, exact, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("inotify_simple.INotify.add_watch", refuse)
    for text in ("one", "two"):
        repo.write("new/file", text)
        assert_current(exact, repo.path)
    assert exact.feed.name == "inotify with sweeps"
    assert "max_user_watches" in exact.feed.reason


@pytest.mark.parametrize(
    "scripts",
    [
        pytest.param(["git checkout -q --detach", "git commit -q --allow-empty -m x"], id="detached HEAD"),
        pytest.param(["git checkout -q --orphan new", "git commit -qm first"], id="unborn HEAD"),
        pytest.param(
            [
                "git commit -q --allow-empty -m x; git pack-refs --all",
                "git reset -q HEAD~; git pack-refs --all",
            ],
            id="packed refs",
        ),
        pytest.param(["rm -rf .git; git init -q", "git add -A; git commit -qm anew"], id="new .git"),
        pytest.param(
            ["cp -a . ../copy; mv ../repo ../old; mv ../copy ../repo", "echo x >>src/app.txt"],
            id="root replaced",
        ),
        pytest.param(["ln src/app.txt b", "echo x >>b"], id="hard link"),
        pytest.param(
            ["echo '*.o' >>.gitignore", "ln src/app.txt app.o", "echo x >>app.o"], id="ignored hard link"
        ),
        pytest.param(
            [
                "mkdir v; echo '*.o' >v/.gitignore",
                "cd v; git init -q; echo x >f.o; git add -f f.o",
            ],
            id="a new nested repository tracks what it ignores",
        ),
        pytest.param(
            [
                "git init -q ignored; cd ignored; touch f; git add f; git commit -qm f",
                "git add -f ignored",
                "git rm -qf --cached ignored",
            ],
            id="an ignored submodule is no longer tracked",
        ),
    ],
)
def test_the_answer_follows(repo, tracker, scripts):
    for script in scripts:
        with paused(tracker):
            repo.sh(script)
        assert_current(tracker, repo.path)


def test_a_gitignore_that_came_and_went_while_git_judged_hides_nothing(repo, exact, monkeypatch):
    ignored_paths = git.ignored_paths

    def under_a_passing_rule(*args):
        monkeypatch.setattr(git, "ignored_paths", ignored_paths)
        repo.write("src/.gitignore", "new\n")
        answer = ignored_paths(*args)
        (repo.path / "src/.gitignore").unlink()
        return answer

    with paused(exact):
        monkeypatch.setattr(git, "ignored_paths", under_a_passing_rule)
        repo.write("src/new", "")
        exact.snapshot()
    assert_current(exact, repo.path)


@pytest.mark.parametrize("question", ["ignored_paths", "tracked_paths"])
def test_a_scratch_repository_that_goes_while_git_is_asked_spoils_no_run(repo, exact, monkeypatch, question):
    ask = getattr(git, question)

    def too_late(folder, *args):
        if folder.endswith(b"/scratch"):
            repo.sh("rm -rf scratch")
        return ask(folder, *args)

    with exact.watching(no_progress) as (start, stillness), paused(exact):
        monkeypatch.setattr(git, question, too_late)
        repo.sh("git init -q scratch; touch scratch/f")
        exact.snapshot()
        assert exact.conclude(stillness).tree.digest == start.tree.digest
    assert not stillness.lost_events


def test_a_run_in_a_worktree_that_was_let_go_leaves_no_feed_behind(repo, exact):
    exact.close()
    with exact.watching(no_progress):
        assert exact.feed.exact
    assert exact.feed.name == "none"


def test_a_write_through_a_mapping_older_than_the_run_disturbs_it(repo, exact):
    with open(repo.path / "src/app.txt", "r+b") as file:
        mapping = mmap.mmap(file.fileno(), 0)
    mapping[:4] = b"good"  # only the first write to a page moves the stamp
    until(lambda: time.time_ns() > (repo.path / "src/app.txt").stat().st_ctime_ns + 10**8)
    with exact.watching(no_progress) as (_, stillness):
        mapping[:4] = b"evil"
        mapping.close()
        exact.conclude(stillness)
    assert stillness.disturbed == {b"src/app.txt"}
    assert not stillness.found_late


def test_a_sweep_finds_a_write_through_a_link_from_outside(repo, exact):
    repo.sh("ln src/app.txt ../link; echo more >>../link")
    exact.audit()
    assert_current(exact, repo.path)


def test_a_moved_root_is_an_error_until_it_is_back(repo, tracker):
    away = repo.path.rename(repo.path.with_name("away"))
    with pytest.raises(NotARepositoryError):
        tracker.snapshot()
    (away / "src").rename(away / "lib")
    away.rename(repo.path)
    assert_current(tracker, repo.path)
    repo.write("lib/app.txt", "evil\n")
    assert_current(tracker, repo.path)


def test_a_linked_worktree_has_its_own_head_and_the_shared_excludes(repo):
    repo.sh("git worktree add -q ../linked")
    linked = Repo(repo.path.with_name("linked"))
    with following(linked.path) as tracker:
        for script in (
            "touch f",
            "echo f >../repo/.git/info/exclude",
            "git add -f f",
            "git commit -qm f",
            "git pack-refs --all; git -C ../repo update-ref refs/heads/linked main",
        ):
            linked.sh(script)
            assert_current(tracker, linked.path)


def test_sandbox_placeholders_count_only_once_they_are_real_files(repo, tracker):
    before = tracker.snapshot().tree.digest
    repo.sh("umask 222; touch .bashrc; umask 22; mkdir .claude; umask 222; touch .claude/settings.json")
    assert tracker.snapshot().tree.digest == before
    repo.sh("chmod u+w .bashrc .claude/settings.json")
    assert_current(tracker, repo.path)


def test_two_clones_have_one_fingerprint(repo):
    repo.sh("ln -s src link; chmod +x check.sh; git add -A; git commit -qm more")
    repo.sh("umask 77; git clone -q . ../clone; mkdir ../clone/empty")
    here, there = (cold_tracker(Repo(path)).snapshot() for path in (repo.path, repo.path.with_name("clone")))
    assert (here.head, here.tree.digest) == (there.head, there.tree.digest)


def test_the_users_pathspec_settings_do_not_break_asking(repo, monkeypatch):
    repo.write("new", "")
    monkeypatch.setenv("GIT_LITERAL_PATHSPECS", "1")
    assert_current(cold_tracker(repo), repo.path)


def test_asking_runs_nothing_that_the_repository_chose(repo, out, mode):
    repo.sh("""
        git init -q nested; touch nested/f; git -C nested add f
        printf '#!/bin/sh\\ntouch "$OUT/ran"\\n' >../trap; chmod +x ../trap; trap=$PWD/../trap
        for top in . nested; do
            echo '* filter=f diff=d' >$top/.gitattributes
            cp $trap $top/.git/hooks/post-index-change
            for key in core.fsmonitor core.pager filter.f.clean filter.f.process diff.d.textconv; do
                git -C $top config $key $trap
            done
        done
        echo evil >src/app.txt
    """)
    assert repo.status() == "NOT RUN"
    assert not (out / "ran").exists()


@pytest.mark.parametrize(
    ("path", "permissions"), [("src/app.txt", "000"), ("src", "000"), ("src", "400"), ("src", "100")]
)
def test_what_cannot_be_read_rules_out_a_pass_until_it_can(repo, path, permissions):
    def proofrun(*words, exits):
        done = repo.call([*without_privilege(), "proofrun", *words], exits=exits)
        return done.stdout + done.stderr

    repo.write("check.sh", "true\n")
    proofrun("run-all", exits=0)
    repo.sh(f"chmod {permissions} {path}")
    assert path in proofrun("run-all", exits=1)
    assert path in proofrun("status", "--strict", exits=1)
    repo.sh(f"chmod u+rwX {path}")
    proofrun("status", "--strict", exits=0)
