"""Reads, writes and hashes single files, and detects whether they have changed."""

from proofrund.kernel.host.files.derived import Derived
from proofrund.kernel.host.files.readings import (
    Reading,
    all_hold,
    differ_only_in_ctime,
    distrusted,
    list_folder,
    read,
    read_link,
    reread,
    same_version,
    stamp,
    stamp_at,
    stamp_of,
    tick_end_ns,
    trusted_stamp_at,
    without_stamp,
)
from proofrund.kernel.host.files.whole import MISSING, contents, sync_folder, write_atomically

__all__ = [
    "MISSING",
    "Derived",
    "Reading",
    "all_hold",
    "contents",
    "differ_only_in_ctime",
    "distrusted",
    "list_folder",
    "read",
    "read_link",
    "reread",
    "same_version",
    "stamp",
    "stamp_at",
    "stamp_of",
    "sync_folder",
    "tick_end_ns",
    "trusted_stamp_at",
    "without_stamp",
    "write_atomically",
]
