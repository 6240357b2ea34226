"""Asking about checks: status, report, why, output and forget."""

import os

import pytest

from proofrund.kernel.runner.capture import LIMIT
from tests.cli.unprivileged import unprivileged
from tests.support import Repo, need


def declare(repo, **checks):
    repo.write(".proofrun.yml", "checks:\n" + "".join(f"  {name}: {keys}\n" for name, keys in checks.items()))


def test_the_status_follows_the_code_there_and_back(repo, mode):
    assert repo.proofrun("status").split() == ["test", "NOT", "RUN"]
    repo.proofrun("run", "test")
    repo.write("src/app.txt", "bad\n")
    assert "STALE   (last run: pass, exit 0 — src/app.txt changed)" in repo.proofrun("status")
    repo.proofrun("run", "test", exits=1)
    assert "proofrun output test" in repo.proofrun("why", "test")
    repo.write("src/app.txt", "good\n")
    assert repo.proofrun("status", "--strict").startswith("test                 PASS    (exit 0, ")


def test_a_run_of_another_command_gets_a_note_and_no_credit(repo):
    repo.proofrun("run", "test", "--", "true")
    check = repo.check()
    assert check["status"] == "NOT RUN"
    assert check["note"] == "the last run was `true`, but the config declares `sh check.sh`"


def test_both_results_on_the_same_code_are_marked_flaky(repo, out):
    repo.write("check.sh", "test -e $OUT/lucky\n")
    repo.proofrun("run", "test", exits=1)
    (out / "lucky").touch()
    repo.proofrun("run", "test")
    assert "flaky" in repo.proofrun("status", "--strict")
    assert repo.check()["flaky"]


def test_the_report_has_the_fields_of_the_go_tool(repo):
    repo.proofrun("run", "test")
    report = repo.json("report")
    assert {"schema", "generated_at", "fingerprint"} <= report.keys()
    assert {"name", "status", "required", "note", "duration_ms", "started_at"} <= report["checks"][0].keys()
    text = repo.proofrun("report")
    assert "command: sh check.sh | exit: 0" in text
    assert text.endswith("1 check: 1 PASS\n")


def test_only_takes_a_list_with_commas_as_the_go_tool_does(repo):
    declare(repo, a="{command: [true]}", b="{command: [false]}", c="{command: [true]}")
    repo.proofrun("run-all", "--only", "a,c")
    assert [check["status"] for check in repo.json("report")["checks"]] == ["PASS", "NOT RUN", "PASS"]


def test_the_other_spellings_of_the_go_tool_work(repo):
    repo.proofrun("status", "--strict=true", exits=1)
    repo.proofrun("status", "--strict=false")
    assert repo.proofrun("help", "log", "verify") == repo.proofrun("log", "verify", "--help")
    assert "_proofrun_complete" in repo.sh("source <(proofrun completion bash); complete -p proofrun")


def test_two_configs_share_no_receipts(repo):
    for folder in ("api", "web"):
        repo.write(f"{folder}/.proofrun.yml", "checks:\n  test: {command: [true]}\n")
    repo.proofrun("run", "test", cwd="api")
    assert [repo.status(cwd=folder) for folder in ("api", "web", "")] == ["PASS", "NOT RUN", "NOT RUN"]


class TestExecutable:
    def test_another_on_the_askers_path_is_pointed_out_and_a_changed_one_ends_the_pass(self, repo, out):
        repo.sh("for d in a b; do mkdir $OUT/$d; echo '#!/bin/sh' >$OUT/$d/tool; chmod +x $OUT/$d/tool; done")
        a, b = ({"PATH": f"{out / folder}:{os.environ['PATH']}"} for folder in "ab")
        declare(repo, test="{command: [tool]}")
        repo.proofrun("run", "test", env=a)
        assert "executable" not in repo.proofrun("status", env=a)
        assert f"would now run {out}/b/tool" in repo.proofrun("status", "--strict", env=b)
        repo.sh("echo true >>$OUT/a/tool")
        assert "STALE" in repo.proofrun("status", "--strict", env=a, exits=1)

    def test_a_covered_script_that_was_only_touched_is_not(self, repo):
        repo.sh("echo '#!/bin/sh' >tool; chmod +x tool")
        declare(repo, test="{command: [./tool]}")
        repo.proofrun("run", "test")
        repo.sh("touch -t 200101010000 tool")
        assert "executable" not in repo.proofrun("status", "--strict")


class TestStrict:
    def test_required_checks_alone_gate(self, repo):
        declare(repo, a="{command: [true], required: true}", b="{command: [false]}")
        repo.proofrun("status", "--strict", exits=1)
        repo.proofrun("run-all", exits=1)
        assert "FAIL" in repo.proofrun("status", "--strict")

    def test_with_none_required_every_declared_check_gates_and_no_other(self, repo):
        declare(repo, a="{command: [true]}", b="{command: [true]}")
        repo.proofrun("run", "a")
        repo.proofrun("status", "--strict", exits=1)
        repo.proofrun("run", "b")
        repo.proofrun("run", "aside", "--", "false", exits=1)
        assert "FAIL" in repo.proofrun("status", "--strict")

    def test_with_no_config_every_run_gates_until_it_is_forgotten(self, tmp_path):
        repo = Repo.empty(tmp_path)
        assert "no checks found" in repo.proofrun("status", "--strict", exits=1)
        repo.proofrun("run", "keep", "--", "true")
        repo.proofrun("run", "typo", "--", "false", exits=1)
        repo.proofrun("status", "--strict", exits=1)
        repo.proofrun("forget", "typo")
        assert "typo" not in repo.proofrun("status", "--strict")
        assert "typo: forgotten" in repo.proofrun("log", "-n", "1")


def test_a_declared_or_unknown_check_cannot_be_forgotten(repo):
    assert "declared in the config" in repo.proofrun("forget", "test", exits=1)
    assert "known here: test" in repo.proofrun("forget", "tset", exits=1)


class TestWhy:
    def test_it_lists_added_changed_and_removed_files(self, repo):
        repo.proofrun("run", "test")
        repo.sh("echo >>check.sh; rm -r src; touch new")
        lines = [line.split() for line in repo.proofrun("why", "test").splitlines()]
        assert lines[1:4] == [["changed", "check.sh"], ["added", "new"], ["removed", "src/app.txt"]]

    def test_it_suggests_bind_content_when_only_head_moved(self, repo):
        repo.proofrun("run", "test")
        repo.commit()
        said = repo.proofrun("why", "test")
        assert "only HEAD moved" in said
        assert "bind: content" in said

    def test_it_suggests_ignore_for_what_the_check_wrote(self, repo):
        repo.write("check.sh", "echo 80% >coverage.txt\n")
        repo.proofrun("run", "test")
        said = repo.proofrun("why", "test")
        assert "written  coverage.txt" in said
        assert "`ignore`" in said

    def test_it_names_an_unreadable_file(self, repo):
        repo.sh("echo x >locked; chmod 0 locked")
        unprivileged(repo, "run", "test")
        assert "unreadable locked" in unprivileged(repo, "why", "test")

    def test_it_names_max_age(self, repo):
        repo.configure("max_age: 0.001")
        repo.proofrun("run", "test")
        assert "max_age" in repo.proofrun("why", "test")
        assert repo.status() == "STALE"

    def test_it_still_answers_when_the_listings_are_damaged(self, repo):
        repo.proofrun("run", "test")
        repo.sh("echo damaged >.git/proofrun/trees.sqlite; touch new")
        assert "code changed since" in repo.proofrun("why", "test")


class TestOutput:
    def test_it_is_that_of_the_run_on_this_code(self, repo):
        repo.write("check.sh", "cat src/app.txt\n")
        assert "has not been run" in repo.proofrun("output", "test", exits=1)
        repo.sh("proofrun run test; echo other >src/app.txt; proofrun run test; echo good >src/app.txt")
        assert repo.proofrun("output", "test") == "good\n"

    def test_it_is_capped_and_keeps_both_ends(self, repo):
        need("seq")
        repo.sh("proofrun run long -- seq 400000 >/dev/null")
        stored = repo.proofrun("output", "long")
        assert len(stored) < LIMIT + 100
        assert (stored[:4], stored[-7:]) == ("1\n2\n", "400000\n")

    def test_it_is_refused_once_edited(self, repo):
        repo.proofrun("run", "x", "--", "echo", "3 failed")
        repo.sh("for file in .git/proofrun/output/*; do echo '3 passed' >$file; done")
        assert "was changed" in repo.proofrun("output", "x", exits=1)

    def test_a_secret_given_as_an_argument_is_hidden_where_it_is_echoed(self, repo):
        repo.proofrun("run", "x", "--", "sh", "-c", 'echo "got $1"', "--password", "correct-horse")
        assert repo.proofrun("output", "x") == "got [REDACTED]\n"

    def test_secrets_reach_no_file_and_cause_no_false_remark(self, repo, home):
        secret = "correct-horse-battery"
        repo.proofrun("run", "x", "--", "echo", secret, env={"DB_PASSWORD": secret})
        assert repo.proofrun("output", "x") == "[REDACTED]\n"
        check = repo.check("x")
        assert (check["status"], check["command"], check["note"]) == ("PASS", ["echo", "[REDACTED]"], "")
        assert repo.call(["grep", "-rl", secret, ".", home], exits=None).stdout == ""
        repo.write("new", "")
        assert repo.proofrun("why", "x").endswith("Next: proofrun run x -- COMMAND\n")


def test_hostile_names_and_paths_stay_text(repo):
    name = "$(touch x) <b>"
    repo.proofrun("run", name, "--", "true", "\x1b[2J\nfake PASS", "\udcff")
    for path in ("a\nfake PASS", "b\x1b[32m", "c\u202e"):
        repo.write(path, "")
    for words in (["status"], ["report"], ["why", name], ["log"], ["forget", "\x1b[2J"]):
        lines = repo.proofrun(*words, exits=None).splitlines()
        assert lines
        assert all(line.isprintable() and not line.startswith("fake") for line in lines), lines
    assert repo.status(name) == "STALE"


def test_a_deleted_folder_is_named_as_the_cause(repo):
    said = repo.sh("mkdir gone; cd gone; rmdir ../gone; proofrun log 2>&1", exits=1)
    assert said == "error: the current folder no longer exists\n"


def test_a_name_that_the_locale_lacks_is_escaped(repo):
    repo.proofrun("run", "試験", "--", "true")
    assert "\\u8a66" in repo.proofrun("log", env={"PYTHONIOENCODING": "latin-1"})


@pytest.mark.linux
def test_an_answer_that_cannot_be_written_is_an_error(repo, mode):
    said = repo.sh("proofrun report --json 2>&1 >/dev/full", exits=1)
    assert said == "error: No space left on device\n"
