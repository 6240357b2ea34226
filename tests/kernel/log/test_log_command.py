"""The log on a real disk: damage, keys, moves, rival writers and sandboxes."""

import json
import os
import shutil
from pathlib import Path

import pytest

from proofrund.kernel.log.chain import seal
from proofrund.kernel.log.keys import key_path, load_key
from tests.cli.unprivileged import unprivileged
from tests.support import Repo, need, stop_daemon, until


@pytest.fixture
def key(home):
    return Path(os.fsdecode(key_path()))


@pytest.fixture
def repo(repo):
    """Its check fails while $OUT/down exists, so one piece of code can give both results."""
    repo.write("check.sh", "echo checking; test ! -e $OUT/down\n")
    repo.commit()
    return repo


def fail(repo):
    repo.sh("touch $OUT/down; proofrun run test", exits=1)


def entries(repo, kind):
    return [entry for entry in repo.entries() if entry["type"] == kind]


DAMAGE = {
    "edited": (lambda log: log.write_text(log.read_text().replace('"exit_code":1', '"exit_code":0')), 3),
    "rolled back": (lambda log: log.write_text("".join(log.read_text().splitlines(True)[:2])), 3),
    "cut in the failure": (lambda log: log.write_bytes(log.read_bytes()[:-9]), 3),
    "emptied": (lambda log: log.write_text(""), 1),
    "removed": (Path.unlink, 1),
}


@pytest.mark.parametrize(("damage", "first_bad"), DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_log_gives_no_pass_until_a_run_sets_it_aside(repo, out, damage, first_bad):
    repo.proofrun("run", "test")
    fail(repo)
    damage(repo.log)
    remains = repo.log.read_bytes() if repo.log.exists() else b""
    assert f"record {first_bad} " in repo.proofrun("log", "verify", exits=3)
    assert f"record {first_bad} " in repo.proofrun("status", "--strict", exits=1)

    (out / "down").unlink()
    assert "set aside" in repo.proofrun("run", "test")
    opened = repo.entries()[0]
    assert f"record {first_bad} " in opened["broken"]
    assert not remains or (repo.log.parent / opened["set_aside_as"]).read_bytes() == remains
    assert "opened anew" in repo.proofrun("log")
    assert repo.status() == "PASS"


def test_a_torn_line_is_written_over_without_alarm(repo):
    repo.proofrun("run", "test")
    repo.log.write_bytes(repo.log.read_bytes() + b'{"record":{"v":1,' + b" " * 5000)
    assert repo.status() == "PASS"
    assert "set aside" not in repo.proofrun("run", "test")
    assert [entry["type"] for entry in repo.entries()] == ["opened", "receipt", "receipt"]


def test_a_log_of_a_later_version_is_refused_and_left_alone(repo):
    repo.proofrun("run", "test")
    later = json.loads(repo.log.read_text().splitlines()[-1])["record"] | {"v": 2, "seq": 3}
    repo.log.write_bytes(log := repo.log.read_bytes() + seal(later, load_key()) + b"\n")
    assert "upgrade" in repo.proofrun("status", "--strict", exits=1)
    assert "upgrade" in repo.proofrun("run", "test", exits=None)
    assert repo.log.read_bytes() == log


def test_a_lost_keys_log_is_left_alone_and_counts_once_the_key_is_back(repo, key):
    repo.proofrun("run", "test")
    seed, log = key.read_bytes(), repo.log.read_bytes()
    key.unlink()
    (key.parents[1] / "key-made").unlink()
    assert "key that is not here" in repo.proofrun("status", "--strict", exits=1)
    assert "set aside" not in repo.proofrun("run", "other", "--", "true")
    assert (repo.status(), repo.status("other"), repo.log.read_bytes()) == ("NOT RUN", "PASS", log)
    assert "was yours and is gone" in repo.proofrun("log", "verify")
    assert "was yours and is gone" in repo.proofrun("doctor", exits=None)
    key.write_bytes(seed)
    assert repo.status() == "PASS"


@pytest.mark.parametrize("fault", ["damaged", "cannot read"])
def test_without_a_usable_key_the_command_runs_and_nothing_is_lost(repo, key, fault):
    repo.proofrun("run", "test")
    seed, log = key.read_text(), repo.log.read_bytes()
    key.write_text("oops")
    key.chmod(0o600 if fault == "damaged" else 0)
    assert fault in unprivileged(repo, "status", "--strict", exits=1)
    said = unprivileged(repo, "run", "test")
    assert "checking" in said
    assert "nothing was recorded" in said
    key.chmod(0o600)
    key.write_text(seed)
    assert (repo.status(), repo.log.read_bytes()) == ("PASS", log)


def test_a_moved_repository_and_its_copy_each_carry_on(repo, tmp_path):
    repo.proofrun("run", "test")
    repo.sh("cp -a . ../copy")
    moved, copy = Repo(repo.path.rename(tmp_path / "moved")), Repo(tmp_path / "copy")
    for one in (moved, copy, moved):
        assert one.status() == "PASS"
        assert "set aside" not in one.proofrun("run", "test")


def test_a_new_clone_in_the_old_place_raises_no_alarm_and_is_still_guarded(repo):
    repo.proofrun("run", "test")
    repo.sh(
        "git clone -q --bare . ../origin; rm -rf .git ./* .gitignore .proofrun.yml; git clone -q ../origin ."
    )
    assert repo.proofrun("status").split() == ["test", "NOT", "RUN"]
    assert "set aside" not in repo.proofrun("run", "test")
    repo.log.write_text("")
    repo.proofrun("log", "verify", exits=3)


def test_rival_writers_with_no_key_yet_make_one_chain(repo):
    runs = [
        repo.start(
            "run", f"c{n}", "--", "true", env=os.environ | ({"PROOFRUN_NO_DAEMON": "1"} if n % 2 else {})
        )
        for n in range(6)
    ]
    for run in runs:
        assert "proofrun:" not in run.communicate()[0].replace("proofrun: hashing", "")
    assert sorted(entry["check"] for entry in entries(repo, "receipt")) == [f"c{n}" for n in range(6)]
    assert "7 records" in repo.proofrun("log", "verify")


def test_the_daemon_records_each_turn_to_stale_once_even_across_a_restart(repo):
    def turns_once_idle():
        # One pass of the daemon records all that turned, so a newer check's turn shows that a pass was made.
        seen = len(entries(repo, "stale"))
        repo.proofrun("run", "marker", "--", "true")
        repo.sh("echo more >>src/app.txt")
        until(lambda: any(entry["check"] == "marker" for entry in entries(repo, "stale")[seen:]))
        return sum(entry["check"] == "test" for entry in entries(repo, "stale"))

    repo.proofrun("run", "test")
    assert [turns_once_idle(), turns_once_idle()] == [1, 1]
    stop_daemon()
    repo.proofrun("run", "test", "--", "true")
    assert turns_once_idle() == 1
    repo.proofrun("run", "test")
    assert turns_once_idle() == 2


class TestSandbox:
    @pytest.fixture(autouse=True)
    def no_daemon(self, home, monkeypatch, key):
        need("bwrap")
        monkeypatch.setenv("PROOFRUN_NO_DAEMON", "1")
        key.parent.mkdir(parents=True)
        key.write_text("07" * 32)

    def confined(self, repo, *words, git="--ro-bind", exits=0):
        walls = [git, repo.path / ".git", repo.path / ".git", "--ro-bind", Path.home(), Path.home()]
        done = repo.call(["bwrap", "--dev-bind", "/", "/", *walls, "proofrun", *words], exits=exits)
        return done.stdout + done.stderr

    def spooled(self, repo):
        return list(repo.path.glob(".proofrun/receipts/*.json"))

    def test_a_spooled_receipt_counts_and_is_folded_once_with_its_output(self, repo):
        self.confined(repo, "run", "test")
        assert "PASS" in self.confined(repo, "status", "--strict")
        assert repo.sh("git status --porcelain") == ""
        [path] = self.spooled(repo)
        shutil.copy(path, path.with_name("twin.json"))
        repo.proofrun("run", "other", "--", "true")
        assert [entry["check"] for entry in entries(repo, "receipt")] == ["test", "other"]
        assert not self.spooled(repo)
        shutil.rmtree(repo.path / ".proofrun")
        assert repo.proofrun("output", "test") == "checking\n"

    def test_the_daemon_folds_a_spooled_failure(self, repo, out, monkeypatch):
        monkeypatch.delenv("PROOFRUN_NO_DAEMON")
        repo.proofrun("run", "test")
        (out / "down").touch()
        self.confined(repo, "run", "test", exits=1)
        assert repo.status() == "FAIL"
        repo.sh("touch wake; proofrun status; rm wake")
        until(lambda: not self.spooled(repo), "the fold")
        assert [entry["exit_code"] for entry in entries(repo, "receipt")] == [0, 1]
        assert repo.status() == "FAIL"

    @pytest.mark.parametrize("then", ["true", "echo >.git/proofrun/log.jsonl", "rm -r .git/proofrun"])
    def test_a_spooled_pass_cannot_be_replayed_over_a_later_failure(self, repo, then):
        self.confined(repo, "run", "test")
        [path] = self.spooled(repo)
        receipt = path.read_bytes()
        fail(repo)
        repo.sh(then)
        path.write_bytes(receipt)
        assert repo.status() != "PASS"
        repo.proofrun("run", "other", "--", "true")
        assert repo.status() != "PASS"

    def test_a_spooled_receipt_counts_neither_edited_nor_in_a_copy(self, repo, out, tmp_path):
        (out / "down").touch()
        self.confined(repo, "run", "test", exits=1)
        repo.sh("cp -a . ../copy")
        [path] = self.spooled(repo)
        path.write_text(path.read_text().replace('"exit_code":1', '"exit_code":0'))
        assert [repo.status(), Repo(tmp_path / "copy").status()] == ["NOT RUN", "NOT RUN"]

    def test_under_a_read_only_home_the_log_runs_ahead_of_its_note(self, repo):
        repo.proofrun("run", "other", "--", "true")
        self.confined(repo, "run", "test", git="--bind")
        assert "3 records" in repo.proofrun("log", "verify")

    @pytest.mark.parametrize("link", ["", "/receipts", "/output", "/trees.sqlite"])
    def test_a_committed_symlink_leads_no_write_elsewhere(self, repo, out, link):
        target = "$OUT/database" if link.endswith("sqlite") else "$OUT"
        repo.sh(f"mkdir -p $(dirname .proofrun{link}); ln -s {target} .proofrun{link}")
        repo.commit()
        assert "is a symlink" in self.confined(repo, "run", "test", exits=1)
        assert list(out.iterdir()) == []

    def test_a_committed_symlink_leads_no_deletion_elsewhere(self, repo, out):
        self.confined(repo, "run", "test")
        repo.sh("mv .proofrun $OUT/spool; ln -s $OUT/spool .proofrun")
        repo.commit()
        repo.proofrun("run", "test")
        assert len(list(out.glob("spool/receipts/*.json"))) == 1
