"""Tests inside source files, which can be neither frozen nor kept through a revert."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator

_BODY = r".*(?:\n(?:(?P=indent)[ \t].*|(?P=indent)[)}\]].*|[ \t\r]*$))*"
_DECORATED = r"(?m)^(?P<indent>[ \t]*)(?:(?:#\[|@).*\n(?P=indent))*+"
_DEFINITIONS = (
    re.compile(_DECORATED + r"(?:pub )?(?:async )?(?:def|fn) (?P<name>\w+)" + _BODY),
    re.compile(r"(?m)^(?P<indent>[ \t]*)(?:test|it)\((['\"`])(?P<name>.+?)\2" + _BODY),
)
_DOCTEST = re.compile(
    r"(?ms)^[ \t]*//[/!] ```.*?^[ \t]*//[/!] ```|^[ \t]*>>> .*?(?=^[ \t]*(?:$|\"\"\"|'''))",
)
_RUST_TEST = re.compile(r"#\[[\w:]*test\b")


def holds_a_test(path: bytes, old: bytes, new: bytes, targets: Collection[str], ran: Collection[str]) -> bool:
    """Whether a source file holds one of the repro's `targets`, or had a test that `ran` rewritten."""
    name, then, now = (data.decode(errors="replace") for data in (path, old, new))
    if any(_holds(name, then, target) for target in targets):
        return True
    return bool(Counter(_tests_in(name, then, ran)) - Counter(_tests_in(name, now, ran)))


def _holds(path: str, text: str, test: str) -> bool:
    if _title(test) in (title for title, _ in _definitions(path, text, [test])):
        return True
    if path.endswith(".rs") and " - " not in test:  # any but a doctest is named after its crate's root
        return False
    # An id's path starts at the runner's root, which may lie below the worktree's.
    files = re.findall(r"[\w./-]+\.\w+", test.partition("[")[0].partition(" > ")[0])
    return any(f"/{path}".endswith(f"/{file}") for file in files)


def _tests_in(path: str, text: str, ran: Collection[str]) -> Iterator[str]:
    """Their text, less the layout, which a formatter may change."""
    if path.endswith(".py"):  # a doctest is named after the function that it documents
        ran = [test for test in ran if _title(test).startswith("test")]
    for test in (*(body for _, body in _definitions(path, text, ran)), *_DOCTEST.findall(text)):
        yield "".join(test.split())


def _definitions(path: str, text: str, tests: Collection[str]) -> Iterator[tuple[str, str]]:
    """The title and text of each of these tests that the file defines."""
    if path.endswith(".py"):
        module = re.compile(rf"\b{re.escape(posixpath.basename(path).removesuffix('.py'))}\.")
        tests = [test for test in tests if module.search(test)]
    titles = set(map(_title, tests))
    if not titles:
        return
    for pattern in _DEFINITIONS:
        for found in pattern.finditer(text):
            if found["name"] in titles and (not path.endswith(".rs") or _RUST_TEST.search(found[0])):
                yield found["name"], found[0]


def _title(test: str) -> str:
    if " > " in test or (" " in test and "::" not in test):
        return test.rpartition(" > ")[2]
    return re.split(r"::|\.", test.partition("[")[0])[-1]
