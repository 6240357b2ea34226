"""The steps of a fix to the `buggy` project."""

import json
import os
from contextlib import closing, contextmanager

from proofrund.kernel.worktree import OpenWorktrees
from proofrund.log_format import LOG_FORMAT


def begin(repo, *options, **how):
    repo.proofrun("fix", "init", "--repro", "sh tests/bug.sh", "--suite", "true", *options, **how)


def mend_and_check(repo, **how):
    repo.write("app.txt", "good\n")
    return repo.json("fix", "check", "--reruns=1", exits=None, **how)


def exported(repo, folder, **how):
    """Gives the manifest."""
    repo.proofrun("fix", "export", str(folder), **how)
    return json.loads((folder / "manifest.json").read_text())


@contextmanager
def project_of(repo):
    with closing(OpenWorktrees(LOG_FORMAT)) as find:
        yield find(os.fsencode(repo.path)).project(os.fsencode(repo.path))
