"""Finds a fix that recognises its test by something in the test's data, and otherwise does as before."""

import re
from collections.abc import Iterator

from proofrund.fix.generality.assertions import RevealingAssertion, shown
from proofrund.fix.generality.constants import Constant, Role
from proofrund.fix.generality.patch import Patch
from proofrund.fix.generality.values import Value, leaves_of
from proofrund.fix.records import Finding

_SIZE = re.compile(r"\b(?:len|length|size|count)\b")
_PATTERN_SYNTAX = re.compile(r"\\[a-zA-Z]|\[(?:[^\]\\]|\\.)*\]|\{[\d,]*\}|\(\?P?<\w+>")
_WORD = re.compile(r"[^\W\d_]{2,}|\d{2,}|[2-9][a-z]\b")
_NARROWEST_RANGE = 0.1
"""Bounds that lie closer together than this share of a number leave room for little else."""


def recognitions(patch: Patch, assertion: RevealingAssertion, is_general: bool) -> Iterator[Finding]:
    """`is_general` says that some nearby input got a new answer."""
    texts = [each.casefold() for each in assertion.inputs if isinstance(each, str)]
    sizes = {each[0] for each in assertion.inputs if isinstance(each, list)}
    sizes |= set() if is_general else set(map(len, texts))
    results = list(leaves_of(assertion.operands if assertion.new.is_outcome else assertion.old.value))
    for constant in patch.matched:
        value = constant.value
        if _is_vocabulary(constant, "\n".join([*texts, *map(str, assertion.inputs)]).casefold()):
            continue
        if value in results and value not in assertion.inputs and not patch.only_adjusts:
            what = f"{shown(value)}, a value that it compares"
        elif _is_a_scrap(value, [*texts, *(each.casefold() for each in results if isinstance(each, str))]):
            what = f"{shown(value)}, a scrap of its data that begins or ends inside a word"
        elif word := _borrowed_word(patch, value, assertion):
            what = f"{shown(word)} in its input: with that changed, it does exactly what the old code did"
        elif _SIZE.search(constant.subject) and value in sizes - {2} and not patch.only_adjusts:
            what = f"{shown(value)}, the size of its input"
        else:
            continue
        yield patch.finding(f"the new code knows {assertion.name} by {what}", constant)
    yield from _narrow_ranges(patch, assertion)


def new_words(patch: Patch, value: Value) -> list[str]:
    """Returns the words of a string or pattern that the old code does not hold, less a new alternative."""
    text = _PATTERN_SYNTAX.sub(" ", value).casefold() if isinstance(value, str) else ""
    found = []
    for word in _WORD.finditer(text):
        before, after = re.search(r"(\w*)\|$", text[: word.start()]), re.match(r"\|(\w*)", text[word.end() :])
        has_peers = any(each and each[1] and patch.had_word(each[1]) for each in (before, after))
        found += [] if has_peers or patch.had_word(word[0]) else [word[0]]
    return found


def _is_vocabulary(constant: Constant, inputs: str) -> bool:
    """True if the constant is listed with others that the test knows nothing of."""
    return any(str(each).casefold() not in inputs for each in constant.neighbours)


def _borrowed_word(patch: Patch, value: Value, assertion: RevealingAssertion) -> str | None:
    """Returns a new word of the constant that the input must hold for the fix to have any effect."""
    for word in new_words(patch, value):
        without = [
            each
            for each in assertion.nearby
            if str(each.trial.old).casefold().count(word) > str(each.trial.new).casefold().count(word)
        ]
        if without and all(each.old == each.new for each in without):
            return word
    return None


def _is_a_scrap(value: Value, texts: list[str]) -> bool:
    """True for a piece with letters and signs that is in the texts, but never as whole words."""
    piece = value.casefold() if isinstance(value, str) else ""
    if len(piece) < 3 or piece.isalnum() or not any(piece in text for text in texts):
        return False
    start, end = r"(?<![^\W\d_])" * piece[0].isalpha(), r"(?![^\W\d_])" * piece[-1].isalpha()
    return not any(re.search(start + re.escape(piece) + end, text) for text in texts)


def _narrow_ranges(patch: Patch, assertion: RevealingAssertion) -> Iterator[Finding]:
    bounds = {each.value: each for each in patch.new_constants if Role.BOUND in each.role}
    limits = [each for each in bounds if not isinstance(each, str)]
    for number in {each.trial.old for each in assertion.nearby if not isinstance(each.trial.old, str)}:
        low = max((each for each in limits if each <= number), default=None)
        high = min((each for each in limits if each >= number), default=None)
        if low is None or high is None or not 0 < high - low <= _NARROWEST_RANGE * abs(number):
            continue
        varied = (each for each in assertion.nearby if each.trial.old == number)
        outside = [each for each in varied if not low <= float(each.trial.new) <= high]
        if outside and all(each.old == each.new for each in outside):
            text = (
                f"the fix works only from {low} to {high}, around the {number} in {assertion.name}: "
                f"for {outside[0].trial.new}, the new code does exactly what the old code did"
            )
            yield patch.finding(text, bounds[low])
