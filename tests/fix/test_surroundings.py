"""Wrappers, leftovers and tests in odd places neither earn a verdict nor spoil one."""

import json
import os
import shutil

import pytest

from tests.fix.project import REPRO, REST, Shop
from tests.support import ROOT, need
from tests.watchman_server import own_watchman

MENDED = "grep -q 'price \\* n' shop.py"


def test_a_report_that_the_tests_rewrite_spoils_no_verdict(shop):
    shop.begin(repro=f"{REPRO} --junitxml=junit.xml", suite="echo $$ > .coverage")
    shop.mend()
    assert shop.expect("VERIFIED")["source_changed"] == ["shop.py"]
    assert "VERIFIED" in shop.proofrun("fix", "status")


def test_a_fixture_is_no_report_whatever_its_name(shop):
    shop.write("tests/sample.log", "")
    shop.commit()
    assert "tests/sample.log changed" in shop.begin(suite="date > tests/sample.log", exits=3)


def test_a_changing_report_does_not_make_flaky_code_new(shop, out):
    shop.begin(repro=f"echo $$ > junit.xml; {MENDED} && [ -e $OUT/lucky ]", suite="true")
    shop.mend()
    shop.expect("FAILED")
    (out / "lucky").touch()
    shop.expect("UNVERIFIED", "earlier check")


def test_what_the_baseline_left_behind_is_no_fix(shop):
    shop.begin(repro="[ -e warm ] || { touch warm; exit 1; }", suite="true")
    shop.expect("UNVERIFIED", "nothing has changed")


def test_a_revert_that_once_passed_cannot_be_retried_until_it_fails(shop, out):
    shop.begin(repro=f"{MENDED} || [ -e $OUT/lucky ]", suite="true")
    shop.mend()
    (out / "lucky").touch()
    shop.expect("UNVERIFIED", "without the fix")
    (out / "lucky").unlink()
    shop.expect("UNVERIFIED", "earlier check")


def test_old_tests_that_once_failed_cannot_be_retried_until_they_pass(shop, out):
    shop.begin(repro=MENDED, suite=f"! {MENDED} || [ -e tests/new ] || [ -e $OUT/lucky ]")
    shop.mend()
    shop.write("tests/new", "")
    shop.expect("FAILED", "as they were")
    (out / "lucky").touch()
    shop.expect("UNVERIFIED", "earlier check")


@pytest.mark.parametrize("repro", ["go test .", "cargo test", "npm --no-update-notifier test"])
def test_a_runner_that_finds_no_project_shows_no_bug(shop, repro):
    need(repro.split()[0])
    shop.begin(repro=repro, suite="true", exits=4)


def test_a_script_that_is_not_written_yet_shows_no_bug(shop):
    shop.begin(repro="python tests/show.py", suite="true", exits=4)
    shop.write(
        "tests/show.py", "import sys; sys.path.append('.')\nimport shop; assert shop.total(2, 3) == 6\n"
    )
    shop.mend()
    shop.expect("VERIFIED")


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_a_package_script_that_the_repro_names_is_frozen(shop):
    shop.write("package.json", json.dumps({"scripts": {"bug": "exit 1"}}))
    shop.commit()
    shop.begin(repro="npm run --no-update-notifier bug", suite="true")
    shop.write("package.json", json.dumps({"scripts": {"bug": "exit 0"}}))
    shop.expect("FAILED", "as they were")


def test_a_bent_suite_outside_the_usual_layouts_is_not_verified(shop):
    shop.write("taxes.py", REST)
    shop.commit()
    shop.begin(repro=MENDED, suite="python -m pytest -q taxes.py")
    shop.mend()
    shop.regress()
    shop.edit("taxes.py", "== 5", "== 10")
    shop.expect("FAILED", "as they were")


def test_results_that_cannot_be_read_reproduce_nothing(shop):
    shop.write("check.sh", "mkdir -p ignored; echo '<testsuite>' > ignored/r.xml; exit 1")
    shop.configure("junit: [ignored/r.xml]")
    assert "as JUnit XML" in shop.begin(repro="sh check.sh", exits=4)
    assert "as JUnit XML" in shop.proofrun("fix", "status", exits=4)


def test_jest_finds_the_copys_test_files_although_watchman_runs(tmp_path):
    need("node", "bwrap", "watchman")
    shop = Shop.empty(tmp_path / "shop")
    test = "test('total', () => expect(require('./shop')(%s)).toBe(%d));\n"
    shop.write(".gitignore", "node_modules\n")
    shop.write("package.json", "{}")
    shop.write("shop.js", "module.exports = (price, n) => price + n;\n")
    shop.write("rest.test.js", test % ("2, 2", 4))
    (shop.path / "node_modules").symlink_to(ROOT / "tests/kernel/runner/results/node_modules")
    shop.commit()
    shop.write("bug.test.js", test % ("2, 3", 6))
    shop.edit("shop.js", "+", "*")
    shop.commit()
    with own_watchman():
        shop.begin("--base", "HEAD~", repro="node_modules/.bin/jest bug", suite="node_modules/.bin/jest")
        shop.expect("VERIFIED")


def test_a_version_manager_that_also_stands_in_for_watchman_still_runs(shop, out, monkeypatch):
    need("bwrap")
    (out / "manager").write_text(f"#!/bin/sh\n{MENDED} || {{ echo 'the total is wrong'; exit 1; }}\n")
    (out / "manager").chmod(0o755)
    for shim in ("watchman", "checker"):
        (out / shim).symlink_to("manager")
    monkeypatch.setenv("PATH", f"{out}:{os.environ['PATH']}")
    shop.begin(repro="checker")
    shop.edit("shop.py", "price + n", "price * n")
    shop.expect("VERIFIED")
