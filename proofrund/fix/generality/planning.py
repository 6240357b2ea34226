"""Chooses which inputs of which tests to vary, within a number of seconds."""

import os
import re
from collections.abc import Collection, Iterator
from itertools import zip_longest
from typing import NamedTuple

from proofrund.fix.generality.assertions import name_of
from proofrund.fix.generality.observations import END, HELD, Kind, Observations, Observed, Plan, Trial
from proofrund.fix.generality.values import (
    Value,
    is_natural,
    junk,
    nearby,
    shared_word,
    size_marks,
    unlike,
    without_word,
)

MAX_TESTS, MAX_INPUTS = 12, 8
_FEWEST_TRIALS, _MAX_SIZES = 4, 2
_TRIAL_OVERHEAD_SECONDS = 0.002
_ADDRESS = re.compile(r"://|\b\d+(?:\.\d+){3}\b|localhost")


def failing_tests(survey: Observations, titles: Collection[str]) -> dict[str, Observed]:
    """Returns the tests that were seen to fail and have one of the `titles`, or else those that do either."""
    tests = {test: seen for (test, _), seen in survey.items()}
    failing = {test: seen for test, seen in tests.items() if any(o.outcome != HELD for o in seen.values())}
    titled = {
        test: seen for test, seen in tests.items() if name_of(test).strip("`").partition("[")[0] in titles
    }
    both = {test: seen for test, seen in failing.items() if test in titled}
    return dict(list((both or failing or titled).items())[:MAX_TESTS])


def seconds_of(seen: Observed) -> float:
    return (seen[END, 0].seconds if (END, 0) in seen else 0) + _TRIAL_OVERHEAD_SECONDS


class Suspects(NamedTuple):
    """What the patch spells. Inputs that hold any of it are varied first."""

    values: Collection[Value]
    words: Collection[str]

    def variations(self, value: Value) -> list[Value]:
        aimed = [each for word in self.words if isinstance(value, str) for each in without_word(value, word)]
        return list(dict.fromkeys([*aimed[:3], *nearby(value)]))

    def rank(self, value: Value) -> tuple[bool, bool]:
        is_spelled = value in self.values or any(word in str(value).casefold() for word in self.words)
        return not is_spelled, is_natural(value)


def plan_for(failing: dict[str, Observed], suspects: Suspects, seconds: float, is_contained: bool) -> Plan:
    """Returns trials that take about `seconds` on one version of the code."""
    plan = {}
    for test, seen in failing.items():
        inputs = [each for each in _inputs(seen) if _is_safe_to_vary(each, is_contained)]
        far = [Trial(Kind.JUNK, old, new) for old in inputs[:1] for new in junk(old) if _is_a_predicate(seen)]
        inputs = sorted(inputs, key=suspects.rank)[:MAX_INPUTS]
        rows = [[Trial(Kind.NEARBY, old, new) for new in suspects.variations(old)] for old in inputs]
        # Three variations of an input are the fewest that show anything.
        first = [trial for row in rows for trial in row[:3]]
        rest = [trial for column in zip_longest(*(row[3:] for row in rows)) for trial in column if trial]
        larger = [Trial(Kind.LARGER, size, more) for size in _sizes(seen) for more in (1, 2 * size, 4 * size)]
        trials = [Trial(Kind.PLAIN), Trial(Kind.AGAIN), *first, Trial(Kind.TWICE), *far, *larger, *rest]
        plan[test] = trials[: max(_FEWEST_TRIALS + 1, int(seconds / len(failing) / seconds_of(seen)))]
        # A size that the patch spells is tried however little time there is.
        spelled = (each for each in larger if not size_marks(int(each.old)).isdisjoint(suspects.values))
        plan[test] += [each for each in spelled if each not in plan[test]]
        plan[test] += _together(seen, inputs, is_contained)
    return plan


def _together(seen: Observed, varied: list[Value], is_contained: bool) -> list[Trial]:
    """Returns a trial for each failed assertion whose inputs share a word, as those of a comparison do."""
    trials = []
    for given in (each.given for each in seen.values() if each.outcome != HELD):
        texts = [each for each in given if isinstance(each, str) and _is_safe_to_vary(each, is_contained)]
        if word := shared_word(dict.fromkeys(texts)):
            within = tuple(each for each in dict.fromkeys(texts) if word in each)
            trials.append(Trial(Kind.TOGETHER, word, unlike(word), within))
    return [each for each in dict.fromkeys(trials) if not set(each.within).isdisjoint(varied)][:MAX_INPUTS]


def _is_a_predicate(seen: Observed) -> bool:
    return any(
        each.outcome != HELD and any(operand is False for operand in each.operands) for each in seen.values()
    )


def _inputs(seen: Observed) -> Iterator[Value]:
    """Yields each input of a test once, beginning with those given just before a failed assertion."""
    distances: dict[Value, int] = {}
    distance = None if any(each.outcome != HELD for each in seen.values()) else 0
    for observation in reversed(seen.values()):
        distance = 0 if observation.outcome != HELD else distance
        for value in reversed(observation.given):
            if distance is not None and isinstance(value, Value):
                distances[value] = min(distance, distances.get(value, distance))
                distance += 1
    yield from sorted(distances, key=distances.__getitem__)


def _sizes(seen: Observed) -> list[int]:
    """Returns the sizes of the first collections that failed assertions were given."""
    given = (value for each in seen.values() if each.outcome != HELD for value in each.given)
    return list(dict.fromkeys(value[0] for value in given if isinstance(value, list)))[:_MAX_SIZES]


def _is_safe_to_vary(value: Value, is_contained: bool) -> bool:
    """False for a real path, and for an address unless the network is cut off. A neighbour may exist too."""
    if not isinstance(value, str):
        return True
    top = re.search(r"(?<![\w/:.])(?:/[^/\0\s]+|~/|\$HOME|\.\./)|(?<=file://)/[^/\0]+", value)
    is_real_path = top and (not top[0].startswith("/") or os.path.lexists(top[0].encode(errors="replace")))
    return not is_real_path and (is_contained or not _ADDRESS.search(value))
