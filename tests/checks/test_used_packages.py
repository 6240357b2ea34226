"""A package that starts to use another after `init` must not keep its PASS through edits there."""

import json
import subprocess

import pytest

from proofrund.kernel.config.detection import folders_used, survey
from proofrund.kernel.config.detection.folder import Folder
from tests.checks.test_init import proofrun, write
from tests.kernel.config.test_detection import WORKSPACES, crate, distribution, member, module
from tests.support import need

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
        "open('yp.seueuq/sboj/..'[::-1]).close()",
    ],
    ids=["named", "computed module", "computed file"],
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


@pytest.mark.linux
def test_an_edit_there_that_is_undone_during_the_run_earns_no_pass(folder):
    projects_where_api_then(
        folder, "for text in '2', '1':\n  with open('../jobs/queues.py', 'w') as f: f.write(text)"
    )
    proofrun(folder, "run", "test-api")
    assert status(folder) == "STALE"


@pytest.mark.parametrize("options", [[], ["--staged"]], ids=["worktree", "staged"])
@pytest.mark.parametrize(
    "code",
    [
        "fs.readFileSync(other + '/data.json')",
        "await fs.promises.readFile(other + '/data.json')",
        "await new Promise((done) => fs.createReadStream(other + '/data.json').on('data', done))",
        "fs.copyFileSync(other + '/data.json', '../../../copy')",
        "await import(other + '/index.mjs')",
    ],
)
def test_a_package_counts_if_node_opens_more_than_its_manifest(folder, code, options):
    need("npm")
    start = "import fs from 'fs'; const other = '../' + [...'sboj'].reverse().join('');"
    write(
        folder, {"package.json": '{"workspaces": ["p/*"]}', "p/jobs/data.json": "1", "p/jobs/index.mjs": ""}
    )
    for name in ("api", "jobs", "web"):
        manifest = {"name": f"@x/{name}", "scripts": {"test": "node check.mjs"}}
        write(folder, {f"p/{name}/package.json": json.dumps(manifest), f"p/{name}/check.mjs": start + code})
    proofrun(folder, "init")

    def add(files):
        write(folder, files)
        subprocess.run(["git", "add", "-A"], cwd=folder, check=True)

    add({})
    assert proofrun(folder, "run-all", "--only", "test-api", *options).returncode == 0
    add({"p/web/check.mjs": ""})
    assert status(folder, *options) == "PASS"
    add({"p/jobs/data.json": "2"})
    assert status(folder, *options) == "STALE"
