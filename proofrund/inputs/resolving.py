"""Turns the paths in a trace into covered files and folders."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress

from proofrund.inputs.trace import Trace
from proofrund.inputs.usage import Usage
from proofrund.kernel.context.routine_files import is_kept_by_a_tool
from proofrund.kernel.fingerprint.tree import FOLDER, Lookup, Node
from proofrund.kernel.host import git
from proofrund.kernel.worktree import Project

_MAX_LINKS_IN_A_PATH = 40


class _Resolver:
    """Like `realpath`, but it remembers each link on the way, since a link is an input too."""

    def __init__(self, root: bytes) -> None:
        self._root = root.rstrip(b"/") + b"/"
        self._texts: dict[bytes, bytes] = {}

    def inside(self, paths: Iterable[bytes]) -> set[bytes]:
        """Returns the paths that lead into the worktree, relative to its root."""
        return self._relative(map(self._real, paths))

    def links(self) -> set[bytes]:
        return self._relative(path for path, text in self._texts.items() if text)

    def _relative(self, paths: Iterable[bytes]) -> set[bytes]:
        return {path[len(self._root) :] for path in paths if (path + b"/").startswith(self._root)}

    def _real(self, path: bytes) -> bytes:
        at, names, followed = b"", path.split(b"/")[::-1], 0
        while names and at != b"/proc":  # its links would be those of this process
            if (name := names.pop()) == b"..":
                at = at.rpartition(b"/")[0]
            elif name not in (b"", b"."):
                if (text := self._text(at + b"/" + name)) and (
                    followed := followed + 1
                ) <= _MAX_LINKS_IN_A_PATH:
                    names += text.split(b"/")[::-1]
                    at = b"" if text.startswith(b"/") else at
                else:
                    at += b"/" + name
        return at

    def _text(self, path: bytes) -> bytes:
        if path not in self._texts:
            self._texts[path] = b""
            with suppress(OSError, ValueError):
                self._texts[path] = os.readlink(path)
        return self._texts[path]


def usage_of(traces: Sequence[Trace], project: Project, tree: Node) -> Usage:
    root, files = project.worktree.root, Lookup(tree)
    resolver, usage = _Resolver(root), Usage()
    used, found, created = set(), set(), set()
    for trace in traces:
        used |= resolver.inside(trace.used)
        found |= resolver.inside(+trace.found)
        created |= resolver.inside(trace.created)
        usage.listed |= resolver.inside(+trace.listed)
        usage.searched |= resolver.inside(trace.searched)
        usage.walked |= {(each, seeks) for path, seeks in trace.walked for each in resolver.inside([path])}
    usage.read = {path for path in used | resolver.links() if (files.leaf(path) or FOLDER)[:1] != FOLDER}
    below = {path for path in found if path and not (project.folder + b"/").startswith(path + b"/")}
    usage.found = set(filter(files.leaf, below)) - usage.read  # the project's own folder always exists
    usage.listed |= {path for path in created if path and files.leaf(path)} - usage.read  # moved into place

    def may_appear(path: bytes) -> bool:
        names = path.split(b"/")
        steps = [b"/".join(names[: end + 1]) for end in range(len(names))]
        is_below_a_file = any((files.leaf(step) or FOLDER)[:1] != FOLDER for step in steps)
        is_temporary = any(step in created and not files.leaf(step) for step in steps)
        return not (is_below_a_file or is_temporary or any(map(is_kept_by_a_tool, names)))

    folders = usage.listed | usage.searched
    empty = {path for path in folders if path and not files.leaf(path)}
    usage.listed -= empty
    usage.searched -= empty
    usage.walked = {(path, seeks) for path, seeks in usage.walked if not path or files.leaf(path)}
    missing = {path for path in used if path and not os.path.lexists(root + b"/" + path)}
    wanted = [path for path in missing | {path + b"/*" for path in empty} if may_appear(path)]
    wanted = [path for path in wanted if not project.ignored.match(path)]
    # Git refuses some paths, such as those in a submodule. They then count, which is the safe side.
    usage.absent = set(wanted) - (git.ignored_paths(root, wanted, ok=(0, 1, 128)) if wanted else set())
    return usage
