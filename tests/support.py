"""The words that end-to-end tests are written in."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pexpect
import pytest

IS_LINUX = sys.platform == "linux"
PATIENCE = 30
ROOT = Path(__file__).parents[1]


def need(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"needs {', '.join(missing)}")


def without_privilege():
    """Put before a command, it lets file modes bind root too."""
    if os.geteuid() != 0:
        return []
    need("setpriv")
    return ["setpriv", "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all"]


def until(condition, what="the condition"):
    """Waits for a truthy value and returns it."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return value


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return bool(state.strip()) and not state.strip().startswith("Z")


def environment_of(pid):
    """The process's command line and variables, in one text."""
    return subprocess.run(["ps", "eww", str(pid)], capture_output=True, errors="replace", check=True).stdout


@contextmanager
def frozen(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGCONT)


def stop_daemon(env=None):
    subprocess.run(["proofrun", "daemon", "stop"], env=env, cwd="/", capture_output=True, timeout=PATIENCE)


class Repo:
    def __init__(self, path):
        self.path = Path(path).resolve()
        self.path.mkdir(parents=True, exist_ok=True)

    @classmethod
    def empty(cls, path):
        repo = cls(path)
        repo.sh("git init -q -b main")
        return repo

    @classmethod
    def with_one_check(cls, path):
        repo = cls.empty(path)
        repo.write("src/app.txt", "good\n")
        repo.write("check.sh", "grep -q good src/app.txt\n")
        repo.write(".gitignore", "ignored/\n")
        repo.configure()
        repo.commit()
        return repo

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text)

    def configure(self, *lines, top=""):
        """One required check, `test`, with further keys for it."""
        keys = "".join(f"    {line}\n" for line in lines)
        self.write(
            ".proofrun.yml",
            f"{top}\nchecks:\n  test:\n    command: [sh, check.sh]\n    required: true\n{keys}",
        )

    def commit(self):
        self.sh("git add -A && git commit -q --allow-empty -m change")

    def sh(self, script, exits=0):
        return self.call(["bash", "-ec", script], exits=exits).stdout

    def call(self, argv, exits=0, cwd="", env=None, input=""):
        done = subprocess.run(
            argv,
            cwd=self.path / cwd,
            env=os.environ | (env or {}),
            input=input,
            capture_output=True,
            errors="surrogateescape",
            timeout=4 * PATIENCE,
        )
        assert exits is None or done.returncode == exits, (
            f"exit {done.returncode}\n{done.stdout}{done.stderr}"
        )
        return done

    def proofrun(self, *words, **how):
        """Everything that it said. `exits` is 0 unless given; None accepts any."""
        done = self.call(["proofrun", *words], **how)
        assert "proofrund/" not in done.stderr or "Traceback" not in done.stderr, done.stderr
        return done.stdout + done.stderr

    def start(self, *words, **how):
        how = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT} | how
        return subprocess.Popen(["proofrun", *words], cwd=self.path, text=True, **how)

    def at_terminal(self, *words, answer="y", env=None):
        """Runs a command that asks one question, and gives all that it said."""
        terminal = pexpect.spawn(
            "proofrun",
            list(words),
            cwd=self.path,
            env=os.environ | (env or {}),
            encoding="utf-8",
            timeout=PATIENCE,
        )
        terminal.expect_exact("[y/N]")
        asked = terminal.before
        terminal.sendline(answer)
        said = asked + terminal.read()
        terminal.close()
        return said

    def json(self, *words, **how):
        return json.loads(self.call(["proofrun", *words, "--json"], **how).stdout)

    def check(self, name="test", **how):
        return next(check for check in self.json("report", **how)["checks"] if check["name"] == name)

    def status(self, name="test", **how):
        return self.check(name, **how)["status"]

    def green(self):
        self.proofrun("run-all")
        assert self.status() == "PASS"

    def daemon_pid(self):
        return self.json("daemon", "status")["pid"]

    @property
    def log(self):
        return self.path / ".git/proofrun/log.jsonl"

    def entries(self):
        return [json.loads(line)["record"]["entry"] for line in self.log.read_text().splitlines()]
