"""A real file system that, like a Mac's, keeps each name as written and finds it in any case and accents.

Run as a script, it serves one folder at another through FUSE.
"""

import os
import subprocess
import sys
import unicodedata
from contextlib import contextmanager

import pytest

from tests.support import ROOT, need, until

_STAT = ("st_mode", "st_ino", "st_nlink", "st_size", "st_uid", "st_gid")


@contextmanager
def folding_disk(folder):
    """Yields an empty folder on such a file system."""
    (mounted := folder / "disk").mkdir()
    if sys.platform == "darwin":
        yield mounted
        return
    need("fusermount3")
    if not os.access("/dev/fuse", os.W_OK):
        pytest.skip("needs FUSE")
    (kept := folder / "kept").mkdir()
    with subprocess.Popen([sys.executable, "-m", __name__, kept, mounted], cwd=ROOT) as server:
        try:
            until(lambda: os.path.ismount(mounted) or server.poll() is not None)
            assert server.poll() is None
            yield mounted
        finally:
            subprocess.run(["fusermount3", "-uz", mounted])
            server.kill()


def _key(name):
    return unicodedata.normalize("NFD", name).casefold()


def _serve(kept, mounted):
    import mfusepy

    def at(path):
        found = kept
        for name in filter(None, path.split("/")):
            if not os.path.lexists(f"{found}/{name}"):
                name = next((each for each in os.listdir(found) if _key(each) == _key(name)), name)
            found += f"/{name}"
        return found

    def on_path(call):
        return lambda _, path, *more: call(at(path), *more)

    class Disk(mfusepy.Operations):
        use_ns = True
        mkdir, rmdir, unlink = on_path(os.mkdir), on_path(os.rmdir), on_path(os.unlink)
        chmod, chown, readlink = on_path(os.chmod), on_path(os.lchown), on_path(os.readlink)
        open = on_path(os.open)

        def getattr(self, path, fh=None):
            info = os.fstat(fh) if fh else os.lstat(at(path))
            plain = {name: getattr(info, name) for name in _STAT}
            return plain | {name: getattr(info, name + "_ns") for name in ("st_mtime", "st_ctime")}

        def readdir(self, path, fh):
            with os.scandir(at(path)) as entries:  # readers skip an entry that has no inode
                return [(each.name, {"st_ino": each.inode()}, 0) for each in entries]

        def create(self, path, mode, flags=None):
            return os.open(at(path), os.O_RDWR | os.O_CREAT, mode)

        def read(self, path, size, offset, fh):
            return os.pread(fh, size, offset)

        def write(self, path, data, offset, fh):
            return os.pwrite(fh, data, offset)

        def truncate(self, path, length, fh=None):
            os.truncate(fh or at(path), length)

        def release(self, path, fh):
            os.close(fh)

        def symlink(self, path, text):
            os.symlink(text, at(path))

        def link(self, path, source):
            os.link(at(source), at(path))

        def utimens(self, path, times=None):
            os.utime(at(path), follow_symlinks=False, **({"ns": times} if times else {}))

        def rename(self, old, new):
            source, target = at(old), at(new)
            if source == target:  # only the spelling changes
                target = os.path.join(os.path.dirname(target), os.path.basename(new))
            os.rename(source, target)

    uncached = {"attr_timeout": 0, "entry_timeout": 0}
    mfusepy.FUSE(Disk(), mounted, foreground=True, nothreads=True, use_ino=True, **uncached)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
