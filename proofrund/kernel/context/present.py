"""Reads the parts of a context as they are now. What it reads does not depend on who asks."""

import hmac
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from itertools import islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

from proofrund.kernel.context.file_values import FileValues
from proofrund.kernel.context.packages import Listing, names_in, node_packages, python_packages
from proofrund.kernel.context.parts import ABSENT, FILE_KINDS, Change, Items, Kind, Part, changes_in
from proofrund.kernel.context.routine_files import is_cache, is_log_or_report
from proofrund.kernel.dotenv_files import is_dotenv
from proofrund.kernel.fingerprint.tree import FOLDER
from proofrund.kernel.host import git
from proofrund.kernel.host.files import stamp_at, tick_end_ns
from proofrund.kernel.log.keys import digest_secret, key_path

_NO_SETTINGS = (b".example", b".sample", b".template", b".dist", b".bak", b".orig", b".swp", b".swo", b"~")
_LEFTOVER_SAMPLE = 32
_LONGEST_SETTLING_SECONDS = 0.05


class GitState(NamedTuple):
    """Which HEAD and index a question is about."""

    head: str | None
    git_dir: bytes
    index_file: bytes | None = None
    """A commit hook's temporary index."""
    is_staged: bool = False
    """True for a question about the staged content, and not the worktree."""


class Present:
    """For one worktree. Safe to share between threads."""

    def __init__(self, root: bytes) -> None:
        self.root = root
        self._lock = threading.RLock()
        self._files = FileValues(root, self._keyed)
        self._listings: dict[tuple[Kind, bytes], tuple[Listing, list[bytes | None]]] = {}
        self._compared = WeakKeyDictionary[Part, tuple[Items, list[Change]]]()
        self._secret: tuple[bytes | None, bytes] | None = None
        self._dotenv_above = [os.path.join(folder, b".env") for folder in folders_up(root)][1:]

    def changes(self, part: Part, state: GitState, may_watch: bool = False) -> list[Change]:
        with self._lock:
            now = self.items(part, state, may_watch)
            known = self._compared.get(part)
            if not known or known[0] is not now:
                known = self._compared[part] = now, list(changes_in(part, now))
            return known[1]

    def items(self, part: Part, state: GitState, may_watch: bool = False) -> Items:
        """Returns the present value of each item. For files, `part` says which ones to read."""
        with self._lock:
            if part.kind in FILE_KINDS:
                return self._files.values(part, may_watch)
            match part.kind:
                case Kind.PROGRAM:
                    return self._files.values(part, may_watch=False)
                case Kind.PYTHON:
                    return self._listing(part.kind, part.place, python_packages)
                case Kind.NODE:
                    return self._listing(part.kind, part.place, node_packages)
                case Kind.IMAGE:
                    from proofrund.kernel.context.images import image_now  # most projects do without it

                    name = part.place.decode(errors="replace")
                    return self._listing(part.kind, part.place, lambda _: image_now(name))
                case Kind.DOTENV:
                    return self._dotenv(part.place)
                case Kind.FOLDERS:
                    return self._listing(part.kind, part.place, _folders)
                case Kind.LEFTOVER:
                    sample = islice(part.items, _LEFTOVER_SAMPLE)
                    gone = [name for name in sample if not os.access(self.root + b"/" + name, os.F_OK)]
                    return part.items | dict.fromkeys(gone, ABSENT) if gone else part.items
                case Kind.GIT if part.place:
                    read = self._branch if part.place == b"branch" else self._tags
                    return self._listing(part.kind, state.git_dir + b"/" + part.place, read)
                case Kind.GIT:
                    index = self._listing(
                        part.kind, state.index_file or state.git_dir + b"/index", self._index
                    )
                    return {b"HEAD": (state.head or "").encode(), **index}
            return part.items if part.kind is Kind.STAGED and state.is_staged else {}

    def settle(self, parts: Iterable[Part], may_watch: bool) -> None:
        """Hashes these files so that no later question has to open one, unless it changes again."""
        with self._lock:
            for part in parts:
                self._files.values(part, may_watch)
            left_ns = self._files.settled_ns() - time.time_ns()
        if left_ns > 0:
            time.sleep(min(left_ns / 1e9, _LONGEST_SETTLING_SECONDS))
        with self._lock:
            self._files.hash_recent_again()

    def save(self) -> None:
        with self._lock:
            self._files.save()

    def close(self) -> None:
        with self._lock:
            self._files.close()

    def _listing(self, kind: Kind, place: bytes, read: Callable[[bytes], Listing]) -> Items:
        """Lists again only when one of the listing's sources has changed."""
        if known := self._listings.get((kind, place)):
            listing, stamps = known
            if stamps == [stamp_at(path) for path in listing.sources]:
                return listing.items
            del self._listings[kind, place]
        started_ns = time.time_ns()
        listing = read(os.path.join(self.root, place))
        stamps = [stamp_at(path) for path in listing.sources]
        if not any(_changed_since(path, started_ns) for path in listing.sources):
            self._listings[kind, place] = listing, stamps
        return listing.items

    def _dotenv(self, folder: bytes) -> Items:
        """Above the root only `.env` counts, which spares listing folders such as /tmp."""
        names = [path for path in self._dotenv_above if os.access(path, os.F_OK)]
        for each in folders_up(folder):
            names += [os.path.join(each, name) for name in self._listing(Kind.DOTENV, each, _dotenv_names)]
        values = {name: self._files.value(name) for name in names}
        return {name: value for name, value in values.items() if value[:1] not in (ABSENT, FOLDER)}

    def _keyed(self, value: bytes) -> bytes:
        """A plain hash would let whoever reads the context guess a short secret."""
        stamp = stamp_at(key_path())
        if not self._secret or self._secret[0] != stamp:
            self._secret = stamp, digest_secret()
        return b"k" + hmac.digest(self._secret[1], value, "sha256")

    def _index(self, index: bytes) -> Listing:
        """Git's listing is hashed and not the file, which every `git status` may rewrite."""
        entries = git.ask(self.root, "ls-files", "-sz", env={"GIT_INDEX_FILE": os.fsdecode(index)})
        return Listing({b"index": sha256(entries).digest()}, [index])

    def _branch(self, place: bytes) -> Listing:
        name = git.ask(self.root, "symbolic-ref", "-q", "HEAD", ok=(0, 1))
        git_dir = os.path.dirname(place)
        return Listing({b"branch": name or b"none"}, [git_dir + b"/HEAD", git_dir + b"/reftable"])

    def _tags(self, _: bytes) -> Listing:
        common = os.path.join(self.root, git.ask(self.root, "rev-parse", "--git-common-dir").rstrip(b"\n"))
        sources = [common + b"/" + name for name in (b"refs/tags", b"packed-refs", b"reftable")]
        sources += [folder for folder, _, _ in os.walk(sources[0])][1:]
        return Listing({b"tags": sha256(git.ask(self.root, "for-each-ref", "refs/tags")).digest()}, sources)


def folders_up(folder: bytes) -> Iterator[bytes]:
    """Yields the folder and each one above it. For a relative path the last is the empty one."""
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)


def _changed_since(path: bytes, moment_ns: int) -> bool:
    """True also if a further write could still leave the stamp as it is. A missing path asks its folder."""
    for each in folders_up(path):
        with suppress(OSError):
            return tick_end_ns(os.stat(each)) >= moment_ns
    return True


def holds_settings(name: bytes) -> bool:
    """True for the name of a `.env` file that is no template or backup."""
    return is_dotenv(name) and not name.endswith(_NO_SETTINGS)


def _dotenv_names(folder: bytes) -> Listing:
    return Listing({name: b"" for name in names_in(folder) if holds_settings(name)}, [folder])


def _folders(folder: bytes) -> Listing:
    names = [name for name in names_in(folder) if not (is_cache(name) or is_log_or_report(name + b"/"))]
    return Listing(
        {name: b"present" for name in names if os.path.isdir(os.path.join(folder, name))}, [folder]
    )
