"""Files outside the test layouts that are part of the tests all the same.

That only tests use a file is not enough, since a library's top module is no different. A helper must also be
unlike a product: it judges results, or only holds values, or lies outside the package that the project ships.
"""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from proofrund.core.fix.classes import Classifier
from proofrund.core.tree import Lookup, Node, differences

_MODULE = re.compile(rb"\.(?:py|[cm]?[jt]sx?|rb)$")
_LANGUAGES = rb"py|[cm]?[jt]sx?|rb|go|rs|java|kt|c|cc|cpp|php|pl|(?:ba)?sh|bats"
_CODE = re.compile(rb"\.(?:%b|ini)$|(?:^|/)[^./]+$" % _LANGUAGES)
_DATA = re.compile(rb"\.(?:jsonl?|ya?ml|toml|xml|[ct]sv|txt|dat|in|out|ans|bin|png|npy|pkl|parquet)$")
_SETTINGS = re.compile(
    rb"(?:^|/)(?:\.|(?:package|pyproject|Cargo|pom|requirements|CMakeLists|\w*config)\b[^/]*$)|lock|compose"
)
_PROSE = re.compile(rb"\.(?:md|rst|adoc)$|(?:^|/)\.git\w+$")
_ENTRY_POINT = re.compile(rb"(?:^|/)(?:index|main|__main__|app|server|cli|[aw]sgi|manage|setup)\.\w+$")
_IMPORT = rb"\b(?:import|from|require\w*|source|pytest_plugins)\b(?: *[({\[][^)}\]]*?|[^\n#]*?)"
_JUDGES = re.compile(
    rb"(?m)^\s*(?:import|from) +(?:pytest|unittest|hypothesis)\b|\*testing\.[TB]\b|\btesting\.TB\b"
    rb"|(?:from|require\(?) *[\"'](?:(?:node:)?(?:test|assert)|vitest|chai|sinon|@jest|rspec|minitest)[\"'/]"
    rb"|\b(?:def|function|const|exports\.) ?_?(?i:assert|expect|oracle|fake|stub|mock)"
)
_FUNCTION = re.compile(rb"(?m)^(?=\S).*(?:\bdef |\bfunction\b|=>).*(?:\n(?:[ \t)].*|\r?$))*")
_ASSERTS = re.compile(rb"(?m)^\s*assert\b|AssertionError|\bexpect\(|!==?.*\)\s*\{?\s*throw\b")
_ACTS = re.compile(rb"(?m)\b(?:def|class|function|lambda)\b|=>|^[\w.]+\(|^(?:if|for|while|with|try)\b")
_LISTS_A_FOLDER = re.compile(rb"(?i)glob|listdir|iterdir|scandir|readdir|walk|\*\.")


class Helpers:
    """A file is judged as it was before the change, so that the change cannot make source of it."""

    def __init__(
        self,
        old: Node,
        new: Node,
        versions: Callable[[bytes], tuple[bytes, bytes]],
        classifier: Classifier,
        harness: Callable[[], tuple[set[bytes], Sequence[bytes]]],
    ) -> None:
        """`harness` gives the scripts that drive the fix's commands, and the commands' own lines."""
        self._old, self._new = old, new
        self._versions = versions
        self._classifier = classifier
        self._harness = harness
        self._known: dict[bytes, bool] = {}

    def includes(self, path: bytes) -> bool:
        if path not in self._known:
            self._known[path] = True  # for helpers that use each other
            self._known[path] = not self._classifier.is_declared_source(path) and self._is_helper(path)
        return self._known[path]

    def _is_helper(self, path: bytes) -> bool:
        age = 0 if Lookup(self._old).leaf(path) else 1
        if path.endswith(b".rs"):
            return self._is_compiled_only_for_tests(path, age)
        is_data = bool(_DATA.search(path) and not _SETTINGS.search(path))
        if not is_data and not _MODULE.search(path) and not path.endswith(b".go"):
            return False
        text = b"" if is_data else self._versions(path)[age]
        judges = _judges(text)
        if not (is_data or judges or self._is_no_product(path, text)):
            return False
        names, may_name = _mentions(path, text)
        users = {user: said for user, said in self._tests() if names(said)}
        for neighbour in self._neighbours(path):
            if names(said := self._versions(neighbour)[age]) and self.includes(neighbour):
                users[neighbour] = said
        if not is_data and any(_is_named_after(user, path, judges) for user in users):
            return False
        if not any(self._uses_other_source(user, said + text, path) for user, said in users.items()):
            return False  # it is what the tests are about, if they use it at all
        return not any(
            (names if judges else may_name)(self._versions(other)[age])
            and other not in users
            and not (judges and _PROSE.search(other))
            and not self.includes(other)
            for other in self._others(path)
        )

    def _is_compiled_only_for_tests(self, path: bytes, age: int) -> bool:
        module = path.removesuffix(b".rs").removesuffix(b"/mod")
        while b"/" in module:
            module, _, name = module.rpartition(b"/")
            declared = rb"#\[cfg\(test\)\]\s*(?:#\[.*\]\s*)*(?:pub\S* )?mod %b;" % re.escape(name)
            parents = (module + ending for ending in (b".rs", b"/mod.rs", b"/lib.rs", b"/main.rs"))
            if any(re.search(declared, self._versions(parent)[age]) for parent in parents):
                return True
        return False

    def _is_no_product(self, path: bytes, text: bytes) -> bool:
        if not _MODULE.search(path) or _ENTRY_POINT.search(path) or re.search(rb"^#!|__main__", text):
            return False
        folder, files = posixpath.dirname(path), Lookup(self._old)
        is_in_package = files.leaf(posixpath.join(folder, b"__init__.py"))
        while b"src" not in path.split(b"/"):
            manifests = (posixpath.join(folder, name) for name in (b"pyproject.toml", b"package.json"))
            if manifest := next((each for each in manifests if files.leaf(each)), None):
                named = re.search(rb"(?m)^name *= *[\"']([\w-]+)", self._versions(manifest)[0])
                packages = {b"src", named[1].replace(b"-", b"_").lower() if named else b"src"}
                if shipped := packages & files.folder(folder).folders.keys():
                    return shipped.isdisjoint(path.split(b"/"))
            if manifest or not folder:
                return not is_in_package and bool(text.strip()) and not _ACTS.search(text)
            folder = posixpath.dirname(folder)
        return False

    @cached_property
    def _paths(self) -> list[bytes]:
        added = [path for kind, path in differences(self._old, self._new) if kind == "added"]
        return [path for path, _ in self._old.walk()] + added

    @cached_property
    def _test_paths(self) -> set[bytes]:
        return {path for path in self._paths if self._classifier.is_in_layouts(path)} | self._harness()[0]

    def _tests(self) -> Iterator[tuple[bytes, bytes]]:
        """What can load a helper, with its text before and after."""
        yield from ((b"", line) for line in self._harness()[1])
        for path in self._test_paths:
            if _CODE.search(path):
                yield path, b"\n".join(set(self._versions(path)))
        for path in self._classifier.shared_configs():
            yield path, self._classifier.runners_part(path, self._versions(path)[0])

    def _neighbours(self, path: bytes) -> list[bytes]:
        folder = posixpath.dirname(path)
        paths = (posixpath.join(folder, name) for name in Lookup(self._old).folder(folder).files())
        return [
            each for each in paths if each != path and _MODULE.search(each) and each not in self._test_paths
        ]

    def _others(self, path: bytes) -> list[bytes]:
        """The nearest first, where a user is likeliest."""
        others = (other for other in self._paths if other != path and other not in self._test_paths)
        return sorted(others, key=lambda other: -len(posixpath.commonprefix((other, path))))

    def _uses_other_source(self, user: bytes, text: bytes, path: bytes) -> bool:
        if user.endswith((b".go", b".rs", b".java", b".ini", b".toml", b".json", b"conftest.py")):
            return True  # these reach the source without naming it
        named = re.findall(_IMPORT + rb"$|\S*[./]\S+|-m \w+", text, re.M)
        words = set(re.findall(rb"[\w-]+", b" ".join(named))) - {_stem(path), *path.split(b"/")}
        return not words.isdisjoint(self._source_names)

    @cached_property
    def _source_names(self) -> set[bytes]:
        listed = b"\n".join(path for path in self._paths if path not in self._test_paths)
        return set(re.findall(rb"(?m)(?:^|/)([\w-]++)(?:/__init__|/index)?\.(?:%b)$" % _LANGUAGES, listed))


def _judges(text: bytes) -> bool:
    """Whether it uses a test framework, or has a function that is called only for its assertions."""
    checkers = (f for f in _FUNCTION.findall(text) if _ASSERTS.search(f))
    return bool(_JUDGES.search(text)) or any(not re.search(rb"\b(?:return|yield) \S", f) for f in checkers)


def _mentions(path: bytes, text: bytes) -> tuple[Callable[[bytes], object], Callable[[bytes], object]]:
    """Whether a text plainly names the file, and whether it might, as by a path that it puts together."""
    folder, name = posixpath.split(path)
    stem, parent = re.escape(_stem(path)), re.escape(posixpath.basename(folder))
    plain = [rb"(?<![\w-])%b\b" % re.escape(name if _stem(path) in name else path)]
    loose = [rb"[\"'`/]%b[\"'`/.:]" % each for each in (stem, parent) if each]
    if path.endswith(b".go"):
        plain += [rb"\b%b\(" % function for function in re.findall(rb"(?m)^func (\w+)", text)]
    elif _MODULE.search(path):
        plain += [_IMPORT + rb"(?<![\w-])%b(?![\w-])" % stem, rb"\b%b:\w|-[mp] [\w.]*\b%b\b" % (stem, stem)]
        loose.append(rb"\b%b\.\w" % stem)
    else:
        loose.append(rb"[\"'*}]%b[\"'`]" % re.escape(posixpath.splitext(name)[1]))
    plainly, loosely = re.compile(b"|".join(plain)), re.compile(b"|".join(plain + loose))
    its_folder = re.compile(rb"[\"'`/ ]%b[\"'`/]" % parent) if parent and _DATA.search(path) else None

    def names(said: bytes) -> object:
        return plainly.search(said) or (
            its_folder and its_folder.search(said) and _LISTS_A_FOLDER.search(said)
        )

    return names, loosely.search


def _is_named_after(test: bytes, path: bytes, judges: bool) -> bool:
    subject = re.sub(rb"^test[_-]|[_.-](?:test|spec)$", b"", posixpath.splitext(posixpath.basename(test))[0])
    return bool(test) and (subject == _stem(path) or (not judges and subject in path.split(b"/")))


def _stem(path: bytes) -> bytes:
    """The name that it is imported by."""
    folder, name = posixpath.split(path)
    stem = posixpath.splitext(name)[0]
    return posixpath.basename(folder) if folder and stem in (b"__init__", b"index") else stem
