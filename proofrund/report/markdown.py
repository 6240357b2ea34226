"""Formats the report as Markdown, for a pull request."""

import shlex
from collections.abc import Sequence

from proofrund.canary import views
from proofrund.checks import populations
from proofrund.checks.json_report import Exemption, check_report
from proofrund.checks.overview import Explained, Overview
from proofrund.fix.evidence.file_change import FileChange
from proofrund.fix.evidence.pull_request import pull_request_text
from proofrund.fix.report import FixReport
from proofrund.kernel.markdown import code, table, text

_ITEMS_NAMED = 20


def report_markdown(
    overview: Overview,
    checks: Sequence[Explained],
    fix: FixReport | None,
    changes: Sequence[FileChange] = (),
    exemptions: Sequence[Exemption] = (),
) -> str:
    blocks = _check_blocks(overview, checks)
    if exemptions:
        rows = [
            (text(f"{each.file}:{each.line}"), text(each.guard), text(each.reason)) for each in exemptions
        ]
        blocks.append(table(("Exempt line", "Guard", "Reason"), rows))
    return pull_request_text(blocks, fix, changes)


def _check_blocks(overview: Overview, checks: Sequence[Explained]) -> list[str]:
    head, tree = overview.fingerprint.head, overview.fingerprint.tree
    blocks = [
        f"## ProofRun checks: {overview.state}" if checks else "## ProofRun",
        f"Fingerprint `{tree[:12]}`, " + (f"with HEAD at `{head[:12]}`." if head else "with no commit yet."),
    ]
    if overview.log_problem:
        blocks.append(f"**No receipt counts**, because {text(overview.log_problem)}")
    if not checks:
        return [*blocks, "There are no checks."]
    reports = [check_report(explained, overview, with_items=True) for explained in checks]
    rows = [
        (
            text(check.name) + (" (required)" if check.required else ""),
            f"**{check.status}**",
            code(shlex.join(check.command)) if check.command else "",
            "" if check.exit_code is None else str(check.exit_code),
            "" if check.duration_ms is None else f"{check.duration_ms} ms",
            text("; ".join(filter(None, (check.description, check.note, views.remark(check.canary))))),
        )
        for check in reports
    ]
    # PASS rows go last, so that they are the first to be dropped if the table is cut.
    rows.sort(key=lambda row: row[1] == "**PASS**")
    blocks.append(table(("Check", "Status", "Command", "Exit", "Duration", "Note"), rows))
    for check in reports:
        listed = (line.split(": ", 1) for line in populations.item_lines(check.items, _ITEMS_NAMED))
        if lines := [f"- {kind}: {text(item)}" for kind, item in listed]:
            blocks += [f"Items of {text(check.name)}:", "\n".join(lines)]
    return blocks
