"""Gives a scratch copy the worktree's dependencies, each as a link, a mount or a copy."""

import os
from collections.abc import Callable

from proofrund.kernel.fingerprint.patterns import Patterns
from proofrund.kernel.fingerprint.tree import Lookup, Node
from proofrund.kernel.scratch import dependencies
from proofrund.kernel.scratch.disk import empty_folder, ensure_folder, remove
from proofrund.kernel.scratch.mirror import Mirror

Sources = dict[bytes, bytes]
"""The real path of each dependency, by its path in the worktree."""


class ProvidedDependencies:
    def __init__(
        self, root: bytes, copy: bytes, patterns: Patterns, mirror: Mirror, only_declared: bool
    ) -> None:
        self._root, self._copy, self._patterns, self._mirror = root, copy, patterns, mirror
        self._only_declared = only_declared
        self._found: tuple[bytes, Sources] = b"", {}
        self._chains: dict[bytes, list[bytes]] = {}
        self.sources: Sources = {}
        self.overlays: Sources = {}
        """The folders that are mounted, and not copied."""

    def choose(self, tree: Node, current: Node) -> set[bytes]:
        """Settles which of them go with the tree. Returns the outermost paths that they take up."""
        if self._found[0] != current.digest:
            self._found = current.digest, dependencies.find(self._root, current, self._patterns)
        self.sources = {
            path: source
            for path, source in self._found[1].items()
            if dependencies.has_room(path, tree, current) and os.path.exists(source)
            if not self._only_declared or self.is_declared(path, source)
        }
        self._chains = {path: _paths_to_create(path, tree) for path in self.sources}
        return {chain[0] for chain in self._chains.values()}

    def is_declared(self, path: bytes, source: bytes) -> bool:
        """True if the config names it and it lies in the worktree, so that a container may see it."""
        is_named = self._patterns.match(path + b"/" * os.path.isdir(source))
        return is_named and dependencies.is_the_projects_own(self._root, source)

    def provide(self, current: Node, can_mount: Callable[[Sources], bool]) -> None:
        """Puts the chosen ones in place. One that is only a link to the project's code stays a link."""
        self._prepare_parents()
        sources = {}
        for path, source in self.sources.items():
            if dependencies.links_into_project(self._root, source, current):
                remove(self._copy + b"/" + path)
                start = os.path.dirname(self._root + b"/" + path)
                os.symlink(os.path.relpath(source, start), self._copy + b"/" + path)
            else:
                sources[path] = source
        folders = {path: source for path, source in sources.items() if os.path.isdir(source)}
        if folders != self.overlays:
            self.overlays = folders if folders and can_mount(folders) else {}
        for path in self.overlays:
            ensure_folder(self._copy + b"/" + path)
            empty_folder(self._copy + b"/" + path)
        self._mirror.update({path: source for path, source in sources.items() if path not in self.overlays})

    def _prepare_parents(self) -> None:
        """Creates the ignored folders that lead to dependencies, and removes anything else in them."""
        needed = {path for chain in self._chains.values() for path in chain}
        for folder in sorted(needed - self._chains.keys()):
            ensure_folder(self._copy + b"/" + folder)
            for name in os.listdir(self._copy + b"/" + folder):
                if folder + b"/" + name not in needed:
                    remove(b"/".join((self._copy, folder, name)))


def _paths_to_create(path: bytes, tree: Node) -> list[bytes]:
    """Returns the ancestors of `path` that the tree lacks, outermost first, and then `path`."""
    chain = [path]
    while (parent := os.path.dirname(chain[0])) and not Lookup(tree).folder(parent).listing:
        chain.insert(0, parent)
    return chain
