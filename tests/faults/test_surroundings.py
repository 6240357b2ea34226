"""When the machine lets a running daemon down, the answer is right or the error clear."""

import glob
import os
import random
import shutil
import subprocess

import pytest

from proofrund import wire
from proofrund.kernel.fingerprint.feeds.portable import WatchfilesFeed
from proofrund.kernel.host.inotify_feed import InotifyFeed
from proofrund.kernel.log.keys import key_path
from tests.faults.asking import assert_daemon_met_no_bug, status
from tests.faults.effort import count, seeds
from tests.faults.mutations import of_bytes
from tests.kernel.fingerprint.operations import Operations
from tests.kernel.fingerprint.oracle import cold_fingerprint
from tests.kernel.fingerprint.tracking import assert_current, following
from tests.support import PATIENCE, need, until

FLIPS = "echo bad >src/app.txt; echo good >src/app.txt"


def assert_follows_edits(repo):
    repo.green()
    repo.write("src/app.txt", "bad!\n")
    assert repo.status() == "STALE"
    repo.write("src/app.txt", "good\n")
    assert repo.status() == "PASS"


@pytest.mark.parametrize("limit", ["max_inotify_watches=12", "max_inotify_instances=0"])
def test_past_inotifys_limits_every_edit_is_still_seen(inside, limit):
    name, value = limit.split("=")
    inside.sh(f"echo {value} >/proc/sys/user/{name}")  # each user namespace has its own
    inside.green()
    for number in range(30):
        inside.write(f"folder{number}/file", "new")
    assert inside.status() == "STALE"
    assert inside.json("daemon", "status")["worktrees"][0]["feed"] == "inotify with sweeps"
    assert_follows_edits(inside)
    inside.write("check.sh", FLIPS)
    inside.proofrun("run", "test")
    assert inside.status() == "STALE"
    assert_daemon_met_no_bug()


@pytest.mark.parametrize("mode", ["watchfiles", "inotify"], indirect=True)
@seeds(quick=1, long=10)
def test_a_silent_watcher_is_made_up_for(repo, out, mode, seed, monkeypatch):
    """On watchfiles by every question, and on inotify by the sweep of a run, hook, gate or idle minute."""
    drain = InotifyFeed.drain
    monkeypatch.setattr(InotifyFeed, "drain", lambda feed: drain(feed)[:0])
    monkeypatch.setattr(WatchfilesFeed, "drain", lambda _: [])
    operations = Operations(repo.path, out, seed)
    with following(repo.path) as tracker:
        tracker.snapshot()
        for _ in range(count(quick=20, long=60)):
            operations.step()
            if mode == "inotify":
                tracker.audit()
            assert_current(tracker, repo.path)


@pytest.fixture
def set_clock(out, descendants, mode):
    """Starts a daemon whose wall clock alone can be moved. Files keep the real time."""
    libraries = glob.glob("/usr/lib*/**/faketime/libfaketimeMT.so.1") + glob.glob(
        "/usr/lib*/faketime/*MT.so.1"
    )
    if not libraries:
        pytest.skip("needs libfaketime")

    def set_clock(offset):
        (out / "next").write_text(offset)
        (out / "next").replace(out / "clock")

    set_clock("+0")
    faked = {"LD_PRELOAD": libraries[0], "FAKETIME_TIMESTAMP_FILE": str(out / "clock")}
    faked |= dict.fromkeys(("FAKETIME_NO_CACHE", "DONT_FAKE_MONOTONIC", "NO_FAKE_STAT"), "1")
    with subprocess.Popen(["proofrund"], env=os.environ | faked) as daemon:
        until(lambda: os.path.exists(wire.socket_path()), "the daemon")
        yield set_clock
        daemon.terminate()


@pytest.mark.parametrize("mode", ["inotify", "watchfiles"], indirect=True)
def test_a_clock_that_jumps_gives_no_false_pass(repo, set_clock):
    repo.write("check.sh", "test ! -e $OUT/down")
    repo.configure("max_age: 1h")
    for offset in ("+400d", "-400d"):
        repo.green()
        set_clock(offset)
        assert status(repo) == "STALE"
        assert_follows_edits(repo)
    set_clock("-800d")
    repo.sh("touch $OUT/down; proofrun run test", exits=1)
    assert status(repo) == "FAIL", "the later run counts, although it is dated earlier"
    repo.proofrun("log", "verify")


@pytest.mark.parametrize("mode", ["inotify", "watchfiles"], indirect=True)
def test_a_jump_during_a_run_is_no_timeout_and_hides_no_edit(repo, set_clock):
    repo.write("check.sh", "echo +9d >$OUT/next; mv $OUT/next $OUT/clock; echo bad >src/app.txt")
    repo.configure("timeout: 1h")
    repo.proofrun("run", "test")
    assert status(repo) == "STALE"


@seeds(quick=1, long=5)
def test_a_corrupt_hash_cache_changes_no_answer(repo, home, seed, monkeypatch):
    monkeypatch.setenv("PROOFRUN_NO_DAEMON", "1")
    chance = random.Random(seed)
    repo.green()
    caches = sorted(home.glob(".cache/proofrun/hashes/*"))  # of the code, and of the context
    assert caches
    for damage in (*[None] * count(quick=2, long=10), os.mkfifo, os.mkdir):
        for cache in caches:
            if damage:
                cache.unlink()
                damage(cache)
            else:
                cache.write_bytes(of_bytes(cache.read_bytes(), chance))
        repo.write("src/app.txt", chance.randbytes(2).hex())
        assert repo.json("report")["fingerprint"]["tree"] == cold_fingerprint(repo.path)[1]


@pytest.mark.parametrize("loss", ["rm $KEY", "rm -r ${KEY%/*}"], ids=["key", "state folder"])
def test_a_key_lost_under_a_daemon_voids_its_passes_until_a_new_one_is_allowed(repo, loss):
    repo.green()
    repo.sh(f"KEY={os.fsdecode(key_path())}; {loss}")
    assert "key" in repo.proofrun("status", "--strict", exits=1)
    repo.sh("rm $HOME/.local/state/proofrun/key-made")
    assert_follows_edits(repo)
    repo.proofrun("log", "verify")


@pytest.mark.parametrize("mode", ["inotify", "no daemon"], indirect=True)
def test_a_home_that_turns_read_only_still_records_runs(inside, mode):
    inside.green()
    inside.sh("mount --bind -o ro $HOME $HOME; ! touch $HOME/file")
    inside.write("another", "edit")
    assert_follows_edits(inside)
    inside.proofrun("log", "verify")


KNOCKS = """
use IO::Socket::UNIX; $SIG{PIPE} = "IGNORE";
my $daemon = IO::Socket::UNIX->new(Peer => $ARGV[0]) or print($!{EACCES} ? "refused" : $!), exit;
print $daemon "\\0\\0\\0\\0";
print sysread($daemon, my $reply, 1) ? "answered" : "hung up";
"""


def test_a_process_of_another_user_cannot_use_the_socket(repo, home):
    need("setpriv", "perl", *(["sudo"] if os.geteuid() else []))
    socket = os.fsdecode(wire.socket_path())
    ourselves = [shutil.which("perl"), "-e", KNOCKS, socket]
    stranger = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", *ourselves]
    if os.geteuid():
        if subprocess.run(["sudo", "-n", "true"], capture_output=True, timeout=PATIENCE).returncode:
            pytest.skip("needs root, or sudo without a password")
        stranger[:0] = "sudo", "-n"
    repo.proofrun("daemon", "start")
    assert repo.call(ourselves).stdout == "answered"
    for folder in (home.parent, home.parent / "run"):
        folder.chmod(0o711)
    assert repo.call(stranger).stdout == "refused"
    os.chmod(socket, 0o666)
    os.chmod(os.path.dirname(socket), 0o711)
    assert repo.call(stranger).stdout == "hung up", "the daemon checks, whatever the modes say"
    os.chmod(os.path.dirname(socket), 0o700)
