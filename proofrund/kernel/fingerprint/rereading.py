"""Hashes every file again, with no cache and no file events. It is for evidence that others will verify."""

import hashlib
import os
from collections.abc import Iterator

from proofrund.kernel.fingerprint.feeds.base import Feed
from proofrund.kernel.fingerprint.hashing import no_progress
from proofrund.kernel.fingerprint.patterns import Patterns
from proofrund.kernel.fingerprint.repository import Repository
from proofrund.kernel.fingerprint.scan import Scan
from proofrund.kernel.fingerprint.tree import SYMLINK, Node, Snapshot
from proofrund.kernel.host import git
from proofrund.kernel.host.files.whole import in_pieces


def reread(root: bytes, ignore: tuple[str, ...]) -> Snapshot:
    repository = Repository(root)
    scan = Scan(repository, Patterns(ignore), Feed(), remembered={})
    scan.update(no_progress)
    return Snapshot(repository.head(), scan.tree)


def is_exactly(root: bytes, commit: str, tree: Node) -> bool:
    """True if `tree` equals the commit byte for byte.

    It does not use `git status`, which can be told to overlook a change.
    """
    return not any(differences(root, commit, tree))


def differences(root: bytes, commit: str, tree: Node) -> Iterator[bytes]:
    """Yields the paths where `tree` differs from the commit. Added and removed paths come first."""
    committed = {path: (mode, object_id) for path, mode, object_id in _committed(root, commit.encode())}
    files = dict(tree.walk())
    yield from sorted(committed.keys() ^ files.keys())
    for path, leaf in files.items():
        if path in committed and not _is_blob(root + b"/" + path, leaf, *committed[path]):
            yield path


def _is_blob(place: bytes, leaf: bytes, mode: bytes, object_id: bytes) -> bool:
    if mode != git.MODES.get(leaf[:1]):
        return False
    pieces = [(len(text := os.readlink(place)), text)] if leaf[:1] == SYMLINK else in_pieces(place)
    ours, as_blob = hashlib.sha256(), None
    for size, piece in pieces:
        as_blob = as_blob or git.blob_digest(size, "sha1" if len(object_id) == 40 else "sha256")
        as_blob.update(piece)
        ours.update(piece)
    return bool(as_blob and as_blob.hexdigest().encode() == object_id) and ours.digest() == leaf[1:]


def _committed(folder: bytes, commit: bytes, prefix: bytes = b"") -> Iterator[tuple[bytes, bytes, bytes]]:
    """Yields the path, mode and object id of each file in a commit, including those in submodules.

    A submodule that cannot be listed is yielded as one entry, which matches no file.
    """
    listing = git.ask(folder, "--no-replace-objects", "ls-tree", "-rz", commit, ok=(0, 128))
    for path, (mode, object_id) in git.entries_in(listing).items():
        inner = folder + b"/" + path
        is_checked_out = mode == git.SUBMODULE and os.path.lexists(inner + b"/.git")
        entries = list(_committed(inner, object_id, prefix + path + b"/")) if is_checked_out else []
        yield from entries or [(prefix + path, mode, object_id)]
