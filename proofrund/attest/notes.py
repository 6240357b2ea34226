"""Stores attestations in a git note on a commit."""

from collections.abc import Iterable

from proofrund.attest.dsse import lines_of
from proofrund.kernel.host import git

NOTES_REF = "refs/notes/proofrun"


def read(root: bytes, commit: str) -> bytes:
    return git.ask(root, "notes", "--ref", NOTES_REF, "show", commit, ok=(0, 1))


def add(root: bytes, commit: str, lines: Iterable[bytes]) -> None:
    """Adds lines to the commit's note. It keeps the existing lines, sorted as git's `cat_sort_uniq` does."""
    before = read(root, commit)
    note = b"".join(line + b"\n" for line in sorted({*lines_of(before), *lines}))
    lines_of(note)  # raises if the note is too large to be verified
    if note != before:
        git.ask(root, "notes", "--ref", NOTES_REF, "add", "--force", "--file=-", commit, stdin=note)
