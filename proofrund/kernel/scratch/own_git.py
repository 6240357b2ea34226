"""Writes a git directory for a scratch copy. It borrows the user's objects and shares nothing else."""

import os
from functools import cached_property

from proofrund.kernel.host import git
from proofrund.kernel.host.files import contents
from proofrund.kernel.scratch.disk import create, empty_folder

# Settings that name a remote, a hook or a worktree are left out: they could lead to the user's repository.
_COPIED_SETTINGS = (
    b"core.autocrlf",
    b"core.eol",
    b"core.excludesfile",
    b"core.filemode",
    b"core.ignorecase",
    b"core.repositoryformatversion",
    b"extensions.objectformat",
    b"user.email",
    b"user.name",
)

_COMMITTER = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "ProofRun"), ("EMAIL", "proofrun@localhost"))
}


class OwnGit:
    def __init__(self, root: bytes, git_dir: bytes, mounted_objects: bytes) -> None:
        self.common_dir = git.path_of(root, "--git-common-dir")
        self._root = root
        self._git_dir = git_dir
        self._mounted_objects = mounted_objects
        self._config = b"".join(
            b'[%b]\n%b = "%b"\n' % (*key.split(b"."), _escaped(value))
            for _, key, value in git.settings(root)
            if key in _COPIED_SETTINGS
        )

    def write(self, folder: bytes) -> None:
        empty_folder(folder)
        for name in (b"objects/info", b"refs/heads", b"refs/tags", b"info"):
            os.makedirs(folder + b"/" + name)
        for name, data in self._files.items():
            if data is not None:
                create(folder + b"/" + name, data)

    @cached_property
    def _files(self) -> dict[bytes, bytes | None]:
        refs = git.ask(self._root, "show-ref", "--head", ok=(0, 1)).splitlines(keepends=True)
        head = refs.pop(0).split()[0] + b"\n" if refs and refs[0].endswith(b" HEAD\n") else b""
        branch = git.ask(self._root, "symbolic-ref", "--quiet", "HEAD", ok=(0, 1))
        indexes = [name for name in os.listdir(self._git_dir) if name.startswith(b"sharedindex.")]
        return {
            b"HEAD": b"ref: " + branch if branch else head,
            b"config": self._config,
            b"packed-refs": b"".join([line for line in refs if b" refs/proofrun/" not in line]),
            # Both are needed: a mounted copy hides the first, and without a mount the second is empty.
            b"objects/info/alternates": b'"%b/objects"\n"%b"\n'
            % (_escaped(self.common_dir), _escaped(self._mounted_objects)),
            **{name: contents(self._git_dir + b"/" + name) for name in (b"index", *indexes)},
            **{name: contents(self.common_dir + b"/" + name) for name in (b"shallow", b"info/exclude")},
        }


def commit_everything(copy: bytes) -> None:
    """Commits the copy's files as its HEAD, so that `git stash`, `reset` and `clean` return to them."""

    def ask(*args: str | bytes, ok: tuple[int, ...] = (0,)) -> bytes:
        location = (b"--git-dir=%b/.git" % copy, b"--work-tree=" + copy)
        return git.ask(copy, *location, "-c", "core.safecrlf=false", *args, ok=ok, env=_COMMITTER).strip()

    ask("add", "--all", "--ignore-errors", ok=(0, 1))
    head = ask("rev-parse", "--quiet", "--verify", "HEAD", ok=(0, 1))
    parents = ("-p", head) if head else ()
    ask("update-ref", "HEAD", ask("commit-tree", ask("write-tree"), *parents, "-m", "The code to repair"))


def _escaped(value: bytes) -> bytes:
    return value.replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
