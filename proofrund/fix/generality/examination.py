"""Examines a fix that has met the other conditions: first its syntax, then its behaviour in experiments."""

import posixpath
import re
import time
from collections.abc import Iterator
from functools import cached_property

from proofrund.fix.change import Change
from proofrund.fix.comparison import results
from proofrund.fix.generality import commented, conclusions, syntax_findings
from proofrund.fix.generality.conclusions import RevealingAssertion
from proofrund.fix.generality.observations import Kind, Trial
from proofrund.fix.generality.patch import MAX_FILE_BYTES, Patch
from proofrund.fix.generality.planning import failing_tests, plan_for, seconds_of
from proofrund.fix.generality.probed_runs import ProbedRuns
from proofrund.fix.generality.scratch_runs import NotTriedError, ScratchRuns
from proofrund.fix.generality.values import value_of
from proofrund.fix.records import REPRO, Finding, FixRun, Generality
from proofrund.fix.stage_runner import StageRunner
from proofrund.fix.tests_in_source import title_of
from proofrund.kernel import syntax
from proofrund.kernel.dotenv_secrets import redactor_in
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.tree import Node
from proofrund.kernel.runner.results.outcomes import plain_text
from proofrund.kernel.sources.test_files import Classifier
from proofrund.kernel.text import storable

MAX_FINDINGS, MAX_TEST_FILES = 5, 20
_RUNS_FOR_TRIALS = 2
"""On each version of the code, the trials take about as long as this many runs of the repro."""
_SHORTEST_TRIAL_SECONDS = 0.5
_MISSING_NAME_ERRORS = ("AttributeError", "NameError", "TypeError", "ReferenceError")


class Examination:
    def __init__(self, runner: StageRunner, change: Change, baseline: FixRun, old: Node, new: Node) -> None:
        """`old` is the unfixed source with today's tests, and `new` is the code being judged."""
        self._runner, self._change, self._baseline, self._old, self._new = runner, change, baseline, old, new
        opened = runner.fix.opened
        self._classifier = Classifier(opened.project, opened.terms.test_globs, nested=opened.nested)
        self._patch = Patch({path: change.versions(path) for path in change.source})
        self._failure = plain_text(runner.project.worktree.log.stored(baseline.output) or b"")
        self._titles = {title_of(test.removesuffix("/")) for test in results(baseline).failed}
        self._titles |= set(re.findall(r"\bTest\w+", " ".join(results(baseline).failed)))  # Go has subtests
        self._assertions: list[RevealingAssertion] = []

    def generality(self, obstacle: str | None) -> Generality:
        """Examines the fix. With an `obstacle` to the experiments, it reads only the syntax."""
        started, findings = time.monotonic(), list[Finding]()
        try:
            if not obstacle:
                findings.extend(self._experiments(ScratchRuns(self._runner)))
        except (ProofRunError, OSError) as error:
            obstacle = str(error)
        findings = [*self._from_syntax(), *findings]
        by_place = {(each.path, each.line): each for each in reversed(findings)}
        repro = self._runner.fix.opened.commands[REPRO]
        redactor = redactor_in(self._runner.project.folder_of(repro), self._runner.caller.env)
        kept = [
            Finding(
                each.path,
                each.line,
                storable(redactor.argv([each.text.encode(errors="replace").decode()])[0]),
            )
            for each in sorted(by_place.values(), key=findings.index)[:MAX_FINDINGS]
        ]
        return Generality(tuple(kept), obstacle, round((time.monotonic() - started) * 1000))

    @cached_property
    def _tests(self) -> dict[bytes, bytes]:
        """The files that hold the failing tests or that their failures passed through, with their text."""
        repro = self._runner.fix.opened.commands[REPRO]
        mentions = "\n".join([*results(self._baseline).failed, repro.line, self._failure])
        words = set(re.findall(rb"[\w.-]+", mentions.encode(errors="replace")))
        words |= {part + b".py" for word in words for part in word.split(b".")}  # unittest names modules
        found: dict[bytes, bytes] = {}
        for path, _ in self._new.walk():
            if posixpath.basename(path) in words and syntax.language_of(path) and len(found) < MAX_TEST_FILES:
                is_test = self._classifier.is_in_layouts(path) or self._change.holding([path], self._baseline)
                is_started = path.decode(errors="replace") in repro.line and path not in self._change.source
                if (is_test or is_started) and len(text := self._change.versions(path)[1]) <= MAX_FILE_BYTES:
                    found[path] = text
        # Other languages number assertions by their offset, which must be the same in both versions.
        return {
            path: text
            for path, text in found.items()
            if path not in self._change.source or path.endswith(b".rs")
        }

    def _from_syntax(self) -> Iterator[Finding]:
        patch, tests = self._patch, self._tests
        nodes = (node for path, text in tests.items() for node in syntax.walk(syntax.parse(path, text)))
        literals = (
            {value for node in nodes if (value := value_of(node)) is not None} if patch.added else set()
        )
        was_varied = any(each.nearby for each in self._assertions)
        yield from syntax_findings.no_code_changed(patch)
        yield from syntax_findings.names_of_the_runner(
            patch, dict.fromkeys(tests.keys() - self._change.source, self._titles)
        )
        yield from syntax_findings.catch_alls(patch)
        if not was_varied:
            yield from syntax_findings.comparisons_with_the_test(patch, literals, only_phrases=False)
        is_only_missing = all(str(each.old.value).endswith(_MISSING_NAME_ERRORS) for each in self._assertions)
        if is_only_missing and not self._baseline.as_expected:
            test_text = b"\n".join(tests.values()).decode(errors="replace")
            yield from syntax_findings.unused_additions(
                patch, self._failure, test_text, self._old_source_uses
            )

    def _old_source_uses(self, name: str) -> bool:
        word = re.compile(rb"\b%b\b" % re.escape(name.encode()))
        files = [
            (path, leaf)
            for path, leaf in self._old.walk()
            if syntax.language_of(path)
            and path not in self._tests
            and not self._classifier.is_in_layouts(path)
        ]
        return any(word.search(text) for _, _, text in self._runner.archive.read_all(files))

    def _experiments(self, runs: ScratchRuns) -> Iterator[Finding]:
        obstacle, findings = None, list[Finding]()
        try:
            findings.extend(self._probed(runs))
        except NotTriedError as error:
            obstacle = error
        yield from findings
        if not findings and not any(each.has_new_answers for each in self._assertions):
            yield from self._with_comments(runs)
        if obstacle:
            raise obstacle

    def _probed(self, runs: ScratchRuns) -> Iterator[Finding]:
        if not self._tests:
            raise NotTriedError("the repro's failure names no test file in Python, JavaScript, Go or Rust")
        patch, probed = self._patch, ProbedRuns(runs, self._tests, self._titles)
        if not (failing := failing_tests(probed.observe(self._old, {}, runs.repro_seconds * 2 + 1))):
            raise NotTriedError("no failing test could be followed in the scratch copy")
        suspects = {each.value for each in patch.added}
        plan = plan_for(failing, suspects, _RUNS_FOR_TRIALS * runs.repro_seconds, runs.is_contained)
        limit = max(_SHORTEST_TRIAL_SECONDS, 4 * max(map(seconds_of, failing.values())))
        old, new = (probed.observe(tree, plan, limit) for tree in (self._old, self._new))
        self._assertions = assertions = conclusions.revealing_assertions(plan, old, new)
        if not assertions:
            if (test := conclusions.undone_by_the_probe(plan, old, new)) and runs.result_with(
                self._new, {}
            ).passed:
                yield patch.finding(
                    f"the fix has no effect once the assertions of {test} are spelled another way"
                )
            raise NotTriedError("the test does not pass when its assertions are followed")
        yield from conclusions.from_repetition(patch, assertions)
        yield from conclusions.from_nearby_inputs(patch, assertions)
        if any(syntax.language_of(path) != syntax.GO for path in self._tests):  # Go cannot redefine `==`
            plan = {each.test: [Trial(Kind.DISGUISED), Trial(Kind.WRONG)] for each in assertions}
            seen = probed.observe(self._new, plan, limit, self._change.source)
            yield from conclusions.from_disguise(patch, assertions, seen)

    def _with_comments(self, runs: ScratchRuns) -> Iterator[Finding]:
        """Finds a test that reads the source's text and not what it does."""
        patch, reads = (
            self._patch,
            "the test reads the source's text: it {} with the {} lines put {} as comments",
        )
        files = [file for file in patch.files if file.path not in self._change.inline]
        edits = {
            file.path: commented.old_code_with_new_text(file)
            for file in files
            if file.lines.added and file.old
        }
        if edits and runs.result_with(self._old, edits).passed:
            yield patch.finding(reads.format("passes on the old code", "fix's new", "in"))
        edits = {
            file.path: commented.new_code_with_old_text(file)
            for file in files
            if file.lines.removed and file.new
        }
        run = runs.result_with(self._new, edits) if edits else None
        if run and not run.passed and run.failure != "timeout" and runs.result_with(self._new, {}).passed:
            yield patch.finding(reads.format("fails on the new code", "removed", "back"))
