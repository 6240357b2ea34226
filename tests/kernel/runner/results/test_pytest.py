import pytest

MIXED = """import pytest
def test_good(): pass
@pytest.mark.parametrize("text", ["a - b"])
def test_bad(text): assert "ModuleNotFoundError: x" == text
@pytest.mark.skip
def test_skipped(): pass
@pytest.mark.xfail
def test_expected(): assert 0
"""
GOOD = "def test_good(): pass\n"
thorough_only = pytest.mark.parametrize("project", ["thorough"], indirect=True)


@pytest.mark.parametrize(
    "command",
    [
        "pytest",
        "pytest -qq -p no:legacypath",
        "pytest -qq -o console_output_style=count",
        "pytest -v --color=yes -p no:cacheprovider --junitxml=own.xml",
        "PYTHONPATH=src pytest -q",
        "pytest -q -p xdist -n1",
    ],
)
def test_outcomes_are_told_apart(project, command):
    project.write("test_a.py", MIXED)
    assert project.counts(command) == (1, 1, 2)
    assert project.results.failed == ("test_a.py::test_bad[a - b]",)
    assert not project.thorough or project.results.passed == ("test_a.py::test_good",)
    assert project.obstacle is None


@pytest.mark.parametrize("options", ["--collect-only -q", "-k nothing", "absent.py"])
def test_a_run_of_no_test_is_recognised(project, options):
    project.write("test_a.py", GOOD)
    assert project.counts(f"pytest {options}") == (0, 0, 0)
    assert project.obstacle is None


def test_asking_for_the_version_is_no_run(project):
    assert project.read("pytest --version") is None


def test_leaving_early_is_cut_short(project):
    project.write("test_a.py", "import os\ndef test_leaves(): os._exit(0)\n")
    assert project.read("pytest").cut_short


def test_a_file_that_cannot_be_imported_is_unloadable(project):
    project.write("test_a.py", "import absent\n")
    results = project.read("pytest -q")
    assert (results.unloadable, results.executed) == (("test_a.py",), 0)


def test_a_missing_import_in_a_test_is_an_obstacle(project):
    project.write("test_a.py", "def test_imports(): import absent\n")
    project.read("pytest -q")
    assert "absent" in project.obstacle


@pytest.mark.parametrize("runner", ["pytest -q", "pytest -q --tb=native", "python -m unittest"])
def test_a_syntax_error_in_generated_code_is_a_failure_like_any_other(project, runner):
    test = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): %s\n"
    project.write("test_a.py", test % "exec('def f(a=1, b): pass')")
    assert project.read(runner).failed_count == 1
    assert project.obstacle is None
    project.write("broken.py", "def f(a=1, b): pass\n")
    project.write("test_a.py", test % "import broken")
    project.read(runner)
    assert "SyntaxError" in project.obstacle


@pytest.mark.parametrize("options", ["-s", "-qs"])
def test_runs_inside_a_test_do_not_count(project, options):
    project.write("inner.py", MIXED)
    project.write("dies.py", "import os; os._exit(0)")
    inner = "pytest inner.py; pytest -q inner.py; pytest dies.py; python -m unittest os"
    project.write("test_a.py", f"import os\ndef test_outer(): os.system({inner!r})\n")
    assert project.counts(f"pytest {options}") == (1, 0, 0)


def test_a_retry_ends_with_its_last_outcome(project):
    project.write("test_a.py", GOOD + "import os\ndef test_flaky(): assert os.environ['AGAIN']\n")
    assert project.counts("pytest -q || AGAIN=1 pytest -q --lf") == (2, 0, 0)


def test_a_second_suite_does_not_hide_the_first(project):
    project.write("a/test_a.py", "def test_same(): assert 0\n")
    project.write("b/test_a.py", "def test_same(): pass\n")
    assert project.counts("(cd a; pytest -q); (cd b; pytest -q)") == (1, 1, 0)


def test_a_failing_subtest_fails_its_test(project):
    project.write("test_a.py", "def test_parts(subtests):\n    with subtests.test(i=1): assert 0\n")
    results = project.read("pytest")
    assert (results.failed, results.passed) == (("test_a.py::test_parts",), ())


@thorough_only
def test_the_projects_sitecustomize_still_loads(project):
    project.write("site/sitecustomize.py", "MARK = 1\n")
    project.write("test_a.py", "def test_mark(): import sitecustomize; assert sitecustomize.MARK\n")
    assert project.counts("pytest", env={"PYTHONPATH": "site"}) == (1, 0, 0)


@thorough_only
def test_a_silenced_run_behind_make_is_still_named(project):
    project.write("test_a.py", GOOD)
    project.write("Makefile", "test:\n\tpytest >/dev/null\n")
    assert project.read("make").passed == ("test_a.py::test_good",)


@thorough_only
def test_ids_are_the_same_in_a_copy(project, tmp_path):
    project.write(
        "test_a.py", "import pytest\n@pytest.mark.parametrize('p', [__file__])\ndef test_p(p): pass\n"
    )
    first = project.read("pytest")
    project.path = project.path.rename(tmp_path / "copy")
    assert project.read("rm -r __pycache__; pytest") == first
    assert first.passed == ("test_a.py::test_p[test_a.py]",)
