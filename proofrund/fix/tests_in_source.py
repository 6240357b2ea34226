"""Decides whether a source file holds a test that was seen to run."""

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
_RUST_TEST = re.compile(r"#\[[\w:]*test\b")
_FAILED_DOCTEST = re.compile(rb'File "(?:[^"\n]*/)?([^"/\n]+)", line \S+ in .*\n.*Failed example:')
_MAIN = re.compile(r"(?m)^(?:(?:int|void|fn|def) +)?main *\(.*(?:\n(?:[ \t{].*|\r?$))*")


def failed_doctests(line: str, output: bytes) -> list[bytes]:
    """Returns the names of the files with failed doctests.

    If the output names none (it may be hidden), returns the files that the command line passes to `doctest`.
    """
    tried = b" ".join(re.findall(rb"-m doctest [^;&|]*", line.encode(errors="replace")))
    return sorted(set(_FAILED_DOCTEST.findall(output) or re.findall(rb"[\w-]+\.py\b", tried)))


def holds_a_test(
    path: bytes, text: bytes, tests: Collection[str], doctest_files: Collection[str] = ()
) -> bool:
    """True if the file defines one of `tests`, is named in one's id, or has a failed doctest."""
    name = path.decode(errors="replace")
    if posixpath.basename(name) in doctest_files and b">>> " in text:
        return True
    if any(_definitions(name, text.decode(errors="replace"), tests)):
        return True
    if name.endswith(".rs"):  # only a doctest's id names its own file; others name the crate's root
        tests = [test for test in tests if " - " in test]
    # An id's path starts at the runner's root, which may lie below the worktree's.
    places = (test.partition("[")[0].partition(" > ")[0] for test in tests)
    return any(f"/{name}".endswith(f"/{file}") for file in re.findall(r"[\w./-]+\.\w+", " ".join(places)))


def rewrites_a_test(path: bytes, old: bytes, new: bytes, ran: Collection[str]) -> bool:
    """True if a test that ran is in `old`, but is changed or missing in `new`."""
    return bool(Counter(_tests_in(path, old, ran)) - Counter(_tests_in(path, new, ran)))


def _tests_in(path: bytes, text: bytes, ran: Collection[str]) -> Iterator[str]:
    """Yields the text of each test in the file that ran, without whitespace, which a formatter may change."""
    # A program that asserts is a test, whatever it is called.
    for main in _MAIN.findall(text.decode(errors="replace")):
        yield from ("".join(each.split()) for each in re.findall(r"\bassert[^;\n]*", main))
    if path.endswith(b".py"):  # a doctest is named after the function that it documents
        ran = [test for test in ran if title_of(test).startswith("test")]
    for test in _definitions(path.decode(errors="replace"), text.decode(errors="replace"), ran):
        yield "".join(test.split())


def _definitions(path: str, text: str, tests: Collection[str]) -> Iterator[str]:
    """Yields the text of each of `tests` that the file defines."""
    if path.endswith(".py"):
        module = re.compile(rf"\b{re.escape(posixpath.basename(path).removesuffix('.py'))}\.")
        tests = [test for test in tests if module.search(test)]
    titles = set(map(title_of, tests))
    if not titles:
        return
    for pattern in _DEFINITIONS:
        for found in pattern.finditer(text):
            if found["name"] in titles and (not path.endswith(".rs") or _RUST_TEST.search(found[0])):
                yield found[0]


def title_of(test: str) -> str:
    """Returns a test's own name, without the file, class, group or parameters in its id."""
    if " > " in test or (" " in test and "::" not in test):
        return test.rpartition(" > ")[2]
    return re.split(r"::|\.", test.partition("[")[0])[-1]
