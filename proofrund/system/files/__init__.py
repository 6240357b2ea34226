"""Single files: their bytes, their hashes, and whether they have changed."""

from proofrund.system.files.derived import Derived
from proofrund.system.files.readings import (
    CTIME_AT,
    Reading,
    differ_only_in_ctime,
    distrusted,
    read,
    reread,
    same_version,
    stamp,
    stamp_at,
    stamp_of,
    tick_end_ns,
    trusted_stamp_at,
)
from proofrund.system.files.whole import MISSING, contents, sync_folder, write_atomically

__all__ = [
    "CTIME_AT",
    "MISSING",
    "Derived",
    "Reading",
    "contents",
    "differ_only_in_ctime",
    "distrusted",
    "read",
    "reread",
    "same_version",
    "stamp",
    "stamp_at",
    "stamp_of",
    "sync_folder",
    "tick_end_ns",
    "trusted_stamp_at",
    "write_atomically",
]
