"""The real engine, and the image that `.ci/make-image` makes for it."""

import subprocess

IMAGE = "localhost/proofrun-tests"


def podman(*words, **how):
    return subprocess.run(["podman", *words], check=True, capture_output=True, **how).stdout.decode()


def containers_of(repo):
    """Returns the id of each container that has the repository's copy."""
    lines = podman("ps", "--all", "--no-trunc", "--format={{.ID}} {{.Mounts}}").splitlines()
    return [line.split()[0] for line in lines if str(repo.path) in line]
