"""Carries out the `attest`, `verify` and `key` commands."""

import os
from contextlib import suppress

from proofrund.attest import messages, signing, verifying, views
from proofrund.kernel.errors import NotARepositoryError
from proofrund.kernel.log import keys
from proofrund.kernel.requester import LocalRequester


def attest(message: messages.Attest, requester: LocalRequester) -> None:
    signed = signing.attest(requester.project, message.output, message.as_note)
    requester.warn("\n".join(views.signed_lines(signed)) + "\n")


def verify(message: messages.Verify, requester: LocalRequester) -> int:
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
