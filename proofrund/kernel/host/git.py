"""Runs git commands. Git decides which paths count and what HEAD is, but never whether content changed."""

import hashlib
import os
import subprocess
from collections.abc import Collection, Mapping, Sequence

from proofrund import wire
from proofrund.kernel.errors import GitError
from proofrund.kernel.fingerprint.tree import EXECUTABLE, FILE, SYMLINK
from proofrund.kernel.host.spelling import as_on_disk
from proofrund.kernel.runner.environment import without_git_variables
from proofrund.kernel.text import printable

MODES = {FILE: b"100644", EXECUTABLE: b"100755", SYMLINK: b"120000"}
SUBMODULE = b"160000"

Entries = dict[bytes, tuple[bytes, bytes]]
"""Git's mode and object id, by path."""

# A git command must not run anything that the repository configures, such as a hook or a lazy fetch.
_SETTINGS = (
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.splitIndex=false",
    "protocol.allow=never",
)
_OPTIONS = ("--no-optional-locks", *(word for setting in _SETTINGS for word in ("-c", setting)))
_ENVIRONMENT = {
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_FLUSH": "0",
    # `check-ignore` refuses to work under any of these.
    **{f"GIT_{magic}_PATHSPECS": "0" for magic in ("LITERAL", "GLOB", "NOGLOB", "ICASE")},
}
_HONOURED_KEYS = (b"safe.directory", b"user.name", b"user.email")
"""The settings from `GIT_CONFIG_COUNT` that reach our git. None can change a fingerprint or run a program."""


def own_settings() -> dict[bytes, bytes]:
    """Returns the variables through which this process was given `safe.directory`."""
    return wire.git_settings(os.environb)


def _inherited() -> dict[str, str]:
    honoured = wire.git_settings(os.environb, _HONOURED_KEYS)
    decoded = {os.fsdecode(name): os.fsdecode(value) for name, value in honoured.items()}
    return {**without_git_variables(os.environ), "GIT_CONFIG_COUNT": "0", **decoded}


def ask(
    folder: bytes,
    *args: str | bytes,
    stdin: bytes = b"",
    ok: Collection[int] = (0,),
    env: Mapping[str, str] | None = None,
) -> bytes:
    """Runs git in `folder` and returns its output. Raises `GitError` unless the exit code is in `ok`."""
    env = {**_inherited(), **_ENVIRONMENT, **(env or {})}
    try:
        done = subprocess.run(
            ["git", "-C", folder, *_OPTIONS, *args], input=stdin, capture_output=True, env=env
        )
    except FileNotFoundError:
        raise GitError("git is not on PATH") from None
    if done.returncode not in ok:
        reason = b" ".join(done.stderr.removeprefix(b"fatal: ").split()) or b"exit %d" % done.returncode
        raise GitError(f"git {printable(args[0])} failed in {printable(folder)}: {printable(reason)}")
    return done.stdout


def path_of(folder: bytes, option: str) -> bytes:
    """Returns one path from `rev-parse`. Paths are requested singly because one may hold a newline."""
    path = os.path.join(folder, ask(folder, "rev-parse", option).removesuffix(b"\n"))
    return as_on_disk(os.path.realpath(path))


def object_named(folder: bytes, name: str | bytes, env: Mapping[str, str] | None = None) -> bytes:
    """Returns the id of the named object, or no bytes if there is none."""
    return ask(folder, "rev-parse", "--quiet", "--verify", name, ok=(0, 1), env=env).strip()


def head(folder: bytes) -> str | None:
    return object_named(folder, "HEAD").decode() or None


def blob(folder: bytes, name: bytes, env: Mapping[str, str] | None = None) -> bytes | None:
    """Returns the contents of `REVISION:PATH`, or None if there is no such file."""
    found = object_named(folder, name, env)
    return ask(folder, "cat-file", "blob", found) if found else None


def blob_digest(size: int, object_format: str) -> "hashlib._Hash":
    """Returns a digest that is a blob's object id once it has been given the blob's bytes."""
    start = {"sha1": hashlib.sha1, "sha256": hashlib.sha256}[object_format]
    return start(b"blob %d\0" % size, usedforsecurity=False)


def blob_id(data: bytes, object_format: str) -> bytes:
    """Returns the object id that git would compute for these bytes."""
    digest = blob_digest(len(data), object_format)
    digest.update(data)
    return digest.hexdigest().encode()


def entries_in(listing: bytes) -> Entries:
    """Parses the output of `ls-tree -z`."""
    lines = (line.partition(b"\t") for line in listing.split(b"\0")[:-1])
    return {path: (about[:6], about[about.rfind(b" ") + 1 :]) for about, _, path in lines}


def index_entries(folder: bytes, env: Mapping[str, str]) -> Entries:
    lines = (line.partition(b"\t") for line in ask(folder, "ls-files", "-sz", env=env).split(b"\0")[:-1])
    return {path: (about[:6], about.split()[1]) for about, _, path in lines}


def add_to_index(folder: bytes, entries: Entries, env: Mapping[str, str]) -> None:
    request = b"".join(
        [b"%b %b\t%b\0" % (mode, object_id, path) for path, (mode, object_id) in entries.items()]
    )
    ask(folder, "update-index", "-z", "--index-info", stdin=request, env=env)


def wholly_staged(folder: bytes, paths: Sequence[bytes], env: Mapping[str, str]) -> list[bytes]:
    """Returns the `paths` whose index entries `git add` would not change. This runs their clean filters."""
    if not paths:
        return []
    in_index = {path: object_id for path, (_, object_id) in index_entries(folder, env).items()}
    listed = [path for path in paths if b"\n" not in path and path in in_index]
    request = b"".join(b"./%b\n" % path for path in listed)
    hashes = ask(folder, "hash-object", "--stdin-paths", stdin=request).split()
    return [path for path, found in zip(listed, hashes, strict=True) if found == in_index[path]]


def tracked_paths(folder: bytes) -> bytes:
    """Returns the tracked paths, sorted and unique, each followed by a NUL."""
    return ask(folder, "ls-files", "-z", "--deduplicate")


def ignored_paths(
    folder: bytes, paths: Sequence[bytes], options: Sequence[bytes] = (), ok: Collection[int] = (0, 1)
) -> set[bytes]:
    """Returns the `paths` that an ignore rule matches, whether or not they are tracked."""
    request = b"".join([b"./%b\0" % path for path in paths])  # "./" keeps a leading ":" from being magic
    answer = ask(folder, *options, "check-ignore", "--no-index", "--stdin", "-z", stdin=request, ok=ok)
    return {path[2:] for path in answer.split(b"\0")[:-1]}


def hooks_folder(root: bytes) -> bytes:
    """Returns where git looks for hooks. `rev-parse` cannot say, since `ask` turns hooks off."""
    chosen = [os.path.expanduser(value) for _, key, value in settings(root) if key == b"core.hookspath"]
    return os.path.join(root, chosen[-1] if chosen else path_of(root, "--git-common-dir") + b"/hooks")


def settings(folder: bytes) -> list[tuple[bytes, bytes, bytes]]:
    """Returns every config setting as (file, key, value), in the order in which git reads them."""
    fields = ask(folder, "config", "--list", "--show-origin", "--includes", "-z").split(b"\0")
    return [
        (os.path.join(folder, origin.removeprefix(b"file:")), *setting.partition(b"\n")[::2])
        for origin, setting in zip(fields[0::2], fields[1::2], strict=False)
        if origin.startswith(b"file:")
    ]
