"""`proofrun inputs`, with the real strace and real tools."""

import os
import shutil
import socket
import sys

import pytest

from proofrund.kernel.config.file import parse_config
from proofrund.kernel.fingerprint.patterns import Patterns, from_root
from tests.support import is_running, need, until

pytestmark = pytest.mark.linux


@pytest.fixture(autouse=True)
def _without_a_daemon(home, monkeypatch):
    need("strace")
    monkeypatch.setenv("PROOFRUN_NO_DAEMON", "1")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


def with_script(repo, script, files=()):
    for name, text in {
        "README.md": "hi\n",
        "docs/guide.md": "hi\n",
        "check.sh": script,
        **dict(files),
    }.items():
        repo.write(name, text)
    repo.commit()


def counts(repo, *paths):
    """Which of these paths the config's inputs match."""
    inputs = parse_config((repo.path / ".proofrun.yml").read_bytes(), "").checks["test"].inputs
    assert inputs
    return [path for path in paths if Patterns(from_root(inputs, "")).match(path.encode())]


def test_written_inputs_keep_a_pass_through_documents_only(repo, monkeypatch):
    monkeypatch.delenv("PROOFRUN_NO_DAEMON")
    repo.write("README.md", "hi\n")
    repo.commit()
    repo.proofrun("run-all")
    repo.write("README.md", "more\n")
    assert "proofrun inputs test" in repo.proofrun("why", "test")
    said = repo.proofrun("inputs", "test", "--write")
    assert 'inputs: ["/src/", "/*.sh"]' in said
    assert "1 of the last 2 commits" in said
    repo.green()
    repo.write("README.md", "again\n")
    assert repo.status() == "PASS"
    repo.write("src/new.md", "new\n")
    assert repo.status() == "STALE"
    assert "proofrun inputs" not in repo.proofrun("why", "test")


def test_the_audit_names_what_was_read_or_only_stat_ed(repo):
    with_script(repo, "cd src && cat app.txt && test -s ../README.md")
    repo.configure("inputs: [check.sh]")
    assert ":\n  README.md\n  src/app.txt\n" in repo.proofrun("inputs", "test", exits=1)
    repo.configure("inputs: [check.sh, src/]", "extra_inputs: [README.md]")
    assert "cover every file" in repo.proofrun("inputs", "test")


def test_listed_folders_absent_files_and_links_count(repo):
    files = {"listed/a.md": "", "real/data": "", "conf/other": ""}
    with_script(repo, "ls listed; cat links/one/data; test ! -e conf/local -a ! -e new/file", files)
    repo.sh("mkdir links; ln -s ../real links/one")
    repo.proofrun("inputs", "test", "--write")
    wanted = ["listed/b.md", "real/data", "links/one", "conf/local", "new/file"]
    assert counts(repo, *wanted, "README.md", "docs/guide.md", "src/app.txt") == wanted


def test_a_folder_that_only_has_to_exist_counts(repo):
    files = {"lib/used/a": "", "lib/other/a": "", "notes/a.md": ""}
    with_script(repo, "test -d docs -a -d lib -a -d notes -a ! -e notes/x && cd lib/used", files)
    repo.configure("inputs: [check.sh]")
    assert "cover no file: docs/, lib/used/, notes/" in repo.proofrun("inputs", "test", "--write")
    wanted = ["docs/guide.md", "lib/used/a", "notes/a.md"]
    assert counts(repo, *wanted, "lib/other/a", "README.md") == wanted


@pytest.mark.parametrize(
    "script",
    [
        "! find . -name '*.orig' | grep .",
        f"{sys.executable} -c 'import pathlib; [*pathlib.Path().glob(\"*.md\")]'",
    ],
)
def test_a_search_from_the_top_leaves_nothing_out(repo, script):
    with_script(repo, script)
    assert "nothing to propose" in repo.proofrun("inputs", "test", "--write")
    assert "inputs" not in (repo.path / ".proofrun.yml").read_text()


def test_warm_pytest_walks_past_documents_but_a_test_does_not(repo):
    test = "import os, calc\ndef test_a():\n    assert os.stat('NEWS.rst') and os.listdir('samples')\n"
    test += "    assert os.path.isdir('kept')\n"
    files = {"calc.py": "", "tests/test_a.py": test, "NEWS.rst": "", "samples/a.md": "", "LICENSE.txt": ""}
    with_script(repo, f"{sys.executable} -m pytest -q", files | {".gitignore": "__pycache__\n", "kept/a": ""})
    repo.sh("sh check.sh")
    repo.proofrun("inputs", "test", "--write")
    wanted = ["calc.py", "NEWS.rst", "samples/b.md", "pytest.ini", "docs/test_new.py", "tests/data.json"]
    assert counts(repo, *wanted, "README.md", "docs/guide.md") == wanted
    assert counts(repo, "LICENSE.txt", "requirements.txt", "kept/a") == ["requirements.txt", "kept/a"]


def test_node_s_runner_walks_past_documents(repo):
    need("node")
    with_script(
        repo,
        "node --test",
        {"test/a.js": "require('node:test')('a', () => { require('fs').statSync('src/app.txt') })"},
    )
    repo.proofrun("inputs", "test", "--write")
    wanted = ["test/a.js", "src/app.txt", "docs/new.test.mjs", "package.json"]
    assert counts(repo, *wanted, "README.md", "docs/guide.md") == wanted


def test_the_sources_of_a_warm_needed_build_count(repo):
    need("make")
    makefile = "ignored/app: src/app.txt\n\tmkdir -p ignored; cp $< $@\n"
    with_script(repo, "grep -q good ignored/app", {"Makefile": makefile})
    repo.configure("needs: build\n  build: {command: [make]}")
    repo.sh("make")
    repo.proofrun("inputs", "test", "--write")
    assert counts(repo, "src/app.txt", "GNUmakefile", "README.md") == ["src/app.txt", "GNUmakefile"]


def test_a_project_in_a_subfolder_reaches_out_of_it(repo):
    config = "checks:\n  test: {command: [sh, -c, 'cat ../src/app.txt *.txt; test ! -e ../.npmrc']}\n"
    with_script(repo, "", {"my app/.proofrun.yml": config, "my app/a.txt": ""})
    said = repo.proofrun("inputs", "test", "--write", cwd="my app")
    assert '["../*", "!../*/", "!../*.md", "/*", "../src/"]' in said


def test_no_commit_keeps_the_pass_of_a_check_that_runs_git(repo):
    with_script(repo, "git log -1 --format=%s")
    assert "no commit would keep it" in repo.proofrun("inputs", "test")


CONNECT = f"{sys.executable} -c 'import os, socket; %s'"


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("exit 3", "failed (exit 3)"),
        ("sleep 100", "timed out"),
        ("cp /bin/true $OUT/docker; $OUT/docker run", "container"),
        (CONNECT % 'socket.socket(socket.AF_UNIX).connect(os.environ["OUT"] + "/s")', "daemon at /"),
        (CONNECT % 'socket.create_connection(("127.0.0.1", int(os.environ["PORT"])), 9)', "daemon at port"),
    ],
)
def test_a_run_that_may_have_read_less_proposes_nothing(repo, out, script, cause):
    with_script(repo, script)
    with socket.socket(socket.AF_UNIX) as local, socket.create_server(("127.0.0.1", 0)) as server:
        local.bind(str(out / "s"))
        local.listen()
        words = ["inputs", "test", "--write", "--timeout", "0.5" if "sleep" in script else "60"]
        assert cause in repo.proofrun(*words, exits=2, env={"PORT": str(server.getsockname()[1])})
    assert repo.sh("git status --short") == ""


def test_the_run_s_own_server_is_traced_and_then_ended(repo, out):
    own = 's = socket.create_server(("127.0.0.1", 0)); socket.create_connection(s.getsockname())'
    with_script(repo, f"setsid env -i sleep 100 & echo $! >$OUT/pid; {CONNECT % own}")
    assert "Proposed" in repo.proofrun("inputs", "test")
    until(lambda: not is_running(int((out / "pid").read_text())))


def test_mistakes_are_named(repo, out):
    assert "no check named tset" in repo.proofrun("inputs", "tset", exits=2)
    for program in ("git", "proofrun"):
        os.symlink(shutil.which(program), out / program)
    assert "apt install strace" in repo.proofrun("inputs", "test", exits=2, env={"PATH": str(out)})
    repo.configure("bind: head")
    assert "bind: head" in repo.proofrun("inputs", "test", "--write", exits=2)
