"""Tracks which of the editor's buffers have unsaved text, which no receipt can cover."""

from pathlib import Path


class UnsavedBuffers:
    """The buffers that differ from their files. They are compared because LSP has no "modified" flag."""

    def __init__(self) -> None:
        self._paths: set[Path] = set()

    def compare(self, path: Path, text: str, *, edited: bool) -> None:
        try:
            differs = _plain(path.read_bytes().decode() if path.is_file() else "") != _plain(text)
        except (OSError, UnicodeDecodeError):
            differs = edited
        if differs:
            self._paths.add(path)
        else:
            self.forget(path)

    def forget(self, path: Path) -> None:
        self._paths.discard(path)

    def within(self, worktree: Path) -> list[Path]:
        return sorted(
            path
            for path in self._paths
            if path.is_relative_to(worktree) and not path.is_relative_to(worktree / ".git")
        )


def _plain(text: str) -> str:
    """Removes what editors add or drop on loading a file: a byte order mark, CRLFs and the last newline."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").removesuffix("\n")
