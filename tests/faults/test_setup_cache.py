"""A container's `setup` is killed, raced, or loses its files. No run passes on half of what it installs."""

import random

import pytest

from tests.faults.descendants import after, timed
from tests.faults.effort import long_only, seeds, some_of
from tests.kernel.containers.conftest import _podman  # noqa: F401
from tests.kernel.containers.podman import IMAGE, containers_of
from tests.support import PATIENCE, until

SETUP = """
mkdir node_modules; cp requirements.txt node_modules/first; sleep 0.2
cp requirements.txt "$PROOFRUN_CACHE/last"
"""
CHECK = """
test "$(cat node_modules/first)" = "$(cat requirements.txt)" || exit
test "$(cat "$PROOFRUN_CACHE/last")" = "$(cat requirements.txt)"
"""


@pytest.fixture
def repo(repo):
    repo.write("install.sh", SETUP)
    repo.write("check.sh", CHECK)
    repo.write("requirements.txt", "first")
    repo.configure(f"image: {IMAGE}", "setup: [sh, install.sh]")
    return repo


@long_only
@seeds(quick=1, long=2)
def test_after_a_kill_two_runs_at_once_get_a_whole_setup(repo, seed):
    chance, span = random.Random(seed), timed(repo.green)
    for number in range(10):
        repo.write("requirements.txt", f"version {number}")
        client = repo.start("run", "test")
        after(chance.uniform(0.1, 0.8) * span, client)
        client.kill()
        client.communicate(timeout=PATIENCE)
        for client in [repo.start("run", "test") for _ in range(2)]:
            said = client.communicate(timeout=PATIENCE)[0]
            assert client.returncode == 0, said
        until(lambda: not containers_of(repo), "the killed run's container to go")


@some_of(["manifest", "code", "cache", "code/node_modules"], "code/node_modules")
def test_a_setup_that_lost_a_part_runs_again(repo, home, name):
    repo.green()
    [manifest] = home.glob(".cache/**/*-setup/*/manifest")
    repo.sh(f"rm -r {manifest.parent / name}")
    assert "setting up" in repo.proofrun("run", "test")
