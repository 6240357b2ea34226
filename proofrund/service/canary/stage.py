"""One scratch copy, put back to the unbroken code before each run."""

import glob
import os
import stat
from collections.abc import Mapping, Sequence

from proofrund.core.config import Config
from proofrund.core.errors import ProofRunError
from proofrund.core.patterns import Patterns
from proofrund.core.text import printable
from proofrund.core.tree import Lookup, Node
from proofrund.service.copies import Copy, archive_of, dependencies_of
from proofrund.service.observation import Observed, Recipe
from proofrund.service.worktree import Project
from proofrund.system.datasets.database import LOG_SUFFIX, is_database
from proofrund.system.mutation.cargo_builds import cargo_builds_kept
from proofrund.system.process import Caller
from proofrund.system.scratch import Scratch
from proofrund.system.scratch.disk import create, is_within, remove


class Stage:
    def __init__(
        self, project: Project, tree: Node, files: Sequence[bytes], sandbox: bool, env: Mapping[str, str]
    ) -> None:
        self._tree = tree
        self._copy = Copy(_depending_on(project, tree, files), archive_of(project), sandbox, env)
        self._scratch: Scratch | None = None
        self._crates = [os.path.dirname(path) for path, _ in tree.walk() if path.endswith(b"Cargo.toml")]

    def close(self) -> None:
        self._copy.__exit__()

    def set(self, replaced: Mapping[bytes, bytes]) -> bytes:
        """Gives the copy's root. Breakages are written straight to it, so the archive keeps none."""
        with cargo_builds_kept(self._scratch, self._crates):
            self._scratch = self._copy.holding(self._tree, afresh=True)
        for file, content in replaced.items():
            _write(self._scratch.path, file, content)
        return self._scratch.path

    def run(self, recipe: Recipe, caller: Caller, thorough: bool) -> Observed:
        return self._copy.run(self._tree, recipe._replace(artifacts=()), caller, thorough)


def _write(root: bytes, file: bytes, content: bytes) -> None:
    place = os.path.realpath(os.path.join(root, file))
    if not is_within(place, os.path.realpath(root)):
        raise ProofRunError(f"{printable(file)} leads out of the worktree, so it cannot be broken in a copy")
    mode = stat.S_IMODE(os.stat(place).st_mode) if os.path.exists(place) else 0o666
    os.makedirs(os.path.dirname(place), exist_ok=True)
    remove(place)
    if is_database(content):
        remove(place + LOG_SUFFIX)  # it would be replayed over the new file
    create(place, content, mode)


def _depending_on(project: Project, tree: Node, files: Sequence[bytes]) -> Project:
    """A project whose copies also hold those of `files` that git ignores."""
    patterns = list(dependencies_of(project))
    for file in (*files, *(file + LOG_SUFFIX for file in files)):
        if Lookup(tree).leaf(file):
            continue
        parts = file.split(b"/")
        for folder in (b"/".join(parts[:depth]) for depth in range(1, len(parts))):
            # A folder that is a dependency as a whole is overlaid, which would hide what is written in it.
            if Patterns(tuple(patterns)).match(folder + b"/"):
                patterns += [f"!{_exactly(folder)}/", f"{_exactly(folder)}/*"]
        patterns.append(_exactly(file))
    return Project(project.worktree, b"", Config(ignore=project.ignore, dependencies=tuple(patterns)))


def _exactly(path: bytes) -> str:
    return "/" + glob.escape(os.fsdecode(path))
