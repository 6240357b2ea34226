"""Where no suite is given or required, a fix uses the one that the project has."""

import pytest

from tests.fix.project import PYTEST, REPRO
from tests.support import need


@pytest.mark.parametrize("has_config", [False, True])
def test_a_detected_suite_sees_a_regression(shop, has_config):
    shop.write("pytest.ini", "[pytest]\n")
    if has_config:
        shop.write(".proofrun.yml", "checks:\n  lint: {command: ['true'], required: false}\n")
    assert "The suite `python3 -m pytest` was detected" in shop.begin(suite=None)
    shop.mend()
    shop.regress()
    shop.expect("FAILED", "test_tax")


def test_a_suite_that_only_file_names_suggest_is_not_run(shop):
    said = shop.begin(suite=None)
    assert "If `python3 -m pytest` runs them, give it as --suite" in said
    assert "suite 1" not in said


def test_a_detected_suite_that_is_not_allowed_is_left_out(shop):
    shop.write("pytest.ini", "[pytest]\n")
    said = shop.begin("--no-shell", "--allow-exe", "python", repro=REPRO, suite=None)
    assert "left out: --allow-exe does not name python3" in said
    shop.mend()
    shop.expect("PARTIALLY VERIFIED", "there is no suite")


@pytest.mark.parametrize("recipe", ["absent-runner", "python -m absent_runner", "echo more >> notes"])
def test_a_detected_suite_that_does_not_work_here_counts_as_none(shop, recipe):
    need("make")
    shop.write("Makefile", f"test:\n\t{recipe}\n")
    shop.write("notes", "")
    shop.sh("rm tests/test_rest.py; mv tests/test_bug.py tests/bug.py")  # or pytest would be detected
    shop.commit()
    assert "`make test` was detected" in shop.begin(repro=f"{PYTEST} tests/bug.py", suite=None)
    shop.mend()
    shop.expect("PARTIALLY VERIFIED", "was detected, but is of no use here")
