import os
import shutil
import subprocess
import sys

import pytest

from proofrund.checks.init import write_config
from proofrund.kernel.config.file import parse_config
from proofrund.kernel.config.model import CONFIG_NAME, Config
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.patterns import Patterns

PROJECTS = {
    "python3": {"tests/test_a.py": "def test_a(): pass\n"},
    "npm": {"package.json": '{"scripts": {"test": "node -e 0", "build": "mkdir dist && touch dist/a"}}'},
    "cargo": {"Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\n', "src/main.rs": "fn main() {}\n"},
    "go": {"go.mod": "module a\n", "main.go": "package main\n\nfunc main() {}\n"},
    "cmake": {"CMakeLists.txt": "project(a NONE)\nenable_testing()\nadd_test(NAME t COMMAND true)\n"},
    "make": {"Makefile": "OUT = app\nall:\n\ttouch $(OUT)\ntest: all\nclean:\n\trm -f $(OUT)\n"},
}


@pytest.fixture
def folder(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path / "project"], check=True)
    return tmp_path / "project"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize("program", PROJECTS)
def test_a_first_run_passes_and_leaves_nothing_uncovered(folder, program):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    write(folder, PROJECTS[program])
    config = parse_config(write_config(folder).path.read_bytes(), CONFIG_NAME)
    subprocess.run(["git", "add", "."], cwd=folder, check=True)
    env = os.environ | {"PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}

    assert "test" in config.checks
    for check in config.checks.values():
        subprocess.run(check.command, cwd=folder, env=env, check=True)

    left = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard"], cwd=folder, text=True)
    ignore = Patterns((*config.ignore, "__pycache__/"))
    assert [path for path in left.splitlines() if not ignore.match(path.encode())] == []


def test_what_git_ignores_is_not_repeated(folder):
    write(folder, PROJECTS["cargo"] | {".gitignore": "target/\n"})
    assert write_config(folder).ignore == ["/Cargo.lock"]


def test_what_is_written_reads_back_as_detected(folder):
    write(folder, {"package.json": '{"scripts": {"test:unit": "tsc && vitest"}}'})
    created = write_config(folder)
    config = parse_config(created.path.read_bytes(), CONFIG_NAME)
    assert config.checks["test"].command == ("npm", "run", "test:unit")
    assert config.checks["test"].env == {"CI": "true"}
    assert list(config.ignore) == created.ignore == ["node_modules/", "*.tsbuildinfo"]


def test_with_nothing_detected_the_example_works_once_uncommented(folder):
    text = write_config(folder).path.read_bytes()
    assert parse_config(text, CONFIG_NAME) == Config(bind="content")
    uncommented = text.replace(b"  # test", b"  test").replace(b"  #   ", b"    ")
    assert parse_config(uncommented, CONFIG_NAME).checks["test"].required


def test_an_existing_config_is_kept(folder):
    write(folder, {CONFIG_NAME: "mine"})
    with pytest.raises(ProofRunError, match="already exists"):
        write_config(folder)
    assert (folder / CONFIG_NAME).read_text() == "mine"


def test_a_dangling_symlink_is_not_written_through(folder):
    (folder / CONFIG_NAME).symlink_to("elsewhere")
    with pytest.raises(ProofRunError, match="already exists"):
        write_config(folder)
    assert not (folder / "elsewhere").exists()


def proofrun(folder, *arguments):
    program = os.path.join(os.path.dirname(sys.executable), "proofrun")
    path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    env = os.environ | {
        "PROOFRUN_NO_DAEMON": "1",
        "PATH": path,
        "PRE_COMMIT_HOME": str(folder.parent / "cache"),
    }
    return subprocess.run([program, *arguments], cwd=folder, env=env, capture_output=True, text=True)


def test_an_edit_in_one_project_leaves_the_other_passing_and_a_shared_file_neither(folder):
    test = "import unittest\nclass T(unittest.TestCase):\n    def test(self): pass\n"
    for name in ("api", "my jobs"):
        write(folder, {f"{name}/setup.py": "", f"{name}/test_it.py": test})

    def statuses():
        return [line.split()[1] for line in proofrun(folder, "status").stdout.splitlines()]

    assert proofrun(folder, "init").returncode == proofrun(folder, "run-all").returncode == 0
    write(folder, {"api/new.py": ""})
    assert statuses() == ["STALE", "PASS"]
    write(folder, {"constraints.txt": ""})
    assert statuses() == ["STALE", "STALE"]


def test_pre_commit_fails_on_what_it_would_fix_and_leaves_the_worktree_alone(folder):
    hook = "{id: a, name: a, language: system, files: txt, entry: sh -c 'echo good >a.txt'}"
    write(folder, {".pre-commit-config.yaml": f"repos: [{{repo: local, hooks: [{hook}]}}]", "a.txt": "bad\n"})
    proofrun(folder, "init")
    failed = proofrun(folder, "run", "lint")
    assert failed.returncode == 1
    assert "+good" in failed.stdout
    assert (folder / "a.txt").read_text() == "bad\n"
    write(folder, {"a.txt": "good\n"})
    assert proofrun(folder, "run", "lint").returncode == 0


def test_it_warns_of_tests_that_it_cannot_run_and_ends_with_three_steps(folder):
    write(folder, {"spec/a_spec.lua": ""})
    done = proofrun(folder, "init")
    assert "WARNING: found 1 test file and no way to run it: spec/a_spec.lua" in done.stderr
    assert done.stdout.splitlines()[-4] == "Next:"


def test_it_says_what_a_new_worktree_needs(folder):
    write(folder, {".venv/bin/python": "", ".venv/bin/pytest": "", "requirements.txt": "pytest"})
    step = "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt"
    assert step in write_config(folder).path.read_text()
