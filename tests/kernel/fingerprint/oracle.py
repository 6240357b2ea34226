"""A fingerprint worked out cold, from `git ls-files` and every byte. It shares no code with ProofRun."""

import fnmatch
import os
import stat
import subprocess
from hashlib import sha256

NEVER_COVERED = ("__pycache__/", ".proofrun/")


def git(folder, *args):
    return subprocess.run(["git", "-C", folder, *args], capture_output=True).stdout


def cold_fingerprint(root, ignore=()):
    """HEAD and the tree's digest. `ignore` takes patterns that have no slash but a last one."""
    root = os.fsencode(root)
    head = git(root, "rev-parse", "--quiet", "--verify", "HEAD").decode().strip() or None
    return head, _digest(cold_leaves(root, ignore)).hex()


def cold_leaves(top, ignore=()):
    top = os.fsencode(top)
    tracked = set(git(top, "ls-files", "-z").split(b"\0")[:-1])
    names = tracked | _untracked(top, ignore)
    leaves = {}
    while names:
        name = names.pop()
        path = top + b"/" + name
        if not os.path.lexists(path) or os.path.realpath(os.path.dirname(path)) != os.path.dirname(path):
            continue
        mode = os.lstat(path).st_mode
        if stat.S_ISLNK(mode):
            leaves[name] = b"l" + sha256(os.readlink(path)).digest()
        elif stat.S_ISREG(mode):
            with open(path, "rb") as file:
                leaves[name] = (b"x" if mode & 0o100 else b"f") + sha256(file.read()).digest()
        elif not stat.S_ISDIR(mode) or any(other.startswith(name + b"/") for other in tracked):
            continue
        elif git(path, "rev-parse", "--show-toplevel") == path + b"\n":
            inside = cold_leaves(path, ("*",) if _config_ignores(top, name, ignore) else ignore)
            leaves |= {name + b"/" + inner: leaf for inner, leaf in inside.items()}
        else:  # git lists nothing in a repository that has lost its .git or been cut off from it
            inside = (name + b"/" + entry for entry in os.listdir(path) if entry != b".git")
            names |= {inner for inner in inside if not _is_ignored(top, inner, ignore)}
    return leaves


def _untracked(top, ignore):
    excludes = [f"--exclude={pattern}" for pattern in (*ignore, *NEVER_COVERED)]
    listing = git(top, "ls-files", "-z", "--others", "--exclude-standard", *excludes)
    return {name.rstrip(b"/") for name in listing.split(b"\0")[:-1]}


def _is_ignored(top, name, ignore):
    return _config_ignores(top, name, ignore) or git(top, "check-ignore", "--no-index", b"./" + name)


def _config_ignores(top, name, ignore):
    *folders, last = os.fsdecode(name).split("/")
    if stat.S_ISDIR(os.lstat(top + b"/" + name).st_mode):
        folders.append(last)
    parts = [last, *folders, *(folder + "/" for folder in folders)]
    return any(fnmatch.filter(parts, pattern) for pattern in (*ignore, *NEVER_COVERED))


def _digest(leaves):
    entries, folders = {}, {}
    for path, leaf in leaves.items():
        name, slash, rest = path.partition(b"/")
        if slash:
            folders.setdefault(name, {})[rest] = leaf
        else:
            entries[name] = leaf
    entries |= {name: b"d" + _digest(inner) for name, inner in folders.items()}
    return sha256(b"".join(entries[name] + name + b"\0" for name in sorted(entries))).digest()
