"""Running commands on any version of the code, in a scratch copy."""

import os
import tempfile
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from typing import Self

from proofrund.core.patterns import from_root
from proofrund.core.tree import Node
from proofrund.service.observation import Observed, Recipe, observe
from proofrund.service.worktree import Project
from proofrund.system.archive import Archive
from proofrund.system.process import Caller
from proofrund.system.scratch import Scratch, collect_garbage, scratch


def archive_of(project: Project) -> Archive:
    return Archive(project.worktree.root, project.worktree.ledger.git_dir)


def dependencies_of(project: Project) -> tuple[str, ...]:
    """Patterns, from the root, for the ignored files that a copy needs too."""
    extras = [pattern for check in project.config.checks.values() for pattern in check.extra_inputs]
    extras = [pattern for pattern in extras if not pattern.startswith(("!", "../"))]
    return from_root((*project.config.dependencies, *extras), os.fsdecode(project.folder))


class Copy:
    """Made when it is first needed."""

    def __init__(
        self, project: Project, archive: Archive, sandbox: bool = False, env: Mapping[str, str] = os.environ
    ) -> None:
        """`env` is the caller's, which decides whether there is a bubblewrap."""
        self._env = env
        self._project = project
        self._archive = archive
        self._sandbox = sandbox
        self._closing = ExitStack()
        self._scratch: Scratch | None = None
        self._tree: Node | None = None
        self._preparing: list[Future[Scratch]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object = None, *_: object) -> None:
        while wait(self._preparing, timeout=0.05).not_done:
            if error and self._scratch:  # Ctrl-C should not have to wait for it
                self._scratch.abandon()
        self._closing.close()

    def prepare(self, tree: Node) -> None:
        """Gets it ready while other commands run in the worktree. A failure recurs when it is needed."""
        pool = ThreadPoolExecutor(1)
        self._preparing = [pool.submit(self._hold, tree, afresh=False)]
        pool.shutdown(wait=False)

    def holding(self, tree: Node, afresh: bool = False) -> Scratch:
        """Unless `afresh`, what earlier commands built from this same tree stays, as in a worktree."""
        wait(self._preparing)
        return self._hold(tree, afresh)

    def _hold(self, tree: Node, afresh: bool) -> Scratch:
        project = self._project
        if not self._scratch:
            opening = scratch(
                project.worktree.root, self._archive, dependencies_of(project), self._sandbox, self._env
            )
            self._closing.callback(collect_garbage)
            self._scratch = self._closing.enter_context(opening)
        if afresh or not self._tree or self._tree.digest != tree.digest:
            self._tree = None
            self._scratch.become(tree, project.tracker.snapshot(sweep=False).tree)
            self._tree = tree
        return self._scratch

    def run(self, tree: Node, recipe: Recipe, caller: Caller, thorough: bool = True) -> Observed:
        """Unless `thorough`, the test runners are only listened to."""
        copy = self.holding(tree)
        return observe(recipe, copy, caller, tempfile.mkdtemp(dir=copy.exchange) if thorough else None)
