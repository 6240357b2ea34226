"""Logs of any length, made in seconds."""

import os
import random
from datetime import timedelta
from pathlib import Path

from msgspec.structs import replace

from proofrund.kernel.log.signed_log import SignedLog
from proofrund.log_format import LOG_FORMAT


def lengthen_log(path, records, check="test"):
    """Adds runs like the last of `check` on other code, then one on its own, until the log has `records`.

    The ledger signs them with one `Chain.next_lines`, and writes them at once.
    """
    root = os.fsencode(path)
    log, chance = SignedLog(root, root + b"/.git", LOG_FORMAT), random.Random(records)
    with log.evidence() as (history, _):
        model = history.latest("")[check]
    missing = records - Path(os.fsdecode(log.file.path)).read_bytes().count(b"\n")

    def earlier_run(minutes):
        tree = chance.randbytes(32).hex()
        return replace(
            model,
            id=chance.randbytes(8).hex(),
            fingerprint=replace(model.fingerprint, tree=tree),
            subject=tree,
            started_at=model.started_at - timedelta(minutes=minutes),
            duration_ms=chance.randrange(200, 9000),
            exit_code=int(chance.random() < 0.2),
        )

    log.append(*map(earlier_run, range(missing - 1, 0, -1)), replace(model, id=chance.randbytes(8).hex()))
