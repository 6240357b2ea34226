"""Gives git's paths the worktree's spelling, where the two can only mean the same file.

A name that differs in case alone stays git's, unless git has both. It is a rename that git overlooked, and a
commit without it can fail where the worktree passes: Python, for one, checks the case of what it imports.
"""

from collections.abc import Collection
from functools import cache

from proofrund.kernel.host import spelling
from proofrund.kernel.host.git import Entries


def respelt(root: bytes, entries: Entries, here: Collection[bytes]) -> Entries:
    """`here` has the worktree's paths. No entry is dropped, so two that name one file stay apart."""
    ignores_case = spelling.has_other_spellings(root + b"/.git")
    names_in = spelling.remembering_lister()

    @cache
    def in_git() -> set[bytes]:
        return {spelling.composed(each) for path in entries for each in spelling.with_folders(path)}

    def as_checked_out(path: bytes) -> bytes:
        if path.isascii() and not ignores_case:
            return path
        if (on_disk := spelling.below(root, path, names_in)) == path:
            return path
        parts = zip(path.split(b"/"), on_disk.split(b"/"), spelling.with_folders(on_disk), strict=True)
        return b"/".join(
            theirs
            if spelling.composed(ours) == spelling.composed(theirs) or spelling.composed(whole) in in_git()
            else ours
            for ours, theirs, whole in parts
        )

    found = dict(entries)
    for path in entries:
        if path not in here and (new := as_checked_out(path)) not in found:
            found[new] = found.pop(path)
    return found
