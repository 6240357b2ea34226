import pytest

MIXED = """import unittest
class T(unittest.TestCase):
    def test_good(self):
        "Has a docstring."
    def test_parts(self):
        for i in range(3):
            with self.subTest(i): self.assertEqual(i, 0, "ImportError: no")
    @unittest.skip("why")
    def test_skipped(self): pass
    @unittest.expectedFailure
    def test_expected(self): self.fail()
"""


@pytest.mark.parametrize("command", ["python -m unittest", "PYTHONPATH=. python -m unittest -v"])
def test_outcomes_are_told_apart(project, command):
    project.write("test_a.py", MIXED)
    assert project.counts(command) == (1, 1, 2)
    assert project.results.failed == ("test_a.T.test_parts",)
    assert not project.thorough or project.results.passed == ("test_a.T.test_good",)
    assert project.obstacle is None


@pytest.mark.parametrize("name", ["empty", "absent", "empty.Absent"])
def test_a_run_of_no_test_is_recognised(project, name):
    project.write("empty.py", "")
    assert project.counts(f"python -m unittest {name}") == (0, 0, 0)
    assert project.obstacle is None


def test_a_module_that_cannot_be_imported_is_unloadable(project):
    project.write("test_a.py", "import absent\n")
    assert project.read("python -m unittest").unloadable == ("test_a",)


def test_a_missing_import_in_a_test_is_an_obstacle(project):
    project.write("test_a.py", MIXED + "    def test_imports(self): import absent\n")
    project.read("python -m unittest")
    assert "absent" in project.obstacle


def test_leaving_early_is_cut_short(project):
    project.write("test_a.py", MIXED + "    def test_leaves(self): import os; os._exit(0)\n")
    assert project.read("python -m unittest -v").cut_short


def test_two_runners_in_one_script_add_up(project):
    project.write("test_a.py", MIXED)
    project.write("other.py", "def test_good(): pass\n")
    assert project.counts("python -m unittest; pytest -q other.py") == (2, 1, 2)
    assert project.results.runners == ("pytest", "unittest")


def test_a_passing_test_may_log_what_looks_like_a_failure(project):
    test = "class T(unittest.TestCase):\n    def test_logs(self): print('ERROR: connect (timeout)')\n"
    project.write("test_a.py", f"import unittest\n{test}")
    assert project.counts("python -u -m unittest") == (1, 0, 0)
