"""A user and mount namespace of the test's own, whose mounts and limits end with it."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from tests.support import Repo, need

PAGE = 4096


class Inside(Repo):
    """Its commands run in the namespace, where `path` may hold other files than it does outside."""

    def __init__(self, path, holder):
        super().__init__(path)
        self._enter = ["nsenter", f"--target={holder}", "--user", "--mount", "--preserve-credentials"]

    def call(self, argv, **how):
        return super().call([*self._enter, "env", "-C", str(self.path), *argv], **how)

    def move_to_a_small_disk(self):
        """Puts the repository and the home folder on one disk of 4 MiB, at $OUT/disk."""
        self.sh(
            """cp -a . $OUT/repo; mkdir $OUT/disk; mount -t tmpfs -o size=4m none $OUT/disk
            cp -a $OUT/repo $OUT/disk/; cp -a $HOME $OUT/disk/home
            mount --bind $OUT/disk/home $HOME; mount --bind $OUT/disk/repo $PWD"""
        )

    def leave_free(self, pages):
        filler = "$OUT/disk/filler"
        self.sh(f"cat /dev/zero >>{filler} || truncate -s -{pages * PAGE} {filler}")


@contextmanager
def namespace(path):
    need("unshare", "nsenter")
    argv = [shutil.which("unshare"), "--map-root-user", "--mount", "sh", "-c", "echo ready; read _"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("needs unprivileged user namespaces")
        assert os.readlink(f"/proc/{holder.pid}/ns/user") != os.readlink("/proc/self/ns/user")
        inside = Inside(path, holder.pid)
        try:
            yield inside
        finally:
            inside.proofrun("daemon", "stop", exits=None)
