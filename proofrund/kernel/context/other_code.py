"""Finds signs that a run tested other code than the worktree's. Each is returned as a cause and a remedy."""

import os
from collections.abc import Iterable
from contextlib import suppress

from proofrund.kernel.config.model import CONFIG_NAME
from proofrund.kernel.context.packages import name_of_node_package, node_package_names
from proofrund.kernel.context.present import folders_up
from proofrund.kernel.fingerprint.tree import Lookup
from proofrund.kernel.text import command_line, some_of, storable


class OtherCheckouts:
    """Recognises this project's files in another checkout of it."""

    def __init__(self, root: bytes, project_folder: bytes, files: Lookup) -> None:
        self._root, self._project_folder, self._files = root, project_folder, files

    def in_modules(self, modules: Iterable[bytes]) -> str | None:
        for module in sorted(modules):
            if own := self._own_twin(module):
                return (
                    f"it imported {storable(module)}, not this checkout's {storable(own)}; install the "
                    "project from here into its own environment, as with `pip install -e .` or `uv sync`"
                )
        return None

    def in_links(self, node_folders: Iterable[bytes]) -> str | None:
        """A nearer folder's package hides one of the same name further up."""
        found: set[bytes] = set()
        for folder in node_folders:
            for name in sorted(set(node_package_names(folder)) - found):
                found.add(name)
                if not os.path.islink(link := folder + b"/" + name):
                    continue
                target = os.path.realpath(link)
                own = None if b"/node_modules/" in target else self._own_twin(target + b"/package.json")
                ours = own and os.path.dirname(os.path.join(self._root, own))
                if ours and name_of_node_package(ours) == name_of_node_package(target):
                    return (
                        f"its {storable(name)} is a link to {storable(target)}, not to this checkout's; "
                        "install the packages here, into a node_modules of its own"
                    )
        return None

    def _own_twin(self, path: bytes) -> bytes | None:
        """Returns the covered file that lies where `path` lies in its own checkout, if that is another."""
        if self._is_covered(path) or self._is_covered(path := os.path.realpath(path)):
            return None
        for folder in folders_up(os.path.dirname(path)):
            if folder == self._root:
                return None
            inner = path[len(folder) :].lstrip(b"/")
            own = os.path.join(self._project_folder, inner)
            if os.path.lexists(os.path.join(folder, CONFIG_NAME.encode())) and self._files.leaf(own):
                return own
            if os.path.lexists(folder + b"/.git"):
                return inner if self._files.leaf(inner) else None
        return None

    def _is_covered(self, path: bytes) -> bool:
        return path.startswith(self._root + b"/") and bool(self._files.leaf(path[len(self._root) + 1 :]))


def backdated(root: bytes, changed: Iterable[bytes], built_ns: int) -> dict[bytes, int]:
    """Returns the changed files that look older than a build of their earlier content, with their mtimes."""
    found = {}
    for path in changed:
        with suppress(OSError):
            if (mtime_ns := os.stat(root + b"/" + path).st_mtime_ns) < built_ns:
                found[path] = mtime_ns
    return found


def of_backdated(paths: Iterable[bytes]) -> str | None:
    if not (names := sorted(map(storable, paths))):
        return None
    remedy = command_line(["touch", *names]) if len(names) <= 3 else "touch"
    return (
        f"{some_of(names)} changed but kept an mtime from before the last build, so make or cargo may have "
        f"reused that build; run `{remedy}`{' on them' * (len(names) > 3)}, and then the check"
    )
