"""Copies dependencies into a scratch copy when they cannot be overlaid. Only changed files are recopied."""

import os
import shutil
import stat
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

import msgspec

from proofrund.kernel.host import files
from proofrund.kernel.scratch.dependencies import TOOL_CACHES
from proofrund.kernel.scratch.disk import create, ensure_folder, is_within, link_text, remove

_MAX_SCRIPT_BYTES = 1 << 20


class Mirror:
    def __init__(
        self,
        root: bytes,
        copy: bytes,
        state_file: bytes,
        rewrite: Callable[[bytes], bytes],
        raise_if_abandoned: Callable[[], None],
    ) -> None:
        self._root = root
        self._copy = copy
        self._state_file = state_file
        self._rewrite = rewrite
        self._raise_if_abandoned = raise_if_abandoned
        self._stamps: dict[bytes, bytes] = {}
        """For each path, the source's stamp followed by the copy's."""
        with suppress(msgspec.DecodeError):
            self._stamps = msgspec.msgpack.decode(files.contents(state_file) or b"", type=dict[bytes, bytes])

    def update(self, sources: Mapping[bytes, bytes]) -> None:
        stamps: dict[bytes, bytes] = {}
        for path, source in sources.items():
            self._update(path, source, source, stamps)
        if stamps != self._stamps:
            self._stamps = stamps
            files.write_atomically(self._state_file, msgspec.msgpack.encode(stamps))

    def _update(self, path: bytes, source: bytes, top: bytes, stamps: dict[bytes, bytes]) -> None:
        self._raise_if_abandoned()
        target = self._copy + b"/" + path
        info = os.lstat(source)
        if stat.S_ISDIR(info.st_mode):
            names = set(os.listdir(source))
            if path.endswith(b"node_modules"):
                names.difference_update(TOOL_CACHES)
            ensure_folder(target)
            for name in set(os.listdir(target)) - names:
                remove(target + b"/" + name)
            for name in names:
                self._update(path + b"/" + name, source + b"/" + name, top, stamps)
            return
        with suppress(FileNotFoundError):
            if (both := files.stamp(info) + files.stamp(os.lstat(target))) == self._stamps.get(path):
                stamps[path] = both
                return
        settled = files.tick_end_ns(info) < time.time_ns()
        remove(target)
        if stat.S_ISLNK(info.st_mode):
            os.symlink(self._link_text(path, source, top), target)
        elif stat.S_ISREG(info.st_mode):
            self._copy_file(source, target, info)
        else:
            return
        if settled:
            stamps[path] = files.stamp(info) + files.stamp(os.lstat(target))

    def _link_text(self, path: bytes, source: bytes, top: bytes) -> bytes:
        folder = os.path.dirname(source)
        target = os.path.normpath(os.path.join(folder, os.readlink(source)))
        return (
            os.path.relpath(target, folder) if is_within(target, top) else link_text(self._root, path, target)
        )

    def _copy_file(self, source: bytes, target: bytes, info: os.stat_result) -> None:
        if info.st_size < _MAX_SCRIPT_BYTES and _may_name_the_worktree(target):
            data = files.contents(source) or b""
            if b"\0" not in data and (rewritten := self._rewrite(data)) != data:
                create(target, rewritten, stat.S_IMODE(info.st_mode))
                return
        shutil.copy2(source, target)  # with its mtime, which keeps its bytecode valid


def _may_name_the_worktree(path: bytes) -> bool:
    folder, name = os.path.split(path)
    return (
        folder.endswith((b"/bin", b"/.bin"))
        or name.endswith((b".pth", b".egg-link", b"pyvenv.cfg"))
        or name.startswith((b"__editable__", b"_editable_", b".env"))
    )
