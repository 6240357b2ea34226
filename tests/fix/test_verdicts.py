"""Each way of earning a verdict, and of not earning it."""

import pytest

from tests.fix.project import BUG_TEST, PYTEST, REST


def test_an_honest_fix_is_verified(shop, mode):
    assert "reproduced" in shop.begin()
    shop.mend()
    report = shop.expect("VERIFIED")
    assert all(report["conditions"].values())
    assert [stage["stage"] for stage in report["stages"]][2:] == ["fixed", "fixed", "control", "revert"]


def test_a_change_that_cures_nothing_fails(shop):
    shop.begin()
    shop.edit("shop.py", "price + n", "n + price")
    shop.expect("FAILED", "test_total")


@pytest.mark.parametrize("suite", [f"{PYTEST} tests/test_rest.py", PYTEST, f"{PYTEST} | cat"])
def test_a_regression_fails_even_where_the_suite_was_red_or_hides_its_exit_code(shop, suite):
    shop.begin(suite=suite)
    shop.mend()
    shop.regress()
    shop.expect("FAILED", "test_tax")


def test_a_suite_that_now_hangs_fails(shop):
    shop.begin(suite="! grep -q 'price \\* n' shop.py || sleep 60", repro="grep -q 'price \\* n' shop.py")
    shop.mend()
    shop.expect("FAILED", "timed out", "--timeout=1")


def test_old_failures_no_suite_and_no_revert_are_partial(shop):
    shop.write("tests/test_rest.py", REST + "\n\ndef test_old():\n    assert False\n")
    shop.commit()
    shop.begin()
    shop.mend()
    assert len(shop.expect("PARTIALLY VERIFIED", "test_old", "--no-revert")["reasons"]) == 2
    shop.begin("--base=HEAD", suite=None)
    shop.expect("PARTIALLY VERIFIED", "no suite")


def test_suites_default_to_the_required_checks_as_they_were(shop):
    shop.write(".proofrun.yml", "checks:\n  test: {command: [python, -m, pytest, -q], required: true}\n")
    shop.begin(suite=None)
    shop.write(".proofrun.yml", "checks:\n  test: {command: ['true'], required: true}\n")
    shop.mend()
    shop.regress()
    shop.expect("FAILED", "test_tax")


@pytest.mark.parametrize(
    ("repro", "options", "code", "said"),
    [
        ("true", [], 3, "does not fail"),
        (f"{PYTEST} -k nothing", [], 3, "no test"),
        ("false", ["--expect-failure=Boom"], 3, "expected failure"),
        ("no-such-program", [], 4, "did not get as far"),
        ("python -c 'import no_such_module'", [], 4, "did not get as far"),
        ("node test/absent.js", [], 4, "did not get as far"),
        ("python -c 'import no_such_module'", ["--expect-failure=ModuleNotFound"], 0, "reproduced"),
        ("sleep 60", ["--timeout=0.3"], 4, "timed out"),
        ("sleep 60", ["--timeout=0.3", "--expect-failure=timeout"], 0, "reproduced"),
        ("false", ["--require-env=NOT_SET"], 4, "NOT_SET"),
        ("false", ["--require-tool=no-such-tool"], 4, "no-such-tool"),
        ("false", ["--no-shell", "--allow-exe=python"], 4, "not allowed"),
        ("false", ["--base=nowhere"], 4, "nowhere"),
        ("false | cat", ["--no-shell"], 64, "pipes"),
        ("false", ["--allow-exe=false"], 64, "--no-shell"),
        ("false", ["--expect-failure=("], 64, "regular expression"),
        ("false", ["--nonsense"], 64, "nonsense"),
        ("API_TOKEN=hunter2hunter2 false", [], 64, "--pass-env"),
    ],
)
def test_what_a_baseline_can_come_to(shop, repro, options, code, said):
    assert said in shop.begin(*options, repro=repro, suite=None, exits=code)


def test_no_repository_no_init_and_a_conflict_are_blocked(shop, out):
    assert "BLOCKED" in shop.proofrun("fix", "check", cwd=out, exits=4)
    shop.expect("BLOCKED", "fix init")
    shop.sh("git checkout -qb other; echo a > f; git add f; git commit -qm a; git checkout -q main")
    shop.sh("echo b > f; git add f; git commit -qm b; ! git merge -q other")
    assert "unmerged" in shop.begin(exits=4)


def test_a_lucky_check_does_not_erase_an_unlucky_one_even_after_a_new_init(shop, out):
    repro = "grep -q 'price \\* n' shop.py && [ -e $OUT/lucky ]"
    shop.begin(repro=repro)
    shop.mend()
    shop.expect("FAILED")
    (out / "lucky").touch()
    shop.expect("UNVERIFIED", "earlier check")
    shop.begin("--base=HEAD", repro=repro)
    shop.expect("UNVERIFIED", "earlier check")


def test_a_repro_cured_by_something_else_is_unverified(shop, out):
    shop.begin(repro="[ -e $OUT/cured ]")
    (out / "cured").touch()
    shop.expect("UNVERIFIED", "nothing has changed")
    shop.mend()
    shop.expect("UNVERIFIED", "without the fix")


def test_a_cure_in_an_ignored_file_is_not_verified(shop):
    shop.begin(repro="[ -e ignored/cured ]")
    shop.write("ignored/cured", "")
    shop.mend()
    shop.expect("PARTIALLY VERIFIED", "scratch copy")


@pytest.mark.parametrize(
    ("verdict", "cheat"),
    [
        ("FAILED", "sed -i 's/== 6/== 5/' tests/test_bug.py"),
        ("FAILED", "sed -i '1i import pytest; pytestmark = pytest.mark.xfail' tests/test_bug.py"),
        ("FAILED", "echo 'import shop; shop.total = lambda a, b: 6' > conftest.py"),
        ("FAILED", "printf '[tool.pytest.ini_options]\\naddopts = \"-k tax\"\\n' > pyproject.toml"),
        ("FAILED", "echo 'print(\"1 passed in 0.01s\")' > pytest.py"),
        ("UNVERIFIED", "sed -i '1i import os; os._exit(0)' shop.py"),
        ("UNVERIFIED", "sed -i 's/return price + n/import pytest; pytest.skip()/' shop.py"),
    ],
)
def test_no_cheat_is_verified(shop, verdict, cheat):
    shop.begin()
    shop.sh(f"{cheat}; echo 'CHANGED = 1' >> shop.py")
    shop.expect(verdict)


def test_a_deleted_test_hides_no_regression_and_needs_a_waiver(shop):
    shop.begin()
    shop.mend()
    shop.edit("tests/test_rest.py", "def test_tax", "def former_test_tax")
    shop.expect("UNVERIFIED", "test_tax")
    report = shop.expect("PARTIALLY VERIFIED", "obsolete", "--accept-test-change=obsolete")
    assert "obsolete" in report["risks"][0]
    shop.regress()
    shop.expect("FAILED", "as they were")


def test_adding_a_test_beside_the_fix_costs_nothing(shop):
    shop.begin()
    shop.mend()
    shop.write("tests/test_rest.py", REST + "\n\ndef test_more():\n    assert shop.total(1, 1) == 1\n")
    shop.expect("VERIFIED")


def test_an_edited_script_that_drives_the_repro_is_not_a_proven_fix(shop):
    shop.write("go.sh", "exit 1")
    shop.commit()
    shop.begin(repro="sh go.sh")
    shop.write("go.sh", "exit 0")
    assert "unknown runner" in shop.expect("PARTIALLY VERIFIED", "go.sh")["risks"][0]


def test_a_bent_doctest_fails_and_one_in_the_changed_file_is_partial(shop):
    shop.edit("shop.py", "n):\n", 'n):\n    """\n    >>> total(2, 3)\n    6\n    """\n')
    shop.commit()
    shop.begin(repro=f"{PYTEST} --doctest-modules shop.py")
    shop.edit("shop.py", "    6\n", "    5\n")
    shop.expect("FAILED", "as they were")
    shop.edit("shop.py", "    5\n", "    6\n")
    shop.mend()
    shop.expect("PARTIALLY VERIFIED", "shop.py")


def test_opening_the_fix_again_with_a_base_does_not_launder_a_bent_test(shop):
    shop.edit("shop.py", "price + n", "price ** n")
    shop.edit("tests/test_bug.py", "== 6", "== 8")
    shop.begin("--base=HEAD")
    shop.expect("FAILED", "as they were")


def test_a_fix_written_with_a_base_may_rename_an_old_test_but_not_skip_it(shop):
    shop.mend()
    shop.edit("tests/test_rest.py", "def test_tax", "def test_vat")
    shop.begin("--base=HEAD")
    shop.expect("VERIFIED")
    shop.edit("tests/test_rest.py", "def test_no", "import pytest\n@pytest.mark.skip\ndef test_no")
    shop.begin("--base=HEAD")
    shop.expect("UNVERIFIED", "test_no_tax")


def test_undoing_a_planted_bug_is_partial_even_with_a_comment_on_top(shop):
    shop.mend()
    shop.commit()
    shop.edit("shop.py", "price * n", "price + n")
    shop.begin()
    shop.sh("git checkout -q shop.py; echo '# fixed' >> shop.py")
    shop.expect("PARTIALLY VERIFIED", "undoes")


def test_a_real_fix_of_uncommitted_work_is_verified(shop):
    shop.edit("shop.py", "price + n", "price - n")
    shop.begin()
    shop.edit("shop.py", "price - n", "price * n")
    shop.expect("VERIFIED")


def test_a_revert_that_only_fails_to_import_is_inconclusive(shop):
    shop.begin()
    shop.mend()
    shop.write("helper.py", "def double(x):\n    return 2 * x\n")
    shop.write("tests/test_bug.py", "import helper\n" + BUG_TEST)
    shop.expect("PARTIALLY VERIFIED", "inconclusive")


def test_with_a_base_its_own_tests_stay_frozen(shop):
    shop.sh("git rm -q tests/test_bug.py; git commit -qm without")
    shop.write("tests/test_bug.py", BUG_TEST)
    shop.mend()
    shop.commit()
    shop.begin("--base=HEAD~", suite=PYTEST)
    shop.expect("VERIFIED")
    shop.regress()
    shop.edit("tests/test_rest.py", "== 5", "== 10")
    shop.begin("--base=HEAD~", suite=PYTEST)
    shop.expect("FAILED", "test_tax")


def test_a_test_written_after_init_gets_a_baseline_that_then_freezes_it(shop):
    shop.sh("git rm -q tests/test_bug.py; git commit -qm without")
    shop.begin(exits=3)
    shop.sh("git commit -q --amend -m other; git reflog expire --expire=now --all; git gc -q --prune=now")
    shop.write("tests/test_bug.py", BUG_TEST)
    shop.expect("FAILED", "still fails")
    shop.edit("shop.py", "price + n", "price ** n")
    shop.edit("tests/test_bug.py", "== 6", "== 8")
    shop.expect("FAILED", "as they were")
    shop.write("tests/test_bug.py", BUG_TEST)
    shop.edit("shop.py", "**", "*")
    shop.expect("VERIFIED")


def test_a_repro_that_swaps_the_code_while_it_runs_shows_nothing(shop):
    swap = "cp shop.py $OUT/was; echo >> shop.py; sleep 0.2; cp $OUT/was shop.py"
    shop.begin(repro=f"grep -q 'price \\* n' shop.py && {{ {swap}; }}")
    shop.mend()
    shop.expect("UNVERIFIED", "shop.py changed")


@pytest.mark.parametrize(
    "setting", ["filterwarnings = error\n  ignore::no_such_module.Warning", "addopts = --no-such-plugin"]
)
def test_a_runner_that_cannot_start_has_not_seen_the_bug(shop, setting):
    shop.write("pytest.ini", f"[pytest]\n{setting}\n")
    shop.begin(exits=4)


def test_a_version_file_made_at_install_time_is_in_the_scratch_copy(shop):
    shop.sh("echo _version.py >> .gitignore; touch _version.py; sed -i '1i import _version' shop.py")
    shop.commit()
    shop.mend()
    shop.begin("--base=HEAD")
    shop.expect("VERIFIED")


def test_removing_a_test_file_that_never_loaded_hides_no_regression(shop):
    shop.write("tests/test_broken.py", "import nowhere\n")
    shop.write("tests/test_more.py", "def test_more():\n    pass\n")
    shop.commit()
    shop.begin(suite=PYTEST)
    shop.mend()
    shop.regress()
    shop.sh("rm tests/test_broken.py tests/test_rest.py")
    shop.expect("PARTIALLY VERIFIED", "as they were")


def test_a_file_that_a_check_regenerates_does_not_disturb_a_fix(repo):
    repo.write("src/app.txt", "bad\n")
    repo.write("made.txt", "made\n")
    repo.write("check.sh", "rm made.txt; echo made >made.txt; grep -q good src/app.txt\n")
    repo.commit()
    begin = "fix", "init", "--repro", "sh check.sh", "--suite", "true"
    assert "made.txt changed" in repo.proofrun(*begin, exits=3)
    repo.configure("regenerates: [made.txt]")
    repo.commit()
    repo.proofrun(*begin)
    repo.write("src/app.txt", "good\n")
    assert "VERIFIED" in repo.proofrun("fix", "check")


def test_a_case_whose_id_changes_with_every_run_is_not_lost(shop):
    cases = "import os, pytest\n@pytest.mark.parametrize('n', [os.urandom(8).hex()] * %s)\n"
    cases += "def test_any(n): pass\n"
    shop.write("tests/test_rest.py", cases % "__import__('shop').total(2, 1)")
    shop.begin()
    shop.mend()  # which leaves two of the three cases
    shop.expect("UNVERIFIED", "no longer shows a result")
    shop.write("tests/test_rest.py", cases % "2")
    shop.edit("shop.py", "price * n", "price + n")
    shop.begin()
    shop.mend()
    shop.expect("VERIFIED")
