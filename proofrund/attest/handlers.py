"""Carries out the `attest`, `verify` and `key` commands."""

import os
from contextlib import suppress

from proofrund.attest import messages, views
from proofrund.kernel.errors import NotARepositoryError, ProofRunError
from proofrund.kernel.log import keys, trust
from proofrund.kernel.requester import LocalRequester


def attest(message: messages.Attest, requester: LocalRequester) -> None:
    from proofrund.attest import signing  # each command imports only its own half

    signed = signing.attest(requester.project, message.output, message.as_note, requester.env)
    requester.warn("\n".join(views.signed_lines(signed)) + "\n")


def verify(message: messages.Verify, requester: LocalRequester) -> int:
    from proofrund.attest import verifying

    trusted = [key for argument in message.keys for key in keys.read_public_key(os.fsdecode(argument))]
    base = None if message.base is None else os.fsdecode(message.base)
    found = verifying.verify(requester.project, requester.cwd, message.file, trusted, base)
    requester.say_lines(views.verification_lines(found))
    return 0 if found.holds else 1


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
