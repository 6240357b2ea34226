"""What a check depends on: linked files, extra inputs, ignored projects and sparse checkouts."""

import pytest

from tests.support import Repo


@pytest.fixture(autouse=True)
def no_daemon(request, home, monkeypatch):
    if "mode" not in request.fixturenames:
        monkeypatch.setenv("PROOFRUN_NO_DAEMON", "1")


@pytest.fixture
def linked(repo):
    """The check's inputs are app/, which is still to get its link."""
    repo.write("app/own", "")
    repo.write("other/file", "")
    repo.write("check.sh", "true")
    repo.configure("inputs: [app/]")
    return repo


@pytest.mark.parametrize(
    "links",
    [
        "ln -s ../src/app.txt app/link",
        "ln -s ../src app/link",
        'ln -s "$PWD/src/app.txt" app/link',
        "ln -s src hop; ln -s ../hop/app.txt app/link",
        "mkdir lib; ln -s ../src/app.txt lib/inner; ln -s ../app lib/back; ln -s ../lib app/link",
        "ln -s b app/a; ln -s a app/b; ln -s ../../repo/src app/link",
    ],
)
def test_a_link_out_of_the_inputs_is_followed(linked, links):
    linked.sh(links)
    linked.green()
    linked.write("other/file", "unrelated")
    assert linked.status() == "PASS"
    linked.write("src/app.txt", "bad")
    assert "src/app.txt" in linked.proofrun("why", "test")
    assert linked.status() == "STALE"


def test_a_dangling_link_that_resolves_or_is_retargeted_is_a_change(linked, mode):
    linked.sh("ln -s ../hop app/link")
    for change in ("ln -s later hop", "touch later", "ln -sfn src hop", "touch src/new"):
        linked.green()
        linked.sh(change)
        assert linked.status() == "STALE"


def test_a_staged_link_is_followed_in_the_staged_code(linked):
    linked.sh("ln -s ../src/app.txt app/link; git add -A; ln -sfn ../other app/link")
    linked.proofrun("run-all", "--staged")
    linked.sh("echo x >other/file; git add other")
    linked.proofrun("status", "--staged", "--strict")
    linked.sh("echo bad >src/app.txt; git add src")
    assert "STALE" in linked.proofrun("status", "--staged", "--strict", exits=1)


@pytest.mark.parametrize("pattern", ["ignored", "ignored/**"])
def test_caches_in_an_extra_input_are_no_change(repo, pattern):
    repo.write("ignored/lib.py", "")
    repo.write("check.sh", "python -c 'import ignored.lib'; mkdir ignored/.cache; touch ignored/.cache/a")
    repo.configure(f"extra_inputs: ['{pattern}']")
    repo.green()
    repo.write("ignored/lib.py", "1")
    assert repo.status() == "STALE"


def test_a_cache_that_a_pattern_names_counts(repo):
    repo.write("ignored/.cache/model", "one")
    repo.configure("extra_inputs: [ignored/.cache]")
    repo.green()
    repo.write("ignored/.cache/model", "two")
    assert repo.status() == "STALE"


@pytest.mark.parametrize("rule", ["app/", "app/*"])
def test_a_project_that_git_ignores_is_refused(repo, mode, rule):
    app = Repo(repo.path / "app")
    app.write("check.sh", "true")
    app.configure()
    app.green()
    repo.write(".gitignore", rule)
    for words in (["run", "test"], ["run", "other", "--", "true"], ["status"], ["gate"]):
        assert "run `git init` in that folder" in app.proofrun(*words, exits=1)
    repo.proofrun("gc")
    app.sh("git init -q")
    app.green()


def test_a_project_that_is_not_staged_is_not_called_ignored(repo):
    repo.sh("git rm -q .proofrun.yml; echo .proofrun.yml >>.gitignore")
    app = Repo(repo.path / "app")
    app.write("check.sh", "true")
    app.configure()
    assert "NOT RUN" in app.proofrun("status", "--staged")


def test_a_sparse_checkout_refuses_only_staged_changes_that_it_lacks(repo):
    repo.sh("mkdir far; echo a >far/f; git add -A; git commit -qm far; git checkout -qb side")
    repo.sh("echo b >far/f; git commit -qam side; git checkout -q main; git sparse-checkout set src")
    repo.sh("echo good too >src/app.txt; git add src")
    repo.proofrun("run-all", "--staged")
    repo.proofrun("status", "--staged", "--strict")
    repo.sh("git cherry-pick -n side")
    for command in ("run-all", "status"):
        said = repo.proofrun(command, "--staged", exits=1)
        assert "far/f" in said
        assert "git sparse-checkout add" in said
    repo.sh("git sparse-checkout add far")
    repo.proofrun("run-all", "--staged")
