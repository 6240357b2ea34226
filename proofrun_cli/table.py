"""Draws the table of `proofrun watch`."""

import os
from collections.abc import Iterable
from datetime import UTC, datetime

import msgspec
from rich.console import Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from proofrund.checks.json_report import CheckReport, Update
from proofrund.kernel.text import printable

_STYLES = {"PASS": "green", "FAIL": "red", "STALE": "yellow"}


def show(lines: Iterable[bytes]) -> None:
    """Shows each update. A terminal is redrawn in place; other outputs get a new table each time."""
    latest: list[Update] = []
    with Live(get_renderable=lambda: _drawn(latest[0]) if latest else "", refresh_per_second=2) as live:
        for line in lines:
            latest[:] = [msgspec.json.decode(line, type=Update)]
            if live.console.is_terminal:
                live.refresh()
            else:
                live.console.print(_drawn(latest[0]))


def _drawn(update: Update) -> RenderableType:
    table = Table("check", "status", "took", "", box=None, header_style="dim", pad_edge=False)
    for check in update.checks:
        table.add_row(
            Text(printable(check.name)), _status(check.status), _took(check), Text(printable(check.note))
        )
    heading = Text.assemble(_status(update.state), "  ", printable(update.problem or _short(update.project)))
    return Group(heading, table) if update.checks else heading


def _short(path: str) -> str:
    home = os.path.expanduser("~")
    return "~" + path.removeprefix(home) if path.startswith(home + "/") else path


def _status(word: str) -> Text:
    return Text(word, f"bold {_STYLES.get(word, 'dim')}")


def _took(check: CheckReport) -> Text:
    if check.running_since:
        return Text(f"running {(datetime.now(UTC) - check.running_since).total_seconds():.0f}s", "cyan")
    if (ms := check.duration_ms) is None:
        return Text()
    return Text(f"{ms}ms" if ms < 1000 else f"{ms / 1000:.1f}s")
