import os
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import pytest

from proofrund.kernel.fingerprint.tree import FILE, Node
from proofrund.kernel.log.file import LogFile
from proofrund.kernel.log.records import Forgotten
from proofrund.kernel.log.signed_log import SignedLog
from proofrund.kernel.log.store import MAX_OUTPUTS, MAX_VERSIONS
from proofrund.log_format import LOG_FORMAT
from tests.checks.test_status_rules import passed


@pytest.fixture
def new_log(tmp_path):
    (tmp_path / ".git").mkdir()
    return lambda: SignedLog(bytes(tmp_path), bytes(tmp_path / ".git"), LOG_FORMAT)


def checks(log):
    with log.evidence() as (history, problem):
        assert problem is None
        return set(history.latest(""))


def test_evidence_reads_nothing_while_nothing_changes(new_log, monkeypatch):
    log = new_log()
    log.append(passed())
    log.append(passed())
    monkeypatch.delattr(LogFile, "opened")
    assert checks(log) == {"test"}


def test_readers_see_no_break_and_no_gap_while_others_write(new_log):
    ledgers = [new_log(), new_log()]

    def write_then_read(n):
        ledgers[n % 2].append(passed(check=str(n)))
        assert str(n) in checks(ledgers[1 - n % 2]) & checks(new_log())

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write_then_read, range(24)))
    assert len(new_log().read_all().records) == 25


def test_a_spooled_receipt_that_is_removed_stops_counting(new_log, tmp_path, monkeypatch):
    log = new_log()
    log.append(Forgotten(project="", check="other"))
    monkeypatch.setattr(LogFile, "is_writable", lambda _: False)
    log.record(passed())
    assert checks(log) == {"test"}
    next(tmp_path.glob(".proofrun/receipts/*")).unlink()
    assert checks(log) == checks(new_log()) == set()


def test_old_outputs_are_pruned_but_not_a_status_s_nor_other_files(new_log, tmp_path):
    log, folder = new_log(), tmp_path / ".git/proofrun/output"
    log.data.keep_output(b"needed")
    log.append(passed(output=(needed := sha256(b"needed").hexdigest())))
    os.utime(folder / needed, (0, 0))
    for name in ["notes", *(f"{n:064x}" for n in range(MAX_OUTPUTS))]:
        (folder / name).touch()
    log.data.keep_output(b"new")
    assert (folder / "notes").exists()
    assert log.data.stored(needed) == b"needed"
    assert len(list(folder.iterdir())) < MAX_OUTPUTS


def test_old_listings_are_pruned_but_not_a_status_s(new_log, monkeypatch):
    monkeypatch.setattr("proofrund.kernel.log.store.MAX_VERSIONS", MAX_VERSIONS // 2 + 5)
    log = new_log()
    versions = [Node.of({b"a": FILE + n.to_bytes(32)}, {}) for n in range(MAX_VERSIONS // 2 + 6)]
    log.append(passed(versions[0]))
    for version in versions:
        log.data.keep_tree(version)
    kept = [log.data.differences(passed(versions[n]), versions[0]) is not None for n in (0, 1, -1)]
    assert kept == [True, False, True]
