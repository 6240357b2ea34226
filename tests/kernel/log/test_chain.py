import io
import json
from datetime import UTC, datetime

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.log.chain import Chain, seal, unseal
from proofrund.kernel.log.file import OpenLog
from proofrund.kernel.log.keys import SigningKey
from proofrund.kernel.log.reader import verify
from proofrund.kernel.log.records import Forgotten, HeadNote, Opened
from proofrund.log_format import LOG_FORMAT

KEY, STRANGER = (SigningKey(Ed25519PrivateKey.from_private_bytes(bytes([n]) * 32)) for n in (1, 2))
NOW = datetime(2030, 1, 1, tzinfo=UTC)


def forgotten(*names):
    return [Forgotten(project="", check=name) for name in names]


def chain_of(lines):
    chain = Chain(LOG_FORMAT)
    assert not chain.admit(lines, KEY).broken
    return chain


def new_log(nonce="here", replaces=None, key=KEY):
    return Chain(LOG_FORMAT).next_lines(
        [Opened(nonce=nonce, replaces=replaces), *forgotten("a", "b", "c")], key, NOW
    )


def joined(lines):
    return b"".join(line + b"\n" for line in lines)


LOG = new_log()
NOTE = chain_of(LOG).note(KEY)


def first_bad(data, note=NOTE):
    log = OpenLog(io.BytesIO(data), note, started=True)
    broken = next(
        (checked.broken for _, checked in verify(log, KEY, Chain(LOG_FORMAT)) if checked.broken), None
    )
    return broken and broken.record


def test_a_sound_log_gives_its_entries_in_order():
    records, broken = Chain(LOG_FORMAT).admit(LOG, KEY)
    assert broken is None
    assert [record.entry for record in records[1:]] == forgotten("a", "b", "c")


@pytest.mark.parametrize("bit", [0x01, 0x20, 0x80])
def test_every_flipped_byte_is_blamed_on_its_own_record(bit):
    data = joined(LOG)
    for position in range(len(data)):
        damaged = bytearray(data)
        damaged[position] ^= bit
        assert first_bad(bytes(damaged)) == data.count(b"\n", 0, position) + 1, position


def test_every_flipped_byte_of_the_note_is_noticed():
    for position in range(len(NOTE)):
        damaged = bytearray(NOTE)
        damaged[position] ^= 1
        assert first_bad(joined(LOG), bytes(damaged)), position


def test_a_cut_at_any_byte_names_the_first_record_lost():
    data = joined(LOG)
    for size in range(0, len(data), 7):
        assert first_bad(data[:size]) == data.count(b"\n", 0, size) + 1


@pytest.mark.parametrize("at", range(len(LOG)))
class TestAtEachPosition:
    def test_a_dropped_record_is_named(self, at):
        assert first_bad(joined(LOG[:at] + LOG[at + 1 :])) == at + 1

    def test_a_replayed_record_is_named(self, at):
        assert first_bad(joined([*LOG, LOG[at]])) == len(LOG) + 1

    def test_reordered_records_are_named(self, at):
        lines = list(LOG)
        lines[at - 1], lines[at] = lines[at], lines[at - 1]
        assert first_bad(joined(lines)) == max(at, 1)

    def test_a_record_of_another_repository_is_noticed(self, at):
        lines = [*LOG[:at], new_log("elsewhere")[at], *LOG[at + 1 :]]
        assert first_bad(joined(lines)) == max(at + 1, 2)  # any opening record is a sound start

    @pytest.mark.parametrize("claims", [KEY.public, STRANGER.public], ids=["our key", "its own"])
    def test_a_tail_signed_by_another_key_is_named(self, at, claims, monkeypatch):
        monkeypatch.setattr(STRANGER, "public", claims)
        tail = chain_of(LOG[:at]).next_lines(forgotten("x", "y", "z", "w"), STRANGER, NOW)
        records, broken = Chain(LOG_FORMAT).admit(LOG[:at] + tail, KEY)
        assert (len(records), broken.record) == (at, at + 1)


def test_the_whole_log_of_another_repository_does_not_fit_the_note():
    assert first_bad(joined(new_log("elsewhere"))) == len(LOG)


def test_a_log_may_run_ahead_of_its_note():
    assert not first_bad(joined(LOG), chain_of(LOG[:2]).note(KEY))


def test_a_torn_last_line_is_no_break():
    assert not first_bad(joined(LOG) + b'{"record":{"v":1,"se')


def test_a_new_chain_keeps_verifying_while_the_note_is_still_the_old_chains():
    lines = new_log("second", replaces=chain_of(LOG).head)
    chain = chain_of(lines[:2])
    assert not chain.admit(lines[2:], KEY).broken
    assert not chain.against_note(NOTE, KEY)


def test_a_chain_descends_only_from_its_own_records_and_the_head_it_replaced():
    lines = new_log("second", replaces="old head")
    chain = chain_of(lines)
    assert chain.descends_from("old head")
    assert chain.descends_from(chain_of(lines[:2]).head)
    assert not chain.descends_from(chain_of(LOG).head)
    assert not chain.descends_from(None)


@pytest.mark.parametrize("change", [{"v": 2}, {"entry": {"type": "yet to be invented"}}])
def test_a_later_format_asks_for_an_upgrade_only_if_it_is_signed(change):
    record = json.loads(LOG[0])["record"] | change
    with pytest.raises(ProofRunError, match="later version"):
        Chain(LOG_FORMAT).admit([seal(record, KEY)], KEY)
    assert Chain(LOG_FORMAT).admit([seal(record, STRANGER)], KEY).broken.record == 1


def test_a_note_and_a_record_cannot_pass_for_each_other():
    assert unseal(LOG[0], HeadNote, KEY) is None
    assert first_bad(joined([*LOG, NOTE])) == len(LOG) + 1
