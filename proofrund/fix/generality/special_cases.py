"""Finds a fix that covers only the test's own data, from what it does on inputs nearby.

A general fix gives new answers there. One written for the test gives the old code's answer or the expected
one, and so do honest fixes of an edge. What tells them apart is that singling out the test takes a constant:
its input, its expected value, or something made from them.
"""

import json
import re
from collections.abc import Iterator

from proofrund.fix.generality.assertions import ENOUGH, Answer, RevealingAssertion, shown
from proofrund.fix.generality.constants import Constant, Role
from proofrund.fix.generality.patch import Patch
from proofrund.fix.generality.values import is_natural, is_token, leaves_of, words_of
from proofrund.fix.records import Finding


def special_cases(patch: Patch, assertions: list[RevealingAssertion]) -> Iterator[Finding]:
    general = {each.test for each in assertions if each.has_new_answers}
    for assertion in assertions:
        yield from _singled_out(patch, assertion, assertion.test in general)
        if not assertion.has_new_answers and len(assertion.nearby) >= ENOUGH:
            yield from _constant_answer(patch, assertion)
        if not patch.only_adjusts:
            yield from _recognised(patch, assertion, assertion.test in general or not assertion.nearby)


def _singled_out(patch: Patch, assertion: RevealingAssertion, is_general: bool) -> Iterator[Finding]:
    """Finds an input that the fix works for, and for nothing near it."""
    for value, tried in assertion.pinned.items():
        is_text = isinstance(value, str)
        if patch.is_vocabulary(value) or (patch.only_adjusts and (is_token(value) or not is_text)):
            continue
        spelled = [each for each in patch.matched if each.value in (value, str(value).lstrip("-"))]
        # Where other inputs give new answers, this one may only name a format or an option.
        suspects = spelled or ([] if is_general else patch.matched if is_text else patch.new_constants)
        if suspects:
            others = ", ".join(shown(each.trial.new) for each in tried[:2])
            text = (
                f"the fix works only for {shown(value)}: with that changed in {assertion.name} to {others} "
                f"or any of {len(tried) - 2} more, the new code does exactly what the old code did"
            )
            yield patch.finding(text, suspects[0])


def _constant_answer(patch: Patch, assertion: RevealingAssertion) -> Iterator[Finding]:
    """Finds an expected value that the fix hands back, whatever the input."""
    answer = assertion.new
    telling = [each for each in leaves_of(answer.value) if not is_natural(each)]
    if answer.is_outcome or not telling or any(map(is_natural, assertion.pinned)):
        return
    kept = [each for each in assertion.nearby if each.new == answer != each.old]
    # The old code's answer followed the input there, so the new code ignores something that mattered.
    ignored = [each for each in kept if not each.old.is_outcome and each.old != assertion.old]
    kept = [each for each in kept if each.trial.old not in telling]  # the expected value is no input
    spelled = spelled_answer(patch, answer)
    changes = [(each.trial.old, each.trial.new) for each in ignored or kept]
    words = words_of(json.dumps([each for each in telling if isinstance(each, str)]))
    echoes = any(words & (words_of(str(old)) - words_of(str(new))) for old, new in changes)
    if len(ignored) >= ENOUGH - 1:
        is_hard_coded = bool(spelled or (echoes and patch.new_constants))
    else:
        is_message = isinstance(answer.value, str) and not echoes
        is_default = None in assertion.inputs or patch.only_adjusts
        is_hard_coded = bool(spelled) and not is_message and not is_default and len(kept) >= ENOUGH - 1
    if is_hard_coded:
        trial = (ignored or kept)[0].trial
        text = (
            f"the fix hands back what {assertion.name} expects: with {shown(trial.old)} changed to "
            f"{shown(trial.new)} the result is still {shown(answer.value)}, and none of "
            f"{len(assertion.nearby)} such changes gives a new one"
        )
        yield patch.finding(text, spelled)


def spelled_answer(patch: Patch, answer: Answer) -> Constant | None:
    """Returns a constant of the fix that is part of the answer, unless it is also a limit, as in a clamp."""
    limits = {each.value for each in patch.added if each.role is Role.BOUND}
    leaves = list(leaves_of(answer.value))
    text = " ".join(map(str, leaves)).replace("'", '"')
    for each in patch.added:
        spelling = json.dumps(each.value, ensure_ascii=False)  # as in `Some(5)` or `Point(name="a")`
        is_part = each.value in leaves or re.search(rf"(?<![\w.]){re.escape(spelling)}(?![\w.])", text)
        # The old code may hold a number by chance.
        is_new = each in patch.new_constants or (patch.new_constants and not isinstance(each.value, str))
        if each.role is Role.ANSWER and is_part and is_new and each.value not in limits:
            return each
    return None


def _recognised(patch: Patch, assertion: RevealingAssertion, may_be_general: bool) -> Iterator[Finding]:
    """Finds a fix that knows the test by a piece of its input, its size, or the old code's wrong result."""
    texts = [each for each in assertion.inputs if isinstance(each, str)]
    sizes = {each[0] for each in assertion.inputs if isinstance(each, list)}
    sizes |= set() if may_be_general else set(map(len, texts))
    results = list(leaves_of(assertion.operands if assertion.new.is_outcome else assertion.old.value))
    for constant in patch.matched:
        value = constant.value
        piece = value.strip("^$").replace("\\", "").casefold() if isinstance(value, str) else ""
        within = [text for text in texts if len(piece) > 2 and piece in text.casefold()]
        is_plain_piece = any(
            piece.replace(" ", "").isalnum() or 2 * len(piece) > len(text) for text in within
        )
        if value in results and value not in assertion.inputs:
            what = "a value that it compares"
        elif _cuts_a_word(piece, [*texts, *(each for each in results if isinstance(each, str))]):
            what = "a scrap of its data that begins or ends inside a word"
        elif is_plain_piece and not may_be_general:
            what = "a piece of its input, and no change to that input gives a new result"
        elif constant.is_a_size and value in sizes - {2}:
            what = "the size of its input"
        else:
            continue
        yield patch.finding(f"the new code knows {assertion.name} by {shown(value)}, {what}", constant)


def _cuts_a_word(piece: str, texts: list[str]) -> bool:
    """True if the piece is in the texts, but never as whole words or as an ending such as `ies`."""
    if len(piece) < 3 or not any(piece in text.casefold() for text in texts):
        return False
    start = "" if piece.isalpha() or not piece[0].isalpha() else r"(?<![^\W\d_])"
    end = r"(?![^\W\d_])" if piece[-1].isalpha() else ""
    return not any(re.search(start + re.escape(piece) + end, text.casefold()) for text in texts)
