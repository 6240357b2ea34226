"""Makes a branch without touching the user's checkout or index, and opens a pull request for it."""

import os
import subprocess
import tempfile
from collections.abc import Mapping

from proofrund.fix.repair.applying import NewFile
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.tree import SYMLINK
from proofrund.kernel.host import git
from proofrund.kernel.runner.environment import without_git_variables
from proofrund.kernel.text import printable


def commit(root: bytes, parent: str | None, changes: Mapping[bytes, NewFile | None], message: str) -> str:
    """Commits these files on top of `parent`, as `git add` would store them, and returns the commit id.

    A file given as None is removed.
    """
    with tempfile.TemporaryDirectory(prefix="proofrun-") as folder:
        index = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        git.ask(root, "read-tree", parent or "--empty", env=index)
        entries = git.index_entries(root, index)
        submodules = tuple(path + b"/" for path, (mode, _) in entries.items() if mode == git.SUBMODULE)
        if inner := next((path for path in changes if path.startswith(submodules)), None):
            raise ProofRunError(
                f"{printable(inner)} is in a submodule, so no one commit can hold this change"
            )
        removals = b"".join(path + b"\0" for path, file in changes.items() if not file)
        git.ask(root, "update-index", "--force-remove", "-z", "--stdin", stdin=removals, env=index)
        git.add_to_index(
            root, {path: _store(root, path, file) for path, file in changes.items() if file}, index
        )
        tree = git.ask(root, "write-tree", env=index).strip()
    if not all(git.ask(root, "var", f"GIT_{role}_IDENT", ok=(0, 128)) for role in ("AUTHOR", "COMMITTER")):
        raise ProofRunError("git has no name to commit under; set user.name and user.email with `git config`")
    parents = ["-p", parent] if parent else []
    return git.ask(root, "commit-tree", tree, *parents, stdin=message.encode()).decode().strip()


def _store(root: bytes, path: bytes, file: NewFile) -> tuple[bytes, bytes]:
    """Writes the file to git's object store, and returns its mode and object id."""
    kind, data = file
    how = b"--no-filters" if kind == SYMLINK else b"--path=" + path
    return git.MODES[kind], git.ask(root, "hash-object", "-w", "--stdin", how, stdin=data).strip()


def create(root: bytes, branch: str, commit_id: str) -> None:
    """Creates the branch, or accepts one with this content and parent, so a failed push can be retried."""
    # Git expands a name such as @{-1} to that of another branch.
    named = git.ask(root, "check-ref-format", "--branch", branch, ok=(0, 1, 128))
    if os.fsdecode(named).strip() != branch:
        raise ProofRunError(f"{printable(branch)} is not a valid name for a branch")
    existing = git.object_named(root, f"refs/heads/{branch}")
    if not existing and branch == current(root):
        raise ProofRunError(f"making {printable(branch)} would move your HEAD; give --branch another name")
    if not existing:
        git.ask(root, "branch", "--", branch, commit_id)
    elif len({git.ask(root, "show", "-s", "--format=%T %P", each) for each in (existing, commit_id)}) > 1:
        raise ProofRunError(f"the branch {printable(branch)} has other content; give --branch another name")


def current(root: bytes) -> str | None:
    return os.fsdecode(git.ask(root, "branch", "--show-current")).strip() or None


def open_pull_request(root: bytes, remote: str, branch: str, title: str, body: str) -> None:
    """Pushes the branch and opens a pull request, with the user's own credentials, hooks and prompts."""
    push = ["git", "push", "--no-follow-tags", "--", remote, f"refs/heads/{branch}:refs/heads/{branch}"]
    request = ["gh", "pr", "create", f"--head={branch}", f"--title={title}", "--body-file=-"]
    if base := current(root):
        request.append(f"--base={base}")
    for argv, stdin in ((push, None), (request, body.encode())):
        if subprocess.run(argv, cwd=root, input=stdin, env=without_git_variables(os.environ)).returncode:
            raise ProofRunError(
                f"`{' '.join(argv[:2])}` failed; the branch {printable(branch)} is still here"
            )
