"""Examines a fix that has met the other conditions, by experiments and by its syntax."""

import os
import re
import shlex
import time
from collections.abc import Iterator

from proofrund.browser.scenario import Scenario
from proofrund.fix import scenarios
from proofrund.fix.change import Change
from proofrund.fix.generality import awareness, commented, syntax_findings
from proofrund.fix.generality.assertions import RevealingAssertion, revealing_assertions
from proofrund.fix.generality.failing_files import failing_files, failing_titles
from proofrund.fix.generality.patch import Patch
from proofrund.fix.generality.planning import Suspects, failing_tests, plan_for, seconds_of
from proofrund.fix.generality.probed_runs import ProbedRuns
from proofrund.fix.generality.recognition import new_words
from proofrund.fix.generality.scenario_trials import ScenarioTrials, findings_in_pages
from proofrund.fix.generality.scratch_runs import NotTriedError, ScratchRuns
from proofrund.fix.generality.special_cases import special_cases
from proofrund.fix.records import REPRO, Finding, FixRun, Generality
from proofrund.fix.stage_runner import StageRunner
from proofrund.kernel import syntax
from proofrund.kernel.dotenv_secrets import redactor_in
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.tree import Node
from proofrund.kernel.runner.results.outcomes import plain_text
from proofrund.kernel.sources.file_kinds import is_code
from proofrund.kernel.sources.test_files import Classifier

MAX_FINDINGS = 3
_RUNS_FOR_TRIALS = 1.5
"""On each version of the code, the trials take about as long as this many runs of the repro."""
_SHORTEST_TRIAL_SECONDS = 0.5


def _patch_that_ran(change: Change, used: set[bytes]) -> Patch:
    """Leaves out code that the hooks would have seen and did not, such as examples and tools."""
    seen = {syntax.language_of(path) for path in used.intersection(change.source)} & {
        syntax.PYTHON,
        syntax.JAVASCRIPT,
    }
    # A deleted file stays, since its code may only have moved.
    ran = [
        path
        for path in change.source
        if path in used or syntax.language_of(path) not in seen or not change.versions(path)[1]
    ]
    return Patch(
        {path: change.versions(path) for path in ran},
        [path for path in ran if path in used and not is_code(path)],
    )


class Examination:
    def __init__(self, runner: StageRunner, change: Change, baseline: FixRun, old: Node, new: Node) -> None:
        """`old` is the unfixed source with today's tests, and `new` is the code being judged."""
        self._started = time.monotonic()
        self._runner, self._change, self._baseline, self._old, self._new = runner, change, baseline, old, new
        opened = runner.fix.opened
        self._repro = opened.commands[REPRO]
        self._classifier = Classifier(opened.project, opened.terms.test_globs, nested=opened.nested)
        self._uses = runner.observer.observations()
        self._patch = _patch_that_ran(change, {use.path.encode() for run in self._uses.fixed for use in run})
        self._failure = plain_text(runner.project.worktree.log.data.stored(baseline.output) or b"")
        self._titles = failing_titles(baseline)
        self._tests = failing_files(change, new, self._classifier, baseline, self._repro.line, self._failure)
        self._assertions: list[RevealingAssertion] = []

    def generality(self, obstacle: str | None) -> Generality:
        """Examines the fix. With an `obstacle` to the experiments, it reads only the syntax."""
        findings = list(self._plain_to_see())
        try:
            if not obstacle and not findings:
                self._experiment(ScratchRuns(self._runner), findings)
        except (ProofRunError, OSError) as error:
            obstacle = str(error)
        findings += self._unless_disproved()
        first_at: dict[tuple[str, int], Finding] = {}
        for finding in findings:
            first_at.setdefault((finding.path, finding.line), finding)
        kept = tuple(map(self._redacted, list(first_at.values())[:MAX_FINDINGS]))
        return Generality(kept, obstacle, max(1, round((time.monotonic() - self._started) * 1000)))

    def _redacted(self, finding: Finding) -> Finding:
        redactor = redactor_in(self._runner.project.folder_of(self._repro), self._runner.caller.env)
        text = redactor.output(finding.text.encode(errors="replace")).decode(errors="replace")
        return Finding(finding.path, finding.line, text)

    def _plain_to_see(self) -> Iterator[Finding]:
        """Yields what the syntax and the earlier runs show. No experiment is needed after that."""
        test_files = self._tests.keys() - self._change.source
        yield from syntax_findings.no_code_changed(self._patch)
        yield from syntax_findings.names_of_the_runner(self._patch, test_files, self._titles)
        yield from syntax_findings.catch_alls(self._patch)
        yield from syntax_findings.counted_calls(self._patch)
        yield from syntax_findings.constant_functions(self._patch)
        yield from awareness.reads_of_expected_results(self._patch, self._uses, self._classifier)

    def _unless_disproved(self) -> Iterator[Finding]:
        """Yields what the syntax suggests, where the experiments have not settled it."""
        was_varied = any(each.nearby for each in self._assertions)
        yield from syntax_findings.comparisons_with_the_test(
            self._patch, self._tests, None if was_varied else self._failure
        )
        is_only_missing = all(each.was_missing for each in self._assertions)
        if is_only_missing and not self._baseline.as_expected:
            yield from syntax_findings.unused_additions(
                self._patch, self._failure, self._tests, self._is_used
            )

    def _is_used(self, name: str) -> bool:
        """True if the unfixed source holds the name."""
        word = re.compile(rb"\b%b\b" % re.escape(name.encode()))
        sources = [
            (path, leaf)
            for path, leaf in self._old.walk()
            if syntax.language_of(path) and not (path in self._tests or self._classifier.is_in_layouts(path))
        ]
        return any(word.search(text) for _, _, text in self._runner.archive.read_all(sources))

    def _experiment(self, runs: ScratchRuns, findings: list[Finding]) -> None:
        """Adds to `findings`, which keeps them even if a later experiment cannot be made."""
        if scenario := scenarios.frozen_scenario(self._runner.project, self._runner.fix.opened):
            findings += self._with_other_typed_values(runs, scenario)
            return
        obstacle = None
        try:
            findings += self._with_probes(runs)
            if not findings and not any(each.is_repeatable for each in self._assertions):
                raise NotTriedError("the test gets another result when it is repeated in one process")
        except NotTriedError as error:  # a test that no probe can follow may still read text
            obstacle = error
        if not findings and self._may_read_text():
            findings += commented.readings_of_text(self._patch, runs, self._old, self._new)
        if obstacle:
            raise obstacle

    def _may_read_text(self) -> bool:
        if any(each.has_new_answers for each in self._assertions):
            return False
        # A compiled test has no way to its source but a file's name, and each run would take a build.
        compiled = [text for path, text in self._tests.items() if path.endswith((b".go", b".rs"))]
        return not compiled or any(re.search(rb'\.(?:go|rs)"', text) for text in compiled)

    def _suspects(self) -> Suspects:
        patch = self._patch
        words = (
            word for each in (*patch.matched, *patch.new_constants) for word in new_words(patch, each.value)
        )
        return Suspects({each.value for each in patch.added}, dict.fromkeys(words))

    def _with_other_typed_values(self, runs: ScratchRuns, scenario: Scenario) -> list[Finding]:
        trials = ScenarioTrials(runs, scenario, os.path.basename(shlex.split(self._repro.line)[-1]))
        seconds = _RUNS_FOR_TRIALS * runs.repro_seconds
        self._assertions = assertions = trials.assertions(self._old, self._new, self._suspects(), seconds)
        return [*special_cases(self._patch, assertions)] or findings_in_pages(self._patch, assertions)

    def _with_probes(self, runs: ScratchRuns) -> list[Finding]:
        if not self._tests:
            raise NotTriedError("the repro's failure names no test file in Python, JavaScript, Go or Rust")
        patch, probed = self._patch, ProbedRuns(runs, self._tests, self._titles)
        if not (failing := failing_tests(probed.survey(self._old), self._titles)):
            raise NotTriedError("no failing test could be followed in the scratch copy")
        plan = plan_for(failing, self._suspects(), _RUNS_FOR_TRIALS * runs.repro_seconds, runs.is_contained)
        if not probed.is_go:
            probed.trial_seconds = max(_SHORTEST_TRIAL_SECONDS, 4 * max(map(seconds_of, failing.values())))
        old, new = probed.observe(self._old, plan), probed.observe(self._new, plan)
        self._assertions = assertions = revealing_assertions(plan, old, new)
        if not assertions:
            undone = awareness.undone_by_the_probe(patch, plan, old, new)
            if undone and runs.result_with(self._new, {}).passed:
                return [undone]
            raise NotTriedError("with its assertions followed, no test fails on the old code alone")
        repeated = list(awareness.from_repetition(patch, assertions))
        if found := list(special_cases(patch, assertions)):
            return repeated or found
        if probed.is_go:  # it can neither be disguised nor redefine `==`
            return repeated
        plan = {each.test: awareness.TRIALS_IN_DISGUISE for each in assertions}
        seen = probed.observe(self._new, plan, self._change.source)
        found = [
            *awareness.from_disguise(patch, assertions, seen),
            *awareness.lenient_results(patch, assertions),
        ]
        return found or repeated
