"""Decides which of the sessions in a run's printed output count.

Go and cargo have no hook, so theirs always do. Those of the other runners count only where no hook reached.
"""

import re

from proofrund.kernel.host import descendants
from proofrund.kernel.runner.results.recorded import HOOKED_RUNNERS, Recorded
from proofrund.kernel.runner.results.session import RunnerSession
from proofrund.kernel.runner.results.sightings import Sightings
from proofrund.kernel.runner.results.transcript import Transcript

_PRINTS_NO_SUMMARY = (
    rb"-V+|-h|--(version|help|fixtures|funcargs|markers|cache-show|co|collect-?only|tap.*)|.*no:terminal"
)
_LISTS_GO_TESTS = rb"--?(list(=.*)?|count=0)"


def printed_that_count(
    transcript: Transcript, recorded: Recorded, sightings: Sightings, exit_code: int
) -> list[RunnerSession]:
    """Returns those sessions, and an unfinished one for each runner that was seen and never concluded."""
    is_cargo = bool(sightings.arguments_of(b"cargo")) or not descendants.HAS_PROC
    printed = [
        session
        for session in transcript.sessions
        if not session.nested and (not session.is_lookalike or (is_cargo and session.runner == "cargo"))
    ]
    counted = [session for session in printed if session.runner not in HOOKED_RUNNERS]
    counted += _go_exits([session for session in counted if session.runner == "go"], sightings, exit_code)
    is_blind = transcript.thorough or not descendants.HAS_PROC or sightings.runs_elsewhere()
    for runner in HOOKED_RUNNERS:
        calls = sightings.unhooked_calls(runner, beside_hooked=bool(recorded.sessions))
        may_be_unhooked = runner not in recorded.reported and (is_blind or sightings.unhooked(runner))
        if not (calls or may_be_unhooked or runner in recorded.unreached):
            continue
        own = [session for session in printed if session.runner == runner]
        own = _without_recorded(own, [session for session in recorded.sessions if session.runner == runner])
        counted += own
        if runner == "pytest" and any({b"--lf", b"--last-failed"}.intersection(call.argv) for call in calls):
            _apply_last_failed(own)
        if exit_code == 0 and runner in ("pytest", "unittest"):
            owing = [
                call
                for call in calls
                if sightings.is_shown(call.stdout if runner == "pytest" else call.stderr)
                and not any(re.fullmatch(_PRINTS_NO_SUMMARY, word) for word in call.argv)
            ]
            if len(owing) > sum(session.endings for session in own):
                counted.append(RunnerSession(runner))
    return counted


def _without_recorded(printed: list[RunnerSession], recorded: list[RunnerSession]) -> list[RunnerSession]:
    """Drops one printed session for each recorded one that has the same totals."""

    def totals(session: RunnerSession) -> tuple[int, bool]:
        return session.total("passed"), bool(session.total("failed"))

    rest = list(printed)
    for session in recorded:
        if same := next((other for other in rest if totals(other) == totals(session)), None):
            rest.remove(same)
    return rest


def _apply_last_failed(sessions: list[RunnerSession]) -> None:
    """Drops the failures that a final `pytest --lf` ran again. Its output does not name what passed."""
    if sessions[1:]:
        before, last = sessions[-2:]
        if last.total("passed") + last.total("failed") >= len(failed := before.named("failed")):
            for session in sessions[:-1]:
                session.forget(failed)


def _go_exits(sessions: list[RunnerSession], sightings: Sightings, exit_code: int) -> list[RunnerSession]:
    """Returns an unfinished session if Go's test programs left early. Clears the passes of a mere listing.

    Go prints the same `ok` for these as for a real run.
    """
    shown = _go_test_calls(sightings, only_shown=True)
    calls = shown if descendants.HAS_PROC else _go_test_calls(sightings, only_shown=False)
    if calls and all(map(_is_listing, calls)):
        # A second `ok` comes from a call that the sample missed.
        for session in {session.scope: session for session in reversed(sessions)}.values():
            session.counts["passed"] = 0
    # Given packages and no -v, Go shows nothing of a test program that exits with 0.
    runs = [words for words in shown if not _is_listing(words)]
    is_verbose = any(not words or {b"-v", b"-json"}.intersection(words) for words in runs)
    if exit_code == 0 and is_verbose and sessions and not any(session.endings for session in sessions):
        return [RunnerSession("go")]
    return []


def _go_test_calls(sightings: Sightings, only_shown: bool) -> list[tuple[bytes, ...]]:
    return [words[1:] for words in sightings.arguments_of(b"go", only_shown) if words[:1] == (b"test",)]


def _is_listing(words: tuple[bytes, ...]) -> bool:
    return any(re.fullmatch(_LISTS_GO_TESTS, word) for word in words)
