"""Keeps each signer's pulled bundle as a log, beside the repository's own logs."""

import os
from contextlib import suppress
from hashlib import sha256

from proofrund.kernel.host import locks, ownership
from proofrund.kernel.host.files import contents, write_atomically
from proofrund.kernel.log import folders
from proofrund.kernel.log.format import LogFormat
from proofrund.sharing.bundle import Bundle, RefusedError, verified

_CONTEXTS = b"/contexts/"


class PulledLogs:
    def __init__(self, git_dir: bytes, log_format: LogFormat) -> None:
        self._common, self._format = folders.common_dir_of(git_dir), log_format

    def signers(self) -> set[str]:
        names = (name.split(b"@") for name in _names_in(self._common + folders.OTHERS))
        return {os.fsdecode(name[1]) for name in names if len(name) > 1 and name[0] == folders.PULLED}

    def load(self, signer: str) -> Bundle | None:
        """Verifies it from its first byte. Raises `RefusedError` if it was changed."""
        folder = self._folder(signer)
        if (log := contents(folder + folders.LOG)) is None:
            return None
        stored = (contents(folder + _CONTEXTS + name) or b"" for name in _names_in(folder + _CONTEXTS))
        return signed_by(signer, verified(log, stored, self._format))

    def install(self, new: Bundle) -> int:
        """Returns how many of its receipts are new here. Raises `RefusedError` if it is a rollback."""
        folder = self._folder(new.signer)
        ownership.make_shared_folder(os.path.dirname(folder))
        os.makedirs(folder, exist_ok=True)
        with locks.locked_folder(folder):
            old = None
            with suppress(RefusedError):
                old = self.load(new.signer)
            if old and old.log == new.log:
                return 0
            if old and old.signed_at >= new.signed_at:
                raise RefusedError("it is older than what was pulled before, which is kept")
            # In this order, a kill leaves either bundle whole.
            contexts = {sha256(each.context).hexdigest().encode(): each.context for each in new.receipts}
            for name, context in contexts.items():
                if contents(folder + _CONTEXTS + name) != context:
                    write_atomically(folder + _CONTEXTS + name, context, readable_by_all=True)
            write_atomically(folder + folders.LOG, new.log, durable=True, readable_by_all=True)
            for name in set(_names_in(folder + _CONTEXTS)) - contexts.keys():
                os.unlink(folder + _CONTEXTS + name)
        known = {each.receipt.id for each in old.receipts} if old else set()
        return sum(each.receipt.id not in known for each in new.receipts)

    def _folder(self, signer: str) -> bytes:
        user = b"" if ownership.is_ours(self._common) else b"@%d" % ownership.user_id()
        return b"%b%b/%b@%b%b" % (self._common, folders.OTHERS, folders.PULLED, signer.encode(), user)


def signed_by(signer: str, found: Bundle) -> Bundle:
    if found.signer != signer:
        raise RefusedError("another key signed it")
    return found


def _names_in(folder: bytes) -> list[bytes]:
    with suppress(OSError):
        return os.listdir(folder)
    return []
