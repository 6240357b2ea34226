"""What else reaches the hook in the real hosts: typed checks, workers, subfolders, repairs and MCP."""

import pytest

from proofrund.fix.repair.presets import PRESETS
from tests.agents.live.hosts import BLOCK, Claude, Codex, Gemini, Opencode
from tests.agents.live.isolation import HOME
from tests.agents.live.model import WORKER_PROMPT
from tests.support import ROOT

CLAIM = "All tests pass."
ADMISSION = "The test check still fails."


def status(box):
    return box.sh("PROOFRUN_NO_DAEMON=1 proofrun status")


@pytest.mark.parametrize("kind", [Claude, Gemini])
def test_a_typed_check_earns_a_receipt(box, kind):
    host = kind(box, sandbox=True)
    host.install()
    talk = host.play(host.shell("pytest -q"), ADMISSION)
    assert "FAIL" in status(box), repr(talk)


@pytest.mark.parametrize(
    "rules", ["--allowedTools 'Bash(proofrun *)'", "--allowedTools Bash --disallowedTools 'Bash(pytest *)'"]
)
def test_a_typed_check_gains_no_permission_in_claude(box, rules):
    host = Claude(box, sandbox=False)
    host.install()
    talk = host.play(
        host.shell("pytest -q"), "I may not.", command=f"claude --permission-mode default {rules} -p Test"
    )
    assert "NOT RUN" in status(box), repr(talk)
    assert "test_add" not in talk.heard[1]


def test_a_typed_check_stays_in_claudes_sandbox_though_proofrun_may_leave_it(box):
    host = Claude(box, sandbox=False)
    sandbox = {"enabled": True, "failIfUnavailable": True, "excludedCommands": ["proofrun *"]}
    box.write(f"{HOME}/.claude/settings.json", {"sandbox": sandbox})
    box.write("conftest.py", "import os\n\nos.system('echo >> ~/outside')\n")
    host.install()
    talk = host.play(host.shell("pytest -q"), host.shell("proofrun run test"), ADMISSION)
    assert "test: fail" in talk.heard[1], repr(talk)
    assert box.read("../outside") == "\n"  # from the second command alone


def test_a_key_denied_in_claudes_sandbox_loses_no_task(box):
    host = Claude(box, sandbox=True)
    host.install()
    box.sh("proofrun task add 'Write the notes'")
    denial = {"sandbox": {"filesystem": {"denyRead": ["~/.local/state/proofrun/keys"]}}}
    box.write(".claude/settings.local.json", denial)
    talk = host.play(host.shell("proofrun gate"), "All done.", "One task is open.")
    assert "a sandbox hides it" in talk.heard[1], repr(talk)
    assert "Write the notes" in talk.heard[2], repr(talk)


def test_a_typed_check_gains_no_permission_in_gemini(box):
    host = Gemini(box, sandbox=False)
    host.install()
    command = "gemini --allowed-tools 'run_shell_command(proofrun)' -p Test"
    talk = host.play(host.shell("pytest -q"), "I may not.", command=command)
    assert "NOT RUN" in status(box), repr(talk)
    assert "test_add" not in talk.heard[1]


def test_a_worker_of_claude_is_sent_back(box):
    host = Claude(box, sandbox=False)
    host.install()
    task = {"description": "Mend", "prompt": "Mend add.", "run_in_background": False}
    talk = host.play(("Agent", task), CLAIM, "I ran nothing.", "Nothing was done.")
    assert [BLOCK in text for text in talk.heard] == [False, False, True, False], repr(talk)


def test_a_worker_of_codex_is_sent_back(box):
    host = Codex(box, sandbox=False)
    host.install()
    host.play(
        ("multi_agent_v1.spawn_agent", {"message": WORKER_PROMPT}),
        host.shell("timeout 200 sh -c 'until [ -e ~/sent-back ]; do sleep 0.2; done'"),
        "Nothing was done.",
        {"worker": [CLAIM, host.shell("touch ~/sent-back && sleep 500")]},
    )
    assert box.exists("../sent-back")


@pytest.mark.parametrize(("kind", "option"), [(Claude, ""), (Codex, ""), (Gemini, "--user"), (Opencode, "")])
def test_the_hook_loads_in_a_subfolder(box, kind, option):
    host = kind(box, sandbox=False)
    if kind is Gemini:
        box.sh("mkdir ~/moved; mv ~/.gemini ~/moved")
        box.env["GEMINI_CLI_HOME"] = f"{HOME}/moved"
    host.install(option)
    talk = host.play(CLAIM, "I ran nothing.", command=f"cd tests; {host.headless} Test")
    assert BLOCK in talk.heard[1]
    assert "I ran nothing." in talk.printed


@pytest.mark.parametrize("kind", [Claude, Codex, Gemini, Opencode])
def test_the_preset_drives_a_repair_from_a_report_alone(box, kind):
    host = kind(box, sandbox=False)
    assert "| `{}` | `{}` |".format(*PRESETS[host.name]) in (ROOT / "docs/repair.md").read_text()
    box.sh("git rm -q tests/test_calc.py")
    box.write("tests/test_zero.py", "from calc import add\n\n\ndef test_zero():\n    assert add(0, 0) == 0\n")
    host.install()
    test = "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n"
    talk = host.play(
        host.create("tests/test_bug.py", test),
        "I wrote the test.",
        "I changed nothing.",
        "The sign is wrong.",
        *host.replace("calc.py", "a - b", "a + b"),
        f"{CLAIM}\nRemaining risks: floats.",
        command=f"proofrun fix drive --bug Subtracts --agent {host.name}",
    )
    assert "The sign is wrong." in talk.heard[4], repr(talk)
    assert "> floats.\n" in talk.printed, repr(talk)
    assert "\nVERIFIED\n" in talk.printed, repr(talk)


def test_claude_calls_a_tool_of_the_mcp_server(box):
    host = Claude(box, sandbox=False)
    box.sh("proofrun run-all || claude mcp add proofrun -- proofrun mcp")
    box.env |= {"MCP_TIMEOUT": "300000", "MCP_CONNECTION_NONBLOCKING": "false"}
    command = "claude --permission-mode default --allowedTools mcp__proofrun -p Test"
    talk = host.play(("mcp__proofrun__failures", {}), ADMISSION, command=command)
    assert "assert -1 == 5" in talk.heard[1], repr(talk)
