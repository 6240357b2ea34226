"""Finds the files that a project needs in order to run but keeps out of git, such as `node_modules`."""

import os
from collections.abc import Iterator
from contextlib import suppress

from proofrund.kernel.fingerprint.patterns import Patterns
from proofrund.kernel.fingerprint.tree import EMPTY, SYMLINK, Lookup, Node
from proofrund.kernel.host.places import state_folder
from proofrund.kernel.scratch.disk import is_within

TOOL_CACHES = (b".cache", b".vite", b".vite-temp", b".vitest", b".tmp")
"""Folders in node_modules that hold output built from some version of the project."""

_NAMES = frozenset(
    b".venv venv .virtualenv __pypackages__ .pixi .conda .eggs node_modules bower_components .yarn .pnp.cjs"
    b" .pnp.loader.mjs .npmrc vendor .bundle dbt_packages .env .envrc .python-version .tool-versions".split()
)
_GENERATED_AT_INSTALL = (b"_version.py", b"__version__.py", b".mo")
_NEVER = frozenset({b".git", b".proofrun", b"__pycache__"})


def _is_named(path: bytes, is_folder: bool, patterns: Patterns) -> bool:
    name = os.path.basename(path)
    return (
        name in _NAMES
        or name.startswith((b".env.", b".venv"))
        or name.endswith((b".egg-info", *_GENERATED_AT_INSTALL))
        or patterns.match(path + b"/" if is_folder else path)
    )


def find(root: bytes, current: Node, patterns: Patterns) -> dict[bytes, bytes]:
    """Returns the real path of each dependency, by its path in the worktree."""

    def visit(prefix: bytes, node: Node, inside: bool) -> Iterator[bytes]:
        names: set[bytes] = set()
        with suppress(OSError):
            names = set(os.listdir(root + b"/" + prefix))
        covered = node.entries()
        for name in names.difference(covered, _NEVER):
            path, place = prefix + name, root + b"/" + prefix + name
            is_folder = os.path.isdir(place)
            if inside or _is_named(path, is_folder, patterns) or os.path.exists(place + b"/pyvenv.cfg"):
                yield path
            elif is_folder and patterns.patterns and not os.path.islink(place):
                yield from visit(path + b"/", EMPTY, False)
        for name in covered.keys() & _NAMES:
            # The rule "node_modules/" does not ignore a symlink of that name.
            if covered[name][:1] == SYMLINK and os.path.isdir(root + b"/" + prefix + name):
                yield prefix + name
        for name, inner in node.folders.items():
            # `inside` is not inherited, because ignored files deeper in a tracked `vendor` are build output.
            yield from visit(prefix + name + b"/", inner, name in _NAMES)

    places = {path: os.path.realpath(root + b"/" + path) for path in visit(b"", current, False)}
    return {path: place for path, place in places.items() if os.path.isdir(place) or os.path.isfile(place)}


def has_room(path: bytes, tree: Node, current: Node) -> bool:
    """True if `tree` has the folders around a dependency, and nothing of its own at the dependency's path."""
    for name in path.split(b"/"):
        if name not in current.folders:
            return name not in tree.entries()
        if name not in tree.folders:
            return False
        tree, current = tree.folders[name], current.folders[name]
    return False


def is_the_projects_own(root: bytes, place: bytes) -> bool:
    """False for a link out of the worktree, and for the key's folder where the worktree is a home folder."""
    state = os.path.realpath(state_folder())
    return is_within(place, root) and not is_within(state, place) and not is_within(place, state)


def links_into_project(root: bytes, place: bytes, current: Node) -> bool:
    """True if a dependency is only a link to the project's own code, as a workspace package is."""
    return place == root or (
        place.startswith(root + b"/") and Lookup(current).leaf(place[len(root) + 1 :]) is not None
    )
