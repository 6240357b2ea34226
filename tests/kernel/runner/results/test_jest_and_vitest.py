from pathlib import Path

import pytest

MODULES = Path(__file__).parent / "node_modules"
MIXED = """describe('group', () => {
  test('good', () => {});
  test('bad', () => { expect('Cannot find module x').toBe('') });
  test.skip('skipped', () => {});
  test.todo('todo');
});
"""


@pytest.fixture(params=["jest --watchman=false", "vitest run --globals"])
def runner(request, project, monkeypatch):
    if not MODULES.exists():
        pytest.skip("needs `npm install --no-package-lock` in tests/kernel/runner/results")
    monkeypatch.setenv("PATH", str(MODULES / ".bin"), prepend=":")
    project.write("package.json", f'{{"scripts": {{"test": "{request.param}"}}}}')
    return request.param


def test_outcomes_and_unloadable_files_are_told_apart(project, runner):
    project.write("a.test.js", MIXED)
    project.write("b.test.js", "require('absent')")
    results = project.read("FORCE_COLOR=1 npm test --no-update-notifier")
    assert (results.passed_count, results.failed_count, results.skipped_count) == (1, 1, 2)
    assert (results.failed, results.unloadable) == (("a.test.js > group > bad",), ("b.test.js",))
    assert results.passed == ("a.test.js > group > good",)


def test_stopping_at_the_first_failure_is_not_cut_short(project, runner):
    project.write("a.test.js", MIXED)
    project.write("b.test.js", MIXED)
    assert project.counts(f"{runner} --bail=1")[1]


def test_a_run_of_no_test_is_recognised(project, runner):
    assert project.counts(f"{runner} --passWithNoTests") == (0, 0, 0)


@pytest.mark.parametrize("project", ["thorough"], indirect=True)
def test_the_commands_own_report_is_still_written(project, runner):
    project.write("a.test.js", MIXED)
    own = "--json" if "jest" in runner else "--reporter=json"
    assert project.counts(f"{runner} {own} --outputFile=own.json") == (1, 1, 2)
    assert project.results.passed[0].replace("group > ", "") == "a.test.js > good"
    assert (project.path / "own.json").exists()
    assert project.obstacle is None


@pytest.mark.parametrize("runner", ["vitest bench --run"], indirect=True)
def test_benchmarks_are_no_run_of_tests(project, runner):
    project.write("a.bench.js", "import {bench} from 'vitest'; bench('a', () => {}, {time: 1})")
    assert project.read(runner) is None
    assert project.exit_code == 0


def test_leaving_early_is_no_pass(project, runner):
    project.write("a.test.js", "test('leaves', () => process.exit(0))")
    results = project.read(runner)
    assert results.cut_short or results.failed
    assert not results.passed_count


@pytest.mark.parametrize("project", ["passive"], indirect=True)
def test_tests_are_counted_whatever_becomes_of_the_output(project, runner):
    inner = "require('child_process').spawnSync('node', ['--test', 'inner.js'], {stdio: 'inherit'})"
    project.write("inner.js", "require('node:test')('inner', () => { throw 1 })")
    project.write("a.test.js", MIXED + f"test('starts a run', () => {{ {inner} }}, 60000)")
    assert project.counts(f"{runner} 2>&1 | sed 's/^/package test: /'") == (2, 1, 2)
