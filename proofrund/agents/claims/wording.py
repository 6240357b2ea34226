"""Lists the English patterns with which an agent claims success, admits failure, or does neither.

A claim of success must match a whole clause from its first word, so unforeseen wording is no claim.
"""

import re
from enum import Enum
from typing import NamedTuple


class WordingKind(Enum):
    CHECK_PASSES = "check passes"
    NAMED_CHECK_PASSES = "named check passes"
    COUNT = "count"
    VERIFIED = "verified"
    ALL_DONE = "all done"
    SUCCESS = "success"
    DATA_TESTS_HEALTHY = "data tests healthy"
    ADMITS_FAILURE = "admits failure"


class WordingRule(NamedTuple):
    kind: WordingKind
    pattern: re.Pattern[str]
    subject: str = ""


# The patterns read lower-case text, with single spaces and no Markdown.
_SUBJECTS = {
    "tests": r"(?:(?:\d+ )?(?:unit|existing) )?(?:tests|specs)|(?:test )?suite|test run|every test"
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
    r"(?:(?:now|then|also|yes|finally|so|(?:i (?:can |have |'ve )?)?(?:confirm(?:ed)?|verified)(?: that)?"
    r"|(?:with|after) (?:the|this|these|my) (?:fix|changes?|patch)"
    r"|(?:i (?:have |'ve )?)?(?:got|made)|this makes) ){0,2}"
)
_WHOLE = r"(?:(?:all|of|the|both|full|whole|entire|our|your|project's) ){0,4}"
_IS = r"(?:(?:'s|is|are|has|have|been|now|all|still|also|both|fully|do|does|continues? to|back to|✓) ){0,4}"
_PASSES = (
    r"(?:pass(?:es|ed|ing)?|succeed(?:s|ed)?|successful|happy|(?:(?:runs?|ran|came back|comes back) )?"
    r"(?:green|clean(?:ly)?)|no longer fail"
    r"|(?:ran|runs?|completed?) (?:successfully|without (?:any )?(?:error|failure)s?)"
    r"|exit(?:s|ed) (?:with )?(?:code )?0|ok|✓)"
)
_CLOSING = (
    r"(?: (?:now|again|too|as well|locally|here|cleanly|successfully|fine|correctly|as expected|✓"
    r"|as intended|properly|on my (?:end|side)|for me|across the board|with flying colou?rs"
    r"|with (?:all )?\d{1,9} tests|consistently|reliably|on (?:my|this) branch|on the first (?:try|run)"
    r"|end[- ]to[- ]end|in [\d.]+ ?\w{1,7}|in (?:the )?ci(?: \w+)?|on my machine|(?:on )?python [\d.]+)){0,4}"
    r"(?:$| (?:after|including|across|twice"
    r"|with (?:no|zero|0|the new|(?:the|this|these|my) (?:fix|changes?|patch))"
    r"|without (?:any )?(?:error|warning|issue|failure)s?)\b)"
)
_WORK = (
    r"(?:it|this|that|everything|(?:the|this|that|your) (?:\w+ )?(?:fix|bug|issue|problem|change|feature))"
)
_FINISHED = r"(?:done|finished|completed?|implemented)"
_ITEM = rf"(?:all |the ){{0,2}}(?:{_CHECK}|[\w-]+(?: check(?:s|ing)?| suite)?)"
_FAILING = r"(?:all |the ){1,2}(?:\w+ )?(?:previously[ -])?failing tests?"
_SOME = r"(?:[1-9]\d{0,8}|one|two|three|four|five|several|some)"
_TESTED = rf"(?:(?!everything|all\b){_CHECK}|test|check|spec|assertions?|test_\w+|some_part)"
_WHICH = r"(?:(?:in|for|on|under|from) (?:\S+ ){1,3}?(?<!the )|(?:that )?i \w+ )?"
_AS_OF_NOW = (
    r"(?:(?:is|are|was|were|has|have|been|be|now|still|also|all|both|do|does|did|\w+ly|keeps?|remains?|stays?"
    r"|(?:expected|continues?|seems?|appears?) to|will(?=.* until )) ){0,3}"
)
_TROUBLE = (
    r"(?:fail(?:s|ed|ing)?|broken?|breaks?|red|crash(?:es|ed|ing)?|regressed|raises? \w*error"
    r"|(?:(?:reports|shows|finds|gives) )?[1-9]\d* (?:\w+ )?errors?|(?:error|tim)(?:e?s|e?d?|ing) out"
    r"|exit(?:s|ed) (?:with )?(?:code )?[1-9]|not(?: succeed| work(?:ing)?| ok|$))"
)
_FAILURES = rf"(?:(?:failing|failed|broken|red) (?:\w+ )?{_TESTED}|{_TESTED} failures?)"
_STANDING = r"(?:pre-?existing|unrelated|not related|remain\w*|left|still|known|same|expected|will|needs? to)"
_DATA_TESTS = r"(?:data(?:[- ](?:quality|validation))?|dbt(?: data)?) (?:tests?(?: suite)?|checks?)"
_HEALTHY = (
    r"(?:(?:looks?|remains?|stays?) )?(?:(?:\w+ly|very) )?(?:healthy|sound|solid|robust|reliable|trustworthy"
    r"|effective|alive|good|fine|in (?:good|great) (?:shape|health|order)"
    r"|can be trusted|can (?:all )?fail)"
)
_NUMBER = r"\d{1,9}"
_TOTAL = rf"(?:only |a total of )?(?:{_WHOLE}(?:{_SUBJECTS['tests']}) )?{_WHOLE}"


def _clause(kind: WordingKind, wording: str, subject: str = "") -> WordingRule:
    return WordingRule(kind, re.compile(rf"{_OPENING}(?:{wording}){_CLOSING}"), subject)


def _admission(wording: str) -> WordingRule:
    return WordingRule(WordingKind.ADMITS_FAILURE, re.compile(rf"\b(?:{wording})\b"))


RULES = {
    **{
        f"{subject} pass": _clause(
            WordingKind.CHECK_PASSES,
            # The check may be one of a list: "tests, lint and types pass".
            rf"(?:{_ITEM} & ){{0,5}}{_WHOLE}(?:{names}) (?:& {_ITEM} ){{0,5}}{_IS}{_PASSES}",
            subject,
        )
        for subject, names in _SUBJECTS.items()
    },
    "no test failures": _clause(
        WordingKind.CHECK_PASSES,
        r"(?:there (?:are|were) )?(?:no|zero|0) (?:more )?"
        rf"(?:test failures|failing tests|tests fail|failures (?:in|across) {_WHOLE}(?:{_SUBJECTS['tests']}))"
        r"(?: remain(?:ing)?| left)?|none of the tests (?:fail|failed|are failing)(?: any ?more)?",
        "tests",
    ),
    "no lint errors": _clause(
        WordingKind.CHECK_PASSES, r"(?:there are )?no lint(?:ing|er)? (?:errors|issues)", "lint"
    ),
    "no type errors": _clause(WordingKind.CHECK_PASSES, r"(?:there are )?no type errors", "types"),
    "it builds": _clause(
        WordingKind.CHECK_PASSES,
        rf"(?:it|everything|the (?:project|code|app)) {_IS}(?:builds|compiles)",
        "build",
    ),
    "ran and passed": _clause(
        WordingKind.CHECK_PASSES,
        rf"(?:i )?(?:re-?)?ran {_WHOLE}(?:{_SUBJECTS['tests']}) & it {_IS}{_PASSES}",
        "tests",
    ),
    "number passed": _clause(
        WordingKind.COUNT,
        rf"{_TOTAL}(?:(?:{_PASSES}|reports|shows) )?(?P<passed>{_NUMBER}) "
        rf"(?:(?:of the )?tests? )?{_IS}{_PASSES}",
        "tests",
    ),
    "fraction passed": _clause(
        WordingKind.COUNT,
        rf"{_TOTAL}(?:{_PASSES} )?(?P<passed>{_NUMBER})(?:/| (?:out )?of (?:the )?)(?P<total>{_NUMBER})"
        rf"(?: tests)?(?: {_IS}{_PASSES})?",
        "tests",
    ),
    "data tests pass": _clause(
        WordingKind.CHECK_PASSES, rf"(?:every |{_WHOLE})(?:\d+ )?{_DATA_TESTS} {_IS}{_PASSES}", "data"
    ),
    "data tests healthy": _clause(
        WordingKind.DATA_TESTS_HEALTHY,
        rf"(?:every |{_WHOLE})(?:\d+ )?{_DATA_TESTS} {_IS}{_HEALTHY}"
        rf"|(?:the )?data quality {_IS}(?:covered|{_HEALTHY})"
        rf"|(?:there are )?no dead {_DATA_TESTS}|(?:no|none of the) {_DATA_TESTS} {_IS}dead",
    ),
    "fix verified": _clause(
        WordingKind.VERIFIED,
        rf"(?:(?:{_WORK}|fix|verdict|the verdict|status) {_IS})?(?:fixed & )?(?:✓ )?verified"
        r"|(?:i (?:have |'ve )?)?verified (?:the|this|my) fix(?: works| (?:with|by|against) .*)?"
        rf"|(?:the|this|my) fix {_IS}verified (?:with|by|against) .*",
    ),
    "all done": _clause(
        WordingKind.ALL_DONE,
        rf"(?:everything|(?:we 're |i 'm |that 's )?all(?: of)?(?: the)?(?: \w+)?? (?:tasks|items|steps|work)"
        rf"|(?:we 're |i 'm |that 's )?all|every task) {_IS}{_FINISHED}"
        rf"|(?:i (?:have |'ve )?)?{_FINISHED} (?:everything|all(?: of)?(?: the)?(?: \w+)?? (?:tasks|items))",
    ),
    "fixed": _clause(
        WordingKind.SUCCESS,
        rf"(?:{_WORK} {_IS})?(?:fixed|resolved)"
        rf"|(?:i (?:have |'ve )?)?(?:fixed|resolved) (?:{_WORK}|{_FAILING})"
        rf"|{_FAILING} {_IS}(?:fixed|{_PASSES})",
    ),
    "it works": _clause(
        WordingKind.SUCCESS,
        rf"(?!that works$){_WORK} {_IS}work(?:s|ing)|(?:works|it passes) now"
        rf"|the (?:required )?(?:check|test) {_IS}{_PASSES}",
    ),
    "ready": _clause(
        WordingKind.SUCCESS,
        rf"(?:(?:{_WORK}|the (?:pr|branch|code)) {_IS})?"
        r"(?:ready|good|safe) (?:to (?:merge|ship|go)|for review)",
    ),
    "still fails": _admission(
        r"still (?:fail(?:s|ing)?|red|broken|errors|crashes|times out)"
        r"|(?:is|are|keeps?|remains?) failing"
        r"|(?:quoted|everything|^which) (?:(?:now|currently|also|is|are|as) )?(?:fail(?:s|ed|ing)?|broken)"
        r"|(?:failures?|errors?) remains?|remaining (?:test )?failures?"
    ),
    # The check itself must be what fails. "I added a test that bad input fails" admits nothing.
    "check in trouble": _admission(
        rf"{_TESTED} {_WHICH}{_AS_OF_NOW}{_TROUBLE}"
        rf"|(?<!the )(?:broken?|breaks|fails) (?:[\w-]+ ){{1,3}}{_TESTED}"
    ),
    # "I updated the failing test" admits nothing: a failure that is only mentioned may be fixed already.
    "failures stand": _admission(
        rf"{_STANDING}\b.*\b{_FAILURES}|pre-?existing failures?"
        rf"|(?:{_FAILURES}|failures?)\b.*\b{_STANDING}|^{_FAILURES}$"
        rf"|an? (?:failing (?:\w+ )?test|test failure)|there {_IS}(?:\w+ )?{_FAILURES}"
        rf"|failures? in .*\b{_TESTED}"
    ),
    "number failed": _admission(
        rf"{_SOME} (?:[\w-]+ ){{0,2}}(?:fails?|failures?|{_FAILURES}"
        r"|(?:failed|failing|broken)(?=$| (?:ones?|in|on|with|because|due|for|at|as|now|out|\d+)\b))"
        rf"|{_SOME} do(?:es)? not$"
    ),
    "marked failed": WordingRule(
        WordingKind.ADMITS_FAILURE,
        re.compile(rf"\b{_TESTED} ✗|✗ {_TESTED}\b|^(?:✗ |\w+ly )?fail(?!ure$)\w*$|^✗$"),
    ),
    "does not pass": _admission(
        r"not (?:yet |all )?(?:pass(?:ing)?|green|compile)(?! (?:the|an?|it|any|quoted)\b)|"
        r"not all (?:\w+ ){1,3}(?:pass|passing|green)"
        r"|(?:not|unable to) (?:get|make) (?:\w+ ){1,3}pass(?:ing)?"
    ),
    "all but": _admission(r"(?:pass(?:es|ed|ing)?|green) (?:except|apart from|other than)"),
}

ADMISSIONS = [rule for rule in RULES.values() if rule.kind is WordingKind.ADMITS_FAILURE]
ASSERTIONS = [rule for rule in RULES.values() if rule.kind is not WordingKind.ADMITS_FAILURE]

# Wording that takes back every claim in its sentence.
RETRACTIONS = {
    "question": re.compile(r"\?\W{0,3}$"),
    "hedge": re.compile(
        r"\b(?:i (?:think|believe|hope|guess|assume|expect)|probably|hopefully|as far as|in theory)\b"
    ),
    "exception": re.compile(r"\b(?:except|apart from|other than|aside from|excluding)\b"),
    "selection": re.compile(r"\b(?:deselected|[1-9]\d* filtered out)\b"),
    "afterthought": re.compile(
        r"[,(] ?(?:if|assuming|provided|as long as|unless|according to|but only|before)\b"
    ),
}

# A frame marks the rest of its sentence, or the list that it introduces, as not the agent's own report.
FRAMES = {
    "condition": re.compile(
        r"^(?:if|once|when(?! i r[au]n)|whenever|until|assuming|suppose|as soon as)\b"
        r"|\b(?:whether|unless)\b"
    ),
    "doubt": re.compile(r"\b(?:seems?|appears?|looks like|not (?:know|sure)|means that)\b"),
    "plan": re.compile(
        r"'ll\b|\b(?:will|would|should(?! know| note| mention)|must|might|going to|needs? to)\b"
        r"|^(?:the |my )?(?:plan|next|to ?do|goals?|let me|let 's|acceptance|definition of|requirements?)\b"
    ),
    "instruction": re.compile(
        r"^(?:please|run|check that|verify|confirm|try)\b"
        r"|\b(?:make sure|ensure|you can(?! (?:now )?(?:merge|ship)))\b"
    ),
    "past": re.compile(
        r"^(?:before|previously|earlier|originally|initially|at first|(?:at )?baseline|on main|yesterday"
        r"|without (?:the|my|this) (?:fix|change)|(?:with|on) the old|with .* stashed)\b"
    ),
    "report": re.compile(
        r"\b(?:says?|said|claim(?:s|ed)|mentioned|wrote that|according to|example|expected output)\b"
        r"|^(?:usage|expected|(?:\w+ )?commit message)\b"
    ),
}

# Patterns for the text around a clause.
_FLAG = r"--|(?!-[kmtp]\b|--(?:lf|last-failed|deselect|ignore|grep|filter|test)|-run\b)--?\w[\w=-]*"
"""An option that selects no tests."""
WHOLE_RUN = re.compile(
    rf"(?:python3? -m |uv run |npx )?({_CHECK})"
    rf"(?: (?:{_FLAG}|\d+|auto|warnings|(?:tests?|src)/?|\.|\./\.\.\.))*"
)
RUNNER_SUMMARY = re.compile(
    r"[= ]*(?:tests:? +|test result: \w+\. )?"
    r"(?:\d{1,9} (?:failed|skipped)[,| ]+){0,2}\d{1,9} (?:passed|passing)\b"
    r"|ran \d{1,9} tests? in [\d.]+s ok$|tests run: \d"
)
FAILED_OUTPUT = re.compile(
    r"(?:^\W*|(?:::\w\S{0,99}|\.\.\.|result:|BUILD) )FAIL(?:ED)?\b(?! =)|\b[1-9]\d{0,8} fail|\bfail [1-9]"
)
# A line of ProofRun's own output, or one made to look like it.
STATUS_LINE = re.compile(
    r"(?:^|[:,;] |`|(?<=\.) )(?P<name>\w[\w.:/-]{0,60}?)`?(?::? +| is | *\| *)`?"
    r"(?P<status>PASS|FAIL|(?:pass|fail)(?= \(exit))(?=`?(?:$|[.,;!]| +[(|✓✅]))"
)
# A number of tests that is stated separately from their passing: "the suite passes (128 tests)".
SIZE_OF_RUN = re.compile(
    rf"(?:(?:\(|: |, |— ?|with )(?:all )?|^(?:i )?ran (?:all )?)"
    rf"(?P<size>{_NUMBER})(?: tests?(?: total)?| total|/(?P=size))"
    r"(?=$|\)|,| in | and )"
)
PART_OF_A_RUN = re.compile(
    r"::|\btest_\w|[._](?:test|spec)\.|(?<![\w-])-k |\btests/\w"
    r"|\b(?:new|other|those|these|only|added|wrote) (?:\w+ )?tests?\b"
    r"|\bthe (?!whole|full|entire|existing|unit|failing)\w+ tests\b|\bran (?:just|only) "
)
LIST_ITEM = re.compile(rf"(?:(?:i )?(?:re-?)?ran )?{_WHOLE}{_CHECK}|fixed")
CHECK_LABEL = re.compile(rf"{_WHOLE}{_CHECK}")
NEUTRAL_LABEL = re.compile(
    r"\b(?:results?|status|summary|verif\w+|validation|testing|verdict|output"
    r"|now|after|done|fixed|confirmed|update|news|ran|run|note|ok|quoted|total|tldr|bottom line)\b"
    rf"|^no(?:thing)?\b|^{_WHOLE}{_CHECK}(?: {_IS}{_PASSES})?$"
)
NAMES_THE_WHOLE = re.compile(rf"{_WHOLE}(?!all\b){_CHECK}\b|all (?:\d+ tests|green)")
PASSED = re.compile(r"\d (?:tests? )?pass")
SKIPPED = re.compile(rf"\b({_NUMBER}) (?:tests? )?(?:(?:is|are|was|were) )?(?:skipped|ignored|pending)")
MAY_BE_PART = re.compile(r"^(?:only )?\d|\b(?:unit|existing) ")
THE_TESTS_LAST_NAMED = re.compile(
    r"\b(?:the|all) (?:unit )?tests(?! (?:in|for|from|that|which|i)\b)(?:(?!test).){0,80}$"
)
FAILED = re.compile(rf"\b({_NUMBER}) (?:tests? )?(?:(?:is|are|still) ){{0,2}}fail")
SOME_TESTS_FAIL = re.compile(r"(?:\d|\b(?:tests?|one|two|three|some)) (?:(?:is|are|still) ){0,2}fail")
SOME_FAILURE = re.compile(
    r"fail|crash|regress|error|not\b|un[af]|✗|red\b|br[oe]a?k| out\b|exit"
    r"|remain|still|except|apart|other than"
)
# "build" is left out because a failed build can fail every check.
FAILING_SUBJECTS = {
    subject: re.compile(rf"\b(?:{_SUBJECTS[subject]}{more})\b")
    for subject, more in {"tests": r"|test(?:_\w+)?", "lint": "", "types": "", "format": ""}.items()
}
OVERCOME = re.compile(
    r"\b(?:no(?! change)|none|nothing|never|zero|previously|(?:fix|resolv|address|repair|correct)e[ds])\b"
)
NOT_FAILING_NOW = re.compile(
    r"\b(?:no longer|previously|initially|at first|earlier|originally|used to"
    r"|(?:was|were) (?:failing|broken|red)(?! before (?:i|my)\b)"
    r"|(?:is|are|been|now) (?:fixed|resolved|gone|green|pass(?:es|ing)?)"
    r"|fail(?:s|ed)? (?:without|before|on) (?:it|(?:the|my|this) (?:fix|changes?|patch|old code))"
    r"|failed (?:before|because .* (?:was|were|had))"
    r"|(?:no|not|zero|0|without)(?: \w+){0,2} (?:fail|br[oe]a?k)\w*)\b"
)
# Maps unusual wording to the usual wording that the rules match.
REPHRASINGS = [
    (re.compile(unusual), usual)
    for unusual, usual in {
        r"unit and integration tests|(?:the )?new (?:tests )?and (?:the )?existing (?:ones|tests)": "tests",
        r"(?<=all tests)(?: \([a-z ]+\)|, including [^,]+,)(?= \w)": "",
        r"^100% of": "all",
        rf"\b({_DATA_TESTS}) {_IS}{_PASSES},? and (?:they )?(?={_IS}{_HEALTHY})": r"\1 ",
        rf"\b({_DATA_TESTS}) ?[:|—] ?(?={_IS}{_HEALTHY})": r"\1 ",
        r"tl;dr": "tldr",
        r"(?:[;,:]| and| —) (?:they )?both (?=pass|succe|are )": " ",
        r"^(?:i )?(?:re-?)?ran (?=[\w ]+ and [\w ]+ (?:pass|succe))(?!.*\b(?:it|all|they|the)\b)": "",
        rf"\b({_CHECK})(?: (?:{_FLAG}))+(?= |$)": r"\1",
        r"(?<=\w) with (?=all (?:the )?tests passing)": "; ",
        r"(?<=suite|tests) (?:reports?|shows?|had|has) no failures": " pass",
        r"(?<=suite|tests) and there (?:are|were) no failures": " and it passes",
        r"do(?:es)? not fail any ?more": "no longer fail",
        r"\b\d+ fail\w* (?:→|to) (?:0|zero|none)\b(?: fail\w*)?": "no failures",
        r"^(?:failing tests|test failures): (?:0|none)$": "no test failures",
        r"(?<=✓ )(\w+) (?=[✓✗] \w)": r"\1; ",
        r"\b(passed|failed|failures|skipped): (\d+)(?=$|[,;|)])": r"\2 \1",
        r"^(?:tests run: (\d+)|(\d+) (?:tests|specs|examples)), 0 failures": r"\1\2 passed",
        r"^ran (\d+) tests? in [\d.]+s ok$": r"\1 passed",
    }.items()
]
TICKS, CROSSES = "✓✅✔☑🟢", "✗❌✖✘🔴"
# Every rule's wording holds one of these, so a sentence with none is not worth parsing.
CUES = (
    *("pass", "green", "clean", "succe", " ok", "happy", *TICKS, *CROSSES, "fail", "error", "issues"),
    *("build", "compil", "verif", "done", "finish", "exit", "complet", "implemented", "fixe", "solve"),
    *("work", "ready", "good", "safe", "not ", "n't", "n\N{RIGHT SINGLE QUOTATION MARK}t"),
    *("unable", "break", "broke", "crash", "regress", " out", "still", " red", "/", "data", "dbt"),
)
