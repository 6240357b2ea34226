"""Matches a config's gitignore-style patterns against paths."""

import posixpath
import re
from collections.abc import Iterable

from proofrund.kernel.errors import ConfigError
from proofrund.kernel.fingerprint.wildcards import compiled, exact_paths, trimmed


def from_root(patterns: Iterable[str], folder: str) -> tuple[str, ...]:
    """Rewrites patterns typed in `folder` so that they mean the same at the worktree's root."""
    base = re.sub(r"([][*?\\ ])", r"\\\1", folder)
    rewritten = []
    for pattern in patterns:
        negation = "!" if pattern.startswith("!") else ""
        body = trimmed(pattern.removeprefix(negation))
        anywhere = "" if "/" in body.rstrip("/") or body.rstrip("/") in (".", "..") else "**"
        path = posixpath.normpath(posixpath.join(base, anywhere, body.lstrip("/")))
        if path.partition("/")[0] == "..":
            raise ConfigError(f"the pattern {pattern} leads out of the repository")
        only_folders = "/" if body.endswith("/") else ""
        rewritten.append(negation + ("**" if path == "." else f"/{path}{only_folders}"))
    return tuple(rewritten)


class Patterns:
    """An ordered list of patterns. The last one that matches a path, or a folder above it, decides."""

    def __init__(self, patterns: tuple[str, ...]) -> None:
        self.patterns = patterns
        self._has_exceptions = any(pattern.startswith("!") for pattern in patterns)
        # A monorepo's checks each leave out many folders by name, so those are looked up, not tried in turn.
        self._last_by_exact_path: dict[bytes, int] = {}
        self._wildcards: list[tuple[int, re.Pattern[bytes]]] = []
        for index, pattern in enumerate(patterns):
            if paths := exact_paths(pattern.removeprefix("!")):
                self._last_by_exact_path |= dict.fromkeys(paths, index)
            else:
                self._wildcards.append((index, compiled(pattern.removeprefix("!"))))
        self._above_exact_paths = {
            path[: slash.end()]
            for path in self._last_by_exact_path
            for slash in re.finditer(b"/(?=.)", path, re.DOTALL)
        }
        self._last_by_folder = {b"": -1}

    def match(self, path: bytes) -> bool:
        if not self.patterns:
            return False
        last = self._last_matching(path)
        return last >= 0 and not self.patterns[last].startswith("!")

    def _last_matching(self, path: bytes) -> int:
        folder = path[: path.rstrip(b"/").rfind(b"/") + 1]
        if folder not in self._last_by_folder:
            self._last_by_folder[folder] = self._last_matching(folder)
        last = max(self._last_by_folder[folder], self._last_by_exact_path.get(path, -1))
        for index, regex in reversed(self._wildcards):
            if index < last:
                break
            if regex.fullmatch(path):
                return index
        return last

    def wildcards_within(self, folder: bytes) -> tuple[str, ...] | None:
        """Returns patterns that mean the same within this folder, and have no plain paths.

        Returns None if a plain path lies within it. The folder's path ends in a slash.
        """
        if folder in self._above_exact_paths:
            return None
        last = self._last_matching(folder)
        later = (self.patterns[index] for index, _ in self._wildcards if index > last)
        return ("**", *later) if self.match(folder) else tuple(later)

    @property
    def has_plain_paths(self) -> bool:
        return bool(self._last_by_exact_path)

    def may_match_under(self, folder: bytes) -> bool:
        """False only if no pattern can match the folder or anything in it. Patterns start at the root."""
        starts = [
            re.split(r"[][*?\\]", pattern)[0].lstrip("/") for pattern in self.patterns if pattern[:1] != "!"
        ]
        path = folder.decode(errors="surrogateescape") + "/"
        return any(start.startswith(path) or path.startswith(start) for start in starts)

    def match_all_under(self, folder: bytes) -> bool:
        """True if everything in the folder is certain to match."""
        return not self._has_exceptions and self.match(folder + b"/")
