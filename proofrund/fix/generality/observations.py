"""Defines the trials that a probe makes of a test, and reads what it observed in them."""

import json
from collections import Counter, defaultdict
from contextlib import suppress
from enum import StrEnum
from typing import Any

import msgspec

from proofrund.fix.generality.values import Value

HELD, END = "held", -1
"""The outcome of an assertion that passed, and the site that stands for the end of a test."""


class Kind(StrEnum):
    PLAIN = "plain"
    AGAIN = "again"
    """The plain trial once more, in the same process."""
    TWICE = "twice"
    """Each call of a function on plain values is made twice, and the second result counts."""
    NEARBY = "nearby"
    """One input is replaced, wherever it occurs."""
    JUNK = "junk"
    """The same, by a value that is nothing like it."""
    TOGETHER = "together"
    """A word that several inputs share is replaced in all of them, so that they still belong together."""
    LARGER = "larger"
    """Each input that is a collection of `old` entries gets `new` more: its own again, or unused keys."""
    DISGUISED = "disguised"
    """The code under test sees no runner, and no test on its stack."""
    WRONG = "wrong"
    """Each expected value is replaced by a wrong one."""


class Trial(msgspec.Struct, frozen=True):
    kind: Kind
    old: Value = ""
    new: Value = ""
    within: tuple[str, ...] = ()
    """The inputs that share the word `old`."""


Plan = dict[str, list[Trial]]
"""The trials of each test. Any other test runs once, as it is."""


class Observation(msgspec.Struct):
    """One evaluation of an assertion, or the end of a test."""

    test: str
    trial: int
    site: int
    outcome: str
    """`held`, `failed`, or `raised` and the error's type. `failed` may have an error's message."""
    operands: list[Any] = []
    """As JSON. An object that JSON cannot hold is `{"": its text}`."""
    given: list[Any] = []
    """The inputs since the observation before: strings, numbers, None for an empty one, and `[length]`."""
    is_wronged: bool = False
    equals_anything: bool = False
    seconds: float = 0
    expected: int | None = None
    """The index of the operand that seems to be the expected value."""


Key = tuple[int, int]
"""An assertion's site, and how often it was evaluated before."""
Observed = dict[Key, Observation]
Observations = defaultdict[tuple[str, int], Observed]
"""By test, and by the trial's number in the plan."""


def read_observations(data: bytes) -> Observations:
    found: Observations = defaultdict(dict)
    seen: Counter[tuple[str, int, int]] = Counter()
    for line in data.splitlines():
        with suppress(ValueError, RecursionError, msgspec.ValidationError):  # a killed run leaves half a line
            each = msgspec.convert(json.loads(line), Observation)  # msgspec refuses lone surrogates
            found[each.test, each.trial][each.site, seen[each.test, each.trial, each.site]] = each
            seen[each.test, each.trial, each.site] += 1
    return found
