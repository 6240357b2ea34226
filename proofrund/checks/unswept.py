"""Answers `status` and prompts without a sweep, where a few files prove the answer.

A feed that can lose events gives only a guess at the files. But one path that differs on disk from a tested
version of the code proves that the code is not that version, whatever else was missed. If there is such a
path for every version that a receipt could count for, the check is STALE.
"""

from collections.abc import Iterator
from contextlib import suppress

from proofrund.checks.overview import CheckStatus, Explained, Overview, overview_of
from proofrund.checks.status import Cause
from proofrund.checks.turn_records import TurnEndings
from proofrund.kernel.config.model import CONFIG_NAME
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.hashing import Progress, no_progress
from proofrund.kernel.fingerprint.tree import EXTRA, Difference, Lookup
from proofrund.kernel.log.history import ANY_HEAD
from proofrund.kernel.worktree import UNDECLARED, Project

_ATTEMPTS = 2
"""An event often comes late, so that the first look at the disk corrects the guess."""
_MAX_CONFIRMED = 30
"""How many of a check's changed files are confirmed on disk, so that its status line may count them."""


class _NoProofError(Exception):
    pass


def vouched_overview(project: Project, progress: Progress) -> Overview | None:
    """Returns a complete overview if the feed can name every change, and otherwise None."""
    snapshot = project.tracker.snapshot_from_feed(progress)
    return overview_of(project, snapshot) if snapshot else None


def unswept_overview(
    project: Project, progress: Progress = no_progress, with_reasons: bool = True
) -> Overview | None:
    """Returns an overview with exact statuses, or None if that takes a sweep.

    If it `is_partial`, its fingerprint must not be shown. Without `with_reasons`, only what a prompt shows
    is proved.
    """
    if vouched := vouched_overview(project, progress):
        return vouched
    if (tracker := project.tracker).is_following:
        with suppress(_NoProofError, ProofRunError):  # A sweep decides whether an error is real.
            guess = tracker.snapshot(progress, sweep=False)
            for _ in range(_ATTEMPTS):
                found = overview_of(project, guess)
                guess = tracker.confirm(set(_evidence(found, with_reasons)), progress)
                if (guess.head, guess.tree.digest) == (found.fingerprint.head, found.tree.digest):
                    return found._replace(is_partial=True)
    return None


def as_confirmed(explained: Explained) -> Explained:
    """Keeps only the differences that a partial overview has confirmed on disk."""
    return explained._replace(differences=(explained.differences or ())[:_MAX_CONFIRMED], may_be_more=True)


def _evidence(found: Overview, with_reasons: bool) -> Iterator[bytes]:
    """Yields paths that prove the overview, if they are on disk as its tree has them."""
    project, log = found.project, found.project.worktree.log
    if found.fix:
        raise _NoProofError
    if project.folder:  # Git may have come to ignore the whole project.
        yield project.folder + b"/" + CONFIG_NAME.encode()
    for check in found.checks:
        for difference in _differences(found, check, with_reasons):
            if not difference.path.startswith(EXTRA):  # Extra inputs are read for every overview.
                _require_own_change(found, check, difference)
                yield difference.path
    if with_reasons:
        with log.evidence() as (history, _):
            ended_on = history.index(TurnEndings).unproven_tree(project.name)
        if ended_on:
            yield _required(log.data.a_difference(ended_on, found.tree)).path


def _differences(found: Overview, check: CheckStatus, with_reasons: bool) -> Iterator[Difference]:
    """Yields how the check's files differ from each version that would change what is said of it."""
    project, log = found.project, found.project.worktree.log
    _, receipt, cause, *_ = check.standing
    versions: list[str] = []
    if receipt and cause is not Cause.OTHER_INVOCATION:
        if with_reasons and cause not in (Cause.FILES_CHANGED, Cause.DISTURBED):
            raise _NoProofError
        binds_head = project.config.binds_head(check.declared or UNDECLARED)
        head = found.fingerprint.head if binds_head else ANY_HEAD
        with log.evidence() as (history, _), log.borrowed() as borrowed:
            name = project.name, check.name, receipt.invocation
            runs = borrowed.with_own(history.runs(*name), *name)
            tested = runs.subjects(head) if runs else None
        if tested is None or check.subject.digest.hex() in tested:
            raise _NoProofError
        versions += tested
    if with_reasons and receipt and cause is Cause.FILES_CHANGED:
        if not (differences := log.data.differences(receipt, check.subject)):
            raise _NoProofError
        yield from differences[:_MAX_CONFIRMED]
    if with_reasons and check.canary:
        versions.append(check.canary.result.subject)
    for version in versions:
        yield _required(log.data.a_difference(version, check.subject))


def _required(difference: Difference | None) -> Difference:
    if not difference:
        raise _NoProofError
    return difference


def _require_own_change(found: Overview, check: CheckStatus, difference: Difference) -> None:
    """A file also joins or leaves a check's inputs when a symlink changes, which the file cannot prove."""
    if difference.kind == "added" and not found.project.subject(check.name).matches(difference.path):
        raise _NoProofError
    if difference.kind == "removed" and Lookup(found.tree).leaf(difference.path):
        raise _NoProofError
