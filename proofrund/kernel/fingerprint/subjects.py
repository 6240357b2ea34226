"""Selects a check's subject: the files that its receipts depend on."""

import os
import threading
from collections.abc import Callable, Iterator

from proofrund.kernel.config.model import Check
from proofrund.kernel.errors import ConfigError
from proofrund.kernel.fingerprint import extra_inputs
from proofrund.kernel.fingerprint.links import LinkFollower, LinkText
from proofrund.kernel.fingerprint.patterns import from_root
from proofrund.kernel.fingerprint.selection import Selection
from proofrund.kernel.fingerprint.tree import EXTRA, FOLDER, LEAF_SIZE, UNREADABLE_FOLDER, Node
from proofrund.kernel.host import files
from proofrund.kernel.host.files import Reading


class Subject:
    """The covered files, narrowed by `inputs` and widened by their symlinks and by `extra_inputs`."""

    def __init__(
        self,
        root: bytes,
        folder: bytes,
        name: str,
        check: Check,
        link_text: LinkText,
        require_covered: Callable[[Node], None],
    ) -> None:
        self._root = root
        self._folder = os.path.join(root, folder)
        self._name = name
        self._check = check
        self._inputs = from_root(check.inputs, os.fsdecode(folder))
        self._selection = Selection(self._inputs)
        self._follower = LinkFollower(root, link_text)
        self._require_covered = require_covered
        self._lock = threading.Lock()
        self.extra_readings: dict[bytes, Reading] = {}

    def matches(self, path: bytes) -> bool:
        """True if the inputs take in this covered file, without help from a symlink."""
        return not self._inputs or self._selection.patterns.match(path)

    def of(self, tree: Node) -> Node:
        """Returns the subject as a tree, given the tree of the whole worktree."""
        self._require_covered(tree)
        with self._lock:
            if self._inputs:
                inputs, links = self._selection.narrow(tree), self._selection.links
                if not inputs.listing:
                    raise self._matches_nothing(", ".join(self._check.inputs))
                tree = self._follower.widen(inputs, links, tree) if links else inputs
            if not self._check.extra_inputs:
                return tree
            self.extra_readings = dict(self._read_extras())
            extras = {name: reading[:LEAF_SIZE] for name, reading in self.extra_readings.items()}
            return Node.of(tree.files() | extras, tree.folders)

    def require_every_input(self, tree: Node, ignored: Callable[[], list[bytes]]) -> None:
        """Raises ConfigError if an `inputs` pattern matches no file, or an extra input looks mistaken.

        With one misspelt pattern among good ones, a PASS would survive changes to the intended files.
        """
        self._require_covered(tree)
        for typed in self._check.extra_inputs:
            extra_inputs.refuse_absolute(self._folder, typed)
            extra_inputs.refuse_shallow(self._folder, typed, ignored)
        with self._lock:
            for typed, pattern in zip(self._check.inputs, self._inputs, strict=True):
                if not typed.startswith("!") and not self._selection.finds(pattern, tree):
                    raise self._matches_nothing(typed)

    def _matches_nothing(self, pattern: str) -> ConfigError:
        return ConfigError(
            f"the inputs of {self._name} ({pattern}) match no file; for an ignored file use extra_inputs"
        )

    def _read_extras(self) -> Iterator[tuple[bytes, Reading]]:
        for path in extra_inputs.paths(self._folder, self._check.extra_inputs):
            name = EXTRA + os.path.relpath(path, self._root)
            reading = files.reread(path, self.extra_readings.get(name))
            if reading and reading[:1] != FOLDER:
                yield name, reading
            elif reading and not os.access(path, os.R_OK):
                yield name, UNREADABLE_FOLDER
            elif reading and (link := files.read_link(path)):  # A symlink to a folder, such as `latest`.
                yield name, link
