"""Receipts travel through a git remote, and count only where their context holds."""

import os
import shutil
from datetime import UTC, datetime
from hashlib import sha256

import msgspec
import pytest
from msgspec.structs import replace

from proofrund.kernel.context.parts import Context, Kind, Part
from proofrund.kernel.log.keys import load_key
from proofrund.log_format import LOG_FORMAT
from proofrund.sharing import bundle
from proofrund.sharing.remote import REFS
from tests.kernel.context.projects import Environment, declare
from tests.sharing.people import Teammate, hand_over


def sent(repo, key):
    script = f"git -C $OUT/remote cat-file blob {REFS}{key[8:]}:receipts"
    return repo.sh(script + " >$OUT/sent; echo $OUT/sent").strip()


def read(path):
    with open(path, "rb") as file:
        return file.read()


def plant(repo, out, signer, data):
    (out / "planted").write_bytes(data)
    repo.sh(
        "cd $OUT/remote; blob=$(git hash-object -w $OUT/planted);"
        "tree=$(printf '100644 blob %s\\treceipts\\n' $blob | git mktree);"
        f"git update-ref {REFS}{signer} $(git commit-tree -m x $tree)"
    )


def test_receipts_survive_a_squash_count_once_trusted_and_a_later_failure_wins(repo, out, key, monkeypatch):
    assert "nothing new" in repo.proofrun("push")
    monkeypatch.delenv("PROOFRUN_NO_DAEMON")
    repo.sh("git worktree add -q $OUT/work; cd $OUT/work; echo good 2 >src/app.txt; git commit -qam x")
    repo.sh("cd $OUT/work; proofrun run-all; git push -q origin work")
    assert "pushed 1 new receipt" in repo.proofrun("push")
    assert "nothing new" in repo.proofrun("push")
    mate = Teammate(out, "mate")
    mate.sh("git merge -q --squash origin/work; git commit -qm squashed")
    assert "1 new receipt (not trusted" in mate.proofrun("pull")
    assert mate.status() == "NOT RUN"
    mate.proofrun("key", "trust", key, "--yes")
    assert f"from a pull, by key {key[8:20]}" in mate.proofrun("status", "--strict")
    repo.sh("cd $OUT/work; touch $OUT/fail; ! proofrun run-all; proofrun push")
    assert mate.status() == "PASS"
    mate.proofrun("pull")
    assert mate.status() == "FAIL"
    assert "nothing new" in mate.proofrun("push")
    assert "the log verifies: 3 records" in mate.proofrun("log", "verify")


def test_no_output_path_or_secret_travels(repo, out, key, mate):
    env = Environment(out / "private-env")
    env.install("lib", "1.0")
    repo.write(".env", "TOKEN=hunter2")
    repo.write("ignored/password", "hunter3")
    repo.write("check.sh", "cat ignored/password >/dev/null; echo printed; $PYTHON -c 'import lib'")
    hand_over(repo, mate, env={"PYTHON": str(env.python)})
    repo.proofrun("run", "typed", "--", "true", "hunter4")
    repo.proofrun("push")
    data = read(sent(repo, key))
    [own] = [each for each in repo.entries() if each.get("check") == "test" and each["type"] == "receipt"]
    stored = read(repo.path / ".git/proofrun/contexts" / own["context"])
    secrets = msgspec.msgpack.decode(stored, type=Context).items_of(Kind.DOTENV, Kind.READ)
    assert secrets.keys() >= {b".env", b"ignored/password"}
    words = (out.parent, repo.path, own["output"], own["context"], "printed", "typed")
    assert [each for each in (*map(os.fsencode, words), *secrets.values()) if each in data] == []
    mate.write(".env", "TOKEN=hunter2")
    assert ".env cannot be compared across machines" in mate.proofrun("why", "test")
    (mate.path / ".env").unlink()
    assert mate.status() == "STALE"


def test_a_tracked_dotenv_is_code_and_a_fingerprint_of_a_secret_stays_behind(repo, mate):
    repo.write(".env.test", "PORT=1")
    hand_over(repo, mate)
    assert mate.status() == "PASS"
    repo.write(".env.local", "TOKEN=hunter2")
    repo.green()
    assert "nothing new to push\nleft out: runs of test" in repo.proofrun("push")
    repo.sh("mkdir ignored; mv .env.local ignored/token")
    repo.configure("extra_inputs: [ignored/token]")
    repo.green()
    assert "nothing new to push\nleft out: runs of test" in repo.proofrun("push")


def test_an_environment_elsewhere_is_held_against_the_one_last_used_here(repo, out, mate):
    envs = {repo: Environment(out / "one"), mate: Environment(out / "two")}
    # An environment on PATH counts as used if any process opens it meanwhile, as other tests do ours.
    (out / "bin").mkdir()
    (out / "bin/proofrun").symlink_to(shutil.which("proofrun"))
    path = f"{out}/bin:{os.defpath}"
    how = {each: {"env": {"PYTHON": str(env.python), "PATH": path}} for each, env in envs.items()}
    envs[repo].install("lib", "1.0")
    envs[mate].install("lib", "2.0")
    repo.write("check.sh", "exec $PYTHON -c 'import lib'")
    hand_over(repo, mate, **how[repo])
    assert "a Python environment outside the worktree" in mate.proofrun("why", "test")
    mate.proofrun("run-all", **how[mate])
    repo.write("src/app.txt", "new")
    hand_over(repo, mate, **how[repo])
    assert "lib 1.0 -> 2.0" in mate.proofrun("why", "test")
    envs[mate].install("lib", "1.0")
    assert mate.status() == "PASS"


def test_a_call_of_proofrun_during_a_run_does_not_keep_its_receipt_from_counting(repo, mate):
    repo.write("check.sh", "cat $(dirname $(command -v proofrun))/../pyvenv.cfg || true")
    hand_over(repo, mate)
    assert mate.status() == "PASS"


def test_a_program_elsewhere_is_held_against_the_one_last_used_here(repo, out, mate):
    how = {}
    for each, folder in ((repo, out / "one"), (mate, out / "two")):
        each.sh(f"mkdir {folder}; printf '#!/bin/sh\\n' >{folder}/tool; chmod +x {folder}/tool")
        how[each] = {"env": {"PATH": f"{folder}:{os.environ['PATH']}"}}
    declare(repo, "test: {command: [tool], bind: content}")
    hand_over(repo, mate, **how[repo])
    assert "a tool outside the worktree" in mate.proofrun("why", "test")
    mate.proofrun("run-all", **how[mate])
    repo.write("src/app.txt", "new")
    hand_over(repo, mate, **how[repo])
    assert mate.status() == "PASS"
    mate.sh("echo false >>$OUT/two/tool")
    assert "two/tool changed" in mate.proofrun("why", "test")


@pytest.mark.parametrize("exit_code", [0, 1])
def test_a_receipt_of_another_platform_neither_counts_nor_takes_a_pass_away(repo, out, key, mate, exit_code):
    if exit_code:
        mate.green()
    repo.green()
    repo.proofrun("push")
    [(receipt, _)] = bundle.unpack(read(sent(repo, key)), LOG_FORMAT).receipts
    context = Context([Part(Kind.PLATFORM, b"", {b"plan9 mips": b"ran here"})]).encoded()
    moved = bundle.Shared(replace(receipt, context=sha256(context).hexdigest(), exit_code=exit_code), context)
    plant(repo, out, key[8:], bundle.pack([moved], LOG_FORMAT, load_key(), datetime.now(UTC)))
    mate.proofrun("pull")
    assert ("PASS" if exit_code else "it ran on plan9 mips") in mate.proofrun("status")


def test_one_key_pushes_from_two_clones_at_once_and_its_own_copies_change_nothing(repo, out, home, key):
    second = Teammate(out, "second", home)
    second.write("src/app.txt", "good 2")
    second.green()
    repo.write(".env", "A=1")
    repo.green()
    # The other clone's push lands after this one has read the remote.
    race = f'#!/bin/sh\nunset GIT_DIR; cd {second.path}; proofrun push >&2; exec git-receive-pack "$@"\n'
    (out / "race").write_text(race)
    repo.sh("chmod +x $OUT/race; git config remote.origin.receivepack $OUT/race")
    assert "pushed 1 new receipt" in repo.proofrun("push")
    repo.write(".env", "A=2")
    repo.sh("touch $OUT/fail; ! proofrun run-all; proofrun push")
    assert "3 new receipts\n" in repo.proofrun("pull")
    repo.write(".env", "A=1")
    assert repo.status() == "PASS"
    repo.sh("rm .env; printf 'good 2' >src/app.txt")
    assert "from a pull" in repo.proofrun("status", "--strict")


@pytest.mark.parametrize("whose", ["own", "a teammate's"])
def test_a_rollback_is_refused_on_the_remote_and_shows_on_disk(repo, out, home, key, mate, whose):
    mate = Teammate(out, "second", home) if whose == "own" else mate
    hand_over(repo, mate)
    [log] = mate.path.glob(".git/proofrun-logs/*/log.jsonl")
    passing, passing_log = read(sent(repo, key)), log.read_bytes()
    (out / "fail").touch()
    hand_over(repo, mate, exits=1)
    plant(repo, out, key[8:], passing)
    assert "older than what was pulled before" in mate.proofrun("pull", exits=1)
    assert mate.status() == "FAIL"
    log.write_bytes(passing_log)
    assert "no receipt of a pull" in mate.proofrun("status", "--strict", exits=1)


def test_bad_refs_are_refused_one_by_one_and_leave_nothing_behind(repo, out, key, mate):
    repo.green()
    repo.proofrun("push")
    good = read(sent(repo, key))
    bad = {
        "larger than 8 MiB": bytes(bundle.MAX_BYTES + 1),
        "no receipts that this version": b"junk",
        "damaged": good[:-9],
        "another key signed it": good,
        "does not follow": good.replace(b'"seq":1', b'"seq":7'),
        "signature does not verify": good.replace(b'"exit_code":0', b'"exit_code":1'),
        "missing or was changed": good.replace(b"ran here", b"ran HERE"),
    }
    for number, data in enumerate(bad.values()):
        plant(repo, out, f"{number:064x}", data)
    repo.sh(f"git -C $OUT/remote update-ref {REFS}{'f' * 64} main")
    before = mate.sh("git count-objects -v; git for-each-ref")
    said = mate.proofrun("pull", exits=1)
    assert [cause for cause in (*bad, "holds no receipts\n") if cause not in said] == []
    assert (mate.status(), mate.sh("git count-objects -v; git for-each-ref")) == ("PASS", before)
    assert len(list(mate.path.glob(".git/proofrun-logs/*"))) == 1
    plant(repo, out, key[8:], b"junk")
    assert "replacing what the remote holds" in repo.proofrun("push")


def test_a_huge_history_is_cut_off_and_the_others_still_arrive(repo, out, mate):
    repo.sh("proofrun run-all; proofrun push; git -C $OUT/remote config core.compression 0")
    plant(repo, out, "0" * 64, os.urandom(5 * bundle.MAX_BYTES))
    ref = REFS + "0" * 64
    repo.sh(f"cd $OUT/remote; git update-ref {ref} $(git commit-tree -m x -p {ref} main^{{tree}})")
    assert "refused: it is larger" in mate.proofrun("pull", exits=1)
    assert mate.status() == "PASS"


def test_a_flood_of_signers_does_not_crowd_out_a_trusted_one(repo, mate):
    repo.green()
    repo.proofrun("push")
    refs = "".join(f"create {REFS}{number:064x} main\n" for number in range(60))
    repo.call(["sh", "-c", "git -C $OUT/remote update-ref --stdin"], input=refs)
    assert "left out 10 signers" in mate.proofrun("pull", exits=1)
    assert mate.status() == "PASS"


@pytest.mark.parametrize("options", ["--depth 1", "--filter=blob:none"])
def test_shallow_and_partial_clones_push_and_pull(repo, out, key, options):
    repo.sh("git -C $OUT/remote config uploadpack.allowFilter true; proofrun run-all; proofrun push")
    clone = Teammate(out, "clone", options=options)
    assert "1 new receipt" in clone.proofrun("pull")
    clone.green()
    assert "pushed 1 new receipt" in clone.proofrun("push")


def test_only_the_newest_receipts_are_kept(repo, key):
    repo.sh("proofrun run-all; proofrun push")
    [(receipt, context)] = bundle.unpack(read(sent(repo, key)), LOG_FORMAT).receipts
    for size, count in ((0, bundle.MAX_RECEIPTS), (1 << 20, 7)):
        many = [
            bundle.Shared(replace(receipt, duration_ms=n), bytes(size + n) if size else context)
            for n in range(count + 5)
        ]
        assert bundle.newest_that_fit(many) == many[5:]


def test_a_broken_log_or_a_missing_remote_is_an_error(repo):
    repo.green()
    assert "does not appear to be a git repository" in repo.proofrun("pull", "nowhere", exits=1)
    assert "does not appear to be a git repository" in repo.proofrun("push", "nowhere", exits=1)
    repo.log.write_bytes(repo.log.read_bytes().replace(b'"exit_code":0', b'"exit_code":1'))
    assert "nothing was sent" in repo.proofrun("push", exits=1)
