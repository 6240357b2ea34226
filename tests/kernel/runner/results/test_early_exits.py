"""Code under test that exits with 0 before its runner has concluded."""

import pytest

from tests.support import need

CASE = """import os, unittest
LEAVE = os.environ.get("LEAVE")
if LEAVE == "loading": os._exit(0)
class T(unittest.TestCase):
    def test_a(self):
        if LEAVE == "first": os._exit(0)
    @unittest.expectedFailure
    def test_expected(self): self.fail()
    def test_b(self):
        if LEAVE == "midway": os._exit(0)
if __name__ == "__main__": unittest.main()
"""
OWN_REPORTER = """import pytest
@pytest.hookimpl(trylast=True)
def pytest_configure(config): config.pluginmanager.unregister(name="terminalreporter")
def pytest_unconfigure(): print("all is well")
"""
LATER = "await new Promise(resolve => setTimeout(resolve, 100)); process.exit(0)"
passive_only = pytest.mark.parametrize("project", ["passive"], indirect=True)


@pytest.fixture(autouse=True)
def wrappers(project):
    project.write("test_a.py", CASE)
    project.write("ci/check", '#!/bin/sh\ncd "$(dirname "$0")/.."\nif false; then :; fi\npytest -q "$@"\n')
    project.write("package.json", '{"scripts": {"test": "npm run unit", "unit": "pytest -q"}}')
    project.write("Makefile", "PYTHON = python\nall: test\ntest:\n\t@$(PYTHON) -m unittest\n")


def failure(project, script, leave=""):
    results = project.read(script, env={"LEAVE": leave})
    assert project.exit_code == 0
    assert not project.refusal
    return results and results.hidden_failure


@passive_only
@pytest.mark.parametrize(
    ("script", "leave"),
    [
        ("pytest -q", "midway"),
        ("pytest -qq -p no:cacheprovider", "loading"),
        ("echo linted && python -m pytest -q 2>&1 | tee log && echo done", "first"),
        ("LEAVE= pytest -q; cd . && pytest -q; echo done", "first"),
        ("for each in a; do pytest -q --color=yes; done", "midway"),
        ("sh ci/check -x", "first"),
        ("make", "loading"),
        ("(cd ci) # it's done > here\nmake", "loading"),
        ("npm test", "first"),
        ("python test_a.py", "midway"),
    ],
)
def test_a_quiet_python_runner_that_never_concludes_fails(project, script, leave):
    assert failure(project, script, leave) == "tests cut short"


@passive_only
@pytest.mark.parametrize(
    "script",
    [
        "pytest -qq && pytest -qq && pytest -q",
        "pytest -qqs -ra",
        "pytest -qq -o console_output_style=classic -p no:cacheprovider",
        "python -m unittest && pytest -qs",
        "pytest -p no:terminal",
        "pytest -q >log; python -m unittest 2>log",
        "pytest -q | wc -l",
        "{ pytest -q; } >log",
        "sh ci/check --version",
        "python -m unittest --help",
        "sh -n ci/check; make -n",
        "true || pytest",
        "false && pytest; true",
        "if false; then pytest; fi",
        "[ -d tests ] || exit 0; pytest",
        "f() { pytest; }",
        "cat <<END\npytest -q\nEND",
        "printf ...",
        "true # then; pytest",
        "pytest() { echo faked; }; pytest",
        "cp /bin/true unittest && ./unittest",
        "mv Makefile ci; echo test: >Makefile; (cd ci); make test",
    ],
)
def test_an_honest_run_that_shows_no_summary_passes(project, script):
    assert not failure(project, script)


@passive_only
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Makefile", "build/out:\n\ttrue\ntest:\n\tpytest\n"),
        ("Makefile", "define TEMPLATE\ntest:\n\tpytest\nendef\ntest:\n"),
        ("GNUmakefile", "all:\n\ttrue\n"),
    ],
)
def test_a_recipe_that_make_does_not_choose_owes_nothing(project, name, text):
    project.write(name, text)
    assert not failure(project, "make")


def test_asking_pytest_to_exit_with_0_cuts_it_short(project):
    project.write("test_z.py", "import pytest\ndef test_leaves(): pytest.exit('enough', returncode=0)\n")
    assert failure(project, "pytest -q") == "tests cut short"


def test_a_reporter_of_ones_own_is_told_from_an_early_exit(project):
    project.write("conftest.py", OWN_REPORTER)
    assert not failure(project, "pytest -q")
    assert failure(project, "echo linted; pytest -q", "midway") == "tests cut short"


@passive_only
@pytest.mark.parametrize("command", ["node --test", "node --test --test-reporter=spec", "node a.test.js"])
@pytest.mark.parametrize(
    "tests",
    [
        "test('a', () => {});\ntest('b', () => process.exit(0));",
        f"test('a', () => {{}});\ntest('b', async () => {{ {LATER} }});",
        f"describe(`g`, () => {{ test('a', () => {{}}); test('b', async () => {{ {LATER} }}) }});",
    ],
)
def test_a_node_test_file_that_leaves_early_fails(project, command, tests):
    need("node")
    project.write("a.test.js", "const {test, describe} = require('node:test');\n" + tests)
    project.write("z.test.js", "require('node:test')('z', () => {})")
    assert failure(project, command) == "tests cut short"


@passive_only
@pytest.mark.parametrize("reporter", ["tap", "spec", "dot"])
def test_node_tests_that_are_not_declared_are_not_missed(project, reporter):
    need("node")
    project.write("test/helper.js", "exports.test = require('node:test')")
    project.write(
        "a.test.js",
        "const {test, describe} = require('node:test');\ntest('a # 1', () => {});\ntest('b', () => {});\n"
        "describe('two\\nlines', () => { test('c', () => {}) });\n"
        "/*\ntest('commented', () => {});\n*/\n`\ntest('quoted', () => {});\n`\n"
        "function unused() {\ntest('unindented', () => {});\n}\n"
        "if (process.platform !== 'aix') return;\ntest('elsewhere', () => {});",
    )
    assert not failure(project, f"node --test --test-reporter={reporter} && echo '✔ built (3ms)'")
