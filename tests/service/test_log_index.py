import os
import random
import shutil
from pathlib import Path

import pytest

from proofrund.core.chain import Chain
from proofrund.core.errors import ProofRunError
from proofrund.core.history import ANY_HEAD, History
from proofrund.core.tasks import TaskAdded
from proofrund.core.tree import FILE, Node
from proofrund.service.ledger import Ledger
from proofrund.service.log_reader import CHECKPOINT_EVERY
from proofrund.system import log_file
from proofrund.system.keys import rotate_key
from proofrund.system.log_index import index_folder
from tests.core.test_status import failed, passed

CODES = [Node.of({b"a": FILE + n.to_bytes(32)}, {}) for n in range(40)]


class LongLog:
    def __init__(self, path):
        (path / ".git").mkdir()
        self.new_ledger = lambda: Ledger(bytes(path), bytes(path / ".git"))
        self.writer, self.history, self.chance = self.new_ledger(), History(), random.Random(1)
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
        with (ledger or self.new_ledger()).evidence() as (history, problem):
            return problem is None and answers(history) == answers(self.history)


def answers(history):
    runs = history.runs("", "test", "declared")
    results = [runs.on(code.digest.hex(), head) for code in CODES for head in ("h1", "h2", ANY_HEAD)]
    return results, runs.latest, history.latest(""), history.tasks[""]


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.setattr(log_file, "_CHUNK", 5000)
    return LongLog(tmp_path)


def test_the_index_gives_the_answers_of_the_whole_log_as_that_grows(log):
    follower = log.new_ledger()
    for _ in range(8):
        log.add(30)
        assert all(map(log.is_read_rightly, (None, follower, log.writer)))


def test_a_new_reader_reads_only_what_follows_the_checkpoint(log, monkeypatch):
    starts, chunks = [], log_file.OpenLog.chunks
    monkeypatch.setattr(log_file.OpenLog, "chunks", lambda log, at=0: starts.append(at) or chunks(log, at))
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
    for ledger in (log.new_ledger(), log.writer):
        with ledger.evidence() as (history, problem):
            assert "does not verify" in problem
            assert not history.latest("")
        assert ledger.read_last(3).broken


def test_a_receipt_that_is_edited_in_the_middle_of_a_question_is_refused(log):
    with log.new_ledger().evidence() as (history, _):
        log.path.write_bytes(log.path.read_bytes().replace(b'"exit_code":1', b'"exit_code":0'))
        with pytest.raises(ProofRunError, match="was changed"):
            answers(history)


def test_a_corrupt_stale_missing_or_unwritable_index_costs_only_time(log):
    old = {file: file.read_bytes() for file in log.index.iterdir()}
    assert len(old) == 2
    log.add(CHECKPOINT_EVERY)
    for spoil in (lambda data: data, lambda data: data[:-70] + b"?" + data[-69:], lambda data: data[:9]):
        for file, data in old.items():
            file.write_bytes(spoil(data))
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
    assert log.new_ledger().read_last(count).records == log.writer.read_all().records[-count:]
