"""Everything around the verdict: its life, its report, and what the commands are given."""

import json
import subprocess

import pytest

from proofrund.fix.index import Fixes
from proofrund.fix.records import FixEntry
from proofrund.fix.rules import VERIFIED
from proofrund.fix.verdict import judge
from proofrund.kernel.worktree import Worktree
from proofrund.log_format import LOG_FORMAT
from tests.fix.project import REST
from tests.support import until

QUICK = {"repro": "grep -q 'price \\* n' shop.py", "suite": "true"}


@pytest.fixture
def verified(shop):
    shop.begin(**QUICK)
    shop.mend()
    shop.expect("VERIFIED")
    return shop


def test_a_verdict_goes_stale_with_the_files_and_not_with_a_commit(verified):
    verified.commit()
    assert "VERIFIED" in verified.proofrun("fix", "status")
    verified.write("new", "")
    assert "VERIFIED" not in verified.proofrun("fix", "status", exits=3)
    assert verified.json("fix", "status", exits=3)["verdict"] == "STALE"
    verified.sh("rm new")
    verified.proofrun("fix", "status")


def test_it_shows_beside_the_checks_without_gating_until_it_is_closed(shop):
    shop.proofrun("run", "test", "--", "true")
    shop.begin(**QUICK)
    assert "UNVERIFIED" in shop.proofrun("status", "--strict")
    assert until(lambda: shop.proofrun("prompt") == "PASS, fix UNVERIFIED\n")
    assert json.loads(shop.sh("proofrun watch --json | head -1"))["fix"]["verdict"] == "UNVERIFIED"
    shop.proofrun("fix", "close")
    assert "fix" not in shop.proofrun("status")


def test_no_attempt_is_erased(verified):
    verified.begin(repro="false", suite=None)
    verified.expect("FAILED")
    listed = verified.proofrun("fix", "list")
    assert (listed.count("VERIFIED"), listed.count("FAILED")) == (1, 1)
    assert "fix " in verified.proofrun("log")


def test_a_broken_chain_is_judged_first(verified):
    verified.log.write_text(verified.log.read_text().replace("shop.py", "chop.py"))
    for verb in ("status", "check"):
        assert "does not verify" in verified.proofrun("fix", verb, exits=3)


def test_a_report_validates_anywhere_and_no_edit_of_it_does(verified, out):
    report = verified.json("fix", "status")

    def validate(document, exits):
        (out / "report").write_text("\ufeff" + json.dumps(document, indent=1, sort_keys=True))
        return verified.proofrun("fix", "validate", "report", cwd=out, env={"HOME": str(out)}, exits=exits)

    assert "VERIFIED" in validate(report, 0)
    records = report["records"]
    for edit in (
        {"verdict": "FAILED"},
        {"risks": []},
        {"records": records[:-1]},
        {"records": records[:2] + records[3:]},
        {"records": [line.replace('"exit_code":1', '"exit_code":2') for line in records]},
        {"records": [], "signature": None},
        {"signature": "00" * 64},
        {"praise": "added"},
    ):
        assert "not valid" in validate(report | edit, 3)


def test_without_any_one_of_its_records_a_fix_is_not_verified(shop):
    shop.write("tests/test_rest.py", REST + "# one\n")
    shop.mend()
    shop.begin("--base=HEAD", **QUICK)
    shop.write("tests/test_rest.py", REST + "# two\n")
    shop.expect("VERIFIED", "", "--reruns=2")
    records, _ = Worktree(bytes(shop.path), LOG_FORMAT).log.read_all()
    opened, *entries = [record.entry for record in records if isinstance(record.entry, FixEntry)]
    assert len(entries) == 14
    for left_out in range(len(entries)):
        fixes = Fixes()
        for entry in (opened, *entries[:left_out], *entries[left_out + 1 :]):
            fixes.add(entry)
        fix = fixes.open_in("")
        assert judge(fix, fix.check_of("")).verdict is not VERIFIED


def test_a_dry_run_runs_and_writes_nothing(shop, out):
    def state():
        return shop.sh("find . -type f | sort | xargs cksum")

    before = state()
    shop.begin("--dry-run", repro="touch $OUT/ran; false")
    assert state() == before
    shop.begin(repro="[ -e $OUT/armed ] && touch $OUT/ran")
    (out / "armed").touch()
    before = state()
    assert "dry run" in shop.proofrun("fix", "check", "--dry-run")
    assert (state(), (out / "ran").exists()) == (before, False)


def test_secrets_reach_commands_only_by_name_and_are_never_stored(shop, out, home):
    env = {"API_TOKEN": "hunter2hunter2", "DB_PASSWORD": "swordfish99", "PLAIN": "kept"}
    repro = "echo $API_TOKEN,$DB_PASSWORD,$PLAIN | tee $OUT/seen; false"
    shop.begin("--pass-env=API_TOKEN", repro=repro, suite=None, env=env)
    assert (out / "seen").read_text() == "hunter2hunter2,,kept\n"
    assert subprocess.run(["grep", "-r", "hunter2", shop.path, home]).returncode == 1


def test_commands_run_in_the_folder_given(shop, out):
    shop.proofrun("fix", "init", "--dir", shop.path / "tests", "--repro", "! [ -e test_bug.py ]", cwd=out)
    assert "UNVERIFIED" in shop.proofrun("fix", "status", "--dir", shop.path, cwd=out, exits=3)


def test_a_check_killed_during_the_revert_leaves_the_files_as_they_were(shop, out):
    def state():
        stat = (shop.path / "shop.py").stat()
        return stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns, (shop.path / "shop.py").read_bytes()

    shop.begin(repro=QUICK["repro"] + " || { [ -e $OUT/armed ] && touch $OUT/in && sleep 60; }")
    shop.mend()
    before = state()
    (out / "armed").touch()
    with shop.start("fix", "check", "--reruns=1") as check:
        until((out / "in").exists)
        assert state() == before
        check.kill()
    shop.proofrun("fix", "status", exits=3)
    (out / "armed").unlink()
    shop.expect("VERIFIED")


@pytest.mark.parametrize(
    ("command", "code", "shown"),
    [
        ("python -m pytest -q tests/test_rest.py", 0, "PASS    (exit 0, "),
        ("python -m pytest -q", 1, "2 passed, 1 failed: tests/test_bug.py::test_total"),
        ("python -m pytest -q | cat", 1, "tests failed"),
        ("python -m pytest -q --collect-only", 1, "no tests ran"),
    ],
)
def test_ordinary_receipts_count_tests(shop, command, code, shown):
    shop.proofrun("run", "test", "--", "sh", "-c", command, exits=code)
    assert shown in shop.proofrun("status", "--strict", exits=code)


def test_a_canary_lists_what_the_repro_misses_of_the_fix_as_a_risk(shop, out):
    shop.begin()
    shop.edit("shop.py", "    return price + n", "    if n > 99:\n        return 0\n    return price * n")
    risks = shop.expect("VERIFIED", "", "--canary")["risks"]
    assert any(risk.startswith("canary: shop.py:3") for risk in risks)
    assert not any("shop.py:4" in risk for risk in risks)


def test_with_dir_a_command_is_told_its_real_folder(repo, out):
    repo.write("repro.py", "import os\nassert os.environ['PWD'] != os.getcwd()\n")
    words = "--dir", str(repo.path), "--no-shell", "--repro", "python repro.py", "--suite", "true"
    assert "is reproduced" in repo.proofrun("fix", "init", *words, cwd=out, env={"PWD": str(out)})
