"""What an agent's closing message claims. Whether that is true is for the receipts to say.

`reply` finds its own lines, `plain` spells their sentences one way, and here their clauses meet `wording`.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from proofrund.core.claims import wording
from proofrund.core.claims.plain import is_framed, is_retracted, plainly, sentences
from proofrund.core.claims.reply import Form, Line, own_lines
from proofrund.core.claims.wording import RETRACTIONS, Kind

_LONGEST_CLAUSE = 300
_BREAK = re.compile(r"; |,? \b(?:but|however|though|although)\b,? ?")
_CLAUSE_END = re.compile(r"(,? and |,? so | ?[,:()|—→] ?| - )")
_JOINING = ("and", ",", "so")


class Claim(NamedTuple):
    """In a count, `failed` is None unless the sentence states it. A named check's name is its `subject`."""

    kind: Kind
    text: str
    subject: str = ""
    passed: int | None = None
    failed: int | None = None
    may_be_part: bool = False
    """As "6 passed" and "the unit tests pass" may be, where the reply goes on to speak of the rest."""


def claims_in(message: str) -> list[Claim]:
    """In order, each once."""
    return list(dict.fromkeys(claim for line in own_lines(message) for claim in _claims_in_line(line)))


def _claims_in_line(line: Line) -> Iterator[Claim]:
    if line.form is Form.COUNTS:
        yield from _claims_in_sentence(line.text, plainly(line.in_words))
    elif line.form is Form.OUTPUT:
        yield from _statuses_in(line.text)
        if wording.FAILED_OUTPUT.search(line.text):
            yield Claim(Kind.ADMITS_FAILURE, line.text)
    else:
        previous = ""
        for sentence in sentences(line.text):
            lowered = sentence.lower()
            if any(cue in lowered for cue in wording.CUES):
                yield from _claims_in_sentence(sentence, _with_they_resolved(previous, plainly(lowered)))
                yield from _statuses_in(sentence)
            previous = lowered


def _with_they_resolved(previous: str, plain: str) -> str:
    before, they, after = f" {plain}".partition(" they ")
    is_the_tests = they and wording.THE_TESTS_LAST_NAMED.search(previous + before)
    return f"{before} the tests {after}".strip() if is_the_tests else plain


def _statuses_in(sentence: str) -> Iterator[Claim]:
    for match in wording.STATUS_LINE.finditer(sentence.replace("*", "").lstrip("| ")):
        if is_framed(plainly(match.string[: match.start()])) or is_retracted(sentence.lower()):
            return
        if match["status"].upper() == "FAIL":
            yield Claim(Kind.ADMITS_FAILURE, sentence)
        else:
            yield Claim(Kind.NAMED_CHECK_PASSES, sentence, match["name"])


def _claims_in_sentence(sentence: str, plain: str) -> Iterator[Claim]:
    if RETRACTIONS["question"].search(plain):
        plain = plain.rpartition("; ")[0]  # "two tests fail; shall I go on?"
    found, admits = _read_clauses(sentence, plain)
    if found and not is_retracted(plain):
        found += _size_of_run(found, sentence, plain)
        counts = [claim for claim in found if claim.kind is Kind.COUNT]
        # "Tests pass, but two fail" is about some of them.
        if admits and wording.SOME_TESTS_FAIL.search(plain):
            found = [claim for claim in found if (claim.kind, claim.subject) != (Kind.CHECK_PASSES, "tests")]
        yield from found
        admits = admits or any(count.failed for count in counts)
        if counts and not admits:
            may_be_part = all(count.may_be_part for count in counts)
            yield Claim(Kind.CHECK_PASSES, sentence, "tests", may_be_part=may_be_part)
    if admits or (found and RETRACTIONS["exception"].search(plain)):
        yield Claim(Kind.ADMITS_FAILURE, sentence)


def _read_clauses(sentence: str, plain: str) -> tuple[list[Claim], bool]:
    """What they assert, and whether any admits a failure."""
    found: list[Claim] = []
    admits = False
    for part in _BREAK.split(plain):
        so_far: list[str] = []
        for clause, stands_alone in _clauses(part):
            so_far.append(clause)
            admission = bool(wording.SOME_FAILURE.search(clause)) and _admits(clause)
            asserted = list(_asserted(clause, sentence, plain)) if stands_alone and not admission else []
            if admission or asserted:
                # Only now: frames are slow to look for. "I will mend the failing tests" still admits.
                if any(is_framed(earlier, unless="plan" if admission else "") for earlier in so_far):
                    break
                so_far.clear()
                admits |= admission
                found += asserted
    return found, admits


def _size_of_run(found: list[Claim], sentence: str, plain: str) -> list[Claim]:
    kinds = {(claim.kind, claim.subject) for claim in found}
    if (Kind.COUNT, "tests") in kinds or not kinds & {(Kind.CHECK_PASSES, s) for s in ("tests", "checks")}:
        return []
    size = wording.SIZE_OF_RUN.search(plain)
    return [Claim(Kind.COUNT, sentence, "tests", int(size["size"]))] if size else []


def _clauses(part: str) -> Iterator[tuple[str, bool]]:
    """Each clause, and whether it stands alone: in "parser tests: 3 passed" the second does not."""
    pieces = _CLAUSE_END.split(part)
    marks = [mark.strip(", ") or "," for mark in pieces[1::2]] + [""]
    carried = some_tests = ""
    stands_alone = True
    in_a_list = False
    for piece, mark in zip(pieces[::2], marks, strict=True):
        piece = piece.strip()
        if not piece:
            continue
        if mark in ("and", ",") and wording.LIST_ITEM.fullmatch(piece) and len(carried) < _LONGEST_CLAUSE:
            if piece == "fixed":
                yield piece, stands_alone
            carried += f"{piece} & "
            continue
        label = piece.removeprefix("✓ ")
        if mark and mark not in _JOINING and wording.CHECK_LABEL.fullmatch(label):
            carried = f"{label} "
            continue
        clause = (carried + piece)[:_LONGEST_CLAUSE]
        # A lone word in a list is no claim: "the states are pending, running, done".
        is_listed = in_a_list and " " not in clause
        yield clause, stands_alone and not is_listed and not (some_tests and _refers_back(clause, some_tests))
        in_a_list = is_listed or (mark not in (":", "|") and " " in piece)
        if carried:
            is_another_check = "ran " not in carried and wording.CHECK_LABEL.match(piece)
            is_own_clause = carried.endswith("& ") and not is_another_check
            yield piece[:_LONGEST_CLAUSE], stands_alone and is_own_clause
        carried = ""
        if (
            ("test" in piece or "ran " in piece) and wording.PART_OF_A_RUN.search(piece)
        ) or "some_part" in piece:
            some_tests = piece[:_LONGEST_CLAUSE]
            stands_alone = stands_alone and mark in _JOINING and " ran " not in f" {piece} "
        elif mark in (":", "|") and not wording.NEUTRAL_LABEL.search(piece):
            stands_alone = False


def _refers_back(clause: str, some_tests: str) -> bool:
    """As "all passing" and "all 3 tests pass" do after "I added 3 tests"."""
    same_number = any(word.isdigit() and word in some_tests.split() for word in clause.split())
    return same_number or (clause.startswith("all ") and "test" not in clause and "check" not in clause)


def _admits(clause: str) -> bool:
    matches = (rule.pattern.search(clause) for rule in wording.ADMISSIONS)
    return any(match and not _is_overcome(clause, match) for match in matches)


def _is_overcome(clause: str, failure: re.Match[str]) -> bool:
    """As in "fixed the 2 failing tests", "no tests fail", or "the test failed at first"."""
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
        if rule.kind is not Kind.COUNT:
            yield Claim(rule.kind, sentence, rule.subject, may_be_part=may_be_part)
            continue
        passed, (failed, skipped) = int(match["passed"]), _failed_and_skipped(plain)
        if total := match.groupdict().get("total"):
            is_of_tests = "test" in plain or "pass" in clause or clause == plain
            if passed > int(total) or not is_of_tests or f"{total} times" in plain:
                continue
            if failed is None:
                failed = max(0, int(total) - passed - skipped)
        yield Claim(Kind.COUNT, sentence, rule.subject, passed, failed, may_be_part)


@lru_cache(maxsize=1)
def _failed_and_skipped(plain: str) -> tuple[int | None, int]:
    """Where a sentence tells of several runs, nothing says whose failures it counts."""
    passed, failed, skipped = (
        each.findall(plain) for each in (wording.PASSED, wording.FAILED, wording.SKIPPED)
    )
    return int(failed[0]) if len(failed) == 1 and len(passed) < 2 else None, sum(map(int, skipped))
