"""A server that a check starts, and does not wait for."""

from contextlib import suppress
from pathlib import Path

import pexpect
import pytest

from tests.checks.running import pid_in, with_and_without_daemon
from tests.support import PATIENCE, is_running, stop_daemon, until

pytestmark = with_and_without_daemon

STARTS_A_SERVER = """
sh -ec 'echo $$ >"$OUT/server"
    until [ -e "$OUT/go" ]; do sleep 0.02; done
    seq 50000; seq 50000 >&2; touch "$OUT/served"' &
"""


def readers(home):
    """The `cat` processes that this test's runs have left."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "comm").read_text() == "cat\n" and bytes(home) in (
                process / "environ"
            ).read_bytes():
                found.append(process.name)
    return list(filter(is_running, found))


@pytest.mark.parametrize("streams", ["", "</dev/null", "| cat", "2>&1 | cat"])
@pytest.mark.linux
def test_it_outlives_the_run_and_the_daemon_and_leaves_nothing_when_it_ends(repo, home, out, streams):
    repo.write("check.sh", STARTS_A_SERVER)
    said = pexpect.run(f"sh -c 'proofrun run test {streams}'", cwd=repo.path, timeout=PATIENCE)
    server = pid_in(out / "server")
    try:
        assert b"test: pass" in said
        stop_daemon()
        assert is_running(server)
        assert readers(home)
    finally:
        (out / "go").touch()
    until(lambda: not is_running(server))
    assert (out / "served").exists()
    until(lambda: not readers(home))


@pytest.mark.parametrize(
    ("command", "code"),
    [("sh -c 'exit 3'", 3), ("sh -c 'kill $$'", 143), ("sh -c 'kill -TSTP $$'", 0), ("no-such-tool", 127)],
)
def test_the_exit_code_on_a_terminal_is_the_commands_own(repo, command, code):
    typed = f"proofrun run x -- {command}"
    assert pexpect.run(typed, cwd=repo.path, timeout=PATIENCE, withexitstatus=True)[1] == code
