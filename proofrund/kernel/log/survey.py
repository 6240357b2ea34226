"""Verifies the repository's other logs from their first byte, for `log verify` and `doctor`."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from proofrund.kernel.errors import NoKeyError
from proofrund.kernel.host.files import contents
from proofrund.kernel.log import folders
from proofrund.kernel.log.chain import claimed_signer, read_note
from proofrund.kernel.log.keys import PublicKey, load_key
from proofrund.kernel.log.signed_log import SignedLog
from proofrund.kernel.text import storable


class Counted(NamedTuple):
    """A log whose signer is trusted."""

    origin: str
    records: int
    problem: str | None


def counted_logs(log: SignedLog) -> list[Counted]:
    with log.borrowed() as borrowed:
        return [
            Counted(each.origin, each.chain.length, each.problem or each.verify_afresh())
            for each in borrowed.readers
        ]


def uncounted_logs(log: SignedLog) -> Iterator[str]:
    """Says, for each log that no trusted key signed, what would make it count."""
    key = None
    with suppress(NoKeyError):
        key = load_key()
    with log.borrowed() as borrowed:
        known = {log.file.folder, *(each.file.folder for each in borrowed.readers)}
    for folder in folders.all_folders(folders.common_dir_of(log.git_dir), key):
        if folder.path not in known and (reason := _why_uncounted(folder)):
            yield f"{storable(folder.path + folders.LOG)} does not count: {reason}"


def _why_uncounted(folder: folders.LogFolder) -> str | None:
    try:
        signer = claimed_signer(folders.end_lines(folder.path + folders.LOG)[1])
        note = (contents(folder.note_path) or b"").removesuffix(b"\n")
    except OSError as error:
        return f"it cannot be read ({error.strerror})"
    if not signer:
        return None
    if note and read_note(note, PublicKey(signer)):  # only this user's own keys write notes here
        return f"its key, {signer[:12]}, was yours and is gone; put it back, or trust ed25519:{signer}"
    return f"you have not trusted its key, ed25519:{signer}"
