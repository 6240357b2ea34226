"""Relates the context of a run in one worktree to what another worktree has."""

import os
from collections.abc import Iterable
from contextlib import suppress

from proofrund.kernel.context.packages import names_in, node_state_files
from proofrund.kernel.context.parts import ABSENT, FILE_KINDS, Context, Kind, Part
from proofrund.kernel.log.folders import common_dir_of, git_dir_of
from proofrund.kernel.log.records import Receipt

_NODE_MODULES = b"node_modules"


def with_our_node_modules(parts: list[Part], root: bytes) -> list[Part]:
    """A worktree inside a checkout may use that checkout's packages. Any other one needs its own."""
    node = {part.place: part for part in parts if part.kind is Kind.NODE}
    own = node.get(_NODE_MODULES)
    if own and own.items:
        return parts
    for place, around in node.items():
        checkout = os.path.dirname(place)
        if not place.startswith(b"/") or not _are_worktrees(checkout, root):
            continue
        if not root.startswith(checkout + b"/") or node_state_files(root + b"/" + _NODE_MODULES):
            rest = [part for part in parts if part not in (own, around)]
            return [*rest, Part(Kind.NODE, _NODE_MODULES, around.items)]
    return parts


def own_python_places(receipt: Receipt, parts: list[Part], root: bytes) -> set[bytes]:
    """Returns the packages folders of this worktree's environments that could replace an outside one.

    One can if it has the command's program, or lies where the receipt's lay in another checkout.
    """
    used = [part.place for part in parts if part.kind is Kind.PYTHON]
    if not used or not all(place.startswith(b"/") for place in used):
        return set()
    found = set()
    for name in names_in(root):
        if os.access(b"%b/%b/pyvenv.cfg" % (root, name), os.F_OK):
            program = b"%b/%b/bin/%b" % (root, name, receipt.command[0].encode())
            if os.access(program, os.F_OK) or any(b"/%b/lib/" % name in place for place in used):
                found |= {
                    b"%b/lib/%b/site-packages" % (name, each)
                    for each in names_in(b"%b/%b/lib" % (root, name))
                }
    return found


def is_hidden_dotenv(name: bytes, context: Context, root: bytes) -> bool:
    """True for the `.env` of a checkout around a worktree, if the run had one of its own."""
    is_of_a_checkout = name.startswith(b"/") and _are_worktrees(os.path.dirname(name), root)
    return is_of_a_checkout and b".env" in context.items_of(Kind.DOTENV)


def read_only_by(one: Context, other: Context) -> set[bytes]:
    """Returns the worktree's ignored files that one run read, and that the other says nothing of."""
    read = {name for name in one.items_of(Kind.READ) if not name.startswith(b"/")}
    return read and read - other.items_of(*FILE_KINDS).keys()


def with_what_is_lacking(parts: list[Part], theirs: Iterable[Part], root: bytes) -> list[Part]:
    """Adds the files and environments in `theirs` that are missing here, since a failure may be due to that.

    It then does not count in a worktree that has them. What the run used from another worktree is no lack.
    """
    read = Context(parts).items_of(Kind.READ)
    places_used = {part.place for part in parts}
    outside = [path for path in (*read, *places_used) if path.startswith(b"/")]

    def is_lacking(name: bytes) -> bool:
        if name.startswith(b"/") or name in places_used or os.path.exists(root + b"/" + name):
            return False
        checkouts = (path.removesuffix(b"/" + name) for path in outside if path.endswith(b"/" + name))
        return not any(_are_worktrees(checkout, root) for checkout in checkouts)

    names, places = set(), set()
    for part in theirs:
        if part.kind is Kind.READ:
            names |= {name for name, value in part.items.items() if value}
        elif part.kind in (Kind.PYTHON, Kind.NODE) and part.items:
            places.add((part.kind, part.place))
    return [
        *(part for part in parts if part.kind is not Kind.READ),
        Part(Kind.READ, b"", read | dict.fromkeys(filter(is_lacking, names - read.keys()), ABSENT)),
        *(Part(kind, place, {}) for kind, place in sorted(places) if is_lacking(place)),
    ]


def _are_worktrees(one: bytes, other: bytes) -> bool:
    """True if both folders are roots of worktrees of one repository."""
    with suppress(OSError):
        return common_dir_of(git_dir_of(one)) == common_dir_of(git_dir_of(other))
    return False
