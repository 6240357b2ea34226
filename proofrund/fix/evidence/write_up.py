"""Describes a fix in Markdown blocks, for its package and for a pull request."""

import shlex
from collections.abc import Sequence

from msgspec.structs import replace

from proofrund.fix.evidence.file_change import FileChange
from proofrund.fix.evidence.manifest import DIFF, PATCH, Kept, Manifest
from proofrund.fix.records import REPRO
from proofrund.fix.report import STALE, FixReport, StageReport
from proofrund.kernel.markdown import bullets, code, fenced, table, text

_MARKS = {True: "yes", False: "**no**", None: "not shown"}
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")


def command_name(index: int) -> str:
    return "repro" if index == REPRO else f"suite {index}"


def verdict_blocks(report: FixReport) -> list[str]:
    blocks = [f"## {'Task' if report.task_checks else 'Fix'}: {report.verdict}"]
    if report.verdict == STALE:
        what = "The context has" if report.outdated else "Files have"
        blocks.append(
            f"{what} changed since the last check, which said {report.last_verdict.lower()}. "
            "What follows is about the code as it was then."
        )
    blocks.append(bullets(report.reasons))
    if report.conditions:
        rows = [(text(condition), _MARKS[holds]) for condition, holds in report.conditions.items()]
        blocks.append(table(("Condition", "Holds"), rows))
    if report.risks:
        blocks += ["### Risks", bullets(report.risks)]
    for work, words in (report.agent_risks or {}).items():
        blocks += [
            f"### The agent's own words on the risks of its {work}",
            "They had no part in the verdict.",
        ]
        blocks.append("\n>\n".join(f"> {text(line)}" for line in words.splitlines() if line.strip()))
    return [block for block in blocks if block]


def run_blocks(report: FixReport) -> list[str]:
    if not report.commands:
        return []
    commands = [
        (command_name(index), code(shlex.join(command.argv)), code(command.folder or "."))
        for index, command in enumerate(report.commands)
        if index != REPRO or not report.task_checks
    ]
    blocks = ["### Runs", table(("Name", "Command", "Folder"), commands)]
    if report.stages:
        blocks.append(
            table(("Stage", "Command", "Exit", "Duration", "Result"), map(_stage_row, report.stages))
        )
    return blocks


def file_blocks(changes: Sequence[FileChange]) -> list[str]:
    rows = [(code(change.path), change.kind, change.file_class, _remark(change)) for change in changes]
    return ["### Changed files", table(("File", "Change", "Class", "Note"), rows)] if rows else []


def diff_blocks(changes: Sequence[FileChange]) -> list[str]:
    return [
        f"<details><summary>{code(change.path)}</summary>\n\n{fenced(change.diff, 'diff')}\n\n</details>"
        for change in changes
        if change.diff
    ]


def package_report(report: FixReport, manifest: Manifest, changes: Sequence[FileChange]) -> str:
    kept = [
        (run.stage, command_name(run.command), _link(run.output), " ".join(map(_link, run.artifacts)))
        for run in manifest.runs
    ]
    blocks = [
        f"# Evidence for fix {text(manifest.fix)}",
        "Check this folder with `proofrun fix validate FOLDER --key KEY`, "
        "with a key that you got from its owner.",
        *verdict_blocks(replace(report, risks=manifest.risks)),
        *run_blocks(report),
        "### Output and artifacts",
        table(("Stage", "Command", "Output", "Artifacts"), kept),
        *file_blocks(changes),
        f"Read [{DIFF}]({DIFF}). Apply [{PATCH}]({PATCH}) to the unfixed code with `git apply`."
        if changes
        else "No change has been checked, so the patch is empty.",
    ]
    if manifest.extra:
        blocks += ["### Other files", "These are signed, but had no part in the verdict."]
        blocks.append(bullets(manifest.extra))
    return "\n\n".join(blocks) + "\n"


def _link(kept: Kept) -> str:
    if not kept.file:
        return f"{text(kept.name)} (no longer stored)"
    return f"{'!' * kept.file.lower().endswith(_PICTURES)}[{text(kept.name)}]({kept.file})"


def _stage_row(run: StageReport) -> tuple[str, ...]:
    counts = {"passed": run.passed, "failed": run.failed, "skipped": run.skipped}
    result = filter(None, [run.failure, *(f"{count} {word}" for word, count in counts.items() if count)])
    return (
        run.stage,
        command_name(run.command),
        str(run.exit_code),
        f"{run.duration_ms} ms",
        text(", ".join(result)),
    )


def _remark(change: FileChange) -> str:
    if change.diff is None:
        return "binary or too large to show"
    return "secrets are hidden in its diff" if change.holds_secret else ""
