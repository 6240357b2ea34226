"""Finds the files that hold the tests which failed on the unfixed code, so that probes can rewrite them."""

import posixpath
import re

from proofrund.fix.change import Change
from proofrund.fix.comparison import results
from proofrund.fix.generality.patch import MAX_FILE_BYTES
from proofrund.fix.records import FixRun
from proofrund.fix.tests_in_source import title_of
from proofrund.kernel import syntax
from proofrund.kernel.fingerprint.tree import Node
from proofrund.kernel.sources.test_files import Classifier

MAX_FILES = 20


def failing_titles(baseline: FixRun) -> set[str]:
    """Returns the names of the failed tests as their files spell them."""
    failed = results(baseline).failed
    return {*map(title_of, failed), *re.findall(r"(?<=::)Test\w+", " ".join(failed))}  # Go's have subtests


def failing_files(
    change: Change, tree: Node, classifier: Classifier, baseline: FixRun, command_line: str, output: str
) -> dict[bytes, bytes]:
    """Returns the text of each test file that the failed run names, and of the fixtures above it."""
    mentions = "\n".join([*results(baseline).failed, command_line, output]).encode(errors="replace")
    names = set(re.findall(rb"[\w.-]+", mentions))
    names |= {module + b".py" for name in names for module in name.split(b".")}  # as unittest names them
    paths = [path for path, _ in tree.walk() if syntax.language_of(path)]

    def is_a_test(path: bytes) -> bool:
        if path in change.source:  # only Rust's probe can follow a test through two versions of its file
            return path.endswith(b".rs") and bool(change.holding([path], baseline))
        is_started = path.decode(errors="replace") in command_line
        return classifier.is_in_layouts(path) or is_started or bool(change.holding([path], baseline))

    named = [path for path in paths if posixpath.basename(path) in names and is_a_test(path)]
    # Go names only the line that reported the failure, which may be in a helper beside the test. After a
    # bare `t.Fail()` it names none.
    folders = {posixpath.dirname(path) for path in named if path.endswith(b".go")}
    declared = [f"func {title}(".encode() for title in failing_titles(baseline)]
    for path in paths:
        is_near = path.endswith(b"_test.go") and (not folders or posixpath.dirname(path) in folders)
        if is_near and path not in named and any(each in change.versions(path)[1] for each in declared):
            named.append(path)
    tests = sorted(named, key=lambda path: path not in mentions)[:MAX_FILES]
    tests += [
        path
        for path in paths
        if posixpath.basename(path) == b"conftest.py"
        and any(test.startswith(path.removesuffix(b"conftest.py")) for test in tests if test.endswith(b".py"))
    ]
    texts = {path: change.versions(path)[1] for path in tests}
    return {path: text for path, text in texts.items() if len(text) <= MAX_FILE_BYTES}
