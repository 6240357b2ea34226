"""A live tracker, held against the oracle."""

import os
from contextlib import contextmanager

from proofrund.kernel.fingerprint.patterns import from_root
from proofrund.kernel.fingerprint.tracker import Tracker
from tests.kernel.fingerprint.oracle import cold_fingerprint, cold_leaves


@contextmanager
def following(root, ignore=()):
    tracker = Tracker(os.fsencode(root), from_root(ignore, ""), lambda: None)
    tracker.follow()
    try:
        yield tracker
    finally:
        tracker.close()


def assert_current(tracker, root, ignore=()):
    head, tree = tracker.snapshot()
    if (head, tree.digest.hex()) != cold_fingerprint(root, ignore):
        seen, cold = dict(tree.walk()).items(), cold_leaves(root, ignore).items()
        raise AssertionError(f"at {head}: only the tracker has {seen - cold}, only the oracle {cold - seen}")
