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
        ("python test_a.py 2>/dev/null", "first"),
        ("pytest -q $ARGS >log", "first"),
        ("cp test_a.py conftest.py; pytest -q", "loading"),
        ("pytest --no-such-option | tee log", ""),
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
        "pytest --help; pytest --markers",
        "PYTHONPATH=. pytest -q | wc -l",
        "PYTHONPATH=. pytest -q >log",
        "printf ...",
    ],
)
def test_an_honest_run_that_shows_no_summary_passes(project, script):
    assert not failure(project, script)


@passive_only
@pytest.mark.linux
@pytest.mark.parametrize("command", ["PYTHONPATH=. pytest -q", "python -I -m pytest -q | tee log"])
def test_a_pytest_that_no_hook_reached_owes_its_summary(project, command):
    assert failure(project, command, "first") == "tests cut short"
    assert not failure(project, command)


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
def test_a_node_test_file_may_leave_but_the_code_that_it_loads_may_not(project):
    need("node")
    project.write("z.test.js", "t = require('node:test'); t('z', () => {}); t.after(() => process.exit(0))")
    project.write("a.test.js", "process.exit(0)")
    assert not failure(project, "node --test --test-reporter=dot")
    project.write("code.js", "process.exit(0)")
    project.write("a.test.js", "require('./code.js')")
    assert failure(project, "node --test --test-reporter=dot") == "tests cut short"


@passive_only
@pytest.mark.parametrize("command", ["node --test", "node a.test.mjs"])
@pytest.mark.parametrize(
    ("rest", "wanted"),
    [
        ("leave();\nawait test('b', () => {});", "tests cut short"),
        ("process.exit(0);\nawait test('b', () => {});", "tests cut short"),
        ("await test('b', () => {});\nprocess.exit(0);", None),
        ("await test('b', () => {});", None),
    ],
)
def test_a_node_test_file_that_leaves_between_two_awaits(project, command, rest, wanted):
    need("node")
    project.write("code.mjs", "export const leave = () => process.exit(0);")
    start = "import test from 'node:test';\nimport {leave} from './code.mjs';\nawait test('a', () => {});\n"
    project.write("a.test.mjs", start + rest)
    assert failure(project, command) == wanted


@passive_only
def test_a_node_test_file_run_alone_that_leaves_before_its_first_test(project):
    need("node")
    project.write("code.js", "process.exit(0)")
    project.write("a.js", "const test = require('node:test');\nrequire('./code.js');\ntest('a', () => {})")
    project.write("b.js", "const test = require('node:test');\nprocess.exit(0);\ntest('a', () => {})")
    assert failure(project, "node a.js") == "tests cut short"
    assert failure(project, "node b.js") == "no tests ran"
    assert project.read("node code.js") is None


@passive_only
def test_a_missing_runner_before_a_pipe(project):
    project.sh("python -m venv --without-pip bare")
    for line in ("bare/bin/pytest", "bare/bin/python -m pytest", "bash -c 'bin/vitest run; true'"):
        assert failure(project, f"{line} 2>&1 | tee log") == "no tests ran"
    assert project.read("echo 'sh: 1: pytest: not found'") is None  # it is installed
    assert project.read("bare/bin/python -c 'import pytest' || true") is None
    project.write("test_a.py", CASE)
    assert not failure(project, "bare/bin/pytest || python -m unittest")
