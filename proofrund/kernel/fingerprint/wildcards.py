"""Translates one gitignore pattern into a regular expression that matches exactly as git does.

Libraries differ from git on brackets, escapes and line ends, and a file that `inputs` misses can cause a
false PASS.
"""

import re
import string
from functools import lru_cache

from proofrund.kernel.errors import ConfigError

_VISIBLE = string.ascii_letters + string.digits + string.punctuation
_CLASSES = {
    b"alnum": string.ascii_letters + string.digits,
    b"alpha": string.ascii_letters,
    b"blank": " \t",
    b"cntrl": "".join(map(chr, [*range(32), 127])),
    b"digit": string.digits,
    b"graph": _VISIBLE,
    b"lower": string.ascii_lowercase,
    b"print": _VISIBLE + " ",
    b"punct": string.punctuation,
    b"space": " \t\n\r",
    b"upper": string.ascii_uppercase,
    b"xdigit": string.hexdigits,
}
_MEMBER = rb"(?>\[:([^\]]*):\]|(\\.|[^\\])(?:-(\\.|[^\]\\]))?)"
_TOKEN = rb"(?s)\[[!^]?+%b(?:(?!\])%b)*+\]|\\.|." % (_MEMBER, _MEMBER)
_ANY_FOLDERS = [b"*", b"*"]


def trimmed(pattern: str) -> str:
    """Removes trailing spaces, unless they are escaped."""
    bare = pattern.rstrip(" ")
    is_escaped = (len(bare) - len(bare.rstrip("\\"))) % 2
    return pattern[: len(bare) + is_escaped]


def exact_paths(pattern: str) -> tuple[bytes, ...]:
    """Returns all that `compiled` would match, if the pattern is a plain path from the root. Else nothing."""
    if not re.fullmatch(r"(?:/[^/*?[\\ ]+)+/?", pattern):
        return ()
    path = pattern[1:].encode(errors="surrogateescape")
    return (path,) if path.endswith(b"/") else (path, path + b"/")


@lru_cache(maxsize=1024)
def compiled(pattern: str) -> re.Pattern[bytes]:
    """Returns a regex that fully matches a file's path, or a folder's path with a trailing `/`."""
    text = trimmed(pattern).encode(errors="surrogateescape")
    only_folders, text = text.endswith(b"/"), text.removesuffix(b"/")
    names: list[list[bytes]] = [[]] if b"/" in text else [_ANY_FOLDERS, []]
    for token in re.finditer(_TOKEN, text.removeprefix(b"/")):
        if token[0] in (b"/", b"\\/"):
            names.append([])
        else:
            names[-1].append(token[0])
    if _spans_folders(names[-1]):
        # Treat `folder/**` as `folder/`, so that a scan can skip the whole folder.
        is_whole_folder = not only_folders and len(names) > 1 and not _spans_folders(names[-2])
        names, only_folders = (names[:-1], True) if is_whole_folder else ([*names, [b"*"]], only_folders)
    try:
        ends = [b"/"] * (len(names) - 1) + [b"/" if only_folders else b"/?"]
        parts = [None if _spans_folders(n) else _name(n) + end for n, end in zip(names, ends, strict=True)]
    except ValueError as error:
        raise ConfigError(f"the pattern {pattern} {error}") from None
    return re.compile(_joined(parts, gap=rb"(?:[^/]++/)"))


def _spans_folders(tokens: list[bytes]) -> bool:
    return len(tokens) > 1 and set(tokens) == {b"*"}


def _name(tokens: list[bytes]) -> bytes:
    return b"(?=[^/])" + _joined([None if token == b"*" else _byte(token) for token in tokens], gap=b"[^/]")


def _joined(parts: list[bytes | None], gap: bytes) -> bytes:
    """Joins regex parts, where None stands for any number of `gap`.

    Only the last gap backtracks. Otherwise a pattern such as `*a*a*a*a` could take years to match.
    """
    runs = [b""]
    for part in parts:
        if part is None:
            runs.append(b"")
        else:
            runs[-1] += part
    between = b"".join(b"(?>%b*?%b)" % (gap, run) for run in runs[1:-1])
    return runs[0] + (b"%b%b*%b" % (between, gap, runs[-1]) if runs[1:] else b"")


def _byte(token: bytes) -> bytes:
    if token == b"[":
        raise ValueError("has a [ with no ] after it")
    if token == b"\\":
        raise ValueError("ends in a backslash")
    if token.startswith(b"["):
        return _bracket(token[1:-1])
    return b"[^/]" if token == b"?" else re.escape(token[-1:])


def _bracket(inside: bytes) -> bytes:
    is_negated = inside[:1] in (b"!", b"^")
    members: set[int] = set()
    for member in re.finditer(_MEMBER, inside[is_negated:], re.DOTALL):
        name, first, last = member.groups()
        if first:
            members.update([first[-1]], range(first[-1], (last or first)[-1] + 1))
        elif name in _CLASSES:
            members.update(_CLASSES[name].encode())
        else:
            raise ValueError("names no known class, such as [:alpha:]")
    return b"(?!/)[%b%b]" % (b"^" * is_negated, b"".join(b"\\x%02x" % byte for byte in sorted(members)))
