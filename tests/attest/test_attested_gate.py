"""A gate skips, check by check, what a listed key has proved."""

import shutil

import pytest
import yaml

from tests.kernel.context.projects import declare
from tests.sharing.people import Teammate
from tests.support import ROOT


def check(name, more=""):
    script = f"echo {name} >>$OUT/ran; [ ! -e $OUT/fail-{name} ]"
    return f"{name}: {{command: [sh, -c, '{script}'], {more}}}"


def publish(repo, *checks, top="bind: content"):
    declare(repo, *checks, top=top)
    repo.commit()
    repo.sh("git push -q origin HEAD")


@pytest.fixture
def repo(repo):
    """Its key is listed in main. The branch `change` is checked out."""
    repo.write(".proofrun-keys", repo.proofrun("key", "export"))
    repo.write(".gitignore", ".env\n")
    repo.sh("git init -q --bare -b main $OUT/remote; git remote add origin $OUT/remote")
    publish(repo, check("lint"), check("test"))
    repo.sh("git checkout -qb change; echo more >>src/app.txt; git commit -qam x; git push -q origin change")
    return repo


@pytest.fixture
def gate(out):
    """Gates the change in a fresh clone, and gives the checks that ran and what was said."""
    clones = []

    def run(*words, exits=0, env=None):
        clones.append(ci := Teammate(out, f"ci{len(clones)}", options="-b change"))
        ci.sh("proofrun pull; git fetch -q origin 'refs/notes/*:refs/notes/*' || true")
        (out / "ran").write_text("")
        said = ci.proofrun("gate", "--base", "origin/main", *words, exits=exits, env=env)
        return (out / "ran").read_text().split(), said

    return run


def test_it_skips_what_was_pushed_whatever_the_context_and_runs_the_rest(repo, gate):
    repo.write(".env", "A=1")
    repo.sh("proofrun run test; proofrun push; git commit -q --amend -m y; git push -qf origin change")
    ran, said = gate("--attested", "--fresh")
    assert ran == ["lint"]
    assert "not run here: proved by key" in said
    assert "programs sh" in said
    assert "rested on .env" in said
    assert gate()[0] == ["lint", "test"]


def test_a_key_that_only_the_change_lists_proves_nothing(repo, out, gate):
    mate = Teammate(out, "mate", options="-b change")
    mate.sh("proofrun key export >>.proofrun-keys; git commit -qam x; git push -q")
    mate.sh("proofrun run-all; proofrun push; proofrun attest -o $OUT/proof; proofrun push -o $OUT/file")
    ran, said = gate("--attested", "--evidence", f"{out}/proof", "--evidence", f"{out}/file")
    assert (ran, said.count("left out")) == (["lint", "test"], 2)
    assert "is in the worktree" in gate("--key", ".proofrun-keys", exits=1)[1]


def test_notes_and_files_count_until_a_later_failure(repo, out, gate):
    repo.sh("proofrun run-all; proofrun attest --notes -o $OUT/proof")
    assert gate("--attested", "--evidence", f"{out}/proof")[0] == []
    repo.sh("git push -q origin refs/notes/proofrun")
    assert gate("--attested")[0] == []
    repo.sh("touch $OUT/fail-test; ! proofrun run test; proofrun push")
    assert gate("--attested", exits=1)[0] == ["test"]


def test_a_listed_keys_failure_overrules_an_earlier_pass_here_and_a_later_failure_here_a_proof(repo, out):
    ci, words = Teammate(out, "ci", options="-b change"), ("gate", "--base", "origin/main", "--attested")
    ci.proofrun("run-all")
    repo.sh("touch $OUT/fail-test; ! proofrun run-all; proofrun push")
    ci.proofrun("pull")
    ci.proofrun(*words, exits=1)
    repo.sh("rm $OUT/fail-test; proofrun run-all; proofrun push")
    ci.proofrun("pull")
    assert all(each["proved_by"] for each in ci.json(*words)["checks"])
    ci.sh("touch $OUT/fail-test; ! proofrun run test")
    ci.proofrun(*words, exits=1)
    [log] = ci.path.glob(".git/proofrun-logs/pulled*/log.jsonl")
    log.write_bytes(log.read_bytes().replace(b'"exit_code":1', b'"exit_code":0'))
    assert "was changed" in ci.json(*words, exits=1)["error"]


def test_the_bases_stricter_form_is_still_met(repo, gate):
    publish(repo, check("lint"), check("test", "results: exit-code"))
    repo.sh("proofrun run-all; proofrun push")
    assert gate("--attested")[0] == ["test"]
    repo.sh("git checkout -q main")
    publish(repo, check("lint", "bind: head"), check("test", "results: exit-code"))
    repo.sh("git checkout -q change; git commit -q --amend -m y; git push -qf origin change")
    assert gate("--attested")[0] == ["lint"]


def test_a_proved_build_runs_for_a_check_that_needs_it(repo, gate):
    publish(repo, check("lint"), check("test"), check("build"), check("e2e", "needs: [build]"))
    repo.sh("proofrun run-all --only lint,test,build; proofrun push")
    assert gate("--attested")[0] == ["build", "e2e"]


def test_a_proof_ends_when_a_check_here_changes_the_code(repo, gate):
    repo.sh("proofrun run-all; proofrun push")
    said = gate("--attested", "--verifier", "echo other >src/app.txt", exits=1)[1]
    assert "no longer holds" in said


@pytest.mark.parametrize("words", [["--attested"], ["--evidence", "check.sh"]])
def test_it_must_be_told_whom_to_trust(repo, words):
    assert "whom to trust" in repo.proofrun("gate", *words, exits=1)


def test_the_daemon_serves_it(repo, monkeypatch):
    monkeypatch.delenv("PROOFRUN_NO_DAEMON")
    repo.sh("proofrun run-all; proofrun key export >../key; proofrun push -o ../file")
    said = repo.proofrun("gate", "--fresh", "--key", "../key", "--evidence", "../file")
    assert said.count("proved by") == 2


def test_the_action_takes_receipts_from_earlier_jobs_and_on_request_from_the_remote(repo, out):
    repo.sh("proofrun run lint; proofrun push")
    Teammate(out, "job", options="-b change").sh(
        "proofrun run-all --only test; mkdir $OUT/handed;"
        "proofrun push --output $OUT/handed/test.receipts; proofrun key export >$OUT/handed/test.pub"
    )
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    *_, fetching, gating = action["runs"]["steps"]
    (out / "proofrun/bin").mkdir(parents=True)
    (out / "proofrun/bin/proofrun").symlink_to(shutil.which("proofrun"))
    last = Teammate(out, "last", options="-b change")
    env = {"BASE": "origin/main", "HEAD": last.sh("git rev-parse HEAD").strip(), "RUNNER_TEMP": str(out)}
    env |= {"GITHUB_WORKSPACE": str(last.path), "GITHUB_STEP_SUMMARY": str(out / "summary")}
    last.call(["bash", "-ec", fetching["run"]], env=env)
    for attested, ran in ((action["inputs"]["attested"]["default"], "lint\n"), ("true", "")):
        (out / "ran").write_text("")
        last.call(
            ["bash", "-ec", gating["run"]], env=env | {"ATTESTED": attested, "RECEIPTS": f"{out}/handed"}
        )
        assert (out / "ran").read_text() == ran
    assert "proved by key" in (out / "summary").read_text()
