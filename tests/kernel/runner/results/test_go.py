import tempfile

import pytest

from tests.support import need

MIXED = """package a
import ("fmt"; "syscall"; "os"; "testing")
func TestGood(t *testing.T) { fmt.Print("PASS\\nno line end") }
func TestParts(t *testing.T) { t.Run("bad", func(t *testing.T) { t.Fail() }) }
func TestSkipped(t *testing.T) { t.Skip() }
func TestLeaves(t *testing.T) { if os.Getenv("LEAVE") != "" { syscall.Exit(0) } }
func TestPrintsARun(t *testing.T) { fmt.Println("--- FAIL: TestInner (0.00s)\\nFAIL\\nFAIL\\tinner\\t0.1s") }
"""


@pytest.fixture(autouse=True)
def module(project, monkeypatch):
    need("go")
    monkeypatch.setenv("GOCACHE", f"{tempfile.gettempdir()}/proofrun-tests-go-cache")
    project.write("go.mod", "module m\ngo 1.19\n")
    project.write("a/a_test.go", MIXED)
    project.write("b/b.go", "package b\n")


@pytest.mark.parametrize("options", ["", "-v", "-json"])
def test_outcomes_are_told_apart(project, options):
    counts = project.counts(f"go vet ./... && go test {options} -run 'Good|Parts|Skipped' ./...")
    assert project.results.failed == ("m/a::TestParts", "m/a::TestParts/bad")
    assert counts == ((1, 2, 1) if options or project.thorough else (0, 2, 0))
    assert project.obstacle is None


def test_a_passing_package_counts_and_is_not_cached_when_it_matters(project):
    assert project.counts("go test -run Good ./a >/dev/null; go test -run Good ./a") == (1, 0, 0)
    assert ("(cached)" in project.output) != project.thorough


@pytest.mark.parametrize("arguments", ["-run Nothing ./a", "./b", "-list . ./...", "-v -list=Nothing ./a"])
def test_a_run_of_no_test_is_recognised(project, sampler, arguments):
    assert project.counts(f"go test {arguments}") == (0, 0, 0)


def test_a_run_counts_after_a_listing_and_without_its_result_lines(project, sampler):
    assert project.counts("go test -list . ./a; echo test -run Good ./a | xargs go") == (1, 0, 0)
    assert project.counts("go test -v -run Good ./a | sed 's/--- PASS.*//'") == (1, 0, 0)


@pytest.mark.parametrize("rest", [">log; go test -run Good ./a", ">log && tail -n1 log", "| grep ^ok"])
def test_a_verbose_run_whose_output_goes_elsewhere_owes_no_ending(project, sampler, rest):
    assert not project.read(f"go test -v -run Good ./a {rest}").cut_short


@pytest.mark.linux
def test_leaving_early_is_cut_short(project):
    assert project.read("LEAVE=1 go test -v -run 'Good|Leaves' ./a").cut_short
    project.write("a/init_test.go", 'package a\nimport "os"\nfunc init() { os.Exit(0) }\n')
    assert project.read("go test -v ./a").cut_short
    assert project.read("cd a && go test").cut_short


def test_a_run_that_a_test_prints_does_not_count(project):
    assert project.counts("go test -v -run 'Good|Prints' ./a") == (2, 0, 0)


def test_a_package_that_does_not_compile_is_unloadable(project):
    project.write("a/more_test.go", "package a\nvar x = absent\n")
    assert project.read("go test ./a").unloadable == ("m/a",)


def test_saved_flags_still_apply(project):
    project.sh("go env -w GOFLAGS=-run=Good")
    assert project.counts("go test ./a") == (1, 0, 0)


def test_a_second_run_of_a_package_does_not_erase_a_failure(project):
    assert project.counts("go test -run Parts ./a; go test -run Good ./a") == (1, 2, 0)
