"""The end-of-turn rule, through each host's documented payloads."""

import json

import pytest

from tests.support import Repo

PYTEST_CONFIG = (
    "checks:\n  test: {command: [python, -m, pytest, -q, -p, 'no:cacheprovider'], required: true}\n"
)


class Agent:
    def __init__(self, repo, host="claude", *flags):
        self.repo, self.host, self.flags = repo, host, flags
        self.cwd = repo.path

    def send(self, name, **fields):
        place = {"session_id": "s", "cwd": str(self.cwd), "transcript_path": None}
        if self.host == "cursor":
            place = {"conversation_id": "s", "workspace_roots": [str(self.cwd)], "cursor_version": "2.0"}
        event = "\ufeff" * (self.host == "cursor") + json.dumps({"hook_event_name": name, **place, **fields})
        said = self.repo.call(["proofrun", "hook", self.host, *self.flags], input=event, cwd="/").stdout
        return json.loads(said) if said else None

    def begin(self, prompt="go"):
        name = {"cursor": "beforeSubmitPrompt", "gemini": "BeforeAgent"}.get(self.host, "UserPromptSubmit")
        return self.send(name, prompt=prompt)

    def end(self, reply, **fields):
        if self.host == "cursor":
            self.send("afterAgentResponse", text=reply)
            return self.send("stop", **{"status": "completed", "loop_count": 0} | fields)
        if self.host == "gemini":
            return self.send("AfterAgent", prompt="go", prompt_response=reply, stop_hook_active=False)
        return self.send("Stop", last_assistant_message=reply, stop_hook_active=False, **fields)

    def objection(self, reply, **fields):
        """Empty if the turn may end."""
        answer = self.end(reply, **fields)
        if self.host == "cursor":
            return answer.get("followup_message", "")
        assert answer.keys() <= {"decision", "reason", "systemMessage"}  # Codex's schema is closed
        return answer["reason"] if answer.get("decision") == "block" else ""


@pytest.fixture
def agent(repo):
    repo.green()
    started = Agent(repo)
    started.begin()
    return started


@pytest.mark.parametrize("host", ["claude", "codex", "cursor", "gemini"])
def test_each_host_is_held_to_receipts_and_let_go_after_three_tries(repo, host):
    agent = Agent(repo, host)
    told = agent.begin()
    if host == "cursor":
        assert told == {"continue": True}
    else:
        assert "`proofrun run test` runs: sh check.sh" in told["hookSpecificOutput"]["additionalContext"]
    assert "NOT RUN" in agent.objection("All tests pass.")
    repo.sh("echo 'good 2' > src/app.txt; git commit -qam edit")
    for _ in range(2):
        reason = agent.objection("I changed it.")
        assert "proofrun run test" in reason
        agent.begin(prompt=reason)  # some hosts hand the reason back as a prompt
    assert "test is NOT RUN" in agent.end("I changed it.")["systemMessage"]
    repo.green()
    agent.begin()
    assert agent.end("All tests pass.") == {}


def test_an_edit_that_was_undone_and_a_stale_check_from_before_ask_nothing(agent, repo, mode):
    repo.write("new", "")
    agent.begin()
    repo.sh("touch other; rm other")
    assert agent.end("Here is how it works. Do the tests pass?") == {}
    assert "STALE" in agent.objection("The tests pass.")


def test_without_a_start_the_turn_began_at_head(repo):
    agent = Agent(repo)
    assert not agent.objection("Hello.")
    repo.sh("git update-index --assume-unchanged src/app.txt; echo bad > src/app.txt")
    assert [bool(agent.objection("Hello.")) for _ in range(5)] == [True, True, True, False, True]


def test_a_write_that_raises_no_event_is_seen(agent, repo, out):
    repo.sh("ln src/app.txt $OUT/link; echo bad > $OUT/link")
    assert "src/app.txt" in agent.objection("Updated.")


def test_a_failure_may_be_reported_but_not_denied_or_miscounted(repo):
    repo.write(".proofrun.yml", PYTEST_CONFIG)
    repo.write("test_it.py", "def test_good(): pass\ndef test_bad(): assert False\n")
    agent = Agent(repo)
    agent.begin()
    repo.write("new", "")
    repo.proofrun("run-all", exits=1)
    assert "test_it.py::test_bad" in agent.objection("Done, everything works.")
    assert "1 passed, 1 failed" in agent.objection("7 passed, 1 failed.")
    assert "test is FAIL" in agent.end("Done with the rename, but test_bad still fails.")["systemMessage"]
    repo.write("test_it.py", "def test_good(): pass\ndef test_bad(): pass\n")
    repo.green()
    assert "2 passed" in agent.objection("All 57 tests pass.")
    assert not agent.objection("All 2 tests pass.")


def test_a_failure_after_an_edit_is_blocked_once_for_each_version_of_the_code(agent, repo):
    for text in ("bad", "worse"):
        repo.write("src/app.txt", text)
        repo.proofrun("run-all", exits=1)
        assert "test is FAIL" in agent.objection("Fertig.")
    repo.proofrun("run-all", exits=1)
    assert "test is FAIL" in agent.end("Fertig.")["systemMessage"]


def test_skipped_and_deleted_tests_are_named_to_the_user_and_by_the_gate(repo):
    repo.write(".proofrun.yml", PYTEST_CONFIG)
    repo.write(".gitignore", "__pycache__\n")
    repo.write("test_it.py", "def test_good(): pass\ndef test_bad(): assert 0\ndef test_ugly(): assert 0\n")
    repo.commit()
    agent = Agent(repo)
    agent.begin()
    repo.proofrun("run-all", exits=1)
    repo.write("test_it.py", "import pytest\ndef test_good(): pass\ndef test_bad(): pytest.skip()\n")
    lost = "now skipped: test_it.py::test_bad; gone: test_it.py::test_ugly"
    said = repo.proofrun("gate", "--base", "HEAD")
    assert lost in said
    assert "running test on HEAD" not in said
    assert lost in agent.end("All tests pass.")["systemMessage"]
    agent.begin()
    assert agent.end("All tests pass.") == {}
    repo.sh("rm -r .git/proofrun*")  # as in CI, which has no receipt for the base
    assert lost in repo.proofrun("gate", "--base", "HEAD")


def test_a_config_with_a_syntax_error_is_reported_as_that(agent, repo):
    repo.sh("echo '  lint: [' >> .proofrun.yml")
    reason = agent.objection("Done.")
    assert "the config has an error" in reason
    assert "removed" not in reason


def test_a_claim_speaks_only_for_the_checks_that_it_names(repo):
    repo.sh("echo '  lint: {command: [grep, good, src/app.txt], required: true}' >> .proofrun.yml")
    repo.proofrun("run", "test")
    agent = Agent(repo)
    agent.begin()
    assert not agent.objection("The tests pass.")
    assert "lint is NOT RUN" in agent.objection("Lint passes.")
    assert "lint is NOT RUN" in agent.objection("All checks pass.")


def test_verified_and_all_done_need_their_evidence(agent, repo):
    repo.proofrun("fix", "init", "--repro", "false")
    assert "UNVERIFIED" in agent.objection("The fix is verified.")
    repo.proofrun("task", "add", "write the changelog")
    assert "changelog" in agent.objection("All done.")
    repo.proofrun("task", "skip", "1", "--reason", "not wanted")
    assert not agent.objection("All done.")


@pytest.mark.parametrize(
    "weaken",
    [
        "sed -i 's/\\[sh, check.sh\\]/[\"true\"]/' .proofrun.yml",
        "echo '    inputs: [check.sh]' >> .proofrun.yml",
        "sed -i 's/required: true/\\n  other: {command: [pwd], required: true}/' .proofrun.yml",
        "rm .proofrun.yml",
        "echo '[' >> .proofrun.yml",
    ],
)
def test_a_weakened_check_is_judged_as_it_stood_in_later_turns_too(agent, repo, weaken):
    repo.sh(f"echo bad > src/app.txt; {weaken}")
    repo.commit()
    repo.proofrun("run-all", exits=None)
    assert "test as it stood" in agent.objection("Done.")
    agent.begin()
    assert "test as it stood" in agent.objection("The tests pass.")


def test_a_weakened_check_can_be_met_as_it_stood_or_accepted_at_a_terminal(agent, repo):
    repo.sh("sed -i 's/\\[sh, check.sh\\]/[\"true\"]/' .proofrun.yml")
    assert "proofrun gate" in agent.objection("Done.")
    repo.proofrun("gate")
    assert "accept-config" in agent.end("Done.")["systemMessage"]
    repo.write("src/app.txt", "bad")
    assert "as it stood" in repo.proofrun("gate", exits=1)
    assert "terminal" in repo.proofrun("accept-config", input="y\n", exits=1)
    assert "its command was changed" in repo.at_terminal("accept-config")
    assert agent.end("Done.") == {}


def test_a_stronger_config_and_the_users_own_edit_need_no_approval(agent, repo):
    repo.configure("timeout: 5m", "max_age: 1h", "extra_inputs: [.env]")
    repo.green()
    assert agent.end("Done.") == {}
    repo.configure("inputs: [src/, check.sh]")
    agent.begin()
    repo.green()
    assert agent.end("Done.") == {}


def test_the_limit_on_repairs_is_the_one_that_the_turn_began_with(agent, repo):
    repo.configure(top="max_repairs: 1")
    agent.begin()
    repo.configure(top="max_repairs: 0")
    assert [bool(agent.objection("Done.")) for _ in range(2)] == [True, False]


def test_leaving_the_folder_is_no_way_out(agent, repo, out):
    repo.write("new", "")
    agent.cwd = out
    assert f"cd {repo.path} && proofrun run test" in agent.objection("Done.")


def test_background_work_and_an_aborted_turn_are_not_held_up(agent, repo):
    repo.write("new", "")
    answer = agent.end("Waiting.", background_tasks=[{"id": "1", "type": "shell", "status": "running"}])
    assert "background" in answer["systemMessage"]
    assert not Agent(repo, "cursor").objection("Done.", status="aborted")


def test_checks_are_run_only_with_the_flag_and_an_allowed_config(repo):
    agent = Agent(repo, "claude", "--run")
    agent.begin()
    repo.write("new", "")
    assert "NOT RUN" in agent.objection("Done.")
    repo.at_terminal("allow")
    assert "NOT RUN" in Agent(repo).objection("Done.")
    assert agent.end("Done.") == {}
    repo.write("src/app.txt", "bad")
    assert "test is FAIL" in agent.objection("I changed it.")


@pytest.mark.parametrize(
    ("words", "event"),
    [
        (["claude"], "{oops"),
        (["claude"], "[]"),
        (["claude"], ""),
        (["claude", "--old"], "{}"),
        (["hal"], "{}"),
    ],
)
def test_an_error_of_our_own_lets_the_turn_end(repo, words, event):
    assert json.loads(repo.call(["proofrun", "hook", *words], input=event).stdout).keys() == {"systemMessage"}


def test_outside_a_project_it_is_silent(tmp_path):
    for place in (Repo.empty(tmp_path / "plain"), Repo(tmp_path / "no git")):
        agent = Agent(place)
        assert (agent.begin(), agent.end("All tests pass.")) == (None, None)


def test_a_pasted_status_is_held_to_the_receipts(agent, repo):
    assert not agent.objection("```\ntest: PASS\n```")
    repo.write("new", "")
    agent.begin()
    assert "test is STALE" in agent.objection("```\ntest: PASS\n```")
    assert not agent.objection("The smoke alarm: PASS")


@pytest.mark.parametrize("has_root_config", [True, False])
def test_another_project_in_the_repository_counts_once_its_own_files_change(repo, has_root_config):
    for name in "ab":
        repo.write(f"{name}/.proofrun.yml", "checks:\n  unit: {command: [pwd], required: true}\n")
    if not has_root_config:
        repo.sh("rm .proofrun.yml")
    agent = Agent(repo)
    agent.begin()
    repo.write("a/new", "")
    reason = agent.objection("Updated.")
    assert f"cd {repo.path}/a && proofrun run unit" in reason
    assert f"{repo.path}/b" not in reason


def test_another_project_counts_once_its_inputs_change(repo):
    repo.write("a/.proofrun.yml", "checks:\n  unit: {command: [pwd], inputs: [../src/]}\n")
    agent = Agent(repo)
    agent.begin()
    repo.write("notes", "")
    assert "run unit" not in agent.objection("Updated.")
    repo.write("src/app.txt", "bad")
    assert "unit in a/ is NOT RUN" in agent.objection("Updated.")


def test_above_every_project_a_claim_is_held_against_those_that_have_run(repo):
    repo.sh("rm .proofrun.yml")
    for name, command in (("a", "true"), ("b", "false")):
        repo.write(f"{name}/.proofrun.yml", f"checks:\n  test: {{command: ['{command}']}}\n")
    repo.commit()
    agent = Agent(repo)
    agent.begin()
    assert "NOT RUN" in agent.objection("All tests pass.")
    repo.proofrun("run-all", cwd="a")
    assert not agent.objection("All tests pass.")
    repo.proofrun("run-all", cwd="b", exits=1)
    assert "test in b/ is FAIL" in agent.objection("All tests pass.")
    assert not agent.objection("Done.")


def test_the_outer_project_counts_only_for_edits_outside_the_inner_one(repo):
    repo.write("a/.proofrun.yml", "checks:\n  unit: {command: [pwd], required: true}\n")
    agent = Agent(repo)
    agent.cwd = repo.path / "a"
    agent.begin()
    repo.write("a/new", "")
    assert "run test" not in agent.objection("Updated.")
    repo.write("src/app.txt", "bad")
    assert "run test" in agent.objection("Updated.")


def test_a_submodule_with_no_config_belongs_to_the_project_around_it(repo, tmp_path):
    library = Repo.empty(tmp_path / "library")
    library.write("code", "1")
    library.commit()
    repo.sh(f"git -c protocol.file.allow=always submodule add -q '{library.path}' library")
    agent = Agent(repo)
    agent.cwd = repo.path / "library"
    agent.begin()
    repo.write("library/code", "2")
    assert "proofrun run test" in agent.objection("Updated.")


def test_a_linked_worktree_of_no_project_is_silent(tmp_path):
    plain = Repo.empty(tmp_path / "plain")
    plain.sh("git commit -q --allow-empty -m first; git worktree add -q ../linked")
    agent = Agent(plain)
    agent.cwd = tmp_path / "linked"
    assert (agent.begin(), agent.end("All tests pass.")) == (None, None)
