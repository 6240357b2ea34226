import os
import random
import shutil
from pathlib import Path

import pytest

from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.tree import FILE, Node
from proofrund.kernel.log import file
from proofrund.kernel.log.chain import Chain
from proofrund.kernel.log.history import ANY_HEAD, History
from proofrund.kernel.log.index import index_folder
from proofrund.kernel.log.keys import rotate_key
from proofrund.kernel.log.reader import CHECKPOINT_EVERY
from proofrund.kernel.log.signed_log import SignedLog
from proofrund.log_format import LOG_FORMAT
from proofrund.tasks.records import TaskAdded, Tasks
from tests.checks.test_status_rules import failed, passed

CODES = [Node.of({b"a": FILE + n.to_bytes(32)}, {}) for n in range(40)]


class LongLog:
    def __init__(self, path):
        (path / ".git").mkdir()
        self.new_log = lambda: SignedLog(bytes(path), bytes(path / ".git"), LOG_FORMAT)
        self.writer, self.history, self.chance = self.new_log(), History(LOG_FORMAT), random.Random(1)
        self.path, self.index = path / ".git/proofrun/log.jsonl", Path(os.fsdecode(index_folder()))
        self.add(1, TaskAdded(project="", nonce="n", title="a task"))
        self.add(CHECKPOINT_EVERY + 20)
        self.add(5)

    def add(self, count, *entries):
        pick = self.chance.choice
        runs = [
            pick([passed, failed])(
                pick(CODES),
                pick(["h1", "h2"]),
                pick(range(1000)),
                spooled=pick([True, False]),
                head_moved=pick([True, False, False]),
            )
            for _ in range(count)
        ]
        self.writer.append(*entries, *runs)
        for entry in (*entries, *runs):
            self.history.add(entry)

    def is_read_rightly(self, ledger=None):
        with (ledger or self.new_log()).evidence() as (history, problem):
            return problem is None and answers(history) == answers(self.history)


def answers(history):
    runs = history.runs("", "test", "declared")
    results = [list(runs.on(code.digest.hex(), head)) for code in CODES for head in ("h1", "h2", ANY_HEAD)]
    return results, runs.latest, history.latest(""), history.index(Tasks).by_project[""]


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.setattr(file, "_CHUNK", 5000)
    return LongLog(tmp_path)


def test_the_index_gives_the_answers_of_the_whole_log_as_that_grows(log):
    follower = log.new_log()
    for _ in range(8):
        log.add(30)
        assert all(map(log.is_read_rightly, (None, follower, log.writer)))


def test_a_new_reader_reads_only_what_follows_the_checkpoint(log, monkeypatch):
    starts, chunks = [], file.OpenLog.chunks
    monkeypatch.setattr(file.OpenLog, "chunks", lambda log, at=0: starts.append(at) or chunks(log, at))
    assert log.is_read_rightly()
    assert min(starts) > log.path.stat().st_size * 0.9


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data.replace(b'"exit_code":1', b'"exit_code":0', 1),
        lambda data: b"".join(data.splitlines(keepends=True)[:-1]),
        lambda data: b"".join(data.splitlines(keepends=True)[:50]),
        lambda data: b"",
    ],
    ids=["edit", "rollback", "rollback past the checkpoint", "emptied"],
)
def test_damage_is_noticed_despite_the_index_and_an_old_mtime(log, damage):
    before = log.path.stat()
    log.path.write_bytes(damage(log.path.read_bytes()))
    os.utime(log.path, ns=(before.st_atime_ns, before.st_mtime_ns))
    for ledger in (log.new_log(), log.writer):
        with ledger.evidence() as (history, problem):
            assert "does not verify" in problem
            assert not history.latest("")
        assert ledger.read_last(3).broken


def test_a_receipt_that_is_edited_in_the_middle_of_a_question_is_refused(log):
    with log.new_log().evidence() as (history, _):
        log.path.write_bytes(log.path.read_bytes().replace(b'"exit_code":1', b'"exit_code":0'))
        with pytest.raises(ProofRunError, match="was changed"):
            answers(history)


def test_a_corrupt_stale_missing_or_unwritable_index_costs_only_time(log):
    old = {path: path.read_bytes() for path in log.index.iterdir()}
    assert len(old) == 2
    log.add(CHECKPOINT_EVERY)
    for spoil in (lambda data: data, lambda data: data[:-70] + b"?" + data[-69:], lambda data: data[:9]):
        for path, data in old.items():
            path.write_bytes(spoil(data))
        assert log.is_read_rightly()
    shutil.rmtree(log.index)
    log.index.touch()
    log.add(1)
    assert log.is_read_rightly()


def test_a_long_log_verifies_across_a_change_of_key(log):
    rotate_key()
    assert log.is_read_rightly()
    log.add(20)
    assert log.is_read_rightly()


def test_verifying_admits_every_line_afresh(log, monkeypatch):
    lines, admit = [], Chain.admit
    monkeypatch.setattr(Chain, "admit", lambda chain, new, key: lines.extend(new) or admit(chain, new, key))
    assert not log.writer.read_all().broken
    assert lines == log.path.read_bytes().splitlines()


@pytest.mark.parametrize("count", [1, 30, 1000])
def test_the_last_records_are_those_of_the_whole_log(log, count):
    assert log.new_log().read_last(count).records == log.writer.read_all().records[-count:]
