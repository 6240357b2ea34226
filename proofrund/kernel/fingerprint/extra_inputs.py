"""Finds a check's `extra_inputs` on disk, and rejects patterns that are probably mistakes.

An extra input is allowed to be missing, so a mistaken pattern would otherwise go unnoticed.
"""

import glob
import os
import re
from collections.abc import Callable, Iterable
from itertools import filterfalse

from proofrund.kernel.errors import ConfigError
from proofrund.kernel.fingerprint.caches import is_cache
from proofrund.kernel.fingerprint.wildcards import compiled, trimmed
from proofrund.kernel.text import printable

_NAME_THAT_GLOB_MISREADS = rb"(?<![^/])[^/\[\\]*+[\[\\][^/]*+"


def paths(folder: bytes, patterns: Iterable[str]) -> set[bytes]:
    """Returns the matching absolute paths, with everything inside matching folders. Some may not exist.

    Bytecode and caches are left out, unless the pattern names them.
    """
    wanted: set[bytes] = set()
    for pattern in patterns:
        tops = _matches(folder, pattern.removeprefix("!"))
        if pattern.startswith("!"):
            wanted -= _with_contents(tops, lambda _: False)
        else:
            wanted |= _with_contents(_outside_caches(tops, folder, pattern), is_cache)
    return wanted


def _outside_caches(matches: set[bytes], folder: bytes, pattern: str) -> set[bytes]:
    """Returns the matches, without those that a wildcard found in a cache."""
    start = os.path.expanduser(b"~") if pattern.startswith("~/") else folder
    named = {*start.split(b"/"), *os.fsencode(pattern).split(b"/")}
    return {path for path in matches if not any(map(is_cache, set(path.split(b"/")) - named))}


def _with_contents(tops: set[bytes], is_skipped: Callable[[bytes], bool]) -> set[bytes]:
    found = set(tops)
    for top in tops:
        for inner, folders, names in os.walk(top):
            folders[:] = filterfalse(is_skipped, folders)
            found.update(os.path.join(inner, name) for name in (*folders, *filterfalse(is_skipped, names)))
    return found


def refuse_absolute(folder: bytes, pattern: str) -> None:
    """Rejects a pattern that looks like an absolute path and matches nothing in `folder`.

    A leading slash means `folder`, but someone who writes /etc/hosts does not intend that.
    """
    top = re.match(r"/[^/]+/", pattern)
    if top and os.path.isdir(top[0]) and not any(map(os.path.lexists, _matches(folder, pattern))):
        raise ConfigError(
            f"the extra input {pattern} looks like an absolute path, and is not in the config's folder; "
            f"write {pattern.lstrip('/')} for a file that will be, or start with ../ or ~/ for one outside"
        )


def refuse_shallow(folder: bytes, pattern: str, ignored: Callable[[], Iterable[bytes]]) -> None:
    """Rejects a pattern with no slash that would miss an ignored file in a subfolder.

    In .gitignore such a pattern matches at any depth, but as a glob it does not. `ignored` returns paths
    relative to `folder`.
    """
    is_plain_name = os.path.lexists(os.path.join(folder, os.fsencode(pattern)))
    if is_plain_name or "/" in pattern.rstrip("/") or pattern.startswith("!"):
        return
    for path in filter(compiled(pattern).fullmatch, ignored()):
        if b"/" in path.rstrip(b"/"):
            raise ConfigError(
                f"the extra input {pattern} would miss {printable(path)}; "
                f"write **/{pattern} for any depth, or /{pattern} for the config's folder alone"
            )


def _matches(folder: bytes, pattern: str) -> set[bytes]:
    if pattern.startswith("~/"):
        folder, pattern = os.path.expanduser(b"~"), pattern[1:]
    pattern = trimmed(pattern).lstrip("/")
    typed = os.fsencode(pattern)
    wider = re.sub(_NAME_THAT_GLOB_MISREADS, b"*", typed)
    found = glob.glob(wider, root_dir=folder, recursive=True, include_hidden=True)
    if wider != typed:
        found = list(filter(compiled("/" + pattern).fullmatch, found))
    # Include the literal path: a name may contain brackets, or be in a folder that cannot be searched.
    return {os.path.normpath(os.path.join(folder, path)) for path in (typed, *found)}
