"""Runs the canary of a declared check: chooses what to break, and records the signed result."""

import os
import time
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace

from proofrund.canary.attempts import Findings, Outcome
from proofrund.canary.dbt.guard import DBT_GUARD
from proofrund.canary.dbt.scripts import testing_command
from proofrund.canary.extra import needing_the_extra
from proofrund.canary.mutant_runner import Limits, Meter, MutantRunner
from proofrund.canary.records import MAX_SURVIVORS_IN_LOG, CanaryResult
from proofrund.canary.trial import try_all
from proofrund.canary.verdict import decide
from proofrund.kernel.config.model import CONFIG_NAME
from proofrund.kernel.dotenv_secrets import redactor_in
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.hashing import Progress
from proofrund.kernel.fingerprint.tree import EMPTY, Lookup, Node
from proofrund.kernel.host.folders import real_path
from proofrund.kernel.host.process import Caller
from proofrund.kernel.log.entry import Fingerprint
from proofrund.kernel.redaction import Redactor
from proofrund.kernel.runner.needs import needs_for
from proofrund.kernel.scratch.resettable_copy import archive_of
from proofrund.kernel.text import printable, storable
from proofrund.kernel.worktree import Project


class CanaryOptions(NamedTuple):
    base: str | None
    data: Sequence[bytes]
    """The paths of the data files, as the user typed them."""
    min_caught: float
    limits: Limits


def run(
    project: Project, name: str, options: CanaryOptions, caller: Caller, hashing: Progress, meter: Meter
) -> tuple[CanaryResult, Findings]:
    """Runs the canary of the check `name`, and returns its log entry and findings without recording them.

    A dbt check has its tests judged one by one. Otherwise it corrupts the given data files or, if there are
    none, mutates the changed source lines.
    """
    if not project.has_config:
        raise ProofRunError(f"no {CONFIG_NAME} here or above; run `proofrun init` first")
    if name not in project.config.checks:
        known = ", ".join(project.config.checks) or "none"
        raise ProofRunError(printable(f"{CONFIG_NAME} declares no check named {name}; it declares: {known}"))
    if project.commands[name].each:
        raise ProofRunError(
            f"{printable(name)} has `each`, and a canary needs one command; declare a check for one item"
        )
    command, limits = (
        project.commands[name],
        options.limits._replace(timeout=project.config.checks[name].timeout),
    )
    files = list(dict.fromkeys(_in_worktree(project, caller.cwd, file) for file in options.data))
    started_at, started = datetime.now(UTC), time.monotonic()
    head, tree = project.full_snapshot(hashing)
    project.require_every_input(name, tree)
    subject, archive, base = project.subject(name).of(tree), archive_of(project), None
    archive.keep(tree)  # the user may go on editing
    needs = needs_for(project, [name])
    with (
        needing_the_extra(),
        MutantRunner(project, command, tree, caller, limits, DBT_GUARD, files, meter, needs) as runner,
    ):
        from proofrund.canary.dbt.dead_tests import find_dead_tests

        if dbt := testing_command(command.argv, runner.text_of):
            findings = find_dead_tests(runner, dbt, files, try_every_attempt=options.min_caught > 0)
        elif files:
            findings = _break_data(runner, files)
        else:
            base, old = (
                archive.revision(options.base or "HEAD", tree) if head or options.base else (None, EMPTY)
            )
            findings = _break_code(runner, old, subject, options.base or "HEAD")
    findings = _redacted(findings, redactor_in(project.folder_of(command), {**caller.env, **command.env}))
    verdict, reason = decide(findings, options.min_caught)
    result = CanaryResult(
        project=project.name,
        check=name,
        invocation=command.invocation,
        fingerprint=Fingerprint(head, tree.digest.hex()),
        subject=subject.digest.hex(),
        started_at=started_at,
        duration_ms=round((time.monotonic() - started) * 1000),
        mode=findings.mode,
        verdict=verdict,
        reason=reason,
        found=findings.found,
        outcomes=dict(Counter(tried.outcome for tried in findings.tried)),
        skipped=dict(findings.skipped),
        survivors=tuple(findings.having(Outcome.SURVIVED)[:MAX_SURVIVORS_IN_LOG]),
        dead_tests=findings.dead_tests,
        base=base,
        files=tuple(map(storable, files)),
    )
    return result, findings


def record(project: Project, result: CanaryResult) -> str | None:
    """Appends the result to the log. Returns the reason if a broken log had to be set aside.

    A canary that found nothing to break is not recorded, so it does not replace an earlier result.
    """
    if not result.found:
        return None
    set_aside = project.worktree.log.append(result)
    project.worktree.on_change()
    return set_aside


def _break_code(runner: MutantRunner, old: Node, subject: Node, base: str) -> Findings:
    from proofrund.canary import code

    changed, inputs = code.changed_source(runner.project, old, runner.tree), Lookup(subject)
    lines = {path: numbers for path, numbers in changed.items() if numbers and inputs.leaf(path)}
    if attempts := code.attempts(runner.project, runner.tree, lines):
        return try_all(runner, "code", attempts)
    runner.refuse_if_unsafe()  # for an unsafe command, the advice below would not help
    problem = (
        f"nothing could be mutated in the source lines changed since {base}"
        if lines
        else f"no line of Python, JavaScript, TypeScript, Go or Rust source has changed since {base}"
    )
    advice = "count from an earlier commit with `--base REV`, as in `--base HEAD~1`, or give `--data FILE`"
    return Findings(mode="code", problem=f"{problem}; {advice}")


def _break_data(runner: MutantRunner, files: list[bytes]) -> Findings:
    from proofrund.canary import data

    if attempts := data.attempts(runner.project, files):
        return try_all(runner, "data", attempts)
    return Findings(mode="data", problem="the data holds nothing that could be corrupted")


def _in_worktree(project: Project, cwd: bytes, typed: bytes) -> bytes:
    """Returns a typed file path relative to the worktree's root. Raises unless it is a file in there."""
    place, top = real_path(os.path.join(cwd, typed)), project.worktree.root + b"/"
    if not os.path.isfile(place):
        raise ProofRunError(f"{printable(typed)} is not a file")
    if not place.startswith(top):
        raise ProofRunError(f"{printable(typed)} is outside the worktree, so it cannot be broken in a copy")
    return place.removeprefix(top)


def _redacted(findings: Findings, redactor: Redactor) -> Findings:
    """Removes secrets from the findings. Source lines, data and a run's output can all hold one."""

    def clean(text: str) -> str:
        return storable(redactor.output(storable(text).encode()))

    tried = (replace(one, description=clean(one.description), note=clean(one.note)) for one in findings.tried)
    return replace(findings, tried=tuple(tried), problem=findings.problem and clean(findings.problem))
