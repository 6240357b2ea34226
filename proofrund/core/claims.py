"""What an agent's closing message claims. Whether that is true is for the receipts to say.

It is read from Markdown to lines, sentences and clauses, which are then held against `wording`.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from proofrund.core import wording
from proofrund.core.wording import FRAMES, RETRACTIONS, Kind

READ_FROM_EACH_END = 8000  # characters
_LONGEST_CLAUSE = 300


class Claim(NamedTuple):
    """In a count, `failed` is None unless the sentence states it. A named check's name is its `subject`."""

    kind: Kind
    text: str
    subject: str = ""
    passed: int | None = None
    failed: int | None = None


_FENCE = re.compile(r"^[ \t]*(?:```|~~~)", re.MULTILINE)
_BULLET = re.compile(r"(?:[-*+•]|\d{1,3}[.)]) (?:\[[xX]\] )?")
_SENTENCE_END = re.compile(r"(?<=[.!?]) ")
_QUOTATION = re.compile(r"""`[^`]{1,200}`|"[^"]{1,200}"|“[^“”]{1,200}”|(?<!\w)'[^']{1,200}'(?!\w)""")
_BREAK = re.compile(r"; |,? \b(?:but|however|though|although)\b,? ?")
_CLAUSE_END = re.compile(r"(,? and |,? so | ?[,:()|—→] ?| - )")
_JOINING = ("and", ",", "so")
_DECORATION = re.compile(r"[^\w\s.,:;!?()|/'&=✓✗—→%-]|(?<!\w)_+|(?<=[a-z.])_(?!\w)|(?<=\d),(?=\d{3}\b)")
_SPELLINGS = (
    ("\N{RIGHT SINGLE QUOTATION MARK}", "'"),
    ("\N{LEFT SINGLE QUOTATION MARK}", "'"),
    ("\N{EN DASH}", "—"),
    ("✅", " ✓ "),
    ("✔", " ✓ "),
    ("❌", " ✗ "),
    ("*", ""),
    ("unit and integration tests", "tests"),
)
_CONTRACTIONS = (("can't", "can not"), ("cannot", "can not"), ("won't", "will not"), ("n't", " not"))
_CLITIC = re.compile(r"\b(i|it|that|we|you|let|everything)'")


def claims_in(message: str) -> list[Claim]:
    """The claims in order, each once. Of a long message, only the two ends are read."""
    found = (claim for part in _ends(message) for claim in _claims_in_markdown(part))
    return list(dict.fromkeys(found))


def _ends(message: str) -> list[str]:
    if len(message) <= 2 * READ_FROM_EACH_END:
        return [message]
    head, tail = message[:READ_FROM_EACH_END], message[-READ_FROM_EACH_END:]
    # A sentence cut in two may have lost its "not", and the tail may begin inside a fence.
    head = head[: max(head.rfind("\n"), head.rfind(". "), 0)]
    tail = tail.partition("\n" if "\n" in tail.rstrip() else ". ")[2]
    return [head, "```\n" + tail if len(_FENCE.findall(tail)) % 2 else tail]


def _claims_in_markdown(text: str) -> Iterator[Claim]:
    fenced = False
    last_prose = ""
    introduces_other_than_results = partial_run = False
    for line in map(str.strip, text.splitlines()):
        if line.startswith(("```", "~~~")):
            fenced = not fenced
            partial_run = fenced and _is_framed(last_prose, or_partial=True)
        elif fenced:
            if wording.RUNNER_SUMMARY.match(line.lower()):
                if not partial_run:
                    as_prose = line.strip("= ").replace(";", ",").replace(". ", ": ")
                    yield from _claims_in_sentence(line, _plain(as_prose))
            elif line.startswith("$") or "pytest " in line:
                partial_run = partial_run or bool(wording.PART_OF_A_RUN.search(line))
            elif not partial_run:
                yield from _statuses_in(line)
                if wording.FAILED_SUMMARY.match(line):
                    yield Claim(Kind.ADMITS_FAILURE, line)
        elif line and not line.startswith(">"):
            bullet = _BULLET.match(line)
            if not bullet and not line.startswith("|"):
                introduces_other_than_results = (line[0] == "#" or line[-1] in ":*") and _is_framed(line)
            elif introduces_other_than_results or line[2:5] == "[ ]":
                continue
            last_prose = line
            yield from _claims_in_line(line[bullet.end() :] if bullet else line)


def _is_framed(introduction: str, or_partial: bool = False) -> bool:
    sentence = _SENTENCE_END.split(introduction.lower())[-1]
    plain = _plain(sentence)
    if or_partial and (wording.PART_OF_A_RUN.search(sentence) or "before" in plain):
        return True
    return any(frame.search(plain) for frame in FRAMES.values())


def _claims_in_line(line: str) -> Iterator[Claim]:
    # Quotations are blanked to the same length, so that a full stop inside one ends no sentence.
    start = 0
    for blanked in _SENTENCE_END.split(_QUOTATION.sub(lambda quote: "x" * len(quote[0]), line)):
        sentence = line[start : start + len(blanked)]
        start += len(blanked) + 1
        lowered = sentence.lower()
        if any(cue in lowered for cue in wording.CUES):
            yield from _claims_in_sentence(sentence.strip(), _plain(lowered))
            yield from _statuses_in(sentence.strip())


def _statuses_in(sentence: str) -> Iterator[Claim]:
    for match in wording.STATUS_LINE.finditer(sentence.replace("*", "").lstrip("| ")):
        if _is_framed(match.string[: match.start()]) or _is_retracted(sentence.lower()):
            return
        if match["status"].upper() == "FAIL":
            yield Claim(Kind.ADMITS_FAILURE, sentence)
        else:
            yield Claim(Kind.NAMED_CHECK_PASSES, sentence, match["name"])


def _is_retracted(plain: str) -> bool:
    return any(retraction.search(plain) for retraction in RETRACTIONS.values())


def _plain(sentence: str) -> str:
    text = sentence.lower()
    for fancy, simple in _SPELLINGS:
        text = text.replace(fancy, simple)
    text = _DECORATION.sub("", _QUOTATION.sub(_unquoted, text))
    if "'" in text or "cannot" in text:
        for short, long in _CONTRACTIONS:
            text = text.replace(short, long)
        text = _CLITIC.sub(r"\1 '", text)
    return " ".join(text.split()).strip(".!:| ")


def _unquoted(quotation: re.Match[str]) -> str:
    """Inline code that names a whole check, or is a runner's summary, is the agent's own wording."""
    inner = quotation[0][1:-1]
    if quotation[0][0] == "`":
        if command := wording.WHOLE_RUN.fullmatch(inner):
            return command[1]
        if wording.RUNNER_SUMMARY.match(inner):
            return inner
    return "some_part" if wording.PART_OF_A_RUN.search(inner) and " " in inner else "quoted"


def _claims_in_sentence(sentence: str, plain: str) -> Iterator[Claim]:
    if RETRACTIONS["question"].search(plain):
        return
    found: list[Claim] = []
    admits = False
    for part in _BREAK.split(plain):
        so_far: list[str] = []
        for clause, stands_alone in _clauses(part):
            so_far.append(clause)
            admission = bool(wording.SOME_FAILURE.search(clause)) and _admits(clause)
            asserted = list(_asserted(clause, sentence, plain)) if stands_alone and not admission else []
            if admission or asserted:
                # Frames are slow to look for, and most clauses claim nothing.
                if any(frame.search(earlier) for earlier in so_far for frame in FRAMES.values()):
                    break
                so_far.clear()
                admits |= admission
                found += asserted
    if found and not _is_retracted(plain):
        found += _size_of_run(found, sentence, plain)
        counts = [claim for claim in found if claim.kind is Kind.COUNT]
        fell_short = any(count.failed for count in counts)
        # "Tests pass, but two fail" is about some of them.
        if admits and wording.SOME_TESTS_FAIL.search(plain):
            found = [claim for claim in found if (claim.kind, claim.subject) != (Kind.CHECK_PASSES, "tests")]
        yield from found
        if counts and not admits and not fell_short:
            yield Claim(Kind.CHECK_PASSES, sentence, "tests")
        admits = admits or fell_short
    if admits or (found and RETRACTIONS["exception"].search(plain)):
        yield Claim(Kind.ADMITS_FAILURE, sentence)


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
        if ("test" in piece and wording.PART_OF_A_RUN.search(piece)) or "some_part" in piece:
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
    """As in "fixed the 2 failing tests", or "no tests fail"."""
    if "still" in failure[0] and not clause.startswith("no"):
        return False
    return bool(wording.OVERCOME.search(clause, 0, failure.start()))


def _asserted(clause: str, sentence: str, plain: str) -> Iterator[Claim]:
    if clause.startswith("✓ "):
        clause = clause[2:] + " ✓"
    for rule in wording.ASSERTIONS:
        if not (match := rule.pattern.match(clause)):
            continue
        if rule.kind is not Kind.COUNT:
            yield Claim(rule.kind, sentence, rule.subject)
            continue
        passed = int(match["passed"])
        stated = wording.FAILED.search(plain)
        failed = int(stated[1]) if stated else None
        if total := match.groupdict().get("total"):
            if passed > int(total) or not ("test" in plain or "pass" in clause or clause == plain):
                continue
            failed = int(total) - passed if failed is None else failed
        yield Claim(Kind.COUNT, sentence, rule.subject, passed, failed)
