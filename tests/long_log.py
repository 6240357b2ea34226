"""Logs of any length, made in seconds."""

import os
import random
import subprocess
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

from msgspec.structs import replace

from proofrund.kernel.log.keys import load_key
from proofrund.kernel.log.signed_log import SignedLog
from proofrund.kernel.log.trust import change_trust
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
    _add_runs(log, model, missing, chance)


def crowd(path, worktrees, signers, receipts):
    """Adds linked worktrees beside the repository, and trusted signers. Each has run `test` on its code."""
    root, beside, chance = os.fsencode(path), Path(path).parent, random.Random(0)
    with SignedLog(root, root + b"/.git", LOG_FORMAT).evidence() as (history, _):
        model = history.latest("")["test"]
    for number in range(worktrees):
        tree = beside / f"tree{number}"
        subprocess.run(["git", "worktree", "add", "-q", tree], cwd=path, check=True)
        git_dir = root + b"/.git/worktrees/tree%d" % number
        _add_runs(SignedLog(os.fsencode(tree), git_dir, LOG_FORMAT), model, receipts, chance)
    for number in range(signers):
        home = str(beside / f"signer{number}")
        with patch.dict(os.environ, HOME=home):
            _add_runs(SignedLog(root, root + b"/.git", LOG_FORMAT), model, receipts, chance)
            key = load_key()
        change_trust([key], [])


def _add_runs(log, model, missing, chance):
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
