"""The ignored files and the modules that a run reads, or lacks."""

import os

import pytest

from proofrun_cli import client
from proofrund.kernel.context import ignored_files
from tests.kernel.context.projects import why
from tests.support import need, until

pytestmark = pytest.mark.usefixtures("ignoring")


@pytest.mark.parametrize("name", [".env", pytest.param("ignored/data", marks=pytest.mark.linux)])
def test_an_edit_during_the_run_is_stale_at_birth(repo, out, name):
    repo.write(name, "one")
    repo.write("check.sh", f"cat {name}; touch $OUT/read; until [ -e $OUT/go ]; do sleep 0.01; done")
    (out / "go").touch()
    repo.green()
    repo.sh("rm $OUT/go $OUT/read")
    with repo.start("run", "test") as running:
        until((out / "read").exists)
        repo.write(name, "two")
        (out / "go").touch()
        assert f"{name} changed while it ran" in running.communicate()[0]
    assert repo.status() == "STALE"


@pytest.mark.linux
def test_only_the_ignored_files_that_were_read_count(repo, mode):
    for name in ("ignored/a/read", "ignored/a/unread", "read.db", "unread.db", "ignored/.cache/read"):
        repo.write(name, "one")
    repo.write("check.sh", "cat ignored/a/read read.db ignored/.cache/read; date >ignored/run.log")
    repo.green()
    for name in ("ignored/a/unread", "ignored/a/new", "unread.db", "ignored/.cache/read", "ignored/run.log"):
        repo.write(name, "two")
    assert repo.status() == "PASS"
    for name in ("ignored/a/read", "read.db"):
        repo.write(name, "two")
        assert f"{name} changed" in why(repo)
        repo.write(name, "one")
    assert repo.status() == "PASS"
    repo.configure(top="ignore: [read.db]")
    repo.green()
    repo.write("read.db", "two")
    assert repo.status() == "PASS"


@pytest.mark.parametrize(
    "line", ["python -c 'open(\"ignored/read\")'", "node -e 'fs.readFileSync(\"ignored/read\")'"]
)
def test_without_inotify_the_hooks_report_reads_and_a_walk_finds_writes(repo, monkeypatch, line):
    need("node")
    monkeypatch.setattr(ignored_files, "CAN_WATCH_OPENS", False)
    monkeypatch.setenv("PROOFRUN_NO_DAEMON", "1")
    monkeypatch.chdir(repo.path)
    repo.sh("mkdir ignored; touch ignored/read ignored/unread; sleep 0.02")
    repo.write("check.sh", f"{line} && touch ignored/written")
    assert client.send({"type": "Run", "name": b"test"}, whole_environment=True) == 0
    repo.write("ignored/unread", "two")
    assert repo.status() == "PASS"
    repo.sh("echo two | tee ignored/read ignored/written")
    assert "ignored/read changed, its output ignored/written changed" in why(repo)


def test_local_settings_that_python_looked_for_count_when_they_appear(repo):
    repo.write("t.py", "try:\n    import local\nexcept ImportError:\n    pass\n")
    repo.write("check.sh", "python t.py")
    repo.green()
    repo.write("local.py", "raise SystemError")
    assert "local.py appeared" in why(repo)


@pytest.mark.linux
def test_a_failure_does_not_outlive_the_file_that_it_lacked(repo):
    repo.write("check.sh", "cat ignored/data")
    repo.proofrun("run-all", exits=1)
    repo.write("ignored/data", "")
    assert "the folder ignored appeared" in why(repo)
    repo.green()
    (repo.path / "ignored/data").unlink()
    repo.proofrun("run-all", exits=1)
    repo.write("ignored/data", "")
    assert (repo.status(), repo.check()["flaky"]) == ("PASS", False)


@pytest.mark.linux
def test_an_earlier_pass_is_blind_to_a_file_that_a_later_run_read(repo):
    repo.write("check.sh", "! grep bad ignored/extra")
    repo.green()
    repo.write("ignored/extra", "bad")
    repo.proofrun("run-all", exits=1)
    repo.write("ignored/extra", "bad too")
    assert repo.status() == "STALE"
    (repo.path / "ignored/extra").unlink()
    assert repo.status() == "PASS"


def test_a_flaky_check_is_still_called_so(repo, out):
    repo.write("check.sh", "mkdir -p ignored; echo $$ >ignored/made; [ ! -e $OUT/fail ]")
    repo.green()
    (out / "fail").touch()
    repo.proofrun("run-all", exits=1)
    assert (repo.status(), repo.check()["flaky"]) == ("FAIL", True)


def test_a_lost_context_is_stale_and_brings_no_earlier_pass_back(repo, out):
    repo.write("check.sh", "[ ! -e $OUT/fail ]")
    repo.green()
    contexts = repo.path / ".git/proofrun/contexts"
    of_the_pass = set(contexts.iterdir())
    (out / "fail").touch()
    repo.proofrun("run-all", exits=1)
    [of_the_failure] = set(contexts.iterdir()) - of_the_pass
    of_the_failure.write_bytes(next(iter(of_the_pass)).read_bytes())
    assert "no longer stored" in why(repo, env={"PROOFRUN_NO_DAEMON": "1"})


def test_an_auto_check_reruns_when_its_context_changes(repo):
    repo.write("check.sh", "! grep bad .env")
    repo.configure("auto: true")
    repo.at_terminal("allow")
    until(lambda: repo.status() == "PASS")
    repo.write(".env", "bad")
    until(lambda: repo.status() == "FAIL")


@pytest.mark.parametrize(
    ("line", "cure"),
    [
        ("cat ignored/data", "ignored/data"),
        ("python -c 'open(\"src/a.db\")'", "src/a.db"),
        ("python -c 'import src.ignored.made'", "src/ignored/made.py"),
        ("python -c 'import ignored.made'", "ignored/made.py"),
    ],
)
def test_a_failure_ends_when_the_ignored_file_that_it_named_appears(repo, line, cure):
    repo.write("ignored/other", "")
    repo.write("check.sh", line)
    repo.proofrun("run-all", exits=1)
    repo.write("ignored/unrelated", "")
    assert repo.status() == "FAIL"
    repo.write(cure, "")
    assert "appeared" in why(repo)


def test_a_failure_ends_when_the_program_that_a_script_lacked_appears(repo, out):
    (out / "bin").mkdir()
    repo.write("check.sh", "some-tool")
    repo.proofrun("run-all", exits=1, env={"PATH": f"{out}/bin:{os.environ['PATH']}"})
    assert repo.status() == "FAIL"
    (out / "bin/some-tool").touch(0o755)
    assert "some-tool appeared" in why(repo)


def test_local_settings_that_node_looked_for_count_when_they_appear(repo):
    need("node")
    repo.write(".gitignore", "local.json\n")
    repo.write("t.js", "try { require('./local') } catch (_) {}")
    repo.write("check.sh", "node t.js")
    repo.green()
    repo.write("local.json", "{}")
    assert "local.json appeared" in why(repo)


@pytest.mark.linux
def test_a_file_read_through_a_link_in_an_ignored_folder(repo, out):
    repo.sh("mkdir ignored; echo good >$OUT/real; ln -s $OUT/real ignored/link; sleep 0.02")
    repo.write("check.sh", "grep good ignored/link")
    repo.green()
    (out / "real").write_text("bad")
    assert "ignored/link changed" in why(repo)


@pytest.mark.linux
def test_a_new_file_in_a_folder_that_was_read_whole(repo):
    for name in ("ignored/all/a", "ignored/some/a", "ignored/some/b"):
        repo.write(name, "")
    repo.write("check.sh", "cat ignored/all/* ignored/some/a*")
    repo.green()
    repo.write("ignored/some/c", "")
    assert repo.status() == "PASS"
    repo.write("ignored/all/b", "")
    assert "ignored/all changed" in why(repo)


def test_a_module_from_outside_that_is_edited_during_the_run(repo, out):
    (out / "lib.py").write_text("")
    repo.write("t.py", "import os, sys\nsys.path.append(os.environ['OUT'])\nimport lib")
    repo.write("check.sh", "python t.py; [ ! -e $OUT/edit ] || echo broken >$OUT/lib.py")
    repo.green()
    (out / "edit").touch()
    repo.proofrun("run", "test", exits=None)
    assert "lib.py changed while it ran" in why(repo)
