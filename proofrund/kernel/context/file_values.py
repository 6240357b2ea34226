"""Hashes the files of contexts. A question pays a stat for each, or none for a large, watched set."""

import os
import stat
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from proofrund.kernel.context.packages import names_in
from proofrund.kernel.context.parts import ABSENT, Items, Part
from proofrund.kernel.context.routine_files import is_cache
from proofrund.kernel.dotenv_files import is_dotenv
from proofrund.kernel.fingerprint import hash_cache
from proofrund.kernel.fingerprint.covered_paths import is_sandbox_placeholder
from proofrund.kernel.fingerprint.masks import assumed_leaf
from proofrund.kernel.fingerprint.tree import EXECUTABLE, FOLDER, LEAF_SIZE, UNREADABLE_FILE
from proofrund.kernel.host import files
from proofrund.kernel.host.mounts import is_mask

if TYPE_CHECKING:
    from proofrund.kernel.host.path_watches import ChangeWatch

MAX_HASHED_BYTES = 256 << 20
"""A larger file is known by its stamp, so putting it back does not bring a PASS back."""
_MAX_REMEMBERED = 200_000
_FEW_FILES = 32
_MAX_SCRIPT_BYTES = 1 << 14
_MAX_WATCHED_PARTS = 32
_MAX_FILE_WATCHES = 10_000


class _Watched(NamedTuple):
    items: Items
    unwatchable: list[bytes]


class FileValues:
    """The caller serialises calls."""

    def __init__(self, root: bytes, keyed: Callable[[bytes], bytes]) -> None:
        self._root, self._keyed = root, keyed
        self._cache_name = root + b"\0context"
        self._readings: dict[bytes, files.Reading] | None = None
        self._is_saved = True
        self._recent: dict[bytes, int] = {}
        """Files that were hashed too soon after a write, and from when a new hash will last."""
        self._scripts: dict[bytes, bytes] = {}
        self._watch: ChangeWatch | None = None
        self._watched = WeakKeyDictionary[Part, _Watched]()
        self._watched_paths: set[bytes] = set()
        self._listed: set[bytes] = set()
        """Folders whose names count, so that any new entry is a change."""

    def value(self, name: bytes) -> bytes:
        """Returns a digest of the file that a path leads to, or of the names in a folder."""
        value = self._plain_value(name)
        is_secret = value[:1] not in (ABSENT, FOLDER) and is_dotenv(os.path.basename(name))
        return self._keyed(value) if is_secret else value

    def _plain_value(self, name: bytes) -> bytes:
        path = name if name.startswith(b"/") else self._root + b"/" + name
        try:
            info = os.stat(path)
        except OSError as error:
            return ABSENT if isinstance(error, files.MISSING) else UNREADABLE_FILE
        if self._readings is None:
            self._readings = hash_cache.load(self._cache_name).get(b"", {})
        if (known := self._readings.get(path)) and known[LEAF_SIZE:] == files.stamp(info):
            return known[:LEAF_SIZE]
        if stat.S_ISDIR(info.st_mode):
            return FOLDER + sha256(b"/".join(n for n in names_in(path) if not is_cache(n))).digest()
        if is_mask(path, info):
            return assumed_leaf(os.path.realpath(path)) or ABSENT
        if is_sandbox_placeholder(os.path.basename(path), info):
            return ABSENT
        if not stat.S_ISREG(info.st_mode):
            return b"special"
        if info.st_size > MAX_HASHED_BYTES:
            return files.stamp(info)
        if len(self._readings) >= _MAX_REMEMBERED:
            self._readings.clear()
            self._recent.clear()
        self._readings[path] = reading = files.read(path, info, follow=True) or ABSENT
        self._is_saved = False
        if reading[LEAF_SIZE:] == files.stamp(info):
            self._recent.pop(name, None)
        else:
            self._recent[name] = files.tick_end_ns(info)
        return reading[:LEAF_SIZE]

    def settled_ns(self) -> int:
        """Returns the time from which `hash_recent_again` gives hashes that last."""
        return max(self._recent.values(), default=0)

    def hash_recent_again(self) -> None:
        recent, self._recent = self._recent, {}
        for name in recent:
            self._plain_value(name)

    def program_value(self, name: bytes) -> bytes:
        """An installer writes the worktree's path into its scripts, so their hash leaves that out."""
        value = self.value(name)
        if name.startswith(b"/") or value[:1] != EXECUTABLE:
            return value
        if value not in self._scripts:
            with suppress(OSError), open(self._root + b"/" + name, "rb") as file:
                text = file.read(_MAX_SCRIPT_BYTES)
                if sha256(text).digest() == value[1:]:  # or it is longer, or has just changed
                    self._scripts[value] = EXECUTABLE + sha256(text.replace(self._root, b"")).digest()
                elif len(text) == _MAX_SCRIPT_BYTES:
                    self._scripts[value] = value
        return self._scripts.get(value, value)

    def values(self, part: Part, may_watch: bool) -> Items:
        if not may_watch or len(part.items) <= _FEW_FILES:
            return {name: self.program_value(name) for name in part.items}
        changed = self._watch.changed() if self._watch else set()
        if changed is None or any(
            p in self._watched_paths or os.path.dirname(p) in self._listed for p in changed
        ):
            self._forget_watches()
        if part not in self._watched:
            self._watched[part] = self._start_watching(part)
        items, unwatchable = self._watched[part]
        now = {name: value for name in unwatchable if (value := self.program_value(name)) != items[name]}
        return items | now if now else items

    def save(self) -> None:
        if not self._is_saved and self._readings is not None:
            hash_cache.save(self._cache_name, {b"": self._readings})
            self._is_saved = True

    def close(self) -> None:
        self.save()
        self._forget_watches()

    def _start_watching(self, part: Part) -> _Watched:
        """Watches first and reads second, so that no write falls in between."""
        if len(self._watched) >= _MAX_WATCHED_PARTS:
            self._forget_watches()
        folders: dict[bytes, bool] = {}
        unwatchable = [name for name in part.items if not self._watch_path(name, folders)]
        return _Watched({name: self.program_value(name) for name in part.items}, unwatchable)

    def _watch_path(self, name: bytes, folders: dict[bytes, bool]) -> bool:
        path = self._root + b"/" + name
        if name.startswith(b"/") or not self._watch_folder(os.path.dirname(path), folders):
            return False
        self._watched_paths.add(path)
        try:
            info = os.lstat(path)
        except OSError as error:
            return isinstance(error, FileNotFoundError)
        if stat.S_ISDIR(info.st_mode):
            self._listed.add(path)
            return self._watch_folder(path, folders)
        if not stat.S_ISREG(info.st_mode) or not self._watch:
            return False
        if len(self._watched_paths) > _MAX_FILE_WATCHES:  # the folder's watch misses writes by another name
            return info.st_nlink == 1
        with suppress(OSError):
            self._watch.watch_file(path)
            return True
        return False

    def _watch_folder(self, folder: bytes, folders: dict[bytes, bool]) -> bool:
        """Watches the folder and those above it, up to the root. A missing one shows when it is made."""
        if folder not in folders:
            folders[folder] = False
            if folder == self._root or self._watch_folder(os.path.dirname(folder), folders):
                self._watched_paths.add(folder)
                with suppress(OSError):
                    from proofrund.kernel.host.path_watches import ChangeWatch

                    self._watch = self._watch or ChangeWatch()
                    with suppress(FileNotFoundError):
                        self._watch.watch(folder)
                    folders[folder] = True
        return folders[folder]

    def _forget_watches(self) -> None:
        if self._watch:
            self._watch.close()
        self._watch, self._watched_paths, self._listed = None, set(), set()
        self._watched.clear()
