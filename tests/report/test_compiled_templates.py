"""The compiled templates that one report leaves for the next."""

import re
import shutil
import sys
from pathlib import Path

import proofrund


def test_the_page_is_the_same_whatever_state_they_are_in(repo, out):
    repo.green()
    ignore = shutil.ignore_patterns("*.cache")
    html = shutil.copytree(Path(proofrund.__file__).parent, out / "proofrund", ignore=ignore) / "report/html"

    def page():
        argv = [sys.executable, "-m", "proofrun_cli", "report", "--html", "-"]
        done = repo.call(argv, env={"PYTHONPATH": str(out), "PROOFRUN_NO_DAEMON": "1"})
        assert (done.returncode, done.stderr) == (0, "")
        return re.sub(r"\d\d:\d\d:\d\d[.\d]*", "", done.stdout)

    first = page()
    compiled = list(html.glob("__pycache__/*.cache"))
    assert compiled
    assert page() == first
    for file in compiled:
        file.write_bytes(file.read_bytes()[:30])
    assert page() == first
    (html / "templates/saved.html").write_text("edited")
    assert page() == "edited\n"
