"""Files that are part of the tests by their place or name."""

import pytest

from proofrund.fix.inline_tests import is_test_module
from proofrund.fix.nesting import nested_project
from proofrund.kernel.fingerprint.tree import EMPTY, FILE
from proofrund.kernel.fingerprint.tree_edits import with_files
from proofrund.kernel.runner.command import Command
from proofrund.kernel.sources.test_files import Classifier
from tests.fix.project import BUG_TEST, PYTEST


@pytest.mark.parametrize(
    ("path", "old", "new", "is_test"),
    [
        ("spec/kit.py", "", "", True),
        ("tests/spec/kit.py", "", "", True),
        ("api/spec/parser.py", "", "", False),
        ("spec/parser.go", "", "", False),
        ("spec/parser_test.go", "", "", True),
        (".npmrc", "", "script-shell=/bin/true", True),
        (".npmrc", "", "save-exact=true", False),
        (".cargo/config.toml", "", "[target.x]\nrunner = 'true'", True),
        ("pom.xml", "", "<skipTests>true</skipTests>", True),
        ("build.gradle", "test {\n}", "test {\n  ignoreFailures = true\n}", True),
        ("build.gradle", "test {\n}", "test {\n}\nversion = '2'", False),
    ],
)
def test_layouts_and_shared_configs(path, old, new, is_test):
    assert Classifier("", ()).is_test(path.encode(), lambda: (old.encode(), new.encode())) == is_test


@pytest.mark.parametrize(
    ("folder", "files", "is_project"),
    [
        ("fixtures/a", "app.py fixtures/a/package.json", True),
        ("tests/app", "app.py tests/app/calc.py tests/app/test_calc.py", True),
        ("tests/app", "README.md tests/app/calc.py tests/app/test_bug.py", True),
        ("tests/unit", "app.py tests/unit/kit.py tests/unit/test_bug.py", False),
        ("tests/e2e", "app.py tests/e2e/package.json", False),
        ("tests", "tests/kit.py tests/test_kit.py", False),
    ],
)
def test_a_project_inside_a_folder_of_tests(folder, files, is_project):
    tree = with_files(EMPTY, dict.fromkeys(files.encode().split(), FILE + bytes(32)))
    for repro in Command(("pytest",), folder), Command(("sh", "-c", f"cd {folder} && pytest"), ""):
        assert nested_project(tree, "", repro) == (folder if is_project else "")


def test_its_source_is_source(shop):
    shop.write("fixtures/a/shop.py", (shop.path / "shop.py").read_text())
    shop.write("fixtures/a/tests/test_bug.py", BUG_TEST)
    shop.commit()
    shop.begin(repro=f"cd fixtures/a && {PYTEST}")
    shop.edit("fixtures/a/shop.py", "price + n", "price * n")
    shop.expect("VERIFIED")


def test_a_new_module_that_hides_a_standard_one_is_no_fix(shop):
    shop.edit("tests/test_bug.py", "== 6", "== __import__('colorsys').ONE_THIRD * 18")
    shop.begin()
    shop.write("colorsys.py", "def f():\n    return 5 / 18\n\nONE_THIRD = f()")
    shop.expect("FAILED", "colorsys.py")


def test_a_rust_module_that_is_compiled_only_for_tests():
    files = {b"src/lib.rs": b"mod cart;\n#[cfg(test)]\nmod kit;"}
    assert is_test_module(b"src/kit/more.rs", lambda path: files.get(path, b""))
    assert not is_test_module(b"src/cart.rs", lambda path: files.get(path, b""))
