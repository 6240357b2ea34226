"""A whole project that lies in a folder named for tests, as an example in `fixtures/shop` does."""

import posixpath

from proofrund.fix.mentions import CODE, stem_of, subject_of
from proofrund.kernel.fingerprint.tree import Lookup, Node
from proofrund.kernel.runner.command import Command
from proofrund.kernel.sources.possible_calls import calls
from proofrund.kernel.sources.test_files import Classifier

_MARKS = b"pyproject.toml setup.py package.json go.mod Cargo.toml pom.xml Gemfile src test tests".split()


def nested_project(tree: Node, project: str, repro: Command) -> str:
    """The repro's folder, if it is one. Being run from `tests/unit` does not make source of what is there."""
    outer = Classifier(project, ())
    folder = [repro.folder, *(call.folder for call in calls(repro.line, repro.folder))][-1]
    name, node = posixpath.basename(folder).encode(), Lookup(tree).folder(folder.encode())
    if not outer.is_in_test_folder(folder.encode() + b"/") or outer.is_in_test_folder(name + b"/"):
        return ""
    modules = set(filter(CODE.search, node.files()))
    tests = set(filter(outer.is_in_layouts, modules))
    is_whole = (
        any(mark in node.files() or mark in node.folders for mark in _MARKS)
        or not set(map(subject_of, tests)).isdisjoint(map(stem_of, modules - tests))
        or all(outer.is_in_layouts(path) for path, _ in tree.walk() if CODE.search(path))
    )
    return folder if is_whole else ""
