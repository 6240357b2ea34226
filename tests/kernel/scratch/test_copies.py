import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.tree_edits import with_files
from proofrund.kernel.scratch.slots import MAX_IDLE_COPIES, collect_garbage
from tests.kernel.scratch.versions import archive_of, copy_of, current, place, sh, start, texts
from tests.support import ROOT, Repo, need


@pytest.fixture(params=["mounted", "remapped"])
def way(request, monkeypatch):
    if request.param == "mounted":
        need("bwrap")
    else:
        monkeypatch.setenv("PROOFRUN_NO_BWRAP", "1")
    return request.param


def edited(repo, path, text):
    now = current(repo)
    return with_files(now, {path: archive_of(repo).add(text)}), now


def test_an_abandoned_copy_stops_short_and_serves_the_next_check(repo):
    now = current(repo)
    with copy_of(repo) as copy:
        copy.abandon()
        with pytest.raises(ProofRunError, match="no longer wanted"):
            copy.become(now, now)
        assert not os.path.exists(copy.path + b"/src/app.txt")
    with copy_of(repo) as copy:
        copy.become(now, now)
        assert os.path.exists(copy.path + b"/src/app.txt")


def test_become_undoes_whatever_commands_did(repo, way):
    now = current(repo)
    with copy_of(repo) as copy:
        assert copy.mounted == (way == "mounted")
        copy.become(now, now)
        sh(copy, "cp .gitignore $OUT; cat $OUT/.gitignore >.gitignore; mkdir -p junk/deep; chmod 0 junk")
        sh(copy, f"rm -r src; ln -s $OUT src; chmod +x check.sh; touch {copy.reports.decode()}/x")
        assert copy.changed_files() == [b"check.sh", b"src/app.txt"]
        copy.become(now, now)
        assert not os.listdir(copy.reports)
        sh(copy, "echo evil >src/app.txt; chmod 0 src")
    with copy_of(repo) as again:
        again.become(now, now)
        assert again.path == copy.path
        assert current(Repo(place(again))).digest == now.digest
        assert "junk" not in sh(again, "ls; test ! -e $OUT/app.txt")


def test_nothing_writes_through_to_the_users_files(repo, way):
    repo.write(".gitignore", "node_modules\n.env\ndata/\n")
    repo.sh("mkdir -p web/node_modules/.vite data/big $OUT/deps; touch web/x web/node_modules/.vite/old")
    repo.sh("echo a | tee .env data/big/a data/b $OUT/deps/a; ln -s $OUT/deps node_modules")
    repo.sh('ln -s "$PWD/src" link; ln -s "$PWD/src" web/node_modules/own')
    listing = "find . $OUT -type f -printf '%p %C@\n'"
    version, now = edited(repo, b"src/app.txt", b"copy\n")
    before = repo.sh(listing)
    with copy_of(repo, dependencies=["/data/big/"]) as copy:
        for _ in range(2):
            copy.become(version, now)
            assert (
                sh(copy, "cat .env data/big/a node_modules/a web/node_modules/own/app.txt")
                == "a\na\na\ncopy\n"
            )
            sh(copy, "test ! -e data/b; test ! -e web/node_modules/.vite/old")
            sh(copy, "echo x | tee .env data/big/a data/b node_modules/a link/app.txt web/node_modules/own/n")
            sh(copy, f"echo x >{repo.path}/check.sh; echo x >$FILE", {"FILE": f"{repo.path}/web/x"})
    assert repo.sh(listing) == before


@pytest.mark.parametrize("linked", [False, True])
def test_git_works_on_a_repository_of_its_own(repo, way, linked, out):
    repo.sh("git tag -am one v1; git worktree add -q $OUT/tree")
    user, refs = Repo(out / "tree") if linked else repo, repo.sh("git show-ref")
    with copy_of(user) as copy:
        copy.become(*edited(user, b"check.sh", b"new"))
        assert sh(copy, "git describe; git status --short") == "v1\n M check.sh\n"
        sh(copy, "git commit -qam mine; git tag -d v1; git gc -q --prune=now")
    assert repo.sh("git show-ref; git fsck") == refs


FINDER = """
import importlib.util, sys
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, %r) if name == "calc" else None
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("inside", [True, False])
@pytest.mark.parametrize("install", ["path", "finder"])
def test_editable_installs_import_the_copy(repo, way, inside, install, out):
    venv = repo.path / ".venv" if inside else out / "venv"
    repo.write("src/calc.py", "print('worktree')")
    repo.sh(f"echo .venv >.gitignore; python -m venv --without-pip {venv}")
    site = next(venv.glob("lib/*/site-packages"))
    (site / "finder.py").write_text(FINDER % str(repo.path / "src/calc.py"))
    (site / "calc.pth").write_text(f"{repo.path}/src" if install == "path" else "import finder")
    (venv / "bin/tool").write_text(f"#!{venv}/bin/python\nimport calc")
    (venv / "bin/tool").chmod(0o755)
    (out / "sitecustomize.py").write_text("print('chained')")
    with copy_of(repo) as copy:
        for word in ("one", "two"):
            copy.become(*edited(repo, b"src/calc.py", f"print({word!r})".encode()))
            env = {"PATH": f"{venv}/bin:{os.environ['PATH']}", "PYTHONPATH": str(out)}
            assert start(copy, ["tool"], env).communicate()[0] == f"chained\n{word}\n"


def test_shared_build_folders_are_replaced(repo, way, out):
    with copy_of(repo) as copy:
        copy.become(current(repo), current(repo))
        shared = dict.fromkeys(("CARGO_TARGET_DIR", "PYTHONPYCACHEPREFIX", "GIT_DIR"), str(out))
        assert str(out) not in sh(copy, "echo $CARGO_TARGET_DIR $PYTHONPYCACHEPREFIX $GIT_DIR", shared)
        assert sh(copy, "echo $pnpm_config_verify_deps_before_run").strip() == "false"


@pytest.mark.parametrize("sandbox", [False, True])
def test_signals_and_exit_codes_pass_through_the_mount(repo, sandbox):
    need("bwrap")
    with copy_of(repo, sandbox=sandbox) as copy:
        copy.become(current(repo), current(repo))
        script = "trap 'exit 7' TERM; echo ready; while :; do sleep 0.05; done"
        with start(copy, ["sh", "-c", script]) as process:
            assert process.stdout.readline() == "ready\n"
            os.killpg(process.pid, signal.SIGTERM)
            assert process.wait() == 7
        for program in ("no-such-program", "./check.sh"):
            with pytest.raises(FileNotFoundError):
                start(copy, [program])


def test_collect_gives_edits_without_what_is_ignored(repo, way):
    repo.sh("echo .env >>.gitignore; touch .env")
    with copy_of(repo) as copy:
        copy.become(current(repo), current(repo))
        sh(copy, "rm -r check.sh src .proofrun.yml; mkdir -p check.sh/ignored __pycache__; echo 1 >src")
        sh(copy, "echo 2 | tee check.sh/new check.sh/ignored/x __pycache__/x; echo ignored >.gitignore")
        found = texts(archive_of(repo), copy.collect())
    assert found == {".gitignore": "ignored\n", "src": "1\n", "check.sh/new": "2\n"}


def test_garbage_is_what_is_idle_and_unwanted(repo, tmp_path):
    gone = Repo.with_one_check(tmp_path / "gone")
    with copy_of(gone) as orphan, copy_of(repo) as first, copy_of(repo) as second:
        assert first.path != second.path
        shutil.rmtree(gone.path)
        collect_garbage()
        assert place(orphan).exists()
    collect_garbage()
    assert [place(copy).exists() for copy in (orphan, first, second)] == [False, True, True]


def test_idle_copies_are_bounded(tmp_path):
    copies = []
    for number in range(MAX_IDLE_COPIES + 1):
        with copy_of(Repo.empty(tmp_path / str(number))) as copy:
            copies.append(place(copy))
    collect_garbage()
    assert [path.exists() for path in copies] == [False] + [True] * MAX_IDLE_COPIES


def test_a_killed_check_leaves_a_copy_that_is_reused_or_collected(repo):
    script = f"""
import os
from tests.kernel.scratch.versions import *
from tests.support import Repo
repo = Repo({str(repo.path)!r})
with copy_of(repo) as copy:
    copy.become(current(repo), current(repo))
    (place(copy) / "src/app.txt").write_text("evil")
    os.kill(os.getpid(), 9)
"""
    top = str(ROOT)
    assert subprocess.run([sys.executable, "-c", script], cwd=top).returncode == -9
    with copy_of(repo) as copy:
        copy.become(current(repo), current(repo))
        assert sh(copy, "cat src/app.txt") == "good\n"
    subprocess.run([sys.executable, "-c", script], cwd=top)
    collect_garbage()
    assert not place(copy).exists()


def test_vitest_writes_its_caches_in_the_copy(repo, way):
    installed = Path(__file__).parents[1] / "runner/results/node_modules"
    if not (installed / "vitest").exists():
        pytest.skip("needs `npm ci` in tests/kernel/runner/results")
    repo.sh(f"echo node_modules >.gitignore; ln -s {installed} node_modules")
    repo.write("a.test.mjs", "import {test} from 'vitest'; test('a', () => {})")
    repo.write("vitest.config.mjs", "export default {cacheDir: 'node_modules/.scratch-test'}")
    with copy_of(repo) as copy:
        copy.become(current(repo), current(repo))
        said = sh(copy, "node_modules/.bin/vitest run; ls node_modules/.scratch-test", {"NO_COLOR": "1"})
    assert "1 passed" in said
    assert not (installed / ".scratch-test").exists()
