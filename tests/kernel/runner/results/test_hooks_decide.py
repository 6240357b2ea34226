"""What a hook reports decides. Printed text counts only where no hook reached."""

import re

import pytest

from proofrund.kernel.host import descendants
from tests.support import need

pytestmark = pytest.mark.parametrize("project", ["passive"], indirect=True)
CASE = "import time, unittest\nclass T(unittest.TestCase):\n    def test_it(self): time.sleep(0.2); {}\n"
OWN_RUNNER = """import unittest, test_bad
test_bad.T("test_it").run(unittest.TestResult())
print("Ran 1 test in 0.1s\\n\\nFAILED (failures=1)")
"""


@pytest.fixture(autouse=True)
def tests(project):
    project.write("test_good.py", CASE.format("pass"))
    project.write("test_bad.py", CASE.format("self.fail()"))


def test_a_printed_sample_counts_only_where_samples_lack_variables(project, monkeypatch):
    project.read("pytest >sample.txt")
    monkeypatch.setattr(descendants, "HAS_PROC", False)
    assert project.counts("cat sample.txt") == (1, 1, 0)
    assert project.counts("cat sample.txt; pytest -q test_good.py") == (1, 0, 0)
    monkeypatch.setattr(descendants, "HAS_PROC", True)
    assert project.read("cat sample.txt") is None


def test_a_failure_before_a_quiet_pass_stands(project):
    assert project.counts("pytest test_bad.py; pytest -qs test_good.py") == (1, 1, 0)


@pytest.mark.linux
@pytest.mark.parametrize(
    "script",
    [
        "PYTHONPATH=src pytest | tee log",
        "python -E -m unittest || true",
        "pytest -q test_good.py; PYTHONPATH=src pytest -q test_bad.py; true",
        "touch sitecustomize.py; PYTHONPATH=.:$PYTHONPATH pytest -q; true",
        "python -I -c 'import time; time.sleep(0.2)'; pytest -qq; true",
    ],
)
def test_a_runner_that_no_hook_reached_is_read_from_its_text(project, script):
    assert project.counts(script) == (1, 1, 0)


@pytest.mark.linux
def test_a_sitecustomize_that_loads_ours_leaves_the_runner_hooked(project):
    chain = "import sys; sys.path.pop(0); del sys.modules[__name__]; import sitecustomize"
    project.write("first/sitecustomize.py", chain)
    results = project.read("PYTHONPATH=first:$PYTHONPATH pytest -q test_good.py")
    assert (len(results.passed), results.hidden_failure) == (1, None)


def test_a_unittest_runner_of_ones_own_is_read_from_its_text(project):
    project.write("own.py", OWN_RUNNER)
    assert project.counts("python own.py") == (0, 1, 0)


@pytest.mark.linux
@pytest.mark.parametrize(
    "retry", ["pytest -q || AGAIN=1 pytest -q", "export PYTHONPATH=.; pytest -q || AGAIN=1 pytest -q --lf"]
)
def test_a_retry_mends_a_failure(project, retry):
    project.write("test_bad.py", "import os\ndef test_flaky(): assert os.environ['AGAIN']\n")
    assert project.counts(retry)[1] == 0


def test_a_run_inside_a_test_that_clears_the_environment_does_not_count(project):
    inner = "os.environ.clear(); unittest.main('test_bad', argv=['x'], exit=False)"
    project.write("test_outer.py", "import os\n" + CASE.format(inner))
    assert project.counts("python -m unittest test_outer") == (1, 0, 0)


@pytest.mark.parametrize(
    "command", ["pytest", "python -m unittest", "node --test", "node -e 'require(`no`)'"]
)
def test_the_hooks_change_no_output(project, command):
    need("node")
    project.write("a.test.js", "require('node:test')('a', () => {})")
    project.read(f"{command} >with 2>&1; env -u PROOFRUN_REPORTS {command} >without 2>&1")
    texts = [(project.path / name).read_text() for name in ("with", "without")]
    assert len({re.sub(r"[\d.=]+", "", text) for text in texts}) == 1


def test_a_check_may_be_judged_by_its_exit_code_alone(project):
    assert project.read("! pytest -q", junit=["absent.xml"], results="exit-code") is None


def test_an_overruled_exit_code_names_the_setting(project, repo):
    repo.write("check.sh", "pytest -q; true")
    assert "results: exit-code" in repo.proofrun("run", "test", exits=1)
