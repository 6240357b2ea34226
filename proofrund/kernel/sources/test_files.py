"""Tells test files from product code, and detects a fix that only undoes uncommitted edits."""

import json
import posixpath
import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache, partial

from proofrund.kernel.fingerprint.patterns import Patterns
from proofrund.kernel.runner.command import Command
from proofrund.kernel.sources.scripts import package_scripts

TEST_LAYOUTS = (
    # Folders of tests and their fixtures
    *("spec/", "specs/", "!**/spec*/**/*.go", "!**/spec*/**/*.rs", "!/*/**/spec*/**/*.py"),  # specifications
    *("test/", "tests/", "__tests__/", "__mocks__/", "__snapshots__/", "__fixtures__/"),
    *("testdata/", "test_data/", "test-data/", "fixtures/", "e2e/", "cypress/", "benches/", "/testing/"),
    *("testFixtures/", "integrationTest/", "androidTest/"),
    *("testutil/", "testutils/", "testhelper/", "testhelpers/", "testsuite/", "golden/", "goldens/"),
    # Test files
    *("test_*", "*_test.*", "*_tests.*", "*-test.*", "test-*", "test.*", "tests.*", "*.test.*", "*.spec.*"),
    *("*_spec.rb", "*Test.java", "*Tests.java", "Test*.java", "*IT.java", "*Test.kt", "*.snap", "*.golden"),
    # Their helpers and expected results
    *("testutil.*", "testutils.*", "testUtils.*", "testhelper*", "testHelper*"),
    *("spec_helper.rb", "*_spec.js"),
    *("*.snapshot", "*.ambr", "*.expected", "*.approved.*", "expected.*", "expected_output*", "*.bats"),
    # Scripts that only ever drive tests
    *("repro.*", "repro_*", "repro-*", "reproduce*", "run.sh", "check.sh"),
    *("run_test*", "run-test*", "runtests*"),
    # Runners' configs, and files that would take a runner's place
    *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini", "noxfile.py"),
    *("jest.config.*", "jest.setup.*", "vitest.*", "setupTests.*", ".mocharc*", "playwright.config.*"),
    *("karma.conf.*", ".rspec", "nextest.toml", "junit-platform.properties", "testng.xml", ".proofrun.yml"),
    *("sitecustomize.py", "usercustomize.py"),
    *("/pytest.py", "/pytest/", "/_pytest/", "/unittest.py", "/unittest/"),
)

# Paths are prefiltered by keyword, because matching a large tree against every layout would take seconds.
_WORDS = {max(re.split(r"[*/]", layout), key=len) for layout in TEST_LAYOUTS if layout[0] != "!"}
_PREFILTER = re.compile(
    "|".join(re.escape(word) for word in _WORDS if sum(w in word for w in _WORDS) == 1).encode()
)
_patterns = lru_cache(maxsize=8)(Patterns)
_BAD_SYNTAX = (ValueError, AttributeError, RecursionError)
_COMMENT = re.compile(rb"\s*(#|//|/\*|\*|--|$)")


def _toml_part(*keys: str) -> Callable[[bytes], object]:
    def part(data: bytes) -> object:
        value = tomllib.loads(data.decode("utf-8-sig"))
        for key in keys:
            value = value.get(key, {})
        return value

    return part


def _package_json_part(commands: Sequence[Command], data: bytes) -> object:
    package = json.loads(data or b"{}")
    lines = ["test", *(word for command in commands for word in command.argv)]
    settings = [package.get(runner) for runner in ("jest", "vitest", "mocha", "ava")]
    return package_scripts(data, lines), settings


def _matching(pattern: bytes) -> Callable[[bytes], object]:
    return partial(re.findall, pattern)


_RUNNER_SETTINGS: dict[bytes, Callable[[bytes], object]] = {
    b"pyproject.toml": _toml_part("tool", "pytest"),
    b"Cargo.toml": _toml_part("test"),
    b"setup.cfg": _matching(rb"(?ms)^\[tool:pytest\].*?(?=^\[|\Z)"),
    b".npmrc": _matching(rb"(?:script-shell|node-options|ignore-scripts).*"),
    b"config.toml": _matching(rb"(?m)^(?:runner|test) *=.*"),
    b"pom.xml": _matching(
        rb"(?s)maven-(?:surefire|failsafe)-plugin.*?</plugin>|<(?:skipTests|maven\.test)[^/]*"
    ),
    **dict.fromkeys(
        (b"build.gradle", b"build.gradle.kts"),
        _matching(rb"(?m)^(?:tasks\.)?(?:test\b|\w+\W+[Tt]est\b).*(?:\n[ \t].*)*"),
    ),
    **dict.fromkeys(
        (b"vite.config." + suffix for suffix in b"js mjs cjs ts mts".split()), _matching(rb"(?s)\btest\s*:.*")
    ),
}
"""Extracts the test runner's settings from each file that configures both the product and the runner.

Such a file counts as a test file if those settings changed.
"""


class Classifier:
    """Decides which files are tests, from the usual layouts and the user's `test_globs`."""

    def __init__(
        self, project: str, test_globs: Sequence[str], commands: Sequence[Command] = (), nested: str = ""
    ) -> None:
        """Inside the folder `nested`, layouts are matched relative to that folder instead of the project."""
        self._runner_settings = dict(_RUNNER_SETTINGS)
        self._runner_settings[b"package.json"] = partial(_package_json_part, commands)
        self._project = (project + "/").lstrip("/").encode()
        self._home = (nested + "/").encode() if nested else self._project
        self._layouts, self._globs = _patterns(TEST_LAYOUTS), _patterns(tuple(test_globs))
        self._unless_excepted = _patterns(("*", *test_globs))
        self._has_globs = bool(test_globs)

    def is_in_layouts(self, path: bytes) -> bool:
        if self._has_globs and self._globs.match(path.removeprefix(self._project)):
            return True
        start = self._home if path.startswith(self._home) else self._project
        is_usual = _PREFILTER.search(path) and self._layouts.match(path.removeprefix(start))
        return bool(is_usual) and not self.is_declared_source(path)

    def is_in_test_folder(self, path: bytes) -> bool:
        return self.is_in_layouts(posixpath.join(posixpath.dirname(path), b"any"))

    def is_declared_source(self, path: bytes) -> bool:
        """True if a `!` pattern in `test_globs` says that the path is not a test."""
        return self._has_globs and not self._unless_excepted.match(path.removeprefix(self._project))

    def is_test(self, path: bytes, versions: Callable[[], tuple[bytes, bytes]]) -> bool:
        """True if the changed file counts as a test.

        `versions` returns its old and new bytes. It is called only for the few files whose name is not
        enough.
        """
        if self.is_in_layouts(path):
            return True
        if part := self._runner_settings.get(posixpath.basename(path)):
            old, new = versions()
            with suppress(*_BAD_SYNTAX):  # repairing a syntax error counts as a fix
                return part(old) != part(new)
        return False


def only_undoes(versions: Iterable[tuple[bytes, bytes, bytes]]) -> bool:
    """True if a change only reverts uncommitted lines, ignoring comments.

    Each item holds three versions of one file: as committed, with the bug, and as it is now.
    """
    undid_something = False
    for committed, unfixed, fixed in versions:
        if fixed == committed:
            undid_something = True
            continue
        head, old, new = map(_statements, (committed, unfixed, fixed))
        if old == new:
            if list(old.elements()) != list(new.elements()):
                return False  # the same lines in another order
            continue
        is_new_file = bool(fixed) and not committed
        adds_its_own = (new - old) - (head - old)
        drops_committed = (old - new) - (old - head)
        if is_new_file or adds_its_own or drops_committed:
            return False
        undid_something = True
    return undid_something


def _statements(text: bytes) -> Counter[bytes]:
    lines = text.splitlines()
    return Counter(line.rstrip() for line in lines if line.strip() and not _COMMENT.match(line))
