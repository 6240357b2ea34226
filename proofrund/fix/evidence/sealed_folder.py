"""Writes and verifies a folder whose files are all listed in one signed checksum file."""

import hashlib
import os
import re
import stat
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.log.keys import PublicKey, SigningKey
from proofrund.kernel.text import printable, some_of

CHECKSUMS, SIGNATURE = "SHA256SUMS", "SHA256SUMS.sig"
IGNORE_FILE, IGNORE_EVERYTHING = ".gitignore", b"*\n"
MAX_READ_BYTES = 256 << 20
_PURPOSE = b"proofrun/package/v1\n"
"""Prefixed to the checksums when signing, so that the signature cannot be reused for anything else."""


class BrokenSealError(ProofRunError):
    pass


def require_vacant(folder: Path) -> None:
    if os.path.lexists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
        raise ProofRunError(f"{printable(str(folder))} already exists; name a new or empty folder")


def write(folder: Path, files: Mapping[str, bytes], key: SigningKey) -> None:
    """Writes the files, their checksums and the signature, all or nothing.

    The folder is moved into place by a rename, which can replace only an empty folder.
    """
    for name in files:
        is_plain = name.isprintable() and "\\" not in name and not {"", ".", ".."} & {*name.split("/")}
        if not is_plain or name in (CHECKSUMS, SIGNATURE):
            raise ProofRunError(f"a package cannot hold a file named {printable(name)}")
    sums = "".join(f"{hashlib.sha256(files[name]).hexdigest()}  {name}\n" for name in sorted(files)).encode()
    seal = {CHECKSUMS: sums, SIGNATURE: f"{key.public} {key.sign(_PURPOSE + sums).hex()}\n".encode()}
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".proofrun-export-") as staging:
        Path(staging, IGNORE_FILE).write_bytes(IGNORE_EVERYTHING)  # it may lie in a worktree
        for name, data in {**files, **seal}.items():
            path = Path(staging, "package", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                file.write(data)
        Path(staging, "package").rename(folder)


class SealedFolder:
    """A signed folder, verified when it is opened.

    Only files found inside the folder are read, whatever paths the checksums name.
    """

    def __init__(self, folder: Path) -> None:
        self._paths = {path.relative_to(folder).as_posix(): path for path in _files_in(folder)}
        seal = re.fullmatch(rb"([0-9a-f]{64}) ([0-9a-f]{128})\n", self._bytes_of(SIGNATURE))
        sums = self._bytes_of(CHECKSUMS)
        if not seal:
            raise BrokenSealError(f"{SIGNATURE} is not a signature")
        self.signer = seal[1].decode()
        if not PublicKey(self.signer).verifies(bytes.fromhex(seal[2].decode()), _PURPOSE + sums):
            raise BrokenSealError(f"{CHECKSUMS} is not what was signed")
        self.digests = {line[66:]: line[:64] for line in sums.decode(errors="replace").splitlines()}
        present = self._paths.keys() - {CHECKSUMS, SIGNATURE}
        missing = self.digests.keys() - present
        if self.digests.get(IGNORE_FILE) == hashlib.sha256(IGNORE_EVERYTHING).hexdigest():
            missing.discard(IGNORE_FILE)  # it is not evidence, and `cp *` and CI uploads drop hidden files
        _refuse("missing", missing)
        _refuse("added after signing", present - self.digests.keys())
        _refuse("changed after signing", {n for n in present if _digest(self._paths[n]) != self.digests[n]})

    def read(self, name: str) -> bytes:
        """Returns a file's bytes, verified again in case they changed since the folder was opened."""
        data = self._bytes_of(name)
        if hashlib.sha256(data).hexdigest() != self.digests[name]:
            raise BrokenSealError(f"changed after signing: {name}")
        return data

    def _bytes_of(self, name: str) -> bytes:
        if name not in self._paths:
            raise BrokenSealError(f"missing: {name}")
        if self._paths[name].stat().st_size > MAX_READ_BYTES:
            raise BrokenSealError(f"{name} is over 256 MiB")
        return self._paths[name].read_bytes()


def _files_in(folder: Path) -> Iterator[Path]:
    waiting = [folder]
    while waiting:
        for path in waiting.pop().iterdir():
            mode = path.lstat().st_mode
            if stat.S_ISDIR(mode):
                waiting.append(path)
            elif stat.S_ISREG(mode):
                yield path
            else:
                raise BrokenSealError(f"{path.relative_to(folder)} is not a regular file")


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _refuse(fault: str, names: set[str]) -> None:
    if names:
        raise BrokenSealError(f"{fault}: {some_of(sorted(names))}")
