"""Keeps versions of the code readable after the worktree has changed, and safe from `git gc`.

A SQLite index holds each version's folder listings. A file that HEAD holds byte for byte stays in git,
where a ref pins HEAD's tree. Any other file is copied into the archive's own folder.
"""

import io
import os
import sqlite3
import stat
import tempfile
import weakref
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from hashlib import sha256

from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.tree import EXECUTABLE, FILE, FOLDER, SYMLINK, Leaf, Lookup, Node
from proofrund.kernel.fingerprint.tree_edits import with_files
from proofrund.kernel.host import git, locks
from proofrund.kernel.host.files import contents, write_atomically
from proofrund.kernel.log import listings
from proofrund.kernel.scratch import archive_index
from proofrund.kernel.scratch.archive_index import INDEX, OtherIndex
from proofrund.kernel.scratch.checkouts import ATTRIBUTES, Checkouts, is_attributes
from proofrund.kernel.scratch.pins import pin
from proofrund.kernel.scratch.respelling import respelt
from proofrund.kernel.text import printable, some_of, storable

_BATCH = 200

_File = tuple[bytes, Leaf]


class Archive:
    """One worktree's archive.

    A folder is recorded only once everything below it is stored, and all that is read is verified against
    its hash. An instance holds a shared lock from its first use until it is dropped, so no other instance
    can prune meanwhile.
    """

    def __init__(
        self, root: bytes, git_dir: bytes, home: bytes, other_home: bytes | None = None, can_pin: bool = True
    ) -> None:
        """What this archive lacks is read from the one in `other_home`."""
        self.root = root
        self.git_dir = git_dir
        self.folder = home + b"/archive"
        self._other = (other_home or home) + b"/archive"
        self._can_pin = can_pin
        self._locked_folder: int | None = None

    def exists(self) -> bool:
        return os.path.isdir(self.folder)

    @contextmanager
    def alone(self) -> Iterator[bool]:
        """Yields whether this is the only instance in use. If so, others wait until the block ends."""
        fd = self._lock()
        # A failed upgrade drops the shared lock. Taking turns keeps others from upgrading until it is back.
        with locks.locked_folder(self.git_dir):
            try:
                yield locks.try_lock(fd)
            finally:
                locks.lock(fd, shared=True)

    def keep(self, tree: Node) -> None:
        """Stores a version, so that `tree(digest)` can load it and all its files can be read."""
        if tree.unreadable:
            raise ProofRunError(f"cannot read {printable(tree.unreadable[0])}")
        nodes: dict[bytes, Node] = {}
        files: dict[bytes, _File] = {}

        def has_file(digest: bytes) -> bool:
            return bool(database.execute("SELECT 1 FROM contents WHERE digest = ?", (digest,)).fetchone())

        def visit(node: Node, prefix: bytes) -> None:
            if node.digest not in nodes and not listings.has_node(database, node.digest):
                nodes[node.digest] = node
                for name, leaf in node.entries().items():
                    if leaf[:1] == FOLDER:
                        visit(node.folders[name], prefix + name + b"/")
                    elif not has_file(leaf[1:]):
                        files[leaf[1:]] = prefix + name, leaf

        with self.database() as database:
            visit(tree, b"")
            preserved = self._preserve(list(files.values())) if files else []
            database.executemany("INSERT OR IGNORE INTO contents VALUES (?, ?)", sorted(preserved))
            for node in nodes.values():
                listings.add_node(database, node)

    def tree(self, digest: str) -> Node:
        with self.database() as database:
            found = archive_index.load_tree(database, bytes.fromhex(digest))
        if not (found := found or OtherIndex(self._other).tree(digest)):
            raise ProofRunError(f"the snapshot {digest[:12]} is no longer in {printable(self.folder)}")
        return found

    def revision(self, rev: str, current: Node) -> tuple[str, Node]:
        """Returns the commit's id, and the tree that a checkout of it would have."""
        found = b"" if rev.startswith("-") or "\0" in rev else self._object_named(rev)
        # Peeled in a second step, since a suffix would become part of a search such as ":/text".
        commit = found and self._object_named(found.decode() + "^{commit}")
        if not commit:
            raise ProofRunError(f"{printable(rev) or 'an empty name'} is not a commit in this repository")
        checkouts = Checkouts(self.root, {})
        return commit.decode(), self._version(checkouts, checkouts.committed(commit), current)

    def staged(self, index_file: bytes | None, current: Node) -> Node:
        """Returns the tree that a checkout of the index would have.

        In a sparse checkout it lacks the files outside the cone, so a staged change to one is an error.
        """
        env = {"GIT_INDEX_FILE": os.fsdecode(index_file)} if index_file else {}
        if index_file and not os.path.isfile(os.path.join(self.root, index_file)):
            raise ProofRunError(f"there is no index at {printable(index_file)}")
        checkouts = Checkouts(self.root, env)
        entries, here = checkouts.staged(), Lookup(current)
        if absent := [path for path in checkouts.left_out_changes(entries) if not here.leaf(path)]:
            raise ProofRunError(
                f"this sparse checkout leaves out staged changes to {some_of(list(map(storable, absent)))}, "
                "so no check can test them; run `git sparse-checkout add` with their folders, "
                "or `git sparse-checkout disable`"
            )
        return self._version(checkouts, entries, current)

    def add(self, data: bytes, kind: bytes = FILE) -> Leaf:
        self._lock()
        digest = sha256(data).digest()
        if contents(self._path_of(digest)) != data:
            write_atomically(self._path_of(digest), data)
        return kind + digest

    def add_file(self, path: bytes) -> Leaf:
        """Stores the regular file or symlink at an absolute path, and returns its leaf."""
        mode = os.lstat(path).st_mode
        if stat.S_ISLNK(mode):
            return self.add(os.readlink(path), SYMLINK)
        if (data := contents(path)) is None:
            raise ProofRunError(f"{printable(path)} is not a regular file")
        return self.add(data, EXECUTABLE if mode & stat.S_IXUSR else FILE)

    def read(self, path: bytes, leaf: Leaf) -> bytes:
        return next(self.read_all([(path, leaf)]))[2]

    def read_all(self, files: Sequence[_File]) -> Iterator[tuple[bytes, Leaf, bytes]]:
        """Yields each file's path, leaf and bytes. The order may differ, so that git can read in batches."""
        elsewhere = []
        for path, leaf in files:
            if (data := self._on_disk(path, leaf)) is None:
                elsewhere.append((path, leaf))
            else:
                yield path, leaf, data
        for batch in _batches(elsewhere):
            yield from self._from_git(batch)

    def _on_disk(self, path: bytes, leaf: Leaf) -> bytes | None:
        for read, place in (
            (os.readlink if leaf[:1] == SYMLINK else contents, self.root + b"/" + path),
            (contents, self._path_of(leaf[1:])),
            (contents, self._other + b"/contents/" + leaf[1:].hex().encode()),
        ):
            with suppress(OSError):
                if (data := read(place)) is not None and sha256(data).digest() == leaf[1:]:
                    return data
        return None

    def _from_git(self, files: Sequence[_File]) -> Iterator[tuple[bytes, Leaf, bytes]]:
        digests = [leaf[1:] for _, leaf in files]
        with self.database() as database:
            known = archive_index.object_ids(database, digests)
        if lacking := set(digests) - known.keys():
            known |= OtherIndex(self._other).object_ids(lacking)
        request = b"".join([(known.get(leaf[1:]) or _in_index(path)) + b"\n" for path, leaf in files])
        answer = io.BytesIO(git.ask(self.root, "--no-replace-objects", "cat-file", "--batch", stdin=request))
        for path, leaf in files:
            size = answer.readline().split()[-1]
            data = answer.read(int(size) + 1)[:-1] if size.isdigit() else None
            if data is None or sha256(data).digest() != leaf[1:]:
                raise ProofRunError(
                    f"cannot read {printable(path)}: neither the worktree nor the archive has that version"
                )
            yield path, leaf, data

    def _preserve(self, files: Sequence[_File]) -> list[tuple[bytes, bytes]]:
        """Stores the files that HEAD does not hold byte for byte. Returns each digest with its git id."""
        held = self._pin_head([path for path, _ in files])
        object_format = self._object_format

        def preserve(batch: Sequence[_File]) -> list[tuple[bytes, bytes]]:
            rows = []
            for _, leaf, data in self.read_all(batch):
                object_id = git.blob_id(data, object_format)
                if object_id not in held:
                    self.add(data)
                rows.append((leaf[1:], object_id))
            return rows

        with ThreadPoolExecutor(2) as pool:
            return [row for rows in pool.map(preserve, _batches(files)) for row in rows]

    def _pin_head(self, paths: Sequence[bytes]) -> set[bytes]:
        """Pins HEAD's tree with a ref, and returns its object ids, at least those at `paths`.

        The ref points to a tree, so it appears in no history. With a read-only git directory, HEAD and its
        reflog keep the objects until the versions move to the log's archive.
        """
        if not (tree := self._object_named("HEAD^{tree}")):
            return set()
        only = [b":(literal)" + path for path in paths] if len(paths) <= _BATCH else []
        held = {object_id for _, object_id in Checkouts(self.root, {}).committed(tree, only).values()}
        return held if held and (not self._can_pin or pin(self.root, self.git_dir, tree)) else set()

    def _version(self, checkouts: Checkouts, entries: git.Entries, current: Node) -> Node:
        """Archives and returns the tree that a checkout of `entries` would have."""
        current = with_files(current, dict.fromkeys(current.unreadable))
        self.keep(current)
        with self.database() as database:
            object_ids = dict(database.execute("SELECT digest, object_id FROM contents"))
        tree = with_files(current, self._changes(checkouts, entries, current, object_ids))
        self.keep(tree)
        return tree

    def _changes(
        self, checkouts: Checkouts, entries: git.Entries, current: Node, object_ids: Mapping[bytes, bytes]
    ) -> dict[bytes, Leaf | None]:
        """Returns the edits that turn `current` into a checkout of `entries`.

        Only the files that differ are checked out.
        """

        def is_here(path: bytes, mode: bytes, object_id: bytes) -> bool:
            leaf = here.get(path, b"")
            return git.MODES.get(leaf[:1]) == mode and object_ids.get(leaf[1:]) == object_id

        here = dict(current.walk())
        entries = respelt(checkouts.folder, entries, here)
        submodules = {path: entry[1] for path, entry in entries.items() if entry[0] == git.SUBMODULE}
        inside = tuple(path + b"/" for path in submodules)
        changes: dict[bytes, Leaf | None] = {
            path: None
            for path in (here.keys() - entries.keys()) | submodules.keys()
            if not path.startswith(inside)
        }
        differing = {
            path
            for path, (mode, object_id) in entries.items()
            if mode != git.SUBMODULE and not is_here(path, mode, object_id)
        }
        reattributed = tuple(
            path.removesuffix(ATTRIBUTES) for path in (*changes, *differing) if is_attributes(path)
        )
        if reattributed:
            differing |= {path for path in entries if path.startswith(reattributed)} - submodules.keys()
        if absent := differing - here.keys():
            differing -= absent & checkouts.left_out()
        if differing:
            with tempfile.TemporaryDirectory(prefix=b"proofrun-") as temporary:
                folder = checkouts.check_out(entries, differing, temporary, bool(reattributed))
                changes |= {path: self.add_file(folder + b"/" + path) for path in differing}
        for path, commit in submodules.items():
            now = Lookup(current).folder(path)
            if inner := checkouts.submodule(path):
                found = self._changes(inner, inner.committed(commit), now, object_ids)
            else:
                found = dict.fromkeys(dict(now.walk()))
            changes |= {path + b"/" + name: leaf for name, leaf in found.items()}
        return changes

    def _object_named(self, name: str) -> bytes:
        found = git.ask(self.root, "rev-parse", "--quiet", "--verify", name, ok=(0, 1, 128)).strip()
        return found if found.isalnum() else b""

    @cached_property
    def _object_format(self) -> str:
        return git.ask(self.root, "rev-parse", "--show-object-format").decode().strip()

    def _lock(self) -> int:
        """Takes the shared lock on first use, and returns the descriptor that holds it."""
        if self._locked_folder is None:
            os.makedirs(self.folder, 0o700, exist_ok=True)
            fd = os.open(self.folder, os.O_RDONLY)
            weakref.finalize(self, os.close, fd)
            locks.lock(fd, shared=True)
            self._locked_folder = fd
        return self._locked_folder

    def _path_of(self, digest: bytes) -> bytes:
        return self.folder + b"/contents/" + digest.hex().encode()

    @contextmanager
    def database(self) -> Iterator[sqlite3.Connection]:
        try:
            self._lock()
            with closing(sqlite3.connect(self.folder + INDEX, timeout=60)) as database, database:
                database.executescript(archive_index.SCHEMA)
                yield database
        except (sqlite3.Error, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise ProofRunError(f"this needs to write to {printable(self.folder)}: {cause}") from None


def _in_index(path: bytes) -> bytes:
    """Names the staged version, which is all that can be read of a file that a sandbox masks."""
    return b"" if b"\n" in path else b":0:" + path


def _batches(files: Sequence[_File]) -> list[Sequence[_File]]:
    return [files[start : start + _BATCH] for start in range(0, len(files), _BATCH)]
