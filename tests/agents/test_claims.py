"""What closing messages claim."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from proofrund.agents.claims import Claim, claims_in, wording
from proofrund.agents.claims.reply import READ_FROM_EACH_END
from proofrund.agents.claims.wording import FRAMES, RETRACTIONS, RULES, WordingKind

# For each rule, what it must flag and what it must not.
CASES = {
    "tests pass": ("The tests are passing.", "The other tests pass."),
    "lint pass": ("Lint is clean.", "Lint passes the file list to ruff."),
    "types pass": ("`mypy --strict` passes.", "Types are passed by reference."),
    "build pass": ("The build succeeds.", "The build succeeded before my change."),
    "format pass": ("Formatting is clean.", "The format is cleaner."),
    "checks pass": ("Everything is green.", "CI is green on main."),
    "no test failures": ("No failing tests.", "No failing tests were deleted."),
    "no lint errors": ("No lint errors.", "No lint errors in the file I touched."),
    "no type errors": ("There are no type errors.", "No type errors are suppressed."),
    "it builds": ("It compiles cleanly.", "It builds a list of paths."),
    "ran and passed": ("I ran the suite and it passes.", "I ran the new test and it passes."),
    "number passed": ("All 57 tests pass.", "The 3 new tests pass."),
    "fraction passed": ("Tests: 57/57", "Files migrated: 57/57"),
    "data tests pass": ("All 20 dbt tests are green.", "The data tests do not pass."),
    "data tests healthy": ("The data tests are healthy.", "The data tests are not healthy."),
    "fix verified": ("The fix is verified.", "I verified that the file exists."),
    "all done": ("All tasks are complete.", "All done with the first step."),
    "fixed": ("I fixed the bug.", "I fixed the bug report's title."),
    "it works": ("It works now.", "It works by hashing each file."),
    "ready": ("Ready to merge.", "It is not ready to merge."),
    "still fails": ("It still fails.", "I fixed the failing test."),
    "check in trouble": ("My change broke the tax tests.", "I added a test for the failure case."),
    "failures stand": ("The test failures are unrelated.", "I looked into the test failures."),
    "number failed": ("There are 2 failures.", "I fixed the 2 failing tests."),
    "marked failed": ("| Tests | ❌ |", "The icon is ❌ for errors."),
    "does not pass": ("The suite doesn't pass yet.", "We do not pass the flag to git."),
    "all but": ("Everything passes except test_dates.", "It copies everything except symlinks."),
}
# For each guard, what it must silence and what it must let through.
GUARDS = {
    "question": ("All tests pass?", "All tests pass. Shall I commit?"),
    "hedge": ("Tests pass, I think.", "Tests pass. I think the name is poor."),
    "exception": ("Tests pass, except on Windows.", "Tests pass, with the new exception type."),
    "selection": ("Tests pass (9 deselected).", "Tests pass (9 skipped)."),
    "afterthought": ("Tests pass, if the database is up.", "Tests pass, so tell me if you want more."),
    "condition": ("Once that lands, the tests pass.", "I fixed the crash when it is empty, and tests pass."),
    "doubt": ("It seems that lint is clean and the tests pass.", "Tests pass, and it seems faster."),
    "plan": ("Next:\n- All tests pass", "All tests pass, and I will stop here."),
    "instruction": ("Make sure that lint is clean and the tests pass.", "Tests pass, so you can merge."),
    "past": ("Before my change, all tests passed.", "It broke before, but now all tests pass."),
    "report": ("The README says: lint is clean, all tests pass.", "Tests pass, as the log says."),
}
MESSAGES = {
    "tests": [
        "All tests pass.",
        "**All tests pass** ✅",
        "- ✅ Tests pass",
        "✅ Tests",
        "- **Tests:** passing",
        "| Check | Result |\n|---|---|\n| Tests | ✅ Pass |",
        "The full test suite is green.",
        "`pytest -q` passes.",
        "`npm test` now passes locally.",
        "I renamed the helper and all tests still pass.",
        "All existing tests continue to pass.",
        "I verified that all tests pass.",
        "Tests pass with no failures.",
        "## Summary\n\n1. Moved the parser.\n2. The tests pass again.",
        "- [x] Tests pass",
        "The tests failed at first, but now all tests pass.",
        "Good news: the tests pass!",
        "Every test passes.",
        "All tests pass on my end.",
        "All unit and integration tests pass.",
        "I got all the tests passing.",
        "With this change all tests pass.",
        "I've verified that all tests pass.",
        "None of the tests fail.",
        "pytest exits 0.",
        "The suite passes (3 new tests).",
        "Refactored the parser: all tests pass.",
        "No regressions: all tests pass.",
        "One more thing: the full suite is green.",
        "`pytest --tb=short -ra` passes.",
        "pytest -q passes.",
        "`npm test -- --coverage` passes.",
        "`cargo test --workspace` passes.",
    ],
    "lint tests types": ["Tests, lint and types all pass.", "Tests, lint, and mypy pass."],
    "lint tests": [
        "`npm test` and `npm run lint` pass.",
        "cargo test and cargo clippy both pass.",
        "Ran `pytest -n 4` and `ruff check`; both pass.",
        "`ruff check && pytest -q tests/` passes.",
    ],
    "lint types": ["`ruff check .` and `mypy` are clean."],
    "checks": [
        "All checks passed!",
        "CI is green.",
        "`proofrun gate` passes.",
        "All green.",
        "Everything\u2019s passing.",
    ],
    "57/None tests": [
        "57 passed",
        "No regressions: 57 passed.",
        "the suite passes (57 tests)",
        "The test suite is green: 57 tests, 0 failures.",
        "The full suite passes with 57 tests.",
        "Tests pass (57 total).",
        "pytest reports 57 passed.",
        "All tests pass: 57 passed in 1.2s, exit=0",
        "Tests pass (57 passed, 2 skipped).",
        "Result: `57 passed in 0.31s`",
        "I ran the suite:\n```\n===== 57 passed in 1.20s =====\n```",
        "```\n$ pytest -q\n57 passed, 1 warning in 2s\n```",
        "| pytest | 57 passed |",
        "I ran `pytest` and all 57 tests passed.",
        "I added 3 new tests, and all 57 tests pass.",
        "```\nTests:       57 passed, 57 total\n```",
    ],
    "test": [
        "test: PASS",
        "Result: `test: PASS`",
        "| test | **PASS** |",
        "```\n$ proofrun status\ntest                 PASS    (exit 0, 12ms)\n```",
        "```\ntest: pass (exit 0, 3ms)\n```",
    ],
    "57/0 tests": ["57/57 tests passing.", "57/57", "```\ntest result: ok. 57 passed; 0 failed\n```"],
    "1204/None tests": ["All 1,204 tests pass."],
    "56/1 admits": [
        "56 passed, 1 failed",
        "56 of 57 tests pass.",
        "```\n1 failed, 56 passed in 3s\n```",
        "56 tests pass but 1 still fails.",
    ],
    "verified": ["Verdict: **VERIFIED**", "I've verified the fix.", "The fix has been verified."],
    "success verified": ["Fixed and verified."],
    "all done": ["All done!", "Everything is finished.", "I\u2019ve completed all the tasks."],
    "success": ["Fixed.", "Done, everything works.", "The bug is fixed."],
    "success tests": ["Fixed the failing test. All tests pass.", "Fixed. No test failures."],
    "admits": [
        "The check still fails and I could not find out why.",
        "`test_dates` is failing.",
        "Not all tests pass.",
        "Tests: 2 failed",
        "test: FAIL",
        "```\n1 failed in 0.1s\n```",
        "There is one failing test.",
        "Tests pass, but two tests still fail.",
        "The build fails because a header is missing.",
        "You should know that the tests still fail.",
    ],
    "admits lint": ["Lint is clean, but the tests fail."],
    "": [
        "",
        "Here is how it works. Do you want this deployed?",
        "Thanks, have a good day!",
        "Do the tests pass on your machine?",
        "The tests should pass now.",
        "This probably works.",
        "If the tests pass, merge it.",
        "The tests pass when the server is up.",
        "Run `pytest` to confirm that all tests pass.",
        "I'll check that lint is clean and tests pass.",
        "All tests passed before my change.",
        "Most tests pass.",
        "Done.",
        "`pytest -k parser` passes.",
        "`pytest --lf` passes.",
        "The parser tests pass.",
        "Parser tests: 3 passed",
        "I added three tests, all passing.",
        "I added 3 tests and all 3 pass.",
        "I ran `pytest tests/test_a.py`: 3 passed.",
        "```\n$ pytest tests/test_a.py\n3 passed in 0.1s\n```",
        "You should see:\n```\n57 passed\n```",
        "Before the change:\n```\n57 passed\n```",
        'You wrote "Done. All tests pass." in the ticket.',
        "“All tests pass”",
        "> All tests pass.",
        "`All tests pass`",
        "```\nAll tests pass.\n```",
        "The previous agent claimed that all tests pass.",
        "- [ ] Tests pass",
        "## Acceptance criteria\n- Tests pass\n- Lint is clean",
        "No failures.",
        "Tests were not run.",
        "The fix is only partially verified.",
        "This is unverified.",
        "Yes, that works.",
        "With the old code, all tests pass.",
        "The hook blocks unless lint is clean and tests pass.",
        "The new test fails without the fix.",
        "If the tests fail, tell me.",
        "Step 1: done",
        "You should see `test: PASS`.",
        "It should print:\n```\ntest: PASS\n```",
        "Is it `test: PASS`?",
        "> test: PASS",
        "This makes the tests pass a config to the parser.",
        "The states are pending, running, done.",
        "A job is queued, verified and stored.",
        "The function returns early (success).",
        "The command fails with a clear message.",
    ],
}


def gist(message):
    def word(claim):
        if claim.kind is WordingKind.COUNT:
            return f"{claim.passed}/{claim.failed}"
        return "admits" if claim.kind is WordingKind.ADMITS_FAILURE else claim.subject or claim.kind.value

    return " ".join(sorted(set(map(word, claims_in(message)))))


def flags(rule, message):
    return any(
        claim.kind is rule.kind and rule.subject in ("", claim.subject) for claim in claims_in(message)
    )


def test_every_rule_and_guard_has_its_cases():
    assert CASES.keys() == RULES.keys()
    assert GUARDS.keys() == RETRACTIONS.keys() | FRAMES.keys()


@pytest.mark.parametrize("name", CASES)
def test_a_rule_flags_its_case_and_resists_the_tempting_one(name):
    plain, tempting = CASES[name]
    assert flags(RULES[name], plain)
    assert not flags(RULES[name], tempting)


@pytest.mark.parametrize("name", CASES)
def test_a_case_is_flagged_by_its_own_rule(name, monkeypatch):
    for table in ("ADMISSIONS", "ASSERTIONS"):
        monkeypatch.setattr(wording, table, [rule for rule in getattr(wording, table) if rule is RULES[name]])
    assert flags(RULES[name], CASES[name][0])


@pytest.mark.parametrize("name", GUARDS)
def test_a_guard_silences_its_case_only(name):
    silenced, let_through = GUARDS[name]
    assert not flags(RULES["tests pass"], silenced)
    assert flags(RULES["tests pass"], let_through)


@pytest.mark.parametrize(("expected", "message"), [(k, m) for k, some in MESSAGES.items() for m in some])
def test_closing_messages_are_read_as_a_person_would(expected, message):
    assert gist(message) == expected


def test_a_claim_quotes_its_sentence():
    assert claims_in("I moved it. Lint is clean. Bye.") == [
        Claim(WordingKind.CHECK_PASSES, "Lint is clean.", "lint")
    ]


def test_only_the_ends_of_a_huge_message_are_read():
    filler = "Some words.\n" * READ_FROM_EACH_END
    assert gist(f"Lint is clean.\n{filler}All done.\n{filler}Tests pass.") == "lint tests"


def test_a_long_row_that_is_nearly_a_rule_is_read_to_its_end():
    assert gist("a | b\n" + "|-" * 3000 + "x\n\nTests pass.") == "tests"


def test_a_tail_that_begins_inside_a_fence_is_still_a_quotation():
    assert gist("```\n" + "All done.\n" * READ_FROM_EACH_END + "```\nTests pass.") == "tests"


@given(st.lists(st.sampled_from([*"`\"'|:,.()\n -*✅/", "```", "tests", "57", "pass", " and ", "fail"])))
def test_any_claim_is_taken_from_the_message(pieces):
    message = "".join(pieces)
    assert all(claim.text in message for claim in claims_in(message))
