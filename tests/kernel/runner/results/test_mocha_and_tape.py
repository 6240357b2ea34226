from pathlib import Path

import pytest

MODULES = Path(__file__).parent / "node_modules"
MOCHA = """describe('group', () => {
  it('good', () => {});
  it('bad', () => { throw new Error('Cannot find module x') });
  it.skip('skipped', () => {});
  it('skips itself', function () { this.skip() });
});
"""
TAPE = """test('group', (t) => {
  t.test('good', (t) => { t.pass(); t.end() });
  t.test('bad', (t) => { t.pass(); t.fail(); t.end() });
  t.end();
});
test('skipped', {skip: true}, (t) => t.end());
test('skips itself', (t) => { t.skip('why'); t.end() });
test('todo', {todo: true}, (t) => { t.fail(); t.end() });
"""
REQUIRE = "const test = require('tape');\n"
GOOD = "test('good', (t) => t.end());\n"

pytestmark = pytest.mark.parametrize("project", ["passive"], indirect=True)


@pytest.fixture(autouse=True)
def runners(project, monkeypatch):
    if not (MODULES / "mocha").exists():
        pytest.skip("needs `npm install --no-package-lock` in tests/kernel/runner/results")
    monkeypatch.setenv("PATH", str(MODULES / ".bin"), prepend=":")
    (project.path / "node_modules").symlink_to(MODULES)


@pytest.mark.parametrize(
    "script", ["mocha -R dot | cat", "mocha --parallel -j2", "mocha --no-warnings -R json"]
)
def test_mocha_names_each_test_however_it_runs(project, script):
    project.write("package.json", f'{{"scripts": {{"test": "{script}"}}}}')
    project.write("test/a.js", MOCHA)
    project.write("test/b.mjs", "await 0; it('module', () => {})")
    assert project.counts("npm test --no-update-notifier") == (2, 1, 2)
    assert project.results.passed == ("test/a.js > group > good", "test/b.mjs > module")
    assert (project.results.failed, project.obstacle) == (("test/a.js > group > bad",), None)


@pytest.mark.parametrize(
    ("hook", "failed"), [("before", "ab"), ("beforeEach", "ab"), ("afterEach", "ab"), ("after", "b")]
)
def test_a_failing_mocha_hook_fails_its_tests(project, hook, failed):
    tests = "it('a', () => {}); it('b', () => {}); it('left out', () => {})"
    project.write("test/a.js", f"describe('g', () => {{ {hook}(() => {{ throw Error() }}); {tests} }})")
    assert project.counts("mocha --grep left --invert") == (2 - len(failed), len(failed), 0)
    assert project.results.failed == tuple(f"test/a.js > g > {name}" for name in failed)


def test_mochas_ways_to_run_fewer_or_more_tests(project):
    project.write("test/a.js", MOCHA)
    assert project.counts("mocha --bail") == (1, 1, 0)
    assert project.counts("mocha --dry-run") == (0, 0, 4)
    project.write("test/b.js", "let n = 0; it.only('retried', () => { if (!n++) throw Error() })")
    assert project.counts("mocha --retries 1") == (1, 0, 0)


@pytest.mark.parametrize("options", ["| cat", "--parallel -j2"])
def test_a_file_that_mocha_cannot_load_is_named(project, options):
    project.write("test/a.js", "it('good', () => {})")
    project.write("test/b.js", "require('absent')")
    results = project.read(f"mocha {options}")
    assert (results.unloadable, results.cut_short) == (("test/b.js",), False)


@pytest.mark.parametrize(
    ("script", "text"),
    [
        ("mocha a.js", "it('good', () => {}); it('leaves', () => process.exit(0))"),
        ("mocha a.js", "it('good', () => {}); process.exit(0)"),
        ("mocha absent.js | cat", ""),
        ("node a.js", REQUIRE + GOOD + "process.exit(0)"),
        ("node a.js | cat", REQUIRE + "test('leaves', () => process.exit(0));" + GOOD),
    ],
)
def test_leaving_early_is_cut_short(project, script, text):
    project.write("a.js", text)
    assert project.read(script).cut_short


def test_a_run_that_a_test_starts_is_not_counted(project):
    project.write("inner.js", REQUIRE + TAPE)
    start = "require('child_process').spawnSync('node', ['inner.js'], {stdio: 'inherit'})"
    in_process = "const m = new (require('mocha'))(); m.addFile('own.js'); m.run(() => done())"
    project.write("own.js", MOCHA)
    project.write("a.js", f"it('starts', (done) => {{ {start}; {in_process} }}).timeout(0)")
    project.write("b.js", REQUIRE + f"test('starts', (t) => {{ {start}; t.end() }})")
    assert project.counts("mocha a.js && node b.js") == (2, 0, 0)


@pytest.mark.parametrize("script", ["node a.js", "tape a.js | tail -1", "tape a.mjs"])
def test_tape_names_each_test_however_it_runs(project, script):
    project.write("a.js", REQUIRE + TAPE)
    project.write("a.mjs", "import test from 'tape';\n" + TAPE)
    assert project.counts(script) == (1, 2, 3)
    assert (project.results.passed, project.results.failed) == (("group > good",), ("group", "group > bad"))


@pytest.mark.parametrize("body", ["throw Error()", "t.plan(2); t.pass()", "t.plan(2); t.pass(); t.end()", ""])
def test_a_tape_test_that_does_not_end_well_has_failed(project, body):
    project.write("a.js", REQUIRE + GOOD + f"test('bad', (t) => {{ {body} }})")
    assert project.counts("node a.js | cat") == (1, 1, 0)


def test_tape_skips_all_but_its_only_test(project):
    project.write("a.js", REQUIRE + GOOD + "test.only('only', (t) => t.end())")
    assert project.counts("node a.js") == (1, 0, 1)


def test_tape_with_a_broken_file_or_none(project):
    project.write("a.js", REQUIRE + GOOD)
    project.write("b.js", "require('absent')")
    assert project.read("tape a.js b.js | cat").unloadable == ("b.js",)
    assert project.read("tape 'absent/*.js'").hidden_failure == "no tests ran"
    assert project.read("tape a.js absent.js").unloadable == ()


def test_a_module_that_a_test_cannot_find_is_not_the_bug(project):
    project.write("a.js", "it('a', () => require('absent'))")
    project.write("b.js", REQUIRE + "test('b', () => require('absent'))")
    assert project.read("mocha a.js; node b.js").unloadable == ("a.js > a", "b")
