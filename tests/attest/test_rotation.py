import os
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from proofrund.fix.signed_reports import validate
from proofrund.kernel.log.chain import Chain, seal
from proofrund.kernel.log.keys import PublicKey, load_key, load_or_make_key, rotate_key
from proofrund.kernel.log.records import Forgotten, KeyRotated, Spooled
from proofrund.kernel.log.spool import Spool
from proofrund.kernel.worktree import Worktree
from proofrund.log_format import LOG_FORMAT
from tests.support import Repo

ENTRY = Forgotten(project="", check="other")


def ledger_of(repo):
    return Worktree(os.fsencode(repo.path), LOG_FORMAT).log


def chain_of(repo):
    chain = Chain(LOG_FORMAT)
    assert not chain.admit(repo.log.read_bytes().splitlines(), load_key()).broken
    return chain


def append(repo, entry, key, at):
    repo.log.write_bytes(repo.log.read_bytes() + chain_of(repo).next_lines([entry], key, at)[0] + b"\n")


def types(repo):
    return [entry["type"] for entry in repo.entries() if entry["type"] != "stale"]


def test_each_log_records_the_change_and_a_running_daemon_follows(repo, tmp_path, here, monkeypatch):
    monkeypatch.delenv("PROOFRUN_NO_DAEMON")
    other = Repo.with_one_check(tmp_path / "other")
    repo.green()
    other.green()
    for _ in range(2):
        assert here("key", "rotate").startswith(here("key", "export"))
    assert (repo.status(), other.status()) == ("PASS", "PASS")
    assert types(repo) == ["opened", "receipt", "key rotated", "key rotated"]
    assert types(other) == ["opened", "receipt"]
    other.proofrun("run", "test")
    assert types(other) == ["opened", "receipt", "key rotated", "receipt"]
    assert "key rotated from" in here("log", at=other)


def test_the_newest_key_alone_verifies_any_stretch(repo):
    log, first = ledger_of(repo), load_or_make_key()
    for rotations in (0, 1, 2):
        for _ in range(rotations):
            rotate_key()
        log.append(ENTRY)
    lines = repo.log.read_bytes().splitlines()
    for start in range(len(lines)):
        records, broken = Chain.stretch(LOG_FORMAT, lines[start:], PublicKey(load_key().public))
        assert (len(records), broken) == (len(lines) - start, None)
    assert Chain.stretch(LOG_FORMAT, lines, PublicKey(first.public)).broken.record == 3


@pytest.mark.parametrize("recorded", [True, False])
def test_a_retired_key_signs_nothing_more(repo, recorded):
    log, old, before = ledger_of(repo), load_or_make_key(), datetime.now(UTC)
    log.append(ENTRY)
    rotate_key()
    assert not recorded or log.follow_rotation()
    append(repo, ENTRY, old, before if recorded else datetime.now(UTC))
    assert "had been retired" in log.read_all().broken.cause


def test_a_rotation_needs_both_signatures(repo):
    log = ledger_of(repo)
    log.append(ENTRY)
    new = rotate_key()
    step = new.rotations[0]
    append(repo, KeyRotated(steps=(replace(step, by_old=step.by_new),)), new, datetime.now(UTC))
    assert "both keys" in log.read_all().broken.cause


def test_a_crash_before_the_note_moves_loses_nothing_and_truncation_still_shows(repo):
    log = ledger_of(repo)
    log.append(ENTRY)
    new = rotate_key()
    append(repo, KeyRotated(steps=new.rotations), new, datetime.now(UTC))
    assert not log.read_all().broken
    repo.log.write_bytes(repo.log.read_bytes().splitlines(keepends=True)[0])
    assert "is missing" in log.read_all().broken.cause


def test_a_spooled_receipt_survives_a_rotation_but_none_follows_it(repo):
    repo.proofrun("run-all")
    log, old, spool = ledger_of(repo), load_key(), Spool(os.fsencode(repo.path))
    receipt = log.read_all().records[-1].entry

    def leave(name, exit_code):
        waiting = replace(receipt, id=name, exit_code=exit_code, spooled=True)
        spool.put(name, seal(Spooled(1, log.file.repository, chain_of(repo).head, waiting), old))

    leave("before", 1)
    rotate_key()
    assert repo.status() == "FAIL"
    log.follow_rotation()
    leave("after", 0)
    assert (repo.status(), repo.entries()[-1]["id"]) == ("FAIL", "before")


def test_there_must_be_a_key_to_rotate(here):
    assert "no key to rotate" in here("key", "rotate", exits=1)


def test_a_fix_report_that_crosses_a_rotation_validates(repo, here):
    repo.write("src/app.txt", "bad\n")
    repo.proofrun("fix", "init", "--repro", "sh check.sh")
    here("key", "rotate")
    repo.write("src/app.txt", "good\n")
    printed = repo.call(["proofrun", "fix", "check", "--reruns=1", "--json"], exits=None).stdout
    report = validate(LOG_FORMAT, printed.encode())
    assert report.key == load_key().public
    assert any('"key rotated"' in line for line in report.records)
