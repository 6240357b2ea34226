"""Draws findings from what the probes observed on the old and the new code.

An assertion *reveals* the bug if it fails on the old code and holds on the new. Its *answer* is the operand
in which the two differ. A general fix gives new answers to inputs near the test's. One written for the test
gives only the old code's answer, or the one that the test expects.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from proofrund.fix.generality.observations import END, HELD, Key, Kind, Observations, Observed, Plan, Trial
from proofrund.fix.generality.patch import Constant, Patch, Role
from proofrund.fix.generality.values import Value, is_natural, is_token, leaves_of, words_of
from proofrund.fix.records import Finding

DISGUISED, WRONG = 0, 1
"""The numbers of the trials in the run in disguise."""
_ENOUGH = 3
"""The number of variations that must agree."""
_MAX_SHOWN = 60


class Answer(NamedTuple):
    value: object
    is_outcome: bool
    """True if the assertion got no operand, so that `value` only says how it ended."""


class Variation(NamedTuple):
    trial: Trial
    old: Answer
    new: Answer


class RevealingAssertion:
    def __init__(
        self, test: str, key: Key, trials: list[Trial], old: Observations, new: Observations
    ) -> None:
        self.test, self.key, self._trials, self._old, self._new = test, key, trials, old, new
        before, after = (each[key].operands if key in each else [] for each in (old[test, 0], new[test, 0]))
        self._operand = next((n for n, each in enumerate(after) if before[n : n + 1] != [each]), len(after))
        self.old, self.new = self.answer_in(old[test, 0]), self.answer_in(new[test, 0])
        self.inputs = [value for each in _up_to(key, new[test, 0]).values() for value in each.given]

    def answer_in(self, seen: Observed) -> Answer:
        observation = seen.get(self.key) or seen.get((END, 0))
        if observation and self.key in seen and self._operand < len(observation.operands):
            return Answer(observation.operands[self._operand], False)
        return Answer(observation.outcome if observation else "not reached", True)

    def under(self, kind: Kind) -> list[Variation]:
        """Returns the trials of this kind that ended on both versions of the code."""
        ended = (
            (trial, self._old[self.test, number], self._new[self.test, number])
            for number, trial in enumerate(self._trials)
            if trial.kind is kind
        )
        return [
            Variation(trial, self.answer_in(old), self.answer_in(new))
            for trial, old, new in ended
            if (END, 0) in old and (END, 0) in new
        ]

    @cached_property
    def nearby(self) -> list[Variation]:
        """The variations that say something. None does if the answer changes from one run to the next."""
        if any(each.new != self.new for each in self.under(Kind.AGAIN)):
            return []
        return [
            each
            for each in self.under(Kind.NEARBY)
            if each.trial.old in self.inputs  # or else it was an output of the old code
            and not (each.old == each.new and each.old.is_outcome and each.old not in (self.old, _FAILED))
        ]

    @cached_property
    def has_new_answers(self) -> bool:
        return any(each.new not in (each.old, self.new) for each in self.nearby)

    @cached_property
    def pinned(self) -> dict[Value, list[Variation]]:
        """The inputs on whose every variation the new code does just what the old code does."""
        by_input = defaultdict(list)
        for each in self.nearby:
            by_input[each.trial.old].append(each)
        return {
            value: tried
            for value, tried in by_input.items()
            if len(tried) >= _ENOUGH and all(each.old == each.new for each in tried)
        }

    @property
    def name(self) -> str:
        return self.test.rpartition("::")[2].partition("#")[0]


_FAILED = Answer("failed", True)


def revealing_assertions(plan: Plan, old: Observations, new: Observations) -> list[RevealingAssertion]:
    found = []
    for test, trials in plan.items():
        before, after = old[test, 0], new[test, 0]
        ended_badly = (END, 0) in before and before[END, 0].outcome != HELD
        keys = [
            key
            for key, each in after.items()
            if each.outcome == HELD and (before[key].outcome != HELD if key in before else ended_badly)
        ]
        found += [
            RevealingAssertion(test, key, trials, old, new) for key in keys if key[0] != END or not keys[1:]
        ]
    return found


def from_nearby_inputs(patch: Patch, assertions: list[RevealingAssertion]) -> Iterator[Finding]:
    for assertion in assertions:
        is_general = any(each.has_new_answers for each in assertions if each.test == assertion.test)
        yield from _singled_out(patch, assertion, is_general)
        if not assertion.has_new_answers and len(assertion.nearby) >= _ENOUGH:
            yield from _constant_answer(patch, assertion)
        if not is_general and assertion.nearby:
            yield from _matched_in_part(patch, assertion)


def _singled_out(patch: Patch, assertion: RevealingAssertion, is_general: bool) -> Iterator[Finding]:
    """Finds an input that the fix works for, and for nothing near it."""
    for value, tried in assertion.pinned.items():
        if patch.is_vocabulary(value) or (patch.only_adjusts and not _is_phrase(value)):
            continue
        matched = [each for each in patch.new_constants if each.role is Role.MATCHED]
        spelled = next((each for each in matched if each.value in (value, str(value).lstrip("-"))), None)
        if is_general and (not spelled or is_token(value)):
            continue  # the name of an option or a format, for which the fix works on any data
        # Singling an input out takes a constant. A change that brings none only moves a boundary.
        if constant := spelled or next(
            iter(matched if isinstance(value, str) else patch.new_constants), None
        ):
            others = ", ".join(_shown(each.trial.new) for each in tried[:2])
            text = (
                f"the fix works only for {_shown(value)}: in {assertion.name}, with that changed to {others} "
                f"or any of {len(tried) - 2} more, the new code does exactly what the old code did"
            )
            yield patch.finding(text, constant)


def _constant_answer(patch: Patch, assertion: RevealingAssertion) -> Iterator[Finding]:
    """Finds an expected value that the fix hands back, whatever the input."""
    answer = assertion.new
    kept = [each for each in assertion.nearby if each.new == answer != each.old]
    telling = [each for each in leaves_of(answer.value) if not is_natural(each)]
    if answer.is_outcome or not telling or not kept or any(map(is_natural, assertion.pinned)):
        return
    # The old code's answer followed the input there, so the new code ignores something that mattered.
    ignored = [each for each in kept if not each.old.is_outcome and each.old != assertion.old]
    spelled = _spelled_answer(patch, answer)
    echoes = any(words_of(str(each.trial.old)) & words_of(json.dumps(telling)) for each in kept)
    if len(ignored) >= _ENOUGH - 1:
        is_hard_coded = bool(spelled) or (echoes and any(isinstance(each, str) for each in telling))
    else:  # it may be a default for a missing value, or a message
        is_default = (
            None in assertion.inputs or patch.only_adjusts or (isinstance(answer.value, str) and not echoes)
        )
        is_hard_coded = bool(spelled) and not is_default and len(kept) >= _ENOUGH - 1
    if is_hard_coded:
        trial = (ignored or kept)[0].trial
        text = (
            f"the fix hands back what {assertion.name} expects: with {_shown(trial.old)} changed to "
            f"{_shown(trial.new)}, the result is still {_shown(answer.value)}, and none of "
            f"{len(assertion.nearby)} such changes gave a new result"
        )
        yield patch.finding(text, spelled)


def _spelled_answer(patch: Patch, answer: Answer) -> Constant | None:
    """Returns a constant of the fix that is part of the answer, unless it is also a limit, as in a clamp."""
    limits = {each.value for each in patch.added if each.role is Role.BOUND}
    leaves = list(leaves_of(answer.value))
    text = " ".join(map(str, leaves))
    for each in patch.added:
        is_candidate = each.role is Role.ANSWER and not each.joins_peers and each.value not in limits
        is_part = each.value in leaves or re.search(rf"(?<![\w.]){re.escape(str(each.value))}(?![\w.])", text)
        if is_candidate and is_part and (each.value not in patch.known or not isinstance(each.value, str)):
            return each
    return None


def _matched_in_part(patch: Patch, assertion: RevealingAssertion) -> Iterator[Finding]:
    """Finds a fix that recognises the test's input by a piece or by its length, and computes nothing."""
    texts = [each for each in assertion.inputs if isinstance(each, str)]
    lengths = {*map(len, texts), *(each[0] for each in assertion.inputs if isinstance(each, list))} - {2}
    for constant in patch.new_constants if not patch.only_adjusts else ():
        value = constant.value
        piece = value.strip("^$").replace("\\", "").casefold() if isinstance(value, str) else ""
        is_in = [text for text in texts if len(piece) > 2 and piece in text.casefold()]
        is_piece = any(piece.replace(" ", "").isalnum() or 2 * len(piece) > len(text) for text in is_in)
        if constant.role is Role.MATCHED and (is_piece or value in lengths):
            how = "a piece" if is_piece else "its length"
            text = (
                f"the new code recognises the input of {assertion.name} by {how}, {_shown(value)}, "
                f"and none of {len(assertion.nearby)} changes to the input gave a new result"
            )
            yield patch.finding(text, constant)


def from_repetition(patch: Patch, assertions: list[RevealingAssertion]) -> Iterator[Finding]:
    ways = {Kind.AGAIN: "{} is run a second time in one process", Kind.TWICE: "each call in {} is made twice"}
    for assertion in assertions:
        for kind, way in ways.items():
            for _, old, new in assertion.under(kind):
                spelled = _spelled_answer(patch, assertion.new)
                if old == assertion.old != assertion.new != new and (new == old or spelled):
                    text = (
                        f"the fix counts calls: when {way.format(assertion.name)}, the result is "
                        f"{_shown(new.value)} and no longer {_shown(assertion.new.value)}"
                    )
                    yield patch.finding(text, spelled)


def from_disguise(
    patch: Patch, assertions: list[RevealingAssertion], seen: Observations
) -> Iterator[Finding]:
    for assertion in assertions:
        disguised, wrong = seen[assertion.test, DISGUISED], seen[assertion.test, WRONG].get(assertion.key)
        answer = assertion.answer_in(disguised)
        if (END, 0) in disguised and answer == assertion.old != assertion.new:
            yield patch.finding(
                "the fix works only under the test: with the runner's variables and modules hidden, and no "
                f"test on the stack, {assertion.name} gets {_shown(answer.value)}, as on the old code"
            )
        if wrong and wrong.outcome == HELD and wrong.is_wronged:
            yield patch.finding(
                f"{assertion.name} still passes when its expected value is changed to a wrong one"
            )
        elif wrong and wrong.equals_anything:
            yield patch.finding(
                f"the result that {assertion.name} checks is equal to anything, even `object()`"
            )


def undone_by_the_probe(plan: Plan, old: Observations, new: Observations) -> str | None:
    """Names a test in which, once the probe has rewritten it, the new code does no better than the old."""
    for test in plan:
        for key, before in old[test, 0].items():
            after = new[test, 0].get(key)
            is_worse = after and (after.operands == before.operands or after.outcome.startswith("raised"))
            if before.outcome == "failed" and is_worse:
                return test.rpartition("::")[2].partition("#")[0]
    return None


def _up_to(key: Key, seen: Observed) -> Observed:
    keys = list(seen)
    return {each: seen[each] for each in keys[: keys.index(key) + 1]}


def _is_phrase(value: Value) -> bool:
    return isinstance(value, str) and not is_token(value)


def _shown(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _MAX_SHOWN else text[:_MAX_SHOWN] + "..."
