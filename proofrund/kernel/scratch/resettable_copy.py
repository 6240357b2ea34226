"""Running commands on any version of the code, in a scratch copy."""

import os
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from typing import Self

from proofrund.kernel.fingerprint.patterns import from_root
from proofrund.kernel.fingerprint.tree import Node
from proofrund.kernel.scratch.archive import Archive
from proofrund.kernel.scratch.copy import ScratchCopy, explained
from proofrund.kernel.scratch.slots import claim, collect_garbage
from proofrund.kernel.worktree import Project


def archive_of(project: Project) -> Archive:
    return Archive(project.worktree.root, project.worktree.log.git_dir)


def dependencies_of(project: Project) -> tuple[str, ...]:
    """Patterns, from the root, for the ignored files that a copy needs too."""
    extras = [pattern for check in project.config.checks.values() for pattern in check.extra_inputs]
    extras = [pattern for pattern in extras if not pattern.startswith(("!", "../"))]
    return from_root((*project.config.dependencies, *extras), os.fsdecode(project.folder))


class ResettableCopy:
    """A scratch copy that can be reset to any version of the code. It is made when first needed."""

    def __init__(
        self, project: Project, archive: Archive, sandbox: bool = False, env: Mapping[str, str] = os.environ
    ) -> None:
        """`env` is the caller's, which decides whether there is a bubblewrap."""
        self._env = env
        self._project = project
        self._archive = archive
        self._sandbox = sandbox
        self._closing = ExitStack()
        self.opened: ScratchCopy | None = None
        self._tree: Node | None = None
        self._preparing: list[Future[ScratchCopy]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object = None, *_: object) -> None:
        while wait(self._preparing, timeout=0.05).not_done:
            if error and self.opened:  # Ctrl-C should not have to wait for it
                self.opened.abandon()
        self._closing.close()

    def prepare(self, tree: Node) -> None:
        """Gets it ready while other commands run in the worktree. A failure recurs when it is needed."""
        pool = ThreadPoolExecutor(1)
        self._preparing = [pool.submit(self._hold, tree, afresh=False)]
        pool.shutdown(wait=False)

    def holding(self, tree: Node, afresh: bool = False) -> ScratchCopy:
        """Unless `afresh`, what earlier commands built from this same tree stays, as in a worktree."""
        wait(self._preparing)
        return self._hold(tree, afresh)

    def _hold(self, tree: Node, afresh: bool) -> ScratchCopy:
        project = self._project
        if not self.opened:
            self.opened = self._open()
        if afresh or not self._tree or self._tree.digest != tree.digest:
            self._tree = None
            self.opened.become(tree, project.tracker.snapshot(sweep=False).tree)
            self._tree = tree
        return self.opened

    def _open(self) -> ScratchCopy:
        """Claims a copy that nobody else is using."""
        root, dependencies = self._project.worktree.root, dependencies_of(self._project)
        self._closing.callback(collect_garbage)
        with explained():
            slot = self._closing.enter_context(claim(root))
            copy = ScratchCopy(slot, root, self._archive, dependencies, self._sandbox, self._env)
        self._closing.callback(copy.save)
        self._closing.callback(copy.end_leftover_processes)
        return copy
