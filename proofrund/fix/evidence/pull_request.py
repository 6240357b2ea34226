"""Assembles the Markdown about a fix so that it fits in a GitHub pull request."""

from collections.abc import Sequence

from proofrund.fix.evidence import write_up
from proofrund.fix.evidence.file_change import FileChange
from proofrund.fix.report import FixReport
from proofrund.kernel.text import counted

GITHUB_LIMIT = 65_536
_BLOCK_LIMIT = 7_000
"""There are at most nine tables, lists and quotations, so the headings and verdicts always fit."""
_ROOM_FOR_A_NOTE = 200


def pull_request_text(opening: Sequence[str], fix: FixReport | None, changes: Sequence[FileChange]) -> str:
    """Returns the body of a pull request: the `opening` blocks, the fix, and as many diffs as fit."""
    blocks = list(opening)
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


def _shortened(block: str) -> str:
    """Drops whole rows or items from the end of a block that is too long."""
    if _size(block) <= _BLOCK_LIMIT:
        return block
    kept = block.encode()[:_BLOCK_LIMIT].rpartition(b"\n")[0].decode()
    dropped = block.count("\n") - kept.count("\n")
    return f"{kept}\n\n… and {dropped} more."


def _size(markdown: str) -> int:
    """Returns the size in bytes, which is at least the number of characters however they are counted."""
    return len(markdown.encode())
