"""Merkle trees written as {path: text}."""

from hashlib import sha256

from proofrund.kernel.fingerprint.tree import FILE, Node


def leaf(text):
    return FILE + sha256(text.encode()).digest()


def tree(texts):
    files, folders = {}, {}
    for path, text in texts.items():
        name, slash, rest = path.partition("/")
        if slash:
            folders.setdefault(name.encode(), {})[rest] = text
        else:
            files[name.encode()] = leaf(text)
    return Node.of(files, {name: tree(inner) for name, inner in folders.items()})
