"""Recognises test files, and the folders whose projects are not the repository's own."""

import posixpath
from collections.abc import Callable

from proofrund.kernel.config.detection.folder import Folder, word_set

_OTHERS_CODE = word_set(
    "vendor vendored third_party third-party thirdparty 3rdparty external extern deps subprojects example"
    " examples sample samples demo demos doc docs template templates fixtures __fixtures__ testdata"
    " playground bench benches benchmark benchmarks fuzz fuzzing build dist target"
)
_TEST_FOLDERS = frozenset(("test", "tests", "__tests__", "spec", "e2e"))
_SOURCES = word_set(
    "py js mjs cjs jsx ts mts tsx go rs rb php java kt scala groovy cs fs c cc cpp cxx swift exs dart zig"
    " hs lua pl t sh bats R jl clj ml erl nim"
)
_TEST_NAMES = word_set(
    "test_*.py test_*.rb test_*.c test_*.cpp test[_-]*.sh *_test.* *_tests.* *.test.* *.spec.* *_spec.*"
    " *Test.* *Tests.* *Spec.* test.* tests.* *.bats *.t"
)


def is_side_folder(name: str) -> bool:
    return any(part.lower() in _OTHERS_CODE | _TEST_FOLDERS or part[0] in "._" for part in name.split("/"))


def test_files(folder: Folder) -> list[str]:
    """Returns the source files that are tests by their name or folder, helpers included."""
    by_name = set(folder.named(*_TEST_NAMES))
    found = []
    for file in folder.files:
        *parents, name = file.split("/")
        is_test = file in by_name or (_test_folder(file) and name != "__init__.py")
        is_own = not any(part in _OTHERS_CODE or part[0] == "." for part in parents)
        if is_test and is_own and name.rpartition(".")[2] in _SOURCES:
            found.append(file)
    return found


def tests_not_run(folder: Folder, is_run: Callable[[str], bool]) -> list[str]:
    """Leaves out what mostly serves other tests: shell scripts, and files in those tests' folder."""
    files, by_name = test_files(folder), set(folder.named(*_TEST_NAMES))
    run = set(filter(is_run, files))
    served = set(map(_test_folder, run)) - {""}

    def is_helper(file: str) -> bool:
        place = _test_folder(file)
        is_beside_tests = place in served and not (file in by_name and posixpath.dirname(file) == place)
        return is_beside_tests or (bool(run) and not place and file.endswith(".sh"))

    return [file for file in files if file not in run and not is_helper(file)]


def _test_folder(file: str) -> str:
    """Returns the outermost folder of tests that holds the file, or ""."""
    parts = file.split("/")[:-1]
    return next(("/".join(parts[: at + 1]) for at, part in enumerate(parts) if part in _TEST_FOLDERS), "")
