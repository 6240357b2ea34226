"""A test may rewrite a fixture with the same bytes. That excuses no other change to the file."""

import pytest

from tests.support import need

pytestmark = pytest.mark.usefixtures("mode")

FIXTURE = """
import os, pathlib, subprocess
file = pathlib.Path("src/app.txt")
def rewrite(text="good\\n", times=200):
    for _ in range(times):
        file.write_text(text)
        assert file.read_text() == text
"""


def status_after(repo, script, program="python"):
    repo.write("rewrite", script)
    repo.write("check.sh", f"{program} rewrite\n")
    repo.proofrun("run-all", exits=None)
    check = repo.check()
    assert check["exit_code"] == 0
    return check["status"]


@pytest.mark.parametrize(
    "script",
    [
        "rewrite(times=2)",
        "rewrite(times=3000)",
        "for _ in range(50): pathlib.Path('new').write_text('good\\n'); os.replace('new', file)",
    ],
)
def test_python_may_rewrite_the_same_bytes(repo, script):
    assert status_after(repo, FIXTURE + script) == "PASS"


def test_node_may_rewrite_the_same_bytes(repo):
    need("node")
    script = "for (let i = 0; i < 200; i++) require('fs').writeFileSync('src/app.txt', 'good\\n')"
    assert status_after(repo, script, "node") == "PASS"


def test_a_lasting_edit_among_the_rewrites_is_a_change(repo):
    edit = "subprocess.run('echo evil >src/app.txt; sleep 0.3; echo good >src/app.txt', shell=True)"
    assert status_after(repo, f"{FIXTURE}rewrite(); {edit}; rewrite()") == "STALE"


@pytest.mark.parametrize("mode", ["inotify", "no daemon"], indirect=True)
@pytest.mark.parametrize(
    "flip",
    ["subprocess.run('echo evil >src/app.txt; echo good >src/app.txt', shell=True)", "rewrite('evil\\n', 1)"],
)
@pytest.mark.linux
def test_the_quickest_flip_among_the_rewrites_is_a_change(repo, flip):
    assert status_after(repo, f"{FIXTURE}rewrite(); {flip}; rewrite()") == "STALE"
