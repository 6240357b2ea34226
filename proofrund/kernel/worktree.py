"""Finds the worktree and the project that a folder belongs to, and holds their state."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256

from proofrund.kernel.change_counter import ChangeCounter
from proofrund.kernel.config.file import config_bytes, parse_config
from proofrund.kernel.config.model import CONFIG_NAME, Check, Config
from proofrund.kernel.context.present import Present
from proofrund.kernel.errors import ConfigError, GitError, NotARepositoryError, ProofRunError
from proofrund.kernel.fingerprint.hashing import Progress, no_progress
from proofrund.kernel.fingerprint.patterns import Patterns, from_root
from proofrund.kernel.fingerprint.subjects import Subject
from proofrund.kernel.fingerprint.tracker import Tracker
from proofrund.kernel.fingerprint.tree import Leaf, Lookup, Node, Snapshot
from proofrund.kernel.host import git
from proofrund.kernel.host.files import Derived
from proofrund.kernel.log.format import LogFormat
from proofrund.kernel.log.signed_log import SignedLog
from proofrund.kernel.runner.bytecode import BytecodeGuard
from proofrund.kernel.runner.command import Command
from proofrund.kernel.running import RunningCheck, RunningChecks
from proofrund.kernel.text import printable, storable

_CONFIG = b"/" + CONFIG_NAME.encode()
UNDECLARED = Check(command=())


def nearest_git(cwd: bytes) -> bytes:
    """Returns the closest folder from `cwd` up that has a `.git`. Unlike `find_root`, it does not run git."""
    folder = cwd
    while not os.access(folder + b"/.git", os.F_OK):
        if folder == os.path.dirname(folder):
            raise NotARepositoryError(f"{printable(cwd)} is not in a git repository; run `git init` first")
        folder = os.path.dirname(folder)
    return folder


def find_root(cwd: bytes) -> bytes:
    return git.path_of(nearest_git(cwd), "--show-toplevel")


def config_folder(root: bytes, cwd: bytes) -> bytes:
    """Returns the closest folder from `cwd` up that has a config, or `root` if there is none."""
    if not (cwd + b"/").startswith(root.rstrip(b"/") + b"/"):
        raise GitError(f"git puts the worktree of {printable(cwd)} elsewhere, at {printable(root)}")
    while cwd != root and not os.access(cwd + _CONFIG, os.F_OK, follow_symlinks=False):
        cwd = os.path.dirname(cwd)
    return cwd


class Project:
    """A folder and one version of its config. Without a config, it has the defaults."""

    def __init__(
        self, worktree: "Worktree", folder: bytes, config: Config | None, config_digest: str | None = None
    ) -> None:
        self.worktree = worktree
        self.folder = folder
        self.name = storable(folder)
        self.path = os.path.join(worktree.root, folder) if folder else worktree.root
        self.has_config = config is not None
        self.config = config or Config()
        self.config_digest = config_digest
        """The SHA-256 of the config file. It is None unless the config was read from the worktree."""
        self.ignore = from_root(self.config.ignore, os.fsdecode(folder))
        self.ignored = Patterns(self.ignore)
        self._subjects = {name: self._new_subject(name, check) for name, check in self.config.checks.items()}
        self.commands = {
            name: Command(
                check.command,
                os.fsdecode(folder),
                check.env,
                check.junit,
                check.artifacts,
                check.results,
                check.cannot_tell,
                check.each,
                check.skip,
                check.image,
                check.setup,
            )
            for name, check in self.config.checks.items()
        }
        self.invocations = {name: command.invocation for name, command in self.commands.items()}
        self._whole = self._new_subject("", UNDECLARED)

    @classmethod
    def at(
        cls, worktree: "Worktree", path: bytes, config: Config | None, digest: str | None = None
    ) -> "Project":
        return cls(worktree, worktree.relative(path), config, digest)

    def without_hashes(self) -> "Project":
        """Returns a copy that remembers no hash of a check's `extra_inputs`."""
        return Project(
            self.worktree, self.folder, self.config if self.has_config else None, self.config_digest
        )

    @property
    def tracker(self) -> Tracker:
        return self.worktree.tracker(self.ignore)

    @property
    def may_watch_context(self) -> bool:
        """True in a process that stays, on a file system whose events can be trusted."""
        return self.worktree.is_live and self.tracker.feed.exact

    def subject(self, name: str | None) -> Subject:
        """Returns the files that a check depends on. For an undeclared check, that is every file."""
        return self._whole if name is None else self._subjects.get(name, self._whole)

    def folder_of(self, command: Command) -> bytes:
        """Returns the absolute folder in which the command runs in the worktree."""
        return os.path.join(self.worktree.root, os.fsencode(command.folder))

    def declared(self, name: str, command: Command) -> Check | None:
        """Returns the check of this name, if `command` is the one that it declares."""
        return self.config.checks[name] if self.commands.get(name) == command else None

    def regenerated_by(self, *checks: Check) -> Patterns:
        """Returns the patterns for the files that these checks declare in `regenerates`."""
        typed = tuple(pattern for check in checks for pattern in check.regenerates)
        return Patterns(from_root(typed, os.fsdecode(self.folder)))

    def full_snapshot(self, progress: Progress = no_progress) -> Snapshot:
        """Returns a snapshot after a stat of every file, even if the change feed is exact.

        It is too slow for a shell prompt, and is meant for decisions that matter more.
        """
        if self.tracker.feed.exact:
            self.tracker.audit(in_parallel=True)
        return self.tracker.snapshot(progress)

    @contextmanager
    def shown_as_running(self, name: str) -> Iterator[None]:
        """Lists the check as running for the duration of the block."""
        worktree = self.worktree
        try:
            with worktree.running_checks.listed(worktree.log.git_dir, self.name, name):
                worktree.on_change()
                yield
        finally:
            worktree.on_change()

    def require_every_input(self, name: str | None, tree: Node) -> None:
        self.subject(name).require_every_input(tree, lambda: self.tracker.ignored(self.folder))

    def is_ignored(self, tree: Node) -> bool:
        """True if git ignores the whole project. `tree` may also lack it because it is gone or not staged."""
        if not self.folder or Lookup(tree).folder(self.folder).listing:
            return False
        return (
            os.path.lexists(self.path + _CONFIG)
            and bool(git.ignored_paths(self.worktree.root, [self.folder + _CONFIG]))
            and not Lookup(self.tracker.snapshot().tree).folder(self.folder).listing
        )

    def require_covered(self, tree: Node) -> None:
        """Raises ConfigError if git ignores the whole project, since no edit could then end a PASS."""
        if self.is_ignored(tree):
            raise ConfigError(
                f"the repository at {printable(self.worktree.root)} ignores {printable(self.folder)}, so no "
                "file of this project is covered; run `git init` in that folder, or stop ignoring it"
            )

    def _new_subject(self, name: str, check: Check) -> Subject:
        return Subject(self.worktree.root, self.folder, name, check, self._link_text, self.require_covered)

    def _link_text(self, path: bytes, leaf: Leaf) -> bytes | None:
        """Returns a symlink's text from the worktree or, for staged or older code, from the archive."""
        root = self.worktree.root
        with suppress(OSError):
            if sha256(text := os.readlink(root + b"/" + path)).digest() == leaf[1:]:
                return text
        from proofrund.kernel.scratch.archive import Archive  # It is slow to import, and seldom needed.

        for home in self.worktree.log.archive_homes:
            with suppress(ProofRunError):
                if (archive := Archive(root, self.worktree.log.git_dir, home)).exists():
                    return archive.read(path, leaf)
        return None


class Worktree:
    """One git worktree, with its log, projects and trackers. It is safe to share between threads."""

    def __init__(
        self,
        root: bytes,
        log_format: LogFormat,
        live: bool = False,
        on_change: Callable[[], None] = lambda: None,
    ) -> None:
        self.root = root
        self._log_format = log_format
        self.changes = ChangeCounter()
        self._on_change = on_change
        self.present = Present(root)
        self.bytecode = BytecodeGuard()
        self.running_checks = RunningChecks(root)
        self.is_live = live
        self._lock = threading.RLock()
        self._git_dir = Derived(lambda: git.path_of(root, "--git-dir"), lambda _: [root + b"/.git"])
        self._log: SignedLog | None = None
        self._projects: dict[bytes, Derived[Project]] = {}
        self._trackers: dict[tuple[str, ...], Tracker] = {}

    def relative(self, path: bytes) -> bytes:
        """Returns an absolute path inside the worktree as a path relative to the root."""
        return path[len(self.root) :].lstrip(b"/")

    def on_change(self) -> None:
        self.changes.announce()
        self._on_change()

    @property
    def log(self) -> SignedLog:
        with self._lock:
            self._git_dir.refresh()
            if not self._log or self._log.git_dir != self._git_dir.value:
                self._log = SignedLog(self.root, self._git_dir.value, self._log_format)
            return self._log

    @property
    def running(self) -> list[RunningCheck]:
        """The runs in progress, in any process."""
        try:
            return self.running_checks.now((self._log or self.log).git_dir)
        except (ProofRunError, OSError):  # nothing can run in a worktree that git cannot open
            return []

    def project(self, cwd: bytes) -> Project:
        cwd = config_folder(self.root, cwd)
        with self._lock:
            if cwd not in self._projects:
                self._projects[cwd] = Derived(lambda: self._read_project(cwd), lambda _: [cwd + _CONFIG])
            self._projects[cwd].refresh()
            return self._projects[cwd].value

    def known_projects(self) -> list[bytes]:
        with self._lock:
            return list(self._projects)

    def tracker(self, ignore: tuple[str, ...]) -> Tracker:
        """Returns the tracker for these ignore patterns. Projects with the same patterns share one."""
        with self._lock:
            if ignore not in self._trackers:
                in_use = {known.value.ignore for known in self._projects.values() if hasattr(known, "value")}
                for unused in self._trackers.keys() - in_use:
                    self._trackers.pop(unused).close()
                tracker = Tracker(self.root, ignore, self.on_change)
                if self.is_live:
                    tracker.follow()
                self._trackers[ignore] = tracker
            return self._trackers[ignore]

    def trackers(self) -> list[Tracker]:
        return list(self._trackers.values())

    def close(self) -> None:
        with self._lock:  # Without the lock, a tracker being created now would never be closed.
            self.is_live = False
        for tracker in self.trackers():
            tracker.close()
        self.present.close()

    def _read_project(self, path: bytes) -> Project:
        file = path + _CONFIG
        if not os.path.lexists(file):
            return Project.at(self, path, None)
        source = config_bytes(os.fsdecode(file))
        return Project.at(self, path, parse_config(source, os.fsdecode(file)), sha256(source).hexdigest())


class OpenWorktrees:
    """Finds the worktree of a folder, and opens each only once. It is used when there is no daemon."""

    def __init__(self, log_format: LogFormat, live: bool = False) -> None:
        self.log_format, self.is_live = log_format, live
        self._found: dict[bytes, Worktree] = {}

    def __call__(self, cwd: bytes) -> Worktree:
        if (folder := nearest_git(cwd)) not in self._found:
            self._found[folder] = Worktree(find_root(cwd), self.log_format, self.is_live)
        return self._found[folder]

    def close(self) -> None:
        for worktree in self._found.values():
            worktree.close()
