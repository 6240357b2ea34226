"""Only what was tested can be committed."""

import shutil

import pytest
import yaml

from tests.support import ROOT, Repo, need

EDIT = "echo 'good 2' > src/app.txt"


@pytest.fixture
def hooked(repo):
    repo.proofrun("hook", "install", "git")
    return repo


def refusal(repo, command):
    return repo.call(["sh", "-c", command], exits=1).stderr


@pytest.mark.parametrize(
    "commit", ["git commit -qam x", "git commit -qm x src", "git add -A; git commit -qm x"]
)
def test_tested_code_is_committed_and_untested_code_is_not(hooked, commit):
    hooked.sh(EDIT)
    assert "NOT RUN" in refusal(hooked, commit)
    hooked.green()
    hooked.sh(commit)


@pytest.mark.parametrize(
    ("change", "commit", "named"),
    [
        (f"echo bad > src/app.txt; git add -A; {EDIT}", "git commit -m x", "src/app.txt (has unstaged"),
        (f"{EDIT}; touch helper", "git commit -am x", "helper (not added)"),
        (f"{EDIT}; echo x > helper; git add -N helper; git add src", "git commit -m x", "helper ("),
        (f"{EDIT}; touch helper; git add -A", "git commit -m x src", "helper (not added)"),
        (f"{EDIT}; git add -A; rm .gitignore", "git commit -m x", ".gitignore (its removal"),
        (f"{EDIT}; git add -A; printf 'good 2\\r\\n' > src/app.txt", "git commit -m x", "src/app.txt (has"),
    ],
)
def test_other_code_than_was_tested_is_refused_by_name(hooked, change, commit, named):
    hooked.sh(change)
    hooked.green()
    assert named in refusal(hooked, commit)


@pytest.mark.parametrize(("setting", "ending"), [("input", "\\r\\n"), ("true", "\\n"), ("true", "\\r\\n")])
def test_line_end_conversion_refuses_nothing_and_hides_nothing(hooked, setting, ending):
    hooked.sh(f"git config core.autocrlf {setting}; printf 'bad{ending}' > src/app.txt; git add -A")
    hooked.sh(f"printf 'good 2{ending}' > src/app.txt")
    hooked.green()
    assert "src/app.txt" in refusal(hooked, "git commit -m x")
    hooked.sh("git commit -am x")


def test_exactly_what_is_staged_can_be_tested(hooked, mode):
    hooked.sh(f"{EDIT}; git add -A; echo bad > src/app.txt; touch notes")
    hooked.proofrun("run-all", "--staged")
    assert hooked.status() == "STALE"
    hooked.sh("git commit -qm x; git add src; echo good > src/app.txt")
    hooked.proofrun("run-all", "--staged", exits=1)
    assert "FAIL" in refusal(hooked, "git commit -m x")


def test_unreadable_results_of_what_is_staged_leave_no_earlier_pass_standing(repo, out):
    repo.write("check.sh", "mkdir -p ignored; cp $OUT/r.xml ignored/")
    repo.configure("junit: [ignored/r.xml]")
    repo.sh("git add -A")
    (out / "r.xml").write_text("<testsuite><testcase name='a'/></testsuite>")
    repo.proofrun("run-all", "--staged")
    (out / "r.xml").write_text("<testsuite><testcase name='cut short")
    assert "as JUnit XML" in repo.proofrun("run-all", "--staged", exits=1)
    assert "FAIL" in repo.proofrun("status", "--strict", "--staged", exits=1)


def test_an_unstaged_config_does_not_judge_the_commit(hooked):
    hooked.sh("echo bad > src/app.txt; git add -A; sed -i 's/sh, check.sh/pwd/' .proofrun.yml")
    hooked.proofrun("run-all", "--staged", exits=1)


def test_a_clean_merge_is_held_until_its_result_is_tested(hooked):
    hooked.sh("git checkout -qb side; touch side; git add -A; git commit -qnm side")
    hooked.sh("git checkout -q main; touch own; git add -A; git commit -qnm own")
    hooked.green()
    assert "STALE" in refusal(hooked, "git merge --no-edit side")
    hooked.sh("proofrun gate; git commit -q --no-edit; git rev-parse HEAD^2")
    hooked.proofrun("hook", "uninstall", "git")
    assert not [hook for hook in (hooked.path / ".git/hooks").iterdir() if hook.suffix != ".sample"]


def test_a_merge_that_gives_tested_code_goes_through(hooked):
    hooked.sh("git checkout -qb side")
    hooked.configure(top="bind: content")
    hooked.sh("proofrun gate; git commit -qam side; git checkout -q main; git merge --no-ff --no-edit side")


def test_the_first_commit_is_gated_too(tmp_path):
    repo = Repo.empty(tmp_path / "new")
    repo.write(".proofrun.yml", "checks: {test: {command: [pwd]}}")
    repo.proofrun("hook", "install", "git")
    assert "NOT RUN" in refusal(repo, "git add -A; git commit -m x")
    repo.green()
    repo.sh("git commit -m x")


@pytest.mark.parametrize("folder", [".git/hooks", "ignored/hooks"])
@pytest.mark.parametrize(
    "script",
    [
        "#!/bin/sh\nexec touch $OUT/$(basename $0)\n",
        "#!/usr/bin/env python\nimport os\nos.system('touch $OUT/pre-commit')\n",
    ],
)
def test_an_existing_hook_still_runs_and_comes_back_whole(repo, out, folder, script):
    repo.write(f"{folder}/pre-commit", script)
    repo.sh(f"chmod +x {folder}/pre-commit; git config core.hooksPath {folder}; {EDIT}")
    for _ in range(2):
        repo.proofrun("hook", "install", "git")
    assert refusal(repo, "git commit -am x").count("NOT RUN") == 1
    assert (out / "pre-commit").exists()
    repo.proofrun("hook", "uninstall", "git")
    assert (repo.path / folder / "pre-commit").read_text() == script


def test_the_pre_commit_framework_gates_a_partial_commit(repo, out):
    need("pre-commit")
    hooks = Repo.empty(out / "hooks")
    published = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    # The installed command stands in for the environment that pre-commit would download.
    hooks.write(
        ".pre-commit-hooks.yaml", yaml.safe_dump([hook | {"language": "system"} for hook in published])
    )
    hooks.commit()
    revision = hooks.sh("git rev-parse HEAD").strip()
    repo.write(
        ".pre-commit-config.yaml",
        f"repos: [{{repo: {hooks.path}, rev: '{revision}', hooks: [id: proofrun]}}]",
    )
    repo.commit()
    repo.call(
        [
            shutil.which("pre-commit"),
            "validate-manifest",
            ROOT / ".pre-commit-hooks.yaml",
        ]
    )
    repo.sh(f"pre-commit install; echo bad > src/app.txt; git add -A; {EDIT}")
    repo.green()
    assert "STALE" in refusal(repo, "git commit -m x")
    repo.sh("git commit -am x")


def test_checks_do_not_run_in_the_environment_that_pre_commit_made(repo, out):
    repo.sh("mkdir -p $OUT/py_env-python3/bin; ln -s /usr/bin/false $OUT/py_env-python3/bin/grep")
    repo.write("check.sh", 'grep -q good src/app.txt && [ -z "$VIRTUAL_ENV" ]')
    repo.sh("git add -A")
    activated = "PRE_COMMIT=1 VIRTUAL_ENV=$OUT/py_env-python3 PATH=$OUT/py_env-python3/bin:$PATH"
    repo.sh(f"{activated} proofrun run-all --staged")
    assert "PASS" in repo.proofrun("status", "--strict", "--staged")
