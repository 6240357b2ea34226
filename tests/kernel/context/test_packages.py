"""Packages and programs that a run used."""

import os
import shutil
import sys

import pytest

from tests.kernel.context.projects import Environment, declare, npm_install, why
from tests.support import need


@pytest.fixture
def env(repo, out):
    repo.write("t.py", "import lib, time; time.sleep(0.1); assert lib.OK")
    made = Environment(out / "env")
    made.install("lib", "1.0")
    repo.write("check.sh", f"{made.python} t.py")
    return made


def test_an_upgrade_is_named_and_undoing_it_brings_the_pass_back(repo, env, mode):
    repo.green()
    env.install("lib", "2.0", "OK = False")
    assert "lib 1.0 -> 2.0" in why(repo)
    repo.proofrun("run-all", exits=1)
    env.install("lib", "3.0")
    assert "lib 2.0 -> 3.0" in why(repo)
    env.install("lib", "2.0", "OK = False")
    assert repo.status() == "FAIL"
    env.install("lib", "1.0")
    assert (repo.status(), repo.check()["flaky"]) == ("PASS", False)


@pytest.mark.parametrize(
    "line",
    [
        "{} t.py",
        pytest.param("PYTHONPATH=. {} t.py", marks=pytest.mark.linux),
        pytest.param("env -i {} -E t.py", marks=pytest.mark.linux),
        "make -s PYTHON={}",
    ],
)
def test_an_environment_is_found_however_python_is_started(repo, env, line):
    repo.write("Makefile", "all:\n\t$(PYTHON) t.py\n")
    repo.write("check.sh", line.format(env.python))
    repo.green()
    env.install("other", "0.1")
    assert "other 0.1 installed" in why(repo)
    env.remove("other")
    env.remove("lib")
    assert "lib 1.0 removed" in why(repo)


def test_a_package_from_a_folder_counts_by_its_files_and_not_its_path(repo, env):
    env.install("lib", "1.0", url="file:///one")
    repo.green()
    env.install("lib", "1.0", url="file:///other")
    assert repo.status() == "PASS"
    env.install("lib", "1.0", "OK = False", url="file:///one")
    assert "lib 1.0 installed anew" in why(repo)


def test_the_answer_is_the_same_for_an_asker_with_another_path(repo, env):
    repo.write("check.sh", "python t.py")
    repo.proofrun("run-all", env={"PATH": f"{env.python.parent}:{os.environ['PATH']}"})
    assert repo.status() == "PASS"
    env.install("lib", "2.0")
    assert repo.status() == "STALE"


def test_a_check_may_install_before_it_tests_but_nothing_may_change_after(repo, env):
    install = f"mkdir -p {env.packages}/new-$(cat version).dist-info"
    repo.write("version", "1")
    repo.write("check.sh", f"{install}; {env.python} t.py")
    repo.green()
    repo.write("version", "2")
    repo.write("check.sh", f"{env.python} t.py; {install}")
    assert "new changed while it ran" in repo.proofrun("run", "test")
    assert repo.status() == "STALE"


def test_an_environment_that_the_tests_make_for_themselves_is_no_context(repo, out):
    script = f"{sys.executable} -m venv --without-pip {out}/made && {out}/made/bin/python -c pass"
    repo.write("test_it.py", f"import os\ndef test_it(): assert not os.system({script!r})")
    repo.write("check.sh", "pytest -q -p no:cacheprovider")
    repo.green()
    shutil.rmtree(out / "made")
    assert repo.status() == "PASS"


def test_a_replaced_program_counts_by_its_content(repo, out):
    tool = out / "tool"
    tool.write_text("#!/bin/sh\ntrue\n")
    tool.chmod(0o755)
    declare(repo, f"test: {{command: [{tool}]}}")
    repo.green()
    tool.write_text("#!/bin/sh\nfalse\n")
    assert f"the program {tool} changed" in why(repo)
    tool.write_text("#!/bin/sh\ntrue\n")
    assert (repo.status(), repo.check()["note"]) == ("PASS", "")


@pytest.mark.linux
def test_a_program_on_the_path_is_seen_behind_a_script(repo, out, monkeypatch):
    (out / "bin").mkdir()
    repo.write("check.sh", "used")
    monkeypatch.setenv("PATH", str(out / "bin"), prepend=":")
    repo.sh("cd $OUT/bin; echo true | tee used unused; chmod +x *; sleep 0.02")
    repo.green()
    repo.sh("echo false >$OUT/bin/unused")
    assert repo.status() == "PASS"
    repo.sh("echo false >$OUT/bin/used")
    assert "bin/used changed" in why(repo)


def test_a_failure_to_start_ends_when_the_program_is_there(repo, out):
    declare(repo, f"test: {{command: [{out}/tool]}}")
    repo.proofrun("run-all", exits=1)
    assert repo.status() == "FAIL"
    repo.sh("cp /bin/sh $OUT/tool")
    assert "tool appeared" in why(repo)


def test_node_packages(repo, out):
    need("npm")
    repo.write(".gitignore", "node_modules/\n")
    repo.write("package.json", '{"scripts": {"test": "node -e \\"require(\'lib\')\\""}}')
    declare(repo, "test: {command: [npm, test]}")
    repo.proofrun("run-all", exits=1)
    npm_install(repo, out, "1.0.0", "")
    assert "lib 1.0.0 installed" in why(repo)
    repo.green()
    repo.write("node_modules/.cache/x", "")
    assert repo.status() == "PASS"
    npm_install(repo, out, "2.0.0", "throw 1")
    assert "lib 1.0.0 -> 2.0.0" in why(repo)
    npm_install(repo, out, "1.0.0", "")
    assert repo.status() == "PASS"
    shutil.rmtree(repo.path / "node_modules/lib")
    assert "node_modules changed" in why(repo)


def test_node_modules_with_no_state_file(repo):
    need("node")
    repo.write(".gitignore", "node_modules/\n")
    repo.write("node_modules/@a/b/package.json", '{"version": "1.0.0"}')
    repo.write("check.sh", "node -e 0")
    repo.green()
    repo.write("node_modules/@a/b/package.json", '{"version": "1.0.1"}')
    assert "@a/b 1.0.0 -> 1.0.1" in why(repo)
