"""Lists and checks out the files of a commit or of the index, without writing to the user's index."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.host import git
from proofrund.kernel.host.git import Entries
from proofrund.kernel.text import printable

ATTRIBUTES = b".gitattributes"


class Checkouts(NamedTuple):
    """The worktree's repository or a submodule's, with the variables that point git at it."""

    folder: bytes
    env: Mapping[str, str]

    def committed(self, revision: bytes, only: Sequence[bytes] = ()) -> Entries:
        return git.entries_in(self._git("ls-tree", "-r", "-z", revision, "--", *only))

    def staged(self) -> Entries:
        nothing = self._git("hash-object", "-t", "tree", "--stdin").strip()
        # Unlike `ls-files`, this leaves out files added with `git add -N`, as a commit does.
        options = ("--cached", "--ita-invisible-in-index", "--ignore-submodules=none", "-z")
        fields = self._git("diff-index", *options, nothing).split(b"\0")
        entries = {}
        for about, path in zip(fields[0::2], fields[1::2], strict=False):
            _, mode, _, object_id, state = about.split()
            if state == b"U":
                raise ProofRunError(f"{printable(path)} is unmerged")
            entries[path] = mode, object_id
        return entries

    def left_out(self) -> set[bytes]:
        """Returns the paths that a sparse checkout omits."""
        if self._git("config", "--type=bool", "--default=false", "core.sparseCheckout").strip() != b"true":
            return set()
        return {line[2:] for line in self._git("ls-files", "-t", "-z").split(b"\0") if line[:1] == b"S"}

    def left_out_changes(self, staged: Entries) -> list[bytes]:
        """Returns the paths that a sparse checkout omits, and that are staged otherwise than in HEAD."""
        if not (left_out := self.left_out()):
            return []
        head = git.head(self.folder)
        before = self.committed(head.encode()) if head else {}
        return sorted(path for path in left_out & staged.keys() if staged[path] != before.get(path))

    def check_out(self, entries: Entries, paths: set[bytes], temporary: bytes, own_attributes: bool) -> bytes:
        """Checks out `paths` through a temporary index, and returns the folder that holds them."""
        folder = temporary + b"/files"
        os.mkdir(folder)
        env = {**self.env, "GIT_INDEX_FILE": os.fsdecode(temporary + b"/index")}
        if own_attributes:  # otherwise git stays in the worktree, where a filter may be a relative path
            env["GIT_WORK_TREE"] = os.fsdecode(folder)
        listed = paths.union(filter(is_attributes, entries))
        git.add_to_index(self.folder, {path: entries[path] for path in sorted(listed)}, env)
        git.ask(self.folder, "checkout-index", "--all", b"--prefix=" + folder + b"/", env=env)
        return folder

    def submodule(self, path: bytes) -> "Checkouts | None":
        """Returns the repository of the submodule at `path`, or None if it was never initialised."""
        if os.path.lexists(self.folder + b"/" + path + b"/.git"):
            return Checkouts(self.folder + b"/" + path, {})
        kept = self._git("rev-parse", "--git-path", b"modules/" + path).removesuffix(b"\n")
        kept = os.path.join(self.folder, kept)
        if os.path.isdir(kept) and not os.path.isdir(self.folder + b"/" + path):  # the submodule was removed
            return Checkouts(kept, dict.fromkeys(("GIT_DIR", "GIT_WORK_TREE"), os.fsdecode(kept)))
        return None

    def _git(self, *args: str | bytes) -> bytes:
        return git.ask(self.folder, *args, env=self.env)


def is_attributes(path: bytes) -> bool:
    return path == ATTRIBUTES or path.endswith(b"/" + ATTRIBUTES)
