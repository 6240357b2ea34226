"""A user and mount namespace of the test's own, whose mounts and limits end with it."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from tests.support import Repo, need


class Inside(Repo):
    """Its commands run in the namespace, where `path` may hold other files than it does outside."""

    def __init__(self, path, holder):
        super().__init__(path)
        self._enter = ["nsenter", f"--target={holder}", "--user", "--mount", "--preserve-credentials"]

    def call(self, argv, **how):
        return super().call([*self._enter, "env", "-C", str(self.path), *argv], **how)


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
