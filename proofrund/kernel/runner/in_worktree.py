"""Prepares the user's worktree for one run, and watches its files during the run."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from proofrund.kernel.context.ignored_files import folders_with_bytecode
from proofrund.kernel.fingerprint.changes_during_run import ChangesDuringRun
from proofrund.kernel.fingerprint.hashing import Progress
from proofrund.kernel.fingerprint.sweeper import NEVER
from proofrund.kernel.fingerprint.tracker import Tracker
from proofrund.kernel.fingerprint.tree import Node, Snapshot
from proofrund.kernel.runner import overwrites
from proofrund.kernel.runner.bytecode import is_kept_elsewhere
from proofrund.kernel.runner.site import FileChanges, Launch
from proofrund.kernel.worktree import Project, Worktree


class WorktreeSite:
    """The `Site` that runs commands directly in the user's worktree."""

    def __init__(self, worktree: Worktree, tracker: Tracker, start: Snapshot, seen: ChangesDuringRun) -> None:
        self.path = self.seen_root = self.worktree_root = worktree.root
        self.start = start
        self.can_see_installation = True
        self._bytecode = worktree.bytecode
        self._tracker = tracker
        self._seen = seen
        # Listed now, because a folder that is listed during a run counts as read by it.
        self._generated = folders_with_bytecode(self.path + b"/", tracker.ignored(b""))

    def launch(self, argv: Sequence[str], folder: bytes, env: Mapping[str, str]) -> Launch:
        """Returns what to execute, after deleting stale bytecode that Python would treat as current."""
        tree = self.start.tree
        found = tree.folders_with(b".py") if is_kept_elsewhere(env) else self._with_pycache()
        digests = [(self.path + path, node.digest) for path, node in found]
        tracked = {self.path + path for path, node in found if b"__pycache__" in node.folders}
        # Generated code has no digest, so a random one keeps its folder from being remembered as clean.
        digests += [(path, os.urandom(8)) for path in self._generated]
        more = self._bytecode.purge(digests, env, tracked)
        return Launch(argv, os.path.join(self.path, folder), {**env, **more})

    def _with_pycache(self) -> list[tuple[bytes, Node]]:
        """Returns the Python folders in which the scan has seen a `__pycache__`, to save a stat of the rest.

        A cache that was made since the run's first snapshot was compiled from the files as they are.
        """
        parts = ((b"/" + path).rpartition(b"/__pycache__") for path in self._tracker.ignored(b""))
        seen = {folder for folder, cache, _ in parts if cache}
        seen.update(path for path, _ in self.start.tree.folders_with(b"__pycache__"))
        return [each for each in self.start.tree.folders_with(b".py") if each[0] in seen] if seen else []

    @contextmanager
    def reports_folder(self) -> Iterator[bytes]:
        with tempfile.TemporaryDirectory(prefix=b"proofrun-", ignore_cleanup_errors=True) as folder:
            overwrites.ask_for(folder, self.path, self._tracker.ignored(b""))
            yield folder
            self._seen.record_overwrites(overwrites.reported(folder, self.path))

    def touched_so_far(self) -> set[bytes]:
        return self._seen.seen_disturbed

    def changes(self) -> FileChanges:
        end = self._tracker.conclude(self._seen)
        return FileChanges(end, self._seen.disturbed, self._seen.found_late, self._seen.lost_events)


@contextmanager
def in_worktree(project: Project, progress: Progress, asked_at: float = NEVER) -> Iterator[WorktreeSite]:
    tracker = project.tracker
    with tracker.watching(progress, asked_at) as (start, seen):
        yield WorktreeSite(project.worktree, tracker, start, seen)
