"""Finds the folder of each log in a repository.

There is one log for each key and worktree, so no key ever writes or sets aside another's. All lie in the
common git directory, where they outlive a removed worktree. The main worktree's first key has `proofrun/`,
and the others have `proofrun-logs/WORKTREE@KEY/`.
"""

import os
from collections.abc import Collection
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

from proofrund.kernel.host import locks, ownership
from proofrund.kernel.host.files import contents, sync_folder, write_atomically
from proofrund.kernel.host.files.whole import open_regular
from proofrund.kernel.host.folders import folder_identity, real_path
from proofrund.kernel.host.places import state_folder
from proofrund.kernel.log.chain import claimed_signer, is_signed
from proofrund.kernel.log.keys import PublicKey

FIRST, OTHERS, LOG = b"/proofrun", b"/proofrun-logs", b"/log.jsonl"
MAIN = b"main"
PULLED = b"pulled"
"""Takes the worktree's place in the name of a log that came from another machine."""
_NAME_FILE = b"/proofrun-name"
_KEY_DIGITS = 16
_LONGEST_LINE_READ = 1 << 20


class LogFolder(NamedTuple):
    path: bytes
    name: str
    """Names its head note and its index, which are the user's own and lie outside the repository."""
    worktree: bytes
    """`main`, or git's name for a linked worktree with a suffix that a later one of that name lacks."""

    @property
    def note_path(self) -> bytes:
        return state_folder() + b"/heads/%b.json" % self.name.encode()


def git_dir_of(root: bytes) -> bytes:
    """Follows the `.git` file of a linked worktree or submodule, without asking git."""
    pointer = (contents(root + b"/.git") or b".git").removeprefix(b"gitdir: ").rstrip(b"\r\n")
    return real_path(os.path.join(root, pointer.replace(b"\0", b"")))


def common_dir_of(git_dir: bytes) -> bytes:
    pointer = (contents(git_dir + b"/commondir") or b"").rstrip(b"\r\n")
    return real_path(os.path.join(git_dir, pointer)) if pointer else git_dir


def keys_of(key: PublicKey) -> list[str]:
    """Returns the key and those that it replaced, newest first."""
    return [key.public, *(step.old for step in reversed(key.rotations))]


def own_folder(git_dir: bytes, key: PublicKey | None) -> LogFolder:
    """Returns the folder that this key writes for this worktree. It may not exist yet."""
    common = common_dir_of(git_dir)
    first = _first_folder(git_dir, common)
    if not key:
        return first
    user = b"" if ownership.is_ours(common) else b"@%d" % ownership.user_id()
    names = [b"%b@%b%b" % (first.worktree, each[:_KEY_DIGITS].encode(), user) for each in keys_of(key)]
    folders = [_other_folder(common, name) for name in names]
    if made := next((folder for folder in folders if os.path.isdir(folder.path)), None):
        return made
    if git_dir == common:
        is_free = ownership.is_ours(first.path) if os.path.lexists(first.path) else not user
        return first if is_free and not is_anothers(first.path + LOG, keys_of(key)) else folders[0]
    if not (ownership.is_ours(first.path) and not is_anothers(first.path + LOG, keys_of(key))):
        return folders[0]
    try:
        _move(first, folders[0], git_dir)
    except OSError:  # the git directory is read-only here, or another process has just moved it
        return first if os.path.isdir(first.path) else folders[0]
    return folders[0]


def all_folders(common: bytes, key: PublicKey | None) -> list[LogFolder]:
    """Returns every log's folder, after moving the key's own out of any linked worktree's git directory."""
    linked = linked_git_dirs(common)
    for git_dir in linked:
        if os.path.isdir(git_dir + FIRST):
            with suppress(OSError):
                own_folder(git_dir, key)
    firsts = []
    for git_dir in (common, *linked):
        with suppress(OSError):  # the worktree is being removed, or is another user's
            firsts += [_first_folder(git_dir, common)] if os.path.isdir(git_dir + FIRST) else []
    return firsts + [_other_folder(common, name) for name in _names_in(common + OTHERS)]


def has_logs(git_dir: bytes) -> bool:
    """True if any key has a log for this worktree."""
    first, others = first_folder(git_dir), common_dir_of(git_dir) + OTHERS
    return os.path.lexists(first.path + LOG) or any(
        name.startswith(first.worktree + b"@") for name in _names_in(others)
    )


def linked_git_dirs(common: bytes) -> list[bytes]:
    return [common + b"/worktrees/" + name for name in _names_in(common + b"/worktrees")]


def first_folder(git_dir: bytes) -> LogFolder:
    return _first_folder(git_dir, common_dir_of(git_dir))


def set_aside_logs(git_dir: bytes) -> list[bytes]:
    """Returns the paths of the logs that any key has set aside in this worktree."""
    first, others = first_folder(git_dir), common_dir_of(git_dir) + OTHERS
    moved = [others + b"/" + name for name in _names_in(others) if name.startswith(first.worktree + b"@")]
    paths = (folder + b"/" + name for folder in (first.path, *moved) for name in _names_in(folder))
    return [path for path in paths if os.path.basename(path).startswith(b"broken-")]


def of_removed_worktrees(common: bytes) -> list[bytes]:
    """Returns this user's log folders whose worktree git no longer knows."""
    # Listed first, since a worktree is made before its log. An unreadable worktree raises.
    names = _names_in(common + OTHERS)
    linked = os.listdir(common + b"/worktrees") if os.path.lexists(common + b"/worktrees") else []
    present = {MAIN, *(_first_folder(common + b"/worktrees/" + name, common).worktree for name in linked)}
    paths = (common + OTHERS + b"/" + name for name in names if name.partition(b"@")[0] not in present)
    return list(filter(ownership.is_ours, paths))


def make(folder: LogFolder, git_dir: bytes) -> None:
    if not os.path.isdir(folder.path):
        _prepare(folder, git_dir)
        with suppress(FileExistsError):
            os.mkdir(folder.path, 0o755)
        ownership.let_all_read(folder.path)


def end_lines(log: bytes) -> tuple[bytes, bytes]:
    """Returns the first and the last whole line of a log, each empty if there is none."""
    if not (file := open_regular(log)):
        return b"", b""
    with file:
        first, size, span = file.readline(_LONGEST_LINE_READ), file.seek(0, os.SEEK_END), 1 << 12
        while True:
            start = file.seek(max(0, size - span))
            lines = file.read(size - start).split(b"\n")[:-1]
            if len(lines) > 1 or not start or span > _LONGEST_LINE_READ:
                return first.removesuffix(b"\n"), lines[-1] if lines else b""
            span *= 16


def is_anothers(log: bytes, own_keys: Collection[str]) -> bool:
    """True if another key really signed it. A log that is merely damaged stays ours, so that this shows."""
    try:
        signers = {line: claimed_signer(line) for line in end_lines(log)}
    except PermissionError:
        return not ownership.is_ours(log)
    if any(signer in own_keys for signer in signers.values()):
        return False
    return any(signer and is_signed(line, signer) for line, signer in signers.items())


def _first_folder(git_dir: bytes, common: bytes) -> LogFolder:
    """In a linked worktree, this is where the first release kept the log."""
    identity = folder_identity(git_dir)
    if git_dir == common:
        return LogFolder(git_dir + FIRST, identity, MAIN)
    stored = (contents(git_dir + _NAME_FILE) or b"").strip()
    is_usable = stored and b"/" not in stored and b"\0" not in stored
    derived = b"%b.%b" % (os.path.basename(git_dir)[:100].replace(b"@", b"-"), identity[:8].encode())
    return LogFolder(git_dir + FIRST, identity, stored if is_usable else derived)


def _other_folder(common: bytes, name: bytes) -> LogFolder:
    identity = sha256(folder_identity(common).encode() + name).hexdigest()[:32]
    return LogFolder(common + OTHERS + b"/" + name, identity, name.partition(b"@")[0])


def _prepare(folder: LogFolder, git_dir: bytes) -> None:
    if os.path.dirname(folder.path).endswith(OTHERS):
        ownership.make_shared_folder(os.path.dirname(folder.path))
    if folder.worktree != MAIN and not os.path.exists(git_dir + _NAME_FILE):
        # The derived name would change if the repository were copied or moved to another disk.
        with suppress(PermissionError):
            write_atomically(
                git_dir + _NAME_FILE, folder.worktree + b"\n", durable=True, readable_by_all=True
            )


def _move(old: LogFolder, new: LogFolder, git_dir: bytes) -> None:
    """One rename moves everything, so a kill leaves the log whole in one place or the other."""
    with locks.locked_folder(old.path), open(old.path + b"/lock", "ab") as lock:
        locks.lock(lock.fileno())
        _prepare(new, git_dir)
        if note := contents(old.note_path):
            write_atomically(new.note_path, note, durable=True)
        os.rename(old.path, new.path)
    sync_folder(os.path.dirname(new.path))


def _names_in(folder: bytes) -> list[bytes]:
    with suppress(OSError):
        return sorted(os.listdir(folder))
    return []
