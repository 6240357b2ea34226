import pytest

REPORT = """<testsuite name="s"><testcase classname="C" name="good"/>
<testcase classname="C" name="same"/><testcase classname="C" name="same"><error/></testcase>
<testcase name="skipped"><skipped/></testcase></testsuite>"""


def test_a_written_report_names_its_tests(project):
    project.write("source", REPORT)
    assert project.counts("mkdir out; cp source out/r.xml", junit=["**/*.xml"]) == (2, 1, 1)
    assert project.results.failed == ("C::same",)


def test_a_report_from_before_the_run_is_no_test(project):
    project.write("r.xml", REPORT)
    assert project.counts("true", junit=["*.xml"]) == (0, 0, 0)


def test_tests_both_printed_and_reported_count_once(project):
    project.write("test_a.py", "def test_good(): pass\ndef test_bad(): assert 0\n")
    assert project.counts("pytest --junitxml=r.xml", junit=["r.xml"]) == (1, 1, 0)


@pytest.mark.parametrize(
    ("script", "why"),
    [
        ("echo '<!DOCTYPE a [<!ENTITY b \"c\">]><a/>' >r.xml", "entity"),
        ("echo '<testsuite>' >r.xml", "cannot read"),
        ("dd if=/dev/null of=r.xml bs=1048576 seek=65", "64 MiB"),
    ],
)
def test_a_bad_report_is_refused(project, script, why):
    assert project.read(script, junit=["r.xml"]).hidden_failure == "tests failed"
    assert why in str(project.refusal)


def test_a_report_that_a_run_of_the_same_code_left_counts_while_it_is_unchanged(project):
    project.write("source", REPORT)
    project.read("cp source r.xml", junit=["*.xml"])
    earlier = project.reader.junit_digests
    assert project.counts("true", junit=["*.xml"], earlier_junit=earlier) == (2, 1, 1)
    assert project.reader.junit_digests == earlier
    project.write("r.xml", REPORT + "\n")
    assert project.counts("true", junit=["*.xml"], earlier_junit=earlier) == (0, 0, 0)
