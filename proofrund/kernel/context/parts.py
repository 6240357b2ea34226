"""What a context is made of, and how two states of it differ."""

from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

import msgspec

Items = dict[bytes, bytes]
"""A value for each file, package or other thing in a part."""

ABSENT = b""
UNSETTLED = b"?"
"""The value of something that changed during the run. It equals no present value."""


class Kind(StrEnum):
    PYTHON = "python"
    """The packages in one folder of Python's search path."""
    NODE = "node"
    """The packages in one `node_modules`."""
    PROGRAM = "program"
    IMAGE = "image"
    """The id of the container image whose name is the place."""
    DOTENV = "dotenv"
    READ = "read"
    """Files that the run read or looked for, and that no fingerprint covers."""
    WRITTEN = "written"
    """Ignored files that the run left."""
    OUTPUT = "output"
    """The files that the check's `outputs` name, and the folders that hold them."""
    USED_PACKAGE = "used package"
    """The digest of a folder or file that the check uses, although its `inputs` leave it out."""
    GIT = "git"
    """HEAD and the index. With the place `branch` or `tags`, that."""
    FOLDERS = "folders"
    """The folders beside the config. A failed run has this part, since it may have lacked one."""
    LEFTOVER = "leftover"
    """Earlier outputs that a failed run had. Only their going counts, since a clean build may cure it."""
    STAGED = "staged"
    """Marks a run that built in a scratch copy, and so says nothing of the worktree's own build."""
    OTHERS_DOTENV = "another key's dotenv"
    """Is never recorded. Stands for a `.env` that was hashed with another key."""
    LOST = "lost"
    """Stands for a context that is no longer stored."""
    PLATFORM = "platform"
    """The OS and architecture. Only a context that was sent to another machine has this part."""
    UNSHARED = "unshared"
    """Stands for something that stayed on the machine where the run was."""


FILE_KINDS = frozenset({Kind.READ, Kind.WRITTEN, Kind.OUTPUT})


class Part(msgspec.Struct, frozen=True, eq=False, weakref=True):
    """Paths are relative to the worktree's root, or absolute where they lie outside it."""

    kind: Kind
    place: bytes
    items: Items


class Context(msgspec.Struct, frozen=True, eq=False, omit_defaults=True):
    parts: list[Part] = []
    junit: dict[str, str] = {}
    """The digest of each JUnit report that was read, so that a later run on the same code can reuse it."""
    backdated: dict[bytes, int] = {}
    """Sources that changed but kept an old mtime, with that mtime. Later runs are doubted until it moves."""
    disowned: list[bytes] = []
    """Files once taken for outputs, which another program writes and no check reads. They do not count."""

    def items_of(self, *kinds: Kind) -> Items:
        return {
            name: value for part in self.parts if part.kind in kinds for name, value in part.items.items()
        }

    def unsettled(self) -> list["Change"]:
        return [
            Change(part.kind, part.place, name, value, value)
            for part in self.parts
            for name, value in part.items.items()
            if value == UNSETTLED
        ]

    def encoded(self) -> bytes:
        """Equal contexts get equal bytes."""
        parts = [Part(part.kind, part.place, dict(sorted(part.items.items()))) for part in self.parts]
        return msgspec.msgpack.encode(Context(parts, self.junit, self.backdated, self.disowned))


NO_CONTEXT = Context()
"""That of a receipt from before contexts were recorded. It always matches in its own worktree."""
LOST_CONTEXT = Context([Part(Kind.LOST, b"", {b"": UNSETTLED})])


class Change(NamedTuple):
    kind: Kind
    place: bytes
    name: bytes
    then: bytes
    now: bytes


class Comparison(NamedTuple):
    """A receipt's context, and how the present differs from it."""

    context: Context
    changes: Sequence[Change] = ()


def changes_in(part: Part, now: Items) -> Iterator[Change]:
    for name in sorted(_differing(part.items, now)):
        yield Change(part.kind, part.place, name, part.items.get(name, ABSENT), now.get(name, ABSENT))


def _differing(then: Items, now: Items) -> Iterable[bytes]:
    if then == now:
        return ()
    return (name for name in then.keys() | now.keys() if then.get(name, ABSENT) != now.get(name, ABSENT))


def ran_elsewhere(later: Comparison, earlier: Context) -> bool:
    """True if a later run, whose context no longer holds, leaves an earlier one standing.

    It does if the two are known to have had different contexts. Otherwise the later run may only have seen
    more of the same context, and the earlier receipt is blind to what has now changed.
    """
    files = earlier.items_of(*FILE_KINDS)
    places = {(part.kind, part.place): part.items for part in earlier.parts}

    def is_known(change: Change) -> bool:
        if change.kind in FILE_KINDS:
            return change.name in files
        if change.kind is Kind.PROGRAM:
            return change.name in places.get((change.kind, change.place), ())
        return change.kind in (Kind.STAGED, Kind.PLATFORM) or (change.kind, change.place) in places

    changes = [change for change in later.changes if change.kind is not Kind.FOLDERS] or later.changes
    return any(map(is_known, changes)) or all(c.kind is Kind.READ and c.now == ABSENT for c in changes)


def read_the_same(one: Context, other: Context) -> bool:
    """True if two contexts that both hold cannot be told apart by the files that they name."""
    one_read, other_read = (
        {name for name, value in c.items_of(Kind.READ).items() if value} for c in (one, other)
    )
    return one_read <= other.items_of(*FILE_KINDS).keys() and other_read <= one.items_of(*FILE_KINDS).keys()
