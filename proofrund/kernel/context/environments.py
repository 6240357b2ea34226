"""Works out which programs, Python environments and `node_modules` a run used."""

import glob
import os
from collections.abc import Callable, Iterable, Iterator

from proofrund.kernel.context.packages import node_state_files, python_metadata
from proofrund.kernel.context.present import folders_up
from proofrund.kernel.host.descendants import SeenProcess
from proofrund.kernel.host.process import program_paths
from proofrund.kernel.runner.run import ObservedRun

_OF_THE_SYSTEM = (b"/usr/", b"/bin/", b"/sbin/", b"/nix/", b"/snap/")


def worth_watching(search_path: str) -> Iterator[bytes]:
    """Yields what shows the use of a program on PATH. The system's folders are too busy to tell anything."""
    for folder in dict.fromkeys(os.fsencode(search_path).split(b":")):
        if folder.startswith(b"/") and not (folder + b"/").startswith(_OF_THE_SYSTEM):
            marker = os.path.dirname(folder) + b"/pyvenv.cfg"
            yield marker if os.access(marker, os.F_OK) else folder


def python_folders(
    seen: ObservedRun, opened: Iterable[bytes], is_temporary: Callable[[bytes], bool]
) -> set[bytes]:
    """Returns the folders of installed packages that were on some Python's search path."""
    outer, nested = seen.reported.outer["python path"], seen.reported.nested["python path"]
    prefixes = {os.path.dirname(path) for path in opened if path.endswith(b"/pyvenv.cfg")}
    prefixes |= {prefix for process in seen.processes if (prefix := _python_prefix(process))}
    inferred = [
        os.path.join(prefix, folder)
        for prefix in prefixes
        for folder in glob.glob(b"lib/py*/*-packages", root_dir=prefix)
    ]
    folders = {*outer, *(folder for folder in (*nested, *inferred) if not is_temporary(folder))}
    return {f for f in folders if (f.endswith(b"-packages") and os.path.isdir(f)) or python_metadata(f)}


def _python_prefix(process: SeenProcess) -> bytes | None:
    """A virtual environment shows in the name that Python was started by, not in its real path."""
    if not os.path.basename(process.program).startswith((b"python", b"pypy")) or not process.argv:
        return None
    search_path = os.fsdecode(process.env.get(b"PATH", b""))
    for path in filter(os.path.exists, program_paths(os.fsdecode(process.argv[0]), process.cwd, search_path)):
        if os.path.exists(
            (prefix := os.path.dirname(os.path.dirname(os.path.normpath(path)))) + b"/pyvenv.cfg"
        ):
            return prefix
        break
    return os.path.dirname(os.path.dirname(process.program))


def node_folders(seen: ObservedRun, programs: Iterable[bytes], root: bytes) -> list[bytes]:
    """Returns each `node_modules` that Node may have looked in, nearest first. Some may not exist."""
    starts = seen.reported.of_all("node folder")
    starts += [p.cwd for p in seen.processes if os.path.basename(p.program) in (b"node", b"bun", b"deno")]
    starts += [program for program in programs if b"/node_modules/" in program]
    found: dict[bytes, None] = {}
    for start in sorted({start.partition(b"/node_modules/")[0] for start in starts}, key=len, reverse=True):
        has_own = False
        for folder in folders_up(start):
            modules, is_inside = (
                os.path.join(folder, b"node_modules"),
                (folder + b"/").startswith(root + b"/"),
            )
            # Outside the worktree a folder with no state file is a global one, and shared by everything.
            is_used = os.path.exists(folder + b"/package.json") or os.path.isdir(modules)
            if is_used if is_inside else not has_own and node_state_files(modules):
                found[modules] = None
                has_own = has_own or bool(node_state_files(modules))
    return list(found)


def without_workspace_members(folders: list[bytes]) -> list[bytes]:
    """The state file at a workspace's root also speaks of the `node_modules` of its packages."""
    managed = {os.path.dirname(folder) for folder in folders if node_state_files(folder)}
    return [f for f in folders if os.path.dirname(f) in managed or managed.isdisjoint(folders_up(f))]
