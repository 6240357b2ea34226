"""Finding what a project needs in order to run, but keeps out of git."""

import os
from collections.abc import Iterator
from contextlib import suppress

from proofrund.core.patterns import Patterns
from proofrund.core.tree import EMPTY, SYMLINK, Lookup, Node

TOOL_CACHES = (b".cache", b".vite", b".vite-temp", b".vitest", b".tmp")
"""In node_modules, these hold what was built from some version of the project."""

_NAMES = frozenset(
    b".venv venv .virtualenv __pypackages__ .pixi .conda .eggs node_modules bower_components .yarn .pnp.cjs"
    b" .pnp.loader.mjs .npmrc vendor .bundle dbt_packages .env .envrc .python-version .tool-versions".split()
)
_NEVER = frozenset({b".git", b".proofrun", b"__pycache__"})


def is_dependency(path: bytes, is_folder: bool, patterns: Patterns) -> bool:
    """By its name alone."""
    name = os.path.basename(path)
    return (
        name in _NAMES
        or name.startswith((b".env.", b".venv"))
        or name.endswith(b".egg-info")
        or patterns.match(path + b"/" * is_folder)
    )


def find(root: bytes, tree: Node, current: Node, patterns: Patterns) -> dict[bytes, bytes]:
    """The real place of each dependency that `tree` leaves room for, by its path in the worktree."""

    def visit(prefix: bytes, now: Node, wanted: Node, inside: bool) -> Iterator[bytes]:
        names: list[bytes] = []
        with suppress(OSError):
            names = os.listdir(root + b"/" + prefix)
        covered = now.entries()
        if wanted.digest != now.digest or len(names) != len(covered):
            taken = wanted.entries()
            for name in set(names) - taken.keys() - _NEVER:
                path, place = prefix + name, root + b"/" + prefix + name
                is_folder = os.path.isdir(place)
                if name in covered:
                    # The rule "node_modules/" does not ignore a symlink of that name.
                    if covered[name][:1] == SYMLINK and is_folder and name in _NAMES:
                        yield path
                elif (
                    inside
                    or is_dependency(path, is_folder, patterns)
                    or os.path.exists(place + b"/pyvenv.cfg")
                ):
                    yield path
                elif is_folder and patterns.patterns and not os.path.islink(place):
                    yield from visit(path + b"/", EMPTY, EMPTY, False)
        for name in now.folders.keys() & wanted.folders.keys():
            # Not inherited: deeper in a tracked `vendor`, what is ignored is build output.
            within = name in _NAMES or patterns.match(prefix + name + b"/")
            yield from visit(prefix + name + b"/", now.folders[name], wanted.folders[name], within)

    places = {path: os.path.realpath(root + b"/" + path) for path in visit(b"", current, tree, False)}
    return {path: place for path, place in places.items() if os.path.isdir(place) or os.path.isfile(place)}


def is_covered(root: bytes, place: bytes, current: Node) -> bool:
    """Whether a dependency is only a link to the project's own code, as a workspace package is."""
    return place == root or (
        place.startswith(root + b"/") and Lookup(current).leaf(place[len(root) + 1 :]) is not None
    )
