"""Follows the assertions that reveal the bug through the trials on the old and the new code.

An assertion *reveals* the bug if it fails on the old code and holds on the new. Its *answer* is the operand
in which the two differ.
"""

import json
from collections import defaultdict
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from proofrund.fix.generality.observations import END, HELD, Key, Kind, Observations, Observed, Plan, Trial
from proofrund.fix.generality.values import Value

ENOUGH = 3
"""The number of variations that must agree."""
_NO_SUCH_NAME = ("AttributeError", "NameError", "TypeError", "ReferenceError")
_MAX_SHOWN = 60


class Answer(NamedTuple):
    value: object
    is_outcome: bool
    """True if no operand was seen to differ, so that `value` only says how the assertion ended."""


class Variation(NamedTuple):
    trial: Trial
    old: Answer
    new: Answer


class RevealingAssertion:
    def __init__(
        self, test: str, key: Key, trials: list[Trial], old: Observations, new: Observations
    ) -> None:
        self.test, self.key, self._trials, self._old, self._new = test, key, trials, old, new
        self.name = name_of(test)
        before = old[test, 0][key].operands if key in old[test, 0] else []
        self.operands = after = new[test, 0][key].operands
        self.expected = new[test, 0][key].expected
        differing = [n for n, each in enumerate(after) if before[n : n + 1] != [each]]
        self._differing = min(differing, key=lambda n: n == self.expected, default=len(after))
        self.old, self.new = self.answer_in(old[test, 0]), self.answer_in(new[test, 0])
        keys = [*takewhile(lambda each: each != key, new[test, 0]), key]
        self.own_inputs = new[test, 0][key].given
        """Those that were given since the assertion before."""
        self.inputs = [value for each in keys for value in new[test, 0][each].given]

    @property
    def was_missing(self) -> bool:
        """True if the old code may have failed only for want of a name."""
        return self.old.value in (False, {"": "undefined"}, "undefined") or str(self.old.value).endswith(
            _NO_SUCH_NAME
        )

    def answer_in(self, seen: Observed) -> Answer:
        observation = seen.get(self.key) or seen.get((END, 0))
        if observation and self.key in seen and self._differing < len(observation.operands):
            return Answer(observation.operands[self._differing], False)
        return Answer(observation.outcome if observation else "not reached", True)

    def under(self, kind: Kind) -> list[Variation]:
        """Returns the trials of this kind that ended on both versions of the code."""
        made = (
            (trial, self._old[self.test, number], self._new[self.test, number])
            for number, trial in enumerate(self._trials)
            if trial.kind is kind
        )
        return [
            Variation(trial, self.answer_in(old), self.answer_in(new))
            for trial, old, new in made
            if (END, 0) in old
            and (END, 0) in new
            and (kind is not Kind.NEARBY or self._expects_the_same(new))
        ]

    def _expects_the_same(self, seen: Observed) -> bool:
        """False if what was varied is the expected value, which a table of cases passes like any input."""
        at, operands = self.expected, seen[self.key].operands if self.key in seen else []
        if at is None or at == self._differing or at >= len(operands) or operands[at] == self.operands[at]:
            return True
        return self.answer_in(seen) != self.new

    @property
    def is_repeatable(self) -> bool:
        return all(each.new == self.new for each in self.under(Kind.AGAIN))

    @cached_property
    def nearby(self) -> list[Variation]:
        """The variations that say something. None does if the answer changes from one run to the next."""
        if not self.is_repeatable:
            return []
        return [
            each
            for each in self.under(Kind.NEARBY)
            # A value that the new code's test never passes on was an output of the old code.
            if each.trial.old in self.inputs and not self.is_invalid(each)
        ]

    def is_invalid(self, variation: Variation) -> bool:
        """True if both versions refuse the varied input for another cause, or if nothing is known."""
        _, old, new = variation
        if self.key[0] == END and new.value == "failed":
            return True  # some assertion that was not followed failed, and it does not say on what
        # A failure is about the bug only where nothing but the failure was seen to begin with.
        may_be_the_bug = self.old.is_outcome and str(old.value).startswith("failed")
        return old == new != self.old and old.is_outcome and not may_be_the_bug

    @cached_property
    def has_new_answers(self) -> bool:
        """True if some nearby input gets an answer that is neither the old code's nor the expected one."""
        return any(each.new not in (each.old, self.new) for each in self.nearby)

    @cached_property
    def pinned(self) -> dict[Value, list[Variation]]:
        """The inputs on whose every variation the new code does just what the old code does.

        The bug may need two inputs that match, so an input is not pinned if the fix works with both changed.
        """
        mended = (each.trial for each in self.under(Kind.TOGETHER) if each.old != each.new)
        free = {text for trial in mended for text in trial.within}
        by_input = defaultdict(list)
        for each in self.nearby:
            if each.trial.old not in free:
                by_input[each.trial.old].append(each)
        return {
            value: tried
            for value, tried in by_input.items()
            if len(tried) >= ENOUGH and all(each.old == each.new for each in tried)
        }


def revealing_assertions(plan: Plan, old: Observations, new: Observations) -> list[RevealingAssertion]:
    return [
        RevealingAssertion(test, key, trials, old, new)
        for test, trials in plan.items()
        for key in _revealing(old[test, 0], new[test, 0])
    ]


def _revealing(old: Observed, new: Observed) -> list[Key]:
    held = [key for key, each in new.items() if each.outcome == HELD]
    ended_badly = (END, 0) in old and old[END, 0].outcome != HELD
    mended = [key for key in held if (old[key].outcome != HELD if key in old else ended_badly)]
    # Some assertions, such as Jest's snapshots, fail without raising.
    differing = [key for key in held if key in old and old[key].operands != new[key].operands]
    return [key for key in mended if key[0] != END] or mended or differing


def name_of(test: str) -> str:
    """Returns the test's name as a reader knows it, quoted."""
    return f"`{' '.join(test.rpartition('::')[2].partition('#')[0].split())}`"


def shown(value: object) -> str:
    is_described = isinstance(value, dict) and list(value) == [""]
    text = (
        str(value[""]) if isinstance(value, dict) and is_described else json.dumps(value, ensure_ascii=False)
    )
    return text if len(text) <= _MAX_SHOWN else text[:_MAX_SHOWN] + "..."
