"""Finds how the disk spells a path, on file systems where several spellings name one file.

That is the default on macOS, which ignores both case and whether accents are composed.
"""

import os
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cache, lru_cache
from typing import Literal

Lister = Callable[[bytes], Collection[bytes]]

_MAX_PATH = 4096
_CODEC = "utf-8", "surrogateescape"


def composed(name: bytes) -> bytes:
    """Returns the name with each accent joined to its letter, which is how git stores it on macOS."""
    return name if name.isascii() else _normalised("NFC", name)


def folded(name: bytes) -> bytes:
    """Returns a value that all the spellings of a name share."""
    if name.isascii():
        return name.lower()
    return composed(_normalised("NFD", name).decode(*_CODEC).casefold().encode(*_CODEC))


def has_other_spellings(path: bytes) -> bool:
    """True if the file system also finds the path's last name in another case or with other accents."""
    folder, name = os.path.split(path)
    others = {name.decode(*_CODEC).swapcase().encode(*_CODEC)}
    if not name.isascii():
        others |= {composed(name), _normalised("NFD", name)}
    return any(is_one_file(path, os.path.join(folder, other)) for other in others - {name})


def is_one_file(path: bytes, other: bytes) -> bool:
    with suppress(OSError, ValueError):
        return os.path.samestat(os.lstat(other), os.lstat(path))
    return False


def as_on_disk(path: bytes) -> bytes:
    """Returns an absolute path, spelt as its folders list it. A part that does not exist is left as it is."""
    if len(path) < _MAX_PATH and _may_be_misspelt(path):
        return b"/" + below(b"/", path[1:], os.listdir)
    return path


def below(top: bytes, path: bytes, names_in: Lister) -> bytes:
    """Returns the disk's spelling of a path relative to `top`."""
    found = b""
    for name in path.split(b"/"):
        folder = os.path.join(top, found)
        with suppress(OSError, ValueError):
            if has_other_spellings(folder + name) and name not in (names := names_in(folder)):
                wanted = folded(name)
                name = next((each for each in names if folded(each) == wanted), name)
        found += name + b"/"
    return found[:-1]


def with_folders(path: bytes) -> list[bytes]:
    """Returns each folder on a relative path, outermost first, and then the path."""
    names = path.split(b"/")
    return [b"/".join(names[: end + 1]) for end in range(len(names))]


def remembering_lister() -> Lister:
    """Returns a function for `below` that lists each folder once."""

    @cache
    def names_in(folder: bytes) -> Collection[bytes]:
        return set(os.listdir(folder))

    return names_in


@lru_cache(maxsize=1024)  # so that a status makes no system call for it on other file systems
def _may_be_misspelt(path: bytes) -> bool:
    return any(has_other_spellings(b"/" + each) for each in with_folders(path[1:]))


def _normalised(form: Literal["NFC", "NFD"], name: bytes) -> bytes:
    import unicodedata  # few paths need it

    return unicodedata.normalize(form, name.decode(*_CODEC)).encode(*_CODEC)
