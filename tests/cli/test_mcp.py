"""`proofrun mcp`, as the official SDK's client sees it."""

import json
import os
import re
import subprocess
import sys
from contextlib import asynccontextmanager

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters

from proofrun_cli.mcp.text import LIMIT
from tests.support import PATIENCE, is_running, until

pytestmark = pytest.mark.anyio
SECRET = "k7Qz2mVx9Lp4Rt8w"
SLOW = 'sleep 300 & echo $! > "$OUT/new"; mv "$OUT/new" "$OUT/pid"; wait\n'


@asynccontextmanager
async def connected(folder, env=None, **how):
    """Yields the client, and a function that calls a tool and returns its text."""
    server = StdioServerParameters(
        command="proofrun", args=["mcp", str(folder)], cwd="/", env=os.environ | (env or {})
    )
    async with Client(server, read_timeout_seconds=PATIENCE, **how) as client:

        async def call(tool, fails=False, **arguments):
            result = await client.call_tool(tool, arguments)
            (content,) = result.content
            assert result.is_error == fails, content.text
            assert len(content.text) <= LIMIT
            assert "Traceback" not in content.text
            return content.text

        yield client, call


async def test_it_answers_as_the_command_line_does_and_signs_nothing(repo):
    repo.green()
    repo.write("src/app.txt", "bad\n")
    repo.proofrun("task", "add", "mend the app")
    repo.proofrun("fix", "init", "--repro", "sh check.sh")
    repo.write("proofrun_cli/__init__.py", "raise SystemExit('imported from the worktree')\n")
    log = repo.log.read_bytes()
    async with connected(repo.path / "src", mode="legacy") as (client, call):
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools if not tool.annotations.read_only_hint] == ["run_checks"]
        arguments = {name for tool in tools for name in tool.input_schema["properties"]}
        assert arguments == {"check", "checks", "force", "offset"}
        assert await call("status") == await call("failures") == repo.proofrun("status")
        assert await call("why", check="test") == repo.proofrun("why", "test")
        assert await call("tasks") == repo.proofrun("task", "list")
        assert await call("fix_status") == repo.proofrun("fix", "status", exits=3)
        assert (await call("output", check="test")).startswith("=== test: STALE (")
        assert "--help" in await call("why", check="--help", fails=True)
        assert "`folder`" in await call("status", folder="..", fails=True)
        assert "offset" in await call("output", check="test", offset=-1, fails=True)
        with pytest.raises(MCPError, match="no such tool"):
            await client.call_tool("task_done", {})
        repo.write(".proofrun.yml", "checks: [\n")
        assert await call("failures", fails=True) == repo.proofrun("status", exits=1)
    assert repo.log.read_bytes() == log


async def test_it_runs_only_the_declared_checks_of_an_allowed_config(repo, out):
    repo.write("check.sh", 'echo "$PLACE,$DB_PASSWORD,$AGENT_TOKEN" >> "$OUT/runs"\n')
    host = {"PLACE": "host", "DB_PASSWORD": SECRET, "AGENT_TOKEN": SECRET[::-1]}
    async with connected(repo.path, host) as (_, call):
        assert "proofrun allow" in await call("run_checks", fails=True)
        repo.at_terminal("allow", env={"PLACE": "shell", "DB_PASSWORD": SECRET})
        assert "no check named true" in await call("run_checks", checks=["true"], fails=True)
        assert "`command`" in await call("run_checks", command=["true"], fails=True)
        assert not (out / "runs").exists()
        async with anyio.create_task_group() as calls:  # the second waits, and then finds a PASS
            calls.start_soon(call, "run_checks")
            calls.start_soon(call, "run_checks")
        assert (out / "runs").read_text() == f"shell,{SECRET},\n"
        assert repo.status() == "PASS"
        assert "test: pass" in await call("run_checks", checks=["test"], force=True)
        repo.configure("timeout: 5m")
        assert "proofrun allow" in await call("run_checks", force=True, fails=True)
        repo.write(
            ".proofrun.yml", "checks:\n  a: {command: [proofrun, deny]}\n  b: {command: [sh, check.sh]}\n"
        )
        repo.at_terminal("allow")
        assert re.search("a: pass.*proofrun allow", await call("run_checks", fails=True), re.S)
    assert len((out / "runs").read_text().splitlines()) == 2


async def test_failing_tests_come_with_bounded_and_redacted_output(repo):
    repo.write(".gitignore", "__pycache__/\n.env\n")
    repo.write(".env", f"DB_PASSWORD={SECRET}\n")
    repo.write(
        "test_app.py",
        "import unittest\nclass App(unittest.TestCase):\n    def test_total(self):\n"
        "        print(*range(9000), '\\x1b[31mred\\x1b[0m', open('.env').read(), flush=True)\n"
        "        self.assertEqual(1, 2)\n",
    )
    repo.write(".proofrun.yml", "checks:\n  test: {command: [python, -m, unittest]}\n")
    repo.at_terminal("allow")
    async with connected(repo.path) as (client, call):
        result = await client.call_tool("run_checks", {})
        said = result.content[0].text
        assert result.is_error
        assert len(said) <= LIMIT
        assert re.search(r"Failing tests: .*test_total", said)
        assert "8999 red DB_PASSWORD=[REDACTED]" in said
        assert "1 != 2" in said
        assert SECRET not in said
        assert " 4500 " not in said
        offset = int(re.search(r"left out, from offset (\d+)", said)[1])
        assert " 4500 " not in await call("output", check="test")
        assert " 4000 " in await call("output", check="test", offset=offset)


@pytest.mark.parametrize("mode", ["daemon", "no daemon"], indirect=True)
async def test_cancelling_ends_the_run(repo, out, mode):
    repo.write("check.sh", SLOW)
    repo.at_terminal("allow")
    async with connected(repo.path) as (_, call):
        async with anyio.create_task_group() as calls:
            calls.start_soon(call, "run_checks")
            await anyio.to_thread.run_sync(until, (out / "pid").exists)
            calls.cancel_scope.cancel()
        await anyio.to_thread.run_sync(until, lambda: not is_running(int((out / "pid").read_text())))
        assert "NOT RUN" in await call("status")


@pytest.mark.parametrize(
    ("ending", "mode"), [("closed", "daemon"), ("killed", "no daemon")], indirect=["mode"]
)
def test_a_client_that_goes_away_leaves_nothing_running(repo, out, ending, mode):
    repo.write("check.sh", SLOW)
    repo.at_terminal("allow")
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    with repo.start("mcp", stdin=subprocess.PIPE) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        send(id=1, method="initialize", params=hello)
        assert "result" in json.loads(server.stdout.readline())
        send(method="notifications/initialized")
        send(id=2, method="tools/call", params={"name": "run_checks"})
        until((out / "pid").exists)
        sender = int(repo.sh(f"pgrep -P {server.pid}"))
        if ending == "killed":
            server.kill()
        else:
            server.stdin.close()
        assert server.wait(PATIENCE) == (-9 if ending == "killed" else 0)
        assert "Traceback" not in server.stdout.read()
    until(lambda: not is_running(sender) and not is_running(int((out / "pid").read_text())))
    assert repo.status() == "NOT RUN"


def test_without_the_sdk_the_error_says_how_to_install_it(repo):
    script = "import sys; sys.modules['mcp'] = None; from proofrun_cli.commands import main; main()"
    assert "'.[mcp]'" in repo.call([sys.executable, "-c", script, "mcp"], exits=1).stderr
