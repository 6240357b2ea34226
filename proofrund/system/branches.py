"""Making a branch without touching the user's checkout or index, and offering it as a pull request."""

import os
import subprocess
import tempfile
from collections.abc import Mapping

from proofrund.core.environment import without_git_variables
from proofrund.core.errors import ProofRunError
from proofrund.core.text import printable
from proofrund.core.tree import EXECUTABLE, FILE, SYMLINK
from proofrund.system import git
from proofrund.system.applying import NewFile

_MODES = {FILE: b"100644", EXECUTABLE: b"100755", SYMLINK: b"120000"}


def commit(root: bytes, parent: str | None, changes: Mapping[bytes, NewFile | None], message: str) -> str:
    """`parent` with these files replaced or removed, as `git add` would take them."""
    with tempfile.TemporaryDirectory(prefix="proofrun-") as folder:
        index = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        git.ask(root, "read-tree", parent or "--empty", env=index)
        entries = git.ask(root, "ls-files", "-sz", env=index).split(b"\0")
        submodules = tuple(
            entry.partition(b"\t")[2] + b"/" for entry in entries if entry.startswith(b"160000")
        )
        if inner := next((path for path in changes if path.startswith(submodules)), None):
            raise ProofRunError(
                f"{printable(inner)} is in a submodule, so no one commit can hold this change"
            )
        removals = [path for path, file in changes.items() if not file]
        git.ask(
            root,
            "update-index",
            "--force-remove",
            "-z",
            "--stdin",
            stdin=b"".join(p + b"\0" for p in removals),
            env=index,
        )
        lines = [_entry(root, path, file) for path, file in changes.items() if file]
        git.ask(root, "update-index", "-z", "--index-info", stdin=b"".join(lines), env=index)
        tree = git.ask(root, "write-tree", env=index).strip()
    if not all(git.ask(root, "var", f"GIT_{role}_IDENT", ok=(0, 128)) for role in ("AUTHOR", "COMMITTER")):
        raise ProofRunError("git has no name to commit under; set user.name and user.email with `git config`")
    parents = ["-p", parent] if parent else []
    return git.ask(root, "commit-tree", tree, *parents, stdin=message.encode()).decode().strip()


def _entry(root: bytes, path: bytes, file: NewFile) -> bytes:
    kind, data = file
    how = b"--no-filters" if kind == SYMLINK else b"--path=" + path
    return b"%b %b\t%b\0" % (
        _MODES[kind],
        git.ask(root, "hash-object", "-w", "--stdin", how, stdin=data).strip(),
        path,
    )


def create(root: bytes, branch: str, commit_id: str) -> None:
    """A branch that already holds this content on this parent will do, so a failed push can be retried."""
    # Git expands a name such as @{-1} to that of another branch.
    named = git.ask(root, "check-ref-format", "--branch", branch, ok=(0, 1, 128))
    if os.fsdecode(named).strip() != branch:
        raise ProofRunError(f"{printable(branch)} is not a valid name for a branch")
    existing = (
        git.ask(root, "rev-parse", "--quiet", "--verify", f"refs/heads/{branch}", ok=(0, 1)).decode().strip()
    )
    if not existing and branch == current(root):
        raise ProofRunError(f"making {printable(branch)} would move your HEAD; give --branch another name")
    if not existing:
        git.ask(root, "branch", "--", branch, commit_id)
    elif len({git.ask(root, "show", "-s", "--format=%T %P", each) for each in (existing, commit_id)}) > 1:
        raise ProofRunError(f"the branch {printable(branch)} has other content; give --branch another name")


def current(root: bytes) -> str | None:
    return os.fsdecode(git.ask(root, "branch", "--show-current")).strip() or None


def open_pull_request(root: bytes, remote: str, branch: str, title: str, body: str) -> None:
    """With the user's own git and gh: their credentials, hooks and prompts."""
    base = current(root)
    request = ["gh", "pr", "create", f"--head={branch}", f"--title={title}", "--body-file=-"]
    for argv, stdin in (
        (["git", "push", "--no-follow-tags", "--", remote, f"refs/heads/{branch}:refs/heads/{branch}"], None),
        (request + [f"--base={base}"] * bool(base), body.encode()),
    ):
        if subprocess.run(argv, cwd=root, input=stdin, env=without_git_variables(os.environ)).returncode:
            raise ProofRunError(
                f"`{' '.join(argv[:2])}` failed; the branch {printable(branch)} is still here"
            )
