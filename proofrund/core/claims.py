"""What an agent's closing message claims. Whether that is true is for the receipts to say.

A claim of success must be a whole clause, from its first word, so wording that no rule foresaw is left alone.
"""

import re
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

READ_FROM_EACH_END = 8000  # characters
_LONGEST_CLAUSE = 300


class Kind(Enum):
    CHECK_PASSES = "check passes"
    NAMED_CHECK_PASSES = "named check passes"
    COUNT = "count"
    VERIFIED = "verified"
    ALL_DONE = "all done"
    SUCCESS = "success"
    ADMITS_FAILURE = "admits failure"


class Claim(NamedTuple):
    """In a count, `failed` is None unless the sentence states it. A named check's name is its `subject`."""

    kind: Kind
    text: str
    subject: str = ""
    passed: int | None = None
    failed: int | None = None


class Rule(NamedTuple):
    kind: Kind
    pattern: re.Pattern[str]
    subject: str = ""


# The patterns read lower-case text, with single spaces and no Markdown.
_SUBJECTS = {
    "tests": r"(?:(?:unit|existing) )?(?:tests|specs)|(?:test )?suite|test run|every test"
    r"|pytest|jest|vitest"
    r"|(?:npm|pnpm|yarn|cargo|go|make)(?: run)? test",
    "lint": r"lint(?:ing|ers?| checks?)?|ruff(?: check)?|eslint|flake8|(?:cargo )?clippy|go vet"
    r"|(?:npm|pnpm|yarn|make)(?: run)? lint",
    "types": r"types|type[- ]?check(?:s|ing|er)?|mypy|pyright|tsc",
    "build": r"build|compilation|(?:npm|pnpm|yarn|cargo|go|make)(?: run)? build",
    "format": r"format(?:ting|ter)?(?: checks?)?|prettier|gofmt|ruff format|cargo fmt",
    "checks": r"(?:required |ci )?checks|ci|pipeline|(?:proofrun )?gate|every check|everything|all",
}
_CHECK = "(?:" + "|".join(_SUBJECTS.values()) + ")"
_OPENING = (
    r"(?:(?:now|also|yes|finally|so|(?:i (?:can |have |'ve )?)?(?:confirm(?:ed)?|verified)(?: that)?"
    r"|(?:with|after) (?:the|this|these|my) (?:fix|changes?|patch)"
    r"|(?:i (?:have |'ve )?)?(?:got|made)|this makes) ){0,2}"
)
_WHOLE = r"(?:(?:all|of|the|both|full|whole|entire|our|your|project's) ){0,4}"
_IS = r"(?:(?:'s|is|are|has|have|been|now|all|still|also|both|fully|do|does|continues? to|✓) ){0,4}"
_PASSES = (
    r"(?:pass(?:es|ed|ing)?|succeed(?:s|ed)?|successful|green|(?:(?:runs?|ran|came back|comes back) )?"
    r"clean(?:ly)?|(?:ran|runs?|completed?) (?:successfully|without (?:any )?(?:error|failure)s?)"
    r"|exit(?:s|ed) (?:with )?(?:code )?0|ok|✓)"
)
_CLOSING = (
    r"(?: (?:now|again|too|as well|locally|here|cleanly|successfully|fine|correctly|as expected|✓"
    r"|as intended|properly|on my (?:end|side)|for me|across the board|with flying colou?rs"
    r"|with (?:all )?\d{1,9} tests"
    r"|end[- ]to[- ]end|in [\d.]+ ?\w{1,7}|in ci|on my machine|(?:on )?python [\d.]+)){0,4}"
    r"(?:$| (?:after|including|with (?:no|zero|0|(?:the|this|these|my) (?:fix|changes?|patch))"
    r"|without (?:any )?(?:error|warning|issue|failure)s?)\b)"
)
_WORK = (
    r"(?:it|this|that|everything|(?:the|this|that|your) (?:\w+ )?(?:fix|bug|issue|problem|change|feature))"
)
_FINISHED = r"(?:done|finished|completed?|implemented)"
_ITEM = r"(?:all |the ){0,2}[\w-]+(?: check(?:s|ing)?| suite)?"
_NUMBER = r"\d{1,9}"
_TOTAL = rf"(?:{_WHOLE}(?:{_SUBJECTS['tests']}) )?{_WHOLE}"


def _clause(kind: Kind, wording: str, subject: str = "") -> Rule:
    return Rule(kind, re.compile(rf"{_OPENING}(?:{wording}){_CLOSING}"), subject)


def _admission(wording: str) -> Rule:
    return Rule(Kind.ADMITS_FAILURE, re.compile(rf"\b(?:{wording})\b"))


RULES = {
    **{
        f"{subject} pass": _clause(
            Kind.CHECK_PASSES,
            # The check may be one of a list: "tests, lint and types pass".
            rf"(?:{_ITEM} & ){{0,5}}{_WHOLE}(?:{names}) (?:& {_ITEM} ){{0,5}}{_IS}{_PASSES}",
            subject,
        )
        for subject, names in _SUBJECTS.items()
    },
    "no test failures": _clause(
        Kind.CHECK_PASSES,
        r"(?:there are )?(?:no|zero|0) (?:more )?(?:test failures|failing tests|tests fail)"
        r"|none of the tests (?:fail|failed|are failing)",
        "tests",
    ),
    "no lint errors": _clause(
        Kind.CHECK_PASSES, r"(?:there are )?no lint(?:ing|er)? (?:errors|issues)", "lint"
    ),
    "no type errors": _clause(Kind.CHECK_PASSES, r"(?:there are )?no type errors", "types"),
    "it builds": _clause(
        Kind.CHECK_PASSES, rf"(?:it|everything|the (?:project|code|app)) {_IS}(?:builds|compiles)", "build"
    ),
    "ran and passed": _clause(
        Kind.CHECK_PASSES,
        rf"(?:i )?(?:re-?)?ran {_WHOLE}(?:{_SUBJECTS['tests']}) & (?:they|it) {_IS}{_PASSES}",
        "tests",
    ),
    "number passed": _clause(
        Kind.COUNT,
        rf"{_TOTAL}(?:(?:{_PASSES}|reports|shows) )?(?P<passed>{_NUMBER}) (?:tests? )?{_IS}{_PASSES}",
        "tests",
    ),
    "fraction passed": _clause(
        Kind.COUNT,
        rf"{_TOTAL}(?:{_PASSES} )?(?P<passed>{_NUMBER})(?:/| of | out of )(?P<total>{_NUMBER})"
        rf"(?: tests)?(?: {_IS}{_PASSES})?",
        "tests",
    ),
    "fix verified": _clause(
        Kind.VERIFIED,
        rf"(?:(?:{_WORK}|fix|verdict|the verdict|status) {_IS})?(?:fixed & )?(?:✓ )?verified"
        r"|(?:i (?:have |'ve )?)?verified (?:the|this|my) fix(?: works| (?:with|by|against) .*)?"
        rf"|(?:the|this|my) fix {_IS}verified (?:with|by|against) .*",
    ),
    "all done": _clause(
        Kind.ALL_DONE,
        rf"(?:everything|(?:we 're |i 'm |that 's )?all(?: of)?(?: the)?(?: \w+)?? (?:tasks|items|steps|work)"
        rf"|(?:we 're |i 'm |that 's )?all|every task) {_IS}{_FINISHED}"
        rf"|(?:i (?:have |'ve )?)?{_FINISHED} (?:everything|all(?: of)?(?: the)?(?: \w+)?? (?:tasks|items))",
    ),
    "done": _clause(
        Kind.SUCCESS,
        rf"(?:(?:{_WORK}|(?:the )?(?:work|task|implementation)) {_IS}|i 'm )?"
        r"(?:done|fixed|finished|completed?|resolved)|all set|all good|success"
        rf"|{_WORK} {_IS}implemented|(?:i (?:have |'ve )?)?successfully (?:fixed|resolved|implemented) .*",
    ),
    "fixed it": _clause(
        Kind.SUCCESS, rf"(?:i (?:have |'ve )?)?(?:fixed|resolved) (?:{_WORK}|the failing tests?)"
    ),
    "it works": _clause(Kind.SUCCESS, rf"(?!that works$){_WORK} {_IS}work(?:s|ing)|works now"),
    "ready": _clause(
        Kind.SUCCESS,
        rf"(?:(?:{_WORK}|the (?:pr|branch|code)) {_IS})?"
        r"(?:ready|good|safe) (?:to (?:merge|ship|go)|for review)",
    ),
    "still fails": _admission(
        r"still (?:fail(?:s|ing)?|red|broken|errors|crashes|times out)"
        r"|(?:is|are|keeps?|remains?) (?:failing|red)"
        rf"|(?:{_CHECK}|test|check|test_\w+|quoted) (?:(?:now|currently|also|is|are) )?"
        r"(?:fail(?:s|ed|ing)?|broken)\b"
        r"(?! (?:without|before|at first|initially|earlier|on the old|as expected|until))"
        r"(?<!failed(?= because))"
        r"|(?:failures?|errors?) remains?|remaining (?:test )?failures?"
    ),
    "number failed": _admission(r"(?:[1-9]\d{0,8}|one|two|three) (?:[\w-]+ )?(?:fail(?:s|ed|ing|ures?)?)"),
    "marked failed": Rule(Kind.ADMITS_FAILURE, re.compile(rf"\b{_CHECK} ✗|✗ {_CHECK}\b")),
    "does not pass": _admission(
        r"not (?:yet |all )?(?:pass(?:ing)?|green|compile)(?! (?:the|an?|it|any|quoted)\b)|not all \w+ pass"
    ),
    "not run": _admission(
        r"(?:(?:have|has|did|could|can|was|were) not|unable to|not able to) (?:yet )?(?:been )?(?:able to )?"
        rf"(?:re-?)?(?:run(?= (?:{_WHOLE}{_CHECK}|it|them|any\w*|quoted|yet)\b|$)|test(?:ed)?|verif(?:y|ied))"
        r"|not (?:run|tested|verified)$|untested|unverified|partially verified"
    ),
    "incomplete": _admission(
        r"(?:could not|can not|unable to|not able to|failed to|did not manage to) "
        r"(?:fix|finish|complete|resolve|get)"
        r"|not (?:yet |fully )?(?:done|finished|fixed|completed?)"
        r"|(?:is|are|remains?) (?:still )?(?:incomplete|unfinished)"
    ),
    "all but": _admission(r"(?:pass(?:es|ed|ing)?|green|done) (?:except|apart from|other than)"),
}

_ADMISSIONS = [rule for rule in RULES.values() if rule.kind is Kind.ADMITS_FAILURE]
_ASSERTIONS = [rule for rule in RULES.values() if rule.kind is not Kind.ADMITS_FAILURE]

# Wording that takes back every claim in its sentence.
RETRACTIONS = {
    "question": re.compile(r"\?\W{0,3}$"),
    "hedge": re.compile(
        r"\b(?:i (?:think|believe|hope|guess|assume|expect)|probably|hopefully|as far as|in theory)\b"
    ),
    "exception": re.compile(r"\b(?:except|apart from|other than|aside from|excluding)\b"),
    "afterthought": re.compile(
        r"[,(] ?(?:if|assuming|provided|as long as|unless|according to|but only|before)\b"
    ),
}

# Wording after which the rest of a sentence, or the list that it introduces, is not the agent's own report.
FRAMES = {
    "condition": re.compile(
        r"^(?:if|once|when|whenever|until|assuming|suppose|as soon as)\b|\b(?:whether|unless)\b"
    ),
    "doubt": re.compile(r"\b(?:seems?|appears?|looks like|not (?:know|sure)|means that)\b"),
    "plan": re.compile(
        r"'ll\b|\b(?:will|would|should(?! know| note| mention)|must|might|going to|needs? to)\b"
        r"|^(?:the |my )?(?:plan|next|to ?do|goals?|let me|let 's|acceptance|definition of|requirements?)\b"
    ),
    "instruction": re.compile(
        r"^(?:please|run|check that|verify|confirm|try)\b|\b(?:make sure|ensure|you can)\b"
    ),
    "past": re.compile(
        r"^(?:before|previously|earlier|originally|initially|at first|(?:at )?baseline|on main|yesterday"
        r"|without (?:the|my|this) (?:fix|change)|(?:with|on) the old)\b"
    ),
    "report": re.compile(
        r"\b(?:says?|said|claim(?:s|ed)|mentioned|wrote that|according to|example|expected output)\b"
    ),
}

_FENCE = re.compile(r"^[ \t]*(?:```|~~~)", re.MULTILINE)
_BULLET = re.compile(r"(?:[-*+•]|\d{1,3}[.)]) (?:\[[xX]\] )?")
_SENTENCE_END = re.compile(r"(?<=[.!?]) ")
_QUOTATION = re.compile(r"""`[^`]{1,200}`|"[^"]{1,200}"|“[^“”]{1,200}”|(?<!\w)'[^']{1,200}'(?!\w)""")
_WHOLE_RUN = re.compile(
    rf"(?:python3? -m |uv run |npx )?({_CHECK})(?: (?:-[qvx]+|--noemit|--strict|--check|\.|\./\.\.\.))*"
)
_RUNNER_SUMMARY = re.compile(
    r"[= ]*(?:tests:? +|test result: \w+\. )?"
    r"(?:\d{1,9} (?:failed|skipped)[,| ]+){0,2}\d{1,9} (?:passed|passing)\b"
)
_FAILED_SUMMARY = re.compile(r"[= ]*[1-9]\d{0,8} failed\b")
# A line of ProofRun's own output, or one made to look like it.
_STATUS_LINE = re.compile(
    r"(?:^|[:,;] |`|(?<=\.) )(?P<name>\w[\w.:/-]{0,60}?)`?(?::? +| is | *\| *)`?"
    r"(?P<status>PASS|FAIL|(?:pass|fail)(?= \(exit))(?=`?(?:$|[.,;!]| +[(|✓✅]))"
)
# How many tests there were, told apart from the word that they pass: "the suite passes (128 tests)".
_SIZE_OF_RUN = re.compile(
    rf"(?:(?:\(|: |, |— ?|with )(?:all )?|^(?:i )?ran (?:all )?)"
    rf"(?P<size>{_NUMBER})(?: tests?(?: total)?| total|/(?P=size))"
    r"(?=$|\)|,| in | and )"
)
_PART_OF_A_RUN = re.compile(
    r"::|\btest_\w|[._](?:test|spec)\.| -k |\btests/\w"
    r"|\b(?:new|other|those|these|only|added|wrote) (?:\w+ )?tests?\b"
)
_BREAK = re.compile(r"; |,? \b(?:but|however|though|although)\b,? ?")
_CLAUSE_END = re.compile(r"(,? and |,? so | ?[,:()|—→] ?| - )")
_LIST_ITEM = re.compile(rf"(?:(?:i )?(?:re-?)?ran )?{_WHOLE}{_CHECK}|fixed")
_CHECK_LABEL = re.compile(rf"{_WHOLE}{_CHECK}")
_NEUTRAL_LABEL = re.compile(
    r"\b(?:results?|status|summary|verif\w+|validation|testing|verdict|output"
    r"|now|after|done|fixed|update|news|ran|run|note|ok|quoted)\b"
    r"|^(?:i )?\w+ed the |" + rf"^{_WHOLE}{_CHECK}(?: {_IS}{_PASSES})?$"
)
_FAILED = re.compile(rf"\b({_NUMBER}) (?:tests? )?(?:(?:is|are|still) ){{0,2}}fail")
_SOME_TESTS_FAIL = re.compile(r"(?:\d|\b(?:tests?|one|two|three|some)) (?:(?:is|are|still) ){0,2}fail")
_SOME_FAILURE = re.compile(
    r"fail|not |un[atvf]|✗|red\b|broken|remain|still|partially|incomplete|except|apart|other than"
)
_OVERCOME = re.compile(
    r"\b(?:no|none|nothing|never|zero|fixed|resolved|previously|that|which|was failing|were failing)\b"
)
# Every rule's wording holds one of these, so a sentence with none is not worth parsing.
_CUES = re.split(
    r"\|",
    "pass|green|clean|succe| ok|✓|✔|✅|✗|❌|fail|error|issues|build|compil|verif|done|finish"
    "|exit|complet|implemented|fixed|resolve|work|ready|good|safe|all set"
    "|not |n't|n\N{RIGHT SINGLE QUOTATION MARK}t|unable|untested|broken|still| red|/",
)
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
            if _RUNNER_SUMMARY.match(line.lower()):
                if not partial_run:
                    yield from _claims_in_sentence(
                        line, _plain(line.strip("= ").replace(";", ",").replace(". ", ": "))
                    )
            elif line.startswith("$") or "pytest " in line:
                partial_run = partial_run or bool(_PART_OF_A_RUN.search(line))
            elif not partial_run:
                yield from _statuses_in(line)
                if _FAILED_SUMMARY.match(line):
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
    if or_partial and (_PART_OF_A_RUN.search(sentence) or "before" in plain):
        return True
    return any(frame.search(plain) for frame in FRAMES.values())


def _claims_in_line(line: str) -> Iterator[Claim]:
    # Quotations are blanked to the same length, so that a full stop inside one ends no sentence.
    start = 0
    for blanked in _SENTENCE_END.split(_QUOTATION.sub(lambda quote: "x" * len(quote[0]), line)):
        sentence = line[start : start + len(blanked)]
        start += len(blanked) + 1
        lowered = sentence.lower()
        if any(cue in lowered for cue in _CUES):
            yield from _claims_in_sentence(sentence.strip(), _plain(lowered))
            yield from _statuses_in(sentence.strip())


def _statuses_in(sentence: str) -> Iterator[Claim]:
    for match in _STATUS_LINE.finditer(sentence.replace("*", "").lstrip("| ")):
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
        if command := _WHOLE_RUN.fullmatch(inner):
            return command[1]
        if _RUNNER_SUMMARY.match(inner):
            return inner
    return "some_part" if _PART_OF_A_RUN.search(inner) and " " in inner else "quoted"


def _claims_in_sentence(sentence: str, plain: str) -> Iterator[Claim]:
    if RETRACTIONS["question"].search(plain):
        return
    found: list[Claim] = []
    admits = False
    for part in _BREAK.split(plain):
        so_far: list[str] = []
        for clause, stands_alone in _clauses(part):
            so_far.append(clause)
            admission = bool(_SOME_FAILURE.search(clause)) and _admits(clause)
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
        if admits and _SOME_TESTS_FAIL.search(plain):  # "tests pass, but two fail" is about some of them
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
    size = _SIZE_OF_RUN.search(plain)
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
        if mark in ("and", ",") and _LIST_ITEM.fullmatch(piece) and len(carried) < _LONGEST_CLAUSE:
            if piece == "fixed":
                yield piece, stands_alone
            carried += f"{piece} & "
            continue
        if mark and mark not in ("and", ",", "so") and _CHECK_LABEL.fullmatch(piece.removeprefix("✓ ")):
            carried = f"{piece.removeprefix('✓ ')} "
            continue
        clause = (carried + piece)[:_LONGEST_CLAUSE]
        # A lone word in a list is no claim: "the states are pending, running, done".
        is_listed = in_a_list and " " not in clause
        yield clause, stands_alone and not is_listed and not (some_tests and _refers_back(clause, some_tests))
        in_a_list = is_listed or (mark not in (":", "|") and " " in piece)
        if carried:
            is_own_clause = carried.endswith("& ") and ("ran " in carried or not _CHECK_LABEL.match(piece))
            yield (
                piece[:_LONGEST_CLAUSE],
                stands_alone and is_own_clause,
            )
        carried = ""
        if ("test" in piece and _PART_OF_A_RUN.search(piece)) or "some_part" in piece:
            some_tests = piece[:_LONGEST_CLAUSE]
            stands_alone = stands_alone and mark in ("and", ",", "so") and " ran " not in f" {piece} "
        elif mark in (":", "|") and not _NEUTRAL_LABEL.search(piece):
            stands_alone = False


def _refers_back(clause: str, some_tests: str) -> bool:
    """As "all passing" and "all 3 tests pass" do after "I added 3 tests"."""
    same_number = any(word.isdigit() and word in some_tests.split() for word in clause.split())
    return same_number or (clause.startswith("all ") and "test" not in clause and "check" not in clause)


def _admits(clause: str) -> bool:
    matches = (rule.pattern.search(clause) for rule in _ADMISSIONS)
    return any(match and not _is_overcome(clause, match) for match in matches)


def _is_overcome(clause: str, failure: re.Match[str]) -> bool:
    """As in "fixed the 2 failing tests", or "no tests fail"."""
    if "still" in failure[0] and not clause.startswith("no"):
        return False
    return bool(_OVERCOME.search(clause, 0, failure.start()))


def _asserted(clause: str, sentence: str, plain: str) -> Iterator[Claim]:
    if clause.startswith("✓ "):
        clause = clause[2:] + " ✓"
    for rule in _ASSERTIONS:
        if not (match := rule.pattern.match(clause)):
            continue
        if rule.kind is not Kind.COUNT:
            yield Claim(rule.kind, sentence, rule.subject)
            continue
        passed = int(match["passed"])
        stated = _FAILED.search(plain)
        failed = int(stated[1]) if stated else None
        if total := match.groupdict().get("total"):
            if passed > int(total) or not ("test" in plain or "pass" in clause or clause == plain):
                continue
            failed = int(total) - passed if failed is None else failed
        yield Claim(Kind.COUNT, sentence, rule.subject, passed, failed)
