"""Adds Watchman's list of changed paths to the portable feed, so that a status needs no sweep.

Watchman says which paths changed but not how, so runs are still followed by the portable feed.
"""

import os
import stat
import threading
import time

from proofrund.kernel.fingerprint.events import Event
from proofrund.kernel.fingerprint.feeds.base import Changed, Feed
from proofrund.kernel.host import watchman
from proofrund.kernel.host.watchman import Reply, WatchmanError

_CRAWL_SECONDS = 600
_QUERY_SECONDS = 1
_RETRY_SECONDS = 5
_NO_CLOCK = "c:0:0"
"""No Watchman has issued this clock, so the answer to it calls for a sweep."""
_VCS_FOLDERS = (".git", ".hg", ".jj", ".sl", ".svn")
_MAX_LINKED_FILES = 2000
"""With more hard links than this, a sweep is quicker than looking each one up."""


class _Settings(Reply):
    ignore_dirs: tuple[str, ...] = ()
    ignore_vcs: tuple[str, ...] = ()


class _Config(Reply):
    config: _Settings | None = None


class _Changes(Reply):
    clock: str = ""
    files: tuple[str, ...] = ()
    is_fresh_instance: bool = True


class WatchmanFeed(Feed):
    def __init__(self, root: bytes, portable: Feed) -> None:
        super().__init__()
        self._portable, self.name, self.reason = portable, portable.name, portable.reason
        self.reports_saves = portable.reports_saves
        self._folder = os.fsdecode(root)
        self._address: str | None = None
        self._unwatched: list[bytes] = []
        # Watchman names only the link that a write went through.
        self._linked_inodes: dict[bytes, int] = {}
        self._clock = _NO_CLOCK
        self._connect_at = 0.0
        self._connect_if_due()

    @property
    def is_trusted(self) -> bool:
        return True

    def watch(self, path: bytes, info: os.stat_result) -> bool:
        self._portable.watch(path, info)
        if stat.S_ISDIR(info.st_mode) or self._linked_inodes.get(path) == info.st_ino:
            return False
        self._linked_inodes[path] = info.st_ino
        return True

    def unwatch(self, path: bytes) -> None:
        self._portable.unwatch(path)
        self._linked_inodes.pop(path, None)

    def drain(self) -> list[Event]:
        return self._portable.drain()

    def close(self) -> None:
        self._portable.close()
        super().close()

    def can_list_changes(self) -> bool:
        if not self._address:
            self._connect_if_due()
        return bool(self._address) and len(self._linked_inodes) <= _MAX_LINKED_FILES

    def changed_paths(self) -> Changed | None:
        if not (address := self._address):
            return None
        query = {
            "since": self._clock,
            "fields": ["name"],
            "empty_on_fresh_instance": True,
            "sync_timeout": _QUERY_SECONDS * 1000,
        }
        try:
            found = watchman.ask(address, ["query", self._folder, query], _Changes, _QUERY_SECONDS)
            if found.is_fresh_instance:  # Watchman reads `.watchmanconfig` each time a watch begins.
                self._unwatched = self._ask_for_unwatched(address)
        except WatchmanError as error:
            self._give_up(error)
            return None
        self._clock = found.clock
        # Watchman replaces the bytes of a name that are not UTF-8.
        if found.is_fresh_instance or any("\ufffd" in name for name in found.files):
            return None
        return Changed([*map(str.encode, found.files), *self._linked_inodes], self._unwatched)

    def _ask_for_unwatched(self, address: str) -> list[bytes]:
        found = watchman.ask(address, ["get-config", self._folder], _Config, _QUERY_SECONDS)
        settings = found.config or _Settings()
        folders = {*settings.ignore_dirs, *settings.ignore_vcs, *_VCS_FOLDERS} - {".git"}
        return [os.path.normpath(path).encode() for path in folders]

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
        except WatchmanError as error:
            self._give_up(error)
            return
        self._clock, self._address = _NO_CLOCK, address
        self.name, self.reason = "watchman", ""

    def _give_up(self, error: WatchmanError) -> None:
        self._address, self._connect_at = None, time.monotonic() + _RETRY_SECONDS
        self.name, self.reason = self._portable.name, str(error)
