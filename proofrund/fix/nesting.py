"""Detects a whole project that lies inside a test folder, such as an example in `fixtures/shop`."""

import posixpath

from proofrund.fix.mentions import CODE, stem_of, subject_of
from proofrund.kernel.fingerprint.tree import Lookup, Node
from proofrund.kernel.runner.command import Command
from proofrund.kernel.sources.possible_calls import calls
from proofrund.kernel.sources.test_files import Classifier

_PROJECT_MARKERS = (
    b"pyproject.toml setup.py package.json go.mod Cargo.toml pom.xml Gemfile src test tests".split()
)


def nested_project(tree: Node, project: str, repro: Command) -> str:
    """Returns the repro's folder if it is a separate project inside a test folder, and else "".

    An ordinary folder such as `tests/unit` does not qualify.
    """
    outer = Classifier(project, ())
    folder = [repro.folder, *(call.folder for call in calls(repro.line, repro.folder))][-1]
    name, node = posixpath.basename(folder).encode(), Lookup(tree).folder(folder.encode())
    if not outer.is_in_test_folder(folder.encode() + b"/") or outer.is_in_test_folder(name + b"/"):
        return ""
    modules = set(filter(CODE.search, node.files()))
    tests = set(filter(outer.is_in_layouts, modules))
    is_whole = (
        any(mark in node.files() or mark in node.folders for mark in _PROJECT_MARKERS)
        or not set(map(subject_of, tests)).isdisjoint(map(stem_of, modules - tests))
        or all(outer.is_in_layouts(path) for path, _ in tree.walk() if CODE.search(path))
    )
    return folder if is_whole else ""
