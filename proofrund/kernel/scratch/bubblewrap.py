"""Builds bubblewrap command lines that mount a copy at the worktree's path, with or without a sandbox."""

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.host.ownership import make_folders
from proofrund.kernel.host.places import state_folder, variable
from proofrund.kernel.scratch.dependencies import TOOL_CACHES
from proofrund.kernel.scratch.disk import is_within
from proofrund.kernel.scratch.slots import slots_folder
from proofrund.kernel.text import printable
from proofrund.wire import socket_path

THROWAWAY_CACHES = {
    "TMPDIR": "/tmp",
    "GOTMPDIR": "/tmp",
    "XDG_CACHE_HOME": "/tmp/.cache",
    "GOCACHE": "/tmp/.cache/go-build",
    "UV_CACHE_DIR": "/tmp/.cache/uv",
    "npm_config_cache": "/tmp/.cache/npm",
}
_SIGNALS = "HUP,INT,QUIT,TERM,USR1,USR2"
_PRIVATE = (b"/tmp", b"/var/tmp", b"/run")
_CONFINED = b"--unshare-all --die-with-parent --cap-drop ALL --ro-bind / / --dev /dev --proc /proc".split()


class SandboxUnavailableError(ProofRunError):
    """Commands cannot be confined here."""


class Mounts(NamedTuple):
    root: bytes
    copy: bytes
    writable: Sequence[bytes]
    common_dir: bytes
    objects: bytes
    """Where the user's git objects appear, since the copy may cover their own path."""


class Bubblewrap:
    def __init__(self, mounts: Mounts, sandbox: bool, env: Mapping[str, str]) -> None:
        self._mounts = mounts
        self._sandbox = sandbox
        self._bwrap, self._env = (shutil.which(name, path=env.get("PATH")) or "" for name in ("bwrap", "env"))
        self._is_off = env.get("PROOFRUN_NO_BWRAP", "0") not in ("", "0")
        self._caches = [
            env.get("TMPDIR", "/tmp"),
            "/tmp",
            env.get("XDG_CACHE_HOME") or env.get("HOME", "") + "/.cache",
        ]
        self.is_contained = False
        """Whether to confine commands as a sandbox does, but leave them temporary folders and caches."""

    def obstacle(self, overlays: Mapping[bytes, bytes]) -> str | None:
        """Returns why bubblewrap cannot run commands with these overlays, or None if it can."""
        if self._is_off:
            return "PROOFRUN_NO_BWRAP is set"
        if not self._bwrap or not self._env:
            return "bubblewrap (bwrap) is not installed"
        argv = self.wrap([self._env, "--version"], self._mounts.root, overlays, "")
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True)
        return (printable(done.stderr.strip()) or "bwrap failed") if done.returncode else None

    def wrap(self, argv: Sequence[str], cwd: bytes, overlays: Mapping[bytes, bytes], path: str) -> list[str]:
        root, copy, writable, common_dir, objects = self._mounts
        if self._sandbox:
            options = self._confinement(path)
        elif self.is_contained:
            options = _CONFINED + [
                word for each in map(os.fsencode, self._caches) for word in (b"--bind-try", each, each)
            ]
        else:
            options = [b"--dev-bind", b"/", b"/"]
        if not is_within(common_dir, root):
            options += [b"--ro-bind", common_dir, common_dir]
        options += [b"--bind", copy, root, b"--ro-bind", common_dir + b"/objects", objects]
        # Jest would ask Watchman's server for the files at this path, and the server sees the worktree's.
        watchman = os.path.realpath(shutil.which("watchman", path=path) or os.devnull)
        if os.path.basename(watchman) == "watchman":  # mise and snap link all their tools to one program
            options += [b"--ro-bind", os.fsencode(os.devnull), os.fsencode(watchman)]
        for folder in writable:
            options += [b"--bind", folder, folder]
        for place, source in overlays.items():
            options += [b"--overlay-src", source, b"--tmp-overlay", root + b"/" + place]
            for cache in TOOL_CACHES:
                if place.endswith(b"node_modules") and os.path.isdir(source + b"/" + cache):
                    options += [b"--tmpfs", b"/".join((root, place, cache))]
        if self._sandbox:
            for secret in _secret_folders():
                options += [b"--tmpfs", secret]
        return [
            # If a signal to the group killed bwrap, the command would seem over while still cleaning up.
            *(self._env, f"--ignore-signal={_SIGNALS}", self._bwrap),
            *map(os.fsdecode, (*options, b"--chdir", cwd, b"--")),
            *(self._env, f"--default-signal={_SIGNALS}", "--"),
            *(("nice", "-n0", "--") if "=" in argv[0] else ()),  # env would take it for a variable
            *argv,
        ]

    def _confinement(self, path: str) -> list[bytes]:
        options = list(_CONFINED)
        hidden = (*_PRIVATE, variable(b"XDG_RUNTIME_DIR", b"/run"), slots_folder())
        for folder in sorted({os.path.realpath(folder) for folder in hidden if os.path.isdir(folder)}):
            options += [b"--tmpfs", folder]
        for entry in os.fsencode(path).split(b":"):
            venv = os.path.dirname(entry)
            is_hidden = any(entry.startswith(folder + b"/") for folder in _PRIVATE)
            if is_hidden and not is_within(venv, self._mounts.root) and os.path.isfile(venv + b"/pyvenv.cfg"):
                options += [b"--ro-bind", venv, venv]
        return options


def _secret_folders() -> list[bytes]:
    folders = [state_folder(), os.path.dirname(socket_path())]
    for folder in folders:
        make_folders(folder)  # one made later would not be hidden
    return [os.path.realpath(folder) for folder in folders]
