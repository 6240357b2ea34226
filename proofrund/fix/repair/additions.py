"""Decides whether a test file was only added to, or had its old tests rewritten or weakened."""

import re

from proofrund.fix.repair.middle_assertions import without_new_assertions

_IMPORT = re.compile(rb"\s*((import|from|use) |(const|let|var) .*= require\()")
_DEFINITION = re.compile(
    rb"(?m)^(?P<indent>[ \t]*)(?:(?:#\[|@).*\n(?:(?P=indent)[ \t)\]].*\n)*(?P=indent))*+"
    rb"(?P<name>(?:pub |public |export |async )*(?:def|fn|func|function|void|class) \w+|(?:test|it)\b[( ].*)"
    rb"(?=(?P<rest>.*(?:\n(?:(?P=indent)[ \t)}\]].*|[ \t\r]*$))*))"
)
_ROW_OR_BRACKET = re.compile(rb".*,|[][(){};\s]*|\s*(#(?!\[)|//).*|\s*end")


def only_adds(path: bytes, old: bytes, new: bytes) -> bool:
    """True if the old tests are all still there, with at most assertions added in their middle."""
    return _only_appends(old, new) or _only_appends(old, without_new_assertions(path, old, new))


def _only_appends(old: bytes, new: bytes) -> bool:
    """True if every old line is still there, and every old function still begins as it did.

    A new test may need a wider import, a row in a table of cases, or more lines at an old test's end.
    """
    remaining, now = iter(_lines(new)), _definitions(new)
    return all(line in remaining for line in _lines(old) if line and not _IMPORT.match(line)) and all(
        now.get(name, [])[: len(statements)] == statements for name, statements in _definitions(old).items()
    )


def _lines(text: bytes) -> list[bytes]:
    return [line.rstrip().rstrip(b",") for line in text.splitlines()]


def _definitions(text: bytes) -> dict[tuple[bytes, bytes], list[bytes]]:
    """Returns each definition's lines, keyed by its enclosing line and its name. The last duplicate wins."""
    found = {}
    for definition in _DEFINITION.finditer(text):
        above = text[: definition.start()].splitlines() if definition["indent"] else []
        outer = (
            line for line in reversed(above) if line.strip() and not line.startswith(definition["indent"])
        )
        is_class = definition["name"].startswith(b"class")  # new methods may go anywhere in it
        lines = (definition[0] + (b"" if is_class else definition["rest"])).splitlines()
        found[next(outer, b"").strip(), definition["name"].strip()] = [
            line.rstrip()
            for line in lines
            if not _ROW_OR_BRACKET.fullmatch(line.rstrip()) and not _IMPORT.match(line)
        ]
    return found
