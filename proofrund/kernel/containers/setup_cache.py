"""Keeps what each `setup` installed, by its image, its command and the project's lock files.

An entry also names the other files that the setup used, and is reused only while those are the same.
Otherwise `pip install .` would have later runs test the code of the first.
"""

import os
import re
import shutil
import stat
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import sha256
from typing import NamedTuple

import msgspec

from proofrund.kernel.context.present import folders_up
from proofrund.kernel.fingerprint.tree import Lookup
from proofrund.kernel.host.files import contents, write_atomically
from proofrund.kernel.runner.command import Command
from proofrund.kernel.scratch.copy import ScratchCopy
from proofrund.kernel.scratch.dependencies import TOOL_CACHES
from proofrund.kernel.scratch.disk import ensure_folder, remove
from proofrund.kernel.scratch.slots import slots_folder
from proofrund.kernel.sources.file_kinds import is_code

_LOCK_ENDINGS = (b".lock", b".lockb", b"-lock.json", b"-lock.yaml", b"-shrinkwrap.json")
_MANIFESTS = frozenset(
    b"pyproject.toml setup.py setup.cfg Pipfile package.json go.mod go.sum go.work Cargo.toml Gemfile"
    b" MANIFEST.in uv.toml poetry.toml .python-version .npmrc .yarnrc .yarnrc.yml pnpm-workspace.yaml".split()
)
_WORD = re.compile(rb"\.?[\w\x80-\xff]+(?:\.[\w\x80-\xff]+)*")
_KEPT, _IN_USE_SECONDS, _MAX_IDLE_SECONDS = 8, 6 * 3600, 30 * 24 * 3600
_MANIFEST, _CODE, _CACHE = b"/manifest", b"/code", b"/cache"


class _Manifest(msgspec.Struct):
    read: dict[bytes, bytes]
    """The digest of each file that was opened and, with a final slash, of each folder that was listed."""
    added: list[bytes]
    paths: set[bytes]
    """Every covered file and folder that there was."""


class Installed(NamedTuple):
    cache: bytes
    code: bytes
    added: list[bytes]
    """What the setup made in the project, such as `node_modules`. It lies under `code`."""
    read: set[bytes]


class SetupCache:
    def __init__(
        self,
        command: Command,
        image_id: str,
        env: Mapping[str, str],
        copy: ScratchCopy,
        ignored: Collection[bytes],
    ) -> None:
        """`ignored` are the files outside the tree that the copy was given."""
        folder, self._words = os.fsencode(command.folder), os.fsencode(" ".join(command.setup))
        terms = image_id, command.setup, folder, sorted(env.items()), copy.seen_root
        self._copy, self._folder, self._ignored = os.path.realpath(copy.path), folder, set(ignored)
        self._scratch, self._tree, self._code = copy, copy.start.tree, Lookup(copy.start.tree)
        names = (
            os.path.join(up, name) for up in folders_up(folder) for name in self._code.folder(up).files()
        )
        self._locks = {path: self._digest(path) for path in names if _is_lock_file(path)}
        self._key = sha256(repr((terms, self._locks, sorted(ignored))).encode()).hexdigest()[:32].encode()
        files = {path for path, _ in self._tree.walk()}
        self._paths = files.union(*map(folders_up, set(map(os.path.dirname, files))))
        self._home = slots_folder() + b"-setup"

    def find(self) -> Installed | None:
        for entry in self._entries():
            if os.path.basename(entry).startswith(self._key):
                with suppress(OSError, msgspec.DecodeError):
                    manifest = msgspec.msgpack.decode(contents(entry + _MANIFEST) or b"", type=_Manifest)
                    for part in (_CACHE, *(_CODE + b"/" + path for path in manifest.added)):
                        os.lstat(entry + part)  # a cleaner of caches may have taken it
                    is_same = all(self._digest(path) == digest for path, digest in manifest.read.items())
                    if is_same and not self._may_look_for(self._paths ^ manifest.paths, manifest.read):
                        os.utime(entry)
                        return self._installed(entry, manifest)
        return None

    def fill(self, run_setup: Callable[[bytes, bytes], None]) -> Installed:
        """Calls `run_setup` with a copy of the code and an empty cache. Only its success makes an entry."""
        os.makedirs(self._home, 0o700, exist_ok=True)
        self._remove_unused()
        entry = tempfile.mkdtemp(dir=self._home, prefix=self._key + b"-")
        try:
            os.mkdir(entry + _CACHE)
            files = self._copy_code(code := entry + _CODE)
            folders = {
                up for path in (*files, self._folder + b"/") for up in folders_up(os.path.dirname(path))
            }
            with _reads(code, files, folders) as read:
                run_setup(code, entry + _CACHE)
            # Python always lists its working folder. That counts only if it led the setup to a file.
            found = (os.path.split(path) for path in read & files - self._locks.keys())
            if not any(folder == self._folder and name not in self._words for folder, name in found):
                read.discard(self._folder + b"/")
            read |= _used_unopened(code, files, folders)
            added = sorted(_only_additions(code, b"", files, folders))
            manifest = _Manifest({path: self._digest(path) for path in read}, added, self._paths)
            write_atomically(entry + _MANIFEST, msgspec.msgpack.encode(manifest))
        except BaseException:
            with suppress(OSError):
                remove(entry)
            raise
        return self._installed(entry, manifest)

    def _may_look_for(self, paths: Collection[bytes], read: Iterable[bytes]) -> bool:
        """True if it could matter to the setup whether one of these exists. Nothing shows such a look.

        A name reaches the setup through its command or a file that it read, or is one of its tool's own.
        """
        if not paths:
            return False
        above = set(folders_up(self._folder))
        if any(up in above and _may_be_a_setting(name) for up, name in map(os.path.split, paths)):
            return True
        words = set(_WORD.findall(self._words))
        for path in read:
            if not path.endswith((*_LOCK_ENDINGS, b"go.sum")):  # those spell the names of other packages
                words.update(_WORD.findall(contents(self._source(path)) or b""))
        return any(words.issuperset(_WORD.findall(os.path.basename(path))) for path in paths)

    def _installed(self, entry: bytes, manifest: _Manifest) -> Installed:
        files = {path for path in (*manifest.read, *self._locks) if not path.endswith(b"/")}
        return Installed(entry + _CACHE, entry + _CODE, manifest.added, files)

    def _digest(self, path: bytes) -> bytes:
        if path.endswith(b"/"):
            return sha256(b"/".join(self._code.folder(path[:-1]).entries())).digest()
        if os.path.islink(place := self._source(path)):
            return os.readlink(place)
        data = contents(place)
        return b"" if data is None else sha256(data).digest() + b"x" * os.access(place, os.X_OK)

    def _source(self, path: bytes) -> bytes:
        for top in self._ignored.intersection(folders_up(path)):
            if source := self._scratch.overlaid(top):
                return source + path[len(top) :]
        return self._copy + b"/" + path

    def _copy_code(self, target: bytes) -> set[bytes]:
        """Returns the paths that it copied."""
        paths = {path for path, _ in self._tree.walk()} | self._ignored
        for top in self._ignored:
            for folder, _, names in os.walk(source := self._source(top)):
                paths.update(top + folder[len(source) :] + b"/" + name for name in names)
        os.makedirs(os.path.join(target, self._folder))
        copied = set()
        for path in paths:
            parent = os.path.dirname(source := self._source(path))
            # An earlier command may have put a link in a folder's place, to reach the user's files.
            if os.path.realpath(parent) == parent and (os.path.islink(source) or os.path.isfile(source)):
                os.makedirs(os.path.dirname(target + b"/" + path), exist_ok=True)
                shutil.copy(source, target + b"/" + path, follow_symlinks=False)
                copied.add(path)
        return copied

    def _entries(self) -> list[bytes]:
        """Returns the last used first."""
        used = {}
        with suppress(OSError), os.scandir(self._home) as entries:
            used = {entry.path: _last_used(entry.path) for entry in entries}
        return sorted(used, key=used.__getitem__, reverse=True)

    def _remove_unused(self) -> None:
        for number, entry in enumerate(self._entries()):
            if time.time() - _last_used(entry) > (_MAX_IDLE_SECONDS if number < _KEPT else _IN_USE_SECONDS):
                with suppress(OSError):
                    remove(entry + _MANIFEST)  # first, so that half an entry is never used
                    remove(entry)


def _last_used(entry: bytes) -> float:
    with suppress(OSError):
        return os.stat(entry).st_mtime
    return 0


def _is_lock_file(path: bytes) -> bool:
    name = os.path.basename(path)
    is_for_pip = name.startswith((b"requirements", b"constraints")) and name.endswith(b".txt")
    return is_for_pip or name in _MANIFESTS or name.endswith(_LOCK_ENDINGS)


def _may_be_a_setting(name: bytes) -> bool:
    """True for a name such as `.pnpmfile.cjs`, `binding.gyp` or `patches`, which a tool may find unasked."""
    return name.startswith(b".") or not (is_code(name) or name.endswith((b".md", b".rst", b".txt")))


@contextmanager
def _reads(code: bytes, files: Iterable[bytes], folders: Collection[bytes]) -> Iterator[set[bytes]]:
    """Yields the files and folders that are opened during the block. Where that cannot be seen, all count."""
    read = {*files, *(folder + b"/" for folder in folders)}
    watch = None
    if sys.platform == "linux":
        from proofrund.kernel.host.path_watches import OpenWatch

        with suppress(OSError):  # no inotify instance is left
            watch = OpenWatch()
    if not watch:
        yield read
        return
    for folder in folders:
        try:
            watch.watch((code + b"/" + folder).rstrip(b"/"))
        except OSError:
            watch.lost_events = True
    watch.start()
    try:
        yield read
    finally:
        watch.stop()
    if not watch.lost_events:
        opened = {path[len(code) + 1 :] for path in watch.opened}
        read &= opened | {path[len(code) + 1 :] + b"/" for path in watch.listed}


def _used_unopened(code: bytes, files: Iterable[bytes], folders: Iterable[bytes]) -> set[bytes]:
    """Returns what a setup can use without opening it: links, and whatever it moved or hard-linked."""
    used = {folder + b"/" for folder in folders if not os.path.isdir(code + b"/" + folder)}
    for path in files:
        with suppress(OSError):
            info = os.lstat(code + b"/" + path)
            if stat.S_ISREG(info.st_mode) and info.st_nlink == 1:
                continue
        used.add(path)
    return used


def _only_additions(
    code: bytes, folder: bytes, files: Collection[bytes], folders: Collection[bytes]
) -> Iterator[bytes]:
    """Removes the project's own files, and yields the outermost paths that are left."""
    for name in os.listdir(os.path.join(code, folder)):
        place = os.path.join(code, path := os.path.join(folder, name))
        is_folder = os.path.isdir(place) and not os.path.islink(place)
        if path in folders and is_folder:
            yield from _only_additions(code, path, files, folders)
        elif path in files or path in folders or name in (b"__pycache__", b".git"):
            remove(place)
        else:
            if is_folder and name == b"node_modules":  # a read-only mount cannot get new mount points
                for cache in TOOL_CACHES:
                    ensure_folder(place + b"/" + cache)
            yield path
