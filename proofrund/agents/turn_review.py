"""Reviews the end of an agent's turn against the receipts of every project that it worked in."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from proofrund.agents import turns, views
from proofrund.agents.claims import Claim, claims_in
from proofrund.agents.claims.wording import WordingKind
from proofrund.agents.turn_places import projects_below
from proofrund.agents.turn_rules import UNPROVEN, Seen, Situation, objections, shortcomings
from proofrund.agents.turns import TurnEnding
from proofrund.checks.auto_runner import approval_of
from proofrund.checks.overview import Overview
from proofrund.checks.status import Status
from proofrund.gate.policy_notes import Start
from proofrund.kernel.config.model import Config
from proofrund.kernel.requester import Worktrees
from proofrund.kernel.worktree import Project

_FALSE_CLAIM = "its reply made a claim that the receipts contradict"


class Review(NamedTuple):
    objections: list[str]
    """The reasons to block the turn, for the agent."""
    state: list[str]
    """What is still unproven or weakened, for the user."""
    max_repairs: int
    failures: list[str]
    """The keys of the failing checks that the objections name."""
    endings: list[tuple[Overview, list[str]]]
    """For each project, what is unproven if the turn ends now."""


class _Finding(NamedTuple):
    ending: TurnEnding
    situation: Situation
    unseen_failures: tuple[str, ...] = ()
    """Failures in runs that the hook made itself, which the agent cannot have reported."""


@dataclass(frozen=True)
class Reviewer:
    worktrees: Worktrees
    cwd: bytes
    env: Mapping[str, str]
    run_checks: Callable[[Project, list[str]], object] | None
    """Runs those of the named checks that are not PASS when their turn comes."""
    told: Collection[str]
    """The keys of the failing checks for which this turn was already blocked."""
    is_worker: bool
    """True for a delegated worker. Its "all done" is about its own part, not the project's tasks."""

    def review(
        self, starts: Mapping[bytes, Start | None], others: Mapping[bytes, Start], message: str
    ) -> Review:
        """Compares the closing `message` and the turn's changes with the receipts.

        `starts` has the projects that the turn worked in, and `others` those that it left alone.
        """
        claims = [c for c in claims_in(message) if not (self.is_worker and c.kind is WordingKind.ALL_DONE)]
        findings = [self._examine(folder, start, claims) for folder, start in starts.items()]
        made = dict(self._made_in_turn(findings, {**starts, **others}))
        findings += [self._examine(folder, start, claims) for folder, start in made.items()]
        every_check = [check for finding in findings for check in finding.situation.checks]
        against: list[str] = []
        state: list[str] = []
        endings = []
        for ending, situation, unseen_failures in self._with_guards_from_above(findings, others):
            found = [*unseen_failures, *objections(situation, claims, every_check)]
            found += views.guard_objections(ending)
            against += found
            if found or ending.files_changed:
                state += shortcomings(situation)
            is_unmet = ending.files_changed and any(c.is_unmet for c in situation.checks)
            unmet = [*shortcomings(situation), *views.flagged_lines(ending)]
            unproven = (unmet or [_FALSE_CLAIM]) if found or is_unmet else []
            endings.append((ending.now, unproven))
            state += views.guard_notice(ending)
            state += views.lost_tests_notice(ending)
            state += views.weakening_notice(ending, self.cwd)
        if claims and not against and not any(each.ending.now.project.config.checks for each in findings):
            # The claims can only be about the untouched projects. Nothing changed there, so no check gates.
            left_alone = [self._look(folder, start) for folder, start in others.items()]
            every_check += [c._replace(gates=False) for each in left_alone for c in each.situation.checks]
            against = objections(Situation(False, every_check, None, []), claims)
            findings += left_alone
        if not against and (about_all := [claim for claim in claims if claim.subject == "checks"]):
            against = objections(Situation(False, self._failing_below(others), None, []), about_all)
        if against and not any(unproven for _, unproven in endings):  # a claim about an untouched project
            endings = [(now, [_FALSE_CLAIM]) for now, _ in endings]
        limit = max((finding.ending.max_repairs for finding in findings), default=0)
        named = [c.key for c in every_check if c.status is Status.FAIL and any(str(c) in o for o in against)]
        return Review(list(dict.fromkeys(against)), state, limit, named, endings)

    def _with_guards_from_above(
        self, findings: list[_Finding], others: Mapping[bytes, Start]
    ) -> Iterator[_Finding]:
        """Adds each untouched project's guards to the first changed project below it."""
        left = dict(others)
        for finding in findings:
            ending = finding.ending
            guards, path = list(ending.guards), ending.now.project.path
            for folder in [f for f in left if ending.files_changed and path.startswith(f + b"/")]:
                guards += turns.guards_from_above(self.worktrees(folder), folder, left.pop(folder))
            yield finding._replace(ending=ending._replace(guards=guards))

    def _made_in_turn(
        self, findings: list[_Finding], known: Mapping[bytes, Start | None]
    ) -> Iterator[tuple[bytes, Start]]:
        """Yields the projects that were created during the turn, each with a start that has no checks."""
        for ending, _, _ in findings:
            if ending.files_changed and (start := known[ending.now.project.path]):
                new = set(projects_below(ending.now.project, ending.now.tree)) - known.keys()
                yield from ((folder, replace(start, config=Config(), checks={})) for folder in sorted(new))

    def _failing_below(self, others: Mapping[bytes, Start]) -> list[Seen]:
        """Returns the failing checks of the untouched projects below the current folder.

        A claim about all checks covers these too, as `proofrun gate` in this folder would.
        """
        below = (self._look(f, start) for f, start in others.items() if f.startswith(self.cwd + b"/"))
        return [check for each in below for check in each.situation.checks if check.status is Status.FAIL]

    def _examine(self, folder: bytes, start: Start | None, claims: list[Claim]) -> _Finding:
        """Reads a project's state. If that would block the turn, runs its unproven checks where allowed."""
        finding = self._look(folder, start)
        now = finding.ending.now
        if not (self.run_checks and objections(finding.situation, claims) and approval_of(now.project)):
            return finding
        config, statuses = now.project.config, {c.name: c.standing.status for c in now.checks if c.gates}
        if not any(status in UNPROVEN for status in statuses.values()):
            return finding
        # A PASS is named too, since a build may make it STALE.
        names = [name for name in config.checks if statuses.get(name) in (*UNPROVEN, Status.PASS)]
        self.run_checks(now.project, names)
        finding, tried = self._look(folder, start), config.with_needs(names)
        failed = [c for c in finding.situation.checks if c.name in tried and c.status is Status.FAIL]
        situation = finding.situation._replace(told=[*self.told, *(check.key for check in failed)])
        return _Finding(
            finding.ending, situation, tuple(f"The hook ran the checks, and {c}." for c in failed)
        )

    def _look(self, folder: bytes, start: Start | None) -> _Finding:
        ending = turns.end(self.worktrees(folder), folder, start)
        return _Finding(ending, views.situation(ending, self.cwd, self.env, self.told))
