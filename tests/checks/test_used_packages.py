"""A package that starts to use another after `init` must not keep its PASS through edits there."""

import json
import subprocess

import pytest

from proofrund.kernel.config.detection import folders_used, survey
from proofrund.kernel.config.detection.folder import Folder
from tests.checks.test_init import proofrun, write
from tests.kernel.config.test_detection import WORKSPACES, crate, distribution, member, module
from tests.support import ROOT, need

JEST = ROOT / "tests/kernel/runner/results/node_modules/.bin/jest"

STARTS_TO_USE_C = {
    "npm": member("b", "c"),
    "pnpm": {"p/b/x.ts": "import 'c'"},
    "cargo": crate("b", "[dependencies]\nc = {path = '../c'}"),
    "uv": distribution("b", "c"),
    "go": {"p/b/x.go": 'import "x.org/c/inner"'} | module("b"),
}
TEST = "import importlib, sys, unittest\n{}\nclass T(unittest.TestCase):\n    def test(self): pass\n"


@pytest.fixture
def folder(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path / "project"], check=True)
    return tmp_path / "project"


@pytest.mark.parametrize("tool", WORKSPACES)
def test_the_graph_is_read_again_through_other_packages(folder, tool):
    write(folder, WORKSPACES[tool])
    command = next(check.command for check in survey(folder).checks if check.name == "test-a")

    def used():
        return folders_used(bytes(folder), Folder.at(folder).files, object(), command, {"p/c"})

    assert used() == {"p/a", "p/b"}
    write(folder, STARTS_TO_USE_C[tool])
    assert used() == {"p/a", "p/b", "p/c"}


def projects_where_api_then(folder, code):
    for name in ("api", "jobs", "web"):
        write(folder, {f"{name}/setup.py": "", f"{name}/test_it.py": TEST.format("")})
    write(folder, {"jobs/queues.py": "1", ".gitignore": "__pycache__/\n"})
    proofrun(folder, "init")
    write(folder, {"api/test_it.py": TEST.format(code)})


def status(folder, *options):
    return proofrun(folder, "status", *options).stdout.partition("test-api")[2].split()[0]


@pytest.mark.parametrize(
    "code",
    [
        "open('../jobs/queues.py').close()",
        "sys.path.append('sboj/..'[::-1]); importlib.import_module('queues')",
    ],
    ids=["named", "computed"],
)
def test_a_package_that_is_used_later_counts_and_the_others_do_not(folder, code):
    projects_where_api_then(folder, code)
    assert proofrun(folder, "run", "test-api").returncode == 0
    write(folder, {"web/new.py": ""})
    assert status(folder) == "PASS"
    write(folder, {"jobs/new.py": ""})
    assert "jobs, which it uses, changed" in proofrun(folder, "status").stdout
    (folder / "jobs/new.py").unlink()
    assert status(folder) == "PASS"


@pytest.mark.parametrize("name", ["queues.py", "absent.py"])
def test_a_file_that_is_opened_there_counts_without_its_package(folder, name):
    code = f"with __import__('contextlib').suppress(OSError): open({f'../jobs/{name}'[::-1]!r}[::-1]).close()"
    projects_where_api_then(folder, code)
    assert proofrun(folder, "run", "test-api").returncode == 0
    write(folder, {"jobs/new.py": ""})
    assert status(folder) == "PASS"
    write(folder, {f"jobs/{name}": "2"})
    assert f"jobs/{name}, which it uses, changed" in proofrun(folder, "status").stdout


def test_a_package_counts_whole_if_many_of_its_files_are_opened(folder):
    projects_where_api_then(folder, "for n in range(11): open('/sboj/..'[::-1] + str(n)).close()")
    write(folder, {f"jobs/{n}": "" for n in range(11)})
    assert proofrun(folder, "run", "test-api").returncode == 0
    write(folder, {"jobs/10": "1"})
    assert "jobs, which it uses, changed" in proofrun(folder, "status").stdout


@pytest.mark.linux
def test_an_edit_there_that_is_undone_during_the_run_earns_no_pass(folder):
    projects_where_api_then(
        folder, "for text in '2', '1':\n  with open('../jobs/queues.py', 'w') as f: f.write(text)"
    )
    proofrun(folder, "run", "test-api")
    assert status(folder) == "STALE"


def add(folder, files):
    write(folder, files)
    subprocess.run(["git", "add", "-A"], cwd=folder, check=True)


def workspace(folder, script, files):
    need("npm")
    write(folder, {"package.json": '{"workspaces": ["p/*"]}', ".gitignore": "node_modules\n"})
    for name in ("api", "jobs", "web"):
        manifest = {"name": f"@x/{name}", "scripts": {"test": script}}
        write(folder, {f"p/{name}/package.json": json.dumps(manifest)})
        write(folder, {f"p/{name}/{path}": text for path, text in files.items()})
    proofrun(folder, "init")
    add(folder, {})


@pytest.mark.parametrize("options", [[], ["--staged"]], ids=["worktree", "staged"])
@pytest.mark.parametrize(
    "code",
    [
        "fs.readFileSync(Buffer.from(`../${other}/data.mjs`))",
        "fs.readFileSync(`../../node_modules/@x/${other}/data.mjs`)",
        "await new Promise((done) => fs.createReadStream(`../${other}/data.mjs`).on('data', done))",
        "await fs.promises.cp(`../${other}`, `${process.env.OUT}/copy`, { recursive: true })",
        "await import(`../${other}/data.mjs`)",
    ],
)
def test_what_node_opens_there_counts(folder, code, options):
    start = "import fs from 'fs'; const other = [...'sboj'].reverse().join('');"
    workspace(folder, "node check.mjs", {"check.mjs": start + code, "data.mjs": "1"})
    (folder / "node_modules/@x").mkdir(parents=True)
    (folder / "node_modules/@x/jobs").symlink_to("../../p/jobs")
    assert proofrun(folder, "run-all", "--only", "test-api", *options).returncode == 0
    add(folder, {"p/web/data.mjs": "2"})
    assert status(folder, *options) == "PASS"
    add(folder, {"p/jobs/data.mjs": "2"})
    assert status(folder, *options) == "STALE"


def test_what_jest_reads_for_its_index_does_not_count(folder):
    need(JEST)
    script = f"{JEST} --rootDir ../.. --config '{{}}' --cacheDirectory $OUT/jest $PWD"
    workspace(folder, script, {"one.test.js": "test('one', () => {});"})
    assert proofrun(folder, "run", "test-api").returncode == 0
    add(folder, {"p/jobs/one.test.js": ""})
    assert status(folder) == "PASS"
