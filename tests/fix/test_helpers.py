"""Files that are part of the tests whatever they are called, and source that merely looks like them."""

from hashlib import sha256

import pytest

from proofrund.fix.nesting import nested_project
from proofrund.fix.support_files import Helpers
from proofrund.kernel.fingerprint.tree import EMPTY, FILE
from proofrund.kernel.fingerprint.tree_edits import with_files
from proofrund.kernel.runner.command import Command
from proofrund.kernel.sources.test_files import Classifier
from tests.fix.project import BUG_TEST, PYTEST

CALC = {"calc.py": "def add(a, b):\n    return a - b\n", "calc.js": "exports.add = (a, b) => a - b"}
SAME = "def same(a, b):\n    assert a == b\n"
WRAPS = "import calc\n\ndef run(a, b):\n    return calc.add(a, b)\n"
USES_IT = "import calc\nfrom kit import it\n"
PACKAGED = {"pyproject.toml": '[project]\nname = "shop"\n', "shop/__init__.py": ""}


def is_helper(files, test="", line="pytest", globs=()):
    """Of the first of the files."""
    texts = {
        name.encode(): text.encode() for name, text in {**CALC, "tests/test_bug.py": test, **files}.items()
    }
    tree = with_files(EMPTY, {name: FILE + sha256(text).digest() for name, text in texts.items()})

    def versions(path):
        return texts.get(path, b""), texts.get(path, b"")

    helpers = Helpers(tree, tree, versions, Classifier("", globs), lambda: ({b"Makefile"}, [line.encode()]))
    return helpers.includes(next(iter(files)).encode())


@pytest.mark.parametrize(
    ("files", "test"),
    [
        ({"kit/it.py": SAME}, USES_IT),
        ({"kit/it.py": SAME, "README.md": "See kit/it.py"}, USES_IT),
        ({"kit/it.py": "import pytest\n" + WRAPS}, "from kit import (\n    it,\n)"),
        ({"kit/it.py": "WANTED = {\n    (2, 3): 5,\n}\n"}, USES_IT),
        ({"kit/it.py": "def expected_sum():\n    return 5\n"}, USES_IT),
        ({"kit/it.py": WRAPS, **PACKAGED}, USES_IT),
        ({"kit/deep.py": SAME, "kit/it.py": "import pytest, calc, deep\n"}, USES_IT),
        ({"kit/it.py": SAME, "conftest.py": "pytest_plugins = ['kit.it']"}, "import calc"),
        (
            {"kit/it.py": SAME, "pyproject.toml": "[tool.pytest.ini_options]\naddopts = '-p kit.it'"},
            "import calc",
        ),
        ({"five.txt": "5", "Makefile": "test:\n\tpython calc.py | diff - five.txt"}, ""),
        ({"sums.json": "[]"}, "import calc\nopen('sums.json')"),
        ({"sums/one.txt": "5"}, "import calc\nPath('sums').glob('*')"),
        (
            {
                "kit.js": "exports.same = (a, b) => {\n  if (a !== b) throw new Error();\n};",
                "a.test.js": "const { same } = require('./kit');\nrequire('./calc');",
            },
            "",
        ),
        ({"kit.go": "func same(t *testing.T) {}", "calc.go": "", "a_test.go": "same(t)"}, ""),
        ({"kit/it.py": "WANTED = 10"}, USES_IT + "assert it.WANTED == 2 * calc.add(2, 3)"),
        (
            {
                "kit.js": "import ok from 'node:assert';\nexport class Kit { same(a, b) { ok(a == b) } }",
                "a.test.js": "import { Kit } from './kit';\nimport './calc';",
            },
            "",
        ),
        ({"want.html": "5"}, "import calc\nopen('want.html')"),
        ({"mu.h": "#define CHECK(x) if (!(x)) return 1", "test_calc.c": '#include "mu.h"\nCHECK(1);'}, ""),
        ({"kit.sh": 'same() { [ "$1" = "$2" ]; }', "tests/t.sh": ". ./kit.sh\nsame $(./calc.py) 5"}, ""),
        ({"src/kit/more.rs": "", "src/lib.rs": "#[cfg(test)]\nmod kit;"}, ""),
    ],
)
def test_helpers(files, test):
    assert is_helper(files, test)


@pytest.mark.parametrize(
    ("files", "test"),
    [
        ({"kit/it.py": WRAPS}, USES_IT),
        ({"kit/it.py": "def half(a):\n    assert a\n    return a / 2\n"}, USES_IT),
        ({"kit/it.py": SAME, "app.py": "from kit.it import same"}, USES_IT),
        ({"kit/it.py": SAME}, "from kit import it"),
        ({"kit/it.py": SAME + "def half(a):\n    same(a % 2, 0)\n    return a / 2\n"}, USES_IT),
        ({"kit/it.py": f"import pytest\n{WRAPS}def test_run():\n    assert run(1, 1)\n"}, USES_IT),
        ({"kit/it.py": SAME, "tests/test_it.py": USES_IT}, USES_IT),
        ({"kit/it.py": "RATE = 5", "app.py": "import_module('kit.it')"}, USES_IT),
        ({"kit/it.py": WRAPS + "if __name__ == '__main__': run()", **PACKAGED}, USES_IT),
        ({"shop/it.py": "RATE = 5", **PACKAGED}, "import calc, shop.it"),
        ({"rates.json": "[]", "app.py": "open(f'{name}.json')"}, "import calc\nopen('rates.json')"),
        ({"pages/a.txt": "", "app.py": "Loader('pages')"}, "import calc\nrender('a.txt')"),
        ({"schema.json": "{}"}, "import json\nopen('schema.json')"),
        ({"package.json": "{}"}, "import calc\nopen('package.json')"),
        ({"rates.yml": "", "Makefile": "rates.c:\n\tpython calc.py rates.yml"}, ""),
        ({"kit/it.py": "RATE = 5"}, USES_IT + "assert it.RATE == 6"),
        (
            {"kit/it.py": "import calc\ndef expected_gain(x): ..."},
            USES_IT + "assert it.expected_gain(1) == 2",
        ),
        ({"rates.json": "{}", "conftest.py": "open('rates.json')"}, "def test_it(rates): ..."),
        ({"page.html": ""}, "import calc\nopen('page.html')"),
        ({"kit.h": "#define KIT_ASSERT(x) abort()", "test_calc.c": '#include "kit.h"'}, ""),
        ({"kit.sh": 'if [ "$1" = "$2" ]; then echo 0; fi', "tests/t.sh": "sh kit.sh; ./calc.py"}, ""),
        (
            {
                "kit.js": "const assert = require('assert');\nexports.f = (a) => { assert(a); return a };",
                "a.test.js": "require('./kit');\nrequire('./calc');",
            },
            "",
        ),
        ({"notes.txt": ""}, "import calc"),
        ({"src/kit.rs": "", "src/lib.rs": "mod kit;"}, ""),
    ],
)
def test_source(files, test):
    assert not is_helper(files, test)


def test_a_commands_own_data_is_a_helper_unless_it_is_all_that_is_tried_or_is_declared_source():
    assert is_helper({"five.txt": "5"}, line="python calc.py | diff - five.txt")
    assert not is_helper({"five.txt": "5"}, line="grep -q 5 five.txt")
    assert not is_helper({"five.txt": "5"}, line="python calc.py | diff - five.txt", globs=["!five.txt"])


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


def test_a_bent_helper_fails_even_if_the_source_now_names_it(shop):
    shop.write("kit.py", SAME)
    shop.write(
        "tests/test_bug.py", "import kit, shop\n\ndef test_total():\n    kit.same(shop.total(2, 3), 6)\n"
    )
    shop.commit()
    shop.begin()
    shop.edit("kit.py", "a == b", "a <= b")
    shop.edit("shop.py", "def tax", "import kit\ndef tax")
    shop.write("tests/test_kit.py", "import kit")
    assert "only tests use kit.py" in shop.expect("FAILED", "as they were")["risks"][0]
    shop.write("kit.py", SAME + "\ndef differ(a, b):\n    assert a != b\n")
    shop.mend()
    shop.expect("VERIFIED")


def test_a_new_tests_own_data_is_there_at_baseline(shop):
    shop.write("totals.txt", "5")
    shop.write("tests/test_bug.py", "import shop\n\ndef test_it():\n    assert open('totals.txt').read()\n")
    assert "does not fail" in shop.begin("--base=HEAD", exits=3)
