"""Questions to the test's daemon that cost no process."""

import json
import os
from pathlib import Path

from proofrun_cli import client, spawn
from tests.support import PATIENCE


def ask(repo, **command):
    return client.exchange(client.request(command, os.fsencode(repo.path)), PATIENCE)


def report(repo):
    _, stdout, stderr = ask(repo, type="Report", json=True)
    assert stdout, stderr
    return json.loads(stdout)


def status(repo):
    return report(repo)["checks"][0]["status"]


def assert_daemon_met_no_bug():
    said = Path(os.fsdecode(spawn.log_path())).read_text(errors="replace")
    assert "Traceback" not in said, said
