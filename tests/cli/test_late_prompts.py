"""Real shells on the portable feed, while the daemon's answer is held up.

The daemon asks git about a changed .git/config, so a git that waits holds an answer until it is released.
"""

import os
import shutil
import signal

import pexpect
import pytest

from tests.cli.test_shells import START, Shell, fifos
from tests.support import until

redrawing = pytest.mark.parametrize("shell", ["zsh", "fish"], indirect=True)


class SlowGit:
    def __init__(self, folder, repo):
        self._held, self._waiting, self._repo = folder / "held", folder / "waiting", repo
        (folder / "git").write_text(
            f"#!/bin/sh\nwhile [ -e {self._held} ]; do : > {self._waiting}; sleep 0.02; done\n"
            f'exec {shutil.which("git")} "$@"\n'
        )
        (folder / "git").chmod(0o755)

    def hold(self):
        self._held.touch()
        with open(self._repo.path / ".git/config", "a") as config:
            config.write("# changed\n")

    def release(self):
        until(self._waiting.exists)
        self._waiting.unlink()
        self._held.unlink()


@pytest.fixture
def git(repo, out, monkeypatch):
    slow = SlowGit(out, repo)
    monkeypatch.setenv("PATH", str(out), prepend=os.pathsep)
    monkeypatch.setenv("PROOFRUN_WATCHER", "watchfiles")
    repo.green()
    yield slow
    (out / "held").unlink(missing_ok=True)


@pytest.fixture(params=START)
def shell(request, repo, git):
    started = Shell(request.param, repo.path, terminal="xterm")
    assert started.settled() == "PASS"
    yield started
    started.terminal.close(force=True)


def redrawn(shell):
    """The exit code and the state in the next prompt that has an answer."""
    shell.terminal.expect(r"<(\d+)\|(PASS|STALE|FAIL|)\|")
    return shell.terminal.match.groups()


def test_typing_goes_on_and_no_old_pass_is_shown(shell, git):
    git.hold()
    assert [shell.enter(), shell.enter(), shell.enter()] == ["unknown"] * 3
    assert "PASS" not in shell.segment
    git.release()
    assert shell.settled() == "PASS"


@redrawing
def test_the_prompt_is_redrawn_and_keeps_what_was_typed(shell, git):
    git.hold()
    assert shell.enter("sh -c 'exit 7'") == "unknown"
    shell.terminal.send("printf 'kept%s' ")
    shell.terminal.expect("kept")
    git.release()
    assert redrawn(shell) == ("7", "PASS")
    shell.terminal.sendline("1")
    shell.terminal.expect("kept1")


@redrawing
def test_only_the_last_of_several_questions_is_answered(shell, git, repo, tmp_path):
    other = shutil.copytree(repo.path, tmp_path / "other")
    (other / "src/app.txt").write_text("bad")
    git.hold()
    assert [shell.enter(), shell.enter(), shell.enter(f"cd {other}")] == ["unknown"] * 3
    git.release()
    assert redrawn(shell)[1] == "STALE"


@redrawing
def test_a_late_answer_does_not_follow_it_out_of_the_project(shell, git, repo):
    git.hold()
    assert [shell.enter(), shell.enter("cd /")] == ["unknown", ""]
    git.release()
    repo.proofrun("status")
    shell.transcript = ""
    assert shell.enter("echo state=$PROOFRUN_STATE.") == ""
    assert "state=." in shell.transcript


@pytest.mark.parametrize("shell", ["zsh"], indirect=True)
def test_zsh_passes_over_another_questions_answer_and_leaks_nothing(shell, git, repo, out):
    git.hold()
    assert shell.enter() == shell.enter(f"ls /dev/fd/ > {out}/fds") == "unknown"
    assert max(map(int, (out / "fds").read_text().split())) < 8
    min(fifos()).write_text("!0|FAIL|31|FAIL\n")
    git.release()
    assert redrawn(shell)[1] == "PASS"


@pytest.mark.parametrize("shell", ["zsh"], indirect=True)
def test_zsh_redraws_without_its_fifos_too(shell, git):
    assert shell.settled("_proofrun_no_fifo=1") == "PASS"
    git.hold()
    assert shell.enter() == "unknown"
    git.release()
    assert redrawn(shell)[1] == "PASS"


@redrawing
def test_without_a_daemon_typing_goes_on_too(shell, git):
    git.hold()
    assert shell.enter("export PROOFRUN_NO_DAEMON=1") == "unknown"
    git.release()
    assert redrawn(shell)[1] == "PASS"


@pytest.mark.parametrize("shell", ["fish"], indirect=True)
def test_fish_ignores_a_stray_signal_and_leaves_no_file(shell, git):
    git.hold()
    assert shell.enter() == "unknown"
    os.kill(shell.terminal.pid, signal.SIGURG)
    git.release()
    assert redrawn(shell)[1] == "PASS"
    shell.terminal.sendline("exit")
    shell.terminal.expect(pexpect.EOF)
    assert fifos() == []


def test_the_prompt_command_does_not_wait(repo, git):
    git.hold()
    assert repo.proofrun("prompt") == "unknown\n"
    git.release()
    assert until(lambda: repo.proofrun("prompt", "--wait") == "PASS\n")
