"""Builds a new tree by setting or removing files in an existing one."""

from collections.abc import Mapping

from proofrund.kernel.fingerprint.tree import EMPTY, Leaf, Node


def with_files(tree: Node, changes: Mapping[bytes, Leaf | None]) -> Node:
    """Returns `tree` with each path set to its leaf, or removed if the leaf is None.

    A path that is set replaces any file or folder in its way.
    """
    if not changes:
        return tree
    files, folders = tree.files(), dict(tree.folders)
    below: dict[bytes, dict[bytes, Leaf | None]] = {}
    for path, leaf in changes.items():
        name, slash, rest = path.partition(b"/")
        if slash:
            below.setdefault(name, {})[rest] = leaf
        elif leaf is None:
            files.pop(name, None)
        else:
            files[name] = leaf
            folders.pop(name, None)
    for name, inner in below.items():
        folders[name] = with_files(folders.get(name, EMPTY), inner)
        if folders[name].listing:
            files.pop(name, None)
    return Node.of(files, folders)
