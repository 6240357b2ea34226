"""Corrupts a CSV file by editing its fields in place.

The `csv` module is not used, because it would reformat the fields that should stay unchanged.
"""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from proofrund.canary.corruptions import Column, Corruption, Holds, Kind, Table
from proofrund.canary.datasets import bad_values
from proofrund.kernel.errors import ProofRunError

SIZE_LIMIT = 50 * 2**20

# Each codec encodes back to exactly the bytes that it decoded, including the byte order mark.
_CODECS = {BOM_UTF16_LE: ("utf-16-le", "strict"), BOM_UTF16_BE: ("utf-16-be", "strict")}
_ANY_SUPERSET_OF_ASCII = "utf-8", "surrogateescape"
_SEPARATORS = ",;\t|"
_SAMPLED_ROWS = 200
_PREAMBLE = re.compile(r"\ufeff?(sep=.[\r\n]+)?(#[ \t][^\r\n]*[\r\n]+)*")
_OTHER_FORMAT = re.compile(r'\ufeff?\s*(\{\s*"|\[\s*[{\[]|<\?xml)')
_NUMBER = re.compile(r"[-+]?[$€£]?(\d[\d.,' \xa0]*|\.\d+)([eE][-+]?\d+)?\s?[%€]?")
_DATE = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d{4}"
    r"|(\d\d?\.?[- ][^\W\d]{3,9}\.?|[^\W\d]{3,9}\.? \d\d?),?[- ]\d{4})([T ]\d.*)?"
)
_MISSING = frozenset({"", "null", "na", "n/a", "nan", "\\n"})


class _Line(NamedTuple):
    fields: list[str]
    """As written, with their quotes."""
    end: str


class CsvFile:
    """A parsed CSV file. It detects the encoding, header, column types and, unless given, the separator."""

    def __init__(self, name: str, data: bytes, separator: str | None = None) -> None:
        self.data = data
        self._codec = _CODECS.get(data[:2], _ANY_SUPERSET_OF_ASCII)
        try:
            text = data.decode(*self._codec)
        except UnicodeDecodeError as error:
            raise ProofRunError(f"{name} is not valid UTF-16: {error.reason}") from None
        if "\0" in text:
            raise ProofRunError(
                f"{name} is neither a DuckDB database nor CSV; UTF-16 needs a byte order mark"
            )
        if _OTHER_FORMAT.match(text):  # a check would fail on the broken syntax, whatever the values
            raise ProofRunError(f"{name} holds JSON or XML; only CSV and DuckDB files can be corrupted")
        start = match.end() if (match := _PREAMBLE.match(text)) else 0
        self._preamble, text = text[:start], text[start:]
        self.separator = separator or max(
            _SEPARATORS, key=lambda candidate: _separator_score(text, candidate)
        )
        self._lines = list(_lines(text, self.separator))
        filled = [number for number, line in enumerate(self._lines) if any(map(_value, line.fields))]
        if not filled:
            raise ProofRunError(f"{name} is empty")
        header = _header(self._lines, filled)
        self._rows = [number for number in filled if number > header]
        self._line_end = self._lines[header].end
        names = self._lines[header].fields
        if self._rows and self._is_heading(second := self._lines[self._rows[0]].fields):
            del self._rows[0]
            names = max(names, second, key=_width)
        columns = (_column(_value(name), self._values(position)) for position, name in enumerate(names))
        self.table = Table((), tuple(columns), len(self._rows))

    def corrupted(self, corruption: Corruption) -> bytes:
        hit = {self._rows[row]: row for row in corruption.rows}
        lines = []
        for number, line in enumerate(self._lines):
            if number not in hit:
                lines.append(line)
            elif corruption.kind is Kind.DUPLICATE_ROWS:
                lines += [line._replace(end=line.end or self._line_end), line]
            elif corruption.position is not None:
                lines.append(self._edited(line, corruption, corruption.position, hit[number]))
        text = "".join(self.separator.join(line.fields) + line.end for line in lines)
        return (self._preamble + text).encode(*self._codec)

    def _is_heading(self, fields: list[str]) -> bool:
        """True if the row has only words above the numbers and dates, like units or a second header row."""
        words = [
            _value(field)
            for position, field in enumerate(fields)
            if _value(field).lower() not in _MISSING
            and _column("", self._values(position)[:_SAMPLED_ROWS]).holds in ("numbers", "dates")
        ]
        return bool(words) and not any(_NUMBER.fullmatch(word) or _DATE.fullmatch(word) for word in words)

    def _values(self, position: int) -> list[str]:
        rows = (self._lines[number].fields for number in self._rows)
        values = (_value(fields[position]) for fields in rows if position < len(fields))
        return [value for value in values if value.lower() not in _MISSING]

    def _edited(self, line: _Line, corruption: Corruption, position: int, row: int) -> _Line:
        if position >= len(line.fields):
            return line
        fields = list(line.fields)
        old = fields[position]
        if corruption.kind is Kind.BLANK:
            # An empty line would not count as a row, so a lone field gets quotes.
            fields[position] = '""' if len(fields) == 1 else ""
        elif corruption.kind is Kind.DUPLICATE_KEYS:
            fields[position] = "".join(
                self._lines[self._rows[corruption.key_source_row]].fields[position:][:1]
            )
        else:
            new = bad_values.as_text(_value(old), corruption.kind, self.table.columns[position].holds, row)
            fields[position] = f'"{new}"' if old.lstrip(" ").startswith('"') else new
        return line._replace(fields=fields)


def _lines(text: str, separator: str) -> Iterator[_Line]:
    mark = re.escape(separator)
    fields: list[str] = []
    for match in re.finditer(rf'((?: *"(?:[^"]++|"")*+")?[^{mark}\r\n]*)({mark}|\r*\n|\r|\Z)', text):
        fields.append(match[1])
        if match[2] != separator:
            yield _Line(fields, match[2])
            fields = []


def _separator_score(text: str, separator: str) -> tuple[int, int]:
    """Scores a separator: returns how many lines have the commonest number of fields, and that number."""
    widths = Counter(len(line.fields) for line in islice(_lines(text, separator), _SAMPLED_ROWS))
    return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))


def _header(lines: Sequence[_Line], filled: Sequence[int]) -> int:
    """Returns the index of the header line. It skips titles, which fill only one field."""
    return next((n for n in filled[:_SAMPLED_ROWS] if _width(lines[n].fields) > 1), filled[0])


def _width(fields: Sequence[str]) -> int:
    """Counts the fields that are not empty."""
    return sum(bool(_value(field)) for field in fields)


def _value(field: str) -> str:
    field = field.strip()
    return field[1:-1] if len(field) > 1 and field[0] == field[-1] == '"' else field


def _column(name: str, values: Sequence[str]) -> Column:
    holds: Holds = "text"
    if not values or all(value.lower() in ("true", "false") for value in values):
        holds = "other"
    elif _mostly(_DATE, values):
        holds = "dates"
    elif _mostly(_NUMBER, values):
        holds = "numbers"
    return Column(name, holds, len(set(values)) == len(values) > 1)


def _mostly(pattern: re.Pattern[str], values: Sequence[str]) -> bool:
    """True if over half the values match, so that a row of totals or units does not make a column text."""
    return 2 * sum(1 for value in values if pattern.fullmatch(value)) > len(values)
