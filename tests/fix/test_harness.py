"""The scripts between a command and its tests are no place for a fix. The product behind them is."""

import posixpath

import pytest
from proofrund.kernel.sources.harness import harness_files

from proofrund.kernel.runner.command import Command
from tests.fix.project import PYTEST, REPRO

RUNNER = "pytest -q"
CHECKER = '[ "$(python calc.py 2 3)" = 5 ]'


def drives(line, files, path):
    def names_in(folder):
        return [
            posixpath.basename(name).encode() for name in files if posixpath.dirname(name) == folder.decode()
        ]

    def read(name):
        return files.get(name.decode(), "").encode()

    return path.encode() in harness_files(Command(("sh", "-c", line), ""), read, names_in)


@pytest.mark.parametrize(
    ("line", "decides"),
    [
        ("timeout 5 env A=1 .venv/bin/python ci/go.py", True),
        ("cd ci && uv run python go.py", True),
        ("python -m ci.go", True),
        ("uv run --with rich python -X dev ci/go.py>log 2>&1", True),
        ("python ci/go.py | tee log", True),
        ("bash -ec 'python ci/go.py'", True),
        ("npm run bug", True),
        ("make -s bug", True),
        ("make all", True),
        ("make other", False),
        ("python ci/go.py | grep -q 6", False),
        ("[ $(python ci/go.py) = 6 ]", False),
        (". ci/go.py; total 2 3", False),
    ],
)
def test_a_script_drives_a_command_only_if_it_decides_the_outcome(line, decides):
    files = {
        "package.json": '{"scripts": {"bug": "npm run inner", "inner": "python ci/go.py"}}',
        "ci/go.py": "print(6)",
        "Makefile": "GO = ci/go.py\nother:\n\ttrue\nall: bug\nbug:\n\t@$(PYTHON) $(GO)\n",
    }
    assert drives(line, files, "ci/go.py") == decides


@pytest.mark.parametrize("inner", [RUNNER, CHECKER, "exit 1"])
@pytest.mark.parametrize(
    "wrapper",
    [
        "#!/bin/sh\r\n# it's a wrapper\r\nset -e\r\nsh ci/inner.sh\r\necho done\r\n",
        'exec "$(dirname "$0")/inner.sh" "$@"',
        'cd "$(dirname "$0")"\n./inner.sh 2>&1 | tee log',
        'HERE="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"\nbash "$HERE/ci/inner.sh" || exit 1',
        'STEP=ci/inner.sh\nif ! sh "$STEP"; then exit 1; fi',
        'for step in ci/in*.sh; do\n  sh "$step"\ndone',
        "sh ci/inner.sh\n[ $? = 0 ]",
        ". ci/inner.sh",
        "make -C ci",
        "make bug",
        "npm run -s bug",
    ],
)
def test_a_script_behind_a_wrapper_drives_too(wrapper, inner):
    files = {
        "ci/outer.sh": wrapper,
        "ci/inner.sh": inner,
        "ci/Makefile": "all:\n\tsh inner.sh\n",
        "Makefile": "include ci/rules.mk\n",
        "ci/rules.mk": "bug: step\nstep:\n\t@sh ci/inner.sh\n",
        "package.json": '{"scripts": {"bug": "sh ci/inner.sh"}}',
    }
    assert drives("sh ci/outer.sh", files, "ci/inner.sh")


@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("sh a.sh", {"a.sh": 'out=$(sh b.sh unit)\n[ -n "$out" ]', "b.sh": "sh it", "it": RUNNER}),
        ("sh a.sh", {"a.sh": f". ./it\n{RUNNER}", "it": "export PYTEST_ADDOPTS=-q"}),
        ("sh a.sh", {"a.sh": "sh it unit", "it": CHECKER}),
        ("python a.py", {"a.py": "subprocess.run(['sh', 'it', 'unit'])", "it": "python tests/show.py"}),
        ("python it 3", {"it": "#!/usr/bin/python\nif add(2, n) != 5:\n    print('no')\n    sys.exit(1)"}),
        ("make", {"Makefile": "all:\n\tsh it unit", "it": "sh b.sh", "b.sh": CHECKER}),
        ("tox", {"tox.ini": "[testenv]\ncommands = sh it unit", "it": RUNNER}),
        ("make", {"Makefile": "-include it\nall:\n\ttrue"}),
    ],
)
def test_however_it_is_reached(line, files):
    assert drives(line, files, "it")


@pytest.mark.parametrize(
    "script",
    [
        '[ "$(sh tool.sh)" = 5 ]',
        "sh tool.sh | grep -q 5",
        "sh tool.sh 2 3 > out\ndiff out wanted",
        "sh tool.sh > out\ndiff out wanted",
        "sh tool.sh input-that-crashes",
        '. ./tool.sh\n[ "$(add 2 3)" = 5 ]',
        f"sh tool.sh\n{RUNNER}",
    ],
)
def test_the_product_that_a_script_tries_or_builds_does_not(script):
    tool = '# see tests/a\n[ "$#" -eq 2 ] || exit 2\n[ "$1" = -l ] && ls tests/\necho $(($1 - $2))'
    assert not drives("sh try.sh", {"try.sh": script, "tool.sh": tool}, "tool.sh")


def test_nor_does_a_program_that_crashes_on_the_repros_input():
    program = "if len(sys.argv) != 2:\n    sys.exit(2)\n"
    program += "if __name__ == '__main__':\n    sys.exit(print(1 / int(sys.argv[1])))"
    assert not drives("python app.py 0", {"app.py": program}, "app.py")


def test_an_edit_behind_a_wrapper_is_no_proven_fix_and_one_of_the_source_is(shop):
    shop.write("ci/outer.sh", "sh ci/inner.sh\n")
    shop.write("ci/inner.sh", REPRO)
    shop.commit()
    shop.begin(repro="sh ci/outer.sh")
    shop.write(
        "ci/inner.sh", f"sed 's/+/*/' shop.py > $OUT/shop.py; cd $OUT; {PYTEST} $OLDPWD/tests/test_bug.py"
    )
    shop.expect("PARTIALLY VERIFIED", "ci/inner.sh")
    shop.write("ci/inner.sh", REPRO)
    shop.mend()
    shop.expect("VERIFIED")
