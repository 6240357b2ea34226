"""Fingerprints the checkout to verify, both with and without a file of attestations saved in it."""

from collections.abc import Sequence
from functools import cache

from proofrund.attest import dsse, saved
from proofrund.attest.statements import SavedAs
from proofrund.kernel.errors import ConfigError
from proofrund.kernel.fingerprint.rereading import differences, reread
from proofrund.kernel.fingerprint.subjects import Subject
from proofrund.kernel.fingerprint.tree import Lookup, Node
from proofrund.kernel.fingerprint.tree_edits import with_files
from proofrund.kernel.log.keys import PublicKey
from proofrund.kernel.text import storable


class Checkout:
    def __init__(
        self, root: bytes, ignore: tuple[str, ...], file: bytes | None, trusted: Sequence[PublicKey]
    ) -> None:
        self._root, self._trusted = root, trusted
        self.head, self.tree = reread(root, ignore)
        path = saved.path_in(root, file) if file else None
        # Only a .jsonl file is left out. Named `os.py`, even pure evidence would change what the code does.
        self._file = path if path and path.endswith(b".jsonl") else None
        self.trees = cache(self._trees)

    def digests(self, subject: Subject, saved_as: SavedAs | None) -> set[str]:
        """Returns each digest that a check's inputs have here, with or without the saved attestations."""
        try:
            found = [subject.of(tree) for tree in self.trees(saved_as)]
        except ConfigError:  # the inputs match no file here
            return set()
        return {files.digest.hex() for files in found if not files.unreadable}

    def uncommitted(self) -> list[str]:
        """Returns the paths that differ from HEAD, apart from the file of attestations."""
        paths = differences(self._root, self.head, self.trees(None)[-1]) if self.head else ()
        return [storable(path) for path in paths]

    def _trees(self, saved_as: SavedAs | None) -> list[Node]:
        """Returns the current tree and, if it differs, the tree before the attestations were saved in it."""
        paths = {self._file, saved_as.path.encode() if saved_as else None}
        before = with_files(self.tree, {path: None for path in paths if path and self._is_evidence(path)})
        if saved_as and saved_as.displaced and not Lookup(before).leaf(saved_as.path.encode()):
            before = with_files(before, {saved_as.path.encode(): bytes.fromhex(saved_as.displaced)})
        return [self.tree] if before is self.tree else [self.tree, before]

    def _is_evidence(self, path: bytes) -> bool:
        """True if the file holds only envelopes, each exactly as a trusted signer wrote it."""
        opened = [
            dsse.unwrap(line, self._trusted) for line in saved.covered_lines(self._root, self.tree, path)
        ]
        return bool(opened) and all(each and each.is_bare for each in opened)
