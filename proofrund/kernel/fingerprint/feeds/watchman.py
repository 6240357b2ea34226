"""Adds Watchman's list of changed paths to the portable feed, so that a status needs no sweep.

Watchman says which paths changed but not how, so runs are still followed by the portable feed.
"""

import os
import threading
import time
from typing import NamedTuple

from proofrund.kernel.fingerprint.events import Event
from proofrund.kernel.fingerprint.feeds.base import Changed, Feed
from proofrund.kernel.host import watchman
from proofrund.kernel.host.watchman import Reply, WatchmanError

_CRAWL_SECONDS = 600
_QUERY_SECONDS = 1
_RETRY_SECONDS = 5
_NO_CLOCK = "c:0:0"
"""No Watchman has issued this clock, so the answer to it calls for a sweep."""
_VCS_FOLDERS = [".git", ".hg", ".svn"]


class _Settings(Reply):
    ignore_dirs: tuple[str, ...] = ()
    ignore_vcs: tuple[str, ...] = ()


class _Config(Reply):
    config: _Settings | None = None


class _Changes(Reply):
    clock: str = ""
    files: tuple[str, ...] = ()
    is_fresh_instance: bool = True


class _Watch(NamedTuple):
    address: str
    unwatched: list[bytes]


class WatchmanFeed(Feed):
    def __init__(self, root: bytes, portable: Feed) -> None:
        super().__init__()
        self._portable, self.name, self.reason = portable, portable.name, portable.reason
        self._folder = os.fsdecode(root)
        self._watch: _Watch | None = None
        self._clock = _NO_CLOCK
        self._connect_at = 0.0
        self._connect_if_due()

    def watch(self, path: bytes, info: os.stat_result) -> bool:
        return self._portable.watch(path, info)

    def unwatch(self, path: bytes) -> None:
        self._portable.unwatch(path)

    def drain(self) -> list[Event]:
        return self._portable.drain()

    def close(self) -> None:
        self._portable.close()
        super().close()

    def can_list_changes(self) -> bool:
        if not self._watch:
            self._connect_if_due()
        return bool(self._watch)

    def changed_paths(self) -> Changed | None:
        if not (watch := self._watch):
            return None
        query = {
            "since": self._clock,
            "fields": ["name"],
            "empty_on_fresh_instance": True,
            "sync_timeout": _QUERY_SECONDS * 1000,
        }
        try:
            found = watchman.ask(watch.address, ["query", self._folder, query], _Changes, _QUERY_SECONDS)
        except WatchmanError as error:
            self._give_up(error)
            return None
        self._clock = found.clock
        # Watchman replaces the bytes of a name that are not UTF-8.
        if found.is_fresh_instance or any("\ufffd" in name for name in found.files):
            return None
        return Changed([name.encode() for name in found.files], watch.unwatched)

    def _connect_if_due(self) -> None:
        """Connects in a thread, because Watchman reads a new tree before it answers."""
        if time.monotonic() >= self._connect_at:
            self._connect_at = float("inf")
            threading.Thread(target=self._connect, daemon=True, name="watchman").start()

    def _connect(self) -> None:
        try:
            if not os.path.isdir(self._folder + "/.git"):
                raise WatchmanError("with no .git folder, Watchman would put its cookies among covered files")
            address = watchman.find_socket()
            watchman.ask(address, ["watch", self._folder], Reply, _CRAWL_SECONDS)
            found = watchman.ask(address, ["get-config", self._folder], _Config, _CRAWL_SECONDS)
        except WatchmanError as error:
            self._give_up(error)
            return
        settings = found.config or _Settings()
        unwatched = {*settings.ignore_dirs, *settings.ignore_vcs, *_VCS_FOLDERS} - {".git"}
        self._clock = _NO_CLOCK
        self._watch = _Watch(address, [os.path.normpath(path).encode() for path in unwatched])
        self.name, self.reason = "watchman", ""

    def _give_up(self, error: WatchmanError) -> None:
        self._watch, self._connect_at = None, time.monotonic() + _RETRY_SECONDS
        self.name, self.reason = self._portable.name, str(error)
