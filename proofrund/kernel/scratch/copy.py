"""Manages one scratch copy: fills it with a version of the code and prepares commands to run in it.

With bubblewrap, commands see the copy mounted at the worktree's own path. Without it, the worktree's path
is rewritten to the copy's in their arguments and variables.
"""

import os
import stat
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext

from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.covered_paths import is_left_out
from proofrund.kernel.fingerprint.patterns import Patterns
from proofrund.kernel.fingerprint.tree import EMPTY, Leaf, Node, Snapshot
from proofrund.kernel.fingerprint.tree_edits import with_files
from proofrund.kernel.host import git, leftover_processes, readonly_exec
from proofrund.kernel.host.process import program_paths
from proofrund.kernel.runner.site import FileChanges, Launch
from proofrund.kernel.scratch.archive import Archive
from proofrund.kernel.scratch.bubblewrap import THROWAWAY_CACHES, Bubblewrap, Mounts, SandboxUnavailableError
from proofrund.kernel.scratch.contents import Contents, Sweep
from proofrund.kernel.scratch.disk import await_next_tick, empty_folder, ensure_folder, is_within, remove
from proofrund.kernel.scratch.mirror import Mirror
from proofrund.kernel.scratch.own_git import OwnGit, commit_everything
from proofrund.kernel.scratch.provided_dependencies import ProvidedDependencies, Sources
from proofrund.kernel.scratch.remapping import Remapping, with_own_output
from proofrund.kernel.text import printable


@contextmanager
def explaining_os_errors() -> Iterator[None]:
    """Turns an `OSError` into a `ProofRunError` about the scratch copy."""
    try:
        yield
    except OSError as error:
        raise ProofRunError(f"cannot use a scratch copy: {printable(str(error))}") from error


class ScratchCopy:
    path: bytes
    reports: bytes
    """A folder outside the copy that commands can write to, at this same path. `become` empties it."""
    mounted: bool
    """Whether commands see the copy at the worktree's own path."""
    seen_root: bytes
    """The path at which commands see the copy."""
    can_see_installation = False

    def __init__(
        self,
        slot: bytes,
        root: bytes,
        archive: Archive,
        patterns: Sequence[str],
        sandbox: bool,
        env: Mapping[str, str],
        for_containers: bool = False,
    ):
        """A copy `for_containers` serves no other command. It gets only the declared dependencies."""
        self._for_containers = for_containers
        self.path = slot + b"/copy/" + os.path.basename(root)  # tools name a project after its folder
        self.worktree_root = root
        self.reports = slot + b"/exchange"
        self._slot, self._root, self._archive, self._sandbox = slot, root, archive, sandbox
        self._build, objects = slot + b"/build", slot + b"/objects"
        for folder in (slot + b"/copy", self.path, self.reports, self._build, objects):
            ensure_folder(folder)
        self._git = OwnGit(root, archive.git_dir, objects)
        mounts = Mounts(
            root, self.path, (self.path, self.reports, self._build), self._git.common_dir, objects
        )
        self._bubblewrap = Bubblewrap(mounts, sandbox, env)
        obstacle = None if for_containers else self._bubblewrap.obstacle({})
        if obstacle and sandbox:
            raise SandboxUnavailableError(f"commands cannot be sandboxed here: {obstacle}")
        self.mounted = not obstacle
        self.seen_root = root if self.mounted else self.path
        self._remapping = Remapping(root, self.path, slot)
        self._contents = Contents(self.path, slot + b"/contents", archive)
        record = slot + (b"/mirrored" if self.mounted else b"/remapped")
        mirror = Mirror(root, self.path, record, self.as_seen, self._raise_if_abandoned)
        self._provided = ProvidedDependencies(
            root, self.path, Patterns(tuple(patterns)), mirror, only_declared=for_containers
        )
        self.start = Snapshot(None, EMPTY)
        self._last_sweep: Sweep | None = None
        self._read_only: list[str] = []
        self._is_abandoned = False
        self._can_contain: bool | None = for_containers or None

    def become(self, tree: Node, current: Node) -> None:
        """Makes the copy hold exactly the tree's files and the worktree's dependencies."""
        if tree.unreadable:
            raise ProofRunError(f"cannot read {printable(tree.unreadable[0])}")
        self.end_leftover_processes()
        seen, self._last_sweep = self._last_sweep, None
        with explaining_os_errors():
            ensure_folder(self._slot + b"/copy")
            for name in set(os.listdir(self._slot + b"/copy")) - {os.path.basename(self.path)}:
                remove(self._slot + b"/copy/" + name)  # tools look for their config in parent folders
            kept_paths = self._provided.choose(tree, current)
            self._contents.become(tree, seen or self._contents.sweep(), kept_paths, self._raise_if_abandoned)
            self._provided.provide(current, self._can_mount)
            if self._for_containers:
                remove(self.path + b"/.git")
            else:
                self._git.write(self.path + b"/.git")
            empty_folder(self.reports)
            empty_folder(self._build)
            if not self.mounted:
                self._remapping.install_python_hook()
            await_next_tick(self._slot)
        self.start = Snapshot(None, tree)

    def abandon(self) -> None:
        """Makes a `become` in another thread give up at its next file."""
        self._is_abandoned = True

    def _raise_if_abandoned(self) -> None:
        if self._is_abandoned:
            raise ProofRunError("the scratch copy is no longer wanted")

    def launch(self, argv: Sequence[str], folder: bytes, env: Mapping[str, str]) -> Launch:
        """Returns the command line, folder and environment for one run of `argv` in a folder of the copy."""
        assert not self._for_containers
        self.note_launch()
        seen_folder = os.path.normpath(os.path.join(self.seen_root, folder))
        if not is_within(seen_folder, self.seen_root):
            raise ProofRunError(f"the folder {printable(folder)} is outside the worktree")
        cwd = self._backing_path(seen_folder)
        env = with_own_output(env, self._root, self._build) | {
            leftover_processes.MARK: os.fsdecode(self._slot)
        }
        if not self.mounted:
            env = self._remapping.variables(env) | {"PWD": os.fsdecode(cwd)}
            if self._read_only and is_within(
                self._root, os.fsencode(os.path.realpath(env.get("TMPDIR", "/tmp")))
            ):
                env["TMPDIR"] = os.fsdecode(self._build)  # under Landlock, nothing could be made there
            return Launch(self._read_only + self._remapping.words(argv), cwd, env)
        env |= {"PWD": os.fsdecode(seen_folder)} | (THROWAWAY_CACHES if self._sandbox else {})
        search_path = env.get("PATH", os.defpath)
        if not os.path.isdir(cwd) or not self._may_start(argv[0], seen_folder, search_path):
            # A missing folder makes the launch fail to start, just as the unwrapped command would.
            return Launch(list(argv), self._slot + b"/no-such-folder", env)
        words = self._bubblewrap.wrap(argv, seen_folder, self._provided.overlays, search_path)
        return Launch(words, self.path, env)

    def note_launch(self) -> None:
        self._last_sweep = None

    def dependencies(self) -> dict[bytes, bool]:
        """Returns the ignored files that the copy has, each with whether a container may see it."""
        provided = self._provided
        return {path: provided.is_declared(path, source) for path, source in provided.sources.items()}

    def overlaid(self, path: bytes) -> bytes | None:
        """Returns the user's folder, if a dependency is mounted from there and not copied."""
        return self._provided.overlays.get(path)

    def reports_folder(self) -> AbstractContextManager[bytes]:
        return nullcontext(tempfile.mkdtemp(dir=self.reports))  # `become` removes it

    def new_files(self) -> list[bytes]:
        """Returns the files and folders that commands added, less the dependencies."""
        with explaining_os_errors():
            added = self._contents.additions(self._last_sweep or self._contents.sweep())
            return [
                path + b"/" * is_folder for path, is_folder in added if not self._is_left_out(path, is_folder)
            ]

    def changes(self) -> FileChanges:
        """Returns what commands did to the tree's files. A changed file shows as removed.

        A copy is not watched, so a change that was undone is not seen.
        """
        return FileChanges(Snapshot(None, with_files(self.start.tree, dict.fromkeys(self.changed_files()))))

    def changed_files(self) -> list[bytes]:
        """Returns the paths of the tree's files that were changed or removed.

        The next `become` reuses this sweep, unless a `launch` comes first.
        """
        with explaining_os_errors():
            self._last_sweep = self._contents.sweep()
            return sorted(self._contents.changed_paths(self._last_sweep))

    def collect(self) -> Node:
        """Archives the copy's changes and returns its tree, without dependencies or ignored files."""
        self.end_leftover_processes()
        self._last_sweep = None
        with explaining_os_errors():
            seen = self._contents.sweep()
            changes: dict[bytes, Leaf | None] = {}
            for path in self._contents.changed_paths(seen):
                folder, slash, name = path.rpartition(b"/")
                changes[path] = self._archived(path) if name in seen.get(folder + slash, ()) else None
            for path in self._covered(list(self._contents.additions(seen))):
                changes[path] = self._archived(path)
        return with_files(self.start.tree, changes)

    def protect_checkout(self) -> bool:
        """Keeps later commands from writing to the user's checkout. Returns whether that is possible."""
        if not self.mounted and not is_within(self._slot, self._root):
            folders = [os.fsdecode(folder) for folder in (self._root, self._git.common_dir)]
            self._read_only = readonly_exec.prefix_for(folders) or []
        return self.mounted or bool(self._read_only)

    @contextmanager
    def contained(self) -> Iterator[bool]:
        """Keeps commands from the network, other processes and the user's files. Yields whether it can."""
        self._bubblewrap.is_contained = self.mounted
        if self._can_contain is None:
            self._can_contain = self.mounted and not self._bubblewrap.obstacle({})
        self._bubblewrap.is_contained = self._can_contain
        try:
            yield self._can_contain
        finally:
            self._bubblewrap.is_contained = False

    def as_seen(self, text: bytes) -> bytes:
        """Returns the text with the worktree's paths rewritten, where needed, to lead to the copy."""
        return text if self.mounted else self._remapping.rewrite(text)

    def commit(self) -> None:
        commit_everything(self.path)

    def end_leftover_processes(self) -> None:
        leftover_processes.end(self._slot)

    def save(self) -> None:
        self._contents.save()

    def _can_mount(self, folders: Sources) -> bool:
        if self._for_containers or not self.mounted:
            return self._for_containers
        for path in folders:  # the trial needs its mount points
            ensure_folder(self.path + b"/" + path)
        return not self._bubblewrap.obstacle(folders)

    def _backing_path(self, seen: bytes) -> bytes:
        """Returns where this process finds the file that a command sees at `seen`."""
        if is_within(seen, self.seen_root):
            seen = self.path + seen[len(self.seen_root) :]
        real = os.path.realpath(seen)
        for path, source in self._provided.overlays.items():
            if is_within(real, top := self.path + b"/" + path):
                return source + real[len(top) :]
        return seen

    def _may_start(self, program: str, folder: bytes, search_path: str) -> bool:
        for seen in program_paths(program, folder, search_path):
            place = self._backing_path(os.path.dirname(seen)) + b"/" + os.path.basename(seen)
            if os.path.islink(place) or (os.path.isfile(place) and os.access(place, os.X_OK)):
                return True
        return False

    def _covered(self, candidates: list[tuple[bytes, bool]]) -> Iterator[bytes]:
        """Yields the files, among or below the candidates, that a fingerprint would cover."""
        while candidates := [entry for entry in candidates if not self._is_left_out(*entry)]:
            # Use the user's git directory, since a command may have rewritten the copy's config.
            location = (b"--git-dir=" + self._archive.git_dir, b"--work-tree=" + self.path)
            ignored = git.ignored_paths(self.path, [path for path, _ in candidates], location)
            level, candidates = [entry for entry in candidates if entry[0] not in ignored], []
            for path, is_folder in level:
                if not is_folder:
                    yield path
                    continue
                ensure_folder(self.path + b"/" + path)
                with os.scandir(self.path + b"/" + path) as entries:
                    candidates += [(path + b"/" + e.name, e.is_dir(follow_symlinks=False)) for e in entries]

    def _is_left_out(self, path: bytes, is_folder: bool) -> bool:
        return (
            path in self._provided.sources
            or os.path.basename(path) == b".git"
            or is_left_out(path, is_folder, Patterns(()))
        )

    def _archived(self, path: bytes) -> Leaf | None:
        mode = os.lstat(place := self.path + b"/" + path).st_mode
        return self._archive.add_file(place) if stat.S_ISREG(mode) or stat.S_ISLNK(mode) else None
