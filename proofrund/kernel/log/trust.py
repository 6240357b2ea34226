"""The other keys whose receipts count for this user. The list lies beside the key, never in a checkout."""

import os

from proofrund.kernel.host import locks
from proofrund.kernel.host.files import contents, write_atomically
from proofrund.kernel.log.keys import PublicKey, key_path, parse_public_keys
from proofrund.kernel.text import printable


def trusted_path() -> bytes:
    return os.path.dirname(key_path()) + b"/trusted"


def trusted_keys() -> list[PublicKey]:
    source = contents(trusted_path()) or b""
    return parse_public_keys(source, printable(trusted_path()), may_be_empty=True)


def change_trust(add: list[PublicKey], remove: list[PublicKey]) -> None:
    with locks.locked_folder(os.path.dirname(key_path())):
        kept = {key.exported for key in (*trusted_keys(), *add)} - {key.exported for key in remove}
        write_atomically(trusted_path(), "".join(f"{key}\n" for key in sorted(kept)).encode(), durable=True)
