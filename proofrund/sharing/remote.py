"""Reads and writes the signers' refs on a git remote. Only `push` and `pull` use it.

Each ref names a commit with no parent and one file. What is fetched goes into a temporary folder of objects,
so a hostile ref leaves nothing in the repository.
"""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

from proofrund.kernel.errors import GitError
from proofrund.kernel.host import git
from proofrund.kernel.log.expiry import size_of
from proofrund.kernel.runner.environment import without_git_variables
from proofrund.kernel.text import printable
from proofrund.sharing.bundle import MAX_BYTES, RefusedError

REFS = "refs/proofrun/receipts/"
_FILE = "receipts"
_LISTED = re.compile(rf"(?m)^([0-9a-f]+)\t{REFS}([0-9a-f]{{64}})$")
_MAX_DOWNLOAD_BYTES = 4 * MAX_BYTES
_MAX_DOWNLOAD_SECONDS = 120
_FETCH_SETTINGS = (
    "fetch.unpackLimit=1",  # objects stay packed, as they came
    "fetch.negotiationAlgorithm=noop",
    "fetch.writeCommitGraph=false",
)
_FETCH_OPTIONS = ("--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc")
_AUTHOR = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "ProofRun"), ("EMAIL", "proofrun@example.invalid"))
}


class NotFetchedError(RefusedError):
    """The download failed, so nothing is known of what the ref holds."""


class Remote:
    def __init__(self, root: bytes, name: bytes) -> None:
        self._root, self._name = root, name

    def as_pushed_to(self) -> "Remote":
        """A remote may have another address for pushing."""
        fetch_url, push_url = (
            git.ask(self._root, "remote", "get-url", *option, "--", self._name, ok=(0, 2, 128))
            for option in ((), ("--push",))
        )
        return self if fetch_url == push_url else Remote(self._root, push_url.removesuffix(b"\n"))

    def commits(self) -> dict[str, str]:
        """Returns what each signer's ref names."""
        listing = self._git("ls-remote", "--refs", "--", self._name, REFS + "*").decode(errors="replace")
        return {signer: commit for commit, signer in _LISTED.findall(listing)}

    def download(self, commits: Mapping[str, str]) -> Iterator[tuple[str, bytes | RefusedError]]:
        """Yields each signer's file. If they cannot be had together, one bad ref must not stop the rest."""
        if not commits:
            return
        with self._temporary_objects() as env:
            try:
                self._fetch(list(commits.values()), env)
            except (GitError, RefusedError) as error:
                failure = error
            else:
                yield from ((signer, self._file_in(commit, env)) for signer, commit in commits.items())
                return
        if len(commits) == 1:
            yield (
                next(iter(commits)),
                failure if isinstance(failure, RefusedError) else NotFetchedError(failure),
            )
            return
        for signer, commit in commits.items():
            yield from self.download({signer: commit})

    def replace(self, signer: str, expected: str | None, data: bytes) -> None:
        """Raises `GitError` unless the ref still names `expected`."""
        blob = git.ask(self._root, "hash-object", "-w", "--stdin", stdin=data).strip()
        tree = git.ask(self._root, "mktree", stdin=b"100644 blob %b\t%b\n" % (blob, _FILE.encode())).strip()
        commit = git.ask(self._root, "commit-tree", "--no-gpg-sign", "-m", "Receipts", tree, env=_AUTHOR)
        ref = REFS + signer
        # Without --no-verify, a pre-push hook that calls `proofrun push` would never end.
        options = "--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"
        lease = f"--force-with-lease={ref}:{expected or ''}"
        self._git("push", *options, lease, "--", self._name, f"{commit.decode().strip()}:{ref}")

    @contextmanager
    def _temporary_objects(self) -> Iterator[dict[str, str]]:
        own = os.path.join(git.path_of(self._root, "--git-common-dir"), b"objects")
        with tempfile.TemporaryDirectory(prefix="proofrun-", ignore_cleanup_errors=True) as folder:
            os.mkdir(folder + "/info")
            with open(folder + "/info/alternates", "wb") as file:
                file.write(own + b"\n")
            # The limit stops a small download that unpacks to something huge.
            yield {"GIT_OBJECT_DIRECTORY": folder, "GIT_ALLOC_LIMIT": "256m"}

    def _fetch(self, commits: list[str], env: Mapping[str, str]) -> None:
        folder, deadline = os.fsencode(env["GIT_OBJECT_DIRECTORY"]), time.monotonic() + _MAX_DOWNLOAD_SECONDS

        def require_within_limits() -> None:
            if size_of(folder) > _MAX_DOWNLOAD_BYTES:
                raise RefusedError(f"it is larger than {MAX_BYTES >> 20} MiB")
            if time.monotonic() > deadline:
                raise NotFetchedError(f"it did not arrive within {_MAX_DOWNLOAD_SECONDS} seconds")

        settings = [word for setting in _FETCH_SETTINGS for word in ("-c", setting)]
        fetch = *settings, "fetch", "--quiet", "--no-filter", "--refmap=", *_FETCH_OPTIONS
        self._git(*fetch, "--", self._name, *commits, env=env, while_waiting=require_within_limits)
        require_within_limits()

    def _file_in(self, commit: str, env: Mapping[str, str]) -> bytes | RefusedError:
        request = f"{commit}:{_FILE}\n".encode()
        with suppress(GitError):
            match git.ask(self._root, "cat-file", "--batch-check", stdin=request, env=env).split():
                case [_, b"blob", size] if int(size) > MAX_BYTES:
                    return RefusedError(f"it is larger than {MAX_BYTES >> 20} MiB")
                case [blob, b"blob", _]:
                    return git.ask(self._root, "cat-file", "blob", blob, env=env)
        return RefusedError("it holds no receipts")

    def _git(
        self,
        *words: str | bytes,
        env: Mapping[str, str] | None = None,
        while_waiting: Callable[[], None] = lambda: None,
    ) -> bytes:
        """Runs git with the user's own protocols and credentials, which `git.ask` forbids."""
        with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            process = subprocess.Popen(
                ["git", "-C", self._root, *words],
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                env={**without_git_variables(os.environ), **(env or {})},
            )
            try:
                while process.returncode is None:
                    while_waiting()
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(0.05)
            finally:
                process.terminate()
                process.wait()
            stdout.seek(0)
            stderr.seek(0)
            output, said = stdout.read(), b" ".join(stderr.read(2000).removeprefix(b"fatal: ").split())
        if process.returncode:
            raise GitError(f"git failed: {printable(said)}")
        return output
