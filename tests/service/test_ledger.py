from concurrent.futures import ThreadPoolExecutor

import pytest

from proofrund.core.records import Forgotten
from proofrund.service.ledger import Ledger
from proofrund.system.log_file import LogFile
from proofrund.system.store import MAX_OUTPUTS, Store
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
    monkeypatch.delattr(LogFile, "read")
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


def test_old_outputs_are_pruned_and_other_files_are_not(tmp_path):
    (tmp_path / "output").mkdir()
    for name in ["notes", *(f"{n:064x}" for n in range(MAX_OUTPUTS))]:
        (tmp_path / "output" / name).touch()
    Store(bytes(tmp_path)).put_output(b"new")
    assert (tmp_path / "output/notes").exists()
    assert len(list(tmp_path.glob("output/*"))) < MAX_OUTPUTS
