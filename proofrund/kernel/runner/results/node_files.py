"""Finds the tests that node:test files declare, to detect a file that exited early.

Node passes a file that exits with 0, and does not mention the tests that never ran.
"""

import glob
import os
import re
from collections.abc import Iterator, Sequence

_TEST_FILE = r".*([/._-]test|/test-[^/]*|/test/.*)\.[cm]?js"
_NOT_CODE = r"""(?s)//[^\n]*|/\*.*?\*/|`(?:\\.|[^`\\])*`|("[^"\n]*"|'[^'\n]*')"""
_DECLARATION = r"""(?m)^(?:await )?(?:test|it|describe|suite)\((['"])(\w(?:[\w ,.:/-]*\w)?)\1,"""
_MAY_SKIP_THE_REST = r"(?m)^if\b"
"""A top-level `if` may skip the rest of the file, as in `if (isWindows) return`."""


def declared(source: str) -> list[str]:
    """Returns the top-level tests and groups that a file is certain to declare, if their names are simple."""
    if "node:test" not in source:
        return []
    code = re.split(_MAY_SKIP_THE_REST, re.sub(_NOT_CODE, r"\1", source))[0]
    names, depth = [], 0
    for found in re.finditer(rf"{_DECLARATION}|[{{}}]", code):
        depth += (found[0] == "{") - (found[0] == "}")
        if found[2] and not depth:
            names.append(found[2])
    return names


def candidates(folder: str, arguments: Sequence[str]) -> Iterator[str]:
    """Yields the files that `node --test` may have run."""
    for pattern in [word for word in arguments if word[:1] != "-"] or ["."]:
        for name in glob.iglob(pattern, root_dir=folder, recursive=True):
            yield os.path.join(folder, name)
            for top, folders, files in os.walk(os.path.join(folder, name)):
                folders[:] = [each for each in folders if each != "node_modules" and each[0] != "."]
                paths = (os.path.join(top, file) for file in files)
                yield from (path for path in paths if re.fullmatch(_TEST_FILE, path[len(folder) :]))


def stopped_midway(file: str, source: str, reported: set[str]) -> bool:
    """True if the file started, but some of the tests that it declares were not reported.

    A file that exits before its first test has ended is reported under its own name.
    """
    names, file = declared(source), os.path.realpath(file)
    if reported.issuperset(names):
        return False
    return names[0] in reported or any(name == file or file.endswith(f"/{name}") for name in reported)
