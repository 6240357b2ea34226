"""Names the paths that a run used, and says which of them a context can hold."""

import os
from collections.abc import Collection
from contextlib import suppress

from proofrund.kernel.context.routine_files import is_kept_by_a_tool
from proofrund.kernel.fingerprint.tree import Lookup
from proofrund.kernel.worktree import Project


class RunPaths:
    """A *name* is a path from the worktree's root, or an absolute one that lies outside it."""

    def __init__(
        self, project: Project, seen_root: bytes, covered: Lookup, began_ns: int, known: Collection[bytes]
    ) -> None:
        """`known` are the names that the check's last run rested on."""
        self.root, self.seen_root, self.covered = project.worktree.root, seen_root, covered
        self._project, self._began_ns, self._known = project, began_ns, known

    def name_of(self, path: bytes) -> bytes:
        for root in (self.seen_root, self.root):
            if (path + b"/").startswith(root + b"/"):
                return path[len(root) + 1 :]
        return path

    def is_covered(self, path: bytes) -> bool:
        name = self.name_of(path)
        return not name or (not name.startswith(b"/") and bool(self.covered.leaf(name)))

    def is_uncovered_file(self, name: bytes) -> bool:
        return not self.is_covered(name) and os.path.isfile(os.path.join(self.root, name))

    def is_routine(self, name: bytes) -> bool:
        if name.startswith(b"/"):
            return False
        return any(map(is_kept_by_a_tool, name.split(b"/"))) or self._project.ignored.match(name)

    def is_in_cargos_build(self, name: bytes) -> bool:
        top = name.partition(b"/")[0]
        return bool(top) and os.path.exists(b"%b/%b/.rustc_info.json" % (self.root, top))

    def is_temporary(self, path: bytes) -> bool:
        """True for something outside the worktree that the run itself made, or that is already gone."""
        if not self.name_of(path).startswith(b"/") or path in self._known:
            return False
        # An environment's packages folder is written to by mere use, so its parent is asked.
        made = ctime_ns(os.path.dirname(path) if path.endswith(b"-packages") else path)
        return not made or made >= self._began_ns


def ctime_ns(path: bytes) -> int:
    """Returns 0 for a path that does not exist."""
    with suppress(OSError):
        return os.lstat(path).st_ctime_ns
    return 0
