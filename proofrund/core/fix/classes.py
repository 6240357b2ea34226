"""Telling tests from source, and what kind of change a fix is."""

import json
import posixpath
import re
import shlex
import tomllib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress

from proofrund.core.fix.records import Command
from proofrund.core.patterns import Patterns

TEST_LAYOUTS = (
    # Folders of tests and their fixtures
    *("test/", "tests/", "spec/", "specs/", "__tests__/", "__mocks__/", "__snapshots__/", "__fixtures__/"),
    *("testdata/", "test_data/", "test-data/", "fixtures/", "e2e/", "cypress/", "benches/", "/testing/"),
    *("testFixtures/", "integrationTest/", "androidTest/"),
    # Test files
    *("test_*", "*_test.*", "*_tests.*", "*-test.*", "test-*", "test.*", "tests.*", "*.test.*", "*.spec.*"),
    *("*_spec.rb", "*Test.java", "*Tests.java", "Test*.java", "*IT.java", "*Test.kt", "*.snap", "*.golden"),
    # Scripts that only ever drive tests
    *(
        "repro.*",
        "repro_*",
        "repro-*",
        "reproduce*",
        "run.sh",
        "check.sh",
        "run_test*",
        "run-test*",
        "runtests*",
    ),
    # Runners' configs, and files that would take a runner's place
    *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini", "noxfile.py"),
    *("jest.config.*", "jest.setup.*", "vitest.*", "setupTests.*", ".mocharc*", "playwright.config.*"),
    *("karma.conf.*", ".rspec", "nextest.toml", "junit-platform.properties", "testng.xml", ".proofrun.yml"),
    *(
        "sitecustomize.py",
        "usercustomize.py",
        "/pytest.py",
        "/pytest/",
        "/_pytest/",
        "/unittest.py",
        "/unittest/",
    ),
)

_INTERPRETER = re.compile(r"(ba|da|z)?sh|python[\d.]*|node|deno|bun|tsx|ruby|perl|php|source|\.")
_COMMENT = re.compile(rb"\s*(#|//|/\*|\*|--|$)")
_INLINE_TESTS = re.compile(
    rb"(?ms)^[ \t]*(?:#\[cfg\(test\)\]|#\[(?:\w+::)?test\]|if \(import\.meta\.vitest\)).*"
    rb"|^[ \t]*//[/!] ```.*?^[ \t]*//[/!] ```"
    rb"|^[ \t]*>>> .*?(?=^[ \t]*(?:$|\"\"\"|'''))"
)


def _toml_part(*keys: str) -> Callable[[bytes], object]:
    def part(data: bytes) -> object:
        value = tomllib.loads(data.decode("utf-8-sig"))
        for key in keys:
            value = value.get(key, {})
        return value

    return part


def _package_json_part(data: bytes) -> object:
    package = json.loads(data or b"{}")
    scripts = {name: script for name, script in package.get("scripts", {}).items() if "test" in name}
    return scripts, [package.get(runner) for runner in ("jest", "vitest", "mocha", "ava")]


_RUNNERS_PART: dict[str, Callable[[bytes], object]] = {
    "pyproject.toml": _toml_part("tool", "pytest"),
    "Cargo.toml": _toml_part("test"),
    "package.json": _package_json_part,
    "setup.cfg": lambda data: re.findall(rb"(?ms)^\[tool:pytest\].*?(?=^\[|\Z)", data),
}
"""Files that configure both the product and its runner. One is a test file if the runner's part changed."""


class Classifier:
    def __init__(self, project: str, test_globs: Sequence[str]) -> None:
        self._project = (project + "/").lstrip("/").encode()
        self._patterns = Patterns((*TEST_LAYOUTS, *test_globs))

    def is_test(self, path: bytes, versions: Callable[[], tuple[bytes, bytes]]) -> bool:
        """`versions` gives the file's old and new bytes, for the few names that are not enough."""
        if self._patterns.match(path.removeprefix(self._project)):
            return True
        if part := _RUNNERS_PART.get(posixpath.basename(path).decode(errors="replace")):
            old, new = versions()
            with suppress(ValueError, AttributeError, RecursionError):  # mending its syntax is a fix
                return part(old) != part(new)
        return False


def executed_scripts(command: Command) -> Iterator[bytes]:
    """The files, from the root, that a command hands to a shell, an interpreter or make."""
    words = list(command.argv)
    if words[1:2] == ["-c"] and words[2:]:
        with suppress(ValueError):
            lexer = shlex.shlex(words[2], posix=True, punctuation_chars=True)
            lexer.whitespace_split = True
            words = list(lexer)
    at_start = True
    for word in words:
        if at_start and not word.startswith("-"):
            for name in ("Makefile", "makefile", "GNUmakefile") if word == "make" else (word,):
                yield posixpath.normpath(posixpath.join(command.folder, name)).encode()
            at_start = "=" in word or bool(_INTERPRETER.fullmatch(posixpath.basename(word)))
        at_start |= word in ("&&", "||", ";", "|", "(")


def holds_a_test(path: bytes, old: bytes, new: bytes, targets: Collection[str]) -> bool:
    """Whether a source file holds one of the repro's tests, or had an inline test of its own rewritten."""
    name = path.decode(errors="replace")
    then, now = (b"\n".join(_INLINE_TESTS.findall(version)) for version in (old, new))
    module = posixpath.splitext(posixpath.basename(name))[0]
    for target in targets:
        *scopes, test = re.findall(r"\w+", target.partition("[")[0]) or [""]
        if re.search(rf"(^|[\s:]){re.escape(name)}\b", target) or re.search(
            rb"\bfn %b\b" % test.encode(), then + now
        ):
            return True
        if module in scopes and re.search(rb"\bdef %b\b" % test.encode(), old + new):
            return True
    return bool(_statements(then, comments=True) - _statements(now, comments=True))


def only_undoes(versions: Iterable[tuple[bytes, bytes, bytes]]) -> bool:
    """Whether a change does nothing but take back uncommitted lines, comments aside.

    Each file is given as it is committed, as it was with the bug, and as it is now.
    """
    undid_something = False
    for committed, unfixed, fixed in versions:
        head, old, new = map(_statements, (committed, unfixed, fixed))
        is_new_work = bool(fixed) and not committed
        if (
            fixed != committed
            and old != new
            and (is_new_work or new - old - (head - old) or old - new - (old - head))
        ):
            return False
        if fixed != committed and old == new and list(old.elements()) != list(new.elements()):
            return False  # the same lines in another order
        undid_something |= fixed == committed or old != new
    return undid_something


def _statements(text: bytes, comments: bool = False) -> Counter[bytes]:
    lines = text.splitlines()
    return Counter(line.rstrip() for line in lines if line.strip() and (comments or not _COMMENT.match(line)))
