import os
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import pytest

from proofrund.core.records import Forgotten
from proofrund.core.tree import FILE, Node
from proofrund.service.ledger import Ledger
from proofrund.system.log_file import LogFile
from proofrund.system.store import MAX_OUTPUTS, MAX_VERSIONS
from tests.core.test_status import passed


@pytest.fixture
def new_ledger(tmp_path):
    (tmp_path / ".git").mkdir()
    return lambda: Ledger(bytes(tmp_path), bytes(tmp_path / ".git"))


def checks(ledger):
    with ledger.evidence() as (history, problem):
        assert problem is None
        return set(history.latest(""))


def test_evidence_reads_nothing_while_nothing_changes(new_ledger, monkeypatch):
    ledger = new_ledger()
    ledger.append(passed())
    ledger.append(passed())
    monkeypatch.delattr(LogFile, "opened")
    assert checks(ledger) == {"test"}


def test_readers_see_no_break_and_no_gap_while_others_write(new_ledger):
    ledgers = [new_ledger(), new_ledger()]

    def write_then_read(n):
        ledgers[n % 2].append(passed(check=str(n)))
        assert str(n) in checks(ledgers[1 - n % 2]) & checks(new_ledger())

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write_then_read, range(24)))
    assert len(new_ledger().read_all().records) == 25


def test_a_spooled_receipt_that_is_removed_stops_counting(new_ledger, tmp_path, monkeypatch):
    ledger = new_ledger()
    ledger.append(Forgotten(project="", check="other"))
    monkeypatch.setattr(LogFile, "is_writable", lambda _: False)
    ledger.record(passed())
    assert checks(ledger) == {"test"}
    next(tmp_path.glob(".proofrun/receipts/*")).unlink()
    assert checks(ledger) == checks(new_ledger()) == set()


def test_old_outputs_are_pruned_but_not_a_status_s_nor_other_files(new_ledger, tmp_path):
    ledger, folder = new_ledger(), tmp_path / ".git/proofrun/output"
    ledger.keep_output(b"needed")
    ledger.append(passed(output=(needed := sha256(b"needed").hexdigest())))
    os.utime(folder / needed, (0, 0))
    for name in ["notes", *(f"{n:064x}" for n in range(MAX_OUTPUTS))]:
        (folder / name).touch()
    ledger.keep_output(b"new")
    assert (folder / "notes").exists()
    assert ledger.stored(needed) == b"needed"
    assert len(list(folder.iterdir())) < MAX_OUTPUTS


def test_old_listings_are_pruned_but_not_a_status_s(new_ledger, monkeypatch):
    monkeypatch.setattr("proofrund.system.store.MAX_VERSIONS", MAX_VERSIONS // 2 + 5)
    ledger = new_ledger()
    versions = [Node.of({b"a": FILE + n.to_bytes(32)}, {}) for n in range(MAX_VERSIONS // 2 + 6)]
    ledger.append(passed(versions[0]))
    for version in versions:
        ledger.keep_tree(version)
    kept = [ledger.differences(passed(versions[n]), versions[0]) is not None for n in (0, 1, -1)]
    assert kept == [True, False, True]
