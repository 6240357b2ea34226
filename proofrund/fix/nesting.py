"""Detects a whole project that lies inside a test folder, such as an example in `fixtures/shop`."""

import posixpath
import re

from proofrund.kernel.fingerprint.tree import Lookup, Node
from proofrund.kernel.runner.command import Command
from proofrund.kernel.sources.file_kinds import is_code, stem_of
from proofrund.kernel.sources.scripts import calls_of
from proofrund.kernel.sources.test_files import Classifier

_PROJECT_MARKERS = (
    b"pyproject.toml setup.py package.json go.mod Cargo.toml pom.xml Gemfile src test tests".split()
)


def nested_project(tree: Node, project: str, repro: Command) -> str:
    """Returns the repro's folder if it is a separate project inside a test folder, and else "".

    An ordinary folder such as `tests/unit` does not qualify.
    """
    outer = Classifier(project, ())
    entered = [".", *(call.folder for call in calls_of(repro.argv, lambda _: ""))][-1]
    folder = posixpath.normpath(posixpath.join(repro.folder, entered))
    name, node = posixpath.basename(folder).encode(), Lookup(tree).folder(folder.encode())
    if not outer.is_in_test_folder(folder.encode() + b"/") or outer.is_in_test_folder(name + b"/"):
        return ""
    modules = set(filter(is_code, node.files()))
    tests = set(filter(outer.is_in_layouts, modules))
    is_whole = (
        any(mark in node.files() or mark in node.folders for mark in _PROJECT_MARKERS)
        or not set(map(_subject_of, tests)).isdisjoint(map(stem_of, modules - tests))
        or all(outer.is_in_layouts(path) for path, _ in tree.walk() if is_code(path))
    )
    return folder if is_whole else ""


def _subject_of(test: bytes) -> bytes:
    """Returns the name that a test file is named after: `cart` for `test_cart.py`."""
    return re.sub(rb"^test[_-]|[_.-](?:test|spec)$", b"", posixpath.splitext(posixpath.basename(test))[0])
