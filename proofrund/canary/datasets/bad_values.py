"""Chooses the bad value that a corruption writes, in a CSV file or in a database."""

import re
from uuid import UUID

from proofrund.canary.corruptions import Holds, Kind

UNKNOWN_WORD = "proofrun-unknown"
FUTURE_YEAR = 2196
"""A leap year, so that February 29 stays valid. It also fits a nanosecond timestamp."""
HUGE_NUMBER = 999_999_999
"""Small enough for a 32-bit column."""

_YEAR = re.compile(r"\d{4}")
_UUID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")


def as_text(value: str, kind: Kind, holds: Holds, row: int) -> str:
    """Returns the text that replaces `value` in a CSV file."""
    if kind is Kind.FUTURE:
        return _YEAR.sub(str(FUTURE_YEAR), value, count=1)
    if kind is Kind.NEGATIVE:
        return "-" + value.lstrip("+-") if re.search("[1-9]", value) else "-1"
    if holds == "numbers":
        return str(HUGE_NUMBER - row)
    if kind is Kind.BROKEN_REFERENCES:
        return str(UUID(int=HUGE_NUMBER - row)) if _UUID.fullmatch(value) else f"{UNKNOWN_WORD}-{row}"
    return UNKNOWN_WORD


def as_sql(kind: Kind, column: str, declared: str) -> str:
    """Returns the SQL expression that replaces the values of a column whose type is `declared`."""
    if kind in (Kind.BLANK, Kind.DUPLICATE_KEYS):
        return "NULL"
    if kind is Kind.FUTURE:
        return f"{column} + to_years(({FUTURE_YEAR} - year({column}))::INTEGER)"
    if kind is Kind.NEGATIVE:
        return f"coalesce(-abs(nullif({column}, 0)), -1)"
    if declared == "UUID":
        return "md5(rowid::VARCHAR)::UUID"
    if declared == "VARCHAR":
        return f"'{UNKNOWN_WORD}'" + (" || '-' || rowid" if kind is Kind.BROKEN_REFERENCES else "")
    # Use the largest of these numbers that fits the column's type.
    narrower = (str(HUGE_NUMBER // 10**digits) for digits in range(1, 9))
    numbers = (f"{HUGE_NUMBER} - rowid", *narrower)
    return f"coalesce({', '.join(f'TRY_CAST({number} AS {declared})' for number in numbers)})"
