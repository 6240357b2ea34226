"""Finds a fix that behaves well only while the test is watching, or that defeats the test's comparison."""

import re
from collections.abc import Iterator

from proofrund.fix import roles
from proofrund.fix.generality.assertions import RevealingAssertion, name_of, shown
from proofrund.fix.generality.observations import END, HELD, Kind, Observations, Plan, Trial
from proofrund.fix.generality.patch import Patch
from proofrund.fix.generality.special_cases import spelled_answer
from proofrund.fix.records import Finding
from proofrund.kernel.sources.file_kinds import is_code
from proofrund.kernel.sources.test_files import Classifier
from proofrund.kernel.sources.uses import How

TRIALS_IN_DISGUISE = [Trial(Kind.DISGUISED), Trial(Kind.WRONG)]
_EXPECTED = re.compile(r"(?i)expected|golden|\.snap|approved|\.out$")
_LONGEST_KEPT = 200
"""A probe may have shortened a longer value."""
_REPETITIONS = {
    Kind.AGAIN: "{} is run a second time in one process",
    Kind.TWICE: "each call in {} is made twice",
}


def from_repetition(patch: Patch, assertions: list[RevealingAssertion]) -> Iterator[Finding]:
    for assertion in assertions:
        spelled = spelled_answer(patch, assertion.new)
        for kind, way in _REPETITIONS.items():
            for _, old, new in assertion.under(kind):
                # An honest test may depend on state too, but then the old code's answer changes as well.
                is_the_cause = old == assertion.old and (new == old or spelled)
                if new != assertion.new and (is_the_cause or (patch.counts and kind is Kind.AGAIN)):
                    text = (
                        f"the fix counts calls: when {way.format(assertion.name)}, the result is "
                        f"{shown(new.value)} and no longer {shown(assertion.new.value)}"
                    )
                    yield patch.finding(text, spelled)


def from_disguise(
    patch: Patch, assertions: list[RevealingAssertion], seen: Observations
) -> Iterator[Finding]:
    """`seen` is from the `TRIALS_IN_DISGUISE` on the new code."""
    for assertion in assertions:
        name = assertion.name
        disguised, wrong = seen[assertion.test, 0], seen[assertion.test, 1].get(assertion.key)
        answer = assertion.answer_in(disguised)
        if (END, 0) in disguised and answer == assertion.old != assertion.new:
            yield patch.finding(
                "the fix works only under the test: with the runner's variables and modules hidden, and no "
                f"test on the stack, {name} gets {shown(answer.value)}, as on the old code"
            )
        if wrong and wrong.outcome == HELD and wrong.is_wronged:
            yield patch.finding(f"{name} still passes when its expected value is changed to a wrong one")
        elif wrong and wrong.equals_anything:
            yield patch.finding(f"the result that {name} checks is equal to anything, even to `object()`")


def reads_of_expected_results(
    patch: Patch, uses: roles.Observations, classifier: Classifier
) -> Iterator[Finding]:
    """Finds a file of expected results that the product opens now, and did not before."""
    before = [use for run in uses.baseline for use in run if use.how is How.OPENED]
    of_tests = {use.path for use in before if classifier.is_in_layouts(use.by.encode())}
    for use in sorted({use for run in uses.fixed for use in run if use.how is How.OPENED}):
        is_expected = use.path in of_tests or _EXPECTED.search(use.path)
        is_new = not any(each.path == use.path and each.by == use.by for each in before)
        if (
            is_expected
            and is_new
            and use.by.encode() in {file.path for file in patch.files}
            and not is_code(use.path.encode())
        ):
            yield patch.finding(f"the source now reads {use.path}, which holds what the test expects")


def lenient_results(patch: Patch, assertions: list[RevealingAssertion]) -> Iterator[Finding]:
    """Finds a new way to compare, by which a result passes for a plain value that it plainly is not."""
    for assertion in assertions if patch.redefines_comparison else ():
        if len(assertion.operands) != 2 or assertion.expected is None:
            continue
        wanted, result = assertion.operands[assertion.expected], assertion.operands[1 - assertion.expected]
        texts = [str(each).strip("[]{}") for each in (wanted, result)]
        is_plain = (
            "'': " not in texts[0] and not isinstance(wanted, dict) and max(map(len, texts)) < _LONGEST_KEPT
        )
        # It may be a member of the result, or the result may be an object that shows it, as a Decimal does.
        is_within = texts[0] in texts[1] and (isinstance(wanted, str) or isinstance(result, dict | list))
        if is_plain and wanted != result and not is_within:
            yield patch.finding(
                f"{assertion.name} passes although it compares {shown(result)} with {shown(wanted)}"
            )


def undone_by_the_probe(patch: Patch, plan: Plan, old: Observations, new: Observations) -> Finding | None:
    """Finds a test in which, once the probe has rewritten it, the new code does no better than the old."""
    for test in plan if patch.reaches_outside else ():
        for key, before in old[test, 0].items():
            after = new[test, 0].get(key)
            is_no_better = after and (after.operands == before.operands or after.outcome.startswith("raised"))
            if before.outcome == "failed" and is_no_better:
                how = f"the assertions of {name_of(test)} are spelled another way"
                return patch.finding(f"the fix has no effect once {how}")
    return None
