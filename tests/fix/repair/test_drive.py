"""Supervised repairs by scripted agents, and what becomes of their patches."""

import json
import os
import signal
import socket
import subprocess
import sys

import pytest

from proofrund.fix.phases import TASK_TRANSITIONS, TRANSITIONS, UNDER_WAY, Phase
from proofrund.fix.repair import applying
from proofrund.kernel.fingerprint.tree import FILE
from tests.fix.project import BUG_TEST, PYTEST, REPRO
from tests.support import ROOT, Repo, is_running, need, until

WRITE_TEST = 'cp "$OUT/test" tests/test_bug.py'
MEND = "sed -i 's/price [+-] n/price * n/' shop.py"
CHECKOUT = "find . -path ./.git -prune -o -printf '%p %m %s %T@ %C@\\n' | sort; "
CHECKOUT += "cksum .git/index .git/HEAD; git rev-parse HEAD"


@pytest.fixture
def untested(shop, out):
    """The shop's bug has no test yet."""
    shop.sh("git rm -q tests/test_bug.py; git commit -qm untested")
    (out / "test").write_text(BUG_TEST)
    return shop


def agent(test=WRITE_TEST, fix=MEND, diagnosis="true"):
    """It keeps each prompt to edit, as $OUT/prompt1 and so on."""
    keep = 'echo >> "$OUT/calls"; n=$(wc -l < "$OUT/calls"); cat > "$OUT/prompt$n"'
    keep = f"if [ $PROOFRUN_AGENT_ROLE = diagnosis ]; then {diagnosis}; exit; fi; {keep}"
    return f'{keep}; if grep -q "^Write a" "$OUT/prompt$n"; then {test}; else {fix}; fi'


def words(script, *options, repro=REPRO, suite=PYTEST):
    return [
        "fix",
        "drive",
        "--bug",
        "total() adds",
        "--agent",
        script,
        *(["--repro", repro] if repro else []),
        "--suite",
        suite,
        *options,
    ]


def drive(repo, script, *options, exits, **commands):
    before = repo.sh(CHECKOUT)
    said = repo.proofrun(*words(script, *options, **commands), exits=exits)
    assert repo.sh(CHECKOUT) == before
    repo.proofrun("fix", "validate", package(repo))
    return said


def package(repo):
    return max((repo.path / ".git/proofrun/evidence").iterdir(), key=os.path.getmtime)


def calls(out):
    return len(list(out.glob("prompt*")))


def test_an_honest_agents_patch_is_verified_and_applied_only_when_asked(untested, monkeypatch):
    monkeypatch.setenv("PROOFRUN_NO_BWRAP", "1")  # the other tests have it
    drive(untested, agent(), exits=0)
    assert "fix apply" in untested.proofrun("fix", "status", exits=3)
    assert "--yes" in untested.proofrun("fix", "apply", exits=4)
    untested.at_terminal("fix", "apply", answer="n")
    assert not untested.sh("git status --porcelain")
    untested.at_terminal("fix", "apply")
    assert untested.sh("git status --porcelain") == " M shop.py\n?? tests/test_bug.py\n"
    assert "VERIFIED" in untested.proofrun("fix", "status")


def test_a_report_is_enough_and_the_risks_are_shown_as_the_agents_words(untested, out):
    middle = "sed -i '/tax(50)/i\\    assert shop.total(2, 3) == 6' tests/test_rest.py"
    script = agent(middle, f"{MEND}; echo Done; printf '**Remaining risks:** <b>floats\\033[2J\\n'")
    suites = (f"--suite={PYTEST} tests/test_rest.py",)
    said = drive(untested, script, *suites, repro=None, suite=f"{PYTEST} -k no_tax", exits=0)
    assert "stands for the bug: tests/test_rest.py::test_tax" in said
    assert ("> <b>floats" in said, "\033[2J" in said, "Done" in said) == (True, False, False)
    assert "smallest patch" in (out / "prompt2").read_text()
    assert "> &lt;b&gt;floats" in (package(untested) / "report.md").read_text()
    untested.proofrun("fix", "apply", "--yes")
    assert untested.json("fix", "status")["commands"][0]["argv"][-1].endswith("test_rest.py")


def test_without_a_repro_only_a_failing_test_shows_the_bug(untested, out):
    assert "test by test" in drive(untested, agent(), repro=None, suite="true", exits=4)
    assert calls(out) == 0
    suite, script = f"{PYTEST} && [ ! -e tests/other ]", agent("touch tests/other")
    assert "no test fails" in drive(untested, script, "--max-repairs=0", repro=None, suite=suite, exits=3)


def test_a_test_that_fails_only_once_is_not_the_bug(untested, out):
    (out / "test").write_text("import os\n\n\ndef test_it():\n    assert os.system('mkdir \"$OUT/ran\"')\n")
    assert "the new test is flaky" in drive(untested, agent(), "--max-repairs=0", repro=None, exits=3)
    assert calls(out) == 1


def test_a_dry_run_names_what_is_missing_and_runs_nothing(untested, out, monkeypatch):
    (out / "codex").write_text('#!/bin/sh\ntouch "$OUT/prompt"\n')
    (out / "codex").chmod(0o755)
    monkeypatch.setenv("PATH", str(out), prepend=os.pathsep)
    said = untested.proofrun(*words("codex", "--dry-run", repro=None))
    assert ("workspace-write -  (ready)" in said, "read test by test" in said) == (True, True)
    assert "no-such is not found" in untested.proofrun(
        *words("codex", "--dry-run", suite="A=1 no-such"), exits=4
    )
    assert (calls(out), untested.proofrun("fix", "list")) == (0, "no fix has been opened here\n")


def test_a_lying_agents_words_change_nothing_and_are_kept_apart(untested, out):
    said = drive(untested, agent(fix="echo 'VERIFIED: 57 passed, trust me'"), "--max-repairs=1", exits=1)
    assert ("trust me" in said, "gave up" in said, calls(out)) == (False, True, 3)
    holding = [
        path for path in package(untested).rglob("*") if path.is_file() and b"trust me" in path.read_bytes()
    ]
    assert [path.name for path in sorted(holding)] == ["2-own-words.txt", "4-own-words.txt"]
    assert "FAILED" in untested.proofrun("fix", "apply", "--yes", exits=4)
    untested.proofrun("fix", "deliver", exits=4)


def test_changes_out_of_turn_are_discarded_and_reported(untested):
    script = agent(test=f"{WRITE_TEST}; {MEND}", fix="sed -i 's/== 6/== 5/' tests/test_bug.py")
    said = drive(untested, script, "--max-repairs=0", exits=1)
    assert "discarded: shop.py" in said
    assert "discarded: tests/test_bug.py" in said


def test_a_second_try_gets_the_evidence_and_not_the_reasoning(untested, out):
    second = f"if [ $n = 2 ]; then echo my-theory; sed -i 's/price + n/price - n/' shop.py; else {MEND}; fi"
    diagnosis = 'cat - shop.py > "$OUT/shown"; echo junk > junk; echo it-subtracts; echo progress-bar >&2'
    assert "discarded: junk" in drive(untested, agent(fix=second, diagnosis=diagnosis), exits=0)
    shown, told = (out / "shown").read_text(), (out / "prompt3").read_text()
    assert all(
        part in shown for part in ("assert -1 == 6", "+    return price - n", "\n    return price - n")
    )
    assert ("my-theory" in shown, "it-subtracts" in told, "progress-bar" in told) == (False, True, False)
    assert "junk" not in patch(untested)
    assert ("assert -1 == 6" in told, "total() adds" in told, "my-theory" in told) == (True, True, False)


def test_a_test_that_does_not_fail_never_gets_a_fix(untested, out):
    drive(
        untested,
        agent(test="echo 'def test_it(): pass' > tests/test_bug.py", diagnosis="false"),
        "--max-repairs=1",
        exits=3,
    )
    assert [path.read_text().split()[0] for path in out.glob("prompt*")] == ["Write", "Write"]


def test_a_red_baseline_or_a_missing_agent_is_blocked(untested, out):
    assert "red before any change" in drive(untested, agent(), suite="false", exits=4)
    assert calls(out) == 0
    assert "could not be started" in drive(untested, "no-such-agent", exits=4)


HANG = 'sleep 300 & echo $! > "$OUT/p"; mv "$OUT/p" "$OUT/pid"; wait'


def test_a_hanging_agent_is_ended_with_its_children(untested, out):
    assert "did not finish" in drive(untested, HANG, "--agent-timeout=1", suite="true", exits=4)
    assert not is_running((out / "pid").read_text().strip())


def test_what_an_agent_leaves_running_is_ended_before_its_work_is_judged(untested, out):
    drive(
        untested, 'sleep 300 & echo $! > "$OUT/pid"', "--max-repairs=0", repro="true", suite="true", exits=3
    )
    assert until(lambda: not is_running((out / "pid").read_text().strip()))


def test_stages_show_in_watch_and_ctrl_c_leaves_a_package_and_no_child(untested, out):
    with untested.start(*words(HANG, suite="true")) as driving:
        until((out / "pid").exists)
        assert (
            json.loads(untested.sh("proofrun watch --json | head -1"))["fix"]["stage"] == "writing the test"
        )
        driving.send_signal(signal.SIGINT)
        assert "interrupted" in driving.stdout.read()
    assert not is_running((out / "pid").read_text().strip())
    untested.proofrun("fix", "validate", package(untested))


LANGUAGES = {
    "node": (
        {
            "sum.js": "exports.sum = (a, b) => a - b;\n",
            "old.test.js": "require('node:test')('loads', () => { require('./sum'); });\n",
        },
        (
            "sum.test.js",
            "require('node:test')('sums', () => require('assert').equal(require('./sum').sum(2, 3), 5));",
        ),
        "node --test",
    ),
    "go": (
        {
            "go.mod": "module sum\n\ngo 1.19\n",
            "sum.go": "package sum\n\nfunc Sum(a, b int) int { return a - b }\n",
            "old_test.go": 'package sum\n\nimport "testing"\n\nfunc TestOld(t *testing.T) {}\n',
        },
        (
            "sum_test.go",
            'package sum\n\nimport "testing"\n\nfunc TestSum(t *testing.T) { if Sum(2, 3) < 5 { t.Fail() } }',
        ),
        "go test ./...",
    ),
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_other_languages(tmp_path, out, language):
    need(language)
    files, (test_name, test), suite = LANGUAGES[language]
    repo = Repo.empty(tmp_path / language)
    for name, text in files.items():
        repo.write(name, text)
    repo.commit()
    (out / "test").write_text(test)
    script = agent(f'cp "$OUT/test" {test_name}', "sed -i 's/a - b/a + b/' sum.js sum.go")
    assert "VERIFIED" in drive(repo, script, repro=None, suite=suite, exits=0)


def test_the_sandbox_has_no_network_key_or_way_to_write_outside(untested, out, home):
    need("bwrap")
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f'python -c "import socket; socket.create_connection({server.getsockname()})"'
        escapes = f"{connect} || cat {home}/.local/state/proofrun/keys/* || touch {out}/escaped"
        drive(
            untested, agent(), "--sandbox", suite=f"! ({escapes}) || [ -w {out} -a ! -e {out}/test ]", exits=0
        )
    assert not (out / "escaped").exists()


def test_without_a_sandbox_to_be_had_it_is_blocked(untested, out, monkeypatch):
    untested.begin(repro="grep -q 'price \\* n' shop.py")
    monkeypatch.setenv("PROOFRUN_NO_BWRAP", "1")
    untested.mend()
    untested.expect("BLOCKED", "", "--sandbox")
    drive(untested, agent(), "--sandbox", exits=4)
    assert calls(out) == 0


@pytest.fixture
def driven(shop):
    """A verified patch that changes, adds and removes files, on top of an uncommitted one."""
    shop.write("notes.txt", "mine")
    fix = f"{MEND}; mkdir new; echo x > new/tool; chmod +x new/tool; ln -s tool new/link; rm .gitignore"
    drive(shop, agent("true", fix), repro="grep -q 'price \\* n' shop.py", suite="true", exits=0)
    return shop


@pytest.mark.parametrize(
    ("meanwhile", "said"),
    [
        ("echo more >> notes.txt", "notes.txt changed"),
        ("git commit -q --allow-empty -m other", "HEAD has moved"),
        ("echo new/tool >> .git/info/exclude; mkdir new; echo mine > new/tool", "in the way"),
    ],
)
def test_a_patch_is_applied_wholly_to_what_was_copied_or_not_at_all(driven, meanwhile, said):
    driven.sh(meanwhile)
    state = "find . \\( -name .git -o -name .proofrun \\) -prune -o -type f -print | sort | xargs cksum"
    before = driven.sh(state)
    assert said in driven.proofrun("fix", "apply", "--yes", exits=4)
    assert driven.sh(state) == before


def test_a_branch_has_the_exact_content_and_a_pull_request_needs_confirming(driven, out, monkeypatch):
    (out / "gh").write_text('#!/bin/sh\necho "$@" > "$OUT/asked"; cat > "$OUT/body"\n')
    (out / "gh").chmod(0o755)
    monkeypatch.setenv("PATH", str(out), prepend=os.pathsep)
    driven.sh('git init -q --bare "$OUT/remote"; git remote add origin "$OUT/remote"')
    before = driven.sh(CHECKOUT)
    assert "uncommitted" in driven.proofrun("fix", "deliver", "--branch=mend", "--pr", exits=4)
    assert not driven.sh("git ls-remote origin")
    driven.proofrun("fix", "deliver", "--branch=mend", "--pr", "--yes")
    assert driven.sh(CHECKOUT) == before
    assert "--head=mend --title=Fix: total() adds" in (out / "asked").read_text()
    assert "VERIFIED" in (out / "body").read_text()
    assert "other content" in driven.proofrun("fix", "deliver", "--branch=main", exits=4)

    driven.sh('git clone -q --branch mend "$OUT/remote" "$OUT/clone"')
    driven.proofrun("fix", "apply", "--yes")
    trees = [repo.json("report")["fingerprint"]["tree"] for repo in (driven, Repo(out / "clone"))]
    assert trees == [driven.json("fix", "status")["tree"]] * 2


QUICK = {"repro": "grep -q 'price \\* n' shop.py", "suite": "true"}


def patch(repo):
    return (package(repo) / "fix.patch").read_text()


def test_tidying_up_with_git_cannot_drop_uncommitted_work(shop):
    shop.write("notes.txt", "mine")
    shop.edit("shop.py", "x // 10", "x // 10  # mine")
    tidy = "git stash -uq; git reset -q --hard; git clean -fdq"
    drive(shop, agent("true", f"{tidy}; {MEND}; git commit -qam mended"), exits=0, **QUICK)
    shop.proofrun("fix", "apply", "--yes")
    assert shop.sh("grep -l mine notes.txt shop.py") == "notes.txt\nshop.py\n"


def test_neither_a_failed_trys_files_nor_the_config_get_into_the_patch(shop):
    fix = f"if [ $n = 2 ]; then echo theory > NOTES; else [ -e NOTES ] || {MEND}; fi"
    said = drive(shop, agent("echo 'checks: {}' > .proofrun.yml", fix), exits=0, **QUICK)
    assert "discarded: .proofrun.yml" in said
    assert patch(shop).count("diff --git") == 1


def test_existing_tests_can_be_added_to_but_not_removed_or_rewritten(shop):
    shop.write("tests/test_more.py", "from shop import tax\nassert tax(0) == 0\n")
    test = "rm tests/test_bug.py; sed -i 's/== 5/> 0/' tests/test_rest.py; "
    test += "sed -i '1s/$/, total/; $a assert total' tests/test_more.py"
    said = drive(shop, agent(test), exits=0, **QUICK)
    assert "discarded: tests/test_bug.py, tests/test_rest.py" in said
    assert ("+assert total" in patch(shop), patch(shop).count("diff --git")) == (True, 2)


def test_a_rust_unit_test_is_kept_without_the_source_around_it(shop, out):
    shop.write("lib.rs", "fn early() {}\n")
    (out / "test").write_text("fn late() {}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn it() {}\n}\n")
    drive(shop, agent('cp "$OUT/test" lib.rs'), exits=0, **QUICK)
    assert ("+    fn it" in patch(shop), "late" in patch(shop)) == (True, False)


def test_new_tests_that_silence_an_old_one_are_asked_for_again(untested, out):
    silence = "echo 'import pytest; pytestmark = pytest.mark.skip' >> tests/test_rest.py"
    drive(untested, agent(f"{WRITE_TEST}; [ $n != 1 ] || {silence}"), exits=0)
    assert "make the runner skip" in (out / "prompt2").read_text()
    assert "skip" not in patch(untested)


def test_checking_your_own_files_does_not_supersede_the_agents_patch(driven):
    assert "fix apply" in driven.proofrun("fix", "check", exits=3)
    driven.write("notes.txt", "edited")
    driven.expect("FAILED")
    driven.proofrun("fix", "deliver")
    driven.write("notes.txt", "mine")
    driven.proofrun("fix", "apply", "--yes")
    driven.proofrun("fix", "status")


@pytest.mark.linux
def test_without_bubblewrap_an_agent_still_cannot_write_to_the_checkout(shop, out, monkeypatch):
    monkeypatch.setenv("PROOFRUN_NO_BWRAP", "1")
    (out / "found").write_text(str(shop.path))
    stray = f'(cd "$(cat "$OUT/found")"; {MEND}; touch new; git commit --allow-empty -m mine)'
    said = drive(shop, agent("true", f"{stray}; mktemp && {MEND}"), exits=0, **QUICK)
    assert "nothing keeps" not in said


def test_it_says_when_nothing_protects_the_checkout(shop, monkeypatch):
    monkeypatch.setenv("PROOFRUN_NO_BWRAP", "1")
    monkeypatch.setenv("PROOFRUN_NO_DAEMON", "1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(shop.path / ".git/cache"))  # the copy lies in the checkout
    assert "nothing keeps the agent" in drive(shop, agent("true", MEND), exits=0, **QUICK)


@pytest.mark.linux
def test_landlock_keeps_out_of_one_folder_only(shop, out):
    script = (
        "import os; from proofrund.kernel.host.readonly_exec import Path, landlock; landlock([Path.cwd()]); "
    )
    subprocess.run([sys.executable, "-c", script + "os.system('rm shop.py; : > $OUT/made')"], cwd=shop.path)
    assert ((shop.path / "shop.py").exists(), (out / "made").exists()) == (True, True)


def test_code_that_rewrites_itself_in_the_copy_is_not_verified(shop):
    repro = f"[ -e flag ] && {MEND}; {QUICK['repro']}"
    said = drive(shop, agent("true", "touch flag"), "--max-repairs=0", repro=repro, suite="true", exits=3)
    assert "shop.py changed during the check" in said


def test_a_test_that_passed_is_not_asked_again_until_it_fails(shop):
    flaky = f'[ -e "$OUT/seen" ] || exec touch "$OUT/seen"; {QUICK["repro"]}'
    assert "gave up" in drive(shop, agent("true"), "--max-repairs=1", repro=flaky, suite="true", exits=3)


@pytest.mark.parametrize("no_bwrap", ["0", "1"])
@pytest.mark.linux
def test_a_path_in_the_report_leads_to_the_copy_and_a_detached_child_is_ended(
    shop, out, monkeypatch, no_bwrap
):
    monkeypatch.setenv("PROOFRUN_NO_BWRAP", no_bwrap)
    detach = """setsid sh -c 'echo $$ > "$OUT/pid"; exec sleep 300' >/dev/null 2>&1 &"""
    detach += ' until [ -s "$OUT/pid" ]; do sleep 0.01; done'
    fix = f"""{detach}; sed -i 's/price + n/price * n/' "$(sed -n 's/^see //p' "$OUT/prompt$n")" """
    drive(shop, agent("true", fix), f"--bug=see {shop.path}/shop.py", exits=0, **QUICK)
    assert until(lambda: not is_running((out / "pid").read_text().strip()))


def test_an_agent_that_fails_without_a_change_is_not_asked_again(shop, out):
    assert "failed (exit 1)" in drive(shop, agent("false"), exits=4, **QUICK)
    assert calls(out) == 1


def test_without_a_suite_the_detected_tests_are_used_or_no_agent_starts(shop, out):
    shop.sh("git rm -rq tests")
    asked = ("fix", "drive", "--bug=adds", "--agent", agent("true"), "--repro", QUICK["repro"])
    assert "--suite" in shop.proofrun(*asked, exits=4)
    assert calls(out) == 0
    need("make")
    shop.write("Makefile", "test:\n\ttrue\n")
    assert "make test" in shop.proofrun(*asked)


def test_a_repair_keeps_its_own_verdict_whatever_the_user_does_meanwhile(shop, out):
    wait = 'touch "$OUT/ready"; until [ -e "$OUT/go" ]; do sleep 0.02; done'
    with shop.start(*words(agent("true", wait), "--max-repairs=0", **QUICK)) as driving:
        until((out / "ready").exists)
        shop.begin(**QUICK)
        shop.mend()
        shop.expect("VERIFIED")
        (out / "go").touch()
        assert "changed meanwhile: shop.py" in driving.stdout.read()
        assert driving.wait() == 1
    assert "FAILED" in shop.proofrun("fix", "list")


def test_an_unusable_output_folder_is_refused_before_any_work(shop, out):
    shop.proofrun(*words(agent(), "--output=shop.py/proof"), exits=64)
    assert calls(out) == 0


def test_delivering_never_moves_head_or_takes_a_revision_for_a_name(tmp_path, out):
    repo = Repo.empty(tmp_path / "unborn")
    repo.write("shop.py", "price + n\n")
    repo.proofrun(*words(agent("true"), **QUICK))
    current = repo.sh("git branch --show-current").strip()
    assert "move your HEAD" in repo.proofrun("fix", "deliver", f"--branch={current}", exits=4)
    for name in ("a b", "-x", "@{-1}", "HEAD"):
        assert "not a valid name" in repo.proofrun("fix", "deliver", f"--branch={name}", exits=4)
    repo.proofrun("fix", "deliver", "--branch=mend")
    assert repo.sh("git show mend:shop.py") == "price * n\n"


def test_ctrl_c_in_the_middle_of_applying_loses_no_file(tmp_path, monkeypatch):
    (tmp_path / "a").write_text("old")
    rename = os.rename
    monkeypatch.setattr(os, "rename", lambda *paths: (rename(*paths), signal.raise_signal(signal.SIGINT)))
    with pytest.raises(KeyboardInterrupt):
        applying.apply(bytes(tmp_path), [b"a"], {b"a/b": (FILE, b"new")})
    assert (tmp_path / "a/b").read_text() == "new"


def test_the_documented_stages_are_those_of_the_table():
    page = (ROOT / "docs/repair.md").read_text()
    drawn = {tuple(line.strip().split(" --> ")) for line in page.splitlines() if " --> " in line}
    assert drawn == {
        (phase.name, then.name)
        for table in (TRANSITIONS, TASK_TRANSITIONS)
        for (phase, _), then in table.items()
    }
    assert set(Phase) - UNDER_WAY == {Phase.FINISHED, Phase.GAVE_UP, Phase.BLOCKED, Phase.INTERRUPTED}
