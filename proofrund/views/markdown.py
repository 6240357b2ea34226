"""The report for a pull request."""

import shlex
from collections.abc import Sequence

from proofrund.core.fix.report import FixReport
from proofrund.core.markdown import code, table, text
from proofrund.core.text import counted
from proofrund.service.fix import write_up
from proofrund.service.fix.patches import FileChange
from proofrund.service.overview import Explained, Overview
from proofrund.views import canary
from proofrund.views.report import check_report

GITHUB_LIMIT = 65_536
_BLOCK_LIMIT = 8_000
"""There are at most seven tables and lists, so the headings and verdicts always fit."""
_ROOM_FOR_A_NOTE = 200


def report_markdown(
    overview: Overview | None,
    checks: Sequence[Explained],
    fix: FixReport | None,
    changes: Sequence[FileChange] = (),
) -> str:
    blocks = _check_blocks(overview, checks) if overview else []
    if fix:
        blocks += [*write_up.verdict_blocks(fix), *write_up.run_blocks(fix), *write_up.file_blocks(changes)]
    page = "\n\n".join(map(_shortened, blocks))
    room, left_out = GITHUB_LIMIT - _ROOM_FOR_A_NOTE - _size(page), 0
    for diff in write_up.diff_blocks(changes if fix else ()):
        if (needed := _size(diff) + 2) <= room:
            page, room = f"{page}\n\n{diff}", room - needed
        else:
            left_out += 1
    if left_out:
        page += f"\n\n{counted(left_out, 'diff')} did not fit. `proofrun fix export` has every one."
    return page + "\n"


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
    rows = [
        (
            text(check.name) + (" (required)" if check.required else ""),
            f"**{check.status}**",
            code(shlex.join(check.command)) if check.command else "",
            "" if check.exit_code is None else str(check.exit_code),
            "" if check.duration_ms is None else f"{check.duration_ms} ms",
            text("; ".join(filter(None, (check.note, canary.remark(check.canary))))),
        )
        for check in (check_report(explained, overview) for explained in checks)
    ]
    # If the table has to be cut, what did not pass stays in it.
    rows.sort(key=lambda row: row[1] == "**PASS**")
    return [*blocks, table(("Check", "Status", "Command", "Exit", "Duration", "Note"), rows)]


def _shortened(block: str) -> str:
    """Whole rows or items are dropped from the end."""
    if _size(block) <= _BLOCK_LIMIT:
        return block
    kept = block.encode()[:_BLOCK_LIMIT].rpartition(b"\n")[0].decode()
    dropped = block.count("\n") - kept.count("\n")
    return f"{kept}\n\n… and {dropped} more."


def _size(markdown: str) -> int:
    """In bytes, which no way of counting characters exceeds."""
    return len(markdown.encode())
