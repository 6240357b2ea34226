"""Picks the lines of a Markdown reply that are the agent's own report, not quotes, plans or examples."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from proofrund.agents.claims import wording
from proofrund.agents.claims.plain import is_framed, normalised, sentences

READ_FROM_EACH_END = 8000  # characters

_FENCE = re.compile(r"^[ \t]*(?:```|~~~)", re.MULTILINE)
_BULLET = re.compile(r"(?:[-*+•]|\d{1,3}[.)]) (?:\[[xX]\] )?")
_COUNTED = {"pass": "passed", "fail": "failed", "skip": "skipped"}


class Form(Enum):
    PROSE = auto()
    COUNTS = auto()
    """A table's row of numbers, or a runner's summary."""
    OUTPUT = auto()


class Line(NamedTuple):
    form: Form
    text: str
    in_words: str = ""
    """For a COUNTS line, the counts rewritten as a sentence."""


def own_lines(message: str) -> Iterator[Line]:
    """Yields the lines that the agent reports itself. A long message is read only at its two ends."""
    for part in _ends(message):
        yield from _Reader().read(part)


def _ends(message: str) -> list[str]:
    if len(message) <= 2 * READ_FROM_EACH_END:
        return [message]
    head, tail = message[:READ_FROM_EACH_END], message[-READ_FROM_EACH_END:]
    # A sentence cut in two may have lost its "not", and the tail may begin inside a fence.
    head = head[: max(head.rfind("\n"), head.rfind(". "), 0)]
    tail = tail.partition("\n" if "\n" in tail.rstrip() else ". ")[2]
    return [head, "```\n" + tail if len(_FENCE.findall(tail)) % 2 else tail]


class _Reader:
    def __init__(self) -> None:
        self._last_prose = self._last_output = ""
        self._columns: list[str] = []
        self._list_is_framed = self._in_a_list = False
        self._output_is_of_whole_run: bool | None = None
        """None outside a block of code."""

    def read(self, text: str) -> Iterator[Line]:
        lines, fenced = [line for line in text.splitlines() if line.strip()], False
        for raw, following in zip(lines, [*lines[1:], ""], strict=False):
            line = raw.strip()
            if line.startswith(("```", "~~~")):
                fenced, self._output_is_of_whole_run = not fenced, None
            elif fenced or self._is_indented_code(raw):
                yield from self._output(line)
            elif "|" in line and {*"|-"} <= set(following) <= {*"|-: "}:
                self._columns = _cells(line.lower())
            elif not line.startswith(">"):
                self._output_is_of_whole_run = None
                yield from self._prose(line)

    def _is_indented_code(self, raw: str) -> bool:
        is_introduced = self._last_prose.endswith(":") and not self._in_a_list
        return is_introduced and raw.startswith(("    ", "\t")) and not _BULLET.match(raw.strip())

    def _prose(self, line: str) -> Iterator[Line]:
        bullet = _BULLET.match(line)
        self._in_a_list = bool(bullet)
        if not bullet and not line.startswith("|"):
            self._list_is_framed = (line[0] == "#" or line[-1] in ":*") and is_framed(_introduction(line))
        elif self._list_is_framed or line[2:5] == "[ ]":
            return
        self._last_prose = line
        if line.startswith("|") and (counts := self._counts_in(_cells(line))):
            yield Line(Form.COUNTS, line, counts)
        else:
            yield Line(Form.PROSE, line[bullet.end() :] if bullet else line)

    def _counts_in(self, cells: list[str]) -> str:
        """Rewrites a table row's numbers as words, such as "3 passed", using the column headings."""
        counts = [
            f"{cell} {word}"
            for column, cell in zip(self._columns, cells, strict=False)
            for stem, word in _COUNTED.items()
            if stem in column and cell.isdecimal()
        ]
        label = "" if cells[0].isdecimal() else f"{cells[0]}: "
        return label + ", ".join(counts) if counts else ""

    def _output(self, line: str) -> Iterator[Line]:
        if self._output_is_of_whole_run is None:
            said = _introduction(self._last_prose)
            is_partial = wording.PART_OF_A_RUN.search(self._last_prose.lower().rpartition(". ")[2])
            self._output_is_of_whole_run = not (is_framed(said) or is_partial or "before" in said)
        # unittest prints "OK" on a separate line from its count.
        summary = f"{self._last_output} ok" if line.startswith("OK") else line
        self._last_output = line
        if wording.RUNNER_SUMMARY.match(summary.lower()):
            if self._output_is_of_whole_run:
                yield Line(Form.COUNTS, line, summary.strip("= ").replace(";", ",").replace(". ", ": "))
        elif line.startswith("$") or "pytest " in line:
            self._output_is_of_whole_run &= not wording.PART_OF_A_RUN.search(line)
        elif self._output_is_of_whole_run:
            yield Line(Form.OUTPUT, line)


def _introduction(line: str) -> str:
    """Returns the line's last sentence, normalised. It introduces any list or code that follows."""
    *_, last = sentences(line)
    return normalised(last)


def _cells(row: str) -> list[str]:
    return [cell.strip(" *") for cell in row.strip("|").split("|")]
