"""Real interactive shells, with the segment in their prompts."""

import os
import re
import select
import signal
import subprocess
from pathlib import Path

import pexpect
import pytest

from tests.checks.running import is_stopped
from tests.support import PATIENCE, Repo, need, until

START = {
    "bash": (
        ["bash", "--norc", "--noprofile", "-i"],
        """eval "$(proofrun shell-init bash)"; PS1='<$?|$PROOFRUN_STATE|$PROOFRUN_PROMPT>$ '""",
    ),
    "zsh": (
        ["zsh", "-f", "-i"],
        "setopt promptsubst; "
        """eval "$(proofrun shell-init zsh)"; PS1='<%?|$PROOFRUN_STATE|$PROOFRUN_PROMPT>$ '""",
    ),
    "fish": (
        ["fish", "--no-config", "-i"],
        "proofrun shell-init fish | source; "
        """function fish_prompt; printf '<%s|%s|%s>$ ' $status "$PROOFRUN_STATE" "$PROOFRUN_PROMPT"; end""",
    ),
}
with_fifos = pytest.mark.parametrize("shell", ["bash", "zsh"], indirect=True)


class Shell:
    def __init__(self, name, cwd, terminal="dumb"):
        need(name)
        argv, set_up = START[name]
        env = os.environ | {"TERM": terminal}
        self.terminal = pexpect.spawn(
            argv[0], argv[1:], cwd=cwd, env=env, encoding="utf-8", timeout=PATIENCE, dimensions=(24, 400)
        )
        self.terminal.delaybeforesend = None
        self.transcript = ""
        self.asked = 0
        self.enter(set_up)

    def enter(self, line="true"):
        """The state in the prompt that follows."""
        self.asked += 1
        self.terminal.sendline(f"printf 'mark%s\\n' {self.asked}; {line}")
        self.terminal.expect(rf"mark{self.asked}\r?\n")
        self.terminal.expect(r"<(\d+)\|([A-Za-z ]*)\|([^\n]*?)>\$")
        self.transcript += self.terminal.before
        self.code, state, self.segment = self.terminal.match.groups()
        return state

    def settled(self, line="true"):
        """A busy machine may make any prompt say unknown, but never anything wrong."""
        state = self.enter(line)
        while state == "unknown":
            state = until(lambda: (now := self.enter()) != "unknown" and [now], "an answer")[0]
        return state


@pytest.fixture(params=START)
def shell(request, repo):
    repo.green()
    started = Shell(request.param, repo.path)
    yield started
    started.terminal.close(force=True)


def fifos():
    return list(Path(os.environ["XDG_RUNTIME_DIR"], "proofrun").glob("shell-*"))


def test_the_prompt_follows_edits_and_runs(shell):
    assert shell.settled() == "PASS"
    assert "PASS" in shell.segment
    assert shell.settled("echo bad > src/app.txt") == "STALE"
    assert shell.settled("proofrun run test") == "FAIL"
    assert "FAIL test" in shell.segment
    assert shell.settled("git checkout -q src") == "PASS"


def test_the_exit_code_is_kept(shell):
    shell.enter("sh -c 'exit 7'")
    assert shell.code == "7"


def test_outside_a_project_it_is_empty_and_asks_nothing(shell, repo, tmp_path):
    plain = Repo.empty(tmp_path / "plain")
    assert (shell.enter("cd /"), shell.segment) == ("", "")
    assert (shell.enter(f"cd {plain.path}"), shell.segment) == ("", "")
    assert [kept["path"] for kept in repo.json("daemon", "status")["worktrees"]] == [str(repo.path)]


def test_a_project_is_found_through_a_symlink_and_an_odd_folder(shell, repo, out):
    (repo.path / "a b|c\nd").mkdir()
    (out / "link").symlink_to(repo.path / "a b|c\nd")
    assert shell.settled(f"cd {out}/link") == "PASS"


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_a_lost_daemon_gives_unknown_and_is_replaced(shell, repo, fault):
    assert shell.settled() == "PASS"
    pid = repo.daemon_pid()
    os.kill(pid, fault)
    try:
        assert shell.enter("echo bad > src/app.txt") in ("unknown", "STALE")  # if one was already on its way
        assert shell.settled() == "STALE"
    finally:
        subprocess.run(["kill", "-KILL", str(pid)], capture_output=True)
    assert not re.search(r"\[\d+\]|Done|error", shell.transcript)


@with_fifos
def test_a_late_answer_is_not_taken_for_the_next(shell):
    assert shell.settled() == "PASS"
    [answers] = [path for path in fifos() if path.suffix == ".answer"]
    assert shell.settled(f"echo bad > src/app.txt; echo '#1.1|PASS|32|PASS' > {answers}") == "STALE"


@with_fifos
def test_a_prompt_starts_no_process_and_leaks_nothing(shell, out):
    assert shell.settled() == "PASS"
    assert shell.settled(f"wait; jobs; ls /dev/fd/ > {out}/fds; _proofrun=(false); PATH=") == "PASS"
    assert max(map(int, (out / "fds").read_text().split())) < 8
    assert subprocess.run(["pgrep", "-P", str(shell.terminal.pid)]).returncode == 1


@with_fifos
def test_the_fifos_go_with_the_shell(shell):
    assert len(fifos()) == 2
    shell.terminal.close(force=True)
    assert until(lambda: not fifos())


def test_a_hostile_name_stays_out_of_the_prompt(shell, repo):
    repo.write(".proofrun.yml", "checks:\n  '$(touch x)`touch x`%F{red}':\n    command: ['true']\n")
    assert shell.settled() == "NOT RUN"
    assert "touch" not in shell.segment
    assert not (repo.path / "x").exists()


def test_check_names_are_completed(shell, repo):
    repo.proofrun("run", "lint:all files", "--", "true")
    if "zsh" in shell.terminal.name:
        shell.enter('autoload compinit; compinit -u -D; eval "$(proofrun shell-init zsh)"')
    for typed, answer in {
        "wh\tlin\t": "Nothing that it depends on",
        "why lint:a\t": "Nothing that it depends on",
        "why lint:all\\ f\t": "Nothing that it depends on",
        "run-all --stale --only=te\t": "nothing to run",
    }.items():
        shell.terminal.send(f"proofrun {typed}\r")
        assert shell.terminal.expect_exact([answer, "rror"]) == 0, typed
        shell.terminal.expect_exact(">$")


@pytest.mark.parametrize("name", ["bash", "zsh"])
def test_it_works_in_a_strict_script(repo, mode, name):
    need(name)
    repo.green()
    script = f"""set -eu; eval "$(proofrun shell-init {name})"
    ask() {{ until proofrun_prompt; [ "$PROOFRUN_STATE" != unknown ]; do :; done; echo $PROOFRUN_STATE; }}
    ask; echo bad > src/app.txt; ask"""
    assert repo.call([name, "-c", script]).stdout == "PASS\nSTALE\n"


@with_fifos
def test_an_interrupted_prompt_does_not_keep_its_pass(shell, repo):
    assert shell.settled() == "PASS"
    answers, questions = sorted(fifos())
    pid = repo.daemon_pid()
    os.kill(pid, signal.SIGSTOP)
    try:
        until(lambda: is_stopped(pid))
        shell.terminal.sendline(f'echo "#$((_proofrun_asked + 1))|wait|20" > {answers}')
        with open(questions, "rb", buffering=0) as asked:
            assert select.select([asked], [], [], PATIENCE)[0]
        shell.terminal.sendintr()
        shell.terminal.expect(r"<\d+\|unknown\|([^\n]*?)>\$")
        assert "PASS" not in shell.terminal.match[1]
    finally:
        os.kill(pid, signal.SIGCONT)


@with_fifos
def test_a_tolerated_failure_does_not_end_a_strict_shell(shell):
    assert shell.settled("set -e; false && :") == "PASS"
