"""Unproven endings, delegated workers, shell commands, and what is peculiar to one host."""

import json

import pytest

from tests.agents.test_hooks import Agent


@pytest.fixture
def agent(repo):
    repo.green()
    started = Agent(repo)
    started.begin()
    return started


def unproven_turn(repo):
    return json.loads(repo.proofrun("status", "--json"))["unproven_turn"]


def test_an_unproven_ending_is_logged_and_shown_until_the_checks_pass(agent, repo):
    repo.write("new", "")
    agent.end("Waiting.", background_tasks=[{"status": "running"}])
    agent.begin()
    agent.end("Hello.")
    assert "UNPROVEN (when claude stopped, test is STALE" in repo.proofrun("status")
    assert "turn ended unproven" in repo.proofrun("log")
    assert "turn ended unproven" in repo.proofrun("report", "--html", "-")
    repo.green()
    assert unproven_turn(repo) is None


def test_a_false_claim_over_passing_checks_is_shown_until_a_turn_ends_well(agent, repo):
    repo.proofrun("task", "add", "write the changelog")
    assert [bool(agent.objection("All done.")) for _ in range(4)] == [True, True, True, False]
    assert "changelog" in unproven_turn(repo)["unproven"][0]
    agent.begin()
    agent.end("One task is left.")
    assert unproven_turn(repo) is None


def test_gemini_is_judged_on_what_it_said_after_the_block(repo):
    agent = Agent(repo, "gemini")
    agent.begin()
    agent.begin(prompt=agent.objection("All tests pass."))
    assert agent.objection("All tests pass.\nThe tests pass.")
    assert not agent.objection("All tests pass.\nThe tests pass.\nI did not run them.")


@pytest.mark.parametrize("has_own_hook", [True, False])
def test_cursor_is_gated_once_when_it_loads_claudes_hook_too(repo, has_own_hook):
    hosts = ["claude", "cursor"] if has_own_hook else ["claude"]

    def send(name):
        event = {"hook_event_name": name, "conversation_id": "s", "cursor_version": "2.0"}
        return [repo.call(["proofrun", "hook", host], input=json.dumps(event)).stdout for host in hosts]

    send("beforeSubmitPrompt")
    repo.write("new", "")
    assert ["NOT RUN" in said for said in send("stop")] == [host == hosts[-1] for host in hosts]


def test_the_agent_of_a_repair_is_not_gated(repo):
    repo.write("stop.json", json.dumps({"hook_event_name": "Stop", "last_assistant_message": "Tests pass."}))
    agent = 'said=$(proofrun hook claude < stop.json) && test -z "$said" && exit 42'
    said = repo.proofrun("fix", "drive", "--bug", "x", "--repro", "false", "--agent", agent, exits=None)
    assert "exit 42" in said


def test_a_worker_is_gated_without_using_up_its_parents_turn(agent, repo):
    def stop(worker, reply="Done."):
        return agent.send("SubagentStop", agent_id=worker, agent_type="x", last_assistant_message=reply)

    agent.send("SubagentStart", agent_id="writer")
    repo.write("new", "")
    agent.send("SubagentStart", agent_id="reader")
    assert stop("reader") == {}
    assert [bool(stop("writer")) for _ in range(4)] == [True, True, True, False]
    assert "proofrun run test" in stop("no start")["reason"]
    assert stop("no start") == {}
    assert unproven_turn(repo) is None
    assert "STALE" in agent.objection("Done.")


def test_a_worker_does_not_make_its_parents_weakened_check_the_standard(agent, repo):
    repo.write("src/app.txt", "bad")
    repo.write(".proofrun.yml", "checks: {test: {command: [echo, one], required: true}}")
    agent.send("SubagentStart", agent_id="worker")
    repo.write(".proofrun.yml", "checks: {test: {command: [echo, two], required: true}}")
    agent.send("SubagentStop", agent_id="worker")
    repo.proofrun("gate", exits=None)
    assert "test as it stood is FAIL" in agent.objection("All tests pass.")


def test_only_a_command_that_is_exactly_a_check_goes_through_proofrun(repo):
    def reply(command, host="claude", **more):
        tool = ("BeforeTool", "run_shell_command") if host == "gemini" else ("PreToolUse", "Bash")
        return Agent(repo, host).send(tool[0], tool_name=tool[1], tool_input={"command": command, **more})

    command = "true || sh check.sh && proofrun run test"
    changed = {"hookEventName": "PreToolUse", "updatedInput": {"command": command, "timeout": 5}}
    assert reply("sh check.sh", timeout=5) == {"hookSpecificOutput": changed}
    repo.sh(reply("sh check.sh", "gemini")["hookSpecificOutput"]["tool_input"]["command"])
    assert repo.status() == "PASS"
    assert not any(map(reply, ["ls", "sh", "sh check.sh true", "sh\ncheck.sh", "sh 'check.sh"]))
    assert not reply("sh check.sh", "gemini", dir_path="src")
    assert not reply("sh check.sh", "codex")
    for more in ("env: {A: b}", "["):
        repo.configure(more)
        assert not reply("sh check.sh")
