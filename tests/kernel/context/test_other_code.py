"""Runs that tested other code than the worktree's."""

import pytest

from tests.kernel.context.projects import Environment, declare, why
from tests.support import Repo, need


@pytest.mark.parametrize(
    "copying",
    ["git worktree add -q {}", "cp -a . {}", "git worktree add -q ignored/x; ln -s $PWD/ignored/x {}"],
)
def test_an_editable_install_of_another_checkout(repo, out, copying):
    env = Environment(out / "env")
    (env.packages / "editable.pth").write_text(f"{repo.path}/src\n")
    repo.write("src/pkg/__init__.py", "")
    declare(repo, f"test: {{command: [{env.python}, -c, import pkg]}}")
    repo.commit()
    repo.green()
    repo.sh(copying.format(out / "tree"))
    tree = Repo(out / "tree")
    assert "pip install -e" in tree.proofrun("run-all", exits=1)
    assert f"it imported {repo.path}/src/pkg/__init__.py" in why(tree)
    (env.packages / "editable.pth").write_text(f"{tree.path}/src\n")
    tree.green()


def test_an_editable_install_of_another_project_is_context(repo, out):
    other = Repo.empty(out / "other")
    other.write("lib.py", "")
    other.sh("sleep 0.02")
    repo.write("check.sh", f"PYTHONPATH={other.path}:$PYTHONPATH python -c 'import lib'")
    repo.green()
    other.write("lib.py", "raise SystemError")
    assert "other/lib.py changed" in why(repo)


def test_a_workspace_link_into_another_checkout(repo, out):
    need("node")
    repo.write(".gitignore", "node_modules\n")
    repo.write("packages/a/package.json", '{"name": "@w/a"}')
    repo.write("packages/a/index.js", "")
    repo.write("check.sh", "node --input-type=module -e 'import \"@w/a\"'")
    repo.sh("mkdir -p node_modules/@w; ln -s ../../packages/a node_modules/@w/a")
    repo.commit()
    repo.green()
    repo.sh("git worktree add -q $OUT/tree; ln -s $PWD/node_modules $OUT/tree")
    tree = Repo(out / "tree")
    tree.proofrun("run-all", exits=1)
    assert f"its @w/a is a link to {repo.path}/packages/a" in why(tree)


def test_a_source_that_comes_back_with_an_old_mtime(repo, mode):
    repo.write("Makefile", "ignored/app: src/app.txt\n\tmkdir -p ignored; cp $< $@\n")
    repo.write("check.sh", "make && grep -q good ignored/app")
    repo.green()
    repo.sh("echo bad >src/app.txt; touch -t 202001010000 src/app.txt")
    for _ in range(2):
        assert "run `touch src/app.txt`" in repo.proofrun("run-all", exits=1)
        assert repo.status() == "STALE"
    repo.sh("touch src/app.txt")
    repo.proofrun("run-all", exits=1)
    assert repo.status() == "FAIL"


def test_cargo_with_an_old_mtime(repo):
    need("cargo")
    repo.write(".gitignore", "target/\nCargo.lock\n")
    repo.write("Cargo.toml", '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n')
    repo.write("src/lib.rs", "#[test] fn t() {}")
    repo.write("check.sh", "cargo test --offline --lib")
    repo.green()
    repo.sh("echo '#[test] fn t() { panic!() }' >src/lib.rs; touch -t 202001010000 src/lib.rs")
    assert "touch src/lib.rs" in repo.proofrun("run-all", exits=1)


def test_an_old_mtime_is_no_matter_without_a_build(repo):
    repo.green()
    repo.sh("echo 'good too' >src/app.txt; touch -t 202001010000 src/app.txt")
    repo.green()
