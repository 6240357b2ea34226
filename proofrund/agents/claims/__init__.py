"""Finds the claims in an agent's closing message. `turn_rules` compares them with the receipts.

`reply` picks the lines that are the agent's own report, `plain` normalises their sentences, and `clauses`
splits those into clauses. This module matches the clauses against the patterns in `wording`.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from proofrund.agents.claims import wording
from proofrund.agents.claims.clauses import statements
from proofrund.agents.claims.plain import is_framed, is_retracted, normalised, sentences
from proofrund.agents.claims.reply import Form, Line, own_lines
from proofrund.agents.claims.wording import RETRACTIONS, WordingKind

_FRAMES_THAT_STILL_ADMIT = ("plan", "doubt")
"""Frames that do not cancel an admission: "I will fix the failing tests", "it seems that the tests fail"."""


class Claim(NamedTuple):
    kind: WordingKind
    text: str
    subject: str = ""
    """A kind of check, or a named check's name. An admission with no subject may be about any check."""
    passed: int | None = None
    failed: int | None = None
    """None unless the sentence states it."""
    may_be_part: bool = False
    """True if the claim may cover only some of the tests, as "6 passed" or "the unit tests pass" may."""


def claims_in(message: str) -> list[Claim]:
    """Returns the message's claims in order, without duplicates."""
    return list(dict.fromkeys(claim for line in own_lines(message) for claim in _claims_in_line(line)))


def _claims_in_line(line: Line) -> Iterator[Claim]:
    if line.form is Form.COUNTS:
        yield from _claims_in_sentence(line.text, normalised(line.in_words))
    elif line.form is Form.OUTPUT:
        yield from _statuses_in(line.text)
        if wording.FAILED_OUTPUT.search(line.text):
            yield Claim(WordingKind.ADMITS_FAILURE, line.text)
    else:
        previous = ""
        for sentence in sentences(line.text):
            lowered = sentence.lower()
            if any(cue in lowered for cue in wording.CUES):
                yield from _claims_in_sentence(sentence, _with_they_resolved(previous, normalised(lowered)))
                yield from _statuses_in(sentence)
            previous = lowered


def _with_they_resolved(previous: str, plain: str) -> str:
    """Replaces "they" with "the tests" when the tests were named just before it."""
    before, they, after = f" {plain}".partition(" they ")
    is_the_tests = they and wording.THE_TESTS_LAST_NAMED.search(previous + before)
    return f"{before} the tests {after}".strip() if is_the_tests else plain


def _statuses_in(sentence: str) -> Iterator[Claim]:
    """Yields the claims made in ProofRun's own format, such as "lint: PASS"."""
    for match in wording.STATUS_LINE.finditer(sentence.replace("*", "").lstrip("| ")):
        if is_framed(normalised(match.string[: match.start()])) or is_retracted(sentence.lower()):
            return
        if match["status"].upper() == "FAIL":
            yield Claim(WordingKind.ADMITS_FAILURE, sentence)
        else:
            yield Claim(WordingKind.NAMED_CHECK_PASSES, sentence, match["name"])


def _claims_in_sentence(sentence: str, plain: str) -> Iterator[Claim]:
    if RETRACTIONS["question"].search(plain):
        plain = plain.rpartition("; ")[0]  # "two tests fail; shall I go on?"
    read = list(_claims_in_clauses(sentence, plain))
    admissions = [claim for claim in read if claim.kind is WordingKind.ADMITS_FAILURE]
    assertions = [claim for claim in read if claim.kind is not WordingKind.ADMITS_FAILURE]
    if assertions and RETRACTIONS["exception"].search(plain):
        # "Lint passes, except in one file" admits a failure. "It works, except on Windows" does not.
        excepted = (c for c in assertions if c.kind in (WordingKind.CHECK_PASSES, WordingKind.COUNT))
        admissions += [Claim(WordingKind.ADMITS_FAILURE, sentence, c.subject) for c in excepted]
    elif assertions and not is_retracted(plain):
        assertions += _size_of_run(assertions, sentence, plain)
        counts = [claim for claim in assertions if claim.kind is WordingKind.COUNT]
        # "Tests pass, but two fail" is about some of them.
        is_of_some = admissions and wording.SOME_TESTS_FAIL.search(plain)
        yield from (c for c in assertions if not (is_of_some and _says_pass(c, "tests")))
        if any(count.failed for count in counts):
            admissions += [Claim(WordingKind.ADMITS_FAILURE, sentence, "tests")]
        elif counts and not admissions:
            yield Claim(
                WordingKind.CHECK_PASSES, sentence, "tests", may_be_part=all(c.may_be_part for c in counts)
            )
    yield from admissions


def _claims_in_clauses(sentence: str, plain: str) -> Iterator[Claim]:
    for statement in statements(plain):
        so_far: list[str] = []
        for clause, stands_alone in statement:
            so_far.append(clause)
            admitted = _admitted(clause, sentence)
            found = admitted or (list(_asserted(clause, sentence, plain)) if stands_alone else [])
            if not found:
                continue
            # Frames are slow to search for, so this waits until there is a claim.
            if any(is_framed(each, unless=_FRAMES_THAT_STILL_ADMIT if admitted else ()) for each in so_far):
                break
            so_far.clear()
            yield from found


def _says_pass(claim: Claim, *subjects: str) -> bool:
    return claim.kind is WordingKind.CHECK_PASSES and claim.subject in subjects


def _size_of_run(found: list[Claim], sentence: str, plain: str) -> list[Claim]:
    """Returns the count in a sentence such as "the suite passes (128 tests)", if there is one."""
    if any(c.kind is WordingKind.COUNT for c in found) or not any(
        _says_pass(c, "tests", "checks") for c in found
    ):
        return []
    size = wording.SIZE_OF_RUN.search(plain)
    return [Claim(WordingKind.COUNT, sentence, "tests", int(size["size"]))] if size else []


def _admitted(clause: str, sentence: str) -> list[Claim]:
    if not wording.SOME_FAILURE.search(clause):
        return []
    matches = (rule.pattern.search(clause) for rule in wording.ADMISSIONS)
    if not any(match and not _is_overcome(clause, match) for match in matches):
        return []
    subjects = [subject for subject, names in wording.FAILING_SUBJECTS.items() if names.search(clause)]
    return [Claim(WordingKind.ADMITS_FAILURE, sentence, subject) for subject in subjects or [""]]


def _is_overcome(clause: str, failure: re.Match[str]) -> bool:
    """True if the failure is past or denied: "fixed the 2 failing tests", "no tests fail"."""
    if "still" in failure[0] and not clause.startswith("no"):
        return False
    return bool(
        wording.OVERCOME.search(clause, 0, failure.start())
        or (not failure[0].startswith("not ") and wording.NOT_FAILING_NOW.search(clause))
    )


def _asserted(clause: str, sentence: str, plain: str) -> Iterator[Claim]:
    if clause.startswith("✓ "):
        clause = clause[2:] + " ✓"
    for rule in wording.ASSERTIONS:
        if not (match := rule.pattern.match(clause)):
            continue
        may_be_part = bool(wording.MAY_BE_PART.search(clause))
        if rule.kind is not WordingKind.COUNT:
            yield Claim(rule.kind, sentence, rule.subject, may_be_part=may_be_part)
            continue
        passed, (failed, skipped) = int(match["passed"]), _failed_and_skipped(plain)
        if total := match.groupdict().get("total"):
            is_of_tests = "test" in plain or "pass" in clause or clause == plain
            if passed > int(total) or not is_of_tests or f"{total} times" in plain:
                continue
            if failed is None:
                failed = max(0, int(total) - passed - skipped)
        yield Claim(WordingKind.COUNT, sentence, rule.subject, passed, failed, may_be_part)


@lru_cache(maxsize=1)
def _failed_and_skipped(plain: str) -> tuple[int | None, int]:
    """Returns the numbers of failed and skipped tests that a sentence states.

    The first is None if it is missing, or if the sentence reports several runs and so is ambiguous.
    """
    passed, failed, skipped = (
        each.findall(plain) for each in (wording.PASSED, wording.FAILED, wording.SKIPPED)
    )
    return int(failed[0]) if len(failed) == 1 and len(passed) < 2 else None, sum(map(int, skipped))
