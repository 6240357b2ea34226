import pytest

from tests.support import need

IMPORTS = "const {test, describe} = require('node:test');\n"
MIXED = """describe('group', () => {
  test('good', () => {});
  test('same', () => { throw new Error('no') });
  test('same', () => {});
  test('skipped', {skip: true}, () => {});
  test('todo', {todo: true}, () => { throw new Error('no') });
});
"""


@pytest.fixture(autouse=True, params=["tap", "spec"])
def package(request, project):
    need("node", "npm")
    project.command = f"node --test --test-reporter={request.param}"
    project.write("package.json", f'{{"scripts": {{"test": "{project.command}"}}}}')


def test_outcomes_are_told_apart(project):
    project.write("a.test.js", IMPORTS + MIXED)
    assert project.counts("npm test --no-update-notifier") == (2, 1, 2)
    assert project.results.failed == ("group > same",)
    assert project.obstacle is None


@pytest.mark.parametrize("text", ["", IMPORTS + "describe('empty', () => {})", "process.exit(0)"])
def test_a_file_that_runs_no_test_is_no_pass(project, text):
    project.write("a.test.js", text)
    assert project.counts(project.command) == (0, 0, 0)


def test_a_forced_exit_after_the_last_test_is_not_cut_short(project):
    project.write("a.test.js", IMPORTS + "test('a', () => {})")
    assert project.counts(f"{project.command} --test-force-exit") == (1, 0, 0)


def test_a_file_that_cannot_be_loaded_is_unloadable(project):
    project.write("a.test.js", "require('absent')")
    assert project.read(project.command).unloadable == ("a.test.js",)


def test_a_missing_module_in_a_test_is_an_obstacle(project):
    project.write("a.test.js", IMPORTS + "test('loads', () => require('absent'))")
    project.read(project.command)
    assert "absent" in project.obstacle
