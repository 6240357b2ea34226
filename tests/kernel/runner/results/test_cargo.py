import pytest

from tests.support import need

MIXED = """#[test] fn good() { print!("said") }
#[test] fn bad() { panic!("error[E0001]: only a message") }
#[test] #[ignore] fn ignored() {}
#[test] #[should_panic] fn panics() { panic!() }
#[test] fn leaves() { if std::env::var("LEAVE").is_ok() { std::process::exit(0) } }
"""


@pytest.fixture(autouse=True)
def crate(project):
    need("cargo")
    project.write("Cargo.toml", '[package]\nname = "c"\nversion = "0.1.0"\nedition = "2021"\n')
    project.write("src/lib.rs", MIXED)


def test_outcomes_are_told_apart_in_every_format(project):
    for options in ("", "-- --nocapture --test-threads=1", "-q"):
        is_quiet = options == "-q" and not project.thorough
        assert project.counts(f"cargo test {options}") == (3, 1, 1)
        assert project.results.failed == ("bad" if is_quiet else "c src/lib.rs::bad",)
        assert is_quiet or len(project.results.passed) == 3
        assert project.obstacle is None
    assert project.counts("cargo test --lib nothing") == (0, 0, 0)
    assert project.read("LEAVE=1 cargo test --lib leaves").cut_short
    assert project.read("LEAVE=1 cargo test -q --lib leaves").cut_short


def test_targets_add_up_and_doctests_lose_their_line_numbers(project):
    project.write("src/lib.rs", "/// ```\n/// c::f();\n/// ```\npub fn f() {}\n")
    assert project.read("cargo test").passed == ("c doc::src/lib.rs - f",)


def test_a_crate_that_does_not_compile_is_an_obstacle(project):
    project.write("src/lib.rs", "#[test] fn t() { absent() }\n")
    assert project.read("cargo test").unloadable == ("c",)
    assert project.obstacle


def test_nextest_is_read_with_its_retries(text_reader):
    output = """    Starting 3 tests across 1 binary (1 test skipped)
        PASS [   0.018s] (1/3) c good
  TRY 1 FAIL [   0.010s] (───) c flaky
  TRY 2 PASS [   0.010s] (2/3) c flaky
     SIGABRT [   0.140s] (3/3) c::it tests::bad
    test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out; finished in 0.13s
     Summary [   0.144s] 3 tests run: 2 passed (1 flaky), 1 failed, 1 skipped
     SIGABRT [   0.140s] (3/3) c::it tests::bad
"""
    text_reader.feed(output.encode(), 2)
    results = text_reader.results(100)
    assert (results.passed, results.failed) == (("c::flaky", "c::good"), ("c::it::tests::bad",))
    assert results.skipped_count == 1


def test_targets_keep_their_names_when_doctests_run_in_two_parts(project):
    project.write("Cargo.toml", '[package]\nname = "c"\nversion = "0.1.0"\nedition = "2024"\n')
    project.write(
        "src/lib.rs",
        "/// ```\n/// ```\n/// ```compile_fail\n/// no\n/// ```\npub fn f() {}\n#[test] fn t() {}\n",
    )
    assert "c src/lib.rs::t" in project.read("cargo test >later; cat later").passed
