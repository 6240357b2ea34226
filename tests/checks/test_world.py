"""Checks that cannot tell, and checks that run for each item of a population."""

import json
import signal

import msgspec
import pytest

from proofrund.gate.weakening import weakenings
from proofrund.kernel.config.file import parse_config
from proofrund.kernel.errors import ConfigError
from proofrund.kernel.log.records import Population, Receipt
from proofrund.kernel.runner.command import Command
from proofrund.sharing.stripping import stripped
from tests.checks.running import finish, pid_in, started
from tests.support import is_running, until

LISTED = ["sh", "-c", 'cat "$OUT/items"']
BY_NAME = ["sh", "-c", 'case $1 in bad*) exit 1;; dark*) exit 3;; esac; echo "saw $1"', "sh", "{}"]


def declare(repo, others={}, **keys):  # noqa: B006
    repo.write(".proofrun.yml", json.dumps({"checks": {"test": keys, **others}}))


def config(keys):
    return parse_config(f"checks: {{test: {{command: [a, '{{}}'], {keys}}}}}".encode(), "config")


def names(check, kind):
    return [item["name"] for item in check["items"].get(kind, ())]


def test_could_not_tell_displaces_a_pass_and_is_no_flake(repo, out):
    after = {"after": {"command": ["true"], "needs": "test"}}
    command = ["sh", "-c", 'exit $(cat "$OUT/code")']
    declare(repo, after, command=command, cannot_tell=[2], description="The <site> answers.")
    repo.commit()
    (out / "code").write_text("0")
    repo.green()
    (out / "code").write_text("2")
    assert "after: not run" in repo.proofrun("run-all", exits=1)
    assert "NOT RUN (could not tell: exit 2)" in repo.proofrun("status", "--strict", exits=1)
    assert "nothing was attested" in repo.proofrun("attest", "--output", str(out / "proof"), exits=1)
    assert "The <site> answers." in repo.proofrun("report")
    page = repo.proofrun("report", "--html", "-")
    assert "The &lt;site&gt; answers." in page
    assert ">could not tell<" in page
    (out / "code").write_text("0")
    repo.green()
    assert not repo.check()["flaky"]


def test_every_item_is_accounted_for_and_compared_with_the_run_before(repo, out):
    declare(repo, each=LISTED, command=BY_NAME, cannot_tell=[3], skip={"old": "retired", "typo": "why"})
    (out / "items").write_bytes(b"\xef\xbb\xbfa\r\n\r\na\n-n\nb c\ncaf\xe9\nold\r\n")
    assert "saw b c" in repo.proofrun("run", "test", "-j", "3")
    assert "(4 of 5 items passed; 1 skipped)" in repo.proofrun("status", "--strict")
    assert names(repo.check(), "passed") == ["a", "-n", "b c", "caf\\xe9"]

    (out / "items").unlink()
    assert "`each` failed with exit 1" in repo.proofrun("run", "test", exits=2)
    assert repo.status() == "NOT RUN"

    (out / "items").write_text("a\nbad<b>\ndark\nold\n")
    repo.proofrun("run", "test", "--failed", exits=1)
    report = repo.proofrun("report")
    assert "1 of 4 items passed; 1 failed: bad<b>; 1 could not tell; 1 skipped" in report
    for line in ("new: dark", "gone: b c", "skipped: old (retired)", "unused skip: typo", "passed: a"):
        assert line in report
    assert "gone: b c" in repo.proofrun("report", "--markdown")
    assert "failed: bad&lt;b&gt; (exit 1)" in repo.proofrun("report", "--html", "-")


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"each": ["true"]}, "found no item"),
        ({"each": ["no-such-program"]}, "could not start"),
        ({"each": ["sh", "-c", "echo a; kill -9 $$"]}, "failed with exit 137"),
        ({"each": ["printf", r"a\0b"]}, "printed a NUL"),
        ({"each": ["yes"]}, "over 16 MB"),
        ({"each": ["seq", "100001"]}, "over 100,000 items"),
        ({"each": ["echo", "a"], "skip": {"a": "why"}}, "every item is skipped"),
        ({"each": ["printf", "%s", "--help"], "command": ["ls", "{}"]}, "taken for an option"),
        ({"each": ["echo", "a; true"], "command": ["sh", "-c", "{}"]}, "read it as code"),
        ({"each": ["echo", "a; true"], "command": ["env", "sh", "-c", "false {}"]}, "read it as code"),
        ({"each": ["echo", "') or exit('"], "command": ["python", "-c", "open('{}')"]}, "read it as code"),
        ({"each": ["echo", "a"], "command": ["sh", "-c", "kill -9 $PPID", "{}"]}, "ended before it did"),
    ],
)
def test_a_run_that_did_not_check_its_items_is_no_pass(repo, keys, reason):
    declare(repo, **{"command": ["true", "{}"]} | keys)
    repo.proofrun("run", "test", exits=2)
    said = repo.proofrun("why", "test")
    assert "NOT RUN (could not tell" in said
    assert reason in said


def test_a_timeout_and_an_interrupt_end_every_item(repo, out):
    waits = 'test $1 = 1 || { echo $$ >"$OUT/$1"; exec sleep 300; }'
    declare(repo, each=["seq", "4"], command=["sh", "-c", waits, "sh", "{}"])
    with started(repo, "run", "test", "-j", "2") as client:
        pids = [pid_in(out / item) for item in "23"]
        client.send_signal(signal.SIGINT)
        finish(client)
    until(lambda: not any(map(is_running, pids)), "the items to end")
    assert not (out / "4").exists()
    assert repo.check()["exit_code"] is None
    repo.proofrun("run", "test", "--timeout", "2", exits=124)
    check = repo.check()
    assert (check["status"], names(check, "could_not_tell")[-3:]) == ("FAIL", ["2", "3", "4"])


def test_checks_with_items_take_turns(repo):
    holds = ["sh", "-c", 'mkdir "$OUT/$1" && sleep 0.2 && rmdir "$OUT/$1"', "sh", "{}"]
    check = {"each": ["seq", "2"], "command": holds}
    declare(repo, {"other": check}, **check)
    repo.proofrun("run-all", "-j", "2")


def test_a_canary_does_not_count_could_not_tell_as_a_catch(repo):
    declare(repo, command=["sh", "-c", "grep -q 'a + 1' m.py || exit 2"], cannot_tell=[2])
    repo.write("m.py", "def f(a):\n    return a + 1\n")
    assert "CANNOT TELL" in repo.proofrun("canary", "test", exits=2)


def test_names_stay_out_of_the_log_if_secret_and_out_of_a_shared_receipt(repo):
    secret = "s3cr3t-Value-0f-A-Token"
    declare(repo, each=["sh", "-c", "echo bad-$API_TOKEN; seq 300"], command=BY_NAME)
    repo.proofrun("run-all", "-j", "4", exits=1, env={"API_TOKEN": secret})
    assert names(repo.check(), "failed") == ["bad-[REDACTED]"]
    assert secret not in repo.log.read_text() + repo.proofrun("output", "test")
    receipt = msgspec.convert(repo.entries()[-1], Receipt)
    assert stripped(receipt, b"").receipt.population == Population(301, 300, 1, 0, 0)


def test_staged_and_partial_runs_replace_the_placeholder_and_canary_and_fix_refuse(repo):
    declare(repo, each=["ls", "src"], command=["grep", "good", "src/{}"], required=True)
    repo.sh("git add -A && echo bad >src/new.txt")
    assert "1 of 1 item passed" in repo.proofrun("run-all", "--staged")
    assert "partial fail" in repo.proofrun("run", "test", "--", "-c", exits=1)
    assert "has `each`" in repo.proofrun("canary", "test", exits=None)
    assert "has `each`" in repo.proofrun("fix", "init", "--repro", "false", exits=None)


@pytest.mark.parametrize(
    ("now", "how"),
    [
        ("each: [ls, a], skip: {x: y}, cannot_tell: 2", "its each was changed"),
        ("each: [ls], skip: {x: y, z: y}, cannot_tell: 2", "more items are skipped"),
        ("each: [ls], skip: {x: y}, cannot_tell: [1, 2]", "its cannot_tell was widened"),
        ("each: [ls], description: stricter", None),
    ],
)
def test_loosening_is_a_weakening(now, how):
    assert weakenings(config("each: [ls], skip: {x: y}, cannot_tell: 2"), config(now)).get("test") == how


def test_each_key_is_part_of_the_invocation():
    forms = [{}, {"cannot_tell": (2,)}, {"each": ("ls",)}, {"each": ("ls",), "skip": {"a": "why"}}]
    assert len({Command(("a",), "", **keys).invocation for keys in forms}) == len(forms)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("cannot_tell: [0]", "from 1 to 255"),
        ("cannot_tell: two", "cannot hold 'two'"),
        ("each: ls src", "must be a list"),
        ("skip: {a: why}", "no `each`"),
        ("each: [ls], skip: [a]", "must give each item a reason"),
        ("each: [ls], skip: {a: }", "has no reason"),
    ],
)
def test_a_mistake_in_the_keys_is_named(keys, cause):
    with pytest.raises(ConfigError, match=cause):
        config(keys)


def test_a_repro_that_could_not_tell_has_not_shown_the_bug(repo):
    repo.write("check.sh", "grep -q fixed src/app.txt || exit 2\n")
    repo.configure("cannot_tell: [2]")
    repo.commit()
    said = repo.proofrun("fix", "init", "--repro", "sh check.sh", exits=None)
    repo.write("src/app.txt", "fixed\n")
    said += repo.proofrun("fix", "check", exits=None)
    assert "could not tell: exit 2" in said
    assert repo.json("status")["fix"]["verdict"] != "VERIFIED"
