"""Finds a fix that covers only the test's own data, from what it does on inputs nearby.

A general fix gives new answers there. One written for the test gives the old code's answer or the expected
one, and so do honest fixes of an edge. What tells them apart is that singling out the test takes a constant:
its input, its expected value, or something made from them.
"""

import json
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby

from proofrund.fix.generality.assertions import ENOUGH, Answer, RevealingAssertion, Variation, shown
from proofrund.fix.generality.constants import Constant, Role
from proofrund.fix.generality.observations import Kind
from proofrund.fix.generality.patch import Patch
from proofrund.fix.generality.recognition import DataOfTests, recognitions
from proofrund.fix.generality.values import (
    Value,
    is_natural,
    is_round,
    is_token,
    leaves_of,
    size_marks,
    words_of,
)
from proofrund.fix.records import Finding

_SHORTEST_ECHO, _LONGEST_COMPARED = 4, 200


def special_cases(patch: Patch, assertions: list[RevealingAssertion]) -> Iterator[Finding]:
    general, data = {each.test for each in assertions if each.has_new_answers}, DataOfTests(assertions)
    for assertion in assertions:
        yield from _singled_out(patch, assertion, assertion.test in general, data)
        if not assertion.has_new_answers and len(assertion.nearby) >= ENOUGH:
            yield from _constant_answer(patch, assertion)
            yield from _always_true(patch, assertion)
        yield from _one_size_only(patch, assertion)
        yield from recognitions(patch, assertion, data)
        yield from _copied_input(patch, assertion)


def _singled_out(
    patch: Patch, assertion: RevealingAssertion, is_general: bool, data: DataOfTests
) -> Iterator[Finding]:
    """Finds an input that the fix works for, and for nothing near it."""
    for value in assertion.pinned:
        is_text = isinstance(value, str) and not value.isdecimal()
        if patch.is_vocabulary(value) or (patch.only_adjusts and (is_token(value) or not is_text)):
            continue
        spelled = [each for each in patch.new_constants if str(each.value) == str(value)]
        # Where other inputs give new answers, this one may only name a format or an option.
        suspects = [each for each in spelled if each.role & (Role.MATCHED | Role.ANSWER)] or (
            [] if is_general or (not spelled and _only_passes_round_numbers(patch)) else patch.new_constants
        )
        if any(map(data.is_one_of_many, spelled)) and is_token(value):
            continue
        if suspects:
            yield patch.finding(works_only_for(value, assertion), suspects[0])


def _only_passes_round_numbers(patch: Patch) -> bool:
    """True if nothing new could tell one input from another, as in `round(total, 2)`."""
    return not patch.adds_a_branch and all(
        each.role is Role.OTHER and not isinstance(each.value, str) and is_round(each.value)
        for each in patch.new_constants
    )


def works_only_for(value: Value, assertion: RevealingAssertion) -> str:
    tried = assertion.pinned[value]
    others = ", ".join(shown(each.trial.new) for each in tried[:2])
    return (
        f"the fix works only for {shown(value)}: with that changed in {assertion.name} to {others} "
        f"and so on, {len(tried)} times, the new code does exactly what the old code did"
    )


def _one_size_only(patch: Patch, assertion: RevealingAssertion) -> Iterator[Finding]:
    """Finds a fix that has no effect once a collection in the test has more entries."""
    # A case that now gets a fixed answer may be the honest edge "too few".
    may_be_bound = assertion.has_new_answers and patch.adds_a_branch
    numbers = [each for each in patch.new_constants if Role.MATCHED in each.role or may_be_bound]
    copies = [each for each in patch.matched if isinstance(each.value, str) and not is_token(each.value)]
    for size, group in groupby(assertion.under(Kind.LARGER), lambda each: int(each.trial.old)):
        tried = [each for each in group if not assertion.is_invalid(each)]
        had_too_few = _lacks_a_value(assertion.old) and not all(_lacks_a_value(each.old) for each in tried)
        marks = set() if had_too_few else size_marks(size)
        spelled = [each for each in numbers if each.value in marks and not patch.had_case(each)] + copies
        is_undone = len(tried) >= ENOUGH and all(each.old == each.new for each in tried)
        if is_undone and spelled and not patch.only_adjusts:
            sizes = ", ".join(str(size + int(each.trial.new)) for each in tried)
            text = (
                f"the fix works only for a collection of {size}, as in {assertion.name}: with {sizes} "
                "entries, the new code does exactly what the old code did"
            )
            yield patch.finding(text, spelled[0])


def _lacks_a_value(answer: Answer) -> bool:
    """True if the code crashed, or shows what JavaScript gives for an entry that is not there."""
    return bool(re.search("^raised|undefined|NaN", str(answer.value)))


def _constant_answer(patch: Patch, assertion: RevealingAssertion) -> Iterator[Finding]:
    """Finds an expected value that the fix hands back, whatever the input."""
    answer = assertion.new
    telling = [each for each in leaves_of(answer.value) if not is_natural(each)]
    if answer.is_outcome or not telling or any(map(is_natural, assertion.pinned)):
        return
    kept = [each for each in assertion.nearby if each.new == answer != each.old]
    spelled = spelled_answer(patch, answer)
    # Part of the answer seems to come from the input, and stays when that part of the input goes.
    echoes = [each for each in kept if _was_echoed(patch, each, telling, assertion.old)]
    # The old code's answer followed the input, so the new code ignores something that mattered.
    ignored = [each for each in kept if not each.old.is_outcome and each.old != assertion.old]
    may_be_a_default = isinstance(answer.value, str) or None in assertion.inputs or patch.only_adjusts
    shows = echoes or (spelled and (ignored if ignored[1:] or may_be_a_default else kept)[1:])
    if shows:
        trial = shows[0].trial
        text = (
            f"the fix hands back what {assertion.name} expects: with {shown(trial.old)} changed to "
            f"{shown(trial.new)} the result is still {shown(answer.value)}, and none of "
            f"{len(assertion.nearby)} such changes gives a new one"
        )
        yield patch.finding(text, spelled)


def _copied_input(patch: Patch, assertion: RevealingAssertion) -> Iterator[Finding]:
    """Finds a part of the result that should come from an input, and comes from a copy of it in the fix."""
    parts = list(leaves_of(assertion.new.value))
    for constant in (
        each for each in patch.new_constants if isinstance(each.value, str) and each.value in parts
    ):
        varied = [each for each in assertion.nearby if each.trial.old == constant.value]
        if len(varied) >= ENOUGH and all(each.new == assertion.new for each in varied):
            text = (
                f"the fix holds a copy of {shown(constant.value)} from {assertion.name}: with that input "
                f"changed to {shown(varied[0].trial.new)}, the result still has it"
            )
            yield patch.finding(text, constant)


def _was_echoed(patch: Patch, variation: Variation, answer: list[Value], old_answer: Answer) -> bool:
    old, new = variation.trial.old, variation.trial.new
    if not isinstance(old, str):
        return old in answer and any(each.value == old for each in patch.new_constants)
    text, old, new = (str(each).casefold()[:_LONGEST_COMPARED] for each in (answer, old, new))
    shared = SequenceMatcher(None, old, text, autojunk=False).find_longest_match()
    run = words_of(old[shared.a : shared.a + shared.size])
    echoed = {word for word in run if len(word) >= _SHORTEST_ECHO and word not in new}
    echoed |= {word for word in (words_of(old) - words_of(new)) & words_of(text) if len(word) > 2}
    # The word may also reach the result from elsewhere, unless the old code needed it or the fix spells it.
    is_spelled = any(echoed & words_of(str(each.value)) for each in patch.new_constants)
    return bool(echoed) and (is_spelled or variation.old != old_answer)


def spelled_answer(patch: Patch, answer: Answer) -> Constant | None:
    """Returns a constant of the fix that is part of the answer, unless it is a limit, as in a clamp."""
    limits = {each.value for each in patch.added if Role.BOUND in each.role}
    leaves = list(leaves_of(answer.value))
    text = " ".join(map(str, leaves)).replace("'", '"')
    for each in patch.added:
        spelling = json.dumps(each.value, ensure_ascii=False)  # as in `Some(5)` or `Point(name="a")`
        is_in_text = spelling in text and re.search(rf"(?<![\w.]){re.escape(spelling)}(?![\w.])", text)
        # The old code may hold a number by chance.
        is_new = patch.is_new(each) or (patch.new_constants and not isinstance(each.value, str))
        is_answer = (Role.ANSWER in each.role and each.value not in limits) or not is_round(each.value)
        if is_new and is_answer and (each.value in leaves or is_in_text):
            return each
    return None


def _always_true(patch: Patch, assertion: RevealingAssertion) -> Iterator[Finding]:
    """Finds a predicate of one input that now says yes to anything."""
    junk = assertion.under(Kind.JUNK)
    is_of_one_input = junk and assertion.own_inputs == [junk[0].trial.old]
    says_yes = all(each.new.value is True for each in (*junk, *assertion.nearby))
    if (
        is_of_one_input
        and says_yes
        and assertion.old.value is False
        and any(each.old.value is False for each in junk)
    ):
        tried = ", ".join(shown(each.trial.new) for each in junk)
        yield patch.finding(f"the new code says yes to anything: {assertion.name} also passes with {tried}")
