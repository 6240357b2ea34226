"""Keeps track of the repositories and linked worktrees that lie inside a worktree."""

from collections.abc import Iterator

from proofrund.kernel.errors import NotARepositoryError
from proofrund.kernel.fingerprint.covered_paths import Scope
from proofrund.kernel.fingerprint.linked_worktrees import owner_of
from proofrund.kernel.fingerprint.repository import CoverageChange, Repository
from proofrund.kernel.fingerprint.scanned_folder import Folder
from proofrund.kernel.host.files import Derived
from proofrund.kernel.text import printable


class Repositories:
    """The worktree's own repository, `top`, and those that a scan has found below it."""

    def __init__(self, top: Repository) -> None:
        self.top = top
        self._root = top.top + b"/"
        self._by_prefix = {b"": top}
        # For each folder with a `.git`, the repository of which it is a linked worktree, if any.
        self._owners: dict[bytes, Derived[bytes | None]] = {}

    def with_new_owner(self) -> list[bytes]:
        """Returns the folders that may have become, or ceased to be, linked worktrees."""
        return [prefix for prefix, owner in self._owners.items() if owner.refresh()]

    def coverage_changes(self) -> Iterator[tuple[bytes, CoverageChange]]:
        """Yields the folder of each repository, and how its index and ignore rules have changed."""
        for prefix, repository in list(self._by_prefix.items()):
            change = repository.refresh()
            if not prefix and not repository.layout:
                raise NotARepositoryError(f"{printable(repository.top)}: {repository.refusal}")
            yield prefix, change

    def is_linked_worktree(self, folder: Folder, has_git: bool) -> bool:
        """True if the folder is an untracked linked worktree of the root's repository, or the nearest one."""
        if not (has_git and folder.parent) or folder.parent.scope.tracks(folder.prefix[:-1], is_folder=True):
            self._owners.pop(folder.prefix, None)
            return False
        owner = self._owners.setdefault(folder.prefix, owner_of(self._root + folder.prefix[:-1]))
        owner.refresh()
        around = self.top.layout, folder.parent.scope.repository.layout
        return any(layout and layout.common_dir == owner.value for layout in around)

    def update_scope(self, folder: Folder, has_git: bool) -> bool:
        """Updates which repository's rules apply in the folder. Returns True if that changed."""
        if not folder.parent:
            return False
        scope = folder.parent.scope
        if not has_git:
            self._by_prefix.pop(folder.prefix, None)
        elif folder.prefix[len(scope.prefix) : -1] not in scope.repository.tracked_folders:
            if folder.prefix not in self._by_prefix:
                self._by_prefix[folder.prefix] = Repository(self._root + folder.prefix[:-1])
                self._by_prefix[folder.prefix].refresh()
            if self._by_prefix[folder.prefix].layout:
                scope = Scope(self._by_prefix[folder.prefix], folder.prefix)
        before, folder.scope = folder.scope, scope
        return before != scope

    def forget(self, folder: Folder) -> None:
        if folder.parent:
            self._by_prefix.pop(folder.prefix, None)
            self._owners.pop(folder.prefix, None)
