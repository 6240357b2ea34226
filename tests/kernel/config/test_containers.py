"""The keys `image` and `setup`, and the profile that `init --container` writes."""

from dataclasses import replace

import pytest

from proofrund.checks.init import write_config
from proofrund.gate.weakening import weakenings
from proofrund.kernel.config.detection.containers import profile
from proofrund.kernel.config.detection.detected import DetectedCheck
from proofrund.kernel.config.file import parse_config
from proofrund.kernel.errors import ConfigError
from tests.support import Repo


def config(keys):
    return parse_config(f"checks: {{test: {{command: [x], {keys}}}}}".encode(), "config")


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("image: --privileged", "image cannot be"),
        ("image: 'python -v /:/host'", "image cannot be"),
        ("image: 'docker-archive:/tmp/x'", "image cannot be"),
        ('image: "python\\n"', "image cannot be"),
        ("image: ''", "image cannot be"),
        ("setup: [x]", "no `image`"),
        ("image: a, each: [ls]", "items cannot be run"),
        ("image: a, outputs: [dist/]", "stays in its copy"),
        ("image: a, mounts: [/]", "unknown key"),
    ],
)
def test_a_mistake_is_refused(keys, said):
    with pytest.raises(ConfigError, match=said):
        config(keys)


def test_a_check_outside_cannot_need_one_inside():
    with pytest.raises(ConfigError, match="what 'build' builds stays in its container"):
        config("needs: [build]}, build: {command: [x], image: a")


def test_init_keeps_linked_checks_on_one_side(tmp_path):
    build = DetectedCheck("build", "npm", ("npm", "run", "build"), ecosystem="node", name="build")
    test = replace(build, name="test", tool="bun", needs=("build",))
    checks = profile(Repo.empty(tmp_path).path, [build, test, replace(build, name="lint")])
    assert [check.name for check in checks if check.image] == ["lint"]


@pytest.mark.parametrize(
    ("keys", "how"),
    [
        ("", "image"),
        ("image: b, setup: [x]", "image"),
        ("image: a", "setup"),
        ("image: a, setup: [y]", "setup"),
    ],
)
def test_another_image_or_setup_is_a_weakening(keys, how):
    assert weakenings(config("image: a, setup: [x]"), config(keys)) == {"test": f"its {how} was changed"}


@pytest.mark.parametrize(
    ("files", "image", "program", "setup"),
    [
        (
            {
                "requirements.txt": "pytest\n",
                "test_a.py": "def test_a(): pass",
                ".python-version": "3.12.1\n",
                ".venv/pyvenv.cfg": "",
                ".venv/bin/python": "",
                ".venv/bin/pytest": "",
            },
            "python:3.12",
            "python",
            "python3 -m pip install -r requirements.txt pytest",
        ),
        (
            {
                "package.json": '{"scripts": {"test": "jest"}, "dependencies": {"a": "1"}}',
                "package-lock.json": "",
            },
            "node:22",
            "npm",
            "npm ci",
        ),
        ({"go.mod": "module a\n\ngo 1.23.4\n", "a_test.go": ""}, "golang:1.23", "go", "go mod download"),
    ],
)
def test_init_writes_a_profile(tmp_path, files, image, program, setup):
    repo = Repo.empty(tmp_path)
    for name, text in files.items():
        repo.write(name, text)
    check = parse_config(write_config(repo.path, True).path.read_bytes(), "config").checks["test"]
    assert (check.image, check.command[0]) == (f"docker.io/library/{image}", program)
    assert check.setup == ("sh", "-c", setup)
