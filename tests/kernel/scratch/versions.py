"""A test's repository, as the archive and scratch copies see it."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

from proofrund.kernel.config.model import Config
from proofrund.kernel.fingerprint.tracker import Tracker
from proofrund.kernel.host import git
from proofrund.kernel.scratch.archive import Archive
from proofrund.kernel.scratch.resettable_copy import ResettableCopy
from proofrund.kernel.worktree import Project, Worktree
from proofrund.log_format import LOG_FORMAT
from tests.support import PATIENCE


def current(repo):
    return Tracker(bytes(repo.path), (), lambda: None).snapshot().tree


def archive_of(repo):
    git_dir = git.path_of(bytes(repo.path), "--git-dir")
    return Archive(bytes(repo.path), git_dir, git_dir + b"/proofrun")


def texts(archive, tree):
    return {path.decode(): archive.read(path, leaf).decode() for path, leaf in tree.walk()}


@contextmanager
def copy_of(repo, dependencies=(), sandbox=False, env=os.environ):
    project = Project(Worktree(bytes(repo.path), LOG_FORMAT), b"", Config(dependencies=tuple(dependencies)))
    with ResettableCopy(project, archive_of(repo), sandbox, env) as copy:
        yield copy._open()


def place(copy):
    return Path(os.fsdecode(copy.path))


def start(copy, argv, env=None, **how):
    launch = copy.launch(argv, b"", os.environ | (env or {}))
    how = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "start_new_session": True} | how
    return subprocess.Popen(launch.argv, cwd=launch.cwd, env=launch.env, text=True, **how)


def sh(copy, script, env=None, exits=0):
    with start(copy, ["sh", "-ec", script], env) as process:
        said = process.communicate(timeout=4 * PATIENCE)[0]
    assert process.returncode == exits, said
    return said
