"""`.env`, other ignored files, outputs and git's state."""

import os
import shutil
import sys
from hashlib import sha256

import pytest

from proofrun_cli import client
from proofrund.kernel.context import ignored_files
from tests.kernel.context.projects import declare, why
from tests.support import need, until

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
BUILD = 'build: {command: [sh, -c, "mkdir -p ignored && cp src/app.txt ignored/"]%s}'


@pytest.fixture(autouse=True)
def ignoring(repo):
    repo.write(".gitignore", "ignored/\n.env*\n*.db\nlocal.py\n")
    repo.commit()


@pytest.mark.parametrize("name", [".env", ".env.test.local", "../.env"])
def test_a_dotenv_file_appears_changes_and_goes(repo, name):
    repo.green()
    repo.write(name, "A=1\n")
    assert ".env" in why(repo)
    repo.green()
    repo.write(name, "A=2\n")
    assert f"{os.path.basename(name)} changed" in why(repo)
    repo.write(name, "A=1\n")
    assert repo.status() == "PASS"
    (repo.path / name).unlink()
    assert repo.status() == "PASS"  # by the first run


def test_what_is_no_dotenv_file(repo):
    repo.configure(top="ignore: [.env.mine]")
    repo.green()
    for name in (".env.example", ".env.mine", ".env/bin/python"):
        repo.write(name, "A=1\n")
    assert repo.status() == "PASS"


def test_a_file_read_only_to_redact_its_secrets_is_no_context(repo):
    repo.write(".git/info/exclude", ".env.bak\n")
    repo.write(".env.bak", "TOKEN=one\n")
    repo.green()
    repo.write(".env.bak", "TOKEN=two\n")
    assert repo.status() == "PASS"


def test_a_dotenv_digest_is_keyed_and_survives_a_new_key(repo):
    for name in (".env", "src/.env"):
        repo.write(name, "PIN=1234\n")
    repo.write("check.sh", "python -c \"open('.env'), open('src/.env')\"")
    repo.green()
    [stored] = (repo.path / ".git/proofrun/contexts").iterdir()
    assert b".env" in stored.read_bytes()
    assert sha256(b"PIN=1234\n").digest() not in stored.read_bytes()
    repo.proofrun("key", "rotate")
    assert repo.status() == repo.status(env={"PROOFRUN_NO_DAEMON": "1"}) == "PASS"
    repo.sh("echo PIN=1 | tee .env src/.env")
    assert "— .env changed, src/.env changed)" in repo.proofrun("status")


@pytest.mark.parametrize("name", [".env", pytest.param("ignored/data", marks=on_linux)])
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


@on_linux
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


@on_linux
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


@on_linux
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
    repo.write("check.sh", "mkdir -p ignored; date +%N >ignored/made; [ ! -e $OUT/fail ]")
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


@pytest.mark.parametrize("outputs", ["", ", outputs: [ignored/]"])
def test_a_build_holds_only_while_its_outputs_are_as_it_left_them(repo, mode, outputs):
    declare(repo, BUILD % outputs, top="bind: content")
    for text in ("one", "two"):
        repo.write("src/app.txt", text)
        repo.proofrun("run-all")
    repo.write("src/app.txt", "one")
    assert "its output ignored/app.txt changed" in why(repo, "build")
    repo.write("ignored/app.txt", "one")
    assert repo.status("build") == "PASS"
    repo.write("ignored/stray", "")
    assert repo.status("build") == ("STALE" if outputs else "PASS")


def test_an_up_to_date_build_keeps_its_outputs(repo):
    repo.write("Makefile", "ignored/app: src/app.txt\n\tmkdir -p ignored; cp $< $@\n")
    repo.write("check.sh", "make")
    repo.green()
    repo.write("README", "")
    repo.green()
    shutil.rmtree(repo.path / "ignored")
    assert "ignored/app is gone" in why(repo)


def test_two_checks_may_share_a_scratch_file(repo):
    declare(repo, *(f'{name}: {{command: [sh, -c, "echo {name} >test.db"]}}' for name in ("one", "two")))
    repo.proofrun("run-all")
    repo.proofrun("status", "--strict")


@pytest.mark.parametrize(
    "change",
    [
        "echo >>ignored/deep/7",
        "rm ignored/deep/7",
        "mv ignored/deep ignored/other",
        "cp -r ignored other.db; echo >>other.db/deep/7; mv ignored old.db; mv other.db ignored",
        "ln ignored/deep/7 link.db; proofrun status; echo >>link.db",
        "touch ignored/deep/new",
    ],
)
def test_a_large_set_of_outputs_is_followed_exactly(repo, change):
    repo.write("check.sh", "mkdir -p ignored/deep; cd ignored/deep; touch $(seq 100)")
    repo.configure("outputs: [ignored/]")
    repo.green()
    assert repo.status() == "PASS"
    repo.sh(change)
    assert repo.status() == "STALE"


def test_a_staged_build_says_nothing_of_the_worktrees_outputs(repo):
    declare(repo, BUILD % "")
    repo.commit()
    repo.proofrun("run-all", "--staged")
    repo.proofrun("status", "--strict", "--staged")
    assert "a copy of the staged files" in why(repo, "build")


def test_a_check_that_ran_git_here_is_bound_to_head_and_the_index(repo, mode):
    repo.write("check.sh", "git ls-files")
    repo.configure("bind: content")
    repo.green()
    repo.sh("touch src/app.txt; git status")
    assert repo.status() == "PASS"
    repo.sh("git commit -q --allow-empty -m empty")
    assert "HEAD moved" in why(repo)
    repo.sh("git reset -q --soft HEAD~; git add check.sh")
    assert "index changed" in why(repo)
    repo.sh("git reset -q")
    assert repo.status() == "PASS"


def test_git_elsewhere_or_only_asked_where_it_is_binds_nothing(repo):
    repo.write("check.sh", "git rev-parse --show-toplevel; git init -q $OUT/other; git -C $OUT/other status")
    repo.configure("bind: content")
    repo.green()
    repo.commit()
    assert repo.status() == "PASS"


@on_linux
def test_a_batch_runs_again_what_a_later_build_outdated(repo):
    declare(repo, "test: {command: [cat, ignored/app.txt]}", BUILD % "")
    repo.write("ignored/app.txt", "old")
    assert repo.proofrun("run-all").count("test: pass") == 2
    repo.proofrun("status", "--strict")


def test_a_quick_check_beside_a_build_ends_up_pass(repo):
    slow = 'build: {command: [sh, -c, "for n in 1 2 3; do echo $n >x.db; sleep 0.1; done"]}'
    declare(repo, slow, "test: {command: [sleep, '0.15']}")
    repo.proofrun("run-all", "-j2")
    repo.proofrun("status", "--strict")


def test_a_check_rests_on_the_outputs_of_what_it_needs_even_unread(repo):
    declare(repo, BUILD % ", outputs: [ignored/]", "test: {command: ['true'], needs: [build]}")
    repo.green()
    repo.write("ignored/app.txt", "other")
    assert "ignored/app.txt changed" in why(repo)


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


@on_linux
def test_a_file_read_through_a_link_in_an_ignored_folder(repo, out):
    repo.sh("mkdir ignored; echo good >$OUT/real; ln -s $OUT/real ignored/link; sleep 0.02")
    repo.write("check.sh", "grep good ignored/link")
    repo.green()
    (out / "real").write_text("bad")
    assert "ignored/link changed" in why(repo)


@on_linux
def test_a_new_file_in_a_folder_that_was_read_whole(repo):
    for name in ("ignored/all/a", "ignored/some/a", "ignored/some/b"):
        repo.write(name, "")
    repo.write("check.sh", "cat ignored/all/* ignored/some/a*")
    repo.green()
    repo.write("ignored/some/c", "")
    assert repo.status() == "PASS"
    repo.write("ignored/all/b", "")
    assert "ignored/all changed" in why(repo)


@on_linux
@pytest.mark.parametrize(("reader", "status"), [("true", "PASS"), ("cat ignored/bundle", "STALE")])
def test_what_another_program_wrote_during_a_run_is_let_go_unless_a_check_reads_it(repo, reader, status):
    once = "[ -e ignored/bundle ] || { mkdir ignored; echo 1 >ignored/bundle; }"
    declare(repo, f'test: {{command: [sh, -c, "{once}"]}}', f'use: {{command: [sh, -c, "{reader}"]}}')
    repo.proofrun("run", "test")
    repo.proofrun("run", "use")
    repo.write("ignored/bundle", "2")
    repo.proofrun("run", "test")
    repo.write("ignored/bundle", "3")
    assert repo.status() == status


def test_the_branch_and_the_tags_count_only_if_git_was_asked_for_them(repo, mode):
    declare(
        repo,
        "test: {command: [git, ls-files]}",
        "branch: {command: [git, symbolic-ref, HEAD]}",
        "tags: {command: [git, describe, --tags, --always]}",
    )
    repo.proofrun("run-all")
    repo.sh("git switch -qc other")
    assert "git's branch changed" in why(repo, "branch")
    assert repo.status("tags") == "PASS"
    repo.sh("git switch -q -; git tag v/1")
    assert "git's tags changed" in why(repo, "tags")
    assert repo.status("branch") == repo.status() == "PASS"


def test_the_index_changes_during_the_very_first_run(repo):
    repo.write("check.sh", "git ls-files; git add check.sh")
    assert "git's index changed while it ran" in repo.proofrun("run", "test", exits=None)


def test_a_module_from_outside_that_is_edited_during_the_run(repo, out):
    (out / "lib.py").write_text("")
    repo.write("t.py", "import os, sys\nsys.path.append(os.environ['OUT'])\nimport lib")
    repo.write("check.sh", "python t.py; [ ! -e $OUT/edit ] || echo broken >$OUT/lib.py")
    repo.green()
    (out / "edit").touch()
    repo.proofrun("run", "test", exits=None)
    assert "lib.py changed while it ran" in why(repo)


def test_outputs_are_remembered_through_a_failure_which_a_clean_ends(repo, out):
    repo.write("check.sh", "[ -e a.db ] || echo 1 >a.db; [ ! -e $OUT/fail ]")
    repo.green()
    (out / "fail").touch()
    repo.proofrun("run-all", exits=1)
    repo.sh("mv a.db $OUT")
    assert "its output a.db is gone" in why(repo)
    repo.sh("mv $OUT/a.db .; rm $OUT/fail")
    repo.green()
    repo.write("a.db", "2")
    assert "its output a.db changed" in why(repo)


def test_a_cache_that_ignores_itself_is_no_output(repo):
    repo.write("check.sh", "mkdir -p .pytest_cache/v; cd .pytest_cache; echo '*' >.gitignore; date >v/last")
    repo.green()
    repo.sh("rm -r .pytest_cache")
    assert repo.status() == "PASS"
