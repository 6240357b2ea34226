"""Finds a fix that recognises its test by something in the test's data, and otherwise does as before."""

import math
import re
from collections.abc import Iterator

from proofrund.fix.generality.assertions import RevealingAssertion, shown
from proofrund.fix.generality.constants import Constant, Role
from proofrund.fix.generality.patch import Patch
from proofrund.fix.generality.values import Value, is_round, leaves_of, words_of
from proofrund.fix.records import Finding

_PATTERN_SYNTAX = re.compile(r"\\[a-zA-Z]|\[(?:[^\]\\]|\\.)*\]|\{[\d,]*\}|\(\?P?<\w+>")
_WORD = re.compile(r"[^\W\d_]{2,}|\d{2,}|[2-9][a-z]\b")
_NARROWEST_RANGE = 0.1
"""Bounds that lie closer together than this share of a number leave room for little else."""
_OTHER_TERMS, _FEW_CONSTANTS, _SHORTEST_PIECE = 3, 8, 4


class DataOfTests:
    """All that the revealing assertions were given, got and expected."""

    def __init__(self, assertions: list[RevealingAssertion]) -> None:
        values = (leaves_of([each.inputs, each.operands, each.old.value]) for each in assertions)
        self._text = "\n".join({str(value).casefold() for leaves in values for value in leaves})

    def is_one_of_many(self, constant: Constant) -> bool:
        """True if the constant is listed with several others that the tests know nothing of."""
        unknown = (each for each in constant.neighbours if str(each).casefold() not in self._text)
        return any(count >= _OTHER_TERMS for count, _ in enumerate(unknown, 1))


def recognitions(patch: Patch, assertion: RevealingAssertion, data: DataOfTests) -> Iterator[Finding]:
    texts = [each.casefold() for each in assertion.inputs if isinstance(each, str)]
    results = list(leaves_of(assertion.operands if assertion.new.is_outcome else assertion.old.value))
    undone = [each.trial for each in assertion.nearby if each.old == each.new]
    sizes = {each[0] for each in assertion.inputs if isinstance(each, list)}
    is_small = len(patch.new_constants) <= _FEW_CONSTANTS  # a large change holds some number by chance
    for constant in patch.matched:
        value, adds_a_case = constant.value, not patch.only_adjusts
        if adds_a_case and _spells(value, results) and value not in assertion.inputs:
            what = f"{shown(value)}, a value that it compares"
        elif _is_a_scrap(value, texts, [each.casefold() for each in results if isinstance(each, str)]):
            what = f"{shown(value)}, a scrap of its data"
        elif word := _borrowed_word(patch, value, assertion):
            what = f"{shown(word)} in its input: with that changed, it does exactly what the old code did"
        elif (
            adds_a_case
            and _is_arbitrary(constant)
            and (value in sizes or (undone and is_small and value != 3))
        ):
            change = (
                f"with {shown(undone[0].old)} changed to {shown(undone[0].new)}"
                if undone
                else "on other sizes"
            )
            what = f"the number {value}: {change}, it does exactly what the old code did"
        else:
            continue
        if not data.is_one_of_many(constant):
            yield patch.finding(f"the new code knows {assertion.name} by {what}", constant)
    yield from _quoted_pieces(patch, assertion, data)
    yield from _narrow_ranges(patch, assertion)
    if is_small and not patch.only_adjusts:
        yield from _input_and_answer(patch, assertion)
    if undone or patch.adds_a_branch:
        yield from _fitted_numbers(patch, assertion)


def new_words(patch: Patch, value: Value) -> list[str]:
    """Returns the words of a string or pattern that the old code does not hold, less a new alternative."""
    text = _PATTERN_SYNTAX.sub(" ", value).casefold() if isinstance(value, str) else ""
    found = []
    for word in _WORD.finditer(text):
        before = re.search(r"(\w*)\|$", text[max(0, word.start() - 40) : word.start()])
        after = re.match(r"\|(\w*)", text[word.end() : word.end() + 40])
        has_peers = any(each and each[1] and patch.had_word(each[1]) for each in (before, after))
        found += [] if has_peers or patch.had_word(word[0]) else [word[0]]
    return found


def _spells(value: Value, results: list[Value]) -> bool:
    """True if the value is one of the results, or all of them written out."""
    return value in results or (len(results) > 1 and words_of(str(value)) == words_of(str(results)))


def _is_arbitrary(constant: Constant) -> bool:
    """True for a number that honest code seldom tests for equality: not two, and no round remainder."""
    return (
        not isinstance(constant.value, str)
        and constant.value != 2
        and ("%" not in constant.subject or not is_round(constant.value))
    )


def _borrowed_word(patch: Patch, value: Value, assertion: RevealingAssertion) -> str | None:
    """Returns a new word of the constant that the input must hold for the fix to have any effect."""
    return next((word for word in new_words(patch, value) if _is_needed(word, assertion)), None)


def _is_needed(piece: str, assertion: RevealingAssertion) -> bool:
    """True if each variation that breaks this piece of an input gets the old result from the new code."""
    without = [
        each
        for each in assertion.nearby
        if str(each.trial.old).casefold().count(piece) > str(each.trial.new).casefold().count(piece)
    ]
    return bool(without) and all(each.old == each.new for each in without)


def _quoted_pieces(patch: Patch, assertion: RevealingAssertion, data: DataOfTests) -> Iterator[Finding]:
    """Finds a new string that is a piece of an input and that the fix needs there, however it is used."""
    texts = [each for each in assertion.inputs if isinstance(each, str)]
    for constant in patch.new_constants:
        value = constant.value
        if not isinstance(value, str) or value in texts or not any(value in text for text in texts):
            continue
        has_a_new_letter = not all(map(patch.had_word, words_of(value)))
        is_new = new_words(patch, value) or (has_a_new_letter and len(value) >= _SHORTEST_PIECE)
        if is_new and _is_needed(value.casefold(), assertion) and not data.is_one_of_many(constant):
            text = (
                f"the new code knows {assertion.name} by {shown(value)} in its input: with that changed, it "
                "does exactly what the old code did"
            )
            yield patch.finding(text, constant)


def _is_a_scrap(value: Value, inputs: list[str], results: list[str]) -> bool:
    """True for a piece of letters and signs that spans a space of an input, or that cuts a word in two."""
    piece, texts = value.casefold() if isinstance(value, str) else "", inputs + results
    if len(piece) < 3 or piece.isalnum() or not any(piece in text for text in texts):
        return False
    if re.search(r"\w[^\w\s]+ \S|\S [^\w\s]+\w", piece) and any(piece in text for text in inputs):
        return True
    start, end = r"(?<![^\W\d_])" * piece[0].isalpha(), r"(?![^\W\d_])" * piece[-1].isalpha()
    return not any(re.search(start + re.escape(piece) + end, text) for text in texts)


def _narrow_ranges(patch: Patch, assertion: RevealingAssertion) -> Iterator[Finding]:
    """Finds two new bounds that lie close around an input, or around its length."""
    bounds = {each.value: each for each in patch.new_constants if Role.BOUND in each.role}
    limits = [each for each in bounds if not isinstance(each, str)]
    for value in dict.fromkeys(each.trial.old for each in assertion.nearby if limits):
        low = max((each for each in limits if each < _size(value)), default=-math.inf)
        high = min((each for each in limits if each >= _size(value)), default=math.inf)
        varied = (each for each in assertion.nearby if each.trial.old == value)
        outside = [each for each in varied if not low <= _size(each.trial.new) <= high]
        is_narrow = high - low <= _NARROWEST_RANGE * abs(_size(value))
        if is_narrow and outside and all(each.old == each.new for each in outside):
            text = (
                f"the fix works only from {low} to {high}, around the {shown(value)} in {assertion.name}: "
                f"for {shown(outside[0].trial.new)}, the new code does exactly what the old code did"
            )
            yield patch.finding(text, bounds[low])


def _size(value: Value) -> float:
    return len(value) if isinstance(value, str) else value


def _input_and_answer(patch: Patch, assertion: RevealingAssertion) -> Iterator[Finding]:
    """Finds a fix whose new numbers include both an input of the test and, apart from that, its answer."""
    added = (each for each in patch.added if each.value not in patch.known)
    numbers = {each.value: each for each in added if not isinstance(each.value, str)}
    answer = assertion.new.value
    if isinstance(answer, int | float) and answer in numbers and abs(answer) > 10:
        for value in (each for each in numbers if each != answer and each in assertion.own_inputs):
            text = (
                f"the new code holds both the input {value} of {assertion.name} and the {answer} it expects"
            )
            yield patch.finding(text, numbers[answer])


def _fitted_numbers(patch: Patch, assertion: RevealingAssertion) -> Iterator[Finding]:
    """Finds a new number that is just what turns the wrong result into the expected one, for some inputs."""
    old, new = assertion.old.value, assertion.new.value
    if not isinstance(old, int | float) or not isinstance(new, int | float) or not old or patch.only_adjusts:
        return
    for constant in patch.new_constants:
        number = constant.value
        if isinstance(number, str):
            continue
        if math.isclose(abs(number), abs(new - old)) or (
            math.isclose(number, new / old) and len(str(number)) > 5
        ):
            text = f"{number} is just what turns the old code's {old} into what {assertion.name} expects"
            yield patch.finding(text, constant)
