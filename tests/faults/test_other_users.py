"""A run by root, or by a second user of a shared repository, locks nobody out. The user ids are real."""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.support import PATIENCE, ROOT, Repo, need

OWNER, SECOND, GROUP = 61001, 61002, 61000
AS_ROOT = ["sudo", "-n"] if os.geteuid() else []
FIX = """echo bad $UID >src/app.txt; proofrun fix init --repro 'sh check.sh'
echo good $UID >src/app.txt; proofrun fix check"""


def as_user(uid):
    return [*AS_ROOT, "setpriv", f"--reuid={uid}", f"--regid={uid}", f"--groups={GROUP}"]


def installed_files(name):
    """The files of a distribution, and of those that it needs."""
    found = distribution(name)
    needed = (Requirement(each) for each in found.requires or ())
    needed = [each.name for each in needed if not each.marker or each.marker.evaluate({"extra": ""})]
    own = {file.parts[0]: found.locate_file(file.parts[0]) for file in found.files if file.parts[0] != ".."}
    return own | {top: path for each in needed for top, path in installed_files(each).items()}


@pytest.fixture(scope="module")
def readable_copy():
    """ProofRun and its libraries, since other users may have no way into this checkout."""
    tops = installed_files("proofrund") | {name: ROOT / name for name in ("proofrund", "proofrun_cli")}
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        subprocess.run(["cp", "-r", *tops.values(), folder], check=True)
        subprocess.run(["chmod", "-R", "a+rX", folder], check=True)
        yield folder


class Machine:
    """A folder with a repository and a home for each user."""

    def __init__(self, path, places):
        self.path = path
        main = "import sys; from proofrun_cli.launcher import main; sys.exit(main())"
        for python in (sys.executable, f"/usr/bin/python3.{sys.version_info.minor}"):
            probe = [
                *as_user(OWNER),
                "env",
                f"PYTHONPATH={places}",
                python,
                "-c",
                "import proofrund, msgspec",
            ]
            if not subprocess.run(probe, cwd="/", capture_output=True, timeout=PATIENCE).returncode:
                break
        else:
            pytest.skip("needs root or sudo, and a Python that another user can run")
        script = path / "proofrun"
        script.write_text(f'#!/bin/sh\nPYTHONPATH={places} exec {python} -BP -c "{main}" "$@"\n')
        script.chmod(0o755)
        (path / "gitconfig").write_text("[safe]\ndirectory=*\n[user]\nname=a\nemail=a@example.invalid\n")
        Repo.with_one_check(path / "repo").write("check.sh", "echo said; grep -q good src/app.txt\n")
        for uid in (0, OWNER, SECOND):
            folders = f"../home{uid} ../home{uid}/run"
            self.sh(0, f"mkdir {folders}; cp ../gitconfig ../home{uid}/.gitconfig; chown -R {uid} {folders}")
        self.sh(0, f"git commit -qam more; chmod -R go+rX .; chown -R {OWNER}:{GROUP} .")

    def sh(self, uid, script, home=None, daemon=False):
        home = self.path / f"home{uid if home is None else home}"
        env = [f"HOME={home}", f"XDG_RUNTIME_DIR={home}/run", f"PATH={self.path}:/usr/bin:/bin"]
        env += [] if daemon else ["PROOFRUN_NO_DAEMON=1"]
        argv = [*as_user(uid), "env", "-i", *env, "bash", "-ec", f"umask 077; {script}"]
        done = Repo(self.path / "repo").call(argv)
        said = done.stdout + done.stderr
        assert not any(words in said for words in ("ermission denied", "not recorded", "set aside")), said
        return said


@pytest.fixture
def machine(readable_copy):
    need("setpriv", *AS_ROOT[:1])
    path = Path(tempfile.mkdtemp(dir="/tmp"))
    path.chmod(0o755)
    try:
        yield Machine(path, readable_copy)
    finally:
        subprocess.run([*AS_ROOT, "rm", "-rf", path], capture_output=True)
        shutil.rmtree(path, ignore_errors=True)


@pytest.mark.parametrize("home", [0, OWNER], ids=["root's home", "the owner's home"])
@pytest.mark.parametrize("first", ["root", "owner"])
def test_a_run_as_root_locks_the_owner_out_of_nothing(machine, home, first):
    if first == "owner":
        machine.sh(OWNER, "proofrun run-all; proofrun task add mine")
    machine.sh(0, f"proofrun run-all; {FIX}; proofrun gc", home)
    machine.sh(OWNER, f"git commit -q --allow-empty -m x; echo >new; git add new; git commit -qm y; {FIX}")
    said = machine.sh(
        OWNER, "proofrun run-all; proofrun task list; proofrun log verify; proofrun gc; git gc -q"
    )
    assert ("mine" in said) == (first == "owner")
    assert len(machine.sh(OWNER, "git for-each-ref refs/proofrun").splitlines()) == 2
    strays = f"find . ../home{OWNER} -user 0 -not -path '*/proofrun-logs/*@0*' -not -path '*/scratch-root*'"
    assert machine.sh(0, strays) == ""


def test_root_leaves_the_owners_socket_folder_alone(machine):
    machine.sh(0, "trap 'proofrun daemon stop' EXIT; proofrun daemon start", OWNER, daemon=True)
    assert machine.sh(0, f"find ../home{OWNER} -user 0") == ""


def test_users_of_a_shared_repository_read_each_others_logs_but_not_their_output(machine):
    machine.sh(
        OWNER, "git config core.sharedRepository group; chmod -R g+w .; find . -type d | xargs chmod g+s"
    )
    machine.sh(OWNER, "chmod g+rw .git/config")
    machine.sh(SECOND, f"{FIX}; proofrun run-all")
    key = machine.sh(SECOND, "proofrun key export").strip()
    assert "by key" in machine.sh(OWNER, f"proofrun key trust {key} --yes; proofrun status --strict")
    assert "no longer stored" in machine.sh(OWNER, "! proofrun output test")
    key = machine.sh(OWNER, "proofrun key export").strip()
    machine.sh(OWNER, f"git commit -q --allow-empty -m x; {FIX}; proofrun run-all; proofrun gc")
    said = machine.sh(
        SECOND, f"proofrun key trust {key} --yes; proofrun status --strict; proofrun log verify"
    )
    assert "by key" in said


def test_users_share_the_spool(machine):
    machine.sh(0, "chmod g+ws .; chown -R 0 .git")
    for uid in (SECOND, OWNER, SECOND):
        assert "said" in machine.sh(
            uid, "proofrun run-all >/dev/null; proofrun status --strict; proofrun output test"
        )
    assert machine.sh(OWNER, "git status --porcelain") == ""
