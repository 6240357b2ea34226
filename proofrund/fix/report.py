"""Builds a fix's report from its records. A signed report includes them, so anyone can recompute it."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import msgspec

from proofrund.fix.comparison import named, results
from proofrund.fix.index import Fix
from proofrund.fix.phases import Phase
from proofrund.fix.records import REPRO, FixChecked, FixRun, Stage
from proofrund.fix.rules import EXIT_CODES, STALE_EXIT_CODE, Condition, Judgement, TaskCondition, Verdict
from proofrund.fix.verdict import baseline_attempt, judge
from proofrund.kernel.runner.command import Command
from proofrund.kernel.text import some_of

STALE = "STALE"


class _Part(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    pass


class StageReport(_Part, kw_only=True):
    stage: Stage
    command: int
    exit_code: int
    duration_ms: int
    failure: str | None
    runners: tuple[str, ...]
    passed: int
    failed: int
    skipped: int
    output: str


class FixReport(_Part, kw_only=True):
    schema: str = "proofrun/fix/v1"
    verdict: str
    """A verdict, or STALE if the files or the context have changed since the check."""
    last_verdict: Verdict
    exit_code: int
    reasons: list[str]
    next_step: str
    stage: Phase | None = None
    """The phase that a supervised repair has reached. A finished repair is not necessarily VERIFIED."""
    conditions: dict[str, bool | None] = {}
    risks: list[str] = []
    agent_risks: dict[str, str] | msgspec.UnsetType = msgspec.UNSET
    """The agents' own words on the risks of the `test` and of the `patch`. No verdict uses them."""
    task_checks: list[str] | msgspec.UnsetType = msgspec.UNSET
    """For a task: the names of the checks in `commands`. The first command is no check, and is never run."""
    fix: str | None = None
    tree: str | None = None
    """The digest of the tree that the report was requested for."""
    outdated: dict[str, str] | msgspec.UnsetType = msgspec.UNSET
    """What had changed by then in the context of each `fix check` of that tree, by attempt."""
    commands: tuple[Command, ...] = ()
    source_changed: tuple[str, ...] = ()
    tests_changed: tuple[str, ...] = ()
    stages: list[StageReport] = []
    key: str | None = None
    records: list[str] = []
    """Consecutive lines of the log, as stored."""
    signature: str | None = None
    """Signs the compact JSON of the other fields, so that the last records cannot be dropped unnoticed."""


class FixStanding(msgspec.Struct, frozen=True):
    """An open fix, in brief."""

    id: str
    verdict: str
    note: str
    stage: Phase | None = None
    """The phase, if this is a supervised repair."""


def standing_of(fix: Fix, tree: str, outdated: Mapping[str, str]) -> FixStanding:
    """Returns a fix's verdict on `tree`, in brief.

    This is fast enough for every prompt, since a fix is judged again only when it has new records.
    """
    check, stage = fix.under(outdated).check_of(tree), fix.steps[-1].phase if fix.steps else None
    judgement = _judge_once(fix, check, len(fix.runs) + len(fix.steps))
    if check and check.fingerprint.tree != tree:
        return FixStanding(fix.opened.fix, STALE, _why_stale(fix, tree, judgement.verdict), stage)
    if check and check.attempt in outdated:
        return FixStanding(fix.opened.fix, STALE, _why_outdated(outdated[check.attempt]), stage)
    note = judgement.reasons[0].text if judgement.reasons else ""
    return FixStanding(fix.opened.fix, judgement.verdict.value, note, stage)


def _why_stale(fix: Fix, tree: str, verdict: Verdict) -> str:
    if not fix.steps or tree != fix.opened.unfixed:
        return "files have changed since the last check; run `proofrun fix check`"
    remedy = "`proofrun fix apply` writes it" if verdict is Verdict.VERIFIED else "it earned no place there"
    return f"the agent's patch is not in your files; {remedy}"


def _why_outdated(cause: str) -> str:
    return f"{cause} since the last check; put that back, or run `proofrun fix check`"


@lru_cache(maxsize=16)
def _judge_once(fix: Fix, check: FixChecked | None, records: int) -> Judgement:
    """Caches `judge`. `records` is only part of the cache key, so that a new record causes a miss."""
    return judge(fix, check)


def without_evidence(judgement: Judgement) -> FixReport:
    """Returns a report with only the verdict, reasons and next step, as when there is no fix or valid log."""
    verdict, reasons = judgement.verdict, judgement.reasons
    return FixReport(
        verdict=verdict.value,
        last_verdict=verdict,
        exit_code=EXIT_CODES[verdict],
        reasons=[reason.text for reason in reasons],
        next_step=reasons[0].rule.next_step
        if reasons
        else "commit or merge it; the verdict holds while the files do",
    )


def report_on(fix: Fix, tree: str) -> FixReport:
    """Returns the unsigned report on `tree`. It is STALE if the verdict is about another tree or context."""
    check = fix.check_of(tree)
    judgement = judge(fix, check)
    runs = runs_behind(fix, check)
    report = without_evidence(judgement)
    report.fix, report.tree, report.commands = fix.opened.fix, tree, fix.opened.commands
    report.conditions = _conditions(judgement, check)
    if fix.opened.task_checks:
        report.task_checks = list(fix.opened.task_checks.values())
        report.conditions = {each.value: judgement.holds(each) for each in TaskCondition}
    report.agent_risks = _agent_risks(fix, check) or msgspec.UNSET
    report.stages = [_stage(run) for run in runs]
    report.risks = _risks(fix, runs, check)
    report.stage = fix.steps[-1].phase if fix.steps else None
    if check:
        report.source_changed = check.source_changed
        report.tests_changed = tuple(sorted({*check.tests_changed, *check.original_tests_changed}))
    if check and check.fingerprint.tree != tree:
        report.verdict, report.exit_code = STALE, STALE_EXIT_CODE
        report.next_step = _why_stale(fix, tree, judgement.verdict)
    elif check and check.attempt in fix.outdated:
        report.verdict, report.exit_code = STALE, STALE_EXIT_CODE
        report.next_step = _why_outdated(fix.outdated[check.attempt])
    report.outdated = dict(fix.outdated) or msgspec.UNSET
    return report


def _conditions(judgement: Judgement, check: FixChecked | None) -> dict[str, bool | None]:
    holds = {each.value: judgement.holds(each) for each in Condition if each is not Condition.GENERAL}
    if check and (found := check.generality):  # a waiver lifts the cap, and does not make the fix general
        holds[Condition.GENERAL.value] = False if found.findings else None if found.not_tried else True
    return holds


def _agent_risks(fix: Fix, check: FixChecked | None) -> dict[str, str]:
    """Returns what the agents said of the test and the patch that `check` judged."""
    said = {}
    for step in fix.steps:
        if step.phase is Phase.REPRODUCING:
            said["test"] = step.agent_risks
        elif step.phase is Phase.VERIFYING and check and step.patched == check.fingerprint.tree:
            said["patch"] = step.agent_risks
    return {work: words for work, words in said.items() if words}


def runs_behind(fix: Fix, check: FixChecked | None) -> list[FixRun]:
    """Returns the runs that the verdict is based on: the baseline's, then those of `check`."""
    baseline = check.baseline if check else baseline_attempt(fix)
    if not baseline:  # a repair that got no further than its suites
        return list(fix.runs)
    before = [run for stage in (Stage.BASELINE, Stage.ORIGINAL) for run in fix.runs_of(baseline, stage)]
    after = [run for run in fix.runs if check and run.attempt == check.attempt and run not in before]
    return before + after


def _stage(run: FixRun) -> StageReport:
    tests = results(run)
    return StageReport(
        stage=run.stage,
        command=run.command,
        exit_code=run.exit_code,
        duration_ms=run.duration_ms,
        failure=run.failure,
        runners=tests.runners,
        passed=tests.passed_count,
        failed=tests.failed_count,
        skipped=tests.skipped_count,
        output=run.output,
    )


def _risks(fix: Fix, runs: Sequence[FixRun], check: FixChecked | None) -> list[str]:
    """Returns the caveats that a reader should know. They do not affect the verdict."""
    unknown = sorted({run.command for run in runs} - {run.command for run in runs if run.tests})
    risks = [
        f"{'the repro' if command == REPRO else f'suite {command}'} uses an unknown runner, "
        "so it was judged by its exit code alone"
        for command in unknown
    ]
    if fix.opened.finds_repro and check:
        failed = {test for run in fix.runs_of(check.baseline, Stage.BASELINE) for test in results(run).failed}
        risks.append(f"the agent chose the test that stands for the bug: {named(failed) or 'see the diff'}")
    if fix.opened.task_checks and check:
        risks.append("the checks do not show that the change does what the task asks; read the diff")
        if check.tests_changed:
            risks.append(
                f"the agent changed tests, which may now ask for less: {some_of(check.tests_changed)}"
            )
    if any(results(run).unnamed_passed for run in runs):
        risks.append("a runner named only its failures, so passes were matched by their count")
    if leftovers := {path.decode() for path in fix.leftovers}:
        risks.append(f"the commands wrote {named(leftovers)}, so that is not counted as code")
    if discarded := sorted({path for step in fix.steps for path in step.discarded}):
        risks.append(f"the agent changed {some_of(discarded, limit=20)} out of turn, which was discarded")
    if check and check.context_changed:
        risks.append(f"since the baseline, {check.context_changed}")
    if check and check.helpers:
        risks.append(
            f"only tests use {some_of(check.helpers)}, so that is frozen with them; "
            "if it is source, open the fix with --test-glob '!PATH'"
        )
    risks += [f"canary: {survivor}" for survivor in (check.survivors if check else ())]
    if check and check.waiver:
        risks.append(f"a waiver was given for changes to the tests: {check.waiver}")
    if check and (found := check.generality):
        waived = found.findings if check.narrow_waiver else ()
        risks += [f"accepted as narrow ({check.narrow_waiver}): {finding}" for finding in waived]
        if found.not_tried and found.duration_ms:
            risks.append(f"whether the fix is general was not tried: {found.not_tried}")
    return risks
