"""Carries out the `attest`, `verify` and `key` commands."""

import os
from contextlib import closing, suppress

from proofrund.attest import messages, views
from proofrund.kernel.errors import NotARepositoryError, ProofRunError
from proofrund.kernel.fingerprint.repository import folders_named_by
from proofrund.kernel.host.files.whole import size_of
from proofrund.kernel.log import keys, trust
from proofrund.kernel.requester import ExportRequester, LocalRequester
from proofrund.kernel.text import printable
from proofrund.kernel.worktree import OpenWorktrees, nearest_git

_MAX_INDEX_BYTES_IN_DAEMON = 1 << 20
"""About 10,000 files. Beyond that the daemon would save little time, and would need much memory."""


def attest(message: messages.Attest, requester: ExportRequester) -> None:
    from proofrund.attest import signing  # each command imports only its own half

    if message.as_note:  # a note is a commit, which git makes with the caller's identity and settings
        requester.decline_in_daemon()
    _keep_large_trees_from_daemon(requester)
    output = message.output and requester.real_path(message.output)
    signed = signing.attest(requester.project, output, message.as_note, requester.env)
    if message.output:
        try:
            requester.save(message.output, b"".join(line + b"\n" for line in signed.lines))
        except OSError as error:
            raise ProofRunError(f"cannot write {printable(message.output)}: {error.strerror}") from None
    requester.warn("\n".join(views.signed_lines(signed)) + "\n")


def verify(message: messages.Verify, requester: ExportRequester) -> int:
    from proofrund.attest import saved, verifying

    paths = {
        name: requester.readable_path(name) for name in (*message.keys, message.file) if name is not None
    }
    trusted = [key for name in message.keys for key in keys.read_public_key(os.fsdecode(name), paths[name])]
    _keep_large_trees_from_daemon(requester)
    base = None if message.base is None else os.fsdecode(message.base)
    file = saved.Named(message.file, paths[message.file]) if message.file else None
    # The worktree is opened anew, so that nothing that a daemon remembers of it can count.
    with closing(OpenWorktrees(requester.worktrees.log_format)) as worktrees:
        top = worktrees(requester.cwd).project(requester.cwd)
        found = verifying.verify(top, requester.cwd, file, trusted, base)
    requester.say_lines(views.verification_lines(found))
    return 0 if found.holds else 1


def _keep_large_trees_from_daemon(requester: ExportRequester) -> None:
    git_dir, _ = folders_named_by(nearest_git(requester.cwd) + b"/.git")
    if size_of(git_dir + b"/index") > _MAX_INDEX_BYTES_IN_DAEMON:
        requester.decline_in_daemon()


def export_key(_: messages.KeyExport, requester: LocalRequester) -> None:
    requester.say(keys.load_or_make_key().exported + "\n")


def rotate_key(_: messages.KeyRotate, requester: LocalRequester) -> None:
    requester.say(keys.rotate_key().exported + "\n")
    requester.warn("the old key is retired; each log records that by its next write\n")
    with suppress(NotARepositoryError):
        requester.worktree.log.follow_rotation()


def trust_key(message: messages.KeyTrust, requester: LocalRequester) -> None:
    given = keys.read_public_key(os.fsdecode(message.key))
    if not message.yes:
        requester.say_lines(f"  {key.exported}" for key in given)
        requester.require_approval(
            "Whoever holds such a key can make any of your checks PASS. Trust?", "--yes"
        )
    own = keys.load_or_make_key().public
    trust.change_trust(add=[key for key in given if key.public != own], remove=[])
    requester.say_lines(f"trusted {key.exported}" for key in given)


def untrust_key(message: messages.KeyUntrust, requester: LocalRequester) -> None:
    typed, trusted = os.fsdecode(message.key), {key.public: key for key in trust.trusted_keys()}
    by_short_name = [key for key in trusted.values() if key.short == typed.lower()]
    given = by_short_name or keys.read_public_key(typed)
    if unknown := [key.exported for key in given if key.public not in trusted]:
        raise ProofRunError(f"{unknown[0]} is not among the trusted keys; see `proofrun key list`")
    trust.change_trust(add=[], remove=given)
    requester.say_lines(f"no longer trusted: {key.exported}" for key in given)


def list_keys(_: messages.KeyList, requester: LocalRequester) -> None:
    """Prints lines that `key trust` and `verify --key` accept as a file."""
    if own := keys.load_key():
        requester.say(f"{own.exported}  # your own\n")
    requester.say_lines(f"{key.exported}  # trusted" for key in trust.trusted_keys())
