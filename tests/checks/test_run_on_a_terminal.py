"""Runs typed into a real, interactive bash."""

import os

import pexpect
import pytest

from tests.checks.running import WAITS, is_stopped, pid_in, with_and_without_daemon
from tests.support import PATIENCE, is_running, until

pytestmark = with_and_without_daemon

PROMPT = "ready> "


@pytest.fixture
def bash(repo, mode):
    shell = pexpect.spawn(
        "bash",
        ["--norc", "--noediting"],
        cwd=repo.path,
        env=os.environ | {"PS1": PROMPT, "TERM": "xterm"},
        dimensions=(31, 101),
        encoding="utf-8",
        timeout=PATIENCE,
    )
    shell.expect_exact(PROMPT)
    yield shell
    shell.close(force=True)


def test_the_check_has_a_terminal_of_the_callers_size_with_colours(repo, bash):
    repo.write(
        "check.sh",
        r"""[ -t 0 ] && [ -t 1 ] && [ -t 2 ] && printf '\033[32mgreen\033[0m\n'; stty size </dev/tty
        until [ "$(stty size)" = "40 120" ]; do sleep 0.01; done""",
    )
    bash.sendline("proofrun run test")
    bash.expect_exact("\x1b[32mgreen\x1b[0m\r\n31 101\r\n")
    bash.setwinsize(40, 120)
    assert bash.expect(["test: pass", "test: fail"]) == 0


def test_pdb_works_and_the_terminals_modes_come_back(repo, bash, out):
    repo.write("debug.py", "half = 617\nbreakpoint()\npass\n")
    bash.sendline("stty -g >$OUT/before; proofrun run x -- python debug.py; stty -g >$OUT/after")
    bash.expect_exact("(Pdb) ")
    bash.sendline("p half * 2")
    bash.expect_exact("1234")
    bash.sendline("continue")
    bash.expect_exact("x: pass")
    bash.expect_exact(PROMPT)
    assert (out / "after").read_text() == (out / "before").read_text()


def test_ctrl_c_ends_the_group_and_the_loop_around_it_with_no_result(repo, bash, out):
    repo.write("check.sh", WAITS)
    bash.sendline("for n in 1 2; do proofrun run test; done")
    child = pid_in(out / "child")
    bash.sendintr()
    bash.expect_exact(PROMPT)
    until(lambda: not is_running(child))
    assert bash.getecho()
    assert repo.status() == "NOT RUN"


def test_ctrl_z_stops_the_check_until_fg(repo, bash, out):
    repo.write("check.sh", 'echo $$ >"$OUT/leader"; read word; [ "$word" = again ]')
    bash.sendline("proofrun run test")
    leader = pid_in(out / "leader")
    bash.sendcontrol("z")
    bash.expect_exact(PROMPT)
    until(lambda: is_stopped(leader))
    bash.sendline("fg")
    until(lambda: not is_stopped(leader))
    bash.sendline("again")
    assert bash.expect(["test: pass", "test: fail"]) == 0


def test_a_background_run_leaves_the_keyboard_alone_until_fg(repo, bash, out):
    repo.write("check.sh", 'echo $$ >"$OUT/leader"; read word; [ "$word" = mine ]')
    bash.sendline("proofrun run test &")
    pid_in(out / "leader")
    bash.sendline("echo $((617 * 2))")
    bash.expect_exact("1234")
    bash.sendline("fg")
    until(lambda: not bash.getecho(), "the run to take the keyboard")
    bash.sendline("mine")
    assert bash.expect(["test: pass", "test: fail"]) == 0
