"""Renders a fix's change as redacted diffs to read, and as an exact patch to apply."""

import os
from collections.abc import Mapping, Sequence

from proofrund.fix.change import Change, without_leftovers
from proofrund.fix.evidence.file_change import FileChange
from proofrund.fix.index import Fix
from proofrund.kernel.dotenv_secrets import dotenv_secrets
from proofrund.kernel.fingerprint.tree import Difference, Lookup, Node, differences
from proofrund.kernel.host import git
from proofrund.kernel.redaction import Redactor
from proofrund.kernel.scratch.archive import Archive
from proofrund.kernel.scratch.diffs import Files, Version, exact_patch, text_diffs
from proofrund.kernel.scratch.resettable_copy import archive_of
from proofrund.kernel.text import storable
from proofrund.kernel.worktree import Project

MAX_FILE_BYTES = 4 << 20
MAX_DIFF_BYTES = 256 << 10


def checked_tree(fix: Fix, tree_digest: str) -> str:
    """Returns the tree that the verdict on `tree_digest` is about: the unfixed one before any `fix check`."""
    check = fix.check_of(tree_digest)
    return check.fingerprint.tree if check else fix.opened.unfixed


def changes(
    project: Project, fix: Fix, tree_digest: str, env: Mapping[str, str] = os.environ
) -> list[FileChange]:
    """Returns the changes from the unfixed tree to a checked one, with the secrets of `env` redacted."""
    archive = archive_of(project)
    old, new = _trees(archive, fix, tree_digest)
    found = list(differences(old, new))
    source = set(Change(old, new, fix.opened, archive).source)
    check = fix.check_of(tree_digest)
    helpers = check.helpers if check else ()
    before, after = _versions(archive, old, new, found)
    redactor = Redactor(env, known=dotenv_secrets(project.path, *map(project.folder_of, fix.opened.commands)))
    unreadable, secret = set(), set()
    for files in (before, after):
        for path, (kind, data) in files.items():
            if b"\0" in data or len(data) > MAX_FILE_BYTES:
                unreadable.add(path)
            # Whole files are redacted, since a hunk may show only the middle of a private key.
            if (hidden := redactor.output(data)) != data:
                secret.add(path)
                files[path] = Version(kind, hidden)
    diffs = text_diffs(_without(before, unreadable), _without(after, unreadable))
    unreadable |= {path for path, diff in diffs.items() if len(diff) > MAX_DIFF_BYTES}
    return [
        FileChange(
            storable(path),
            kind,
            "source" if path in source and storable(path) not in helpers else "test",
            None if path in unreadable else storable(diffs.get(path, b"")),
            path in secret,
        )
        for kind, path in found
    ]


def patch(project: Project, fix: Fix, tree_digest: str) -> bytes:
    """Returns the unredacted patch for `git apply` at the unfixed code's root; empty if nothing changed."""
    archive = archive_of(project)
    old, new = _trees(archive, fix, tree_digest)
    before, after = _versions(archive, old, new, list(differences(old, new)))
    return exact_patch(
        before, after, git.ask(archive.root, "rev-parse", "--show-object-format").decode().strip()
    )


def _trees(archive: Archive, fix: Fix, tree_digest: str) -> tuple[Node, Node]:
    return archive.tree(fix.opened.unfixed), without_leftovers(archive.tree(tree_digest), fix, archive)


def _versions(
    archive: Archive, old: Node, new: Node, found: Sequence[Difference]
) -> tuple[dict[bytes, Version], dict[bytes, Version]]:
    def read(tree: Lookup, absent: str) -> dict[bytes, Version]:
        files = [(path, leaf) for kind, path in found if kind != absent and (leaf := tree.leaf(path))]
        return {path: Version(leaf[:1], data) for path, leaf, data in archive.read_all(files)}

    return read(Lookup(old), "added"), read(Lookup(new), "removed")


def _without(files: Files, paths: set[bytes]) -> Files:
    return {path: version for path, version in files.items() if path not in paths}
