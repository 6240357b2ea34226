"""What the tests of running checks share."""

import json
import subprocess
from contextlib import contextmanager

import pytest

from tests.support import PATIENCE, until

with_and_without_daemon = [
    pytest.mark.parametrize("mode", ["daemon", "no daemon"], indirect=True),
    pytest.mark.usefixtures("mode"),
]

WAITS = 'echo $$ >"$OUT/leader"; sleep 300 & echo $! >"$OUT/child"; wait\n'
"""A check with a child, which ends only when it is ended."""


def pid_in(file):
    return int(until(lambda: file.exists() and file.read_text(), f"a pid in {file.name}"))


def is_stopped(pid):
    return subprocess.check_output(["ps", "-o", "stat=", "-p", str(pid)]).strip().startswith(b"T")


def declare(repo, **scripts):
    checks = {name: {"command": ["sh", "-c", script]} for name, script in scripts.items()}
    repo.write(".proofrun.yml", json.dumps({"checks": checks}))


def statuses(repo):
    return {check["name"]: check["status"] for check in repo.json("report")["checks"]}


@contextmanager
def started(repo, *words, **how):
    with repo.start(*words, **how) as client:
        try:
            yield client
        finally:
            client.kill()


def finish(client):
    return client.communicate(timeout=PATIENCE)[0]
