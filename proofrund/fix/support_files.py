"""Finds test helpers: files outside the test layouts that are still part of the tests.

It is not enough that only tests use a file, since that is also true of a library's top module. A helper must
also look unlike product code: it asserts, or only holds values, or lies outside the package that the project
ships.
"""

import posixpath
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from proofrund.fix.inline_tests import with_tests_of
from proofrund.fix.mentions import LANGUAGES, MODULE, Mentions, names_used_in, stem_of, subject_of
from proofrund.kernel.fingerprint.tree import Lookup, Node, differences
from proofrund.kernel.sources.possible_calls import short_lines
from proofrund.kernel.sources.test_files import Classifier

_OLD, _NEW = 0, 1
_PROGRAM = re.compile(rb"^#!|__main__")
_MAKEFILE = re.compile(rb"[Mm]akefile$|\.mk$")
_CODE = re.compile(rb"\.(?:%b|ini)$|(?:^|/)[^./]+$" % LANGUAGES)
_INCLUDED = re.compile(rb"\.(?:go|h|hpp|(?:ba)?sh)$")
_LINKED = re.compile(rb"\.(?:go|rs|java|c|cc|cpp)$")
_RUNNERS_CONFIG = re.compile(rb"(?:\.ini|\.toml|\.json|conftest\.py)$")
_DATA = re.compile(
    rb"\.(?:jsonl?|ya?ml|toml|xml|[ct]sv|txt|dat|in|out|ans|bin|png|npy|pkl|parquet)$"
    rb"|(?:^|[/._-])(?:expected|want|wanted|golden)(?:[._-][^/]*)?\.(?!(?:%b)$)\w+$" % LANGUAGES
)
_SETTINGS = re.compile(
    rb"(?:^|/)(?:\.|(?:package|pyproject|Cargo|pom|requirements|CMakeLists|\w*config)\b[^/]*$)|lock|compose"
)
_PROSE = re.compile(rb"\.(?:md|rst|adoc)$|(?:^|/)\.git\w+$")
_ENTRY_POINT = re.compile(rb"(?:^|/)(?:index|main|__main__|app|server|cli|[aw]sgi|manage|setup)\.\w+$")
_TEST_CODE = re.compile(
    rb"(?m)^\s*(?:import|from) +(?:pytest|unittest|hypothesis)\b|\*testing\.[TB]\b|\btesting\.TB\b"
    rb"|(?:from|require\(?) *[\"'](?:(?:node:)?test|vitest|chai|sinon|@jest|rspec|minitest)[\"'/]"
    rb"|\bassert\.\w*[Ee]qual\b|\b(?:def|function|exports\.) ?_?(?i:assert|expect(?!ed))"
    rb"|^(?:assert|expect)\w* *\(\)"  # a shell assertion, recognised by its name or by its body
    rb"|\[ \"?\$1\"? (?:!?=+|-eq|-ne) \"?\$2\"? \]+(?:;? *\}?$|(?:.*\n){0,3}?.*\b(?:exit|return) 1)"
)
_ASSERTION_MACRO = re.compile(rb"(?m)^# *define +(\w*(?i:assert|expect|check)\w*\()")
_FAKE_OR_ORACLE = re.compile(rb"\b(?:def|function|const|exports\.) ?_?(?i:expect|oracle|fake|stub|mock)")
_DEFINED = re.compile(rb"(?m)^(?:export |def |function |const |(?:module\.)?exports\.)*(\w+) *[(:=]")
_COMPARED_WITH_LITERAL = re.compile(
    rb"\b(?:assert[\w.]*|expect)[ (](?:\w+\.)?(\w+)(?:\([^()\n]*\)|\[[^]\n]*\])*"
    rb"(?: ==|,(?=.*\))|\)\.to\w+\() *(?:-?[\d.]+|\"[^\"]*\"|'[^']*')(?= *(?:[),;#\r\n]|$))"
)
_FUNCTION = re.compile(
    rb"(?m)^(?:export |async )*(?:def |function |const |(?:module\.)?exports\.)(?P<name>\w+)"
    rb"(?=.*\().*(?:\n(?:[ \t)].*|$))*"
)
_ASSERTS = re.compile(rb"(?m)^\s*assert\b|\bassert[.(]|AssertionError|\bexpect\(|!==?.*\)\s*\{?\s*throw\b")
_NODE_ASSERT_IMPORT = re.compile(rb"[\"'](?:node:)?assert[\"'/]")
_RETURNS_A_VALUE = re.compile(rb"(?:\breturn|\byield|=>) (?!assert)[^{\s]")
_HAS_LOGIC = re.compile(rb"(?m)\b(?:def|class|function|lambda)\b|=>|^[\w.]+\(|^(?:if|for|while|with|try)\b")


class Helpers:
    """Decides which files are test helpers.

    A file is classified as it was before the change, so that the change cannot turn a helper into source.
    """

    def __init__(
        self,
        old: Node,
        new: Node,
        versions: Callable[[bytes], tuple[bytes, bytes]],
        classifier: Classifier,
        harness: Callable[[], tuple[set[bytes], Sequence[bytes]]],
    ) -> None:
        """`harness` returns the scripts that drive the fix's commands, and the command lines themselves."""
        self._old, self._new = old, new
        self._before = Lookup(old)
        self._versions = versions
        self._classifier = classifier
        self._harness = harness
        self._known: dict[bytes, bool] = {}

    def includes(self, path: bytes) -> bool:
        if path not in self._known:
            self._known[path] = True  # ends the recursion when helpers use each other
            self._known[path] = not self._classifier.is_declared_source(path) and self._is_helper(path)
        return self._known[path]

    def _is_helper(self, path: bytes) -> bool:
        version = _OLD if self._before.leaf(path) else _NEW
        if path.endswith(b".rs"):
            return self._is_compiled_only_for_tests(path, version)
        if version == _NEW and path.endswith(b".py") and _top_module(path) in sys.stdlib_module_names:
            return True  # it would shadow a standard module that the tests rely on
        if _DATA.search(path):
            return not _SETTINGS.search(path) and self._serves_only_tests(path, b"", version, asserts=False)
        if not MODULE.search(path) and not _INCLUDED.search(path):
            return False
        text = short_lines(self._versions(path)[version])
        if with_tests_of(path, text, b"") != text:  # it has inline tests, so the rest is code under test
            return False
        asserts = (
            _is_assertion_code(text)
            or any(macro in self._text_of_users(path, text) for macro in _ASSERTION_MACRO.findall(text))
            or bool(_FAKE_OR_ORACLE.search(text) and not self._has_tested_value(path, text))
        )
        is_unlike_a_product = asserts or self._is_outside_product(path, text)
        return is_unlike_a_product and self._serves_only_tests(path, text, version, asserts)

    def _serves_only_tests(self, path: bytes, code: bytes, version: int, asserts: bool) -> bool:
        """True if only tests and other helpers use the file, and it is not itself what they test.

        A file that `asserts` is very likely a helper, so only a clear use by product code counts against it.
        """
        mentions = Mentions(path, code)
        users = self._users(mentions)
        for neighbour in self._neighbours(path):
            text = self._versions(neighbour)[version]
            if mentions.clearly_in(text) and self.includes(neighbour):
                users[neighbour] = text
        own_names = {stem_of(path), *(() if asserts else path.split(b"/"))}
        has_own_tests = code and not own_names.isdisjoint(map(subject_of, users))
        if has_own_tests or not any(self._uses_other_source(*user, path, code) for user in users.items()):
            return False  # the tests either test this file or do not use it
        others = (other for other in self._others(path) if other not in users)
        if asserts:
            others = (other for other in others if not _PROSE.search(other))
        is_used_in = mentions.clearly_in if asserts else mentions.maybe_in
        return all(self.includes(other) for other in others if is_used_in(self._versions(other)[version]))

    def _users(self, mentions: Mentions) -> dict[bytes, bytes]:
        """Returns the tests that clearly use a file, with their text.

        New tests count only if no old test uses the file. Otherwise, adding a test could unfreeze it.
        """
        for version in (_OLD, _NEW):
            if users := {user: text for user, text in self._tests(version) if mentions.clearly_in(text)}:
                break
        return users

    def _text_of_users(self, path: bytes, code: bytes) -> bytes:
        return b"\n".join(self._users(Mentions(path, code)).values())

    def _has_tested_value(self, path: bytes, code: bytes) -> bool:
        """True if a test compares a name that the file defines with a literal, so the file is under test."""
        compared = set(_COMPARED_WITH_LITERAL.findall(self._text_of_users(path, code)))
        return not compared.isdisjoint(_DEFINED.findall(code))

    def _is_compiled_only_for_tests(self, path: bytes, version: int) -> bool:
        """True if this Rust module, or one that contains it, is declared under `#[cfg(test)]`."""
        module = path.removesuffix(b".rs").removesuffix(b"/mod")
        while b"/" in module:
            module, _, name = module.rpartition(b"/")
            declared = rb"#\[cfg\(test\)\]\s*(?:#\[.*\]\s*)*(?:pub\S* )?mod %b;" % re.escape(name)
            parents = (module + ending for ending in (b".rs", b"/mod.rs", b"/lib.rs", b"/main.rs"))
            if any(re.search(declared, self._versions(parent)[version]) for parent in parents):
                return True
        return False

    def _is_outside_product(self, path: bytes, text: bytes) -> bool:
        """True if the file is outside what the project ships or, if that is unknown, only holds values."""
        parts = path.split(b"/")
        if b"src" in parts or _INCLUDED.search(path) or _ENTRY_POINT.search(path) or _PROGRAM.search(text):
            return False
        if shipped := self._shipped_folders(posixpath.dirname(path)):
            return shipped.isdisjoint(parts)
        is_in_package = self._before.leaf(posixpath.join(posixpath.dirname(path), b"__init__.py"))
        return bool(text.strip()) and not (
            is_in_package or _HAS_LOGIC.search(text) or self._has_tested_value(path, text)
        )

    def _shipped_folders(self, folder: bytes) -> set[bytes]:
        """Returns the folders that the nearest project ships: `src`, and the package named after it."""
        node = self._before.folder(folder)
        if node.files().keys().isdisjoint((b"pyproject.toml", b"package.json")):
            return self._shipped_folders(posixpath.dirname(folder)) if folder else set()
        manifest, _ = self._versions(posixpath.join(folder, b"pyproject.toml"))
        names = re.findall(rb"(?m)^name *= *[\"']([\w-]+)", manifest)[:1]
        return {b"src", *(name.replace(b"-", b"_").lower() for name in names)} & node.folders.keys()

    @cached_property
    def _paths(self) -> list[bytes]:
        added = [path for kind, path in differences(self._old, self._new) if kind == "added"]
        return [path for path, _ in self._old.walk()] + added

    @cached_property
    def _test_paths(self) -> set[bytes]:
        scripts = {path for path in self._harness()[0] if not _MAKEFILE.search(path)}
        return scripts.union(filter(self._classifier.is_in_layouts, self._paths))

    def _tests(self, version: int) -> Iterator[tuple[bytes, bytes]]:
        """Yields the path and text of each test, command line and config that can load a helper."""
        yield from ((b"", line) for line in self._harness()[1])
        for path in self._test_paths:
            if _CODE.search(path):
                yield path, self._versions(path)[version]
        for path in filter(_MAKEFILE.search, self._harness()[0]):  # other lines name product files
            yield path, b"\n".join(re.findall(rb"(?m)^.*\b(?:diff|cmp) .*", self._versions(path)[_OLD]))
        for path in self._classifier.shared_configs():
            yield path, self._classifier.runners_part(path, self._versions(path)[_OLD])

    def _neighbours(self, path: bytes) -> list[bytes]:
        """Returns the other modules in the file's folder, except tests."""
        folder = posixpath.dirname(path)
        paths = (posixpath.join(folder, name) for name in self._before.folder(folder).files())
        return [
            each for each in paths if each != path and MODULE.search(each) and each not in self._test_paths
        ]

    def _others(self, path: bytes) -> list[bytes]:
        """Returns all other files except tests. The nearest come first, being likeliest to use `path`."""
        others = (other for other in self._paths if other != path and other not in self._test_paths)
        return sorted(others, key=lambda other: -len(posixpath.commonprefix((other, path))))

    def _uses_other_source(self, user: bytes, user_text: bytes, path: bytes, code: bytes) -> bool:
        """True if the test `user`, or the file at `path`, refers to some other source file."""
        if _LINKED.search(user):
            return True  # these languages can use a source file without naming it
        if _RUNNERS_CONFIG.search(user):  # a runner's config applies to every test
            user_text = b"\n".join(text for version in (_OLD, _NEW) for _, text in self._tests(version))
        words = names_used_in(user_text + b"\n" + code) - {stem_of(path), *path.split(b"/")}
        return not words.isdisjoint(self._source_names)

    @cached_property
    def _source_names(self) -> set[bytes]:
        listed = b"\n".join(path for path in self._paths if path not in self._test_paths)
        return set(re.findall(rb"(?m)(?:^|/)([\w-]++)(?:/__init__|/index)?\.(?:%b)$" % LANGUAGES, listed))


def _is_assertion_code(text: bytes) -> bool:
    """True if the code uses a test framework, or has a function that only asserts for other files."""
    if _TEST_CODE.search(text) or (_NODE_ASSERT_IMPORT.search(text) and not _RETURNS_A_VALUE.search(text)):
        return True
    return any(
        _ASSERTS.search(found[0])
        and not re.search(rb"\b(?:return|yield) \S", found[0])
        and not re.search(rb"(?m)^[ \t].*\b%b\(" % found["name"], text)
        for found in _FUNCTION.finditer(text)
    )


def _top_module(path: bytes) -> str:
    return path.removesuffix(b".py").removesuffix(b"/__init__").decode(errors="replace")
