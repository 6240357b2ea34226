"""Random things that people and tools do to a worktree. The same seed does the same things."""

import os
import random
import shutil
from contextlib import suppress
from pathlib import Path

from tests.kernel.fingerprint.oracle import git

FOLDER_NAMES = ["a", "b", "build", "cache", "__pycache__", "sp ace", "new\nline"]
FILE_NAMES = ["a", "f.py", "g.o", "h.tmp", "build", ":colon", "-dash", "st*r", "é", "caf\udce9", "x\ny"]
RULES = ["*.o", "!g.o", "build/", "build", "/a", "b/*", "!f.py", "*.py", "*", "!*/", ".gitignore", "**/a/b"]
CONFIG_IGNORES = [(), ("*.tmp",), ("cache/",), ("*.tmp", "cache/")]
GIT_COMMANDS = [
    *("add -A", "add -A", "commit -q -m change", "commit -qam change", "stash -q", "stash -qu"),
    *("stash pop -q", "checkout -q -B other", "checkout -qf main", "checkout -q --detach", "pack-refs --all"),
    *("checkout -q -- .", "reset -q", "reset -q --hard", "reset -q --hard HEAD~", "clean -qfd"),
    *("clean -qffdx", "submodule deinit -qf --all", "-c protocol.file.allow=always submodule update --init"),
]


class Operations:
    """`root` is a repository, `outside` an empty folder on its file system, and HOME is disposable."""

    def __init__(self, root, outside, seed, is_alone=True):
        self.root, self.outside = Path(root), Path(outside)
        self.random = random.Random(seed)
        self.ignore = ()
        self.history = []
        self.completed = 0
        self._made = 0
        # Another writer could move a hard link out of sight before anyone looks, which inotify cannot follow.
        self._weights = _WEIGHTS if is_alone else _WEIGHTS | {Operations.hard_link: 0}

    def step(self):
        """A few operations at once. Those that do not fit the tree as it is do nothing."""
        for _ in range(self.random.choice([1, 1, 2, 4, 8])):
            operation = self.random.choices(list(self._weights), list(self._weights.values()))[0]
            self.history.append([operation.__name__])
            with suppress(OSError, IndexError):
                operation(self)
                self.completed += 1
            if operation is Operations.hard_link:
                break  # inotify cannot follow a link that is gone again before anyone looks

    def write(self):
        path = self._new(FILE_NAMES)
        if not path.is_symlink():
            path.write_bytes(self.random.randbytes(self.random.randrange(4)))

    def edit_keeping_size_and_mtime(self):
        path = self._file()
        before = path.stat()
        path.write_bytes(self.random.randbytes(before.st_size))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def save_by_rename(self):
        path = self._file()
        path.with_name("saving").write_bytes(self.random.randbytes(3))
        path.with_name("saving").replace(path)

    def chmod(self):
        path = self._file()
        path.chmod(path.stat().st_mode ^ 0o100)

    def symlink(self):
        self._new(FILE_NAMES + FOLDER_NAMES).symlink_to(self._pick(["a", "b", "f.py", "nowhere"]))

    def hard_link(self):
        """Beside its other name, since a link in an ignored folder is as good as outside."""
        path = self._file()
        os.link(path, path.with_name(self._pick(FILE_NAMES)))

    def mkdir(self):
        folder = self._new(FOLDER_NAMES) / self._pick(FOLDER_NAMES)
        if not any(path.is_symlink() for path in (folder, folder.parent)):
            folder.mkdir(parents=True)
            (folder / self._pick(FILE_NAMES)).write_text("new")

    def move(self):
        self._entry().rename(self._new(FILE_NAMES + FOLDER_NAMES))

    def replace_folder(self):
        folder = self._pick(self._folders()[1:])
        folder.rename(self._outside())
        self._filled().rename(folder)

    def move_in(self):
        self._filled().rename(self._new(FOLDER_NAMES))

    def remove(self):
        path = self._entry()
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()

    def gitignore(self):
        self._write_rules(self._pick(self._folders()) / ".gitignore")

    def info_exclude(self):
        self._write_rules(self._repository() / ".git/info/exclude")

    def global_excludes(self):
        self._write_rules(Path.home() / self._pick([".config/git/ignore", "excludes"]))

    def choose_excludes_file(self):
        setting = self._pick([("core.excludesFile", "~/excludes"), ("--unset", "core.excludesFile")])
        git(self.root, "config", self._pick(["--global", "--local"]), *setting)

    def git_command(self):
        git(self._repository(), *self._pick(GIT_COMMANDS).split())

    def rebase(self):
        """Replays the last commit on a new sibling of it."""
        repository = self._repository()
        onto = git(repository, "commit-tree", "-p", "HEAD~", "-m", "sibling", "HEAD~^{tree}").strip()
        git(repository, "rebase", "-q", "--autostash", onto or "main")
        git(repository, "rebase", self._pick(["--abort", "--quit"]))

    def git_on_a_path(self):
        path, command = self._entry(), self._pick(["add -f", "add -f", "rm -rqf --cached"])
        git(path.parent, "--literal-pathspecs", *command.split(), "--", path.name)

    def nest_repository(self):
        folder = self._pick(self._folders()[1:])
        git(folder, "init", "-q", "-b", "main")
        if self._pick([True, False]):
            git(folder, "add", "-f", ".")
            git(folder, "commit", "-qm", "nested")

    def unnest_repository(self):
        dot_git = self._pick([path for path in self._folders()[1:] if (path / ".git").exists()]) / ".git"
        shutil.rmtree(dot_git) if dot_git.is_dir() else dot_git.unlink()

    def add_submodule(self):
        source = self._filled()
        for command in ("init -q -b main", "add -f .", "commit -qm library"):
            git(source, *command.split())
        name = self._pick(["lib", "build", "a/lib"])
        git(self.root, "-c", "protocol.file.allow=always", "submodule", "add", "-f", source, name)

    def config_ignore(self):
        """Only chosen here: the caller passes `ignore` on, to a tracker or a config."""
        self.ignore = self._pick(CONFIG_IGNORES)

    def _pick(self, choices):
        self.history[-1].append(choice := self.random.choice(choices))
        return choice

    def _entries(self, folder):
        for path in sorted(folder.iterdir()):
            if path.name not in (".git", ".gitmodules", ".proofrun.yml"):
                yield path
                if path.is_dir() and not path.is_symlink():
                    yield from self._entries(path)

    def _entry(self):
        return self._pick(list(self._entries(self.root)))

    def _file(self):
        return self._pick([p for p in self._entries(self.root) if p.is_file() and not p.is_symlink()])

    def _folders(self):
        return [self.root, *(p for p in self._entries(self.root) if p.is_dir() and not p.is_symlink())]

    def _repository(self):
        return self._pick([folder for folder in self._folders() if (folder / ".git").exists()])

    def _new(self, names):
        return self._pick(self._folders()) / self._pick(names)

    def _outside(self):
        self._made += 1
        return self.outside / str(self._made)

    def _filled(self):
        folder = self._outside()
        for inner in (folder, folder / "b"):
            inner.mkdir()
            for name in self.random.sample(FILE_NAMES, 2):
                (inner / name).write_bytes(self.random.randbytes(3))
        return folder

    def _write_rules(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(self._pick(RULES) + "\n" for _ in range(self.random.randrange(4))))


_WEIGHTS = {
    Operations.write: 8,
    Operations.edit_keeping_size_and_mtime: 6,
    Operations.save_by_rename: 2,
    Operations.chmod: 2,
    Operations.symlink: 2,
    Operations.hard_link: 2,
    Operations.mkdir: 4,
    Operations.move: 4,
    Operations.replace_folder: 2,
    Operations.move_in: 2,
    Operations.remove: 3,
    Operations.gitignore: 4,
    Operations.info_exclude: 2,
    Operations.global_excludes: 1,
    Operations.choose_excludes_file: 1,
    Operations.git_command: 8,
    Operations.rebase: 1,
    Operations.git_on_a_path: 5,
    Operations.nest_repository: 2,
    Operations.unnest_repository: 1,
    Operations.add_submodule: 1,
    Operations.config_ignore: 1,
}
