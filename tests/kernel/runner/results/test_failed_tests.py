"""Each runner says where a test failed, and can be held to the tests that failed."""

import shutil
import sys
from pathlib import Path

import pytest

from tests.kernel.runner.results.conftest import Project

MODULES = Path(__file__).with_name("node_modules")
GROUPS = """describe("a (group)", () => {
  it("good", () => {});
  it("bad [1]", () => {
    throw new Error("here");
  });
  it("bad [1] not", () => {});
});
"""
PYTHON = """import unittest
class T(unittest.TestCase):
    def test_bad(self):
        self.fail("here")
    def test_bad_not(self):
        pass
"""
TAPE = """const test = require("tape");
test("good", (t) => { t.pass(); t.end(); });
test("bad", (t) => {
  t.fail("here"); t.end();
});
"""
GO = """package a
import "testing"
func TestBad(t *testing.T) {
	t.Error("here")
}
func TestBadNot(t *testing.T) {}
"""
RUST = """#[test] fn bad_not() {}
#[test]
fn bad() {
    panic!("here");
}
"""
NODE_TEST = 'const { describe, it } = require("node:test"); ' + GROUPS
GO_MODULE = {"go.mod": "module example.com/m\n"}
CRATE = {"Cargo.toml": '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n'}
CASES = {
    "pytest": (f"{sys.executable} -m pytest", "t/test_a.py", PYTHON, {}),
    "xdist": (f"{sys.executable} -m pytest -p xdist -n1", "t/test_a.py", PYTHON, {}),
    "unittest": (f"{sys.executable} -m unittest", "test_a.py", PYTHON, {}),
    "node:test": ("node --test t/a.test.js", "t/a.test.js", NODE_TEST, {}),
    "jest": ("node_modules/.bin/jest --watchman=false", "t/a.test.js", GROUPS, {"package.json": "{}"}),
    "vitest": ("node_modules/.bin/vitest run --globals --no-cache", "t/a.test.js", GROUPS, {}),
    "mocha": ("node_modules/.bin/mocha t", "t/a.test.js", GROUPS, {}),
    "tape": ("node_modules/.bin/tape t/a.js", "t/a.js", TAPE, {}),
    "go": ("go test -v ./...", "a/a_test.go", GO, GO_MODULE),
    "cargo": ("cargo test --lib --offline", "src/lib.rs", RUST, CRATE),
}


@pytest.mark.parametrize("runner", CASES)
def test_a_failed_test_has_its_place_and_runs_alone(runner, tmp_path, monkeypatch):
    script, file, source, others = CASES[runner]
    if not shutil.which(script.split()[0].replace("node_modules", str(MODULES))):
        pytest.skip(f"{runner} is not installed")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    project = Project(tmp_path / "project", thorough=False)
    for name, text in {file: source, **others}.items():
        project.write(name, text)
    if "node_modules" in script:
        (project.path / "node_modules").symlink_to(MODULES)
    whole = project.read(script)
    failed = project.reader.failed_tests
    assert whole.passed_count
    assert [(test.name, test.file, test.line) for test in failed] == [(*whole.failed, file, 4)]
    again = project.read(script, only=failed)
    assert (again.failed, again.passed_count, again.cut_short) == (whole.failed, 0, False)


def test_a_junit_file_gives_the_place_but_selects_nothing(tmp_path):
    project = Project(tmp_path / "project", thorough=False)
    project.write("in", '<testcase classname="A" name="b" file="in" line="7"><failure/></testcase>')
    project.read("cp in out.xml", junit=("out.xml",))
    (test,) = project.reader.failed_tests
    assert (test.name, test.file, test.line, test.runner) == ("A::b", "in", 7, "")
