"""Times the archive and scratch copies: `python -m tests.scratch.measure REPOSITORY`, on a throwaway one."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import islice

from proofrund.core.grafting import with_files
from tests.scratch.versions import archive_of, copy_of, current
from tests.support import Repo


@contextmanager
def timed(what):
    started = time.monotonic()
    yield
    print(f"{what}: {time.monotonic() - started:.2f} s", flush=True)


def measure(repo, temporary):
    os.environ["XDG_CACHE_HOME"] = temporary
    archive, now = archive_of(repo), current(repo)
    other = with_files(now, {path: archive.add(path) for path, _ in islice(now.walk(), 3)})
    with timed("cp -a"):
        subprocess.run(["cp", "-a", *set(os.listdir(repo.path)) - {".git"}, temporary], cwd=repo.path)
    with timed("first become"), copy_of(repo) as copy:
        copy.become(now, now)
    with timed("open, three times become and strayed, close"), copy_of(repo) as copy:
        for tree in (other, now, other):
            copy.become(tree, now)
            copy.strayed()
    for what, tree in (("first keep", now), ("second keep", other)):
        with timed(what):
            archive.keep(tree, now)
    with timed("tree"):
        archive.tree(now.digest.hex())
    with timed("revision"):
        archive.revision("HEAD", now)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        measure(Repo(sys.argv[1]), folder)
