"""A sweep skips the listing of unchanged folders and shares its stat calls, and still misses nothing."""

import os
import time

from proofrund.kernel.fingerprint.tracker import Tracker
from proofrund.kernel.host import files, stat_workers
from proofrund.kernel.host.file_systems import stamps_folders
from tests.kernel.fingerprint.tracking import assert_current
from tests.support import until


def settled(repo):
    """A tracker that gets no events, and trusts every stamp."""
    tracker = Tracker(os.fsencode(repo.path), (), lambda: None)
    time.sleep(0.06)
    tracker.snapshot()
    tracker.snapshot()
    return tracker


def test_a_placeholder_that_is_filled_is_covered(repo):
    (repo.path / "src/.env").touch(0o444)
    tracker = settled(repo)
    repo.sh("chmod +w src/.env; echo x >src/.env")
    assert b"src/.env" in dict(tracker.snapshot().tree.walk())


def test_rules_that_ignore_themselves_are_read(repo):
    repo.write("src/.gitignore", ".gitignore\n*.o\n")
    repo.write("src/a.o", "")
    tracker = settled(repo)
    repo.write("src/.gitignore", ".gitignore\n")
    assert b"src/a.o" in dict(tracker.snapshot().tree.walk())


def test_a_folder_replaced_by_a_link_to_itself_is_seen(repo, out):
    repo.write("src/deep/file", "")
    tracker = settled(repo)
    repo.sh(f"mv src {out}/src; ln -s {out}/src src")
    assert_current(tracker, repo.path)


def test_folder_stamps_are_trusted_only_on_known_file_systems(repo):
    assert stamps_folders(os.fsencode(repo.path))
    assert not stamps_folders(b"/dev/pts")


def test_workers_report_changes_and_may_die(repo):
    folder = os.fsencode(repo.path / "src")
    time.sleep(0.06)
    same = (folder, {b"app.txt": files.reread(folder + b"/app.txt", None)}, files.stamp_at(folder))
    folders = [same] * 20_000
    folders[::1000] = [(folder + b"/" * n, {b"app.txt": b"other"}, same[2]) for n in range(20)]

    def is_shared():
        assert stat_workers.changed_among(folders, in_parallel=True) == [each[0] for each in folders[::1000]]
        return stat_workers._idle or stat_workers._CPUS == 1

    for _ in range(2):
        until(is_shared)
        is_shared()
        for worker in list(stat_workers._idle):
            worker._process.kill()
