"""Gives each check of a staged run its scratch copy. Checks that are linked by `needs` share one."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Self

from proofrund.kernel.config.model import Config
from proofrund.kernel.scratch.resettable_copy import ResettableCopy, archive_of
from proofrund.kernel.worktree import Project


class StagedCopies:
    def __init__(self, project: Project, names: Sequence[str], env: Mapping[str, str]) -> None:
        self._project, self._env = project, env
        self._closing = ExitStack()
        self._shared: dict[str, tuple[ResettableCopy, threading.Lock]] = {}
        for group in _linked(project.config, names):
            self._shared |= dict.fromkeys(group, (self._closing.enter_context(self._new()), threading.Lock()))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    @contextmanager
    def of(self, name: str) -> Iterator[ResettableCopy]:
        """Yields the copy for a check. A shared copy serves one check at a time."""
        if name in self._shared:
            copy, in_use = self._shared[name]
            with in_use:
                yield copy
        else:
            with self._new() as copy:
                yield copy

    def _new(self) -> ResettableCopy:
        return ResettableCopy(self._project, archive_of(self._project), env=self._env)


def _linked(config: Config, names: Sequence[str]) -> list[set[str]]:
    """Returns the groups of two or more checks that `needs` connect."""
    groups: list[set[str]] = []
    for name in config.with_needs(names):
        if needs := config.checks[name].needs:
            joined = {name, *needs}.union(*(group for group in groups if not group.isdisjoint(needs)))
            groups = [*(group for group in groups if group.isdisjoint(needs)), joined]
    return groups
