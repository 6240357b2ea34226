"""Records which configs the user has allowed to run automatically.

Approvals are stored beside the signing key, where a repository cannot change them.
"""

import os
from collections.abc import Mapping
from contextlib import suppress

import msgspec

from proofrund.kernel.dotenv_secrets import redactor_in
from proofrund.kernel.host.files import contents, write_atomically
from proofrund.kernel.host.places import file_name_for, state_folder
from proofrund.kernel.redaction import is_secret


class Approval(msgspec.Struct, frozen=True):
    """The user's permission to run one exact config, and the environment to run it in."""

    config: str
    """The SHA-256 of the config's bytes."""
    env: dict[bytes, bytes]
    """The environment of the shell that ran `allow`, without its secrets."""
    withheld: list[bytes]
    """The names of the variables that were left out as secrets."""
    umask: int


def grant(project: bytes, config: str, env: Mapping[bytes, bytes], umask: int) -> Approval:
    redactor = redactor_in(project, {os.fsdecode(name): os.fsdecode(value) for name, value in env.items()})
    harmless = {
        name: value
        for name, value in env.items()
        if not is_secret(os.fsdecode(name), os.fsdecode(value)) and not redactor.finds_whole_secret(value)
    }
    approval = Approval(config, harmless, sorted(env.keys() - harmless.keys()), umask)
    write_atomically(_path(project), msgspec.msgpack.encode(approval), durable=True)
    return approval


def revoke(project: bytes) -> bool:
    """Removes the project's approval. Returns True if there was one."""
    try:
        os.unlink(_path(project))
    except FileNotFoundError:
        return False
    return True


def find(project: bytes) -> Approval | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.msgpack.decode(contents(_path(project)) or b"", type=Approval)
    return None


def _path(project: bytes) -> bytes:
    return state_folder() + b"/allowed/" + file_name_for(project)
