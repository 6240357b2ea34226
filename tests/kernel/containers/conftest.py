import os
import subprocess

import pytest

from tests.conftest import REAL_HOME
from tests.kernel.containers.podman import IMAGE
from tests.support import need


@pytest.fixture(autouse=True)
def _podman(home, monkeypatch):
    need("podman")
    if os.geteuid():  # without root, the images are in the home folder
        monkeypatch.setenv("XDG_DATA_HOME", str(REAL_HOME / ".local/share"))
    if subprocess.run(["podman", "image", "exists", IMAGE]).returncode:
        pytest.skip("needs the image that .ci/make-image makes")
    monkeypatch.setenv("PROOFRUN_ENGINE", "podman")
    monkeypatch.setenv("PROOFRUN_NO_DAEMON", "1")


@pytest.fixture
def repo(repo):
    repo.configure(f"image: {IMAGE}")
    return repo
