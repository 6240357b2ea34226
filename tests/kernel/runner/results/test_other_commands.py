import pytest


@pytest.mark.parametrize(
    "output",
    [
        "All checks passed!\nFound 2 errors in 1 file (checked 3 source files)",
        pytest.param("running 3 tests\nOK", marks=pytest.mark.linux),
        "2 warnings in 0.3s",
        "===== ERRORS =====\nERROR build.py",
        "✔ built (3ms)\n✖ 2 problems (0 errors, 2 warnings)",
        "TAP version 13\n# Subtest: a\nok 1 - a\n1..1",
        "....   [ 50%]",
    ],
)
def test_lookalike_output_is_not_recognised(text_reader, output):
    text_reader.feed(output.encode(), 1)
    assert text_reader.results(0) is None


def test_listening_leaves_the_environment_alone(text_reader):
    assert text_reader.env == {}


def test_streams_do_not_break_each_others_lines(text_reader):
    for chunk, stream in ((b"Ran 2 te", 2), (b"noise", 1), (b"sts in 0.1s\r\n\r\n\x1b[32mOK\x1b[0m", 2)):
        text_reader.feed(chunk, stream)
    assert text_reader.results(0).passed_count == 2


@pytest.mark.parametrize("project", ["passive"], indirect=True)
@pytest.mark.parametrize(
    ("script", "is_obstacle"),
    [
        ("no-such-tool", True),
        ("python -m absent", True),
        ("python -c 'import absent'", True),
        ("python -c 'def'", True),
        ("node -e 'require(\"absent\")'", True),
        ("python -c 'assert 0, \"ImportError: x\"'", False),
        ("python -c 'try: import absent\nexcept ImportError: assert 0'", False),
        ("node -e 'JSON.parse(\"{x\")'", False),
        ("node absent.js", False),
        ("false", False),
    ],
)
def test_obstacles_are_told_from_failures(project, script, is_obstacle):
    project.read(script)
    assert bool(project.obstacle) == is_obstacle


def test_pytest_sugars_list_of_counts_is_a_summary(text_reader):
    text_reader.feed(b"Results (0.05s):\r\n\x1b[32m       7 passed\x1b[0m\r\n       1 skipped\r\n", 1)
    results = text_reader.results(0)
    assert (results.passed_count, results.skipped_count, results.hidden_failure) == (7, 1, None)
