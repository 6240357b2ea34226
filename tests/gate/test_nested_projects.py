"""A gate, a commit and an attestation answer to every config below them."""

import pytest

from tests.agents.test_hooks import Agent
from tests.support import Repo

CONFIG = "bind: content\nchecks:\n  test: {command: [grep, -q, good, state], required: true}\n"


@pytest.fixture(params=["with a config at the root", "with none"])
def mono(request, repo):
    if request.param == "with none":
        repo.sh("rm .proofrun.yml")
    for folder in ("api", "apps/web"):
        repo.write(f"{folder}/.proofrun.yml", CONFIG)
        repo.write(f"{folder}/state", "good")
    repo.commit()
    return repo


def failing(report):
    return [check["name"] for check in report["checks"] if check["status"] != "PASS"]


def test_a_gate_holds_the_projects_below_it_and_no_others(mono):
    assert "apps/web: test" in mono.proofrun("gate")
    assert mono.status(cwd="api") == "PASS"
    mono.write("apps/web/state", "bad")
    assert failing(mono.json("gate", exits=1)) == ["apps/web: test"]
    mono.proofrun("gate", cwd="api")
    assert "checks: FAIL" in mono.proofrun("report", "--markdown")
    assert "apps/web: test" in mono.proofrun("report", "--html", "-")


def test_ignored_configs_and_other_repositories_are_left_out(repo):
    repo.write("ignored/.proofrun.yml", CONFIG)
    Repo.with_one_check(repo.path / "vendor").write("deep/.proofrun.yml", CONFIG)
    assert [check["name"] for check in repo.json("gate")["checks"]] == ["test"]


@pytest.mark.parametrize("fixture", ["[", CONFIG])
def test_a_tracked_config_that_one_above_it_ignores_is_no_project(mono, out, fixture):
    mono.write("api/.proofrun.yml", CONFIG + "ignore: [fixtures/]")
    mono.write("api/fixtures/one/.proofrun.yml", fixture)
    mono.commit()
    agent = Agent(mono)
    agent.begin()
    mono.sh("touch api/fixtures/one/new; git add -A; proofrun gate --base main")
    assert not agent.objection("Updated.")
    assert "api/fixtures/one/" in mono.json("gate")["skipped"]
    mono.sh("proofrun status --strict --staged; proofrun attest -o $OUT/proof")
    mono.proofrun("verify", out / "proof", "--key", mono.proofrun("key", "export").strip(), "--base", "main")


def test_neither_a_stray_git_folder_nor_a_new_ignore_hides_a_project(mono):
    mono.sh("echo bad > api/state; mkdir api/.git")
    assert failing(mono.json("gate", exits=1)) == ["api: test"]
    mono.sh("rmdir api/.git; echo 'ignore: [.*]' >> .proofrun.yml")
    assert failing(mono.json("gate", exits=1)) == ["api: test"]
    mono.sh("sed -i 's/^ignore.*/ignore: [api]/' .proofrun.yml")
    assert failing(mono.json("gate", "--base", "main", exits=1)) == ["api: test"]


def test_a_config_deleted_in_a_turn_still_holds_the_gate_above_it(mono):
    agent = Agent(mono)
    agent.begin()
    mono.sh("echo bad > api/state; rm api/.proofrun.yml")
    assert "as it stood" in agent.objection("Updated.")
    assert failing(mono.json("gate", exits=1)) == ["api: test"]
    assert "checks in api were weakened" in mono.proofrun("attest", "--notes", exits=1)


def test_a_turn_answers_to_a_project_that_it_made(repo):
    agent = Agent(repo)
    agent.begin()
    repo.write("api/.proofrun.yml", CONFIG)
    repo.write("broken/.proofrun.yml", "[")
    repo.green()
    assert "test in api/ is NOT RUN" in agent.objection("Added.")


def test_a_claim_about_all_checks_speaks_for_the_projects_below(mono):
    mono.sh("echo bad > api/state; proofrun gate", exits=1)
    agent = Agent(mono)
    agent.begin()
    assert "test in api/ is FAIL" in agent.objection("The gate passes.")
    agent.cwd = mono.path / "apps/web"
    agent.begin()
    assert not agent.objection("The gate passes.")


def test_a_nested_config_that_does_not_parse_fails_the_gate_by_name(repo):
    repo.write("api/.proofrun.yml", "[")
    assert "api/.proofrun.yml:1" in repo.proofrun("gate", exits=1)


@pytest.mark.parametrize(
    "weaken",
    [
        "sed -i s/good/./ api/.proofrun.yml",
        "rm api/.proofrun.yml",
        "rm -r api",
        "rm -r api; ln -s apps/web api",
    ],
)
def test_a_change_cannot_weaken_a_nested_project(mono, weaken):
    mono.sh(f"echo bad > api/state; {weaken}")
    mono.proofrun("gate")
    assert failing(mono.json("gate", "--base", "main", exits=1)) == ["api: test"]


def test_the_git_hook_holds_every_project_wherever_it_was_installed(mono):
    mono.proofrun("hook", "install", "git", cwd="api")
    mono.sh("echo bad > apps/web/state; git add -A")
    mono.proofrun("run-all", "--staged", exits=1)
    assert failing(mono.json("status", "--strict", "--staged", exits=1)) == ["apps/web: test"]
    assert "apps/web: test" in mono.call(["git", "commit", "-m", "x"], exits=1).stderr
    mono.sh("echo good 2 > apps/web/state; git add -A; proofrun run-all --staged --stale; git commit -m x")


def test_a_hooks_folder_that_others_share_holds_only_repositories_with_a_config(mono, out):
    mono.sh("git config --global core.hooksPath $OUT/hooks; proofrun hook install git")
    mono.sh("touch new; git add new; git commit -m x", exits=1)
    mono.sh("git rm -q '*.proofrun.yml'; git commit -m x", exits=1)
    Repo.empty(out / "other").commit()


def test_configs_may_be_links_to_one_file(repo):
    repo.write("shared.yml", CONFIG)
    repo.sh("mkdir api; ln -s ../shared.yml api/.proofrun.yml; echo good > api/state")
    repo.commit()
    repo.sh("proofrun gate --base main; proofrun status --strict --staged")
    repo.sh("echo bad > api/state; sed -i s/good/./ shared.yml")
    assert failing(repo.json("gate", "--base", "main", exits=1)) == ["api: test"]


def test_attestations_speak_for_every_project_below(mono, out):
    key = mono.proofrun("key", "export").strip()
    whole, part = out / "whole.jsonl", out / "part.jsonl"
    mono.sh(f"cd api; proofrun run-all; proofrun attest -o {part}")
    assert "apps/web: test is NOT RUN" in mono.proofrun("attest", "-o", whole, exits=1)
    assert "NO    apps/web: test" in mono.proofrun("verify", part, "--key", key, exits=1)
    mono.sh(f"proofrun gate; proofrun attest -o {whole}")
    assert "PASS  apps/web: test" in mono.proofrun("verify", whole, "--key", key, "--base", "main")
    mono.proofrun("verify", whole, "--key", key, cwd="api")
    mono.sh("rm api/.proofrun.yml")
    assert "api: test: commands: its config is gone" in mono.proofrun("verify", whole, "--key", key, exits=1)
    mono.sh(f"proofrun gate; proofrun attest -o {whole}")
    assert "api: test: commands" in mono.proofrun("verify", whole, "--key", key, "--base", "main", exits=1)
