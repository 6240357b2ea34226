"""Provides a scratch copy in which commands can run on any version of the code."""

import os
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from typing import Self

from proofrund.kernel.fingerprint.patterns import from_root
from proofrund.kernel.fingerprint.tree import Node
from proofrund.kernel.scratch.archive import Archive
from proofrund.kernel.scratch.copy import ScratchCopy, explaining_os_errors
from proofrund.kernel.scratch.slots import claim, collect_garbage
from proofrund.kernel.worktree import Project


def archive_of(project: Project) -> Archive:
    """Returns the log's archive or, if that is read-only, the spool's. Each can read the other's versions."""
    log = project.worktree.log
    is_writable = log.prepare_to_write()
    own, other = log.archive_homes if is_writable else reversed(log.archive_homes)
    return Archive(project.worktree.root, log.git_dir, own, other, can_pin=is_writable)


def dependencies_of(project: Project) -> tuple[str, ...]:
    """Returns patterns, relative to the root, for the ignored files that a copy also needs."""
    extras = [pattern for check in project.config.checks.values() for pattern in check.extra_inputs]
    extras = [pattern for pattern in extras if not pattern.startswith(("!", "../"))]
    return from_root((*project.config.dependencies, *extras), os.fsdecode(project.folder))


class ResettableCopy:
    """A scratch copy that can be reset to any version of the code. It is made when first needed."""

    def __init__(
        self,
        project: Project,
        archive: Archive,
        sandbox: bool = False,
        env: Mapping[str, str] = os.environ,
        for_containers: bool = False,
    ) -> None:
        """`env` is the caller's environment. It decides whether bubblewrap is found and used."""
        self._env = env
        self._for_containers = for_containers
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
        """Starts filling the copy with `tree` in the background.

        A failure is not raised here. It happens again in `holding`, when the copy is needed.
        """
        pool = ThreadPoolExecutor(1)
        self._preparing = [pool.submit(self._hold, tree, afresh=False)]
        pool.shutdown(wait=False)

    def holding(self, tree: Node, afresh: bool = False) -> ScratchCopy:
        """Returns the copy, filled with `tree`.

        Unless `afresh`, what earlier commands built from this same tree stays, as it would in a worktree.
        """
        wait(self._preparing)
        return self._hold(tree, afresh)

    def forget(self) -> None:
        """Notes that the copy was edited, so that the next `holding` fills it again."""
        self._tree = None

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
        with explaining_os_errors():
            slot = self._closing.enter_context(claim(root))
            copy = ScratchCopy(
                slot, root, self._archive, dependencies, self._sandbox, self._env, self._for_containers
            )
        self._closing.callback(copy.save)
        self._closing.callback(copy.end_leftover_processes)
        return copy
