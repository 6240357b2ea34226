"""Chooses a change feed. A feed only tells the scan where to look, and the scan decides what changed."""

import os
import sys

from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.feeds.base import Feed, FeedUnavailableError


def open_feed(root: bytes) -> Feed:
    choice = os.environ.get("PROOFRUN_WATCHER", "").strip().lower()
    if choice not in ("", "inotify", "watchfiles", "watchman"):
        raise ProofRunError(f"PROOFRUN_WATCHER is {choice!r}; it can be inotify, watchfiles or watchman")
    if choice == "watchman":
        from proofrund.kernel.fingerprint.feeds.watchman import WatchmanFeed

        return WatchmanFeed(root, portable_feed(root, "waiting for Watchman"))
    if choice == "watchfiles":
        return portable_feed(root, "chosen by PROOFRUN_WATCHER", prefer_watchfiles=True)
    if sys.platform != "linux":
        return portable_feed(root, "inotify is for Linux")
    from proofrund.kernel.host.inotify_feed import InotifyFeed

    try:
        return InotifyFeed(root)
    except FeedUnavailableError as reason:
        return portable_feed(root, str(reason))


def portable_feed(root: bytes, reason: str, prefer_watchfiles: bool = False) -> Feed:
    """Returns a feed that works on any file system, because sweeps make up for what it misses."""
    if sys.platform == "linux":
        from proofrund.kernel.fingerprint.feeds.covered_folders import CoveredFoldersFeed, suits_watchfiles

        if not (prefer_watchfiles and suits_watchfiles(root)):
            return CoveredFoldersFeed(root, reason)
    from proofrund.kernel.fingerprint.feeds.portable import WatchfilesFeed

    return WatchfilesFeed(root, reason)
