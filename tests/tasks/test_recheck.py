"""Tasks that are closed on a scope or a value, and rechecked here or in a clone."""

import json

import pytest

from proofrund.kernel.redaction import Redactor
from proofrund.tasks.comparing import Finding, compare, measure_of, reading_of
from proofrund.tasks.records import Probe
from tests.agents.test_hooks import Agent
from tests.sandboxes import Sandbox
from tests.support import Repo

TOKEN = {"API_TOKEN": "c0rrect-h0rse-battery"}


@pytest.fixture
def task(repo):
    def task(*words, **how):
        return repo.proofrun("task", *words, **how)

    task("add", "audit")
    return task


def compared(kind, then, now, key=b"key"):
    before, after = (reading_of(kind, output, Redactor(TOKEN)) for output in (then, now))
    return compare(measure_of(Probe(kind, "c"), before, b"key"), after, key)


def test_only_what_was_printed_counts_and_not_its_form():
    assert compared("scope", b"a\nb\n", b"\xef\xbb\xbfb\r\n\r\n a\0a") == Finding()
    assert compared("value", b"1\n2\n", b"  1\r\n2") == Finding()
    assert compared("value", b"1\n2\n", b"2\n1\n").reopens
    assert compared("scope", b"\xff", b"\xfe").reopens
    assert compared("scope", b"a\nb", b"a") == Finding(remark="scope `c` has 1 lost place: b")


@pytest.mark.parametrize("kind", ["scope", "value"])
def test_a_secret_is_compared_under_one_key_and_never_shown(kind):
    secret = TOKEN["API_TOKEN"].encode()
    assert compared(kind, secret, secret) == Finding()
    assert compared(kind, secret, secret, key=b"other").doubt
    for then, now in [(secret, b"h0rse-rotated"), (b"a", secret), (secret, secret + b"/new")]:
        found = compared(kind, then, now)
        assert found.reopens
        assert "h0rse" not in str(found)


def test_a_new_place_reopens_a_task_until_it_is_done_again(repo, task):
    task("recheck", exits=2)
    task("list", "--strict", exits=1)
    task("done", "1", "--scope", "ls; echo $$ >&2", cwd="src")
    task("recheck")
    repo.write("src/\x1b[31mnew", "")
    task("list", "--strict")
    assert "1 new place: \\x1b[31mnew" in task("recheck", exits=1)
    assert "REOPENED" in task("list", "--strict", exits=1)
    assert "task 1: reopened" in repo.proofrun("log")
    assert "done in src/ with --scope 'ls; echo" in task("done", "1", "--file", "check.sh", exits=1)
    assert "scope of 2 places" in task("done", "1", "--file", "../check.sh", "--scope", "ls", cwd="src")
    task("list", "--strict")
    repo.sh("rm src/app.txt")
    assert "1 lost place: app.txt" in task("recheck")
    repo.write("check.sh", "")
    assert "check.sh has changed" in task("recheck", exits=1)


def test_a_doubt_neither_reopens_a_task_nor_closes_it(repo, task):
    task("done", "1", "--value", "cat src/app.txt")
    for text, exits, state in [
        ("", 2, "DONE"),
        ("bad", 1, "REOPENED"),
        ("", 1, "REOPENED"),
        ("good", 0, "DONE"),
    ]:
        repo.write("src/app.txt", text)
        task("recheck", exits=exits)
        assert state in task("list")


def test_an_id_chooses_a_task_with_its_parts(repo, task):
    task("split", "1", "code", "docs")
    task("done", "2", "--value", "echo 1")
    assert [each["id"] for each in repo.json("task", "recheck", "1")["tasks"]] == [2]
    assert "task 3 is not among" in task("recheck", "2", "3", exits=2)


def test_a_command_with_no_answer_closes_nothing(task):
    refusals = {
        "echo a; echo no $API_TOKEN >&2; exit 3": "exited 3: no [REDACTED]",
        "echo": "printed nothing",
        "yes": "more than 1 MiB",
        "yes >&2": "more than 1 MiB",
        f"echo {TOKEN['API_TOKEN']}": "holds a secret",
    }
    for command, why in refusals.items():
        assert why in task("done", "1", "--scope", command, env=TOKEN, exits=1)
    assert "did not end" in task("done", "1", "--value", "echo a; sleep 99", "--timeout", "0.1", exits=1)
    assert "OPEN" in task("list")


def test_no_secret_is_stored_or_exported(repo, task):
    said = task("done", "1", "--value", "echo $API_TOKEN", env=TOKEN) + task("recheck", env=TOKEN)
    said += task("recheck", env={"API_TOKEN": "an0ther-h0rse"}, exits=1) + task("export")
    assert "h0rse" not in said + repo.log.read_text()


def test_a_clone_rechecks_an_export_and_nothing_else_runs_its_commands(repo, task, out, tmp_path):
    repo.green()
    task("done", "1", "test", "src/app.txt", "--scope", "touch $OUT/ran; ls src")
    assert "left as it is" in task("export", "check.sh", exits=1)
    task("export", "tasks.json")
    repo.commit()
    repo.sh(f"rm $OUT/ran; git clone -q . {tmp_path}/clone")
    clone, recheck = Repo(tmp_path / "clone"), ("task", "recheck", "--from", "tasks.json")
    agent = Agent(repo, "claude", "--run")
    agent.begin()
    agent.end("All done.")
    repo.proofrun("gate")
    clone.proofrun("task", "recheck", exits=2)
    assert "would run" in clone.proofrun(*recheck, "--dry-run")
    assert not (out / "ran").exists()
    assert "NOT RUN" in clone.proofrun(*recheck, exits=2)
    clone.sh(r"sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' tasks.json")
    clone.green()
    clone.proofrun(*recheck)
    clone.write("src/new", "")
    assert clone.json(*recheck, exits=1)["tasks"][0]["state"] == "REOPENED"


def test_a_bad_export_cannot_tell(repo, task):
    start = {"schema": "proofrun-tasks/v1", "project": "", "tasks": []}
    for change in [{}, {"schema": "other"}, {"project": "../"}, {"tasks": [{"id": 1, "title": "bare"}]}]:
        repo.write("tasks.json", json.dumps(start | change))
        assert task("recheck", "--from", "tasks.json", exits=2)
    assert "not a file" in task("recheck", "--from", "src", exits=2)


def test_a_sandboxed_recheck_is_confined_and_still_reopens(repo, task):
    task("done", "1", "--value", "touch .git/written && echo free || echo confined")
    assert "is now confined" in Sandbox(repo, "codex").proofrun("task", "recheck", exits=1)
    assert "REOPENED" in task("list")
